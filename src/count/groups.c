/* Opens a team of events, as one group, on every thread or CPU where it belongs. */
#include "count/counters.h"
#include "count/diagnose.h"

#include <string.h>
#include <unistd.h>

enum {
    RACE_ATTEMPTS = 50,
    /* Beside 0 and a negative status: the members have changed, so the group must be opened afresh. */
    AGAIN = 1,
    RACED = 2,
};

/* Where a team is being opened. */
struct site {
    size_t task, zone;
    int cpu;
};

struct pk_group *pk_add_group(struct pmu_counters *counters, enum pk_group_kind kind, size_t task,
                              size_t part_count)
{
    const struct pk_group group = {.kind = kind,
                                   .first_part = counters->parts.count,
                                   .part_count = part_count,
                                   .task = task,
                                   .zone = PK_NONE};
    const struct pk_part part = {
        .place = {PK_NONE, PK_NONE, -1, task == PK_NONE ? -1 : counters->tasks.items[task].tid},
        .group = counters->groups.count,
        .fd = -1,
    };

    if (!pk_reserve(&counters->parts, part_count) || !pk_push(&counters->groups, group))
        return NULL;
    while (part_count--)
        counters->parts.items[counters->parts.count++] = part;
    return &counters->groups.items[part.group];
}

void pk_close_groups(struct pmu_counters *counters, size_t first)
{
    if (first >= counters->groups.count)
        return;
    /* Last first: closing a leader would set its members running on their own. */
    while (counters->parts.count > counters->groups.items[first].first_part) {
        int fd = counters->parts.items[--counters->parts.count].fd;

        if (fd >= 0)
            close(fd);
    }
    counters->groups.count = first;
}

static struct pk_source *member(const struct pmu_counters *counters, const struct pk_team *team, size_t index)
{
    return &counters->sources[team->members[index]];
}

/* Gives up on the members from `first` up to `end`, for the reason in `cause`. */
static int drop_members(struct pmu_counters *counters, struct pk_team *team, size_t first, size_t end,
                        const struct pmu_error *cause)
{
    struct pmu_error *kept = pk_arena_new(&counters->arena, struct pmu_error, 1);

    if (!kept)
        return PMU_ERR_MEMORY;
    *kept = *cause;
    for (size_t i = first; i < end; i++)
        member(counters, team, i)->failure = kept;
    memmove(team->members + first, team->members + end, (team->count - end) * sizeof *team->members);
    team->count -= end - first;
    return AGAIN;
}

static int handle_failure(struct pmu_counters *counters, struct pk_team *team, size_t index,
                          struct pmu_error *error)
{
    int status = error->status;

    if (status == PMU_ERR_SYSTEM || status == PMU_ERR_MEMORY)
        return status;
    if (status == PMU_ERR_LIMIT && (member(counters, team, 0)->event_flags & PMU_EVENT_WEAK_GROUP)) {
        team->is_weak_and_broken = true;
        return AGAIN;
    }
    if (status == PMU_ERR_LIMIT) /* counting those that fit would pass off part of a group as the group */
        status = drop_members(counters, team, 0, team->count, error);
    else
        status = drop_members(counters, team, index, index + 1, error);
    return status < 0 ? pk_fail_memory(error) : status;
}

static struct pk_request make_request(const struct pmu_counters *counters, const struct pk_team *team,
                                      size_t index, const struct site *site)
{
    const struct pk_source *source = member(counters, team, index);
    struct pk_request request = {source->attr, team->cgroup_fd, site->cpu, -1, 0, source->device};
    struct perf_event_attr *attr = &request.attr.perf;

    if (site->task != PK_NONE) {
        request.pid = counters->tasks.items[site->task].tid;
        attr->inherit = (counters->flags & PMU_COUNTERS_INHERIT) &&
                        !(member(counters, team, 0)->event_flags & PMU_EVENT_NO_INHERIT);
    } else if (team->cgroup_fd >= 0) {
        request.flags = PERF_FLAG_PID_CGROUP;
    }
    attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
                        (team->count > 1 ? PERF_FORMAT_GROUP : 0);
    attr->disabled = index == 0;
    attr->enable_on_exec = index == 0 && counters->awaits_exec;
    return request;
}

/* A task that forks, or ends, between the opening of a leader and of its members spoils the group. */
static bool can_race(const struct pmu_counters *counters, const struct pk_team *team)
{
    return team->count > 1 && !pk_counts_cpus(counters) && counters->tasks.items[0].tid != 0 &&
           !counters->awaits_exec;
}

static int open_members(struct pmu_counters *counters, struct pk_team *team, const struct site *site,
                        bool is_trial, bool may_retry, struct pmu_error *error)
{
    struct pk_group *group = pk_add_group(counters, PK_GROUP_EVENTS, site->task, team->count);

    if (!group)
        return pk_fail_memory(error);
    group->zone = site->zone;

    struct pk_part *parts = &counters->parts.items[group->first_part];
    for (size_t i = 0; i < team->count; i++) {
        struct pk_source *source = member(counters, team, i);
        struct pk_request request = make_request(counters, team, i, site);

        request.group_fd = parts[0].fd;
        request.attr.perf.enable_on_exec |= is_trial && i == 0;
        int fd = pk_open_member(counters, source, &request, error);
        if (fd == PK_OPEN_GONE) {
            pk_close_groups(counters, counters->groups.count - 1);
            return 0;
        }
        if (fd == PK_OPEN_CHANGED)
            return AGAIN;
        if (fd < 0)
            return may_retry && i > 0 ? RACED : handle_failure(counters, team, i, error);
        parts[i].fd = fd;
        parts[i].place.counter = source->counter;
        parts[i].place.event = team->members[i];
        parts[i].place.cpu = site->task == PK_NONE ? site->cpu : -1;
    }
    bool is_inherited = may_retry && (counters->flags & PMU_COUNTERS_INHERIT);
    return is_inherited && pk_read_group(counters, group) == ECHILD ? RACED : 0;
}

static bool has_hardware(const struct pmu_counters *counters, const struct pk_team *team)
{
    for (size_t i = 0; i < team->count; i++)
        if (member(counters, team, i)->attr.perf.type != PERF_TYPE_SOFTWARE)
            return true;
    return false;
}

static int open_patiently(struct pmu_counters *counters, struct pk_team *team, const struct site *site,
                          bool is_trial, struct pmu_error *error)
{
    size_t mark = counters->groups.count;
    int status = RACED;

    for (int attempt = 1; status == RACED; attempt++) {
        pk_close_groups(counters, mark);
        status = open_members(counters, team, site, is_trial,
                              can_race(counters, team) && attempt < RACE_ATTEMPTS, error);
    }
    return status;
}

static int open_at(struct pmu_counters *counters, struct pk_team *team, const struct site *site,
                   bool *is_proven, struct pmu_error *error)
{
    size_t mark = counters->groups.count;

    /*
     * Arm's check that a group fits leaves out a leader that is disabled, unless it has enable_on_exec. That
     * flag must not stay, or a child's exec would start stopped counters: so the check gets a trial run.
     */
    if (!*is_proven && team->count > 1 && !counters->awaits_exec && has_hardware(counters, team)) {
        PK_TRY(open_patiently(counters, team, site, true, error));
        *is_proven = counters->groups.count > mark;
        pk_close_groups(counters, mark);
    }
    return open_patiently(counters, team, site, false, error);
}

static int keep_one_cpu_a_package(struct pmu_counters *counters, struct pmu_cpus *cpus,
                                  struct pmu_error *error)
{
    const struct pmu_topology *topology;
    struct pmu_cpus kept = {0};

    if (pmu_cpus_count(cpus) < 2)
        return 0;
    PK_TRY(pmu_machine_topology(counters->machine, &topology, error));
    pmu_cpus_intersect(cpus, &topology->online);
    PMU_FOR_EACH_CPU(cpu, cpus) {
        const struct pmu_cpu_place *place = &topology->places[cpu];
        bool is_new = true;

        PMU_FOR_EACH_CPU(other, &kept)
            is_new &= topology->places[other].package != place->package ||
                      topology->places[other].die != place->die;
        if (is_new)
            pmu_cpus_add(&kept, cpu);
    }
    *cpus = kept;
    return 0;
}

/* The CPUs on which a team can count. */
struct reach {
    struct pmu_cpus cpus;
    bool is_limited; /* by a PMU or a term; otherwise `cpus` is not set */
    bool needs_cpu;  /* a task's events must be opened once for each CPU */
    bool per_package;
};

static void limit_reach(struct reach *reach, const struct pmu_cpus *cpus)
{
    if (cpus && reach->is_limited)
        pmu_cpus_intersect(&reach->cpus, cpus);
    else if (cpus)
        reach->cpus = *cpus;
    reach->is_limited |= cpus != NULL;
}

static void find_reach(const struct pmu_counters *counters, const struct pk_team *team, struct reach *reach)
{
    reach->is_limited = reach->needs_cpu = reach->per_package = false;
    for (size_t i = 0; i < team->count; i++) {
        const struct pk_source *source = member(counters, team, i);
        const struct pmu_device_info *info = pk_info_of(source->device);
        bool is_uncore = source->device_flags & PMU_DEVICE_UNCORE;

        if (info && !(info->flags & PMU_DEVICE_MODELLED) && (!is_uncore || pk_counts_cpus(counters)) &&
            !(is_uncore && source->cpus))
            limit_reach(reach, info->cpus);
        limit_reach(reach, source->cpus);
        reach->needs_cpu |= source->needs_cpu || source->cpus;
        reach->per_package |= (source->entry_flags & PMU_ENTRY_PER_PACKAGE) != 0;
    }
}

static int drop_as_elsewhere(struct pmu_counters *counters, struct pk_team *team, const struct pmu_cpus *cpus,
                             struct pmu_error *error)
{
    char list[256];

    if (pmu_cpus_format(cpus, list, sizeof list) == 0) {
        pk_error_set(error, PMU_ERR_UNSUPPORTED, "none of its PMU's CPUs is online");
    } else {
        pk_error_set(error, PMU_ERR_UNSUPPORTED, "it can be counted only on CPU %s", list);
        pk_error_hint(error, "count there: -C %s", list);
    }
    for (size_t i = 0; i < team->count; i++)
        member(counters, team, i)->is_elsewhere = true;
    return drop_members(counters, team, 0, team->count, error) < 0 ? pk_fail_memory(error) : 0;
}

static int open_on_tasks(struct pmu_counters *counters, struct pk_team *team, const struct pmu_cpus *zone,
                         int cpu, bool *is_proven, struct pmu_error *error)
{
    struct site site = {.zone = PK_NONE, .cpu = cpu};

    if (zone)
        PK_TRY(pk_find_zone(counters, zone, &site.zone, error));
    for (site.task = 0; site.task < counters->tasks.count; site.task++)
        PK_TRY(open_at(counters, team, &site, is_proven, error));
    return 0;
}

static int open_everywhere(struct pmu_counters *counters, struct pk_team *team, struct pmu_error *error)
{
    const struct pmu_cpus *target;
    struct reach reach;
    bool is_proven = false;

    find_reach(counters, team, &reach);
    if (!pk_counts_cpus(counters) && !reach.is_limited)
        return open_on_tasks(counters, team, NULL, -1, &is_proven, error);
    PK_TRY(pk_target_cpus(counters, &target, error));

    struct pmu_cpus cpus = *target;
    if (reach.is_limited)
        pmu_cpus_intersect(&cpus, &reach.cpus);
    if (pmu_cpus_count(&cpus) == 0)
        return drop_as_elsewhere(counters, team, &reach.cpus, error);
    if (!pk_counts_cpus(counters) && !reach.needs_cpu)
        return open_on_tasks(counters, team, pk_same_cpus(&cpus, target) ? NULL : &cpus, -1, &is_proven,
                             error);
    if (pk_counts_cpus(counters) && reach.per_package)
        PK_TRY(keep_one_cpu_a_package(counters, &cpus, error));

    PMU_FOR_EACH_CPU(cpu, &cpus) {
        if (pk_counts_cpus(counters)) {
            PK_TRY(open_at(counters, team, &(struct site){PK_NONE, PK_NONE, cpu}, &is_proven, error));
        } else {
            struct pmu_cpus alone = {0};

            pmu_cpus_add(&alone, cpu);
            PK_TRY(open_on_tasks(counters, team, &alone, cpu, &is_proven, error));
        }
    }
    return 0;
}

static int open_what_is_possible(struct pmu_counters *counters, struct pk_team *team, struct pmu_error *error)
{
    size_t mark = counters->groups.count;
    int status;

    while ((status = team->count && !team->is_weak_and_broken ? open_everywhere(counters, team, error) : 0) ==
           AGAIN)
        pk_close_groups(counters, mark);
    return status;
}

int pk_open_team(struct pmu_counters *counters, struct pk_team *team, struct pmu_error *error)
{
    const char *cgroup = member(counters, team, 0)->cgroup;

    for (size_t i = 1; i < team->count; i++)
        if (!pk_same_cgroup(member(counters, team, 0), member(counters, team, i)))
            return pk_fail(error, PMU_ERR_ARGUMENT, "the events of a group must be in the same cgroup");
    team->cgroup_fd = cgroup ? pk_open_cgroup(cgroup, error) : -1;
    if (cgroup && team->cgroup_fd < 0)
        return team->cgroup_fd;

    int status = open_what_is_possible(counters, team, error);
    for (size_t i = 0; status == 0 && team->is_weak_and_broken && i < team->count; i++)
        status = open_what_is_possible(
            counters, &(struct pk_team){&team->members[i], 1, team->cgroup_fd, false}, error);
    if (cgroup)
        close(team->cgroup_fd);
    return status;
}
