#include "catalog/catalog.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

const size_t pk_section_item_size[PK_SECTIONS] = {
    [PK_SECTION_ROWS] = sizeof(struct pk_file_row),
    [PK_SECTION_TABLES] = sizeof(struct pk_file_table),
    [PK_SECTION_UNITS] = sizeof(struct pk_file_unit),
    [PK_SECTION_FACTS] = sizeof(struct pk_file_fact),
    [PK_SECTION_SLOTS] = sizeof(pk_u32),
    [PK_SECTION_RECORDS] = sizeof(struct pk_file_record),
    [PK_SECTION_WORDS] = sizeof(pk_u32),
    [PK_SECTION_STRINGS] = 1,
    [PK_SECTION_PROSE] = 1,
};

static int damaged(const struct pk_catalog *catalog, const char *cause, struct pmu_error *error)
{
    pk_error_set(error, PMU_ERR_FORMAT, "%s: %s", catalog->source, cause);
    pk_error_hint(error, "make the catalog again with `pmu compile`");
    return PMU_ERR_FORMAT;
}

int pk_catalog_use(struct pk_catalog *catalog, const void *bytes, size_t size, const char *source,
                   enum pmu_layer layer, struct pmu_error *error)
{
    *catalog = (struct pk_catalog){.source = source, .layer = layer, .size = size};
    const struct pk_file_header *header = bytes;
    if (size < sizeof *header || memcmp(header->magic, PK_CATALOG_MAGIC, sizeof header->magic) != 0)
        return damaged(catalog, "not a pmukit catalog", error);
    if (pk_get(header->version) != PK_CATALOG_VERSION)
        return pk_fail(error, PMU_ERR_FORMAT, "%s: catalog format %u needs a newer pmukit; this one reads %d",
                       source, pk_get(header->version), PK_CATALOG_VERSION);
    if (pk_get(header->size) != size)
        return damaged(catalog, "the catalog is cut short or has grown", error);
    for (int i = 0; i < PK_SECTIONS; i++) {
        uint32_t offset = pk_get(header->sections[i].first), count = pk_get(header->sections[i].count);
        if (offset + (uint64_t)count * pk_section_item_size[i] > size)
            return damaged(catalog, "a section lies outside the catalog", error);
        const char *items = (const char *)bytes + offset;
        if (i >= PK_SECTION_STRINGS && count && items[count - 1] != '\0')
            return damaged(catalog, "the catalog's last string has no end", error);
        catalog->sections[i].items = items;
        catalog->sections[i].count = count;
    }
    return 0;
}

static int map_file(struct pk_catalog *catalog, int file, struct pmu_error *error)
{
    struct stat file_status;
    if (fstat(file, &file_status) != 0)
        return pk_fail_errno(error, "%s", catalog->source);
    if (!S_ISREG(file_status.st_mode) || file_status.st_size == 0 || file_status.st_size > UINT32_MAX)
        return damaged(catalog, "not a pmukit catalog", error);
    size_t size = (size_t)file_status.st_size;
    void *mapping = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (mapping == MAP_FAILED)
        return pk_fail_errno(error, "%s", catalog->source);
    int status = pk_catalog_use(catalog, mapping, size, catalog->source, catalog->layer, error);
    catalog->mapping = mapping;
    if (status != 0)
        pk_catalog_close(catalog);
    return status;
}

int pk_catalog_map(struct pk_catalog *catalog, const char *path, enum pmu_layer layer,
                   struct pmu_error *error)
{
    *catalog = (struct pk_catalog){.source = path, .layer = layer};
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return pk_fail_errno(error, "%s", path);
    int status = map_file(catalog, file, error);
    close(file);
    return status;
}

void pk_catalog_close(struct pk_catalog *catalog)
{
    if (catalog->mapping)
        munmap(catalog->mapping, catalog->size);
    catalog->mapping = NULL;
}

/* NULL for a range that leaves its section. */
static const void *range_items(const struct pk_catalog *catalog, enum pk_section section,
                               struct pk_file_range range, uint32_t *count)
{
    uint32_t first = pk_get(range.first);
    bool inside = (uint64_t)first + pk_get(range.count) <= pk_catalog_count(catalog, section);
    *count = inside ? pk_get(range.count) : 0;
    return inside ? (const char *)catalog->sections[section].items + first * pk_section_item_size[section]
                  : NULL;
}

static const struct pk_file_table *stored_table(const struct pk_catalog *catalog, uint32_t index)
{
    return (const struct pk_file_table *)catalog->sections[PK_SECTION_TABLES].items + index;
}

enum pk_table_kind pk_catalog_table_kind(const struct pk_catalog *catalog, uint32_t index)
{
    return (enum pk_table_kind)pk_get(stored_table(catalog, index)->kind);
}

int pk_catalog_table(const struct pk_catalog *catalog, uint32_t index, struct pk_table *table,
                     struct pmu_error *error)
{
    if (index >= pk_catalog_count(catalog, PK_SECTION_TABLES))
        return damaged(catalog, "a CPU leads to a table that the catalog lacks", error);
    const struct pk_file_table *stored = stored_table(catalog, index);
    *table = (struct pk_table){
        .catalog = catalog,
        .name = pk_catalog_string(catalog, stored->name),
        .architecture = pk_catalog_string(catalog, stored->architecture),
        .kind = pk_catalog_table_kind(catalog, index),
        .first_record = pk_get(stored->records.first),
        .event_count = pk_get(stored->events),
        .correction_count = pk_get(stored->corrections),
    };
    table->units = range_items(catalog, PK_SECTION_UNITS, stored->units, &table->unit_count);
    table->records = range_items(catalog, PK_SECTION_RECORDS, stored->records, &table->record_count);
    table->slots = range_items(catalog, PK_SECTION_SLOTS, stored->slots, &table->slot_count);
    if (!table->units || !table->records || !table->slots || table->unit_count > PK_MAX_TABLE_UNITS ||
        (uint64_t)table->event_count + table->correction_count > table->record_count)
        return damaged(catalog, "a table lies outside the catalog", error);
    return 0;
}

const struct pk_file_row *pk_catalog_next_match(const struct pk_catalog *catalog, struct pk_cpu_id *id,
                                                uint32_t *cursor)
{
    const struct pk_file_row *rows = catalog->sections[PK_SECTION_ROWS].items;
    uint32_t count = pk_catalog_count(catalog, PK_SECTION_ROWS);
    while (*cursor < count && !id->out_of_memory) {
        const struct pk_file_row *row = &rows[(*cursor)++];
        if (!pk_row_matches(row, pk_catalog_string(catalog, row->pattern), id))
            continue;
        while (*cursor < count && pk_get(rows[*cursor].set) == pk_get(row->set))
            ++*cursor;
        return row;
    }
    return NULL;
}

const struct pk_file_record *pk_unit_events(const struct pk_table *table, uint32_t unit, uint32_t *count)
{
    return range_items(table->catalog, PK_SECTION_RECORDS, table->units[unit].events, count);
}

/* The first fact whose key is not below `key`, and how many there are from it on. */
static const struct pk_file_fact *facts_from(const struct pk_table *table, uint32_t unit, const char *key,
                                             uint32_t *count)
{
    const struct pk_file_fact *facts =
        range_items(table->catalog, PK_SECTION_FACTS, table->units[unit].facts, count);
    uint32_t low = 0, high = *count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (strcmp(pk_catalog_string(table->catalog, facts[middle].key), key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *count -= low;
    return *count ? facts + low : NULL;
}

const struct pk_file_fact *pk_unit_facts(const struct pk_table *table, uint32_t unit, const char *prefix,
                                         uint32_t *count)
{
    uint32_t left;
    const struct pk_file_fact *facts = facts_from(table, unit, prefix, &left);
    for (*count = 0; *count < left; ++*count)
        if (!pk_starts_with(pk_catalog_string(table->catalog, facts[*count].key), prefix))
            break;
    return facts;
}

const char *pk_unit_fact(const struct pk_table *table, uint32_t unit, const char *key)
{
    uint32_t left;
    const struct pk_file_fact *fact = facts_from(table, unit, key, &left);
    if (!fact || strcmp(pk_catalog_string(table->catalog, fact->key), key) != 0)
        return NULL;
    return pk_catalog_string(table->catalog, fact->value);
}
