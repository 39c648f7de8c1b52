/* Sorts encoded events into counters, and sums up afterwards how opening went for each counter. */
#include "base/text.h"
#include "count/counters.h"
#include "count/diagnose.h"

#include <stdio.h>

struct sort_key {
    const struct pmu_event *event;
    const char *cgroup;
    size_t index;
    size_t repeat; /* how many events before it have the same name and PMU */
};

static int compare_names(const struct sort_key *left, const struct sort_key *right)
{
    if (left->event->item != right->event->item)
        return left->event->item < right->event->item ? -1 : 1;

    int order = strcmp(left->event->label, right->event->label);
    return order ? order : strcmp(left->cgroup ? left->cgroup : "", right->cgroup ? right->cgroup : "");
}

static int compare_keys(const void *left_key, const void *right_key)
{
    const struct sort_key *left = left_key, *right = right_key;
    int order = compare_names(left, right);

    return order ? order : (left->index > right->index) - (left->index < right->index);
}

static bool have_same_scale(const struct pmu_event *left, const struct pmu_event *right)
{
    const char *left_unit, *right_unit;

    return pmu_entry_scale(&left->entry, &left_unit) == pmu_entry_scale(&right->entry, &right_unit) &&
           strcmp(left_unit, right_unit) == 0;
}

/* For each of the events of one name, finds the first one that it is to be added to. */
static void find_firsts_of_name(struct sort_key *keys, size_t count, size_t *firsts)
{
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;

        for (size_t earlier = 0; earlier < i; earlier++)
            keys[i].repeat += keys[earlier].event->device == keys[i].event->device;
        while (first < i &&
               (keys[first].repeat != keys[i].repeat || !have_same_scale(keys[first].event, keys[i].event)))
            first++;
        firsts[keys[i].index] = keys[first].index;
    }
}

static size_t *find_firsts(struct pmu_counters *counters, const struct pmu_event *const *events)
{
    size_t count = counters->source_count;
    struct sort_key *keys = pk_arena_new(&counters->arena, struct sort_key, count);
    size_t *firsts = pk_arena_new(&counters->arena, size_t, count);

    if (!keys || !firsts)
        return NULL;
    for (size_t i = 0; i < count; i++)
        keys[i] = (struct sort_key){events[i], counters->sources[i].cgroup, i, 0};
    pk_sort(keys, count, sizeof *keys, compare_keys);
    for (size_t start = 0, end = 1; start < count; start = end++) {
        while (end < count && compare_names(&keys[start], &keys[end]) == 0)
            end++;
        find_firsts_of_name(keys + start, end - start, firsts);
    }
    return firsts;
}

/* Where the modifiers start in "cycles:u" or "cpu/cycles/u", or NULL if there is no place for them yet. */
static const char *find_modifiers(const char *label)
{
    const char *start = label + strlen(label);

    while (start > label && strchr("ukhIGHpPSDWebRX", start[-1]))
        start--;
    if (start == label)
        return NULL;
    return start[-1] == '/' || (start[-1] == ':' && *start) ? start : NULL;
}

static char *join(struct pk_arena *arena, const struct pk_span *pieces, size_t count)
{
    size_t length = 0;

    for (size_t i = 0; i < count; i++)
        length += pieces[i].length;

    char *text = pk_arena_new(arena, char, length + 1), *end = text;
    for (size_t i = 0; text && i < count; i++)
        end = mempcpy(end, pieces[i].text, pieces[i].length);
    return text;
}

/* "cycles:u" becomes "cpu_atom/cycles/u", and "imc/reads/" becomes "uncore_imc_0/reads/". */
static const char *label_with_pmu(struct pk_arena *arena, const struct pmu_event *event)
{
    const char *label = event->label, *slash = strchr(label, '/'), *modifiers = find_modifiers(label);
    const struct pk_span pmu = pk_span_of(pmu_device_name(event->device)), bar = pk_span_of("/");

    if (slash)
        return join(arena, (struct pk_span[]){pmu, pk_span_of(slash)}, 2);

    const struct pk_span name = {label, modifiers ? (size_t)(modifiers - label) - 1 : strlen(label)};
    return join(arena, (struct pk_span[]){pmu, bar, name, bar, pk_span_of(modifiers ? modifiers : "")}, 5);
}

static int take_source(struct pmu_counters *counters, size_t index, const struct pmu_event *event,
                       const char *cgroup, struct pmu_error *error)
{
    struct pk_source *source = &counters->sources[index];
    const struct pmu_device_info *info = pk_info_of(event->device);
    struct perf_event_attr *attr = &source->attr.perf;
    struct pmu_cpus *cpus = event->cpus ? pk_arena_new(&counters->arena, struct pmu_cpus, 1) : NULL;

    if (event->leader >= 0 &&
        ((size_t)event->leader > index || counters->sources[event->leader].leader != (size_t)event->leader))
        return pk_fail(error, PMU_ERR_ARGUMENT, "the leader of %s is not a leader before it", event->label);
    if (event->flags & PMU_EVENT_RETIRE_LATENCY)
        return pk_fail(error, PMU_ERR_UNSUPPORTED, "%s: a retire latency (:R) is sampled, not counted",
                       event->label);
    *source = (struct pk_source){
        .attr = event->attr,
        .device = event->device,
        .cpus = cpus,
        .cgroup = cgroup ? pk_arena_strdup(&counters->arena, cgroup) : NULL,
        .leader = event->leader < 0 ? index : (size_t)event->leader,
        .event_flags = event->flags,
        .entry_flags = event->entry.private_record ? pmu_entry_flags(&event->entry) : 0,
        .device_flags = info ? info->flags : 0,
    };
    if ((event->cpus && !cpus) || (cgroup && !source->cgroup))
        return pk_fail_memory(error);
    if (cpus)
        *cpus = *event->cpus;

    attr->sample_period = attr->sample_type = 0;
    attr->freq = 0;
    if (event->flags & PMU_EVENT_MAX_PRECISE)
        attr->precise_ip = 0; /* without samples there is no skid to lessen */
    /* The kernel would give a raw code to any core PMU that takes it, and we must know which. */
    if (attr->type == PERF_TYPE_RAW && info && !(info->flags & PMU_DEVICE_MODELLED))
        attr->type = info->type;
    return 0;
}

static int add_counter(struct pmu_counters *counters, size_t index, const struct pmu_event *event,
                       bool names_pmu, struct pmu_error *error)
{
    struct pk_source *source = &counters->sources[index];
    struct pmu_counter_info *info = &counters->counters[counters->counter_count].info;

    source->counter = counters->counter_count++;
    info->label = names_pmu && event->device ? label_with_pmu(&counters->arena, event)
                                             : pk_arena_strdup(&counters->arena, event->label);
    info->scale = pmu_entry_scale(&event->entry, &info->unit);
    info->cgroup = source->cgroup;
    info->event = index;
    info->is_level = (source->entry_flags & PMU_ENTRY_SNAPSHOT) || pk_is_constant_tool(&source->attr.perf);
    return info->label ? 0 : pk_fail_memory(error);
}

int pk_take_events(struct pmu_counters *counters, const struct pmu_event *const *events, size_t count,
                   const struct pmu_counters_options *options, struct pmu_error *error)
{
    if (options->cgroup_count > 1 && options->cgroup_count != count)
        return pk_fail(error, PMU_ERR_ARGUMENT, "there are %zu cgroups for %zu events", options->cgroup_count,
                       count);
    counters->source_count = count;
    counters->sources = pk_arena_new(&counters->arena, struct pk_source, count);
    counters->counters = pk_arena_new(&counters->arena, struct pk_counter, count);
    bool *is_shared = pk_arena_new(&counters->arena, bool, count);
    if (!counters->sources || !counters->counters || !is_shared)
        return pk_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        const char *cgroup = options->cgroup_count ? options->cgroups[i % options->cgroup_count] : NULL;

        PK_TRY(take_source(counters, i, events[i], cgroup, error));
    }

    const size_t *firsts = find_firsts(counters, events);
    if (!firsts)
        return pk_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        if (firsts[i] != i)
            is_shared[i] = is_shared[firsts[i]] = true;

    bool per_pmu = counters->flags & PMU_COUNTERS_PER_PMU;
    for (size_t i = 0; i < count; i++) {
        if (per_pmu || firsts[i] == i)
            PK_TRY(add_counter(counters, i, events[i], per_pmu && is_shared[i], error));
        else
            counters->sources[i].counter = counters->sources[firsts[i]].counter;
    }
    return 0;
}

static int index_parts(struct pmu_counters *counters, struct pmu_error *error)
{
    size_t *next = pk_arena_new(&counters->arena, size_t, counters->parts.count + 1);

    if (!next)
        return pk_fail_memory(error);
    for (size_t i = 0; i < counters->parts.count; i++)
        if (counters->parts.items[i].place.counter != PK_NONE)
            counters->counters[counters->parts.items[i].place.counter].part_count++;
    for (size_t i = 0; i < counters->counter_count; i++) {
        struct pk_counter *counter = &counters->counters[i];

        counter->parts = next;
        counter->info.is_open = counter->part_count > 0;
        next += counter->part_count;
        counter->part_count = 0;
    }
    for (size_t i = 0; i < counters->parts.count; i++) {
        size_t owner = counters->parts.items[i].place.counter;

        if (owner != PK_NONE)
            counters->counters[owner].parts[counters->counters[owner].part_count++] = i;
    }
    return 0;
}

static void add_outcome(struct pk_counter *counter, const struct pk_source *source)
{
    const struct perf_event_attr *attr = &source->attr.perf;

    if (source->failure && (!counter->failure || !source->is_elsewhere))
        counter->failure = source->failure;
    /* Without one kind of core a count is still true of the rest; without one box it is just wrong. */
    if (source->failure && !source->is_elsewhere && !(source->device_flags & PMU_DEVICE_CORE))
        counter->info.is_open = false;

    bool is_clock = attr->type == PERF_TYPE_SOFTWARE &&
                    (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK);
    if (source->is_narrowed && !source->failure && !is_clock) { /* clocks run on in the kernel regardless */
        counter->flags |= PMU_COUNT_USER_ONLY;
        counter->doubts_zero =
            attr->type == PERF_TYPE_TRACEPOINT && !pk_starts_with(counter->info.label, "syscalls:");
    }
}

static int find_coverage(struct pmu_counters *counters, struct pk_counter *counter, struct pmu_error *error)
{
    const struct pk_source *source = &counters->sources[counter->info.event];
    struct pmu_cpus covered = {0};

    if ((source->device_flags & PMU_DEVICE_UNCORE) || source->attr.perf.type == PMU_TYPE_TOOL)
        return 0;
    for (size_t i = 0; i < counter->part_count; i++) {
        const struct pk_part *part = &counters->parts.items[counter->parts[i]];
        size_t zone = counters->groups.items[part->group].zone;

        if (pk_counts_cpus(counters)) {
            pmu_cpus_add(&covered, part->place.cpu);
            continue;
        }
        if (zone == PK_NONE)
            return 0;
        for (size_t word = 0; word < PK_COUNT(covered.bits); word++)
            covered.bits[word] |= counters->zones.items[zone].cpus.bits[word];
    }
    if (pk_same_cpus(&covered, counters->cpus))
        return 0;
    counter->flags |= PMU_COUNT_SOME_CPUS;
    counter->covered = pk_arena_new(&counters->arena, struct pmu_cpus, 1);
    if (!counter->covered)
        return pk_fail_memory(error);
    *counter->covered = covered;
    return 0;
}

static int finish_counter(struct pmu_counters *counters, struct pk_counter *counter, struct pmu_error *error)
{
    const char *label = counter->info.label;

    if (!counter->info.is_open) {
        counter->flags = 0;
        return 0;
    }
    if (counter->flags & PMU_COUNT_USER_ONLY) {
        const struct pk_span pieces[] = {pk_span_of(label), pk_span_of(find_modifiers(label) ? "u" : ":u")};

        if (!(counters->sources[counter->info.event].event_flags & PMU_EVENT_NAMED))
            counter->info.label = join(&counters->arena, pieces, PK_COUNT(pieces));
        if (!counter->info.label)
            return pk_fail_memory(error);
    }
    return find_coverage(counters, counter, error);
}

int pk_finish_counters(struct pmu_counters *counters, struct pmu_error *error)
{
    PK_TRY(index_parts(counters, error));
    for (size_t i = 0; i < counters->source_count; i++)
        add_outcome(&counters->counters[counters->sources[i].counter], &counters->sources[i]);
    for (size_t i = 0; i < counters->counter_count; i++)
        PK_TRY(finish_counter(counters, &counters->counters[i], error));
    return 0;
}
