/* Reading a catalog. Nothing in the file is trusted: what lies outside its section reads as absent. */
#ifndef PK_CATALOG_CATALOG_H
#define PK_CATALOG_CATALOG_H

#include "base/text.h"
#include "catalog/cpu_pattern.h"
#include "catalog/format.h"

struct pk_catalog {
    const char *source; /* for messages; the caller keeps it alive */
    enum pmu_layer layer;
    void *mapping; /* NULL where the bytes are the caller's */
    size_t size;
    struct {
        const void *items;
        uint32_t count;
    } sections[PK_SECTIONS];
};

/* A table whose ranges have been checked. Entries point to it, so it must stay where it is. */
struct pk_table {
    const struct pk_catalog *catalog;
    const char *name, *architecture;
    enum pk_table_kind kind;
    const struct pk_file_unit *units;
    const struct pk_file_record *records; /* events, then corrections, then metrics */
    const pk_u32 *slots;
    uint32_t first_record; /* in the section */
    uint32_t unit_count, record_count, slot_count, event_count, correction_count;
};

int pk_catalog_map(struct pk_catalog *catalog, const char *path, enum pmu_layer layer,
                   struct pmu_error *error);
int pk_catalog_use(struct pk_catalog *catalog, const void *bytes, size_t size, const char *source,
                   enum pmu_layer layer, struct pmu_error *error);
void pk_catalog_close(struct pk_catalog *catalog);

/* NULL for an absent string. */
static inline const char *pk_catalog_text(const struct pk_catalog *catalog, enum pk_section section,
                                          uint32_t offset)
{
    bool present = offset && offset < catalog->sections[section].count;
    return present ? (const char *)catalog->sections[section].items + offset : NULL;
}

/* "" for an absent string. */
static inline const char *pk_catalog_string(const struct pk_catalog *catalog, pk_u32 offset)
{
    const char *text = pk_catalog_text(catalog, PK_SECTION_STRINGS, pk_get(offset));
    return text ? text : "";
}

static inline uint32_t pk_catalog_count(const struct pk_catalog *catalog, enum pk_section section)
{
    return catalog->sections[section].count;
}

int pk_catalog_table(const struct pk_catalog *catalog, uint32_t index, struct pk_table *table,
                     struct pmu_error *error);

/* A table's kind, without the cost of checking it. `index` must be in range. */
enum pk_table_kind pk_catalog_table_kind(const struct pk_catalog *catalog, uint32_t index);

/* Gets the next row that applies to `id`: the first match of each set. Start with `*cursor` 0. */
const struct pk_file_row *pk_catalog_next_match(const struct pk_catalog *catalog, struct pk_cpu_id *id,
                                                uint32_t *cursor);

/* A name with its hash, to look up in any number of tables. */
struct pk_key {
    struct pk_span name;
    uint32_t hash;
};

static inline struct pk_key pk_key_of(struct pk_span name)
{
    return (struct pk_key){name, pk_hash_name(name)};
}

static inline bool pk_record_is_named(const struct pk_table *table, const struct pk_file_record *record,
                                      struct pk_span name)
{
    const char *strings = table->catalog->sections[PK_SECTION_STRINGS].items;
    uint32_t offset = pk_get(record->name), size = pk_catalog_count(table->catalog, PK_SECTION_STRINGS);
    return offset < size && name.length < size - offset && !strings[offset + name.length] &&
           pk_spans_match(name, (struct pk_span){strings + offset, name.length});
}

/* Gets the next record of any kind with that name, or NULL. Start with `*cursor` 0. */
static inline const struct pk_file_record *pk_table_find(const struct pk_table *table,
                                                         const struct pk_key *key, uint32_t *cursor)
{
    const uint32_t count = table->slot_count, start = pk_first_slot(key->hash, count);
    for (uint32_t step = *cursor; step < count; step++) {
        uint32_t at = start + step, slot = pk_get(table->slots[at < count ? at : at - count]);
        if (!slot)
            break;
        uint32_t index = (slot & 0xffffff) - 1;
        if (slot >> 24 == (key->hash & 0xff) && index < table->record_count &&
            pk_record_is_named(table, &table->records[index], key->name)) {
            *cursor = step + 1;
            return &table->records[index];
        }
    }
    return NULL;
}

/* The events of one unit: `*count` records from the one returned. */
const struct pk_file_record *pk_unit_events(const struct pk_table *table, uint32_t unit, uint32_t *count);

/* The facts of one unit whose keys start with `prefix`. */
const struct pk_file_fact *pk_unit_facts(const struct pk_table *table, uint32_t unit, const char *prefix,
                                         uint32_t *count);

/* NULL where the unit lacks it. */
const char *pk_unit_fact(const struct pk_table *table, uint32_t unit, const char *key);

static inline unsigned pk_record_flags(const struct pk_file_record *record)
{
    return pk_get(record->flags_and_unit) & 0xffff;
}

/* May be out of range in a damaged file. */
static inline uint32_t pk_record_unit(const struct pk_file_record *record)
{
    return pk_get(record->flags_and_unit) >> 16;
}

#endif
