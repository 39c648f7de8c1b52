/* Each allocation fails in turn, on the recordings named. Reading must say so or give the usual results. */
#include "../fixture.h"
#include "../robustness/failing_heap.h"

#include <pmukit/mem.h>

static char **paths;

static void mix(uint64_t *digest, uint64_t number, const char *text)
{
    *digest = (*digest ^ number) * 0x100000001b3;
    for (; text && *text; text++)
        *digest = (*digest ^ (uint8_t)*text) * 0x100000001b3;
}

static int mix_sample(const struct pmu_mem_sample *sample, const struct pmu_mem_names *names, void *digest)
{
    mix(digest, sample->addr, names->symbol);
    mix(digest, sample->level, names->data);
    mix(digest, (uint64_t)sample->pid, names->thread);
    mix(digest, sample->time, names->srcline);
    mix(digest, sample->latency, names->event);
    return 0;
}

static int mix_results(struct pmu_mem_recording *recording, uint64_t *digest, struct pmu_error *error)
{
    static const enum pmu_mem_key keys[] = {PMU_MEM_KEY_LEVEL, PMU_MEM_KEY_DSO};
    struct pmu_mem_read_options reading = {.size = sizeof reading, .all = true, .names = ~0U};
    struct pmu_mem_report_options summing = {.size = sizeof summing, .keys = keys, .key_count = 2};
    struct pmu_mem_report *report = NULL;
    struct pmu_mem_c2c *c2c = NULL;
    int status = pmu_mem_read(recording, &reading, mix_sample, digest, error);
    if (status == 0)
        status = pmu_mem_report(recording, &summing, &report, error);
    const struct pmu_mem_row *row = NULL;
    for (size_t i = 0; status == 0 && (row = pmu_mem_report_row(report, i)); i++)
        mix(digest, row->samples << 32 | row->p90, row->values[1].text);
    if (status == 0)
        status = pmu_mem_c2c(recording, NULL, &c2c, error);
    const struct pmu_mem_line *line = NULL;
    for (size_t i = 0; status == 0 && (line = pmu_mem_c2c_line(c2c, i)); i++)
        mix(digest, line->address + line->use_count, line->uses[0]->names.symbol);
    for (size_t i = 0; pmu_mem_note(recording, i); i++)
        mix(digest, i, pmu_mem_note(recording, i));
    pmu_mem_report_free(report);
    pmu_mem_c2c_free(c2c);
    return status;
}

static int digest_of(const char *path, uint64_t *digest, struct pmu_error *error)
{
    struct pmu_mem_options options = {.size = sizeof options, .threads = 2};
    struct pmu_mem_recording *recording = NULL;
    int status = pmu_mem_open(path, &options, &recording, error);
    if (status == 0)
        status = mix_results(recording, digest, error);
    pmu_mem_close(recording);
    return status;
}

static void every_allocation_may_fail(void **state)
{
    (void)state;
    assert_non_null(*paths);
    for (char **path = paths; *path; path++) {
        struct pmu_error error;
        uint64_t expected = 0;
        if (digest_of(*path, &expected, &error) != 0)
            fail_msg("%s", error.message);
        long spared = 0;
        for (bool failed = true; failed; spared++) {
            uint64_t found = 0;
            heap_fail_after(spared);
            int status = digest_of(*path, &found, &error);
            failed = heap_has_failed();
            if (status != 0)
                assert_out_of_memory(status, &error);
            else if (found != expected)
                fail_msg("%s: allocation %ld failed silently", *path, spared);
        }
        assert_true(spared > 10);
    }
}

int main(int argc, char **argv)
{
    paths = argv + (argc > 0);
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_allocation_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
