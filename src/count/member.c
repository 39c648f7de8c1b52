/* Opens one event, and makes do with less where that still gives a true count. */
#include "base/text.h"
#include "count/counters.h"
#include "count/diagnose.h"

enum {
    SOFTWARE_CGROUP_SWITCHES = 11
};

static bool fires_only_in_kernel(const struct perf_event_attr *attr)
{
    if (attr->type == PERF_TYPE_BREAKPOINT)
        return (long)attr->bp_addr < 0 && sizeof(long) == sizeof attr->bp_addr;
    return attr->type == PERF_TYPE_SOFTWARE &&
           (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES || attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
            attr->config == SOFTWARE_CGROUP_SWITCHES);
}

static bool may_narrow(const struct pk_source *source, const struct pk_request *request)
{
    const struct perf_event_attr *attr = &source->attr.perf;

    return request->pid >= 0 && !(request->flags & PERF_FLAG_PID_CGROUP) && !attr->exclude_kernel &&
           !(source->event_flags & PMU_EVENT_PRIVILEGE_SET) && !fires_only_in_kernel(attr);
}

static void set_narrowed(struct perf_event_attr *attr, bool narrowed)
{
    attr->exclude_kernel = attr->exclude_hv = narrowed;
}

/* Whether a narrowed event was refused for being narrowed, as on PMUs that can't tell the kernel's share. */
static bool cannot_be_narrowed(const struct pk_source *source, const struct pk_request *request, int number)
{
    struct pk_request other = *request;

    if (!source->is_narrowed || (number != EINVAL && number != EOPNOTSUPP) ||
        (source->device_flags & PMU_DEVICE_UNCORE) || request->attr.perf.type == PERF_TYPE_BREAKPOINT)
        return false;
    other.group_fd = -1;
    if (source->device_flags & PMU_DEVICE_CORE) /* cycles, which every core has */
        other.attr = (union pmu_attr){.perf = {.disabled = 1, .exclude_kernel = 1, .exclude_hv = 1}};
    return !pk_perf_probe(&other);
}

/* Before Linux 6.6, Arm takes no PMU in a generic code. It does find the PMU of the CPU that is named. */
static bool find_pmu_by_cpu(struct pk_source *source, const struct pk_request *request)
{
    const struct pmu_device_info *info = pk_info_of(source->device);
    struct pk_request plain = *request;

    if (!pk_is_legacy(&plain.attr.perf) || plain.attr.perf.config <= UINT32_MAX || !info || !info->cpus)
        return false;
    plain.attr.perf.config &= UINT32_MAX;
    plain.cpu = plain.cpu < 0 ? pmu_cpus_next(info->cpus, -1) : plain.cpu;
    plain.group_fd = -1;
    if (!pk_perf_probe(&plain))
        return false;
    source->attr.perf.config = plain.attr.perf.config;
    source->needs_cpu = true;
    return true;
}

/* Apple's cores cannot count in guests, and want to be told so. */
static int open_for_host(struct pk_source *source, const struct pk_request *request)
{
    struct pk_request host = *request;

    if (host.attr.perf.exclude_guest || host.attr.perf.exclude_host)
        return -EOPNOTSUPP;
    host.attr.perf.exclude_guest = 1;

    int fd = pk_perf_open(&host);
    source->attr.perf.exclude_guest = fd >= 0;
    return fd >= 0 ? fd : -EOPNOTSUPP;
}

static bool went_offline(struct pmu_counters *counters, int cpu)
{
    struct pmu_cpus online;

    return cpu >= 0 && pmu_machine_online_cpus(counters->machine, &online, NULL) == 0 &&
           !pmu_cpus_has(&online, cpu);
}

int pk_open_member(struct pmu_counters *counters, struct pk_source *source, struct pk_request *request,
                   struct pmu_error *error)
{
    int fd = pk_perf_open(request);

    if (fd == -EACCES && may_narrow(source, request)) {
        source->is_narrowed = true;
        set_narrowed(&source->attr.perf, true);
        set_narrowed(&request->attr.perf, true);
        fd = pk_perf_open(request);
    }
    if (fd == -EOPNOTSUPP)
        fd = open_for_host(source, request);
    if (fd >= 0)
        return fd;
    if (fd == -ESRCH || (fd == -ENODEV && went_offline(counters, request->cpu)))
        return PK_OPEN_GONE;
    if (fd == -ENOENT && find_pmu_by_cpu(source, request))
        return PK_OPEN_CHANGED;

    const char *why_kernel = NULL;
    if (fd == -EACCES && fires_only_in_kernel(&request->attr.perf))
        why_kernel = ", where this event happens";
    if (cannot_be_narrowed(source, request, -fd)) {
        why_kernel = ", and this PMU cannot leave the kernel out";
        set_narrowed(&request->attr.perf, false);
        fd = -EACCES;
    }
    pk_diagnose(counters->machine, request, -fd, error);
    if (why_kernel && pk_ends_with(error->message, "in the kernel")) {
        struct pk_text message = {error->message, sizeof error->message, strlen(error->message)};

        pk_text_printf(&message, "%s", why_kernel);
    }
    return PK_OPEN_FAILED;
}
