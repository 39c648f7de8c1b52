/* From an entry's keys to its terms, by the rules that perf reads Linux's files with. */
#include "import/event_file.h"

#include "catalog/terms.h"

#include <inttypes.h>

struct term_key {
    enum pk_json_key key;
    const char *term;
};

/* The first that is present gives the code. */
static const struct term_key code_keys[] = {
    {PK_KEY_CONFIG_CODE, "config"},
    {PK_KEY_EVENTID_CODE, "eventid"},
    {PK_KEY_LEGACY_CONFIG_CODE, "legacy-hardware-config"},
    {PK_KEY_LEGACY_CACHE_CODE, "legacy-cache-config"},
    {PK_KEY_EVENT_CODE, "event"},
};

static const struct term_key other_keys[] = {
    {PK_KEY_UMASK, "umask"},
    {PK_KEY_COUNTER_MASK, "cmask"},
    {PK_KEY_INVERT, "inv"},
    {PK_KEY_EDGE_DETECT, "edge"},
    {PK_KEY_ANY_THREAD, "any"},
    {PK_KEY_EQUAL, "eq"},
    {PK_KEY_PORT_MASK, "ch_mask"},
    {PK_KEY_FC_MASK, "fc_mask"},
    {PK_KEY_NODE_TYPE, "type"},
    {PK_KEY_RD_WR_MASK, "rdwrmask"},
    {PK_KEY_EN_ALL_CORES, "enallcores"},
    {PK_KEY_EN_ALL_SLICES, "enallslices"},
    {PK_KEY_SLICE_ID, "sliceid"},
    {PK_KEY_THREAD_MASK, "threadmask"},
    {PK_KEY_SAMPLE_AFTER_VALUE, "period"},
};

static const struct {
    uint64_t first, last;
    const char *term;
} extra_registers[] = {
    {0x1a6, 0x1a7, "offcore_rsp"},
    {0x3e0, 0x3e3, "offcore_rsp"},
    {0x3f6, 0x3f6, "ldlat"},
    {0x3f7, 0x3f7, "frontend"},
};

/* Intel's files give its fixed counters placeholder codes. The kernel knows them by these. */
static const struct {
    const char *name, *terms;
} fixed_counters[] = {
    {"inst_retired.any", "event=0xc0,period=2000003"},
    {"inst_retired.any_p", "event=0xc0,period=2000003"},
    {"cpu_clk_unhalted.ref", "event=0,umask=3,period=2000003"},
    {"cpu_clk_unhalted.thread", "event=0x3c,period=2000003"},
    {"cpu_clk_unhalted.core", "event=0x3c,period=2000003"},
    {"cpu_clk_unhalted.thread_any", "event=0x3c,any=1,period=2000003"},
};

bool pk_key_is_encoded(enum pk_json_key key)
{
    static const enum pk_json_key rest[] = {PK_KEY_EXT_SEL,   PK_KEY_UMASK_EXT, PK_KEY_MSR_INDEX,
                                            PK_KEY_MSR_VALUE, PK_KEY_FILTER,    PK_KEY_TERMS,
                                            PK_KEY_UNIT};
    bool found = false;
    for (size_t i = 0; i < PK_COUNT(code_keys); i++)
        found |= code_keys[i].key == key;
    for (size_t i = 0; i < PK_COUNT(other_keys); i++)
        found |= other_keys[i].key == key;
    for (size_t i = 0; i < PK_COUNT(rest); i++)
        found |= rest[i] == key;
    return found;
}

int pk_field_number(const struct pk_fields *fields, enum pk_json_key key, uint64_t *number,
                    struct pmu_error *error)
{
    struct pk_span rest = fields->value[key], first;
    *number = 0;
    if (!rest.text || !pk_span_split(&rest, ',', &first) || pk_span_is(first, "false"))
        return 0;
    *number = 1;
    if (pk_span_is(first, "true"))
        return 0;
    /* Only hex values come in lists; "2,000,003" is not 2. */
    bool is_hex = first.length > 1 && pk_lower(first.text[1]) == 'x';
    int status = rest.text && !is_hex ? PMU_ERR_SYNTAX : pk_parse_number(pk_span_trim(first), 0, number);
    if (status == 0)
        return 0;
    pk_error_set(error, status, "\"%s\" is '%.*s', which is %s", pk_key_name(key),
                 PK_SPAN_ARGS(fields->value[key]),
                 status == PMU_ERR_RANGE ? "wider than 64 bits" : "not a number");
    pk_error_hint(error, "write it in decimal, or in hex after 0x");
    return status;
}

/* The key's number, with that of the key that holds its bits from 8 up. */
static int extended_number(const struct pk_fields *fields, enum pk_json_key key, uint64_t *number,
                           struct pmu_error *error)
{
    PK_TRY(pk_field_number(fields, key, number, error));
    if (key != PK_KEY_EVENT_CODE && key != PK_KEY_UMASK)
        return 0;
    enum pk_json_key extension = key == PK_KEY_UMASK ? PK_KEY_UMASK_EXT : PK_KEY_EXT_SEL;
    uint64_t high;
    PK_TRY(pk_field_number(fields, extension, &high, error));
    if (high >> 56)
        return pk_fail(error, PMU_ERR_RANGE, "\"%s\" is wider than 56 bits", pk_key_name(extension));
    *number |= high << 8;
    return 0;
}

struct pmu_term *pk_find_term(struct pmu_term *terms, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(terms[i].name, name) == 0)
            return &terms[i];
    return NULL;
}

static int add_code(const struct pk_fields *fields, struct pmu_term *terms, size_t *count,
                    struct pmu_error *error)
{
    size_t i = 0;
    while (i < PK_COUNT(code_keys) - 1 && !fields->value[code_keys[i].key].text)
        i++;
    /* Linux leaves out an EventCode of zero. */
    bool is_elsewhere = fields->value[PK_KEY_ARCH_STD_EVENT].text || fields->value[PK_KEY_TERMS].text;
    if (!fields->value[code_keys[i].key].text && is_elsewhere)
        return 0;
    terms[*count] = (struct pmu_term){.name = code_keys[i].term};
    return extended_number(fields, code_keys[i].key, &terms[(*count)++].value, error);
}

static int add_other_keys(const struct pk_fields *fields, struct pmu_term *terms, size_t *count,
                          struct pmu_error *error)
{
    for (size_t i = 0; i < PK_COUNT(other_keys); i++) {
        uint64_t value;
        PK_TRY(extended_number(fields, other_keys[i].key, &value, error));
        bool overrides = fields->value[PK_KEY_ARCH_STD_EVENT].text && fields->value[other_keys[i].key].text;
        if (value || overrides)
            terms[(*count)++] = (struct pmu_term){.name = other_keys[i].term, .value = value};
    }
    return 0;
}

static int add_extra_register(const struct pk_fields *fields, const char *name, struct pmu_term *terms,
                              size_t *count, struct pmu_error *error)
{
    uint64_t index, value;
    PK_TRY(pk_field_number(fields, PK_KEY_MSR_INDEX, &index, error));
    PK_TRY(pk_field_number(fields, PK_KEY_MSR_VALUE, &value, error));
    if (!index || !value)
        return 0;
    for (size_t i = 0; i < PK_COUNT(extra_registers); i++) {
        if (index >= extra_registers[i].first && index <= extra_registers[i].last) {
            terms[(*count)++] = (struct pmu_term){.name = extra_registers[i].term, .value = value};
            return 0;
        }
    }
    PK_TRY(pk_input_report(fields->input, PMU_FINDING_NOTE, fields->line, error,
                           "%s is left out: no known term sets its register %#" PRIx64, name, index));
    return PK_LEAVE_OUT;
}

/* A term that is there already gets both values' bits, as in perf. */
static int add_written_terms(struct pk_input *input, struct pk_span text, struct pmu_term *terms,
                             size_t *count, struct pmu_error *error)
{
    if (!text.text)
        return 0;
    const char *copy = pk_arena_copy(&input->arena, text.text, text.length);
    if (!copy)
        return pk_fail_memory(error);
    size_t kept = *count;
    PK_TRY(pk_parse_terms(copy, &input->arena, terms, count, error));
    for (size_t i = kept; i < *count; i++) {
        struct pmu_term *earlier = pk_find_term(terms, kept, terms[i].name);
        if (earlier)
            earlier->value |= terms[i].value;
        else
            terms[kept++] = terms[i];
    }
    *count = kept;
    return 0;
}

int pk_field_terms(const struct pk_fields *fields, const char *name, struct pmu_term *terms, size_t *count,
                   struct pmu_error *error)
{
    *count = 0;
    for (size_t i = 0; i < PK_COUNT(fixed_counters) && !fields->value[PK_KEY_TERMS].text; i++)
        if (pk_compare_names(name, fixed_counters[i].name) == 0)
            return pk_parse_terms(fixed_counters[i].terms, &fields->input->arena, terms, count, error);
    PK_TRY(add_code(fields, terms, count, error));
    PK_TRY(add_other_keys(fields, terms, count, error));
    PK_TRY(add_extra_register(fields, name, terms, count, error));
    /* A Filter with no value only names the registers that can narrow the event: "CBoFilter[22:18]", "na". */
    struct pk_span filter = fields->value[PK_KEY_FILTER];
    if (filter.text && memchr(filter.text, '=', filter.length))
        PK_TRY(add_written_terms(fields->input, filter, terms, count, error));
    return add_written_terms(fields->input, fields->value[PK_KEY_TERMS], terms, count, error);
}
