/* What `plan` and `stat` share: choosing metrics, planning them, and asking the kernel about the plan. */
#ifndef CLI_PLAN_REQUEST_H
#define CLI_PLAN_REQUEST_H

#include "cli.h"

/* The metrics that options ask for. Zero it to start. */
struct plan_request {
    const char **names; /* from -M */
    size_t name_count;
    struct pmu_metric_setting *settings; /* from --set */
    size_t setting_count;
    unsigned topdown;
};

void plan_request_metrics(struct plan_request *request, const char *names);
void plan_request_literal(struct plan_request *request, struct pmu_metric_setting setting);

/* Each takes an option's argument, and returns 0 or reports wrong usage and returns its exit status. */
int plan_request_topdown(struct plan_request *request, const char *command, const char *level);
int plan_request_setting(struct plan_request *request, const char *command, char *setting);

bool plan_request_has_metrics(const struct plan_request *request);
void plan_request_free(struct plan_request *request);

struct plan_result {
    struct pmu_metrics *metrics; /* NULL if none were asked for */
    struct pmu_plan *plan;
    bool *is_needed; /* for each of the metrics' events, whether an available metric reads it */
};

/*
 * Plans the request's metrics and the options' events; on a live machine the kernel confirms the groups.
 * Returns 0 or an exit status. Free the result in any case, before the machine.
 */
int plan_make(struct plan_result *result, struct pmu_machine *machine, const struct plan_request *request,
              enum pmu_metric_target target, struct pmu_plan_options options);
void plan_result_free(struct plan_result *result);

#define PLAN_NOTE_SIZE 2048

void plan_describe_note(const struct pmu_plan_note *note, char text[PLAN_NOTE_SIZE]);

/* Whether the note says that something asked for is not in the plan as asked. */
bool plan_note_is_failure(const struct pmu_plan_note *note);

/* Whether it is about an event that only metrics wanted, which have notes of their own. */
bool plan_note_is_repeat(const struct pmu_plan_note *note);

/* Says why each unavailable metric is left out. */
void plan_report_unavailable(const struct pmu_metrics *metrics);

/* Whether any of the result's metrics can be counted. */
bool plan_has_available(const struct plan_result *result);

/* The event's PMU, if that is one of several kinds of core, which a bare name would all mean; else NULL. */
const char *plan_kind_of_core(struct pmu_machine *machine, const struct pmu_event *event);

pmu_plan_trial plan_try_group;

/* Writes the plan as one argument for `perf stat -e`. */
void plan_print_for_perf(const struct plan_result *result);

#endif
