/* A file's rows as the counts of a set of metrics. */
#include "saved.h"

#include <stdlib.h>

#define NONE SIZE_MAX

/* Past every group of the file. All the boxes of an event share it, which adds them up. */
#define OWN_GROUP (PMU_SAVED_MAX_EVENTS + 2)

struct binding {
    struct pmu_metric_match match;
    size_t next; /* for the same counted event */
    bool is_time;
};

/* An event of the set, in the last sample that had it. */
struct event_state {
    size_t sample, boxes_lacking;
    unsigned group;
};

struct walk {
    const struct pmu_saved *saved;
    const struct pmu_metrics *metrics;
    pmu_saved_visitor *visit;
    void *context;
    struct pmu_error *error;
    PK_VECTOR(struct binding) bindings;
    size_t *first_binding; /* by counted event */
    struct event_state *events;
    size_t sample;
    bool has_counters; /* some binding is not the duration */
    PK_VECTOR(struct pmu_metric_count) counts;
    struct pmu_metric_count duration; /* its event is NONE if the set does not read it */
    bool has_duration;
};

static int add_binding(const struct pmu_metric_match *match, void *context)
{
    struct walk *walk = context;
    struct binding added = {*match, walk->first_binding[match->counted],
                            pmu_metrics_event(walk->metrics, match->event)->is_time};

    walk->first_binding[match->counted] = walk->bindings.count;
    walk->has_counters |= match->event != walk->duration.event;
    return pk_push(&walk->bindings, added) ? 0 : pk_fail_memory(walk->error);
}

static struct pmu_metric_count count_of(const struct walk *walk, const struct pk_saved_row *row,
                                        const struct binding *binding)
{
    return (struct pmu_metric_count){
        .event = binding->match.event,
        .group = binding->match.parts > 1 || binding->match.event == walk->duration.event
                     ? OWN_GROUP
                     : walk->saved->columns.items[row->column].group,
        .flags = binding->match.flags,
        .counters = row->counters,
        .value = row->value * binding->match.factor,
        .running = row->running,
        .missing = row->value == PK_NOT_COUNTED     ? "not counted"
                   : row->value == PK_NOT_SUPPORTED ? "not supported"
                                                    : NULL,
    };
}

/* Keeps the first that has a value. */
static void offer_duration(struct walk *walk, struct pmu_metric_count duration)
{
    if (!walk->has_duration || (!duration.missing && (walk->duration.missing || walk->duration.value == 0)))
        walk->duration = duration;
    walk->has_duration = true;
}

/* perf gives it in one place only, but it holds for all. An interval's is known without it. */
static void find_duration(struct walk *walk, size_t index)
{
    const struct pmu_saved *saved = walk->saved;
    const struct pk_moment *moment = &saved->moments.items[index];
    size_t event = walk->duration.event;

    walk->has_duration = false;
    for (size_t i = moment->first_row; event != NONE && i < pk_moment_end(saved, index); i++) {
        const struct pk_saved_row *row = &saved->rows.items[i];
        for (size_t b = walk->first_binding[row->event]; b != NONE; b = walk->bindings.items[b].next)
            if (walk->bindings.items[b].match.event == event)
                offer_duration(walk, count_of(walk, row, &walk->bindings.items[b]));
    }
    if (moment->is_interval && event != NONE) {
        double seconds = moment->time - (moment->starts_run ? 0 : moment[-1].time);
        offer_duration(walk, (struct pmu_metric_count){
                                 .event = event, .group = OWN_GROUP, .value = 1e9 * seconds, .running = 1});
    }
}

static int add_counts(struct walk *walk, const struct pk_saved_row *row)
{
    for (size_t b = walk->first_binding[row->event]; b != NONE; b = walk->bindings.items[b].next) {
        const struct binding *binding = &walk->bindings.items[b];
        struct pmu_metric_count count = count_of(walk, row, binding);
        struct event_state *state = &walk->events[count.event];
        bool is_box = binding->match.parts > 1;
        if (state->sample != walk->sample)
            *state = (struct event_state){.sample = walk->sample,
                                          .boxes_lacking = is_box ? binding->match.parts : 0};
        /* Two spellings of one event in a group are one count twice, not the parts of a sum. */
        bool is_twice =
            is_box ? walk->saved->columns.items[row->column].is_repeat : state->group == count.group;
        if (count.event == walk->duration.event || is_twice)
            continue;
        state->group = count.group;
        state->boxes_lacking -= state->boxes_lacking > 0;
        if (!pk_push(&walk->counts, count))
            return pk_fail_memory(walk->error);
    }
    return 0;
}

static int visit_sample(struct walk *walk, const struct pk_moment *moment, const struct pk_saved_row *rows,
                        size_t row_count)
{
    const struct pk_saved_place *place = &walk->saved->places.items[rows->place];
    struct pmu_saved_sample sample = {.is_interval = moment->is_interval,
                                      .time = moment->time,
                                      .place_kind = place->kind,
                                      .place = place->kind ? place->name : NULL,
                                      .cgroup = place->cgroup[0] ? place->cgroup : NULL};

    walk->sample++;
    walk->counts.count = 0;
    for (const struct pk_saved_row *row = rows; row < rows + row_count; row++) {
        PK_TRY(add_counts(walk, row));
        if (row->running > 0 && row->runtime / row->running > sample.enabled &&
            walk->first_binding[row->event] != NONE &&
            !walk->bindings.items[walk->first_binding[row->event]].is_time)
            sample.enabled = (double)row->runtime / row->running;
    }
    if (!walk->counts.count && walk->has_counters && walk->saved->places.count > 1)
        return 0;
    /* A place has only its own boxes, but the whole machine must have them all. */
    for (size_t i = 0; i < walk->counts.count && !place->kind; i++)
        if (walk->events[walk->counts.items[i].event].boxes_lacking)
            walk->counts.items[i].missing = "not counted on every box";
    if (walk->has_duration && !pk_push(&walk->counts, walk->duration))
        return pk_fail_memory(walk->error);
    sample.counts = walk->counts.items;
    sample.count = walk->counts.count;
    return walk->visit(&sample, walk->context);
}

static int visit_all(struct walk *walk)
{
    const struct pmu_saved *saved = walk->saved;
    const struct pk_saved_row *rows = saved->rows.items;

    if (!saved->rows.count)
        return walk->visit(&(const struct pmu_saved_sample){0}, walk->context);
    if (!walk->first_binding || !walk->events)
        return pk_fail_memory(walk->error);
    memset(walk->first_binding, 0xff, saved->events.count * sizeof(size_t));
    for (size_t i = 0; i < pmu_metrics_event_count(walk->metrics); i++)
        if (strcmp(pmu_metrics_event(walk->metrics, i)->spec, "duration_time") == 0)
            walk->duration.event = i;
    PK_TRY(pmu_metrics_match(walk->metrics, saved->events.items, saved->events.count, add_binding, walk,
                             walk->error));
    for (size_t moment = 0; moment < saved->moments.count; moment++) {
        size_t end = pk_moment_end(saved, moment);
        find_duration(walk, moment);
        for (size_t first = saved->moments.items[moment].first_row, next = first; first < end; first = next) {
            while (next < end && rows[next].place == rows[first].place)
                next++;
            PK_TRY(visit_sample(walk, &saved->moments.items[moment], rows + first, next - first));
        }
    }
    return 0;
}

int pmu_saved_each_sample(const struct pmu_saved *saved, const struct pmu_metrics *metrics,
                          pmu_saved_visitor *visit, void *context, struct pmu_error *error)
{
    struct walk walk = {.saved = saved,
                        .metrics = metrics,
                        .visit = visit,
                        .context = context,
                        .error = error,
                        .first_binding = calloc(saved->events.count, sizeof(size_t)),
                        .events = calloc(pmu_metrics_event_count(metrics) + 1, sizeof(struct event_state)),
                        .duration.event = NONE};
    int status = visit_all(&walk);

    free(walk.first_binding);
    free(walk.events);
    free(walk.bindings.items);
    free(walk.counts.items);
    return status;
}
