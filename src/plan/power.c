/*
 * POWER7 and later. An event's code names its counter, or none; some events have a second code on another
 * counter; and several fields of the code are set once for the whole group.
 */
#include "plan/rules.h"

#define RUN_INSTRUCTIONS 0x500fa /* all that PMC5 counts */
#define RUN_CYCLES 0x600f4       /* all that PMC6 counts */
#define INSTRUCTIONS 0x2
#define CYCLES 0x1e

#define PMC_SHIFT 16
#define PMC_BITS (UINT64_C(0xf) << PMC_SHIFT)
#define MARKED (UINT64_C(1) << 8)
#define KERNEL_BITS (UINT64_C(0xf) << 60) /* event-based branches and their filter */

static const char threshold_field[] = "the threshold fields";
static const char l1_field[] = "the L1 cache qualifier";
static const char l2_field[] = "the L2 and L3 event selector";

/* Adds the fields that a group must agree on, or returns why the kernel refuses the code. */
typedef const char *field_rules(const struct pmu_event *event, uint64_t code, struct pk_way *way);

static uint64_t field(uint64_t code, unsigned shift, unsigned width)
{
    return (code >> shift) & pk_low_bits(width);
}

static uint64_t pmc(uint64_t code)
{
    return field(code, PMC_SHIFT, 4);
}

static uint64_t unit(uint64_t code)
{
    return field(code, 12, 4);
}

static bool is_l2_or_l3(uint64_t code)
{
    return unit(code) >= 6 && unit(code) <= 9;
}

static bool has_threshold(uint64_t code)
{
    return field(code, 29, 3) != 0;
}

static const char *power7_fields(const struct pmu_event *event, uint64_t code, struct pk_way *way)
{
    (void)event;
    if (unit(code) == 6)
        pk_add_claim(way, l2_field, 0, field(code, 8, 3));
    return NULL;
}

/* What POWER8 and all after it have in common. */
static const char *common_fields(uint64_t code, uint64_t valid, struct pk_way *way)
{
    if (code & ~(valid | KERNEL_BITS))
        return "sets bits that this CPU does not have";
    if (code & MARKED)
        pk_add_claim(way, "the sampling mode", 0, field(code, 24, 5));
    return NULL;
}

/* The compare value is a floating-point number, which must be normalised. */
static const char *claim_threshold(uint64_t code, struct pk_way *way)
{
    if (field(code, 47, 3) && !field(code, 45, 2))
        return "has a threshold compare value that is not normalised";
    pk_add_claim(way, threshold_field, 0, field(code, 29, 21));
    return NULL;
}

static const char *power8_fields(const struct pmu_event *event, uint64_t code, struct pk_way *way)
{
    const char *refusal = common_fields(code, UINT64_C(0x3fffffffff9ff), way);
    uint64_t selector = code & 0xff0fe;

    (void)event;
    if (refusal)
        return refusal;
    if (is_l2_or_l3(code) && field(code, 20, 3))
        return "needs a cache selector that only the hypervisor can set";
    if (!is_l2_or_l3(code) && field(code, 22, 1))
        pk_add_claim(way, l1_field, 0, field(code, 20, 2));
    /* The two events that match a fabric response use the threshold's bits for that. */
    if (selector != 0x30056 && selector != 0x4f052)
        return claim_threshold(code, way);
    pk_add_claim(way, "the fabric response to match", 0, field(code, 32, 8));
    return NULL;
}

static const char *power9_fields(const struct pmu_event *event, uint64_t code, struct pk_way *way)
{
    const char *refusal = common_fields(code, UINT64_C(0xffffffffffdff), way);

    (void)event;
    if (refusal)
        return refusal;
    if (is_l2_or_l3(code))
        pk_add_claim(way, l2_field, 0, field(code, 0, 8));
    else
        pk_add_claim(way, l1_field, 0, field(code, 20, 2));
    return has_threshold(code) ? claim_threshold(code, way) : NULL;
}

static const char *power10_fields(const struct pmu_event *event, uint64_t code, struct pk_way *way)
{
    const char *refusal = common_fields(code, UINT64_MAX, way);

    if (refusal)
        return refusal;
    if (unit(code) == 6)
        pk_add_claim(way, l2_field, 0, field(code, 40, 5));
    else if (!is_l2_or_l3(code))
        pk_add_claim(way, l1_field, 0, field(code, 20, 2));
    pk_add_claim(way, "the radix scope qualifier", 0, field(code, 9, 1));
    if (has_threshold(code)) {
        pk_add_claim(way, threshold_field, 0, field(code, 29, 11));
        pk_add_claim(way, threshold_field, 1, event->attr.perf.config1);
    }
    return NULL;
}

static const char *add_code(const struct pk_rules *rules, const struct pmu_event *event, uint64_t code,
                            field_rules *fields, struct pk_demand *demand)
{
    uint64_t plain = code & ~KERNEL_BITS;
    uint64_t general = pk_low_bits(rules->general);

    if (plain == RUN_INSTRUCTIONS || plain == RUN_CYCLES) {
        pk_add_way(demand, PK_FIXED(pmc(code) - 5));
        return NULL;
    }

    struct pk_way *way = pk_add_way(demand, pmc(code) ? general & (UINT64_C(1) << (pmc(code) - 1)) : general);

    return pmc(code) > 4 ? "names a counter that cannot count it" : fields(event, code, way);
}

/* The code's equivalent on another counter, or 0. */
static uint64_t alternative(const struct pk_rules *rules, uint64_t code)
{
    const struct pk_code_map *pairs = &rules->maps[PK_MAP_ALTERNATIVES];
    const uint64_t one_pmc = UINT64_C(1) << PMC_SHIFT;

    for (size_t i = 0; i < pairs->count; i++) {
        if (code == pairs->rows[i].first || code == pairs->rows[i].value)
            return pairs->rows[i].first ^ pairs->rows[i].value ^ code;
    }
    if (rules->family != &pk_family_power7)
        return 0;
    /* Selectors 0x40-0x47 on PMC2 and PMC4 are 0x48-0x4f on the counter below. */
    if ((pmc(code) == 2 || pmc(code) == 4) && (code & 0xf8) == 0x40)
        return code - one_pmc + 8;
    if ((pmc(code) == 1 || pmc(code) == 3) && (code & 0xf8) == 0x48)
        return code + one_pmc - 8;
    return 0;
}

/* A task is counted only while it runs, and then the run-state events equal the plain ones. */
static uint64_t task_alternative(uint64_t code)
{
    if (code == CYCLES || code == RUN_CYCLES)
        return code ^ CYCLES ^ RUN_CYCLES;
    if (code == INSTRUCTIONS || code == RUN_INSTRUCTIONS)
        return code ^ INSTRUCTIONS ^ RUN_INSTRUCTIONS;
    return 0;
}

static void judge(const struct pk_rules *rules, const struct pmu_event *event, field_rules *fields,
                  struct pk_verdict *verdict)
{
    uint64_t codes[PK_WAY_MAX] = {pk_rules_code(rules, event)};
    unsigned count = 1;

    if (codes[0] == PK_UNKNOWN_CODE) {
        verdict->refusal = pk_no_equivalent;
        return;
    }
    codes[count] = alternative(rules, codes[0]);
    count += codes[count] != 0;
    for (unsigned i = 0, given = count; rules->per_task && i < given; i++) {
        codes[count] = task_alternative(codes[i]);
        count += codes[count] != 0;
    }
    for (unsigned i = 0; i < count && !verdict->refusal; i++)
        verdict->refusal = add_code(rules, event, codes[i], fields, &verdict->demand);
}

static void judge_power7(const struct pk_rules *rules, const struct pmu_event *event,
                         struct pk_verdict *verdict)
{
    const struct perf_event_attr *attr = &event->attr.perf;
    uint64_t excluded = attr->exclude_user | attr->exclude_kernel << 1 | attr->exclude_hv << 2;

    judge(rules, event, power7_fields, verdict);
    for (unsigned i = 0; i < verdict->demand.way_count; i++)
        pk_add_claim(&verdict->demand.ways[i], "the choice of user, kernel and hypervisor", 0, excluded);
}

static void judge_power8(const struct pk_rules *rules, const struct pmu_event *event,
                         struct pk_verdict *verdict)
{
    judge(rules, event, power8_fields, verdict);
}

/* PMC4 selects the bank of L2 and L3 events for the whole group, so one of the bank's must be on it. */
static void judge_power9(const struct pk_rules *rules, const struct pmu_event *event,
                         struct pk_verdict *verdict)
{
    uint64_t code = pk_rules_code(rules, event);

    judge(rules, event, power9_fields, verdict);
    if (verdict->refusal || !is_l2_or_l3(code) || pmc(code) == 4)
        return;
    verdict->companion.config = (code & ~PMC_BITS) | UINT64_C(4) << PMC_SHIFT;
    verdict->companion.mask = ~UINT64_C(0xc00); /* all but the combine field */
    /* The kernel's search among equivalent codes does not allow for that rule, and so always fails. */
    verdict->demand.first_way_only = true;
    verdict->demand.limit_why = "keeps the kernel from moving events to their equivalent codes";
}

static void judge_power10(const struct pk_rules *rules, const struct pmu_event *event,
                          struct pk_verdict *verdict)
{
    judge(rules, event, power10_fields, verdict);
}

#define POWER_FAMILY(generation)                      \
    const struct pk_family pk_family_##generation = { \
        .name = #generation,                          \
        .judge = judge_##generation,                  \
        .usual_count = 4,                             \
        .counter_name = "PMC",                        \
        .first_counter = 1,                           \
        .fixed_names = {"PMC 5", "PMC 6"},            \
        .backtracks = true,                           \
    }

POWER_FAMILY(power7);
POWER_FAMILY(power8);
POWER_FAMILY(power9);
POWER_FAMILY(power10);
