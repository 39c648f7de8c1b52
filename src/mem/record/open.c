/* Opens each event for each task and CPU, and makes do with less where the kernel allows no more. */
#include "count/diagnose.h"
#include "mem/record/recorder.h"

#include <pmukit/count.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    LISTING_ATTEMPTS = 4
};

static bool kernel_takes(const struct pmu_recorder *recorder, struct perf_event_attr attr)
{
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_DUMMY;
    attr.disabled = attr.exclude_kernel = attr.exclude_hv = 1;
    int fd = pmu_event_open(recorder->machine, &(struct pmu_event){.attr.perf = attr}, 0, -1, -1, 0, NULL);
    if (fd < 0)
        return errno != EINVAL;
    close(fd);
    return true;
}

/* Linux 6.0 brought the count of lost records, and 5.12 the other two. */
static void fit_to_kernel(struct pmu_recorder *recorder)
{
    if (kernel_takes(recorder, (struct perf_event_attr){.read_format = PK_FORMAT_LOST}))
        return;
    bool has_build_ids = kernel_takes(recorder, (struct perf_event_attr){.build_id = 1});
    bool has_weights =
        kernel_takes(recorder, (struct perf_event_attr){.sample_type = PERF_SAMPLE_WEIGHT_STRUCT});
    PK_FOR_EACH_SAMPLER(sampler, recorder) {
        struct perf_event_attr *attr = &sampler->event.attr.perf;
        attr->read_format &= ~(uint64_t)PK_FORMAT_LOST;
        attr->build_id &= has_build_ids;
        if (!has_weights && attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT)
            attr->sample_type ^= PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_WEIGHT;
    }
}

/* Changes the event after the kernel refused it with errno `number`. False if there is nothing left to try.
 */
static bool ask_for_less(struct pmu_recorder *recorder, struct pk_sampler *sampler, int number)
{
    struct perf_event_attr *attr = &sampler->event.attr.perf;
    bool is_denied =
        (number == EACCES || number == EPERM) && !(recorder->options.flags & PMU_RECORD_ALL_TASKS);
    if (is_denied && attr->sample_type & PERF_SAMPLE_PHYS_ADDR) {
        pk_set_physical(sampler, false);
        pk_recorder_note(recorder, "physical addresses are left out: they need CAP_PERFMON, or "
                                   "kernel.perf_event_paranoid=1");
        return true;
    }
    if (is_denied && !(sampler->event.flags & PMU_EVENT_PRIVILEGE_SET)) {
        pk_limit_privilege(recorder, sampler, true);
        pk_recorder_note(recorder, "the kernel's accesses are left out: they need CAP_PERFMON, or "
                                   "kernel.perf_event_paranoid=1");
        return true;
    }
    if ((number == EINVAL || number == EOPNOTSUPP) && sampler->event.flags & PMU_EVENT_MAX_PRECISE &&
        attr->precise_ip > sampler->needs_precise) {
        attr->precise_ip--;
        return true;
    }
    return false;
}

/* `*fd` is -1 if the task has ended. */
static int open_one(struct pmu_recorder *recorder, struct pk_sampler *sampler, pid_t tid, int cpu, int leader,
                    int *fd, struct pmu_error *error)
{
    int number;
    do {
        *fd = pmu_event_open(recorder->machine, &sampler->event, tid, cpu, leader, 0, NULL);
        number = *fd == PMU_ERR_SYSTEM ? errno : 0;
        /* The file has one attr for all of an event's descriptors. */
    } while (number && sampler->ids.count == 0 && ask_for_less(recorder, sampler, number));
    if (number == ESRCH) {
        *fd = -1;
        return 0;
    }
    if (*fd < 0) /* once more, for the cause */
        *fd = pmu_event_open(recorder->machine, &sampler->event, tid, cpu, leader, 0, error);
    return *fd < 0 ? *fd : 0;
}

static int open_on_ring(struct pmu_recorder *recorder, struct pk_ring *ring, pid_t tid,
                        struct pmu_error *error)
{
    int leader = -1;
    for (size_t i = 0; i < recorder->samplers.count; i++) {
        struct pk_sampler *sampler = &recorder->samplers.items[i];
        bool leads = sampler->event.leader < 0;
        if (!pmu_cpus_has(&sampler->cpus, ring->cpu))
            continue;
        if (!pk_reserve(&ring->descriptors, 1) || !pk_reserve(&sampler->ids, 1))
            return pk_fail_memory(error);
        int fd;
        PK_TRY(open_one(recorder, sampler, tid, ring->cpu, leads ? -1 : leader, &fd, error));
        if (fd < 0)
            return 0;
        ring->descriptors.items[ring->descriptors.count++] = (struct pk_descriptor){fd, i};
        ring->tracer = sampler->is_trace ? sampler : ring->tracer;
        leader = leads ? fd : leader;
        if (ioctl(fd, PERF_EVENT_IOC_ID, &sampler->ids.items[sampler->ids.count++]) != 0)
            return pk_fail_errno(error, "cannot get the id of %s", sampler->event.label);
    }
    return 0;
}

void pk_close_samplers(struct pmu_recorder *recorder)
{
    for (size_t i = 0; i < recorder->ring_count; i++) {
        struct pk_ring *ring = &recorder->rings[i];
        while (ring->descriptors.count)
            close(ring->descriptors.items[--ring->descriptors.count].fd);
        ring->tracer = NULL;
    }
    for (size_t i = 0; i < recorder->samplers.count; i++)
        recorder->samplers.items[i].ids.count = 0;
}

/* A thread that starts meanwhile may or may not have inherited the events, so then all start again. */
static int open_for_tasks(struct pmu_recorder *recorder, struct pmu_error *error)
{
    const struct pmu_recorder_options *options = &recorder->options;
    const struct pmu_counters_options target = {
        .flags = options->flags & PMU_RECORD_FROM_EXEC ? PMU_COUNTERS_FROM_EXEC : 0,
        .pids = options->pid_count ? options->pids : &(pid_t){0},
        .pid_count = options->pid_count ? options->pid_count : 1,
    };
    bool has_grown = true;
    for (int attempt = 0; has_grown && attempt < LISTING_ATTEMPTS; attempt++) {
        pk_close_samplers(recorder);
        recorder->tasks.count = 0;
        PK_TRY(pk_list_tasks(&recorder->tasks, &target, &has_grown, error));
        for (size_t i = 0; i < recorder->tasks.count; i++)
            PK_FOR_EACH_RING(ring, recorder)
                PK_TRY(open_on_ring(recorder, ring, recorder->tasks.items[i].tid, error));
        PK_TRY(pk_list_tasks(&recorder->tasks, &target, &has_grown, error));
    }
    if (has_grown)
        pk_recorder_note(recorder, "threads that started while the events were being opened may be left out");
    PK_FOR_EACH_RING(ring, recorder)
        if (!ring->descriptors.count || !pk_tracker(recorder)->ids.count)
            return pk_fail(error, PMU_ERR_SYSTEM, "process %d has ended", (int)target.pids[0]);
    return 0;
}

int pk_open_samplers(struct pmu_recorder *recorder, struct pmu_error *error)
{
    recorder->rings = pk_arena_new(&recorder->arena, struct pk_ring, (size_t)pmu_cpus_count(&recorder->cpus));
    if (!recorder->rings)
        return pk_fail_memory(error);
    PMU_FOR_EACH_CPU(cpu, &recorder->cpus)
        recorder->rings[recorder->ring_count++].cpu = cpu;
    fit_to_kernel(recorder);
    if (!(recorder->options.flags & PMU_RECORD_ALL_TASKS))
        return open_for_tasks(recorder, error);
    PK_FOR_EACH_RING(ring, recorder)
        PK_TRY(open_on_ring(recorder, ring, -1, error));
    return 0;
}
