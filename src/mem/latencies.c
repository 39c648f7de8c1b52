#include "mem/latencies.h"

#include "base/memory.h"

#include <stdlib.h>
#include <sys/param.h>

#define COUNT_MASK ((UINT64_C(1) << PK_COUNT_BITS) - 1)

void pk_latencies_free(struct pk_latencies *latencies)
{
    if (latencies->mask)
        free(latencies->slots);
    *latencies = (struct pk_latencies){0};
}

bool pk_latencies_add_new(struct pk_latencies *latencies, uint64_t latency, uint64_t count)
{
    if (2 * latencies->used > latencies->mask) {
        struct pk_latencies larger = {.used = latencies->used, .mask = MAX(2 * latencies->mask + 1, 7)};
        larger.slots = calloc(larger.mask + 1, sizeof *larger.slots);
        if (!larger.slots)
            return false;
        const uint64_t *slots = pk_latency_slots(latencies);
        for (uint32_t i = 0; i <= latencies->mask; i++)
            if (slots[i])
                *pk_latency_slot(&larger, slots[i] >> PK_COUNT_BITS) = slots[i];
        pk_latencies_free(latencies);
        *latencies = larger;
    }
    *pk_latency_slot(latencies, latency) = latency << PK_COUNT_BITS | count;
    latencies->used++;
    return true;
}

bool pk_latencies_merge(struct pk_latencies *into, struct pk_latencies *from)
{
    const uint64_t *slots = pk_latency_slots(from);
    for (uint32_t i = 0; i <= from->mask; i++)
        if (slots[i] && !pk_latencies_add(into, slots[i] >> PK_COUNT_BITS, slots[i] & COUNT_MASK))
            return false;
    return true;
}

static int compare_slots(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Moves the slots in use to the front, in order. */
static const uint64_t *sort(struct pk_latencies *latencies)
{
    uint64_t *slots = pk_latency_slots(latencies);
    for (uint32_t i = 0, kept = 0; kept < latencies->used; i++) {
        slots[kept] = slots[i];
        kept += slots[i] != 0;
    }
    pk_sort(slots, latencies->used, sizeof *slots, compare_slots);
    return slots;
}

void pk_latencies_describe(struct pk_latencies *latencies, struct pmu_mem_row *row)
{
    const struct {
        uint64_t percent, *latency;
    } percentiles[] = {{50, &row->p50}, {90, &row->p90}, {99, &row->p99}};
    const uint64_t *slots = sort(latencies);
    uint64_t below = 0;
    for (uint32_t i = 0; i < latencies->used; i++) {
        uint64_t latency = slots[i] >> PK_COUNT_BITS;
        uint64_t count = slots[i] & COUNT_MASK;
        for (size_t p = 0; p < PK_COUNT(percentiles); p++)
            if (100 * below < percentiles[p].percent * row->latency.samples)
                *percentiles[p].latency = latency;
        below += count;
        row->histogram[latency ? MIN(64 - __builtin_clzll(latency), PMU_MEM_BUCKETS - 1) : 0] += count;
    }
}
