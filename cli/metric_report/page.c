/* The HTML page: page.html, which draws itself from the JSON that is put into it here. */
#include "internal.h"

#include <stdlib.h>

enum {
    DIGITS = 7 /* more than the page shows */
};

static const char *const page_lines[] = {
#include "metric_page.inc"
};

static void write_metrics(const struct metric_report *report, struct out_json *json)
{
    static const char *const kinds[] = {[PMU_METRIC_PLAIN] = "plain",
                                        [PMU_METRIC_ROOT] = "root",
                                        [PMU_METRIC_NODE] = "node",
                                        [PMU_METRIC_REMAINDER] = "remainder"};

    out_json_open(json, "metrics", '[');
    for (size_t i = 0; i < report->count; i++) {
        const struct pmu_metric *metric = pmu_metrics_get(report->metrics, i);
        out_json_open(json, NULL, '{');
        out_json_string(json, "label", metric->label);
        out_json_string(json, "kind", kinds[metric->kind]);
        if (metric->parent != PMU_METRIC_NONE)
            out_json_unsigned(json, "parent", metric->parent);
        out_json_bool(json, "isUseful", metric->is_useful);
        out_json_string(json, "pmu", metric->pmu);
        out_json_string(json, "unit", metric->unit);
        out_json_string(json, "description",
                        metric->long_description[0] ? metric->long_description : metric->description);
        out_json_string(json, "expression", metric->expression);
        out_json_string(json, "threshold", metric->threshold);
        out_json_close(json, '}');
    }
    out_json_close(json, ']');
}

/* For each metric [value, share, is over, remark], where a reason takes the remark's place. */
static int write_sum(const struct metric_report *report, const struct metric_series *series,
                     const struct metric_sum *sum, struct out_json *json, struct pmu_error *error)
{
    struct metric_sample sample = metric_totals_sample(report->totals, series, sum);
    int status = pmu_evaluator_run(report->evaluator, sample.counts, sample.count, error);

    out_json_open(json, "values", '[');
    for (size_t i = 0; i < report->count; i++) {
        const struct pmu_metric_value *value = pmu_evaluator_value(report->evaluator, i);
        char remark[METRIC_REMARK_SIZE];
        metric_remark(value, remark);
        out_json_open(json, NULL, '[');
        out_json_rounded(json, NULL, value->value, DIGITS);
        out_json_rounded(json, NULL, value->share, DIGITS);
        out_json_unsigned(json, NULL, (value->flags & PMU_METRIC_OVER) != 0);
        if (value->reason || remark[0])
            out_json_string(json, NULL, value->reason ? value->reason : remark);
        out_json_close(json, ']');
    }
    out_json_close(json, ']');
    return status;
}

static int write_series(const struct metric_report *report, const struct metric_series *series,
                        struct out_json *json, struct pmu_error *error)
{
    char name[METRIC_PLACE_SIZE];

    metric_place_name(&(struct metric_sample){.place_kind = series->place_kind,
                                              .place = series->place,
                                              .cgroup = series->cgroup},
                      name);
    out_json_open(json, NULL, '{');
    out_json_string(json, "name", name);
    int status = write_sum(report, series, &series->whole, json, error);
    out_json_open(json, "steps", '[');
    for (size_t i = 0; i < series->step_count && !status; i++) {
        if (!series->steps[i].count)
            continue;
        out_json_open(json, NULL, '{');
        out_json_number(json, "end", series->steps[i].end);
        status = write_sum(report, series, &series->steps[i], json, error);
        out_json_close(json, '}');
    }
    out_json_close(json, ']');
    out_json_close(json, '}');
    return status;
}

/* A '<' can only be inside a string, and escaped it cannot end the script element. */
static ssize_t write_escaped(void *stream, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '<')
            fputs_unlocked("\\u003c", stream);
        else
            putc_unlocked(bytes[i], stream);
    }
    return (ssize_t)size;
}

static int write_data(const struct metric_report *report, FILE *stream, struct pmu_error *error)
{
    FILE *escaped = cli_allocated(fopencookie(stream, "w", (cookie_io_functions_t){.write = write_escaped}));
    struct out_json json = out_json_begin(escaped);
    const struct metric_series *series;
    int status = 0;

    out_json_string(&json, "title", report->options.title);
    out_json_string(&json, "cpu", report->options.cpu);
    out_json_unsigned(&json, "intervals", metric_totals_intervals(report->totals));
    write_metrics(report, &json);
    out_json_open(&json, "series", '[');
    for (size_t i = 0; !status && (series = metric_totals_series(report->totals, i)); i++)
        status = write_series(report, series, &json, error);
    out_json_close(&json, ']');
    out_json_end(&json);
    fclose(escaped);
    return status;
}

int metric_write_page(const struct metric_report *report, FILE *stream, struct pmu_error *error)
{
    int status = 0;

    for (size_t i = 0; i < sizeof page_lines / sizeof *page_lines && !status; i++) {
        if (strcmp(page_lines[i], "@DATA@\n") == 0)
            status = write_data(report, stream, error);
        else
            fputs(page_lines[i], stream);
    }
    return status;
}
