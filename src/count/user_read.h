/* Reading the calling thread's counters with no system call, through each event's control page. */
#ifndef PK_COUNT_USER_READ_H
#define PK_COUNT_USER_READ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__) || defined(__i386__) || defined(__aarch64__)
#define PK_HAS_USER_READ 1
#else
#define PK_HAS_USER_READ 0
#endif

struct perf_event_mmap_page;

/* NULL if the page can't be mapped or the kernel allows no user-space read of this event. */
struct perf_event_mmap_page *pk_user_map(int fd);
void pk_user_unmap(struct perf_event_mmap_page *page);

/*
 * Reads a group, leader first, from the thread that it counts. False if only read() can give the answer,
 * as when the group is not on the hardware at this moment.
 */
bool pk_user_read(struct perf_event_mmap_page *const *pages, size_t count, uint64_t *values,
                  uint64_t *enabled, uint64_t *running);

#endif
