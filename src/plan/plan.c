/* The public calls, and the list of events that they return. */
#include "plan/planner.h"

#include <stdlib.h>
#include <string.h>

/* Counts from several lanes can be added only if they claim one group; real groups are numbered from 1. */
#define SPREAD_GROUP 0

/* One group, while its boxes are being listed. */
struct listing {
    struct pk_planner *planner;
    struct pk_lane *lane;
    const struct pmu_event **grid; /* by event, then box; NULL where the box lacks the event */
    struct pmu_plan_group group;
    bool is_exclusive;
    unsigned first_item;
};

int pk_add_note(struct pk_planner *planner, enum pmu_plan_note_kind kind, const struct pk_lane *lane,
                const char *subject, const char *text)
{
    struct pmu_plan *plan = planner->plan;
    const struct pmu_plan_note note = {
        .kind = kind,
        .pmu = lane->boxes.items[0],
        .subject = pk_arena_strdup(&plan->arena, subject),
        .text = pk_arena_strdup(&plan->arena, text),
        .metric = PMU_METRIC_NONE,
        .left_out = {PMU_METRIC_NONE, PMU_METRIC_NONE, 0},
    };

    return note.subject && note.text && pk_push(&plan->notes, note) ? 0 : pk_fail_memory(planner->error);
}

static int list_member(struct listing *listing, const struct pk_lane_event *owner, struct pmu_event event)
{
    struct pmu_plan *plan = listing->planner->plan;
    struct pmu_plan_member member = {owner->typed_event, owner->metric_event, listing->group.number};
    bool is_lone = listing->group.kind == PMU_PLAN_UNLIMITED;

    if (owner->is_spread) {
        member.metric_group = SPREAD_GROUP;
        member.metric_event = owner->is_listed ? PMU_METRIC_NONE : owner->metric_event;
    }
    if (!is_lone) {
        event.attr.perf.pinned = listing->group.kind == PMU_PLAN_PINNED;
        event.attr.perf.exclusive = listing->is_exclusive;
    }
    if (!pk_push(&plan->members, member))
        return pk_fail_memory(listing->planner->error);
    return pk_plan_append(plan->events, event,
                          is_lone ? pmu_events_count(plan->events) : listing->group.first,
                          listing->planner->error);
}

/* `members` is NULL for all of the lane's events. */
static int list_group(struct listing *listing, const uint32_t *members, size_t count)
{
    struct pmu_plan *plan = listing->planner->plan;
    struct pk_lane *lane = listing->lane;

    listing->group.number++;
    for (size_t box = 0; box < lane->boxes.count; box++) {
        listing->group.pmu = lane->boxes.items[box];
        listing->group.first = pmu_events_count(plan->events);
        for (size_t i = 0; i < count; i++) {
            size_t index = members ? members[i] : i;
            const struct pmu_event *found = listing->grid[index * lane->boxes.count + box];

            if (!found)
                continue;

            struct pmu_event event = *found;

            /* One item for all boxes, so that counting adds them up. */
            event.item = listing->first_item + (unsigned)i;
            PK_TRY(list_member(listing, &lane->events.items[index], event));
        }
        listing->group.count = pmu_events_count(plan->events) - listing->group.first;
        if (listing->group.count && !pk_push(&plan->groups, listing->group))
            return pk_fail_memory(listing->planner->error);
    }
    for (size_t i = 0; i < count; i++)
        lane->events.items[members ? members[i] : i].is_listed = true;
    listing->first_item += (unsigned)count;
    return 0;
}

static int list_lane(struct listing *listing, struct pk_lane *lane)
{
    struct pk_planner *planner = listing->planner;
    unsigned turn = 0;

    listing->lane = lane;
    listing->grid = pk_arena_array(&planner->arena, lane->events.count, lane->boxes.count * sizeof(void *));
    if (!listing->grid)
        return pk_fail_memory(planner->error);
    for (size_t i = 0; i < lane->events.count; i++) {
        for (uint32_t at = lane->events.items[i].last_copy; at != PK_NO_EVENT;
             at = lane->copies.items[at].previous)
            listing->grid[i * lane->boxes.count + lane->copies.items[at].box] = lane->copies.items[at].event;
    }
    if (lane->is_unlimited) {
        listing->group = (struct pmu_plan_group){.kind = PMU_PLAN_UNLIMITED, .number = listing->group.number};
        return list_group(listing, NULL, lane->events.count);
    }
    for (size_t i = 0; i < lane->groups.count; i++) {
        const struct pk_lane_group *group = &lane->groups.items[i];

        listing->group.kind = group->kind;
        listing->group.verdict = group->verdict;
        listing->group.turn = group->kind == PMU_PLAN_ROTATING ? turn++ : 0;
        listing->is_exclusive = group->is_exclusive;
        PK_TRY(list_group(listing, group->members.events, group->members.count));
    }
    return 0;
}

/* A model has no files to read, and an old snapshot may lack these. */
static bool read_switch(struct pmu_machine *machine, enum pmu_plan_switch chosen, const char *path,
                        bool *is_on)
{
    char text[8];

    if (chosen != PMU_PLAN_AUTO)
        *is_on = chosen == PMU_PLAN_ON;
    else if (pmu_machine_read(machine, path, text, sizeof(text)))
        *is_on = strcmp(text, "0") != 0;
    else
        return false;
    return true;
}

static int read_settings(struct pk_planner *planner)
{
    struct pmu_plan_summary *summary = &planner->plan->summary;
    const struct pmu_topology *topology;

    read_switch(planner->machine, planner->options.nmi_watchdog, "proc/sys/kernel/nmi_watchdog",
                &summary->nmi_watchdog);
    summary->smt_on = true;
    if (read_switch(planner->machine, planner->options.smt, "sys/devices/system/cpu/smt/active",
                    &summary->smt_on) ||
        pmu_machine_kind(planner->machine) == PMU_MACHINE_MODEL)
        return 0;
    PK_TRY(pmu_machine_topology(planner->machine, &topology, planner->error));
    summary->smt_on = topology->smt_on;
    return 0;
}

static int make(struct pk_planner *planner)
{
    struct pmu_plan_summary *summary = &planner->plan->summary;
    struct listing listing = {.planner = planner};

    PK_TRY(read_settings(planner));
    PK_TRY(pmu_events_new(planner->machine, &planner->plan->events, planner->error));
    PK_TRY(pk_collect(planner));
    summary->is_minimal = true;
    for (size_t i = 0; i < planner->lanes.count; i++) {
        struct pk_lane *lane = &planner->lanes.items[i];

        PK_TRY(pk_lane_solve(planner, lane));
        PK_TRY(list_lane(&listing, lane));
        summary->is_minimal &= lane->turns == lane->least_turns;
        if (lane->turns > summary->turns)
            summary->turns = lane->turns;
        if (lane->least_turns > summary->least_turns)
            summary->least_turns = lane->least_turns;
    }
    return 0;
}

static void free_planner(struct pk_planner *planner)
{
    for (size_t i = 0; i < planner->lanes.count; i++) {
        struct pk_lane *lane = &planner->lanes.items[i];

        free(lane->boxes.items);
        free(lane->events.items);
        free(lane->copies.items);
        free(lane->requests.items);
        free(lane->requested.items);
        free(lane->groups.items);
    }
    free(planner->lanes.items);
    pmu_events_free(planner->metric_events);
    pk_arena_free(&planner->arena);
}

int pmu_plan_make(struct pmu_machine *machine, const struct pmu_plan_options *options, struct pmu_plan **plan,
                  struct pmu_error *error)
{
    struct pk_planner planner = {.machine = machine, .error = error};

    *plan = NULL;
    PK_TRY(pk_copy_options(&planner.options, sizeof(planner.options), options, error));
    if (planner.options.events && pmu_events_machine(planner.options.events) != machine)
        return pk_fail(error, PMU_ERR_ARGUMENT, "the events to plan are those of another machine");
    planner.plan = calloc(1, sizeof(*planner.plan));
    if (!planner.plan)
        return pk_fail_memory(error);

    int status = make(&planner);

    free_planner(&planner);
    if (status == 0)
        *plan = planner.plan;
    else
        pmu_plan_free(planner.plan);
    return status;
}

void pmu_plan_free(struct pmu_plan *plan)
{
    if (!plan)
        return;
    pmu_events_free(plan->events);
    free(plan->groups.items);
    free(plan->members.items);
    free(plan->notes.items);
    pk_arena_free(&plan->arena);
    free(plan);
}

const struct pmu_events *pmu_plan_events(const struct pmu_plan *plan)
{
    return plan->events;
}

const struct pmu_plan_summary *pmu_plan_summary(const struct pmu_plan *plan)
{
    return &plan->summary;
}

const struct pmu_plan_group *pmu_plan_group(const struct pmu_plan *plan, size_t index)
{
    return index < plan->groups.count ? &plan->groups.items[index] : NULL;
}

const struct pmu_plan_member *pmu_plan_member(const struct pmu_plan *plan, size_t index)
{
    return index < plan->members.count ? &plan->members.items[index] : NULL;
}

const struct pmu_plan_note *pmu_plan_note(const struct pmu_plan *plan, size_t index)
{
    return index < plan->notes.count ? &plan->notes.items[index] : NULL;
}
