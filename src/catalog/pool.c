#include "catalog/pool.h"

#include <stdlib.h>
#include <string.h>

enum {
    ABSENT_SIZE = 4
};

uint32_t pk_pool_add(struct pk_pool *pool, const void *item, size_t size)
{
    uint32_t hash = pk_hash_bytes(item, size);
    PK_FOR_EACH_MATCH(offset, &pool->offsets, hash)
        if (size <= pool->bytes.count - offset && memcmp(pool->bytes.items + offset, item, size) == 0)
            return (uint32_t)offset;
    size_t offset = pool->bytes.count ? pool->bytes.count : ABSENT_SIZE;
    if (size > INT32_MAX - offset || !pk_reserve(&pool->bytes, ABSENT_SIZE + size) ||
        !pk_index_add(&pool->offsets, hash, offset)) {
        pool->failed = true;
        return 0;
    }
    memset(pool->bytes.items, 0, ABSENT_SIZE);
    memcpy(pool->bytes.items + offset, item, size);
    pool->bytes.count = offset + size;
    return (uint32_t)offset;
}

uint32_t pk_pool_add_string(struct pk_pool *pool, const char *text)
{
    return text && *text ? pk_pool_add(pool, text, strlen(text) + 1) : 0;
}

void pk_pool_free(struct pk_pool *pool)
{
    free(pool->bytes.items);
    pk_index_free(&pool->offsets);
}
