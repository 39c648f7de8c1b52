/* Evaluates metrics and writes them as a table, a tree, JSON, CSV or a page, for `metrics` and `stat`. */
#ifndef CLI_METRIC_REPORT_H
#define CLI_METRIC_REPORT_H

#include <stdio.h>

#include <pmukit/metric.h>

struct metric_report;

struct metric_report_options {
    FILE *stream;
    bool json;
    const char *separator; /* CSV with this separator; NULL for text */
    const char *html;      /* also write a page to this path; NULL for none */
    const char *title;     /* what was measured: the command, or the file of counts */
    const char *cpu;       /* the CPU's name, for the page; may be NULL */
    bool stands_alone;     /* no counts share the stream, so CSV has its own columns and not perf stat's */
    bool adds_up;          /* print nothing but the sum of the samples, at the end */
};

/* The counts of one run, or of one interval, in one place. */
struct metric_sample {
    bool is_interval;
    double time;            /* seconds from the start to the interval's end */
    const char *place_kind; /* "cpu", "core", "socket", "thread"...; NULL for everywhere */
    const char *place;      /* "3", "S0-D0-C1" */
    const char *cgroup;     /* NULL for none */
    double enabled;         /* how long the counters were enabled, in any unit; 0 if unknown */
    const struct pmu_metric_count *counts;
    size_t count;
};

/* These return 0 or a negative pmu_status. The options' strings and the set must outlive the report. */
int metric_report_open(const struct pmu_metrics *metrics, const struct metric_report_options *options,
                       struct metric_report **report, struct pmu_error *error);

/* Prints the sample's metrics at once. */
int metric_report_add(struct metric_report *report, const struct metric_sample *sample,
                      struct pmu_error *error);

/* Prints what the marks mean, and writes the page, whose picture of the whole run adds up the samples. */
int metric_report_finish(struct metric_report *report, struct pmu_error *error);

/* Whether any metric has had a value. */
bool metric_report_has_value(const struct metric_report *report);

void metric_report_free(struct metric_report *report);

/*
 * For --topdown[=LEVEL], where `text` may be NULL, and --set NAME=VALUE, which cuts `text` at the '='. They
 * return 0 or CLI_USAGE.
 */
int metric_parse_level(const char *command, const char *text, unsigned *level);
int metric_parse_setting(const char *command, char *text, struct pmu_metric_setting *setting);

#endif
