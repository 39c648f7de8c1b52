/* Evaluates each sample, and hands it to the writers that the options choose. */
#include "internal.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

int metric_report_open(const struct pmu_metrics *metrics, const struct metric_report_options *options,
                       struct metric_report **report, struct pmu_error *error)
{
    struct metric_report *made = cli_allocated(calloc(1, sizeof *made));

    made->metrics = metrics;
    made->count = pmu_metrics_count(metrics);
    made->options = *options;
    if (!options->json && !options->separator)
        made->text = metric_text_new(made);
    if (options->html || options->adds_up)
        made->totals = metric_totals_new(metrics);
    int status = pmu_evaluator_new(metrics, &made->evaluator, error);
    if (!status && options->html)
        status = pmu_output_open(options->html, 0666, &made->page, error);
    if (status)
        metric_report_free(made);
    *report = status ? NULL : made;
    return status;
}

void metric_report_free(struct metric_report *report)
{
    if (!report)
        return;
    pmu_output_abandon(report->page);
    metric_totals_free(report->totals);
    metric_text_free(report->text);
    pmu_evaluator_free(report->evaluator);
    free(report);
}

static int print_sample(struct metric_report *report, const struct metric_sample *sample,
                        struct pmu_error *error)
{
    int status = pmu_evaluator_run(report->evaluator, sample->counts, sample->count, error);
    if (status)
        return status;
    for (size_t i = 0; i < report->count && !report->has_value; i++)
        report->has_value = !pmu_evaluator_value(report->evaluator, i)->reason;
    if (report->options.json)
        metric_print_json(report, sample);
    else if (report->options.separator)
        metric_print_csv(report, sample);
    else
        metric_print_text(report, sample);
    return 0;
}

int metric_report_add(struct metric_report *report, const struct metric_sample *sample,
                      struct pmu_error *error)
{
    if (report->totals)
        metric_totals_add(report->totals, sample);
    return report->options.adds_up ? 0 : print_sample(report, sample, error);
}

static int print_totals(struct metric_report *report, struct pmu_error *error)
{
    const struct metric_series *series;
    int status = 0;

    for (size_t i = 0; !status && (series = metric_totals_series(report->totals, i)); i++) {
        struct metric_sample sample = metric_totals_sample(report->totals, series, &series->whole);
        if (!series->place)
            status = print_sample(report, &sample, error);
    }
    return status;
}

int metric_report_finish(struct metric_report *report, struct pmu_error *error)
{
    int status = report->options.adds_up ? print_totals(report, error) : 0;

    if (report->text)
        metric_print_legend(report);
    /* A page with nothing on it must not replace an earlier one. */
    if (status || !report->page || !report->has_value)
        return status;
    status = metric_write_page(report, pmu_output_stream(report->page), error);
    if (status)
        return status;
    status = pmu_output_commit(report->page, error);
    report->page = NULL;
    return status;
}

bool metric_report_has_value(const struct metric_report *report)
{
    return report->has_value;
}

void metric_remark(const struct pmu_metric_value *value, char remark[METRIC_REMARK_SIZE])
{
    static const struct {
        unsigned flag;
        const char *words;
    } known[] = {{PMU_METRIC_ESTIMATE, "estimate"},
                 {PMU_METRIC_USER_ONLY, "user space only"},
                 {PMU_METRIC_KERNEL_ONLY, "kernel only"},
                 {PMU_METRIC_MIXED_GROUPS, "counted apart"}};
    char *end = remark;

    *end = '\0';
    if (value->running < 1) {
        double percent = metric_percent_running(value->running);
        end += sprintf(end, "ran %.*f%% of the time", percent < 1 || percent > 99 ? 2 : 0, percent);
    }
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (value->flags & known[i].flag)
            end = stpcpy(stpcpy(end, end > remark ? ", " : ""), known[i].words);
}

void metric_place_name(const struct metric_sample *sample, char name[METRIC_PLACE_SIZE])
{
    bool is_cpu = sample->place_kind && strcmp(sample->place_kind, "cpu") == 0;

    snprintf(name, METRIC_PLACE_SIZE, "%s%s%s%s", is_cpu ? "CPU" : "",
             sample->place_kind ? sample->place : "", sample->place_kind && sample->cgroup ? " " : "",
             sample->cgroup ? sample->cgroup : "");
}

double metric_percent_running(double running)
{
    if (running >= 1)
        return 100;
    unsigned hundredths = running > 0 ? (unsigned)(running * 10000 + 0.5) : 0;
    return (hundredths < 10000 ? hundredths : 9999) / 100.0;
}

int metric_parse_level(const char *command, const char *text, unsigned *level)
{
    const unsigned default_level = 2;
    char *end;

    if (!text || strcasecmp(text, "all") == 0) {
        *level = text ? PMU_TOPDOWN_ALL : default_level;
        return 0;
    }
    long number = strtol(text, &end, 10);
    if (*end || number <= 0)
        return cli_usage_error(command, "--topdown takes a level from 1 up, or `all`, not '%s'", text);
    *level = number < PMU_TOPDOWN_ALL ? (unsigned)number : PMU_TOPDOWN_ALL;
    return 0;
}

int metric_parse_setting(const char *command, char *text, struct pmu_metric_setting *setting)
{
    char *name = text + (text[0] == '#'), *sign = strrchr(name, '='), *end = NULL;

    *setting = (struct pmu_metric_setting){name, sign && sign != name ? strtod(sign + 1, &end) : 0};
    if (!end || *end || end == sign + 1 || !isfinite(setting->value))
        return cli_usage_error(command, "--set takes NAME=NUMBER, not '%s'", text);
    *sign = '\0';
    return 0;
}
