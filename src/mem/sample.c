/* PERF_RECORD_SAMPLE, whose fields are those of the event's sample_type in a fixed order. */
#include "mem/sample.h"

#define WORD ((size_t)8)

/* Newer than the kernel headers that the project builds with. */
enum {
    FORMAT_LOST = 1 << 4,
    BRANCH_COUNTERS = 1 << 19,
    REGISTERS_SIMD = 1 << 2
};

static void skip_words(struct pk_bytes *body, uint64_t present)
{
    for (; present; present &= present - 1)
        pk_take(body, 1, WORD);
}

static void skip_counts(struct pk_bytes *body, uint64_t format)
{
    uint64_t members = format & PERF_FORMAT_GROUP ? pk_take64(body) : 1;
    skip_words(body, format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    pk_take(body, members,
            WORD * (1 + (size_t)__builtin_popcountll(format & (PERF_FORMAT_ID | FORMAT_LOST))));
}

static void skip_branches(struct pk_bytes *body, uint64_t type)
{
    uint64_t count = pk_take64(body);
    skip_words(body, type & PERF_SAMPLE_BRANCH_HW_INDEX);
    pk_take(body, count, WORD * (type & BRANCH_COUNTERS ? 4 : 3));
}

static void skip_registers(struct pk_bytes *body, uint64_t mask)
{
    uint64_t abi = pk_take64(body);
    if (abi)
        skip_words(body, mask);
    if (!(abi & REGISTERS_SIMD))
        return;
    uint64_t words = 0;
    for (int kind = 0; kind < 2; kind++) { /* vectors, then predicates */
        uint64_t count = pk_take64(body);
        words += count * pk_take64(body);
    }
    pk_take(body, words, WORD);
}

static void skip_to_weight(struct pk_bytes *body, const struct pk_recorded_event *event)
{
    uint64_t type = event->sample_type;
    skip_words(body, type & PERF_SAMPLE_PERIOD);
    if (type & PERF_SAMPLE_READ)
        skip_counts(body, event->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN)
        pk_take(body, pk_take64(body), WORD);
    if (type & PERF_SAMPLE_RAW)
        pk_take(body, pk_take32(body), 1);
    if (type & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(body, event->branch_sample_type);
    if (type & PERF_SAMPLE_REGS_USER)
        skip_registers(body, event->user_registers);
    uint64_t stack_size = type & PERF_SAMPLE_STACK_USER ? pk_take64(body) : 0;
    if (stack_size) {
        pk_take(body, stack_size, 1);
        pk_take64(body);
    }
}

static void take_place(struct pk_bytes *body, uint64_t type, struct pmu_mem_sample *sample)
{
    skip_words(body, type & PERF_SAMPLE_IDENTIFIER);
    if (type & PERF_SAMPLE_IP) {
        sample->pc = pk_take64(body);
        sample->has |= PMU_MEM_HAS_PC;
    }
    if (type & PERF_SAMPLE_TID) {
        sample->pid = (int32_t)pk_take32(body);
        sample->tid = (int32_t)pk_take32(body);
        sample->has |= PMU_MEM_HAS_PID | PMU_MEM_HAS_TID;
    }
    if (type & PERF_SAMPLE_TIME) {
        sample->time = pk_take64(body);
        sample->has |= PMU_MEM_HAS_TIME;
    }
    if (type & PERF_SAMPLE_ADDR)
        sample->addr = pk_take64(body);
    skip_words(body, type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
    if (type & PERF_SAMPLE_CPU) {
        sample->cpu = (int32_t)pk_take32(body);
        pk_take32(body);
        sample->has |= sample->cpu >= 0 ? PMU_MEM_HAS_CPU : 0;
    }
}

static void apply_data_src(struct pk_sample_parser *parser, struct pmu_mem_sample *sample)
{
    struct pk_meaning *meaning = &parser->meanings[pk_mix(sample->source) >> (64 - PK_MEANING_CACHE_BITS)];
    if (meaning->data_src != sample->source)
        *meaning = pk_meaning_of(sample->source);
    sample->op = meaning->op;
    sample->level = meaning->level;
    sample->tlb = meaning->tlb;
    sample->flags |= meaning->flags;
}

static void take_access(struct pk_sample_parser *parser, struct pk_bytes *body,
                        const struct pk_recorded_event *event, struct pmu_mem_sample *sample)
{
    uint64_t type = event->sample_type;
    if (type & PERF_SAMPLE_WEIGHT_TYPE)
        sample->latency = pk_take64(body) & (type & PERF_SAMPLE_WEIGHT_STRUCT ? UINT32_MAX : UINT64_MAX);
    if (type & PERF_SAMPLE_DATA_SRC) {
        sample->source = pk_take64(body);
        sample->has |= PMU_MEM_HAS_SOURCE;
        apply_data_src(parser, sample);
    }
    if (type & PERF_SAMPLE_PHYS_ADDR) {
        skip_words(body, type & PERF_SAMPLE_TRANSACTION);
        if (type & PERF_SAMPLE_REGS_INTR)
            skip_registers(body, event->interrupt_registers);
        sample->phys_addr = pk_take64(body);
        sample->has |= sample->phys_addr ? PMU_MEM_HAS_PHYS_ADDR : 0;
    }
    /* The kernel writes 0 for what an event does not have; only a load or store can mean it. */
    bool is_load_or_store = sample->flags & PMU_MEM_ACCESS;
    if (type & PERF_SAMPLE_WEIGHT_TYPE && (sample->latency || is_load_or_store))
        sample->has |= PMU_MEM_HAS_LATENCY;
    if (type & PERF_SAMPLE_ADDR && (sample->addr || is_load_or_store)) {
        sample->has |= PMU_MEM_HAS_ADDR;
        sample->flags |= PMU_MEM_ACCESS;
    }
}

/* It takes a copy, so that the caller's record can stay in registers. */
static const struct pk_recorded_event *event_of(const struct pk_metadata *metadata, struct pk_record record)
{
    return metadata->events.count == 1 ? metadata->events.items : pk_event_of_record(metadata, &record);
}

static bool parse_sample(struct pk_sample_parser *parser, const struct pk_metadata *metadata,
                         const struct pk_record *record, struct pmu_mem_sample *restrict sample)
{
    static const uint8_t mode_flags[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
        [PERF_RECORD_MISC_KERNEL] = PMU_MEM_KERNEL,
        [PERF_RECORD_MISC_HYPERVISOR] = PMU_MEM_KERNEL,
        [PERF_RECORD_MISC_GUEST_KERNEL] = PMU_MEM_GUEST | PMU_MEM_KERNEL,
        [PERF_RECORD_MISC_GUEST_USER] = PMU_MEM_GUEST,
    };
    const struct pk_recorded_event *event = event_of(metadata, *record);
    if (!event)
        return false;
    *sample = (struct pmu_mem_sample){
        .cpu = -1,
        .pid = -1,
        .tid = -1,
        .event = (uint16_t)(event - metadata->events.items),
        .flags = mode_flags[record->misc & PERF_RECORD_MISC_CPUMODE_MASK],
    };
    struct pk_bytes body = record->body;
    take_place(&body, event->sample_type, sample);
    skip_to_weight(&body, event);
    take_access(parser, &body, event, sample);
    return !body.is_short;
}

/* Flattened, the reader of bytes stays in registers. */
__attribute__((flatten)) size_t pk_parse_samples(struct pk_sample_parser *parser, struct pk_sample_job *job,
                                                 struct pmu_mem_sample *samples)
{
    struct pk_bytes records = job->records;
    size_t count = 0;
    for (struct pk_record record; count < PK_SAMPLE_BATCH && pk_take_record(&records, &record);) {
        if (record.type != PERF_RECORD_SAMPLE)
            continue;
        if (!parse_sample(parser, job->metadata, &record, &samples[count])) {
            job->counts->damaged_records++;
            continue;
        }
        job->counts->samples++;
        count += job->all || samples[count].flags & PMU_MEM_ACCESS;
    }
    job->records = records;
    return count;
}
