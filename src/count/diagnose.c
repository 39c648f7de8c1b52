/* One errno has many causes. They are told apart by trying the request again with one thing changed. */
#include "count/diagnose.h"

#include "base/memory.h"
#include "base/text.h"

#include <sys/resource.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

struct failure {
    struct pmu_machine *machine;
    const struct pk_request *request;
    const struct pmu_device_info *info; /* or NULL */
    const char *pmu;
    int number;
};

static int diagnose_resources(const struct failure *failure, struct pmu_error *error)
{
    struct rlimit files = {0};

    switch (failure->number) {
    case EMFILE:
        getrlimit(RLIMIT_NOFILE, &files);
        pk_error_set(error, PMU_ERR_SYSTEM,
                     "the limit of %llu open files is too low: each event takes one for each thread or CPU",
                     (unsigned long long)files.rlim_cur);
        pk_error_hint(error, "raise it with `ulimit -n`, or count fewer events");
        return PMU_ERR_SYSTEM;
    case ENFILE:
        pk_error_set(error, PMU_ERR_SYSTEM, "the system has too many open files");
        pk_error_hint(error, "raise the sysctl fs.file-max");
        return PMU_ERR_SYSTEM;
    case ENOMEM:
        return pk_fail(error, PMU_ERR_MEMORY, "the kernel is out of memory");
    case ESRCH:
        return pk_fail(error, PMU_ERR_SYSTEM, "there is no process or thread %d", (int)failure->request->pid);
    default:
        return 0;
    }
}

static bool is_known_to_be_virtual(const struct pmu_machine *machine)
{
#if defined(__x86_64__) || defined(__i386__)
    unsigned eax, ebx, ecx, edx;

    (void)machine;
    __cpuid(1, eax, ebx, ecx, edx);
    return ecx >> 31;
#else
    char type[32];

    return pmu_machine_read(machine, "sys/hypervisor/type", type, sizeof type);
#endif
}

static bool has_core_pmu(struct pmu_machine *machine)
{
    struct pmu_device *const *devices;
    size_t count;

    if (pmu_machine_core_devices(machine, &devices, &count, NULL) != 0 || count == 0)
        return false;

    const struct pmu_device_info *info = pk_info_of(devices[0]);
    return info && !(info->flags & PMU_DEVICE_MODELLED);
}

static int diagnose_absent_pmu(const struct failure *failure, struct pmu_error *error)
{
    const struct perf_event_attr *attr = &failure->request->attr.perf;
    unsigned flags = failure->info ? failure->info->flags : 0;
    bool is_core = (flags & PMU_DEVICE_CORE) || pk_is_legacy(attr) || attr->type == PERF_TYPE_RAW;

    if (failure->number != ENOENT)
        return 0;
    if (!is_core && (flags & PMU_DEVICE_MODELLED))
        return pk_fail(error, PMU_ERR_NO_PMU, "this kernel has no %s PMU", failure->pmu);
    if (!is_core || has_core_pmu(failure->machine))
        return 0;
    if (is_known_to_be_virtual(failure->machine)) {
        pk_error_set(error, PMU_ERR_NO_PMU, "this virtual machine has no PMU");
        pk_error_hint(error, "enable the virtual PMU in the hypervisor (QEMU: -cpu host,pmu=on)");
    } else {
        pk_error_set(error, PMU_ERR_NO_PMU,
                     "the kernel found no PMU for this CPU, as in most virtual machines");
        pk_error_hint(error, "enable the hypervisor's virtual PMU; on hardware see `dmesg | grep -i pmu`");
    }
    return PMU_ERR_NO_PMU;
}

static int diagnose_access(const struct failure *failure, struct pmu_error *error)
{
    return pk_diagnose_access(failure->machine, failure->request, failure->number, error);
}

static int diagnose_cpu(const struct failure *failure, struct pmu_error *error)
{
    int cpu = failure->request->cpu;
    struct pmu_cpus online;

    if (cpu < 0 || pmu_machine_online_cpus(failure->machine, &online, NULL) != 0 ||
        pmu_cpus_has(&online, cpu))
        return 0;
    return pk_fail(error, PMU_ERR_UNSUPPORTED, "CPU %d is not online", cpu);
}

static int diagnose_cgroup(const struct failure *failure, struct pmu_error *error)
{
    struct pk_request software = *failure->request;

    software.attr = (union pmu_attr){.perf = {.type = PERF_TYPE_SOFTWARE, .disabled = 1}};
    software.device = NULL;
    software.group_fd = -1;
    if (!(software.flags & PERF_FLAG_PID_CGROUP) || pk_perf_probe(&software))
        return 0;
    pk_error_set(error, PMU_ERR_UNSUPPORTED, "the cgroup has no perf_event controller");
    pk_error_hint(
        error, "enable any controller in its parent's cgroup.subtree_control, which brings that one along; "
               "the kernel needs CONFIG_CGROUP_PERF");
    return PMU_ERR_UNSUPPORTED;
}

static int diagnose_occupied(const struct failure *failure, struct pmu_error *error)
{
    if (failure->number == ENOSPC && failure->request->attr.perf.type == PERF_TYPE_BREAKPOINT) {
        pk_error_set(error, PMU_ERR_UNSUPPORTED, "the CPU's breakpoint registers are all in use");
        pk_error_hint(error, "count fewer breakpoints at a time");
    } else if (failure->number == EBUSY) {
        pk_error_set(error, PMU_ERR_UNSUPPORTED, "another program has the %s PMU to itself", failure->pmu);
        pk_error_hint(error, "stop the other profiler");
    } else {
        return 0;
    }
    return PMU_ERR_UNSUPPORTED;
}

static int diagnose_group(const struct failure *failure, struct pmu_error *error)
{
    struct pk_request alone = *failure->request;

    alone.group_fd = -1;
    if (failure->request->group_fd < 0 || !pk_perf_probe(&alone))
        return 0;
    pk_error_set(error, PMU_ERR_LIMIT, "the group is too large: its events don't fit the %s PMU's counters",
                 failure->pmu);
    pk_error_hint(error,
                  "split the group as `pmu plan` shows, or drop the braces so that the events take turns");
    return PMU_ERR_LIMIT;
}

static int diagnose_needs_cpus(const struct failure *failure, struct pmu_error *error)
{
    struct pk_request wide = *failure->request;

    if (wide.pid == -1)
        return 0;
    wide.pid = wide.group_fd = -1;
    wide.cpu = wide.cpu < 0 ? 0 : wide.cpu;
    wide.flags = 0;
    /* SPE has a cpumask like an uncore PMU, but follows tasks. */
    bool is_uncore = failure->info && (failure->info->flags & PMU_DEVICE_UNCORE) &&
                     !pmu_device_fact(failure->request->device, "mem_trace");
    if (!is_uncore && !pk_perf_probe(&wide))
        return 0;
    if (failure->request->flags & PERF_FLAG_PID_CGROUP)
        return pk_fail(error, PMU_ERR_UNSUPPORTED, "the %s PMU cannot count for a cgroup", failure->pmu);
    pk_error_set(error, PMU_ERR_UNSUPPORTED, "the %s PMU counts for whole CPUs, not for a task",
                 failure->pmu);
    pk_error_hint(error, "count system-wide, with -a");
    return PMU_ERR_UNSUPPORTED;
}

static void drop_precise(struct perf_event_attr *attr)
{
    attr->precise_ip = 0;
}

static void drop_idle(struct perf_event_attr *attr)
{
    attr->exclude_idle = 0;
}

static void drop_guest(struct perf_event_attr *attr)
{
    attr->exclude_guest = attr->exclude_host = 0;
}

static void drop_placement(struct perf_event_attr *attr)
{
    attr->pinned = attr->exclusive = 0;
}

static void drop_privilege(struct perf_event_attr *attr)
{
    attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 0;
}

static int diagnose_modifier(const struct failure *failure, struct pmu_error *error)
{
    static const struct {
        void (*drop)(struct perf_event_attr *attr);
        const char *names;
    } modifiers[] = {
        {drop_precise, ":p"},
        {drop_idle, ":I"},
        {drop_guest, ":G or :H"},
        {drop_placement, ":D or :e"},
        {drop_privilege, ":u, :k or :h"},
    };
    struct pk_request plainer = *failure->request;

    /* They are dropped for good, so that one is found even if several are refused. */
    for (size_t i = 0; i < PK_COUNT(modifiers); i++) {
        const union pmu_attr before = plainer.attr;

        modifiers[i].drop(&plainer.attr.perf);
        if (memcmp(before.words, plainer.attr.words, sizeof before.words) == 0 || !pk_perf_probe(&plainer))
            continue;
        pk_error_set(error, PMU_ERR_UNSUPPORTED, "the %s PMU refuses the modifier %s here", failure->pmu,
                     modifiers[i].names);
        pk_error_hint(error, "leave the modifier out");
        return PMU_ERR_UNSUPPORTED;
    }
    return 0;
}

static int diagnose_sampling(const struct failure *failure, struct pmu_error *error)
{
    const struct perf_event_attr *attr = &failure->request->attr.perf;
    struct pk_request counting = *failure->request;

    if (!attr->sample_period)
        return 0;

    int most = pk_kernel_setting(failure->machine, "perf_event_max_sample_rate", 0);
    if (attr->freq && most > 0 && attr->sample_freq > (uint64_t)most) {
        pk_error_set(error, PMU_ERR_UNSUPPORTED, "the kernel allows at most %d samples a second", most);
        pk_error_hint(error, "ask for fewer, or raise the sysctl kernel.perf_event_max_sample_rate");
        return PMU_ERR_UNSUPPORTED;
    }
    counting.attr.perf.sample_period = counting.attr.perf.sample_type = 0;
    counting.attr.perf.freq = counting.attr.perf.precise_ip = 0;
    if (!pk_perf_probe(&counting))
        return 0;
    return pk_fail(error, PMU_ERR_UNSUPPORTED, "the %s PMU can count this event, but not sample it this way",
                   failure->pmu);
}

static int diagnose_event(const struct failure *failure, struct pmu_error *error)
{
    const struct perf_event_attr *attr = &failure->request->attr.perf;

    if (failure->number == E2BIG) {
        pk_error_set(error, PMU_ERR_UNSUPPORTED, "this kernel is too old for one of the event's terms");
    } else if (attr->type == PERF_TYPE_BREAKPOINT) {
        pk_error_set(error, PMU_ERR_UNSUPPORTED, "this CPU has no such breakpoint");
        pk_error_hint(error, "align the address to the length; x86 watches :w, :rw or :x, but not :r alone");
    } else if (pk_is_legacy(attr)) {
        pk_error_set(error, PMU_ERR_UNSUPPORTED, "the kernel has no such generic event for this CPU");
        pk_error_hint(error, "find the CPU's own event with `pmu list`");
    } else {
        errno = failure->number;
        pk_error_set(error, PMU_ERR_UNSUPPORTED, "the %s PMU's driver refuses this event: %m", failure->pmu);
        pk_error_hint(error, "check its terms with `pmu show`; some events count only in a certain group");
    }
    return PMU_ERR_UNSUPPORTED;
}

int pk_diagnose(struct pmu_machine *machine, const struct pk_request *request, int number,
                struct pmu_error *error)
{
    static int (*const steps[])(const struct failure *failure, struct pmu_error *error) = {
        diagnose_resources, diagnose_absent_pmu, diagnose_access, diagnose_cpu,
        diagnose_cgroup,    diagnose_occupied,   diagnose_group,  diagnose_needs_cpus,
        diagnose_modifier,  diagnose_sampling,   diagnose_event,
    };
    const struct pmu_device_info *info = pk_info_of(request->device);
    const struct failure failure = {machine, request, info, info ? info->name : "CPU's", number};
    int status = 0;

    for (size_t i = 0; !status && i < PK_COUNT(steps); i++)
        status = steps[i](&failure, error);
    if (error)
        error->system_error = number;
    return status;
}
