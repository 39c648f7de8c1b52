/* Intel's perfmon repository: which of its files describe which CPU, and which kind of core. */
#include "import/formats.h"
#include "import/path.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>

static bool name_matches(const char *path, const char *pattern)
{
    return fnmatch(pattern, basename(path), FNM_CASEFOLD) == 0;
}

bool pk_is_intel_file(const char *path)
{
    return name_matches(path, "*_core.json") || name_matches(path, "*_uncore.json") ||
           name_matches(path, "*_uncore_experimental.json") || name_matches(path, "*_metrics*_perf.json");
}

bool pk_is_other_intel_file(const char *path)
{
    return name_matches(path, "*_matrix*.json") || name_matches(path, "*_fp_arith_inst.json") ||
           name_matches(path, "*_retire_latency.json");
}

bool pk_is_intel_mapfile(const struct pk_mapfile *mapfile)
{
    return mapfile->count && pk_path_ends_with(mapfile->rows[0].target, ".json");
}

const char *pk_intel_platform(struct pk_arena *arena, const char *path)
{
    char *name = pk_path_stem(arena, path);
    for (char *c = name; c && *c; c++)
        *c = (char)(*c == '_' && c > name ? '\0' : pk_lower(*c));
    return name;
}

static int add_file(struct pk_job *job, struct pk_input input, struct pmu_error *error)
{
    input.read = pk_read_intel_events;
    input.flags = name_matches(input.path, "*experimental*") ? PMU_ENTRY_EXPERIMENTAL : 0;
    return pk_job_add_input(job, input, error);
}

int pk_plan_intel_file(struct pk_job *job, struct pk_input input, struct pmu_error *error)
{
    /* Only the files of hybrid CPUs are named after a kind of core. */
    static const struct {
        const char *name, *pmu;
    } roles[] = {
        {"arrowlake_crestmont_core*", "cpu_lowpower"},
        {"*_*mont_core*", "cpu_atom"},
        {"*_*wolf_core*", "cpu_atom"},
        {"*_*cove_core*", "cpu_core"},
    };
    /* Alder Lake-N has the small cores alone. */
    const char *cpu = job->options.cpu_id ? job->options.cpu_id : "";
    bool is_hybrid = !strcasestr(cpu, "-6-BE") && pk_compare_names(cpu, "alderlaken") != 0;
    for (size_t i = 0; i < PK_COUNT(roles) && is_hybrid && !input.pmu; i++)
        if (name_matches(input.path, roles[i].name))
            input.pmu = roles[i].pmu;
    return add_file(job, input, error);
}

struct file {
    const char *path, *pmu;
};

struct repository {
    struct pk_job *job;
    const char *path;
    const struct pk_mapfile *mapfile;
    PK_VECTOR(struct file) files; /* of the CPU in hand */
    size_t first_input, missing;
};

static int pmu_of_role(const struct repository *repository, const struct pk_map_row *row, const char **pmu,
                       struct pmu_error *error)
{
    static const struct {
        const char *role, *pmu;
    } roles[] = {{"", NULL}, {"Core", "cpu_core"}, {"Atom", "cpu_atom"}, {"LowPower_Atom", "cpu_lowpower"}};
    for (size_t i = pk_compare_names(row->type, "hybridcore") == 0; i < PK_COUNT(roles); i++) {
        *pmu = roles[i].pmu;
        if (pk_compare_names(row->role, roles[i].role) == 0)
            return 0;
    }
    return pk_fail(error, PMU_ERR_FORMAT, "%s:%u: the core role '%s' is not Core, Atom or LowPower_Atom",
                   repository->mapfile->path, row->line, row->role);
}

static int collect(struct repository *repository, const char *path, const char *pmu, struct pmu_error *error)
{
    for (size_t i = 0; path && i < repository->files.count; i++)
        if (strcmp(repository->files.items[i].path, path) == 0 && repository->files.items[i].pmu == pmu)
            return 0;
    return path && pk_push(&repository->files, (struct file){path, pmu}) ? 0 : pk_fail_memory(error);
}

/* The mapfile names metrics in Intel's own notation, or none. Those in perf's are in metrics/perf. */
static int collect_metrics(struct repository *repository, const char *path, bool is_metrics, const char *pmu,
                           struct pmu_error *error)
{
    struct pk_arena *arena = &repository->job->arena;
    const char *stem = is_metrics ? pk_path_stem(arena, path) : pk_intel_platform(arena, path);
    if (!stem)
        return pk_fail_memory(error);
    char name[PATH_MAX];
    snprintf(name, sizeof name, "metrics/perf/%s%s_perf.json", stem, is_metrics ? "" : "_metrics");
    const char *metrics = pk_path_join(arena, pk_path_parent(arena, pk_path_parent(arena, path)), name);
    return !metrics || pk_is_file(metrics) ? collect(repository, metrics, pmu, error) : 0;
}

static int collect_row(struct repository *repository, const struct pk_map_row *row, struct pmu_error *error)
{
    bool is_metrics = pk_compare_names(row->type, "metrics") == 0;
    bool is_core = !row->type[0] || pk_compare_names(row->type, "core") == 0;
    if (!is_metrics && !is_core && pk_compare_names(row->type, "hybridcore") != 0 &&
        !name_matches(row->type, "uncore*"))
        return 0;
    const char *pmu, *path = pk_path_join(&repository->job->arena, repository->path, row->target);
    if (!path)
        return pk_fail_memory(error);
    PK_TRY(pmu_of_role(repository, row, &pmu, error));
    if (!is_metrics && pk_is_file(path))
        PK_TRY(collect(repository, path, pmu, error));
    return is_metrics || is_core ? collect_metrics(repository, path, is_metrics, pmu, error) : 0;
}

/* Finds the table of an earlier id that has just these files. */
static bool find_table(const struct repository *repository, size_t *table)
{
    const struct pk_input *inputs = repository->job->inputs.items;
    for (size_t first = repository->first_input, end; first < repository->job->inputs.count; first = end) {
        *table = inputs[first].table;
        size_t same = 0;
        for (end = first; end < repository->job->inputs.count && inputs[end].table == *table; end++)
            same += end - first < repository->files.count &&
                    strcmp(inputs[end].path, repository->files.items[end - first].path) == 0 &&
                    inputs[end].pmu == repository->files.items[end - first].pmu;
        if (same == end - first && same == repository->files.count)
            return true;
    }
    return false;
}

/* Plans the id of row `first`, unless an earlier row has it. */
static int plan_cpu(struct repository *repository, const struct pk_map_row *first, struct pmu_error *error)
{
    struct pk_job *job = repository->job;
    const struct pk_mapfile *mapfile = repository->mapfile;
    repository->files.count = 0;
    for (const struct pk_map_row *row = mapfile->rows; row < mapfile->rows + mapfile->count; row++) {
        if (pk_compare_names(row->pattern, first->pattern) != 0)
            continue;
        if (row < first)
            return 0;
        PK_TRY(collect_row(repository, row, error));
    }
    repository->missing += !repository->files.count;
    if (!repository->files.count)
        return 0;
    size_t table;
    if (!find_table(repository, &table)) {
        table = job->tables.count;
        PK_TRY(
            pk_job_add_table(job, pk_intel_platform(&job->arena, first->target), "x86", PK_TABLE_CPU, error));
        for (const struct file *file = repository->files.items;
             file < repository->files.items + repository->files.count; file++)
            PK_TRY(add_file(job, (struct pk_input){.path = file->path, .pmu = file->pmu}, error));
    }
    return pk_job_add_row(job, (struct pk_job_row){first->pattern, table, mapfile->path, first->line}, error);
}

int pk_plan_intel_repository(struct pk_job *job, const char *path, const struct pk_mapfile *mapfile,
                             struct pmu_error *error)
{
    struct repository repository = {
        .job = job, .path = path, .mapfile = mapfile, .first_input = job->inputs.count};
    int status = 0;
    for (size_t i = 0; status == 0 && i < mapfile->count; i++)
        status = plan_cpu(&repository, &mapfile->rows[i], error);
    free(repository.files.items);
    PK_TRY(status);
    if (job->inputs.count == repository.first_input)
        return pk_fail(error, PMU_ERR_FORMAT, "%s: none of the files that it names is there", mapfile->path);
    if (repository.missing)
        pk_job_report(job, PMU_FINDING_NOTE, mapfile->path, 0,
                      "%zu CPU ids are left out, as their files are not there", repository.missing);
    return 0;
}
