/* PMUs with few rules: each box has its own counters, perhaps a fixed one, and a filter that events share. */
#include "base/index.h"
#include "base/text.h"
#include "plan/rules.h"

#define INTEL_FIXED_EVENT 0xff
#define INTEL_FIRST_FREE_RUNNING 0x10

static const char filter_register[] = "the filter register";

void pk_judge_plain(const struct pk_rules *rules, const struct pmu_event *event, struct pk_verdict *verdict)
{
    uint64_t code = pk_rules_code(rules, event);
    uint64_t fixed = pk_rules_fixed(rules, code);
    struct pk_way *way = pk_add_way(&verdict->demand, fixed ? fixed : pk_rules_general(rules, event, code));

    if (pk_rules_find(rules, PK_MAP_FILTERED, code))
        pk_add_claim(way, filter_register, 0, event->attr.perf.config1);
}

/* A model does not know where an uncore PMU's terms go, but the event number is always in the low byte. */
static uint64_t code_from_terms(const char *terms, uint64_t *filter)
{
    struct pk_span rest = pk_span_of(terms);
    struct pk_span term;
    uint64_t code = 0;

    while (pk_span_split(&rest, ',', &term)) {
        struct pk_span value = term;
        struct pk_span name;
        uint64_t number = 0;

        if (!pk_span_split(&value, '=', &name) || !value.text || pk_parse_number(value, 0, &number) != 0)
            continue;
        if (pk_span_is(name, "event"))
            code |= number & 0xff;
        else if (pk_span_is(name, "umask"))
            code |= (number & 0xff) << 8;
        else if (pk_span_is(name, "config1") || pk_starts_with(name.text, "filter_"))
            *filter += pk_hash_bytes(term.text, term.length);
    }
    return code;
}

/*
 * The kernel compares only the fields of the filter that an event uses, which differ from box to box. To ask
 * for the same whole value may cost a group, but never makes one that does not run.
 */
static void judge_intel(const struct pk_rules *rules, const struct pmu_event *event,
                        struct pk_verdict *verdict)
{
    uint64_t filter = event->attr.perf.config1 ^ (event->attr.perf.config2 * 31);
    uint64_t code = event->terms ? code_from_terms(event->terms, &filter) : event->attr.perf.config;
    uint64_t umask = (code >> 8) & 0xff;

    if ((code & 0xff) == INTEL_FIXED_EVENT && (umask == 0 || umask >= INTEL_FIRST_FREE_RUNNING)) {
        /* Any number of events may read a free-running counter. */
        pk_add_way(&verdict->demand, umask ? ~PK_GENERAL & ~PK_FIXED(0) : PK_FIXED(0));
        return;
    }

    struct pk_way *way = pk_add_way(&verdict->demand, pk_rules_general(rules, event, code));

    if (filter || pk_rules_find(rules, PK_MAP_FILTERED, code))
        pk_add_claim(way, filter_register, 0, filter);
}

const struct pk_family pk_family_plain = {
    .name = "plain",
    .judge = pk_judge_plain,
    .usual_count = 4,
};

const struct pk_family pk_family_intel_uncore = {
    .name = "intel-uncore",
    .judge = judge_intel,
    .usual_count = 2,
};
