#include "plan/request.h"

#include "metric_report.h"

#include <stdlib.h>

void plan_request_metrics(struct plan_request *request, const char *names)
{
    request->names = cli_allocated(reallocarray(request->names, request->name_count + 1, sizeof(names)));
    request->names[request->name_count++] = names;
}

int plan_request_topdown(struct plan_request *request, const char *command, const char *level)
{
    /* A bare --topdown keeps the level of an earlier --td-level. */
    return !level && request->topdown ? 0 : metric_parse_level(command, level, &request->topdown);
}

void plan_request_literal(struct plan_request *request, struct pmu_metric_setting setting)
{
    request->settings =
        cli_allocated(reallocarray(request->settings, request->setting_count + 1, sizeof(setting)));
    request->settings[request->setting_count++] = setting;
}

int plan_request_setting(struct plan_request *request, const char *command, char *setting)
{
    struct pmu_metric_setting parsed;
    int status = metric_parse_setting(command, setting, &parsed);

    if (status == 0)
        plan_request_literal(request, parsed);
    return status;
}

bool plan_request_has_metrics(const struct plan_request *request)
{
    return request->name_count || request->topdown;
}

void plan_request_free(struct plan_request *request)
{
    free(request->names);
    free(request->settings);
}

static bool *find_needed(const struct pmu_metrics *metrics)
{
    bool *is_needed = cli_allocated(calloc(pmu_metrics_event_count(metrics) + 1, sizeof(*is_needed)));
    const struct pmu_metric *metric;

    for (size_t i = 0; (metric = pmu_metrics_get(metrics, i)); i++) {
        for (size_t j = 0; !metric->unavailable && j < metric->event_count; j++)
            is_needed[metric->events[j]] = true;
    }
    return is_needed;
}

int plan_make(struct plan_result *result, struct pmu_machine *machine, const struct plan_request *request,
              enum pmu_metric_target target, struct pmu_plan_options options)
{
    const struct pmu_metrics_options selection = {
        .size = sizeof(selection),
        .names = request->names,
        .name_count = request->name_count,
        .topdown = request->topdown,
        .target = target,
        .settings = request->settings,
        .setting_count = request->setting_count,
    };
    struct pmu_error error;

    *result = (struct plan_result){0};
    if (plan_request_has_metrics(request)) {
        if (pmu_metrics_select(machine, &selection, &result->metrics, &error) != 0)
            return cli_report(&error, NULL);
        result->is_needed = find_needed(result->metrics);
    }
    options.size = sizeof(options);
    options.metrics = result->metrics;
    options.per_task = target == PMU_METRIC_TASK;
    options.trial = pmu_machine_kind(machine) == PMU_MACHINE_LIVE ? plan_try_group : NULL;
    return pmu_plan_make(machine, &options, &result->plan, &error) == 0 ? 0 : cli_report(&error, NULL);
}

void plan_result_free(struct plan_result *result)
{
    pmu_plan_free(result->plan);
    pmu_metrics_free(result->metrics);
    free(result->is_needed);
}

void plan_describe_note(const struct pmu_plan_note *note, char text[PLAN_NOTE_SIZE])
{
    if (note->kind == PMU_PLAN_NOTE_SEVERAL)
        snprintf(text, PLAN_NOTE_SIZE, "%s needs more than one group: %s", note->pmu, note->text);
    else if (note->kind == PMU_PLAN_NOTE_SPLIT)
        snprintf(text, PLAN_NOTE_SIZE, "%s may span groups: %s", note->subject, note->text);
    else if (note->kind == PMU_PLAN_NOTE_BROKEN)
        snprintf(text, PLAN_NOTE_SIZE, "the group of %s does not fit on %s: %s", note->subject, note->pmu,
                 note->text);
    else if (note->kind == PMU_PLAN_NOTE_UNCOUNTABLE)
        snprintf(text, PLAN_NOTE_SIZE, "%s cannot be counted on %s: %s", note->subject, note->pmu,
                 note->text);
    else if (note->kind == PMU_PLAN_NOTE_UNAVAILABLE)
        snprintf(text, PLAN_NOTE_SIZE, "%s is left out on %s: %s", note->subject, note->pmu, note->text);
    else
        snprintf(text, PLAN_NOTE_SIZE, "%s: %s", note->pmu, note->text);
}

bool plan_note_is_failure(const struct pmu_plan_note *note)
{
    return note->kind == PMU_PLAN_NOTE_BROKEN || note->kind == PMU_PLAN_NOTE_UNAVAILABLE ||
           note->left_out.typed_event != PMU_METRIC_NONE;
}

bool plan_note_is_repeat(const struct pmu_plan_note *note)
{
    return note->kind == PMU_PLAN_NOTE_UNCOUNTABLE && !plan_note_is_failure(note);
}

void plan_report_unavailable(const struct pmu_metrics *metrics)
{
    const struct pmu_metric *metric;

    for (size_t i = 0; (metric = pmu_metrics_get(metrics, i)); i++) {
        if (metric->unavailable)
            cli_note("%s is left out%s%s: %s", metric->name, *metric->pmu ? " on " : "", metric->pmu,
                     metric->unavailable);
    }
}

bool plan_has_available(const struct plan_result *result)
{
    bool *is_left_out = cli_allocated(calloc(pmu_metrics_count(result->metrics) + 1, sizeof(*is_left_out)));
    const struct pmu_plan_note *note;
    const struct pmu_metric *metric;
    bool found = false;

    for (size_t i = 0; (note = pmu_plan_note(result->plan, i)); i++) {
        if (note->kind == PMU_PLAN_NOTE_UNAVAILABLE)
            is_left_out[note->metric] = true;
    }
    for (size_t i = 0; !found && (metric = pmu_metrics_get(result->metrics, i)); i++)
        found = !metric->unavailable && metric->kind != PMU_METRIC_REMAINDER && !is_left_out[i];
    free(is_left_out);
    return found;
}

const char *plan_kind_of_core(struct pmu_machine *machine, const struct pmu_event *event)
{
    struct pmu_device *const *cores;
    size_t count;

    if (pmu_machine_core_devices(machine, &cores, &count, NULL) != 0 || count < 2)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        if (cores[i] == event->device)
            return pmu_device_name(event->device);
    }
    return NULL;
}
