/* Asks the running kernel whether a planned group counts. */
#include "plan/request.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum {
    GROUP_MAX = 64,
    /* Longer than the kernel takes to rotate other users' groups off the counters. */
    PATIENCE_NS = 12 * 1000 * 1000,
};

/* Opens the event for this thread, or on one of its PMU's CPUs. Returns the descriptor or -1. */
static int open_for_trial(struct pmu_machine *machine, struct pmu_event event,
                          const struct pmu_device_info *info, int leader)
{
    struct perf_event_attr *attr = &event.attr.perf;
    bool is_core = info->flags & PMU_DEVICE_CORE;
    int cpu = !is_core && info->cpus ? pmu_cpus_next(info->cpus, -1) : -1;

    attr->sample_period = 0;
    attr->freq = 0;
    if (event.flags & PMU_EVENT_MAX_PRECISE)
        attr->precise_ip = 0;
    attr->pinned = 0;
    if (attr->type == PERF_TYPE_RAW)
        attr->type = info->type;
    attr->disabled = leader < 0;
    /* Without this Arm's driver leaves a disabled leader out when it checks the group. */
    attr->enable_on_exec = leader < 0 && cpu < 0;
    attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

    int descriptor = pmu_event_open(machine, &event, cpu < 0 ? 0 : -1, cpu, leader, 0, NULL);

    if (descriptor >= 0 || (errno != EACCES && errno != EPERM) || !is_core)
        return descriptor < 0 ? -1 : descriptor;
    attr->exclude_kernel = 1;
    attr->exclude_hv = 1;
    descriptor = pmu_event_open(machine, &event, 0, -1, leader, 0, NULL);
    return descriptor < 0 ? -1 : descriptor;
}

static int64_t thread_time(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* The kernel accepts some groups that it can never schedule, so opening one proves little. */
static enum pmu_plan_verdict see_it_run(int leader)
{
    int64_t deadline = thread_time() + PATIENCE_NS;
    struct {
        uint64_t value, enabled, running;
    } reading;

    if (ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) != 0)
        return PMU_PLAN_UNTRIED;
    do {
        if (read(leader, &reading, sizeof(reading)) != sizeof(reading))
            return PMU_PLAN_UNTRIED;
    } while (reading.running == 0 && thread_time() < deadline);
    return reading.running ? PMU_PLAN_RUNS : PMU_PLAN_REFUSED;
}

static enum pmu_plan_verdict open_and_run(const struct pmu_events *group, const struct pmu_device_info *info,
                                          bool can_run)
{
    int descriptors[GROUP_MAX];
    size_t count = 0;
    enum pmu_plan_verdict verdict = PMU_PLAN_RUNS;

    while (verdict == PMU_PLAN_RUNS && count < pmu_events_count(group) && count < GROUP_MAX) {
        descriptors[count] = open_for_trial(pmu_events_machine(group), *pmu_events_get(group, count), info,
                                            count ? descriptors[0] : -1);
        if (descriptors[count] >= 0)
            count++;
        else if (errno == EINVAL || errno == ENOSPC || errno == ENOENT || errno == EOPNOTSUPP)
            verdict = PMU_PLAN_REFUSED;
        else
            verdict = PMU_PLAN_UNTRIED;
    }
    if (verdict == PMU_PLAN_RUNS && count && can_run)
        verdict = see_it_run(descriptors[0]);
    while (count > 0)
        close(descriptors[--count]);
    return verdict;
}

enum pmu_plan_verdict plan_try_group(const struct pmu_events *group, void *context)
{
    struct pmu_device *device = pmu_events_get(group, 0)->device;
    const struct pmu_device_info *info;
    cpu_set_t allowed;
    cpu_set_t wanted;

    (void)context;
    if (!device || pmu_device_info(device, &info, NULL) != 0 || (info->flags & PMU_DEVICE_MODELLED))
        return PMU_PLAN_UNTRIED;
    if (!(info->flags & PMU_DEVICE_CORE) || !info->cpus)
        return open_and_run(group, info, true);

    /* Where cores differ, a group runs only while this thread is on one of its PMU's. */
    CPU_ZERO(&wanted);
    for (int cpu = pmu_cpus_next(info->cpus, -1); cpu >= 0; cpu = pmu_cpus_next(info->cpus, cpu))
        CPU_SET(cpu, &wanted);
    if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0 ||
        sched_setaffinity(0, sizeof(wanted), &wanted) != 0)
        return open_and_run(group, info, false);

    enum pmu_plan_verdict verdict = open_and_run(group, info, true);

    sched_setaffinity(0, sizeof(allowed), &allowed);
    return verdict;
}
