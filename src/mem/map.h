/* A hash table whose items start with a key of 64-bit words. Adding an item may move the others. */
#ifndef PK_MEM_MAP_H
#define PK_MEM_MAP_H

#include "base/index.h"

struct pk_map {
    size_t key_words, item_size;
    char *items; /* in the order in which they were added */
    size_t count, capacity;
    struct pk_index index;
};

/* An empty table of a struct whose first member is `uint64_t key[N]`. */
#define PK_MAP_OF(type) \
    ((struct pk_map){.key_words = sizeof(((type *)0)->key) / sizeof(uint64_t), .item_size = sizeof(type)})

static inline uint64_t pk_mix(uint64_t value)
{
    return (value ^ value >> 29) * UINT64_C(0x9e3779b97f4a7c15);
}

static inline void *pk_map_item(const struct pk_map *map, size_t index)
{
    return map->items + index * map->item_size;
}

/* NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): it cannot know that keys have key_words */
static inline uint32_t pk_map_hash(const struct pk_map *map, const uint64_t *key)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < map->key_words; i++)
        hash = pk_mix(hash + key[i]);
    return (uint32_t)(hash >> 32);
}

/* A large table is not in the cache, so a batch of lookups does this for all of its keys first. */
static inline void pk_map_prefetch(const struct pk_map *map, uint32_t hash)
{
    if (map->index.capacity)
        __builtin_prefetch(&map->index.slots[hash & (map->index.capacity - 1)]);
}

static inline void *pk_map_find_hashed(const struct pk_map *map, const uint64_t *key, uint32_t hash)
{
    PK_FOR_EACH_MATCH(index, &map->index, hash) {
        uint64_t *item = pk_map_item(map, index);
        uint64_t difference = 0;
        for (size_t i = 0; i < map->key_words; i++)
            difference |= item[i] ^ key[i];
        if (!difference)
            return item;
    }
    return NULL;
}
/* NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult) */

static inline void *pk_map_find(const struct pk_map *map, const uint64_t *key)
{
    return pk_map_find_hashed(map, key, pk_map_hash(map, key));
}

/* Adds an item that is zero past its key. NULL when memory runs out. */
void *pk_map_add(struct pk_map *map, const uint64_t *key);

static inline void *pk_map_find_or_add(struct pk_map *map, const uint64_t *key)
{
    void *item = pk_map_find(map, key);
    return item ? item : pk_map_add(map, key);
}

/* Leaves the table empty and usable. */
void pk_map_free(struct pk_map *map);

#endif
