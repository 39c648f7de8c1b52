/* Arm's data repository: a file for each core, which names the core itself. */
#include "import/formats.h"
#include "import/json_stream.h"
#include "import/path.h"

#include <inttypes.h>
#include <json-c/linkhash.h>

enum {
    FIRST_IMPLEMENTER_CODE = 0x40
};

struct arm_file {
    struct pk_input input;
    uint64_t part; /* the implementer above 12 bits of the part number */

    size_t nameless;
};

static const struct {
    const char *part_of_name, *topic;
} topics[] = {
    {"TLB", "tlb"},
    {"CACHE", "cache"},
    {"BR_", "branch"},
    {"EXC_", "exception"},
    {"STALL", "stall"},
    {"BUS", "bus"},
    {"MEM", "memory"},
    {"SVE", "sve"},
    {"FP_", "floating point"},
    {"SAMPLE_", "spe"},
    {"TRC", "trace"},
    {"_SPEC", "instruction"},
    {"_RETIRED", "instruction"},
    {"", "other"},
};

static int number_of(const char *key, struct json_object *value, uint64_t *number, struct pmu_error *error)
{
    struct pk_span text;
    PK_TRY(pk_json_text(key, value, &text, error));
    if (pk_parse_number(text, 0, number) != 0)
        return pk_fail(error, PMU_ERR_SYNTAX, "\"%s\" is '%.*s', which is not a number", key,
                       PK_SPAN_ARGS(text));
    return 0;
}

static int add_event(struct pk_input *input, unsigned line, struct pk_span name, struct pk_span description,
                     uint64_t code, struct pmu_error *error)
{
    struct pmu_term term = {.name = "event", .value = code};
    struct pk_item item = {.line = line, .terms = &term, .term_count = 1, .text[PMU_TEXT_PMU] = input->pmu};
    char *whole = pk_arena_copy(&input->arena, description.text ? description.text : "", description.length);
    item.text[PMU_TEXT_NAME] = pk_arena_copy(&input->arena, name.text, name.length);
    if (!whole || !item.text[PMU_TEXT_NAME])
        return pk_fail_memory(error);
    /* The brief description is the first sentence, or as many as it takes to say something. */
    const char *stop = strstr(whole + strnlen(whole, 30), ". ");
    size_t length = strcspn(whole, "\r\n");
    if (stop && (size_t)(stop - whole) < length)
        length = (size_t)(stop - whole) + 1;
    item.text[PMU_TEXT_LONG] = whole;
    item.text[PMU_TEXT_BRIEF] = pk_arena_copy(&input->arena, whole, length);
    for (size_t i = 0; !item.text[PMU_TEXT_TOPIC]; i++)
        if (strcasestr(item.text[PMU_TEXT_NAME], topics[i].part_of_name))
            item.text[PMU_TEXT_TOPIC] = topics[i].topic;
    return item.text[PMU_TEXT_BRIEF] ? pk_input_add(input, &item, error) : pk_fail_memory(error);
}

static int visit_event(struct arm_file *file, struct json_object *event, unsigned line,
                       struct pmu_error *error)
{
    if (!json_object_is_type(event, json_type_object))
        return pk_fail(error, PMU_ERR_FORMAT, "an event must be an object");
    struct pk_span name = {0}, manual_name = {0}, description = {0};
    struct json_object *code = NULL;
    json_object_object_foreach(event, written, value)
    {
        struct pk_span key = pk_span_trim(pk_span_of(written));
        if (pk_span_is(key, "code"))
            code = value;
        else if (pk_span_is(key, "name"))
            PK_TRY(pk_json_text(written, value, &name, error));
        else if (pk_span_is(key, "trm_name"))
            PK_TRY(pk_json_text(written, value, &manual_name, error));
        else if (pk_span_is(key, "description"))
            PK_TRY(pk_json_text(written, value, &description, error));
    }
    /* One with no code is a signal for the trace unit, which the PMU cannot count. */
    if (!code)
        return 0;
    uint64_t number;
    PK_TRY(number_of("code", code, &number, error));
    name = name.text ? name : manual_name;
    file->nameless += !name.text;
    return name.text ? add_event(&file->input, line, name, description, number, error) : 0;
}

static int visit(void *context, const char *key, struct json_object *value, unsigned line,
                 struct pmu_error *error)
{
    struct arm_file *file = context;
    if (!key)
        return visit_event(file, value, line, error);
    if (pk_compare_names(key, "cpuid") == 0 && value)
        return number_of(key, value, &file->part, error);
    return 0;
}

/* What the built-in table of a 32-bit core says.  */
struct built_in {
    bool has_code[FIRST_IMPLEMENTER_CODE];
    size_t count;
};

static bool code_of(const struct pmu_entry *entry, uint64_t *code)
{
    struct pmu_term term;
    const char *table = pmu_entry_table(entry);
    if (!table || strcmp(table, "common") == 0 || !pmu_entry_term(entry, 0, &term))
        return false;
    *code = term.value;
    return true;
}

static int note_built_in(const struct pmu_entry *entry, struct pmu_device *device, void *context)
{
    (void)device;
    struct built_in *known = context;
    uint64_t code;
    if (code_of(entry, &code) && code < FIRST_IMPLEMENTER_CODE) {
        known->has_code[code] = true;
        known->count++;
    }
    return 0;
}

enum verdict {
    NOT_NAMED,
    AGREES,
    CONTRADICTS
};

static int compare_code(const struct pmu_entry *entry, struct pmu_device *device, void *context)
{
    (void)device;
    uint64_t code;
    if (!code_of(entry, &code))
        return NOT_NAMED;
    return code == *(const uint64_t *)context ? AGREES : CONTRADICTS;
}

/*
 * The architecture fixes the meaning of the low codes, so there Arm's name is a synonym, if the core has the
 * code. Above them each core has its own, and Arm's files put the later standard names on them.
 */
static int drop_contradictions(struct pk_input *input, struct pmu_machine *model, struct pmu_error *error)
{
    struct built_in known = {0};
    PK_TRY(pmu_machine_each_event(model, note_built_in, &known, error));
    if (!known.count)
        return 0;
    size_t kept = 0;
    for (size_t i = 0; i < input->items.count; i++) {
        struct pk_item item = input->items.items[i];
        uint64_t code = item.terms[0].value;
        int verdict = pmu_machine_find_event(model, item.text[PMU_TEXT_NAME], compare_code, &code, error);
        if (verdict < 0)
            return verdict;
        if (verdict == AGREES ||
            (verdict == NOT_NAMED && code < FIRST_IMPLEMENTER_CODE && known.has_code[code]))
            input->items.items[kept++] = item;
    }
    size_t dropped = input->items.count - kept;
    input->items.count = kept;
    return dropped ? pk_input_report(input, PMU_FINDING_NOTE, 0, error,
                                     "%zu names are left out, as they contradict the built-in table", dropped)
                   : 0;
}

static int compare_with_built_in(struct pk_input *input, const char *id, struct pmu_error *error)
{
    struct pmu_machine *model;
    struct pmu_machine_options options = {.size = sizeof options, .cpu = id, .catalog = "none"};
    int status = pmu_machine_open(&options, &model, error);
    if (status != 0)
        return status == PMU_ERR_UNKNOWN_CPU ? 0 : status;
    status = drop_contradictions(input, model, error);
    pmu_machine_close(model);
    return status;
}

static int plan_file(struct pk_compiler *compiler, struct arm_file *file, bool is_alone,
                     struct pmu_error *error)
{
    struct pk_job *job = &compiler->job;
    PK_TRY(pk_json_stream(&file->input, visit, file, error));
    bool is_chosen = is_alone && job->options.cpu_id;
    if (!file->part && !is_alone)
        return PK_NO_SUCH_CPU;
    if (!is_chosen && (!file->part || file->part >> 20)) {
        pk_error_set(error, PMU_ERR_FORMAT, "%s: there is no \"cpuid\" such as \"0x41d0c\"",
                     file->input.path);
        pk_error_hint(error, "give the CPU's id or name with --cpuid");
        return PMU_ERR_FORMAT;
    }
    char midr[sizeof "0x0000000000000000"];
    snprintf(midr, sizeof midr, "0x%016" PRIx64,
             (file->part >> 12) << 24 | 0xf << 16 | (file->part & 0xfff) << 4);
    const char *name = pk_path_stem(&job->arena, file->input.path), *id = pk_arena_strdup(&job->arena, midr);
    if (!name || !id)
        return pk_fail_memory(error);
    PK_TRY(is_chosen ? pk_plan_chosen_cpu(compiler, name, error) : pk_plan_cpu(compiler, name, id, error));
    if (file->nameless && is_alone)
        PK_TRY(pk_input_report(&file->input, PMU_FINDING_NOTE, 0, error,
                               "%zu events are left out, as they have no name", file->nameless));
    if (strcmp(job->tables.items[job->tables.count - 1].architecture, "arm") != 0)
        return 0;
    return compare_with_built_in(&file->input, is_chosen ? job->options.cpu_id : id, error);
}

static int already_read(struct pk_input *input, struct pmu_error *error)
{
    (void)input;
    (void)error;
    return 0;
}

int pk_plan_arm_file(struct pk_compiler *compiler, struct pk_input input, bool is_alone,
                     struct pmu_error *error)
{
    struct arm_file file = {.input = input};
    file.input.read = already_read;
    int status = plan_file(compiler, &file, is_alone, error);
    if (status == 0)
        return pk_job_add_input(&compiler->job, file.input, error);
    pk_input_clear(&file.input);
    return status == PK_NO_SUCH_CPU ? 0 : status;
}
