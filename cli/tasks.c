#include "tasks.h"

#include "cli.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void add_id(struct cli_ids *ids, pid_t id)
{
    ids->items = cli_allocated(reallocarray(ids->items, ids->count + 1, sizeof *ids->items));
    ids->items[ids->count++] = id;
}

int cli_parse_ids(const char *command, const char *flag, const char *list, struct cli_ids *ids)
{
    char *copy = cli_allocated(strdup(list)), *rest;
    size_t before = ids->count;
    int status = 0, id = 0;

    for (char *word = strtok_r(copy, ", \n", &rest); word && !status; word = strtok_r(NULL, ", \n", &rest)) {
        status = cli_parse_number(command, flag, word, 1, &id);
        add_id(ids, id);
    }
    free(copy);
    return ids->count == before ? cli_usage_error(command, "%s needs a list of ids", flag) : status;
}

int cli_check_ids(const struct cli_ids *ids, const char *kind)
{
    for (size_t i = 0; i < ids->count; i++)
        if (kill(ids->items[i], 0) != 0 && errno == ESRCH)
            return cli_fail("there is no %s %d", kind, (int)ids->items[i]);
    return 0;
}

void cli_list_processes(struct cli_ids *pids)
{
    DIR *folder = opendir("/proc");

    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        long pid = strtol(entry->d_name, NULL, 10);

        if (pid > 0)
            add_id(pids, (pid_t)pid);
    }
    if (folder)
        closedir(folder);
}

bool cli_read_task_file(pid_t tid, const char *name, char *buffer, size_t size)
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

void cli_start_watch(struct cli_watch *watch, const struct cli_ids *pids, const struct cli_ids *tids)
{
    size_t count = CLI_OWN_FDS + pids->count + tids->count;

    *watch = (struct cli_watch){.count = count};
    watch->fds = cli_allocated(calloc(count, sizeof *watch->fds));
    watch->ids = cli_allocated(calloc(count, sizeof *watch->ids));
    for (size_t i = 0; i < count; i++)
        watch->fds[i] = (struct pollfd){.fd = -1, .events = POLLIN};
    for (size_t i = CLI_OWN_FDS, task = 0; i < count; i++, task++) {
        bool is_process = task < pids->count;

        watch->ids[i] = is_process ? pids->items[task] : tids->items[task - pids->count];
        if (is_process)
            watch->fds[i].fd = (int)syscall(SYS_pidfd_open, watch->ids[i], 0);
        watch->must_look |= watch->fds[i].fd < 0;
    }
}

static bool has_ended(pid_t tid)
{
    char text[128];
    const char *after_name = cli_read_task_file(tid, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;

    if (!after_name)
        return kill(tid, 0) != 0 && errno == ESRCH;
    return strncmp(after_name, ") Z", 3) == 0;
}

static void forget(struct cli_watch *watch, size_t index)
{
    if (watch->fds[index].fd >= 0)
        close(watch->fds[index].fd);
    watch->fds[index].fd = -1;
    watch->ids[index] = 0;
}

bool cli_have_tasks_ended(struct cli_watch *watch)
{
    bool is_any_left = false;

    for (size_t i = CLI_OWN_FDS; i < watch->count; i++) {
        const struct pollfd *fd = &watch->fds[i];

        if (watch->ids[i] && (fd->fd >= 0 ? fd->revents != 0 : !is_any_left && has_ended(watch->ids[i])))
            forget(watch, i);
        is_any_left |= watch->ids[i] != 0;
    }
    return watch->count > CLI_OWN_FDS && !is_any_left;
}

void cli_end_watch(struct cli_watch *watch)
{
    for (size_t i = CLI_OWN_FDS; i < watch->count; i++)
        forget(watch, i);
    free(watch->fds);
    free(watch->ids);
}
