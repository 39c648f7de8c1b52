/* The targets of -p and -t: whether they exist, and when they end. */
#ifndef CLI_TASKS_H
#define CLI_TASKS_H

#include <poll.h>
#include <stdbool.h>
#include <sys/types.h>

struct cli_ids {
    pid_t *items;
    size_t count;
};

/* Adds a list of ids with commas, or with spaces and newlines as pidof and pgrep write it. 0 or CLI_USAGE. */
int cli_parse_ids(const char *command, const char *flag, const char *list, struct cli_ids *ids);

/* Fails, with an exit status, unless every task exists. `kind` is "process" or "thread". */
int cli_check_ids(const struct cli_ids *ids, const char *kind);
void cli_list_processes(struct cli_ids *pids);

/* Reads /proc/TID/task/TID/NAME, less its last newline. */
bool cli_read_task_file(pid_t tid, const char *name, char *buffer, size_t size);

struct cli_watch {
    struct pollfd *fds; /* the first CLI_OWN_FDS are the caller's */
    pid_t *ids;         /* beside each; 0 once it has ended */
    size_t count;
    bool must_look; /* some task has no descriptor, so nothing wakes us when it ends */
};

enum {
    CLI_OWN_FDS = 2
};

void cli_start_watch(struct cli_watch *watch, const struct cli_ids *pids, const struct cli_ids *tids);

/* Call it after poll. False if no task is watched. */
bool cli_have_tasks_ended(struct cli_watch *watch);
void cli_end_watch(struct cli_watch *watch);

#endif
