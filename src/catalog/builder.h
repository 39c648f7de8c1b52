/*
 * Writing a catalog. Importers add tables, their entries and facts, and the mapfile rows that lead to them.
 * The same calls in the same order give the same bytes on any host. One thread at a time.
 */
#ifndef PK_CATALOG_BUILDER_H
#define PK_CATALOG_BUILDER_H

#include "catalog/format.h"

#include <pmukit/entry.h>

struct pk_builder;

/* An event, or with PMU_ENTRY_METRIC a metric. The builder copies everything. */
struct pk_draft {
    const char *text[PK_TEXT_FIELDS]; /* by enum pmu_text; NULL and "" are absent. The name is required. */
    unsigned flags;                   /* enum pmu_entry_flag */
    size_t term_count;
    struct pmu_term terms[PK_MAX_TERMS]; /* "period" is the default sampling period */
};

/* Returns NULL when memory runs out. */
struct pk_builder *pk_builder_new(void);
void pk_builder_free(struct pk_builder *builder);

/*
 * Starts a table: `name` is its folder's last part ("emag"), `architecture` its top folder ("arm64").
 * Where several tables apply to a machine, the one that was started first wins.
 */
int pk_builder_add_table(struct pk_builder *builder, const char *name, const char *architecture,
                         enum pk_table_kind kind, uint32_t *table, struct pmu_error *error);

/*
 * Adds a mapfile row. Within one `set`, only the first row that matches a CPU applies. Add a set's rows
 * together. The table's architecture says how `pattern` is read; a bad one is PMU_ERR_SYNTAX.
 */
int pk_builder_add_row(struct pk_builder *builder, uint32_t set, const char *pattern, uint32_t table,
                       struct pmu_error *error);

/*
 * Adds an entry to any table, in any order. An event's name is put in lower case. Of two with the same name,
 * PMU and Compat the first stays, and the call returns PK_DUPLICATE.
 */
enum {
    PK_DUPLICATE = 1
};
int pk_builder_add_entry(struct pk_builder *builder, uint32_t table, const struct pk_draft *draft,
                         struct pmu_error *error);

/* `pmu` may be NULL. Of two facts with the same PMU and key the first stays. */
int pk_builder_add_fact(struct pk_builder *builder, uint32_t table, const char *pmu, const char *key,
                        const char *value, struct pmu_error *error);

/* Makes the file's bytes, which the caller frees. Only pk_builder_free may follow. */
int pk_builder_finish(struct pk_builder *builder, void **bytes, size_t *size, struct pmu_error *error);

#endif
