/* Decides which events are opened together, so that counting takes as few system calls as it can. */
#include "count/counters.h"

#include <string.h>

enum {
    LARGEST_BATCH = 64
};

static bool is_plain_software(const struct pk_source *source)
{
    const struct perf_event_attr *attr = &source->attr.perf;

    return attr->type == PERF_TYPE_SOFTWARE && !attr->pinned && !attr->exclusive && !source->cpus;
}

/*
 * Software events never wait for a counter, so lone ones can share a group and its one read. Not inherited
 * ones: the kernel's read of a group is not exact while a child is ending.
 */
static bool can_batch(const struct pmu_counters *counters, const struct pk_source *source)
{
    return is_plain_software(source) &&
           (pk_counts_cpus(counters) || !(counters->flags & PMU_COUNTERS_INHERIT));
}

/* Whether it runs for just as long as its task and the task's children do. */
static bool keeps_task_time(const struct pk_source *source)
{
    return is_plain_software(source) && !source->attr.perf.exclude_guest &&
           !(source->event_flags & PMU_EVENT_NO_INHERIT);
}

static bool can_echo(const struct pmu_counters *counters, const struct pk_source *source)
{
    return counters->tasks.count > 1 && keeps_task_time(source) &&
           source->attr.perf.config == PERF_COUNT_SW_TASK_CLOCK;
}

/*
 * task-clock is the clock by which the kernel times a task's events. So where each task has a group that
 * always runs, its running time saves a descriptor and four system calls for each thread. Returns 1 if there
 * is none.
 */
static int open_echoes(struct pmu_counters *counters, size_t source, struct pmu_error *error)
{
    size_t chosen = PK_NONE;

    for (size_t i = 0, end = counters->groups.count; i < end; i++) {
        const struct pk_group host = counters->groups.items[i];
        const struct pk_part *parts = &counters->parts.items[host.first_part];
        bool is_fit = host.kind == PK_GROUP_EVENTS && (chosen == PK_NONE || chosen == parts->place.event);

        for (size_t j = 0; is_fit && j < host.part_count; j++)
            is_fit = keeps_task_time(&counters->sources[parts[j].place.event]);
        if (!is_fit)
            continue;
        chosen = parts->place.event;

        struct pk_group *echo = pk_add_group(counters, PK_GROUP_ECHO, host.task, 1);
        if (!echo)
            return pk_fail_memory(error);
        echo->echoed = i;
        counters->parts.items[echo->first_part].place.counter = counters->sources[source].counter;
        counters->parts.items[echo->first_part].place.event = source;
        counters->has_echoes = true;
    }
    return chosen == PK_NONE;
}

/* Links each source to the next of its group, and returns those links. */
static size_t *link_members(struct pmu_counters *counters)
{
    size_t *next = pk_arena_new(&counters->arena, size_t, counters->source_count);

    if (!next)
        return NULL;
    memset(next, 0xff, counters->source_count * sizeof *next);
    for (size_t i = counters->source_count; i-- > 0;) {
        size_t leader = counters->sources[i].leader;

        if (leader != i) {
            next[i] = next[leader];
            next[leader] = i;
        }
    }
    return next;
}

static int flush_team(struct pmu_counters *counters, struct pk_team *team, struct pmu_error *error)
{
    int status = team->count ? pk_open_team(counters, team, error) : 0;

    *team = (struct pk_team){.members = team->members};
    return status;
}

int pk_open_groups(struct pmu_counters *counters, struct pmu_error *error)
{
    size_t batched[LARGEST_BATCH];
    struct pk_team batch = {.members = batched};
    struct pk_team team = {.members = pk_arena_new(&counters->arena, size_t, counters->source_count)};
    const size_t *next = link_members(counters);
    size_t clock = PK_NONE;

    if (!team.members || !next)
        return pk_fail_memory(error);
    for (size_t leader = 0; leader < counters->source_count; leader++) {
        const struct pk_source *source = &counters->sources[leader];

        if (source->leader != leader)
            continue;
        if (next[leader] == PK_NONE && clock == PK_NONE && can_echo(counters, source)) {
            clock = leader;
            continue;
        }
        if (next[leader] == PK_NONE && can_batch(counters, source)) {
            if (batch.count == LARGEST_BATCH ||
                (batch.count && !pk_same_cgroup(source, &counters->sources[batched[0]])))
                PK_TRY(flush_team(counters, &batch, error));
            batch.members[batch.count++] = leader;
            continue;
        }
        for (size_t i = leader; i != PK_NONE; i = next[i]) {
            if (counters->sources[i].attr.perf.type == PMU_TYPE_TOOL)
                PK_TRY(pk_open_tool(counters, i, error));
            else
                team.members[team.count++] = i;
        }
        PK_TRY(flush_team(counters, &team, error));
    }
    PK_TRY(flush_team(counters, &batch, error));

    int status = clock == PK_NONE ? 0 : open_echoes(counters, clock, error);
    return status <= 0 ? status
                       : pk_open_team(counters, &(struct pk_team){.members = &clock, .count = 1}, error);
}
