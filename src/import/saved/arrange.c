/* What a file does not say outright: which rows are one sample, and which events were counted as a group. */
#include "saved.h"

#define NONE UINT32_MAX

/* Members of a group run for the same time, but perf reads them one after another. */
static const float same_runtime = 0.001F;

/* ---- Runs ---- */

static bool repeats_every(const struct pmu_saved *saved, size_t period)
{
    const struct pk_saved_row *rows = saved->rows.items;

    for (size_t i = period; i < saved->rows.count; i++)
        if (rows[i].event != rows[i - period].event || rows[i].place != rows[i - period].place)
            return false;
    return true;
}

/* Runs that were appended with 2>> have no comment between them. */
static int split_repeated_runs(struct pmu_saved *saved, struct pmu_error *error)
{
    size_t period = 1, count = saved->rows.count;

    if (saved->moments.count > 1 || saved->moments.items[0].is_interval)
        return 0;
    while (period < count && (count % period || !repeats_every(saved, period)))
        period++;
    for (size_t row = period; row < count; row += period)
        if (!pk_push(&saved->moments, (struct pk_moment){.first_row = row, .starts_run = true}))
            return pk_fail_memory(error);
    return 0;
}

/* Runs with the same events stay apart. Runs with different ones are the groups of one measurement. */
static int join_runs(struct pmu_saved *saved, struct pk_arena *scratch, struct pmu_error *error)
{
    size_t *last_run = pk_arena_new(scratch, size_t, saved->events.count);
    size_t runs = 0, appearances = 0;
    bool has_intervals = false;

    if (!last_run)
        return pk_fail_memory(error);
    for (size_t moment = 0; moment < saved->moments.count; moment++) {
        runs += saved->moments.items[moment].starts_run;
        has_intervals |= saved->moments.items[moment].is_interval;
        for (size_t i = saved->moments.items[moment].first_row; i < pk_moment_end(saved, moment); i++) {
            appearances += last_run[saved->rows.items[i].event] != runs;
            last_run[saved->rows.items[i].event] = runs;
        }
    }
    if (appearances == (uint64_t)runs * saved->events.count)
        return 0;
    if (has_intervals) {
        pk_error_set(error, PMU_ERR_FORMAT, "%s has intervals from %zu runs that count different events",
                     saved->name, runs);
        pk_error_hint(error, "keep the rows in the order of their times, and each run in a file of its own");
        return PMU_ERR_FORMAT;
    }
    saved->moments.count = 1;
    return 0;
}

/* ---- Samples ---- */

/* `column` has the row's position for now. */
static int compare_rows(const void *left, const void *right)
{
    const struct pk_saved_row *a = left, *b = right;

    return a->place != b->place ? (a->place > b->place ? 1 : -1)
                                : (a->column > b->column) - (a->column < b->column);
}

static void sort_by_place(struct pk_saved_row *rows, size_t count)
{
    bool is_sorted = true;

    for (size_t i = 0; i < count; i++) {
        rows[i].column = (uint32_t)i;
        is_sorted &= i == 0 || rows[i - 1].place <= rows[i].place;
    }
    if (!is_sorted)
        pk_sort(rows, count, sizeof(*rows), compare_rows);
}

/* ---- Columns and groups ---- */

struct event_state {
    uint32_t first, latest; /* columns */
    size_t sample;          /* the last that had it, counting from 1 */
    uint32_t group;         /* the last that it was put in, counting from 1 */
};

struct column_state {
    uint32_t repeat; /* the same event's next column */
    bool is_apart;   /* in some sample it ran for another time than the column before */
};

struct layout {
    struct pmu_saved *saved;
    struct event_state *events;
    struct column_state *columns;
    size_t sample;
};

static int find_column(struct layout *layout, struct pk_saved_row *row, struct pmu_error *error)
{
    struct pmu_saved *saved = layout->saved;
    struct event_state *event = &layout->events[row->event];
    bool is_repeat = event->sample == layout->sample;
    uint32_t *link = is_repeat ? &layout->columns[event->latest].repeat : &event->first;

    if (!event->sample || *link == NONE) {
        if (saved->columns.count == PMU_SAVED_MAX_EVENTS)
            return pk_fail(error, PMU_ERR_LIMIT, "%s has more than %d counts for one place and interval",
                           saved->name, PMU_SAVED_MAX_EVENTS);
        *link = (uint32_t)saved->columns.count;
        layout->columns[*link].repeat = NONE;
        if (!pk_push(&saved->columns, (struct pk_column){.event = row->event, .is_repeat = is_repeat}))
            return pk_fail_memory(error);
    }
    event->sample = layout->sample;
    row->column = event->latest = *link;
    return 0;
}

/* Whether rows[i] is in another group than the row before it. */
static bool starts_group(const struct pk_saved_row *rows, size_t i, size_t count, bool is_interval)
{
    float runtime = rows[i].runtime, before = rows[i - 1].runtime;

    if (rows[i - 1].group || rows[i].group)
        return rows[i - 1].group != rows[i].group;
    /* Counters that had stopped show equal times within a group, so beside such a pair any difference counts.
     */
    bool is_exact = !is_interval && ((i > 1 && rows[i - 2].runtime == before) ||
                                     (i + 1 < count && rows[i + 1].runtime == runtime));
    return fabsf(runtime - before) > (is_exact ? 0 : same_runtime * runtime);
}

static int find_columns(struct layout *layout, struct pk_saved_row *rows, size_t count, bool is_interval,
                        struct pmu_error *error)
{
    for (size_t i = 0; i < count; i++) {
        bool is_first = i == 0 || rows[i].place != rows[i - 1].place;
        layout->sample += is_first;
        PK_TRY(find_column(layout, &rows[i], error));
        if (!is_first && starts_group(rows, i, count, is_interval))
            layout->columns[rows[i].column].is_apart = true;
    }
    return 0;
}

/* Groups are settled for the whole file, so that its intervals can be added up group by group. */
static void number_groups(struct layout *layout)
{
    uint32_t group = 1;

    for (size_t i = 0; i < layout->saved->columns.count; i++) {
        struct pk_column *column = &layout->saved->columns.items[i];
        struct event_state *event = &layout->events[column->event];
        group += layout->columns[i].is_apart || event->group == group;
        column->group = event->group = group;
    }
}

static int arrange(struct pmu_saved *saved, struct pk_arena *scratch, struct pmu_error *error)
{
    size_t most_columns = saved->rows.count < PMU_SAVED_MAX_EVENTS ? saved->rows.count : PMU_SAVED_MAX_EVENTS;
    struct layout layout = {saved, pk_arena_new(scratch, struct event_state, saved->events.count),
                            pk_arena_new(scratch, struct column_state, most_columns), 0};

    if (!layout.events || !layout.columns)
        return pk_fail_memory(error);
    PK_TRY(split_repeated_runs(saved, error));
    PK_TRY(join_runs(saved, scratch, error));
    for (size_t moment = 0; moment < saved->moments.count; moment++) {
        size_t first = saved->moments.items[moment].first_row, count = pk_moment_end(saved, moment) - first;
        sort_by_place(saved->rows.items + first, count);
        PK_TRY(find_columns(&layout, saved->rows.items + first, count,
                            saved->moments.items[moment].is_interval, error));
    }
    number_groups(&layout);
    return 0;
}

int pk_arrange_rows(struct pmu_saved *saved, struct pmu_error *error)
{
    struct pk_arena scratch = {0};
    int status = arrange(saved, &scratch, error);

    pk_arena_free(&scratch);
    return status;
}
