/* The formats beside Linux's, and the choice between them. */
#ifndef PK_IMPORT_FORMATS_H
#define PK_IMPORT_FORMATS_H

#include "import/installed.h"
#include "import/mapfile.h"

/* ---- source.c ---- */

/* Tells what a path is and plans it. */
int pk_plan_source(struct pk_compiler *compiler, const char *given, struct pmu_error *error);

/* ---- intel.c ---- */

bool pk_is_intel_mapfile(const struct pk_mapfile *mapfile);

/* Plans the files of the repository at `path` that are there. */
int pk_plan_intel_repository(struct pk_job *job, const char *path, const struct pk_mapfile *mapfile,
                             struct pmu_error *error);

/* Whether the file has a name such as Intel gives its events and metrics, or its files of other things. */
bool pk_is_intel_file(const char *path);
bool pk_is_other_intel_file(const char *path);

/* "arrowlake" for ".../Arrowlake_lioncove_core.json", in the arena. */
const char *pk_intel_platform(struct pk_arena *arena, const char *path);

/* Adds a file that has no mapfile to the last table. */
int pk_plan_intel_file(struct pk_job *job, struct pk_input input, struct pmu_error *error);

/* ---- intel_events.c ---- */

pk_reader pk_read_intel_events;

/* ---- arm.c ---- */

/* Reads a loaded file of Arm's, and takes it over. Within a folder, one that names no CPU is passed over. */
int pk_plan_arm_file(struct pk_compiler *compiler, struct pk_input input, bool is_alone,
                     struct pmu_error *error);

/* ---- platform_list.c ---- */

pk_reader pk_read_platform_list;

#endif
