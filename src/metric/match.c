/* Which counted events stand for which events of a set. */
#include "metric/set.h"

#include <stdlib.h>

/* perf adds and drops these by itself, so they tell no two counts apart. */
#define INCIDENTAL (PK_EXCLUDE_GUEST | PK_EXCLUDE_HYPERVISOR)

struct counted {
    const char *spec;
    struct pk_identity identity; /* with native codes */
};

/* The ways to find an event's counts, from the surest. */
enum likeness {
    SAME_EVENT,
    SAME_BUT_INCIDENTALS,
    NARROWED, /* the same, as far as an unprivileged user may count it */
    LIKENESSES
};

struct matcher {
    const struct pmu_metrics *set;
    const struct pmu_counted_event *events;
    struct counted *counted;
    size_t count;
    struct pk_index by_name, by_part; /* by the first part */
    unsigned narrowing;               /* the exclusion that every core event was counted with */
    PK_VECTOR(size_t) found;
    struct pk_arena arena;
    struct pmu_error *error;
};

/* "NAME [PMU]" is PMU/NAME/. */
static const char *respell(const char *name, struct pk_arena *arena)
{
    const char *bracket = strstr(name, " [");
    size_t size = strlen(name) + 1;

    if (!bracket || !pk_ends_with(name, "]"))
        return name;
    struct pk_text text = {pk_arena_new(arena, char, size), size, 0};
    if (!text.buffer)
        return NULL;
    int length = (int)strcspn(name, ": ");
    const char *modifiers = name + length + (name[length] == ':');
    pk_text_printf(&text, "%.*s/%.*s/%.*s", (int)strlen(bracket) - 3, bracket + 2, length, name,
                   (int)(bracket - modifiers), modifiers);
    return text.buffer;
}

static int identify_counted(struct matcher *matcher, struct pmu_events *scratch, size_t index)
{
    struct counted *counted = &matcher->counted[index];
    struct pk_identity typed;

    counted->spec = respell(matcher->events[index].name, &matcher->arena);
    if (!counted->spec || !pk_index_add(&matcher->by_name, pk_hash_name(pk_span_of(counted->spec)), index))
        return pk_fail_memory(matcher->error);
    int status = pk_identify(scratch, counted->spec, &matcher->arena, &typed, NULL);
    if (status == PMU_ERR_MEMORY)
        return pk_fail_memory(matcher->error);
    if (status || !typed.count)
        return 0;
    PK_TRY(pk_identity_native(&typed, &matcher->arena, &counted->identity, matcher->error));
    if (typed.on_core)
        matcher->narrowing &= typed.excluded;
    return pk_index_add(&matcher->by_part, pk_part_hash(counted->identity.parts), index)
               ? 0
               : pk_fail_memory(matcher->error);
}

static int identify_all(struct matcher *matcher)
{
    struct pmu_events *scratch;
    int status = 0;

    matcher->counted = pk_arena_new(&matcher->arena, struct counted, matcher->count + 1);
    if (!matcher->counted)
        return pk_fail_memory(matcher->error);
    PK_TRY(pmu_events_new(matcher->set->machine, &scratch, matcher->error));
    matcher->narrowing = PK_EXCLUDE_USER | PK_EXCLUDE_KERNEL;
    for (size_t i = 0; i < matcher->count && !status; i++)
        status = identify_counted(matcher, scratch, i);
    pmu_events_free(scratch);
    return status;
}

/* Names are alike in any case, but modifiers are not. */
static bool same_spelling(const char *left, const char *right)
{
    const char *slash = strrchr(left, '/');
    size_t name_length = slash ? (size_t)(slash - left) : strcspn(left, ":");

    return pk_compare_names(left, right) == 0 && strcmp(left + name_length, right + name_length) == 0;
}

static int find_spelt(struct matcher *matcher, const char *spec)
{
    PK_FOR_EACH_MATCH(i, &matcher->by_name, pk_hash_name(pk_span_of(spec)))
        if (same_spelling(matcher->counted[i].spec, spec) && !pk_push(&matcher->found, i))
            return pk_fail_memory(matcher->error);
    return 0;
}

/* perf gives a time the modifiers of the other events, which mean nothing to it. */
static int find_time_with_modifiers(struct matcher *matcher, const char *name)
{
    for (size_t i = 0; i < matcher->count; i++) {
        const char *spec = matcher->counted[i].spec;
        if (pk_span_is((struct pk_span){spec, strcspn(spec, ":")}, name) && !pk_push(&matcher->found, i))
            return pk_fail_memory(matcher->error);
    }
    return 0;
}

static bool scope_fits(const struct matcher *matcher, unsigned counted, unsigned wanted,
                       enum likeness likeness)
{
    if (likeness == SAME_EVENT)
        return counted == wanted;
    unsigned extra = (counted ^ wanted) & ~(unsigned)INCIDENTAL;
    if (likeness == SAME_BUT_INCIDENTALS)
        return !extra;
    return !(wanted & (PK_EXCLUDE_USER | PK_EXCLUDE_KERNEL)) && (extra & matcher->narrowing) == extra &&
           (extra == PK_EXCLUDE_USER || extra == PK_EXCLUDE_KERNEL);
}

/* Whether the counted event is on the wanted one's parts from `first` on. */
static bool covers(const struct pk_identity *counted, const struct pk_identity *wanted, size_t first)
{
    for (size_t i = 0; i < counted->count; i++)
        if (first + i >= wanted->count || !pk_same_part(&counted->parts[i], &wanted->parts[first + i]))
            return false;
    return true;
}

/* Finds the counts of the whole event, or else one for each of its boxes. */
static int find_encoded(struct matcher *matcher, const struct pk_identity *wanted, enum likeness likeness,
                        size_t *parts)
{
    for (size_t first = 0; first < wanted->count;) {
        size_t widest = SIZE_MAX;
        PK_FOR_EACH_MATCH(i, &matcher->by_part, pk_part_hash(&wanted->parts[first])) {
            const struct pk_identity *counted = &matcher->counted[i].identity;
            if (!scope_fits(matcher, counted->excluded, wanted->excluded, likeness) ||
                !covers(counted, wanted, first))
                continue;
            if (counted->count == wanted->count && !pk_push(&matcher->found, i))
                return pk_fail_memory(matcher->error);
            if (widest == SIZE_MAX || counted->count > matcher->counted[widest].identity.count)
                widest = i;
        }
        if (widest == SIZE_MAX) {
            matcher->found.count = 0;
            return 0;
        }
        first += matcher->counted[widest].identity.count;
        if (matcher->counted[widest].identity.count < wanted->count && !pk_push(&matcher->found, widest))
            return pk_fail_memory(matcher->error);
        *parts = matcher->counted[widest].identity.count < wanted->count ? matcher->found.count : 1;
    }
    return 0;
}

/* What undoes the scaling of a count that is printed in a unit. */
static int unit_factor(const struct matcher *matcher, size_t index, double *factor)
{
    static const struct {
        const char *unit;
        double nanoseconds;
    } times[] = {{"", 1},     {"ns", 1},     {"us", 1e3}, {"usec", 1e3},
                 {"ms", 1e6}, {"msec", 1e6}, {"s", 1e9},  {"sec", 1e9}};
    const struct pmu_entry *entry = &matcher->counted[index].identity.entry;
    const char *unit = matcher->events[index].unit, *own_unit = "";
    double scale = entry->private_record ? pmu_entry_scale(entry, &own_unit) : 1;

    if (unit[0] && pk_compare_names(unit, own_unit) == 0 && scale > 0) {
        *factor = 1 / scale;
        return 0;
    }
    for (size_t i = 0; i < PK_COUNT(times); i++) {
        *factor = times[i].nanoseconds;
        if (pk_compare_names(unit, times[i].unit) == 0)
            return 0;
    }
    pk_error_set(matcher->error, PMU_ERR_FORMAT, "%s is given in %s, and its scale is not known here",
                 matcher->events[index].name, unit);
    pk_error_hint(matcher->error, "use a snapshot of the machine that counted it");
    return PMU_ERR_FORMAT;
}

static unsigned narrowing_flags(unsigned counted, unsigned wanted)
{
    return (counted & ~wanted & PK_EXCLUDE_KERNEL ? PMU_METRIC_USER_ONLY : 0) |
           (counted & ~wanted & PK_EXCLUDE_USER ? PMU_METRIC_KERNEL_ONLY : 0);
}

static int match_input(struct matcher *matcher, size_t index, pmu_match_visitor *visit, void *context)
{
    const struct pk_input *input = &matcher->set->inputs.items[index];
    struct pmu_metric_match match = {.event = index, .parts = 1};
    struct pk_identity wanted;

    PK_TRY(pk_identity_native(&input->identity, &matcher->arena, &wanted, matcher->error));
    matcher->found.count = 0;
    for (int likeness = SAME_EVENT; likeness < LIKENESSES && !matcher->found.count; likeness++)
        PK_TRY(find_encoded(matcher, &wanted, (enum likeness)likeness, &match.parts));
    if (!matcher->found.count) {
        match.parts = 1;
        PK_TRY(find_spelt(matcher, input->event.spec));
    }
    if (!matcher->found.count && input->event.is_time)
        PK_TRY(find_time_with_modifiers(matcher, input->event.spec));
    for (size_t i = 0; i < matcher->found.count; i++) {
        match.counted = matcher->found.items[i];
        if (!input->event.is_time)
            match.flags = narrowing_flags(matcher->counted[match.counted].identity.excluded, wanted.excluded);
        PK_TRY(unit_factor(matcher, match.counted, &match.factor));
        PK_TRY(visit(&match, context));
    }
    return 0;
}

int pmu_metrics_match(const struct pmu_metrics *metrics, const struct pmu_counted_event *counted,
                      size_t count, pmu_match_visitor *visit, void *context, struct pmu_error *error)
{
    struct matcher matcher = {.set = metrics, .events = counted, .count = count, .error = error};

    int status = identify_all(&matcher);
    for (size_t i = 0; i < metrics->inputs.count && !status; i++)
        status = match_input(&matcher, i, visit, context);
    pk_index_free(&matcher.by_name);
    pk_index_free(&matcher.by_part);
    free(matcher.found.items);
    pk_arena_free(&matcher.arena);
    return status;
}
