#include "import/event_file.h"

#include "import/json_stream.h"
#include "import/path.h"

#include <fnmatch.h>
#include <json-c/linkhash.h>

struct reading {
    struct pk_input *input;
    pk_adjuster *adjust;
    bool is_metric_groups;
    const char *last_unit, *last_pmu; /* neighbours mostly have the same */
    unsigned char recent_keys[1024];  /* a guess at a key, by its hash */
};

static const struct {
    enum pk_json_key key;
    enum pmu_text text;
    enum {
        EVENTS = 1,
        METRICS = 2,
        BOTH = 3
    } of;
} text_keys[] = {
    {PK_KEY_BRIEF_DESCRIPTION, PMU_TEXT_BRIEF, BOTH},
    {PK_KEY_PUBLIC_DESCRIPTION, PMU_TEXT_LONG, BOTH},
    {PK_KEY_DESCRIPTION, PMU_TEXT_LONG, BOTH},
    {PK_KEY_COMPAT, PMU_TEXT_COMPAT, BOTH},
    {PK_KEY_SCALE_UNIT, PMU_TEXT_SCALE_UNIT, BOTH},
    {PK_KEY_AGGREGATION_MODE, PMU_TEXT_AGGREGATION, BOTH},
    {PK_KEY_ERRATA, PMU_TEXT_ERRATA, BOTH},
    {PK_KEY_COUNTER, PMU_TEXT_COUNTERS, EVENTS},
    {PK_KEY_COUNTER_HT_OFF, PMU_TEXT_COUNTERS_NO_SMT, EVENTS},
    {PK_KEY_PEBS_COUNTERS, PMU_TEXT_PRECISE_COUNTERS, EVENTS},
    {PK_KEY_MSR_INDEX, PMU_TEXT_EXTRA_REGISTER, EVENTS},
    {PK_KEY_RETIREMENT_LATENCY_MEAN, PMU_TEXT_RETIRE_LATENCY, EVENTS},
    {PK_KEY_REPLACES, PMU_TEXT_REPLACES, EVENTS},
    {PK_KEY_METRIC_EXPR, PMU_TEXT_EXPRESSION, METRICS},
    {PK_KEY_METRIC_GROUP, PMU_TEXT_GROUPS, METRICS},
    {PK_KEY_METRIC_THRESHOLD, PMU_TEXT_THRESHOLD, METRICS},
    {PK_KEY_METRIC_CONSTRAINT, PMU_TEXT_CONSTRAINT, METRICS},
    {PK_KEY_METRICGROUP_NO_GROUP, PMU_TEXT_NO_GROUP, METRICS},
    {PK_KEY_DEFAULT_METRICGROUP_NAME, PMU_TEXT_DEFAULT_GROUP, METRICS},
};

static const struct {
    enum pk_json_key key;
    unsigned flag;
} flag_keys[] = {
    {PK_KEY_DEPRECATED, PMU_ENTRY_DEPRECATED},   {PK_KEY_EXPERIMENTAL, PMU_ENTRY_EXPERIMENTAL},
    {PK_KEY_PER_PKG, PMU_ENTRY_PER_PACKAGE},     {PK_KEY_PEBS, PMU_ENTRY_PRECISE},
    {PK_KEY_PRECISE, PMU_ENTRY_PRECISE},         {PK_KEY_DATA_LA, PMU_ENTRY_DATA_ADDRESS},
    {PK_KEY_TAKEN_ALONE, PMU_ENTRY_TAKEN_ALONE}, {PK_KEY_MEMORY_EVENT, PMU_ENTRY_MEMORY},
};

/* Any other Unit is "uncore_" and its name. */
static const struct {
    const char *unit, *pmu;
} renamed_units[] = {
    {"core", NULL},           {"cpu", NULL},
    {"default_core", NULL},   {"cbo", "uncore_cbox"},
    {"sbo", "uncore_sbox"},   {"qpi ll", "uncore_qpi"},
    {"upi ll", "uncore_upi"}, {"imph-u", "uncore_arb"},
    {"l3pmc", "amd_l3"},      {"dfpmc", "amd_df"},
    {"umcpmc", "amd_umc"},    {"cpu-m-cf", "cpum_cf"},
    {"cpu-m-sf", "cpum_sf"},  {"pai-crypto", "pai_crypto"},
    {"pai-ext", "pai_ext"},
};
static const char *const units_that_are_pmus[] = {"cpu_*",   "hisi_*",   "imx*_ddr", "ali_drw",
                                                  "arm_cmn", "software", "tool",     "uncore_*"};

static int copy_text(struct pk_input *input, struct pk_span value, const char **copy, struct pmu_error *error)
{
    *copy = value.text ? pk_arena_copy(&input->arena, value.text, value.length) : NULL;
    return value.text && !*copy ? pk_fail_memory(error) : 0;
}

static int pmu_of_unit(struct reading *reading, struct pk_span unit, struct pmu_error *error)
{
    static const char prefix[] = "uncore_";
    char *uncore = pk_arena_new(&reading->input->arena, char, sizeof prefix + unit.length);
    if (!uncore)
        return pk_fail_memory(error);
    char *name = stpcpy(uncore, prefix);
    for (size_t i = 0; i < unit.length; i++)
        name[i] = pk_lower(unit.text[i]);
    reading->last_unit = name;
    reading->last_pmu = uncore;
    for (size_t i = 0; i < PK_COUNT(renamed_units); i++)
        if (strcmp(name, renamed_units[i].unit) == 0)
            reading->last_pmu = renamed_units[i].pmu;
    for (size_t i = 0; i < PK_COUNT(units_that_are_pmus); i++)
        if (fnmatch(units_that_are_pmus[i], name, 0) == 0)
            reading->last_pmu = name;
    return 0;
}

static int find_pmu(struct reading *reading, const struct pk_fields *fields, const char **pmu,
                    struct pmu_error *error)
{
    struct pk_span unit = fields->value[PK_KEY_UNIT];
    if (fields->value[PK_KEY_PMU].text)
        return copy_text(reading->input, fields->value[PK_KEY_PMU], pmu, error);
    if (unit.text && !(reading->last_unit && pk_span_is(unit, reading->last_unit)))
        PK_TRY(pmu_of_unit(reading, unit, error));
    *pmu = unit.text && reading->last_pmu ? reading->last_pmu : reading->input->pmu;
    return 0;
}

static int add_fact(struct pk_input *input, const char *pmu, const char *prefix, const char *key,
                    struct pk_span value, struct pmu_error *error)
{
    struct pk_fact fact = {.pmu = pmu, .key = pk_path_join(&input->arena, prefix, key)};
    PK_TRY(copy_text(input, value, &fact.value, error));
    return fact.key && pk_push(&input->facts, fact) ? 0 : pk_fail_memory(error);
}

static int add_facts(const struct pk_fields *fields, const char *pmu, struct json_object *facts,
                     struct pmu_error *error)
{
    struct pk_span generic = fields->value[PK_KEY_COUNTERS_NUM_GENERIC];
    struct pk_span fixed = fields->value[PK_KEY_COUNTERS_NUM_FIXED];
    if (generic.text)
        PK_TRY(add_fact(fields->input, pmu, "counters", "generic", generic, error));
    if (fixed.text)
        PK_TRY(add_fact(fields->input, pmu, "counters", "fixed", fixed, error));
    if (!facts)
        return 0;
    if (!json_object_is_type(facts, json_type_object))
        return pk_fail(error, PMU_ERR_FORMAT, "\"Facts\" must be an object");
    json_object_object_foreach(facts, key, value)
    {
        struct pk_span text;
        PK_TRY(pk_json_text(key, value, &text, error));
        PK_TRY(add_fact(fields->input, pmu, "", key, text, error));
    }
    return 0;
}

/* Overlooking a misspelt "UMask" would count another event, so that is an error unless it is being checked.
 */
static int note_unknown_key(const struct pk_fields *fields, const char *key, struct pmu_error *error)
{
    enum pk_json_key nearest = pk_key_nearest(key);
    if (nearest == PK_KEY_COUNT)
        return pk_input_report(fields->input, PMU_FINDING_UNKNOWN_KEY, fields->line, error,
                               "unknown key \"%s\"", key);
    if (fields->input->check || !pk_key_is_encoded(nearest))
        return pk_input_report(fields->input, PMU_FINDING_UNKNOWN_KEY, fields->line, error,
                               "unknown key \"%s\"; did you mean \"%s\"?", key, pk_key_name(nearest));
    pk_error_set(error, PMU_ERR_FORMAT, "unknown key \"%s\"", key);
    pk_error_hint(error, "did you mean \"%s\"? Without it the event would be another one",
                  pk_key_name(nearest));
    return PMU_ERR_FORMAT;
}

static enum pk_json_key find_key(struct reading *reading, const char *key)
{
    struct pk_span name = pk_span_of(key);
    unsigned char *guess = &reading->recent_keys[pk_hash_name(name) % sizeof reading->recent_keys];
    if (strcmp(key, pk_key_name((enum pk_json_key) * guess)) == 0)
        return (enum pk_json_key) * guess;
    enum pk_json_key found = pk_key_find(pk_span_trim(name));
    if (found != PK_KEY_COUNT)
        *guess = (unsigned char)found;
    return found;
}

static int collect_fields(struct reading *reading, struct pk_fields *fields, struct json_object *entry,
                          struct json_object **facts, struct pmu_error *error)
{
    if (!json_object_is_type(entry, json_type_object))
        return pk_fail(error, PMU_ERR_FORMAT, "an entry must be an object such as {\"EventName\": ...}");
    json_object_object_foreach(entry, name, value)
    {
        enum pk_json_key key = find_key(reading, name);
        if (key == PK_KEY_COUNT)
            PK_TRY(note_unknown_key(fields, name, error));
        else if (key == PK_KEY_FACTS)
            *facts = value;
        else
            PK_TRY(pk_json_text(name, value, &fields->value[key], error));
    }
    return 0;
}

/* Intel fills in every key, with these for "none". */
static void drop_placeholders(struct pk_fields *fields)
{
    static const enum pk_json_key keys[] = {PK_KEY_ERRATA, PK_KEY_MSR_INDEX};
    for (size_t i = 0; i < PK_COUNT(keys); i++) {
        struct pk_span *value = &fields->value[keys[i]];
        uint64_t number;
        if (value->text && (pk_span_is(*value, "null") || pk_span_is(*value, "na") ||
                            (pk_parse_number(*value, 0, &number) == 0 && number == 0)))
            *value = (struct pk_span){0};
    }
}

static int fill_texts(const struct pk_fields *fields, unsigned kinds, struct pk_item *item,
                      struct pmu_error *error)
{
    for (size_t i = 0; i < PK_COUNT(text_keys); i++) {
        struct pk_span value = fields->value[text_keys[i].key];
        if (!value.text || !(text_keys[i].of & kinds) || item->text[text_keys[i].text])
            continue;
        char *copy = pk_arena_copy(&fields->input->arena, value.text, value.length);
        if (!copy)
            return pk_fail_memory(error);
        item->text[text_keys[i].text] = copy;
        while (text_keys[i].text == PMU_TEXT_BRIEF && (copy = strpbrk(copy, "\t\r\n")))
            *copy = ' ';
    }
    return 0;
}

static int fill_flags(const struct pk_fields *fields, struct pk_item *item, struct pmu_error *error)
{
    for (size_t i = 0; i < PK_COUNT(flag_keys); i++) {
        uint64_t value;
        PK_TRY(pk_field_number(fields, flag_keys[i].key, &value, error));
        item->flags |= value ? flag_keys[i].flag : 0;
        item->flags |= flag_keys[i].key == PK_KEY_PEBS && value == 2 ? PMU_ENTRY_PRECISE_ONLY : 0;
    }
    return 0;
}

/* Intel's "OFFCORE_RESPONSE:request=A:response=B" can't be typed. Later files call it OFFCORE_RESPONSE.A.B.
 */
static void rename_offcore_event(char *name)
{
    static const char *const marks[] = {":request=", ":response="};
    for (size_t i = 0; i < PK_COUNT(marks); i++) {
        char *mark = strstr(name, marks[i]);
        if (!mark)
            return;
        const char *rest = mark + strlen(marks[i]);
        *mark = '.';
        memmove(mark + 1, rest, strlen(rest) + 1);
    }
}

/* A reference with no name of its own may turn out to be a metric, so it takes both kinds of text. */
static int add_event(const struct pk_fields *fields, struct pk_item item, struct pmu_error *error)
{
    struct pk_span written = fields->value[PK_KEY_EVENT_NAME];
    if (written.text) {
        char *name = pk_arena_copy(&fields->input->arena, written.text, written.length);
        if (!name)
            return pk_fail_memory(error);
        rename_offcore_event(name);
        item.text[PMU_TEXT_NAME] = name;
    }
    PK_TRY(fill_texts(fields, written.text ? EVENTS : BOTH, &item, error));
    item.flags |= fields->input->flags | (item.text[PMU_TEXT_REPLACES] ? PMU_ENTRY_CORRECTION : 0);
    struct pmu_term terms[PK_MAX_TERMS];
    size_t count;
    PK_TRY(pk_field_terms(fields, written.text ? item.text[PMU_TEXT_NAME] : item.reference, terms, &count,
                          error));
    item.terms = terms;
    item.term_count = (unsigned)count;
    return pk_input_add(fields->input, &item, error);
}

static int add_metric(const struct pk_fields *fields, struct pk_item item, struct pmu_error *error)
{
    if (!fields->value[PK_KEY_METRIC_EXPR].text && !item.reference)
        return pk_input_report(fields->input, PMU_FINDING_BAD_ENTRY, fields->line, error,
                               "%.*s has no \"MetricExpr\"", PK_SPAN_ARGS(fields->value[PK_KEY_METRIC_NAME]));
    item.flags |= PMU_ENTRY_METRIC;
    PK_TRY(copy_text(fields->input, fields->value[PK_KEY_METRIC_NAME], &item.text[PMU_TEXT_NAME], error));
    PK_TRY(fill_texts(fields, METRICS, &item, error));
    return pk_input_add(fields->input, &item, error);
}

static int add_entry(struct reading *reading, struct pk_fields *fields, struct json_object *facts,
                     struct pmu_error *error)
{
    drop_placeholders(fields);
    if (reading->adjust)
        PK_TRY(reading->adjust(fields, error));
    struct pk_item item = {.line = fields->line, .text[PMU_TEXT_TOPIC] = fields->topic};
    PK_TRY(find_pmu(reading, fields, &item.text[PMU_TEXT_PMU], error));
    PK_TRY(copy_text(fields->input, fields->value[PK_KEY_ARCH_STD_EVENT], &item.reference, error));
    PK_TRY(fill_flags(fields, &item, error));
    size_t fact_count = fields->input->facts.count;
    PK_TRY(add_facts(fields, item.text[PMU_TEXT_PMU], facts, error));
    bool is_metric = fields->value[PK_KEY_METRIC_NAME].text;
    if (is_metric)
        PK_TRY(add_metric(fields, item, error));
    if (fields->value[PK_KEY_EVENT_NAME].text || (item.reference && !is_metric))
        return add_event(fields, item, error);
    if (is_metric || fields->input->facts.count > fact_count)
        return 0;
    return pk_input_report(fields->input, fields->input->check ? PMU_FINDING_BAD_ENTRY : PMU_FINDING_NOTE,
                           fields->line, error,
                           "an entry with no \"EventName\" or \"MetricName\" is left out");
}

static int visit_member(const struct reading *reading, const char *key, struct json_object *value,
                        struct pmu_error *error)
{
    struct pk_span description;
    if (reading->is_metric_groups) {
        PK_TRY(pk_json_text(key, value, &description, error));
        return add_fact(reading->input, NULL, "group", key, description, error);
    }
    if (pk_compare_names(key, "Header") == 0)
        return 0;
    pk_error_set(error, PMU_ERR_FORMAT, "expected a list of events, but found the key \"%s\"", key);
    pk_error_hint(error, pk_compare_names(key, "Metrics") == 0
                             ? "of Intel's metrics, use those in metrics/perf"
                             : "an event file is [{...}, {...}]");
    return PMU_ERR_FORMAT;
}

static int visit(void *context, const char *key, struct json_object *value, unsigned line,
                 struct pmu_error *error)
{
    struct reading *reading = context;
    if (key)
        return visit_member(reading, key, value, error);
    struct pk_fields fields = {.input = reading->input, .line = line, .topic = reading->input->topic};
    struct json_object *facts = NULL;
    int status = collect_fields(reading, &fields, value, &facts, error);
    if (status == 0)
        status = add_entry(reading, &fields, facts, error);
    if (status < 0 && fields.value[PK_KEY_EVENT_NAME].text)
        pk_error_prefix(error, "%.*s", PK_SPAN_ARGS(fields.value[PK_KEY_EVENT_NAME]));
    return status == PK_LEAVE_OUT ? 0 : status;
}

int pk_read_adjusted_events(struct pk_input *input, pk_adjuster *adjust, struct pmu_error *error)
{
    struct reading reading = {.input = input,
                              .adjust = adjust,
                              .is_metric_groups = pk_path_ends_with(input->path, "metricgroups.json")};
    return pk_json_stream(input, visit, &reading, error);
}

int pk_read_linux_events(struct pk_input *input, struct pmu_error *error)
{
    return pk_read_adjusted_events(input, NULL, error);
}
