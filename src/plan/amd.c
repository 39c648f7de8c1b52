/* AMD's cores: no fixed counters, and a pair for an event that can count more than 15 in a cycle. */
#include "plan/rules.h"

static uint64_t event_number(uint64_t code)
{
    return code == PK_UNKNOWN_CODE ? code : (code & 0xff) | ((code >> 24) & 0xf00);
}

static void judge(const struct pk_rules *rules, const struct pmu_event *event, struct pk_verdict *verdict)
{
    uint64_t number = event_number(pk_rules_code(rules, event));
    uint64_t counters = pk_rules_general(rules, event, number);

    verdict->demand.paired = pk_rules_find(rules, PK_MAP_PAIRED, number) != NULL;
    pk_add_way(&verdict->demand, verdict->demand.paired ? pk_pair_starts(counters) : counters);
}

const struct pk_family pk_family_amd = {
    .name = "amd",
    .judge = judge,
    .usual_count = 4,
    .has_watchdog = true,
};
