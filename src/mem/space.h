/*
 * Address spaces that keep their past. A space is the root of a treap of disjoint ranges; mapping copies the
 * path that it changes and leaves the old root as it was. So a fork is free, and a sample of any time is
 * looked up without replaying anything.
 */
#ifndef PK_MEM_SPACE_H
#define PK_MEM_SPACE_H

#include "base/memory.h"

#include <stdint.h>

struct pk_mapping {
    uint64_t start, end, offset;
    struct pk_file *file; /* NULL for anonymous memory */
    const char *dso;      /* its name for code */
    const char *label;    /* its name for data */
    uint64_t shared_id;   /* the same in all processes that share the memory; 0 if it is private */
    bool is_executable;
};

struct pk_space {
    uint64_t start, end; /* what later mappings have left of this one */
    const struct pk_mapping *mapping;
    struct pk_space *below, *above;
    uint32_t priority, edition;
};

struct pk_space_editor {
    struct pk_arena *arena;
    uint32_t edition; /* Nodes of this edition are changed in place. Raise it to keep the roots so far. */
    uint64_t nodes;
    bool is_out_of_memory;
};

/* Returns the space with `mapping` laid over it. NULL is the empty space. */
struct pk_space *pk_space_map(struct pk_space_editor *editor, struct pk_space *space,
                              const struct pk_mapping *mapping);

/* The last range that starts at or below `address`, and the first that starts above it. Either may be NULL.
 */
void pk_space_around(const struct pk_space *space, uint64_t address, const struct pk_space **below,
                     const struct pk_space **above);

/* The range that holds `address`, or NULL. */
const struct pk_space *pk_space_find(const struct pk_space *space, uint64_t address);

#endif
