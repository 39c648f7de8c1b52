/* From an entry's terms to the attr. */
#include "event/encode.h"

#include <inttypes.h>

enum {
    ATTR_SIZE = 144
}; /* the attr up to config4; older kernels take its zeros */

uint64_t pmu_attr_config(const union pmu_attr *attr, unsigned word)
{
    return word < PMU_CONFIG_WORDS ? attr->words[pk_config_index(word)] : 0;
}

int pk_start_event(struct pmu_event *event, struct pmu_device *device, const struct pmu_entry *entry,
                   struct pmu_error *error)
{
    explicit_bzero(event, sizeof *event); /* memset would be inlined as `rep stos`, which is slow to start */
    event->attr.perf.size = ATTR_SIZE;
    event->attr.perf.type = PERF_TYPE_RAW;
    event->device = device;
    event->leader = -1;
    event->group_modifiers = "";
    if (entry)
        event->entry = *entry;
    if (!device)
        return 0;
    const struct pmu_device_info *info = &device->info;
    if (!atomic_load_explicit(&device->info_loaded, memory_order_acquire))
        PK_TRY(pmu_device_info(device, &info, error));
    event->attr.perf.type = info->type;
    event->attr.perf.sample_period = device->least_period;
    event->flags = info->flags & PMU_DEVICE_NO_TYPE ? PMU_EVENT_NO_TYPE : 0;
    return 0;
}

const char *pk_event_pmu_name(const struct pmu_event *event)
{
    return event->device ? event->device->name : "the core PMU";
}

int pk_fail_too_large(const struct pmu_event *event, struct pk_span name, uint64_t value, uint64_t largest,
                      struct pmu_error *error)
{
    return pk_fail(error, PMU_ERR_RANGE,
                   "%.*s=%#" PRIx64 " is too large for %s: the maximum is %#" PRIx64 " (%" PRIu64 ")",
                   PK_SPAN_ARGS(name), value, pk_event_pmu_name(event), largest, largest);
}

int pk_set_legacy_code(struct pmu_event *event, uint32_t type, uint64_t code, struct pmu_error *error)
{
    const struct pmu_device *device = event->device;
    if (device && !device->is_core)
        return pk_fail(error, PMU_ERR_UNKNOWN_NAME, "%s is no core PMU, so it takes no legacy code",
                       device->name);
    if (code > UINT32_MAX)
        return pk_fail(error, PMU_ERR_RANGE, "a legacy code's maximum is 0xffffffff");
    if (device && device->machine->core_count > 1)
        code |= (uint64_t)device->info.type << 32;
    event->attr.perf.type = type;
    event->attr.perf.config = code;
    event->flags |= PMU_EVENT_LEGACY;
    return 0;
}

static int apply_unknown_term(struct pmu_event *event, const struct pmu_term *term, struct pmu_error *error)
{
    if (pk_lacks_layout(event))
        event->flags |= PMU_EVENT_NO_LAYOUT;
    else if (event->device && !event->device->format_count && strcmp(term->name, "event") == 0)
        event->attr.perf.config |= term->value;
    else if (term->value)
        return pk_fail(error, PMU_ERR_UNSUPPORTED,
                       "%s needs the term '%s', which %s does not have on this machine",
                       pmu_entry_text(&event->entry, PMU_TEXT_NAME), term->name, pk_event_pmu_name(event));
    return 0;
}

static int need_parameter(const struct pmu_event *event, const struct pmu_term *term, struct pmu_error *error)
{
    const char *name = pmu_entry_text(&event->entry, PMU_TEXT_NAME);
    pk_error_set(error, PMU_ERR_SYNTAX, "%s needs a value for '%s'", name, term->name);
    pk_error_hint(error, "as in %s/%s,%s=0/", pk_event_pmu_name(event), name, term->name);
    return PMU_ERR_SYNTAX;
}

static int apply_term(struct pmu_event *event, const struct pmu_term *term, struct pmu_error *error)
{
    if (term->is_parameter)
        return need_parameter(event, term, error);
    struct pk_meaning meaning;
    PK_TRY(event->device && event->entry.private_table
               ? pk_table_term_meaning(event->device, term->name, &meaning, error)
               : pk_term_meaning(event->device, pk_span_of(term->name), &meaning, error));
    if (meaning.kind == PK_TERM_PERIOD) {
        event->attr.perf.sample_period = term->value;
        return 0;
    }
    if (meaning.kind != PK_TERM_FIELD)
        return meaning.kind == PK_TERM_LEGACY ? pk_set_legacy_code(event, meaning.word, term->value, error)
                                              : apply_unknown_term(event, term, error);
    if (term->value > meaning.largest) {
        int status = pk_fail_too_large(event, pk_span_of(term->name), term->value, meaning.largest, error);
        pk_error_hint(error, "the event's table is newer than this kernel's driver");
        return status;
    }
    event->attr.words[pk_config_index(meaning.word)] |= pk_deposit(term->value, meaning.mask);
    return 0;
}

int pk_apply_entry_terms(struct pmu_event *event, const struct pmu_term *terms, size_t count,
                         struct pmu_error *error)
{
    const struct pk_alias *alias = event->entry.private_table ? NULL : event->entry.private_record;
    if (alias && alias->problem)
        return pk_fail(error, PMU_ERR_FORMAT, "%s", alias->problem);
    for (size_t i = 0; i < count; i++)
        PK_TRY(apply_term(event, &terms[i], error));
    if (event->attr.perf.type == PERF_TYPE_SOFTWARE && event->attr.perf.config == PERF_COUNT_SW_BPF_OUTPUT)
        event->attr.perf.sample_period = 1;
    for (unsigned word = 0; (event->flags & PMU_EVENT_NO_LAYOUT) && word < PMU_CONFIG_WORDS; word++)
        event->attr.words[pk_config_index(word)] = 0;
    return 0;
}

bool pk_needs_no_device(const struct pmu_entry *entry)
{
    struct pmu_term term;
    struct pk_meaning meaning;
    return pmu_entry_term(entry, 0, &term) &&
           pk_term_meaning(NULL, pk_span_of(term.name), &meaning, NULL) == 0 &&
           meaning.kind == PK_TERM_LEGACY;
}

static int encode_entry(const struct pmu_entry *entry, struct pmu_device *device, struct pmu_event *event,
                        struct pmu_error *error)
{
    if (!device && !pk_needs_no_device(entry))
        return pk_fail(error, PMU_ERR_NO_PMU, "the PMU of %s is absent here",
                       pmu_entry_text(entry, PMU_TEXT_NAME));
    struct pmu_term terms[PK_MAX_TERMS];
    PK_TRY(pk_start_event(event, device, entry, error));
    return pk_apply_entry_terms(event, terms, pk_entry_terms(entry, terms), error);
}

int pmu_entry_encode(const struct pmu_entry *entry, struct pmu_device *device, struct pmu_event *event,
                     struct pmu_error *error)
{
    if (!entry->private_record || (pmu_entry_flags(entry) & PMU_ENTRY_METRIC))
        return pk_fail(error, PMU_ERR_ARGUMENT, "the entry is not an event");
    PK_TRY(encode_entry(entry, device, event, error));
    event->spec = event->label = pmu_entry_text(entry, PMU_TEXT_NAME);
    return 0;
}

struct plain_name {
    struct pmu_event *event;
    size_t count;
};

__attribute__((flatten)) static int encode_found(const struct pmu_entry *entry, struct pmu_device *device,
                                                 void *context)
{
    struct plain_name *plain = context;
    return plain->count++ ? PMU_ERR_ARGUMENT : encode_entry(entry, device, plain->event, NULL);
}

bool pk_encode_plain_name(struct pmu_machine *machine, const char *name, struct pmu_event *event)
{
    struct plain_name plain = {event, 0};
    return pk_find_event(machine, pk_span_of(name), encode_found, &plain, NULL) == 0 && plain.count;
}
