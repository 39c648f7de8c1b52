/* Metrics for scripts: a line of JSON or CSV for each. */
#include "internal.h"

#include <math.h>

static const char *parent_name(const struct metric_report *report, const struct pmu_metric *metric)
{
    return metric->parent == PMU_METRIC_NONE ? NULL : pmu_metrics_get(report->metrics, metric->parent)->name;
}

static void print_json_flags(struct out_json *json, const struct pmu_metric_value *value)
{
    static const struct {
        unsigned flag;
        const char *key;
    } known[] = {{PMU_METRIC_ESTIMATE, "estimate"},
                 {PMU_METRIC_USER_ONLY, "user-only"},
                 {PMU_METRIC_KERNEL_ONLY, "kernel-only"},
                 {PMU_METRIC_MIXED_GROUPS, "counted-apart"}};

    if (value->flags & (PMU_METRIC_OVER | PMU_METRIC_UNDER))
        out_json_bool(json, "over-threshold", value->flags & PMU_METRIC_OVER);
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (value->flags & known[i].flag)
            out_json_bool(json, known[i].key, true);
    if (value->running < 1)
        out_json_number(json, "pcnt-running", metric_percent_running(value->running));
}

void metric_print_json(const struct metric_report *report, const struct metric_sample *sample)
{
    for (size_t i = 0; i < report->count; i++) {
        const struct pmu_metric *metric = pmu_metrics_get(report->metrics, i);
        const struct pmu_metric_value *value = pmu_evaluator_value(report->evaluator, i);
        struct out_json json = out_json_begin(report->options.stream);

        if (sample->is_interval)
            out_json_number(&json, "interval", sample->time);
        if (sample->place_kind)
            out_json_string(&json, sample->place_kind, sample->place);
        if (sample->cgroup)
            out_json_string(&json, "cgroup", sample->cgroup);
        out_json_string(&json, "metric", metric->name);
        out_json_number(&json, "value", value->value);
        out_json_string(&json, "unit", metric->unit);
        if (metric->pmu[0])
            out_json_string(&json, "pmu", metric->pmu);
        if (metric->kind != PMU_METRIC_PLAIN) {
            out_json_unsigned(&json, "level", metric->level);
            out_json_string(&json, "parent", parent_name(report, metric));
            out_json_number(&json, "share", value->share);
        }
        if (value->reason)
            out_json_string(&json, "reason", value->reason);
        else
            print_json_flags(&json, value);
        out_json_end(&json);
    }
}

static void text_cell(const struct metric_report_options *options, const char *text)
{
    out_csv_text(options->stream, text, options->separator);
    fputs_unlocked(options->separator, options->stream);
}

static void number_cell(const struct metric_report_options *options, double number)
{
    if (isfinite(number))
        fprintf(options->stream, "%.15g", number);
    fputs_unlocked(options->separator, options->stream);
}

static void print_own_header(const struct metric_report_options *options)
{
    static const char *const names[] = {"interval", "place",          "cgroup",      "metric",
                                        "value",    "unit",           "pmu",         "parent",
                                        "share",    "over-threshold", "pcnt-running"};

    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        text_cell(options, names[i]);
    fputs("notes\n", options->stream);
}

static void print_own_row(const struct metric_report *report, const struct metric_sample *sample,
                          const char *place, size_t index)
{
    const struct metric_report_options *options = &report->options;
    const struct pmu_metric *metric = pmu_metrics_get(report->metrics, index);
    const struct pmu_metric_value *value = pmu_evaluator_value(report->evaluator, index);
    char notes[METRIC_REMARK_SIZE];

    number_cell(options, sample->is_interval ? sample->time : NAN);
    text_cell(options, place);
    text_cell(options, sample->cgroup);
    text_cell(options, metric->name);
    number_cell(options, value->value);
    text_cell(options, metric->unit);
    text_cell(options, metric->pmu);
    text_cell(options, parent_name(report, metric));
    number_cell(options, value->share);
    text_cell(options, value->flags & PMU_METRIC_OVER ? "1" : value->flags & PMU_METRIC_UNDER ? "0" : "");
    number_cell(options, value->reason ? NAN : metric_percent_running(value->running));
    metric_remark(value, notes);
    out_csv_text(options->stream, value->reason ? value->reason : notes, options->separator);
    putc_unlocked('\n', options->stream);
}

/* perf stat's row for a metric: the cells of a count are empty, and the last two have value and name. */
static void print_perf_row(const struct metric_report *report, const struct metric_sample *sample,
                           const char *place, size_t index)
{
    const struct metric_report_options *options = &report->options;
    const struct pmu_metric *metric = pmu_metrics_get(report->metrics, index);
    const struct pmu_metric_value *value = pmu_evaluator_value(report->evaluator, index);
    bool has_part_count = sample->place_kind && strcmp(sample->place_kind, "cpu") != 0 &&
                          strcmp(sample->place_kind, "thread") != 0;
    char notes[METRIC_REMARK_SIZE], name[1024];

    if (sample->is_interval)
        fprintf(options->stream, "%.9f%s", sample->time, options->separator);
    if (sample->place_kind)
        text_cell(options, place);
    for (int cell = -has_part_count; cell < 3; cell++)
        text_cell(options, NULL);
    if (sample->cgroup)
        text_cell(options, sample->cgroup);
    text_cell(options, NULL);
    text_cell(options, NULL);
    number_cell(options, value->value);
    metric_remark(value, notes);
    const char *remark = value->reason ? value->reason : notes;
    snprintf(name, sizeof name, "%s%s%s%s%s%s%s%s%s", metric->unit, metric->unit[0] ? "  " : "", metric->name,
             metric->pmu[0] ? " [" : "", metric->pmu, metric->pmu[0] ? "]" : "", remark[0] ? " (" : "",
             remark, remark[0] ? ")" : "");
    out_csv_text(options->stream, name, options->separator);
    putc_unlocked('\n', options->stream);
}

void metric_print_csv(struct metric_report *report, const struct metric_sample *sample)
{
    char place[METRIC_PLACE_SIZE];

    metric_place_name(&(struct metric_sample){.place_kind = sample->place_kind, .place = sample->place},
                      place);
    if (report->options.stands_alone && !report->has_header)
        print_own_header(&report->options);
    report->has_header = true;
    for (size_t i = 0; i < report->count; i++)
        (report->options.stands_alone ? print_own_row : print_perf_row)(report, sample, place, i);
}
