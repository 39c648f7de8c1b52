/* The terms between slashes: names of events, the PMU's fields, and raw codes. */
#include "event/encode.h"
#include "event/suggest.h"

enum {
    LONGEST_TERMS = 2048
};

struct field {
    const struct pk_typed_term *typed;
    struct pk_meaning meaning;
    uint64_t value;
};

struct fields {
    struct field items[PK_MAX_TYPED_TERMS];
    size_t count;
};

static int unknown_term(const struct pk_encoding *encoding, const struct pk_typed_term *term)
{
    const struct pk_scanner *scanner = encoding->scanner;
    struct pmu_device *device = encoding->event->device;
    if (!term->value.text && device && !encoding->event->entry.private_record) {
        int status = pk_explain_unknown_name(encoding->machine, device, term->name, scanner->error);
        pk_point_at(scanner, term->name);
        return status;
    }
    int status = pk_fail_at(scanner, term->name, PMU_ERR_UNKNOWN_NAME, "%s has no term called '%.*s'",
                            pk_event_pmu_name(encoding->event), PK_SPAN_ARGS(term->name));
    char known[400];
    struct pk_text text = pk_text_start(known, sizeof known);
    for (size_t i = 0; device && i < device->format_count; i++)
        pk_text_printf(&text, "%s, ", device->format_files[i].format.name);
    pk_error_hint(scanner->error, "its terms are %sconfig, config1 to config4, name and period", known);
    return status;
}

/* Makes the event the one that `name` means on its PMU, if there is one. */
static int take_event_name(const struct pk_encoding *encoding, struct pk_span name, bool *taken)
{
    struct pmu_event *event = encoding->event;
    struct pmu_entry entry = {0};
    if (event->device)
        PK_TRY(pk_device_find_event(event->device, name, &entry, encoding->scanner->error));
    *taken = entry.private_record != NULL;
    if (*taken && event->entry.private_record && event->entry.private_record != entry.private_record) {
        int status = pk_fail_at(encoding->scanner, name, PMU_ERR_SYNTAX, "'%s' and '%.*s' are two events",
                                pmu_entry_text(&event->entry, PMU_TEXT_NAME), PK_SPAN_ARGS(name));
        pk_error_hint(encoding->scanner->error, "close the first with '/', and put a comma between them");
        return status;
    }
    if (*taken)
        event->entry = entry;
    return 0;
}

/* A field inside a wider one may fill that one's zeros or repeat its bits, but not contradict them. */
static bool contradicts(const struct field *one, const struct field *other)
{
    uint64_t one_mask = one->meaning.mask, other_mask = other->meaning.mask;
    if (!one_mask || !other_mask)
        return pk_spans_match(one->typed->name, other->typed->name) && one->value != other->value;
    if (one->meaning.word != other->meaning.word)
        return false;
    uint64_t first = pk_deposit(one->value, one_mask), second = pk_deposit(other->value, other_mask);
    if (one_mask == other_mask)
        return first != second;
    bool first_is_wider = one->meaning.largest > other->meaning.largest;
    return ((first_is_wider ? first & ~second : second & ~first) & one_mask & other_mask) != 0;
}

int pk_fail_contradiction(const struct pk_encoding *encoding, const struct pk_typed_term *first,
                          const struct pk_typed_term *second)
{
    int status = pk_fail_at(encoding->scanner, second->whole, PMU_ERR_SYNTAX, "%.*s contradicts %.*s",
                            PK_SPAN_ARGS(second->whole), PK_SPAN_ARGS(first->whole));
    pk_error_hint(encoding->scanner->error, "keep one of them");
    return status;
}

static int add_field(const struct pk_encoding *encoding, struct fields *fields, const struct field *field)
{
    if (field->meaning.kind == PK_TERM_FIELD && field->value > field->meaning.largest) {
        int status = pk_fail_too_large(encoding->event, field->typed->name, field->value,
                                       field->meaning.largest, encoding->scanner->error);
        pk_point_at(encoding->scanner, field->typed->whole);
        return status;
    }
    for (size_t i = 0; i < fields->count; i++)
        if (contradicts(&fields->items[i], field))
            return pk_fail_contradiction(encoding, fields->items[i].typed, field->typed);
    fields->items[fields->count++] = *field;
    return 0;
}

static int read_bare_term(const struct pk_encoding *encoding, struct fields *fields, struct field *field)
{
    const struct pk_typed_term *term = field->typed;
    if (field->meaning.largest == 1)
        return add_field(encoding, fields, field);
    if (field->meaning.kind != PK_TERM_UNKNOWN) {
        int status = pk_fail_at(encoding->scanner, term->name, PMU_ERR_SYNTAX, "'%.*s' needs a value",
                                PK_SPAN_ARGS(term->name));
        pk_error_hint(encoding->scanner->error, "as in %.*s=0x1", PK_SPAN_ARGS(term->name));
        return status;
    }
    bool is_event;
    PK_TRY(take_event_name(encoding, term->name, &is_event));
    if (is_event)
        return 0;
    if (!pk_is_raw_code(term->name, &field->value))
        return unknown_term(encoding, term);
    PK_TRY(pk_term_meaning(NULL, pk_span_of("config"), &field->meaning, encoding->scanner->error));
    return add_field(encoding, fields, field);
}

static int read_term(const struct pk_encoding *encoding, struct fields *fields, struct field *field)
{
    const struct pk_typed_term *term = field->typed;
    if (!term->value.text)
        return read_bare_term(encoding, fields, field);
    bool is_known = field->meaning.kind != PK_TERM_UNKNOWN, is_event = false;
    bool is_number = pk_parse_number(term->value, 0, &field->value) == 0;
    if (!is_number && pk_span_is(term->name, "event"))
        PK_TRY(take_event_name(encoding, term->value, &is_event));
    else if (is_number && field->value == 1 && !is_known)
        PK_TRY(take_event_name(encoding, term->name, &is_event));
    if (is_event)
        return 0;
    if (!is_known && !pk_lacks_layout(encoding->event))
        return unknown_term(encoding, term);
    PK_TRY(pk_typed_number(encoding->scanner, term->value, &field->value));
    return add_field(encoding, fields, field);
}

static int refuse_on_legacy(const struct pk_encoding *encoding, const struct pk_typed_term *term)
{
    int status = pk_fail_at(encoding->scanner, term->whole, PMU_ERR_SYNTAX,
                            "%.*s would turn this legacy event into another", PK_SPAN_ARGS(term->whole));
    pk_error_hint(encoding->scanner->error,
                  "give the term to one of the CPU's own events, which `pmu list` shows");
    return status;
}

/* What was typed replaces the entry's bits. */
static int apply_fields(const struct pk_encoding *encoding, const struct fields *fields)
{
    struct pmu_event *event = encoding->event;
    const struct field *end = fields->items + fields->count;
    for (const struct field *field = fields->items; field < end; field++) {
        if (field->meaning.kind == PK_TERM_LEGACY)
            PK_TRY(pk_set_legacy_code(event, field->meaning.word, field->value, encoding->scanner->error));
        else if (field->meaning.kind == PK_TERM_UNKNOWN)
            event->flags |= PMU_EVENT_NO_LAYOUT;
    }
    uint64_t masks[PMU_CONFIG_WORDS] = {0}, bits[PMU_CONFIG_WORDS] = {0};
    for (const struct field *field = fields->items; field < end; field++) {
        bool is_legacy_code = (event->flags & PMU_EVENT_LEGACY) && field->meaning.word == 0;
        if (field->meaning.kind != PK_TERM_FIELD || (is_legacy_code && !field->value))
            continue;
        if (is_legacy_code)
            return refuse_on_legacy(encoding, field->typed);
        masks[field->meaning.word] |= field->meaning.mask;
        bits[field->meaning.word] |= pk_deposit(field->value, field->meaning.mask);
    }
    for (unsigned word = 0; word < PMU_CONFIG_WORDS; word++) {
        uint64_t *config = &event->attr.words[pk_config_index(word)];
        *config = event->flags & PMU_EVENT_NO_LAYOUT ? 0 : (*config & ~masks[word]) | bits[word];
    }
    return 0;
}

/* Where the layout is unknown, the terms are all that can be shown. */
static int keep_terms(const struct pk_encoding *encoding, const struct pmu_term *terms, size_t count,
                      const struct fields *fields)
{
    char buffer[LONGEST_TERMS];
    struct pk_text text = pk_text_start(buffer, sizeof buffer);
    pk_format_terms(terms, count, &text);
    for (size_t i = 0; i < fields->count; i++)
        pk_text_printf(&text, "%s%.*s", text.length ? "," : "", PK_SPAN_ARGS(fields->items[i].typed->whole));
    if (text.length >= sizeof buffer)
        return pk_fail(encoding->scanner->error, PMU_ERR_LIMIT, "an event's terms are longer than %d bytes",
                       LONGEST_TERMS);
    encoding->event->terms = pk_arena_strdup(encoding->arena, buffer);
    return encoding->event->terms ? 0 : pk_fail_memory(encoding->scanner->error);
}

/* The entry's terms, less those that were typed. */
static size_t untyped_terms(const struct pmu_entry *entry, const struct fields *fields,
                            struct pmu_term *terms)
{
    size_t count = pk_entry_terms(entry, terms);
    for (size_t field = 0; field < fields->count; field++) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++)
            if (!pk_span_is(fields->items[field].typed->name, terms[i].name))
                terms[kept++] = terms[i];
        count = kept;
    }
    return count;
}

int pk_encode(const struct pk_encoding *encoding)
{
    struct pmu_event *event = encoding->event;
    struct pmu_error *error = encoding->scanner->error;
    struct fields fields;
    uint64_t generic_terms = 0;
    fields.count = 0;
    for (size_t i = 0; i < encoding->term_count; i++) {
        struct field field = {.typed = &encoding->terms[i], .value = 1};
        PK_TRY(pk_term_meaning(event->device, field.typed->name, &field.meaning, error));
        /* A PMU's own term of the same name, such as `cpu`, comes first. */
        if (field.meaning.kind != PK_TERM_FIELD && pk_is_generic_term(field.typed->name))
            generic_terms |= UINT64_C(1) << i;
        else
            PK_TRY(read_term(encoding, &fields, &field));
    }
    struct pmu_term terms[PK_MAX_TERMS];
    size_t count = untyped_terms(&event->entry, &fields, terms);
    PK_TRY(pk_apply_entry_terms(event, terms, count, error));
    if (fields.count)
        PK_TRY(apply_fields(encoding, &fields));
    if (event->flags & PMU_EVENT_NO_LAYOUT)
        PK_TRY(keep_terms(encoding, terms, count, &fields));
    if (!event->entry.private_record && !(event->flags & PMU_EVENT_LEGACY))
        event->flags |= PMU_EVENT_RAW;
    for (size_t i = 0; i < encoding->term_count; i++)
        if (generic_terms >> i & 1)
            PK_TRY(pk_apply_generic_term(encoding, &encoding->terms[i]));
    return 0;
}
