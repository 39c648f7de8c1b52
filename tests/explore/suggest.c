#include "machines.h"

static void assert_refused(struct pmu_machine *machine, const char *spec, int status, const char *message,
                           const char *hint)
{
    union pmu_attr attr;
    struct pmu_error error;
    assert_int_equal(pmu_encode(machine, spec, &attr, NULL), status);
    assert_int_equal(pmu_encode(machine, spec, &attr, &error), status);
    assert_contains(error.message, message);
    assert_contains(error.hint, hint);
}

static void misspellings_get_the_nearest_names(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"l2_rqsts.mis", "did you mean l2_rqsts.miss?"},
        {"cpu/l2_rqtss.miss/", "did you mean l2_rqsts.miss?"},
        {"L2_RQSTS:MISS", "did you mean l2_rqsts.miss?"},
        {"L2_RQSTS_MISS", "did you mean l2_rqsts.miss?"},
        {"skx::L2_RQSTS:MISS", "did you mean l2_rqsts.miss?"},
        {"l2_rqsts", "did you mean l2_rqsts.hit or l2_rqsts.miss?"},
        {"cycels", "did you mean cycles?"},
        {"l2_miss_ratio", "pmu stat -M l2_miss_ratio"},
        {"uncore_imc/l2_rqsts.miss/", "cpu has it"},
        {"qqqqqq", "pmu list"},
    };
    struct pmu_machine *machine = open_server();
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++)
        assert_refused(machine, cases[i][0], PMU_ERR_UNKNOWN_NAME, "", cases[i][1]);

    const char *names[2];
    size_t count = 2;
    assert_int_equal(pmu_suggest(machine, "l2_mis_ratio", PMU_SEARCH_METRICS, names, &count, NULL), 0);
    assert_int_equal(count, 1);
    assert_string_equal(names[0], "l2_miss_ratio");
}

static void each_cause_has_its_own_error(void **state)
{
    (void)state;
    struct pmu_machine *machine = open_server();
    assert_refused(machine, "pm_st_fin", PMU_ERR_OTHER_CPU, "power7 and power9 have it", "--cpu power7");
    assert_refused(machine, "dcache_access", PMU_ERR_OTHER_CPU, "arm11, cortex-a8 and cortex-a9 have it", "");
    assert_refused(machine, "unc_upi_flits", PMU_ERR_NO_PMU, "uncore_upi", "driver");
    assert_refused(machine, "board.cycles", PMU_ERR_NO_PMU, "i.MX8MM", "driver");
    assert_refused(machine, "tx-start", PMU_ERR_NO_PMU, "does not offer it", "too old");
}

static void an_unknown_cpu_is_named_unless_the_name_is_a_typo(void **state)
{
    (void)state;
    write_server();
    fixture_write("m/cpuid", "GenuineIntel-6-FE-0\n");
    struct pmu_machine *machine = fixture_machine(NULL, "c");
    assert_refused(machine, "l2_rqsts.miss", PMU_ERR_UNKNOWN_CPU, "GenuineIntel-6-FE-0", "--install");
    assert_refused(machine, "instrutcions", PMU_ERR_UNKNOWN_NAME, "", "did you mean instructions?");

    struct pmu_machine *model;
    struct pmu_error error;
    assert_int_equal(pmu_machine_open_model(machine, "sevrer", &model, &error), PMU_ERR_UNKNOWN_CPU);
    assert_string_equal(error.hint, "did you mean server?");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(misspellings_get_the_nearest_names),
        FIXTURE_TEST(each_cause_has_its_own_error),
        FIXTURE_TEST(an_unknown_cpu_is_named_unless_the_name_is_a_typo),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
