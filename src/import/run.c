/*
 * Reading a job's files on all cores. The caller's thread alone feeds the writer, in the plan's order, and
 * reads files itself whenever the next one is not ready. So bytes, findings and errors never depend on
 * timing.
 */
#include "base/threads.h"
#include "import/assemble.h"

#include <pthread.h>

enum {
    MAX_THREADS = 16
};

struct queue {
    struct pk_job *job;
    pthread_mutex_t lock;
    pthread_cond_t progress;
    size_t next; /* the first file that no thread has taken */
    size_t end;  /* the file count, or the first file that failed */
    struct pmu_error failure;
};

/* Reads one file if any is left. Called with the lock held. */
static bool read_next(struct queue *queue)
{
    if (queue->next >= queue->end)
        return false;
    size_t index = queue->next++;
    struct pk_input *input = &queue->job->inputs.items[index];
    const struct pk_job_table *table = &queue->job->tables.items[input->table];
    struct pmu_error failure;
    pthread_mutex_unlock(&queue->lock);
    int status = table->is_left_out && !table->is_standard ? 0 : pk_input_read(input, &failure);
    pthread_mutex_lock(&queue->lock);
    if (status != 0 && index < queue->end) {
        queue->end = index;
        queue->failure = failure;
    }
    input->is_read = true;
    pthread_cond_signal(&queue->progress);
    return true;
}

static void *work(void *context)
{
    struct queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    while (read_next(queue))
        continue;
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

static int await(struct queue *queue, size_t index, struct pmu_error *error)
{
    pthread_mutex_lock(&queue->lock);
    while (!queue->job->inputs.items[index].is_read)
        if (!read_next(queue))
            pthread_cond_wait(&queue->progress, &queue->lock);
    int status = index == queue->end ? queue->failure.status : 0;
    if (status != 0 && error)
        *error = queue->failure;
    pthread_mutex_unlock(&queue->lock);
    return status;
}

static int assemble(struct queue *queue, struct pk_assembly *assembly, struct pmu_error *error)
{
    PK_TRY(pk_assembly_start(assembly, queue->job, error));
    for (size_t i = 0; i < queue->job->inputs.count; i++) {
        PK_TRY(await(queue, i, error));
        PK_TRY(pk_assembly_add(assembly, &queue->job->inputs.items[i], error));
    }
    return pk_assembly_finish(assembly, error);
}

static size_t thread_count(const struct pk_job *job)
{
    size_t count = pk_thread_count(job->options.threads, MAX_THREADS);
    return count < job->inputs.count ? count : job->inputs.count;
}

int pk_job_run(struct pk_job *job, struct pmu_error *error)
{
    struct queue queue = {.job = job,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .progress = PTHREAD_COND_INITIALIZER,
                          .end = job->inputs.count};
    pthread_t workers[MAX_THREADS];
    size_t started = 0, wanted = thread_count(job);
    while (started + 1 < wanted && pthread_create(&workers[started], NULL, work, &queue) == 0)
        started++;

    struct pk_assembly assembly;
    int status = assemble(&queue, &assembly, error);
    pthread_mutex_lock(&queue.lock);
    queue.end = 0;
    pthread_mutex_unlock(&queue.lock);
    while (started)
        pthread_join(workers[--started], NULL);
    pk_assembly_free(&assembly);
    return status;
}
