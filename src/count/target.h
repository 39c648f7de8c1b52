/* The threads and CPUs that a caller names, for counting and for recording. */
#ifndef PK_COUNT_TARGET_H
#define PK_COUNT_TARGET_H

#include "base/memory.h"

#include <pmukit/count.h>

struct pk_target_task {
    pid_t tid;
    pid_t process; /* the process that was asked for, or 0 if the thread was */
};

struct pk_tasks {
    struct pk_target_task *items;
    size_t count, capacity;
};

/* Fills an empty list with the options' tasks. Leaves a full one as it is, and tells if there are new ones.
 */
int pk_list_tasks(struct pk_tasks *list, const struct pmu_counters_options *options, bool *has_grown,
                  struct pmu_error *error);

/* The wanted CPUs, which must be online, or with NULL all that are. */
int pk_choose_cpus(struct pmu_machine *machine, const struct pmu_cpus *wanted, struct pmu_cpus *cpus,
                   struct pmu_error *error);

#endif
