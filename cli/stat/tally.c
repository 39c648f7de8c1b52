/* The mean of several runs, and the sum of several intervals. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

struct stat_row_tally {
    struct stat_row row; /* as last counted; first, so that these sort as rows do */
    struct stat_mean value;
    struct pmu_count sum;
    uint64_t missed; /* the enabled time of the reports in which it never ran */
    unsigned reports;
};

/* Welford's method, which keeps its precision when the spread is small. */
static void add_to_mean(struct stat_mean *mean, double value)
{
    double step = value - mean->mean;

    mean->mean += step / ++mean->count;
    mean->squares += step * (value - mean->mean);
}

/* By Newton's method, as loading libm would slow every start. */
static double square_root(double square)
{
    double root = square + 1, better = (root + square / root) / 2;

    while (square > 0 && better < root) {
        root = better;
        better = (root + square / root) / 2;
    }
    return square > 0 ? root : 0;
}

static double error_of(const struct stat_mean *mean)
{
    return mean->count > 1 ? square_root(mean->squares / (mean->count - 1) / mean->count) : 0;
}

static void add_row(struct stat_row_tally *tally, const struct stat_row *row)
{
    if (row->count.state == PMU_COUNTED || tally->value.count == 0)
        tally->row = *row;
    if (row->count.state == PMU_COUNTED)
        add_to_mean(&tally->value, row->value);
    else
        tally->missed += row->count.enabled;
    tally->reports++;
    tally->sum.value += row->count.value;
    tally->sum.raw += row->count.raw;
    tally->sum.enabled += row->count.enabled;
    tally->sum.running += row->count.running;
    tally->sum.flags |= row->count.flags;
}

static void add_counters(struct stat_table *table, const struct stat_report *report)
{
    if (!table->counters) {
        table->counter_count = report->counter_count;
        table->counters = cli_allocated(calloc(report->counter_count + 1, sizeof *table->counters));
        for (size_t i = 0; i < report->counter_count; i++) {
            table->counters[i] = report->counters[i];
            table->counters[i].label = cli_allocated(strdup(report->counters[i].label));
            table->counters[i].note = NULL;
        }
    }
    for (size_t i = 0; i < report->counter_count; i++) {
        if (report->counters[i].note)
            stat_add_note(&table->counters[i], report->counters[i].note);
        table->counters[i].note_is_new &= !report->is_interval;
    }
}

void stat_tally_add(struct stat_tally *tally, const struct stat_report *report)
{
    size_t known = tally->sum_count;

    add_counters(&tally->table, report);
    for (size_t i = 0; i < report->row_count; i++) {
        const struct stat_row *row = &report->rows[i];
        struct stat_row_tally *sum =
            known ? bsearch(row, tally->sums, known, sizeof *sum, stat_compare_rows) : NULL;

        if (!sum) { /* the first report, or a new thread */
            if (tally->sum_count == known)
                tally->sums =
                    cli_allocated(reallocarray(tally->sums, known + report->row_count, sizeof *sum));
            sum = &tally->sums[tally->sum_count++];
            *sum = (struct stat_row_tally){0};
        }
        add_row(sum, row);
    }
    if (tally->sum_count > known)
        qsort(tally->sums, tally->sum_count, sizeof *tally->sums, stat_compare_rows);
    add_to_mean(&tally->elapsed, report->elapsed);
    add_to_mean(&tally->user, report->user);
    add_to_mean(&tally->system, report->system);
    tally->last = *report;
}

static uint64_t rounded(double value)
{
    return value < 0x1p64 ? (uint64_t)(value + 0.5) : UINT64_MAX;
}

static struct stat_row sum_of(const struct stat_row_tally *tally, const struct stat_options *options)
{
    struct stat_row row = tally->row;

    row.count = tally->sum;
    row.count.state = tally->row.count.state;
    if (tally->missed && tally->value.count > 0) {
        row.count.flags |= PMU_COUNT_SCALED;
        if (!options->no_scale)
            row.count.value = rounded((double)row.count.value * (double)row.count.enabled /
                                      (double)(row.count.enabled - tally->missed));
    }
    row.value = (double)row.count.value;
    return row;
}

static struct stat_row mean_of(const struct stat_row_tally *tally)
{
    struct stat_row row = tally->row;

    row.value = tally->value.mean;
    row.spread = row.value > 0 ? 100 * error_of(&tally->value) / row.value : 0;
    row.count.value = rounded(row.value);
    row.count.raw = tally->value.count > 0 ? rounded((double)tally->sum.raw / tally->value.count) : 0;
    row.count.enabled = tally->sum.enabled / tally->reports;
    row.count.running = tally->sum.running / tally->reports;
    row.count.flags = tally->sum.flags | (tally->missed && tally->value.count > 0 ? PMU_COUNT_SCALED : 0);
    return row;
}

struct stat_report stat_tally_report(struct stat_tally *tally, const struct stat_options *options)
{
    struct stat_table *table = &tally->table;
    struct stat_report report = tally->last;
    bool adds_up = tally->last.is_interval;

    table->rows = cli_allocated(reallocarray(table->rows, tally->sum_count + 1, sizeof *table->rows));
    for (size_t i = 0; i < tally->sum_count; i++) {
        const struct stat_row_tally *sum = &tally->sums[i];
        struct stat_counter *counter = &table->counters[sum->row.counter];

        if (!adds_up && sum->value.count > 0 && sum->value.count < sum->reports)
            stat_add_note(counter, "its mean leaves out the runs in which it was not counted");
        table->rows[i] = !adds_up ? mean_of(sum) : counter->is_level ? sum->row : sum_of(sum, options);
    }
    report.counters = table->counters;
    report.rows = table->rows;
    report.row_count = tally->sum_count;
    report.is_interval = false;
    report.is_summary = adds_up;
    if (adds_up) {
        report.elapsed = tally->elapsed.mean * tally->elapsed.count;
    } else {
        report.elapsed = tally->elapsed.mean;
        report.elapsed_error = error_of(&tally->elapsed);
        report.user = tally->user.mean;
        report.system = tally->system.mean;
        report.runs = (int)tally->elapsed.count;
    }
    return report;
}

void stat_tally_free(struct stat_tally *tally)
{
    stat_free_table(&tally->table);
    free(tally->sums);
}
