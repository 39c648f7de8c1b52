/* Saving a machine. Only the files named here are copied, so nothing that identifies a host can slip in. */
#include "machine/machine.h"

#include <ftw.h>
#include <limits.h>
#include <pmukit/snapshot.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST_FILE = 64 << 20,
    DRAFT_ATTEMPTS = 1000,
    OPEN_FOLDERS = 16,
};

struct saving {
    struct pmu_machine *machine;
    const char *name; /* for messages */
    int draft;
    struct pk_arena arena;
    struct pmu_error *error;
};

static int create_file(int draft, const char *path)
{
    char folder[PATH_MAX];
    const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    int file = openat(draft, path, flags, 0666);
    if (file >= 0 || errno != ENOENT)
        return file;
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        if (mkdirat(draft, folder, 0777) != 0 && errno != EEXIST)
            return -1;
    }
    return openat(draft, path, flags, 0666);
}

static int write_file(const struct saving *saving, const char *path, const char *text, size_t size)
{
    int file = create_file(saving->draft, path);
    ssize_t written = file < 0 ? -1 : 0;
    for (size_t done = 0; written >= 0 && done < size; done += (size_t)written)
        written = write(file, text + done, size - done);
    int status = written < 0 ? pk_fail_errno(saving->error, "%s/%s", saving->name, path) : 0;
    if (file >= 0 && close(file) != 0 && status == 0)
        status = pk_fail_errno(saving->error, "%s/%s", saving->name, path);
    return status;
}

/* `*text` is NULL where the machine has no such file. */
static int read_file(const struct saving *saving, const char *path, char **text, size_t *size)
{
    struct pmu_error failure;
    int status = pk_read_file(saving->machine->root, path, LARGEST_FILE, text, size, &failure);
    if (status == 0)
        return 0;
    *text = NULL;
    if (status == PMU_ERR_SYSTEM &&
        (failure.system_error == ENOENT || failure.system_error == ENOTDIR || failure.system_error == EISDIR))
        return 0;
    pk_error_prefix(&failure, "in %s", saving->machine->root_name);
    if (saving->error)
        *saving->error = failure;
    return status;
}

static int copy_file(const struct saving *saving, const char *format, ...) PK_PRINTF(2, 3);
static int copy_file(const struct saving *saving, const char *format, ...)
{
    char path[PATH_MAX], *text;
    size_t size;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    PK_TRY(read_file(saving, path, &text, &size));
    int status = text ? write_file(saving, path, text, size) : 0;
    free(text);
    return status;
}

static int save_device(struct saving *saving, const char *device)
{
    static const char *const files[] = {"type", "cpus", "cpumask", "alias", "identifier"};
    static const char *const folders[] = {"format", "events", "caps"};
    for (size_t i = 0; i < PK_COUNT(files); i++)
        PK_TRY(copy_file(saving, PK_DEVICES_FOLDER "/%s/%s", device, files[i]));
    for (size_t i = 0; i < PK_COUNT(folders); i++) {
        char folder[PATH_MAX];
        struct pk_names names;
        snprintf(folder, sizeof folder, PK_DEVICES_FOLDER "/%s/%s", device, folders[i]);
        PK_TRY(pk_list_optional_folder(saving->machine->root, folder, &saving->arena, &names, saving->error));
        for (size_t name = 0; name < names.count; name++)
            PK_TRY(copy_file(saving, "%s/%s", folder, names.items[name]));
    }
    return 0;
}

static int save_devices(struct saving *saving)
{
    struct pk_names devices;
    PK_TRY(pk_list_optional_folder(saving->machine->root, PK_DEVICES_FOLDER, &saving->arena, &devices,
                                   saving->error));
    for (size_t i = 0; i < devices.count; i++)
        PK_TRY(save_device(saving, devices.items[i]));
    /* The folder marks a snapshot, so it must exist even where the kernel has no perf events. */
    return devices.count ? 0 : write_file(saving, PK_DEVICES_FOLDER "/software/type", "1\n", strlen("1\n"));
}

static int save_topology(const struct saving *saving)
{
    static const char *const machine_files[] = {
        PK_CPUS_FOLDER "/online",  PK_CPUS_FOLDER "/present",      PK_CPUS_FOLDER "/smt/active",
        PK_NODES_FOLDER "/online", "proc/sys/kernel/nmi_watchdog",
    };
    static const char *const cpu_files[] = {
        "topology/physical_package_id",  "topology/die_id",         "topology/core_id",
        "topology/thread_siblings_list", "topology/core_cpus_list", "topology/package_cpus_list",
        "regs/identification/midr_el1",
    };
    struct pmu_cpus cpus, nodes = {0};
    bool found;
    for (size_t i = 0; i < PK_COUNT(machine_files); i++)
        PK_TRY(copy_file(saving, "%s", machine_files[i]));
    PK_TRY(pmu_machine_online_cpus(saving->machine, &cpus, saving->error));
    PMU_FOR_EACH_CPU(cpu, &cpus)
        for (size_t i = 0; i < PK_COUNT(cpu_files); i++)
            PK_TRY(copy_file(saving, PK_CPUS_FOLDER "/cpu%d/%s", cpu, cpu_files[i]));
    PK_TRY(pk_machine_read_cpus(saving->machine, PK_NODES_FOLDER "/online", &nodes, &found, saving->error));
    PMU_FOR_EACH_CPU(node, &nodes)
        PK_TRY(copy_file(saving, PK_NODES_FOLDER "/node%d/cpulist", node));
    return 0;
}

static bool identifies_core(struct pk_span line)
{
    static const char *const keys[] = {"processor", "CPU implementer", "CPU variant", "CPU part",
                                       "CPU revision"};
    struct pk_span key = line;
    pk_span_split(&line, ':', &key);
    for (size_t i = 0; i < PK_COUNT(keys); i++)
        if (pk_span_is(pk_span_trim(key), keys[i]))
            return true;
    return false;
}

/* On 32-bit Arm only cpuinfo tells big cores from little ones. It also has a serial number, which is left
 * out. */
static int save_core_ids(const struct saving *saving)
{
    char *text = pk_read_cpuinfo(saving->machine);
    size_t size = 0;
    bool is_needed = text && strstr(text, "CPU part");
    for (const char *line = text, *next; is_needed && *line; line = next) {
        next = strchrnul(line, '\n');
        next += *next == '\n';
        if (identifies_core((struct pk_span){line, (size_t)(next - line)})) {
            memmove(text + size, line, (size_t)(next - line));
            size += (size_t)(next - line);
        }
    }
    int status = is_needed ? write_file(saving, "cpuinfo", text, size) : 0;
    free(text);
    return status;
}

static int save_all(struct saving *saving)
{
    char id[PK_MAX_CPU_ID + 1];
    int length = snprintf(id, sizeof id, "%s\n", pmu_machine_cpu_id(saving->machine));
    PK_TRY(write_file(saving, "cpuid", id, (size_t)length));
    PK_TRY(save_core_ids(saving));
    PK_TRY(save_devices(saving));
    return save_topology(saving);
}

static int remove_path(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

/* Makes an empty folder inside or beside `folder`. Unlike mkdtemp's, its mode follows the umask. */
static bool make_draft(const char *folder, bool inside, char *draft)
{
    int length = (int)strnlen(folder, PATH_MAX);
    while (length && folder[length - 1] == '/')
        length--;
    for (int attempt = 0; attempt < DRAFT_ATTEMPTS; attempt++) {
        errno = ENAMETOOLONG;
        if (snprintf(draft, PATH_MAX, "%.*s%s.unfinished-%d", length, folder, inside ? "/" : "", attempt) <
                PATH_MAX &&
            mkdir(draft, 0777) == 0)
            return true;
        if (errno != EEXIST)
            break;
    }
    return false;
}

/* A folder that exists may be a mount or someone's working folder, so it stays. `sys` marks it complete. */
static int move_up(const struct saving *saving)
{
    static const char *const paths[] = {"../cpuid", "../cpuinfo", "../proc", "../sys"};
    for (size_t i = 0; i < PK_COUNT(paths); i++)
        if (renameat(saving->draft, paths[i] + strlen("../"), saving->draft, paths[i]) != 0 &&
            errno != ENOENT)
            return pk_fail_errno(saving->error, "%s", saving->name);
    return 0;
}

static int save_through(struct saving *saving, const char *draft, bool inside)
{
    if ((saving->draft = open(draft, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
        return pk_fail_errno(saving->error, "%s", saving->name);
    int status = save_all(saving);
    if (status == 0 && inside)
        status = move_up(saving);
    else if (status == 0 && rename(draft, saving->name) != 0)
        status = pk_fail_errno(saving->error, "%s", saving->name);
    close(saving->draft);
    return status;
}

static int save(struct saving *saving)
{
    char draft[PATH_MAX];
    struct pk_names present = {0};
    bool exists = access(saving->name, F_OK) == 0;
    if (exists)
        PK_TRY(pk_list_folder(AT_FDCWD, saving->name, &saving->arena, &present, saving->error));
    if (present.count) {
        pk_error_set(saving->error, PMU_ERR_ARGUMENT, "%s is not empty", saving->name);
        pk_error_hint(saving->error, "a snapshot replaces nothing; name a new folder");
        return PMU_ERR_ARGUMENT;
    }
    if (!make_draft(saving->name, exists, draft))
        return pk_fail_errno(saving->error, "%s", saving->name);
    int status = save_through(saving, draft, exists);
    if (status != 0 || exists)
        nftw(draft, remove_path, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    return status;
}

int pmu_machine_save(struct pmu_machine *machine, const char *folder, struct pmu_error *error)
{
    if (machine->kind == PMU_MACHINE_MODEL)
        return pk_fail(error, PMU_ERR_UNSUPPORTED, "a model has no files to save");
    if (!*folder)
        return pk_fail(error, PMU_ERR_ARGUMENT, "the snapshot's folder has no name");
    struct saving saving = {.machine = machine, .name = folder, .error = error};
    int status = save(&saving);
    pk_arena_free(&saving.arena);
    return status;
}
