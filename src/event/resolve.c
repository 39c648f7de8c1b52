/* What one typed event stands for on a machine: a name, a PMU's terms, a raw code, a tracepoint or a
 * breakpoint. */
#include "event/encode.h"
#include "event/list.h"
#include "event/suggest.h"

#include <stdio.h>
#include <stdlib.h>

struct resolution {
    struct pmu_events *events;
    const struct pk_scanner *scanner;
    const struct pk_typed_event *typed;
    size_t first;    /* of the members that it has added */
    size_t attempts; /* PMUs that were tried */
    int refusal;     /* why the last of them would not take the terms */
    bool is_absent;  /* the name is known, but its PMU is not here */
};

static bool has_added(const struct resolution *resolution)
{
    return resolution->events->members.count > resolution->first;
}

static int start(const struct resolution *resolution, struct pmu_device *device,
                 const struct pmu_entry *entry, struct pk_encoding *encoding)
{
    struct pmu_events *events = resolution->events;
    struct pk_member *member;
    PK_TRY(pk_append_member(events, &member, resolution->scanner->error));
    *encoding =
        (struct pk_encoding){resolution->scanner, events->machine,          &events->arena,
                             &member->event,      resolution->typed->terms, resolution->typed->term_count};
    PK_TRY(pk_start_event(&member->event, device, entry, resolution->scanner->error));
    member->event.item = events->next_item;
    return 0;
}

/* As in perf, terms that only some of several PMUs take choose those PMUs. */
static int try_device(struct resolution *resolution, struct pmu_device *device, const struct pmu_entry *entry)
{
    struct pk_encoding encoding;
    PK_TRY(start(resolution, device, entry, &encoding));
    resolution->attempts++;
    int status = pk_encode(&encoding);
    bool is_refusal = status == PMU_ERR_UNKNOWN_NAME || status == PMU_ERR_OTHER_CPU ||
                      status == PMU_ERR_NO_PMU || status == PMU_ERR_RANGE || status == PMU_ERR_UNKNOWN_CPU;
    if (!is_refusal || !resolution->typed->term_count)
        return status;
    resolution->events->members.count--;
    resolution->refusal = status;
    return 0;
}

static int add_on_device(struct pmu_device *device, void *resolution)
{
    return try_device(resolution, device, NULL);
}

static int add_entry(const struct pmu_entry *entry, struct pmu_device *device, void *context)
{
    struct resolution *resolution = context;
    resolution->is_absent = !device && !pk_needs_no_device(entry);
    return resolution->is_absent ? 0 : try_device(resolution, device, entry);
}

static int add_raw(struct resolution *resolution, uint64_t code)
{
    struct pmu_machine *machine = resolution->events->machine;
    PK_TRY(pk_machine_ready(machine, resolution->scanner->error));
    /* The kernel gives a raw code to the PMU of that type, or else to a core PMU. */
    struct pmu_device *device = machine->core_count ? machine->devices.items[0] : NULL;
    for (size_t i = 0; i < machine->core_count; i++) {
        const struct pmu_device_info *info;
        PK_TRY(pmu_device_info(machine->devices.items[i], &info, resolution->scanner->error));
        if (info->type == PERF_TYPE_RAW)
            device = machine->devices.items[i];
    }
    struct pk_encoding encoding;
    PK_TRY(start(resolution, device, NULL, &encoding));
    encoding.event->attr.perf.type = PERF_TYPE_RAW;
    encoding.event->attr.perf.config = code;
    encoding.event->flags &= ~(unsigned)PMU_EVENT_NO_TYPE;
    return pk_encode(&encoding);
}

/* Adds nothing, and does not fail, if the name is unknown. */
static int add_named(struct resolution *resolution)
{
    const struct pk_typed_event *typed = resolution->typed;
    struct pmu_machine *machine = resolution->events->machine;
    struct pmu_error *error = resolution->scanner->error;
    if (typed->has_terms && !typed->second.text && typed->name.length < PK_MAX_NAME) {
        char name[PK_MAX_NAME];
        memcpy(name, typed->name.text, typed->name.length);
        name[typed->name.length] = '\0';
        PK_TRY(pk_each_named_device(machine, name, add_on_device, resolution, error));
    }
    if (!resolution->attempts)
        PK_TRY(pk_find_event(machine, typed->name, add_entry, resolution, error));
    uint64_t code;
    if (!resolution->attempts && !resolution->is_absent && pk_is_raw_code(typed->name, &code))
        return add_raw(resolution, code);
    return has_added(resolution) ? 0 : resolution->refusal;
}

static int add_tracepoint(const char *system, const char *name, uint64_t id, void *context)
{
    struct resolution *resolution = context;
    struct pmu_events *events = resolution->events;
    struct pk_encoding encoding;
    events->next_item += has_added(resolution); /* what a glob matches is counted apart */
    PK_TRY(start(resolution, &events->machine->fixed[PK_TRACEPOINT], NULL, &encoding));
    encoding.event->attr.perf.config = id;
    encoding.event->attr.perf.sample_period = 1;
    struct pk_span letters = resolution->typed->modifiers;
    size_t size = strlen(system) + strlen(name) + letters.length + sizeof "::";
    char *label = pk_arena_new(&events->arena, char, size);
    if (!label)
        return pk_fail_memory(resolution->scanner->error);
    snprintf(label, size, "%s:%s%s%.*s", system, name, letters.length && letters.text[0] != ':' ? ":" : "",
             PK_SPAN_ARGS(letters));
    encoding.event->label = label;
    return pk_encode(&encoding);
}

static int add_tracepoints(struct resolution *resolution)
{
    const struct pk_typed_event *typed = resolution->typed;
    struct pk_arena *arena = &resolution->events->arena;
    const char *systems = pk_arena_copy(arena, typed->name.text, typed->name.length);
    const char *names = pk_arena_copy(arena, typed->second.text, typed->second.length);
    if (!systems || !names)
        return pk_fail_memory(resolution->scanner->error);
    if (strchr(systems, '/'))
        return 0;
    return pk_each_tracepoint(resolution->events->machine, systems, names, add_tracepoint, resolution,
                              resolution->scanner->error);
}

static int note_found(const struct pmu_entry *entry, struct pmu_device *device, void *context)
{
    (void)entry, (void)device, (void)context;
    return 1;
}

static bool is_event(const struct resolution *resolution, struct pk_span name)
{
    return pk_find_event(resolution->events->machine, name, note_found, NULL, NULL) == 1;
}

/* Whether NAME:SECOND is another tool's spelling of NAME.SECOND or NAME_SECOND. */
static bool joins_into_event(const struct resolution *resolution)
{
    const struct pk_typed_event *typed = resolution->typed;
    char joined[PK_MAX_NAME];
    for (const char *joint = "._"; *joint; joint++) {
        snprintf(joined, sizeof joined, "%.*s%c%.*s", PK_SPAN_ARGS(typed->name), *joint,
                 PK_SPAN_ARGS(typed->second));
        if (is_event(resolution, pk_span_of(joined)))
            return true;
    }
    return false;
}

static int explain(const struct resolution *resolution, struct pk_span name)
{
    int status = pk_explain_unknown_name(resolution->events->machine, NULL, name, resolution->scanner->error);
    pk_point_at(resolution->scanner, name);
    return status;
}

static int unknown_device(const struct resolution *resolution)
{
    const struct pmu_machine *machine = resolution->events->machine;
    struct pk_span name = resolution->typed->name;
    int status = pk_fail_at(resolution->scanner, name, PMU_ERR_NO_PMU,
                            "this machine has no PMU or event called '%.*s'", PK_SPAN_ARGS(name));
    char names[400];
    struct pk_text text = pk_text_start(names, sizeof names);
    size_t previous_length = 0;
    for (size_t i = 0; i < machine->devices.count; i++) {
        const char *device = machine->devices.items[i]->name;
        size_t length = strlen(device);
        while (!machine->devices.items[i]->is_core && length &&
               (pk_is_digit(device[length - 1]) || device[length - 1] == '_'))
            length--;
        if (length != previous_length || !i ||
            strncmp(device, machine->devices.items[i - 1]->name, length) != 0)
            pk_text_printf(&text, "%s%.*s", i ? ", " : "", (int)length, device);
        previous_length = length;
    }
    pk_error_hint(resolution->scanner->error, "its PMUs are %s%s", names,
                  text.length < sizeof names ? "" : "...");
    return status;
}

/* NAME[/TERMS/], where anything after a colon is modifiers. */
static int unknown_name(const struct resolution *resolution)
{
    const struct pk_typed_event *typed = resolution->typed;
    bool may_be_device =
        typed->has_terms && !resolution->is_absent && !memchr(typed->name.text, '.', typed->name.length);
    return may_be_device ? unknown_device(resolution) : explain(resolution, typed->name);
}

/* NAME:SECOND. `*has_letters` says whether SECOND turned out to be modifiers. */
static int add_pair(struct resolution *resolution, bool *has_letters)
{
    const struct pk_typed_event *typed = resolution->typed;
    bool could_be_letters = pk_looks_like_modifiers(typed->second) && !typed->has_terms;
    if (could_be_letters)
        PK_TRY(add_named(resolution));
    *has_letters = has_added(resolution);
    if (*has_letters)
        return 0;
    int status = typed->second.length ? add_tracepoints(resolution) : 0;
    if (has_added(resolution))
        return status;

    struct pk_span pair = {typed->name.text,
                           (size_t)(typed->second.text - typed->name.text) + typed->second.length};
    uint64_t code;
    if (joins_into_event(resolution))
        return explain(resolution, pair);
    if (could_be_letters)
        return explain(resolution, typed->name);
    if (is_event(resolution, typed->name) || pk_is_raw_code(typed->name, &code)) {
        PK_TRY(pk_read_modifiers(resolution->scanner, typed->second, false, &(struct pk_modifiers){0}));
        return pk_fail_at(resolution->scanner, typed->second, PMU_ERR_SYNTAX, "modifiers go after the terms");
    }
    if (status != 0 && resolution->events->machine->kind == PMU_MACHINE_LIVE)
        return status;
    return explain(resolution, pair);
}

static int add_events(struct resolution *resolution, bool *second_has_letters)
{
    const struct pk_typed_event *typed = resolution->typed;
    if (typed->is_breakpoint) {
        struct pk_encoding encoding;
        PK_TRY(start(resolution, &resolution->events->machine->fixed[PK_BREAKPOINT], NULL, &encoding));
        return pk_encode_breakpoint(&encoding, typed);
    }
    if (typed->second.text)
        return add_pair(resolution, second_has_letters);
    PK_TRY(add_named(resolution));
    return has_added(resolution) ? 0 : unknown_name(resolution);
}

static int compare_devices(const void *left, const void *right)
{
    const struct pmu_device *one = ((const struct pk_member *)left)->event.device;
    const struct pmu_device *other = ((const struct pk_member *)right)->event.device;
    return (int)(one ? one->index + 1 : 0) - (int)(other ? other->index + 1 : 0);
}

/* Tables and sysfs each offer their PMUs, and the list has them in the machine's order. */
static void sort_by_device(struct pk_member *members, size_t count, size_t first)
{
    size_t sorted = 1;
    while (sorted < count && (members[sorted].event.device == members[0].event.device ||
                              compare_devices(&members[sorted - 1], &members[sorted]) < 0))
        sorted++;
    if (sorted == count)
        return;
    qsort(members, count, sizeof *members, compare_devices);
    for (size_t i = 0; i < count; i++) {
        members[i].group = first + i;
        members[i].order = first + i + 1;
    }
}

int pk_resolve(struct pmu_events *events, const struct pk_scanner *scanner,
               const struct pk_typed_event *typed)
{
    struct resolution resolution = {events, scanner, typed, .first = events->members.count};
    bool second_has_letters = false;
    PK_TRY(add_events(&resolution, &second_has_letters));
    events->next_item++;

    struct pk_modifiers modifiers = {0};
    if (second_has_letters)
        PK_TRY(pk_read_modifiers(scanner, typed->second, false, &modifiers));
    if (typed->modifiers.length)
        PK_TRY(pk_read_modifiers(scanner, typed->modifiers, false, &modifiers));
    const char *spec = pk_arena_copy(&events->arena, typed->whole.text, typed->whole.length);
    if (!spec)
        return pk_fail_memory(scanner->error);
    struct pk_member *members = events->members.items + resolution.first;
    size_t count = events->members.count - resolution.first;
    sort_by_device(members, count, resolution.first);
    for (size_t i = 0; i < count; i++) {
        struct pmu_event *event = &members[i].event;
        event->spec = spec;
        event->label = event->label ? event->label : spec;
        if (!modifiers.letters)
            continue;
        PK_TRY(pk_apply_modifiers(scanner, &modifiers, event));
        pk_apply_leader_modifiers(&modifiers, event);
    }
    return 0;
}
