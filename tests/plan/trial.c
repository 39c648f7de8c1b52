/* Planning against a stand-in for a kernel that knows better than the rules. */
#include "bare_machine.h"

#include <string.h>

#define TWELVE "r1,r2,r3,r4,r5,r6,r7,r8,r9,r10,r12,r13"

static const char six_counters[] = "0x00000000413fd0c1";
static const char unknown_core[] = "0x00000000ee0f1230";

struct kernel {
    size_t counters; /* 0 if it will not answer */
    uint64_t unsupported;
};

struct result {
    unsigned turns, refused, untried, left_out;
    size_t events;
    char assumed[256];
};

static enum pmu_plan_verdict try_group(const struct pmu_events *group, void *context)
{
    const struct kernel *kernel = context;

    if (!kernel->counters)
        return PMU_PLAN_UNTRIED;
    for (size_t i = 0; i < pmu_events_count(group); i++) {
        if (pmu_events_get(group, i)->attr.perf.config == kernel->unsupported)
            return PMU_PLAN_REFUSED;
    }
    return pmu_events_count(group) <= kernel->counters ? PMU_PLAN_RUNS : PMU_PLAN_REFUSED;
}

static struct result plan_on(const char *cpu, struct kernel kernel)
{
    struct pmu_plan_options options = {.size = sizeof(options), .trial = try_group, .context = &kernel};
    struct pmu_machine *machine = open_bare(cpu);
    struct pmu_events *events;
    struct pmu_plan *plan;
    const struct pmu_plan_group *group;
    const struct pmu_plan_note *note;

    assert_int_equal(pmu_events_new(machine, &events, NULL), 0);
    assert_int_equal(pmu_events_add(events, TWELVE, NULL), 0);
    options.events = events;
    assert_int_equal(pmu_plan_make(machine, &options, &plan, NULL), 0);

    struct result result = {.turns = pmu_plan_summary(plan)->turns,
                            .events = pmu_events_count(pmu_plan_events(plan))};

    for (size_t i = 0; (group = pmu_plan_group(plan, i)); i++) {
        result.refused += group->verdict == PMU_PLAN_REFUSED;
        result.untried += group->verdict == PMU_PLAN_UNTRIED;
    }
    for (size_t i = 0; (note = pmu_plan_note(plan, i)); i++) {
        if (note->kind == PMU_PLAN_NOTE_UNCOUNTABLE) {
            assert_int_equal(pmu_events_get(events, note->left_out.typed_event)->attr.perf.config,
                             kernel.unsupported);
            result.left_out++;
        }
        if (note->kind == PMU_PLAN_NOTE_ASSUMED)
            strncpy(result.assumed, note->text, sizeof(result.assumed) - 1);
    }
    pmu_plan_free(plan);
    pmu_events_free(events);
    assert_int_equal(result.events + result.left_out, 12);
    return result;
}

static void test_kernel_agrees(void **state)
{
    struct result result = plan_on(six_counters, (struct kernel){.counters = 6});

    (void)state;
    assert_int_equal(result.turns, 2);
    assert_int_equal(result.refused + result.untried, 0);
    assert_string_equal(result.assumed, "");
}

static void test_hypervisor_keeps_counters(void **state)
{
    struct result result = plan_on(six_counters, (struct kernel){.counters = 2});

    (void)state;
    assert_int_equal(result.turns, 6);
    assert_int_equal(result.refused, 0);
    assert_non_null(strstr(result.assumed, "uses 2"));
}

static void test_unknown_count_is_found(void **state)
{
    (void)state;
    assert_int_equal(plan_on(unknown_core, (struct kernel){.counters = 20}).turns, 1);
    assert_int_equal(plan_on(unknown_core, (struct kernel){.counters = 4}).turns, 3);
}

static void test_unknown_count_is_assumed_without_an_answer(void **state)
{
    struct result result = plan_on(unknown_core, (struct kernel){0});

    (void)state;
    assert_int_equal(result.turns, 2);
    assert_int_equal(result.untried, 2);
    assert_non_null(strstr(result.assumed, "assumes 6"));
}

static void test_refused_event_is_left_out(void **state)
{
    (void)state;
    for (uint64_t code = 1; code <= 7; code += 3) {
        struct result result = plan_on(six_counters, (struct kernel){.counters = 6, .unsupported = code});

        assert_int_equal(result.refused, 0);
        assert_int_equal(result.left_out, 1);
        assert_int_equal(result.turns, 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_kernel_agrees),
        FIXTURE_TEST(test_hypervisor_keeps_counters),
        FIXTURE_TEST(test_unknown_count_is_found),
        FIXTURE_TEST(test_unknown_count_is_assumed_without_an_answer),
        FIXTURE_TEST(test_refused_event_is_left_out),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
