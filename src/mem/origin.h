/* Where an access found its data, from each kind of hardware's own account. */
#ifndef PK_MEM_ORIGIN_H
#define PK_MEM_ORIGIN_H

#include "base/error.h"

#include <pmukit/mem.h>

/* What a perf_mem_data_src says of a sample. That of 0 is all zeros. */
struct pk_meaning {
    uint64_t data_src;
    uint8_t op, level, tlb, flags;
};

struct pk_meaning pk_meaning_of(uint64_t data_src);

enum pk_spe_event {
    PK_SPE_L1_ACCESS = 1 << 2,
    PK_SPE_L1_REFILL = 1 << 3,
    PK_SPE_TLB_ACCESS = 1 << 4,
    PK_SPE_TLB_WALK = 1 << 5,
    PK_SPE_LLC_ACCESS = 1 << 8,
    PK_SPE_LLC_MISS = 1 << 9,
    PK_SPE_REMOTE = 1 << 10,
    PK_SPE_L2_ACCESS = 1 << 19,
    PK_SPE_L2_MISS = 1 << 20,
    PK_SPE_MODIFIED = 1 << 21,
    PK_SPE_RECENTLY_FETCHED = 1 << 22,
    PK_SPE_SNOOPED = 1 << 23,
};

struct pk_origin {
    uint8_t level, flags;
};

#define PK_SPE_SOURCES 256
#define PK_SPE_NO_SOURCE (PK_SPE_SOURCES - 1)
#define PK_ASK_EVENTS UINT8_MAX /* in place of a level */

/* The events that bear on the level, packed into ten bits. */
static inline unsigned pk_pack_spe_events(uint64_t events)
{
    return (unsigned)((events >> 2 & 0x3) | (events >> 6 & 0x1c) | (events >> 14 & 0x3e0));
}

/* How to read the records of one kind of core. Both tables go first by whether the access is a store. */
struct pk_spe_core {
    bool has_sources;
    struct pk_origin by_source[2][PK_SPE_SOURCES];
    struct pk_origin by_events[2][1 << 10];
};

/* Where the built-in tables have no data sources for the MIDR, levels go by the events. The caller frees it.
 */
int pk_spe_core_new(uint32_t midr, struct pk_spe_core **result, struct pmu_error *error);

static inline struct pk_origin pk_spe_origin(const struct pk_spe_core *core, bool is_store, uint64_t source,
                                             uint64_t events)
{
    struct pk_origin origin = core->by_source[is_store][source < PK_SPE_SOURCES ? source : PK_SPE_NO_SOURCE];
    if (origin.level == PK_ASK_EVENTS)
        return core->by_events[is_store][pk_pack_spe_events(events)];
    if (events & PK_SPE_REMOTE && origin.level >= PMU_MEM_LEVEL_L3 && origin.level <= PMU_MEM_LEVEL_DRAM)
        origin.level = PMU_MEM_LEVEL_REMOTE;
    return origin;
}

#endif
