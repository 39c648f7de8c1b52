/* Reading numbers of either byte order from memory that may end too soon. */
#ifndef PK_MEM_BYTES_H
#define PK_MEM_BYTES_H

#include "base/text.h"

#include <endian.h>

/* Reading past the end yields zeros and sets `is_short`, so one check after many reads is enough. */
struct pk_bytes {
    const uint8_t *at;
    size_t left;
    bool is_big_endian;
    bool is_short;
};

/* Steps over `count` items of `size` bytes. Returns the first, or NULL. */
static inline const uint8_t *pk_take(struct pk_bytes *bytes, uint64_t count, size_t size)
{
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total) || total > bytes->left) {
        bytes->is_short = true;
        bytes->left = 0;
        return NULL;
    }
    const uint8_t *first = bytes->at;
    bytes->at += total;
    bytes->left -= total;
    return first;
}

static inline void pk_take_copy(struct pk_bytes *bytes, void *copy, size_t size)
{
    const uint8_t *first = pk_take(bytes, 1, size);
    if (first)
        memcpy(copy, first, size);
}

static inline uint16_t pk_take16(struct pk_bytes *bytes)
{
    uint16_t value = 0;
    pk_take_copy(bytes, &value, sizeof value);
    return bytes->is_big_endian ? be16toh(value) : le16toh(value);
}

static inline uint32_t pk_take32(struct pk_bytes *bytes)
{
    uint32_t value = 0;
    pk_take_copy(bytes, &value, sizeof value);
    return bytes->is_big_endian ? be32toh(value) : le32toh(value);
}

static inline uint64_t pk_take64(struct pk_bytes *bytes)
{
    uint64_t value = 0;
    pk_take_copy(bytes, &value, sizeof value);
    return bytes->is_big_endian ? be64toh(value) : le64toh(value);
}

/* The next `size` bytes, to be read by themselves. */
static inline struct pk_bytes pk_take_part(struct pk_bytes *bytes, uint64_t size)
{
    const uint8_t *first = pk_take(bytes, size, 1);
    return (struct pk_bytes){first ? first : bytes->at, first ? (size_t)size : 0, bytes->is_big_endian,
                             !first};
}

/* The text up to a terminator or the end. */
static inline struct pk_span pk_bytes_text(struct pk_bytes bytes)
{
    const char *text = bytes.at ? (const char *)bytes.at : "";
    return (struct pk_span){text, strnlen(text, bytes.left)};
}

struct pk_record {
    uint32_t type;
    uint16_t misc;
    uint16_t size; /* with the header */
    struct pk_bytes body;
};

#define PK_RECORD_HEADER_SIZE 8

/* Returns false, and takes nothing, unless a whole record is next. `size` is then 0 or what the header says.
 */
static inline bool pk_take_record(struct pk_bytes *bytes, struct pk_record *record)
{
    struct pk_bytes rest = *bytes;
    record->type = pk_take32(&rest);
    record->misc = pk_take16(&rest);
    record->size = pk_take16(&rest);
    if (record->size < PK_RECORD_HEADER_SIZE || record->size > bytes->left)
        return false;
    record->body = pk_take_part(&rest, record->size - PK_RECORD_HEADER_SIZE);
    *bytes = rest;
    return true;
}

#endif
