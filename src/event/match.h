/* An entry as users see it. */
#ifndef PK_EVENT_MATCH_H
#define PK_EVENT_MATCH_H

#include "machine/machine.h"

#include <pmukit/search.h>

/* Fills in all but `pmu`, `cpu` and `score`. */
struct pmu_match pk_match_of(struct pmu_machine *machine, const struct pmu_entry *entry,
                             struct pmu_device *device);

/* Sets `pmu`, which may need the arena. */
int pk_match_name_pmu(struct pmu_match *match, struct pk_arena *arena, struct pmu_error *error);

static inline bool pk_device_is_core(const struct pmu_device *device)
{
    return device && device->is_core;
}

/* Whether every CPU has the entry. */
bool pk_entry_is_common(const struct pmu_entry *entry);

/* Gives PMU_SEARCH_EVENTS, PMU_SEARCH_METRICS, or both where the flags have neither. */
unsigned pk_search_kinds(unsigned flags);

/* Visits the events and metrics that pk_search_kinds(flags) asks for; only those called `name`, unless NULL.
 */
int pk_each_entry(struct pmu_machine *machine, unsigned flags, const char *name, pmu_entry_visitor *visit,
                  void *context, struct pmu_error *error);

#endif
