/*
 * The bytes of a recording, from a file, a pipe or memory. Files are read and not mapped: that is as fast,
 * keeps the process small, and survives a file that shrinks meanwhile.
 */
#ifndef PK_MEM_FEED_H
#define PK_MEM_FEED_H

#include "base/error.h"

/* The most that one view holds, and how far behind the latest view a pipe can still be viewed. */
#define PK_VIEW_MAX ((size_t)512 << 10)

struct pk_feed {
    const char *name;
    int fd; /* -1 for memory */
    bool owns_fd;
    bool is_pipe;
    bool is_cut; /* it was unpacked from a zstd stream that ends too soon */
    const uint8_t *memory;
    uint64_t size;    /* UINT64_MAX for a pipe until it ends */
    int64_t modified; /* of a file, in seconds; else 0 */
    int system_error; /* of the first read that failed, which counts as the end */
    uint8_t *window;
    uint64_t window_offset;
    size_t window_size, read_ahead;
};

/* After a failure too, the caller calls pk_feed_close. */
int pk_feed_from_fd(struct pk_feed *feed, int fd, bool owns_fd, const char *name, struct pmu_error *error);
void pk_feed_from_memory(struct pk_feed *feed, const void *bytes, size_t size, const char *name);
void pk_feed_close(struct pk_feed *feed);

/* Returns how many of `size` bytes there are at `offset`. They last until the next view. */
size_t pk_feed_view(struct pk_feed *feed, uint64_t offset, size_t size, const uint8_t **bytes);

/* How many bytes from `offset`, which is in the latest view, can be viewed without reading or waiting. */
size_t pk_feed_at_hand(const struct pk_feed *feed, uint64_t offset);

/* Copies from a file or memory, on any thread. Returns false with errno set, to 0 if the input is too short.
 */
bool pk_feed_copy(const struct pk_feed *feed, uint64_t offset, size_t size, void *copy);

/* Whether a pipe has nothing at `offset` yet. */
bool pk_feed_would_wait(const struct pk_feed *feed, uint64_t offset);

/* Replaces the input by a temporary file of its bytes, or of what they unpack to. A pipe must be unread. */
int pk_feed_spool(struct pk_feed *feed, bool unpack, struct pmu_error *error);

/* Fails if a read has. */
int pk_feed_check(const struct pk_feed *feed, struct pmu_error *error);

#endif
