#include "import/installed.h"

#include "base/file.h"
#include "catalog/entry.h"
#include "import/event_file.h"
#include "import/linux_tree.h"
#include "import/path.h"

#include <stdlib.h>

enum {
    MAX_PARENTS = 3
};

static void forget_parents(struct pk_compiler *compiler)
{
    pk_standards_free(&compiler->parent_standards);
    while (compiler->parent_files.count)
        pk_input_clear(&compiler->parent_files.items[--compiler->parent_files.count]);
}

void pk_compiler_free(struct pk_compiler *compiler)
{
    forget_parents(compiler);
    free(compiler->parent_files.items);
    for (size_t i = 0; i < compiler->catalogs.count; i++)
        pk_catalog_close(&compiler->catalogs.items[i]);
    free(compiler->catalogs.items);
    pmu_machine_close(compiler->machine);
    pk_job_free(&compiler->job);
}

struct mapping {
    struct pk_compiler *compiler;
    struct pmu_error *error;
};

static int map_catalog_of(const struct pmu_known_cpu *cpu, void *context)
{
    const struct mapping *mapping = context;
    struct pk_compiler *compiler = mapping->compiler;
    for (size_t i = 0; i < compiler->catalogs.count; i++)
        if (strcmp(compiler->catalogs.items[i].source, cpu->source) == 0)
            return 0;
    if (strcmp(cpu->source, "built-in") == 0 || !pk_is_file(cpu->source))
        return 0;
    if (!pk_reserve(&compiler->catalogs, 1))
        return pk_fail_memory(mapping->error);
    struct pk_catalog *catalog = &compiler->catalogs.items[compiler->catalogs.count];
    PK_TRY(pk_catalog_map(catalog, cpu->source, PMU_LAYER_ADDED, mapping->error));
    compiler->catalogs.count++;
    return 0;
}

static int load_installed(struct pk_compiler *compiler, struct pmu_error *error)
{
    if (compiler->machine)
        return 0;
    PK_TRY(pmu_machine_open(&compiler->installed, &compiler->machine, error));
    return pmu_machine_each_known_cpu(compiler->machine, map_catalog_of, &(struct mapping){compiler, error},
                                      error);
}

/* A folder above a source may hold any JSON at all, so what doesn't read as events is passed over. */
static int load_parent(struct pk_compiler *compiler, const char *folder, struct pmu_error *error)
{
    struct pk_job *job = &compiler->job;
    struct pk_names names;
    int status = pk_list_folder(AT_FDCWD, folder, &job->arena, &names, error);
    for (size_t i = 0; status == 0 && i < names.count; i++) {
        struct pk_input input = {.path = pk_path_join(&job->arena, folder, names.items[i]),
                                 .read = pk_read_linux_events};
        if (!input.path || !pk_reserve(&compiler->parent_files, 1))
            return pk_fail_memory(error);
        if (!pk_path_ends_with(input.path, ".json") || !pk_is_file(input.path))
            continue;
        struct pmu_error failure;
        bool is_read = pk_input_read(&input, &failure) == 0;
        compiler->parent_files.items[compiler->parent_files.count++] = input;
        if (!is_read && failure.status == PMU_ERR_MEMORY)
            return pk_fail_memory(error);
        if (!is_read && input.items.count)
            pk_job_report(job, PMU_FINDING_NOTE, input.path, 0, "not used for references: %s",
                          failure.message);
        for (size_t item = 0; is_read && item < input.items.count; item++)
            PK_TRY(pk_standards_add(&compiler->parent_standards, &input.items.items[item], error));
    }
    return status == PMU_ERR_SYSTEM ? 0 : status;
}

static int load_parents(struct pk_compiler *compiler, const struct pk_input *input, struct pmu_error *error)
{
    if (compiler->parents_of_table_plus_one == input->table + 1)
        return 0;
    forget_parents(compiler);
    compiler->parents_of_table_plus_one = input->table + 1;
    struct pk_arena *arena = &compiler->job.arena;
    const char *folder = pk_path_parent(arena, input->path);
    for (int level = 0; folder && level < MAX_PARENTS; level++) {
        const char *mapfile = pk_path_join(arena, folder, "mapfile.csv");
        if (mapfile && pk_is_file(mapfile))
            return 0;
        folder = mapfile ? pk_path_parent(arena, folder) : NULL;
        if (folder)
            PK_TRY(load_parent(compiler, folder, error));
    }
    return folder ? 0 : pk_fail_memory(error);
}

static int item_of_entry(struct pk_arena *arena, struct pmu_entry entry, const struct pk_item **found,
                         struct pmu_error *error)
{
    struct pk_item *item = pk_arena_new(arena, struct pk_item, 1);
    struct pmu_term *terms = pk_arena_new(arena, struct pmu_term, PK_MAX_TERMS);
    if (!item || !terms)
        return pk_fail_memory(error);
    for (int which = 0; which < PK_TEXT_FIELDS; which++)
        item->text[which] = pmu_entry_text(&entry, (enum pmu_text)which);
    item->flags = pmu_entry_flags(&entry);
    item->term_count = (unsigned)pk_entry_terms(&entry, terms);
    item->terms = terms;
    *found = item;
    return 0;
}

static int find_installed(struct pk_compiler *compiler, const char *architecture, const char *name,
                          const struct pk_item **found, struct pmu_error *error)
{
    PK_TRY(load_installed(compiler, error));
    struct pk_key key = pk_key_of(pk_span_of(name));
    for (size_t i = 0; i < compiler->catalogs.count; i++) {
        const struct pk_catalog *catalog = &compiler->catalogs.items[i];
        for (uint32_t index = 0; index < pk_catalog_count(catalog, PK_SECTION_TABLES); index++) {
            struct pk_table table;
            PK_TRY(pk_catalog_table(catalog, index, &table, error));
            if (strcmp(table.name, PK_STANDARD_TABLE) != 0 || strcmp(table.architecture, architecture) != 0)
                continue;
            const struct pk_file_record *record = pk_table_find(&table, &key, &(uint32_t){0});
            if (record)
                return item_of_entry(&compiler->job.arena, pk_entry_of_record(&table, record), found, error);
        }
    }
    return 0;
}

int pk_resolve_outside(struct pk_job *job, const struct pk_input *input, const char *name,
                       const struct pk_item **found, struct pmu_error *error)
{
    struct pk_compiler *compiler = (struct pk_compiler *)job;
    PK_TRY(load_parents(compiler, input, error));
    *found = pk_standards_find(&compiler->parent_standards, name);
    if (*found)
        return 0;
    PK_TRY(find_installed(compiler, job->tables.items[input->table].architecture, name, found, error));
    return *found ? pk_standards_add(&compiler->parent_standards, *found, error) : 0;
}

int pk_installed_cpu_id(struct pk_compiler *compiler, const char *name, const char **id,
                        struct pmu_error *error)
{
    *id = NULL;
    PK_TRY(load_installed(compiler, error));
    struct pmu_machine *model;
    int status = pmu_machine_open_model(compiler->machine, name, &model, error);
    if (status != 0)
        return status == PMU_ERR_UNKNOWN_CPU ? 0 : status;
    *id = pk_arena_strdup(&compiler->job.arena, pmu_machine_cpu_id(model));
    pmu_machine_close(model);
    return *id ? 0 : pk_fail_memory(error);
}

static int table_of_row(const struct pk_catalog *catalog, uint32_t row, struct pk_table *table,
                        struct pmu_error *error)
{
    const struct pk_file_row *rows = catalog->sections[PK_SECTION_ROWS].items;
    return pk_catalog_table(catalog, pk_get(rows[row].table), table, error);
}

/* Copies the set of rows that has row `first`. Those of other CPUs may keep ids from it, so they come too. */
static int copy_rows(struct pk_job *job, const struct pk_catalog *catalog, uint32_t first, const char *name,
                     struct pmu_error *error)
{
    const struct pk_file_row *rows = catalog->sections[PK_SECTION_ROWS].items;
    struct pk_table wanted;
    PK_TRY(table_of_row(catalog, first, &wanted, error));
    size_t others = job->tables.count;
    PK_TRY(pk_job_add_table(job, "other", wanted.architecture, PK_TABLE_CPU, error));
    job->tables.items[others].is_left_out = true;
    PK_TRY(pk_job_add_table(job, name, wanted.architecture, PK_TABLE_CPU, error));
    for (uint32_t i = 0; i < pk_catalog_count(catalog, PK_SECTION_ROWS); i++) {
        struct pk_table table;
        PK_TRY(table_of_row(catalog, i, &table, error));
        if (pk_get(rows[i].set) != pk_get(rows[first].set) ||
            strcmp(table.architecture, wanted.architecture) != 0)
            continue;
        struct pk_job_row row = {.pattern = pk_catalog_string(catalog, rows[i].pattern),
                                 .table = others + (strcmp(table.name, wanted.name) == 0)};
        PK_TRY(pk_job_add_row(job, row, error));
    }
    return 0;
}

static int plan_pattern(struct pk_job *job, const char *name, const char *pattern, struct pmu_error *error)
{
    const char *architecture = pk_architecture_of(pattern);
    PK_TRY(pk_job_add_table(job, name, architecture ? architecture : "other", PK_TABLE_CPU, error));
    return pk_plan_linux_row(job, (struct pk_job_row){.pattern = pattern, .table = job->tables.count - 1},
                             error);
}

int pk_plan_cpu(struct pk_compiler *compiler, const char *name, const char *cpu, struct pmu_error *error)
{
    if (pk_architecture_of(cpu))
        return plan_pattern(&compiler->job, name, cpu, error);
    PK_TRY(load_installed(compiler, error));
    for (size_t i = 0; i < compiler->catalogs.count; i++) {
        const struct pk_catalog *catalog = &compiler->catalogs.items[i];
        for (uint32_t row = 0; row < pk_catalog_count(catalog, PK_SECTION_ROWS); row++) {
            struct pk_table table;
            PK_TRY(table_of_row(catalog, row, &table, error));
            if (pk_compare_names(table.name, cpu) == 0)
                return copy_rows(&compiler->job, catalog, row, name, error);
        }
    }
    const char *id;
    PK_TRY(pk_installed_cpu_id(compiler, cpu, &id, error));
    return id ? plan_pattern(&compiler->job, name, id, error) : PK_NO_SUCH_CPU;
}

int pk_plan_chosen_cpu(struct pk_compiler *compiler, const char *name, struct pmu_error *error)
{
    const char *cpu = compiler->job.options.cpu_id;
    compiler->used_cpu_id = true;
    int status = pk_plan_cpu(compiler, name, cpu, error);
    if (status != PK_NO_SUCH_CPU)
        return status;
    pk_job_report(&compiler->job, PMU_FINDING_NOTE, cpu, 0,
                  "neither a known CPU's name nor shaped like an id; it is taken as an id");
    return plan_pattern(&compiler->job, name, cpu, error);
}
