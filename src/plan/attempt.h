/* One attempt at a lane's groups, for a given number of counters. */
#ifndef PK_PLAN_ATTEMPT_H
#define PK_PLAN_ATTEMPT_H

#include "plan/planner.h"
#include "plan/rules.h"

/* Replaces the lane's groups, and adds the notes that go with them. */
int pk_attempt(struct pk_planner *planner, struct pk_lane *lane, const struct pk_rules *rules);

#endif
