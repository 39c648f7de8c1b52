/* Each thread counts its own page faults. The threads share one machine, and need no lock. */
#include <err.h>
#include <inttypes.h>
#include <pmukit.h>
#include <pthread.h>
#include <stdio.h>

enum {
    THREADS = 4,
    SIZE = 1 << 20
};

struct job {
    struct pmu_machine *machine;
    pthread_t thread;
    struct pmu_count faults;
    volatile char memory[SIZE];
};

static void *work(void *argument)
{
    struct job *job = argument;
    struct pmu_counters *counters;
    struct pmu_error error;

    if (pmu_counters_open(job->machine, "page-faults", NULL, &counters, &error) ||
        pmu_counters_start(counters, &error))
        errx(1, "%s\n%s", error.message, error.hint);
    for (size_t i = 0; i < SIZE; i += 64)
        job->memory[i] = 1;
    if (pmu_counters_read(counters, &job->faults, 1, &error))
        errx(1, "%s", error.message);
    pmu_counters_close(counters);
    return NULL;
}

int main(void)
{
    static struct job jobs[THREADS];
    struct pmu_machine *machine;
    struct pmu_error error;

    if (pmu_machine_open(NULL, &machine, &error))
        errx(1, "%s", error.message);
    for (int i = 0; i < THREADS; i++) {
        jobs[i].machine = machine;
        if (pthread_create(&jobs[i].thread, NULL, work, &jobs[i]))
            errx(1, "cannot start a thread");
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(jobs[i].thread, NULL);
        printf("thread %d: %" PRIu64 " page faults\n", i, jobs[i].faults.value);
    }
    pmu_machine_close(machine);
    return 0;
}
