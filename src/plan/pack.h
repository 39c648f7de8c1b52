/* Packs bundles of events, which may overlap, into as few groups as can be found. */
#ifndef PK_PLAN_PACK_H
#define PK_PLAN_PACK_H

#include "plan/fit.h"

/* Events that must share a group, and that fit in one. */
struct pk_bundle {
    const uint32_t *events; /* ascending */
    uint32_t count;
};

struct pk_packing {
    struct pk_group *groups; /* the caller frees them */
    size_t count;
    size_t least;      /* no packing has fewer groups; equal to `count` if this one is proven best */
    uint64_t scarcest; /* the counters whose lack costs most groups; 0 if there are enough */
};

/* The effort is bounded by counted steps, so that one input always has one answer. False if out of memory. */
bool pk_pack(const struct pk_problem *problem, const struct pk_bundle *bundles, size_t count,
             struct pk_packing *packing);

/* The group with these events added, if that fits. */
bool pk_group_extend(const struct pk_problem *problem, const struct pk_group *group, const uint32_t *events,
                     uint32_t count, struct pk_group *result);

#endif
