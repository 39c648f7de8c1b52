/* Mapfile patterns: indexing them when a catalog is written, and matching CPU ids against them. */
#ifndef PK_CATALOG_CPU_PATTERN_H
#define PK_CATALOG_CPU_PATTERN_H

#include "base/error.h"
#include "catalog/format.h"

enum {
    PK_MAX_CPU_ID = 128
};

/* An id, taken apart once for any number of rows. */
struct pk_cpu_id {
    const char *text;
    enum pk_architecture architecture; /* from the look of the id */
    uint32_t midr;
    size_t family_length; /* of an x86 id's "Vendor-family-"; 0 for other ids */
    size_t model_length;  /* of its "Vendor-family-model" */
    unsigned model, stepping;
    bool out_of_memory; /* a pattern could not be tried on it */
};

struct pk_cpu_id pk_cpu_id_parse(const char *text);

/* From a folder's name, such as "arm64". */
enum pk_architecture pk_architecture_named(const char *name);

static inline bool pk_architectures_differ(enum pk_architecture one, enum pk_architecture other)
{
    return one != PK_ARCH_UNKNOWN && other != PK_ARCH_UNKNOWN && one != other;
}

bool pk_row_matches(const struct pk_file_row *row, const char *pattern, struct pk_cpu_id *id);

/* Fills in the row's kind, prefix and bitmaps. */
int pk_row_index(struct pk_file_row *row, const char *architecture, const char *pattern,
                 struct pmu_error *error);

/* Writes the row's `nth` example of an id into PK_MAX_CPU_ID bytes. Returns false past the last. */
bool pk_row_example(const struct pk_file_row *row, const char *pattern, unsigned nth, char *id);

/* Matches without an index, taking the architecture from the look of the id. */
bool pk_pattern_matches(const char *pattern, struct pk_cpu_id *id);

#endif
