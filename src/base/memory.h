/* Arenas and growing arrays. */
#ifndef PK_BASE_MEMORY_H
#define PK_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

#define PK_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Memory that is freed all at once. A zeroed arena is empty. */
struct pk_arena {
    struct pk_arena_block *blocks;
    char *next;
    size_t left;
};

/* Zeroed and aligned for any scalar. These return NULL when memory runs out. */
void *pk_arena_array(struct pk_arena *arena, size_t count, size_t size);
#define pk_arena_new(arena, type, count) ((type *)pk_arena_array((arena), (count), sizeof(type)))

/* Copies `length` bytes and adds a terminator. */
char *pk_arena_copy(struct pk_arena *arena, const char *text, size_t length);
char *pk_arena_strdup(struct pk_arena *arena, const char *text);

/* Forgets the contents and keeps the largest block. */
void pk_arena_reset(struct pk_arena *arena);
void pk_arena_free(struct pk_arena *arena);

/* An array on the heap. Zero it to start, and free() its items. */
#define PK_VECTOR(type)         \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* `items` is the address of the array's pointer. On failure the array is as it was. */
bool pk_grow(void *items, size_t *capacity, size_t needed, size_t size);

/* Makes room for `more` items beyond the count. Yields false when memory runs out. */
#define pk_reserve(vector, more)                       \
    ((vector)->capacity - (vector)->count >= (more) || \
     pk_grow(&(vector)->items, &(vector)->capacity, (vector)->count + (more), sizeof((vector)->items[0])))

/* Appends a value. Yields false when memory runs out. */
#define pk_push(vector, ...) \
    (pk_reserve((vector), 1) && ((vector)->items[(vector)->count++] = (__VA_ARGS__), true))

/* qsort, which also accepts the NULL of an empty array. */
void pk_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#endif
