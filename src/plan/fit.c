/*
 * Follows the kernel's schedulers instead of finding the best matching: a group that only a cleverer
 * scheduler could place would never run.
 */
#include "plan/fit.h"

#define MEMBER_MAX (2 * PK_GROUP_MAX)

struct trial {
    const struct pk_problem *problem;
    unsigned rules;
    unsigned count;
    unsigned general_limit;
    bool first_way_only;
    const struct pk_demand *demands[MEMBER_MAX];
    const struct pk_way *ways[MEMBER_MAX];
};

void pk_demand_finish(struct pk_demand *demand)
{
    uint64_t reach = 0;

    for (unsigned i = 0; i < demand->way_count; i++) {
        reach |= demand->ways[i].counters;
        demand->ways[i].freedom = pk_bit_count(demand->ways[i].counters);
    }
    if (demand->paired)
        reach |= (reach << 1) & PK_GENERAL;
    demand->reach = reach;
    demand->load = (reach & ~PK_GENERAL) ? 0 : 1 + demand->paired;
}

/* The least free go first, each to a fixed counter if it can have one, else to the lowest general one. */
static bool assign_counters(const struct trial *trial)
{
    uint8_t order[MEMBER_MAX];
    uint8_t freedom[MEMBER_MAX];
    uint64_t used = 0;

    for (unsigned i = 0; i < trial->count; i++) {
        unsigned at = i;

        freedom[i] = (uint8_t)trial->ways[i]->freedom;
        for (; at > 0 && freedom[order[at - 1]] > freedom[i]; at--)
            order[at] = order[at - 1];
        order[at] = (uint8_t)i;
    }
    for (unsigned i = 0; i < trial->count; i++) {
        uint64_t vacant = trial->ways[order[i]]->counters & ~used;
        bool paired = trial->demands[order[i]]->paired;

        if (vacant & ~PK_GENERAL) {
            vacant &= ~PK_GENERAL;
            paired = false;
        } else if (paired) {
            vacant &= ~(used >> 1);
        }
        if (!vacant)
            return false;
        vacant &= -vacant;
        used |= paired ? vacant * 3 : vacant;
    }
    return pk_bit_count(used & PK_GENERAL) <= trial->general_limit;
}

bool pk_claim_differs(const struct pk_claim *claim, const struct pk_way *way)
{
    for (unsigned i = 0; i < way->claim_count; i++) {
        const struct pk_claim *other = &way->claims[i];

        if (other->what == claim->what && other->index == claim->index && other->value != claim->value)
            return true;
    }
    return false;
}

static bool way_is_open(const struct trial *trial, unsigned member, const struct pk_way *way)
{
    for (unsigned i = 0; i < way->claim_count && (trial->rules & PK_RULE_CLAIMS); i++) {
        for (unsigned j = 0; j < member; j++) {
            if (pk_claim_differs(&way->claims[i], trial->ways[j]))
                return false;
        }
    }
    return true;
}

/* Recurses only at events that have a choice which the kernel would reconsider. */
static bool choose_ways(struct trial *trial, unsigned member) // NOLINT(misc-no-recursion)
{
    for (; member < trial->count; member++) {
        const struct pk_demand *demand = trial->demands[member];
        unsigned way_count = trial->first_way_only ? 1 : demand->way_count;
        unsigned i = 0;

        for (; i < way_count; i++) {
            if (!way_is_open(trial, member, &demand->ways[i]))
                continue;
            trial->ways[member] = &demand->ways[i];
            if (trial->problem->no_backtrack || i + 1 == way_count)
                break;
            if (choose_ways(trial, member + 1))
                return true;
        }
        if (i == way_count)
            return false;
    }
    return assign_counters(trial);
}

static void add_members(struct trial *trial, const struct pk_group *group, uint64_t *reach)
{
    for (uint32_t i = 0; i < group->count; i++) {
        const struct pk_demand *demand = &trial->problem->demands[group->events[i]];

        trial->demands[trial->count++] = demand;
        *reach |= demand->reach;
        if (!(trial->rules & PK_RULE_LIMITS))
            continue;
        trial->first_way_only |= demand->first_way_only;
        if (demand->general_limit && demand->general_limit < trial->general_limit)
            trial->general_limit = demand->general_limit;
    }
}

bool pk_fits(const struct pk_problem *problem, const struct pk_group *group, unsigned rules)
{
    struct trial trial;
    uint64_t reach = 0;

    trial.problem = problem;
    trial.rules = rules;
    trial.count = 0;
    trial.general_limit = problem->general;
    trial.first_way_only = false;
    add_members(&trial, &problem->residents, &reach);
    add_members(&trial, group, &reach);
    /* This also bounds the search among ways by the size of the PMU. */
    return trial.count <= pk_bit_count(reach) && choose_ways(&trial, 0);
}

bool pk_group_merge(const struct pk_problem *problem, const struct pk_group *group, const uint32_t *events,
                    uint32_t count, struct pk_group *result)
{
    uint32_t i = 0;
    uint32_t j = 0;
    uint32_t total = 0;
    unsigned load = 0;

    while (i < group->count || j < count) {
        uint32_t old = i < group->count ? group->events[i] : PK_NO_EVENT;
        uint32_t added = j < count ? events[j] : PK_NO_EVENT;
        uint32_t next = old < added ? old : added;

        i += old == next;
        j += added == next;
        load += problem->demands[next].load;
        if (load > problem->general || total == PK_GROUP_MAX)
            return false;
        result->events[total++] = next;
    }
    result->count = total;
    return true;
}
