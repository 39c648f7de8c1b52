#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 8,
    FIRST_BLOCK = 4000,
    LARGEST_DOUBLING = 1 << 20
};

struct pk_arena_block {
    struct pk_arena_block *older;
    size_t size;
    _Alignas(ALIGNMENT) char bytes[];
};

static bool add_block(struct pk_arena *arena, size_t needed)
{
    size_t size = arena->blocks ? arena->blocks->size * 2 : FIRST_BLOCK;
    if (size > LARGEST_DOUBLING)
        size = LARGEST_DOUBLING;
    if (size < needed)
        size = needed;
    struct pk_arena_block *block = malloc(sizeof *block + size);
    if (!block)
        return false;
    block->older = arena->blocks;
    block->size = size;
    *arena = (struct pk_arena){block, block->bytes, size};
    return true;
}

static char *take(struct pk_arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if ((size > arena->left || !arena->next) && !add_block(arena, size))
        return NULL;
    char *bytes = arena->next;
    arena->next += size;
    arena->left -= size;
    return bytes;
}

void *pk_arena_array(struct pk_arena *arena, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        return NULL;
    char *bytes = take(arena, total);
    return bytes ? memset(bytes, 0, total) : NULL;
}

char *pk_arena_copy(struct pk_arena *arena, const char *text, size_t length)
{
    char *copy = take(arena, length + 1);
    if (!copy)
        return NULL;
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *pk_arena_strdup(struct pk_arena *arena, const char *text)
{
    return pk_arena_copy(arena, text, strlen(text));
}

void pk_arena_reset(struct pk_arena *arena)
{
    struct pk_arena_block *largest = arena->blocks;
    if (!largest)
        return;
    for (struct pk_arena_block *block = largest->older, *older; block; block = older) {
        older = block->older;
        if (block->size > largest->size) {
            free(largest);
            largest = block;
        } else {
            free(block);
        }
    }
    largest->older = NULL;
    *arena = (struct pk_arena){largest, largest->bytes, largest->size};
}

void pk_arena_free(struct pk_arena *arena)
{
    pk_arena_reset(arena);
    free(arena->blocks);
    *arena = (struct pk_arena){0};
}

bool pk_grow(void *items, size_t *capacity, size_t needed, size_t size)
{
    if (needed <= *capacity)
        return true;
    size_t count = needed > *capacity * 2 ? needed : *capacity * 2;
    count = count < 4 ? 4 : count;
    void *array;
    memcpy(&array, items, sizeof array);
    array = reallocarray(array, count, size);
    if (!array)
        return false;
    memcpy(items, &array, sizeof array);
    *capacity = count;
    return true;
}

void pk_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}
