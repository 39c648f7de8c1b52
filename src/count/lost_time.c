/*
 * Time that the kernel leaves out of an inherited event.
 *
 * When a child ends, its events' times are added to their parents' as they stood at each event's last change
 * of state. An event that was waiting for a counter just then loses all of that wait. With short-lived
 * children that is most of its time, so it is scaled up too little or passes for exact. Running times are
 * always right, so a software event, which never waits, tells how long the task and its children really ran.
 */
#include "count/counters.h"

#include <string.h>

/*
 * Before Linux 6.2 software events are timed apart from hardware ones, and differ by a little for each task.
 * Among events that take turns on a PMU, one at least misses more than this.
 */
#define CROWDED_SHARE 0.92
#define CROWDED_NANOSECONDS 500e3
#define WHOLE_SHARE 0.99

struct pk_stay {
    double time;     /* that a task and its children spent in a zone */
    bool is_crowded; /* its events there had to take turns */
};

static bool may_lose_time(const struct pmu_counters *counters, const struct pk_group *group)
{
    const struct pk_part *parts = &counters->parts.items[group->first_part];

    if (group->kind != PK_GROUP_EVENTS)
        return false;

    const struct pk_source *leader = &counters->sources[parts->place.event];
    if (leader->attr.perf.pinned || (leader->event_flags & PMU_EVENT_NO_INHERIT))
        return false;
    for (size_t i = 0; i < group->part_count; i++)
        if (counters->sources[parts[i].place.event].device_flags & PMU_DEVICE_CORE)
            return true;
    return false;
}

/* Each task has one for each zone, and one more for everywhere. */
static struct pk_stay *stay_of(const struct pmu_counters *counters, size_t task, size_t zone)
{
    size_t zones = counters->zones.count;

    return &counters->stays[task * (zones + 1) + (zone == PK_NONE ? zones : zone)];
}

int pk_open_task_clocks(struct pmu_counters *counters, struct pmu_error *error)
{
    bool is_needed = false;

    counters->stays = NULL;
    if (pk_counts_cpus(counters) || !(counters->flags & PMU_COUNTERS_INHERIT))
        return 0;
    for (size_t i = 0; i < counters->groups.count && !is_needed; i++)
        is_needed = may_lose_time(counters, &counters->groups.items[i]);
    if (!is_needed)
        return 0;
    counters->stays = pk_arena_array(&counters->arena, counters->tasks.count,
                                     (counters->zones.count + 1) * sizeof *counters->stays);
    if (!counters->stays)
        return pk_fail_memory(error);
    for (size_t task = 0; task < counters->tasks.count; task++)
        PK_TRY(pk_open_clock(counters, task, -1, error));
    return 0;
}

static void add_clock(struct pmu_counters *counters, const struct pk_group *clock)
{
    int cpu = counters->parts.items[clock->first_part].place.cpu;
    double time = (double)clock->span.running;

    if (cpu < 0)
        stay_of(counters, clock->task, PK_NONE)->time = time;
    for (size_t zone = 0; zone < counters->zones.count; zone++) {
        if (zone == counters->unclocked_zone)
            stay_of(counters, clock->task, zone)->time += cpu < 0 ? time : -time;
        else if (cpu >= 0 && pmu_cpus_has(&counters->zones.items[zone].cpus, cpu))
            stay_of(counters, clock->task, zone)->time += time;
    }
}

void pk_restore_lost_time(struct pmu_counters *counters)
{
    struct pk_group *first = counters->groups.items, *end = first + counters->groups.count;

    memset(counters->stays, 0, counters->tasks.count * (counters->zones.count + 1) * sizeof *counters->stays);
    for (const struct pk_group *group = first; group < end; group++)
        if (group->kind == PK_GROUP_CLOCK)
            add_clock(counters, group);
    for (const struct pk_group *group = first; group < end; group++) {
        struct pk_stay *stay = stay_of(counters, group->task, group->zone);

        stay->is_crowded |= may_lose_time(counters, group) &&
                            (double)group->span.running < stay->time * CROWDED_SHARE - CROWDED_NANOSECONDS;
    }
    for (struct pk_group *group = first; group < end; group++) {
        const struct pk_stay *stay = stay_of(counters, group->task, group->zone);

        if (stay->is_crowded && may_lose_time(counters, group) &&
            (double)group->span.running < stay->time * WHOLE_SHARE)
            group->span.enabled = (uint64_t)stay->time;
    }
}
