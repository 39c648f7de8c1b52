/* Each allocation of the compiler fails in turn. It must then say so or give the usual catalog. */
#include "../fixture.h"
#include "failing_heap.h"

#include <pmukit/import.h>
#include <string.h>

static void assert_survives(const char *source, const char *cpu_id)
{
    struct pmu_machine_options installed = {.size = sizeof installed, .catalog = "none"};
    struct pmu_compile_options options = {
        .size = sizeof options, .cpu_id = cpu_id, .check = true, .threads = 1, .installed = &installed};
    const struct pmu_compiled *expected;
    struct pmu_error error;
    if (pmu_compile(&source, 1, &options, &expected, &error) != 0)
        fail_msg("%s", error.message);
    long spared = 0;
    for (bool failed = true; failed; spared++) {
        const struct pmu_compiled *found;
        heap_fail_after(spared);
        int status = pmu_compile(&source, 1, &options, &found, &error);
        failed = heap_has_failed();
        if (status != 0) {
            assert_out_of_memory(status, &error);
            continue;
        }
        assert_int_equal(found->faults, expected->faults);
        assert_int_equal(found->size, expected->size);
        assert_memory_equal(found->bytes, expected->bytes, found->size);
        pmu_compiled_free(found);
    }
    assert_true(spared > 10);
    pmu_compiled_free(expected);
}

static void a_linux_tree(void **state)
{
    (void)state;
    fixture_write("t/arm64/mapfile.csv", "0x00000000410fd030,v1,arm/one,core\n");
    fixture_write("t/arm64/standard.json", "[{\"EventName\": \"READS\", \"EventCode\": \"0x40\"}]");
    fixture_write("t/arm64/arm/one/cache.json",
                  "[{\"ArchStdEvent\": \"READS\"}, {\"EventName\": \"WIDE\", \"EventCode\": \"0x10000\"},"
                  " {\"MetricName\": \"m\", \"MetricExpr\": \"READS / absent\", \"Colour\": 1}]");
    assert_survives("t", NULL);
}

static void vendors_files_and_a_platform_list(void **state)
{
    (void)state;
    fixture_write("arm.json", "{\"cpuid\": \"0x41c08\", \"events\": [{\"code\": 3, \"name\": \"REFILL\"},"
                              " {\"code\": 64, \"name\": \"L1D_CACHE_RD\"}]}");
    assert_survives("arm.json", NULL);
    fixture_write("intel.json",
                  "{\"Header\": {}, \"Events\": [{\"EventName\": \"A\", \"EventCode\": \"0x1\"}]}");
    assert_survives("intel.json", "GenuineIntel-6-3C");
    fixture_write("list", "0x1b\tLOADS\t100-5000\tLoads\n");
    assert_survives("list", "cortex-a9");
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(a_linux_tree),
                                       FIXTURE_TEST(vendors_files_and_a_platform_list)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
