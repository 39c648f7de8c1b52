/* What is behind a struct pmu_entry: a catalog's record, or an alias that the kernel offers. */
#ifndef PK_CATALOG_ENTRY_H
#define PK_CATALOG_ENTRY_H

#include "catalog/catalog.h"

struct pk_alias {
    const char *name, *pmu, *scale_unit;
    const char *problem; /* why its files cannot be used, or NULL */
    bool is_modelled;
    unsigned flags;
    size_t term_count;
    const struct pmu_term *terms;
};

static inline struct pmu_entry pk_entry_of_record(const struct pk_table *table,
                                                  const struct pk_file_record *record)
{
    return (struct pmu_entry){.private_table = table, .private_record = record};
}

static inline struct pmu_entry pk_entry_of_alias(const struct pk_alias *alias)
{
    return (struct pmu_entry){.private_record = alias};
}

/* Gets all terms into an array of PK_MAX_TERMS, and returns how many there are. */
size_t pk_entry_terms(const struct pmu_entry *entry, struct pmu_term *terms);

/* Writes terms as pmu_entry_format_terms does. */
void pk_format_terms(const struct pmu_term *terms, size_t count, struct pk_text *text);

#endif
