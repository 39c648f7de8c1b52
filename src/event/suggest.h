/* Why a name means nothing here, and what may have been meant. */
#ifndef PK_EVENT_SUGGEST_H
#define PK_EVENT_SUGGEST_H

#include "base/text.h"

#include <pmukit/machine.h>

/*
 * Sets the error for an event name that no PMU has, or that `device` lacks if it is not NULL, and returns its
 * status. The caller adds the place. For "inst_retired:any", `name` is all of it. It lies within a
 * terminated string.
 */
int pk_explain_unknown_name(struct pmu_machine *machine, struct pmu_device *device, struct pk_span name,
                            struct pmu_error *error);

/* The same for a name that could be an event's or a metric's. */
int pk_explain_unknown_entry(struct pmu_machine *machine, struct pk_span name, struct pmu_error *error);

#endif
