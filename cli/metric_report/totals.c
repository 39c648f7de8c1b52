/* Adds up samples over time and places. Counts are added, never metrics: a mean of ratios is no ratio. */
#include "internal.h"

#include <search.h>
#include <stdlib.h>

enum {
    MOST_STEPS = 1024
};

/* One event in one group. */
struct column {
    size_t event, index;
    unsigned group;
};

struct metric_cell {
    double value;
    double weight;         /* how long it was enabled */
    double counted_weight; /* the part of that in samples where it has a count */
    double running_weight; /* and in which it was on a counter */
    double least_running;
    size_t serial; /* of the last interval or run that it had a count in; 0 if there is none */
    unsigned flags, counters;
    const char *missing; /* the reason to give if it never has a count; NULL if no sample names it */
};

struct metric_totals {
    const struct pmu_metrics *metrics;
    void *column_tree, *series_tree;
    struct column **columns;
    struct metric_series **series;
    struct pmu_metric_count *counts; /* room for each column */
    size_t column_count, series_count;
    size_t serial, intervals, intervals_a_step;
    double time;
};

struct metric_totals *metric_totals_new(const struct pmu_metrics *metrics)
{
    struct metric_totals *totals = cli_allocated(calloc(1, sizeof *totals));

    totals->metrics = metrics;
    totals->intervals_a_step = 1;
    return totals;
}

static void free_series(void *pointer)
{
    struct metric_series *series = pointer;

    for (size_t i = 0; i < series->step_count; i++)
        free(series->steps[i].cells);
    free(series->steps);
    free(series->whole.cells);
    free(series->place_kind);
    free(series->place);
    free(series->cgroup);
    free(series);
}

void metric_totals_free(struct metric_totals *totals)
{
    if (!totals)
        return;
    tdestroy(totals->column_tree, free);
    tdestroy(totals->series_tree, free_series);
    free(totals->columns);
    free(totals->series);
    free(totals->counts);
    free(totals);
}

/* Lengthens an array of `count` items to `wanted` with zeros. Its room is always a power of two. */
static void *lengthen(void *items, size_t count, size_t wanted, size_t size)
{
    size_t room = 1;

    while (room < wanted)
        room *= 2;
    if (count <= room / 2)
        items = cli_allocated(reallocarray(items, room, size));
    memset((char *)items + count * size, 0, (wanted - count) * size);
    return items;
}

static int compare_columns(const void *left, const void *right)
{
    const struct column *a = left, *b = right;

    return a->event != b->event ? (a->event > b->event ? 1 : -1)
                                : (a->group > b->group) - (a->group < b->group);
}

/* Samples mostly repeat one order, so `likely` saves the search. */
static size_t find_column(struct metric_totals *totals, const struct pmu_metric_count *count, size_t likely)
{
    struct column wanted = {count->event, totals->column_count, count->group};

    if (likely < totals->column_count && compare_columns(totals->columns[likely], &wanted) == 0)
        return likely;
    struct column **found = tfind(&wanted, &totals->column_tree, compare_columns);
    if (found)
        return (*found)->index;
    struct column *added = memcpy(cli_allocated(malloc(sizeof wanted)), &wanted, sizeof wanted);
    cli_allocated(tsearch(added, &totals->column_tree, compare_columns));
    totals->columns = lengthen(totals->columns, wanted.index, wanted.index + 1, sizeof *totals->columns);
    totals->counts = lengthen(totals->counts, wanted.index, wanted.index + 1, sizeof *totals->counts);
    totals->columns[totals->column_count++] = added;
    return wanted.index;
}

static int compare_texts(const char *left, const char *right)
{
    return left && right ? strcmp(left, right) : !!left - !!right;
}

static int compare_series(const void *left, const void *right)
{
    const struct metric_series *a = left, *b = right;
    int order = compare_texts(a->place, b->place);

    return order ? order : compare_texts(a->cgroup, b->cgroup);
}

static char *copy_text(const char *text)
{
    return text ? cli_allocated(strdup(text)) : NULL;
}

static struct metric_series *find_series(struct metric_totals *totals, const char *place_kind,
                                         const char *place, const char *cgroup)
{
    const struct metric_series wanted = {.place = (char *)place, .cgroup = (char *)cgroup};
    struct metric_series **found = tfind(&wanted, &totals->series_tree, compare_series);

    if (found)
        return *found;
    struct metric_series *added = cli_allocated(calloc(1, sizeof *added));
    added->place_kind = copy_text(place_kind);
    added->place = copy_text(place);
    added->cgroup = copy_text(cgroup);
    cli_allocated(tsearch(added, &totals->series_tree, compare_series));
    totals->series =
        lengthen(totals->series, totals->series_count, totals->series_count + 1, sizeof *totals->series);
    return totals->series[totals->series_count++] = added;
}

static void add_cell(struct metric_sum *sum, size_t column, const struct metric_cell *more)
{
    if (column >= sum->count) {
        sum->cells = lengthen(sum->cells, sum->count, column + 1, sizeof *sum->cells);
        sum->count = column + 1;
    }
    struct metric_cell *cell = &sum->cells[column];
    cell->weight += more->weight;
    cell->missing = cell->missing ? cell->missing : more->missing;
    if (!more->serial)
        return;
    if (!cell->serial || more->least_running < cell->least_running)
        cell->least_running = more->least_running;
    cell->counters = more->counters + (cell->serial == more->serial ? cell->counters : 0);
    cell->serial = more->serial;
    cell->value += more->value;
    cell->counted_weight += more->counted_weight;
    cell->running_weight += more->running_weight;
    cell->flags |= more->flags;
}

static void add_sample(struct metric_totals *totals, struct metric_sum *sum,
                       const struct metric_sample *sample)
{
    size_t column = SIZE_MAX;

    sum->end = sample->time;
    for (const struct pmu_metric_count *count = sample->counts; count < sample->counts + sample->count;
         count++) {
        const struct pmu_metric_event *event = pmu_metrics_event(totals->metrics, count->event);
        bool is_refused = count->missing && strcmp(count->missing, "not supported") == 0;
        double weight = !event || event->is_time || is_refused ? 0 : sample->enabled;
        const struct metric_cell cell = {
            .value = count->value,
            .weight = weight,
            .counted_weight = weight,
            .running_weight = weight * count->running,
            .least_running = count->running,
            .serial = count->missing ? 0 : totals->serial,
            .flags = count->flags,
            .counters = count->counters,
            .missing = is_refused ? "not supported" : "not counted",
        };
        column = find_column(totals, count, column + 1);
        /* The same time passes in every place. */
        bool is_duration = event && event->is_time && strcmp(event->spec, "duration_time") == 0;
        if (!is_duration || column >= sum->count || sum->cells[column].serial != totals->serial)
            add_cell(sum, column, &cell);
    }
}

static void halve_steps(struct metric_series *series)
{
    for (size_t i = 0; i < series->step_count; i++) {
        struct metric_sum step = series->steps[i], *merged = &series->steps[i / 2];
        if (i % 2 == 0) {
            *merged = step;
            continue;
        }
        for (size_t column = 0; column < step.count; column++)
            add_cell(merged, column, &step.cells[column]);
        merged->end = step.end > merged->end ? step.end : merged->end;
        free(step.cells);
    }
    series->step_count = (series->step_count + 1) / 2;
}

static void start_interval(struct metric_totals *totals, double time)
{
    totals->time = time;
    totals->serial++;
    if (totals->intervals++ < MOST_STEPS * totals->intervals_a_step)
        return;
    totals->intervals_a_step *= 2;
    for (size_t i = 0; i < totals->series_count; i++)
        halve_steps(totals->series[i]);
}

static void add_step(struct metric_totals *totals, struct metric_series *series,
                     const struct metric_sample *sample)
{
    size_t step = (totals->intervals - 1) / totals->intervals_a_step;

    if (step >= series->step_count) {
        series->steps = lengthen(series->steps, series->step_count, step + 1, sizeof *series->steps);
        series->step_count = step + 1;
    }
    add_sample(totals, &series->steps[step], sample);
}

void metric_totals_add(struct metric_totals *totals, const struct metric_sample *sample)
{
    if (!sample->is_interval && totals->intervals)
        return; /* a summary of what has been added already */
    struct metric_series *everywhere = find_series(totals, NULL, NULL, sample->cgroup);
    struct metric_series *own = sample->place_kind
                                    ? find_series(totals, sample->place_kind, sample->place, sample->cgroup)
                                    : everywhere;

    if (sample->is_interval && (!totals->intervals || sample->time != totals->time))
        start_interval(totals, sample->time);
    else if (!sample->is_interval && (!totals->serial || own->serial == totals->serial))
        totals->serial++;
    own->serial = totals->serial;
    add_sample(totals, &own->whole, sample);
    if (own != everywhere)
        add_sample(totals, &everywhere->whole, sample);
    if (sample->is_interval)
        add_step(totals, everywhere, sample);
}

const struct metric_series *metric_totals_series(const struct metric_totals *totals, size_t index)
{
    return index < totals->series_count ? totals->series[index] : NULL;
}

size_t metric_totals_intervals(const struct metric_totals *totals)
{
    return totals->intervals;
}

struct metric_sample metric_totals_sample(struct metric_totals *totals, const struct metric_series *series,
                                          const struct metric_sum *sum)
{
    size_t count = 0;

    for (size_t i = 0; i < sum->count; i++) {
        const struct metric_cell *cell = &sum->cells[i];
        /* Intervals in which an event never got a counter are made up for, as multiplexing is. */
        bool is_weighed = cell->counted_weight > 0;
        if (cell->missing)
            totals->counts[count++] = (struct pmu_metric_count){
                .event = totals->columns[i]->event,
                .group = totals->columns[i]->group,
                .flags = cell->flags,
                .counters = cell->counters,
                .value = is_weighed ? cell->value * (cell->weight / cell->counted_weight) : cell->value,
                .running = is_weighed ? cell->running_weight / cell->weight : cell->least_running,
                .missing = cell->serial ? NULL : cell->missing,
            };
    }
    return (struct metric_sample){.place_kind = series->place_kind,
                                  .place = series->place,
                                  .cgroup = series->cgroup,
                                  .counts = totals->counts,
                                  .count = count};
}
