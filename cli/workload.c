#include "workload.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli.h"

enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128,
};

/* What this process was started with, which every command gets back. */
static struct {
    sigset_t mask;
    struct sigaction on_child;
    struct rlimit files;
    bool files_raised;
} original;

static int signal_fd = -1;

static bool is_ignored(int number)
{
    struct sigaction action;

    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static int watch_signals(void)
{
    const struct sigaction by_default = {.sa_handler = SIG_DFL};
    sigset_t set;

    if (signal_fd >= 0)
        return signal_fd;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    if (!is_ignored(SIGHUP)) /* under nohup */
        sigaddset(&set, SIGHUP);
    /* With SIGCHLD ignored, the kernel would discard the exit status. */
    sigaction(SIGCHLD, &by_default, &original.on_child);
    sigprocmask(SIG_BLOCK, &set, &original.mask);
    signal_fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    return signal_fd;
}

static _Noreturn void run_child(int gate, char *const argv[])
{
    char go;

    sigaction(SIGCHLD, &original.on_child, NULL);
    sigprocmask(SIG_SETMASK, &original.mask, NULL);
    if (original.files_raised)
        setrlimit(RLIMIT_NOFILE, &original.files);
    if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
        _exit(1);
    execvp(argv[0], argv);

    int cause = errno;
    send(gate, &cause, sizeof(cause), MSG_NOSIGNAL);
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

int workload_prepare(struct workload *workload, char *const argv[])
{
    int gate[2];

    *workload = (struct workload){.fd = watch_signals(), .gate = -1};
    if (workload->fd < 0) {
        cli_fail("cannot watch for signals: %s", strerror(errno));
        return -1;
    }
    if (!argv || !argv[0])
        return 0;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) < 0) {
        cli_fail("cannot start %s: %s", argv[0], strerror(errno));
        return -1;
    }

    pid_t pid = fork();
    if (pid == 0) {
        close(gate[0]);
        run_child(gate[1], argv);
    }
    if (pid < 0) {
        cli_fail("cannot start %s: %s", argv[0], strerror(errno));
        close(gate[0]);
    } else {
        workload->pid = pid;
        workload->alive = true;
        workload->name = argv[0];
        workload->gate = gate[0];
    }
    close(gate[1]);
    return pid < 0 ? -1 : 0;
}

void workload_release(struct workload *workload)
{
    workload->released = true;
    /* This fails only if the child was killed while held, which reaping it reports. */
    if (workload->alive)
        send(workload->gate, "", 1, MSG_NOSIGNAL);
}

/* The command stays a zombie until workload_end(), so that /proc still has its times. */
static void notice_end(struct workload *workload, int flags)
{
    siginfo_t info = {0};
    int cause;

    if (!workload->alive ||
        (waitid(P_PID, (id_t)workload->pid, &info, WEXITED | WNOWAIT | flags) == 0 && info.si_pid == 0))
        return;
    workload->alive = false;
    workload->status =
        info.si_code == CLD_EXITED ? W_EXITCODE(info.si_status, 0) : W_EXITCODE(0, info.si_status);
    /* Asked only now: waking up at the exec would add a context switch to the command's. */
    if (recv(workload->gate, &cause, sizeof(cause), MSG_DONTWAIT) == sizeof(cause)) {
        cli_fail("cannot run %s: %s", workload->name, strerror(cause));
        workload->never_ran = true;
    }
}

static void forward(const struct workload *workload, const struct signalfd_siginfo *info)
{
    int number = (int)info->ssi_signo;

    if (is_ignored(number)) /* as in a script's background job; the command ignores it too */
        kill(workload->pid, SIGTERM);
    else if (number != SIGINT || info->ssi_code != SI_KERNEL || getpgid(workload->pid) != getpgrp())
        kill(workload->pid, number); /* a terminal's Ctrl-C has reached it already */
}

bool workload_check(struct workload *workload)
{
    struct signalfd_siginfo info;
    bool insisted = false;

    while (read(workload->fd, &info, sizeof(info)) == sizeof(info)) {
        if (info.ssi_signo == SIGCHLD)
            continue;
        insisted = workload->interrupt != 0;
        workload->interrupt = (int)info.ssi_signo;
        if (workload->alive)
            forward(workload, &info);
    }
    if (!workload->pid)
        return workload->interrupt != 0;
    notice_end(workload, WNOHANG);
    return insisted || !workload->alive;
}

static void end_early(struct workload *workload)
{
    struct pollfd signals = {.fd = workload->fd, .events = POLLIN};

    workload->ended_by_us = !workload->interrupt;
    if (workload->released) {
        kill(workload->pid, SIGTERM);
        kill(workload->pid, SIGCONT);
        while (!workload_check(workload))
            poll(&signals, 1, -1);
    } else {
        workload->never_ran = true;
    }
    if (workload->alive) { /* never released, or the user keeps interrupting */
        kill(workload->pid, SIGKILL);
        notice_end(workload, 0);
    }
}

void workload_end(struct workload *workload)
{
    notice_end(workload, WNOHANG);
    if (workload->alive)
        end_early(workload);
    if (workload->gate >= 0) {
        wait4(workload->pid, NULL, 0, &workload->usage);
        close(workload->gate);
        workload->gate = -1;
    }
}

void workload_time_out(struct workload *workload)
{
    workload_end(workload);
    workload->ended_by_us = false;
}

int workload_status(const struct workload *workload)
{
    if (!workload->pid || workload->ended_by_us)
        return 0;
    if (WIFSIGNALED(workload->status))
        return EXIT_SIGNAL_BASE + WTERMSIG(workload->status);
    return WEXITSTATUS(workload->status);
}

int workload_pass_on(const struct workload *workload)
{
    int status = workload_status(workload);

    if (status && WIFSIGNALED(workload->status)) {
        int number = WTERMSIG(workload->status);
        sigset_t set;

        fflush(NULL);
        prctl(PR_SET_DUMPABLE, 0); /* our core file would replace the command's */
        signal(number, SIG_DFL);
        sigemptyset(&set);
        sigaddset(&set, number);
        sigprocmask(SIG_UNBLOCK, &set, NULL);
        raise(number);
    }
    return status;
}

void workload_raise_file_limit(void)
{
    if (original.files_raised || getrlimit(RLIMIT_NOFILE, &original.files) < 0)
        return;

    const struct rlimit raised = {original.files.rlim_max, original.files.rlim_max};
    original.files_raised = setrlimit(RLIMIT_NOFILE, &raised) == 0;
}
