/* Why the kernel, or a sandbox in front of it, refused access. */
#include "base/file.h"
#include "base/text.h"
#include "count/diagnose.h"

#include <limits.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    NO_SETTING = INT_MIN,
    CAPABILITY_PERFMON = 38,
    /* The highest perf_event_paranoid that allows each. */
    LEVEL_TRACEPOINT_DATA = -1,
    LEVEL_CPUS = 0,
    LEVEL_KERNEL = 1,
    LEVEL_USER = 2,
};

int pk_kernel_setting(const struct pmu_machine *machine, const char *name, int otherwise)
{
    char path[64], text[32];

    snprintf(path, sizeof path, "proc/sys/kernel/%s", name);
    return pmu_machine_read(machine, path, text, sizeof text) ? (int)strtol(text, NULL, 10) : otherwise;
}

/* Capabilities held in a user namespace mean nothing to perf_event_open. */
static bool in_user_namespace(void)
{
    char map[128];

    if (!pk_read_small_file(AT_FDCWD, "/proc/self/uid_map", map, sizeof map))
        return errno == EFBIG;
    return !strstr(map, " 4294967295");
}

static bool has_capability(int capability)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

    return syscall(SYS_capget, &header, sets) == 0 &&
           (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) && !in_user_namespace();
}

static bool may_monitor(void)
{
    return has_capability(CAPABILITY_PERFMON) || has_capability(CAP_SYS_ADMIN);
}

void pk_hint_paranoid(struct pmu_error *error, int level)
{
    const char *other_way = "give the program CAP_PERFMON";

    if (in_user_namespace())
        other_way = "leave this user namespace, whose capabilities don't count";
    else if (geteuid() == 0)
        other_way = "add CAP_PERFMON, which this root user lacks (docker run --cap-add PERFMON)";
    pk_error_hint(error, "run `sudo sysctl kernel.perf_event_paranoid=%d`, or %s", level, other_way);
}

static struct pk_request most_harmless_request(void)
{
    return (struct pk_request){
        .attr.perf = {.type = PERF_TYPE_SOFTWARE, .disabled = 1, .exclude_kernel = 1, .exclude_hv = 1},
        .cpu = -1,
        .group_fd = -1,
    };
}

/* The kernel checks the flags before all else, so any answer but EINVAL to bad ones is not the kernel's. */
static int diagnose_sandbox(struct pmu_machine *machine, struct pmu_error *error)
{
    struct pk_request request = most_harmless_request();

    request.flags = ~0UL;
    int number = -pk_perf_open(&request);
    if (number == EINVAL)
        return 0;
    if (number == ENOSYS && pk_kernel_setting(machine, "perf_event_paranoid", NO_SETTING) == NO_SETTING) {
        pk_error_set(error, PMU_ERR_UNSUPPORTED, "this kernel has no perf_event_open");
        pk_error_hint(error, "use a kernel built with CONFIG_PERF_EVENTS");
        return PMU_ERR_UNSUPPORTED;
    }
    if (prctl(PR_GET_SECCOMP) > 0) {
        pk_error_set(error, PMU_ERR_PERMISSION, "a seccomp policy denies the perf_event_open system call");
        pk_error_hint(error, "allow that call in the container's or service's policy "
                             "(docker run --cap-add PERFMON; SystemCallFilter=perf_event_open)");
        return PMU_ERR_PERMISSION;
    }
    if (number != ENOSYS)
        return 0;
    pk_error_set(error, PMU_ERR_UNSUPPORTED, "an emulator or sandbox does not pass perf_event_open on");
    pk_error_hint(error, "run the program directly on the kernel");
    return PMU_ERR_UNSUPPORTED;
}

static int level_needed(const struct pk_request *request, const char **what)
{
    const struct perf_event_attr *attr = &request->attr.perf;

    if (attr->type == PERF_TYPE_TRACEPOINT && (attr->sample_type & PERF_SAMPLE_RAW)) {
        *what = "reading tracepoints' data";
        return LEVEL_TRACEPOINT_DATA;
    }
    if (request->pid == -1 || (request->flags & PERF_FLAG_PID_CGROUP)) {
        *what = "counting on whole CPUs";
        return LEVEL_CPUS;
    }
    if (attr->sample_type & PERF_SAMPLE_PHYS_ADDR) {
        *what = "seeing physical addresses";
        return LEVEL_KERNEL;
    }
    *what = "counting in the kernel";
    return attr->exclude_kernel ? LEVEL_USER : LEVEL_KERNEL;
}

static int diagnose_total_ban(int paranoid, int needed, struct pmu_error *error)
{
    if (paranoid > LEVEL_USER && !has_capability(CAP_SYS_ADMIN)) {
        /* A patch in Debian, Ubuntu and Android, which CAP_PERFMON does not get past. */
        pk_error_set(error, PMU_ERR_PERMISSION,
                     "perf_event_paranoid is %d, which forbids all counting without CAP_SYS_ADMIN", paranoid);
        pk_error_hint(error, "run `sudo sysctl kernel.perf_event_paranoid=%d`",
                      may_monitor() ? LEVEL_USER : needed);
    } else {
        pk_error_set(error, PMU_ERR_PERMISSION, "a security module, such as SELinux, denies perf_event_open");
        pk_error_hint(error, "allow this program the perf_event class; the audit log has the denial");
    }
    return PMU_ERR_PERMISSION;
}

static bool is_foreign_task(const struct pk_request *request)
{
    struct pk_request harmless = most_harmless_request();

    harmless.pid = request->pid;
    return request->pid > 0 && !(request->flags & PERF_FLAG_PID_CGROUP) && !pk_perf_probe(&harmless);
}

static int diagnose_denial(struct pmu_machine *machine, const struct pk_request *request,
                           struct pmu_error *error)
{
    const struct pk_request harmless = most_harmless_request();
    int paranoid = pk_kernel_setting(machine, "perf_event_paranoid", LEVEL_USER);
    const char *what;
    int needed = level_needed(request, &what);

    if (!pk_perf_probe(&harmless))
        return diagnose_total_ban(paranoid, needed, error);
    if (is_foreign_task(request)) {
        pk_error_set(error, PMU_ERR_PERMISSION, "task %d belongs to another user, or may not be traced",
                     (int)request->pid);
        pk_error_hint(error, "run as its user, or give the program CAP_PERFMON");
    } else if (needed < LEVEL_USER && paranoid > needed && !may_monitor()) {
        pk_error_set(error, PMU_ERR_PERMISSION, "perf_event_paranoid is %d, which forbids %s", paranoid,
                     what);
        pk_hint_paranoid(error, needed);
    } else if (!has_capability(CAP_SYS_ADMIN)) {
        bool needs_admin = may_monitor() || request->attr.perf.type == PERF_TYPE_BREAKPOINT;
        const char *capability = needs_admin ? "CAP_SYS_ADMIN" : "CAP_PERFMON";

        pk_error_set(error, PMU_ERR_PERMISSION, "the kernel allows this event only with %s", capability);
        pk_error_hint(error, "give the program %s, or run it as root", capability);
    } else {
        pk_error_set(error, PMU_ERR_PERMISSION, "the kernel denies this event even to root");
        pk_error_hint(error, "look for a lockdown or security module message in dmesg");
    }
    return PMU_ERR_PERMISSION;
}

int pk_diagnose_access(struct pmu_machine *machine, const struct pk_request *request, int number,
                       struct pmu_error *error)
{
    PK_TRY(diagnose_sandbox(machine, error));
    return number == EACCES || number == EPERM ? diagnose_denial(machine, request, error) : 0;
}
