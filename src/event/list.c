#include "event/list.h"

#include "event/encode.h"

#include <stdlib.h>

int pmu_events_new(struct pmu_machine *machine, struct pmu_events **events, struct pmu_error *error)
{
    *events = calloc(1, sizeof **events);
    if (!*events)
        return pk_fail_memory(error);
    (*events)->machine = machine;
    return 0;
}

static void release(struct pmu_events *events)
{
    free(events->members.items);
    pk_arena_free(&events->arena);
}

void pmu_events_free(struct pmu_events *events)
{
    if (events)
        release(events);
    free(events);
}

void pmu_events_clear(struct pmu_events *events)
{
    events->members.count = 0;
    events->next_item = 0;
    pk_arena_reset(&events->arena);
}

size_t pmu_events_count(const struct pmu_events *events)
{
    return events->members.count;
}

const struct pmu_event *pmu_events_get(const struct pmu_events *events, size_t index)
{
    return index < events->members.count ? &events->members.items[index].event : NULL;
}

struct pmu_machine *pmu_events_machine(const struct pmu_events *events)
{
    return events->machine;
}

int pk_append_member(struct pmu_events *events, struct pk_member **member, struct pmu_error *error)
{
    if (events->members.count == PK_MAX_EVENTS)
        return pk_fail(error, PMU_ERR_LIMIT, "a list has more than %d events", PK_MAX_EVENTS);
    if (!pk_reserve(&events->members, 1))
        return pk_fail_memory(error);
    *member = &events->members.items[events->members.count];
    (*member)->group = events->members.count++;
    (*member)->order = events->members.count;
    (*member)->leader_letters = 0;
    return 0;
}

int pmu_events_add_copy(struct pmu_events *events, const struct pmu_event *event, int leader,
                        struct pmu_error *error)
{
    if (leader >= 0 &&
        ((size_t)leader >= events->members.count || events->members.items[leader].event.leader >= 0))
        return pk_fail(error, PMU_ERR_ARGUMENT, "event %d leads no group", leader);
    struct pmu_event copy = *event;
    copy.leader = leader < 0 ? -1 : leader;
    const char **texts[] = {&copy.spec,       &copy.label,           &copy.metric_id,
                            &copy.group_name, &copy.group_modifiers, &copy.terms};
    for (size_t i = 0; i < PK_COUNT(texts); i++)
        if (*texts[i] && !(*texts[i] = pk_arena_strdup(&events->arena, *texts[i])))
            return pk_fail_memory(error);
    if (copy.cpus) {
        struct pmu_cpus *cpus = pk_arena_new(&events->arena, struct pmu_cpus, 1);
        if (!cpus)
            return pk_fail_memory(error);
        *cpus = *copy.cpus;
        copy.cpus = cpus;
    }
    struct pk_member *member;
    PK_TRY(pk_append_member(events, &member, error));
    member->event = copy;
    if (copy.item >= events->next_item)
        events->next_item = copy.item + 1;
    return 0;
}

static int add_event(struct pmu_events *events, struct pk_scanner *scanner)
{
    struct pk_typed_event typed;
    PK_TRY(pk_scan_event(scanner, &typed));
    int status = pk_resolve(events, scanner, &typed);
    if (status != 0 && scanner->error && !scanner->error->length)
        pk_point_at(scanner, typed.whole);
    return status;
}

static int add_members(struct pmu_events *events, struct pk_scanner *scanner)
{
    struct pk_span brace = {scanner->at - 1, 1}, inner;
    do {
        if (pk_scan_group_start(scanner, &inner))
            return pk_fail_at(scanner, ((struct pk_span){scanner->at - 1, 1}), PMU_ERR_SYNTAX,
                              "groups do not nest");
        PK_TRY(add_event(events, scanner));
    } while (pk_scan_character(scanner, ','));
    if (pk_scan_character(scanner, '}'))
        return 0;
    return *scanner->at ? pk_scan_unexpected(scanner, "',' or '}'")
                        : pk_fail_at(scanner, brace, PMU_ERR_SYNTAX, "this group is never closed");
}

static int add_group(struct pmu_events *events, struct pk_scanner *scanner, struct pk_span name)
{
    size_t first = events->members.count;
    PK_TRY(add_members(events, scanner));
    struct pk_span letters = pk_scan_modifiers(scanner);
    struct pk_modifiers modifiers = {0};
    PK_TRY(pk_read_modifiers(scanner, letters, true, &modifiers));
    size_t colon = letters.length && letters.text[0] == ':';
    const char *kept_letters = pk_arena_copy(&events->arena, letters.text + colon, letters.length - colon);
    const char *kept_name = pk_arena_copy(&events->arena, name.text, name.length);
    if (!kept_letters || !kept_name)
        return pk_fail_memory(scanner->error);
    for (size_t i = first; i < events->members.count; i++) {
        struct pk_member *member = &events->members.items[i];
        PK_TRY(pk_apply_modifiers(scanner, &modifiers, &member->event));
        member->leader_letters = modifiers.letters;
        member->event.group_modifiers = kept_letters;
        member->event.group_name = name.length ? kept_name : NULL;
    }
    pk_group_by_device(events, first);
    return 0;
}

static int add_all(struct pmu_events *events, struct pk_scanner *scanner)
{
    if (strnlen(scanner->spec, PMU_MAX_SPEC_LENGTH + 1) > PMU_MAX_SPEC_LENGTH)
        return pk_fail(scanner->error, PMU_ERR_LIMIT, "the list of events is longer than %d bytes",
                       PMU_MAX_SPEC_LENGTH);
    size_t first = events->members.count;
    do {
        struct pk_span name;
        PK_TRY(pk_scan_group_start(scanner, &name) ? add_group(events, scanner, name)
                                                   : add_event(events, scanner));
    } while (pk_scan_character(scanner, ','));
    if (*scanner->at)
        return pk_scan_unexpected(scanner, "a comma before the next event");
    return pk_settle_groups(events, first, scanner->error);
}

int pmu_events_add(struct pmu_events *events, const char *spec, struct pmu_error *error)
{
    size_t count = events->members.count;
    unsigned next_item = events->next_item;
    int status = add_all(events, &(struct pk_scanner){spec, spec, error});
    if (status != 0) {
        events->members.count = count;
        events->next_item = next_item;
    }
    return status;
}

static int take_attr(const struct pmu_event *event, const char *spec, union pmu_attr *attr,
                     struct pmu_error *error)
{
    if (event->flags & (PMU_EVENT_NO_TYPE | PMU_EVENT_NO_LAYOUT))
        return pk_fail(error, PMU_ERR_UNSUPPORTED, "only the kernel on such a machine knows the attr of %s",
                       spec);
    *attr = event->attr;
    return 0;
}

int pmu_encode(struct pmu_machine *machine, const char *spec, union pmu_attr *attr, struct pmu_error *error)
{
    struct pmu_event event;
    if (pk_encode_plain_name(machine, spec, &event) && !pk_needs_slots(&event))
        return take_attr(&event, spec, attr, error);
    struct pmu_events events = {.machine = machine};
    int status = pmu_events_add(&events, spec, error);
    if (status == 0 && events.members.count == 1) {
        status = take_attr(&events.members.items[0].event, spec, attr, error);
    } else if (status == 0) {
        status =
            pk_fail(error, PMU_ERR_ARGUMENT, "%s is %zu events on this machine", spec, events.members.count);
        pk_error_hint(error, "name one PMU, or get them all from pmu_events_add");
    }
    release(&events);
    return status;
}
