/* The CPUs that the catalogs know, by name. */
#include "machine/machine.h"

#include <stdio.h>
#include <stdlib.h>

struct known {
    struct pmu_known_cpu cpu;
    size_t rank;
};

typedef int known_visitor(const struct pk_table *table, const char *id, void *context);

/* Built-in tables that only add layouts, counter rules, metrics or memory events do not make a CPU known. */
static bool names_a_cpu(const struct pk_table *table)
{
    if (table->catalog->layer != PMU_LAYER_BUILT_IN)
        return table->record_count > 0;
    return table->event_count && !(pk_record_flags(&table->records[0]) & PMU_ENTRY_MEMORY);
}

/* Visits a table for each of its rows. */
static int each_row(const struct pk_catalog *catalog, known_visitor *visit, void *context,
                    struct pmu_error *error)
{
    const struct pk_file_row *rows = catalog->sections[PK_SECTION_ROWS].items;
    for (uint32_t i = 0; i < pk_catalog_count(catalog, PK_SECTION_ROWS); i++) {
        const char *id = pk_catalog_string(catalog, rows[i].example);
        struct pk_table table;
        PK_TRY(pk_catalog_table(catalog, pk_get(rows[i].table), &table, error));
        if (*id && strlen(id) < PK_MAX_CPU_ID)
            PK_TRY(visit(&table, id, context));
    }
    return 0;
}

/* "Sapphire Rapids" is "sapphirerapids". */
static bool is_same_name(const char *one, const char *other)
{
    for (;; one++, other++) {
        one += strspn(one, "-_ ");
        other += strspn(other, "-_ ");
        if (pk_lower(*one) != pk_lower(*other) || !*one)
            return pk_lower(*one) == pk_lower(*other);
    }
}

struct search {
    const char *name, *id;
};

enum {
    FOUND = 1
};

static int match_name(const struct pk_table *table, const char *id, void *context)
{
    struct search *search = context;
    if (!is_same_name(table->name, search->name) || !names_a_cpu(table))
        return 0;
    search->id = id;
    return FOUND;
}

static int search_facts(const struct pk_catalog *catalog, struct search *search, struct pmu_error *error)
{
    static const char prefix[] = "cpu/";
    for (uint32_t i = 0; i < pk_catalog_count(catalog, PK_SECTION_TABLES); i++) {
        struct pk_table table = {0};
        if (pk_catalog_table_kind(catalog, i) == PK_TABLE_COMMON)
            PK_TRY(pk_catalog_table(catalog, i, &table, error));
        for (uint32_t unit = 0, count; unit < table.unit_count; unit++) {
            const struct pk_file_fact *fact = pk_unit_facts(&table, unit, prefix, &count);
            for (; count--; fact++) {
                search->id = pk_catalog_string(catalog, fact->value);
                if (is_same_name(pk_catalog_string(catalog, fact->key) + strlen(prefix), search->name))
                    return FOUND;
            }
        }
    }
    return 0;
}

static int search_ids(const struct pk_catalog *catalog, struct search *search, struct pmu_error *error)
{
    const struct pk_file_row *row;
    for (uint32_t cursor = 0; (row = pk_catalog_next_match(catalog, search->name, &cursor));) {
        struct pk_table table;
        PK_TRY(pk_catalog_table(catalog, pk_get(row->table), &table, error));
        search->id = search->name;
        if (names_a_cpu(&table))
            return FOUND;
    }
    return 0;
}

static int search_catalogs(const struct pmu_machine *machine, struct search *search, struct pmu_error *error)
{
    bool is_id = pk_cpu_id_parse(search->name).architecture != PK_ARCH_UNKNOWN;
    for (size_t i = 0; !is_id && i < machine->catalogs.count; i++) {
        PK_TRY(search_facts(machine->catalogs.items[i], search, error));
        PK_TRY(each_row(machine->catalogs.items[i], match_name, search, error));
    }
    for (size_t i = 0; i < machine->catalogs.count; i++)
        PK_TRY(search_ids(machine->catalogs.items[i], search, error));
    return 0;
}

int pk_resolve_cpu(struct pmu_machine *machine, const char *name, char *id, struct pmu_error *error)
{
    struct search search = {.name = name};
    int status = strlen(name) < PK_MAX_CPU_ID ? search_catalogs(machine, &search, error) : 0;
    if (status == FOUND) {
        snprintf(id, PK_MAX_CPU_ID, "%s", search.id);
        return 0;
    }
    if (status != 0)
        return status;
    pk_error_set(error, PMU_ERR_UNKNOWN_CPU, "no catalog knows a CPU called '%.200s'", name);
    pk_error_hint(error, "`pmu cpus` lists the CPUs, and `pmu compile --install` adds a vendor's files");
    return PMU_ERR_UNKNOWN_CPU;
}

struct census {
    struct pmu_machine *machine;
    PK_VECTOR(struct known) known;
    struct pmu_error *error;
};

static int count_table(const struct pk_table *table, const char *id, void *context)
{
    struct census *census = context;
    if (!names_a_cpu(table))
        return 0;
    struct known known = {
        .cpu = {table->name, table->architecture, id, table->catalog->source, table->event_count,
                table->record_count - table->event_count - table->correction_count, false},
        .rank = census->known.count,
    };
    for (size_t i = 0; i < census->machine->bindings.count; i++) {
        const struct pk_table *bound = &census->machine->bindings.items[i]->table;
        known.cpu.is_this_machine |= bound->catalog == table->catalog && bound->records == table->records &&
                                     bound->name == table->name;
    }
    return pk_push(&census->known, known) ? 0 : pk_fail_memory(census->error);
}

static int compare_names(const struct known *one, const struct known *other)
{
    int order = strcmp(one->cpu.architecture, other->cpu.architecture);
    return order ? order : strverscmp(one->cpu.name, other->cpu.name);
}

static int compare_known(const void *left, const void *right)
{
    const struct known *one = left, *other = right;
    int order = compare_names(one, other);
    return order ? order : (one->rank > other->rank) - (one->rank < other->rank);
}

int pmu_machine_each_known_cpu(struct pmu_machine *machine, pmu_cpu_visitor *visit, void *context,
                               struct pmu_error *error)
{
    struct census census = {.machine = machine, .error = error};
    int status = pk_machine_ready(machine, error);
    for (size_t i = 0; status == 0 && i < machine->catalogs.count; i++)
        status = each_row(machine->catalogs.items[i], count_table, &census, error);
    struct known *known = census.known.items;
    pk_sort(known, census.known.count, sizeof *known, compare_known);
    for (size_t i = 0; status == 0 && i < census.known.count;) {
        struct known *first = &known[i];
        for (; i < census.known.count && compare_names(first, &known[i]) == 0; i++)
            first->cpu.is_this_machine |= known[i].cpu.is_this_machine;
        status = visit(&first->cpu, context);
    }
    free(known);
    return status;
}
