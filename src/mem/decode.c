#include "mem/decode.h"

#include "mem/spe.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

#define PIECES_PER_THREAD 2 /* with fewer, a thread costs more than it saves */

struct pk_worker {
    struct pk_decoding *decoding;
    void *state;
    pthread_t thread;
    int status;
    struct pmu_error error;
    struct pmu_mem_summary counts;
    struct pk_view thread_view, cpu_view;
    struct pk_namer namer;
    struct pk_spe_decoder spe;
    struct pk_sample_parser parser;
    struct pmu_mem_sample samples[PK_SAMPLE_BATCH];
    uint8_t bytes[PK_LARGEST_PIECE + PK_SPE_SLACK];
};

static int deliver(struct pk_worker *worker, size_t count)
{
    const struct pk_sink *sink = worker->decoding->sink;
    if (!sink->all)
        worker->counts.accesses += count;
    for (size_t i = 0; sink->all && i < count; i++)
        worker->counts.accesses += (worker->samples[i].flags & PMU_MEM_ACCESS) != 0;
    int status = count ? sink->take(worker->state, &worker->namer, worker->samples, count) : 0;
    return status == PMU_ERR_MEMORY ? pk_fail_memory(&worker->error) : status;
}

/* The thread is the context packet's, or else the one that the buffer belongs to, or else the CPU's. */
static void find_task(struct pk_worker *worker, const struct pk_piece *piece, struct pmu_mem_sample *sample)
{
    const struct pk_timeline *timeline = &worker->decoding->recording->timeline;
    uint64_t time = pk_time_of(sample);
    struct pk_task task = {-1, sample->has & PMU_MEM_HAS_TID ? sample->tid : -1};
    if (task.tid == -1 && time != PK_NO_TIME)
        task = pk_task_on_cpu(timeline, &worker->cpu_view, piece->cpu, time);
    if (task.tid == -1)
        task.tid = piece->tid;
    if (task.pid == -1) {
        const struct pk_thread *thread = pk_thread_at(timeline, &worker->thread_view, task.tid, time);
        task.pid = thread ? thread->pid : -(task.tid != 0);
    }
    sample->pid = task.pid;
    sample->tid = task.tid;
    sample->has |= (task.pid != -1 ? PMU_MEM_HAS_PID : 0) | (task.tid != -1 ? PMU_MEM_HAS_TID : 0);
}

static void place_spe_samples(struct pk_worker *worker, struct pk_piece *piece, size_t count)
{
    const struct pk_clock clock = worker->decoding->recording->metadata.clock;
    bool wants_timeline = worker->decoding->sink->wants_timeline;
    for (struct pmu_mem_sample *sample = worker->samples; sample < worker->samples + count; sample++) {
        sample->cpu = piece->cpu;
        sample->has |= piece->cpu >= 0 ? PMU_MEM_HAS_CPU : 0;
        sample->event = piece->event;
        if (!wants_timeline)
            continue;
        bool has_time = clock.mult && sample->has & PMU_MEM_HAS_TICKS;
        sample->time = has_time ? pk_clock_time(&clock, sample->ticks) : 0;
        sample->has |= has_time ? PMU_MEM_HAS_TIME : 0;
        find_task(worker, piece, sample);
    }
    if (count && wants_timeline)
        piece->last_time = worker->samples[count - 1].time;
}

static int decode_spe(struct pk_worker *worker, struct pk_piece *piece)
{
    struct pk_spe_job job = {
        .trace = {worker->bytes, piece->size, piece->position},
        .core = piece->core,
        .all = worker->decoding->sink->all,
        .counts = &worker->counts,
    };
    memset(worker->bytes + piece->size, 0, PK_SPE_SLACK);
    while (job.at < piece->size) {
        size_t count = pk_spe_decode(&worker->spe, &job, worker->samples);
        place_spe_samples(worker, piece, count);
        PK_TRY(deliver(worker, count));
    }
    return 0;
}

static int decode_records(struct pk_worker *worker, const struct pk_piece *piece)
{
    const struct pk_metadata *metadata = &worker->decoding->recording->metadata;
    struct pk_sample_job job = {
        .records = {worker->bytes, piece->size, metadata->is_big_endian, false},
        .metadata = metadata,
        .all = worker->decoding->sink->all,
        .counts = &worker->counts,
    };
    for (size_t count = PK_SAMPLE_BATCH; count == PK_SAMPLE_BATCH;) {
        count = pk_parse_samples(&worker->parser, &job, worker->samples);
        PK_TRY(deliver(worker, count));
    }
    return 0;
}

static int decode_piece(struct pk_worker *worker, struct pk_piece *piece)
{
    if (piece->copy)
        memcpy(worker->bytes, piece->copy, piece->size);
    else if (!pk_feed_copy(piece->input, piece->offset, piece->size, worker->bytes))
        return errno ? pk_fail_errno(&worker->error, "cannot read %s", piece->input->name)
                     : pk_fail(&worker->error, PMU_ERR_FORMAT, "%s shrank while it was read",
                               piece->input->name);
    return piece->core ? decode_spe(worker, piece) : decode_records(worker, piece);
}

void pk_show_progress(const struct pk_decoding *decoding, const struct pk_feed *current, uint64_t offset)
{
    const struct pmu_mem_recording *recording = decoding->recording;
    uint64_t done = offset;
    for (const struct pk_feed *input = recording->inputs.items; input < current; input++)
        done += input->size;
    if (recording->options.progress)
        recording->options.progress(done, decoding->total_bytes, recording->options.progress_context);
}

static void *work(void *argument)
{
    struct pk_worker *worker = argument;
    struct pk_decoding *decoding = worker->decoding;
    /* The timeline has changed since the last time. */
    worker->thread_view = worker->cpu_view = (struct pk_view){0};
    pk_namer_forget(&worker->namer);
    for (size_t index = 0; (index = atomic_fetch_add(&decoding->next, 1)) < decoding->count;) {
        if (worker == decoding->workers[0])
            pk_show_progress(decoding, decoding->pieces[index].input, decoding->pieces[index].offset);
        worker->status = decode_piece(worker, &decoding->pieces[index]);
        if (worker->status != 0) {
            atomic_store(&decoding->next, decoding->count);
            break;
        }
    }
    return NULL;
}

static bool add_workers(struct pk_decoding *decoding, size_t count)
{
    if (!decoding->workers)
        decoding->workers = calloc(decoding->recording->options.threads, sizeof(struct pk_worker *));
    for (size_t i = 0; decoding->workers && i < count; i++) {
        if (decoding->workers[i])
            continue;
        struct pk_worker *worker = decoding->workers[i] = calloc(1, sizeof *worker);
        if (!worker)
            return false;
        worker->decoding = decoding;
        worker->state = (char *)decoding->sink->states + i * decoding->sink->state_size;
        pk_namer_init(&worker->namer, decoding->recording);
    }
    return decoding->workers != NULL;
}

/* Returns how many workers there are, the caller included. The program's signals are not for the others. */
static size_t start_threads(struct pk_decoding *decoding, size_t wanted)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    size_t count = 1;
    while (count < wanted &&
           pthread_create(&decoding->workers[count]->thread, NULL, work, decoding->workers[count]) == 0)
        count++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return count;
}

static void move_counts(struct pmu_mem_summary *summary, struct pmu_mem_summary *counts)
{
    summary->samples += counts->samples;
    summary->accesses += counts->accesses;
    summary->cut_records += counts->cut_records;
    summary->damaged_records += counts->damaged_records;
    summary->unknown_packets += counts->unknown_packets;
    *counts = (struct pmu_mem_summary){0};
}

int pk_decode(struct pk_decoding *decoding, struct pk_piece *pieces, size_t count, struct pmu_error *error)
{
    if (count == 0)
        return 0;
    size_t most = decoding->sink->in_order ? 1 : decoding->recording->options.threads;
    size_t wanted = MIN(most, MAX(count / PIECES_PER_THREAD, 1));
    if (!add_workers(decoding, wanted))
        return pk_fail_memory(error);
    decoding->pieces = pieces;
    decoding->count = count;
    atomic_store(&decoding->next, 0);
    size_t started = start_threads(decoding, wanted);
    work(decoding->workers[0]);

    int status = 0;
    for (size_t i = 0; i < started; i++) {
        struct pk_worker *worker = decoding->workers[i];
        if (i > 0)
            pthread_join(worker->thread, NULL);
        move_counts(&decoding->recording->summary, &worker->counts);
        if (status == 0 && worker->status != 0) {
            status = worker->status;
            if (error && worker->error.status != 0)
                *error = worker->error;
        }
    }
    return status;
}

void pk_decoding_free(struct pk_decoding *decoding)
{
    for (size_t i = 0; decoding->workers && i < decoding->recording->options.threads; i++) {
        if (decoding->workers[i])
            pk_namer_free(&decoding->workers[i]->namer);
        free(decoding->workers[i]);
    }
    free(decoding->workers);
}
