/*
 * Recording memory accesses to a perf.data file. Link with libpmukit-mem.
 *
 *     pmu_recorder_new(machine, &options, &recorder, &error);
 *     pmu_recorder_start(recorder, "perf.data", &error);
 *     while (!done) {
 *         poll(pmu_recorder_fd(recorder)…);
 *         pmu_recorder_drain(recorder, &error);
 *     }
 *     pmu_recorder_finish(recorder, &error);
 *     pmu_recorder_free(recorder);
 *
 * One thread at a time may use a recorder. After a call has failed, the recorder can only be freed.
 */
#ifndef PMUKIT_RECORD_H
#define PMUKIT_RECORD_H

#include <pmukit/event.h>
#include <sys/types.h>

PMU_BEGIN_DECLS

/* ---- What a machine can sample ---- */

enum pmu_access {
    PMU_ACCESS_LOADS = 1 << 0,
    PMU_ACCESS_STORES = 1 << 1,
};

struct pmu_memory_event {
    struct pmu_entry entry;
    struct pmu_device *device;
    unsigned accesses; /* enum pmu_access */
};

typedef int pmu_memory_event_visitor(const struct pmu_memory_event *event, void *context);

/* Visits each PMU's events for loads and stores. If there is none, fails with PMU_ERR_NO_PMU and says why. */
PMU_API int pmu_machine_each_memory_event(struct pmu_machine *machine, pmu_memory_event_visitor *visit,
                                          void *context, struct pmu_error *error);

/* ---- Recorders ---- */

struct pmu_recorder;

enum pmu_recorder_flag {
    /* Whatever runs on the CPUs, in place of chosen processes. */
    PMU_RECORD_ALL_TASKS = 1 << 0,
    /* Also the threads and processes that the target starts from now on. */
    PMU_RECORD_INHERIT = 1 << 1,
    /* The target is a child held before exec, and sampling starts at its exec. */
    PMU_RECORD_FROM_EXEC = 1 << 2,
    /* Physical addresses too, where the kernel permits it. */
    PMU_RECORD_PHYSICAL = 1 << 3,
    /* For events without :u or :k of their own. */
    PMU_RECORD_USER_ONLY = 1 << 4,
    PMU_RECORD_KERNEL_ONLY = 1 << 5,
    /* `min_latency` is set. */
    PMU_RECORD_MIN_LATENCY = 1 << 6,
};

/* Zero it and set `size`. All zeros mean loads and stores of this process. A term in `events` wins. */
struct pmu_recorder_options {
    size_t size;          /* sizeof(struct pmu_recorder_options) */
    unsigned flags;       /* enum pmu_recorder_flag */
    unsigned accesses;    /* enum pmu_access: picks the machine's events. Not together with `events`. */
    const char *events;   /* in perf's syntax, such as "page-faults" or "spe-load" */
    uint64_t min_latency; /* in cycles, or 0 for no filter; without the flag, the platform's usual one */
    uint64_t period;      /* events from one sample to the next, */
    uint64_t frequency;   /* or samples a second */
    const pid_t *pids;    /* processes, with all their threads */
    size_t pid_count;
    const struct pmu_cpus *cpus; /* NULL for all that are online */
    /* Bytes for each CPU, rounded up to a power of two. With 0, as much as is useful and permitted. */
    size_t ring_size, trace_ring_size;
    const char *const *command_line; /* for the file's header; it ends with NULL */
};

/*
 * Chooses the events and their attrs, for any kind of machine, and opens nothing. The machine, and all that
 * the options point to, must outlive the recorder. An error's offset is into `options->events`.
 */
PMU_API int pmu_recorder_new(struct pmu_machine *machine, const struct pmu_recorder_options *options,
                             struct pmu_recorder **recorder, struct pmu_error *error);

/* An unfinished recording is dropped, and earlier files stay as they were. Accepts NULL. */
PMU_API void pmu_recorder_free(struct pmu_recorder *recorder);

/*
 * The events to open, or once started as they were opened; NULL past the end. Each has its `cpus`. The last
 * takes no samples, but reports mappings and threads.
 */
PMU_API const struct pmu_event *pmu_recorder_event(const struct pmu_recorder *recorder, size_t index);

/* Starts sampling, on a live machine. The file has mode 0600, and appears at `path` once it is finished. */
PMU_API int pmu_recorder_start(struct pmu_recorder *recorder, const char *path, struct pmu_error *error);

/* Readable when a ring is half full. It belongs to the recorder. */
PMU_API int pmu_recorder_fd(const struct pmu_recorder *recorder);

/* Moves what the rings hold to the file, without waiting for more. */
PMU_API int pmu_recorder_drain(struct pmu_recorder *recorder, struct pmu_error *error);

/* Stops sampling and puts the file in place. An earlier file gets ".old" added to its name. */
PMU_API int pmu_recorder_finish(struct pmu_recorder *recorder, struct pmu_error *error);

struct pmu_recorder_totals {
    uint64_t samples;           /* not counting those in an SPE trace */
    uint64_t trace_bytes;       /* of SPE trace */
    uint64_t file_bytes;        /* all that has been written */
    uint64_t lost_records;      /* a ring had no room for them */
    uint64_t lost_samples;      /* the hardware's driver dropped them */
    uint64_t truncated_buffers; /* times that SPE stopped because its ring was full */
    uint64_t collided_buffers;  /* SPE buffers during which a sample was dropped for another in flight */
    uint64_t throttles;         /* times that the kernel paused an event for sampling too fast */
};

PMU_API const struct pmu_recorder_totals *pmu_recorder_totals(const struct pmu_recorder *recorder);

/* Sentences on what is left out of the recording, and why. NULL past the last; later calls may add more. */
PMU_API const char *pmu_recorder_note(const struct pmu_recorder *recorder, size_t index);

PMU_END_DECLS

#endif
