/* Turning groups as they were typed into groups that the kernel takes. */
#include "event/encode.h"
#include "event/list.h"

#include <stdlib.h>

enum {
    SLOTS_CODE = 0x400,
    FILTERS = 64,
    NO_GROUP = -1
};

static bool has_name_among(const struct pmu_device *device, const char *prefixes)
{
    struct pk_span rest = pk_span_of(prefixes), prefix;
    while (device && pk_span_split(&rest, ' ', &prefix))
        if (strncmp(device->name, prefix.text, prefix.length) == 0)
            return true;
    return false;
}

/* The kernel lets these PMUs' events into any group. */
static bool joins_any_group(const struct pmu_device *device)
{
    return has_name_among(device, "software tracepoint breakpoint kprobe uprobe msr");
}

/* A trace leads other PMUs' events, which sample it or write into it. */
static bool is_trace(const struct pmu_device *device)
{
    return has_name_among(device, "intel_pt intel_bts arm_spe cs_etm hisi_ptt");
}

static bool is_tool(const struct pmu_event *event)
{
    return event->attr.perf.type == PMU_TYPE_TOOL;
}

/* The PMU whose group the software events join, or NULL for a group of their own. */
static const struct pk_member *find_host(const struct pk_member *members, size_t count)
{
    const struct pk_member *host = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct pmu_device *device = members[i].event.device;
        if (joins_any_group(device) || is_tool(&members[i].event))
            continue;
        host = host ? host : &members[i];
        /* With one kind of core they would miss the time spent on the other. */
        if (device && device->is_core && host->event.device && host->event.device->is_core &&
            host->event.device != device)
            return NULL;
    }
    return host;
}

void pk_group_by_device(struct pmu_events *events, size_t first)
{
    struct pk_member *members = events->members.items + first;
    size_t count = events->members.count - first;
    const struct pk_member *host = find_host(members, count);
    /* Each PMU's first member, plus one. Those without a place in the machine's list come last. */
    enum {
        SOFTWARE = PK_MAX_DEVICES,
        TOOL,
        NO_DEVICE,
        PLACES
    };
    uint32_t leaders[PLACES] = {0};
    for (size_t i = 0; i < count; i++) {
        const struct pmu_event *event = &members[i].event;
        if (is_trace(members[0].event.device) || (event->flags & PMU_EVENT_KEEP_GROUP))
            event = &members[0].event;
        if (joins_any_group(event->device) && host)
            event = &host->event;
        size_t place = joins_any_group(event->device) ? SOFTWARE
                       : is_tool(event)               ? TOOL
                       : event->device                ? event->device->index
                                                      : NO_DEVICE;
        if (!leaders[place])
            leaders[place] = (uint32_t)i + 1;
        members[i].group = first + leaders[place] - 1;
    }
}

/*
 * From Ice Lake on, Intel's topdown-* events are fractions of `slots`, read from one register. The kernel
 * takes them only in a group that slots leads.
 */
static bool has_slots(const struct pmu_event *event)
{
    return event->device && event->device->is_core && pk_device_list_aliases(event->device, NULL) == 0 &&
           pk_device_alias(event->device, pk_span_of("slots"));
}

bool pk_needs_slots(const struct pmu_event *event)
{
    const struct perf_event_attr *attr = &event->attr.perf;
    return attr->type == PERF_TYPE_RAW && (attr->config & 0xfffff8ff) == 0x8000 && !attr->config1 &&
           !(event->flags & PMU_EVENT_KEEP_GROUP) && has_slots(event);
}

static bool is_slots(const struct pmu_event *event)
{
    return event->attr.perf.type == PERF_TYPE_RAW && event->attr.perf.config == SLOTS_CODE;
}

/* The fractions count under their leader's privilege levels, so only those that agree may share one. */
static unsigned filter_of(const struct pmu_event *event)
{
    const struct perf_event_attr *attr = &event->attr.perf;
    return (unsigned)(attr->exclude_user | attr->exclude_kernel << 1 | attr->exclude_hv << 2 |
                      attr->exclude_idle << 3 | attr->exclude_host << 4 | attr->exclude_guest << 5);
}

static int add_slots(struct pmu_events *events, size_t fraction, size_t group, struct pmu_error *error)
{
    struct pk_member *slots;
    PK_TRY(pk_append_member(events, &slots, error));
    *slots = events->members.items[fraction];
    slots->group = group;
    slots->order = 0;
    struct pmu_event *event = &slots->event;
    event->attr.perf.config = SLOTS_CODE;
    event->spec = event->label = "slots";
    event->metric_id = NULL;
    event->item = events->next_item++;
    event->flags = (event->flags & ~(unsigned)(PMU_EVENT_NAMED | PMU_EVENT_RAW)) | PMU_EVENT_IMPLIED;
    return pk_alias_entry(pk_device_alias(event->device, pk_span_of("slots")), &event->entry, error);
}

/* `is_led` has, for each group from `first` on, whether slots leads it. */
static int lead_fractions(struct pmu_events *events, size_t first, bool *is_led, struct pmu_error *error)
{
    size_t end = events->members.count, homes[FILTERS];
    memset(homes, NO_GROUP, sizeof homes);
    for (size_t i = first; i < end; i++) {
        struct pk_member *member = &events->members.items[i];
        if (!is_slots(&member->event) || is_led[member->group - first])
            continue;
        is_led[member->group - first] = true;
        member->order = 0;
        if (homes[filter_of(&member->event)] == (size_t)NO_GROUP)
            homes[filter_of(&member->event)] = member->group;
    }
    /* Groups that get their slots here are marked in the second half, since only typed ones keep their own.
     */
    bool *is_taken = is_led + (end - first);
    for (size_t i = first; i < end; i++) {
        size_t group = events->members.items[i].group;
        if (!pk_needs_slots(&events->members.items[i].event) || is_led[group - first])
            continue;
        size_t *home = &homes[filter_of(&events->members.items[i].event)];
        if (*home == (size_t)NO_GROUP) {
            *home = is_taken[group - first] ? events->members.count : group;
            is_taken[group - first] = true;
            PK_TRY(add_slots(events, i, *home, error));
        }
        events->members.items[i].group = *home;
    }
    return 0;
}

static int compare_members(const void *left, const void *right)
{
    const struct pk_member *one = left, *other = right;
    if (one->group != other->group)
        return one->group < other->group ? -1 : 1;
    return (one->order > other->order) - (one->order < other->order);
}

int pk_settle_groups(struct pmu_events *events, size_t first, struct pmu_error *error)
{
    size_t scanned = first;
    while (scanned < events->members.count && !pk_needs_slots(&events->members.items[scanned].event))
        scanned++;
    if (scanned < events->members.count) {
        bool *marks = pk_arena_new(&events->arena, bool, 2 * (events->members.count - first));
        PK_TRY(marks ? lead_fractions(events, first, marks, error) : pk_fail_memory(error));
    }
    struct pk_member *members = events->members.items;
    size_t end = events->members.count, sorted = first + 1;
    while (sorted < end && compare_members(&members[sorted - 1], &members[sorted]) < 0)
        sorted++;
    if (sorted < end)
        qsort(members + first, end - first, sizeof *members, compare_members);
    for (size_t i = first, leader = first; i < end; i++) {
        leader = members[i].group == members[leader].group ? leader : i;
        members[i].event.leader = leader == i ? -1 : (int)leader;
        if (members[i].leader_letters)
            pk_apply_leader_modifiers(&(struct pk_modifiers){.letters = members[i].leader_letters},
                                      &members[leader].event);
    }
    return 0;
}
