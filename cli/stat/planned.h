/* What the files behind stat_count_planned share. */
#ifndef CLI_STAT_PLANNED_H
#define CLI_STAT_PLANNED_H

#include "internal.h"

/* What one event of a report is for. */
struct stat_role {
    size_t metric_event; /* or PMU_METRIC_NONE */
    unsigned metric_group;
    unsigned shown_group; /* for stat_counter.group */
    unsigned flags;       /* enum pmu_metric_flag */
    bool is_typed, is_optional;
    bool is_time;   /* duration_time or its like */
    bool is_repeat; /* an earlier run counted it too, and shows it */
};

/* ---- replay.c: the reports of several runs, each with events of its own, as one ---- */

/* Zero it to start. */
struct stat_replay {
    struct stat_table table;
    struct stat_report report;
    size_t first_event; /* is added to the `event` of the next report's counters */
    unsigned turns;
};

/* A sink whose context is a stat_replay. */
stat_sink stat_replay_add;

/* Its times are the means of the runs. It lasts until the replay changes. */
struct stat_report stat_replay_report(struct stat_replay *replay);

/* Standard input before the first run. */
struct stat_input {
    off_t offset; /* negative if it cannot seek */
    bool is_open_pipe;
};

struct stat_input stat_mark_input(void);

/* Gives the next run the input that the first had, or fails with an exit status if there is no way to. */
int stat_rewind_input(const struct stat_input *input);

/* ---- metrics.c ---- */

struct stat_metrics {
    struct stat_destination *destination;
    const struct stat_role *roles;    /* by stat_counter.event */
    struct metric_report *report;     /* NULL without metrics */
    struct pmu_metric_count *refused; /* stand-ins for the events that the plan left out */
    size_t refused_count;
    char *title;
    unsigned turns;
    unsigned replays; /* the runs that make up a report; 0 without --replay */
};

/* These return an exit status. Close it in any case. */
int stat_open_metrics(struct stat_metrics *metrics, const struct stat_session *session,
                      struct stat_destination *destination, const struct plan_result *planned);
int stat_close_metrics(struct stat_metrics *metrics);

/* A sink whose context is a stat_metrics. It prints the counts and then the metrics. */
stat_sink stat_print_with_metrics;

#endif
