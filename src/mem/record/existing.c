/* The kernel reports only what changes, so what was there before the recording comes from /proc. */
#include "base/file.h"
#include "mem/file.h"
#include "mem/record/recorder.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define KERNEL_ANCHOR "_text"
#define LARGEST_LISTING ((size_t)1 << 30)

/* The body of PERF_RECORD_MMAP2. */
struct mapping {
    int32_t pid, tid;
    uint64_t start, size, offset;
    union {
        struct {
            uint32_t major, minor;
            uint64_t inode, generation;
        };
        struct {
            uint8_t id_size, reserved[3], id[PK_BUILD_ID_MAX];
        };
    };
    uint32_t protection, flags;
};

struct known_id {
    uint64_t key[2]; /* device and inode */
    struct pk_build_id id;
};

struct survey {
    struct pmu_recorder *recorder;
    struct pk_map build_ids;
    size_t hidden_processes;
};

static void write_mapping(struct pmu_recorder *recorder, struct mapping mapping, uint16_t misc,
                          struct pk_build_id id, const char *name)
{
    if (id.size) {
        misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
        mapping.major = 0;
        mapping.id_size = id.size;
        memcpy(mapping.id, id.bytes, sizeof mapping.id);
    }
    misc |= mapping.protection & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA;
    pk_write_record(recorder, PERF_RECORD_MMAP2, misc, &mapping, sizeof mapping, name);
}

/* ---- The kernel ---- */

/* The anchor comes early. Finding the end would take the kernel a tenth of a second to list the rest. */
static uint64_t find_kernel_start(void)
{
    FILE *symbols = fopen("/proc/kallsyms", "re");
    char line[1024];
    uint64_t start = 0;
    while (symbols && fgets(line, sizeof line, symbols)) {
        if (pk_ends_with(line, " " KERNEL_ANCHOR "\n")) {
            start = strtoull(line, NULL, 16);
            break;
        }
    }
    if (symbols)
        fclose(symbols);
    return start;
}

static void write_kernel(struct pmu_recorder *recorder)
{
    uint64_t start = find_kernel_start();
    if (!start) {
        pk_recorder_note(recorder,
                         "the kernel's functions will have no names: kernel.kptr_restrict hides them");
        return;
    }
    struct mapping mapping = {
        .pid = -1, .start = start, .size = UINT64_MAX - start, .offset = start, .protection = PROT_EXEC};
    write_mapping(recorder, mapping, PERF_RECORD_MISC_KERNEL, pk_running_kernel_id(),
                  PK_KERNEL_NAME KERNEL_ANCHOR);

    FILE *modules = fopen("/proc/modules", "re");
    char line[4096];
    while (modules && fgets(line, sizeof line, modules)) {
        const char *size = strchr(line, ' '), *address = strstr(line, " 0x");
        char name[128];
        snprintf(name, sizeof name, "[%.*s]", (int)strcspn(line, " "), line);
        mapping.start = address ? strtoull(address, NULL, 16) : 0;
        mapping.size = size ? strtoull(size, NULL, 10) : 0;
        mapping.offset = 0;
        if (mapping.start)
            write_mapping(recorder, mapping, PERF_RECORD_MISC_KERNEL, (struct pk_build_id){0}, name);
    }
    if (modules)
        fclose(modules);
}

/* ---- Processes ---- */

/* The path is as the process sees it, which in a container is not as we do. */
static struct pk_build_id build_id_of(struct survey *survey, const struct mapping *mapping, const char *path)
{
    const uint64_t key[] = {(uint64_t)mapping->major << 32 | mapping->minor, mapping->inode};
    struct known_id *known = pk_map_find(&survey->build_ids, key);
    if (!known && (known = pk_map_add(&survey->build_ids, key))) {
        char rooted[PATH_MAX + 32];
        snprintf(rooted, sizeof rooted, "/proc/%d/root%s", mapping->tid, path);
        known->id = pk_build_id_of_file(rooted);
    }
    survey->recorder->is_out_of_memory |= !known;
    return known ? known->id : (struct pk_build_id){0};
}

/* A line is "START-END rwxp OFFSET MAJOR:MINOR INODE PATH". */
static void write_listed_mapping(struct survey *survey, pid_t pid, pid_t tid, const char *line)
{
    struct mapping mapping = {.pid = pid, .tid = tid};
    uint64_t end;
    char rights[5];
    int path_at = 0;
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %" SCNx32 ":%" SCNx32 " %" SCNu64 " %n",
               &mapping.start, &end, rights, &mapping.offset, &mapping.major, &mapping.minor, &mapping.inode,
               &path_at) != 7)
        return;
    mapping.size = end - mapping.start;
    mapping.protection = (strchr(rights, 'r') ? PROT_READ : 0) | (strchr(rights, 'w') ? PROT_WRITE : 0) |
                         (strchr(rights, 'x') ? PROT_EXEC : 0);
    mapping.flags = strchr(rights, 's') ? MAP_SHARED : MAP_PRIVATE;
    const char *path = line[path_at] ? line + path_at : "//anon";
    /* Shared memory keeps its inode, by which a reader knows it in other processes. */
    bool may_be_image = mapping.inode && mapping.flags == MAP_PRIVATE;
    write_mapping(survey->recorder, mapping, PERF_RECORD_MISC_USER,
                  may_be_image ? build_id_of(survey, &mapping, path) : (struct pk_build_id){0}, path);
}

/* False if the thread shows none, as a main thread does once it has ended. */
static bool write_mappings(struct survey *survey, pid_t pid, pid_t tid)
{
    char path[64], *text = NULL;
    size_t size = 0;
    struct pmu_error error;
    snprintf(path, sizeof path, "/proc/%d/task/%d/maps", (int)pid, (int)tid);
    int status = pk_read_file(AT_FDCWD, path, LARGEST_LISTING, &text, &size, &error);
    survey->recorder->is_out_of_memory |= status == PMU_ERR_MEMORY;
    if (status != 0) {
        survey->hidden_processes += error.system_error == EACCES;
        return error.system_error == EACCES;
    }
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        write_listed_mapping(survey, pid, tid, line);
    free(text);
    return size != 0;
}

static void write_thread(struct pmu_recorder *recorder, pid_t pid, pid_t tid)
{
    char path[64], name[128];
    snprintf(path, sizeof path, "/proc/%d/task/%d/comm", (int)pid, (int)tid);
    const int32_t ids[] = {pid, tid};
    if (pk_read_small_file(AT_FDCWD, path, name, sizeof name))
        pk_write_record(recorder, PERF_RECORD_COMM, 0, ids, sizeof ids, name);
}

/* The id may be that of any of the process's threads. */
static pid_t process_of(pid_t tid)
{
    char path[64], *status = NULL;
    size_t size;
    snprintf(path, sizeof path, "/proc/%d/status", (int)tid);
    const char *line = pk_read_file(AT_FDCWD, path, LARGEST_LISTING, &status, &size, NULL) == 0
                           ? strstr(status, "\nTgid:")
                           : NULL;
    pid_t pid = line ? (pid_t)strtol(line + strlen("\nTgid:"), NULL, 10) : tid;
    free(status);
    return pid;
}

static void write_process(struct survey *survey, pid_t pid)
{
    struct pk_tasks threads = {0};
    bool has_mappings = false, unused;
    int status =
        pk_list_tasks(&threads, &(struct pmu_counters_options){.pids = &pid, .pid_count = 1}, &unused, NULL);
    survey->recorder->is_out_of_memory |= status == PMU_ERR_MEMORY;
    for (size_t i = 0; i < threads.count; i++)
        write_thread(survey->recorder, pid, threads.items[i].tid);
    for (size_t i = 0; i < threads.count && !has_mappings; i++)
        has_mappings = write_mappings(survey, pid, threads.items[i].tid);
    free(threads.items);
}

static void write_all_processes(struct survey *survey)
{
    struct pk_arena arena = {0};
    struct pk_names names = {0};
    struct pmu_error error;
    if (pk_list_folder(AT_FDCWD, "/proc", &arena, &names, &error) != 0)
        pk_recorder_note(survey->recorder, "%s, so running programs will have no names", error.message);
    for (size_t i = 0; i < names.count; i++)
        if (pk_is_digit(names.items[i][0]))
            write_process(survey, (pid_t)strtol(names.items[i], NULL, 10));
    pk_arena_free(&arena);
}

void pk_write_existing(struct pmu_recorder *recorder)
{
    const struct pmu_recorder_options *options = &recorder->options;
    struct survey survey = {.recorder = recorder, .build_ids = PK_MAP_OF(struct known_id)};
    bool samples_kernel = false;
    PK_FOR_EACH_SAMPLER(sampler, recorder)
        samples_kernel |= !sampler->event.attr.perf.exclude_kernel;
    if (samples_kernel)
        write_kernel(recorder);

    if (options->flags & PMU_RECORD_ALL_TASKS)
        write_all_processes(&survey);
    else if (!options->pid_count)
        write_process(&survey, getpid());
    for (size_t i = 0; i < options->pid_count && !(options->flags & PMU_RECORD_FROM_EXEC); i++)
        write_process(&survey, options->pids[i] ? process_of(options->pids[i]) : getpid());
    if (survey.hidden_processes)
        pk_recorder_note(recorder,
                         "running processes whose mappings may not be read, and so have no names: %zu",
                         survey.hidden_processes);
    pk_map_free(&survey.build_ids);
}
