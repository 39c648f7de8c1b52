/* Telling what a source is. */
#include "base/file.h"
#include "import/formats.h"
#include "import/linux_tree.h"
#include "import/path.h"

#include <unistd.h>

enum {
    MAX_LEVELS_BELOW_MAPFILE = 5
};
enum format {
    LINUX_JSON,
    INTEL_JSON,
    ARM_JSON,
    PLATFORM_LIST
};

static enum format format_of(const char *path, struct pk_span text)
{
    const char *start = pk_span_trim(text).text;
    if (pk_is_intel_file(path))
        return INTEL_JSON;
    if (*start == '{' && !pk_path_ends_with(path, "metricgroups.json")) {
        if (strcasestr(start, "\"Header\"") || strcasestr(start, "\"EventName\""))
            return INTEL_JSON;
        return strcasestr(start, "\"events\"") ? ARM_JSON : LINUX_JSON;
    }
    return *start == '[' || *start == '{' || pk_path_ends_with(path, ".json") ? LINUX_JSON : PLATFORM_LIST;
}

static int plan_mapped(struct pk_job *job, const char *folder, const struct pk_mapfile *mapfile,
                       struct pmu_error *error)
{
    return pk_is_intel_mapfile(mapfile) ? pk_plan_intel_repository(job, folder, mapfile, error)
                                        : pk_plan_linux_architecture(job, folder, mapfile, error);
}

/* Of what was planned from `first_input` on, keeps the files within `path`. Returns whether there are any. */
static bool keep_within(struct pk_job *job, size_t first_table, size_t first_input, const char *path)
{
    for (size_t i = first_table; i < job->tables.count; i++)
        job->tables.items[i].is_left_out = true;
    size_t kept = first_input;
    bool found = false;
    for (size_t i = first_input; i < job->inputs.count; i++) {
        struct pk_input input = job->inputs.items[i];
        struct pk_job_table *table = &job->tables.items[input.table];
        if (!table->is_standard && !pk_path_is_within(input.path, path))
            continue;
        job->inputs.items[kept++] = input;
        table->is_left_out = table->is_standard;
        found |= !table->is_standard;
    }
    job->inputs.count = kept;
    return found;
}

/* Plans `path` as the mapfile of a folder above it says, if there is one that does. */
static int plan_part(struct pk_job *job, const char *path, bool *planned, struct pmu_error *error)
{
    struct pk_mapfile mapfile = {0};
    const char *folder = path;
    for (int level = 0; !mapfile.path && level < MAX_LEVELS_BELOW_MAPFILE; level++) {
        folder = pk_path_parent(&job->arena, folder);
        PK_TRY(pk_mapfile_read(folder, &job->arena, &mapfile, error));
    }
    *planned = false;
    if (!mapfile.path)
        return 0;
    struct pk_job before = *job;
    /* Findings about the rest of the tree are of no interest. */
    job->options.report = NULL;
    int status = plan_mapped(job, folder, &mapfile, error);
    job->options.report = before.options.report;
    job->result.faults = before.result.faults;
    *planned = status == 0 && keep_within(job, before.tables.count, before.inputs.count, path);
    if (!*planned) {
        job->tables.count = before.tables.count;
        job->rows.count = before.rows.count;
        job->inputs.count = before.inputs.count;
    }
    return status;
}

/* Files with no mapfile. Those that don't name their CPU share one table. */
struct loose {
    struct pk_compiler *compiler;
    const char *path;
    bool is_folder, has_table;
};

static int start_table(struct loose *loose, const char *file, enum format format, struct pmu_error *error)
{
    struct pk_job *job = &loose->compiler->job;
    const char *name = format == INTEL_JSON ? pk_intel_platform(&job->arena, file)
                       : loose->is_folder   ? basename(loose->path)
                                            : pk_path_stem(&job->arena, file);
    if (!name)
        return pk_fail_memory(error);
    loose->has_table = true;
    if (job->options.cpu_id)
        return pk_plan_chosen_cpu(loose->compiler, name, error);
    int status = format == INTEL_JSON ? pk_plan_cpu(loose->compiler, name, name, error) : PK_NO_SUCH_CPU;
    if (status != PK_NO_SUCH_CPU)
        return status;
    pk_error_set(error, PMU_ERR_ARGUMENT, "%s: no mapfile says which CPU this is for", loose->path);
    pk_error_hint(error, "give the CPU's id or name with --cpuid; `pmu cpus` shows both");
    return PMU_ERR_ARGUMENT;
}

static int plan_loose_file(struct loose *loose, const char *path, struct pmu_error *error)
{
    struct pk_job *job = &loose->compiler->job;
    struct pk_input input = {.path = path, .pmu = job->options.pmu, .check = job->options.check};
    struct pk_span text;
    int status = pk_input_load(&input, &text, error);
    enum format format = status == 0 ? format_of(path, text) : LINUX_JSON;
    if (format == ARM_JSON)
        return pk_plan_arm_file(loose->compiler, input, !loose->is_folder, error);
    if (status == 0 && !loose->has_table)
        status = start_table(loose, path, format, error);
    if (status != 0) {
        pk_input_clear(&input);
        return status;
    }
    if (format == INTEL_JSON)
        return pk_plan_intel_file(job, input, error);
    if (format == LINUX_JSON)
        return pk_plan_linux_file(job, input, error);
    input.read = pk_read_platform_list;
    return pk_job_add_input(job, input, error);
}

static int plan_loose_files(struct loose *loose, const char *folder, struct pmu_error *error)
{
    struct pk_arena *arena = &loose->compiler->job.arena;
    struct pk_names names;
    if (!folder)
        return pk_fail_memory(error);
    PK_TRY(pk_list_optional_folder(AT_FDCWD, folder, arena, &names, error));
    for (size_t i = 0; i < names.count; i++) {
        const char *path = pk_path_join(arena, folder, names.items[i]);
        if (!path)
            return pk_fail_memory(error);
        bool is_other = pk_is_other_intel_file(path) || pk_path_ends_with(path, "-schema.json") ||
                        pk_path_ends_with(path, "/cpus.json");
        if (pk_path_ends_with(path, ".json") && !is_other)
            PK_TRY(plan_loose_file(loose, path, error));
    }
    return 0;
}

static int plan_loose_folder(struct pk_compiler *compiler, const char *path, struct pmu_error *error)
{
    /* Arm's repository, one CPU's folder of Intel's, and any other folder. */
    static const char *const layouts[][2] = {{"pmu"}, {"events", "metrics/perf"}, {""}};
    struct pk_job *job = &compiler->job;
    struct loose loose = {.compiler = compiler, .path = path, .is_folder = true};
    size_t tables = job->tables.count;
    for (size_t i = 0; i < PK_COUNT(layouts) && job->tables.count == tables; i++)
        for (size_t part = 0; part < PK_COUNT(layouts[i]) && layouts[i][part]; part++)
            PK_TRY(plan_loose_files(&loose, pk_path_join(&job->arena, path, layouts[i][part]), error));
    const char *architecture =
        loose.has_table ? job->tables.items[job->tables.count - 1].architecture : "other";
    PK_TRY(pk_plan_linux_system(job, path, architecture, error));
    if (job->tables.count > tables)
        return 0;
    return pk_fail(error, PMU_ERR_FORMAT, "%s: there is no mapfile.csv or JSON event file here", path);
}

/* Plans a folder that has a mapfile, or whose architectures have. */
static int plan_whole(struct pk_job *job, const char *path, struct pmu_error *error)
{
    static const char *const trees[] = {"tools/perf/pmu-events/arch", "pmu-events/arch", "arch", ""};
    struct pk_mapfile mapfile;
    PK_TRY(pk_mapfile_read(path, &job->arena, &mapfile, error));
    if (mapfile.path && !mapfile.count)
        return pk_fail(error, PMU_ERR_FORMAT, "%s: there are no rows", mapfile.path);
    if (mapfile.path)
        return plan_mapped(job, path, &mapfile, error);
    size_t tables = job->tables.count;
    for (size_t i = 0; i < PK_COUNT(trees) && job->tables.count == tables; i++) {
        const char *tree = pk_path_join(&job->arena, path, trees[i]);
        if (!tree)
            return pk_fail_memory(error);
        if (pk_is_folder(tree))
            PK_TRY(pk_plan_linux_tree(job, tree, error));
    }
    return 0;
}

/* A link keeps its own name and place, and a pipe has no other. */
static int make_absolute(struct pk_arena *arena, const char *given, const char **path,
                         struct pmu_error *error)
{
    if (pk_is_folder(given))
        return pk_path_absolute(arena, given, path, error);
    if (access(given, F_OK) != 0)
        return pk_fail_errno(error, "%s", given);
    const char *folder = strchr(given, '/') ? pk_path_parent(arena, given) : ".";
    if (!folder)
        return pk_fail_memory(error);
    PK_TRY(pk_path_absolute(arena, folder, &folder, error));
    *path =
        strcmp(basename(given), "mapfile.csv") == 0 ? folder : pk_path_join(arena, folder, basename(given));
    return *path ? 0 : pk_fail_memory(error);
}

int pk_plan_source(struct pk_compiler *compiler, const char *given, struct pmu_error *error)
{
    struct pk_job *job = &compiler->job;
    const char *path;
    PK_TRY(make_absolute(&job->arena, given, &path, error));
    size_t tables = job->tables.count;
    bool is_folder = pk_is_folder(path);
    if (is_folder)
        PK_TRY(plan_whole(job, path, error));
    bool planned = job->tables.count > tables;
    if (!planned && !job->options.cpu_id)
        PK_TRY(plan_part(job, path, &planned, error));
    if (planned)
        return 0;
    if (is_folder)
        return plan_loose_folder(compiler, path, error);
    return plan_loose_file(&(struct loose){.compiler = compiler, .path = path}, path, error);
}
