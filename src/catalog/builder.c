#include "base/pattern.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "catalog/cpu_pattern.h"
#include "catalog/draft.h"

#include <stdlib.h>

enum {
    MAX_ROWS = 4096
};

struct pk_builder *pk_builder_new(void)
{
    return calloc(1, sizeof(struct pk_builder));
}

void pk_builder_free(struct pk_builder *builder)
{
    if (!builder)
        return;
    for (size_t i = 0; i < builder->tables.count; i++) {
        struct pk_draft_table *table = &builder->tables.items[i];
        free(table->units.items);
        free(table->records.items);
        free(table->facts.items);
        pk_index_free(&table->unit_index);
        pk_index_free(&table->record_index);
        pk_index_free(&table->fact_index);
    }
    free(builder->tables.items);
    free(builder->rows.items);
    pk_pool_free(&builder->strings);
    pk_pool_free(&builder->prose);
    pk_pool_free(&builder->words);
    free(builder);
}

static pk_u32 intern(struct pk_builder *builder, const char *text)
{
    return pk_put(pk_pool_add_string(&builder->strings, text));
}

static int check_pools(const struct pk_builder *builder, struct pmu_error *error)
{
    return builder->strings.failed || builder->prose.failed || builder->words.failed ? pk_fail_memory(error)
                                                                                     : 0;
}

int pk_builder_add_table(struct pk_builder *builder, const char *name, const char *architecture,
                         enum pk_table_kind kind, uint32_t *table, struct pmu_error *error)
{
    /* One by one: the order in which a compiler evaluates initialisers must not shape the file. */
    struct pk_draft_table added = {.stored.kind = pk_put(kind)};
    added.stored.name = intern(builder, name);
    added.stored.architecture = intern(builder, architecture);
    *table = (uint32_t)builder->tables.count;
    return pk_push(&builder->tables, added) ? check_pools(builder, error) : pk_fail_memory(error);
}

static bool is_shadowed(const struct pk_builder *builder, uint32_t set, const char *example)
{
    struct pk_cpu_id id = pk_cpu_id_parse(example);
    for (size_t i = builder->rows.count; i-- && pk_get(builder->rows.items[i].set) == set;) {
        const struct pk_file_row *row = &builder->rows.items[i];
        if (pk_row_matches(row, pk_pool_string(&builder->strings, pk_get(row->pattern)), &id))
            return true;
    }
    return false;
}

int pk_builder_add_row(struct pk_builder *builder, uint32_t set, const char *pattern, uint32_t table,
                       struct pmu_error *error)
{
    if (builder->rows.count == MAX_ROWS)
        return pk_fail(error, PMU_ERR_LIMIT, "more than %d mapfile rows", MAX_ROWS);
    struct pk_file_row row = {.set = pk_put(set), .table = pk_put(table)};
    uint32_t architecture = pk_get(builder->tables.items[table].stored.architecture);
    PK_TRY(pk_row_index(&row, pk_pool_string(&builder->strings, architecture), pattern, error));
    row.pattern = intern(builder, pattern);
    char example[PK_MAX_CPU_ID];
    for (unsigned nth = 0; !pk_get(row.example) && pk_row_example(&row, pattern, nth, example); nth++)
        if (!is_shadowed(builder, set, example))
            row.example = intern(builder, example);
    return pk_push(&builder->rows, row) ? check_pools(builder, error) : pk_fail_memory(error);
}

static int find_unit(struct pk_builder *builder, struct pk_draft_table *table, const char *pmu,
                     const char *compat, uint32_t *index, struct pmu_error *error)
{
    struct pk_file_unit unit = {.pmu = intern(builder, pmu)};
    unit.compat = intern(builder, compat);
    uint32_t hash = pk_hash_bytes(&unit, sizeof unit);
    PK_FOR_EACH_MATCH(known, &table->unit_index, hash) {
        *index = (uint32_t)known;
        if (memcmp(&table->units.items[known], &unit, sizeof unit) == 0)
            return 0;
    }
    if (table->units.count == PK_MAX_TABLE_UNITS)
        return pk_fail(error, PMU_ERR_LIMIT, "one CPU has more than %d kinds of PMU", PK_MAX_TABLE_UNITS);
    if (compat) {
        regex_t regex;
        PK_TRY(pk_regex_compile(&regex, compat, error));
        regfree(&regex);
    }
    *index = (uint32_t)table->units.count;
    return pk_push(&table->units, unit) && pk_index_add(&table->unit_index, hash, *index)
               ? 0
               : pk_fail_memory(error);
}

static pk_u32 add_list(struct pk_builder *builder, pk_u32 *list, size_t count, size_t width)
{
    list[0] = pk_put((uint32_t)count);
    uint32_t offset = count ? pk_pool_add(&builder->words, list, (1 + count * width) * sizeof *list) : 0;
    return pk_put(offset / sizeof *list);
}

static pk_u32 add_terms(struct pk_builder *builder, const struct pk_draft *draft)
{
    pk_u32 list[1 + 3 * PK_MAX_TERMS], *next = list + 1;
    for (size_t i = 0; i < draft->term_count; i++) {
        const struct pmu_term *term = &draft->terms[i];
        *next++ = pk_put(pk_get(intern(builder, term->name)) | (term->is_parameter ? PK_TERM_PARAMETER : 0));
        *next++ = pk_put((uint32_t)term->value);
        *next++ = pk_put((uint32_t)(term->value >> 32));
    }
    return add_list(builder, list, draft->term_count, 3);
}

static pk_u32 add_texts(struct pk_builder *builder, const struct pk_draft *draft)
{
    pk_u32 list[1 + 2 * PK_TEXT_FIELDS];
    size_t count = 0;
    for (uint32_t which = PMU_TEXT_TOPIC; which < PK_TEXT_FIELDS; which++) {
        if (!draft->text[which] || !draft->text[which][0])
            continue;
        list[1 + 2 * count] = pk_put(which);
        list[2 + 2 * count++] = intern(builder, draft->text[which]);
    }
    return add_list(builder, list, count, 2);
}

static bool is_duplicate(const struct pk_builder *builder, const struct pk_draft_table *table,
                         const struct pk_file_record *record, struct pk_span name, uint32_t hash)
{
    PK_FOR_EACH_MATCH(index, &table->record_index, hash) {
        const struct pk_file_record *known = &table->records.items[index];
        if (pk_record_unit(known) == pk_record_unit(record) &&
            pk_record_class(known) == pk_record_class(record) &&
            pk_span_is(name, pk_pool_string(&builder->strings, pk_get(known->name))))
            return true;
    }
    return false;
}

int pk_builder_add_entry(struct pk_builder *builder, uint32_t table_index, const struct pk_draft *draft,
                         struct pmu_error *error)
{
    struct pk_draft_table *table = &builder->tables.items[table_index];
    struct pk_span name = pk_span_of(draft->text[PMU_TEXT_NAME]);
    if (name.length >= PK_MAX_NAME)
        return pk_fail(error, PMU_ERR_LIMIT, "a name is longer than %d bytes", PK_MAX_NAME - 1);
    if (table->records.count == PK_MAX_TABLE_ENTRIES)
        return pk_fail(error, PMU_ERR_LIMIT, "one CPU has more than %d entries", PK_MAX_TABLE_ENTRIES);
    uint32_t unit;
    PK_TRY(find_unit(builder, table, draft->text[PMU_TEXT_PMU], draft->text[PMU_TEXT_COMPAT], &unit, error));
    struct pk_file_record record = {.flags_and_unit = pk_put((draft->flags & 0xffff) | unit << 16)};
    uint32_t hash = pk_hash_name(name) + unit;
    if (is_duplicate(builder, table, &record, name, hash))
        return PK_DUPLICATE;

    char lower[PK_MAX_NAME];
    for (size_t i = 0; i <= name.length; i++)
        lower[i] = pk_lower(name.text[i]);
    record.name = intern(builder, draft->flags & PMU_ENTRY_METRIC ? name.text : lower);
    record.terms = add_terms(builder, draft);
    record.texts = add_texts(builder, draft);
    uint32_t brief = pk_pool_add_string(&builder->prose, draft->text[PMU_TEXT_BRIEF]);
    uint32_t description = pk_pool_add_string(&builder->prose, draft->text[PMU_TEXT_LONG]);
    record.brief = pk_put(brief ? brief : description);
    record.description = pk_put(brief && brief != description ? description : 0);
    if (!pk_push(&table->records, record) ||
        !pk_index_add(&table->record_index, hash, table->records.count - 1))
        return pk_fail_memory(error);
    return check_pools(builder, error);
}

int pk_builder_add_fact(struct pk_builder *builder, uint32_t table_index, const char *pmu, const char *key,
                        const char *value, struct pmu_error *error)
{
    struct pk_draft_table *table = &builder->tables.items[table_index];
    struct pk_draft_fact fact = {.key = pk_get(intern(builder, key))};
    PK_TRY(find_unit(builder, table, pmu, NULL, &fact.unit, error));
    uint32_t hash = pk_hash_bytes(&fact, sizeof fact);
    PK_FOR_EACH_MATCH(known, &table->fact_index, hash)
        if (table->facts.items[known].unit == fact.unit && table->facts.items[known].key == fact.key)
            return 0;
    fact.value = pk_get(intern(builder, value));
    if (!pk_push(&table->facts, fact) || !pk_index_add(&table->fact_index, hash, table->facts.count - 1))
        return pk_fail_memory(error);
    return check_pools(builder, error);
}
