/*
 * Reads a group of counters through the library, and the same group with a bare read(). Prints how many times
 * as long ours takes, and the seconds that a bare one does. The two take turns in short bursts, and each pair
 * of bursts gives a ratio, so that a change in the machine's speed cancels out.
 */
#include <err.h>
#include <pmukit.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../clock.h"

enum {
    MOST_EVENTS = 64,
    HEADER_WORDS = 3, /* the group's size, and its two times */
    BURSTS = 301,
    READS_A_BURST = 200,
};

static struct pmu_error error;

static void check(int status)
{
    if (status < 0)
        errx(1, "%s\n%s", error.message, error.hint);
}

static int next_descriptor(void)
{
    int fd = dup(STDERR_FILENO);

    close(fd);
    return fd;
}

static int compare(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static double median(double bursts[BURSTS])
{
    qsort(bursts, BURSTS, sizeof *bursts, compare);
    return bursts[BURSTS / 2];
}

int main(int argc, char **argv)
{
    struct pmu_machine *machine;
    struct pmu_counters *counters;
    struct pmu_count counts[MOST_EVENTS];
    uint64_t words[HEADER_WORDS + MOST_EVENTS];
    double ratios[BURSTS], bare[BURSTS];

    if (argc != 2)
        errx(2, "arguments: GROUP");
    check(pmu_machine_open(NULL, &machine, &error));
    int leader = next_descriptor();
    check(pmu_counters_open(machine, argv[1], NULL, &counters, &error));
    check(pmu_counters_start(counters, &error));

    if (read(leader, words, sizeof words) <= (ssize_t)(HEADER_WORDS * sizeof *words))
        errx(1, "the group's leader is not descriptor %d", leader);

    for (int burst = 0; burst < BURSTS; burst++) {
        double start = bench_now();
        for (int i = 0; i < READS_A_BURST; i++)
            check(pmu_counters_read(counters, counts, MOST_EVENTS, &error));

        double middle = bench_now();
        for (int i = 0; i < READS_A_BURST; i++)
            if (read(leader, words, sizeof words) < 0)
                err(1, "read");
        bare[burst] = bench_now() - middle;
        ratios[burst] = (middle - start) / bare[burst];
    }
    printf("%.12f %.12f\n", median(ratios), median(bare) / READS_A_BURST);
    return 0;
}
