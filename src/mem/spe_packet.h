/* The syntax of an Arm SPE trace: packets, and where records begin and end. */
#ifndef PK_MEM_SPE_PACKET_H
#define PK_MEM_SPE_PACKET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum pk_spe_field {
    PK_SPE_PC, /* the addresses and counters are in the order of their packets' indexes */
    PK_SPE_TARGET,
    PK_SPE_ADDRESS,
    PK_SPE_PHYSICAL,
    PK_SPE_TOTAL,
    PK_SPE_ISSUE,
    PK_SPE_TRANSLATION,
    PK_SPE_EVENTS,
    PK_SPE_SOURCE,
    PK_SPE_CONTEXT,
    PK_SPE_OPERATION,
    PK_SPE_TIMESTAMP,
    PK_SPE_FIELDS,
};

struct pk_spe_trace {
    const uint8_t *bytes;
    size_t size;
    uint64_t position; /* of the first byte in its buffer, which alignment packets go by */
};

/* Where one record has its fields. Offsets count from the record's start, which may be padding. */
struct pk_spe_shape {
    size_t length;
    size_t offsets[PK_SPE_FIELDS];
    uint8_t sizes[PK_SPE_FIELDS]; /* 0 for a field that is absent */
    unsigned unknown_packets;
    bool is_plain; /* its length and fields follow from its header bytes alone */
};

enum pk_spe_verdict {
    PK_SPE_RECORD,
    PK_SPE_PADDING, /* nothing else up to the end */
    PK_SPE_CUT,
    PK_SPE_DAMAGED,
};

/* Reads the record at `at`. Whatever the verdict, `length` is not 0 and leads to the next record or the end.
 */
enum pk_spe_verdict pk_spe_parse(const struct pk_spe_trace *trace, size_t at, struct pk_spe_shape *shape);

/* Sets to 0xff each of the `length` bytes of `mask` that stands for a header or padding of a plain record. */
void pk_spe_mark_headers(const uint8_t *record, size_t length, uint8_t *mask);

/* Whether the first `size` bytes, past any padding, start a record with all the packets that each one has. */
bool pk_spe_reaches_into_record(const struct pk_spe_trace *trace, size_t size);

/* In bytes from anywhere in a trace, finds the first place where a record surely ends. 0 if there is none. */
size_t pk_spe_first_boundary(const struct pk_spe_trace *trace);

/* Where a last record without an end starts, or else the size. `at` is known to be a record's start. */
size_t pk_spe_unfinished(const struct pk_spe_trace *trace, size_t at);

#endif
