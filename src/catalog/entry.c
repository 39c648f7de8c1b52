#include "catalog/entry.h"

#include <inttypes.h>

/* The items of a list in the words section, each `width` words long. */
static const pk_u32 *list_items(const struct pk_catalog *catalog, pk_u32 list, uint32_t width,
                                uint32_t *count)
{
    const pk_u32 *words = catalog->sections[PK_SECTION_WORDS].items;
    uint32_t at = pk_get(list), total = pk_catalog_count(catalog, PK_SECTION_WORDS);
    *count = at < total ? pk_get(words[at]) : 0;
    if (!*count || (uint64_t)*count * width > total - at - 1) {
        *count = 0;
        return words;
    }
    return words + at + 1;
}

static const char *record_text(const struct pk_table *table, const struct pk_file_record *record,
                               enum pmu_text which)
{
    const struct pk_catalog *catalog = table->catalog;
    if (which == PMU_TEXT_NAME)
        return pk_catalog_string(catalog, record->name);
    if (which == PMU_TEXT_BRIEF || which == PMU_TEXT_LONG)
        return pk_catalog_text(catalog, PK_SECTION_PROSE,
                               pk_get(which == PMU_TEXT_BRIEF ? record->brief : record->description));
    if (which == PMU_TEXT_PMU || which == PMU_TEXT_COMPAT) {
        if (pk_record_unit(record) >= table->unit_count)
            return NULL;
        const struct pk_file_unit *unit = &table->units[pk_record_unit(record)];
        return pk_catalog_text(catalog, PK_SECTION_STRINGS,
                               pk_get(which == PMU_TEXT_PMU ? unit->pmu : unit->compat));
    }
    uint32_t count;
    const pk_u32 *pair = list_items(catalog, record->texts, 2, &count);
    for (uint32_t i = 0; i < count && i < PK_TEXT_FIELDS; i++, pair += 2)
        if (pk_get(pair[0]) == (uint32_t)which)
            return pk_catalog_text(catalog, PK_SECTION_STRINGS, pk_get(pair[1]));
    return NULL;
}

static const char *alias_text(const struct pk_alias *alias, enum pmu_text which)
{
    switch (which) {
    case PMU_TEXT_NAME:
        return alias->name;
    case PMU_TEXT_PMU:
        return alias->pmu;
    case PMU_TEXT_SCALE_UNIT:
        return alias->scale_unit;
    default:
        return NULL;
    }
}

const char *pmu_entry_text(const struct pmu_entry *entry, enum pmu_text which)
{
    if (!entry->private_record)
        return NULL;
    if (!entry->private_table)
        return alias_text(entry->private_record, which);
    if (which == PMU_TEXT_REPLACES && entry->private_correction)
        return record_text(entry->private_correction_table, entry->private_correction, which);
    return record_text(entry->private_table, entry->private_record, which);
}

unsigned pmu_entry_flags(const struct pmu_entry *entry)
{
    if (!entry->private_record)
        return 0;
    if (!entry->private_table)
        return ((const struct pk_alias *)entry->private_record)->flags;
    return pk_record_flags(entry->private_record) | (entry->private_correction ? PMU_ENTRY_CORRECTION : 0);
}

enum pmu_layer pmu_entry_layer(const struct pmu_entry *entry)
{
    const struct pk_table *table = entry->private_table;
    return table ? table->catalog->layer : PMU_LAYER_KERNEL;
}

const char *pmu_entry_source(const struct pmu_entry *entry)
{
    const struct pk_table *table = entry->private_table;
    if (table)
        return table->catalog->source;
    const struct pk_alias *alias = entry->private_record;
    return alias && alias->is_modelled ? "built-in" : "sysfs";
}

const char *pmu_entry_table(const struct pmu_entry *entry)
{
    const struct pk_table *table = entry->private_table;
    return table ? table->name : NULL;
}

static size_t record_terms(const struct pk_table *table, const struct pk_file_record *record,
                           struct pmu_term *terms)
{
    uint32_t count;
    const pk_u32 *words = list_items(table->catalog, record->terms, 3, &count);
    if (count > PK_MAX_TERMS)
        return 0;
    for (uint32_t i = 0; i < count; i++, words += 3) {
        uint32_t name = pk_get(words[0]);
        terms[i] = (struct pmu_term){pk_catalog_string(table->catalog, pk_put(name & ~PK_TERM_PARAMETER)),
                                     pk_get(words[1]) | (uint64_t)pk_get(words[2]) << 32,
                                     (name & PK_TERM_PARAMETER) != 0};
    }
    return count;
}

/* A correction replaces the encoding, and the vendor's period stays. */
static size_t corrected_terms(const struct pmu_entry *entry, struct pmu_term *terms)
{
    struct pmu_term wrong[PK_MAX_TERMS];
    size_t wrong_count = record_terms(entry->private_table, entry->private_record, wrong);
    size_t count = record_terms(entry->private_correction_table, entry->private_correction, terms);
    for (size_t i = 0; i < wrong_count && count < PK_MAX_TERMS; i++)
        if (strcmp(wrong[i].name, "period") == 0)
            terms[count++] = wrong[i];
    return count;
}

size_t pk_entry_terms(const struct pmu_entry *entry, struct pmu_term *terms)
{
    if (entry->private_correction)
        return corrected_terms(entry, terms);
    if (entry->private_table)
        return record_terms(entry->private_table, entry->private_record, terms);
    const struct pk_alias *alias = entry->private_record;
    for (size_t i = 0; alias && i < alias->term_count; i++)
        terms[i] = alias->terms[i];
    return alias ? alias->term_count : 0;
}

bool pmu_entry_term(const struct pmu_entry *entry, size_t index, struct pmu_term *term)
{
    struct pmu_term terms[PK_MAX_TERMS];
    if (index >= pk_entry_terms(entry, terms))
        return false;
    *term = terms[index];
    return true;
}

void pk_format_terms(const struct pmu_term *terms, size_t count, struct pk_text *text)
{
    for (size_t i = 0; i < count; i++) {
        const char *comma = i ? "," : "";
        if (terms[i].is_parameter)
            pk_text_printf(text, "%s%s=?", comma, terms[i].name);
        else if (strcmp(terms[i].name, "period") == 0)
            pk_text_printf(text, "%speriod=%" PRIu64, comma, terms[i].value);
        else
            pk_text_printf(text, "%s%s=%#" PRIx64, comma, terms[i].name, terms[i].value);
    }
}

size_t pmu_entry_format_terms(const struct pmu_entry *entry, char *buffer, size_t size)
{
    struct pmu_term terms[PK_MAX_TERMS];
    struct pk_text text = pk_text_start(buffer, size);
    pk_format_terms(terms, pk_entry_terms(entry, terms), &text);
    return text.length;
}

double pmu_entry_scale(const struct pmu_entry *entry, const char **unit)
{
    const char *text = pmu_entry_text(entry, PMU_TEXT_SCALE_UNIT), *rest = "";
    double factor = 1;
    if (text && (pk_is_digit(*text) || *text == '.'))
        factor = pk_strtod(text, &rest);
    else if (text)
        rest = text;
    if (unit)
        *unit = rest + strspn(rest, " ");
    return factor;
}
