#include "mem/latencies.h"

#include "base/memory.h"

#include <stdlib.h>
#include <sys/param.h>

#define COUNT_MASK ((UINT64_C(1) << PK_COUNT_BITS) - 1)

bool pk_latencies_add_new(struct pk_latencies *latencies, uint64_t latency, uint64_t count)
{
    if (2 * latencies->used >= latencies->capacity) {
        struct pk_latencies larger = {.used = latencies->used, .capacity = MAX(2 * latencies->capacity, 4)};
        larger.slots = calloc(larger.capacity, sizeof *larger.slots);
        if (!larger.slots)
            return false;
        for (uint32_t i = 0; i < latencies->capacity; i++)
            if (latencies->slots[i])
                *pk_latency_slot(&larger, latencies->slots[i] >> PK_COUNT_BITS) = latencies->slots[i];
        free(latencies->slots);
        *latencies = larger;
    }
    *pk_latency_slot(latencies, latency) = latency << PK_COUNT_BITS | count;
    latencies->used++;
    return true;
}

bool pk_latencies_merge(struct pk_latencies *into, const struct pk_latencies *from)
{
    for (uint32_t i = 0; i < from->capacity; i++)
        if (from->slots[i] &&
            !pk_latencies_add(into, from->slots[i] >> PK_COUNT_BITS, from->slots[i] & COUNT_MASK))
            return false;
    return true;
}

static int compare_slots(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void sort(struct pk_latencies *latencies)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < latencies->capacity; i++)
        if (latencies->slots[i])
            latencies->slots[kept++] = latencies->slots[i];
    latencies->capacity = kept;
    pk_sort(latencies->slots, kept, sizeof *latencies->slots, compare_slots);
}

void pk_latencies_describe(struct pk_latencies *latencies, struct pmu_mem_row *row)
{
    const struct {
        uint64_t percent, *latency;
    } percentiles[] = {{50, &row->p50}, {90, &row->p90}, {99, &row->p99}};
    sort(latencies);
    uint64_t below = 0;
    for (uint32_t i = 0; i < latencies->used; i++) {
        uint64_t latency = latencies->slots[i] >> PK_COUNT_BITS;
        uint64_t count = latencies->slots[i] & COUNT_MASK;
        for (size_t p = 0; p < PK_COUNT(percentiles); p++)
            if (100 * below < percentiles[p].percent * row->latency.samples)
                *percentiles[p].latency = latency;
        below += count;
        row->histogram[latency ? MIN(64 - __builtin_clzll(latency), PMU_MEM_BUCKETS - 1) : 0] += count;
    }
}
