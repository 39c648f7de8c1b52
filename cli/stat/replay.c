/* Gives the runs of --replay the same input, and joins their reports. */
#include "planned.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int poll_input(void)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};

    return poll(&input, 1, 0) > 0 ? input.revents : 0;
}

struct stat_input stat_mark_input(void)
{
    struct stat status;

    return (struct stat_input){
        .offset = lseek(STDIN_FILENO, 0, SEEK_CUR),
        .is_open_pipe =
            fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) && poll_input() != POLLHUP,
    };
}

/* A pipe that nobody writes to is what many scripts inherit, and does no harm. */
int stat_rewind_input(const struct stat_input *input)
{
    if (input->offset >= 0)
        lseek(STDIN_FILENO, input->offset, SEEK_SET);
    if (input->is_open_pipe && poll_input())
        return cli_fail("--replay cannot give each run the same input from a pipe; redirect it from a file, "
                        "or from /dev/null");
    return 0;
}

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
