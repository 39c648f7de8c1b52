/* Finding an event by name: the CPU's tables win, then sysfs, then the tables common to all CPUs. */
#include "machine/machine.h"

static bool is_event(const struct pk_file_record *record)
{
    return !(pk_record_flags(record) & (PMU_ENTRY_METRIC | PMU_ENTRY_CORRECTION));
}

/* The tool's `slots` is an Arm core's width. Elsewhere the name is Intel's counter, or nothing. */
static bool is_withheld(struct pmu_device *device, const struct pk_key *key)
{
    struct pmu_machine *machine = device->machine;
    return device == &machine->fixed[PK_TOOL] && pk_span_is(key->name, "slots") &&
           pk_cpu_id_parse(pmu_machine_cpu_id(machine)).architecture != PK_ARCH_ARM;
}

int pk_unit_has_device(struct pk_binding *binding, uint32_t unit, const struct pmu_device *device, bool *has,
                       struct pmu_error *error)
{
    const struct pk_device_list *devices;
    PK_TRY(pk_unit_devices(binding, unit, &devices, error));
    size_t low = 0, high = devices->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (devices->items[middle]->index < device->index)
            low = middle + 1;
        else
            high = middle;
    }
    *has = low < devices->count && devices->items[low] == device;
    return 0;
}

/* Whether the entry has just the terms that a correction calls wrong, its period aside. */
static bool has_terms(const struct pmu_entry *entry, const char *wrong)
{
    struct pmu_term terms[PK_MAX_TERMS];
    size_t count = pk_entry_terms(entry, terms), accounted = 0;
    struct pk_span rest = pk_span_of(wrong ? wrong : ""), value, name;
    for (uint64_t number; pk_span_split(&rest, ',', &value); accounted++) {
        pk_span_split(&value, '=', &name);
        size_t i = 0;
        while (i < count && !pk_span_is(name, terms[i].name))
            i++;
        if (i == count || pk_parse_number(value, 0, &number) != 0 || number != terms[i].value)
            return false;
    }
    for (size_t i = 0; i < count; i++)
        accounted += strcmp(terms[i].name, "period") == 0;
    return accounted == count;
}

int pk_correct(struct pmu_entry *entry, const struct pk_key *key, struct pmu_device *device,
               struct pmu_error *error)
{
    const struct pk_binding_list *bindings = &device->machine->corrections;
    for (size_t i = 0; i < bindings->count; i++) {
        const struct pk_table *table = &bindings->items[i]->table;
        const struct pk_file_record *record;
        for (uint32_t cursor = 0; (record = pk_table_find(table, key, &cursor));) {
            struct pmu_entry correction = pk_entry_of_record(table, record);
            bool applies;
            PK_TRY(pk_unit_has_device(bindings->items[i], pk_record_unit(record), device, &applies, error));
            if (applies && (pk_record_flags(record) & PMU_ENTRY_CORRECTION) &&
                has_terms(entry, pmu_entry_text(&correction, PMU_TEXT_REPLACES))) {
                entry->private_correction_table = table;
                entry->private_correction = record;
                return 0;
            }
        }
    }
    return 0;
}

/* Sets the entry from the first of the tables that has the name for this PMU. */
static int find_in_tables(const struct pk_binding_list *bindings, struct pmu_device *device,
                          const struct pk_key *key, struct pmu_entry *entry, struct pmu_error *error)
{
    for (size_t i = 0; i < bindings->count; i++) {
        const struct pk_table *table = &bindings->items[i]->table;
        const struct pk_file_record *record;
        for (uint32_t cursor = 0; (record = pk_table_find(table, key, &cursor));) {
            bool applies = is_event(record) && !is_withheld(device, key);
            if (applies)
                PK_TRY(
                    pk_unit_has_device(bindings->items[i], pk_record_unit(record), device, &applies, error));
            if (applies) {
                *entry = pk_entry_of_record(table, record);
                return pk_correct(entry, key, device, error);
            }
        }
    }
    return 0;
}

int pk_device_find_event(struct pmu_device *device, struct pk_span name, struct pmu_entry *entry,
                         struct pmu_error *error)
{
    struct pmu_machine *machine = device->machine;
    struct pk_key key = pk_key_of(name);
    *entry = (struct pmu_entry){0};
    PK_TRY(pk_machine_ready(machine, error));
    PK_TRY(find_in_tables(&machine->own, device, &key, entry, error));
    if (entry->private_record)
        return 0;
    PK_TRY(pk_device_list_aliases(device, error));
    struct pk_alias_file *alias = pk_device_alias(device, name);
    if (alias)
        return pk_alias_entry(alias, entry, error);
    PK_TRY(find_in_tables(&machine->common, device, &key, entry, error));
    char listed[PK_CACHE_NAME];
    if (entry->private_record || !pk_respell_cache_event(name, listed))
        return 0;
    key = pk_key_of(pk_span_of(listed));
    return find_in_tables(&machine->common, device, &key, entry, error);
}

/* One name, on every PMU. */
struct search {
    struct pmu_machine *machine;
    struct pk_key key;
    pmu_entry_visitor *visit;
    void *context;
    struct pmu_error *error;
    bool has_dot; /* as most vendor names do, and no driver's alias or software event */
    size_t found;
    struct pmu_entry absent; /* the first entry that has no PMU here */
    uint64_t *served;        /* by PMU index */
};

static bool claim(struct search *search, const struct pmu_device *device)
{
    uint64_t *word = &search->served[device->index / 64], bit = UINT64_C(1) << device->index % 64;
    bool is_new = !(*word & bit);
    *word |= bit;
    search->found += is_new;
    return is_new;
}

static int offer_record(struct search *search, struct pk_binding *binding,
                        const struct pk_file_record *record)
{
    const struct pk_device_list *devices;
    PK_TRY(pk_unit_devices(binding, pk_record_unit(record), &devices, search->error));
    if (!devices->count && !search->absent.private_record)
        search->absent = pk_entry_of_record(&binding->table, record);
    for (size_t i = 0; i < devices->count; i++) {
        struct pmu_entry entry = pk_entry_of_record(&binding->table, record);
        if (is_withheld(devices->items[i], &search->key) || !claim(search, devices->items[i]))
            continue;
        if (search->machine->corrections.count)
            PK_TRY(pk_correct(&entry, &search->key, devices->items[i], search->error));
        PK_TRY(search->visit(&entry, devices->items[i], search->context));
    }
    return 0;
}

static int search_tables(struct search *search, const struct pk_binding_list *bindings)
{
    for (size_t i = 0; i < bindings->count; i++) {
        const struct pk_file_record *record;
        for (uint32_t cursor = 0;
             (record = pk_table_find(&bindings->items[i]->table, &search->key, &cursor));)
            if (is_event(record))
                PK_TRY(offer_record(search, bindings->items[i], record));
    }
    return 0;
}

static int search_aliases(struct search *search)
{
    struct pmu_machine *machine = search->machine;
    PK_TRY(pk_index_aliases(machine, search->error));
    PK_FOR_EACH_MATCH(index, &machine->alias_index, search->key.hash) {
        struct pk_alias_file *file = machine->aliases.items[index];
        struct pmu_entry entry;
        if (!pk_span_is(search->key.name, file->alias.name) || !claim(search, file->device))
            continue;
        PK_TRY(pk_alias_entry(file, &entry, search->error));
        PK_TRY(search->visit(&entry, file->device, search->context));
    }
    return 0;
}

static int search_everywhere(struct search *search)
{
    struct pmu_machine *machine = search->machine;
    struct pk_span name = search->key.name;
    PK_TRY(search_tables(search, &machine->own));
    if (search->found && search->has_dot)
        return 0;
    PK_TRY(search_aliases(search));
    PK_TRY(search_tables(search, &machine->common));
    char listed[PK_CACHE_NAME];
    if (!search->found && !search->absent.private_record && pk_respell_cache_event(name, listed)) {
        search->key = pk_key_of(pk_span_of(listed));
        PK_TRY(search_tables(search, &machine->common));
    }
    return search->found || !search->absent.private_record
               ? 0
               : search->visit(&search->absent, NULL, search->context);
}

/* The kernel's interface fixes these, so they are answered without opening a catalog or reading sysfs. */
static struct pmu_device *find_software_event(struct pmu_machine *machine, const struct pk_key *key,
                                              struct pmu_entry *entry)
{
    const struct pk_file_record *record = pk_table_find(&machine->software_table, key, &(uint32_t){0});
    if (!record)
        return NULL;
    *entry = pk_entry_of_record(&machine->software_table, record);
    const char *pmu = pmu_entry_text(entry, PMU_TEXT_PMU);
    for (size_t i = 0; pmu && i < PK_FIXED_DEVICES; i++)
        if (strcmp(machine->fixed[i].name, pmu) == 0)
            return &machine->fixed[i];
    return NULL;
}

/* Every encoding comes this way, so it is compiled as one piece. */
__attribute__((flatten)) int pk_find_event(struct pmu_machine *machine, struct pk_span name,
                                           pmu_entry_visitor *visit, void *context, struct pmu_error *error)
{
    uint64_t served[PK_MAX_DEVICES / 64];
    bool has_dot = memchr(name.text, '.', name.length) != NULL;
    /* With a field left out, GCC would clear the struct with `rep stos`, which is slow to start. */
    struct search search = {machine, pk_key_of(name),          visit, context, error, has_dot,
                            0,       {NULL, NULL, NULL, NULL}, served};
    struct pmu_entry entry;
    struct pmu_device *device = search.has_dot ? NULL : find_software_event(machine, &search.key, &entry);
    if (device && !is_withheld(device, &search.key))
        return visit(&entry, device, context);
    PK_TRY(pk_machine_ready(machine, error));
    memset(served, 0, (machine->devices.count + 63) / 64 * sizeof *served);
    return search_everywhere(&search);
}

int pmu_machine_find_event(struct pmu_machine *machine, const char *name, pmu_entry_visitor *visit,
                           void *context, struct pmu_error *error)
{
    return pk_find_event(machine, pk_span_of(name), visit, context, error);
}
