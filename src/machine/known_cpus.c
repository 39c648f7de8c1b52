/* The CPUs that the catalogs know, by name. */
#include "base/nearest.h"
#include "machine/machine.h"

#include <stdio.h>
#include <stdlib.h>

struct known {
    struct pmu_known_cpu cpu;
    size_t rank;
};

typedef int known_visitor(const struct pk_table *table, const char *id, void *context);

bool pk_table_names_cpu(const struct pk_table *table)
{
    if (table->kind != PK_TABLE_CPU)
        return false;
    if (table->catalog->layer != PMU_LAYER_BUILT_IN)
        return table->record_count > 0;
    return table->event_count && !(pk_record_flags(&table->records[0]) & PMU_ENTRY_MEMORY);
}

const char *pmu_machine_cpu_name(struct pmu_machine *machine)
{
    for (size_t i = 0; pk_machine_ready(machine, NULL) == 0 && i < machine->bindings.count; i++) {
        const struct pk_table *table = &machine->bindings.items[i]->table;
        if (pk_table_names_cpu(table))
            return table->name;
    }
    return NULL;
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
    if (!is_same_name(table->name, search->name) || !pk_table_names_cpu(table))
        return 0;
    search->id = id;
    return FOUND;
}

typedef int name_visitor(const char *name, const char *id, void *context);

/* Visits the names that a catalog gives to CPU ids, beside those of its folders. */
static int each_further_name(const struct pk_catalog *catalog, name_visitor *visit, void *context,
                             struct pmu_error *error)
{
    static const char prefix[] = "cpu/";
    for (uint32_t i = 0; i < pk_catalog_count(catalog, PK_SECTION_TABLES); i++) {
        struct pk_table table = {0};
        if (pk_catalog_table_kind(catalog, i) == PK_TABLE_COMMON)
            PK_TRY(pk_catalog_table(catalog, i, &table, error));
        for (uint32_t unit = 0, count; unit < table.unit_count; unit++)
            for (const struct pk_file_fact *fact = pk_unit_facts(&table, unit, prefix, &count); count--;
                 fact++)
                PK_TRY(visit(pk_catalog_string(catalog, fact->key) + strlen(prefix),
                             pk_catalog_string(catalog, fact->value), context));
    }
    return 0;
}

static int match_further_name(const char *name, const char *id, void *context)
{
    struct search *search = context;
    search->id = id;
    return is_same_name(name, search->name) ? FOUND : 0;
}

/* Returns FOUND with the first table that has events or metrics for the id. */
static int find_table(const struct pmu_machine *machine, const char *id, struct pk_table *table,
                      struct pmu_error *error)
{
    struct pk_cpu_id parsed = pk_cpu_id_parse(id);
    for (size_t i = 0; i < machine->catalogs.count; i++) {
        const struct pk_file_row *row;
        for (uint32_t cursor = 0;
             (row = pk_catalog_next_match(machine->catalogs.items[i], &parsed, &cursor));) {
            PK_TRY(pk_catalog_table(machine->catalogs.items[i], pk_get(row->table), table, error));
            if (pk_table_names_cpu(table))
                return FOUND;
        }
    }
    return parsed.out_of_memory ? pk_fail_memory(error) : 0;
}

static int search_catalogs(const struct pmu_machine *machine, struct search *search, struct pmu_error *error)
{
    bool is_id = pk_cpu_id_parse(search->name).architecture != PK_ARCH_UNKNOWN;
    for (size_t i = 0; !is_id && i < machine->catalogs.count; i++) {
        PK_TRY(each_further_name(machine->catalogs.items[i], match_further_name, search, error));
        PK_TRY(each_row(machine->catalogs.items[i], match_name, search, error));
    }
    search->id = search->name;
    return find_table(machine, search->name, &(struct pk_table){0}, error);
}

static int offer_name(const char *name, const char *id, void *nearest)
{
    (void)id;
    pk_nearest_offer(nearest, name);
    return 0;
}

static int offer_table(const struct pk_table *table, const char *id, void *nearest)
{
    return pk_table_names_cpu(table) ? offer_name(table->name, id, nearest) : 0;
}

static int unknown_cpu(const struct pmu_machine *machine, const char *name, struct pmu_error *error)
{
    struct pk_nearest nearest;
    pk_nearest_start(&nearest, pk_span_of(name));
    for (size_t i = 0; i < machine->catalogs.count; i++) {
        PK_TRY(each_row(machine->catalogs.items[i], offer_table, &nearest, error));
        PK_TRY(each_further_name(machine->catalogs.items[i], offer_name, &nearest, error));
    }
    char question[sizeof error->hint];
    struct pk_text text = pk_text_start(question, sizeof question);
    pk_nearest_ask(&nearest, &text);
    pk_error_set(error, PMU_ERR_UNKNOWN_CPU, "no catalog knows a CPU called '%.200s'", name);
    pk_error_hint(error, "%s",
                  nearest.count
                      ? question
                      : "`pmu cpus` lists the CPUs, and `pmu compile --install` adds a vendor's files");
    if (!nearest.count)
        pk_hint_at_missing_catalog(machine, error);
    return PMU_ERR_UNKNOWN_CPU;
}

int pk_resolve_cpu(struct pmu_machine *machine, const char *name, char *id, struct pmu_error *error)
{
    struct search search = {.name = name};
    int status = strlen(name) < PK_MAX_CPU_ID ? search_catalogs(machine, &search, error) : 0;
    if (status == FOUND) {
        snprintf(id, PK_MAX_CPU_ID, "%s", search.id);
        return 0;
    }
    return status != 0 ? status : unknown_cpu(machine, name, error);
}

struct census {
    struct pmu_machine *machine;
    PK_VECTOR(struct known) known;
    struct pmu_error *error;
};

static struct pmu_known_cpu cpu_of_table(const struct pk_table *table, const char *id)
{
    return (struct pmu_known_cpu){
        .name = table->name,
        .architecture = table->architecture,
        .id = id,
        .source = table->catalog->source,
        .events = table->event_count,
    };
}

static int count_further_name(const char *name, const char *id, void *context)
{
    struct census *census = context;
    struct pk_table table;
    int status = find_table(census->machine, id, &table, census->error);
    if (status != FOUND)
        return status;
    struct known known = {cpu_of_table(&table, id), census->known.count};
    known.cpu.name = name;
    known.cpu.events_of = table.name;
    return pk_push(&census->known, known) ? 0 : pk_fail_memory(census->error);
}

static int count_table(const struct pk_table *table, const char *id, void *context)
{
    struct census *census = context;
    if (!pk_table_names_cpu(table))
        return 0;
    struct known known = {cpu_of_table(table, id), census->known.count};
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
    for (size_t i = 0; status == 0 && i < machine->catalogs.count; i++)
        status = each_further_name(machine->catalogs.items[i], count_further_name, &census, error);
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

struct fleet {
    struct pmu_machine *parent;
    struct pmu_error *error;
};

static int open_model(const struct pmu_known_cpu *cpu, void *context)
{
    const struct fleet *fleet = context;
    struct pk_model model = {.cpu = cpu->name};
    if (cpu->events_of)
        return 0;
    if (!pk_reserve(&fleet->parent->models, 1))
        return pk_fail_memory(fleet->error);
    PK_TRY(pmu_machine_open_model(fleet->parent, cpu->name, &model.machine, fleet->error));
    fleet->parent->models.items[fleet->parent->models.count++] = model;
    return 0;
}

static int open_models(void *parent, struct pmu_error *error)
{
    pk_close_models(parent); /* those of an attempt that failed */
    return pmu_machine_each_known_cpu(parent, open_model, &(struct fleet){parent, error}, error);
}

int pk_machine_models(struct pmu_machine *machine, const struct pk_model **models, size_t *count,
                      struct pmu_error *error)
{
    while (machine->parent)
        machine = machine->parent;
    PK_TRY(pk_once(machine, &machine->models_opened, open_models, machine, error));
    *models = machine->models.items;
    *count = machine->models.count;
    return 0;
}

void pk_close_models(struct pmu_machine *machine)
{
    while (machine->models.count)
        pmu_machine_close(machine->models.items[--machine->models.count].machine);
    free(machine->models.items);
    machine->models.items = NULL;
    machine->models.capacity = 0;
}
