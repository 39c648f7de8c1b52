/* Which PMUs a machine has: the kernel's, or those that a model implies. */
#include "machine/machine.h"

#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct roster {
    struct pmu_machine *machine;
    PK_VECTOR(struct pmu_device *) devices;
    struct pmu_error *error;
};

void pk_init_fixed_devices(struct pmu_machine *machine)
{
    static const struct {
        char name[12];
        uint32_t type;
    } fixed[PK_FIXED_DEVICES] = {
        [PK_SOFTWARE] = {"software", PERF_TYPE_SOFTWARE},
        [PK_TOOL] = {"tool", PMU_TYPE_TOOL},
        [PK_BREAKPOINT] = {"breakpoint", PERF_TYPE_BREAKPOINT},
        [PK_TRACEPOINT] = {"tracepoint", PERF_TYPE_TRACEPOINT},
    };
    for (size_t i = 0; i < PK_FIXED_DEVICES; i++) {
        struct pmu_device *device = &machine->fixed[i];
        device->machine = machine;
        device->name = device->info.name = fixed[i].name;
        device->info.type = fixed[i].type;
        atomic_init(&device->info_loaded, true);
        atomic_init(&device->second_name_loaded, true);
        atomic_init(&device->formats_listed, true);
        atomic_init(&device->aliases_listed, true);
    }
}

static int enrol(struct roster *roster, struct pmu_device *device)
{
    if (roster->devices.count == PK_MAX_DEVICES)
        return pk_fail(roster->error, PMU_ERR_LIMIT, "the machine has more than %d PMUs", PK_MAX_DEVICES);
    return pk_push(&roster->devices, device) ? 0 : pk_fail_memory(roster->error);
}

static int add_device(struct roster *roster, const char *name, bool is_core, bool is_modelled)
{
    struct pmu_device *device = name ? pk_arena_new(&roster->machine->arena, struct pmu_device, 1) : NULL;
    if (!device)
        return pk_fail_memory(roster->error);
    PK_TRY(enrol(roster, device));
    device->machine = roster->machine;
    device->name = name;
    device->is_core = is_core;
    device->is_modelled = is_modelled;
    device->cpu_id = is_core ? pmu_machine_cpu_id(roster->machine) : NULL;
    return 0;
}

static int compare_devices(const void *left, const void *right)
{
    const struct pmu_device *one = *(struct pmu_device *const *)left,
                            *other = *(struct pmu_device *const *)right;
    return one->is_core != other->is_core ? other->is_core - one->is_core
                                          : strverscmp(one->name, other->name);
}

/* Makes the roster the machine's list, if `status` is 0, and frees it. */
static int publish(struct roster *roster, int status)
{
    struct pmu_machine *machine = roster->machine;
    struct pk_device_list list = {pk_arena_new(&machine->arena, struct pmu_device *, roster->devices.count),
                                  0};
    if (status == 0 && !list.items)
        status = pk_fail_memory(roster->error);
    if (status == 0) {
        pk_sort(roster->devices.items, roster->devices.count, sizeof(struct pmu_device *), compare_devices);
        machine->core_count = 0;
        for (; list.count < roster->devices.count; list.count++) {
            list.items[list.count] = roster->devices.items[list.count];
            list.items[list.count]->index = list.count;
            machine->core_count += list.items[list.count]->is_core;
        }
        machine->devices = list;
    }
    free(roster->devices.items);
    if (status == 0 && machine->core_count > PK_MAX_CORE_DEVICES)
        return pk_fail(roster->error, PMU_ERR_LIMIT, "the machine has more than %d core PMUs",
                       PK_MAX_CORE_DEVICES);
    return status;
}

static bool is_sole_core_name(const char *name)
{
    return strcmp(name, "cpu") == 0 || strcmp(name, "cpum_cf") == 0;
}

static bool is_fixed_name(const struct pmu_machine *machine, const char *name)
{
    for (size_t i = 0; i < PK_FIXED_DEVICES; i++)
        if (strcmp(machine->fixed[i].name, name) == 0)
            return true;
    return false;
}

static bool has_cpus_file(const struct pmu_machine *machine, const char *name)
{
    char path[sizeof PK_DEVICES_FOLDER + NAME_MAX + sizeof "/cpus"];
    snprintf(path, sizeof path, PK_DEVICES_FOLDER "/%s/cpus", name);
    return !pk_starts_with(name, "uncore_") && faccessat(machine->root, path, F_OK, 0) == 0;
}

static int add_kernel_devices(struct roster *roster)
{
    struct pmu_machine *machine = roster->machine;
    for (size_t i = 0; i < PK_FIXED_DEVICES; i++)
        PK_TRY(enrol(roster, &machine->fixed[i]));
    struct pk_names names;
    PK_TRY(pk_machine_list(machine, PK_DEVICES_FOLDER, &names, roster->error));
    bool has_sole_core = false;
    for (size_t i = 0; i < names.count; i++)
        has_sole_core |= is_sole_core_name(names.items[i]);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (!is_fixed_name(machine, name))
            PK_TRY(add_device(roster, name,
                              has_sole_core ? is_sole_core_name(name) : has_cpus_file(machine, name), false));
    }
    return 0;
}

/* On big.LITTLE each PMU goes by its own CPUs' id. */
static int identify_core(struct pmu_device *device, struct pmu_error *error)
{
    struct pmu_machine *machine = device->machine;
    char path[sizeof PK_DEVICES_FOLDER + NAME_MAX + sizeof "/cpus"], id[PK_MAX_CPU_ID];
    snprintf(path, sizeof path, PK_DEVICES_FOLDER "/%s/cpus", device->name);
    struct pmu_cpus cpus;
    bool found;
    PK_TRY(pk_machine_read_cpus(machine, path, &cpus, &found, error));
    if (found && pk_read_core_id(machine, &cpus, id))
        device->cpu_id = pk_arena_strdup(&machine->arena, id);
    return device->cpu_id ? 0 : pk_fail_memory(error);
}

int pk_discover_devices(struct pmu_machine *machine, struct pmu_error *error)
{
    struct roster roster = {.machine = machine, .error = error};
    PK_TRY(publish(&roster, add_kernel_devices(&roster)));
    if (machine->core_count < 2 || pk_cpu_id_parse(pmu_machine_cpu_id(machine)).architecture == PK_ARCH_X86)
        return 0;
    for (size_t i = 0; i < machine->core_count; i++)
        PK_TRY(identify_core(machine->devices.items[i], error));
    return 0;
}

/* Adds a modelled PMU unless one of that name or family is there. */
static int add_modelled(struct roster *roster, struct pk_span name, bool is_core)
{
    const char *kept = pk_arena_copy(&roster->machine->arena, name.text, name.length);
    for (size_t i = 0; kept && i < roster->devices.count; i++) {
        const struct pmu_device *known = roster->devices.items[i];
        if (strcmp(known->name, kept) == 0 || (!known->is_modelled && pk_is_in_family(known->name, kept)))
            return 0;
    }
    return add_device(roster, kept, is_core, true);
}

static int add_listed(struct roster *roster, const char *list, bool are_cores)
{
    struct pk_span rest = pk_span_of(list ? list : ""), name;
    while (pk_span_split(&rest, ' ', &name))
        if (name.length)
            PK_TRY(add_modelled(roster, name, are_cores));
    return 0;
}

/* The PMUs that the CPU's events name: either its kinds of core, or the others. */
static int add_from_tables(struct roster *roster, bool cores)
{
    for (size_t i = 0; i < roster->machine->own.count; i++) {
        const struct pk_table *table = &roster->machine->own.items[i]->table;
        for (uint32_t unit = 0, events; table->kind == PK_TABLE_CPU && unit < table->unit_count; unit++) {
            const char *name = pk_catalog_string(table->catalog, table->units[unit].pmu);
            const struct pk_file_record *first = pk_unit_events(table, unit, &events);
            if (*name && events && !(pk_record_flags(first) & PMU_ENTRY_MEMORY) &&
                pk_starts_with(name, "cpu_") == cores)
                PK_TRY(add_modelled(roster, pk_span_of(name), cores));
        }
    }
    return 0;
}

static int add_model(struct roster *roster)
{
    struct pmu_machine *machine = roster->machine;
    for (size_t i = 0; i < machine->devices.count; i++)
        PK_TRY(enrol(roster, machine->devices.items[i]));
    const char *cores = pk_bound_fact(machine, "model/core");
    if (!cores || !strchr(cores, ' '))
        PK_TRY(add_from_tables(roster, true));
    bool has_cpu_table = machine->own.count && machine->own.items[0]->table.kind == PK_TABLE_CPU;
    if (roster->devices.count == machine->devices.count)
        PK_TRY(add_listed(roster, !cores && has_cpu_table ? "cpu" : cores, true));
    if (machine->kind == PMU_MACHINE_MODEL)
        PK_TRY(add_listed(roster, pk_bound_fact(machine, "model/pmus"), false));
    return add_from_tables(roster, false);
}

int pk_add_modelled_devices(struct pmu_machine *machine, struct pmu_error *error)
{
    struct roster roster = {.machine = machine, .error = error};
    return machine->core_count ? 0 : publish(&roster, add_model(&roster));
}

int pmu_machine_devices(struct pmu_machine *machine, struct pmu_device *const **devices, size_t *count,
                        struct pmu_error *error)
{
    PK_TRY(pk_machine_ready(machine, error));
    *devices = machine->devices.items;
    *count = machine->devices.count;
    return 0;
}

int pmu_machine_core_devices(struct pmu_machine *machine, struct pmu_device *const **devices, size_t *count,
                             struct pmu_error *error)
{
    PK_TRY(pmu_machine_devices(machine, devices, count, error));
    *count = machine->core_count;
    return 0;
}
