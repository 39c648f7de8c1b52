/* Tool events, which the library measures without the kernel's counters: times, and the machine's constants.
 */
#include "base/file.h"
#include "base/text.h"
#include "count/counters.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define NANOSECONDS 1000000000ULL

/* perf's numbers for them. */
enum tool {
    DURATION_TIME = 1,
    USER_TIME = 2,
    SYSTEM_TIME = 3,
    NUM_CORES = 5,
    NUM_CPUS = 6,
    NUM_CPUS_ONLINE = 7,
    NUM_DIES = 8,
    NUM_PACKAGES = 9,
    SMT_ON = 11,
};

uint64_t pk_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS + (uint64_t)now.tv_nsec;
}

bool pk_is_constant_tool(const struct perf_event_attr *attr)
{
    return attr->type == PMU_TYPE_TOOL && attr->config > SYSTEM_TIME;
}

static int read_constant(struct pmu_counters *counters, uint64_t tool, uint64_t *value,
                         struct pmu_error *error)
{
    const struct pmu_topology *topology;

    PK_TRY(pmu_machine_topology(counters->machine, &topology, error));

    const struct {
        enum tool tool;
        int value;
    } constants[] = {
        {NUM_CORES, topology->cores},
        {NUM_CPUS, topology->cpus_present},
        {NUM_CPUS_ONLINE, topology->cpus_online},
        {NUM_DIES, topology->dies},
        {NUM_PACKAGES, topology->packages},
        {SMT_ON, topology->smt_on},
    };
    for (size_t i = 0; i < PK_COUNT(constants); i++) {
        if (constants[i].tool == tool) {
            *value = (uint64_t)constants[i].value;
            return 0;
        }
    }
    pk_error_set(error, PMU_ERR_UNSUPPORTED, "this constant is known only to metrics");
    pk_error_hint(error, "write it there as #NAME");
    return PMU_ERR_UNSUPPORTED;
}

static int add_part(struct pmu_counters *counters, size_t source, size_t task, int cpu, uint64_t value,
                    struct pmu_error *error)
{
    const struct pk_group *group = pk_add_group(counters, PK_GROUP_TOOL, task, 1);

    if (!group)
        return pk_fail_memory(error);

    struct pk_part *part = &counters->parts.items[group->first_part];
    part->place.counter = counters->sources[source].counter;
    part->place.event = source;
    part->place.cpu = cpu;
    part->total = value;
    counters->has_tools = true;
    return 0;
}

int pk_open_tool(struct pmu_counters *counters, size_t source, struct pmu_error *error)
{
    const struct perf_event_attr *attr = &counters->sources[source].attr.perf;
    bool is_cpu_time = attr->config == USER_TIME || attr->config == SYSTEM_TIME;
    uint64_t value = 0;

    if (!is_cpu_time && attr->config != DURATION_TIME &&
        read_constant(counters, attr->config, &value, error) != 0) {
        struct pmu_error *kept = pk_arena_new(&counters->arena, struct pmu_error, 1);

        if (!kept)
            return pk_fail_memory(error);
        *kept = *error;
        counters->sources[source].failure = kept;
        return 0;
    }
    if (pk_counts_cpus(counters)) {
        PMU_FOR_EACH_CPU(cpu, counters->cpus) {
            PK_TRY(add_part(counters, source, PK_NONE, cpu, value, error));
            if (!is_cpu_time)
                break;
        }
        return 0;
    }
    if (!is_cpu_time)
        return add_part(counters, source, 0, -1, value, error);
    for (size_t i = 0; i < counters->tasks.count; i++) {
        struct pk_target_task *task = &counters->tasks.items[i];

        if (task->tid == 0) /* another thread may read it */
            counters->caller = gettid();
        /* A process's time is read as a whole, so that it takes in the threads that come and go. */
        if (task->process == 0 || task->process == task->tid)
            PK_TRY(add_part(counters, source, i, -1, 0, error));
    }
    return 0;
}

/* Field number `index` of those that spaces separate. */
static uint64_t field(const char *text, int index)
{
    while (index-- > 0) {
        text += strcspn(text, " ");
        text += strspn(text, " ");
    }
    return strtoull(text, NULL, 10);
}

/* These two give clock ticks, or 0 for a task or CPU that has gone. */
static uint64_t task_ticks(const struct pmu_counters *counters, const struct pk_target_task *task,
                           bool is_system)
{
    enum {
        OWN_TIME = 12,
        CHILDREN_TIME = 14
    }; /* counted from the end of the name; user, then system */
    int tid = task->tid ? task->tid : counters->caller;
    char path[64], text[1024];

    if (task->process)
        snprintf(path, sizeof path, "/proc/%d/stat", tid);
    else
        snprintf(path, sizeof path, "/proc/%d/task/%d/stat", tid, tid);

    const char *fields = pk_read_small_file(AT_FDCWD, path, text, sizeof text) ? strrchr(text, ')') : NULL;
    if (!fields)
        return 0;

    bool with_children = task->process && (counters->flags & PMU_COUNTERS_INHERIT);
    return field(fields, OWN_TIME + is_system) +
           (with_children ? field(fields, CHILDREN_TIME + is_system) : 0);
}

static uint64_t cpu_ticks(const char *table, int cpu, bool is_system)
{
    enum {
        USER = 1,
        NICE = 2,
        SYSTEM = 3
    };
    char start[32];

    snprintf(start, sizeof start, "\ncpu%d ", cpu);

    const char *line = table ? strstr(table, start) : NULL;
    if (!line)
        return 0;
    return is_system ? field(line, SYSTEM) : field(line, USER) + field(line, NICE);
}

/* Adds what has passed since the last call, if the counters were running meanwhile. */
void pk_update_tools(struct pmu_counters *counters)
{
    enum {
        LARGEST_TABLE = 1 << 24
    };
    uint64_t now = pk_now(), tick = NANOSECONDS / (uint64_t)sysconf(_SC_CLK_TCK);
    uint64_t passed = counters->is_started ? now - counters->tools_updated : 0;
    char *table = NULL;
    size_t size;

    counters->tools_updated = now;
    for (size_t i = 0; i < counters->groups.count; i++) {
        struct pk_group *group = &counters->groups.items[i];
        struct pk_part *part = &counters->parts.items[group->first_part];

        if (group->kind != PK_GROUP_TOOL)
            continue;
        group->total.running = group->total.enabled += passed;

        uint64_t tool = counters->sources[part->place.event].attr.perf.config;
        if (tool == DURATION_TIME)
            part->total += passed;
        if (tool != USER_TIME && tool != SYSTEM_TIME)
            continue;
        if (group->task == PK_NONE && !table &&
            pk_read_file(AT_FDCWD, "/proc/stat", LARGEST_TABLE, &table, &size, NULL) != 0)
            table = NULL;

        uint64_t ticks = group->task == PK_NONE
                             ? cpu_ticks(table, part->place.cpu, tool == SYSTEM_TIME)
                             : task_ticks(counters, &counters->tasks.items[group->task], tool == SYSTEM_TIME);
        if (ticks > group->tool_ticks) {
            part->total += counters->is_started ? (ticks - group->tool_ticks) * tick : 0;
            group->tool_ticks = ticks;
        }
    }
    free(table);
}
