#include "user_read.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__) || defined(__i386__)

static uint64_t read_counter(uint32_t index)
{
    uint32_t low, high;

    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index));
    return (uint64_t)high << 32 | low;
}

static uint64_t read_clock(void)
{
    return __builtin_ia32_rdtsc();
}

#elif defined(__aarch64__)

enum {
    CYCLE_COUNTER = 31,
    INSTRUCTION_COUNTER = 32
};

/* The register's name is part of the instruction. */
#define READ_CASE(number, name)                          \
    case number:                                         \
        __asm__ volatile("mrs %0, " name : "=r"(value)); \
        break
#define COUNTER(n) READ_CASE(n, "pmevcntr" #n "_el0")
#define COUNTERS(a, b, c, d, e) \
    COUNTER(a);                 \
    COUNTER(b);                 \
    COUNTER(c);                 \
    COUNTER(d);                 \
    COUNTER(e)

static uint64_t read_counter(uint32_t index)
{
    uint64_t value = 0;

    switch (index) {
        COUNTERS(0, 1, 2, 3, 4);
        COUNTERS(5, 6, 7, 8, 9);
        COUNTERS(10, 11, 12, 13, 14);
        COUNTERS(15, 16, 17, 18, 19);
        COUNTERS(20, 21, 22, 23, 24);
        COUNTERS(25, 26, 27, 28, 29);
        COUNTER(30);
        READ_CASE(CYCLE_COUNTER, "pmccntr_el0");
        READ_CASE(INSTRUCTION_COUNTER, "s3_3_c9_c4_0"); /* PMICNTR_EL0, which older assemblers lack */
    default:
        break;
    }
    return value;
}

static uint64_t read_clock(void)
{
    uint64_t value;

    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(value));
    return value;
}

#else /* never called: no page is mapped where PK_HAS_USER_READ is 0 */

static uint64_t read_counter(uint32_t index)
{
    return index;
}

static uint64_t read_clock(void)
{
    return 0;
}

#endif

/* Marks the index of an x86 top-down event, whose register holds fractions that only the kernel can convert.
 */
#define TOPDOWN_METRIC_BIT (1U << 29)

typedef const volatile struct perf_event_mmap_page control_page;

struct perf_event_mmap_page *pk_user_map(int fd)
{
    struct perf_event_mmap_page *page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0);

    if (page == MAP_FAILED)
        return NULL;
    if (page->cap_user_rdpmc && page->cap_user_time)
        return page;
    pk_user_unmap(page);
    return NULL;
}

void pk_user_unmap(struct perf_event_mmap_page *page)
{
    if (page)
        munmap(page, (size_t)getpagesize());
}

static uint64_t nanoseconds_since_update(control_page *page)
{
    uint64_t ticks = read_clock();
    uint64_t multiplier = page->time_mult;
    unsigned shift = page->time_shift;

    if (page->cap_user_time_short)
        ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);

    uint64_t high = ticks >> shift;
    uint64_t low = ticks - (high << shift);
    return page->time_offset + high * multiplier + (low * multiplier >> shift);
}

static bool read_event(control_page *page, uint64_t *value)
{
    uint32_t sequence;

    do {
        sequence = page->lock;
        uint32_t index = page->index;
        if (!index || !page->cap_user_rdpmc)
            return false;
        if (index & TOPDOWN_METRIC_BIT)
            return false;
        unsigned unused_bits = 64 - page->pmc_width;
        int64_t counter = (int64_t)(read_counter(index - 1) << unused_bits) >> unused_bits;
        *value = (uint64_t)page->offset + (uint64_t)counter;
    } while (page->lock != sequence);
    return true;
}

bool pk_user_read(struct perf_event_mmap_page *const *pages, size_t count, uint64_t *values,
                  uint64_t *enabled, uint64_t *running)
{
    control_page *leader = pages[0];
    uint32_t sequence;

    /* The kernel rewrites the leader's page whenever it puts the group on the hardware or takes it off. */
    do {
        sequence = leader->lock;
        for (size_t i = 0; i < count; i++)
            if (!read_event(pages[i], &values[i]))
                return false;
        if (!leader->cap_user_time) /* with stale times, a running counter would seem not to have run */
            return false;

        uint64_t since = nanoseconds_since_update(leader);
        *enabled = leader->time_enabled + since;
        *running = leader->time_running + since;
    } while (leader->lock != sequence);
    return true;
}
