/* The terms that every PMU takes, which set the attr's other fields or label the event. */
#include "event/encode.h"

#include <inttypes.h>

/* Terms with the same setting contradict each other, unless they are the same. */
enum setting {
    NAME,
    METRIC_ID,
    RATE,
    PER_CORE,
    CPU,
    TIME,
    CALL_GRAPH,
    STACK_SIZE,
    MAX_STACK,
    SAMPLE_LIMIT,
    INHERIT,
    OVERWRITE,
    BRANCH_TYPE,
    AUX_OUTPUT,
    AUX_ACTION,
    AUX_SAMPLE_SIZE,
    RATIO_TO_PREVIOUS,
};

static const struct generic {
    char name[16];
    enum setting setting;
    bool is_alternative; /* freq for period, or the no- form */
    uint64_t largest;    /* 0 for a text */
} generics[] = {
    {"name", NAME, false, 0},
    {"metric-id", METRIC_ID, false, 0},
    {"period", RATE, false, INT64_MAX},
    {"freq", RATE, true, INT64_MAX},
    {"percore", PER_CORE, false, 1},
    {"cpu", CPU, false, 0},
    {"time", TIME, false, 1},
    {"call-graph", CALL_GRAPH, false, 0},
    {"stack-size", STACK_SIZE, false, UINT16_MAX & ~7},
    {"max-stack", MAX_STACK, false, UINT16_MAX},
    {"nr", SAMPLE_LIMIT, false, UINT64_MAX},
    {"inherit", INHERIT, false, 1},
    {"no-inherit", INHERIT, true, 1},
    {"overwrite", OVERWRITE, false, 1},
    {"no-overwrite", OVERWRITE, true, 1},
    {"branch_type", BRANCH_TYPE, false, 0},
    {"aux-output", AUX_OUTPUT, false, 1},
    {"aux-action", AUX_ACTION, false, 0},
    {"aux-sample-size", AUX_SAMPLE_SIZE, false, UINT32_MAX},
    {"ratio-to-prev", RATIO_TO_PREVIOUS, false, 0},
};

enum {
    AUX_ACTION_OFFSET = 116,
    DEFAULT_STACK_SIZE = 8192
};

static const struct generic *find_generic(struct pk_span name)
{
    for (size_t i = 0; i < PK_COUNT(generics); i++)
        if (pk_span_is(name, generics[i].name))
            return &generics[i];
    return NULL;
}

bool pk_is_generic_term(struct pk_span name)
{
    return find_generic(name) != NULL;
}

static bool is_same_value(struct pk_span one, struct pk_span other)
{
    uint64_t first = 1, second = 1;
    if ((!one.text || pk_parse_number(one, 0, &first) == 0) &&
        (!other.text || pk_parse_number(other, 0, &second) == 0))
        return first == second;
    return one.text && other.text && one.length == other.length &&
           memcmp(one.text, other.text, one.length) == 0;
}

static int check_earlier(const struct pk_encoding *encoding, const struct pk_typed_term *term,
                         const struct generic *generic)
{
    for (const struct pk_typed_term *earlier = encoding->terms; earlier < term && generic->setting != CPU;
         earlier++) {
        const struct generic *other = find_generic(earlier->name);
        if (other && other->setting == generic->setting &&
            (other != generic || !is_same_value(earlier->value, term->value)))
            return pk_fail_contradiction(encoding, earlier, term);
    }
    return 0;
}

static int copy_value(const struct pk_encoding *encoding, const struct pk_typed_term *term, const char **text)
{
    *text = pk_arena_copy(encoding->arena, term->value.text, term->value.length);
    return *text ? 0 : pk_fail_memory(encoding->scanner->error);
}

/* The position of the term's value among space-separated choices. */
static int choose(const struct pk_encoding *encoding, const struct pk_typed_term *term, struct pk_span value,
                  const char *choices, unsigned *position)
{
    struct pk_span rest = pk_span_of(choices), choice;
    for (*position = 0; pk_span_split(&rest, ' ', &choice); ++*position)
        if (pk_spans_match(choice, value))
            return 0;
    int status = pk_fail_at(encoding->scanner, value, PMU_ERR_SYNTAX, "%.*s cannot be '%.*s'",
                            PK_SPAN_ARGS(term->name), PK_SPAN_ARGS(value));
    pk_error_hint(encoding->scanner->error, "it is one of: %s", choices);
    return status;
}

static int set_period(const struct pk_encoding *encoding, const struct pk_typed_term *term, uint64_t period)
{
    struct pmu_event *event = encoding->event;
    const char *range = pmu_entry_text(&event->entry, PMU_TEXT_PERIOD_RANGE);
    uint64_t least, most;
    if (range && pk_parse_range(pk_span_of(range), &least, &most) == 0 && most &&
        (period < least || period > most))
        return pk_fail_at(encoding->scanner, term->whole, PMU_ERR_RANGE,
                          "the period of %s must be from %" PRIu64 " to %" PRIu64,
                          pmu_entry_text(&event->entry, PMU_TEXT_NAME), least, most);
    event->attr.perf.sample_period = period;
    return 0;
}

static int add_device_cpus(struct pmu_device *device, void *cpus)
{
    const struct pmu_device_info *info;
    struct pmu_cpus online;
    if (pmu_device_info(device, &info, NULL) != 0 ||
        pmu_machine_online_cpus(device->machine, &online, NULL) != 0)
        return 0;
    PMU_FOR_EACH_CPU(cpu, info->cpus ? info->cpus : &online)
        pmu_cpus_add(cpus, cpu);
    return 0;
}

/* A number, a range, or a PMU for its CPUs. Several add up. */
static int add_cpus(const struct pk_encoding *encoding, const struct pk_typed_term *term)
{
    struct pmu_error *error = encoding->scanner->error;
    struct pmu_cpus *cpus = pk_arena_new(encoding->arena, struct pmu_cpus, 1);
    const char *text;
    PK_TRY(cpus ? copy_value(encoding, term, &text) : pk_fail_memory(error));
    if (pk_is_digit(text[0]))
        PK_TRY(pmu_cpus_parse(cpus, text, error));
    else
        PK_TRY(pk_each_named_device(encoding->machine, text, add_device_cpus, cpus, error));
    if (!pmu_cpus_count(cpus))
        return pk_fail_at(encoding->scanner, term->value, PMU_ERR_SYNTAX,
                          "'%s' is neither CPU numbers nor a PMU", text);
    if (encoding->event->cpus)
        PMU_FOR_EACH_CPU(cpu, encoding->event->cpus)
            pmu_cpus_add(cpus, cpu);
    encoding->event->cpus = cpus;
    return 0;
}

static int set_call_graph(const struct pk_encoding *encoding, const struct pk_typed_term *term)
{
    enum {
        NO,
        FRAME_POINTERS,
        DWARF,
        LAST_BRANCHES
    };
    struct perf_event_attr *attr = &encoding->event->attr.perf;
    unsigned mode;
    PK_TRY(choose(encoding, term, term->value, "no fp dwarf lbr", &mode));
    attr->sample_type |= mode == NO ? 0 : PERF_SAMPLE_CALLCHAIN;
    if (mode == DWARF) {
        attr->sample_type |= PERF_SAMPLE_STACK_USER;
        attr->sample_stack_user = attr->sample_stack_user ? attr->sample_stack_user : DEFAULT_STACK_SIZE;
        attr->exclude_callchain_user = 1;
    } else if (mode == LAST_BRANCHES) {
        attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
        attr->branch_sample_type |= PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK;
    }
    return 0;
}

static int set_branch_type(const struct pk_encoding *encoding, const struct pk_typed_term *term)
{
    /* In the order of the PERF_SAMPLE_BRANCH_ bits. */
    static const char choices[] =
        "u k hv any any_call any_ret ind_call abort_tx in_tx no_tx cond stack ind_jmp call "
        "no_flags no_cycles save_type hw_index priv counter";
    struct perf_event_attr *attr = &encoding->event->attr.perf;
    struct pk_span rest = term->value, name;
    if (pk_span_is(rest, "no"))
        return 0;
    for (unsigned bit; pk_span_split(&rest, ',', &name);) {
        PK_TRY(choose(encoding, term, name, choices, &bit));
        attr->branch_sample_type |= UINT64_C(1) << bit;
    }
    if (!(attr->branch_sample_type & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL))
        attr->branch_sample_type |= PERF_SAMPLE_BRANCH_ANY;
    attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
    return 0;
}

static int set_aux_action(const struct pk_encoding *encoding, const struct pk_typed_term *term)
{
    union pmu_attr *attr = &encoding->event->attr;
    unsigned bit;
    PK_TRY(choose(encoding, term, term->value, "start-paused pause resume", &bit));
    /* These are bit-fields, which a big-endian compiler fills from the top. */
    uint32_t action = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 0x80000000U >> bit : 1U << bit;
    memcpy((char *)attr + AUX_ACTION_OFFSET, &action, sizeof action);
    return 0;
}

static int apply_text(const struct pk_encoding *encoding, const struct pk_typed_term *term,
                      enum setting setting)
{
    switch (setting) {
    case NAME:
        encoding->event->flags |= PMU_EVENT_NAMED;
        return copy_value(encoding, term, &encoding->event->label);
    case METRIC_ID:
        return copy_value(encoding, term, &encoding->event->metric_id);
    case CPU:
        return add_cpus(encoding, term);
    case CALL_GRAPH:
        return set_call_graph(encoding, term);
    case BRANCH_TYPE:
        return set_branch_type(encoding, term);
    case AUX_ACTION:
        return set_aux_action(encoding, term);
    default:
        return pk_fail_at(encoding->scanner, term->name, PMU_ERR_UNSUPPORTED,
                          "%.*s is not supported; set acr_mask and the periods instead",
                          PK_SPAN_ARGS(term->name));
    }
}

static void apply_number(struct pmu_event *event, const struct generic *generic, uint64_t value)
{
    struct perf_event_attr *attr = &event->attr.perf;
    bool on = (value != 0) != generic->is_alternative;
    switch (generic->setting) {
    case RATE:
        attr->freq = 1;
        attr->sample_freq = value;
        break;
    case PER_CORE:
        event->flags |= on ? PMU_EVENT_PER_CORE : 0;
        break;
    case TIME:
        attr->sample_type |= on ? PERF_SAMPLE_TIME : 0;
        break;
    case STACK_SIZE:
        attr->sample_stack_user = (uint32_t)(value + 7) & ~7U;
        break;
    case MAX_STACK:
        attr->sample_max_stack = (uint16_t)value;
        break;
    case SAMPLE_LIMIT:
        event->sample_limit = value;
        break;
    case INHERIT:
        attr->inherit = on;
        event->flags |= on ? 0 : PMU_EVENT_NO_INHERIT;
        break;
    case OVERWRITE:
        attr->write_backward = on;
        break;
    case AUX_OUTPUT:
        attr->aux_output = on;
        break;
    default:
        attr->aux_sample_size = (uint32_t)value;
        attr->sample_type |= on ? PERF_SAMPLE_AUX : 0;
    }
}

int pk_apply_generic_term(const struct pk_encoding *encoding, const struct pk_typed_term *term)
{
    const struct generic *generic = find_generic(term->name);
    PK_TRY(check_earlier(encoding, term, generic));
    if (!term->value.text && generic->largest != 1)
        return pk_fail_at(encoding->scanner, term->name, PMU_ERR_SYNTAX, "'%s' needs a value", generic->name);
    if (!generic->largest)
        return apply_text(encoding, term, generic->setting);
    uint64_t value = 1;
    if (term->value.text)
        PK_TRY(pk_typed_number(encoding->scanner, term->value, &value));
    if (value > generic->largest)
        return pk_fail_at(encoding->scanner, term->whole, PMU_ERR_RANGE,
                          "%.*s is too large: the maximum is %" PRIu64, PK_SPAN_ARGS(term->whole),
                          generic->largest);
    if (generic->setting == RATE && !generic->is_alternative)
        return set_period(encoding, term, value);
    apply_number(encoding->event, generic, value);
    return 0;
}
