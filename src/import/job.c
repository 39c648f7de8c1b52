#include "import/job.h"

#include "base/file.h"

#include <stdarg.h>
#include <stdlib.h>

enum {
    MAX_FILE_SIZE = 1 << 30,
    MAX_MESSAGE = 1024
};

void pk_job_free(struct pk_job *job)
{
    for (size_t i = 0; i < job->inputs.count; i++)
        pk_input_clear(&job->inputs.items[i]);
    free(job->inputs.items);
    free(job->rows.items);
    free(job->tables.items);
    free((void *)job->result.bytes);
    pk_arena_free(&job->arena);
}

int pk_job_add_table(struct pk_job *job, const char *name, const char *architecture, enum pk_table_kind kind,
                     struct pmu_error *error)
{
    struct pk_job_table table = {.name = name, .architecture = architecture, .kind = kind, .set = job->set};
    return name && pk_push(&job->tables, table) ? 0 : pk_fail_memory(error);
}

int pk_job_add_input(struct pk_job *job, struct pk_input input, struct pmu_error *error)
{
    input.table = job->tables.count - 1;
    input.check = job->options.check;
    if (input.path && pk_push(&job->inputs, input))
        return 0;
    pk_input_clear(&input);
    return pk_fail_memory(error);
}

int pk_job_add_row(struct pk_job *job, struct pk_job_row row, struct pmu_error *error)
{
    return row.pattern && pk_push(&job->rows, row) ? 0 : pk_fail_memory(error);
}

void pk_job_report(struct pk_job *job, enum pmu_finding_kind kind, const char *file, unsigned line,
                   const char *format, ...)
{
    if (kind != PMU_FINDING_NOTE && !job->options.check)
        return;
    job->result.faults += kind != PMU_FINDING_NOTE;
    if (!job->options.report)
        return;
    char message[MAX_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    job->options.report(&(struct pmu_finding){kind, file, line, message}, job->options.context);
}

int pk_input_load(struct pk_input *input, struct pk_span *text, struct pmu_error *error)
{
    if (!input->bytes)
        PK_TRY(pk_read_file(AT_FDCWD, input->path, MAX_FILE_SIZE, &input->bytes, &input->size, error));
    if (memchr(input->bytes, '\0', input->size)) {
        pk_error_set(error, PMU_ERR_FORMAT, "%s: not UTF-8 text: it has zero bytes", input->path);
        pk_error_hint(error, "save UTF-16 text as UTF-8, and unpack an archive first");
        return PMU_ERR_FORMAT;
    }
    *text = pk_skip_byte_order_mark((struct pk_span){input->bytes, input->size});
    return 0;
}

int pk_input_read(struct pk_input *input, struct pmu_error *error)
{
    int status = input->read(input, error);
    free(input->bytes);
    input->bytes = NULL;
    return status;
}

int pk_input_add(struct pk_input *input, const struct pk_item *item, struct pmu_error *error)
{
    struct pmu_term *terms = pk_arena_new(&input->arena, struct pmu_term, item->term_count);
    if (!terms || !pk_push(&input->items, *item))
        return pk_fail_memory(error);
    for (size_t i = 0; i < item->term_count; i++)
        terms[i] = item->terms[i];
    input->items.items[input->items.count - 1].terms = terms;
    return 0;
}

int pk_input_report(struct pk_input *input, enum pmu_finding_kind kind, unsigned line,
                    struct pmu_error *error, const char *format, ...)
{
    if (kind != PMU_FINDING_NOTE && !input->check)
        return 0;
    char message[MAX_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    struct pmu_finding finding = {kind, input->path, line, pk_arena_strdup(&input->arena, message)};
    return finding.message && pk_push(&input->findings, finding) ? 0 : pk_fail_memory(error);
}

void pk_input_clear(struct pk_input *input)
{
    free(input->bytes);
    free(input->items.items);
    free(input->facts.items);
    free(input->findings.items);
    pk_arena_free(&input->arena);
    *input = (struct pk_input){.path = input->path, .table = input->table, .is_read = input->is_read};
}
