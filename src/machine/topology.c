/* Which CPUs share a core, die, package or node. */
#include "machine/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int pmu_machine_online_cpus(struct pmu_machine *machine, struct pmu_cpus *cpus, struct pmu_error *error)
{
    bool found;
    PK_TRY(pk_machine_read_cpus(machine, PK_CPUS_FOLDER "/online", cpus, &found, error));
    if (found)
        return 0;
    long count;
    if (machine->kind == PMU_MACHINE_LIVE) {
        count = sysconf(_SC_NPROCESSORS_ONLN);
    } else {
        PK_TRY(pk_machine_ready(machine, error));
        count = (long)machine->core_count;
    }
    *cpus = (struct pmu_cpus){0};
    for (int cpu = 0; cpu == 0 || cpu < count; cpu++)
        pmu_cpus_add(cpus, cpu);
    return 0;
}

/* Some kernels say -1 for "unknown". */
static int read_id(const struct pmu_machine *machine, int cpu, const char *name, int otherwise)
{
    char path[100], text[32];
    uint64_t id;
    snprintf(path, sizeof path, PK_CPUS_FOLDER "/cpu%d/topology/%s", cpu, name);
    bool known = pmu_machine_read(machine, path, text, sizeof text) &&
                 pk_parse_number(pk_span_of(text), 10, &id) == 0 && id <= INT32_MAX;
    return known ? (int)id : otherwise;
}

static int place_nodes(const struct pmu_machine *machine, const struct pmu_cpus *online,
                       struct pmu_cpu_place *places, struct pmu_error *error)
{
    struct pmu_cpus nodes = {0}, cpus;
    bool found;
    PK_TRY(pk_machine_read_cpus(machine, PK_NODES_FOLDER "/online", &nodes, &found, error));
    PMU_FOR_EACH_CPU(node, &nodes) {
        char path[100];
        snprintf(path, sizeof path, PK_NODES_FOLDER "/node%d/cpulist", node);
        PK_TRY(pk_machine_read_cpus(machine, path, &cpus, &found, error));
        if (!found)
            continue;
        pmu_cpus_intersect(&cpus, online);
        PMU_FOR_EACH_CPU(cpu, &cpus)
            places[cpu].node = node;
    }
    return 0;
}

struct thread {
    int package, die, first_sibling;
};

static int compare_threads(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct thread));
}

/* Arm's core ids start again in each cluster, so cores are told apart by their threads. */
static int find_first_sibling(const struct pmu_machine *machine, int cpu, int *sibling,
                              struct pmu_error *error)
{
    char path[100];
    struct pmu_cpus siblings;
    bool found;
    snprintf(path, sizeof path, PK_CPUS_FOLDER "/cpu%d/topology/thread_siblings_list", cpu);
    PK_TRY(pk_machine_read_cpus(machine, path, &siblings, &found, error));
    if (found)
        *sibling = pmu_cpus_next(&siblings, -1);
    return 0;
}

static int count_parts(const struct pmu_machine *machine, struct pmu_topology *topology,
                       struct pmu_error *error)
{
    struct thread *threads = calloc((size_t)topology->cpus_online + 1, sizeof *threads);
    int status = threads ? 0 : pk_fail_memory(error);
    size_t count = 0;
    PMU_FOR_EACH_CPU(cpu, &topology->online) {
        if (status != 0)
            break;
        const struct pmu_cpu_place *place = &topology->places[cpu];
        threads[count] = (struct thread){place->package, place->die, place->core};
        status = find_first_sibling(machine, cpu, &threads[count++].first_sibling, error);
    }
    pk_sort(threads, count, sizeof *threads, compare_threads);
    for (size_t i = 0; i < count; i++) {
        bool new_package = i == 0 || threads[i].package != threads[i - 1].package;
        bool new_die = new_package || threads[i].die != threads[i - 1].die;
        topology->packages += new_package;
        topology->dies += new_die;
        topology->cores += new_die || threads[i].first_sibling != threads[i - 1].first_sibling;
    }
    free(threads);
    return status;
}

static int load_topology(void *object, struct pmu_error *error)
{
    struct pmu_machine *machine = object;
    struct pmu_topology *topology = machine->topology = pk_arena_new(&machine->arena, struct pmu_topology, 1);
    if (!topology)
        return pk_fail_memory(error);
    PK_TRY(pmu_machine_online_cpus(machine, &topology->online, error));
    struct pmu_cpus present = topology->online;
    bool found;
    PK_TRY(pk_machine_read_cpus(machine, PK_CPUS_FOLDER "/present", &present, &found, error));
    topology->cpus_present = pmu_cpus_count(&present);
    topology->cpus_online = pmu_cpus_count(&topology->online);

    int last = 0;
    PMU_FOR_EACH_CPU(cpu, &topology->online)
        last = cpu;
    struct pmu_cpu_place *places = pk_arena_new(&machine->arena, struct pmu_cpu_place, (size_t)last + 1);
    if (!places)
        return pk_fail_memory(error);
    topology->places = places;
    PMU_FOR_EACH_CPU(cpu, &topology->online) {
        places[cpu].package = read_id(machine, cpu, "physical_package_id", 0);
        places[cpu].die = read_id(machine, cpu, "die_id", 0);
        places[cpu].core = read_id(machine, cpu, "core_id", cpu);
    }
    PK_TRY(place_nodes(machine, &topology->online, places, error));
    PK_TRY(count_parts(machine, topology, error));
    char active[8];
    topology->smt_on = pmu_machine_read(machine, PK_CPUS_FOLDER "/smt/active", active, sizeof active)
                           ? active[0] == '1'
                           : topology->cores < topology->cpus_online;
    return 0;
}

int pmu_machine_topology(struct pmu_machine *machine, const struct pmu_topology **topology,
                         struct pmu_error *error)
{
    PK_TRY(pk_once(machine, &machine->topology_loaded, load_topology, machine, error));
    *topology = machine->topology;
    return 0;
}
