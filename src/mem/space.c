#include "mem/space.h"

#include "mem/map.h"

static struct pk_space *new_node(struct pk_space_editor *editor, struct pk_space contents)
{
    struct pk_space *node = pk_arena_new(editor->arena, struct pk_space, 1);
    if (!node) {
        editor->is_out_of_memory = true;
        return NULL;
    }
    *node = contents;
    node->edition = editor->edition;
    return node;
}

static struct pk_space *new_range(struct pk_space_editor *editor, uint64_t start, uint64_t end,
                                  const struct pk_mapping *mapping)
{
    uint32_t priority = (uint32_t)(pk_mix(pk_mix(++editor->nodes)) >> 32);
    return new_node(editor, (struct pk_space){start, end, mapping, NULL, NULL, priority, 0});
}

/* Without memory for a copy the past is spoilt, but then the reading fails anyway. */
static struct pk_space *editable(struct pk_space_editor *editor, struct pk_space *node)
{
    struct pk_space *copy = node->edition == editor->edition ? NULL : new_node(editor, *node);
    return copy ? copy : node;
}

/* Parts the ranges by where they start. One that reaches across `address` is cut off there. */
static void split(struct pk_space_editor *editor, struct pk_space *node, uint64_t address,
                  struct pk_space **below, struct pk_space **above)
{
    while (node) {
        node = editable(editor, node);
        if (node->start < address) {
            if (node->end > address)
                node->end = address;
            *below = node;
            below = &node->above;
            node = node->above;
        } else {
            *above = node;
            above = &node->below;
            node = node->below;
        }
    }
    *below = *above = NULL;
}

static struct pk_space *join(struct pk_space_editor *editor, struct pk_space *below, struct pk_space *above)
{
    struct pk_space *root = NULL;
    struct pk_space **link = &root;
    while (below && above) {
        if (below->priority > above->priority) {
            *link = editable(editor, below);
            link = &(*link)->above;
            below = *link;
        } else {
            *link = editable(editor, above);
            link = &(*link)->below;
            above = *link;
        }
    }
    *link = below ? below : above;
    return root;
}

struct pk_space *pk_space_map(struct pk_space_editor *editor, struct pk_space *space,
                              const struct pk_mapping *mapping)
{
    const struct pk_space *cut = pk_space_find(space, mapping->end);
    struct pk_space *added = new_range(editor, mapping->start, mapping->end, mapping);
    if (cut && cut->start < mapping->end)
        added = join(editor, added, new_range(editor, mapping->end, cut->end, cut->mapping));

    struct pk_space *below = NULL;
    struct pk_space *covered = NULL;
    struct pk_space *above = NULL;
    split(editor, space, mapping->start, &below, &above);
    split(editor, above, mapping->end, &covered, &above);
    return join(editor, join(editor, below, added), above);
}

void pk_space_around(const struct pk_space *space, uint64_t address, const struct pk_space **below,
                     const struct pk_space **above)
{
    *below = *above = NULL;
    while (space) {
        if (space->start <= address) {
            *below = space;
            space = space->above;
        } else {
            *above = space;
            space = space->below;
        }
    }
}

const struct pk_space *pk_space_find(const struct pk_space *space, uint64_t address)
{
    const struct pk_space *below = NULL;
    const struct pk_space *above = NULL;
    pk_space_around(space, address, &below, &above);
    return below && address < below->end ? below : NULL;
}
