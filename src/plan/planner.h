/* A plan in the making: collect.c sorts the events into lanes, lane.c solves each, and plan.c lists them. */
#ifndef PK_PLAN_PLANNER_H
#define PK_PLAN_PLANNER_H

#include "base/error.h"
#include "base/memory.h"
#include "plan/fit.h"

#include <pmukit/plan.h>

/* One event of a lane, on however many of its boxes. */
struct pk_lane_event {
    const struct pmu_event *event;    /* on the first box that has it */
    size_t metric_event, typed_event; /* as in pmu_plan_member */
    uint32_t last_copy;               /* the head of its list in pk_lane.copies */

    bool in_every_group;
    bool is_refused; /* by the kernel, even alone */
    bool is_spread;  /* its metric event is in other lanes too */
    bool is_listed;  /* it is in the plan's list already */
};

struct pk_lane_copy {
    const struct pmu_event *event;
    uint32_t box;
    uint32_t previous; /* or PK_NO_EVENT */
};

/* Events that would like to share a group. */
struct pk_request {
    const char *subject;
    size_t metric; /* or PMU_METRIC_NONE; a metric is of no use without every one of its events */
    enum pmu_plan_note_kind if_split;
    const char *vendor_split; /* NULL, or why the vendor wants them apart */
    size_t first, count;      /* a range of pk_lane.requested */
    size_t serial;            /* tells one request from the next */
};

struct pk_lane_group {
    struct pk_group members; /* indexes of the lane's events, in the order to open them */
    enum pmu_plan_group_kind kind;
    enum pmu_plan_verdict verdict;
    bool is_exclusive;
};

/* A PMU, or the boxes of an uncore PMU, which get the same groups so that their counts can be added. */
struct pk_lane {
    struct pmu_device *device;     /* the first box; NULL on a machine with no core PMU */
    PK_VECTOR(const char *) boxes; /* their names */
    PK_VECTOR(struct pk_lane_event) events;
    PK_VECTOR(struct pk_lane_copy) copies;
    PK_VECTOR(struct pk_request) requests;
    PK_VECTOR(uint32_t) requested;

    bool is_unlimited; /* and then it has no groups */
    PK_VECTOR(struct pk_lane_group) groups;
    unsigned turns, least_turns;
};

struct pmu_plan {
    struct pk_arena arena;
    struct pmu_events *events;
    PK_VECTOR(struct pmu_plan_group) groups;
    PK_VECTOR(struct pmu_plan_member) members;
    PK_VECTOR(struct pmu_plan_note) notes;
    struct pmu_plan_summary summary;
};

struct pk_planner {
    struct pmu_machine *machine;
    struct pmu_plan_options options;
    struct pmu_plan *plan;
    struct pk_arena arena;
    struct pmu_events *metric_events;
    PK_VECTOR(struct pk_lane) lanes;
    struct pmu_error *error;
};

/* Fills the lanes from the options' events and metrics. */
int pk_collect(struct pk_planner *planner);

/* Appends an event that is on one box so far. Returns false when memory runs out. */
bool pk_lane_add_event(struct pk_lane *lane, const struct pmu_event *event, uint32_t box);

/* Fills the lane's groups, and adds its notes to the plan. */
int pk_lane_solve(struct pk_planner *planner, struct pk_lane *lane);

/* Appends an event to the group of `list` that starts at index `first`, which may be this event's own. */
int pk_plan_append(struct pmu_events *list, struct pmu_event event, size_t first, struct pmu_error *error);

/* Copies `subject` and `text`. */
int pk_add_note(struct pk_planner *planner, enum pmu_plan_note_kind kind, const struct pk_lane *lane,
                const char *subject, const char *text);

#endif
