#include "machines.h"

#include <stdio.h>

/* The matches as "name@pmu", or with all CPUs "name@cpu", joined by spaces. */
static const char *search(struct pmu_machine *machine, struct pmu_search_options options)
{
    static char text[4096];
    struct pmu_matches *matches;
    options.size = sizeof options;
    assert_int_equal(pmu_search(machine, &options, &matches, NULL), 0);
    text[0] = '\0';
    for (size_t i = 0, length = 0; i < matches->count; i++, length = strlen(text))
        snprintf(text + length, sizeof text - length, "%s%s@%s", i ? " " : "", matches->items[i]->name,
                 matches->items[i]->cpu ? matches->items[i]->cpu : matches->items[i]->pmu);
    pmu_matches_free(matches);
    return text;
}

#define assert_finds(machine, expected, ...) \
    assert_string_equal(search((machine), (struct pmu_search_options){__VA_ARGS__}), (expected))

static void whole_words_of_a_name_rank_first(void **state)
{
    (void)state;
    struct pmu_machine *machine = open_server();
    assert_finds(machine, "l2_rqsts.miss@cpu l2_miss_ratio@ ml2_dismissed@cpu", .words = "L2 miss",
                 .pmu = "cpu", .topic = "[om]*");
    assert_finds(machine, "l2_rqsts.miss@cpu", .words = " rqsts  misses ");
    assert_finds(machine, "l2_rqsts.hit@cpu", .words = "L2_RQSTS:HIT");
    assert_finds(machine, "ocr.local@cpu ocr.remote@cpu", .words = "OCR.*");
    assert_finds(machine, "l2_miss_ratio@", .words = "l2", .flags = PMU_SEARCH_METRICS);
}

static void descriptions_rank_below_names(void **state)
{
    (void)state;
    struct pmu_machine *machine = fixture_machine("cortex-a9", "none");
    assert_finds(machine, "strex_executed_failed@armv7_cortex_a9", .words = "contended lock");
    assert_finds(machine, "strex_executed_passed@armv7_cortex_a9 dwrite@armv7_cortex_a9",
                 .words = "wrote memory passed");
    assert_finds(machine, "isb_inst@armv7_cortex_a9 branch_miss_pred@armv7_cortex_a9",
                 .words = "flushes the pipeline");
}

static void boxes_share_a_match_and_absent_pmus_are_hidden(void **state)
{
    (void)state;
    struct pmu_machine *machine = open_server();
    assert_finds(machine, "clockticks@uncore_imc unc_m_reads@uncore_imc", .pmu = "imc");
    assert_finds(machine, "clockticks@uncore_imc unc_m_reads@uncore_imc", .pmu = "uncore_imc_1");
    assert_finds(machine, "", .words = "flits");
    assert_finds(machine, "unc_upi_flits@uncore_upi", .words = "flits", .flags = PMU_SEARCH_ABSENT);
}

static void all_cpus_has_each_table_and_common_names_once(void **state)
{
    (void)state;
    struct pmu_machine *machine = open_server();
    assert_finds(machine, "l2_rqsts.miss@hybrid l2_rqsts.miss@server", .words = "l2_rqsts.miss",
                 .flags = PMU_SEARCH_ALL_CPUS);
    assert_finds(machine, "task-clock@software", .words = "task-clock", .flags = PMU_SEARCH_ALL_CPUS);
    assert_contains(
        search(machine, (struct pmu_search_options){.words = "board.*", .flags = PMU_SEARCH_ALL_CPUS}),
        "board.cycles@");
}

static void too_many_words_are_refused(void **state)
{
    (void)state;
    char words[2 * PMU_MAX_SEARCH_WORDS + 2] = "";
    for (size_t i = 0; i + 1 < sizeof words; i++)
        words[i] = i % 2 ? ' ' : 'a';
    struct pmu_search_options options = {sizeof options, .words = words};
    struct pmu_matches *matches;
    assert_int_equal(pmu_search(open_server(), &options, &matches, NULL), PMU_ERR_LIMIT);
}

static void a_description_has_every_box_and_a_string_for_perf(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"OCR.remote", "cpu/event=0xb7,umask=0x1,offcore_rsp=0x20001/"},
        {"inst_retired.any_p", "cpu/event=0xc0,period=2000003/"},
        {"unc_m_reads", "uncore_imc/event=0x4/"},
        {"l1d-read-miss", "cpu/l1-dcache-load-misses/"},
        {"cpu-clock", "software/config=0/"},
    };
    struct pmu_machine *machine = open_server();
    struct pmu_description *description;
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        assert_int_equal(pmu_describe(machine, cases[i][0], &description, NULL), 0);
        assert_int_equal(description->count, 1);
        assert_string_equal(description->definitions[0]->perf_spec, cases[i][1]);
        assert_int_equal(description->definitions[0]->device_count, cases[i][1][0] == 'u' ? 2 : 1);
        pmu_description_free(description);
    }
    assert_int_equal(pmu_describe(machine, "l2_rqsts.miss", &description, NULL), 0);
    assert_int_equal(description->other_cpu_count, 1);
    assert_string_equal(description->other_cpus[0], "hybrid");
    pmu_description_free(description);
    assert_int_equal(pmu_describe(machine, "unc_upi_flits", &description, NULL), 0);
    assert_null(description->definitions[0]->event);
    assert_contains(description->definitions[0]->problem, "lacks the PMU");
    pmu_description_free(description);
    assert_int_equal(pmu_describe(machine, "l2_rqsts.miss:u", &description, NULL), PMU_ERR_ARGUMENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(whole_words_of_a_name_rank_first),
        FIXTURE_TEST(descriptions_rank_below_names),
        FIXTURE_TEST(boxes_share_a_match_and_absent_pmus_are_hidden),
        FIXTURE_TEST(all_cpus_has_each_table_and_common_names_once),
        FIXTURE_TEST(too_many_words_are_refused),
        FIXTURE_TEST(a_description_has_every_box_and_a_string_for_perf),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
