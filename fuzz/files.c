#include "fuzz.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_PATHS = 1024,
    PATH_SIZE = 160
};

static char own_folder[PATH_MAX];
static char made[MOST_PATHS][PATH_SIZE];
static size_t made_count;

static void remove_own_folder(void)
{
    fuzz_remove_files();
    rmdir(own_folder);
}

/* libFuzzer must therefore be given absolute paths. */
static void enter_own_folder(void)
{
    if (own_folder[0])
        return;
    const char *temporary = getenv("TMPDIR");
    snprintf(own_folder, sizeof own_folder, "%s/pmukit-fuzz.XXXXXX", temporary ? temporary : "/tmp");
    FUZZ_REQUIRE(mkdtemp(own_folder) && chdir(own_folder) == 0 && atexit(remove_own_folder) == 0);
}

void fuzz_write(const char *path, const void *data, size_t size)
{
    enter_own_folder();
    size_t length = strlen(path);
    if (length >= PATH_SIZE || made_count + length >= MOST_PATHS || path[0] == '/' || strstr(path, ".."))
        return;
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(made[made_count], PATH_SIZE, "%.*s", (int)(slash - path), path);
        made_count += mkdir(made[made_count], 0700) == 0;
    }
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    memcpy(made[made_count++], path, length + 1);
    FUZZ_REQUIRE(write(file, data, size) == (ssize_t)size);
    close(file);
}

void fuzz_write_tree(const char *folder, const uint8_t *data, size_t size)
{
    const char *end = (const char *)data + size;
    for (const char *name = memchr(data, '@', size), *body;
         name && (body = memchr(name, '\n', (size_t)(end - name)));) {
        char path[PATH_SIZE];
        snprintf(path, sizeof path, "%s/%.*s", folder, (int)(body - name - 1), name + 1);
        const char *next = memmem(body, (size_t)(end - body), "\n@", 2);
        name = next ? next + 1 : NULL;
        fuzz_write(path, body + 1, (size_t)((name ? name : end) - body - 1));
    }
}

void fuzz_remove_files(void)
{
    while (made_count)
        remove(made[--made_count]);
}
