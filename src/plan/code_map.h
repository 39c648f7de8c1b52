/*
 * Tables from event codes to numbers, as data/counters writes them: "0x2e=0xff 0x01-0x8f=0xf
 * 0x08a3/0x08ff=4". A key is a code or a range. It is compared with as many low hex digits as it is written
 * with, or with the bits of the mask after its slash. The first match counts, and a value that is left out is
 * 0.
 */
#ifndef PK_PLAN_CODE_MAP_H
#define PK_PLAN_CODE_MAP_H

#include "base/memory.h"

#include <stdint.h>

struct pk_code_row {
    uint64_t first, last, mask, value;
};

struct pk_code_map {
    const struct pk_code_row *rows;
    size_t count;
};

/* Returns 0, PMU_ERR_MEMORY or PMU_ERR_FORMAT. */
int pk_code_map_parse(const char *text, struct pk_arena *arena, struct pk_code_map *map);

/* NULL if no row matches. */
const struct pk_code_row *pk_code_map_find(const struct pk_code_map *map, uint64_t code);

#endif
