/* Names the CPU, core, socket or thread of a row, as perf does. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

const char *stat_split_key(enum stat_split kind)
{
    static const char *const keys[] = {
        [STAT_BY_CPU] = "cpu",     [STAT_BY_CORE] = "core",     [STAT_BY_CLUSTER] = "cluster",
        [STAT_BY_CACHE] = "cache", [STAT_BY_DIE] = "die",       [STAT_BY_SOCKET] = "socket",
        [STAT_BY_NODE] = "node",   [STAT_BY_THREAD] = "thread",
    };

    return keys[kind];
}

/* The number that starts a file of the CPU's sysfs folder, or -1. */
static int cpu_number(const struct pmu_machine *machine, int cpu, const char *file)
{
    char path[128], text[4096];

    snprintf(path, sizeof path, "sys/devices/system/cpu/cpu%d/%s", cpu, file);
    return pmu_machine_read(machine, path, text, sizeof text) ? (int)strtol(text, NULL, 10) : -1;
}

static int cache_number(const struct pmu_machine *machine, int cpu, int index, const char *name)
{
    char file[64];

    snprintf(file, sizeof file, "cache/index%d/%s", index, name);
    return cpu_number(machine, cpu, file);
}

/* A cache goes by the first CPU that shares it. `level` is 0 for the last, and gets the level found. */
static int find_cache(const struct pmu_machine *machine, int cpu, int *level)
{
    int wanted = *level, id = -1;

    for (int index = 0, found; (found = cache_number(machine, cpu, index, "level")) > 0; index++) {
        if (wanted ? found == wanted : found > *level) {
            *level = found;
            id = cache_number(machine, cpu, index, "shared_cpu_list");
        }
    }
    return id;
}

/* On some Arm machines they start again in each cluster. */
static bool do_core_ids_repeat(const struct pmu_topology *topology)
{
    const struct pmu_cpu_place *places = topology->places;
    int distinct = 0;

    PMU_FOR_EACH_CPU(cpu, &topology->online) {
        int first = pmu_cpus_next(&topology->online, -1);

        while (places[first].core != places[cpu].core || places[first].die != places[cpu].die ||
               places[first].package != places[cpu].package)
            first = pmu_cpus_next(&topology->online, first);
        distinct += first == cpu;
    }
    return distinct < topology->cores;
}

static int place_cpu(struct stat_map *map, int cpu, struct stat_place *place)
{
    const struct stat_session *session = map->session;
    struct pmu_error error;

    if (!map->topology) {
        if (pmu_machine_topology(session->machine, &map->topology, &error) != 0)
            return cli_report(&error, NULL);
        map->core_ids_repeat = do_core_ids_repeat(map->topology);
    }

    const struct pmu_topology *topology = map->topology;
    if (!pmu_cpus_has(&topology->online, cpu))
        return cli_fail("CPU %d went offline or came online just now; try again", cpu);

    const struct pmu_cpu_place *at = &topology->places[cpu];
    int level = session->options->cache_level, package = at->package, die = at->die, inner = 0;
    switch (place->kind) {
    case STAT_BY_CORE:
        inner = map->core_ids_repeat ? cpu_number(session->machine, cpu, "topology/thread_siblings_list")
                                     : at->core;
        snprintf(place->name, sizeof place->name, "S%d-D%d-C%d", package, die, inner);
        break;
    case STAT_BY_CLUSTER:
        inner = cpu_number(session->machine, cpu, "topology/cluster_id");
        snprintf(place->name, sizeof place->name, "S%d-D%d-CLS%d", package, die, inner);
        break;
    case STAT_BY_CACHE:
        inner = find_cache(session->machine, cpu, &level);
        if (inner < 0)
            return cli_fail("the kernel shows no such cache for CPU %d", cpu);
        snprintf(place->name, sizeof place->name, "S%d-D%d-L%d-ID%d", package, die, level, inner);
        break;
    case STAT_BY_DIE:
        snprintf(place->name, sizeof place->name, "S%d-D%d", package, die);
        break;
    case STAT_BY_SOCKET:
        die = 0;
        snprintf(place->name, sizeof place->name, "S%d", package);
        break;
    default:
        package = die = 0;
        inner = at->node;
        snprintf(place->name, sizeof place->name, "N%d", inner);
        break;
    }
    /* The top bit keeps these apart from CPUs, with which percore=1 mixes cores. */
    place->order = 1ULL << 63 | (uint64_t)(package & 0x7fffff) << 40 | (uint64_t)(die & 0xffff) << 24 |
                   (uint64_t)(inner & 0xffffff);
    return 0;
}

int stat_find_place(struct stat_map *map, enum stat_split kind, const struct pmu_count_part *part,
                    struct stat_place *place)
{
    char name[32];

    *place = (struct stat_place){.kind = kind};
    switch (kind) {
    case STAT_EVERYWHERE:
        return 0;
    case STAT_BY_CPU:
        place->order = (uint64_t)part->cpu;
        snprintf(place->name, sizeof place->name, "%d", part->cpu);
        return 0;
    case STAT_BY_THREAD:
        place->order = (uint64_t)part->tid;
        snprintf(place->name, sizeof place->name, "%s-%d",
                 cli_read_task_file(part->tid, "comm", name, sizeof name) ? name : "ended", (int)part->tid);
        return 0;
    default:
        return place_cpu(map, part->cpu, place);
    }
}
