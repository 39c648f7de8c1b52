/* Sums of samples by any keys. Each thread sums into a table of its own, and the tables are merged at the
 * end. */
#include "mem/decode.h"
#include "mem/latencies.h"
#include "mem/sample.h"

#include <stdlib.h>
#include <sys/param.h>

#define KEYS (PMU_MEM_KEY_EVENT + 1)
#define TIERS 128
#define ABSENT UINT64_MAX /* in place of a number */

/* In a table, these follow the row's key. */
struct sums {
    uint64_t samples, max;
    struct pmu_mem_cycles latency, issue_latency, translation_latency;
    struct pk_latencies latencies;
};

struct ranked_row {
    uint64_t latency, samples;
    const uint64_t *key;
};

struct part {
    const struct pmu_mem_report *report;
    struct pk_map rows;
};

struct pmu_mem_report {
    struct pmu_mem_recording *recording;
    struct pmu_mem_report_options options;
    enum pmu_mem_key keys[KEYS];
    struct part *parts; /* in the end, the first has all rows */
    struct ranked_row *ranking;
    size_t tier_ends[TIERS + 1], sorted;
    struct pmu_mem_row total, row;
    struct pmu_mem_value values[KEYS];
};

const char *pmu_mem_key_name(unsigned key)
{
    static const char *const names[KEYS] = {"op",   "level", "tlb",    "symbol",  "dso", "srcline", "data",
                                            "page", "cpu",   "thread", "process", "pc",  "event"};
    return key < KEYS ? names[key] : NULL;
}

static struct sums *sums_of(const struct pk_map *rows, const uint64_t *key)
{
    return (struct sums *)(key + rows->key_words);
}

/* ---- Summing ---- */

static bool is_name(enum pmu_mem_key key)
{
    return key >= PMU_MEM_KEY_SYMBOL && key <= PMU_MEM_KEY_DATA;
}

static inline uint64_t number_if(const struct pmu_mem_sample *sample, unsigned field, uint64_t number)
{
    return sample->has & field ? number : ABSENT;
}

/* A value as one word. A name is its address. */
static inline uint64_t key_word(const struct pmu_mem_report *report, enum pmu_mem_key key,
                                struct pk_namer *namer, const struct pmu_mem_sample *sample)
{
    uint64_t offset = 0;
    switch (key) {
    case PMU_MEM_KEY_OP:
        return sample->op;
    case PMU_MEM_KEY_LEVEL:
        return sample->level;
    case PMU_MEM_KEY_TLB:
        return sample->tlb;
    case PMU_MEM_KEY_SYMBOL:
        return (uintptr_t)pk_name_symbol(namer, sample);
    case PMU_MEM_KEY_DSO:
        return (uintptr_t)pk_name_dso(namer, sample);
    case PMU_MEM_KEY_SRCLINE:
        return (uintptr_t)pk_name_source_line(namer, sample);
    case PMU_MEM_KEY_DATA:
        return (uintptr_t)pk_name_data(namer, sample, &offset);
    case PMU_MEM_KEY_PAGE:
        return number_if(sample, PMU_MEM_HAS_ADDR, sample->addr & -report->options.page_size);
    case PMU_MEM_KEY_CPU:
        return number_if(sample, PMU_MEM_HAS_CPU, (uint32_t)sample->cpu);
    case PMU_MEM_KEY_THREAD:
        return (uint64_t)(uint32_t)sample->pid << 32 | (uint32_t)sample->tid;
    case PMU_MEM_KEY_PROCESS:
        return (uint64_t)(uint32_t)sample->pid << 32 | (uint32_t)sample->pid;
    case PMU_MEM_KEY_PC:
        return number_if(sample, PMU_MEM_HAS_PC, sample->pc);
    case PMU_MEM_KEY_EVENT:
        return sample->event;
    }
    return 0;
}

static inline void add_cycles(struct pmu_mem_cycles *cycles, uint64_t samples, uint64_t sum)
{
    cycles->samples += samples;
    if (__builtin_add_overflow(cycles->sum, sum, &cycles->sum))
        cycles->sum = UINT64_MAX;
}

static inline bool add_sample(struct sums *sums, const struct pmu_mem_sample *sample)
{
    /* Most cores do not time stores, and write 0. */
    bool has_latency =
        sample->has & PMU_MEM_HAS_LATENCY && (sample->latency || sample->op == PMU_MEM_OP_LOAD);
    sums->samples++;
    sums->max = MAX(sums->max, sample->latency);
    add_cycles(&sums->latency, has_latency, sample->latency);
    add_cycles(&sums->issue_latency, (sample->has & PMU_MEM_HAS_ISSUE_LATENCY) != 0, sample->issue_latency);
    add_cycles(&sums->translation_latency, (sample->has & PMU_MEM_HAS_TRANSLATION_LATENCY) != 0,
               sample->translation_latency);
    return !has_latency || pk_latencies_add(&sums->latencies, sample->latency, 1);
}

static int sum_batch(void *state, struct pk_namer *namer, const struct pmu_mem_sample *samples, size_t count)
{
    struct part *part = state;
    const struct pmu_mem_report *report = part->report;
    const size_t words = part->rows.key_words;
    uint64_t keys[PK_SAMPLE_BATCH * KEYS];
    uint32_t hashes[PK_SAMPLE_BATCH];
    const struct pmu_mem_sample *chosen[PK_SAMPLE_BATCH];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        chosen[kept] = &samples[i];
        kept += report->options.ops >> samples[i].op & 1;
    }
    /* Each step goes over the whole batch, so that its misses in the cache overlap. */
    for (size_t word = 0; word < words; word++)
        for (size_t i = 0; i < kept; i++)
            keys[i * words + word] = key_word(report, report->keys[word], namer, chosen[i]);
    for (size_t i = 0; i < kept; i++) {
        hashes[i] = pk_map_hash(&part->rows, &keys[i * words]);
        pk_map_prefetch(&part->rows, hashes[i]);
    }
    size_t places[PK_SAMPLE_BATCH]; /* rows move as others are added */
    for (size_t i = 0; i < kept; i++) {
        const uint64_t *row = pk_map_find_hashed(&part->rows, &keys[i * words], hashes[i]);
        if (!row && !(row = pk_map_add(&part->rows, &keys[i * words])))
            return PMU_ERR_MEMORY;
        struct sums *sums = sums_of(&part->rows, row);
        pk_latencies_prefetch(&sums->latencies, chosen[i]->latency);
        places[i] = (size_t)((char *)sums - part->rows.items);
    }
    for (size_t i = 0; i < kept; i++)
        if (!add_sample((struct sums *)(part->rows.items + places[i]), chosen[i]))
            return PMU_ERR_MEMORY;
    return 0;
}

static bool merge_sums(struct sums *into, struct sums *from)
{
    into->samples += from->samples;
    into->max = MAX(into->max, from->max);
    add_cycles(&into->latency, from->latency.samples, from->latency.sum);
    add_cycles(&into->issue_latency, from->issue_latency.samples, from->issue_latency.sum);
    add_cycles(&into->translation_latency, from->translation_latency.samples, from->translation_latency.sum);
    return pk_latencies_merge(&into->latencies, &from->latencies);
}

static void free_rows(struct pk_map *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        pk_latencies_free(&sums_of(rows, pk_map_item(rows, i))->latencies);
    pk_map_free(rows);
}

static bool merge_parts(struct pmu_mem_report *report)
{
    struct pk_map *all = &report->parts[0].rows;
    for (size_t part = 1; part < report->recording->options.threads; part++) {
        struct pk_map *rows = &report->parts[part].rows;
        for (size_t i = 0; i < rows->count; i++) {
            const uint64_t *row = pk_map_item(rows, i);
            const uint64_t *merged = pk_map_find_or_add(all, row);
            if (!merged || !merge_sums(sums_of(all, merged), sums_of(rows, row)))
                return false;
        }
        free_rows(rows);
    }
    return true;
}

/* ---- Rows ---- */

static const char *name_in(uint64_t word)
{
    return (const char *)(uintptr_t)word; /* NOLINT(performance-no-int-to-ptr): it came from a pointer */
}

/* Ties go by the keys, so that the order does not depend on the threads. */
static int compare_rows(const void *left, const void *right, void *context)
{
    const struct pmu_mem_report *report = context;
    const struct ranked_row *a = left;
    const struct ranked_row *b = right;
    if (a->latency != b->latency)
        return a->latency > b->latency ? -1 : 1;
    if (a->samples != b->samples)
        return a->samples > b->samples ? -1 : 1;
    for (size_t i = 0; i < report->options.key_count; i++) {
        if (a->key[i] == b->key[i])
            continue;
        if (is_name(report->keys[i]) && a->key[i] && b->key[i])
            return strcmp(name_in(a->key[i]), name_in(b->key[i]));
        return a->key[i] < b->key[i] ? -1 : 1;
    }
    return 0;
}

static void describe_sums(struct sums *sums, struct pmu_mem_row *row)
{
    *row = (struct pmu_mem_row){
        .samples = sums->samples,
        .latency = sums->latency,
        .issue_latency = sums->issue_latency,
        .translation_latency = sums->translation_latency,
        .max = sums->max,
    };
    pk_latencies_describe(&sums->latencies, row);
}

/* Rows of one tier all rank before those of the next. */
static size_t tier_of(const struct sums *sums)
{
    return (size_t)(sums->latency.sum ? __builtin_clzll(sums->latency.sum)
                                      : 64 + __builtin_clzll(sums->samples));
}

/* Only puts the rows in tiers, as most callers want just the first few. */
static bool rank_rows(struct pmu_mem_report *report)
{
    const struct pk_map *rows = &report->parts[0].rows;
    report->ranking = calloc(rows->count + 1, sizeof *report->ranking);
    struct sums total = {0};
    size_t *ends = report->tier_ends;
    bool has_memory = report->ranking != NULL;
    for (size_t i = 0; has_memory && i < rows->count; i++) {
        struct sums *sums = sums_of(rows, pk_map_item(rows, i));
        ends[tier_of(sums) + 1]++;
        has_memory = merge_sums(&total, sums);
    }
    for (size_t tier = 1; tier < TIERS; tier++)
        ends[tier] += ends[tier - 1]; /* its start, until its rows are placed */
    for (size_t i = 0; has_memory && i < rows->count; i++) {
        const uint64_t *key = pk_map_item(rows, i);
        const struct sums *sums = sums_of(rows, key);
        report->ranking[ends[tier_of(sums)]++] = (struct ranked_row){sums->latency.sum, sums->samples, key};
    }
    describe_sums(&total, &report->total);
    pk_latencies_free(&total.latencies);
    return has_memory;
}

static void sort_up_to(struct pmu_mem_report *report, size_t index)
{
    for (const size_t *end = report->tier_ends; report->sorted <= index; end++) {
        if (*end <= report->sorted)
            continue;
        qsort_r(report->ranking + report->sorted, *end - report->sorted, sizeof *report->ranking,
                compare_rows, report);
        report->sorted = *end;
    }
}

static struct pmu_mem_value value_of(const struct pmu_mem_recording *recording, enum pmu_mem_key key,
                                     uint64_t word)
{
    struct pk_task task = {(int32_t)(word >> 32), (int32_t)word};
    switch (key) {
    case PMU_MEM_KEY_OP:
        return (struct pmu_mem_value){true, pmu_mem_op_name((unsigned)word), word};
    case PMU_MEM_KEY_LEVEL:
        return (struct pmu_mem_value){true, pmu_mem_level_name((unsigned)word), word};
    case PMU_MEM_KEY_TLB:
        return (struct pmu_mem_value){true, pmu_mem_tlb_name((unsigned)word), word};
    case PMU_MEM_KEY_THREAD:
    case PMU_MEM_KEY_PROCESS:
        return (struct pmu_mem_value){task.tid != -1, pk_timeline_last_name(&recording->timeline, task),
                                      (uint32_t)word};
    case PMU_MEM_KEY_EVENT: {
        const char *name = pk_name_event(recording, (size_t)word);
        return (struct pmu_mem_value){name != NULL, name, word};
    }
    default:
        return is_name(key) ? (struct pmu_mem_value){word != 0, name_in(word), 0}
                            : (struct pmu_mem_value){word != ABSENT, NULL, word};
    }
}

size_t pmu_mem_report_size(const struct pmu_mem_report *report)
{
    return report->parts[0].rows.count;
}

const struct pmu_mem_row *pmu_mem_report_row(struct pmu_mem_report *report, size_t index)
{
    if (index >= pmu_mem_report_size(report))
        return NULL;
    sort_up_to(report, index);
    const uint64_t *key = report->ranking[index].key;
    __builtin_prefetch(report->ranking[index + 1].key);
    describe_sums(sums_of(&report->parts[0].rows, key), &report->row);
    for (size_t i = 0; i < report->options.key_count; i++)
        report->values[i] = value_of(report->recording, report->keys[i], key[i]);
    report->row.values = report->values;
    return &report->row;
}

const struct pmu_mem_row *pmu_mem_report_total(const struct pmu_mem_report *report)
{
    return &report->total;
}

void pmu_mem_report_free(struct pmu_mem_report *report)
{
    if (!report)
        return;
    for (size_t i = 0; report->parts && i < report->recording->options.threads; i++)
        free_rows(&report->parts[i].rows);
    free(report->parts);
    free(report->ranking);
    free(report);
}

static int take_options(struct pmu_mem_report *report, const struct pmu_mem_report_options *theirs,
                        struct pk_sink *sink, struct pmu_error *error)
{
    struct pmu_mem_report_options *options = &report->options;
    PK_TRY(pk_copy_options(options, sizeof *options, theirs, error));
    options->ops = options->ops ? options->ops : ~0U;
    options->page_size = options->page_size ? options->page_size : 4096;
    if (!powerof2(options->page_size))
        return pk_fail(error, PMU_ERR_ARGUMENT, "the page size is not a power of two");
    unsigned seen = 0;
    for (size_t i = 0; i < options->key_count; i++) {
        enum pmu_mem_key key = options->keys[i];
        if (!pmu_mem_key_name(key) || seen >> key & 1)
            return pk_fail(error, PMU_ERR_ARGUMENT, "key %zu is unknown or given twice", i + 1);
        seen |= 1U << key;
        report->keys[i] = key;
        sink->wants_timeline |= is_name(key) || key == PMU_MEM_KEY_THREAD || key == PMU_MEM_KEY_PROCESS;
    }
    sink->all = options->all;
    return 0;
}

static int build(struct pmu_mem_report *report, const struct pmu_mem_report_options *options,
                 struct pmu_error *error)
{
    struct pk_sink sink = {.take = sum_batch, .state_size = sizeof(struct part)};
    PK_TRY(take_options(report, options, &sink, error));
    sink.states = report->parts = calloc(report->recording->options.threads, sizeof *report->parts);
    if (!report->parts)
        return pk_fail_memory(error);
    size_t words = report->options.key_count;
    struct pk_map rows = {.key_words = words, .item_size = words * sizeof(uint64_t) + sizeof(struct sums)};
    for (size_t i = 0; i < report->recording->options.threads; i++)
        report->parts[i] = (struct part){report, rows};
    PK_TRY(pk_scan(report->recording, &sink, error));
    return merge_parts(report) && rank_rows(report) ? 0 : pk_fail_memory(error);
}

int pmu_mem_report(struct pmu_mem_recording *recording, const struct pmu_mem_report_options *options,
                   struct pmu_mem_report **report, struct pmu_error *error)
{
    *report = calloc(1, sizeof **report);
    if (!*report)
        return pk_fail_memory(error);
    (*report)->recording = recording;
    int status = build(*report, options, error);
    if (status != 0) {
        pmu_mem_report_free(*report);
        *report = NULL;
    }
    return status;
}
