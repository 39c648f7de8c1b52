/* Calling perf_event_open, and finding out why it failed. */
#ifndef PK_COUNT_DIAGNOSE_H
#define PK_COUNT_DIAGNOSE_H

#include <pmukit/count.h>

/* The arguments of one call. */
struct pk_request {
    union pmu_attr attr;
    pid_t pid;
    int cpu;
    int group_fd;
    unsigned long flags;
    struct pmu_device *device; /* or NULL */
};

/* The descriptor, or minus errno. */
int pk_perf_open(const struct pk_request *request);

/* Another machine's codes would count something else here. */
int pk_require_live(const struct pmu_machine *machine, struct pmu_error *error);

/* Whether it would open. */
bool pk_perf_probe(const struct pk_request *request);

/* Fills `error` with the cause of errno `number` and its remedy, and returns the status. */
int pk_diagnose(struct pmu_machine *machine, const struct pk_request *request, int number,
                struct pmu_error *error);

/* The part of that which is about privilege and sandboxes; 0 if they are not the cause. */
int pk_diagnose_access(struct pmu_machine *machine, const struct pk_request *request, int number,
                       struct pmu_error *error);

/* Adds the hint for something that needs perf_event_paranoid at `level` or lower. */
void pk_hint_paranoid(struct pmu_error *error, int level);

/* A number in /proc/sys/kernel, or `otherwise`. */
int pk_kernel_setting(const struct pmu_machine *machine, const char *name, int otherwise);

/* NULL without a device. */
const struct pmu_device_info *pk_info_of(struct pmu_device *device);

/* Whether the attr has one of the kernel's generic hardware or cache codes. */
static inline bool pk_is_legacy(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

#endif
