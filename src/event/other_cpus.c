#include "event/other_cpus.h"

static bool is_own_cpu(const struct pmu_machine *machine, const char *cpu)
{
    for (size_t i = 0; i < machine->bindings.count; i++) {
        const struct pk_table *table = &machine->bindings.items[i]->table;
        if (pk_table_names_cpu(table) && strcmp(table->name, cpu) == 0)
            return true;
    }
    return false;
}

static int note_pmu(const struct pmu_entry *entry, struct pmu_device *device, void *pmu)
{
    if (!pk_entry_is_common(entry) && (device || (pmu_entry_flags(entry) & PMU_ENTRY_METRIC)))
        *(const char **)pmu = device ? device->name : "";
    return 0;
}

int pk_find_owners(struct pmu_machine *machine, unsigned flags, const char *name, struct pk_arena *arena,
                   struct pk_owners *owners, struct pmu_error *error)
{
    const struct pk_model *models;
    size_t count;
    PK_TRY(pk_machine_ready(machine, error));
    PK_TRY(pk_machine_models(machine, &models, &count, error));
    *owners = (struct pk_owners){.other_cpus.items = pk_arena_new(arena, const char *, count + 1)};
    if (!owners->other_cpus.items)
        return pk_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        const char *pmu = NULL;
        PK_TRY(pk_each_entry(models[i].machine, flags, name, note_pmu, &pmu, error));
        if (pmu && !is_own_cpu(machine, models[i].cpu))
            owners->other_cpus.items[owners->other_cpus.count++] = models[i].cpu;
        else if (pmu && *pmu)
            owners->own_pmu = pmu;
    }
    return 0;
}

static int each_record(const struct pk_table *table, unsigned kinds, const char *name,
                       pmu_entry_visitor *visit, void *context)
{
    struct pk_key key = pk_key_of(pk_span_of(name ? name : ""));
    for (uint32_t cursor = 0; name || cursor < table->record_count;) {
        const struct pk_file_record *record =
            name ? pk_table_find(table, &key, &cursor) : &table->records[cursor++];
        if (!record)
            break;
        struct pmu_entry entry = pk_entry_of_record(table, record);
        if (kinds & (pk_record_flags(record) & PMU_ENTRY_METRIC ? PMU_SEARCH_METRICS : PMU_SEARCH_EVENTS))
            PK_TRY(visit(&entry, NULL, context));
    }
    return 0;
}

int pk_each_system_entry(struct pmu_machine *machine, unsigned flags, const char *name,
                         struct pk_arena *arena, pmu_entry_visitor *visit, void *context,
                         struct pmu_error *error)
{
    PK_TRY(pk_machine_ready(machine, error));
    for (size_t i = 0; i < machine->catalogs.count; i++) {
        const struct pk_catalog *catalog = machine->catalogs.items[i];
        for (uint32_t index = 0; index < pk_catalog_count(catalog, PK_SECTION_TABLES); index++) {
            if (pk_catalog_table_kind(catalog, index) != PK_TABLE_SYSTEM)
                continue;
            struct pk_table *table = pk_arena_new(arena, struct pk_table, 1);
            if (!table)
                return pk_fail_memory(error);
            PK_TRY(pk_catalog_table(catalog, index, table, error));
            PK_TRY(each_record(table, pk_search_kinds(flags), name, visit, context));
        }
    }
    return 0;
}
