/* How many threads to share work between. */
#ifndef PK_BASE_THREADS_H
#define PK_BASE_THREADS_H

#include <sched.h>

/* `wanted`, or if that is 0 one for each CPU that the caller may run on; but no more than `most`. */
static inline unsigned pk_thread_count(unsigned wanted, unsigned most)
{
    cpu_set_t cpus;
    /* The call fails only where there are more CPUs than the set holds. */
    if (!wanted)
        wanted = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (unsigned)CPU_COUNT(&cpus) : most;
    return wanted < most ? wanted : most;
}

#endif
