/* A recording from its start to its end. */
#include "mem/record/recorder.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

const char *pk_recorder_text(struct pmu_recorder *recorder, const char *format, ...)
{
    va_list arguments;
    char *text;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    const char *kept = length < 0 ? NULL : pk_arena_copy(&recorder->arena, text, (size_t)length);
    if (length >= 0)
        free(text);
    recorder->is_out_of_memory |= !kept;
    return kept ? kept : "";
}

void pk_recorder_add_note(struct pmu_recorder *recorder, const char *note)
{
    for (size_t i = 0; i < recorder->notes.count; i++)
        if (strcmp(recorder->notes.items[i], note) == 0)
            return;
    recorder->is_out_of_memory |= !pk_push(&recorder->notes, note);
}

static int check_options(const struct pmu_recorder_options *options, struct pmu_error *error)
{
    unsigned flags = options->flags;
    if (options->events && options->accesses)
        return pk_fail(error, PMU_ERR_ARGUMENT, "name events or kinds of access, not both");
    if (options->period && options->frequency)
        return pk_fail(error, PMU_ERR_ARGUMENT, "give a period or a frequency, not both");
    if (flags & PMU_RECORD_USER_ONLY && flags & PMU_RECORD_KERNEL_ONLY)
        return pk_fail(error, PMU_ERR_ARGUMENT, "record only user space or only the kernel, not both");
    if (flags & PMU_RECORD_ALL_TASKS && (options->pid_count || flags & PMU_RECORD_FROM_EXEC))
        return pk_fail(error, PMU_ERR_ARGUMENT, "record all tasks or chosen ones, not both");
    return 0;
}

static int prepare(struct pmu_recorder *recorder, const struct pmu_recorder_options *options,
                   struct pmu_error *error)
{
    PK_TRY(pk_copy_options(&recorder->options, sizeof recorder->options, options, error));
    PK_TRY(check_options(&recorder->options, error));
    PK_TRY(pk_choose_cpus(recorder->machine, recorder->options.cpus, &recorder->cpus, error));
    PK_TRY(pk_choose_samplers(recorder, error));
    return recorder->is_out_of_memory ? pk_fail_memory(error) : 0;
}

int pmu_recorder_new(struct pmu_machine *machine, const struct pmu_recorder_options *options,
                     struct pmu_recorder **recorder, struct pmu_error *error)
{
    *recorder = malloc(sizeof **recorder);
    if (!*recorder)
        return pk_fail_memory(error);
    **recorder = (struct pmu_recorder){.machine = machine, .wakeups = -1};
    int status = prepare(*recorder, options, error);
    if (status != 0) {
        pmu_recorder_free(*recorder);
        *recorder = NULL;
    }
    return status;
}

static void release_kernel(struct pmu_recorder *recorder)
{
    if (recorder->wakeups >= 0)
        close(recorder->wakeups);
    recorder->wakeups = -1;
    pk_unmap_rings(recorder);
    pk_close_samplers(recorder);
}

void pmu_recorder_free(struct pmu_recorder *recorder)
{
    if (!recorder)
        return;
    release_kernel(recorder);
    pmu_output_abandon(recorder->writer.output);
    for (size_t i = 0; i < recorder->ring_count; i++)
        free(recorder->rings[i].descriptors.items);
    for (size_t i = 0; i < recorder->samplers.count; i++)
        free(recorder->samplers.items[i].ids.items);
    free(recorder->samplers.items);
    free(recorder->tasks.items);
    free(recorder->writer.traces.items);
    free(recorder->notes.items);
    pmu_events_free(recorder->typed);
    pk_arena_free(&recorder->arena);
    free(recorder);
}

const struct pmu_event *pmu_recorder_event(const struct pmu_recorder *recorder, size_t index)
{
    return index < recorder->samplers.count ? &recorder->samplers.items[index].event : NULL;
}

/* Enables or disables either the tracker or the others. A group follows its leader. */
static int switch_events(struct pmu_recorder *recorder, unsigned long request, bool of_tracker,
                         struct pmu_error *error)
{
    PK_FOR_EACH_RING(ring, recorder) {
        for (size_t i = 0; i < ring->descriptors.count; i++) {
            const struct pk_sampler *sampler = &recorder->samplers.items[ring->descriptors.items[i].sampler];
            if (sampler->event.leader < 0 && (sampler == pk_tracker(recorder)) == of_tracker &&
                ioctl(ring->descriptors.items[i].fd, request, 0) != 0)
                return pk_fail_errno(error, "cannot start %s", sampler->event.label);
        }
    }
    return 0;
}

int pmu_recorder_start(struct pmu_recorder *recorder, const char *path, struct pmu_error *error)
{
    bool starts_now = !(recorder->options.flags & PMU_RECORD_FROM_EXEC);
    if (recorder->rings)
        return pk_fail(error, PMU_ERR_ARGUMENT, "a recorder starts only once");
    PK_TRY(pmu_machine_topology(recorder->machine, &recorder->topology, error));
    PK_TRY(pk_open_samplers(recorder, error));
    PK_TRY(pk_map_rings(recorder, error));
    PK_TRY(pk_start_file(recorder, path, error));
    PK_TRY(pk_write_trace_info(recorder, error));
    /* The tracker runs before /proc is read, so that no change falls between the two. */
    if (starts_now)
        PK_TRY(switch_events(recorder, PERF_EVENT_IOC_ENABLE, true, error));
    pk_write_existing(recorder);
    /* It also keeps the data from being empty, which would mark the file as unfinished. */
    const struct perf_event_header ready = {.type = PK_RECORD_FINISHED_ROUND, .size = sizeof ready};
    pk_write(recorder, &ready, sizeof ready);
    PK_TRY(pk_check_file(recorder, error));
    if (starts_now)
        PK_TRY(switch_events(recorder, PERF_EVENT_IOC_ENABLE, false, error));
    recorder->is_sampling = true;
    return 0;
}

int pmu_recorder_fd(const struct pmu_recorder *recorder)
{
    return recorder->wakeups;
}

static int require_sampling(const struct pmu_recorder *recorder, struct pmu_error *error)
{
    return recorder->is_sampling ? 0 : pk_fail(error, PMU_ERR_ARGUMENT, "the recorder is not running");
}

int pmu_recorder_drain(struct pmu_recorder *recorder, struct pmu_error *error)
{
    PK_TRY(require_sampling(recorder, error));
    pk_drain_rings(recorder);
    return pk_check_file(recorder, error);
}

static void note_losses(struct pmu_recorder *recorder)
{
    const struct pmu_recorder_totals *totals = &recorder->totals;
    const struct {
        uint64_t count;
        const char *what, *remedy;
    } losses[] = {
        {totals->lost_records, "records lost to a full ring", "larger rings or a longer period"},
        {totals->lost_samples, "samples that the driver dropped", "a longer period"},
        {totals->truncated_buffers, "times that a full ring cut the trace",
         "larger rings or a longer period"},
        {totals->collided_buffers, "trace buffers in which samples collided", "a longer period"},
        {totals->throttles, "times that the kernel throttled sampling", "a longer period"},
    };
    for (size_t i = 0; i < PK_COUNT(losses); i++)
        if (losses[i].count)
            pk_recorder_note(recorder, "%s: %" PRIu64 "; try %s", losses[i].what, losses[i].count,
                             losses[i].remedy);
}

int pmu_recorder_finish(struct pmu_recorder *recorder, struct pmu_error *error)
{
    PK_TRY(require_sampling(recorder, error));
    recorder->is_sampling = false;
    /* Stopping makes the hardware hand over what it holds. If that fails, the rest is still worth having. */
    switch_events(recorder, PERF_EVENT_IOC_DISABLE, false, NULL);
    switch_events(recorder, PERF_EVENT_IOC_DISABLE, true, NULL);
    pk_drain_rings(recorder);
    pk_write_last_losses(recorder);
    note_losses(recorder);
    int status = pk_finish_file(recorder, error);
    release_kernel(recorder);
    return status;
}

const struct pmu_recorder_totals *pmu_recorder_totals(const struct pmu_recorder *recorder)
{
    return &recorder->totals;
}

const char *pmu_recorder_note(const struct pmu_recorder *recorder, size_t index)
{
    return index < recorder->notes.count ? recorder->notes.items[index] : NULL;
}
