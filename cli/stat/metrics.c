/* Prints a report's counts, and hands them to the metrics place by place. */
#include "metric_report.h"
#include "planned.h"

#include <stdlib.h>
#include <string.h>

static char *describe_target(const struct stat_options *options)
{
    char *title = NULL;
    size_t length;
    FILE *stream = cli_allocated(open_memstream(&title, &length));

    if (options->pids.count || options->tids.count)
        fputs("running tasks", stream);
    else if (stat_counts_cpus(options))
        fprintf(stream, "%s%s", options->cpu_list ? "CPUs " : "all CPUs",
                options->cpu_list ? options->cpu_list : "");
    for (char **word = options->command; word && *word; word++)
        fprintf(stream, "%s%s", word > options->command ? " " : ftell(stream) ? " during " : "", *word);
    fclose(stream);
    return cli_allocated(title);
}

static void list_refused(struct stat_metrics *metrics, const struct pmu_plan *plan)
{
    const struct pmu_plan_note *note;
    size_t room = 1;

    while (pmu_plan_note(plan, room))
        room++;
    metrics->refused = cli_allocated(calloc(room, sizeof *metrics->refused));
    for (size_t i = 0; (note = pmu_plan_note(plan, i)); i++) {
        if (note->left_out.metric_event != PMU_METRIC_NONE)
            metrics->refused[metrics->refused_count++] = (struct pmu_metric_count){
                .event = note->left_out.metric_event, .running = 1, .missing = "not supported"};
    }
}

int stat_open_metrics(struct stat_metrics *metrics, const struct stat_session *session,
                      struct stat_destination *destination, const struct plan_result *planned)
{
    const struct stat_options *options = session->options;
    struct pmu_error error;

    *metrics = (struct stat_metrics){.destination = destination, .title = describe_target(options)};
    metrics->turns = pmu_plan_summary(planned->plan)->turns;
    list_refused(metrics, planned->plan);

    const struct metric_report_options how = {
        .stream = destination->stream,
        .json = options->json,
        .separator = options->separator,
        .html = options->html,
        .title = metrics->title,
        .cpu = pmu_machine_cpu_id(session->machine),
    };

    return planned->metrics && metric_report_open(planned->metrics, &how, &metrics->report, &error) != 0
               ? cli_report(&error, NULL)
               : 0;
}

int stat_close_metrics(struct stat_metrics *metrics)
{
    struct pmu_error error;
    int status = 0;

    /* With no report there is nothing to draw, and an earlier page stays. */
    if (metrics->report && metrics->destination->has_written &&
        metric_report_finish(metrics->report, &error) != 0)
        status = cli_report(&error, NULL);
    if (metrics->report)
        metric_report_free(metrics->report);
    free(metrics->refused);
    free(metrics->title);
    return status;
}

static const struct stat_role *role_of(const struct stat_metrics *metrics, const struct stat_report *report,
                                       const struct stat_row *row)
{
    return &metrics->roles[report->counters[row->counter].event];
}

/* Rounded as saved counts have it: this can decide which group a metric reads. */
static double share_running(const struct pmu_count *count)
{
    const int whole = 10000;
    int share = (int)(whole * (double)count->running / (double)count->enabled + 0.5);

    return (double)(share < whole ? share : whole - 1) / whole;
}

static struct pmu_metric_count to_count(const struct stat_role *role, const struct stat_row *row)
{
    const struct pmu_count *count = &row->count;
    bool is_scaled = (count->flags & PMU_COUNT_SCALED) && count->running < count->enabled;

    return (struct pmu_metric_count){
        .event = role->metric_event,
        .group = role->metric_group,
        .flags = role->flags | ((count->flags & PMU_COUNT_USER_ONLY) ? PMU_METRIC_USER_ONLY : 0),
        .counters = (unsigned)row->part_count,
        .value = row->value,
        .running = is_scaled ? share_running(count) : 1,
        .missing = count->state == PMU_COUNTED         ? NULL
                   : count->state == PMU_NOT_SUPPORTED ? "not supported"
                                                       : "not counted",
    };
}

/* duration_time has a row in one place only, but holds for all. */
static bool is_common(const struct stat_role *role, const size_t *row_counts, const struct stat_row *row)
{
    return role->is_time && row_counts[row->counter] == 1;
}

/* What holds for all places, the refused events included. Returns how many counts that is. */
static size_t gather_common(const struct stat_metrics *metrics, const struct stat_report *report,
                            size_t *row_counts, struct pmu_metric_count *counts)
{
    const struct stat_row *end = report->rows + report->row_count;
    size_t count = metrics->refused_count;

    memcpy(counts, metrics->refused, count * sizeof *counts);
    for (const struct stat_row *row = report->rows; row < end; row++)
        row_counts[row->counter]++;
    for (const struct stat_row *row = report->rows; row < end; row++) {
        if (is_common(role_of(metrics, report, row), row_counts, row))
            counts[count++] = to_count(role_of(metrics, report, row), row);
    }
    return count;
}

static int print_metrics(const struct stat_metrics *metrics, const struct stat_report *report)
{
    const struct stat_options *options = metrics->destination->options;
    struct pmu_metric_count *counts =
        cli_allocated(calloc(report->counter_count + metrics->refused_count + 1, sizeof *counts));
    size_t *row_counts = cli_allocated(calloc(report->counter_count + 1, sizeof *row_counts));
    size_t common_count = gather_common(metrics, report, row_counts, counts);
    const struct stat_row *end = report->rows + report->row_count;
    const struct stat_row *row = report->rows;
    struct pmu_error error;
    int status = 0;

    do {
        const struct stat_row *first = row;
        struct metric_sample sample = {
            .is_interval = report->is_interval,
            .time = report->time,
            .place_kind = row < end ? stat_split_key(row->place.kind) : NULL,
            .place = row < end ? row->place.name : NULL,
            .cgroup = options->cgroups.count && *options->cgroups.items[0] ? options->cgroups.items[0] : NULL,
            .counts = counts,
            .count = common_count,
        };

        for (; row < end && row->place.order == first->place.order; row++) {
            const struct stat_role *role = role_of(metrics, report, row);

            if (role->metric_event == PMU_METRIC_NONE || is_common(role, row_counts, row))
                continue;
            counts[sample.count++] = to_count(role, row);
            if (!role->is_time && (double)row->count.enabled > sample.enabled)
                sample.enabled = (double)row->count.enabled;
        }
        status = metric_report_add(metrics->report, &sample, &error);
    } while (status == 0 && row < end);
    free(row_counts);
    free(counts);
    return status == 0 ? 0 : cli_report(&error, NULL);
}

/* A tree for people stands by itself; -v adds the counts behind it. */
static bool is_shown(const struct stat_options *options, const struct stat_role *role)
{
    bool is_tree = options->metrics.topdown && !options->json && !options->separator;

    if (role->is_repeat || options->metrics_only)
        return false;
    return role->is_typed || !is_tree || options->verbose;
}

/* Whether some group never had its turn, in a run that could be replayed. */
static bool was_too_short(const struct stat_metrics *metrics, const struct stat_report *report)
{
    const struct stat_options *options = metrics->destination->options;

    if (options->replay || report->is_interval || !options->command || metrics->turns < 2)
        return false;
    for (const struct stat_row *row = report->rows; row < report->rows + report->row_count; row++) {
        if (row->count.state == PMU_NOT_COUNTED && row->count.enabled)
            return true;
    }
    return false;
}

int stat_print_with_metrics(const struct stat_report *report, void *context)
{
    const struct stat_metrics *metrics = context;
    struct stat_destination *destination = metrics->destination;
    const struct stat_options *options = destination->options;
    struct stat_counter *counters = cli_allocated(calloc(report->counter_count + 1, sizeof *counters));
    struct stat_row *rows = cli_allocated(calloc(report->row_count + 1, sizeof *rows));
    struct stat_report shown = *report;
    bool is_text = !options->json && !options->separator;

    for (size_t i = 0; i < report->counter_count; i++) {
        const struct stat_role *role = &metrics->roles[report->counters[i].event];

        counters[i] = report->counters[i];
        counters[i].group = role->shown_group;
        counters[i].is_optional |= role->is_optional;
        counters[i].note_is_new &= !role->is_repeat;
    }
    shown.counters = counters;
    shown.rows = rows;
    shown.row_count = 0;
    for (size_t i = 0; i < report->row_count; i++) {
        if (is_shown(options, role_of(metrics, report, &report->rows[i])))
            rows[shown.row_count++] = report->rows[i];
    }

    stat_begin_report(destination);
    if (shown.row_count || !report->is_interval)
        stat_print_heading(destination, &shown);
    stat_print_rows(destination, &shown);
    if (is_text && shown.row_count && metrics->report && !report->is_interval)
        putc('\n', destination->stream);

    int status = metrics->report ? print_metrics(metrics, report) : 0;

    if (is_text && metrics->replays > 1)
        fprintf(destination->stream,
                "\n Counted in %u runs, one for each group. The times are their means.\n", metrics->replays);
    if (is_text && was_too_short(metrics, report))
        fprintf(destination->stream, "\n Not all %u groups had a turn. Count for longer, or use --replay.\n",
                metrics->turns);
    stat_print_footer(destination, &shown);
    free(counters);
    free(rows);
    return status ? status : stat_flush_report(destination);
}
