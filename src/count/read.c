/* Starting, stopping and reading, and adding parts up to counts. */
#include "count/counters.h"
#include "count/user_read.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    /* The kernel won't read an inherited group while a child is half way through leaving it. */
    READ_ATTEMPTS = 10000
};

static int switch_group(const struct pmu_counters *counters, const struct pk_group *group, bool on,
                        struct pmu_error *error)
{
    int fd = counters->parts.items[group->first_part].fd;

    if (fd >= 0 && ioctl(fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) != 0)
        return pk_fail_errno(error, "cannot %s a counter", on ? "start" : "stop");
    return 0;
}

static void update_watch(struct pmu_counters *counters)
{
    if (counters->has_tools)
        pk_update_tools(counters);
    if (pk_counts_cpus(counters)) {
        uint64_t now = pk_now();

        counters->watched += counters->is_started ? now - counters->watched_since : 0;
        counters->watched_since = now;
    }
}

/*
 * As the first of a cgroup's events starts on a CPU, the kernel may add all the time since that cgroup was
 * last counted there to the event's times, which would spoil its scaling. So what the start adds is left out.
 */
static int start_in_cgroup(struct pmu_counters *counters, struct pk_group *group, struct pmu_error *error)
{
    pk_read_group(counters, group); /* if these reads fail, so will the caller's */

    const struct pk_times before = group->total;
    PK_TRY(switch_group(counters, group, true, error));
    pk_read_group(counters, group);
    group->base.enabled += group->total.enabled - before.enabled;
    group->base.running += group->total.running - before.running;
    return 0;
}

static int start_group(struct pmu_counters *counters, struct pk_group *group, struct pmu_error *error)
{
    size_t source = counters->parts.items[group->first_part].place.event;

    if (group->kind == PK_GROUP_EVENTS && counters->sources[source].cgroup)
        return start_in_cgroup(counters, group, error);
    return switch_group(counters, group, true, error);
}

int pmu_counters_start(struct pmu_counters *counters, struct pmu_error *error)
{
    if (counters->is_started)
        return 0;
    if (counters->has_tools) /* first, so that a thread's own counters don't count the reading of /proc */
        pk_update_tools(counters);
    for (size_t i = 0; !counters->awaits_exec && i < counters->groups.count; i++)
        PK_TRY(start_group(counters, &counters->groups.items[i], error));
    if (pk_counts_cpus(counters))
        counters->watched_since = pk_now();
    counters->awaits_exec = false;
    counters->is_started = true;
    return 0;
}

int pmu_counters_stop(struct pmu_counters *counters, struct pmu_error *error)
{
    if (!counters->is_started)
        return 0;
    if (pk_counts_cpus(counters))
        counters->watched += pk_now() - counters->watched_since;
    for (size_t i = counters->groups.count; i-- > 0;)
        PK_TRY(switch_group(counters, &counters->groups.items[i], false, error));
    if (counters->has_tools)
        pk_update_tools(counters);
    counters->is_started = false;
    return 0;
}

/* Totals never go back, though a user-space read and the kernel's may differ by a hair. */
static inline void advance(uint64_t *total, uint64_t value)
{
    *total = value > *total ? value : *total;
}

static inline void store_times(struct pk_group *group, uint64_t enabled, uint64_t running)
{
    advance(&group->total.enabled, enabled);
    advance(&group->total.running, running);
    group->span.running = group->total.running - group->base.running;
    group->span.enabled = group->total.enabled - group->base.enabled;
    advance(&group->span.enabled, group->span.running);
}

static inline void store_value(const struct pmu_counters *counters, struct pk_part *part, uint64_t value)
{
    if (counters->has_levels && part->place.counter != PK_NONE &&
        counters->counters[part->place.counter].info.is_level) {
        part->total = part->count = value;
        return;
    }
    advance(&part->total, value);
    part->count = part->total - part->base;
}

/* When its CPU goes offline or its task ends, the kernel may break a group up into groups of one. */
static int read_scattered(struct pmu_counters *counters, struct pk_group *group)
{
    uint64_t *words = counters->buffer;

    for (size_t i = group->part_count; i-- > 0;) {
        struct pk_part *part = &counters->parts.items[group->first_part + i];

        if (read(part->fd, words, (PK_HEADER_WORDS + group->part_count) * sizeof *words) < 0)
            return errno;
        store_value(counters, part, words[PK_HEADER_WORDS]);
    }
    store_times(group, words[PK_WORD_ENABLED], words[PK_WORD_RUNNING]);
    return 0;
}

static inline uint64_t *values_of(const struct pmu_counters *counters, const struct pk_group *group)
{
    return counters->buffer + (group->part_count > 1 ? PK_HEADER_WORDS : 0);
}

static inline ssize_t size_of_read(const struct pk_group *group)
{
    return (ssize_t)((PK_HEADER_WORDS + (group->part_count > 1 ? group->part_count : 0)) * sizeof(uint64_t));
}

/* Fills the buffer, and returns as read() does. */
static inline ssize_t fetch(const struct pmu_counters *counters, const struct pk_group *group)
{
    uint64_t *words = counters->buffer;

    if (group->pages && pthread_equal(*counters->reader, pthread_self()) &&
        pk_user_read(group->pages, group->part_count, values_of(counters, group), &words[PK_WORD_ENABLED],
                     &words[PK_WORD_RUNNING]))
        return size_of_read(group);
    return read(counters->parts.items[group->first_part].fd, words, (size_t)size_of_read(group));
}

/* Takes in what was fetched. Returns errno. */
static int store_group(struct pmu_counters *counters, struct pk_group *group, ssize_t length)
{
    const uint64_t *values = values_of(counters, group);

    if (length < 0)
        return errno;
    if (length == 0) {
        group->is_evicted = true;
        return 0;
    }
    if (length != size_of_read(group))
        return read_scattered(counters, group);
    store_times(group, counters->buffer[PK_WORD_ENABLED], counters->buffer[PK_WORD_RUNNING]);
    for (size_t i = 0; i < group->part_count; i++)
        store_value(counters, &counters->parts.items[group->first_part + i], values[i]);
    return 0;
}

/* Returns errno. */
int pk_read_group(struct pmu_counters *counters, struct pk_group *group)
{
    return store_group(counters, group, fetch(counters, group));
}

static int retry_read(struct pmu_counters *counters, struct pk_group *group, int number,
                      struct pmu_error *error)
{
    for (int attempt = 0; (number == ECHILD || number == EINTR) && attempt < READ_ATTEMPTS; attempt++) {
        sched_yield();
        number = pk_read_group(counters, group);
    }
    if (number == 0)
        return 0;
    errno = number;
    return pk_fail_errno(error, "cannot read a counter");
}

static int read_kind(struct pmu_counters *counters, enum pk_group_kind kind, struct pmu_error *error)
{
    for (size_t i = counters->groups.count; i-- > 0;) {
        struct pk_group *group = &counters->groups.items[i];
        struct pk_part *part = &counters->parts.items[group->first_part];

        if (group->kind != kind)
            continue;
        if (kind == PK_GROUP_TOOL) {
            store_times(group, group->total.enabled, group->total.running);
            store_value(counters, part, part->total);
            continue;
        }
        if (kind == PK_GROUP_ECHO) {
            uint64_t time = counters->groups.items[group->echoed].total.running;

            store_times(group, time, time);
            store_value(counters, part, time);
            continue;
        }

        PK_TRY(retry_read(counters, group, pk_read_group(counters, group), error));
    }
    return 0;
}

static int read_all(struct pmu_counters *counters, bool with_clocks, struct pmu_error *error)
{
    update_watch(counters);
    counters->watched_at_read = counters->watched;
    PK_TRY(read_kind(counters, PK_GROUP_EVENTS, error));
    if (counters->has_echoes)
        PK_TRY(read_kind(counters, PK_GROUP_ECHO, error));
    if (counters->has_tools)
        PK_TRY(read_kind(counters, PK_GROUP_TOOL, error));
    if (counters->zones.count == 0 && !counters->stays)
        return 0;

    bool is_explained = counters->zones.count == 0 || pk_share_by_running(counters);
    if (with_clocks || !is_explained || counters->stays)
        PK_TRY(read_kind(counters, PK_GROUP_CLOCK, error));
    if (!is_explained)
        pk_share_by_clocks(counters);
    pk_discount_other_zones(counters);
    if (counters->stays)
        pk_restore_lost_time(counters);
    return 0;
}

static uint64_t add_saturating(uint64_t left, uint64_t right)
{
    return left > UINT64_MAX - right ? UINT64_MAX : left + right;
}

/* The product would overflow within seconds, so only the estimated remainder is worked out, as a double. */
static uint64_t scale_up(uint64_t count, uint64_t whole, uint64_t part)
{
    if (whole == part)
        return count;

    double more = (double)count * ((double)(whole - part) / (double)part) + 0.5;
    return more < 0x1p64 ? add_saturating(count, (uint64_t)more) : UINT64_MAX;
}

void pmu_counters_sum(const struct pmu_counters *counters, size_t counter, const size_t *parts,
                      size_t part_count, struct pmu_count *sum)
{
    const struct pk_counter *owner = &counters->counters[counter];
    struct pmu_count total = {.state = PMU_NOT_COUNTED, .flags = owner->flags};
    uint64_t sampled = 0; /* the enabled time of the parts that ran at all */
    bool is_evicted = false;

    if (!owner->info.is_open) {
        int status = owner->failure ? owner->failure->status : 0;

        if (status == PMU_ERR_NO_PMU || status == PMU_ERR_UNSUPPORTED)
            total.state = PMU_NOT_SUPPORTED;
        *sum = total;
        return;
    }
    for (size_t i = 0; i < part_count; i++) {
        const struct pk_part *part = &counters->parts.items[parts[i]];
        const struct pk_group *group = &counters->groups.items[part->group];

        is_evicted |= group->is_evicted;
        total.enabled = add_saturating(total.enabled, group->span.enabled);
        if (group->span.running == 0)
            continue;
        sampled = add_saturating(sampled, group->span.enabled);
        total.running = add_saturating(total.running, group->span.running);
        total.raw = add_saturating(total.raw, part->count);
        total.value =
            add_saturating(total.value, scale_up(part->count, group->span.enabled, group->span.running));
    }
    if (total.running == 0 || is_evicted || (owner->doubts_zero && total.raw == 0)) {
        total.value = total.raw = total.running = 0;
    } else if (owner->info.is_level) {
        total.state = PMU_COUNTED;
        total.value = total.raw;
    } else {
        total.state = PMU_COUNTED;
        total.value = scale_up(total.value, total.enabled, sampled);
        total.flags |= total.running < total.enabled ? PMU_COUNT_SCALED : 0;
    }
    *sum = total;
}

static void sum_all(const struct pmu_counters *counters, struct pmu_count *counts)
{
    for (size_t i = 0; counts && i < counters->counter_count; i++)
        pmu_counters_sum(counters, i, counters->counters[i].parts, counters->counters[i].part_count,
                         &counts[i]);
}

static int check_room(const struct pmu_counters *counters, const struct pmu_count *counts, size_t capacity,
                      struct pmu_error *error)
{
    if (counts && capacity < counters->counter_count)
        return pk_fail(error, PMU_ERR_ARGUMENT, "there are %zu counters, and room for %zu counts",
                       counters->counter_count, capacity);
    return 0;
}

static inline void store_exact_counts(struct pmu_counters *counters, struct pmu_count *restrict counts)
{
    const struct pk_group *group = counters->groups.items;
    const uint64_t *values = values_of(counters, group), time = group->span.running;
    const struct pk_counter *owners = counters->counters;
    struct pk_part *parts = counters->parts.items;

    for (size_t i = 0, end = group->part_count; i < end; i++) {
        advance(&parts[i].total, values[i]);

        uint64_t count = parts[i].count = parts[i].total - parts[i].base;
        counts[i] = (struct pmu_count){count, count, time, time, PMU_COUNTED, owners[i].flags};
    }
}

int pmu_counters_read(struct pmu_counters *counters, struct pmu_count *counts, size_t capacity,
                      struct pmu_error *error)
{
    PK_TRY(check_room(counters, counts, capacity, error));
    if (!counters->is_one_group || !counts) {
        PK_TRY(read_all(counters, false, error));
        sum_all(counters, counts);
        return 0;
    }

    /* What a benchmark reads in its loop: one pass, if there is nothing to scale. */
    struct pk_group *group = counters->groups.items;
    ssize_t length = fetch(counters, group);
    if (length == size_of_read(group)) {
        store_times(group, counters->buffer[PK_WORD_ENABLED], counters->buffer[PK_WORD_RUNNING]);
        if (group->span.running == group->span.enabled && group->span.running && !group->is_evicted) {
            store_exact_counts(counters, counts);
            return 0;
        }
    }
    PK_TRY(retry_read(counters, group, store_group(counters, group, length), error));
    sum_all(counters, counts);
    return 0;
}

int pmu_counters_lap(struct pmu_counters *counters, struct pmu_count *counts, size_t capacity,
                     struct pmu_error *error)
{
    PK_TRY(check_room(counters, counts, capacity, error));
    PK_TRY(read_all(counters, true, error));
    sum_all(counters, counts);
    for (size_t i = 0; i < counters->groups.count; i++)
        counters->groups.items[i].base = counters->groups.items[i].total;
    for (size_t i = 0; i < counters->parts.count; i++)
        counters->parts.items[i].base = counters->parts.items[i].total;
    counters->watched = 0;
    return 0;
}

/* The kernel's own reset leaves the times, and the counts of children that have ended. */
int pmu_counters_reset(struct pmu_counters *counters, struct pmu_error *error)
{
    return pmu_counters_lap(counters, NULL, 0, error);
}
