/* Paths of sources. Results are in the arena, and NULL when memory runs out or a part is NULL. */
#ifndef PK_IMPORT_PATH_H
#define PK_IMPORT_PATH_H

#include "base/memory.h"
#include "base/text.h"

const char *pk_path_join(struct pk_arena *arena, const char *folder, const char *name);

/* The folder of an absolute path; "/" for itself. */
const char *pk_path_parent(struct pk_arena *arena, const char *path);

/* The last part, less any extension. */
char *pk_path_stem(struct pk_arena *arena, const char *path);

/* With links resolved. */
int pk_path_absolute(struct pk_arena *arena, const char *path, const char **absolute,
                     struct pmu_error *error);

/* Whether `path` is `folder` or lies below it. */
bool pk_path_is_within(const char *path, const char *folder);

/* In any letter case. */
bool pk_path_ends_with(const char *path, const char *suffix);

bool pk_is_folder(const char *path);
bool pk_is_file(const char *path);

#endif
