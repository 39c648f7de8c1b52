#include "import/check.h"

#include "catalog/cpu_pattern.h"
#include "import/select.h"

#include <pmukit/event.h>
#include <pmukit/metric.h>

struct check {
    struct pk_job *job;
    struct pmu_machine *model; /* NULL where the table is no one CPU's, or that CPU has no model */
    struct pmu_events *events;
    const struct pk_input *input;
    const struct pk_item *item;
    struct pmu_error *error;
};

#define report(check, kind, ...) \
    pk_job_report((check)->job, (kind), (check)->input->path, (check)->item->line, __VA_ARGS__)

enum {
    STOP = 1
};

static bool same_text(const char *left, const char *right)
{
    return strcmp(left ? left : "", right ? right : "") == 0;
}

static int encode_on_device(const struct pmu_entry *entry, struct pmu_device *device, void *context)
{
    const struct check *check = context;
    const struct pk_item *item = check->item;
    if (!device || pmu_entry_layer(entry) != PMU_LAYER_ADDED ||
        !same_text(pmu_entry_text(entry, PMU_TEXT_PMU), item->text[PMU_TEXT_PMU]))
        return 0;
    struct pmu_event event;
    struct pmu_error failure;
    int status = pmu_entry_encode(entry, device, &event, &failure);
    if (status == PMU_ERR_MEMORY)
        return pk_fail_memory(check->error);
    if (status != 0)
        report(check, PMU_FINDING_BAD_TERM, "%s: %s", item->text[PMU_TEXT_NAME], failure.message);
    return status != 0 ? STOP : 0;
}

static int check_event(struct check *check)
{
    const char *name = check->item->text[PMU_TEXT_NAME];
    if (strpbrk(name, " \t\r\n,/:={}"))
        report(check, PMU_FINDING_BAD_ENTRY, "the name '%s' cannot be typed in an event list", name);
    int status =
        check->model ? pmu_machine_find_event(check->model, name, encode_on_device, check, check->error) : 0;
    return status == STOP ? 0 : status;
}

static int stop(const struct pmu_entry *entry, struct pmu_device *device, void *context)
{
    (void)entry;
    (void)device;
    (void)context;
    return STOP;
}

/* Only a kernel knows which names its other PMUs offer. */
static int names_core_pmu(const struct check *check, const char *spec)
{
    struct pmu_device *const *cores;
    size_t count, length = strcspn(spec, "/");
    PK_TRY(pmu_machine_core_devices(check->model, &cores, &count, check->error));
    for (size_t i = 0; i < count; i++)
        if (pk_span_is((struct pk_span){spec, length}, pmu_device_name(cores[i])))
            return true;
    return false;
}

static int check_name(struct check *check, const char *name)
{
    int status = pmu_machine_find_metric(check->model, name, stop, NULL, check->error);
    if (status != 0)
        return status == STOP ? 0 : status;
    struct pmu_error failure;
    pmu_events_clear(check->events);
    status = pmu_events_add(check->events, name, &failure);
    if (status == PMU_ERR_MEMORY)
        return pk_fail_memory(check->error);
    if (status != PMU_ERR_UNKNOWN_NAME && status != PMU_ERR_OTHER_CPU)
        return 0;
    int is_ours = strchr(name, '/') ? names_core_pmu(check, name) : true;
    const char *hint = status == PMU_ERR_UNKNOWN_NAME ? failure.hint : "";
    if (is_ours > 0)
        report(check, PMU_FINDING_MISSING_EVENT, "metric %s names the missing event %s%s%s",
               check->item->text[PMU_TEXT_NAME], name, *hint ? "; " : "", hint);
    return is_ours < 0 ? is_ours : 0;
}

/* Returns STOP if the expression asks has_event() of one that is absent, as it then expects to lack some. */
static int find_failing_probe(struct check *check, const struct pmu_expr *expression)
{
    const struct pmu_expr_name *name;
    for (size_t i = 0; (name = pmu_expr_name(expression, i)); i++) {
        pmu_events_clear(check->events);
        int status = name->kind == PMU_EXPR_PROBE ? pmu_events_add(check->events, name->text, NULL) : 0;
        if (status != 0)
            return status == PMU_ERR_MEMORY ? pk_fail_memory(check->error) : STOP;
    }
    return 0;
}

static int check_names(struct check *check, const struct pmu_expr *expression, struct pk_index *seen)
{
    PK_TRY(find_failing_probe(check, expression));
    const struct pmu_expr_name *name;
    for (size_t i = 0; (name = pmu_expr_name(expression, i)); i++) {
        bool is_done =
            name->kind != PMU_EXPR_VALUE && name->kind != PMU_EXPR_LATENCY && name->kind != PMU_EXPR_SOURCE;
        uint32_t hash = pk_hash_name(pk_span_of(name->text));
        PK_FOR_EACH_MATCH(earlier, seen, hash)
            is_done |= pk_compare_names(pmu_expr_name(expression, earlier)->text, name->text) == 0;
        if (!is_done)
            PK_TRY(pk_index_add(seen, hash, i) ? check_name(check, name->text)
                                               : pk_fail_memory(check->error));
    }
    return 0;
}

static int check_expression(struct check *check, const char *text)
{
    struct pmu_expr *expression;
    struct pmu_error failure;
    int status = pmu_expr_parse(text, strlen(text), &expression, &failure);
    if (status == PMU_ERR_MEMORY)
        return pk_fail_memory(check->error);
    if (status != 0) {
        report(check, PMU_FINDING_BAD_METRIC, "metric %s: %s", check->item->text[PMU_TEXT_NAME],
               failure.message);
        return 0;
    }
    struct pk_index seen = {0};
    status = check->model ? check_names(check, expression, &seen) : 0;
    pk_index_free(&seen);
    pmu_expr_free(expression);
    return status == STOP ? 0 : status;
}

static int check_input(struct check *check)
{
    for (size_t i = 0; i < check->input->items.count; i++) {
        const struct pk_item *item = check->item = &check->input->items.items[i];
        if (item->is_duplicate)
            continue;
        if (!(item->flags & PMU_ENTRY_METRIC))
            PK_TRY(check_event(check));
        if (item->text[PMU_TEXT_EXPRESSION])
            PK_TRY(check_expression(check, item->text[PMU_TEXT_EXPRESSION]));
        if (item->text[PMU_TEXT_THRESHOLD])
            PK_TRY(check_expression(check, item->text[PMU_TEXT_THRESHOLD]));
    }
    return 0;
}

static void close_model(struct check *check)
{
    pmu_events_free(check->events);
    pmu_machine_close(check->model);
    check->events = NULL;
    check->model = NULL;
}

static int open_model(struct check *check, struct pmu_machine *parent)
{
    struct pk_job *job = check->job;
    const struct pk_job_table *table = &job->tables.items[check->input->table];
    close_model(check);
    if (table->kind != PK_TABLE_CPU || table->is_standard)
        return 0;
    char id[PK_MAX_CPU_ID];
    for (size_t i = 0; i < job->rows.count; i++) {
        if (job->rows.items[i].table != check->input->table || !pk_example_cpu_id(job, i, id))
            continue;
        int status = pmu_machine_open_model(parent, id, &check->model, check->error);
        if (status == 0)
            return pmu_events_new(check->model, &check->events, check->error);
        check->model = NULL;
        if (status != PMU_ERR_UNKNOWN_CPU)
            return status;
    }
    pk_job_report(job, PMU_FINDING_NOTE, check->input->path, 0,
                  "there is no model of %s, so its codes and its metrics' events are not checked",
                  table->name);
    return 0;
}

int pk_check_entries(struct pk_compiler *compiler, struct pmu_error *error)
{
    struct pk_job *job = &compiler->job;
    struct pmu_machine_options options = compiler->installed;
    options.embedded = job->result.bytes;
    options.embedded_size = job->result.size;
    struct pmu_machine *parent;
    PK_TRY(pmu_machine_open(&options, &parent, error));
    struct check check = {.job = job, .error = error};
    int status = 0;
    for (size_t i = 0; status == 0 && i < job->inputs.count; i++) {
        const struct pk_input *previous = check.input, *input = &job->inputs.items[i];
        if (!input->items.count || job->tables.items[input->table].is_left_out)
            continue;
        check.input = input;
        if (!previous || previous->table != input->table)
            status = open_model(&check, parent);
        if (status == 0)
            status = check_input(&check);
    }
    close_model(&check);
    pmu_machine_close(parent);
    return status;
}
