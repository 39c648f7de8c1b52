#include "base/index.h"

#include <stdlib.h>
#include <string.h>

static void place(struct pk_index *index, struct pk_index_slot slot)
{
    size_t at = slot.hash & (index->capacity - 1);
    while (index->slots[at].item_plus_one)
        at = (at + 1) & (index->capacity - 1);
    index->slots[at] = slot;
    index->count++;
}

bool pk_index_add(struct pk_index *index, uint32_t hash, size_t item)
{
    if (item >= UINT32_MAX)
        return false;
    if (index->count * 2 >= index->capacity) {
        struct pk_index larger = {.capacity = index->capacity ? index->capacity * 2 : 32};
        larger.slots = calloc(larger.capacity, sizeof *larger.slots);
        if (!larger.slots)
            return false;
        for (size_t i = 0; i < index->capacity; i++)
            if (index->slots[i].item_plus_one)
                place(&larger, index->slots[i]);
        free(index->slots);
        *index = larger;
    }
    place(index, (struct pk_index_slot){hash, (uint32_t)item + 1});
    return true;
}

void pk_index_free(struct pk_index *index)
{
    free(index->slots);
    *index = (struct pk_index){0};
}

uint32_t pk_hash_bytes(const void *bytes, size_t size)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    const char *at = bytes;
    uint64_t hash = size, word;
    for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = (hash ^ word) * odd;
        hash ^= hash >> 32;
    }
    word = 0;
    if (size)
        memcpy(&word, at, size);
    hash = (hash ^ word) * odd;
    return (uint32_t)(((hash ^ hash >> 32) * odd) >> 32);
}
