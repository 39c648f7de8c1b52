/* What is inside a list of events, and the steps that add a spec to it. */
#ifndef PK_EVENT_LIST_H
#define PK_EVENT_LIST_H

#include "event/modifiers.h"
#include "machine/machine.h"

enum {
    PK_MAX_EVENTS = 1 << 18
};

struct pk_member {
    struct pmu_event event;
    /* These count while its spec is being added. */
    size_t group;            /* the same for a group's members: the index that the first had before sorting */
    size_t order;            /* within the group; the leader's is the lowest */
    unsigned leader_letters; /* the group's modifiers */
};

struct pmu_events {
    struct pmu_machine *machine;
    PK_VECTOR(struct pk_member) members;
    struct pk_arena arena;
    unsigned next_item;
};

/* Appends a lone member, whose event the caller must fill. It lasts until the next is appended. */
int pk_append_member(struct pmu_events *events, struct pk_member **member, struct pmu_error *error);

/* ---- resolve.c ---- */

/* Appends the events that one typed event stands for. */
int pk_resolve(struct pmu_events *events, const struct pk_scanner *scanner,
               const struct pk_typed_event *typed);

/* ---- groups.c ---- */

/* Makes the members from `first` on one group for each PMU, since the kernel takes no group across PMUs. */
void pk_group_by_device(struct pmu_events *events, size_t first);

/* Whether the event is one of Intel's top-down fractions, which count only under `slots`. */
bool pk_needs_slots(const struct pmu_event *event);

/* Gives top-down events from `first` on their leader, puts groups together, and sets each event's leader. */
int pk_settle_groups(struct pmu_events *events, size_t first, struct pmu_error *error);

#endif
