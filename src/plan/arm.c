/* Arm's cores: any event on any counter, a cycle counter, and two counters chained for a 64-bit count. */
#include "plan/rules.h"

#define WANTS_64_BITS UINT64_C(0x1)
#define THRESHOLD_BITS UINT64_C(0x1ffe0)
#define CHAIN_EVENT 0x1e

static void judge_armv8(const struct pk_rules *rules, const struct pmu_event *event,
                        struct pk_verdict *verdict)
{
    uint64_t code = pk_rules_code(rules, event);
    uint64_t config1 = event->attr.perf.config1;
    uint64_t counters = pk_low_bits(rules->general);

    if (code == CHAIN_EVENT)
        verdict->refusal = "is the kernel's own link between two counters";
    verdict->demand.paired = (config1 & WANTS_64_BITS) && rules->numbers[PK_NUMBER_WIDTH] != 64;
    if (verdict->demand.paired)
        counters = pk_pair_starts(counters);
    /* The cycle counter has no threshold. */
    if (!(config1 & THRESHOLD_BITS))
        counters |= pk_rules_fixed(rules, code);
    pk_add_way(&verdict->demand, counters);
}

const struct pk_family pk_family_armv8 = {
    .name = "armv8",
    .judge = judge_armv8,
    .usual_count = 6,
    .has_watchdog = true,
    .fixed_names = {"the cycle counter"},
};

/* Before Armv8 the cycle counter has a code of its own, which no other counter takes. */
const struct pk_family pk_family_arm32 = {
    .name = "arm32",
    .judge = pk_judge_plain,
    .usual_count = 4,
    .fixed_names = {"the cycle counter"},
};
