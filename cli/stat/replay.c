/* Joins the reports of --replay. */
#include "planned.h"

#include <stdlib.h>
#include <string.h>

static char *copy_text(const char *text)
{
    return text ? cli_allocated(strdup(text)) : NULL;
}

int stat_replay_add(const struct stat_report *report, void *context)
{
    struct stat_replay *replay = context;
    struct stat_table *table = &replay->table;

    table->counters = cli_allocated(reallocarray(
        table->counters, table->counter_count + report->counter_count + 1, sizeof *table->counters));
    table->rows = cli_allocated(
        reallocarray(table->rows, table->row_count + report->row_count + 1, sizeof *table->rows));
    for (size_t i = 0; i < report->row_count; i++) {
        table->rows[table->row_count] = report->rows[i];
        table->rows[table->row_count++].counter += table->counter_count;
    }
    for (size_t i = 0; i < report->counter_count; i++) {
        struct stat_counter *counter = &table->counters[table->counter_count++];

        *counter = report->counters[i];
        counter->label = copy_text(counter->label);
        counter->note = copy_text(counter->note);
        counter->event += replay->first_event;
    }
    if (replay->turns++ == 0) {
        replay->report = *report;
        return 0;
    }
    replay->report.elapsed += (report->elapsed - replay->report.elapsed) / replay->turns;
    replay->report.user += (report->user - replay->report.user) / replay->turns;
    replay->report.system += (report->system - replay->report.system) / replay->turns;
    replay->report.counts_cpus &= report->counts_cpus;
    return 0;
}

struct stat_report stat_replay_report(struct stat_replay *replay)
{
    struct stat_table *table = &replay->table;
    struct stat_report report = replay->report;

    qsort(table->rows, table->row_count, sizeof *table->rows, stat_compare_rows);
    report.counters = table->counters;
    report.counter_count = table->counter_count;
    report.rows = table->rows;
    report.row_count = table->row_count;
    return report;
}
