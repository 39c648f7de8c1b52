#include "event/fields.h"
#include "event/match.h"
#include "event/other_cpus.h"
#include "event/suggest.h"

#include <inttypes.h>
#include <pmukit/decode.h>
#include <stdlib.h>

struct meaning {
    struct pmu_definition definition;
    PK_VECTOR(struct pmu_device *) devices;
    struct pmu_event event;
};

struct description {
    struct pmu_description shown;
    PK_VECTOR(const struct pmu_definition *) definitions; /* each is a struct meaning */
    struct pk_arena arena;
    struct pmu_machine *machine;
    struct pmu_error *error;
};

static struct meaning *meaning_at(const struct description *description, size_t index)
{
    return (struct meaning *)description->definitions.items[index];
}

static bool is_metric(const struct pmu_match *match)
{
    return pmu_entry_flags(&match->entry) & PMU_ENTRY_METRIC;
}

static int add_entry(const struct pmu_entry *entry, struct pmu_device *device, void *context)
{
    struct description *description = context;
    struct pmu_match match = pk_match_of(description->machine, entry, device);
    PK_TRY(pk_match_name_pmu(&match, &description->arena, description->error));
    struct meaning *meaning = NULL;
    for (size_t i = 0; device && !meaning && i < description->definitions.count; i++) {
        const struct pmu_match *known = &description->definitions.items[i]->match;
        if (known->device && is_metric(known) == is_metric(&match) && strcmp(known->pmu, match.pmu) == 0)
            meaning = meaning_at(description, i);
    }
    if (!meaning) {
        meaning = pk_arena_new(&description->arena, struct meaning, 1);
        if (!meaning || !pk_push(&description->definitions, &meaning->definition))
            return pk_fail_memory(description->error);
        meaning->definition.match = match;
    }
    return !device || pk_push(&meaning->devices, device) ? 0 : pk_fail_memory(description->error);
}

/* For a spelling that only the grammar knows, such as l1d-load-miss, or a raw code. */
static int add_decoded(struct description *description, const struct pmu_event *event)
{
    struct pmu_decoder *decoder;
    const struct pmu_decoding *decoding;
    PK_TRY(pmu_decoder_new(description->machine, 0, &decoder, description->error));
    int status = pmu_decode_event(decoder, event, &decoding, description->error);
    if (status == 0 && decoding->is_exact)
        status = add_entry(&decoding->meanings[0]->match.entry, event->device, description);
    pmu_decoder_free(decoder);
    return status;
}

static int add_spec(struct description *description, struct pmu_events *events, const char *spec)
{
    struct pmu_error *error = description->error;
    int status = pmu_events_add(events, spec, error);
    if ((status == PMU_ERR_UNKNOWN_NAME || status == PMU_ERR_UNKNOWN_CPU) && !strpbrk(spec, "/:,{")) {
        status = pk_explain_unknown_entry(description->machine, pk_span_of(spec), error);
        pk_error_place(error, 0, strlen(spec));
    }
    PK_TRY(status);
    const char *slash = strrchr(spec, '/');
    bool is_plain = !strpbrk(spec, ":=,{") && !(slash && slash[1]);
    const struct pmu_event *event;
    for (size_t i = 0; is_plain && (event = pmu_events_get(events, i)); i++)
        if (!(event->flags & PMU_EVENT_IMPLIED))
            PK_TRY(event->entry.private_record ? add_entry(&event->entry, event->device, description)
                                               : add_decoded(description, event));
    if (description->definitions.count)
        return 0;
    pk_error_set(error, PMU_ERR_ARGUMENT, "'%s' is not the name of one event or metric", spec);
    pk_error_hint(error,
                  "`pmu encode` takes terms, modifiers and tracepoints, and `pmu decode` takes raw codes");
    return PMU_ERR_ARGUMENT;
}

static int find_meanings(struct description *description, const char *name)
{
    PK_TRY(pk_each_entry(description->machine, 0, name, add_entry, description, description->error));
    if (description->definitions.count)
        return 0;
    struct pmu_events *events;
    PK_TRY(pmu_events_new(description->machine, &events, description->error));
    int status = add_spec(description, events, name);
    pmu_events_free(events);
    return status;
}

static int write_terms(const struct meaning *meaning, struct pk_text *text, struct pmu_error *error)
{
    const struct pmu_event *event = &meaning->event;
    /* These have no terms that every perf knows. */
    if ((event->flags & PMU_EVENT_LEGACY) || event->attr.perf.type == PMU_TYPE_TOOL) {
        pk_text_printf(text, "%s", meaning->definition.match.name);
        return 0;
    }
    size_t start = text->length;
    if (event->flags & PMU_EVENT_NO_LAYOUT) {
        struct pmu_term terms[PK_MAX_TERMS];
        pk_format_terms(terms, pk_entry_terms(&event->entry, terms), text);
    } else {
        uint64_t none[PMU_CONFIG_WORDS] = {0}, words[PMU_CONFIG_WORDS];
        struct pk_layout layout;
        struct pk_fields fields;
        PK_TRY(pk_layout_of(event->device, &layout, error));
        pk_event_words(event, words);
        pk_fields_between_words(&layout, &event->entry, none, words, &fields);
        pk_fields_format(&fields, text);
    }
    if (text->length == start)
        pk_text_printf(text, "config=0");
    if (event->attr.perf.sample_period && !(event->flags & PMU_EVENT_NO_LAYOUT))
        pk_text_printf(text, ",%s=%" PRIu64, event->attr.perf.freq ? "freq" : "period",
                       (uint64_t)event->attr.perf.sample_period);
    return 0;
}

static int keep_text(struct description *description, const char *text, const char **kept)
{
    return (*kept = pk_arena_strdup(&description->arena, text)) ? 0 : pk_fail_memory(description->error);
}

static int encode_meaning(struct description *description, struct meaning *meaning)
{
    struct pmu_definition *definition = &meaning->definition;
    const struct pmu_match *match = &definition->match;
    if (!match->device)
        return keep_text(description, "this machine lacks the PMU", &definition->problem);
    struct pmu_error failure;
    int status = pmu_entry_encode(&match->entry, match->device, &meaning->event, &failure);
    if (status != 0)
        return status == PMU_ERR_MEMORY ? pk_fail_memory(description->error)
                                        : keep_text(description, failure.message, &definition->problem);
    definition->event = &meaning->event;
    char spec[PK_MAX_FIELDS_TEXT];
    struct pk_text text = pk_text_start(spec, sizeof spec);
    bool is_family = meaning->devices.count > 1 || match->device->is_modelled;
    pk_text_printf(&text, "%s/", is_family ? match->pmu : match->device->name);
    PK_TRY(write_terms(meaning, &text, description->error));
    pk_text_printf(&text, "/%.*s", (int)meaning->event.attr.perf.precise_ip, "ppp");
    return keep_text(description, spec, &definition->perf_spec);
}

static int describe(struct description *description, const char *name)
{
    PK_TRY(find_meanings(description, name));
    unsigned kinds = 0;
    for (size_t i = 0; i < description->definitions.count; i++) {
        struct meaning *meaning = meaning_at(description, i);
        struct pmu_definition *definition = &meaning->definition;
        const struct pmu_entry *entry = &definition->match.entry;
        struct pmu_entry correction =
            pk_entry_of_record(entry->private_correction_table, entry->private_correction);
        definition->correction = pmu_entry_text(&correction, PMU_TEXT_BRIEF);
        definition->devices = meaning->devices.items;
        definition->device_count = meaning->devices.count;
        kinds |= is_metric(&definition->match) ? PMU_SEARCH_METRICS : PMU_SEARCH_EVENTS;
        if (!is_metric(&definition->match))
            PK_TRY(encode_meaning(description, meaning));
    }
    struct pk_owners owners;
    PK_TRY(pk_find_owners(description->machine, kinds, description->definitions.items[0]->match.name,
                          &description->arena, &owners, description->error));
    description->shown =
        (struct pmu_description){description->definitions.items, description->definitions.count,
                                 owners.other_cpus.items, owners.other_cpus.count};
    return 0;
}

int pmu_describe(struct pmu_machine *machine, const char *name, struct pmu_description **description,
                 struct pmu_error *error)
{
    struct description *whole = calloc(1, sizeof *whole);
    *description = NULL;
    if (!whole)
        return pk_fail_memory(error);
    *whole = (struct description){.machine = machine, .error = error};
    int status = describe(whole, name);
    if (status == 0)
        *description = &whole->shown;
    else
        pmu_description_free(&whole->shown);
    return status;
}

void pmu_description_free(struct pmu_description *description)
{
    struct description *whole = (struct description *)description;
    if (!whole)
        return;
    for (size_t i = 0; i < whole->definitions.count; i++)
        free(meaning_at(whole, i)->devices.items);
    free(whole->definitions.items);
    pk_arena_free(&whole->arena);
    free(whole);
}
