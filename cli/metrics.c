/* pmu metrics: metrics and top-down trees from saved counts. */
#include "commands.h"
#include "metric_report.h"
#include "output.h"

#include <pmukit/saved.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char help[] =
    "Usage: pmu metrics --counts FILE [OPTIONS] [NAME...]\n"
    "\n"
    "Work out metrics from counts that perf stat or pmu stat saved with -j or -x.\n"
    "A NAME is a metric or a group. With none, show every metric that the counts allow.\n"
    "\n"
    "      --counts FILE    the counts; - is standard input\n"
    "      --topdown[=LEVEL]  draw where the cycles went, to level 2, LEVEL or `all`\n"
    "      --set NAME=VALUE   give #NAME a value, as in --set smt_on=1\n"
    "      --total          add up the file's intervals, runs and places\n"
    "      --html FILE      also write a page with the stack, the tree and a time line\n"
    "  -j, --json           one JSON object a line\n"
    "  -x SEPARATOR         CSV\n"
    "\n"
    "The CPU that counted, if it was not this one:\n" CLI_MACHINE_HELP;

struct request {
    struct pmu_machine_options machine;
    struct pmu_metrics_options selection;
    struct pmu_metric_setting *settings;
    struct metric_report_options report;
    const char *path;
};

enum {
    OPTION_COUNTS = CLI_OPTION_OWN,
    OPTION_TOPDOWN,
    OPTION_SET,
    OPTION_TOTAL,
    OPTION_HTML
};

static int take_option(struct request *request, int option, char **argv)
{
    switch (option) {
    case OPTION_COUNTS:
        if (request->path)
            return cli_usage_error("metrics", "--counts takes one file: join several with cat");
        request->path = optarg;
        return 0;
    case OPTION_TOPDOWN:
        return metric_parse_level("metrics", optarg, &request->selection.topdown);
    case OPTION_SET:
        return metric_parse_setting("metrics", optarg,
                                    &request->settings[request->selection.setting_count++]);
    case OPTION_TOTAL:
        request->report.adds_up = true;
        return 0;
    case OPTION_HTML:
        request->report.html = optarg;
        return 0;
    case 'j':
        request->report.json = true;
        return 0;
    case 'x':
        request->report.separator = strcmp(optarg, "\\t") == 0 ? "\t" : optarg;
        return optarg[0] ? 0 : cli_usage_error("metrics", "-x needs a separator");
    default:
        return cli_machine_option(&request->machine, option, optarg)
                   ? 0
                   : cli_bad_option("metrics", option, argv);
    }
}

static bool is_same_file(const char *one, const char *other)
{
    struct stat first, second;

    return stat(one, &first) == 0 && stat(other, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* Returns false, with the exit status, if there is nothing more to do. */
static bool parse_options(int argc, char **argv, struct request *request, int *status)
{
    static const struct option known[] = {
        CLI_MACHINE_OPTIONS,
        {"counts", required_argument, NULL, OPTION_COUNTS},
        {"topdown", optional_argument, NULL, OPTION_TOPDOWN},
        {"set", required_argument, NULL, OPTION_SET},
        {"total", no_argument, NULL, OPTION_TOTAL},
        {"html", required_argument, NULL, OPTION_HTML},
        {"json", no_argument, NULL, 'j'},
        {"field-separator", required_argument, NULL, 'x'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };

    for (int option; (option = getopt_long(argc, argv, ":jx:h", known, NULL)) != -1;) {
        *status = option == 'h' ? fputs(help, stdout) < 0 : take_option(request, option, argv);
        if (*status || option == 'h')
            return false;
    }
    request->selection.names = (const char *const *)argv + optind;
    request->selection.name_count = (size_t)(argc - optind);
    if (!request->path)
        *status =
            cli_usage_error("metrics", "give the saved counts with --counts FILE; `pmu stat -M` counts now");
    else if (request->report.json && request->report.separator)
        *status = cli_usage_error("metrics", "--json and -x each choose a format; give one");
    else if (request->report.html &&
             is_same_file(strcmp(request->path, "-") ? request->path : "/dev/stdin", request->report.html))
        *status = cli_usage_error("metrics", "--html would replace the counts in %s", request->report.html);
    return request->path && *status == 0;
}

static int read_counts(struct request *request, struct pmu_saved **saved)
{
    bool is_piped = strcmp(request->path, "-") == 0;
    FILE *stream = is_piped ? stdin : fopen(request->path, "re");
    struct pmu_error error;

    request->report.title = is_piped ? "standard input" : request->path;
    if (!stream)
        return cli_fail("cannot open %s: %m", request->path);
    int status = pmu_saved_read(stream, request->report.title, saved, &error);
    if (!is_piped)
        fclose(stream);
    if (status)
        return cli_report(&error, NULL);
    const struct pmu_saved_info *info = pmu_saved_info(*saved);
    if (info->skipped_lines == 1)
        cli_note("%s:%zu: skipped a line that is not a whole count", request->report.title,
                 info->first_skipped_line);
    else if (info->skipped_lines)
        cli_note("%s:%zu: skipped this line and %zu more that are not whole counts", request->report.title,
                 info->first_skipped_line, info->skipped_lines - 1);
    request->selection.counted = info->counted;
    request->selection.counted_count = info->counted_count;
    return 0;
}

/* ---- Finding the metrics that the counts allow ---- */

struct survey {
    const struct pmu_metrics *metrics;
    struct pmu_evaluator *evaluator;
    char **names; /* by metric; NULL until it has had a value */
    struct pmu_error *error;
};

static int survey_sample(const struct pmu_saved_sample *sample, void *context)
{
    struct survey *survey = context;
    const struct pmu_metric *metric;
    int status = pmu_evaluator_run(survey->evaluator, sample->counts, sample->count, survey->error);

    for (size_t i = 0; !status && (metric = pmu_metrics_get(survey->metrics, i)); i++) {
        if (survey->names[i] || !metric->event_count || pmu_evaluator_value(survey->evaluator, i)->reason)
            continue;
        /* A metric with a parameter is listed as NAME_0, NAME_1… */
        const char *suffix = strchr(metric->expression, '?') ? strrchr(metric->name, '_') : NULL;
        survey->names[i] =
            cli_allocated(strndup(metric->name, suffix ? (size_t)(suffix - metric->name) : SIZE_MAX));
    }
    return status;
}

/* Leaves `*metrics` NULL if there are none. */
static int select_allowed(struct pmu_machine *machine, struct pmu_metrics_options selection,
                          const struct pmu_saved *saved, struct pmu_metrics **metrics,
                          struct pmu_error *error)
{
    struct pmu_metrics *all;

    selection.names = (const char *const[]){"all"};
    selection.name_count = 1;
    int status = pmu_metrics_select(machine, &selection, &all, error);
    if (status)
        return status;
    struct survey survey = {all, NULL, cli_allocated(calloc(pmu_metrics_count(all), sizeof(char *))), error};
    status = pmu_evaluator_new(all, &survey.evaluator, error);
    if (!status)
        status = pmu_saved_each_sample(saved, all, survey_sample, &survey, error);
    selection.names = (const char *const *)survey.names;
    selection.name_count = 0;
    for (size_t i = 0; i < pmu_metrics_count(all); i++)
        if (survey.names[i])
            survey.names[selection.name_count++] = survey.names[i];
    if (!status && selection.name_count)
        status = pmu_metrics_select(machine, &selection, metrics, error);
    for (size_t i = 0; i < selection.name_count; i++)
        free(survey.names[i]);
    free(survey.names);
    pmu_evaluator_free(survey.evaluator);
    pmu_metrics_free(all);
    return status;
}

/* ---- Reporting ---- */

struct reporting {
    struct metric_report *report;
    struct pmu_error *error;
};

static int report_sample(const struct pmu_saved_sample *saved, void *context)
{
    const struct reporting *reporting = context;
    const struct metric_sample sample = {.is_interval = saved->is_interval,
                                         .time = saved->time,
                                         .place_kind = saved->place_kind,
                                         .place = saved->place,
                                         .cgroup = saved->cgroup,
                                         .enabled = saved->enabled,
                                         .counts = saved->counts,
                                         .count = saved->count};

    return metric_report_add(reporting->report, &sample, reporting->error);
}

static int write_report(const struct request *request, const struct pmu_metrics *metrics,
                        const struct pmu_saved *saved, bool *has_value, struct pmu_error *error)
{
    struct reporting reporting = {NULL, error};
    int status = metric_report_open(metrics, &request->report, &reporting.report, error);

    if (status)
        return status;
    status = pmu_saved_each_sample(saved, metrics, report_sample, &reporting, error);
    if (!status)
        status = metric_report_finish(reporting.report, error);
    *has_value = metric_report_has_value(reporting.report);
    metric_report_free(reporting.report);
    return status;
}

static int answer(struct request *request, struct pmu_machine *machine, const struct pmu_saved *saved)
{
    struct pmu_metrics *metrics = NULL;
    struct pmu_error error;
    bool has_value = false;

    request->report.cpu = request->machine.cpu ? request->machine.cpu : pmu_machine_cpu_id(machine);
    int status = request->selection.topdown || request->selection.name_count
                     ? pmu_metrics_select(machine, &request->selection, &metrics, &error)
                     : select_allowed(machine, request->selection, saved, &metrics, &error);
    if (metrics)
        status = write_report(request, metrics, saved, &has_value, &error);
    pmu_metrics_free(metrics);
    if (status)
        cli_report(&error, NULL);
    else if (!has_value && !request->selection.counted_count)
        return cli_fail("%s has no counts", request->report.title);
    else if (!has_value)
        cli_fail("the counts in %s give no metric a value%s", request->report.title,
                 request->report.html ? ", so no page was written" : "");
    bool may_be_other_cpu =
        status ? status == PMU_ERR_UNKNOWN_NAME || status == PMU_ERR_UNSUPPORTED : !has_value;
    if (may_be_other_cpu && pmu_machine_kind(machine) == PMU_MACHINE_LIVE)
        out_wrapped(stderr, "if they were counted on another CPU, name it with --cpu or --machine", 2, 0);
    return status || !has_value ? CLI_FAILURE : 0;
}

int cli_metrics(int argc, char **argv)
{
    struct request request = {.selection = {.size = sizeof request.selection, .target = PMU_METRIC_SAVED},
                              .settings = cli_allocated(calloc((size_t)argc, sizeof *request.settings)),
                              .report = {.stream = stdout, .stands_alone = true}};
    struct pmu_machine *machine = NULL;
    struct pmu_saved *saved = NULL;
    int status = 0;

    request.selection.settings = request.settings;
    if (parse_options(argc, argv, &request, &status) &&
        !(status = cli_open_machine(&request.machine, &machine)) && !(status = read_counts(&request, &saved)))
        status = answer(&request, machine, saved);
    pmu_saved_free(saved);
    pmu_machine_close(machine);
    free(request.settings);
    return status;
}
