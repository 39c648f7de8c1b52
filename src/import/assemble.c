#include "import/assemble.h"

#include "import/event_file.h"

#include <stdlib.h>

static const uint32_t not_stored = UINT32_MAX;

const struct pk_item *pk_standards_find(const struct pk_standards *standards, const char *name)
{
    if (!standards->items.items)
        return NULL;
    PK_FOR_EACH_MATCH(index, &standards->by_name, pk_hash_name(pk_span_of(name)))
        if (pk_compare_names(standards->items.items[index]->text[PMU_TEXT_NAME], name) == 0)
            return standards->items.items[index];
    return NULL;
}

int pk_standards_add(struct pk_standards *standards, const struct pk_item *item, struct pmu_error *error)
{
    const char *name = item->text[PMU_TEXT_NAME];
    if (item->reference || pk_standards_find(standards, name))
        return 0;
    if (!pk_push(&standards->items, item) ||
        !pk_index_add(&standards->by_name, pk_hash_name(pk_span_of(name)), standards->items.count - 1))
        return pk_fail_memory(error);
    return 0;
}

void pk_standards_free(struct pk_standards *standards)
{
    free(standards->items.items);
    pk_index_free(&standards->by_name);
    *standards = (struct pk_standards){0};
}

static int store_table(struct pk_assembly *assembly, size_t index, struct pmu_error *error)
{
    const struct pk_job_table *table = &assembly->job->tables.items[index];
    assembly->job->result.cpus += table->kind == PK_TABLE_CPU && !table->is_standard && !table->is_left_out;
    return pk_builder_add_table(assembly->builder, table->name, table->architecture, table->kind,
                                &assembly->stored[index], error);
}

static int store_row(struct pk_assembly *assembly, const struct pk_job_row *row, struct pmu_error *error)
{
    if (assembly->stored[row->table] == not_stored)
        PK_TRY(store_table(assembly, row->table, error));
    int status = pk_builder_add_row(assembly->builder, assembly->job->tables.items[row->table].set,
                                    row->pattern, assembly->stored[row->table], error);
    if (status != 0 && row->line)
        pk_error_prefix(error, "%s:%u", row->file, row->line);
    return status;
}

int pk_assembly_start(struct pk_assembly *assembly, struct pk_job *job, struct pmu_error *error)
{
    *assembly = (struct pk_assembly){.job = job,
                                     .builder = pk_builder_new(),
                                     .stored = pk_arena_new(&job->arena, uint32_t, job->tables.count)};
    if (!assembly->builder || !assembly->stored)
        return pk_fail_memory(error);
    for (size_t i = 0; i < job->tables.count; i++) {
        assembly->stored[i] = not_stored;
        if (!job->tables.items[i].is_left_out)
            PK_TRY(store_table(assembly, i, error));
    }
    for (size_t i = 0; i < job->rows.count; i++)
        PK_TRY(store_row(assembly, &job->rows.items[i], error));
    return 0;
}

static int find_standard(const struct pk_assembly *assembly, const struct pk_input *input, const char *name,
                         const struct pk_item **standard, struct pmu_error *error)
{
    struct pk_job *job = assembly->job;
    const struct pk_job_table *table = &job->tables.items[input->table], *origin = assembly->standard_table;
    *standard = NULL;
    if (origin && origin->set == table->set && strcmp(origin->architecture, table->architecture) == 0)
        *standard = pk_standards_find(&assembly->standards, name);
    if (!*standard && job->resolve)
        PK_TRY(job->resolve(job, input, name, standard, error));
    if (*standard)
        return 0;
    pk_error_set(error, PMU_ERR_UNKNOWN_NAME, "\"ArchStdEvent\": %s has no standard event or metric '%s'",
                 table->architecture, name);
    pk_error_hint(error, "standard events are in the JSON files beside the architecture's mapfile.csv");
    return PMU_ERR_UNKNOWN_NAME;
}

/* Lays an item over a draft. */
static int overlay(struct pk_draft *draft, const struct pk_item *item, struct pmu_error *error)
{
    for (size_t i = 0; i < PK_TEXT_FIELDS; i++)
        if (item->text[i])
            draft->text[i] = item->text[i];
    draft->flags |= item->flags;
    size_t inherited = draft->term_count;
    for (const struct pmu_term *term = item->terms; term < item->terms + item->term_count; term++) {
        struct pmu_term *same = pk_find_term(draft->terms, inherited, term->name);
        if (!same && draft->term_count == PK_MAX_TERMS)
            return pk_fail(error, PMU_ERR_LIMIT, "an event has more than %d terms", PK_MAX_TERMS);
        if (same)
            *same = *term;
        else if (term->value || !inherited)
            draft->terms[draft->term_count++] = *term;
    }
    return 0;
}

static int store_item(struct pk_assembly *assembly, const struct pk_input *input, struct pk_item *item,
                      struct pmu_error *error)
{
    struct pk_job *job = assembly->job;
    struct pk_draft draft;
    memset(&draft, 0, offsetof(struct pk_draft, terms));
    if (item->reference) {
        const struct pk_item *standard;
        PK_TRY(find_standard(assembly, input, item->reference, &standard, error));
        PK_TRY(overlay(&draft, standard, error));
    }
    PK_TRY(overlay(&draft, item, error));
    /* The checks read the item later. */
    memcpy(item->text, draft.text, sizeof item->text);
    item->flags = draft.flags;
    if (assembly->stored[input->table] == not_stored)
        return 0;
    int status = pk_builder_add_entry(assembly->builder, assembly->stored[input->table], &draft, error);
    item->is_duplicate = status == PK_DUPLICATE;
    /* Linux's own files repeat metrics. */
    bool is_noted = !job->options.check && !(draft.flags & PMU_ENTRY_METRIC);
    if (item->is_duplicate)
        pk_job_report(job, is_noted ? PMU_FINDING_NOTE : PMU_FINDING_DUPLICATE, input->path, item->line,
                      "duplicate name %s: only its first definition counts", draft.text[PMU_TEXT_NAME]);
    else if (!job->tables.items[input->table].is_standard)
        ++*(draft.flags & PMU_ENTRY_METRIC ? &job->result.metrics : &job->result.events);
    return status == PK_DUPLICATE ? 0 : status;
}

int pk_assembly_add(struct pk_assembly *assembly, struct pk_input *input, struct pmu_error *error)
{
    struct pk_job *job = assembly->job;
    const struct pk_job_table *table = &job->tables.items[input->table];
    bool is_standard = table->is_standard;
    if (is_standard && table != assembly->standard_table) {
        pk_standards_free(&assembly->standards);
        assembly->standard_table = table;
    }
    for (size_t i = 0; i < input->findings.count; i++) {
        const struct pmu_finding *finding = &input->findings.items[i];
        pk_job_report(job, finding->kind, finding->file, finding->line, "%s", finding->message);
    }
    for (size_t i = 0; i < input->items.count; i++) {
        struct pk_item *item = &input->items.items[i];
        int status = store_item(assembly, input, item, error);
        if (status != 0) {
            pk_error_prefix(error, "%s:%u", input->path, item->line);
            return status;
        }
        if (is_standard)
            PK_TRY(pk_standards_add(&assembly->standards, item, error));
    }
    for (size_t i = 0; i < input->facts.count && !table->is_left_out; i++) {
        const struct pk_fact *fact = &input->facts.items[i];
        PK_TRY(pk_builder_add_fact(assembly->builder, assembly->stored[input->table], fact->pmu, fact->key,
                                   fact->value, error));
    }
    if (!is_standard && !job->options.check)
        pk_input_clear(input);
    return 0;
}

int pk_assembly_finish(struct pk_assembly *assembly, struct pmu_error *error)
{
    void *bytes;
    PK_TRY(pk_builder_finish(assembly->builder, &bytes, &assembly->job->result.size, error));
    assembly->job->result.bytes = bytes;
    return 0;
}

void pk_assembly_free(struct pk_assembly *assembly)
{
    pk_builder_free(assembly->builder);
    pk_standards_free(&assembly->standards);
}
