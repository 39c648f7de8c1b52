/* Cutting samples and SPE traces into pieces, and holding those until the timeline is ready for them. */
#ifndef PK_MEM_PIECES_H
#define PK_MEM_PIECES_H

#include "mem/decode.h"

struct pk_pieces {
    struct pmu_mem_recording *recording;
    PK_VECTOR(struct pk_piece) waiting;
    size_t copied_bytes;  /* that they hold */
    bool is_open;         /* the last one can take more samples: only whole records have come since */
    size_t copy_capacity; /* of the last one */
    uint64_t round;
    struct pk_map rings;
};

void pk_pieces_init(struct pk_pieces *pieces, struct pmu_mem_recording *recording);
void pk_pieces_free(struct pk_pieces *pieces);

/* Frees the first `count`. */
void pk_pieces_drop(struct pk_pieces *pieces, size_t count);

/*
 * Adds the run of samples at `offset` of the input. `bytes` is the run itself if it has to be copied, and
 * else NULL. Returns false when memory runs out.
 */
bool pk_pieces_add_samples(struct pk_pieces *pieces, const struct pk_feed *input, uint64_t offset,
                           const uint8_t *bytes, size_t size);

/* One buffer of an SPE trace. */
struct pk_trace_buffer {
    struct pk_feed *input;
    uint64_t start, at, end; /* in the input */
    uint64_t ring_offset;
    uint32_t ring;
    int32_t cpu, tid;
};

/* Adds the next piece of the buffer and moves `at` on. Lowers `end` if the input ends before it. */
int pk_pieces_add_trace(struct pk_pieces *pieces, struct pk_trace_buffer *buffer, struct pmu_error *error);

/* Counts the records that no later buffer has finished as cut. */
void pk_pieces_end_traces(struct pk_pieces *pieces);

#endif
