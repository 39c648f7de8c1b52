#include "base/error.h"
#include "base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <pmukit/output.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NAME_ATTEMPTS = 1000,
    LINK_DEPTH = 40
};

struct pmu_output {
    FILE *stream;
    char path[PATH_MAX];
    char draft[PATH_MAX]; /* "" where the path is written directly */
};

static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

static bool fits(int length)
{
    errno = ENAMETOOLONG;
    return length >= 0 && length < PATH_MAX;
}

/* The descriptor of ours that a path such as /dev/fd/1 stands for, or -1. */
static int descriptor_named(const char *path)
{
    const char *name = path + folder_length(path);
    bool is_number = *name && !name[strspn(name, "0123456789")];

    if (!is_number || !(pk_starts_with(path, "/dev/fd/") || pk_starts_with(path, "/proc/self/fd/")))
        return -1;
    return (int)strtol(name, NULL, 10);
}

/* Unlike realpath, this follows a link to a file that does not exist yet. */
static bool follow_links(char *path)
{
    char target[PATH_MAX];
    for (int depth = 0; depth < LINK_DEPTH; depth++) {
        ssize_t length = descriptor_named(path) < 0 ? readlink(path, target, sizeof target - 1) : -1;
        if (length < 0)
            return true;
        target[length] = '\0';
        int kept = target[0] == '/' ? 0 : folder_length(path);
        if (!fits(kept + snprintf(path + kept, (size_t)(PATH_MAX - kept), "%s", target)))
            return false;
    }
    errno = ELOOP;
    return false;
}

/* The name starts with a dot, so that a draft left by a kill is not taken for an installed catalog. */
static int create_draft(struct pmu_output *output, unsigned mode)
{
    if (!follow_links(output->path))
        return -1;
    /* Others write to the file behind /dev/stdout too, and replacing it would lose what they wrote. */
    if (descriptor_named(output->path) >= 0)
        return fcntl(descriptor_named(output->path), F_DUPFD_CLOEXEC, 0);
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        if (!fits(snprintf(output->draft, PATH_MAX, "%.*s.pmukit-%d-%d", folder_length(output->path),
                           output->path, getpid(), attempt)))
            break;
        int file = open(output->draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (file >= 0)
            return file;
        if (errno != EEXIST)
            break;
    }
    output->draft[0] = '\0';
    return -1;
}

static bool start(struct pmu_output *output, const char *path, unsigned mode)
{
    if (!fits(snprintf(output->path, PATH_MAX, "%s", path)))
        return false;
    struct stat old;
    bool exists = stat(path, &old) == 0;
    int file =
        exists && !S_ISREG(old.st_mode) ? open(path, O_WRONLY | O_CLOEXEC) : create_draft(output, mode);
    if (file < 0)
        return false;
    if (exists && output->draft[0])
        fchmod(file, old.st_mode & mode); /* some file systems have no modes */
    output->stream = fdopen(file, "w");
    if (!output->stream)
        close(file);
    return output->stream != NULL;
}

int pmu_output_open(const char *path, unsigned mode, struct pmu_output **output, struct pmu_error *error)
{
    *output = calloc(1, sizeof **output);
    if (!*output)
        return pk_fail_memory(error);
    if (start(*output, path, mode))
        return 0;
    int status = pk_fail_errno(error, "cannot write %s", path);
    pmu_output_abandon(*output);
    *output = NULL;
    return status;
}

FILE *pmu_output_stream(const struct pmu_output *output)
{
    return output->stream;
}

static bool close_stream(struct pmu_output *output)
{
    /* errno still tells why an earlier write failed, unless something has cleared it. */
    errno = errno ? errno : EIO;
    if (fflush(output->stream) != 0 || ferror(output->stream))
        return false;
    FILE *stream = output->stream;
    output->stream = NULL;
    return fclose(stream) == 0;
}

static bool put_in_place(struct pmu_output *output)
{
    if (output->draft[0] && rename(output->draft, output->path) != 0)
        return false;
    output->draft[0] = '\0';
    return true;
}

int pmu_output_commit(struct pmu_output *output, struct pmu_error *error)
{
    int status = close_stream(output) && put_in_place(output)
                     ? 0
                     : pk_fail_errno(error, "cannot write %s", output->path);
    pmu_output_abandon(output);
    return status;
}

static int replace_keeping(struct pmu_output *output, const char *suffix, struct pmu_error *error)
{
    char kept[PATH_MAX];
    struct stat earlier;
    /* An empty file is not worth the one that was kept before it. */
    bool keeps = output->draft[0] && stat(output->path, &earlier) == 0 && earlier.st_size > 0;
    if (keeps &&
        (!fits(snprintf(kept, sizeof kept, "%s%s", output->path, suffix)) || rename(output->path, kept) != 0))
        return pk_fail_errno(error, "cannot rename %s to %s%s", output->path, output->path, suffix);
    return put_in_place(output) ? 0 : pk_fail_errno(error, "cannot write %s", output->path);
}

int pmu_output_commit_keeping(struct pmu_output *output, const char *suffix, struct pmu_error *error)
{
    int status = close_stream(output) ? 0 : pk_fail_errno(error, "cannot write %s", output->path);
    if (status == 0 && (status = replace_keeping(output, suffix, error)) != 0) {
        pk_error_hint(error, "the new file is %s", output->draft);
        output->draft[0] = '\0';
    }
    pmu_output_abandon(output);
    return status;
}

void pmu_output_abandon(struct pmu_output *output)
{
    if (!output)
        return;
    if (output->stream)
        fclose(output->stream);
    if (output->draft[0])
        unlink(output->draft);
    free(output);
}
