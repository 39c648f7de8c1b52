/* What the files behind stat_measure share. */
#ifndef CLI_STAT_INTERNAL_H
#define CLI_STAT_INTERNAL_H

#include "stat.h"

#include <poll.h>

/* ---- places.c ---- */

struct stat_map {
    const struct stat_session *session;
    const struct pmu_topology *topology; /* NULL until it is needed */
    bool core_ids_repeat;
};

/* Where a part belongs. Returns an exit status. */
int stat_find_place(struct stat_map *map, enum stat_split kind, const struct pmu_count_part *part,
                    struct stat_place *place);

/* ---- table.c: the rows of one run ---- */

struct stat_table {
    struct stat_counter *counters;
    size_t counter_count;
    struct stat_row *rows;
    size_t row_count;
    size_t *parts; /* those of each row in turn */
    char **told;   /* each counter's last note in earlier reports; may be NULL */
};

/* `counters` is NULL if there are no events. Returns an exit status; free the table in any case. */
int stat_build_table(struct stat_table *table, const struct stat_session *session,
                     const struct stat_events *events, const struct pmu_counters *counters);

/* Fills in the counts and notes of the last read. */
void stat_fill_table(struct stat_table *table, const struct stat_options *options,
                     const struct pmu_counters *counters);
void stat_free_table(struct stat_table *table);
int stat_compare_rows(const void *left, const void *right);

/* Adds a remark to a counter's note, unless it is there. */
void stat_add_note(struct stat_counter *counter, const char *text);

/* ---- usage.c: for a command that has ended ---- */

/* Takes user_time and system_time from the report: /proc, where the library reads them, has only clock ticks.
 */
void stat_refine_cpu_times(struct stat_table *table, const struct stat_events *events,
                           const struct stat_report *report);

/*
 * The kernel silently stops counting a process that gains privileges at an exec. The first of these tells
 * that the command did, if it is not yet reaped; the second that one of its children did. The third marks the
 * counts.
 */
bool stat_has_changed_owner(pid_t pid);
bool stat_missed_most_time(const struct stat_table *table, const struct stat_events *events,
                           const struct stat_report *report);
void stat_withdraw_counts(struct stat_table *table, const struct stat_events *events);

/* ---- tally.c: several runs or intervals together ---- */

struct stat_mean {
    double count, mean, squares;
};

struct stat_tally {
    struct stat_table table;
    struct stat_row_tally *sums; /* sorted as rows are */
    size_t sum_count;
    struct stat_mean elapsed, user, system;
    struct stat_report last;
};

void stat_tally_add(struct stat_tally *tally, const struct stat_report *report);

/* The sum of intervals, or the mean of runs. It lasts until the tally changes. */
struct stat_report stat_tally_report(struct stat_tally *tally, const struct stat_options *options);
void stat_tally_free(struct stat_tally *tally);

/* ---- control.c: perf's --control ---- */

enum stat_command {
    STAT_NO_COMMAND,
    STAT_ENABLE,
    STAT_DISABLE,
    STAT_STOP,
    STAT_PING,
};

/* Returns an exit status. */
int stat_open_control(const char *spec, struct stat_control **control);
void stat_close_control(struct stat_control *control);

/* -1 for NULL, and once the other end has closed. */
int stat_control_fd(const struct stat_control *control);
enum stat_command stat_next_command(struct stat_control *control);
void stat_acknowledge(const struct stat_control *control);

#endif
