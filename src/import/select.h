/* Choosing among the CPUs that were planned. */
#ifndef PK_IMPORT_SELECT_H
#define PK_IMPORT_SELECT_H

#include "import/installed.h"

/* Leaves out the tables that options.only does not ask for, and the rows that then serve no purpose. */
int pk_select_cpus(struct pk_compiler *compiler, struct pmu_error *error);

/* Writes an id that leads to this row into PK_MAX_CPU_ID bytes. Returns false if none can be found. */
bool pk_example_cpu_id(const struct pk_job *job, size_t row, char *id);

#endif
