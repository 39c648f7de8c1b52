/*
 * The command that `pmu stat` and `pmu mem record` measure.
 *
 *   workload_prepare()   fork, and hold the child just before exec
 *   ...                  open events on workload.pid, with enable_on_exec
 *   workload_release()   let it exec
 *   poll(workload.fd)    call workload_check() when it is readable, until that returns true
 *   workload_end()       end the command if it is still there, and reap it
 *   ...                  write the results
 *   workload_pass_on()   the exit status for main(), or death by the command's signal
 *
 * From the first workload_prepare() on, SIGINT, SIGTERM and SIGHUP no longer end this process: they are
 * passed to the command, so that results can still be written. The command starts with the signal mask,
 * dispositions, open files and limits that this process was given.
 */
#ifndef CLI_WORKLOAD_H
#define CLI_WORKLOAD_H

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

struct workload {
    pid_t pid;           /* 0 without a command */
    int fd;              /* readable when workload_check() has something to do */
    bool alive;          /* forked and not yet ended */
    bool never_ran;      /* exec failed, which has been reported, or it was never released */
    int interrupt;       /* the signal that asked this process to stop, or 0 */
    struct rusage usage; /* of the command and the children it waited for, after workload_end() */

    const char *name;
    int gate;
    int status;
    bool released;
    bool ended_by_us;
};

/* `argv` is NULL or empty to watch for signals alone. Returns 0, or -1 after printing why. */
int workload_prepare(struct workload *workload, char *const argv[]);

void workload_release(struct workload *workload);

/*
 * Handles pending signals without blocking. True when measuring should stop: the command has ended, or an
 * interrupt came and there is no command, or the command outlived one interrupt and a second came.
 */
bool workload_check(struct workload *workload);

/* Cancels a held command, or sends a running one SIGTERM and waits. Call it once on every path. */
void workload_end(struct workload *workload);

/* As workload_end(), but for a command that ran out of time: its death by SIGTERM is passed on. */
void workload_time_out(struct workload *workload);

/* The command's status as a shell gives it. 0 without a command, or if workload_end() had to end it. */
int workload_status(const struct workload *workload);

/* Returns workload_status(), unless a signal ended the command: then flushes stdio and dies of it too. */
int workload_pass_on(const struct workload *workload);

/* Lifts this process's open-file limit to the hard limit. Commands still get the original. */
void workload_raise_file_limit(void);

#endif
