/* Says in plain words why events cannot be counted together. */
#ifndef PK_PLAN_EXPLAIN_H
#define PK_PLAN_EXPLAIN_H

#include "base/text.h"
#include "plan/rules.h"

/*
 * `events` are ascending and do not fit in one group. `names` has one for each of the problem's events.
 * `scarce` is 0, or counters that the events are known to be short of: then that is the reason given.
 */
void pk_explain(const struct pk_problem *problem, const struct pk_family *family, const char *const *names,
                const uint32_t *events, uint32_t count, uint64_t scarce, struct pk_text *text);

#endif
