/* The compiler through its public calls. */
#include "../fixture.h"

#include <pmukit/import.h>
#include <string.h>

static const char *const sources[] = {"x86"};

static void write_source(const char *events)
{
    fixture_write("x86/mapfile.csv", "GenuineIntel-6-3C,v1,mine,core\n");
    fixture_write("x86/mine/cache.json", events);
    fixture_write("x86/mine/counter.json",
                  "[{\"Unit\": \"core\", \"CountersNumGeneric\": 3, \"Facts\": {\"colour\": \"red\"}}]");
    fixture_write("x86/mine/metricgroups.json", "{\"Mine\": \"My metrics\"}");
}

static int keep_entry(const struct pmu_entry *entry, struct pmu_device *device, void *kept)
{
    (void)device;
    *(struct pmu_entry *)kept = *entry;
    return 0;
}

static void an_embedded_catalog_keeps_what_the_files_say(void **state)
{
    (void)state;
    write_source(
        "[{\"EventName\": \"A.B\", \"Terms\": \"event=0x2e,umask=0x41\", \"Counter\": \"0,1\","
        "  \"Errata\": \"null\", \"PEBS\": \"2\", \"TakenAlone\": \"1\", \"Deprecated\": \"0\","
        "  \"BriefDescription\": \"Two\\nlines\", \"MetricName\": \"m\", \"MetricExpr\": \"A.B / 2\"}]");
    const struct pmu_compiled *compiled;
    assert_int_equal(pmu_compile(sources, 1, NULL, &compiled, NULL), 0);
    struct pmu_machine_options options = {.size = sizeof options,
                                          .cpu = "mine",
                                          .catalog = "none",
                                          .embedded = compiled->bytes,
                                          .embedded_size = compiled->size};
    struct pmu_machine *machine;
    assert_int_equal(pmu_machine_open(&options, &machine, NULL), 0);

    union pmu_attr attr;
    assert_int_equal(pmu_encode(machine, "a.b", &attr, NULL), 0);
    assert_int_equal(attr.perf.config, 0x412e);
    struct pmu_entry entry = {0};
    assert_int_equal(pmu_machine_find_event(machine, "a.b", keep_entry, &entry, NULL), 0);
    assert_int_equal(pmu_entry_flags(&entry),
                     PMU_ENTRY_PRECISE | PMU_ENTRY_PRECISE_ONLY | PMU_ENTRY_TAKEN_ALONE);
    assert_string_equal(pmu_entry_text(&entry, PMU_TEXT_BRIEF), "Two lines");
    assert_string_equal(pmu_entry_text(&entry, PMU_TEXT_TOPIC), "cache");
    assert_string_equal(pmu_entry_text(&entry, PMU_TEXT_COUNTERS), "0,1");
    assert_null(pmu_entry_text(&entry, PMU_TEXT_ERRATA));
    assert_int_equal(pmu_machine_find_metric(machine, "m", keep_entry, &entry, NULL), 0);
    assert_string_equal(pmu_entry_text(&entry, PMU_TEXT_EXPRESSION), "A.B / 2");
    assert_string_equal(pmu_machine_fact(machine, "counters/generic"), "3");
    assert_string_equal(pmu_machine_fact(machine, "colour"), "red");
    assert_string_equal(pmu_machine_fact(machine, "group/Mine"), "My metrics");
    pmu_machine_close(machine);
    pmu_compiled_free(compiled);
}

static void keep_line(const struct pmu_finding *finding, void *lines)
{
    ((unsigned *)lines)[finding->kind] = finding->line;
}

static void findings_have_a_kind_and_a_line(void **state)
{
    (void)state;
    write_source("[{\"EventName\": \"A\", \"Countr\": \"1\"},\n{\"EventName\": \"a\"}]");
    unsigned lines[PMU_FINDING_UNUSED_FOLDER + 1] = {0};
    struct pmu_machine_options installed = {.size = sizeof installed, .catalog = "none"};
    struct pmu_compile_options options = {.size = sizeof options,
                                          .check = true,
                                          .installed = &installed,
                                          .report = keep_line,
                                          .context = lines};
    const struct pmu_compiled *compiled;
    assert_int_equal(pmu_compile(sources, 1, &options, &compiled, NULL), 0);
    assert_int_equal(compiled->faults, 2);
    assert_int_equal(lines[PMU_FINDING_UNKNOWN_KEY], 1);
    assert_int_equal(lines[PMU_FINDING_DUPLICATE], 2);
    pmu_compiled_free(compiled);
}

static void a_failure_needs_no_error_struct(void **state)
{
    (void)state;
    write_source("[{");
    const struct pmu_compiled *compiled;
    assert_int_equal(pmu_compile(sources, 1, NULL, &compiled, NULL), PMU_ERR_SYNTAX);
    assert_null(compiled);
    assert_int_equal(pmu_compile(sources, 0, NULL, &compiled, NULL), PMU_ERR_ARGUMENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(an_embedded_catalog_keeps_what_the_files_say),
        FIXTURE_TEST(findings_have_a_kind_and_a_line),
        FIXTURE_TEST(a_failure_needs_no_error_struct),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
