/*
 * Turns Arm SPE records into samples. A core writes only a few layouts of record, so each is parsed once and
 * remembered; after that a record costs one masked comparison and a load for each field.
 */
#ifndef PK_MEM_SPE_H
#define PK_MEM_SPE_H

#include "mem/sample.h"
#include "mem/spe_packet.h"

/* The longest layout, and how many bytes past the end of a trace must be readable. */
#define PK_SPE_SLACK 128
#define PK_SPE_LAYOUTS 64

typedef uint64_t pk_vector __attribute__((vector_size(16), aligned(1), may_alias));

struct pk_spe_layout {
    pk_vector headers[PK_SPE_SLACK / sizeof(pk_vector)], header_mask[PK_SPE_SLACK / sizeof(pk_vector)];
    uint64_t masks[PK_SPE_FIELDS];
    uint32_t offsets[PK_SPE_FIELDS];
    uint32_t length;
    uint16_t has;
    uint8_t op;        /* a load stands for a store too */
    uint8_t is_access; /* 0 or 1 */
};

/* Zero it to start. */
struct pk_spe_decoder {
    struct pk_spe_layout layouts[PK_SPE_LAYOUTS];
    size_t learnt, misses;
    /* The guess at a record's layout, by the bytes where the operation packet was last seen. */
    size_t hint_offset;
    uint8_t guesses[0x104], lengths[0x104];
};

struct pk_spe_job {
    struct pk_spe_trace trace;
    size_t at;
    const struct pk_spe_core *core;
    bool all;
    struct pmu_mem_summary *counts;
};

/*
 * Decodes up to a batch of samples and moves `at` on. A sample's `tid` is its context packet; its cpu, pid,
 * time and event are left for the caller.
 */
size_t pk_spe_decode(struct pk_spe_decoder *decoder, struct pk_spe_job *job, struct pmu_mem_sample *samples);

#endif
