/*
 * Bin packing with shared items is NP-hard, so there are three stages, each skipped once the lower bound is
 * met: a greedy pass; further passes that take the last one's groups in another order, which can only remove
 * groups; and for small inputs an exhaustive search.
 */
#include "plan/pack.h"

#include "plan/bound.h"

#include <stdlib.h>
#include <string.h>

enum {
    SCALE = 1024,          /* the tightness of an event that needs a group to itself */
    SUBSUME_WINDOW = 2048, /* bundles that a smaller one is compared with */
    SCAN_WINDOW = 128,     /* groups tried on either side of where the like of a bundle last went */
    SHAPE_COUNT = 251,
    OUTLINE_BITS = 512,
    PASS_MAX = 24,
    PASS_STEPS = 15000,
    SEARCH_BUNDLE_MAX = 64,
    SEARCH_STEPS = 10000,
    SMALL_BUNDLE_MAX = 16,
    SMALL_SEARCH_STEPS = 400000,
};

struct item {
    struct pk_bundle bundle;
    uint64_t signature; /* a bit for each event, to rule out subsets quickly */
    unsigned tightness;
    unsigned shape; /* equal for bundles that ask for the same kinds of counter */
    size_t group;
    uint64_t rank; /* the next pass goes in this order */
    size_t serial; /* breaks ties, as qsort need not be stable */
};

/* Enough of a group to rule out most bundles without merging them. */
struct outline {
    uint64_t events[OUTLINE_BITS / 64]; /* a bit for each, shared by those OUTLINE_BITS apart */
    unsigned load;
};

struct packer {
    const struct pk_problem *problem;
    struct item *items;
    size_t item_count;
    struct pk_packing *best;
    struct pk_group *trial;
    struct outline *outlines; /* beside each of `trial`, in the greedy passes */
    size_t steps;
};

bool pk_group_extend(const struct pk_problem *problem, const struct pk_group *group, const uint32_t *events,
                     uint32_t count, struct pk_group *result)
{
    return pk_group_merge(problem, group, events, count, result) &&
           (result->count == group->count || pk_fits(problem, result, PK_RULE_ALL));
}

static void copy_group(struct pk_group *to, const uint32_t *events, uint32_t count)
{
    to->count = count;
    memcpy(to->events, events, count * sizeof(*events));
}

/* The share of a group that the event takes, by its scarcest resource. */
static unsigned tightness(const struct pk_problem *problem, const struct pk_demand *demand)
{
    unsigned room = pk_bit_count(demand->reach);

    if (demand->load == 0)
        return 1;
    if (demand->general_limit && demand->general_limit < room)
        room = demand->general_limit;
    if (problem->no_backtrack && demand->ways[0].claim_count && demand->way_count < room)
        room = demand->way_count;
    return SCALE * demand->load / room;
}

static struct item describe(const struct pk_problem *problem, const struct pk_bundle *bundle, size_t serial)
{
    struct item item = {.bundle = *bundle, .serial = serial};
    uint64_t shape = 0;

    for (uint32_t i = 0; i < bundle->count; i++) {
        const struct pk_demand *demand = &problem->demands[bundle->events[i]];

        item.signature |= UINT64_C(1) << (bundle->events[i] % 64);
        item.tightness += tightness(problem, demand);
        shape += demand->reach * 31 + demand->ways[0].claim_count;
    }
    item.shape = (unsigned)((shape + item.tightness) % SHAPE_COUNT);
    item.rank = UINT32_MAX - item.tightness;
    return item;
}

static int compare_items(const void *left, const void *right)
{
    const struct item *a = left;
    const struct item *b = right;

    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

static bool contains(const struct item *large, const struct item *small)
{
    uint32_t found = 0;

    if (small->signature & ~large->signature)
        return false;
    for (uint32_t i = 0; i < large->bundle.count && found < small->bundle.count; i++)
        found += large->bundle.events[i] == small->bundle.events[found];
    return found == small->bundle.count;
}

/* Sorts the items, tightest first, and drops those that lie within another. Marks the events in `used`. */
static void drop_subsets(struct packer *packer, bool *used)
{
    size_t kept = 0;

    qsort(packer->items, packer->item_count, sizeof(*packer->items), compare_items);
    for (size_t i = 0; i < packer->item_count; i++) {
        struct item item = packer->items[i];
        bool subsumed = true;

        for (uint32_t j = 0; j < item.bundle.count; j++) {
            subsumed &= used[item.bundle.events[j]];
            used[item.bundle.events[j]] = true;
        }
        if (subsumed && item.bundle.count > 1) {
            subsumed = false;
            for (size_t j = 0; j < kept && j < SUBSUME_WINDOW && !subsumed; j++)
                subsumed = contains(&packer->items[j], &item);
        }
        if (!subsumed) {
            item.serial = kept;
            packer->items[kept++] = item;
        }
    }
    packer->item_count = kept;
}

static struct outline outline_of(const struct pk_problem *problem, const struct pk_group *group)
{
    struct outline outline = {0};

    for (uint32_t i = 0; i < group->count; i++) {
        outline.events[group->events[i] % OUTLINE_BITS / 64] |= UINT64_C(1) << (group->events[i] % 64);
        outline.load += problem->demands[group->events[i]].load;
    }
    return outline;
}

/* False if the bundle is sure to overfill the group, or to add `too_many` events. */
static bool may_suit(const struct pk_problem *problem, const struct outline *outline,
                     const struct pk_bundle *bundle, uint32_t too_many)
{
    unsigned load = outline->load;

    /* The later events are the ones that take general counters. */
    for (uint32_t i = bundle->count; i-- > 0;) {
        uint32_t event = bundle->events[i];

        if (outline->events[event % OUTLINE_BITS / 64] >> (event % 64) & 1)
            continue;
        load += problem->demands[event].load;
        if (load > problem->general || --too_many == 0)
            return false;
    }
    return true;
}

/* Puts the item in the group, from `first` on, that it adds fewest events to, or else in a new one. */
static void place(struct packer *packer, struct item *item, size_t first, size_t *group_count)
{
    const struct pk_bundle *bundle = &item->bundle;
    struct pk_group best;
    uint32_t best_added = UINT32_MAX;
    size_t end = *group_count;

    item->group = *group_count;
    copy_group(&best, bundle->events, bundle->count);
    for (size_t i = first; i < end && best_added > (bundle->count == 1); i++) {
        const struct pk_group *group = &packer->trial[i];
        struct pk_group merged;

        packer->steps++;
        if (!may_suit(packer->problem, &packer->outlines[i], bundle, best_added) ||
            !pk_group_merge(packer->problem, group, bundle->events, bundle->count, &merged) ||
            merged.count - group->count >= best_added || !pk_fits(packer->problem, &merged, PK_RULE_ALL))
            continue;
        best_added = merged.count - group->count;
        copy_group(&best, merged.events, merged.count);
        item->group = i;
        if (i + SCAN_WINDOW < end)
            end = i + SCAN_WINDOW;
    }
    *group_count += item->group == *group_count;
    copy_group(&packer->trial[item->group], best.events, best.count);
    packer->outlines[item->group] = outline_of(packer->problem, &best);
}

static void keep_if_better(struct packer *packer, size_t group_count)
{
    if (group_count >= packer->best->count)
        return;
    for (size_t i = 0; i < group_count; i++)
        copy_group(&packer->best->groups[i], packer->trial[i].events, packer->trial[i].count);
    packer->best->count = group_count;
}

static size_t greedy_pass(struct packer *packer)
{
    size_t first[SHAPE_COUNT] = {0};
    size_t group_count = 0;

    for (size_t i = 0; i < packer->item_count; i++) {
        struct item *item = &packer->items[i];

        place(packer, item, first[item->shape], &group_count);
        if (item->group > first[item->shape] + SCAN_WINDOW)
            first[item->shape] = item->group - SCAN_WINDOW;
    }
    keep_if_better(packer, group_count);
    return group_count;
}

/* Keeps each group's items together, and reverses or scatters the groups. */
static void reorder(struct packer *packer, size_t group_count, uint64_t pass)
{
    for (size_t i = 0; i < packer->item_count; i++) {
        struct item *item = &packer->items[i];
        uint64_t position = group_count - item->group;

        item->rank = pass % 2 ? position : position * (pass + 1) * UINT64_C(0x9e3779b97f4a7c15);
    }
    qsort(packer->items, packer->item_count, sizeof(*packer->items), compare_items);
}

static bool is_settled(const struct packer *packer)
{
    return packer->best->count <= packer->best->least;
}

/* Tries every way to place the items from `next` on in fewer groups than the best has. */
static void search(struct packer *packer, size_t next, size_t group_count) // NOLINT(misc-no-recursion)
{
    if (next == packer->item_count) {
        keep_if_better(packer, group_count);
        return;
    }

    const struct pk_bundle *bundle = &packer->items[next].bundle;

    for (size_t i = 0; i <= group_count && packer->steps > 0 && !is_settled(packer); i++) {
        struct pk_group *group = &packer->trial[i];
        size_t grown = group_count + (i == group_count);
        struct pk_group before;
        struct pk_group merged;

        if (grown >= packer->best->count)
            return;
        packer->steps--;
        if (i == group_count)
            group->count = 0;
        if (!pk_group_extend(packer->problem, group, bundle->events, bundle->count, &merged))
            continue;
        copy_group(&before, group->events, group->count);
        copy_group(group, merged.events, merged.count);
        search(packer, next + 1, grown);
        copy_group(group, before.events, before.count);
        if (merged.count == before.count)
            return; /* it was there already, and no other group can do better than that */
    }
}

static void solve(struct packer *packer)
{
    size_t group_count = greedy_pass(packer);

    for (unsigned pass = 1; pass < PASS_MAX && packer->steps < PASS_STEPS && !is_settled(packer); pass++) {
        reorder(packer, group_count, pass);
        group_count = greedy_pass(packer);
    }
    if (is_settled(packer) || packer->item_count > SEARCH_BUNDLE_MAX)
        return;
    for (size_t i = 0; i < packer->item_count; i++)
        packer->items[i].rank = 0;
    qsort(packer->items, packer->item_count, sizeof(*packer->items), compare_items);
    packer->steps = packer->item_count <= SMALL_BUNDLE_MAX ? SMALL_SEARCH_STEPS : SEARCH_STEPS;
    search(packer, 0, 0);
    if (packer->steps > 0)
        packer->best->least = packer->best->count;
}

bool pk_pack(const struct pk_problem *problem, const struct pk_bundle *bundles, size_t count,
             struct pk_packing *packing)
{
    *packing = (struct pk_packing){0};
    if (count == 0)
        return true;

    struct packer packer = {.problem = problem, .item_count = count, .best = packing};
    bool *used = calloc(problem->event_count, sizeof(*used));

    packer.items = reallocarray(NULL, count, sizeof(*packer.items));
    packer.trial = reallocarray(NULL, count, sizeof(*packer.trial));
    packer.outlines = reallocarray(NULL, count, sizeof(*packer.outlines));
    packing->groups = reallocarray(NULL, count, sizeof(*packing->groups));

    bool allocated = used && packer.items && packer.trial && packer.outlines && packing->groups;

    if (allocated) {
        for (size_t i = 0; i < count; i++)
            packer.items[i] = describe(problem, &bundles[i], i);
        drop_subsets(&packer, used);
        packing->count = SIZE_MAX;
        allocated = pk_lower_bound(problem, used, &packing->least, &packing->scarcest);
    }
    if (allocated)
        solve(&packer);
    free(used);
    free(packer.items);
    free(packer.trial);
    free(packer.outlines);
    return allocated;
}
