#include "import/select.h"

#include "catalog/cpu_pattern.h"

static const struct pk_job_table *table_of(const struct pk_job *job, size_t row)
{
    return &job->tables.items[job->rows.items[row].table];
}

/* Marks the table that `id` leads to in each source. */
static bool mark_by_id(const struct pk_job *job, const char *id, bool *wanted)
{
    struct pk_cpu_id parsed = pk_cpu_id_parse(id);
    const struct pk_job_table *last = NULL;
    for (size_t i = 0; i < job->rows.count; i++) {
        if ((last && last->set == table_of(job, i)->set) ||
            !pk_pattern_matches(job->rows.items[i].pattern, &parsed))
            continue;
        last = table_of(job, i);
        wanted[job->rows.items[i].table] = true;
    }
    return last != NULL;
}

static int mark_cpu(struct pk_compiler *compiler, const char *cpu, bool *wanted, struct pmu_error *error)
{
    const struct pk_job *job = &compiler->job;
    bool found = mark_by_id(job, cpu, wanted);
    for (size_t i = 0; i < job->tables.count; i++) {
        if (pk_compare_names(job->tables.items[i].name, cpu) == 0)
            found = wanted[i] = true;
    }
    /* Another source may have the CPU under another name. */
    char example[PK_MAX_CPU_ID];
    for (size_t i = 0; i < job->rows.count; i++)
        if (pk_compare_names(table_of(job, i)->name, cpu) == 0 && pk_example_cpu_id(job, i, example))
            mark_by_id(job, example, wanted);
    const char *id = NULL;
    if (!found)
        PK_TRY(pk_installed_cpu_id(compiler, cpu, &id, error));
    if (found || (id && mark_by_id(job, id, wanted)))
        return 0;
    pk_error_set(error, PMU_ERR_UNKNOWN_CPU, "the sources have no CPU with the name or id '%s'", cpu);
    pk_error_hint(error, "a CPU is named after its folder or file; `pmu cpus` shows the installed ones");
    return PMU_ERR_UNKNOWN_CPU;
}

static int leave_out_unwanted(struct pk_compiler *compiler, struct pmu_error *error)
{
    struct pk_job *job = &compiler->job;
    bool *wanted = pk_arena_new(&job->arena, bool, job->tables.count);
    if (!wanted)
        return pk_fail_memory(error);
    for (size_t i = 0; i < job->options.only_count; i++)
        PK_TRY(mark_cpu(compiler, job->options.only[i], wanted, error));
    for (size_t i = 0; i < job->tables.count; i++)
        job->tables.items[i].is_left_out |= !wanted[i] && job->tables.items[i].kind != PK_TABLE_COMMON;
    return 0;
}

static bool index_row(const struct pk_job *job, size_t row, struct pk_file_row *indexed)
{
    *indexed = (struct pk_file_row){0};
    return pk_row_index(indexed, table_of(job, row)->architecture, job->rows.items[row].pattern, NULL) == 0;
}

bool pk_example_cpu_id(const struct pk_job *job, size_t row, char *id)
{
    struct pk_file_row indexed;
    if (!index_row(job, row, &indexed))
        return false;
    for (unsigned nth = 0; pk_row_example(&indexed, job->rows.items[row].pattern, nth, id); nth++) {
        struct pk_cpu_id parsed = pk_cpu_id_parse(id);
        size_t earlier = 0;
        while (earlier < row && (table_of(job, earlier)->set != table_of(job, row)->set ||
                                 !pk_pattern_matches(job->rows.items[earlier].pattern, &parsed)))
            earlier++;
        if (earlier == row)
            return true;
    }
    return false;
}

/* Without Zen 1's row, its ids would fall through to the catch-all row of Zen 2 and get the wrong events. */
static bool shields_a_kept_row(const struct pk_job *job, size_t row)
{
    const struct pk_job_table *table = table_of(job, row);
    struct pk_file_row indexed, later;
    bool is_indexed = false;
    for (size_t i = row + 1; i < job->rows.count && table_of(job, i)->set == table->set; i++) {
        if (table_of(job, i)->is_left_out || strcmp(table_of(job, i)->architecture, table->architecture) != 0)
            continue;
        is_indexed = is_indexed || index_row(job, row, &indexed);
        if (!is_indexed || !index_row(job, i, &later))
            return true;
        char text[PK_MAX_CPU_ID];
        unsigned nth = 0;
        for (; pk_row_example(&indexed, job->rows.items[row].pattern, nth, text); nth++) {
            struct pk_cpu_id id = pk_cpu_id_parse(text);
            if (pk_row_matches(&later, job->rows.items[i].pattern, &id))
                return true;
        }
        if (nth == 0)
            return true;
    }
    return false;
}

int pk_select_cpus(struct pk_compiler *compiler, struct pmu_error *error)
{
    struct pk_job *job = &compiler->job;
    if (job->options.only_count)
        PK_TRY(leave_out_unwanted(compiler, error));
    size_t kept = 0;
    for (size_t i = 0; i < job->rows.count; i++)
        if (!table_of(job, i)->is_left_out || shields_a_kept_row(job, i))
            job->rows.items[kept++] = job->rows.items[i];
    job->rows.count = kept;
    return 0;
}
