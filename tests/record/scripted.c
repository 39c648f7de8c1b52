/* The recorder on machines and kernels that are not at hand. `record-scripted FILE` keeps one SPE recording.
 */
#include "../fixture.h"
#include "kernel.h"

#include <pmukit/mem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SPE_FORMATS                                                                     \
    "format/ts_enable=config:0 format/pa_enable=config:1 format/load_filter=config:33 " \
    "format/store_filter=config:34 format/min_latency=config2:0-11 caps/min_interval=512"

enum {
    CPUS = 4,
    ARRAY = 0x10000000, /* times the CPU's number plus one */
};

static struct pmu_error error;
static struct pmu_recorder *recorder;

#define assert_works(call)                 \
    do {                                   \
        if ((call) != 0)                   \
            fail_msg("%s", error.message); \
    } while (0)

static void write_machine(const char *id)
{
    kernel = (struct kernel){0};
    fixture_write("m/cpuid", id);
    fixture_write("m/sys/devices/system/cpu/online", "0-3\n");
    fixture_pmu("software", "type=1");
}

/* Two kinds of core. Their data source 8 is L2 and L1. */
static void write_arm(void)
{
    write_machine("0x00000000410fd0c0\n");
    fixture_pmu("armv8_pmuv3_0", "type=8 cpus=0-3 format/event=config:0-15");
    fixture_pmu("arm_spe_0", "type=20 cpumask=0-1 " SPE_FORMATS);
    fixture_pmu("arm_spe_1", "type=21 cpumask=2-3 " SPE_FORMATS);
    for (int cpu = 0; cpu < CPUS; cpu++) {
        char path[96];
        snprintf(path, sizeof path, "m/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1", cpu);
        fixture_write(path, cpu < 2 ? "0x00000000410fd0c0\n" : "0x00000000c00fac40\n");
    }
}

static void write_sapphire_rapids(void)
{
    write_machine("GenuineIntel-6-8F-8\n");
    fixture_pmu("cpu", "type=4 format/event=config:0-7 format/umask=config:8-15 format/ldlat=config1:0-15 "
                       "caps/max_precise=3");
}

static int try_start(struct pmu_recorder_options options, const char *path)
{
    static const pid_t pid = KERNEL_PID;
    options.size = sizeof options;
    options.flags |= PMU_RECORD_FROM_EXEC | PMU_RECORD_INHERIT;
    options.pids = &pid;
    options.pid_count = 1;
    options.ring_size = options.trace_ring_size = 1; /* the least */
    int status = pmu_recorder_new(fixture_machine(NULL, "none"), &options, &recorder, &error);
    return status ? status : pmu_recorder_start(recorder, path, &error);
}

static void start(struct pmu_recorder_options options)
{
    assert_works(try_start(options, "perf.data"));
}

static int leave(void **state)
{
    pmu_recorder_free(recorder);
    recorder = NULL;
    return fixture_leave(state);
}

static void assert_noted(const char *part)
{
    const char *note;
    for (size_t i = 0; (note = pmu_recorder_note(recorder, i)); i++)
        if (strstr(note, part))
            return;
    fail_msg("no note has \"%s\"", part);
}

/* ---- SPE traces ---- */

struct trace {
    size_t written[CPUS], read[CPUS];
};

static size_t load(struct trace *trace, int cpu, size_t count)
{
    size_t done = kernel_trace_loads(cpu, (uint64_t)(cpu + 1) * ARRAY + 8 * trace->written[cpu], count);
    trace->written[cpu] += done;
    return done;
}

static void drain(void)
{
    assert_works(pmu_recorder_drain(recorder, &error));
}

static void start_threads(void)
{
    kernel_exec(0, "subject");
    for (int cpu = 0; cpu < CPUS; cpu++)
        kernel_resume(cpu, KERNEL_PID + cpu);
}

/* Each CPU's loads must come back complete, in order, and with the thread that ran there. */
static int check_load(const struct pmu_mem_sample *sample, const struct pmu_mem_names *names, void *context)
{
    struct trace *trace = context;
    assert_in_range(sample->cpu, 0, CPUS - 1);
    assert_int_equal(sample->addr, (uint64_t)(sample->cpu + 1) * ARRAY + 8 * trace->read[sample->cpu]++);
    assert_int_equal(sample->tid, KERNEL_PID + sample->cpu);
    assert_int_equal(sample->time, 2 * sample->ticks);
    assert_int_equal(sample->latency, 40);
    assert_int_equal(sample->level, sample->cpu < 2 ? PMU_MEM_LEVEL_L2 : PMU_MEM_LEVEL_L1);
    assert_string_equal(names->event, sample->cpu < 2 ? "arm_spe_0/spe-ldst/" : "arm_spe_1/spe-ldst/");
    assert_string_equal(names->dso, "subject");
    return 0;
}

static struct pmu_mem_summary finish_and_check(struct trace *trace, const char *path)
{
    const struct pmu_mem_read_options options = {.size = sizeof options,
                                                 .names = 1 << PMU_MEM_KEY_DSO | 1 << PMU_MEM_KEY_EVENT |
                                                          1 << PMU_MEM_KEY_THREAD};
    struct pmu_mem_recording *recording;
    assert_works(pmu_recorder_finish(recorder, &error));
    assert_works(pmu_mem_open(path, NULL, &recording, &error));
    assert_works(pmu_mem_read(recording, &options, check_load, trace, &error));
    assert_memory_equal(trace->read, trace->written, sizeof trace->read);
    struct pmu_mem_summary summary = *pmu_mem_summary(recording);
    pmu_mem_close(recording);
    assert_false(summary.is_incomplete);
    assert_int_equal(summary.damaged_records, 0);
    assert_int_equal(summary.min_latency, 30);
    return summary;
}

/* Both kinds of ring wrap many times, at ever different places. */
static void wrap_around(struct trace *trace)
{
    size_t page = (size_t)getpagesize();
    for (size_t round = 0; round < 30; round++) {
        for (int cpu = 0; cpu < CPUS; cpu++) {
            for (size_t piece = 0; piece < page / 256; piece++) {
                kernel_resume(cpu, KERNEL_PID + cpu);
                assert_int_equal(load(trace, cpu, 1 + (round + piece) % 7), 1 + (round + piece) % 7);
            }
        }
        drain();
    }
}

static void overflow(struct trace *trace, int cpu)
{
    assert_true(load(trace, cpu, 100000) < 100000);
    assert_int_equal(load(trace, cpu, 1), 0);
    drain();
    assert_int_equal(load(trace, cpu, 10), 10);
}

static void rings_wrap_around(void **state)
{
    (void)state;
    struct trace trace = {0};
    write_arm();
    start((struct pmu_recorder_options){0});
    start_threads();
    wrap_around(&trace);
    load(&trace, 3, 5); /* only the last drain sees these */
    struct pmu_mem_summary summary = finish_and_check(&trace, "perf.data");
    assert_int_equal(summary.truncated_buffers + summary.cut_records, 0);
    assert_true(pmu_recorder_totals(recorder)->trace_bytes > 4 * CPUS * 2 * (size_t)getpagesize());
    const char *note;
    for (size_t i = 0; (note = pmu_recorder_note(recorder, i)); i++)
        assert_contains(note, "kptr_restrict"); /* the real kernel hides its symbols from most users */
}

static void a_full_ring_is_counted_and_the_trace_goes_on(void **state)
{
    (void)state;
    struct trace trace = {0};
    write_arm();
    start((struct pmu_recorder_options){0});
    start_threads();
    overflow(&trace, 1);
    overflow(&trace, 1);
    overflow(&trace, 2);
    kernel_collide(0);
    struct pmu_mem_summary summary = finish_and_check(&trace, "perf.data");
    assert_int_equal(summary.truncated_buffers, 3);
    assert_int_equal(summary.collided_buffers, 1);
    assert_noted("cut the trace: 3");
    assert_noted("collided: 1");
    assert_false(kernel_find(1, KERNEL_SPE_TYPE, UINT64_MAX)->is_enabled);
}

static void a_cut_record_is_not_joined_to_the_next(void **state)
{
    (void)state;
    struct trace trace = {0};
    write_arm();
    start((struct pmu_recorder_options){0});
    start_threads();
    load(&trace, 0, 3);
    kernel_cut_trace(0);
    kernel_enable_trace(0);
    assert_int_equal(load(&trace, 0, 4), 4);
    kernel_cut_trace(0);
    drain();
    assert_int_equal(load(&trace, 0, 5), 5);
    assert_int_equal(finish_and_check(&trace, "perf.data").cut_records, 2);
}

static void chosen_cpus_may_leave_out_a_pmu(void **state)
{
    (void)state;
    struct trace trace = {0};
    struct pmu_cpus cpus = {0};
    pmu_cpus_add(&cpus, 3);
    write_arm();
    start((struct pmu_recorder_options){.cpus = &cpus});
    kernel_exec(3, "subject");
    kernel_resume(3, KERNEL_PID + 3);
    assert_int_equal(load(&trace, 3, 9), 9);
    assert_null(kernel_find(0, KERNEL_SPE_TYPE, UINT64_MAX));
    finish_and_check(&trace, "perf.data");
}

/* ---- What the kernel allows ---- */

static void physical_addresses_only_where_permitted(void **state)
{
    (void)state;
    write_arm();
    start((struct pmu_recorder_options){.flags = PMU_RECORD_PHYSICAL});
    assert_int_equal(kernel_find(2, KERNEL_SPE_TYPE + 1, UINT64_MAX)->attr.config, 0x600000003);
    pmu_recorder_free(recorder);

    kernel = (struct kernel){.is_unprivileged = true};
    start((struct pmu_recorder_options){.flags = PMU_RECORD_PHYSICAL});
    for (int cpu = 0; cpu < CPUS; cpu++)
        assert_true(kernel_find(cpu, KERNEL_SPE_TYPE + (cpu >= 2), 0x600000001)->attr.exclude_kernel);
    assert_noted("physical addresses are left out");
    assert_noted("kernel's accesses are left out");
    assert_string_equal(pmu_recorder_event(recorder, 0)->label, "arm_spe_0/spe-ldst/u");
}

static void loads_get_their_leader_and_the_best_precision(void **state)
{
    (void)state;
    write_sapphire_rapids();
    kernel.max_precise = 2;
    start((struct pmu_recorder_options){0});
    for (int cpu = 0; cpu < CPUS; cpu++) {
        const struct kernel_event *loads = kernel_find(cpu, PERF_TYPE_RAW, 0x1cd);
        assert_int_equal(loads->group_fd, kernel_find(cpu, PERF_TYPE_RAW, 0x8203)->fd);
        assert_int_equal(loads->attr.precise_ip, 2);
        assert_int_equal(loads->attr.config1, 30);
        assert_int_equal(kernel_find(cpu, PERF_TYPE_RAW, 0x2cd)->output, loads->output);
    }
}

static void loads_are_never_sampled_without_precision(void **state)
{
    (void)state;
    write_sapphire_rapids();
    assert_int_not_equal(try_start((struct pmu_recorder_options){0}, "perf.data"), 0);
    assert_contains(error.message, "mem-loads");
    assert_int_not_equal(access("perf.data", F_OK), 0);
}

static void an_old_kernel_gets_what_it_knows(void **state)
{
    (void)state;
    write_sapphire_rapids();
    kernel = (struct kernel){.is_old = true, .max_precise = 3};
    start((struct pmu_recorder_options){0});
    assert_true(kernel_find(0, PERF_TYPE_RAW, 0x1cd)->attr.sample_type & PERF_SAMPLE_WEIGHT);
    assert_works(pmu_recorder_finish(recorder, &error));
}

static void ibs_leaves_the_kernel_out_in_software(void **state)
{
    (void)state;
    write_machine("AuthenticAMD-25-11-1\n");
    fixture_pmu("cpu", "type=4 format/event=config:0-7 caps/max_precise=0");
    fixture_pmu("ibs_op", "type=30 format/cnt_ctl=config:19 format/swfilt=config2:0");
    kernel.is_unprivileged = true;
    start((struct pmu_recorder_options){0});
    assert_true(kernel_find(3, KERNEL_IBS_TYPE, 0)->attr.exclude_kernel);
}

static void calls_out_of_order_fail(void **state)
{
    (void)state;
    write_arm();
    assert_works(pmu_recorder_new(fixture_machine(NULL, "none"), NULL, &recorder, &error));
    assert_int_equal(pmu_recorder_drain(recorder, NULL), PMU_ERR_ARGUMENT);
    assert_int_equal(pmu_recorder_finish(recorder, NULL), PMU_ERR_ARGUMENT);
    assert_works(pmu_recorder_start(recorder, "perf.data", &error));
    assert_int_equal(pmu_recorder_start(recorder, "perf.data", NULL), PMU_ERR_ARGUMENT);
    assert_works(pmu_recorder_finish(recorder, &error));
    assert_int_equal(pmu_recorder_finish(recorder, NULL), PMU_ERR_ARGUMENT);
}

static const char *kept_path;

/* For perf to read. Prints each CPU's count of loads. */
static void keep_a_recording(void **state)
{
    (void)state;
    struct trace trace = {0};
    write_arm();
    assert_works(try_start((struct pmu_recorder_options){0}, kept_path));
    start_threads();
    wrap_around(&trace);
    overflow(&trace, 0);
    overflow(&trace, 3);
    drain();
    wrap_around(&trace);
    finish_and_check(&trace, kept_path);
    printf("loads: %zu %zu %zu %zu\n", trace.written[0], trace.written[1], trace.written[2],
           trace.written[3]);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, fixture_enter, leave)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(rings_wrap_around),
        TEST(a_full_ring_is_counted_and_the_trace_goes_on),
        TEST(a_cut_record_is_not_joined_to_the_next),
        TEST(chosen_cpus_may_leave_out_a_pmu),
        TEST(physical_addresses_only_where_permitted),
        TEST(loads_get_their_leader_and_the_best_precision),
        TEST(loads_are_never_sampled_without_precision),
        TEST(an_old_kernel_gets_what_it_knows),
        TEST(ibs_leaves_the_kernel_out_in_software),
        TEST(calls_out_of_order_fail),
    };
    const struct CMUnitTest keeping[] = {TEST(keep_a_recording)};
    kept_path = argv[1];
    return argc > 1 ? cmocka_run_group_tests(keeping, NULL, NULL) : cmocka_run_group_tests(tests, NULL, NULL);
}
