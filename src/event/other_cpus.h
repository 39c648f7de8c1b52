/* Looking beyond one machine, at all that its catalogs know. */
#ifndef PK_EVENT_OTHER_CPUS_H
#define PK_EVENT_OTHER_CPUS_H

#include "event/match.h"

struct pk_owners {
    struct pk_names other_cpus;
    const char *own_pmu; /* where the model of the machine's own CPU has the event, or NULL */
};

/* The CPUs with an entry of this name among pk_search_kinds(flags), unless it is one that all CPUs have. */
int pk_find_owners(struct pmu_machine *machine, unsigned flags, const char *name, struct pk_arena *arena,
                   struct pk_owners *owners, struct pmu_error *error);

/* As pk_each_entry, for the tables of systems-on-chip, which belong to no CPU. Entries point into the arena.
 */
int pk_each_system_entry(struct pmu_machine *machine, unsigned flags, const char *name,
                         struct pk_arena *arena, pmu_entry_visitor *visit, void *context,
                         struct pmu_error *error);

#endif
