/* mapfile.csv, as Linux and Intel write it: which files belong to which CPU ids. */
#ifndef PK_IMPORT_MAPFILE_H
#define PK_IMPORT_MAPFILE_H

#include "base/memory.h"
#include "base/text.h"

struct pk_map_row {
    const char *pattern;
    const char *target;      /* a relative path, with no slash at either end */
    const char *type, *role; /* "" where absent */
    unsigned line;
};

/* All of it is in the arena. */
struct pk_mapfile {
    const char *path;
    struct pk_map_row *rows;
    size_t count;
};

/* `path` is for messages. */
int pk_mapfile_parse(const char *path, struct pk_span text, struct pk_arena *arena,
                     struct pk_mapfile *mapfile, struct pmu_error *error);

/* Reads the folder's mapfile. If it has none, `path` is NULL. */
int pk_mapfile_read(const char *folder, struct pk_arena *arena, struct pk_mapfile *mapfile,
                    struct pmu_error *error);

/* The architecture that an id or pattern looks like, or NULL. */
const char *pk_architecture_of(const char *pattern);

#endif
