/* What of the API the command does not show. */
#include "../fixture.h"

#include <math.h>
#include <string.h>

static const char catalog[] = "cpu x86 one GenuineIntel-6-3C\n"
                              "event - a event=1\n"
                              "event - b event=2\n"
                              "event - c event=3\n"
                              "metric chosen (a)if(#smt_on)else(b+cpu@event\\=2@)\n"
                              "metric guarded (absent)if(has_event(absent))else(c)\n"
                              "metric lacking a+absent\n"
                              "metric ratio a/b\n";

static struct pmu_metrics *select_one(struct pmu_machine *machine, const char *name, double smt_on)
{
    const struct pmu_metric_setting setting = {"SMT_on", smt_on};
    const struct pmu_metrics_options options = {
        .size = sizeof options, .names = &name, .name_count = 1, .settings = &setting, .setting_count = 1};
    struct pmu_metrics *metrics;

    assert_int_equal(pmu_metrics_select(machine, &options, &metrics, NULL), 0);
    return metrics;
}

static void a_branch_not_taken_needs_no_events(void **state)
{
    static const struct {
        const char *metric, *event;
        double smt_on;
    } cases[] = {{"chosen", "a", 1}, {"chosen", "b", 0}, {"guarded", "c", 0}};

    (void)state;
    fixture_catalog("one.cat", catalog);
    struct pmu_machine *machine = fixture_machine("one", "one.cat");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct pmu_metrics *metrics = select_one(machine, cases[i].metric, cases[i].smt_on);
        assert_null(pmu_metrics_get(metrics, 0)->unavailable);
        assert_int_equal(pmu_metrics_event_count(metrics), 1);
        assert_string_equal(pmu_metrics_event(metrics, 0)->spec, cases[i].event);
        pmu_metrics_free(metrics);
    }
    struct pmu_metrics *metrics = select_one(machine, "lacking", 0);
    assert_contains(pmu_metrics_get(metrics, 0)->unavailable, "absent");
    pmu_metrics_free(metrics);
}

static void counts_of_one_event_and_group_are_added(void **state)
{
    const struct pmu_metric_count counts[] = {{.event = 0, .group = 9, .value = 5, .running = 1},
                                              {.event = 0, .group = 2, .value = 1000, .running = 1},
                                              {.event = 1, .group = 9, .value = 4, .running = 1},
                                              {.event = 0, .group = 9, .value = 7, .running = 0.5},
                                              {.event = 2}};
    struct pmu_evaluator *evaluator;

    (void)state;
    fixture_catalog("one.cat", catalog);
    struct pmu_metrics *metrics = select_one(fixture_machine("one", "one.cat"), "ratio", 0);
    assert_int_equal(pmu_evaluator_new(metrics, &evaluator, NULL), 0);
    assert_int_equal(pmu_evaluator_run(evaluator, counts, 4, NULL), 0);
    assert_true(pmu_evaluator_value(evaluator, 0)->value == 3);
    assert_true(pmu_evaluator_value(evaluator, 0)->running == 0.5);
    assert_int_equal(pmu_evaluator_run(evaluator, NULL, 0, NULL), 0);
    assert_true(isnan(pmu_evaluator_value(evaluator, 0)->value));
    assert_int_equal(pmu_evaluator_run(evaluator, counts, 5, NULL), PMU_ERR_ARGUMENT);
    assert_null(pmu_evaluator_value(evaluator, 1));
    pmu_evaluator_free(evaluator);
    pmu_metrics_free(metrics);
}

static void a_syntax_error_has_its_place(void **state)
{
    static const struct {
        const char *text;
        size_t offset;
    } cases[] = {{"", 0},       {"a +", 3},    {"a b", 2},        {"(a", 2},
                 {"a if b", 6}, {"min(a)", 5}, {"1 + sum(a)", 4}, {"1e999", 0}};

    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct pmu_expr *expr;
        struct pmu_error error;
        assert_int_equal(pmu_expr_parse(cases[i].text, strlen(cases[i].text), &expr, &error), PMU_ERR_SYNTAX);
        assert_int_equal(error.offset, cases[i].offset);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_branch_not_taken_needs_no_events),
        FIXTURE_TEST(counts_of_one_event_and_group_are_added),
        cmocka_unit_test(a_syntax_error_has_its_place),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
