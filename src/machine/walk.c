/* Visiting all events and metrics of a machine, each under the entry that wins. */
#include "machine/machine.h"

struct walk {
    struct pmu_machine *machine;
    struct pmu_device *only; /* or NULL for all PMUs */
    pmu_entry_visitor *visit;
    void *context;
    struct pmu_error *error;
};

static bool is_same_text(const struct pmu_entry *one, const struct pmu_entry *other, enum pmu_text which)
{
    const char *left = pmu_entry_text(one, which), *right = pmu_entry_text(other, which);
    return strcmp(left ? left : "", right ? right : "") == 0;
}

/* Whether a table before `binding` has an entry of the same kind, name and PMU name, for the same cores. */
static bool is_overridden(const struct pk_binding *binding, const struct pmu_entry *entry,
                          const struct pk_key *key, const struct pmu_device *core)
{
    const unsigned kind = PMU_ENTRY_METRIC | PMU_ENTRY_CORRECTION;
    for (struct pk_binding *const *earlier = binding->machine->bindings.items; *earlier != binding;
         earlier++) {
        const struct pk_file_record *record;
        for (uint32_t cursor = 0; (record = pk_table_find(&(*earlier)->table, key, &cursor));) {
            struct pmu_entry rival = pk_entry_of_record(&(*earlier)->table, record);
            if ((pmu_entry_flags(&rival) & kind) == (pmu_entry_flags(entry) & kind) &&
                is_same_text(&rival, entry, PMU_TEXT_PMU) && is_same_text(&rival, entry, PMU_TEXT_COMPAT) &&
                (!core || pk_binding_covers(*earlier, core)))
                return true;
        }
    }
    return false;
}

/* Visits the entry if it is the one that its name means on the PMU. */
static int offer(const struct walk *walk, const struct pmu_entry *entry, struct pmu_device *device)
{
    struct pmu_entry winner;
    PK_TRY(
        pk_device_find_event(device, pk_span_of(pmu_entry_text(entry, PMU_TEXT_NAME)), &winner, walk->error));
    return winner.private_record == entry->private_record ? walk->visit(&winner, device, walk->context) : 0;
}

static int offer_absent(const struct walk *walk, const struct pk_binding *binding,
                        const struct pmu_entry *entry)
{
    /* Other systems' PMUs are not missing from this one. Legacy names need no PMU. */
    if (binding->table.kind != PK_TABLE_CPU && pmu_entry_text(entry, PMU_TEXT_PMU))
        return 0;
    struct pk_key key = pk_key_of(pk_span_of(pmu_entry_text(entry, PMU_TEXT_NAME)));
    return is_overridden(binding, entry, &key, NULL) ? 0 : walk->visit(entry, NULL, walk->context);
}

/* Whether any other unit of the table, or any earlier table, could hold the same name for these PMUs. */
static int may_be_contested(const struct walk *walk, struct pk_binding *binding, uint32_t unit,
                            const struct pk_device_list *devices, bool *contested)
{
    struct pmu_machine *machine = walk->machine;
    *contested = binding->table.kind == PK_TABLE_COMMON || binding != machine->own.items[0] ||
                 (machine->corrections.count && devices->items[0]->is_core);
    for (uint32_t other = 0, events; !*contested && other < binding->table.unit_count; other++) {
        pk_unit_events(&binding->table, other, &events);
        for (size_t i = 0; other != unit && events && !*contested && i < devices->count; i++)
            PK_TRY(pk_unit_has_device(binding, other, devices->items[i], contested, walk->error));
    }
    return 0;
}

static int walk_unit(const struct walk *walk, struct pk_binding *binding, uint32_t unit)
{
    uint32_t count;
    const struct pk_file_record *record = pk_unit_events(&binding->table, unit, &count);
    const struct pk_device_list *devices;
    struct pmu_device *only = walk->only;
    const struct pk_device_list just_one = {&only, 1};
    bool applies = count > 0, contested = true;
    if (applies && only)
        PK_TRY(pk_unit_has_device(binding, unit, only, &applies, walk->error));
    if (!applies)
        return 0;
    PK_TRY(pk_unit_devices(binding, unit, &devices, walk->error));
    devices = only ? &just_one : devices;
    if (devices->count)
        PK_TRY(may_be_contested(walk, binding, unit, devices, &contested));
    for (; count--; record++) {
        struct pmu_entry entry = pk_entry_of_record(&binding->table, record);
        if (!devices->count)
            PK_TRY(offer_absent(walk, binding, &entry));
        for (size_t i = 0; i < devices->count; i++)
            PK_TRY(contested ? offer(walk, &entry, devices->items[i])
                             : walk->visit(&entry, devices->items[i], walk->context));
    }
    return 0;
}

static int walk_tables(const struct walk *walk, const struct pk_binding_list *bindings)
{
    for (size_t i = 0; i < bindings->count; i++)
        for (uint32_t unit = 0; unit < bindings->items[i]->table.unit_count; unit++)
            PK_TRY(walk_unit(walk, bindings->items[i], unit));
    return 0;
}

static int walk_events(const struct walk *walk)
{
    struct pmu_machine *machine = walk->machine;
    PK_TRY(pk_machine_ready(machine, walk->error));
    PK_TRY(walk_tables(walk, &machine->own));
    for (size_t i = 0; i < machine->devices.count; i++) {
        struct pmu_device *device = machine->devices.items[i];
        if (walk->only && device != walk->only)
            continue;
        PK_TRY(pk_device_list_aliases(device, walk->error));
        for (size_t alias = 0; alias < device->alias_count; alias++) {
            struct pmu_entry entry = pk_entry_of_alias(&device->aliases[alias].alias);
            PK_TRY(offer(walk, &entry, device));
        }
    }
    return walk_tables(walk, &machine->common);
}

int pmu_machine_each_event(struct pmu_machine *machine, pmu_entry_visitor *visit, void *context,
                           struct pmu_error *error)
{
    return walk_events(&(struct walk){machine, NULL, visit, context, error});
}

int pmu_device_each_event(struct pmu_device *device, pmu_entry_visitor *visit, void *context,
                          struct pmu_error *error)
{
    return walk_events(&(struct walk){device->machine, device, visit, context, error});
}

static int offer_metric(const struct walk *walk, struct pk_binding *binding,
                        const struct pk_file_record *record)
{
    struct pmu_machine *machine = walk->machine;
    struct pmu_entry entry = pk_entry_of_record(&binding->table, record);
    if (binding->table.kind == PK_TABLE_SYSTEM || pmu_entry_text(&entry, PMU_TEXT_COMPAT)) {
        const struct pk_device_list *devices;
        PK_TRY(pk_unit_devices(binding, pk_record_unit(record), &devices, walk->error));
        if (!devices->count)
            return 0;
    }
    struct pk_key key = pk_key_of(pk_span_of(pmu_entry_text(&entry, PMU_TEXT_NAME)));
    if (binding->cores == UINT64_MAX)
        return is_overridden(binding, &entry, &key, NULL) ? 0 : walk->visit(&entry, NULL, walk->context);
    for (size_t i = 0; i < machine->core_count; i++) {
        struct pmu_device *core = machine->devices.items[i];
        if (pk_binding_covers(binding, core) && !is_overridden(binding, &entry, &key, core))
            PK_TRY(walk->visit(&entry, core, walk->context));
    }
    return 0;
}

int pmu_machine_each_metric(struct pmu_machine *machine, pmu_entry_visitor *visit, void *context,
                            struct pmu_error *error)
{
    const struct walk walk = {machine, NULL, visit, context, error};
    PK_TRY(pk_machine_ready(machine, error));
    for (size_t i = 0; i < machine->bindings.count; i++) {
        const struct pk_table *table = &machine->bindings.items[i]->table;
        for (uint32_t index = table->event_count + table->correction_count; index < table->record_count;
             index++)
            PK_TRY(offer_metric(&walk, machine->bindings.items[i], &table->records[index]));
    }
    return 0;
}

int pmu_machine_find_metric(struct pmu_machine *machine, const char *name, pmu_entry_visitor *visit,
                            void *context, struct pmu_error *error)
{
    const struct walk walk = {machine, NULL, visit, context, error};
    const struct pk_key key = pk_key_of(pk_span_of(name));
    PK_TRY(pk_machine_ready(machine, error));
    for (size_t i = 0; i < machine->bindings.count; i++) {
        const struct pk_file_record *record;
        for (uint32_t cursor = 0;
             (record = pk_table_find(&machine->bindings.items[i]->table, &key, &cursor));)
            if (pk_record_flags(record) & PMU_ENTRY_METRIC)
                PK_TRY(offer_metric(&walk, machine->bindings.items[i], record));
    }
    return 0;
}
