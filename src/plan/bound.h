/* How many groups a set of events needs at the least. */
#ifndef PK_PLAN_BOUND_H
#define PK_PLAN_BOUND_H

#include "plan/fit.h"

/*
 * `used` marks the events. `scarcest` is set to the counters whose lack gives the bound, or to 0 if something
 * else does. False if out of memory.
 */
bool pk_lower_bound(const struct pk_problem *problem, const bool *used, size_t *least, uint64_t *scarcest);

#endif
