#include "import/linux_tree.h"

#include "base/file.h"
#include "import/event_file.h"
#include "import/path.h"

#include <stdlib.h>

enum {
    MAX_DEPTH = 4,
    MAX_FOLDERS = 20000
};

struct folder {
    const char *path, *relative;
    size_t table_plus_one;
    unsigned depth;
    bool has_events;
};

struct folders {
    PK_VECTOR(struct folder) all;
    struct pk_index by_name;
};

static bool is_json(const char *name)
{
    return pk_path_ends_with(name, ".json");
}

static const char *topic_of(struct pk_arena *arena, const char *path)
{
    if (pk_path_ends_with(path, "metrics.json"))
        return "metrics";
    char *topic = pk_path_stem(arena, path);
    for (char *c = topic; c && *c; c++)
        *c = (char)(*c == '-' ? ' ' : pk_lower(*c));
    return topic;
}

int pk_plan_linux_file(struct pk_job *job, struct pk_input input, struct pmu_error *error)
{
    input.read = pk_read_linux_events;
    input.topic = input.path ? topic_of(&job->arena, input.path) : NULL;
    if (input.topic)
        return pk_job_add_input(job, input, error);
    pk_input_clear(&input);
    return pk_fail_memory(error);
}

static int plan_files(struct pk_job *job, const char *path, struct pmu_error *error)
{
    struct pk_names names;
    PK_TRY(pk_list_folder(AT_FDCWD, path, &job->arena, &names, error));
    for (size_t i = 0; i < names.count; i++)
        if (is_json(names.items[i]))
            PK_TRY(pk_plan_linux_file(
                job, (struct pk_input){.path = pk_path_join(&job->arena, path, names.items[i])}, error));
    return 0;
}

/* Adds a table that needs no rows, if the folder has JSON files. */
static int plan_optional_table(struct pk_job *job, const char *path, const char *name,
                               const char *architecture, enum pk_table_kind kind, struct pmu_error *error)
{
    if (!path)
        return pk_fail_memory(error);
    if (!pk_is_folder(path))
        return 0;
    size_t inputs = job->inputs.count;
    PK_TRY(pk_job_add_table(job, name, architecture, kind, error));
    job->tables.items[job->tables.count - 1].is_standard = kind == PK_TABLE_CPU;
    PK_TRY(plan_files(job, path, error));
    job->tables.count -= job->inputs.count == inputs;
    return 0;
}

int pk_plan_linux_system(struct pk_job *job, const char *path, const char *architecture,
                         struct pmu_error *error)
{
    return plan_optional_table(job, pk_path_join(&job->arena, path, "sys"), basename(path), architecture,
                               PK_TABLE_SYSTEM, error);
}

/* In 2018 a PVR had no "0x", and a MIDR ended in a pattern for its revision. */
int pk_plan_linux_row(struct pk_job *job, struct pk_job_row row, struct pmu_error *error)
{
    static const char any_revision[] = "[[:xdigit:]]";
    const char *architecture = job->tables.items[row.table].architecture, *written = row.pattern;
    size_t length = strlen(written), size = length + sizeof "0x";
    char *pattern = pk_arena_new(&job->arena, char, size);
    if (!pattern)
        return pk_fail_memory(error);
    if (strcmp(architecture, "powerpc") == 0 && pk_starts_with(written, "00"))
        snprintf(pattern, size, "0x%s", written);
    else if (pk_starts_with(architecture, "arm") && pk_ends_with(written, any_revision) &&
             strcspn(written, "[") == length - strlen(any_revision))
        snprintf(pattern, size, "%.*s0", (int)(length - strlen(any_revision)), written);
    else
        memcpy(pattern, written, length + 1);
    row.pattern = pattern;
    return pk_job_add_row(job, row, error);
}

static int list_children(struct pk_job *job, struct folders *folders, size_t index, struct pmu_error *error)
{
    struct folder parent = folders->all.items[index];
    struct pk_names names;
    PK_TRY(pk_list_folder(AT_FDCWD, parent.path, &job->arena, &names, error));
    for (size_t i = 0; i < names.count; i++) {
        folders->all.items[index].has_events |= is_json(names.items[i]);
        if (is_json(names.items[i]) || parent.depth == MAX_DEPTH || strcmp(names.items[i], "sys") == 0)
            continue;
        struct folder child = {.path = pk_path_join(&job->arena, parent.path, names.items[i]),
                               .relative = pk_path_join(&job->arena, parent.relative, names.items[i]),
                               .depth = parent.depth + 1};
        if (!child.path || !child.relative)
            return pk_fail_memory(error);
        if (!pk_is_folder(child.path))
            continue;
        if (folders->all.count == MAX_FOLDERS)
            return pk_fail(error, PMU_ERR_LIMIT, "%s: more folders than the limit of %d",
                           folders->all.items[0].path, MAX_FOLDERS);
        if (!pk_index_add(&folders->by_name, pk_hash_name(pk_span_of(child.relative)), folders->all.count) ||
            !pk_push(&folders->all, child))
            return pk_fail_memory(error);
    }
    return 0;
}

/* Letter case matters only where two folders differ in nothing else. */
static struct folder *find_folder(const struct folders *folders, const char *relative)
{
    struct folder *found = NULL;
    PK_FOR_EACH_MATCH(index, &folders->by_name, pk_hash_name(pk_span_of(relative))) {
        struct folder *folder = &folders->all.items[index];
        if (strcmp(folder->relative, relative) == 0)
            return folder;
        if (pk_compare_names(folder->relative, relative) == 0 && (!found || folder < found))
            found = folder;
    }
    return found;
}

static int plan_cpus(struct pk_job *job, const struct folders *folders, const struct pk_mapfile *mapfile,
                     const char *architecture, struct pmu_error *error)
{
    for (const struct pk_map_row *row = mapfile->rows; row < mapfile->rows + mapfile->count; row++) {
        struct folder *folder = find_folder(folders, row->target);
        if (!folder)
            return pk_fail(error, PMU_ERR_FORMAT, "%s:%u: there is no folder '%s' for %s", mapfile->path,
                           row->line, row->target, row->pattern);
        if (!folder->table_plus_one) {
            PK_TRY(pk_job_add_table(job, basename(folder->path), architecture, PK_TABLE_CPU, error));
            PK_TRY(plan_files(job, folder->path, error));
            folder->table_plus_one = job->tables.count;
        }
        struct pk_job_row planned = {row->pattern, folder->table_plus_one - 1, mapfile->path, row->line};
        PK_TRY(pk_plan_linux_row(job, planned, error));
    }
    return 0;
}

static int plan_folders(struct pk_job *job, const char *path, const struct pk_mapfile *mapfile,
                        const char *architecture, struct folders *folders, struct pmu_error *error)
{
    if (!pk_push(&folders->all, (struct folder){.path = path, .relative = ""}))
        return pk_fail_memory(error);
    for (size_t i = 0; i < folders->all.count; i++)
        PK_TRY(list_children(job, folders, i, error));
    PK_TRY(plan_optional_table(job, path, PK_STANDARD_TABLE, architecture, PK_TABLE_CPU, error));
    PK_TRY(plan_cpus(job, folders, mapfile, architecture, error));
    for (size_t i = 0; i < folders->all.count; i++) {
        const struct folder *folder = &folders->all.items[i];
        PK_TRY(pk_plan_linux_system(job, folder->path, architecture, error));
        if (i && folder->has_events && !folder->table_plus_one)
            pk_job_report(job, job->options.check ? PMU_FINDING_UNUSED_FOLDER : PMU_FINDING_NOTE,
                          folder->path, 0, "left out: no row of mapfile.csv names this folder");
    }
    return 0;
}

/* The folder's name, unless it is a copy under another name. */
static const char *architecture_of(const char *path, const struct pk_mapfile *mapfile)
{
    static const char *const known[] = {"x86", "arm64", "arm", "powerpc", "s390", "riscv"};
    for (size_t i = 0; i < PK_COUNT(known); i++)
        if (pk_compare_names(basename(path), known[i]) == 0)
            return known[i];
    const char *by_id = mapfile->count ? pk_architecture_of(mapfile->rows[0].pattern) : NULL;
    return by_id ? by_id : basename(path);
}

int pk_plan_linux_architecture(struct pk_job *job, const char *path, const struct pk_mapfile *mapfile,
                               struct pmu_error *error)
{
    struct folders folders = {0};
    int status = plan_folders(job, path, mapfile, architecture_of(path, mapfile), &folders, error);
    free(folders.all.items);
    pk_index_free(&folders.by_name);
    return status;
}

int pk_plan_linux_tree(struct pk_job *job, const char *path, struct pmu_error *error)
{
    struct pk_names names;
    PK_TRY(pk_list_folder(AT_FDCWD, path, &job->arena, &names, error));
    for (size_t i = 0; i < names.count; i++) {
        const char *folder = pk_path_join(&job->arena, path, names.items[i]);
        if (!folder)
            return pk_fail_memory(error);
        struct pk_mapfile mapfile;
        PK_TRY(pk_mapfile_read(folder, &job->arena, &mapfile, error));
        if (mapfile.path && strcmp(names.items[i], "test") != 0)
            PK_TRY(pk_plan_linux_architecture(job, folder, &mapfile, error));
    }
    /* Linux has its files one level further down. */
    const char *common = pk_path_join(&job->arena, path, "common");
    PK_TRY(plan_optional_table(job, common, "common", "common", PK_TABLE_COMMON, error));
    return plan_optional_table(job, pk_path_join(&job->arena, common, "common"), "common", "common",
                               PK_TABLE_COMMON, error);
}
