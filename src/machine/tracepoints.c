/* Tracepoints' ids, from tracefs. */
#include "machine/machine.h"

#include <fnmatch.h>
#include <limits.h>
#include <linux/mount.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

struct search {
    int events; /* tracefs's events folder */
    struct pk_arena arena;
    pk_tracepoint_visitor *visit;
    void *context;
    struct pmu_error *error;
};

/* A mount that only this descriptor can reach, so that the machine's mounts stay as they are. */
static int open_unmounted(void)
{
    int system = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC), mount = -1, events = -1;
    if (system < 0)
        return -1;
    if (syscall(SYS_fsconfig, system, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
        mount = (int)syscall(SYS_fsmount, system, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
    if (mount >= 0) {
        events = openat(mount, "events", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        close(mount);
    }
    close(system);
    return events;
}

static int refused(struct pmu_error *error)
{
    pk_error_set(error, PMU_ERR_PERMISSION, "tracepoints need tracefs, which this user may not read");
    pk_error_hint(error, "run as root, or: mount -o remount,gid=GROUP,mode=750 /sys/kernel/tracing");
    return PMU_ERR_PERMISSION;
}

static int open_events(const struct pmu_machine *machine, int *events, struct pmu_error *error)
{
    static const char *const places[] = {"sys/kernel/tracing/events", "sys/kernel/debug/tracing/events"};
    bool was_refused = false;
    for (size_t i = 0; machine->root >= 0 && i < PK_COUNT(places); i++) {
        *events = openat(machine->root, places[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (*events >= 0)
            return 0;
        was_refused |= errno == EACCES && i == 0;
    }
    if (machine->kind != PMU_MACHINE_LIVE)
        return pk_fail(error, PMU_ERR_UNSUPPORTED, "only a running kernel knows the ids of its tracepoints");
    *events = open_unmounted();
    if (*events >= 0)
        return 0;
    if (was_refused)
        return refused(error);
    pk_error_set(error, PMU_ERR_UNSUPPORTED, "tracepoints need tracefs, which is not mounted");
    pk_error_hint(error, "as root: mount -t tracefs nodev /sys/kernel/tracing");
    return PMU_ERR_UNSUPPORTED;
}

/* A name that is no glob stands for itself, which saves listing the folder. */
static int expand(struct search *search, const char *folder, const char **glob, struct pk_names *names)
{
    *names = (struct pk_names){glob, 1};
    if (!strpbrk(*glob, "*?["))
        return 0;
    PK_TRY(pk_list_optional_folder(search->events, folder, &search->arena, names, search->error));
    size_t kept = 0;
    for (size_t i = 0; i < names->count; i++)
        if (fnmatch(*glob, names->items[i], 0) == 0)
            names->items[kept++] = names->items[i];
    names->count = kept;
    return 0;
}

static int search_system(struct search *search, const char *system, const char *glob)
{
    struct pk_names names;
    PK_TRY(expand(search, system, &glob, &names));
    for (size_t i = 0; i < names.count; i++) {
        char path[PATH_MAX], text[32];
        uint64_t id;
        snprintf(path, sizeof path, "%s/%s/id", system, names.items[i]);
        if (!pk_read_small_file(search->events, path, text, sizeof text)) {
            if (errno == ENOENT || errno == ENOTDIR)
                continue;
            return errno == EACCES || errno == EPERM ? refused(search->error)
                                                     : pk_fail_errno(search->error, "tracefs: %s", path);
        }
        if (pk_parse_number(pk_span_of(text), 10, &id) != 0)
            return pk_fail(search->error, PMU_ERR_FORMAT, "tracefs: %s: '%s' is not a number", path, text);
        PK_TRY(search->visit(system, names.items[i], id, search->context));
    }
    return 0;
}

int pk_each_tracepoint(struct pmu_machine *machine, const char *systems, const char *names,
                       pk_tracepoint_visitor *visit, void *context, struct pmu_error *error)
{
    struct search search = {.visit = visit, .context = context, .error = error};
    PK_TRY(open_events(machine, &search.events, error));
    struct pk_names found;
    int status = expand(&search, ".", &systems, &found);
    for (size_t i = 0; status == 0 && i < found.count; i++)
        status = search_system(&search, found.items[i], names);
    close(search.events);
    pk_arena_free(&search.arena);
    return status;
}
