/* The public calls, on SPE traces in memory. */
#include <pmukit/mem.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    RECORDS = 60000,
    LONGEST_RECORD = 200,
    NEOVERSE_N1 = 0x413fd0c1
};

static struct {
    uint8_t bytes[RECORDS * LONGEST_RECORD];
    size_t size;
    struct pmu_mem_sample samples[RECORDS];
} trace;

static void put(uint8_t header, uint64_t payload)
{
    trace.bytes[trace.size++] = header;
    for (unsigned i = 0; header > 1 && i < 1U << (header >> 4 & 3); i++)
        trace.bytes[trace.size++] = (uint8_t)(payload >> 8 * i);
}

/* Payloads are full of bytes that are also headers, to mislead a search for a record's edge. */
static uint64_t misleading(unsigned *seed, unsigned bytes)
{
    static const uint8_t headers[] = {0x00, 0x01, 0x71, 0xb0, 0x49, 0x20, 0x98, 0x52};
    uint64_t value = 0;
    while (bytes--)
        value = value << 8 | headers[rand_r(seed) % 8];
    return value;
}

/* Stretches in a few layouts alternate with stretches in more than the decoder remembers. */
static int write_trace(void **state)
{
    (void)state;
    unsigned seed = 7;
    for (size_t i = 0; i < RECORDS; i++) {
        struct pmu_mem_sample *sample = &trace.samples[i];
        unsigned layout = (unsigned)rand_r(&seed) % (i / 5000 % 2 ? 1024 : 4);
        *sample = (struct pmu_mem_sample){.pc = misleading(&seed, 6), .latency = misleading(&seed, 2)};
        sample->op = layout & 1 ? PMU_MEM_OP_LOAD + (layout >> 1 & 1) : PMU_MEM_OP_BRANCH;
        put(0xb0, sample->pc);
        trace.size += (size_t)(layout >> 5) * 4;
        put(layout & 1 ? 0x49 : 0x4a, layout >> 1 & 1);
        put(layout & 4 ? 0x62 : 0x52, 0x16);
        put(0x98, sample->latency);
        if (layout & 1)
            put(0xb2, sample->addr = misleading(&seed, 6));
        if (layout & 8)
            put(0x43, sample->source = 14);
        put(layout & 16 ? 0x01 : 0x71, sample->ticks = layout & 16 ? 0 : misleading(&seed, 8));
    }
    return 0;
}

static struct pmu_mem_recording *open_trace(unsigned threads)
{
    struct pmu_mem_options options = {
        .size = sizeof options, .raw_spe = true, .threads = threads, .midr = NEOVERSE_N1};
    struct pmu_mem_recording *recording = NULL;
    assert_int_equal(pmu_mem_open_buffer(trace.bytes, trace.size, &options, &recording, NULL), 0);
    return recording;
}

static int check_next(const struct pmu_mem_sample *sample, const struct pmu_mem_names *names, void *context)
{
    size_t *count = context;
    assert_true(*count < RECORDS);
    const struct pmu_mem_sample *expected = &trace.samples[(*count)++];
    assert_int_equal(sample->pc, expected->pc);
    assert_int_equal(sample->op, expected->op);
    assert_int_equal(sample->addr, expected->addr);
    assert_int_equal(sample->latency, expected->latency);
    assert_int_equal(sample->source, expected->source);
    assert_int_equal(sample->ticks, expected->ticks);
    assert_null(names->symbol);
    return 0;
}

static void every_record_gives_its_sample_each_time(void **state)
{
    (void)state;
    struct pmu_mem_recording *recording = open_trace(0);
    struct pmu_mem_read_options options = {.size = sizeof options, .all = true};
    for (int reading = 0; reading < 2; reading++) {
        size_t count = 0;
        assert_int_equal(pmu_mem_read(recording, &options, check_next, &count, NULL), 0);
        assert_int_equal(count, RECORDS);
        assert_int_equal(pmu_mem_summary(recording)->samples, RECORDS);
        assert_null(pmu_mem_note(recording, 0));
    }
    pmu_mem_close(recording);
}

static void sums_do_not_depend_on_the_threads(void **state)
{
    (void)state;
    struct pmu_mem_cycles expected[4] = {{0}};
    for (size_t i = 0; i < RECORDS; i++) {
        expected[trace.samples[i].op].samples++;
        expected[trace.samples[i].op].sum += trace.samples[i].latency;
    }
    enum pmu_mem_key key = PMU_MEM_KEY_OP;
    struct pmu_mem_report_options options = {.size = sizeof options, .keys = &key, .key_count = 1};
    for (unsigned threads = 1; threads <= 8; threads *= 2) {
        struct pmu_mem_recording *recording = open_trace(threads);
        struct pmu_mem_report *report = NULL;
        assert_int_equal(pmu_mem_report(recording, &options, &report, NULL), 0);
        assert_int_equal(pmu_mem_report_size(report), 2);
        const struct pmu_mem_row *row = NULL;
        for (size_t i = 0; (row = pmu_mem_report_row(report, i)); i++) {
            assert_int_equal(row->samples, expected[row->values[0].number].samples);
            assert_int_equal(row->latency.sum, expected[row->values[0].number].sum);
        }
        pmu_mem_report_free(report);
        pmu_mem_close(recording);
    }
}

static void wrong_options_are_refused(void **state)
{
    (void)state;
    struct pmu_mem_recording *recording = open_trace(1);
    struct pmu_mem_report *report = NULL;
    struct pmu_mem_c2c *c2c = NULL;
    enum pmu_mem_key keys[] = {PMU_MEM_KEY_CPU, PMU_MEM_KEY_CPU};
    struct pmu_mem_report_options twice = {.size = sizeof twice, .keys = keys, .key_count = 2};
    struct pmu_mem_report_options odd_page = {.size = sizeof odd_page, .page_size = 5000};
    struct pmu_mem_c2c_options odd_line = {.size = sizeof odd_line, .line_size = 48};
    assert_int_equal(pmu_mem_report(recording, &twice, &report, NULL), PMU_ERR_ARGUMENT);
    assert_int_equal(pmu_mem_report(recording, &odd_page, &report, NULL), PMU_ERR_ARGUMENT);
    assert_int_equal(pmu_mem_c2c(recording, &odd_line, &c2c, NULL), PMU_ERR_ARGUMENT);
    assert_int_equal(pmu_mem_report(recording, NULL, &report, NULL), 0);
    assert_int_equal(pmu_mem_report_size(report), 1);
    pmu_mem_report_free(report);
    pmu_mem_close(recording);
}

static int stop(const struct pmu_mem_sample *sample, const struct pmu_mem_names *names, void *context)
{
    (void)sample, (void)names, (void)context;
    return 42;
}

static void a_visitor_can_stop_and_a_pipe_is_read_once(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], trace.bytes, 4000), 4000);
    close(ends[1]);
    struct pmu_mem_options options = {.size = sizeof options, .raw_spe = true};
    struct pmu_mem_recording *recording = NULL;
    struct pmu_error error;
    assert_int_equal(pmu_mem_open_fd(ends[0], "the pipe", &options, &recording, &error), 0);
    assert_int_equal(pmu_mem_read(recording, NULL, stop, NULL, &error), 42);
    assert_int_equal(pmu_mem_read(recording, NULL, stop, NULL, &error), PMU_ERR_ARGUMENT);
    assert_non_null(strstr(error.message, "the pipe"));
    pmu_mem_close(recording);
    assert_int_equal(close(ends[0]), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_record_gives_its_sample_each_time),
        cmocka_unit_test(sums_do_not_depend_on_the_threads),
        cmocka_unit_test(wrong_options_are_refused),
        cmocka_unit_test(a_visitor_can_stop_and_a_pipe_is_read_once),
    };
    return cmocka_run_group_tests(tests, write_trace, NULL);
}
