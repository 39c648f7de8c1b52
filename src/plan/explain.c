#include "plan/explain.h"

#include "plan/pack.h"

#define NAMES_SHOWN 6

struct clash {
    const struct pk_problem *problem;
    const struct pk_family *family;
    const char *const *names;
    struct pk_group core; /* events that do not fit, but would without any one of them */
    struct pk_text *text;
};

static bool fits_without(const struct pk_problem *problem, const struct pk_group *group, uint32_t at,
                         struct pk_group *rest)
{
    *rest = *group;
    rest->count--;
    memmove(&rest->events[at], &rest->events[at + 1], (rest->count - at) * sizeof(rest->events[0]));
    return pk_fits(problem, rest, PK_RULE_ALL);
}

/* The events come least free first, so the first that do not fit show the tightest rule. */
static void find_core(struct clash *clash, const uint32_t *events, uint32_t count, uint64_t within)
{
    struct pk_group *core = &clash->core;

    core->count = 0;
    for (uint32_t i = 0; i < count && core->count < PK_GROUP_MAX; i++) {
        if (clash->problem->demands[events[i]].reach & ~within)
            continue;
        core->events[core->count++] = events[i];
        if (!pk_fits(clash->problem, core, PK_RULE_ALL))
            break;
    }
    for (uint32_t at = core->count; at-- > 0 && core->count > 1;) {
        struct pk_group rest;

        if (!fits_without(clash->problem, core, at, &rest))
            *core = rest;
    }
}

static void put_number(struct pk_text *text, size_t number)
{
    static const char *const words[] = {"none", "one",   "two",   "three", "four", "five",
                                        "six",  "seven", "eight", "nine",  "ten"};

    if (number < PK_COUNT(words))
        pk_text_printf(text, "%s", words[number]);
    else
        pk_text_printf(text, "%zu", number);
}

/* The first few of `total` names. */
static void put_names(const struct clash *clash, const struct pk_group *group, size_t total)
{
    uint32_t shown = group->count < NAMES_SHOWN ? group->count : NAMES_SHOWN;

    for (uint32_t i = 0; i < shown; i++) {
        const char *separator = i + 1 == total ? " and " : ", ";

        pk_text_printf(clash->text, "%s%s", i ? separator : "", clash->names[group->events[i]]);
    }
    if (total > shown)
        pk_text_printf(clash->text, " and %zu more", total - shown);
}

static void put_counters(const struct clash *clash, uint64_t mask)
{
    const struct pk_family *family = clash->family;
    uint64_t general = mask & PK_GENERAL;
    const char *separator = " ";

    if (general)
        pk_text_printf(clash->text, "%s%s", family->counter_name ? family->counter_name : "counter",
                       pk_bit_count(general) > 1 ? "s" : "");
    for (; general; separator = ",") {
        unsigned first = (unsigned)__builtin_ctzll(general);
        unsigned length = (unsigned)__builtin_ctzll(~(general >> first));

        pk_text_printf(clash->text, "%s%u", separator, family->first_counter + first);
        if (length > 1)
            pk_text_printf(clash->text, "-%u", family->first_counter + first + length - 1);
        general &= ~pk_low_bits(first + length);
    }
    separator = (mask & PK_GENERAL) ? " and " : "";
    for (unsigned i = 0; i < 64 - PK_GENERAL_MAX; i++) {
        if (!(mask & PK_FIXED(i)))
            continue;
        if (i < PK_COUNT(family->fixed_names) && family->fixed_names[i])
            pk_text_printf(clash->text, "%s%s", separator, family->fixed_names[i]);
        else
            pk_text_printf(clash->text, "%sfixed counter %u", separator, i);
        separator = " and ";
    }
}

/* The kind of register that two of the events or residents want different values in. */
static const char *disputed_register(const struct clash *clash)
{
    const struct pk_problem *problem = clash->problem;
    const struct pk_group *groups[] = {&clash->core, &problem->residents};
    const struct pk_way *first = &problem->demands[clash->core.events[0]].ways[0];

    for (unsigned i = 0; i < first->claim_count; i++) {
        for (size_t g = 0; g < PK_COUNT(groups); g++) {
            for (uint32_t j = 0; j < groups[g]->count; j++) {
                const struct pk_way *other = &problem->demands[groups[g]->events[j]].ways[0];

                if (pk_claim_differs(&first->claims[i], other))
                    return first->claims[i].what;
            }
        }
    }
    return "a register";
}

static void explain_claims(const struct clash *clash)
{
    put_names(clash, &clash->core, clash->core.count);
    pk_text_printf(clash->text, " %s a different value in %s", clash->core.count > 1 ? "each need" : "needs",
                   disputed_register(clash));
    if (clash->core.count > 2) {
        pk_text_printf(clash->text, ", and there are ");
        put_number(clash->text, clash->core.count - 1);
    }
}

static bool explain_limit(const struct clash *clash, const struct pk_group *group)
{
    for (uint32_t i = 0; i < group->count; i++) {
        const char *why = clash->problem->demands[group->events[i]].limit_why;

        if (why) {
            pk_text_printf(clash->text, "%s %s", clash->names[group->events[i]], why);
            return true;
        }
    }
    return false;
}

/* Counts the events that have only `mask` to choose from, and keeps the first few. */
static size_t find_confined(const struct clash *clash, const uint32_t *events, uint32_t count, uint64_t mask,
                            struct pk_group *confined)
{
    size_t total = 0;

    confined->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (clash->problem->demands[events[i]].reach & ~mask)
            continue;
        if (total++ < NAMES_SHOWN)
            confined->events[confined->count++] = events[i];
    }
    return total;
}

static void explain_counters(const struct clash *clash, const uint32_t *events, uint32_t count, uint64_t mask)
{
    const struct pk_problem *problem = clash->problem;
    struct pk_text *text = clash->text;
    struct pk_group confined;
    size_t total = find_confined(clash, events, count, mask, &confined);

    if (total == 1 && problem->residents.count) {
        pk_text_printf(text, "there is no room on ");
        put_counters(clash, mask);
        pk_text_printf(text, " beside ");
        put_names(clash, &problem->residents, problem->residents.count);
        return;
    }
    put_number(text, total);
    pk_text_printf(text, " of these can use only ");
    put_counters(clash, mask);
    pk_text_printf(text, " (");
    put_names(clash, &confined, total);
    pk_text_printf(text, ")");
    for (uint32_t i = 0; i < clash->core.count; i++) {
        const struct pk_demand *demand = &problem->demands[clash->core.events[i]];

        if (demand->paired && !(demand->reach & ~mask)) {
            pk_text_printf(text, "; %s takes two", clash->names[clash->core.events[i]]);
            break;
        }
    }

    struct pk_problem alone = *problem;

    alone.residents.count = 0;
    if (pk_fits(&alone, &clash->core, PK_RULE_ALL)) {
        pk_text_printf(text, ", beside ");
        put_names(clash, &problem->residents, problem->residents.count);
    }
}

void pk_explain(const struct pk_problem *problem, const struct pk_family *family, const char *const *names,
                const uint32_t *events, uint32_t count, uint64_t scarce, struct pk_text *text)
{
    struct clash clash = {.problem = problem, .family = family, .names = names, .text = text};
    uint64_t reach = 0;

    find_core(&clash, events, count, scarce ? scarce : UINT64_MAX);
    for (uint32_t i = 0; i < clash.core.count; i++)
        reach |= problem->demands[clash.core.events[i]].reach;
    if (scarce)
        explain_counters(&clash, events, count, scarce);
    else if (!reach)
        pk_text_printf(text, "%s can use none of the counters", names[clash.core.events[0]]);
    else if (pk_fits(problem, &clash.core, PK_RULE_LIMITS))
        explain_claims(&clash);
    else if (!pk_fits(problem, &clash.core, PK_RULE_CLAIMS) ||
             !(explain_limit(&clash, &clash.core) || explain_limit(&clash, &problem->residents)))
        explain_counters(&clash, events, count, reach);
}
