/* The checks that need the finished catalog and a model of each CPU. */
#ifndef PK_IMPORT_CHECK_H
#define PK_IMPORT_CHECK_H

#include "import/installed.h"

int pk_check_entries(struct pk_compiler *compiler, struct pmu_error *error);

#endif
