/* Sorts and indexes a builder's tables, and lays them out as a file. */
#include "catalog/catalog.h"
#include "catalog/draft.h"

#include <stdlib.h>

struct layout {
    struct pk_pool *strings;
    char *sections[PK_SECTIONS];
    uint32_t used[PK_SECTIONS];
};

static uint32_t slots_for(size_t records)
{
    return (uint32_t)(records ? records * 3 + 1 : 0);
}

/* Takes the next `count` items of a section. */
static void *take(struct layout *layout, enum pk_section section, size_t count, struct pk_file_range *range)
{
    uint32_t first = layout->used[section];
    layout->used[section] += (uint32_t)count;
    *range = (struct pk_file_range){pk_put(first), pk_put((uint32_t)count)};
    return layout->sections[section] + first * pk_section_item_size[section];
}

/* Adds item `index`, which follows the range's last, to the range. */
static void extend(struct pk_file_range *range, uint32_t index)
{
    uint32_t count = pk_get(range->count);
    *range = (struct pk_file_range){pk_put(index - count), pk_put(count + 1)};
}

static int compare_records(const void *left_item, const void *right_item, void *strings)
{
    const struct pk_file_record *left = left_item, *right = right_item;
    if (pk_record_class(left) != pk_record_class(right))
        return (int)pk_record_class(left) - (int)pk_record_class(right);
    if (pk_record_unit(left) != pk_record_unit(right))
        return (int)pk_record_unit(left) - (int)pk_record_unit(right);
    return strcmp(pk_pool_string(strings, pk_get(left->name)), pk_pool_string(strings, pk_get(right->name)));
}

static int compare_facts(const void *left_item, const void *right_item, void *strings)
{
    const struct pk_draft_fact *left = left_item, *right = right_item;
    if (left->unit != right->unit)
        return (int)left->unit - (int)right->unit;
    return strcmp(pk_pool_string(strings, left->key), pk_pool_string(strings, right->key));
}

static void lay_out_records(struct layout *layout, struct pk_draft_table *table)
{
    size_t count = table->records.count;
    uint32_t slot_count = slots_for(count), classes[PK_CLASS_METRIC + 1] = {0};
    struct pk_file_record *records = take(layout, PK_SECTION_RECORDS, count, &table->stored.records);
    pk_u32 *slots = take(layout, PK_SECTION_SLOTS, slot_count, &table->stored.slots);
    if (count)
        qsort_r(table->records.items, count, sizeof *records, compare_records, layout->strings);
    for (uint32_t i = 0; i < count; i++) {
        records[i] = table->records.items[i];
        classes[pk_record_class(&records[i])]++;
        if (pk_record_class(&records[i]) == PK_CLASS_EVENT)
            extend(&table->units.items[pk_record_unit(&records[i])].events,
                   pk_get(table->stored.records.first) + i);
        uint32_t hash = pk_hash_name(pk_span_of(pk_pool_string(layout->strings, pk_get(records[i].name))));
        uint32_t at = pk_first_slot(hash, slot_count);
        while (pk_get(slots[at]))
            at = at + 1 == slot_count ? 0 : at + 1;
        slots[at] = pk_put(hash << 24 | (i + 1));
    }
    table->stored.events = pk_put(classes[PK_CLASS_EVENT]);
    table->stored.corrections = pk_put(classes[PK_CLASS_CORRECTION]);
}

static void lay_out_facts(struct layout *layout, struct pk_draft_table *table)
{
    struct pk_file_range range;
    struct pk_file_fact *facts = take(layout, PK_SECTION_FACTS, table->facts.count, &range);
    if (table->facts.count)
        qsort_r(table->facts.items, table->facts.count, sizeof *table->facts.items, compare_facts,
                layout->strings);
    for (uint32_t i = 0; i < table->facts.count; i++) {
        const struct pk_draft_fact *fact = &table->facts.items[i];
        facts[i] = (struct pk_file_fact){pk_put(fact->key), pk_put(fact->value)};
        extend(&table->units.items[fact->unit].facts, pk_get(range.first) + i);
    }
}

static struct pk_file_range append(struct layout *layout, enum pk_section section, const void *items,
                                   size_t count)
{
    struct pk_file_range range;
    void *place = take(layout, section, count, &range);
    if (count)
        memcpy(place, items, count * pk_section_item_size[section]);
    return range;
}

static void count_items(const struct pk_builder *builder, size_t *counts)
{
    counts[PK_SECTION_ROWS] = builder->rows.count;
    counts[PK_SECTION_TABLES] = builder->tables.count;
    counts[PK_SECTION_WORDS] = builder->words.bytes.count / sizeof(pk_u32);
    counts[PK_SECTION_STRINGS] = builder->strings.bytes.count;
    counts[PK_SECTION_PROSE] = builder->prose.bytes.count;
    for (size_t i = 0; i < builder->tables.count; i++) {
        const struct pk_draft_table *table = &builder->tables.items[i];
        counts[PK_SECTION_UNITS] += table->units.count;
        counts[PK_SECTION_FACTS] += table->facts.count;
        counts[PK_SECTION_RECORDS] += table->records.count;
        counts[PK_SECTION_SLOTS] += slots_for(table->records.count);
    }
}

int pk_builder_finish(struct pk_builder *builder, void **bytes, size_t *size, struct pmu_error *error)
{
    size_t counts[PK_SECTIONS] = {0};
    count_items(builder, counts);
    struct pk_file_header header = {.version = pk_put(PK_CATALOG_VERSION)};
    memcpy(header.magic, PK_CATALOG_MAGIC, sizeof header.magic);
    uint64_t total = sizeof header;
    for (int i = 0; i < PK_SECTIONS; i++) {
        header.sections[i] = (struct pk_file_range){pk_put((uint32_t)total), pk_put((uint32_t)counts[i])};
        total += (uint64_t)counts[i] * pk_section_item_size[i];
    }
    if (total > INT32_MAX)
        return pk_fail(error, PMU_ERR_LIMIT, "the catalog would be larger than 2 GiB");
    header.size = pk_put((uint32_t)total);
    char *file = calloc(1, (size_t)total);
    if (!file)
        return pk_fail_memory(error);
    memcpy(file, &header, sizeof header);

    struct layout layout = {.strings = &builder->strings};
    for (int i = 0; i < PK_SECTIONS; i++)
        layout.sections[i] = file + pk_get(header.sections[i].first);
    for (size_t i = 0; i < builder->tables.count; i++) {
        struct pk_draft_table *table = &builder->tables.items[i];
        lay_out_records(&layout, table);
        lay_out_facts(&layout, table);
        table->stored.units = append(&layout, PK_SECTION_UNITS, table->units.items, table->units.count);
        append(&layout, PK_SECTION_TABLES, &table->stored, 1);
    }
    append(&layout, PK_SECTION_ROWS, builder->rows.items, counts[PK_SECTION_ROWS]);
    append(&layout, PK_SECTION_WORDS, builder->words.bytes.items, counts[PK_SECTION_WORDS]);
    append(&layout, PK_SECTION_STRINGS, builder->strings.bytes.items, counts[PK_SECTION_STRINGS]);
    append(&layout, PK_SECTION_PROSE, builder->prose.bytes.items, counts[PK_SECTION_PROSE]);
    *bytes = file;
    *size = (size_t)total;
    return 0;
}
