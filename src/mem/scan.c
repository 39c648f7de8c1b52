/*
 * The one walk over a recording's records. Samples and traces are only cut into pieces here; they are decoded
 * at the end, or sooner if holding them takes much memory or a pipe falls silent.
 *
 * perf empties each CPU's ring in turn and then marks a round. All that happened before a record of one
 * round is in the file by the end of the next, which tells how much is safe to decode.
 */
#include "mem/pieces.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <zstd.h>
#include <zstd_errors.h>

#define USUAL_BACKLOG ((size_t)8 << 20)
#define LARGEST_BACKLOG ((size_t)64 << 20) /* of copied bytes, where rounds are missing or huge */
#define LONGEST_RUN ((size_t)32 << 10)     /* with its last record, it keeps a piece within bounds */
#define UNPACKED_CAPACITY ((size_t)256 << 10)

enum {
    TAKE_SIDEBAND = 1,
    TAKE_SAMPLES = 2
};

struct scan {
    struct pmu_mem_recording *recording;
    struct pmu_error *error;
    struct pk_decoding decoding;
    struct pk_pieces pieces;
    size_t new_backlog;       /* bytes of records that have come since the last decoding and cost memory */
    uint64_t last_round_time; /* the latest change to the timeline before this round */

    unsigned takes;
    struct pk_feed *input;
    uint64_t at, end;
    const char *damage; /* why the walk stopped early */
    ZSTD_DStream *zstd;
    uint8_t *unpacked;
    size_t unpacked_size;
};

static int decode_first(struct scan *scan, size_t count, uint64_t settled_time)
{
    struct pk_timeline *timeline = &scan->recording->timeline;
    struct pk_piece *pieces = scan->pieces.waiting.items;
    if (!pk_timeline_settle(timeline, settled_time))
        return pk_fail_memory(scan->error);
    PK_TRY(pk_decode(&scan->decoding, pieces, count, scan->error));
    for (size_t i = 0; i < count; i++)
        if (pieces[i].core)
            pk_timeline_forget_switches(timeline, pieces[i].cpu, pieces[i].last_time);
    pk_pieces_drop(&scan->pieces, count);
    scan->new_backlog = 0;
    return 0;
}

static int end_round(struct scan *scan)
{
    struct pk_pieces *pieces = &scan->pieces;
    if (scan->takes == (TAKE_SIDEBAND | TAKE_SAMPLES) &&
        (scan->new_backlog > USUAL_BACKLOG || pk_feed_would_wait(scan->input, scan->at))) {
        size_t count = 0;
        while (count < pieces->waiting.count && pieces->waiting.items[count].round + 2 <= pieces->round)
            count++;
        if (count)
            PK_TRY(decode_first(scan, count, scan->last_round_time));
    }
    scan->last_round_time = scan->recording->timeline.latest_time;
    pieces->round++;
    return 0;
}

static int limit_backlog(struct scan *scan)
{
    bool is_timeline_final = !(scan->takes & TAKE_SIDEBAND) || !scan->decoding.sink->wants_timeline;
    if (scan->pieces.copied_bytes <= (is_timeline_final ? USUAL_BACKLOG : LARGEST_BACKLOG))
        return 0;
    size_t count = scan->pieces.waiting.count;
    return decode_first(scan, is_timeline_final ? count : count / 2, UINT64_MAX);
}

/* Takes the run of samples that `bytes` starts with. They are at `scan->at` unless they were unpacked. */
static int take_samples(struct scan *scan, struct pk_bytes *bytes, bool is_unpacked)
{
    const uint8_t *first = bytes->at;
    struct pk_bytes rest = *bytes;
    struct pk_bytes next = rest;
    for (struct pk_record record; (size_t)(rest.at - first) < LONGEST_RUN && pk_take_record(&next, &record) &&
                                  record.type == PERF_RECORD_SAMPLE;)
        rest = next;
    *bytes = rest;
    size_t size = (size_t)(rest.at - first);
    uint64_t offset = scan->at;
    scan->at += is_unpacked ? 0 : size;
    if (size == 0 || !(scan->takes & TAKE_SAMPLES))
        return 0;
    const uint8_t *copy = is_unpacked || scan->input->is_pipe ? first : NULL;
    if (!pk_pieces_add_samples(&scan->pieces, scan->input, offset, copy, size))
        return pk_fail_memory(scan->error);
    if (!copy) {
        /* From a disk, this first reading is the slow one. */
        pk_show_progress(&scan->decoding, scan->input, offset);
        return 0;
    }
    scan->new_backlog += size;
    return limit_backlog(scan);
}

/* Any record but a sample. */
static int take_record(struct scan *scan, const struct pk_record *record)
{
    if (!(scan->takes & TAKE_SIDEBAND))
        return 0;
    if (record->type == PK_RECORD_FINISHED_ROUND)
        return end_round(scan);
    if (record->type >= PK_RECORD_ATTR)
        return pk_take_metadata(scan->recording, record, scan->error);
    scan->new_backlog += record->size;
    return pk_take_sideband(scan->recording, record, scan->decoding.sink->wants_timeline)
               ? 0
               : pk_fail_memory(scan->error);
}

static int take_unpacked(struct scan *scan)
{
    struct pk_bytes bytes = {scan->unpacked, scan->unpacked_size, scan->recording->metadata.is_big_endian,
                             false};
    struct pk_record record;
    for (struct pk_bytes rest = bytes; pk_take_record(&rest, &record); rest = bytes) {
        if (record.type == PERF_RECORD_SAMPLE) {
            PK_TRY(take_samples(scan, &bytes, true));
        } else {
            bytes = rest;
            PK_TRY(take_record(scan, &record));
        }
    }
    if (bytes.left >= PK_RECORD_HEADER_SIZE && record.size < PK_RECORD_HEADER_SIZE)
        scan->damage = "a compressed record has no size";
    memmove(scan->unpacked, bytes.at, bytes.left);
    scan->unpacked_size = bytes.left;
    return 0;
}

/* All compressed records are one zstd stream, and the records inside may reach from one into the next. */
static int take_compressed(struct scan *scan, const struct pk_record *record)
{
    struct pk_bytes body = record->body;
    if (record->type == PK_RECORD_COMPRESSED2)
        body = pk_take_part(&body, pk_take64(&body));
    if (!scan->zstd)
        scan->zstd = ZSTD_createDStream();
    if (!scan->unpacked)
        scan->unpacked = malloc(UNPACKED_CAPACITY);
    if (!scan->zstd || !scan->unpacked)
        return pk_fail_memory(scan->error);
    ZSTD_inBuffer in = {body.at, body.left, 0};
    ZSTD_outBuffer out;
    do {
        out = (ZSTD_outBuffer){scan->unpacked, UNPACKED_CAPACITY, scan->unpacked_size};
        size_t result = ZSTD_decompressStream(scan->zstd, &out, &in);
        if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
            return pk_fail_memory(scan->error);
        if (ZSTD_isError(result) || body.is_short) {
            scan->damage = "compressed records do not unpack";
            return 0;
        }
        scan->unpacked_size = out.pos;
        PK_TRY(take_unpacked(scan));
    } while (!scan->damage && (in.pos < in.size || out.pos == out.size));
    return 0;
}

static int take_trace(struct scan *scan, struct pk_trace_buffer *buffer)
{
    while (buffer->at < buffer->end) {
        size_t copied = scan->pieces.copied_bytes;
        PK_TRY(pk_pieces_add_trace(&scan->pieces, buffer, scan->error));
        scan->new_backlog += scan->pieces.copied_bytes - copied;
        PK_TRY(limit_backlog(scan));
    }
    return 0;
}

/* Steps over bytes that follow a record without being counted in its size. */
static void pass_payload(struct scan *scan, uint64_t size)
{
    const uint8_t *last = NULL;
    uint64_t end = scan->at + MIN(size, scan->end - scan->at);
    if (scan->input->is_pipe)
        pk_feed_view(scan->input, end - 1, 1, &last);
    if (size > scan->end - scan->at || end > scan->input->size)
        scan->damage = "it ends inside a trace";
    scan->at = MAX(MIN(end, scan->input->size), scan->at);
    scan->pieces.is_open = false;
}

static int take_auxtrace(struct scan *scan, struct pk_bytes body)
{
    uint64_t size = pk_take64(&body);
    struct pk_trace_buffer buffer = {.input = scan->input, .start = scan->at, .at = scan->at};
    buffer.end = scan->at + MIN(size, scan->end - scan->at);
    buffer.ring_offset = pk_take64(&body);
    pk_take64(&body);
    buffer.ring = pk_take32(&body);
    buffer.tid = (int32_t)pk_take32(&body);
    buffer.cpu = (int32_t)pk_take32(&body);
    buffer.cpu = MAX(buffer.cpu, -1);
    if (scan->takes & TAKE_SAMPLES && scan->recording->metadata.has_spe)
        PK_TRY(take_trace(scan, &buffer));
    pass_payload(scan, size);
    if (scan->takes & TAKE_SAMPLES && !scan->recording->metadata.has_spe)
        scan->recording->foreign_trace_bytes += scan->at - buffer.start;
    return 0;
}

static struct pk_bytes view(struct scan *scan, size_t size)
{
    struct pk_bytes bytes = {.is_big_endian = scan->recording->metadata.is_big_endian};
    bytes.left = pk_feed_view(scan->input, scan->at, (size_t)MIN(size, scan->end - scan->at), &bytes.at);
    return bytes;
}

static int take_next(struct scan *scan, struct pk_record *record)
{
    if (record->type == PERF_RECORD_SAMPLE) {
        size_t at_hand = MIN(pk_feed_at_hand(scan->input, scan->at), PK_VIEW_MAX);
        struct pk_bytes run = view(scan, MAX(at_hand, record->size));
        return take_samples(scan, &run, false);
    }
    scan->at += record->size;
    switch (record->type) {
    case PK_RECORD_AUXTRACE:
        return take_auxtrace(scan, record->body);
    case PK_RECORD_TRACING_DATA:
        pass_payload(scan, ((uint64_t)pk_take32(&record->body) + 7) / 8 * 8);
        return 0;
    case PK_RECORD_COMPRESSED:
    case PK_RECORD_COMPRESSED2:
        return take_compressed(scan, record);
    default:
        return take_record(scan, record);
    }
}

static int walk_records(struct scan *scan)
{
    while (!scan->damage) {
        struct pk_bytes bytes = view(scan, PK_RECORD_HEADER_SIZE);
        struct pk_record record;
        if (bytes.left == 0)
            break;
        if (!pk_take_record(&bytes, &record) && record.size > PK_RECORD_HEADER_SIZE) {
            bytes = view(scan, record.size);
            if (!pk_take_record(&bytes, &record))
                scan->damage = "it ends inside a record";
        } else if (record.size < PK_RECORD_HEADER_SIZE) {
            scan->damage =
                bytes.left < PK_RECORD_HEADER_SIZE ? "it ends inside a record" : "a record has no size";
        }
        if (!scan->damage)
            PK_TRY(take_next(scan, &record));
    }
    if (!scan->damage && scan->unpacked_size)
        scan->damage = "it ends inside a compressed record";
    return 0;
}

static void note_extent(struct scan *scan, uint64_t start, uint64_t expected)
{
    struct pmu_mem_recording *recording = scan->recording;
    const char *name = scan->input->name;
    uint64_t read = scan->at - start;
    bool has_size = scan->input == recording->inputs.items && !recording->is_pipe_format;
    recording->summary.bytes_read += read;
    recording->summary.bytes_expected += expected;
    recording->summary.is_incomplete |= scan->damage || read < expected || (has_size && !expected);
    if (expected > scan->input->size - MIN(start, scan->input->size))
        pk_note(recording, "%s is cut: read %" PRIu64 " of its %" PRIu64 " bytes of records (%" PRIu64 "%%)",
                name, read, expected, (uint64_t)(100.0 * (double)read / (double)expected));
    else if (has_size && !expected)
        pk_note(recording, "%s was never finished: read %" PRIu64 " bytes of records", name, read);
    else if (scan->damage)
        pk_note(recording,
                "%s is cut or damaged at byte %" PRIu64 ", where %s: read %" PRIu64 " bytes of records", name,
                scan->at, scan->damage, read);
}

static int walk_input(struct scan *scan, size_t index, unsigned takes)
{
    struct pmu_mem_recording *recording = scan->recording;
    uint64_t start = index == 0 ? recording->data_offset : 0;
    uint64_t expected = index == 0 ? recording->data_size : 0;
    scan->takes = takes;
    scan->input = &recording->inputs.items[index];
    scan->at = start;
    scan->end = expected ? start + expected : UINT64_MAX / 2;
    scan->damage = NULL;
    scan->unpacked_size = 0;
    if (scan->zstd)
        ZSTD_DCtx_reset(scan->zstd, ZSTD_reset_session_only);
    if (recording->options.raw_spe) {
        struct pk_trace_buffer buffer = {.input = scan->input, .end = scan->end, .cpu = -1, .tid = -1};
        PK_TRY(take_trace(scan, &buffer));
        recording->summary.bytes_read = buffer.end;
    } else {
        PK_TRY(walk_records(scan));
        if (takes & TAKE_SAMPLES)
            note_extent(scan, start, expected);
    }
    if (scan->input->is_cut) {
        recording->summary.is_incomplete = true;
        pk_note(recording, "%s is cut: it unpacks to only %" PRIu64 " bytes", scan->input->name,
                scan->input->size);
    }
    return pk_feed_check(scan->input, scan->error);
}

static int walk_inputs(struct scan *scan)
{
    size_t count = scan->recording->inputs.count;
    /* Each file of a folder has records that the others' samples depend on. */
    for (size_t i = 0; count > 1 && i < count; i++)
        PK_TRY(walk_input(scan, i, TAKE_SIDEBAND));
    for (size_t i = 0; i < count; i++)
        PK_TRY(walk_input(scan, i, count > 1 ? TAKE_SAMPLES : TAKE_SIDEBAND | TAKE_SAMPLES));
    pk_pieces_end_traces(&scan->pieces);
    return decode_first(scan, scan->pieces.waiting.count, UINT64_MAX);
}

static int start_over(struct pmu_mem_recording *recording, struct pmu_error *error)
{
    const struct pk_feed *input = &recording->inputs.items[0];
    if (recording->was_read && input->is_pipe)
        return pk_fail(error, PMU_ERR_ARGUMENT, "%s is a pipe, and has been read already", input->name);
    recording->was_read = true;
    recording->summary = (struct pmu_mem_summary){0};
    recording->foreign_trace_bytes = 0;
    pk_timeline_free(&recording->timeline);
    pk_timeline_init(&recording->timeline);
    if (recording->is_pipe_format)
        pk_metadata_forget_events(&recording->metadata);
    return 0;
}

int pk_scan(struct pmu_mem_recording *recording, const struct pk_sink *sink, struct pmu_error *error)
{
    PK_TRY(start_over(recording, error));
    struct scan scan = {
        .recording = recording, .error = error, .decoding = {.recording = recording, .sink = sink}};
    for (size_t i = 0; i < recording->inputs.count && !recording->inputs.items[i].is_pipe; i++)
        scan.decoding.total_bytes += recording->inputs.items[i].size;
    pk_pieces_init(&scan.pieces, recording);
    int status = walk_inputs(&scan);
    pk_pieces_free(&scan.pieces);
    pk_decoding_free(&scan.decoding);
    ZSTD_freeDStream(scan.zstd);
    free(scan.unpacked);
    PK_TRY(status);
    pk_note_findings(recording);
    return recording->is_out_of_memory ? pk_fail_memory(error) : 0;
}
