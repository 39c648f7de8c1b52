/* A walk through the public calls on one machine, written down so that two walks can be compared. */
#ifndef TESTS_ROBUSTNESS_TOUR_H
#define TESTS_ROBUSTNESS_TOUR_H

#include <pmukit.h>

enum {
    TOUR_STOPS = 8,
    TOUR_LOG_SIZE = 1 << 15
};

struct tour_log {
    char stops[TOUR_STOPS][TOUR_LOG_SIZE];
};

/* Writes the snapshot and catalog that tour_open() reads, in the current folder. */
void tour_prepare(void);
int tour_open(struct pmu_machine **machine, struct pmu_error *error);

int tour_visit(struct pmu_machine *machine, unsigned stop, struct tour_log *log, struct pmu_error *error);

/* Makes every stop, from the `first` on and round again. Returns the first failure. */
int tour_run(struct pmu_machine *machine, unsigned first, struct tour_log *log, struct pmu_error *error);

void assert_same_tour(const struct tour_log *one, const struct tour_log *other);

#endif
