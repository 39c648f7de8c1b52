/* Which tables apply to a machine, and to which of its PMUs. */
#include "base/pattern.h"
#include "machine/machine.h"

#include <stdlib.h>

static const uint64_t every_core = UINT64_MAX;

struct binder {
    struct pmu_machine *machine;
    PK_VECTOR(struct pk_binding *) bound;
    struct pmu_error *error;
};

static int bind_table(struct binder *binder, const struct pk_table *table, uint64_t cores)
{
    struct pk_arena *arena = &binder->machine->arena;
    struct pk_binding *binding = pk_arena_new(arena, struct pk_binding, 1);
    struct pk_bound_unit *units = pk_arena_new(arena, struct pk_bound_unit, table->unit_count);
    if (!binding || !units || !pk_push(&binder->bound, binding))
        return pk_fail_memory(binder->error);
    *binding = (struct pk_binding){*table, binder->machine, cores, units};
    for (uint32_t i = 0; i < table->unit_count; i++)
        units[i].binding = binding;
    return 0;
}

/* The core PMUs whose CPUs the table is for. */
struct match {
    uint32_t table;
    uint64_t cores;
};

static int compare_matches(const void *left, const void *right)
{
    uint32_t one = ((const struct match *)left)->table, other = ((const struct match *)right)->table;
    return (one > other) - (one < other);
}

static uint64_t cores_with_id(const struct pmu_machine *machine, const char *id)
{
    uint64_t cores = 0;
    for (size_t i = 0; i < machine->core_count; i++)
        cores |= (uint64_t)(strcmp(machine->devices.items[i]->cpu_id, id) == 0) << i;
    return (size_t)__builtin_popcountll(cores) == machine->core_count ? every_core : cores;
}

static int bind_cpu_tables(struct binder *binder, const struct pk_catalog *catalog)
{
    struct pmu_machine *machine = binder->machine;
    PK_VECTOR(struct match) matches = {0};
    int status = 0;
    for (uint64_t done = 0, core = 0; done != every_core && (core == 0 || core < machine->core_count);
         core++) {
        if (done >> core & 1)
            continue;
        const char *id =
            machine->core_count ? machine->devices.items[core]->cpu_id : pmu_machine_cpu_id(machine);
        uint64_t cores = cores_with_id(machine, id);
        done |= cores;
        struct pk_cpu_id parsed = pk_cpu_id_parse(id);
        const struct pk_file_row *row;
        for (uint32_t cursor = 0; (row = pk_catalog_next_match(catalog, &parsed, &cursor));)
            parsed.out_of_memory |= !pk_push(&matches, (struct match){pk_get(row->table), cores});
        if (parsed.out_of_memory)
            status = pk_fail_memory(binder->error);
    }
    pk_sort(matches.items, matches.count, sizeof *matches.items, compare_matches);
    for (size_t i = 0; i < matches.count && status == 0;) {
        struct match merged = matches.items[i];
        for (; i < matches.count && matches.items[i].table == merged.table; i++)
            merged.cores |= matches.items[i].cores;
        struct pk_table table;
        status = pk_catalog_table(catalog, merged.table, &table, binder->error);
        if (status == 0 && table.kind == PK_TABLE_CPU)
            status = bind_table(binder, &table, merged.cores);
    }
    free(matches.items);
    return status;
}

static int bind_kind(struct binder *binder, const struct pk_catalog *catalog, enum pk_table_kind kind)
{
    enum pk_architecture architecture = pk_cpu_id_parse(pmu_machine_cpu_id(binder->machine)).architecture;
    for (uint32_t i = 0; i < pk_catalog_count(catalog, PK_SECTION_TABLES); i++) {
        if (pk_catalog_table_kind(catalog, i) != kind)
            continue;
        struct pk_table table;
        PK_TRY(pk_catalog_table(catalog, i, &table, binder->error));
        if (!pk_architectures_differ(pk_architecture_named(table.architecture), architecture))
            PK_TRY(bind_table(binder, &table, every_core));
    }
    return 0;
}

static int bind_all(struct binder *binder)
{
    struct pmu_machine *machine = binder->machine;
    for (size_t i = 0; i < machine->catalogs.count; i++) {
        PK_TRY(bind_cpu_tables(binder, machine->catalogs.items[i]));
        PK_TRY(bind_kind(binder, machine->catalogs.items[i], PK_TABLE_SYSTEM));
    }
    for (size_t i = 0; i < machine->catalogs.count; i++)
        PK_TRY(bind_kind(binder, machine->catalogs.items[i], PK_TABLE_COMMON));

    struct pk_binding_list *lists[] = {&machine->bindings, &machine->own, &machine->common,
                                       &machine->corrections};
    for (size_t i = 0; i < PK_COUNT(lists); i++) {
        *lists[i] = (struct pk_binding_list){
            pk_arena_new(&machine->arena, struct pk_binding *, binder->bound.count), 0};
        if (!lists[i]->items)
            return pk_fail_memory(binder->error);
    }
    for (size_t i = 0; i < binder->bound.count; i++) {
        const struct pk_table *table = &binder->bound.items[i]->table;
        bool is_common = table->kind == PK_TABLE_COMMON;
        bool belongs[] = {true, table->event_count && !is_common, table->event_count && is_common,
                          table->correction_count > 0};
        for (size_t list = 0; list < PK_COUNT(lists); list++)
            if (belongs[list])
                lists[list]->items[lists[list]->count++] = binder->bound.items[i];
    }
    return 0;
}

int pk_bind_tables(struct pmu_machine *machine, struct pmu_error *error)
{
    struct binder binder = {.machine = machine, .error = error};
    int status = bind_all(&binder);
    free(binder.bound.items);
    return status;
}

bool pk_binding_covers(const struct pk_binding *binding, const struct pmu_device *device)
{
    return !device->is_core || (binding->cores >> device->index & 1);
}

static int is_compatible(struct pmu_device *device, const struct pk_table *table, const char *compat,
                         bool *compatible, struct pmu_error *error)
{
    /* A model is a CPU alone, without the system around it. */
    if (device->is_modelled || !*compat) {
        *compatible = !device->is_modelled || table->kind != PK_TABLE_SYSTEM;
        return 0;
    }
    const struct pmu_device_info *info;
    PK_TRY(pmu_device_info(device, &info, error));
    bool out_of_memory = false;
    *compatible = info->identifier && pk_regex_matches(compat, pk_span_of(info->identifier), &out_of_memory);
    return out_of_memory ? pk_fail_memory(error) : 0;
}

static int load_unit(void *object, struct pmu_error *error)
{
    struct pk_bound_unit *unit = object;
    const struct pk_binding *binding = unit->binding;
    struct pmu_machine *machine = binding->machine;
    const struct pk_file_unit *stored = &binding->table.units[unit - binding->units];
    const char *name = pk_catalog_string(binding->table.catalog, stored->pmu);
    const char *compat = pk_catalog_string(binding->table.catalog, stored->compat);
    bool is_for_cores = !*name || pk_starts_with(name, "cpu_");

    size_t candidates = is_for_cores ? machine->core_count : machine->devices.count;
    struct pk_device_list *found = &unit->devices;
    *found = (struct pk_device_list){0};
    for (size_t i = 0; i < candidates; i++) {
        struct pmu_device *device = machine->devices.items[i];
        bool applies = pk_binding_covers(binding, device);
        if (applies && *name)
            PK_TRY(pk_device_serves(device, name, &applies, error));
        if (applies)
            PK_TRY(is_compatible(device, &binding->table, compat, &applies, error));
        if (!applies)
            continue;
        if (!found->items &&
            !(found->items = pk_arena_new(&machine->arena, struct pmu_device *, candidates - i)))
            return pk_fail_memory(error);
        found->items[found->count++] = device;
    }
    return 0;
}

int pk_unit_devices(struct pk_binding *binding, uint32_t unit, const struct pk_device_list **devices,
                    struct pmu_error *error)
{
    if (unit >= binding->table.unit_count)
        return pk_fail(error, PMU_ERR_FORMAT, "%s: an entry's PMU lies outside its table",
                       binding->table.catalog->source);
    *devices = &binding->units[unit].devices;
    return pk_once(binding->machine, &binding->units[unit].loaded, load_unit, &binding->units[unit], error);
}
