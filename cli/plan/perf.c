/* A plan in perf's event syntax. */
#include "output.h"
#include "plan/request.h"

#include <stdlib.h>
#include <string.h>

#define INTEL_SLOTS 0x400

struct writer {
    const struct pmu_plan *plan;
    const char *separator;
    bool guards_slots;
};

/* From the attr, as the event's and its group's may both have been typed, and :D belongs to the new group. */
static void put_modifiers(const struct pmu_event *event, const char *prefix)
{
    const struct perf_event_attr *attr = &event->attr.perf;
    bool has_levels = attr->exclude_user || attr->exclude_kernel || attr->exclude_hv;
    bool is_max = event->flags & PMU_EVENT_MAX_PRECISE;
    const struct {
        char letter;
        bool is_set;
    } modifiers[] = {
        {'u', has_levels && !attr->exclude_user},
        {'k', has_levels && !attr->exclude_kernel},
        {'h', has_levels && !attr->exclude_hv},
        {'G', attr->exclude_host},
        {'H', attr->exclude_guest},
        {'I', attr->exclude_idle},
        {'P', is_max},
        {'p', !is_max && attr->precise_ip > 0},
        {'p', !is_max && attr->precise_ip > 1},
        {'p', !is_max && attr->precise_ip > 2},
    };

    for (size_t i = 0; i < sizeof(modifiers) / sizeof(modifiers[0]); i++) {
        if (modifiers[i].is_set) {
            printf("%s%c", prefix, modifiers[i].letter);
            prefix = "";
        }
    }
}

static void put_counted(const struct writer *writer, const struct pmu_event *event)
{
    const char *spec = event->spec;
    const char *slash = strchr(spec, '/');
    const char *end = slash ? strrchr(spec, '/') : strchrnul(spec, ':');
    const char *core = plan_kind_of_core(pmu_events_machine(pmu_plan_events(writer->plan)), event);

    if (core) {
        out_text(stdout, core);
        putchar('/');
    }
    out_span(stdout, core && slash ? slash + 1 : spec, end);
    if (core || slash)
        putchar('/');
    put_modifiers(event, core || slash ? "" : ":");
}

/* The colons and slashes of tracepoints and breakpoints are their own. */
static void put_event(struct writer *writer, const struct pmu_event *event)
{
    uint32_t type = event->attr.perf.type;

    fputs(writer->separator, stdout);
    writer->separator = ",";
    if (type != PERF_TYPE_TRACEPOINT && type != PERF_TYPE_BREAKPOINT) {
        put_counted(writer, event);
        return;
    }
    out_text(stdout, (event->flags & PMU_EVENT_NAMED) ? event->spec : event->label);
}

static size_t count_slots(const struct pmu_events *events, size_t first, size_t end)
{
    size_t count = 0;

    for (size_t i = first; i < end; i++) {
        const struct perf_event_attr *attr = &pmu_events_get(events, i)->attr.perf;

        count += attr->type == PERF_TYPE_RAW && attr->config == INTEL_SLOTS;
    }
    return count;
}

/* perf makes a group for each box by itself, so each item is named once. Returns the next group's index. */
static size_t put_group(struct writer *writer, size_t index)
{
    const struct pmu_events *events = pmu_plan_events(writer->plan);
    const struct pmu_plan_group *first = pmu_plan_group(writer->plan, index);
    const struct pmu_plan_group *last = first;
    const struct perf_event_attr *leader = &pmu_events_get(events, first->first)->attr.perf;

    for (const struct pmu_plan_group *next;
         (next = pmu_plan_group(writer->plan, ++index)) && next->number == first->number;)
        last = next;

    size_t end = last->first + last->count;
    size_t span = end - first->first;
    bool *is_named = cli_allocated(calloc(span, sizeof(*is_named)));

    if (first->kind != PMU_PLAN_UNLIMITED) {
        printf("%s{", writer->separator);
        writer->separator = "";
    }
    for (size_t i = first->first; i < end; i++) {
        const struct pmu_event *event = pmu_events_get(events, i);

        /* A group's items are consecutive numbers, and fewer than its events. */
        if (!is_named[event->item % span])
            put_event(writer, event);
        is_named[event->item % span] = true;
    }
    if (first->kind != PMU_PLAN_UNLIMITED) {
        bool is_guarded = writer->guards_slots && count_slots(events, first->first, end);

        printf("}%s%s%s%s", leader->pinned || leader->exclusive || is_guarded ? ":" : "",
               leader->pinned ? "D" : "", leader->exclusive ? "e" : "", is_guarded ? "X" : "");
    }
    free(is_named);
    return index;
}

void plan_print_for_perf(const struct plan_result *result)
{
    const struct pmu_events *events = pmu_plan_events(result->plan);
    /* Without :X perf moves all slots and top-down events to one group, which the kernel then refuses. */
    struct writer writer = {result->plan, "",
                            .guards_slots = count_slots(events, 0, pmu_events_count(events)) > 1};
    const struct pmu_metric_event *event;

    for (size_t i = 0; pmu_plan_group(result->plan, i);)
        i = put_group(&writer, i);
    for (size_t i = 0; result->metrics && (event = pmu_metrics_event(result->metrics, i)); i++) {
        if (result->is_needed[i] && event->is_time) {
            fputs(writer.separator, stdout);
            out_text(stdout, event->spec);
            writer.separator = ",";
        }
    }
    if (*writer.separator)
        putchar('\n');
}
