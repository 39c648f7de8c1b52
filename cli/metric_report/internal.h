/* The parts of a report of metrics. */
#ifndef CLI_METRIC_REPORT_INTERNAL_H
#define CLI_METRIC_REPORT_INTERNAL_H

#include "cli.h"
#include "metric_report.h"
#include "output.h"

struct metric_report {
    const struct pmu_metrics *metrics;
    size_t count;
    struct metric_report_options options;
    struct pmu_evaluator *evaluator; /* has the values that are being written */
    struct metric_text *text;        /* NULL for JSON and CSV */
    struct metric_totals *totals;    /* NULL if nothing needs them */
    struct pmu_output *page;         /* opened early, so that a bad path costs no run */
    bool has_value, has_header;
};

/* ---- report.c ---- */

enum {
    METRIC_REMARK_SIZE = 96,
    METRIC_PLACE_SIZE = 512
};

/* How far a value can be trusted: "ran 25%, estimate", or "". */
void metric_remark(const struct pmu_metric_value *value, char remark[METRIC_REMARK_SIZE]);

/* "CPU3", "S0-D0-C1 /user.slice", or "". */
void metric_place_name(const struct metric_sample *sample, char name[METRIC_PLACE_SIZE]);

/* A share of time as a percentage with two decimals, which is 100 only for the whole. */
double metric_percent_running(double running);

/* ---- lines.c ---- */

void metric_print_json(const struct metric_report *report, const struct metric_sample *sample);
void metric_print_csv(struct metric_report *report, const struct metric_sample *sample);

/* ---- text.c ---- */

struct metric_text *metric_text_new(const struct metric_report *report);
void metric_text_free(struct metric_text *text);
void metric_print_text(const struct metric_report *report, const struct metric_sample *sample);

/* Explains each metric that has been marked in any sample. */
void metric_print_legend(const struct metric_report *report);

/* ---- totals.c ---- */

/* Counts added up over some intervals and places. */
struct metric_sum {
    struct metric_cell *cells;
    size_t count;
    double end; /* of its last interval */
};

/* One place, or all of them, in one cgroup. */
struct metric_series {
    char *place_kind, *place, *cgroup; /* each may be NULL */
    struct metric_sum whole;
    struct metric_sum *steps; /* the time line, of all places only; long runs have several intervals a step */
    size_t step_count;
    size_t serial; /* of the last interval or run that it had a sample in */
};

struct metric_totals *metric_totals_new(const struct pmu_metrics *metrics);
void metric_totals_free(struct metric_totals *totals);
void metric_totals_add(struct metric_totals *totals, const struct metric_sample *sample);

/* In the order of their first samples, each sum of places before those places. NULL past the last. */
const struct metric_series *metric_totals_series(const struct metric_totals *totals, size_t index);
size_t metric_totals_intervals(const struct metric_totals *totals);

/* The sum as a sample, whose counts are valid until the next call. */
struct metric_sample metric_totals_sample(struct metric_totals *totals, const struct metric_series *series,
                                          const struct metric_sum *sum);

/* ---- page.c ---- */

int metric_write_page(const struct metric_report *report, FILE *stream, struct pmu_error *error);

#endif
