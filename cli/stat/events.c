/* Which events stat counts. */
#include "stat.h"

#include <stdlib.h>

/* The default set, then what each -d adds. */
static const char *const optional_events[][7] = {
    {"context-switches", "cpu-migrations", "page-faults", "cycles", "instructions", "branches",
     "branch-misses"},
    {"L1-dcache-loads", "L1-dcache-load-misses", "LLC-loads", "LLC-load-misses"},
    {"L1-icache-loads", "L1-icache-load-misses", "dTLB-loads", "dTLB-load-misses", "iTLB-loads",
     "iTLB-load-misses"},
    {"L1-dcache-prefetches", "L1-dcache-prefetch-misses"},
};

static const char *cgroup_name(const struct stat_options *options, size_t index)
{
    return index < options->cgroups.count && options->cgroups.items[index][0] ? options->cgroups.items[index]
                                                                              : NULL;
}

void stat_add_event(struct stat_events *events, const struct stat_options *options,
                    const struct pmu_event *event)
{
    size_t index = events->count++;

    if ((index & (index - 1)) == 0) { /* the room doubles at each power of two */
        size_t room = index ? 2 * index : 1;

        events->items = cli_allocated(reallocarray(events->items, room, sizeof *events->items));
        if (options->cgroups.count)
            events->cgroups = cli_allocated(reallocarray(events->cgroups, room, sizeof *events->cgroups));
    }
    if (events->cgroups)
        events->cgroups[index] = options->cgroups.count == 1 ? cgroup_name(options, 0) : NULL;

    struct pmu_event *copy = &events->items[index];
    *copy = *event;
    if (options->user_only || options->kernel_only) {
        copy->attr.perf.exclude_user = options->kernel_only;
        copy->attr.perf.exclude_kernel = options->user_only;
        copy->flags |= PMU_EVENT_PRIVILEGE_SET;
    }
}

static int add_spec(struct pmu_events *list, const char *spec)
{
    struct pmu_error error;

    return pmu_events_add(list, spec, &error) == 0 ? 0 : cli_report(&error, spec);
}

static int add_optional_events(struct pmu_events *list, const struct stat_options *options,
                               bool with_defaults)
{
    const size_t levels = sizeof optional_events / sizeof *optional_events;
    const size_t most = sizeof *optional_events / sizeof **optional_events;
    int status = with_defaults ? add_spec(list, stat_counts_cpus(options) ? "cpu-clock" : "task-clock") : 0;

    for (size_t level = with_defaults ? 0 : 1; level < levels && level <= (size_t)options->detail; level++)
        for (size_t i = 0; status == 0 && i < most && optional_events[level][i]; i++)
            status = add_spec(list, optional_events[level][i]);
    return status;
}

/* As in perf: several names go to the typed events in turn, and one name to all the events before it. */
static int assign_cgroups(struct stat_events *events, const struct stat_options *options,
                          size_t events_before)
{
    size_t typed = 0;

    for (size_t i = 0; i < events->count; i++) {
        size_t item = events->items[i].item - events->items[0].item;

        typed = item >= typed ? item + 1 : typed;
        if (options->cgroups.count > 1)
            events->cgroups[i] = cgroup_name(options, item);
        else if (events_before && i >= events_before && i < events->first_optional)
            events->cgroups[i] = NULL;
    }
    if (options->cgroups.count > 1 && options->cgroups.count > typed)
        return cli_usage_error("stat",
                               "-G names %zu cgroups for %zu events; give each event once for each cgroup",
                               options->cgroups.count, typed);
    return 0;
}

int stat_choose_events(const struct stat_options *options, struct pmu_machine *machine, bool with_defaults,
                       struct stat_events *events)
{
    struct pmu_error error;
    size_t events_before_cgroup = 0;
    int status = pmu_events_new(machine, &events->list, &error) == 0 ? 0 : cli_report(&error, NULL);

    for (size_t i = 0; status == 0 && i < options->specs.count; i++) {
        status = add_spec(events->list, options->specs.items[i]);
        if (i < options->specs_before_cgroup)
            events_before_cgroup = pmu_events_count(events->list);
    }
    if (status != 0)
        return status;
    events->first_optional = pmu_events_count(events->list);
    status = add_optional_events(events->list, options,
                                 with_defaults && !options->specs.count && !options->no_events);
    for (size_t i = 0; i < pmu_events_count(events->list); i++)
        stat_add_event(events, options, pmu_events_get(events->list, i));
    events->optional_count = events->count - events->first_optional;
    return status == 0 && events->cgroups ? assign_cgroups(events, options, events_before_cgroup) : status;
}

void stat_free_events(struct stat_events *events)
{
    free(events->items);
    free(events->cgroups);
    pmu_events_free(events->list);
    *events = (struct stat_events){0};
}
