/* What is counted: threads, CPUs and cgroups. */
#include "base/file.h"
#include "base/text.h"
#include "count/counters.h"

#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int pk_target_cpus(struct pmu_counters *counters, const struct pmu_cpus **cpus, struct pmu_error *error)
{
    if (!counters->cpus) {
        struct pmu_cpus *online = pk_arena_new(&counters->arena, struct pmu_cpus, 1);

        if (!online)
            return pk_fail_memory(error);
        PK_TRY(pmu_machine_online_cpus(counters->machine, online, error));
        counters->cpus = online;
    }
    *cpus = counters->cpus;
    return 0;
}

int pk_choose_cpus(struct pmu_machine *machine, const struct pmu_cpus *wanted, struct pmu_cpus *cpus,
                   struct pmu_error *error)
{
    PK_TRY(pmu_machine_online_cpus(machine, cpus, error));
    if (!wanted)
        return 0;
    if (pmu_cpus_count(wanted) == 0)
        return pk_fail(error, PMU_ERR_ARGUMENT, "the set of CPUs is empty");
    PMU_FOR_EACH_CPU(cpu, wanted) {
        if (!pmu_cpus_has(cpus, cpu)) {
            char list[256];

            pmu_cpus_format(cpus, list, sizeof list);
            pk_error_set(error, PMU_ERR_UNSUPPORTED, "CPU %d is not online", cpu);
            pk_error_hint(error, "the online CPUs are %s", list);
            return PMU_ERR_UNSUPPORTED;
        }
    }
    *cpus = *wanted;
    return 0;
}

static int compare_tids(const void *left_task, const void *right_task)
{
    const struct pk_target_task *left = left_task, *right = right_task;

    return (left->tid > right->tid) - (left->tid < right->tid);
}

static int add_task(struct pk_tasks *list, pid_t tid, pid_t process, struct pmu_error *error)
{
    if (tid < 0)
        return pk_fail(error, PMU_ERR_ARGUMENT, "%d is no process or thread id", (int)tid);
    return pk_push(list, (struct pk_target_task){tid, process}) ? 0 : pk_fail_memory(error);
}

static int add_process(struct pk_tasks *list, pid_t pid, unsigned flags, struct pmu_error *error)
{
    struct pk_arena arena = {0};
    struct pk_names names = {0};
    char path[32];

    pid = pid ? pid : getpid();
    snprintf(path, sizeof path, "/proc/%d/task", (int)pid);
    if (flags & PMU_COUNTERS_FROM_EXEC) /* exec leaves one thread */
        return add_task(list, pid, pid, error);

    int status = pk_list_optional_folder(AT_FDCWD, path, &arena, &names, error);
    if (status == 0 && names.count == 0 && access("/proc/self/task", F_OK) != 0)
        status = pk_fail(error, PMU_ERR_UNSUPPORTED, "/proc is not mounted, so threads cannot be found");
    else if (status == 0 && names.count == 0) /* opening it will say whether it is gone or hidden */
        status = add_task(list, pid, pid, error);
    for (size_t i = 0; status == 0 && i < names.count; i++)
        status = add_task(list, (pid_t)strtol(names.items[i], NULL, 10), pid, error);
    pk_arena_free(&arena);
    return status;
}

/* Sorts the tasks from `first` on, and keeps one of each. */
static void sort_tasks(struct pk_tasks *list, size_t first)
{
    struct pk_target_task *tasks = list->items;
    size_t kept = first;

    pk_sort(tasks + first, list->count - first, sizeof *tasks, compare_tids);
    for (size_t i = first; i < list->count; i++)
        if (kept == first || tasks[kept - 1].tid != tasks[i].tid)
            tasks[kept++] = tasks[i];
    list->count = kept;
}

int pk_list_tasks(struct pk_tasks *list, const struct pmu_counters_options *options, bool *has_grown,
                  struct pmu_error *error)
{
    size_t known = list->count;

    for (size_t i = 0; i < options->pid_count; i++)
        PK_TRY(add_process(list, options->pids[i], options->flags, error));
    for (size_t i = 0; i < options->tid_count; i++)
        PK_TRY(add_task(list, options->tids[i], 0, error));
    if (list->count == 0)
        PK_TRY(add_task(list, 0, 0, error));
    sort_tasks(list, known);
    *has_grown = false;
    if (known == 0)
        return 0;

    const struct pk_target_task *tasks = list->items;
    for (size_t i = known; i < list->count && !*has_grown; i++)
        *has_grown = !bsearch(&tasks[i], tasks, known, sizeof *tasks, compare_tids);
    list->count = known;
    return 0;
}

int pk_choose_target(struct pmu_counters *counters, const struct pmu_counters_options *options,
                     struct pmu_error *error)
{
    bool wants_cpus = options->cpus || (options->flags & PMU_COUNTERS_ALL_CPUS), has_grown;

    if (wants_cpus && (options->pid_count || options->tid_count || (options->flags & PMU_COUNTERS_FROM_EXEC)))
        return pk_fail(error, PMU_ERR_ARGUMENT, "counters are for tasks or for CPUs, not both");
    if (!wants_cpus && options->cgroup_count)
        return pk_fail(error, PMU_ERR_ARGUMENT, "a cgroup can be counted only on CPUs");
    if (!wants_cpus)
        return pk_list_tasks(&counters->tasks, options, &has_grown, error);
    counters->cpus = pk_arena_new(&counters->arena, struct pmu_cpus, 1);
    return counters->cpus ? pk_choose_cpus(counters->machine, options->cpus, counters->cpus, error)
                          : pk_fail_memory(error);
}

/* A version 1 hierarchy that has the perf_event controller takes it away from version 2. */
static bool find_cgroup_root(char *root, size_t size)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    char line[2 * PATH_MAX];
    struct mntent mount;

    root[0] = '\0';
    while (mounts && getmntent_r(mounts, &mount, line, sizeof line)) {
        bool is_version_1 = strcmp(mount.mnt_type, "cgroup") == 0 && hasmntopt(&mount, "perf_event");

        if (is_version_1 || (!root[0] && strcmp(mount.mnt_type, "cgroup2") == 0))
            snprintf(root, size, "%s", mount.mnt_dir);
        if (is_version_1)
            break;
    }
    if (mounts)
        endmntent(mounts);
    return root[0] != '\0';
}

int pk_open_cgroup(const char *name, struct pmu_error *error)
{
    char root[PATH_MAX], path[PATH_MAX];

    if (!find_cgroup_root(root, sizeof root))
        return pk_fail(error, PMU_ERR_UNSUPPORTED, "no cgroup file system with perf_event is mounted");

    const char *below = pk_starts_with(name, root) ? name + strlen(root) : name;
    if ((size_t)snprintf(path, sizeof path, "%s/%s", root, below + strspn(below, "/")) >= sizeof path)
        return pk_fail(error, PMU_ERR_LIMIT, "the cgroup's name is too long");

    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 ? fd : pk_fail_errno(error, "cannot open the cgroup %s", path);
}
