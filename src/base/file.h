/* Reading files and folders, relative to a folder's descriptor or AT_FDCWD. */
#ifndef PK_BASE_FILE_H
#define PK_BASE_FILE_H

#include "base/error.h"
#include "base/memory.h"

#include <fcntl.h>

/*
 * Reads a file of sysfs or procfs, less trailing white space. On failure errno says why: EFBIG if the text
 * does not fit.
 */
bool pk_read_small_file(int folder, const char *path, char *buffer, size_t size);

/* Reads a whole file or pipe of at most `limit` bytes, and adds a terminator. The caller frees `*bytes`. */
int pk_read_file(int folder, const char *path, size_t limit, char **bytes, size_t *size,
                 struct pmu_error *error);

struct pk_names {
    const char **items;
    size_t count;
};

/* The names in a folder that do not start with a dot, in strcmp order, in the arena. */
int pk_list_folder(int folder, const char *path, struct pk_arena *arena, struct pk_names *names,
                   struct pmu_error *error);

/* The same, where a folder that does not exist is empty. */
int pk_list_optional_folder(int folder, const char *path, struct pk_arena *arena, struct pk_names *names,
                            struct pmu_error *error);

#endif
