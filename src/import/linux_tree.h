/* Planning sources that are laid out like Linux's tools/perf/pmu-events/arch. */
#ifndef PK_IMPORT_LINUX_TREE_H
#define PK_IMPORT_LINUX_TREE_H

#include "import/job.h"
#include "import/mapfile.h"

/* A folder of architectures' folders and common/. Adds no table if it is something else. */
int pk_plan_linux_tree(struct pk_job *job, const char *path, struct pmu_error *error);

/* One architecture's folder. */
int pk_plan_linux_architecture(struct pk_job *job, const char *path, const struct pk_mapfile *mapfile,
                               struct pmu_error *error);

/* Adds a JSON file to the last table. */
int pk_plan_linux_file(struct pk_job *job, struct pk_input input, struct pmu_error *error);

/* Adds the table of a CPU folder's sys/, if it has one. */
int pk_plan_linux_system(struct pk_job *job, const char *path, const char *architecture,
                         struct pmu_error *error);

/* Adds a row, in today's spelling of the architecture's ids. */
int pk_plan_linux_row(struct pk_job *job, struct pk_job_row row, struct pmu_error *error);

#endif
