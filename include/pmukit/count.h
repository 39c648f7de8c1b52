/*
 * Counting events for a thread, processes or CPUs.
 *
 *     struct pmu_counters *counters;
 *     struct pmu_count counts[2];
 *     pmu_counters_open(NULL, "{cycles,instructions}", NULL, &counters, &error);
 *     pmu_counters_start(counters, &error);
 *     work();
 *     pmu_counters_read(counters, counts, 2, &error);
 *
 * A handle has one counter for each event as it was typed: the boxes of an uncore event, the kinds of core
 * of a hybrid CPU, and all threads or CPUs are added up. One thread at a time may use a handle; separate
 * handles need no locking, even on one machine.
 */
#ifndef PMUKIT_COUNT_H
#define PMUKIT_COUNT_H

#include <pmukit/event.h>
#include <sys/types.h>

PMU_BEGIN_DECLS

struct pmu_counters;

enum pmu_counters_flag {
    /* Every online CPU, whatever runs there. */
    PMU_COUNTERS_ALL_CPUS = 1 << 0,
    /* Also the threads and processes that the target starts from now on. */
    PMU_COUNTERS_INHERIT = 1 << 1,
    /* The target is a child held before exec: the first pmu_counters_start takes effect at its exec. */
    PMU_COUNTERS_FROM_EXEC = 1 << 2,
    /* An event that doesn't open, or a task that has gone, is no error unless nothing is left. */
    PMU_COUNTERS_KEEP_GOING = 1 << 3,
    /* A counter for each encoded event, in their order: PMUs are not added up. */
    PMU_COUNTERS_PER_PMU = 1 << 4,
};

/* Zero it and set `size`. All zeros mean the calling thread. Name tasks or CPUs, not both. */
struct pmu_counters_options {
    size_t size;       /* sizeof(struct pmu_counters_options) */
    unsigned flags;    /* enum pmu_counters_flag */
    const pid_t *pids; /* processes, with all their threads */
    size_t pid_count;
    const pid_t *tids; /* single threads */
    size_t tid_count;
    const struct pmu_cpus *cpus; /* whatever runs on these CPUs */
    /* With CPUs, only the tasks of a cgroup: one name for all events, or one (or NULL) for each encoded
     * event. */
    const char *const *cgroups;
    size_t cgroup_count;
};

enum pmu_count_state {
    PMU_COUNTED,
    PMU_NOT_COUNTED,   /* it never ran, or may not; `value` means nothing */
    PMU_NOT_SUPPORTED, /* this machine cannot count it */
};

enum pmu_count_flag {
    PMU_COUNT_SCALED = 1 << 0,    /* it ran for part of the time, so `value` is an estimate */
    PMU_COUNT_USER_ONLY = 1 << 1, /* the kernel's share is left out, for lack of privilege */
    PMU_COUNT_SOME_CPUS = 1 << 2, /* it covers only some of the CPUs */
};

struct pmu_count {
    uint64_t value;   /* for the whole time; multiply by the counter's `scale` for its `unit` */
    uint64_t raw;     /* as counted */
    uint64_t enabled; /* nanoseconds for which it should have counted, added over threads or CPUs */
    uint64_t running; /* nanoseconds for which it did */
    uint32_t state;   /* enum pmu_count_state */
    uint32_t flags;   /* enum pmu_count_flag */
};

struct pmu_counter_info {
    const char *label;  /* as typed, with :u added if it was narrowed to user space */
    const char *unit;   /* or "" */
    const char *cgroup; /* or NULL */
    double scale;
    size_t event; /* the index of its first encoded event */
    bool is_open;
    bool is_level; /* a reading at one moment, such as a temperature: intervals don't add up */
};

/*
 * Opens the events of `spec`, stopped. `machine` must be live and outlive the handle; with NULL the handle
 * has one of its own. `options` may be NULL. If the kernel refuses, the error names the cause and the remedy.
 */
PMU_API int pmu_counters_open(struct pmu_machine *machine, const char *spec,
                              const struct pmu_counters_options *options, struct pmu_counters **counters,
                              struct pmu_error *error);

/*
 * The same for encoded events, which need not outlive the call. They may be edited copies: `leader` is an
 * index into `events`, and events with one `item` and `label` on different PMUs make one counter.
 */
PMU_API int pmu_counters_open_events(struct pmu_machine *machine, const struct pmu_event *const *events,
                                     size_t count, const struct pmu_counters_options *options,
                                     struct pmu_counters **counters, struct pmu_error *error);

/* Accepts NULL. */
PMU_API void pmu_counters_close(struct pmu_counters *counters);

PMU_API size_t pmu_counters_count(const struct pmu_counters *counters);

/* NULL past the end. It lasts as long as the handle. */
PMU_API const struct pmu_counter_info *pmu_counters_info(const struct pmu_counters *counters, size_t index);

/* Counts add up over any number of starts and stops. */
PMU_API int pmu_counters_start(struct pmu_counters *counters, struct pmu_error *error);
PMU_API int pmu_counters_stop(struct pmu_counters *counters, struct pmu_error *error);

/* Sets counts and times to zero, running or not. */
PMU_API int pmu_counters_reset(struct pmu_counters *counters, struct pmu_error *error);

/*
 * The counts since the last reset, running or not. `capacity` must be at least pmu_counters_count, unless
 * `counts` is NULL. It allocates nothing, and costs one system call for each group and thread or CPU (one
 * more for inherited hardware events); or none, when a thread reads its own running hardware counters and the
 * kernel allows that.
 */
PMU_API int pmu_counters_read(struct pmu_counters *counters, struct pmu_count *counts, size_t capacity,
                              struct pmu_error *error);

/* Reads and resets in one step, so that no event falls between two intervals. */
PMU_API int pmu_counters_lap(struct pmu_counters *counters, struct pmu_count *counts, size_t capacity,
                             struct pmu_error *error);

/*
 * Says why a counter did not open, or why its last reading is missing or covers less than was asked for,
 * with the remedy as the hint. The message leaves out the label. False if there is nothing to say.
 * `system_error` is EAGAIN if the target merely did not run. For an open counter, `status` is
 * PMU_ERR_PERMISSION if it was merely narrowed to user space.
 */
PMU_API bool pmu_counters_explain(const struct pmu_counters *counters, size_t index, struct pmu_error *note);

/* ---- Counts by CPU or thread ---- */

/* One encoded event on one CPU or thread. */
struct pmu_count_part {
    size_t counter;
    size_t event;
    int cpu;   /* -1 when counting tasks */
    pid_t tid; /* -1 when counting CPUs; 0 for the calling thread */
};

/* NULL past the end. It lasts as long as the handle. */
PMU_API const struct pmu_count_part *pmu_counters_part(const struct pmu_counters *counters, size_t index);

/* Adds up some parts of one counter, given by their indices, as of the last read or lap. */
PMU_API void pmu_counters_sum(const struct pmu_counters *counters, size_t counter, const size_t *parts,
                              size_t part_count, struct pmu_count *sum);

/* ---- One event, for sampling and other uses of your own ---- */

/*
 * perf_event_open on `event->attr` as it stands, close-on-exec. Returns the descriptor, or a negative status
 * with the cause and remedy as above and the kernel's errno in `system_error`. PMU_ERR_LIMIT means that the
 * event opens alone but not in this group. Only `attr`, `device` and `label` are read, and the last two may
 * be NULL. Finding the cause takes a few more calls, which a NULL `error` saves: the status is then
 * PMU_ERR_SYSTEM, and errno is set.
 */
PMU_API int pmu_event_open(struct pmu_machine *machine, const struct pmu_event *event, pid_t pid, int cpu,
                           int group_fd, unsigned long flags, struct pmu_error *error);

PMU_END_DECLS

#endif
