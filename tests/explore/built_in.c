/* The tables and models of data/. */
#include "machines.h"

static void check_event(struct pmu_machine *model, struct pmu_decoder *decoder, const struct pmu_match *match)
{
    struct pmu_description *description;
    const struct pmu_decoding *decoding;
    union pmu_attr attr;
    assert_int_equal(pmu_describe(model, match->name, &description, NULL), 0);
    const struct pmu_definition *definition = description->definitions[0];
    assert_non_null(definition->event);
    assert_int_equal(pmu_encode(model, definition->perf_spec, &attr, NULL), 0);
    assert_memory_equal(&attr, &definition->event->attr, sizeof attr);

    assert_int_equal(pmu_decode(decoder, definition->perf_spec, &decoding, NULL), 0);
    bool is_named = false;
    for (size_t i = 0; decoding->is_exact && i < decoding->count; i++)
        is_named |= strcmp(decoding->meanings[i]->match.name, match->name) == 0;
    assert_true(is_named);
    pmu_description_free(description);
}

static int check_cpu(const struct pmu_known_cpu *cpu, void *machine)
{
    struct pmu_search_options options = {sizeof options, .flags = PMU_SEARCH_EVENTS};
    struct pmu_machine *model;
    struct pmu_matches *matches;
    struct pmu_decoder *decoder;
    assert_int_equal(pmu_machine_open_model(machine, cpu->name, &model, NULL), 0);
    assert_int_equal(pmu_search(model, &options, &matches, NULL), 0);
    assert_int_equal(pmu_decoder_new(model, 0, &decoder, NULL), 0);
    assert_true(matches->count > cpu->events);
    for (size_t i = 0; i < matches->count; i++) {
        const struct pmu_entry *entry = &matches->items[i]->entry;
        if (pmu_entry_layer(entry) == PMU_LAYER_BUILT_IN && !(pmu_entry_flags(entry) & PMU_ENTRY_MEMORY))
            assert_true(pmu_entry_text(entry, PMU_TEXT_BRIEF) && pmu_entry_text(entry, PMU_TEXT_LONG));
        check_event(model, decoder, matches->items[i]);
    }
    pmu_decoder_free(decoder);
    pmu_matches_free(matches);
    pmu_machine_close(model);
    return 0;
}

static void every_event_is_described_and_survives_encoding_and_decoding(void **state)
{
    (void)state;
    struct pmu_machine *machine = fixture_machine("power7", "none");
    assert_int_equal(pmu_machine_each_known_cpu(machine, check_cpu, machine, NULL), 0);
}

static void models_have_their_kernels_layouts(void **state)
{
    (void)state;
    static const struct {
        const char *cpu, *spec;
        uint64_t config, config1;
    } cases[] = {
        {"arm1156", "cpu_cycles", 0xff, 0},
        {"cortex-a8", "dread", 0x6, 0},
        {"cortex-a15", "l2d_cache_refill", 0x17, 0},
        {"emag", "mem_error", 0x1a, 0},
        {"neoverse-v2", "armv8_pmuv3_0/event=0x4004,long/", 0x4004, 1},
        {"power7", "PM_CMPLU_STALL_DCACHE_MISS", 0x20016, 0},
        {"power11", "cpu/event=2,thresh_cmp=5/", 2, 5},
        {"zen4", "cpu/event=0x120,umask=1/", 0x100000120, 0},
        {"kabylake", "cpu/event=0xc6,any,frontend=0x11/", 0x2000c6, 0x11},
        {"arrowlake-s", "cpu_core/event=0xc4,umask=0x100/", 0x100000000c4, 0},
        {"z16", "cpum_cf/event=0x80/", 0x80, 0},
        {"sifive-u74", "cpu/event=1,firmware=2/", 0x8000000000000001, 0},
    };
    struct pmu_machine *machine = fixture_machine("power7", "none"), *model;
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        union pmu_attr attr;
        assert_int_equal(pmu_machine_open_model(machine, cases[i].cpu, &model, NULL), 0);
        assert_int_equal(pmu_encode(model, cases[i].spec, &attr, NULL), 0);
        assert_int_equal(attr.perf.config, cases[i].config);
        assert_int_equal(attr.perf.config1, cases[i].config1);
        pmu_machine_close(model);
    }
}

static void a_correction_replaces_only_the_known_wrong_terms(void **state)
{
    (void)state;
    fixture_catalog("c", "cpu x86 arrowlake GenuineIntel-6-C6\n"
                         "event cpu_core br_inst_retired.cond_taken_fwd event=0xc4,period=9\n"
                         "event cpu_core br_misp_retired.cond_taken_fwd event=0xc5,umask=2\n");
    struct pmu_machine *machine = fixture_machine("arrowlake", "c");
    struct pmu_description *description;
    assert_int_equal(pmu_describe(machine, "br_inst_retired.cond_taken_fwd", &description, NULL), 0);
    assert_string_equal(description->definitions[0]->perf_spec, "cpu_core/event=0xc4,umask=0x100,period=9/");
    assert_contains(description->definitions[0]->correction, "UMaskExt");
    pmu_description_free(description);
    assert_int_equal(pmu_describe(machine, "br_misp_retired.cond_taken_fwd", &description, NULL), 0);
    assert_string_equal(description->definitions[0]->perf_spec, "cpu_core/event=0xc5,umask=0x2/");
    assert_null(description->definitions[0]->correction);
    pmu_description_free(description);
}

static void a_renamed_term_is_found_under_its_new_name(void **state)
{
    (void)state;
    fixture_write("m/cpuid", "GenuineIntel-18-1-0\n");
    fixture_pmu("cpu", "type=4 format/event=config:0-7 format/offmodule_rsp=config1:0-63");
    fixture_catalog("c", "cpu x86 novalake GenuineIntel-18-1\nevent - remote event=0xd6,offcore_rsp=0x25\n");
    union pmu_attr attr;
    assert_int_equal(pmu_encode(fixture_machine(NULL, "c"), "remote", &attr, NULL), 0);
    assert_int_equal(attr.perf.config1, 0x25);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(every_event_is_described_and_survives_encoding_and_decoding),
        FIXTURE_TEST(models_have_their_kernels_layouts),
        FIXTURE_TEST(a_correction_replaces_only_the_known_wrong_terms),
        FIXTURE_TEST(a_renamed_term_is_found_under_its_new_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
