/*
 * `pmu stat`. Options and events go into stat_measure, which runs the command and hands each report to a
 * sink. stat_print is the sink that writes counts.
 */
#ifndef CLI_STAT_STAT_H
#define CLI_STAT_STAT_H

#include "cli.h"
#include "plan/request.h"
#include "tasks.h"
#include "workload.h"

#include <stdio.h>

/* What a row of counts stands for. */
enum stat_split {
    STAT_EVERYWHERE,
    STAT_BY_CPU,
    STAT_BY_CORE,
    STAT_BY_CLUSTER,
    STAT_BY_CACHE,
    STAT_BY_DIE,
    STAT_BY_SOCKET,
    STAT_BY_NODE,
    STAT_BY_THREAD,
};

struct stat_names {
    char **items;
    size_t count;
};

/* ---- options.c ---- */

struct stat_options {
    struct pmu_machine_options machine;
    struct stat_names specs;
    struct stat_names cgroups; /* "" for none */
    size_t specs_before_cgroup;
    int detail;
    bool no_events, user_only, kernel_only;

    struct plan_request metrics;
    const char *html; /* or NULL */
    bool replay, metrics_only;

    char **command; /* or NULL */
    struct cli_ids pids, tids;
    const char *cpu_list; /* or NULL */
    struct pmu_cpus cpus;
    bool all_cpus, no_inherit;

    enum stat_split split;
    int cache_level; /* 0 for the last */
    bool per_pmu;

    int repeat;                   /* 0 for ever */
    int interval, delay, timeout; /* milliseconds; a delay of -1 waits for --control */
    int interval_count;
    const char *control;
    char *before, *after; /* shell commands */
    bool sync;

    const char *separator; /* for CSV, or NULL */
    const char *output;
    int log_fd;
    bool json, append, no_scale, summary, no_summary_column, hide_zero, verbose;
    int big_numbers; /* 1 or -1 if asked for or against */
};

enum {
    STAT_HELP_SHOWN = -1
};

/* Returns 0, an exit status or STAT_HELP_SHOWN. Free the options in any case. */
int stat_parse_options(struct stat_options *options, int argc, char **argv);
void stat_free_options(struct stat_options *options);

static inline bool stat_counts_cpus(const struct stat_options *options)
{
    return options->all_cpus || options->cpu_list;
}

/* ---- events.c ---- */

/* What to count. Zero it to start. */
struct stat_events {
    struct pmu_event *items; /* copies, whose texts belong to the lists that they came from */
    const char **cgroups;    /* for each event; NULL without -G */
    size_t count;
    size_t first_optional, optional_count; /* nobody named these, so they are not shown if unsupported */
    struct pmu_events *list;               /* freed with the rest; may be NULL */
};

/* The events of -e and -d, or the default set if `with_defaults` and there is no -e. Returns an exit status.
 */
int stat_choose_events(const struct stat_options *options, struct pmu_machine *machine, bool with_defaults,
                       struct stat_events *events);

/*
 * Appends a copy, with --all-user and the like and a single -G applied. `event->leader` must be an index
 * here. Copies that share an `item` and `label` are added up across PMUs.
 */
void stat_add_event(struct stat_events *events, const struct stat_options *options,
                    const struct pmu_event *event);
void stat_free_events(struct stat_events *events);

/* ---- Reports ---- */

struct stat_place {
    enum stat_split kind;
    uint64_t order; /* equal for rows of one place */
    char name[48];  /* "3" for a CPU, "S0-D0-C1", "sleep-412"; "" for everywhere */
};

/* perf's JSON key for the kind: "cpu", "core"…; NULL for STAT_EVERYWHERE. */
const char *stat_split_key(enum stat_split kind);

/* One event as it was typed. */
struct stat_counter {
    char *label;
    const char *name; /* of a raw code, if an event has exactly that code; or NULL */
    const char *unit, *cgroup;
    double scale;
    size_t event;       /* the index of its first event */
    unsigned privilege; /* equal for counters that were told to leave out the same code */
    unsigned group;     /* its group in a plan, from 1; 0 if there is none */
    bool is_optional, is_level, is_renamed;
    char *note;       /* why it is missing or incomplete, with the remedy; or NULL */
    bool note_is_new; /* it is not what was last said */
};

/* One counter in one place. */
struct stat_row {
    struct stat_place place;
    size_t counter;
    size_t part_count;      /* the CPUs, threads and boxes that it adds up */
    struct pmu_count count; /* `value` honours --no-scale */
    double value;           /* the same without rounding, as the mean of several runs; without `scale` */
    double spread;          /* the standard error of that mean, in percent */
};

struct stat_report {
    const struct stat_counter *counters;
    size_t counter_count;
    const struct stat_row *rows; /* by place, then counter */
    size_t row_count;

    bool is_interval, is_summary;  /* a summary follows intervals, and adds them up */
    bool counts_cpus;              /* also where the events made that necessary */
    double time;                   /* seconds from the start to the end of the interval */
    double elapsed, elapsed_error; /* seconds of counting */
    bool has_usage;
    double user, system; /* the command's seconds */
    int runs;
};

/* The report lasts for the call. Returning an exit status other than 0 stops measuring. */
typedef int stat_sink(const struct stat_report *report, void *context);

/* ---- measure.c ---- */

struct stat_session {
    const struct stat_options *options;
    struct pmu_machine *machine;
    struct stat_control *control; /* or NULL */
    struct workload outcome;      /* the run whose status is passed on: the first that failed, or the last */
    bool is_interrupted;          /* start no more runs */
};

/*
 * Counts `events` over as many runs as -r asks for. The sink gets each interval, or else one report at the
 * end. It may be called again, with other events. Returns 0 even if the command failed, or our own exit
 * status.
 */
int stat_measure(struct stat_session *session, const struct stat_events *events, stat_sink *sink,
                 void *context);

/* ---- destination.c ---- */

struct stat_destination {
    const struct stat_options *options;
    FILE *stream; /* stays the same until it is closed */
    struct pmu_output *file;
    int failure; /* an exit status */
    bool is_terminal, awaits_file, has_written, has_heading;
};

/* These return an exit status. Call begin before writing a report, and flush after. */
int stat_open_destination(struct stat_destination *destination, const struct stat_options *options);
void stat_begin_report(struct stat_destination *destination);
int stat_flush_report(struct stat_destination *destination);

/* An earlier file stays as it was unless a report was written. */
int stat_close_destination(struct stat_destination *destination);

/* ---- print.c ---- */

/* A sink whose context is a stat_destination. It is the next three, between begin and flush. */
stat_sink stat_print;
void stat_print_heading(struct stat_destination *destination, const struct stat_report *report);
void stat_print_rows(struct stat_destination *destination, const struct stat_report *report);
void stat_print_footer(struct stat_destination *destination, const struct stat_report *report);

/* ---- planned.c ---- */

/* Counts and prints for -M, --topdown and --replay. Returns an exit status, as stat_measure does. */
int stat_count_planned(struct stat_session *session, struct stat_destination *destination);

/* ---- ratios.c ---- */

struct stat_ratio {
    double value;
    int decimals;
    const char *unit;
};

/* The usual companion of a generic event, such as instructions per cycle. False if there is none. */
bool stat_find_ratio(const struct stat_report *report, const struct stat_row *row, struct stat_ratio *ratio);

#endif
