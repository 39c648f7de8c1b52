#include "plan/bound.h"

#include "base/memory.h"

#include <stdlib.h>

#define MASK_MAX 32 /* distinct sets of counters that are looked at */

/* A value that an event needs in any one of `choices` registers; with one, `claim.index` says which. */
struct need {
    struct pk_claim claim;
    unsigned choices;
};

static size_t groups_for(size_t wanted, size_t room)
{
    return (wanted + room - 1) / room;
}

static unsigned occupies_within(const struct pk_demand *demand, uint64_t mask)
{
    if (demand->reach & ~mask)
        return 0;
    return demand->load ? demand->load : 1;
}

/* The events that are confined to a set of counters need at least their number over its size in groups. */
static size_t bound_by_counters(const struct pk_problem *problem, const bool *used, uint64_t *scarcest)
{
    uint64_t masks[MASK_MAX] = {pk_low_bits(problem->general)};
    size_t mask_count = 1;
    size_t bound = 1;

    for (uint32_t i = 0; i < problem->event_count && mask_count < MASK_MAX; i++) {
        size_t at = 0;

        while (at < mask_count && masks[at] != problem->demands[i].reach)
            at++;
        if (at == mask_count && used[i])
            masks[mask_count++] = problem->demands[i].reach;
    }
    for (size_t m = 0; m < mask_count; m++) {
        size_t room = pk_bit_count(masks[m]);
        size_t held = 0;
        size_t wanted = 0;

        for (uint32_t i = 0; i < problem->residents.count; i++)
            held += occupies_within(&problem->demands[problem->residents.events[i]], masks[m]);
        for (uint32_t i = 0; i < problem->event_count; i++)
            wanted += used[i] ? occupies_within(&problem->demands[i], masks[m]) : 0;

        size_t needed = room > held ? groups_for(wanted, room - held) : 0;

        if (needed > bound || (needed == bound && room < pk_bit_count(*scarcest))) {
            bound = needed;
            *scarcest = masks[m];
        }
    }
    return bound;
}

static size_t bound_by_limits(const struct pk_problem *problem, const bool *used)
{
    size_t loads[PK_GENERAL_MAX + 1] = {0};
    size_t bound = 0;

    for (uint32_t i = 0; i < problem->event_count; i++)
        loads[problem->demands[i].general_limit] += used[i] ? problem->demands[i].load : 0;
    for (size_t limit = 1; limit <= PK_GENERAL_MAX; limit++) {
        if (groups_for(loads[limit], limit) > bound)
            bound = groups_for(loads[limit], limit);
    }
    return bound;
}

/* False if some way of the event does without that value of its first way's. */
static bool find_need(const struct pk_demand *demand, unsigned at, struct need *need)
{
    *need = (struct need){demand->ways[0].claims[at], 1};
    for (unsigned i = 1; i < demand->way_count; i++) {
        const struct pk_claim *claim = &demand->ways[i].claims[at];

        if (at >= demand->ways[i].claim_count || claim->what != need->claim.what ||
            claim->value != need->claim.value)
            return false;
        need->choices += claim->index != need->claim.index;
    }
    if (need->choices > 1)
        need->claim.index = 0;
    return true;
}

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_registers(const struct need *a, const struct need *b)
{
    int order = compare((uintptr_t)a->claim.what, (uintptr_t)b->claim.what);

    order = order ? order : compare(a->choices, b->choices);
    return order ? order : compare(a->claim.index, b->claim.index);
}

static int compare_needs(const void *left, const void *right)
{
    const struct need *a = left;
    const struct need *b = right;
    int order = compare_registers(a, b);

    return order ? order : compare(a->claim.value, b->claim.value);
}

/* Each value takes a register for the whole of a group's turn. */
static size_t bound_by_needs(struct need *needs, size_t count)
{
    size_t bound = 0;
    size_t values = 0;

    pk_sort(needs, count, sizeof(*needs), compare_needs);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare_registers(&needs[i - 1], &needs[i]) != 0)
            values = 1;
        else
            values += needs[i - 1].claim.value != needs[i].claim.value;
        if (groups_for(values, needs[i].choices) > bound)
            bound = groups_for(values, needs[i].choices);
    }
    return bound;
}

bool pk_lower_bound(const struct pk_problem *problem, const bool *used, size_t *least, uint64_t *scarcest)
{
    PK_VECTOR(struct need) needs = {0};
    bool has_memory = true;

    for (uint32_t i = 0; i < problem->event_count; i++) {
        for (unsigned at = 0; has_memory && used[i] && at < problem->demands[i].ways[0].claim_count; at++) {
            struct need need;

            has_memory = !find_need(&problem->demands[i], at, &need) || pk_push(&needs, need);
        }
    }

    size_t by_needs = bound_by_needs(needs.items, needs.count);
    size_t by_limits = bound_by_limits(problem, used);
    size_t otherwise = by_needs > by_limits ? by_needs : by_limits;

    free(needs.items);
    *scarcest = 0;
    *least = bound_by_counters(problem, used, scarcest);
    if (otherwise > *least) {
        *least = otherwise;
        *scarcest = 0;
    }
    return has_memory;
}
