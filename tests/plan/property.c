/*
 * Random requests on several CPUs, judged by a second statement of their rules and by brute force: no group
 * breaks a rule, every request that fits is in one group, and no plan could have fewer groups.
 */
#include "bare_machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIXED(n) (1U << (16 + (n)))
#define GENERAL 0xffffU
#define EVENT_MAX 32
#define REQUEST_MAX 7
#define ROUNDS 400

enum shared {
    NONE,
    OFFCORE, /* the only one of which there are two */
    LATENCY,
    SELECTOR,
    QUALIFIER,
    SHARED_COUNT
};

struct event {
    const char *spec;
    unsigned counters;
    enum shared shared;
    unsigned value;
    bool paired;
    bool halves;      /* only two general counters may be in use beside it */
    bool needs_first; /* the CPU's first event must lead its group */
};

struct cpu {
    const char *name;
    enum pmu_plan_switch smt;
    struct event watchdog; /* no counters where it holds none */
    struct event events[EVENT_MAX];
};

static const struct cpu sapphire_rapids = {
    "GenuineIntel-6-8F-8",
    PMU_PLAN_ON,
    {"", 0xff | FIXED(1)},
    {
        {"r400", FIXED(3)},
        {"r8000", FIXED(8), .needs_first = true},
        {"r8300", FIXED(9), .needs_first = true},
        {"cycles", 0xff | FIXED(1)},
        {"r3c", 0xff | FIXED(1)},
        {"instructions", 0xff | FIXED(0)},
        {"r100", FIXED(0)},
        {"ref-cycles", FIXED(2)},
        {"r100003c", 0xff},
        {"r0148", 0xf},
        {"r0224", 0xf},
        {"r01d1", 0xf},
        {"r02d1", 0xf},
        {"r81d0", 0xf},
        {"r04a4", 0x1},
        {"r02cd", 0x1},
        {"rc4", 0xff},
        {"rc5", 0xff},
        {"r01b1", 0xff},
        {"r04a3", 0xff},
        {"r02c2", 0xff},
        {"r412e", 0xff},
        {"cpu/config=0x12a,config1=1/", 0xf, OFFCORE, 1},
        {"cpu/config=0x12a,config1=2/", 0xf, OFFCORE, 2},
        {"cpu/config=0x12a,config1=3/", 0xf, OFFCORE, 3},
        {"cpu/config=0x100012a,config1=3/", 0xf, OFFCORE, 3},
        {"cpu/config=0x1cd,config1=4/", 0xfe, LATENCY, 4},
        {"cpu/config=0x1cd,config1=8/", 0xfe, LATENCY, 8},
    },
};

#define HASWELL_EVENTS(all, smt)                                                                          \
    {                                                                                                     \
        {"cycles", (all) | FIXED(1)}, {"instructions", (all) | FIXED(0)}, {"r0148", 0x4}, {"r08a3", 0x4}, \
            {"r01c0", 0x2}, {"r04a3", 0xf}, {"r01d1", 0xf, .halves = (smt)},                              \
            {"r81d0", 0xf, .halves = (smt)}, {"r02d2", 0xf, .halves = (smt)}, {"rc4", all}, {"rc5", all}, \
            {"r010e", all}, {"r01a2", all}, {"r0108", all}, {"r0149", all},                               \
            {"cpu/config=0x1b7,config1=1/", all, OFFCORE, 1},                                             \
            {"cpu/config=0x1b7,config1=2/", all, OFFCORE, 2},                                             \
            {"cpu/config=0x1b7,config1=4/", all, OFFCORE, 4},                                             \
    }

static const struct cpu haswell = {
    "GenuineIntel-6-3C-3", PMU_PLAN_ON, {"", 0xf | FIXED(1)}, HASWELL_EVENTS(0xf, true)};
static const struct cpu haswell_without_smt = {
    "GenuineIntel-6-3C-3", PMU_PLAN_OFF, {"", 0xff | FIXED(1)}, HASWELL_EVENTS(0xff, false)};

static const struct cpu zen = {
    "AuthenticAMD-23-31-0",
    PMU_PLAN_ON,
    {"", 0x3f},
    {
        {"cycles", 0x3f},
        {"rc0", 0x3f},
        {"rc2", 0x3f},
        {"rc3", 0x3f},
        {"r100000003", 0x3f},
        {"r0729", 0x3f},
        {"r0164", 0x3f},
        {"r0264", 0x3f},
        {"r0103", 0x15, .paired = true},
        {"r0203", 0x15, .paired = true},
        {"r0403", 0x15, .paired = true},
        {"rff03", 0x15, .paired = true},
    },
};

static const struct cpu neoverse = {
    "0x00000000413fd0c1",
    PMU_PLAN_OFF,
    {"", FIXED(0)},
    {
        {"cycles", 0x3f | FIXED(0)},
        {"r11", 0x3f | FIXED(0)},
        {"r3", 0x3f},
        {"r4", 0x3f},
        {"r8", 0x3f},
        {"r10", 0x3f},
        {"r12", 0x3f},
        {"r13", 0x3f},
        {"r16", 0x3f},
        {"armv8_pmuv3_0/event=8,long/", 0x15, .paired = true},
        {"armv8_pmuv3_0/event=0x17,long/", 0x15, .paired = true},
        {"armv8_pmuv3_0/event=0x19,long/", 0x15, .paired = true},
        {"armv8_pmuv3_0/event=0x1b,long/", 0x15, .paired = true},
    },
};

/* An equivalent code is one more counter to choose from. */
static const struct cpu power7 = {
    "0x003f0201",
    PMU_PLAN_ON,
    {0},
    {
        {"r200f4", 0x2 | FIXED(1)},
        {"r400fa", 0x8 | FIXED(0)},
        {"r500fa", 0x8 | FIXED(0)},
        {"r200f2", 0x6},
        {"r20042", 0x3},
        {"r3004a", 0xc},
        {"r100f8", 0x1},
        {"r1001c", 0x1},
        {"r20012", 0x2},
        {"r20016", 0x2},
        {"r30004", 0x4},
        {"r4000a", 0x8},
        {"r4004c", 0x8},
        {"r1e", 0xf},
        {"rc880", 0xf},
        {"r16080", 0x1, SELECTOR, 0},
        {"r26180", 0x2, SELECTOR, 1},
        {"r36080", 0x4, SELECTOR, 0},
        {"r46280", 0x8, SELECTOR, 2},
    },
};

static const struct cpu power10 = {
    "0x00800200",
    PMU_PLAN_ON,
    {0},
    {
        {"r600f4", 0xf | FIXED(1)},
        {"r500fa", 0xf | FIXED(0)},
        {"r100f8", 0x1, QUALIFIER, 0},
        {"r2f04a", 0x2, QUALIFIER, 0},
        {"r30008", 0x4, QUALIFIER, 0},
        {"r4d05e", 0x8, QUALIFIER, 0},
        {"r4080", 0xf, QUALIFIER, 0},
        {"r11c040", 0x1, QUALIFIER, 1},
        {"r12c040", 0x2, QUALIFIER, 1},
        {"r34c040", 0x8, QUALIFIER, 3},
        {"r10000046080", 0x8, SELECTOR, 1},
        {"r26880", 0x2, SELECTOR, 0},
        {"r100000016080", 0x1, SELECTOR, 16},
        {"r36080", 0x4, SELECTOR, 0},
    },
};

/* Sets of events are bit masks over a CPU's list. */
struct round {
    const struct cpu *cpu;
    bool watchdog;
    uint32_t requests[REQUEST_MAX];
    unsigned request_count;
    char spec[4096];
};

static bool has(uint32_t set, unsigned index)
{
    return set >> index & 1;
}

static bool place(const struct event *const *events, unsigned count, unsigned used, int most_general)
{
    if (count == 0)
        return __builtin_popcount(used & GENERAL) <= most_general;
    for (unsigned rest = events[0]->counters; rest; rest &= rest - 1) {
        unsigned taken = (rest & -rest) * (events[0]->paired ? 3 : 1);

        if (!(used & taken) && place(events + 1, count - 1, used | taken, most_general))
            return true;
    }
    return false;
}

static bool fits(const struct round *round, uint32_t set)
{
    const struct event *events[EVENT_MAX + 1];
    uint32_t values[SHARED_COUNT] = {0};
    unsigned count = 0;
    unsigned reach = 0;
    int most_general = 16;

    for (unsigned i = 0; i < EVENT_MAX; i++) {
        if (has(set, i))
            events[count++] = &round->cpu->events[i];
    }
    if (round->watchdog && round->cpu->watchdog.counters)
        events[count++] = &round->cpu->watchdog;
    for (unsigned i = 0; i < count; i++) {
        values[events[i]->shared] |= 1U << events[i]->value;
        reach |= events[i]->counters;
        most_general = events[i]->halves ? 2 : most_general;
    }
    for (enum shared shared = OFFCORE; shared < SHARED_COUNT; shared++) {
        if (__builtin_popcount(values[shared]) > (shared == OFFCORE ? 2 : 1))
            return false;
    }
    return (int)count <= __builtin_popcount(reach) && place(events, count, 0, most_general);
}

static unsigned fewest(const struct round *round, unsigned next, uint32_t *groups, unsigned used,
                       unsigned best)
{
    if (next == round->request_count)
        return used;
    for (unsigned i = 0; i <= used && used + (i == used) < best; i++) {
        uint32_t before = groups[i];

        groups[i] |= round->requests[next];
        if (fits(round, groups[i]))
            best = fewest(round, next + 1, groups, used + (i == used), best);
        groups[i] = before;
    }
    return best;
}

static unsigned draw(unsigned short seed[3], unsigned limit)
{
    return (unsigned)nrand48(seed) % limit;
}

/* Each request is a group in braces that fits by itself. */
static void make_round(struct round *round, unsigned short seed[3])
{
    const struct event *events = round->cpu->events;
    unsigned event_count = 1;
    unsigned largest = 1 + draw(seed, 5);
    char *end = round->spec;

    while (event_count < EVENT_MAX && events[event_count].spec)
        event_count++;
    round->watchdog = draw(seed, 2);
    round->request_count = 1 + draw(seed, REQUEST_MAX);
    for (unsigned r = 0; r < round->request_count; r++) {
        uint32_t set = 0;

        for (unsigned size = 1 + draw(seed, largest); size > 0; size--) {
            unsigned i = draw(seed, event_count);
            uint32_t grown = set | 1U << i | events[i].needs_first;

            set = fits(round, grown) ? grown : set;
        }
        round->requests[r] = set;
        end = stpcpy(end, r ? ",{" : "{");
        for (unsigned i = 0; i < event_count; i++)
            end = has(set, i) ? stpcpy(stpcpy(end, events[i].spec), ",") : end;
        end[-1] = '}';
    }
}

static uint32_t read_group(const struct round *round, const struct pmu_plan *plan,
                           const struct pmu_plan_group *group)
{
    const struct event *events = round->cpu->events;
    uint32_t set = 0;

    for (size_t at = group->first; at < group->first + group->count; at++) {
        const struct pmu_event *event = pmu_events_get(pmu_plan_events(plan), at);
        unsigned i = 0;

        while (events[i].spec && strcmp(events[i].spec, event->spec) != 0)
            i++;
        assert_non_null(events[i].spec);
        assert_false(has(set, i));
        assert_int_equal(event->leader, at == group->first ? -1 : (int)group->first);
        if (events[i].needs_first)
            assert_string_equal(pmu_events_get(pmu_plan_events(plan), group->first)->spec, events[0].spec);
        set |= 1U << i;
    }
    return set;
}

static void check_plan(const struct round *round, const struct pmu_plan *plan)
{
    const struct pmu_plan_group *group;
    uint32_t groups[REQUEST_MAX + 1] = {0};
    unsigned count = 0;
    uint32_t served = 0;

    for (; (group = pmu_plan_group(plan, count)); count++) {
        uint32_t set = read_group(round, plan, group);

        if (!fits(round, set))
            fail_msg("group %u breaks a rule: %s (watchdog %d)", count, round->spec, round->watchdog);
        for (unsigned r = 0; r < round->request_count; r++)
            served |= (uint32_t) !(round->requests[r] & ~set) << r;
    }
    if (served != (1U << round->request_count) - 1)
        fail_msg("a group was broken up: %s (watchdog %d)", round->spec, round->watchdog);

    unsigned least = fewest(round, 0, groups, 0, REQUEST_MAX + 1);

    if (count != least)
        fail_msg("%u groups, not %u: %s (watchdog %d)", count, least, round->spec, round->watchdog);
    assert_true(pmu_plan_summary(plan)->is_minimal);
}

static void check_random_requests(const struct cpu *cpu)
{
    struct round round = {.cpu = cpu};
    unsigned short seed[3] = {2, 7, 1};
    struct pmu_machine *machine = open_bare(round.cpu->name);
    struct pmu_events *events;
    struct pmu_error error;

    assert_int_equal(pmu_events_new(machine, &events, NULL), 0);
    for (unsigned i = 0; i < ROUNDS; i++) {
        struct pmu_plan_options options = {.size = sizeof(options), .events = events, .smt = round.cpu->smt};
        struct pmu_plan *plan = NULL;

        make_round(&round, seed);
        options.nmi_watchdog = round.watchdog ? PMU_PLAN_ON : PMU_PLAN_OFF;
        pmu_events_clear(events);
        if (pmu_events_add(events, round.spec, &error) != 0 ||
            pmu_plan_make(machine, &options, &plan, &error) != 0)
            fail_msg("%s: %s", round.spec, error.message);
        check_plan(&round, plan);
        pmu_plan_free(plan);
    }
    pmu_events_free(events);
}

#define TEST_ON(cpu)                     \
    static void test_##cpu(void **state) \
    {                                    \
        (void)state;                     \
        check_random_requests(&(cpu));   \
    }

TEST_ON(sapphire_rapids)
TEST_ON(haswell)
TEST_ON(haswell_without_smt)
TEST_ON(zen)
TEST_ON(neoverse)
TEST_ON(power7)
TEST_ON(power10)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_sapphire_rapids),
        FIXTURE_TEST(test_haswell),
        FIXTURE_TEST(test_haswell_without_smt),
        FIXTURE_TEST(test_zen),
        FIXTURE_TEST(test_neoverse),
        FIXTURE_TEST(test_power7),
        FIXTURE_TEST(test_power10),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
