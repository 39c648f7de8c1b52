/*
 * Reads a group of counters through the library, and a twin of it with a bare read(). Prints how many times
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

static int open_twin(struct pmu_machine *machine, const char *spec)
{
    struct pmu_events *events;
    int leader = -1;

    check(pmu_events_new(machine, &events, &error));
    check(pmu_events_add(events, spec, &error));
    for (size_t i = 0; i < pmu_events_count(events); i++) {
        struct pmu_event event = *pmu_events_get(events, i);

        event.attr.perf.sample_period = 0;
        event.attr.perf.read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

        int fd = pmu_event_open(machine, &event, 0, -1, leader, 0, &error);
        check(fd);
        leader = leader < 0 ? fd : leader;
    }
    pmu_events_free(events);
    return leader;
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
    check(pmu_counters_open(machine, argv[1], NULL, &counters, &error));
    check(pmu_counters_start(counters, &error));

    int twin = open_twin(machine, argv[1]);
    for (int burst = 0; burst < BURSTS; burst++) {
        double start = bench_now();
        for (int i = 0; i < READS_A_BURST; i++)
            check(pmu_counters_read(counters, counts, MOST_EVENTS, &error));

        double middle = bench_now();
        for (int i = 0; i < READS_A_BURST; i++)
            if (read(twin, words, sizeof words) < 0)
                err(1, "read");
        bare[burst] = bench_now() - middle;
        ratios[burst] = (middle - start) / bare[burst];
    }
    printf("%.12f %.12f\n", median(ratios), median(bare) / READS_A_BURST);
    return 0;
}
