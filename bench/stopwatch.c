/*
 * Runs a command once with its standard output discarded, and prints its wall seconds, CPU seconds and peak
 * bytes of memory. A child inherits its parent's peak, so the parent has to be small.
 */
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock.h"

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        errx(2, "usage: stopwatch COMMAND [ARG...]");

    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) ||
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0))
        errx(1, "out of memory");

    pid_t child;
    double start = bench_now();
    int failure = posix_spawnp(&child, argv[1], &actions, NULL, argv + 1, environ);
    if (failure)
        errx(127, "%s: %s", argv[1], strerror(failure));

    int status;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) < 0)
        err(1, "wait4");
    double wall = bench_now() - start;

    printf("%.9f %.9f %lld\n", wall, seconds(usage.ru_utime) + seconds(usage.ru_stime),
           usage.ru_maxrss * 1024LL);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
