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

static int check_input(struct check *check)
{
    for (size_t i = 0; i < check->input->items.count; i++) {
        const struct pk_item *item = check->item = &check->input->items.items[i];
        if (item->is_duplicate)
            continue;
        if (!(item->flags & PMU_ENTRY_METRIC))
            PK_TRY(check_event(check));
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
    if (table->kind != PK_TABLE_CPU || table->is_standard || table->is_left_out)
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
        check.input = &job->inputs.items[i];
        if (i == 0 || check.input->table != check.input[-1].table)
            status = open_model(&check, parent);
        if (status == 0 && !job->tables.items[check.input->table].is_left_out)
            status = check_input(&check);
    }
    close_model(&check);
    pmu_machine_close(parent);
    return status;
}
