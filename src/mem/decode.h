/* Turning pieces of a recording into samples, on all cores. */
#ifndef PK_MEM_DECODE_H
#define PK_MEM_DECODE_H

#include "mem/names.h"

#include <stdatomic.h>

/* Small enough to be still in a core's cache when it is decoded. */
#define PK_PIECE_SIZE ((size_t)128 << 10)
#define PK_LARGEST_PIECE (2 * PK_PIECE_SIZE)

/* Whole records of perf or of SPE, which can be decoded without any others. */
struct pk_piece {
    const struct pk_feed *input;
    uint64_t offset;
    size_t size;
    uint8_t *copy; /* the bytes, where the input cannot give them again */
    uint64_t round;

    const struct pk_spe_core *core; /* NULL for perf's records */
    uint64_t position;              /* in the trace's buffer */
    int32_t cpu, tid;
    uint16_t event;
    uint64_t last_time; /* set by decoding */
};

/* Where samples go. */
struct pk_sink {
    /* Gets a batch on some thread, with that thread's state. Returns 0, or a status that ends the reading. */
    int (*take)(void *state, struct pk_namer *namer, const struct pmu_mem_sample *samples, size_t count);
    void *states; /* one for each of the recording's threads, or just one if `in_order` */
    size_t state_size;
    bool in_order;
    bool all;
    bool wants_timeline; /* without it, SPE samples have no time and no thread */
};

struct pk_decoding {
    struct pmu_mem_recording *recording;
    const struct pk_sink *sink;
    struct pk_worker **workers;
    uint64_t total_bytes; /* 0 if not known */
    struct pk_piece *pieces;
    size_t count;
    atomic_size_t next;
};

/* Decodes the pieces and adds to the summary. Nothing else may change the recording meanwhile. */
int pk_decode(struct pk_decoding *decoding, struct pk_piece *pieces, size_t count, struct pmu_error *error);

void pk_show_progress(const struct pk_decoding *decoding, const struct pk_feed *current, uint64_t offset);

void pk_decoding_free(struct pk_decoding *decoding);

/* Reads the recording from its start into the sink. In scan.c. */
int pk_scan(struct pmu_mem_recording *recording, const struct pk_sink *sink, struct pmu_error *error);

#endif
