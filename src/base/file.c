#include "base/file.h"

#include "base/text.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static ssize_t read_some(int file, char *buffer, size_t size)
{
    ssize_t length;
    do
        length = read(file, buffer, size);
    while (length < 0 && errno == EINTR);
    return length;
}

bool pk_read_small_file(int folder, const char *path, char *buffer, size_t size)
{
    /* O_NONBLOCK: a pipe in a snapshot must not hang us. */
    int file = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    ssize_t length = read_some(file, buffer, size);
    int cause = length < 0 ? errno : EFBIG;
    close(file);
    if (length < 0 || (size_t)length >= size) {
        errno = cause;
        return false;
    }
    while (length && pk_is_space(buffer[length - 1]))
        length--;
    buffer[length] = '\0';
    return true;
}

static int too_large(const char *path, size_t limit, struct pmu_error *error)
{
    return pk_fail(error, PMU_ERR_LIMIT, "%s: larger than the limit of %zu bytes", path, limit);
}

static int read_all(int file, const char *path, size_t limit, char **bytes, size_t *size,
                    struct pmu_error *error)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return pk_fail_errno(error, "%s", path);
    if ((uint64_t)status.st_size > limit)
        return too_large(path, limit, error);
    size_t capacity = 0, expected = status.st_size ? (size_t)status.st_size : 4096;
    for (;;) {
        if (!pk_grow(bytes, &capacity, (*size > expected ? *size : expected) + 2, 1))
            return pk_fail_memory(error);
        ssize_t length = read_some(file, *bytes + *size, capacity - *size - 1);
        if (length < 0)
            return pk_fail_errno(error, "%s", path);
        *size += (size_t)length;
        (*bytes)[*size] = '\0';
        if (*size > limit)
            return too_large(path, limit, error);
        if (length == 0)
            return 0;
    }
}

int pk_read_file(int folder, const char *path, size_t limit, char **bytes, size_t *size,
                 struct pmu_error *error)
{
    *bytes = NULL;
    *size = 0;
    int file = openat(folder, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return pk_fail_errno(error, "%s", path);
    int status = read_all(file, path, limit, bytes, size, error);
    close(file);
    if (status != 0) {
        free(*bytes);
        *bytes = NULL;
    }
    return status;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static int read_names(DIR *folder, const char *path, struct pk_arena *arena, struct pk_names *names,
                      struct pmu_error *error)
{
    PK_VECTOR(const char *) found = {0};
    int status = 0;
    while (status == 0) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry) {
            status = errno ? pk_fail_errno(error, "%s", path) : 0;
            break;
        }
        if (entry->d_name[0] == '.')
            continue;
        const char *name = pk_arena_strdup(arena, entry->d_name);
        if (!name || !pk_push(&found, name))
            status = pk_fail_memory(error);
    }
    if (status == 0 && found.count) {
        pk_sort(found.items, found.count, sizeof *found.items, compare_names);
        const char **items = pk_arena_new(arena, const char *, found.count);
        if (items)
            *names = (struct pk_names){memcpy(items, found.items, found.count * sizeof *items), found.count};
        else
            status = pk_fail_memory(error);
    }
    free(found.items);
    return status;
}

static int list(int folder, const char *path, bool optional, struct pk_arena *arena, struct pk_names *names,
                struct pmu_error *error)
{
    *names = (struct pk_names){0};
    int file = openat(folder, path, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    if (file < 0)
        return optional && (errno == ENOENT || errno == ENOTDIR) ? 0 : pk_fail_errno(error, "%s", path);
    DIR *stream = fdopendir(file);
    if (!stream) {
        close(file);
        return pk_fail_memory(error);
    }
    int status = read_names(stream, path, arena, names, error);
    closedir(stream);
    return status;
}

int pk_list_folder(int folder, const char *path, struct pk_arena *arena, struct pk_names *names,
                   struct pmu_error *error)
{
    return list(folder, path, false, arena, names, error);
}

int pk_list_optional_folder(int folder, const char *path, struct pk_arena *arena, struct pk_names *names,
                            struct pmu_error *error)
{
    return list(folder, path, true, arena, names, error);
}
