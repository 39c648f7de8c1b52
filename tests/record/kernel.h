/* A stand-in for the kernel, linked in place of the system calls, with the drivers' rules and scripted rings.
 */
#ifndef TESTS_RECORD_KERNEL_H
#define TESTS_RECORD_KERNEL_H

#include <pmukit/record.h>

struct kernel_event {
    struct perf_event_attr attr;
    int fd, cpu, group_fd, output;
    bool is_enabled;
};

struct kernel {
    bool is_unprivileged;
    bool is_old; /* Linux 5.4 */
    unsigned max_precise;
    struct kernel_event events[64];
    size_t event_count;
};

extern struct kernel kernel;

enum {
    KERNEL_SPE_TYPE = 20, /* and 21 for CPUs from 2 up */
    KERNEL_IBS_TYPE = 30,
    KERNEL_PID = 4242,
    KERNEL_TEXT = 0x400000
};

/* The open event with this type and, unless it is UINT64_MAX, config. NULL if there is none. */
const struct kernel_event *kernel_find(int cpu, uint32_t type, uint64_t config);

/* Reports an exec and its mapping, or that `tid` was preempted on the CPU and runs there again. */
void kernel_exec(int cpu, const char *name);
void kernel_resume(int cpu, int tid);

/*
 * Traces `count` loads of consecutive words from `address`, each with data source 8 and latency 40. Returns
 * how many fitted. When the ring is full, the trace is truncated and the event disabled.
 */
size_t kernel_trace_loads(int cpu, uint64_t address, size_t count);

/* Ends the trace inside a record, as the hardware does when it loses data; or flags a collision. */
void kernel_cut_trace(int cpu);
void kernel_collide(int cpu);

/* As when another thread's event, which is still enabled, is scheduled in. */
void kernel_enable_trace(int cpu);

#endif
