#include "mem/spe.h"

#include <endian.h>
#include <string.h>
#include <sys/param.h>

#define LOW_56_BITS ((UINT64_C(1) << 56) - 1)
#define MISSES_PER_LESSON 16
#define HALF_SLACK (PK_SPE_SLACK / 2)

static inline uint64_t field(const struct pk_spe_layout *layout, const uint8_t *record,
                             enum pk_spe_field name)
{
    uint64_t value = 0;
    memcpy(&value, record + layout->offsets[name], sizeof value);
    return le64toh(value) & layout->masks[name];
}

/* The top byte holds the security state and exception level. Linux runs at non-secure EL1 or EL2. */
static inline uint64_t code_address(uint64_t payload)
{
    uint64_t is_kernel = (payload >> 61) - 5 < 2;
    return (payload & LOW_56_BITS) | -is_kernel << 56;
}

/* The top byte is a tag. */
static inline uint64_t data_address(uint64_t payload)
{
    uint64_t is_kernel = (payload >> 52 & 0xf) == 0xf;
    return (payload & LOW_56_BITS) | -is_kernel << 56;
}

static inline void extract(const struct pk_spe_layout *layout, const uint8_t *record,
                           const struct pk_spe_core *core, struct pmu_mem_sample *restrict sample)
{
    uint64_t pc = field(layout, record, PK_SPE_PC);
    uint64_t events = field(layout, record, PK_SPE_EVENTS);
    uint64_t source = field(layout, record, PK_SPE_SOURCE);
    sample->pc = code_address(pc);
    sample->addr = data_address(field(layout, record, PK_SPE_ADDRESS));
    sample->phys_addr = field(layout, record, PK_SPE_PHYSICAL) & LOW_56_BITS;
    sample->latency = field(layout, record, PK_SPE_TOTAL);
    sample->source = source;
    sample->spe_events = events;
    sample->ticks = field(layout, record, PK_SPE_TIMESTAMP);
    sample->target = layout->masks[PK_SPE_TARGET] ? code_address(field(layout, record, PK_SPE_TARGET)) : 0;
    sample->tid = (int32_t)field(layout, record, PK_SPE_CONTEXT);
    sample->issue_latency = (uint16_t)field(layout, record, PK_SPE_ISSUE);
    sample->translation_latency = (uint16_t)field(layout, record, PK_SPE_TRANSLATION);
    sample->has = layout->has;
    unsigned flags = pc >> 61 & 3 ? PMU_MEM_KERNEL : 0;
    if (!layout->is_access) {
        sample->op = layout->op;
        sample->level = PMU_MEM_LEVEL_UNKNOWN;
        sample->tlb = PMU_MEM_TLB_UNKNOWN;
        sample->flags = (uint8_t)flags;
        return;
    }
    static const uint8_t tlb_states[] = {PMU_MEM_TLB_UNKNOWN, PMU_MEM_TLB_HIT, PMU_MEM_TLB_MISS,
                                         PMU_MEM_TLB_MISS};
    unsigned subclass = record[layout->offsets[PK_SPE_OPERATION]];
    struct pk_origin origin =
        pk_spe_origin(core, subclass & 1, layout->masks[PK_SPE_SOURCE] ? source : PK_SPE_NO_SOURCE, events);
    flags |= (subclass & 0xe6) == 0x06 ? PMU_MEM_ATOMIC : 0;
    sample->op = PMU_MEM_OP_LOAD + (subclass & 1);
    sample->level = origin.level;
    sample->tlb = tlb_states[events / PK_SPE_TLB_ACCESS & 3];
    sample->flags = (uint8_t)(flags | origin.flags | PMU_MEM_ACCESS);
}

static inline bool differs_in_half(const struct pk_spe_layout *layout, const uint8_t *record, size_t first)
{
    const pk_vector *bytes = (const pk_vector *)record;
    pk_vector difference = {0, 0};
#pragma GCC unroll 4
    for (size_t i = first; i < first + HALF_SLACK / sizeof(pk_vector); i++)
        difference |= (bytes[i] & layout->header_mask[i]) ^ layout->headers[i];
    return difference[0] | difference[1];
}

static inline bool matches(const struct pk_spe_layout *layout, const uint8_t *record)
{
    return !differs_in_half(layout, record, 0) &&
           (layout->length <= HALF_SLACK || !differs_in_half(layout, record, HALF_SLACK / sizeof(pk_vector)));
}

/* The operation's class, and the bit that tells a store from a load. */
static inline size_t hint_at(const uint8_t *bytes)
{
    uint16_t pair = 0;
    memcpy(&pair, bytes, sizeof pair);
    return le16toh(pair) & 0x103;
}

static void set_guess(struct pk_spe_decoder *decoder, const uint8_t *record, size_t index)
{
    size_t hint = hint_at(record + decoder->hint_offset);
    decoder->guesses[hint] = (uint8_t)index;
    decoder->lengths[hint] = (uint8_t)decoder->layouts[index].length;
}

static bool guess_again(struct pk_spe_decoder *decoder, const uint8_t *record)
{
    for (size_t i = 0; i < MIN(decoder->learnt, PK_SPE_LAYOUTS); i++) {
        if (matches(&decoder->layouts[i], record)) {
            set_guess(decoder, record, i);
            return true;
        }
    }
    return false;
}

/*
 * Decodes records for as long as their layouts are known. Loads, branches and the rest alternate at random,
 * so they are first sifted without a branch on their kind.
 */
static size_t decode_run(struct pk_spe_decoder *decoder, struct pk_spe_job *job,
                         struct pmu_mem_sample *samples, size_t room)
{
    struct {
        const uint8_t *record;
        const struct pk_spe_layout *layout;
    } kept[PK_SAMPLE_BATCH];
    const uint8_t *record = job->trace.bytes + job->at;
    const uint8_t *end = job->trace.bytes + job->trace.size;
    size_t hint_offset = decoder->hint_offset;
    size_t keep_all = job->all;
    size_t count = 0;
    size_t records = 0;
    while (count < room) {
        size_t hint = hint_at(record + hint_offset);
        const struct pk_spe_layout *layout = &decoder->layouts[decoder->guesses[hint]];
        size_t length = decoder->lengths[hint];
        if (__builtin_expect(!length || !matches(layout, record), 0)) {
            if (guess_again(decoder, record))
                continue;
            break;
        }
        if (length > (size_t)(end - record))
            break;
        kept[count].record = record;
        kept[count].layout = layout;
        count += (layout->is_access | keep_all) != 0;
        record += length;
        records++;
    }
    job->at = (size_t)(record - job->trace.bytes);
    job->counts->samples += records;
    const struct pk_spe_core *core = job->core;
    for (size_t i = 0; i < count; i++)
        extract(kept[i].layout, kept[i].record, core, &samples[i]);
    return count;
}

static void describe(struct pk_spe_layout *layout, const struct pk_spe_shape *shape, const uint8_t *record)
{
    static const uint16_t sample_fields[PK_SPE_FIELDS] = {
        [PK_SPE_PC] = PMU_MEM_HAS_PC,
        [PK_SPE_TARGET] = PMU_MEM_HAS_TARGET,
        [PK_SPE_ADDRESS] = PMU_MEM_HAS_ADDR,
        [PK_SPE_PHYSICAL] = PMU_MEM_HAS_PHYS_ADDR,
        [PK_SPE_TOTAL] = PMU_MEM_HAS_LATENCY,
        [PK_SPE_ISSUE] = PMU_MEM_HAS_ISSUE_LATENCY,
        [PK_SPE_TRANSLATION] = PMU_MEM_HAS_TRANSLATION_LATENCY,
        [PK_SPE_EVENTS] = PMU_MEM_HAS_SPE_EVENTS,
        [PK_SPE_SOURCE] = PMU_MEM_HAS_SOURCE,
        [PK_SPE_CONTEXT] = PMU_MEM_HAS_TID,
        [PK_SPE_TIMESTAMP] = PMU_MEM_HAS_TICKS,
    };
    static const uint8_t classes[] = {PMU_MEM_OP_OTHER, PMU_MEM_OP_LOAD, PMU_MEM_OP_BRANCH, PMU_MEM_OP_OTHER};
    *layout = (struct pk_spe_layout){.length = (uint32_t)shape->length};
    for (size_t i = 0; i < PK_SPE_FIELDS; i++) {
        if (!shape->sizes[i])
            continue;
        layout->offsets[i] = (uint32_t)shape->offsets[i];
        layout->masks[i] = UINT64_MAX >> (64 - 8 * shape->sizes[i]);
        layout->has |= sample_fields[i];
    }
    if (shape->sizes[PK_SPE_OPERATION])
        layout->op = classes[record[shape->offsets[PK_SPE_OPERATION] - 1] & 3];
    layout->is_access = layout->op == PMU_MEM_OP_LOAD;
}

static void learn(struct pk_spe_decoder *decoder, const struct pk_spe_layout *described,
                  const uint8_t *record)
{
    size_t index = decoder->learnt++ % PK_SPE_LAYOUTS;
    struct pk_spe_layout *layout = &decoder->layouts[index];
    *layout = *described;
    pk_spe_mark_headers(record, layout->length, (uint8_t *)layout->header_mask);
    for (size_t i = 0; i < PK_SPE_SLACK / sizeof(pk_vector); i++)
        layout->headers[i] = ((const pk_vector *)record)[i] & layout->header_mask[i];
    /* Guesses at the layout that was here would have its length. */
    memset(decoder->lengths, 0, sizeof decoder->lengths);
    if (layout->masks[PK_SPE_OPERATION])
        decoder->hint_offset = layout->offsets[PK_SPE_OPERATION] - 1;
    set_guess(decoder, record, index);
}

/* Parses one record packet by packet. Returns how many samples it gave. */
static size_t decode_new(struct pk_spe_decoder *decoder, struct pk_spe_job *job,
                         struct pmu_mem_sample *sample)
{
    const uint8_t *record = job->trace.bytes + job->at;
    struct pk_spe_shape shape;
    enum pk_spe_verdict verdict = pk_spe_parse(&job->trace, job->at, &shape);
    job->at += shape.length;
    job->counts->cut_records += verdict == PK_SPE_CUT;
    job->counts->damaged_records += verdict == PK_SPE_DAMAGED;
    if (verdict != PK_SPE_RECORD)
        return 0;
    job->counts->samples++;
    job->counts->unknown_packets += shape.unknown_packets;
    struct pk_spe_layout layout;
    describe(&layout, &shape, record);
    /* With more layouts than fit, learning each would cost more than it saves. */
    bool is_due = decoder->learnt < PK_SPE_LAYOUTS || ++decoder->misses % MISSES_PER_LESSON == 0;
    if (is_due && shape.is_plain && shape.length <= PK_SPE_SLACK)
        learn(decoder, &layout, record);
    extract(&layout, record, job->core, sample);
    return layout.is_access || job->all;
}

size_t pk_spe_decode(struct pk_spe_decoder *decoder, struct pk_spe_job *job, struct pmu_mem_sample *samples)
{
    size_t count = 0;
    while (count < PK_SAMPLE_BATCH && job->at < job->trace.size) {
        count += decode_run(decoder, job, samples + count, PK_SAMPLE_BATCH - count);
        if (count < PK_SAMPLE_BATCH && job->at < job->trace.size)
            count += decode_new(decoder, job, samples + count);
    }
    return count;
}
