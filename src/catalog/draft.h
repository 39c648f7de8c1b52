/* A catalog between the importers' calls (builder.c) and its file (layout.c). */
#ifndef PK_CATALOG_DRAFT_H
#define PK_CATALOG_DRAFT_H

#include "catalog/builder.h"
#include "catalog/pool.h"

struct pk_draft_fact {
    uint32_t unit, key, value;
};

struct pk_draft_table {
    struct pk_file_table stored;
    PK_VECTOR(struct pk_file_unit) units;
    PK_VECTOR(struct pk_file_record) records;
    PK_VECTOR(struct pk_draft_fact) facts;
    struct pk_index unit_index, record_index, fact_index;
};

struct pk_builder {
    struct pk_pool strings, prose, words;
    PK_VECTOR(struct pk_file_row) rows;
    PK_VECTOR(struct pk_draft_table) tables;
};

/* Records are stored in this order. */
enum pk_record_class {
    PK_CLASS_EVENT,
    PK_CLASS_CORRECTION,
    PK_CLASS_METRIC
};

static inline enum pk_record_class pk_record_class(const struct pk_file_record *record)
{
    uint32_t flags = pk_get(record->flags_and_unit);
    if (flags & PMU_ENTRY_METRIC)
        return PK_CLASS_METRIC;
    return flags & PMU_ENTRY_CORRECTION ? PK_CLASS_CORRECTION : PK_CLASS_EVENT;
}

#endif
