/* The one place that calls perf_event_open. */
#include "base/error.h"
#include "count/diagnose.h"

#include <sys/syscall.h>
#include <unistd.h>

const struct pmu_device_info *pk_info_of(struct pmu_device *device)
{
    const struct pmu_device_info *info;

    return device && pmu_device_info(device, &info, NULL) == 0 ? info : NULL;
}

int pk_perf_open(const struct pk_request *request)
{
    const struct pmu_device_info *info = pk_info_of(request->device);
    union pmu_attr attr = request->attr; /* the kernel may write to it */

    /* A model's type could be that of some other PMU here. */
    if (info && (info->flags & PMU_DEVICE_MODELLED) && !pk_is_legacy(&attr.perf))
        return -ENOENT;
    attr.perf.size = sizeof attr;

    long fd = syscall(SYS_perf_event_open, &attr, request->pid, request->cpu, request->group_fd,
                      request->flags | PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : (int)fd;
}

bool pk_perf_probe(const struct pk_request *request)
{
    int fd = pk_perf_open(request);

    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

int pmu_event_open(struct pmu_machine *machine, const struct pmu_event *event, pid_t pid, int cpu,
                   int group_fd, unsigned long flags, struct pmu_error *error)
{
    const struct pk_request request = {event->attr, pid, cpu, group_fd, flags, event->device};

    PK_TRY(pk_require_live(machine, error));

    int fd = pk_perf_open(&request);
    if (fd >= 0)
        return fd;
    if (!error) {
        errno = -fd;
        return PMU_ERR_SYSTEM;
    }

    int status = pk_diagnose(machine, &request, -fd, error);
    if (event->label)
        pk_error_prefix(error, "%s", event->label);
    return status;
}

int pk_require_live(const struct pmu_machine *machine, struct pmu_error *error)
{
    if (pmu_machine_kind(machine) == PMU_MACHINE_LIVE)
        return 0;
    return pk_fail(error, PMU_ERR_ARGUMENT, "only this machine can count, not a snapshot or a model");
}
