/* Sorts the events to plan by PMU, and notes which of them would like to share a group. */
#include "base/index.h"
#include "base/text.h"
#include "plan/planner.h"
#include "plan/rules.h"

#include <stdlib.h>

/* Where an event is: which of which lane's events; or for a PMU, which box. */
struct place {
    uint32_t lane, index;
};

struct box {
    struct pmu_device *device;
    struct place place;
};

struct range {
    size_t first, count;
    bool is_encoded;
};

struct collector {
    struct pk_planner *planner;
    PK_VECTOR(struct box) boxes;
    struct pk_index box_index;
    PK_VECTOR(struct place) events;
    struct pk_index event_index;
    struct range *encoded; /* for each metric event, its part of pk_planner.metric_events */
    struct place *places;  /* for each of pk_planner.metric_events */
    size_t serial;
};

static bool is_uncore(struct pmu_device *device)
{
    const struct pmu_device_info *info;

    return device && pmu_device_info(device, &info, NULL) == 0 && !(info->flags & PMU_DEVICE_CORE);
}

static bool are_boxes_of_one_pmu(const struct pmu_event *a, const struct pmu_event *b)
{
    return a->item == b->item && a->attr.perf.config == b->attr.perf.config && is_uncore(a->device) &&
           is_uncore(b->device) && pk_rules_alike(a->device, b->device);
}

static struct box *find_box(struct collector *collector, struct pmu_device *device)
{
    uintptr_t address = (uintptr_t)device;

    PK_FOR_EACH_MATCH(at, &collector->box_index, pk_hash_bytes(&address, sizeof(address))) {
        if (at < collector->boxes.count && collector->boxes.items[at].device == device)
            return &collector->boxes.items[at];
    }
    return NULL;
}

/* A PMU joins the lane of the first one that the same name led to, if they are alike. */
static struct box *add_box(struct collector *collector, const struct pmu_event *event,
                           const struct pmu_event *first)
{
    struct pk_planner *planner = collector->planner;
    struct box box = {.device = event->device, .place.lane = (uint32_t)planner->lanes.count};
    const struct box *sibling = first ? find_box(collector, first->device) : NULL;
    uintptr_t address = (uintptr_t)event->device;

    if (sibling && are_boxes_of_one_pmu(event, first))
        box.place.lane = sibling->place.lane;
    else if (!pk_push(&planner->lanes, (struct pk_lane){.device = event->device}))
        return NULL;

    struct pk_lane *lane = &planner->lanes.items[box.place.lane];

    box.place.index = (uint32_t)lane->boxes.count;
    if (!pk_push(&lane->boxes, event->device ? pmu_device_name(event->device) : "cpu") ||
        !pk_index_add(&collector->box_index, pk_hash_bytes(&address, sizeof(address)),
                      collector->boxes.count) ||
        !pk_push(&collector->boxes, box))
        return NULL;
    return &collector->boxes.items[collector->boxes.count - 1];
}

/* The same but for the PMU's type, which is the first word's other half. */
static bool is_same_event(const struct pmu_event *a, const struct pmu_event *b)
{
    return memcmp(a->attr.words + 1, b->attr.words + 1, sizeof(a->attr) - sizeof(a->attr.words[0])) == 0 &&
           pk_compare_names(a->label, b->label) == 0 && pk_compare_names(a->spec, b->spec) == 0;
}

static bool add_copy(struct pk_lane *lane, struct pk_lane_event *owner, const struct pmu_event *event,
                     uint32_t box)
{
    if (!pk_push(&lane->copies, (struct pk_lane_copy){event, box, owner->last_copy}))
        return false;
    owner->last_copy = (uint32_t)lane->copies.count - 1;
    return true;
}

bool pk_lane_add_event(struct pk_lane *lane, const struct pmu_event *event, uint32_t box)
{
    struct pk_lane_event added = {
        .event = event,
        .metric_event = PMU_METRIC_NONE,
        .typed_event = PMU_METRIC_NONE,
        .last_copy = PK_NO_EVENT,
    };

    return add_copy(lane, &added, event, box) && pk_push(&lane->events, added);
}

/* Finds the lane's event that this is a repeat or a further box of, or else makes one. */
static bool add_event(struct collector *collector, const struct pmu_event *event,
                      const struct pmu_event *first, bool is_typed, struct place *place)
{
    struct box *box = find_box(collector, event->device);

    if (!box)
        box = add_box(collector, event, first);
    if (!box)
        return false;

    struct pk_lane *lane = &collector->planner->lanes.items[box->place.lane];
    const uint64_t key[] = {box->place.lane, event->attr.perf.config, event->attr.perf.config1,
                            event->attr.perf.config2, pk_hash_name(pk_span_of(event->label))};
    uint32_t hash = pk_hash_bytes(key, sizeof(key));

    PK_FOR_EACH_MATCH(at, &collector->event_index, hash) {
        *place = collector->events.items[at];
        if (place->lane != box->place.lane || !is_same_event(lane->events.items[place->index].event, event))
            continue;

        struct pk_lane_event *known = &lane->events.items[place->index];
        bool is_same_list = is_typed == (known->metric_event == PMU_METRIC_NONE);

        if (!is_same_list || known->event->item != event->item || known->event->device == event->device)
            return true;
        return add_copy(lane, known, event, box->place.index);
    }
    *place = (struct place){box->place.lane, (uint32_t)lane->events.count};
    return pk_lane_add_event(lane, event, box->place.index) &&
           pk_index_add(&collector->event_index, hash, collector->events.count) &&
           pk_push(&collector->events, *place);
}

/* Adds an event to its lane's latest request, if that is `request`, or else starts one. */
static bool add_to_request(struct pk_planner *planner, const struct pk_request *request, struct place place)
{
    struct pk_lane *lane = &planner->lanes.items[place.lane];

    if (!lane->requests.count || lane->requests.items[lane->requests.count - 1].serial != request->serial) {
        if (!pk_push(&lane->requests, *request))
            return false;
        lane->requests.items[lane->requests.count - 1].first = lane->requested.count;
    } else if (lane->requested.items[lane->requested.count - 1] == place.index) {
        return true;
    }
    lane->requests.items[lane->requests.count - 1].count++;
    return pk_push(&lane->requested, place.index);
}

/* The encoder puts slots before a top-down event; the rules bring it back wherever a group needs it. */
static bool is_implied(const struct pmu_event *event)
{
    return event->flags & PMU_EVENT_IMPLIED;
}

static struct pk_lane_event *event_at(struct pk_planner *planner, struct place place)
{
    return &planner->lanes.items[place.lane].events.items[place.index];
}

static int collect_typed(struct collector *collector, const struct pmu_events *events)
{
    size_t count = pmu_events_count(events);
    unsigned item_count = 0;

    for (size_t i = 0; i < count; i++) {
        if (pmu_events_get(events, i)->item >= item_count)
            item_count = pmu_events_get(events, i)->item + 1;
    }

    /* For each item, the index plus one of its first event. */
    size_t *firsts = pk_arena_new(&collector->planner->arena, size_t, item_count + 1);

    for (size_t i = 0; firsts && i < count; i++) {
        const struct pmu_event *event = pmu_events_get(events, i);
        const struct pmu_event *leader =
            event->leader < 0 ? event : pmu_events_get(events, (size_t)event->leader);
        const struct pk_request request = {
            .subject = leader->label,
            .metric = PMU_METRIC_NONE,
            .if_split = (event->flags & PMU_EVENT_WEAK_GROUP) ? PMU_PLAN_NOTE_SPLIT : PMU_PLAN_NOTE_BROKEN,
            .serial = collector->serial + 1 + leader->item,
        };
        struct place place;

        if (is_implied(event))
            continue;
        if (!add_event(collector, event, pmu_events_get(events, firsts[event->item] - 1), true, &place) ||
            !add_to_request(collector->planner, &request, place))
            return pk_fail_memory(collector->planner->error);
        if (event_at(collector->planner, place)->typed_event == PMU_METRIC_NONE)
            event_at(collector->planner, place)->typed_event = i;
        if (!firsts[event->item])
            firsts[event->item] = i + 1;
    }
    return firsts ? 0 : pk_fail_memory(collector->planner->error);
}

/* A tree marks the nodes that are over their thresholds, so it needs their events too. */
static size_t threshold_count(const struct pmu_metric *metric)
{
    return metric->kind == PMU_METRIC_PLAIN ? 0 : metric->threshold_event_count;
}

static int encode(struct collector *collector, size_t index)
{
    struct pk_planner *planner = collector->planner;
    const struct pmu_metric_event *event = pmu_metrics_event(planner->options.metrics, index);
    struct range *range = &collector->encoded[index];

    if (range->is_encoded || event->is_time || event->unavailable)
        return 0;
    range->is_encoded = true;
    range->first = pmu_events_count(planner->metric_events);
    PK_TRY(pmu_events_add(planner->metric_events, event->spec, planner->error));
    range->count = pmu_events_count(planner->metric_events) - range->first;
    return 0;
}

/* All encoding comes first, as it moves the events that lanes point to. */
static int encode_metrics(struct collector *collector, const struct pmu_metrics *metrics)
{
    const struct pmu_metric *metric;

    for (size_t i = 0; (metric = pmu_metrics_get(metrics, i)); i++) {
        for (size_t j = 0; !metric->unavailable && j < metric->event_count; j++)
            PK_TRY(encode(collector, metric->events[j]));
        for (size_t j = 0; !metric->unavailable && j < threshold_count(metric); j++)
            PK_TRY(encode(collector, metric->threshold_events[j]));
    }
    for (size_t i = 0; i < pmu_metrics_event_count(metrics); i++) {
        if (pmu_metrics_event(metrics, i)->in_every_group &&
            pmu_events_count(collector->planner->metric_events))
            PK_TRY(encode(collector, i));
    }
    return 0;
}

static bool add_metric_event(struct collector *collector, size_t index)
{
    struct pk_planner *planner = collector->planner;
    const struct range *range = &collector->encoded[index];
    const struct pmu_event *first = NULL;
    struct place home = {0};

    for (size_t i = range->first; i < range->first + range->count; i++) {
        const struct pmu_event *event = pmu_events_get(planner->metric_events, i);
        struct place *place = &collector->places[i];

        if (is_implied(event))
            continue;
        if (!add_event(collector, event, first, false, place))
            return false;
        if (!first) {
            first = event;
            home = *place;
        }

        struct pk_lane_event *added = event_at(planner, *place);

        added->metric_event = index;
        added->in_every_group = pmu_metrics_event(planner->options.metrics, index)->in_every_group;
        if (place->lane != home.lane || place->index != home.index)
            added->is_spread = event_at(planner, home)->is_spread = true;
    }
    return true;
}

static bool request_event(struct collector *collector, const struct pk_request *request, size_t index)
{
    const struct range *range = &collector->encoded[index];

    for (size_t i = range->first; i < range->first + range->count; i++) {
        if (!is_implied(pmu_events_get(collector->planner->metric_events, i)) &&
            !add_to_request(collector->planner, request, collector->places[i]))
            return false;
    }
    return true;
}

static bool request_alone(struct collector *collector, size_t index)
{
    const struct pk_request request = {
        .subject = "", .metric = PMU_METRIC_NONE, .serial = ++collector->serial};

    return request_event(collector, &request, index);
}

static const char *vendor_split(const struct pmu_metric *metric, const struct pmu_plan_summary *summary)
{
    if (metric->grouping == PMU_METRIC_NO_GROUP)
        return "its definition says not to group its events";
    if (metric->grouping == PMU_METRIC_NO_GROUP_NMI && summary->nmi_watchdog)
        return "its definition says not to group its events while the NMI watchdog is on";
    if (metric->grouping == PMU_METRIC_NO_GROUP_SMT && summary->smt_on)
        return "its definition says not to group its events while SMT is on";
    return NULL;
}

static bool request_metric(struct collector *collector, const struct pmu_metric *metric, size_t index)
{
    const struct pk_request request = {
        .subject = metric->name,
        .metric = index,
        .if_split = PMU_PLAN_NOTE_SPLIT,
        .vendor_split = vendor_split(metric, &collector->planner->plan->summary),
        .serial = ++collector->serial,
    };
    bool added = true;

    for (size_t i = 0; added && i < metric->event_count; i++)
        added = request_event(collector, &request, metric->events[i]);
    for (size_t i = 0; added && i < threshold_count(metric); i++)
        added = request_alone(collector, metric->threshold_events[i]);
    return added;
}

static int collect_metrics(struct collector *collector, const struct pmu_metrics *metrics)
{
    struct pk_planner *planner = collector->planner;
    size_t event_count = pmu_metrics_event_count(metrics);
    const struct pmu_metric *metric;

    collector->encoded = pk_arena_new(&planner->arena, struct range, event_count + 1);
    if (!collector->encoded)
        return pk_fail_memory(planner->error);
    PK_TRY(pmu_events_new(planner->machine, &planner->metric_events, planner->error));
    PK_TRY(encode_metrics(collector, metrics));
    collector->places =
        pk_arena_new(&planner->arena, struct place, pmu_events_count(planner->metric_events) + 1);

    bool added = collector->places != NULL;

    for (size_t i = 0; added && i < event_count; i++)
        added = add_metric_event(collector, i);
    for (size_t i = 0; added && (metric = pmu_metrics_get(metrics, i)); i++)
        added = metric->unavailable || request_metric(collector, metric, i);
    for (size_t i = 0; added && i < event_count; i++)
        added = !pmu_metrics_event(metrics, i)->in_every_group || request_alone(collector, i);
    return added ? 0 : pk_fail_memory(planner->error);
}

int pk_collect(struct pk_planner *planner)
{
    struct collector collector = {.planner = planner};
    int status = planner->options.metrics ? collect_metrics(&collector, planner->options.metrics) : 0;

    if (status == 0 && planner->options.events)
        status = collect_typed(&collector, planner->options.events);
    free(collector.boxes.items);
    free(collector.events.items);
    pk_index_free(&collector.box_index);
    pk_index_free(&collector.event_index);
    return status;
}
