#include "machines.h"

#include <stdio.h>

/* The meanings as "name" or "name(differs)", joined by spaces; or the error's message. */
static const char *decode(struct pmu_machine *machine, unsigned flags, const char *spec,
                          unsigned control_bits)
{
    static struct pmu_error error;
    struct pmu_decoder *decoder;
    const struct pmu_decoding *decoding;
    char *text = error.message;
    assert_int_equal(pmu_decoder_new(machine, flags, &decoder, NULL), 0);
    if (pmu_decode(decoder, spec, &decoding, &error) == 0) {
        text[0] = '\0';
        assert_int_equal(decoding->control_bits, control_bits);
        for (size_t i = 0, length = 0; i < decoding->count; i++, length = strlen(text)) {
            const struct pmu_meaning *meaning = decoding->meanings[i];
            assert_int_equal(decoding->is_exact, !meaning->differs);
            snprintf(text + length, sizeof error.message - length, meaning->differs ? "%s%s(%s)" : "%s%s%s",
                     i ? " " : "", meaning->match.name, meaning->differs ? meaning->differs : "");
        }
    }
    pmu_decoder_free(decoder);
    return text;
}

#define assert_decodes(machine, spec, expected) \
    assert_string_equal(decode((machine), 0, (spec), 0), (expected))

static void every_way_to_write_a_code_is_read(void **state)
{
    (void)state;
    static const char *const specs[] = {"r3f24",
                                        "3f24",
                                        "0X3F24",
                                        " 03F24H ",
                                        "r3f24:u",
                                        "cpu/config=0x3f24/",
                                        "cpu/event=36,umask=0x3f,period=9/"};
    struct pmu_machine *machine = open_server();
    for (size_t i = 0; i < sizeof specs / sizeof specs[0]; i++)
        assert_decodes(machine, specs[i], "l2_rqsts.miss");
    assert_contains(decode(machine, 0, "0x10000000000000000", 0), "64 bits");
    assert_contains(decode(machine, 0, "r1,r2", 0), "one event at a time");
}

static void exact_means_every_word_and_the_type(void **state)
{
    (void)state;
    struct pmu_machine *machine = open_server();
    assert_decodes(machine, "cpu/config=0x1b7,config1=0x20001/", "ocr.remote");
    assert_decodes(machine, "rc0", "inst_retired.any_p instructions");
    assert_decodes(machine, "r5", ""); /* not the legacy code 5 */
    assert_decodes(machine, "branch-misses", "branch-misses");
    assert_decodes(machine, "uncore_imc/event=4/", "unc_m_reads");
}

static void near_events_say_what_differs(void **state)
{
    (void)state;
    struct pmu_machine *machine = open_server();
    assert_decodes(machine, "r14803f24", "l2_rqsts.miss(inv=1,cmask=20)");
    assert_decodes(machine, "r3e24", "l2_rqsts.miss(umask=0x3e) l2_rqsts.hit(umask=0x3e)");
    assert_decodes(machine, "cpu/config=0x1b7,config1=0x10003/",
                   "ocr.local(offcore_rsp=0x10003) ocr.remote(offcore_rsp=0x10003)");
    assert_decodes(machine, "r100000000025", "ml2_dismissed(config=0x100000000025)");
}

static void control_bits_are_set_aside(void **state)
{
    (void)state;
    unsigned bits = PMU_CONTROL_USER | PMU_CONTROL_KERNEL | PMU_CONTROL_INTERRUPT | PMU_CONTROL_ENABLE;
    assert_string_equal(decode(open_server(), 0, "0x533f24", bits), "l2_rqsts.miss");
}

static void a_bare_number_is_tried_on_each_kind_of_core(void **state)
{
    (void)state;
    write_server();
    struct pmu_machine *machine = fixture_machine("hybrid", "c");
    assert_contains(decode(machine, 0, "0x81d0", 0), "small.loads big.loads");
    assert_decodes(machine, "r81d0", "big.loads");
}

static void a_pmu_without_a_layout_is_compared_by_terms(void **state)
{
    (void)state;
    write_server();
    struct pmu_machine *machine = fixture_machine("server", "c");
    assert_decodes(machine, "uncore_upi/umask=15,event=2/", "unc_upi_flits");
    assert_decodes(machine, "uncore_upi/event=2/", "unc_upi_flits(umask=0)");
}

static void all_cpus_gives_each_its_own_meaning(void **state)
{
    (void)state;
    struct pmu_machine *machine = open_server();
    assert_string_equal(decode(machine, PMU_SEARCH_ALL_CPUS, "r20016", 0),
                        "pm_cmplu_stall_dcache_miss pm_st_fin");
    assert_string_equal(decode(machine, PMU_SEARCH_ALL_CPUS, "cpu/event=0x24,umask=0x3f/", 0),
                        "l2_rqsts.miss l2_rqsts.miss");
    assert_contains(decode(machine, PMU_SEARCH_ALL_CPUS, "cpu/bogus=1/", 0), "no term called 'bogus'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(every_way_to_write_a_code_is_read),
        FIXTURE_TEST(exact_means_every_word_and_the_type),
        FIXTURE_TEST(near_events_say_what_differs),
        FIXTURE_TEST(control_bits_are_set_aside),
        FIXTURE_TEST(a_bare_number_is_tried_on_each_kind_of_core),
        FIXTURE_TEST(a_pmu_without_a_layout_is_compared_by_terms),
        FIXTURE_TEST(all_cpus_gives_each_its_own_meaning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
