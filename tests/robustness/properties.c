/* What is written reads back the same, for seeded random input. */
#include "../explore/machines.h"
#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    EVENTS = 2000,
    LINE_SIZE = 128
};

static unsigned short seed[3] = {1, 2, 3};

static uint64_t below(uint64_t limit)
{
    return ((uint64_t)nrand48(seed) << 31 | (uint64_t)nrand48(seed)) % limit;
}

static uint64_t rarely(uint64_t limit)
{
    return below(3) ? 0 : below(limit);
}

/* Few event numbers, so that many events differ in one field or in none. */
static struct pmu_machine *machine_of_random_events(void)
{
    write_server();
    static char lines[(size_t)EVENTS * LINE_SIZE];
    struct pk_text text = pk_text_start(lines, sizeof lines);
    pk_text_printf(&text, "cpu x86 server GenuineIntel-6-55\n");
    for (int i = 0; i < EVENTS; i++) {
        const uint64_t fields[] = {1 + below(8), below(16), rarely(256), rarely(2),
                                   rarely(UINT64_C(1) << 40)};
        pk_text_printf(&text,
                       "event - e%d event=%" PRIu64 ",umask=%" PRIu64 ",cmask=%" PRIu64 ",inv=%" PRIu64
                       ",offcore_rsp=%" PRIu64 "\n",
                       i, fields[0], fields[1], fields[2], fields[3], fields[4]);
    }
    fixture_catalog("c", lines);
    return fixture_machine(NULL, "c");
}

static union pmu_attr encoded(struct pmu_machine *machine, const char *spec)
{
    union pmu_attr attr;
    struct pmu_error error;
    if (pmu_encode(machine, spec, &attr, &error) != 0)
        fail_msg("%s: %s", spec, error.message);
    return attr;
}

static void assert_encode_alike(struct pmu_machine *machine, const char *one, const char *other)
{
    union pmu_attr left = encoded(machine, one), right = encoded(machine, other);
    if (memcmp(left.words, right.words, sizeof left.words) != 0)
        fail_msg("%s and %s differ", one, other);
}

static void a_printed_event_parses_back_and_decodes_to_its_name(void **state)
{
    (void)state;
    struct pmu_machine *machine = machine_of_random_events();
    struct pmu_decoder *decoder;
    assert_int_equal(pmu_decoder_new(machine, 0, &decoder, NULL), 0);
    for (int i = 0; i < EVENTS; i++) {
        char name[LINE_SIZE];
        snprintf(name, sizeof name, "e%d", i);
        struct pmu_description *description;
        assert_int_equal(pmu_describe(machine, name, &description, NULL), 0);
        const char *printed = description->definitions[0]->perf_spec;
        assert_encode_alike(machine, name, printed);

        const struct pmu_decoding *decoding;
        assert_int_equal(pmu_decode(decoder, printed, &decoding, NULL), 0);
        assert_true(decoding->is_exact);
        size_t own = 0;
        for (size_t m = 0; m < decoding->count; m++) {
            assert_encode_alike(machine, name, decoding->meanings[m]->match.name);
            own += strcmp(decoding->meanings[m]->match.name, name) == 0;
        }
        assert_int_equal(own, 1);
        pmu_description_free(description);
    }
    pmu_decoder_free(decoder);
}

static void a_near_event_with_its_differences_is_the_code(void **state)
{
    (void)state;
    struct pmu_machine *machine = machine_of_random_events();
    struct pmu_decoder *decoder;
    assert_int_equal(pmu_decoder_new(machine, 0, &decoder, NULL), 0);
    size_t near = 0;
    for (int i = 0; i < 500; i++) {
        const uint64_t fields[] = {1 + below(8), below(256), below(2), rarely(1 << 20)};
        char code[LINE_SIZE], mended[2 * LINE_SIZE];
        snprintf(code, sizeof code,
                 "cpu/event=%" PRIu64 ",umask=%" PRIu64 ",edge=%" PRIu64 ",config1=%" PRIu64 "/", fields[0],
                 fields[1], fields[2], fields[3]);
        const struct pmu_decoding *decoding;
        assert_int_equal(pmu_decode(decoder, code, &decoding, NULL), 0);
        for (size_t m = 0; !decoding->is_exact && m < decoding->count; m++, near++) {
            const struct pmu_meaning *meaning = decoding->meanings[m];
            snprintf(mended, sizeof mended, "cpu/%s,%s/", meaning->match.name, meaning->differs);
            assert_encode_alike(machine, code, mended);
        }
    }
    assert_true(near > 100);
    pmu_decoder_free(decoder);
}

static void a_printed_cpu_set_parses_back(void **state)
{
    (void)state;
    static char list[(size_t)6 * PMU_MAX_CPUS];
    for (int i = 0; i < 200; i++) {
        struct pmu_cpus cpus = {0}, parsed;
        uint64_t span = 1 + below(PMU_MAX_CPUS);
        for (uint64_t members = below(span); members; members--)
            pmu_cpus_add(&cpus, (int)below(span));
        assert_true(pmu_cpus_format(&cpus, list, sizeof list) < sizeof list);
        assert_int_equal(pmu_cpus_parse(&parsed, list, NULL), 0);
        assert_memory_equal(&cpus, &parsed, sizeof cpus);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_printed_event_parses_back_and_decodes_to_its_name),
        FIXTURE_TEST(a_near_event_with_its_differences_is_the_code),
        cmocka_unit_test(a_printed_cpu_set_parses_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
