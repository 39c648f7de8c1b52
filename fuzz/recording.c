#include "fuzz.h"

#include <pmukit/mem.h>

static void see_names(const struct pmu_mem_names *names)
{
    const char *texts[] = {names->event, names->thread,  names->symbol,
                           names->dso,   names->srcline, names->data};
    for (size_t i = 0; i < sizeof texts / sizeof texts[0]; i++)
        fuzz_see(texts[i]);
}

static int see_sample(const struct pmu_mem_sample *sample, const struct pmu_mem_names *names, void *context)
{
    FUZZ_REQUIRE(pmu_mem_op_name(sample->op) && pmu_mem_level_name(sample->level) &&
                 pmu_mem_tlb_name(sample->tlb));
    fuzz_see_number(sample->addr);
    see_names(names);
    ++*(uint64_t *)context;
    return 0;
}

/* Whatever the keys, the rows add up to the samples that a plain reading visits. */
static void report(struct pmu_mem_recording *recording, const enum pmu_mem_key *keys, size_t key_count,
                   uint64_t samples)
{
    const struct pmu_mem_report_options options = {
        .size = sizeof options, .keys = keys, .key_count = key_count, .all = true};
    struct pmu_mem_report *made;
    if (!fuzz_ok(pmu_mem_report(recording, &options, &made, &fuzz_error)))
        return;
    const struct pmu_mem_row *row;
    for (size_t i = 0; (row = pmu_mem_report_row(made, i)); i++) {
        for (size_t key = 0; key < key_count; key++)
            fuzz_see(row->values[key].text);
        FUZZ_REQUIRE(row->p50 <= row->p90 && row->p90 <= row->p99 && row->p99 <= row->max);
        samples -= row->samples;
    }
    FUZZ_REQUIRE(samples == 0);
    pmu_mem_report_free(made);
}

static void find_contention(struct pmu_mem_recording *recording)
{
    struct pmu_mem_c2c *c2c;
    if (!fuzz_ok(pmu_mem_c2c(recording, NULL, &c2c, &fuzz_error)))
        return;
    const struct pmu_mem_line *line;
    for (size_t i = 0; (line = pmu_mem_c2c_line(c2c, i)); i++)
        for (size_t use = 0; use < line->use_count; use++)
            see_names(&line->uses[use]->names);
    pmu_mem_c2c_free(c2c);
}

void fuzz_read_recording(const uint8_t *data, size_t size, bool raw_spe)
{
    static const enum pmu_mem_key by_level[] = {PMU_MEM_KEY_OP, PMU_MEM_KEY_LEVEL};
    static const enum pmu_mem_key by_name[] = {PMU_MEM_KEY_SYMBOL, PMU_MEM_KEY_DATA, PMU_MEM_KEY_THREAD,
                                               PMU_MEM_KEY_PAGE, PMU_MEM_KEY_EVENT};
    /* An empty root, so that the paths in the input open nothing. */
    fuzz_write("root/empty", "", 0);
    const struct pmu_mem_options options = {
        .size = sizeof options,
        .raw_spe = raw_spe,
        .threads = 1,
        .midr = raw_spe ? 0x410fd0c0 : 0,
        .symfs = "root",
    };
    struct pmu_mem_recording *recording;
    if (fuzz_ok(pmu_mem_open_buffer(data, size, &options, &recording, &fuzz_error))) {
        const struct pmu_mem_read_options reading = {
            .size = sizeof reading,
            .all = true,
            .names = 1 << PMU_MEM_KEY_THREAD | 1 << PMU_MEM_KEY_DSO | 1 << PMU_MEM_KEY_DATA,
        };
        uint64_t samples = 0;
        if (fuzz_ok(pmu_mem_read(recording, &reading, see_sample, &samples, &fuzz_error))) {
            report(recording, by_level, sizeof by_level / sizeof by_level[0], samples);
            report(recording, by_name, sizeof by_name / sizeof by_name[0], samples);
            find_contention(recording);
        }
        for (size_t i = 0; pmu_mem_note(recording, i); i++)
            fuzz_see(pmu_mem_note(recording, i));
        pmu_mem_close(recording);
    }
    fuzz_remove_files();
}
