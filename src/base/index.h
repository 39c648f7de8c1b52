/* A hash index over items that the caller keeps in an array and compares itself. */
#ifndef PK_BASE_INDEX_H
#define PK_BASE_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed index is empty. */
struct pk_index {
    struct pk_index_slot {
        uint32_t hash, item_plus_one;
    } * slots;
    size_t count, capacity;
};

/* Returns false when memory runs out. */
bool pk_index_add(struct pk_index *index, uint32_t hash, size_t item);

/* Gets the next item that was added with this hash. Start with `*cursor` 0. */
static inline bool pk_index_next(const struct pk_index *index, uint32_t hash, size_t *cursor, size_t *item)
{
    while (*cursor < index->capacity) {
        const struct pk_index_slot *slot = &index->slots[(hash + (*cursor)++) & (index->capacity - 1)];
        if (!slot->item_plus_one)
            break;
        if (slot->hash == hash) {
            *item = slot->item_plus_one - 1;
            return true;
        }
    }
    return false;
}

/* Loops over the candidates for a hash, in no particular order. */
#define PK_FOR_EACH_MATCH(item, index, hash) \
    for (size_t item, item##_cursor = 0; pk_index_next((index), (hash), &item##_cursor, &(item));)

void pk_index_free(struct pk_index *index);

/* A hash of any bytes, for use in memory only. */
uint32_t pk_hash_bytes(const void *bytes, size_t size);

#endif
