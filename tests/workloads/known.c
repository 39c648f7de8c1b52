/*
 * A workload whose totals are known. Its arguments are steps, done in order:
 *
 *   loop N      N instructions (N even)        faults N    N page faults
 *   writes N    N stores to 0x10000000         getppid N   N such system calls
 *   cpu N       move to CPU N                  sleep N     N milliseconds
 *   threads N   N more threads, which idle     churn N     N threads that keep starting short-lived ones
 *   fork 0      a child does the other steps   ready 0     print a line, then wait for one
 *   workers N   N more threads, and the first, each do the other steps; "ready" is done once for all
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop.h"

#define WATCHED_ADDRESS 0x10000000
#define THREAD_STACK (256UL * 1024)

static pthread_barrier_t everyone;

static void require(int ok, const char *what)
{
    if (!ok) {
        perror(what);
        exit(99);
    }
}

static void fault(unsigned long count)
{
    size_t page = (size_t)getpagesize();

    if (!count)
        return;
    volatile char *memory =
        mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "mmap");
    madvise((void *)memory, count * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        memory[i * page] = 1;
}

static void store(unsigned long count)
{
    volatile long *word = mmap((void *)WATCHED_ADDRESS, sizeof(long), PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

    require(word != MAP_FAILED, "mmap");
    while (count--)
        *word = 1;
}

static void move_to(unsigned long cpu)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    require(sched_setaffinity(0, sizeof(set), &set) == 0, "sched_setaffinity");
}

static pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    require(pthread_create(&thread, &attributes, body, argument) == 0, "pthread_create");
    pthread_attr_destroy(&attributes);
    return thread;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

static void *live_briefly(void *unused)
{
    usleep(100);
    return unused;
}

static void *churn(void *unused)
{
    while (pthread_join(start_thread(live_briefly, NULL), NULL) == 0)
        continue;
    return unused;
}

static void report_ready(void)
{
    if (pthread_barrier_wait(&everyone) != 0) {
        puts("ready");
        fflush(stdout);
        getchar();
    }
    pthread_barrier_wait(&everyone);
}

static void *run_steps(void *argument);

static void run_in_threads(char **steps, unsigned long count) // NOLINT(misc-no-recursion)
{
    pthread_t *threads = calloc(count, sizeof(*threads));

    require(threads != NULL, "calloc");
    pthread_barrier_destroy(&everyone);
    pthread_barrier_init(&everyone, NULL, (unsigned)count + 1);
    for (size_t i = 0; i < count; i++)
        threads[i] = start_thread(run_steps, steps);
    run_steps(steps);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

static void *run_steps(void *argument) // NOLINT(misc-no-recursion)
{
    for (char **step = argument; step[0] && step[1]; step += 2) {
        const char *name = step[0];
        unsigned long count = strtoul(step[1], NULL, 0);

        if (!strcmp(name, "loop")) {
            run_instructions(count);
        } else if (!strcmp(name, "faults")) {
            fault(count);
        } else if (!strcmp(name, "writes")) {
            store(count);
        } else if (!strcmp(name, "getppid")) {
            while (count--)
                syscall(SYS_getppid);
        } else if (!strcmp(name, "cpu")) {
            move_to(count);
        } else if (!strcmp(name, "sleep")) {
            usleep((useconds_t)count * 1000);
        } else if (!strcmp(name, "threads") || !strcmp(name, "churn")) {
            while (count--)
                pthread_detach(start_thread(strcmp(name, "churn") ? idle : churn, NULL));
        } else if (!strcmp(name, "ready")) {
            report_ready();
        } else if (!strcmp(name, "workers")) {
            run_in_threads(step + 2, count);
            break;
        } else {
            require(!strcmp(name, "fork"), name);
            if (fork() != 0) {
                wait(NULL);
                break;
            }
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    (void)argc;
    pthread_barrier_init(&everyone, NULL, 1);
    run_steps(argv + 1);
    _exit(0); /* other threads may still be running */
}
