/* How often each latency occurred: exact, and as small as the number of different ones. */
#ifndef PK_MEM_LATENCIES_H
#define PK_MEM_LATENCIES_H

#include <pmukit/mem.h>

/* A slot has the latency above this many bits of count. Longer ones than fit are kept as the longest. */
#define PK_COUNT_BITS 40
#define PK_LONGEST_LATENCY (UINT64_MAX >> PK_COUNT_BITS)

/* A hash table. Zeros make an empty one. */
struct pk_latencies {
    uint64_t *slots;
    uint32_t used, capacity;
};

static inline uint64_t *pk_latency_slot(const struct pk_latencies *latencies, uint64_t latency)
{
    uint32_t hash = (uint32_t)latency * 0x9e3779b9U;
    uint32_t index = (uint32_t)((uint64_t)hash * latencies->capacity >> 32);
    while (latencies->slots[index] && latencies->slots[index] >> PK_COUNT_BITS != latency)
        index = (index + 1) & (latencies->capacity - 1);
    return &latencies->slots[index];
}

/* These return false when memory runs out. */
bool pk_latencies_add_new(struct pk_latencies *latencies, uint64_t latency, uint64_t count);
bool pk_latencies_merge(struct pk_latencies *into, const struct pk_latencies *from);

static inline bool pk_latencies_add(struct pk_latencies *latencies, uint64_t latency, uint64_t count)
{
    latency = latency < PK_LONGEST_LATENCY ? latency : PK_LONGEST_LATENCY;
    uint64_t *slot = latencies->capacity ? pk_latency_slot(latencies, latency) : NULL;
    if (!slot || !*slot)
        return pk_latencies_add_new(latencies, latency, count);
    *slot += count;
    return true;
}

/* Sets the row's percentiles and histogram. Nothing can be added afterwards. */
void pk_latencies_describe(struct pk_latencies *latencies, struct pmu_mem_row *row);

#endif
