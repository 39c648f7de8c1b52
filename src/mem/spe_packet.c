#include "mem/spe_packet.h"

#include <string.h>

enum {
    HEADER_END = 0x01,
    HEADER_TIMESTAMP = 0x71,
    HEADER_CONTEXT_EL2 = 0x65
};
enum {
    LONGEST_PACKET = 16,
    MOST_PACKETS = 64
};

/* Kinds of packet beside the fields. */
enum {
    PACKET_UNUSED = PK_SPE_FIELDS,
    PACKET_PAD,
    PACKET_ALIGN,
    PACKET_END,
    PACKET_UNKNOWN
};

struct packet {
    uint8_t kind, header_size, payload_size;
};

static uint8_t payload_size(uint8_t header)
{
    return (uint8_t)(1U << (header >> 4 & 3));
}

/* Addresses and counters have an index, which an extended header widens. */
static struct packet indexed_packet(uint8_t header, unsigned index, uint8_t header_size)
{
    if ((header & 0xf8) == 0xb0)
        return (struct packet){index <= 3 ? PK_SPE_PC + index : PACKET_UNUSED, header_size, 8};
    if ((header & 0xf8) == 0x98)
        return (struct packet){index <= 2 ? PK_SPE_TOTAL + index : PACKET_UNUSED, header_size, 2};
    return (struct packet){PACKET_UNKNOWN, 1, 0};
}

/* The packet may reach past the end of the trace. */
static inline struct packet packet_at(const struct pk_spe_trace *trace, size_t at)
{
    uint8_t header = trace->bytes[at];
    if (header <= HEADER_END)
        return (struct packet){header ? PACKET_END : PACKET_PAD, 1, 0};
    if (header == HEADER_TIMESTAMP)
        return (struct packet){PK_SPE_TIMESTAMP, 1, 8};
    if ((header & 0xce) == 0x42)
        return (struct packet){header & 1 ? PK_SPE_SOURCE : PK_SPE_EVENTS, 1, payload_size(header)};
    if ((header & 0xfc) == 0x64)
        return (struct packet){header <= HEADER_CONTEXT_EL2 ? PK_SPE_CONTEXT : PACKET_UNUSED, 1, 4};
    if ((header & 0xfc) == 0x48)
        return (struct packet){PK_SPE_OPERATION, 1, 1};
    if ((header & 0xfc) != 0x20)
        return indexed_packet(header, header & 7, 1);
    if (at + 1 == trace->size)
        return (struct packet){PACKET_UNUSED, 2, 0};
    uint8_t second = trace->bytes[at + 1];
    if (second)
        return indexed_packet(second, (header & 3U) << 3 | (second & 7), 2);
    unsigned alignment = 2U << (header & 3);
    return (struct packet){PACKET_ALIGN, 1, (uint8_t)(alignment - 1 - (trace->position + at) % alignment)};
}

static size_t packet_size(struct packet packet)
{
    return (size_t)packet.header_size + packet.payload_size;
}

static bool ends_record(struct packet packet)
{
    return packet.kind == PACKET_END || packet.kind == PK_SPE_TIMESTAMP;
}

/* What to make of a header that is not known. */
enum tolerance {
    REFUSE,
    SKIP_BYTE,
    SKIP_PACKET
};

static struct packet skipped_packet(uint8_t header, enum tolerance tolerance)
{
    bool has_payload = tolerance == SKIP_PACKET && header >= 0x40;
    return (struct packet){PACKET_UNUSED, 1, has_payload ? payload_size(header) : 0};
}

static void note_field(struct pk_spe_shape *shape, const uint8_t *record, struct packet packet)
{
    /* Of two contexts, the host's is the thread. */
    if (packet.kind == PK_SPE_CONTEXT && shape->sizes[PK_SPE_CONTEXT] &&
        record[shape->length] != HEADER_CONTEXT_EL2)
        return;
    shape->offsets[packet.kind] = shape->length + packet.header_size;
    shape->sizes[packet.kind] = packet.payload_size;
}

/* On damage, `length` is where it was met. */
static enum pk_spe_verdict walk(const struct pk_spe_trace *trace, size_t at, enum tolerance tolerance,
                                struct pk_spe_shape *shape)
{
    *shape = (struct pk_spe_shape){.is_plain = tolerance == REFUSE};
    const uint8_t *record = trace->bytes + at;
    size_t left = trace->size - at;
    unsigned packets = 0;
    while (shape->length < left) {
        /* The driver pads whole pages. */
        if (left - shape->length >= sizeof(uint64_t) &&
            memcmp(record + shape->length, &(uint64_t){0}, sizeof(uint64_t)) == 0) {
            shape->length += sizeof(uint64_t);
            continue;
        }
        struct packet packet = packet_at(trace, at + shape->length);
        if (packet.kind == PACKET_UNKNOWN) {
            if (tolerance == REFUSE)
                return PK_SPE_DAMAGED;
            packet = skipped_packet(record[shape->length], tolerance);
            shape->unknown_packets++;
        }
        if (packet.kind == PACKET_ALIGN)
            shape->is_plain = false;
        else if (packet.kind != PACKET_PAD && ++packets > MOST_PACKETS)
            return PK_SPE_DAMAGED;
        if (packet_size(packet) > left - shape->length)
            break;
        if (packet.kind < PK_SPE_FIELDS) {
            bool is_repeated = shape->sizes[packet.kind] && packet.kind != PK_SPE_CONTEXT;
            /* A second PC or operation is the next record's: this one has lost its end. */
            if (is_repeated && (packet.kind == PK_SPE_PC || packet.kind == PK_SPE_OPERATION))
                return PK_SPE_CUT;
            if (is_repeated && tolerance != REFUSE)
                return PK_SPE_DAMAGED;
            note_field(shape, record, packet);
        }
        shape->length += packet_size(packet);
        if (ends_record(packet))
            return PK_SPE_RECORD;
    }
    shape->length = left;
    return packets ? PK_SPE_CUT : PK_SPE_PADDING;
}

static bool is_whole(const struct pk_spe_shape *shape)
{
    return shape->sizes[PK_SPE_PC] && shape->sizes[PK_SPE_OPERATION] && shape->sizes[PK_SPE_EVENTS];
}

static bool whole_record_at(const struct pk_spe_trace *trace, size_t at)
{
    struct pk_spe_shape shape;
    return walk(trace, at, REFUSE, &shape) == PK_SPE_RECORD && is_whole(&shape);
}

bool pk_spe_reaches_into_record(const struct pk_spe_trace *trace, size_t size)
{
    size_t padding = 0;
    while (padding < size && trace->bytes[padding] == 0)
        padding++;
    return padding < size && whole_record_at(trace, padding);
}

/* A way to step over unknown headers is believed if it gives a whole record and leaves no fragment of it. */
static bool repair(const struct pk_spe_trace *trace, size_t at, enum tolerance tolerance,
                   struct pk_spe_shape *shape)
{
    if (walk(trace, at, tolerance, shape) != PK_SPE_RECORD || !is_whole(shape))
        return false;
    struct pk_spe_shape next;
    enum pk_spe_verdict verdict = walk(trace, at + shape->length, tolerance, &next);
    return verdict == PK_SPE_PADDING || is_whole(&next) ||
           (verdict != PK_SPE_RECORD && next.sizes[PK_SPE_PC]);
}

/* The first whole record that follows what looks like the end of another. */
static size_t resume_after(const struct pk_spe_trace *trace, size_t at)
{
    for (; at < trace->size; at++) {
        uint8_t header = trace->bytes[at];
        size_t next = at + (header == HEADER_END ? 1 : 9);
        if ((header == HEADER_END || header == HEADER_TIMESTAMP) && next < trace->size &&
            whole_record_at(trace, next))
            return next;
    }
    return trace->size;
}

enum pk_spe_verdict pk_spe_parse(const struct pk_spe_trace *trace, size_t at, struct pk_spe_shape *shape)
{
    enum pk_spe_verdict verdict = walk(trace, at, REFUSE, shape);
    if (verdict != PK_SPE_DAMAGED)
        return verdict;
    size_t damage = at + shape->length;
    if (repair(trace, at, SKIP_BYTE, shape) || repair(trace, at, SKIP_PACKET, shape))
        return PK_SPE_RECORD;
    shape->length = resume_after(trace, damage) - at;
    return PK_SPE_DAMAGED;
}

void pk_spe_mark_headers(const uint8_t *record, size_t length, uint8_t *mask)
{
    struct pk_spe_trace trace = {record, length, 0};
    for (size_t at = 0; at < length;) {
        struct packet packet = packet_at(&trace, at);
        memset(mask + at, 0xff, packet.header_size);
        at += packet_size(packet);
    }
}

/*
 * One of the first bytes starts a packet. Reading on from each of them, the readings soon fall into step, and
 * from there on they are the true one.
 */
size_t pk_spe_first_boundary(const struct pk_spe_trace *trace)
{
    uint32_t starts = (1U << LONGEST_PACKET) - 1;
    for (size_t at = 0; at < trace->size; at++, starts >>= 1) {
        if (!(starts & 1))
            continue;
        struct packet packet = packet_at(trace, at);
        if (starts == 1 && ends_record(packet) && packet_size(packet) <= trace->size - at)
            return at + packet_size(packet);
        starts |= 1U << packet_size(packet);
    }
    return 0;
}

size_t pk_spe_unfinished(const struct pk_spe_trace *trace, size_t at)
{
    struct pk_spe_shape shape;
    for (; at < trace->size; at += shape.length)
        if (pk_spe_parse(trace, at, &shape) == PK_SPE_CUT && at + shape.length == trace->size)
            return at;
    return trace->size;
}
