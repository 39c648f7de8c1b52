/* Intel's cores: allowed and fixed counters, top-down metrics, and the extra registers that events share. */
#include "plan/rules.h"

#define EVENT_BITS UINT64_C(0xff)
#define UMASK_SHIFT 8
/* Edge, invert, counter mask and the two transaction filters, none of which a fixed counter has. */
#define GENERAL_ONLY_BITS UINT64_C(0x3ff840000)
#define CHECKPOINTED (UINT64_C(1) << 33)
#define CHECKPOINTED_COUNTER (UINT64_C(1) << 2)

/* The top-down metrics are fields of one register, which the slots counter drives. */
#define SLOTS 0x0400
#define FIRST_METRIC 0x8000
#define METRIC_MAX 8
#define METRIC_FIELD(index) PK_FIXED(16 + (index))

static const char offcore_register[] = "an offcore response register";

static bool judge_topdown(const struct pk_rules *rules, uint64_t code, struct pk_verdict *verdict)
{
    uint64_t index = (code - FIRST_METRIC) >> UMASK_SHIFT;

    if ((code & EVENT_BITS) || index >= rules->numbers[PK_NUMBER_TOPDOWN] || index >= METRIC_MAX)
        return false;
    pk_add_way(&verdict->demand, METRIC_FIELD(index));
    verdict->companion = (struct pk_companion){SLOTS, UINT64_MAX, "slots"};
    return true;
}

static uint64_t allowed_counters(const struct pk_rules *rules, const struct pmu_event *event, uint64_t code)
{
    if (code == PK_UNKNOWN_CODE)
        return pk_rules_general(rules, event, code);

    uint64_t fixed = (code & GENERAL_ONLY_BITS) ? 0 : pk_rules_fixed(rules, code);

    /* Event 0 is no real event, but the kernel's way to name a fixed counter. */
    if (fixed)
        return (code & EVENT_BITS) ? fixed | pk_low_bits(rules->general) : fixed;
    return pk_rules_general(rules, event, code) & ((code & CHECKPOINTED) ? CHECKPOINTED_COUNTER : PK_GENERAL);
}

/* The kernel tries the register that the code names and then the others in turn. */
static void add_offcore_ways(const struct pk_rules *rules, uint64_t counters, uint64_t home, uint64_t value,
                             bool is_legacy, struct pk_demand *demand)
{
    uint64_t count = rules->numbers[PK_NUMBER_OFFCORE_REGISTERS];

    if (count == 0 || count > PK_WAY_MAX ||
        (!is_legacy && (value & rules->numbers[PK_NUMBER_OFFCORE_FIRST_ONLY]))) {
        pk_add_claim(pk_add_way(demand, counters), offcore_register, (unsigned)home, value);
        return;
    }
    for (uint64_t i = 0; i < count; i++)
        pk_add_claim(pk_add_way(demand, counters), offcore_register, (unsigned)((home + i) % count), value);
}

static void add_ways(const struct pk_rules *rules, const struct pmu_event *event, uint64_t code,
                     struct pk_demand *demand)
{
    static const struct {
        enum pk_map map;
        const char *what;
    } registers[] = {
        {PK_MAP_LATENCY, "the load latency register"},
        {PK_MAP_FRONTEND, "the front-end event register"},
        {PK_MAP_SNOOP, "a snoop response register"},
    };
    const struct pk_code_row *offcore = pk_rules_find(rules, PK_MAP_OFFCORE, code);
    uint64_t counters = allowed_counters(rules, event, code);
    bool is_legacy = event->flags & PMU_EVENT_LEGACY;
    /* The kernel has a value of its own for each legacy cache event, so any value unique to it will do. */
    uint64_t value = is_legacy ? ~event->attr.perf.config : event->attr.perf.config1;

    if (offcore) {
        add_offcore_ways(rules, counters, offcore->value, value, is_legacy, demand);
        return;
    }

    struct pk_way *way = pk_add_way(demand, counters);

    for (size_t i = 0; i < PK_COUNT(registers); i++) {
        const struct pk_code_row *row = pk_rules_find(rules, registers[i].map, code);

        if (row)
            pk_add_claim(way, registers[i].what, (unsigned)row->value, value);
    }
    if (rules->is_guess && !way->claim_count && event->attr.perf.config1)
        pk_add_claim(way, "an extra register", 0, value);
}

static void judge(const struct pk_rules *rules, const struct pmu_event *event, struct pk_verdict *verdict)
{
    struct pk_demand *demand = &verdict->demand;
    uint64_t code = pk_rules_code(rules, event);

    if (judge_topdown(rules, code, verdict))
        return;
    add_ways(rules, event, code, demand);
    if (event->entry.private_record && (pmu_entry_flags(&event->entry) & PMU_ENTRY_TAKEN_ALONE)) {
        demand->general_limit = 1;
        demand->limit_why = "must be the only event on the general counters";
    } else if (rules->smt_on && pk_rules_find(rules, PK_MAP_SMT_ERRATUM, code)) {
        /* The kernel accepts a larger group, and then never runs it. */
        demand->general_limit = (rules->general + 1) / 2;
        demand->limit_why = "leaves half of the general counters to the other thread while SMT is on";
    }
}

const struct pk_family pk_family_intel = {
    .name = "intel",
    .judge = judge,
    .usual_count = 4,
    .has_watchdog = true,
};
