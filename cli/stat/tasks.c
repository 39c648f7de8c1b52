/* The targets of -p and -t: whether they exist, and when they end. */
#include "internal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

void stat_add_id(struct stat_ids *ids, pid_t id)
{
    ids->items = cli_allocated(reallocarray(ids->items, ids->count + 1, sizeof *ids->items));
    ids->items[ids->count++] = id;
}

static int check_ids(const struct stat_ids *ids, const char *kind)
{
    for (size_t i = 0; i < ids->count; i++)
        if (kill(ids->items[i], 0) != 0 && errno == ESRCH)
            return cli_fail("there is no %s %d", kind, (int)ids->items[i]);
    return 0;
}

int stat_check_tasks(const struct stat_options *options)
{
    int status = check_ids(&options->pids, "process");

    return status ? status : check_ids(&options->tids, "thread");
}

void stat_list_processes(struct stat_ids *pids)
{
    DIR *folder = opendir("/proc");

    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        long pid = strtol(entry->d_name, NULL, 10);

        if (pid > 0)
            stat_add_id(pids, (pid_t)pid);
    }
    if (folder)
        closedir(folder);
}

bool stat_read_task_file(pid_t tid, const char *name, char *buffer, size_t size)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", (int)tid, (int)tid, name);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;

    ssize_t length = read(fd, buffer, size - 1);
    close(fd);
    if (length <= 0)
        return false;
    buffer[length - (buffer[length - 1] == '\n')] = '\0';
    return true;
}

void stat_start_watch(struct stat_watch *watch, const struct stat_options *options)
{
    size_t count = STAT_OWN_FDS + (options->command ? 0 : options->pids.count + options->tids.count);

    *watch = (struct stat_watch){.count = count};
    watch->fds = cli_allocated(calloc(count, sizeof *watch->fds));
    watch->ids = cli_allocated(calloc(count, sizeof *watch->ids));
    for (size_t i = 0; i < count; i++)
        watch->fds[i] = (struct pollfd){.fd = -1, .events = POLLIN};
    for (size_t i = STAT_OWN_FDS, task = 0; i < count; i++, task++) {
        bool is_process = task < options->pids.count;

        watch->ids[i] =
            is_process ? options->pids.items[task] : options->tids.items[task - options->pids.count];
        if (is_process)
            watch->fds[i].fd = (int)syscall(SYS_pidfd_open, watch->ids[i], 0);
        watch->must_look |= watch->fds[i].fd < 0;
    }
}

static bool has_ended(pid_t tid)
{
    char text[128];
    const char *after_name = stat_read_task_file(tid, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;

    if (!after_name)
        return kill(tid, 0) != 0 && errno == ESRCH;
    return strncmp(after_name, ") Z", 3) == 0;
}

static void forget(struct stat_watch *watch, size_t index)
{
    if (watch->fds[index].fd >= 0)
        close(watch->fds[index].fd);
    watch->fds[index].fd = -1;
    watch->ids[index] = 0;
}

bool stat_have_tasks_ended(struct stat_watch *watch)
{
    bool is_any_left = false;

    for (size_t i = STAT_OWN_FDS; i < watch->count; i++) {
        const struct pollfd *fd = &watch->fds[i];

        if (watch->ids[i] && (fd->fd >= 0 ? fd->revents != 0 : !is_any_left && has_ended(watch->ids[i])))
            forget(watch, i);
        is_any_left |= watch->ids[i] != 0;
    }
    return watch->count > STAT_OWN_FDS && !is_any_left;
}

void stat_end_watch(struct stat_watch *watch)
{
    for (size_t i = STAT_OWN_FDS; i < watch->count; i++)
        forget(watch, i);
    free(watch->fds);
    free(watch->ids);
}
