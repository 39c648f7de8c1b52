#include "mem/pieces.h"

#include "mem/spe_packet.h"

#include <stdlib.h>
#include <sys/param.h>

/* How much of a trace is searched for the edge of a record. The architecture's longest is 2 KiB. */
#define EDGE_WINDOW ((size_t)4096)
#define TAIL_WINDOW ((size_t)512)
#define LONGEST_GAP ((size_t)4096) /* between samples of one piece */

/* The start of a record at the end of a ring's last buffer. */
struct ring {
    uint64_t key[1];
    uint64_t next_offset; /* of a buffer that would follow on */
    size_t size;
    uint8_t *unfinished;
};

void pk_pieces_init(struct pk_pieces *pieces, struct pmu_mem_recording *recording)
{
    *pieces = (struct pk_pieces){.recording = recording, .rings = PK_MAP_OF(struct ring)};
}

void pk_pieces_drop(struct pk_pieces *pieces, size_t count)
{
    struct pk_piece *waiting = pieces->waiting.items;
    for (size_t i = 0; i < count; i++) {
        pieces->copied_bytes -= waiting[i].copy ? waiting[i].size : 0;
        free(waiting[i].copy);
    }
    pieces->waiting.count -= count;
    if (count)
        memmove(waiting, waiting + count, pieces->waiting.count * sizeof *waiting);
}

void pk_pieces_end_traces(struct pk_pieces *pieces)
{
    for (size_t i = 0; i < pieces->rings.count; i++) {
        struct ring *ring = pk_map_item(&pieces->rings, i);
        pieces->recording->summary.cut_records += ring->unfinished != NULL;
        free(ring->unfinished);
    }
    pk_map_free(&pieces->rings);
}

void pk_pieces_free(struct pk_pieces *pieces)
{
    pk_pieces_end_traces(pieces);
    pk_pieces_drop(pieces, pieces->waiting.count);
    free(pieces->waiting.items);
}

/* ---- Samples ---- */

static struct pk_piece *piece_for_sample(struct pk_pieces *pieces, const struct pk_feed *input,
                                         uint64_t offset, bool is_copied)
{
    if (pieces->waiting.count && pieces->is_open) {
        struct pk_piece *last = &pieces->waiting.items[pieces->waiting.count - 1];
        bool follows = is_copied ? last->copy && last->round == pieces->round
                                 : !last->copy && offset - (last->offset + last->size) <= LONGEST_GAP;
        if (follows && last->input == input && last->size < PK_PIECE_SIZE)
            return last;
    }
    if (!pk_push(&pieces->waiting, (struct pk_piece){.input = input, .offset = offset}))
        return NULL;
    pieces->is_open = true;
    pieces->copy_capacity = 0;
    return &pieces->waiting.items[pieces->waiting.count - 1];
}

bool pk_pieces_add_samples(struct pk_pieces *pieces, const struct pk_feed *input, uint64_t offset,
                           const uint8_t *bytes, size_t size)
{
    struct pk_piece *piece = piece_for_sample(pieces, input, offset, bytes != NULL);
    if (!piece)
        return false;
    piece->round = pieces->round;
    if (!bytes) {
        piece->size = (size_t)(offset - piece->offset) + size;
        return true;
    }
    if (!pk_grow(&piece->copy, &pieces->copy_capacity, piece->size + size, 1))
        return false;
    memcpy(piece->copy + piece->size, bytes, size);
    piece->size += size;
    pieces->copied_bytes += size;
    return true;
}

/* ---- Traces ---- */

static struct pk_spe_trace view_trace(struct pk_trace_buffer *buffer, uint64_t at, size_t size)
{
    struct pk_spe_trace trace = {.position = at - buffer->start};
    trace.size = pk_feed_view(buffer->input, at, (size_t)MIN(size, buffer->end - at), &trace.bytes);
    return trace;
}

/* `bytes` is NULL for bytes that can be read again at `at`. */
static int add_trace_piece(struct pk_pieces *pieces, const struct pk_trace_buffer *buffer,
                           const uint8_t *bytes, size_t size, struct pmu_error *error)
{
    if (size == 0)
        return 0;
    struct pk_piece piece = {
        .input = buffer->input,
        .offset = buffer->at,
        .size = size,
        .round = pieces->round,
        .position = buffer->at - buffer->start,
        .cpu = buffer->cpu,
        .tid = buffer->tid,
    };
    PK_TRY(pk_spe_core_of_cpu(&pieces->recording->metadata, buffer->cpu, &piece.core, &piece.event, error));
    if (!pk_reserve(&pieces->waiting, 1) || (bytes && !(piece.copy = malloc(size))))
        return pk_fail_memory(error);
    if (bytes) {
        memcpy(piece.copy, bytes, size);
        pieces->copied_bytes += size;
    }
    pieces->waiting.items[pieces->waiting.count++] = piece;
    return 0;
}

/* Joins the start of a buffer to the record that the last one left unfinished, if it is that record's rest.
 */
static int finish_record(struct pk_pieces *pieces, struct pk_trace_buffer *buffer, const struct ring *ring,
                         struct pmu_error *error)
{
    struct pk_spe_trace head = view_trace(buffer, buffer->at, TAIL_WINDOW);
    uint64_t padding = ring->next_offset - buffer->ring_offset;
    if (padding < MIN(8, ring->size)) {
        uint8_t joined[2 * TAIL_WINDOW];
        size_t before = ring->size - (size_t)padding;
        memcpy(joined, ring->unfinished, before);
        memcpy(joined + before, head.bytes, head.size);
        struct pk_spe_shape shape;
        if (pk_spe_parse(&(struct pk_spe_trace){joined, before + head.size, 0}, 0, &shape) == PK_SPE_RECORD &&
            shape.length > before && !pk_spe_reaches_into_record(&head, shape.length - before)) {
            PK_TRY(add_trace_piece(pieces, buffer, joined, shape.length, error));
            buffer->at += shape.length - before;
            return 0;
        }
    }
    pieces->recording->summary.cut_records++;
    return 0;
}

static int start_buffer(struct pk_pieces *pieces, struct pk_trace_buffer *buffer, struct pmu_error *error)
{
    struct ring *ring = pk_map_find(&pieces->rings, &(uint64_t){buffer->ring});
    if (!ring || !ring->unfinished)
        return 0;
    int status = finish_record(pieces, buffer, ring, error);
    free(ring->unfinished);
    ring->unfinished = NULL;
    return status;
}

/* Keeps back an unfinished record at the buffer's end, and shortens `*size` by it. */
static int keep_tail(struct pk_pieces *pieces, struct pk_trace_buffer *buffer, size_t *size,
                     struct pmu_error *error)
{
    size_t skipped = *size - MIN(*size, TAIL_WINDOW);
    struct pk_spe_trace tail = view_trace(buffer, buffer->at + skipped, TAIL_WINDOW);
    size_t boundary = skipped ? pk_spe_first_boundary(&tail) : 0;
    size_t start = skipped && !boundary ? tail.size : pk_spe_unfinished(&tail, boundary);
    if (start == tail.size)
        return 0;
    struct ring *ring = pk_map_find_or_add(&pieces->rings, &(uint64_t){buffer->ring});
    if (!ring || !(ring->unfinished = malloc(tail.size - start)))
        return pk_fail_memory(error);
    ring->size = tail.size - start;
    ring->next_offset = buffer->ring_offset + (buffer->end - buffer->start);
    memcpy(ring->unfinished, tail.bytes + start, ring->size);
    *size = skipped + start;
    return 0;
}

int pk_pieces_add_trace(struct pk_pieces *pieces, struct pk_trace_buffer *buffer, struct pmu_error *error)
{
    pieces->is_open = false;
    if (buffer->at == buffer->start)
        PK_TRY(start_buffer(pieces, buffer, error));
    /* A pipe shows where it ends only by being read. */
    const uint8_t *copied = NULL;
    if (buffer->input->is_pipe)
        view_trace(buffer, buffer->at, PK_LARGEST_PIECE + 1);
    buffer->end = MAX(MIN(buffer->end, buffer->input->size), buffer->at);

    size_t size = (size_t)MIN(buffer->end - buffer->at, PK_LARGEST_PIECE + 1);
    bool is_last = size <= PK_LARGEST_PIECE;
    if (is_last) {
        PK_TRY(keep_tail(pieces, buffer, &size, error));
    } else {
        struct pk_spe_trace edge = view_trace(buffer, buffer->at + PK_PIECE_SIZE, EDGE_WINDOW);
        size = PK_PIECE_SIZE + pk_spe_first_boundary(&edge);
    }
    if (buffer->input->is_pipe)
        size = pk_feed_view(buffer->input, buffer->at, size, &copied);
    PK_TRY(add_trace_piece(pieces, buffer, copied, size, error));
    buffer->at = is_last ? buffer->end : buffer->at + size;
    return 0;
}
