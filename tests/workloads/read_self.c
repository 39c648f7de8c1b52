/*
 * Counts a loop through the library: read_self EVENTS INSTRUCTIONS
 *
 * Prints, for a reading by the thread itself, by another thread and by a forked child, the first event's
 * count and how often the library called read().
 */
#include "loop.h"

#include <err.h>
#include <inttypes.h>
#include <pmukit.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_EVENTS = 16
};

static struct pmu_counters *counters;
static unsigned reads;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
ssize_t __real_read(int fd, void *buffer, size_t size);
ssize_t __wrap_read(int fd, void *buffer, size_t size);

ssize_t __wrap_read(int fd, void *buffer, size_t size)
{
    reads++;
    return __real_read(fd, buffer, size);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static uint64_t take_count(void)
{
    struct pmu_count counts[MOST_EVENTS];
    struct pmu_error error;

    reads = 0;
    if (pmu_counters_read(counters, counts, MOST_EVENTS, &error) != 0)
        errx(1, "%s", error.message);
    if (counts[0].state != PMU_COUNTED)
        errx(1, "not counted");
    return counts[0].value;
}

static void *report(void *unused)
{
    uint64_t count = take_count();

    printf("%" PRIu64 " %u\n", count, reads);
    fflush(stdout);
    return unused;
}

int main(int argc, char **argv)
{
    struct pmu_error error;
    pthread_t thread;
    int status;

    if (argc != 3)
        return 2;

    unsigned long length = strtoul(argv[2], NULL, 10);
    if (pmu_counters_open(NULL, argv[1], NULL, &counters, &error) || pmu_counters_start(counters, &error))
        errx(1, "%s", error.message);

    uint64_t before = take_count();
    run_instructions(length);
    uint64_t after = take_count();
    printf("%" PRIu64 " %u\n", after - before, reads);

    if (pthread_create(&thread, NULL, report, NULL) != 0 || pthread_join(thread, NULL) != 0)
        return 1;
    if (fork() == 0) {
        report(NULL);
        pmu_counters_close(counters);
        return 0;
    }
    pmu_counters_close(counters);
    return wait(&status) < 0 || status != 0;
}
