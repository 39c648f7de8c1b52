/* Facts that the bound tables state about the CPU and its PMUs. */
#include "machine/machine.h"

static const char *unit_name(const struct pk_table *table, uint32_t unit)
{
    return pk_catalog_string(table->catalog, table->units[unit].pmu);
}

const char *pk_bound_fact(const struct pmu_machine *machine, const char *key)
{
    for (size_t i = 0; i < machine->bindings.count; i++) {
        const struct pk_table *table = &machine->bindings.items[i]->table;
        for (uint32_t unit = 0; unit < table->unit_count; unit++) {
            const char *fact = pk_get(table->units[unit].pmu) ? NULL : pk_unit_fact(table, unit, key);
            if (fact)
                return fact;
        }
    }
    return NULL;
}

const char *pmu_machine_fact(struct pmu_machine *machine, const char *key)
{
    return pk_machine_ready(machine, NULL) == 0 ? pk_bound_fact(machine, key) : NULL;
}

/* Counts the units with facts for the PMU, by name or for all cores, and stores them if there is room. */
static void collect(struct pmu_device *device, bool named)
{
    const struct pk_binding_list *bindings = &device->machine->bindings;
    for (size_t i = 0; i < bindings->count; i++) {
        const struct pk_table *table = &bindings->items[i]->table;
        for (uint32_t unit = 0; pk_binding_covers(bindings->items[i], device) && unit < table->unit_count;
             unit++) {
            if (!pk_get(table->units[unit].facts.count) || (pk_get(table->units[unit].pmu) != 0) != named)
                continue;
            if (named ? !pk_is_in_family(device->name, unit_name(table, unit)) : !device->is_core)
                continue;
            if (device->fact_sources)
                device->fact_sources[device->fact_source_count] = (struct pk_fact_source){table, unit};
            device->fact_source_count++;
        }
    }
}

static int find_facts(void *object, struct pmu_error *error)
{
    struct pmu_device *device = object;
    PK_TRY(pk_machine_ready(device->machine, error));
    device->fact_source_count = 0;
    collect(device, true);
    collect(device, false);
    device->fact_sources =
        pk_arena_new(&device->machine->arena, struct pk_fact_source, device->fact_source_count);
    if (!device->fact_sources)
        return pk_fail_memory(error);
    device->fact_source_count = 0;
    collect(device, true);
    collect(device, false);
    return 0;
}

int pk_device_find_facts(struct pmu_device *device, struct pmu_error *error)
{
    return pk_once(device->machine, &device->facts_found, find_facts, device, error);
}

const char *pmu_device_fact(struct pmu_device *device, const char *key)
{
    if (pk_device_find_facts(device, NULL) != 0)
        return NULL;
    for (size_t i = 0; i < device->fact_source_count; i++) {
        const char *fact = pk_unit_fact(device->fact_sources[i].table, device->fact_sources[i].unit, key);
        if (fact)
            return fact;
    }
    return NULL;
}

int pk_device_list_facts(struct pmu_device *device, const char *prefix, struct pk_names *names,
                         struct pmu_error *error)
{
    PK_TRY(pk_device_find_facts(device, error));
    size_t most = 0;
    uint32_t count;
    for (size_t i = 0; i < device->fact_source_count; i++) {
        pk_unit_facts(device->fact_sources[i].table, device->fact_sources[i].unit, prefix, &count);
        most += count;
    }
    *names = (struct pk_names){pk_arena_new(&device->machine->arena, const char *, most), 0};
    if (!names->items)
        return pk_fail_memory(error);
    for (size_t i = 0; i < device->fact_source_count; i++) {
        const struct pk_fact_source *source = &device->fact_sources[i];
        for (const struct pk_file_fact *fact = pk_unit_facts(source->table, source->unit, prefix, &count);
             count--; fact++) {
            const char *key = pk_catalog_string(source->table->catalog, fact->key);
            bool is_hidden = !pk_get(fact->value); /* an empty fact takes a later one away */
            for (size_t earlier = 0; earlier < i; earlier++)
                is_hidden |= pk_unit_fact(device->fact_sources[earlier].table,
                                          device->fact_sources[earlier].unit, key) != NULL;
            if (!is_hidden)
                names->items[names->count++] = key + strlen(prefix);
        }
    }
    return 0;
}
