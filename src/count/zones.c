/*
 * Events that follow a task on some CPUs only, as each core PMU of a hybrid machine does.
 *
 * The kernel counts all of the task's time as enabled, so time on other CPUs looks just like time spent
 * waiting for a counter. Only the second may be scaled up. To tell them apart we need the share of its time
 * that the task spent in each zone. Where nothing had to wait, the events' own running times give that.
 * Otherwise clocks do: software events, one for each task and CPU, which run whenever the task is there.
 */
#include "count/counters.h"
#include "count/diagnose.h"

#include <string.h>

/* Groups start, stop and are read a moment apart, so their times agree only this well. */
#define SLACK 0.001

int pk_find_zone(struct pmu_counters *counters, const struct pmu_cpus *cpus, size_t *zone,
                 struct pmu_error *error)
{
    for (*zone = 0; *zone < counters->zones.count; ++*zone)
        if (pk_same_cpus(&counters->zones.items[*zone].cpus, cpus))
            return 0;
    return pk_push(&counters->zones, (struct pk_zone){*cpus}) ? 0 : pk_fail_memory(error);
}

/* The largest zone can do without clocks, unless zones overlap. */
static void choose_unclocked_zone(struct pmu_counters *counters, const bool *is_used)
{
    struct pmu_cpus seen = {0};
    int largest = 0;

    for (size_t zone = 0; zone < counters->zones.count; zone++) {
        const struct pmu_cpus *cpus = &counters->zones.items[zone].cpus;

        if (!is_used[zone])
            continue;
        PMU_FOR_EACH_CPU(cpu, cpus) {
            counters->zones_overlap |= pmu_cpus_has(&seen, cpu);
            pmu_cpus_add(&seen, cpu);
        }
        if (pmu_cpus_count(cpus) > largest) {
            largest = pmu_cpus_count(cpus);
            counters->unclocked_zone = zone;
        }
    }
    if (counters->zones_overlap)
        counters->unclocked_zone = PK_NONE;
}

int pk_open_clock(struct pmu_counters *counters, size_t task, int cpu, struct pmu_error *error)
{
    const struct pk_request request = {
        .attr.perf =
            {
                .type = PERF_TYPE_SOFTWARE,
                .config = PERF_COUNT_SW_DUMMY,
                .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
                .disabled = 1,
                .inherit = (counters->flags & PMU_COUNTERS_INHERIT) != 0,
                .exclude_kernel = 1,
                .exclude_hv = 1,
                .enable_on_exec = counters->awaits_exec,
            },
        .pid = counters->tasks.items[task].tid,
        .cpu = cpu,
        .group_fd = -1,
    };
    const struct pk_group *group = pk_add_group(counters, PK_GROUP_CLOCK, task, 1);

    if (!group)
        return pk_fail_memory(error);

    struct pk_part *part = &counters->parts.items[group->first_part];
    int fd = pk_perf_open(&request);
    if (fd < 0) {
        pk_close_groups(counters, part->group);
        return fd == -ESRCH ? 0 : pk_diagnose(counters->machine, &request, -fd, error);
    }
    part->fd = fd;
    part->place.cpu = cpu;
    return 0;
}

int pk_open_clocks(struct pmu_counters *counters, struct pmu_error *error)
{
    bool is_any_used = false;

    counters->unclocked_zone = PK_NONE;
    counters->zones_overlap = false;
    if (counters->zones.count == 0)
        return 0;

    bool *is_used = pk_arena_new(&counters->arena, bool, counters->zones.count);
    counters->shares =
        pk_arena_array(&counters->arena, counters->tasks.count, counters->zones.count * sizeof(double));
    if (!is_used || !counters->shares)
        return pk_fail_memory(error);
    for (size_t i = 0; i < counters->groups.count; i++)
        if (counters->groups.items[i].zone != PK_NONE)
            is_any_used = is_used[counters->groups.items[i].zone] = true;
    if (!is_any_used) {
        counters->zones.count = 0;
        return 0;
    }
    choose_unclocked_zone(counters, is_used);

    PMU_FOR_EACH_CPU(cpu, counters->cpus) {
        if (counters->unclocked_zone != PK_NONE &&
            pmu_cpus_has(&counters->zones.items[counters->unclocked_zone].cpus, cpu))
            continue;
        for (size_t task = 0; task < counters->tasks.count; task++)
            PK_TRY(pk_open_clock(counters, task, cpu, error));
    }
    return 0;
}

static double *shares_of(const struct pmu_counters *counters, size_t task)
{
    return &counters->shares[task * counters->zones.count];
}

static double running_share(const struct pk_group *group)
{
    return group->span.enabled ? (double)group->span.running / (double)group->span.enabled : 0;
}

static void clear_shares(struct pmu_counters *counters)
{
    memset(counters->shares, 0, counters->tasks.count * counters->zones.count * sizeof *counters->shares);
}

/* Returns false if the events' running times leave some of a task's time unexplained. */
bool pk_share_by_running(struct pmu_counters *counters)
{
    const struct pk_group *end = counters->groups.items + counters->groups.count;

    if (counters->zones_overlap)
        return false;
    clear_shares(counters);
    for (const struct pk_group *group = counters->groups.items; group < end; group++)
        if (group->zone != PK_NONE && shares_of(counters, group->task)[group->zone] < running_share(group))
            shares_of(counters, group->task)[group->zone] = running_share(group);

    for (const struct pk_group *group = counters->groups.items; group < end; group++) {
        double explained = 0;

        if (group->zone == PK_NONE || group->span.enabled == 0)
            continue;
        for (size_t zone = 0; zone < counters->zones.count; zone++)
            explained += shares_of(counters, group->task)[zone];
        if (explained < 1 - SLACK)
            return false;
    }
    return true;
}

void pk_share_by_clocks(struct pmu_counters *counters)
{
    clear_shares(counters);
    for (size_t task = 0; counters->unclocked_zone != PK_NONE && task < counters->tasks.count; task++)
        shares_of(counters, task)[counters->unclocked_zone] = 1;
    for (size_t i = 0; i < counters->groups.count; i++) {
        const struct pk_group *clock = &counters->groups.items[i];
        int cpu = counters->parts.items[clock->first_part].place.cpu;

        for (size_t zone = 0; clock->kind == PK_GROUP_CLOCK && cpu >= 0 && zone < counters->zones.count;
             zone++) {
            if (zone == counters->unclocked_zone)
                shares_of(counters, clock->task)[zone] -= running_share(clock);
            else if (pmu_cpus_has(&counters->zones.items[zone].cpus, cpu))
                shares_of(counters, clock->task)[zone] += running_share(clock);
        }
    }
}

void pk_discount_other_zones(struct pmu_counters *counters)
{
    for (size_t i = 0; i < counters->groups.count; i++) {
        struct pk_group *group = &counters->groups.items[i];

        if (group->zone == PK_NONE)
            continue;

        double share = shares_of(counters, group->task)[group->zone];
        if (share <= running_share(group) + SLACK)
            group->span.enabled = group->span.running;
        else if (share < 1)
            group->span.enabled = (uint64_t)((double)group->span.enabled * share);
    }
}
