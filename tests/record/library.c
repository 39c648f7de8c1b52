/* A program records itself through the library, also while each allocation fails in turn. */
#include "../fixture.h"
#include "../robustness/failing_heap.h"

#include <glob.h>
#include <pmukit/mem.h>
#include <pmukit/record.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGES = 50,
    STRIDE = 1 << 16,
    MOST_EVENTS = 8
};

static struct pmu_error error;

__attribute__((noinline)) static void touch_pages(void)
{
    volatile char *pages = mmap(NULL, PAGES * STRIDE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)pages, PAGES * STRIDE, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < PAGES; i++)
        pages[i * STRIDE] = 1;
    munmap((void *)pages, PAGES * STRIDE);
}

static int record_self(void)
{
    const struct pmu_machine_options live = {.size = sizeof live, .catalog = "none"};
    const struct pmu_recorder_options options = {.size = sizeof options, .events = "page-faults:u"};
    struct pmu_machine *machine = NULL;
    struct pmu_recorder *recorder = NULL;
    int status = pmu_machine_open(&live, &machine, &error);
    status = status ? status : pmu_recorder_new(machine, &options, &recorder, &error);
    status = status ? status : pmu_recorder_start(recorder, "perf.data", &error);
    touch_pages();
    status = status ? status : pmu_recorder_drain(recorder, &error);
    touch_pages();
    status = status ? status : pmu_recorder_finish(recorder, &error);
    pmu_recorder_free(recorder);
    pmu_machine_close(machine);
    return status;
}

static int count_touch(const struct pmu_mem_sample *sample, const struct pmu_mem_names *names, void *count)
{
    (void)sample;
    *(size_t *)count += names->symbol && strcmp(names->symbol, "touch_pages") == 0;
    return 0;
}

static void assert_recorded(void)
{
    const struct pmu_mem_read_options options = {.size = sizeof options, .names = 1 << PMU_MEM_KEY_SYMBOL};
    struct pmu_mem_recording *recording;
    size_t touches = 0;
    assert_int_equal(pmu_mem_open("perf.data", NULL, &recording, &error), 0);
    assert_int_equal(pmu_mem_read(recording, &options, count_touch, &touches, &error), 0);
    pmu_mem_close(recording);
    assert_in_range(touches, 2 * PAGES, 5 * PAGES); /* a sanitizer's shadow faults too */
    assert_int_equal(unlink("perf.data"), 0);
}

static void a_program_records_itself_or_leaves_no_file(void **state)
{
    (void)state;
    int status = record_self();
    if (status == PMU_ERR_PERMISSION || status == PMU_ERR_UNSUPPORTED)
        skip();
    assert_int_equal(status, 0);
    assert_recorded();
    long spared = 0;
    for (bool failed = true; failed; spared++) {
        heap_fail_after(spared);
        status = record_self();
        failed = heap_has_failed();
        status == 0 ? assert_recorded() : assert_out_of_memory(status, &error);
        glob_t left;
        assert_int_equal(glob("{perf.data,.pmukit-*}", GLOB_BRACE, NULL, &left), GLOB_NOMATCH);
    }
    assert_true(spared > 10);
}

static int choose(const char *cpu, union pmu_attr attrs[static MOST_EVENTS])
{
    const struct pmu_machine_options model = {.size = sizeof model, .cpu = cpu, .catalog = "c"};
    struct pmu_machine *machine = NULL;
    struct pmu_recorder *recorder = NULL;
    int status = pmu_machine_open(&model, &machine, &error);
    status = status ? status : pmu_recorder_new(machine, NULL, &recorder, &error);
    memset(attrs, 0, MOST_EVENTS * sizeof *attrs);
    for (size_t i = 0; status == 0 && pmu_recorder_event(recorder, i); i++)
        attrs[i] = pmu_recorder_event(recorder, i)->attr;
    pmu_recorder_free(recorder);
    pmu_machine_close(machine);
    return status;
}

static void a_lack_of_memory_never_changes_the_events(void **state)
{
    (void)state;
    static const char *const cpus[] = {"GenuineIntel-6-97", "0x00000000410fd0c0", "AuthenticAMD-26-2"};
    fixture_catalog("c",
                    "cpu x86 hybrid GenuineIntel-6-97\nevent cpu_core a event=1\nevent cpu_atom a event=1\n"
                    "cpu arm64 arm 0x00000000410fd0c0\nevent - a event=1\n"
                    "cpu x86 amd AuthenticAMD-26-2\nevent - a event=1\n");
    for (size_t i = 0; i < sizeof cpus / sizeof *cpus; i++) {
        union pmu_attr expected[MOST_EVENTS], found[MOST_EVENTS];
        assert_int_equal(choose(cpus[i], expected), 0);
        bool failed = true;
        for (long spared = 0; failed; spared++) {
            heap_fail_after(spared);
            int status = choose(cpus[i], found);
            failed = heap_has_failed();
            if (status == 0)
                assert_memory_equal(found, expected, sizeof found);
            else
                assert_out_of_memory(status, &error);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_program_records_itself_or_leaves_no_file),
        FIXTURE_TEST(a_lack_of_memory_never_changes_the_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
