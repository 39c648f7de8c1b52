#include "mem/map.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

void *pk_map_add(struct pk_map *map, const uint64_t *key)
{
    if (map->count == map->capacity && !pk_grow(&map->items, &map->capacity, map->count + 1, map->item_size))
        return NULL;
    if (!pk_index_add(&map->index, pk_map_hash(map, key), map->count))
        return NULL;
    void *item = pk_map_item(map, map->count++);
    memset(item, 0, map->item_size);
    memcpy(item, key, map->key_words * sizeof *key);
    return item;
}

void pk_map_free(struct pk_map *map)
{
    free(map->items);
    pk_index_free(&map->index);
    *map = (struct pk_map){.key_words = map->key_words, .item_size = map->item_size};
}
