/* The compiler's public calls. */
#include "import/check.h"
#include "import/formats.h"
#include "import/select.h"

#include <stdlib.h>

static int compile(struct pk_compiler *compiler, const char *const *sources, size_t source_count,
                   struct pmu_error *error)
{
    struct pk_job *job = &compiler->job;
    if (!source_count)
        return pk_fail(error, PMU_ERR_ARGUMENT, "there is no source to compile");
    PK_TRY(pk_copy_options(&compiler->installed, sizeof compiler->installed, job->options.installed, error));
    compiler->installed.size = sizeof compiler->installed;
    for (size_t i = 0; i < source_count; i++, job->set++)
        PK_TRY(pk_plan_source(compiler, sources[i], error));
    if ((job->options.cpu_id || job->options.pmu) && !compiler->used_cpu_id) {
        pk_error_set(error, PMU_ERR_ARGUMENT, "the sources say themselves which CPUs they are for");
        pk_error_hint(error, "--cpuid and --pmu are for files with no mapfile; --only chooses among CPUs");
        return PMU_ERR_ARGUMENT;
    }
    PK_TRY(pk_select_cpus(compiler, error));
    PK_TRY(pk_job_run(job, error));
    return job->options.check ? pk_check_entries(compiler, error) : 0;
}

int pmu_compile(const char *const *sources, size_t source_count, const struct pmu_compile_options *options,
                const struct pmu_compiled **compiled, struct pmu_error *error)
{
    *compiled = NULL;
    struct pk_compiler compiler = {.job.resolve = pk_resolve_outside};
    PK_TRY(pk_copy_options(&compiler.job.options, sizeof compiler.job.options, options, error));
    struct pmu_compiled *result = malloc(sizeof *result);
    int status = result ? compile(&compiler, sources, source_count, error) : pk_fail_memory(error);
    if (status == 0) {
        *result = compiler.job.result;
        compiler.job.result.bytes = NULL;
        *compiled = result;
    } else {
        free(result);
    }
    pk_compiler_free(&compiler);
    return status;
}

void pmu_compiled_free(const struct pmu_compiled *compiled)
{
    if (compiled)
        free((void *)compiled->bytes);
    free((void *)compiled);
}
