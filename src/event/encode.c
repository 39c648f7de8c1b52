#include "event/encode.h"

#include "event/suggest.h"

#include <inttypes.h>

enum {
    ATTR_SIZE = 144,
    LONGEST_TERMS = 2048
}; /* the attr up to config4; older kernels take its zeros */

/* Where config to config4 lie in the attr. */
static const unsigned char config_words[PMU_CONFIG_WORDS] = {1, 7, 8, 16, 17};

/* A term with its place in the config words. */
struct field {
    struct pk_span name;
    unsigned word;
    uint64_t mask, value;
    const struct pk_typed_term *typed;
};

struct typed_fields {
    struct field items[PK_MAX_TYPED_TERMS];
    size_t count;
};

uint64_t pmu_attr_config(const union pmu_attr *attr, unsigned word)
{
    return word < PMU_CONFIG_WORDS ? attr->words[config_words[word]] : 0;
}

static uint64_t *config_of(struct pmu_event *event, unsigned word)
{
    return &event->attr.words[config_words[word]];
}

static uint64_t largest_value(uint64_t mask)
{
    uint64_t shifted = mask >> __builtin_ctzll(mask);
    return shifted & (shifted + 1) ? UINT64_MAX >> (64 - __builtin_popcountll(mask)) : shifted;
}

/* Spreads the value's bits over the mask's, a run of bits at a time. */
static uint64_t deposit(uint64_t value, uint64_t mask)
{
    uint64_t bits = 0;
    while (mask && value) {
        int start = __builtin_ctzll(mask);
        uint64_t run = mask & ~(mask + (UINT64_C(1) << start));
        bits |= (value << start) & run;
        mask &= ~run;
        value = mask ? value >> (64 - __builtin_clzll(run) - start) : 0;
    }
    return bits;
}

int pk_start_event(struct pmu_event *event, struct pmu_device *device, const struct pmu_entry *entry,
                   struct pmu_error *error)
{
    memset(event, 0, sizeof *event);
    event->attr.perf.size = ATTR_SIZE;
    event->attr.perf.type = PERF_TYPE_RAW;
    event->device = device;
    event->leader = -1;
    event->group_modifiers = "";
    if (entry)
        event->entry = *entry;
    if (!device)
        return 0;
    const struct pmu_device_info *info;
    PK_TRY(pmu_device_info(device, &info, error));
    event->attr.perf.type = info->type;
    event->attr.perf.sample_period = device->least_period;
    event->flags = info->flags & PMU_DEVICE_NO_TYPE ? PMU_EVENT_NO_TYPE : 0;
    return 0;
}

static const char *pmu_name(const struct pmu_event *event)
{
    return event->device ? event->device->name : "the core PMU";
}

/* Sets the field's place, or leaves its mask 0 where the PMU has no such term. */
static int locate(const struct pk_encoding *encoding, struct field *field)
{
    const struct pmu_format *format = NULL;
    if (encoding->event->device)
        PK_TRY(pk_device_format(encoding->event->device, field->name, &format, encoding->scanner->error));
    int word = format ? (int)format->word : pk_config_word(field->name);
    field->word = word < 0 ? 0 : (unsigned)word;
    field->mask = format ? format->mask : word < 0 ? 0 : UINT64_MAX;
    return 0;
}

static bool lacks_layout(const struct pmu_event *event)
{
    return event->device && (event->device->info.flags & PMU_DEVICE_NO_LAYOUT);
}

static int check_range(const struct pk_encoding *encoding, const struct field *field)
{
    uint64_t largest = largest_value(field->mask);
    if (field->value <= largest)
        return 0;
    pk_error_set(encoding->scanner->error, PMU_ERR_RANGE,
                 "%.*s=%#" PRIx64 " is too large for %s: the maximum is %#" PRIx64 " (%" PRIu64 ")",
                 PK_SPAN_ARGS(field->name), field->value, pmu_name(encoding->event), largest, largest);
    if (field->typed)
        pk_point_at(encoding->scanner, field->typed->whole);
    else
        pk_error_hint(encoding->scanner->error, "the event's table is newer than this kernel's driver");
    return PMU_ERR_RANGE;
}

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
                            pmu_name(encoding->event), PK_SPAN_ARGS(term->name));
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
    if (one->word != other->word || !(one->mask & other->mask))
        return false;
    uint64_t first = deposit(one->value, one->mask), second = deposit(other->value, other->mask);
    if (one->mask == other->mask)
        return first != second;
    bool first_is_wider = __builtin_popcountll(one->mask) > __builtin_popcountll(other->mask);
    return ((first_is_wider ? first & ~second : second & ~first) & one->mask & other->mask) != 0;
}

int pk_fail_contradiction(const struct pk_encoding *encoding, const struct pk_typed_term *first,
                          const struct pk_typed_term *second)
{
    int status = pk_fail_at(encoding->scanner, second->whole, PMU_ERR_SYNTAX, "%.*s contradicts %.*s",
                            PK_SPAN_ARGS(second->whole), PK_SPAN_ARGS(first->whole));
    pk_error_hint(encoding->scanner->error, "keep one of them");
    return status;
}

static int add_field(const struct pk_encoding *encoding, struct typed_fields *fields,
                     const struct field *field)
{
    if (field->mask)
        PK_TRY(check_range(encoding, field));
    for (size_t i = 0; i < fields->count; i++) {
        const struct field *earlier = &fields->items[i];
        if (field->mask ? contradicts(earlier, field)
                        : pk_spans_match(earlier->name, field->name) && earlier->value != field->value)
            return pk_fail_contradiction(encoding, earlier->typed, field->typed);
    }
    fields->items[fields->count++] = *field;
    return 0;
}

/* The attr type that a term such as legacy-cache-config stands for, or -1. */
static int legacy_type(struct pk_span name)
{
    if (name.text[0] != 'l')
        return -1;
    if (pk_span_is(name, "legacy-hardware-config"))
        return PERF_TYPE_HARDWARE;
    return pk_span_is(name, "legacy-cache-config") ? PERF_TYPE_HW_CACHE : -1;
}

static int set_legacy(const struct pk_encoding *encoding, int type, uint64_t code)
{
    struct pmu_event *event = encoding->event;
    if (event->device && !event->device->is_core)
        return pk_fail(encoding->scanner->error, PMU_ERR_UNKNOWN_NAME,
                       "%s is no core PMU, so it takes no legacy code", event->device->name);
    if (code > UINT32_MAX)
        return pk_fail(encoding->scanner->error, PMU_ERR_RANGE, "a legacy code's maximum is 0xffffffff");
    if (event->device && encoding->machine->core_count > 1)
        code |= (uint64_t)event->device->info.type << 32;
    event->attr.perf.type = (uint32_t)type;
    event->attr.perf.config = code;
    event->flags |= PMU_EVENT_LEGACY;
    return 0;
}

static int read_bare_term(const struct pk_encoding *encoding, struct typed_fields *fields,
                          struct field *field)
{
    const struct pk_typed_term *term = field->typed;
    if (field->mask && largest_value(field->mask) > 1) {
        int status = pk_fail_at(encoding->scanner, term->name, PMU_ERR_SYNTAX, "'%.*s' needs a value",
                                PK_SPAN_ARGS(term->name));
        pk_error_hint(encoding->scanner->error, "as in %.*s=0x1", PK_SPAN_ARGS(term->name));
        return status;
    }
    if (field->mask)
        return add_field(encoding, fields, field);
    bool is_event;
    PK_TRY(take_event_name(encoding, term->name, &is_event));
    if (is_event)
        return 0;
    if (!pk_is_raw_code(term->name, &field->value))
        return unknown_term(encoding, term);
    field->mask = UINT64_MAX;
    return add_field(encoding, fields, field);
}

static int read_term(const struct pk_encoding *encoding, struct typed_fields *fields,
                     const struct pk_typed_term *term)
{
    struct field field = {.name = term->name, .value = 1, .typed = term};
    PK_TRY(locate(encoding, &field));
    if (!term->value.text)
        return read_bare_term(encoding, fields, &field);
    bool is_event = false, is_number = pk_parse_number(term->value, 0, &field.value) == 0;
    if (!is_number && pk_span_is(term->name, "event"))
        PK_TRY(take_event_name(encoding, term->value, &is_event));
    else if (is_number && field.value == 1 && !field.mask)
        PK_TRY(take_event_name(encoding, term->name, &is_event));
    if (is_event)
        return 0;
    int legacy = legacy_type(term->name);
    if (!field.mask && legacy < 0 && !lacks_layout(encoding->event))
        return unknown_term(encoding, term);
    PK_TRY(pk_typed_number(encoding->scanner, term->value, &field.value));
    return add_field(encoding, fields, &field);
}

static bool was_typed(const struct typed_fields *fields, const char *name)
{
    for (size_t i = 0; i < fields->count; i++)
        if (pk_span_is(fields->items[i].name, name))
            return true;
    return false;
}

static int apply_entry_term(const struct pk_encoding *encoding, const struct pmu_term *term)
{
    struct pmu_event *event = encoding->event;
    struct pmu_error *error = encoding->scanner->error;
    struct field field = {.name = pk_span_of(term->name), .value = term->value};
    if (term->is_parameter) {
        const char *name = pmu_entry_text(&event->entry, PMU_TEXT_NAME);
        pk_error_set(error, PMU_ERR_SYNTAX, "%s needs a value for '%s'", name, term->name);
        pk_error_hint(error, "as in %s/%s,%s=0/", pmu_name(event), name, term->name);
        return PMU_ERR_SYNTAX;
    }
    if (term->name[0] == 'p' && strcmp(term->name, "period") == 0) {
        event->attr.perf.sample_period = term->value;
        return 0;
    }
    if (legacy_type(field.name) >= 0)
        return set_legacy(encoding, legacy_type(field.name), term->value);
    PK_TRY(locate(encoding, &field));
    if (!field.mask && lacks_layout(event)) {
        event->flags |= PMU_EVENT_NO_LAYOUT;
        return 0;
    }
    if (!field.mask && event->device && !event->device->format_count && strcmp(term->name, "event") == 0)
        field.mask = UINT64_MAX;
    if (!field.mask && !term->value)
        return 0;
    if (!field.mask)
        return pk_fail(error, PMU_ERR_UNSUPPORTED,
                       "%s needs the term '%s', which %s does not have on this machine",
                       pmu_entry_text(&event->entry, PMU_TEXT_NAME), term->name, pmu_name(event));
    PK_TRY(check_range(encoding, &field));
    *config_of(event, field.word) |= deposit(field.value, field.mask);
    return 0;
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
static int apply_typed_fields(const struct pk_encoding *encoding, const struct typed_fields *fields)
{
    struct pmu_event *event = encoding->event;
    for (size_t i = 0; i < fields->count; i++) {
        const struct field *field = &fields->items[i];
        if (legacy_type(field->name) >= 0)
            PK_TRY(set_legacy(encoding, legacy_type(field->name), field->value));
        else if (!field->mask)
            event->flags |= PMU_EVENT_NO_LAYOUT;
    }
    for (size_t i = 0; i < fields->count; i++) {
        const struct field *field = &fields->items[i];
        bool is_legacy_code = (event->flags & PMU_EVENT_LEGACY) && field->word == 0;
        if (is_legacy_code && field->mask && field->value)
            return refuse_on_legacy(encoding, field->typed);
        if (!is_legacy_code)
            *config_of(event, field->word) &= ~field->mask;
    }
    for (size_t i = 0; i < fields->count; i++)
        *config_of(event, fields->items[i].word) |= deposit(fields->items[i].value, fields->items[i].mask);
    return 0;
}

/* Where the layout is unknown, the terms are all that can be shown. */
static int keep_terms(const struct pk_encoding *encoding, const struct pmu_term *terms, size_t count,
                      const struct typed_fields *fields)
{
    struct pmu_event *event = encoding->event;
    for (unsigned word = 0; word < PMU_CONFIG_WORDS; word++)
        *config_of(event, word) = 0;
    if (!encoding->arena)
        return 0;
    char buffer[LONGEST_TERMS];
    struct pk_text text = pk_text_start(buffer, sizeof buffer);
    pk_format_terms(terms, count, &text);
    for (size_t i = 0; i < fields->count; i++)
        pk_text_printf(&text, "%s%.*s", text.length ? "," : "", PK_SPAN_ARGS(fields->items[i].typed->whole));
    if (text.length >= sizeof buffer)
        return pk_fail(encoding->scanner->error, PMU_ERR_LIMIT, "an event's terms are longer than %d bytes",
                       LONGEST_TERMS);
    event->terms = pk_arena_strdup(encoding->arena, buffer);
    return event->terms ? 0 : pk_fail_memory(encoding->scanner->error);
}

static int apply_fields(const struct pk_encoding *encoding, const struct typed_fields *fields)
{
    struct pmu_event *event = encoding->event;
    const struct pk_alias *alias = event->entry.private_table ? NULL : event->entry.private_record;
    if (alias && alias->problem)
        return pk_fail(encoding->scanner->error, PMU_ERR_FORMAT, "%s", alias->problem);
    struct pmu_term terms[PK_MAX_TERMS];
    size_t count = pk_entry_terms(&event->entry, terms), kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (was_typed(fields, terms[i].name))
            continue;
        PK_TRY(apply_entry_term(encoding, &terms[i]));
        terms[kept++] = terms[i];
    }
    PK_TRY(apply_typed_fields(encoding, fields));
    return event->flags & PMU_EVENT_NO_LAYOUT ? keep_terms(encoding, terms, kept, fields) : 0;
}

/* A PMU's own term of the same name, such as `cpu`, comes first. */
static int is_generic(const struct pk_encoding *encoding, const struct pk_typed_term *term, bool *generic)
{
    struct field field = {.name = term->name};
    *generic = pk_is_generic_term(term->name);
    if (*generic)
        PK_TRY(locate(encoding, &field));
    *generic &= !field.mask || pk_span_is(term->name, "name") || pk_span_is(term->name, "period");
    return 0;
}

int pk_encode(const struct pk_encoding *encoding)
{
    struct pmu_event *event = encoding->event;
    struct typed_fields fields;
    uint64_t generic_terms = 0;
    fields.count = 0;
    for (size_t i = 0; i < encoding->term_count; i++) {
        bool generic;
        PK_TRY(is_generic(encoding, &encoding->terms[i], &generic));
        generic_terms |= (uint64_t)generic << i;
        if (!generic)
            PK_TRY(read_term(encoding, &fields, &encoding->terms[i]));
    }
    PK_TRY(apply_fields(encoding, &fields));
    if (!event->entry.private_record && !(event->flags & PMU_EVENT_LEGACY))
        event->flags |= PMU_EVENT_RAW;
    if (event->attr.perf.type == PERF_TYPE_SOFTWARE && event->attr.perf.config == PERF_COUNT_SW_BPF_OUTPUT)
        event->attr.perf.sample_period = 1;
    for (size_t i = 0; i < encoding->term_count; i++)
        if (generic_terms >> i & 1)
            PK_TRY(pk_apply_generic_term(encoding, &encoding->terms[i]));
    return 0;
}

int pmu_entry_encode(const struct pmu_entry *entry, struct pmu_device *device, struct pmu_event *event,
                     struct pmu_error *error)
{
    if (!entry->private_record || (pmu_entry_flags(entry) & PMU_ENTRY_METRIC))
        return pk_fail(error, PMU_ERR_ARGUMENT, "the entry is not an event");
    const char *name = pmu_entry_text(entry, PMU_TEXT_NAME);
    const struct pk_scanner scanner = {name, name, error};
    PK_TRY(pk_start_event(event, device, entry, error));
    event->spec = event->label = name;
    if (!device && !pk_needs_no_device(entry))
        return pk_fail(error, PMU_ERR_NO_PMU, "the PMU of %s is absent here", name);
    return pk_encode(&(struct pk_encoding){
        .scanner = &scanner, .machine = device ? device->machine : NULL, .event = event});
}

bool pk_needs_no_device(const struct pmu_entry *entry)
{
    struct pmu_term term;
    return pmu_entry_term(entry, 0, &term) && legacy_type(pk_span_of(term.name)) >= 0;
}
