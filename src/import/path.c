#include "import/path.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

const char *pk_path_join(struct pk_arena *arena, const char *folder, const char *name)
{
    if (!folder || !name)
        return NULL;
    size_t size = strlen(folder) + strlen(name) + 2;
    char *path = pk_arena_new(arena, char, size);
    if (path)
        snprintf(path, size, "%s%s%s", folder, !*folder || pk_ends_with(folder, "/") ? "" : "/", name);
    return path;
}

const char *pk_path_parent(struct pk_arena *arena, const char *path)
{
    if (!path)
        return NULL;
    size_t length = (size_t)(basename(path) - path);
    return pk_arena_copy(arena, path, length > 1 ? length - 1 : length);
}

char *pk_path_stem(struct pk_arena *arena, const char *path)
{
    if (!path)
        return NULL;
    const char *name = basename(path), *dot = strrchr(name, '.');
    return pk_arena_copy(arena, name, dot && dot > name ? (size_t)(dot - name) : strlen(name));
}

int pk_path_absolute(struct pk_arena *arena, const char *path, const char **absolute, struct pmu_error *error)
{
    char resolved[PATH_MAX];
    if (!realpath(path, resolved))
        return pk_fail_errno(error, "%s", path);
    *absolute = pk_arena_strdup(arena, resolved);
    return *absolute ? 0 : pk_fail_memory(error);
}

bool pk_path_is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '\0' || path[length] == '/');
}

bool pk_path_ends_with(const char *path, const char *suffix)
{
    size_t length = strlen(path), wanted = strlen(suffix);
    return length >= wanted && pk_compare_names(path + length - wanted, suffix) == 0;
}

bool pk_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool pk_is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}
