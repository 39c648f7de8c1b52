/* A seccomp policy may kill the caller of a system call, which no error code can then explain. */
#include "cli.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void try_the_call(void)
{
    const struct pmu_machine_options options = {.size = sizeof options, .catalog = "none"};
    const struct pmu_event event = {.attr.perf.type = PERF_TYPE_SOFTWARE};
    struct pmu_machine *machine;

    prctl(PR_SET_DUMPABLE, 0);
    /* With neither a task nor a CPU nothing opens, but the policy has had its say. */
    if (pmu_machine_open(&options, &machine, NULL) == 0)
        pmu_event_open(machine, &event, -1, -1, -1, ~0UL, NULL);
    _exit(0);
}

int cli_check_seccomp(void)
{
    const struct sigaction by_default = {.sa_handler = SIG_DFL};
    struct sigaction original;
    int status = 0;

    if (prctl(PR_GET_SECCOMP) <= 0)
        return 0;
    sigaction(SIGCHLD, &by_default, &original);

    pid_t child = fork();
    if (child == 0)
        try_the_call();
    if (child > 0)
        waitpid(child, &status, 0);
    sigaction(SIGCHLD, &original, NULL);
    if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGSYS)
        return 0;

    const struct pmu_error error = {
        .message = "a seccomp policy kills any process that calls perf_event_open",
        .hint = "allow that call in the container's or service's policy (SystemCallFilter=perf_event_open)",
    };
    return cli_report(&error, NULL);
}
