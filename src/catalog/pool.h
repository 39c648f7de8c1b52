/* A section under construction in which equal strings or lists are stored once. */
#ifndef PK_CATALOG_POOL_H
#define PK_CATALOG_POOL_H

#include "base/index.h"
#include "base/memory.h"

/* A zeroed pool is empty. */
struct pk_pool {
    PK_VECTOR(char) bytes;
    struct pk_index offsets;
    bool failed; /* memory ran out, so some offsets are 0 that should not be */
};

/* Returns the byte offset of an equal item. Offset 0 is four zero bytes, which stand for "absent". */
uint32_t pk_pool_add(struct pk_pool *pool, const void *item, size_t size);

/* The same with the terminator. NULL and "" are 0. */
uint32_t pk_pool_add_string(struct pk_pool *pool, const char *text);

/* Lasts until the next addition. */
static inline const char *pk_pool_string(const struct pk_pool *pool, uint32_t offset)
{
    return offset ? pool->bytes.items + offset : "";
}

void pk_pool_free(struct pk_pool *pool);

#endif
