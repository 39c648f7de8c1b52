/* How often each latency occurred: exact, and as small as the number of different ones. */
#ifndef PK_MEM_LATENCIES_H
#define PK_MEM_LATENCIES_H

#include <pmukit/mem.h>

/* A slot has the latency above this many bits of count. Longer ones than fit are kept as the longest. */
#define PK_COUNT_BITS 40
#define PK_LONGEST_LATENCY (UINT64_MAX >> PK_COUNT_BITS)

/* A hash table. Zeros make an empty one. */
struct pk_latencies {
    union {
        uint64_t *slots;
        uint64_t only_slot; /* while the mask is 0: in a large report most rows have one sample */
    };
    uint32_t used, mask;
};

static inline uint64_t *pk_latency_slots(struct pk_latencies *latencies)
{
    return latencies->mask ? latencies->slots : &latencies->only_slot;
}

/* Latencies crowd together, so each is its own hash, and one that collides jumps far away. */
static inline uint64_t *pk_latency_slot(struct pk_latencies *latencies, uint64_t latency)
{
    uint64_t *slots = pk_latency_slots(latencies);
    uint32_t index = (uint32_t)latency & latencies->mask;
    while (slots[index] >> PK_COUNT_BITS != latency && slots[index] && latencies->mask)
        index = (index + ((uint32_t)latency * 0x9e3779b9U >> 7 | 1)) & latencies->mask;
    return &slots[index];
}

static inline void pk_latencies_prefetch(struct pk_latencies *latencies, uint64_t latency)
{
    __builtin_prefetch(&pk_latency_slots(latencies)[latency & latencies->mask]);
}

/* These return false when memory runs out. */
bool pk_latencies_add_new(struct pk_latencies *latencies, uint64_t latency, uint64_t count);
bool pk_latencies_merge(struct pk_latencies *into, struct pk_latencies *from);

static inline bool pk_latencies_add(struct pk_latencies *latencies, uint64_t latency, uint64_t count)
{
    latency = latency < PK_LONGEST_LATENCY ? latency : PK_LONGEST_LATENCY;
    uint64_t *slot = pk_latency_slot(latencies, latency);
    if (!*slot || *slot >> PK_COUNT_BITS != latency)
        return pk_latencies_add_new(latencies, latency, count);
    *slot += count;
    return true;
}

/* Sets the row's percentiles and histogram. Nothing can be added afterwards. */
void pk_latencies_describe(struct pk_latencies *latencies, struct pmu_mem_row *row);

void pk_latencies_free(struct pk_latencies *latencies);

#endif
