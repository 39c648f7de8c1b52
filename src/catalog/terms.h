/* Term lists as sysfs and event files write them. */
#ifndef PK_CATALOG_TERMS_H
#define PK_CATALOG_TERMS_H

#include "base/memory.h"
#include "catalog/format.h"

#include <pmukit/entry.h>

/*
 * Appends the terms of "event=0x3c,inv,core=?" to an array of PK_MAX_TERMS, with their names in the arena.
 * A term with no value is 1.
 */
int pk_parse_terms(const char *text, struct pk_arena *arena, struct pmu_term *terms, size_t *count,
                   struct pmu_error *error);

#endif
