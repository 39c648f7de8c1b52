/*
 * Takes one page fault on each page of an array: faults [STEP...]
 *
 *   touch     fill_table writes to fault_table (the default)
 *   threads   four threads write to a quarter of shared_table each
 *   fork      a child touches
 *   early     starts those threads, which wait for `late`
 *   late      lets them go
 *   leave     the main thread ends, and another takes the remaining steps
 *   storm     faults 50,000 times in stir_pages
 *   wait      prints a line, then waits for one
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STRIDE = 1 << 16, /* a page of any size */
    PAGES = 200,
    THREADS = 4,
    STORM = 50000
};

#define PLAIN __attribute__((noinline))

static volatile char fault_table[(PAGES + 1) * STRIDE];
static volatile char shared_table[(PAGES + 1) * STRIDE];
static pthread_t threads[THREADS];
static pthread_barrier_t gate;

PLAIN static void fill_table(void)
{
    for (size_t i = 1; i <= PAGES; i++)
        fault_table[i * STRIDE] = 1;
}

PLAIN static void *fill_share(void *number)
{
    pthread_barrier_wait(&gate);
    for (size_t i = 1 + (size_t)number; i <= PAGES; i += THREADS)
        shared_table[i * STRIDE] = 1;
    return NULL;
}

PLAIN static void stir_pages(void)
{
    volatile char *pages = mmap(NULL, PAGES * STRIDE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t round = 0; round < STORM / PAGES; round++) {
        for (size_t i = 0; i < PAGES; i++)
            pages[i * STRIDE] = 1;
        madvise((void *)pages, PAGES * STRIDE, MADV_DONTNEED);
    }
}

static void start_threads(void)
{
    pthread_barrier_init(&gate, NULL, THREADS + 1);
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, fill_share, (void *)i);
}

static void end_threads(void)
{
    pthread_barrier_wait(&gate);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *take_steps(void *words)
{
    for (char **step = words, line[16]; *step; step++) {
        if (!strcmp(*step, "touch"))
            fill_table();
        if (!strcmp(*step, "threads") || !strcmp(*step, "early"))
            start_threads();
        if (!strcmp(*step, "threads") || !strcmp(*step, "late"))
            end_threads();
        if (!strcmp(*step, "storm"))
            stir_pages();
        if (!strcmp(*step, "fork")) {
            if (fork() == 0) {
                fill_table();
                _exit(0);
            }
            wait(NULL);
        }
        if (!strcmp(*step, "leave")) {
            pthread_t heir;
            pthread_create(&heir, NULL, take_steps, step + 1);
            pthread_exit(NULL);
        }
        if (!strcmp(*step, "wait") &&
            (puts("ready") < 0 || fflush(stdout) || !fgets(line, sizeof line, stdin)))
            break;
    }
    _exit(0);
}

int main(int argc, char **argv)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    take_steps(argc > 1 ? argv + 1 : (char *[]){"touch", NULL});
}
