/*
 * The inside of a recorder. Each event is opened once for each task and CPU, and all descriptors of one CPU
 * share that CPU's ring.
 */
#ifndef PK_MEM_RECORD_RECORDER_H
#define PK_MEM_RECORD_RECORDER_H

#include "base/error.h"
#include "base/memory.h"
#include "count/target.h"
#include "mem/format.h"

#include <pmukit/output.h>
#include <pmukit/record.h>

#define PK_FORMAT_LOST (1U << 4) /* PERF_FORMAT_LOST, which headers before Linux 6.0 lack */

/* What every record carries. With the id last, a reader can tell the events apart whatever else differs. */
#define PK_RECORD_STAMP (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct pk_sampler {
    struct pmu_event event;
    struct pmu_cpus cpus;
    PK_VECTOR(uint64_t) ids;
    bool is_trace;      /* it writes to a trace ring, as SPE does */
    bool needs_precise; /* it has addresses only with precise_ip above 0 */
};

struct pk_descriptor {
    int fd;
    size_t sampler;
};

struct pk_ring {
    int cpu;
    PK_VECTOR(struct pk_descriptor) descriptors;
    const struct pk_sampler *tracer; /* or NULL */
    struct perf_event_mmap_page *control;
    const char *data, *trace;
    size_t data_size, trace_size;
    uint64_t data_tail, trace_tail;
    uint64_t reported_lost;
    bool had_trace; /* at the last drain */
};

struct pk_writer {
    struct pmu_output *output;
    const char *path;
    uint64_t position;
    int failure; /* errno of the first write that failed */
    struct pk_perf_header header;
    PK_VECTOR(struct pk_perf_section) traces; /* where the AUXTRACE records are */
};

struct pmu_recorder {
    struct pk_arena arena;
    struct pmu_machine *machine;
    struct pmu_recorder_options options;
    struct pmu_events *typed; /* owns the samplers' strings */
    struct pmu_cpus cpus;
    PK_VECTOR(struct pk_sampler) samplers; /* the last is the tracker */
    struct pk_tasks tasks;
    const struct pmu_topology *topology;
    struct pk_ring *rings;
    size_t ring_count;
    int wakeups; /* an epoll descriptor, or -1 */
    bool is_sampling;
    struct pk_writer writer;
    struct pmu_recorder_totals totals;
    PK_VECTOR(const char *) notes;
    bool is_out_of_memory; /* noticed where there was no way to say so */
};

#define PK_FOR_EACH_SAMPLER(sampler, recorder)                    \
    for (struct pk_sampler *sampler = (recorder)->samplers.items; \
         (sampler) < (recorder)->samplers.items + (recorder)->samplers.count; (sampler)++)

#define PK_FOR_EACH_RING(ring, recorder)                                                                \
    for (struct pk_ring *ring = (recorder)->rings; (ring) < (recorder)->rings + (recorder)->ring_count; \
         (ring)++)

/* The event that reports mappings, threads and context switches. */
static inline struct pk_sampler *pk_tracker(const struct pmu_recorder *recorder)
{
    return &recorder->samplers.items[recorder->samplers.count - 1];
}

/* recorder.c. A note that is there already is not repeated. */
const char *pk_recorder_text(struct pmu_recorder *recorder, const char *format, ...) PK_PRINTF(2, 3);
void pk_recorder_add_note(struct pmu_recorder *recorder, const char *note);
#define pk_recorder_note(recorder, ...) \
    pk_recorder_add_note((recorder), pk_recorder_text((recorder), __VA_ARGS__))

/* offers.c: the event that one of a PMU's facts, such as "mem_load", names. False if it has none. */
bool pk_event_for_role(struct pmu_device *device, const char *role, struct pmu_event *event);
int pk_require_memory_events(struct pmu_machine *machine, struct pmu_error *error);
int pk_spec_for_accesses(struct pmu_recorder *recorder, const char **spec, struct pmu_error *error);

/* absence.c: why the machine cannot sample memory accesses. Returns PMU_ERR_NO_PMU. */
int pk_explain_absence(struct pmu_machine *machine, struct pmu_error *error);

/* attrs.c */
int pk_choose_samplers(struct pmu_recorder *recorder, struct pmu_error *error);
void pk_limit_privilege(struct pmu_recorder *recorder, struct pk_sampler *sampler, bool is_user);
void pk_set_physical(struct pk_sampler *sampler, bool is_on);

/* open.c */
int pk_open_samplers(struct pmu_recorder *recorder, struct pmu_error *error);
void pk_close_samplers(struct pmu_recorder *recorder);

/* rings.c */
int pk_map_rings(struct pmu_recorder *recorder, struct pmu_error *error);
void pk_unmap_rings(struct pmu_recorder *recorder);
void pk_drain_rings(struct pmu_recorder *recorder);
void pk_write_last_losses(struct pmu_recorder *recorder);

/* existing.c: records for the kernel, tasks and mappings that were there before the recording. */
void pk_write_existing(struct pmu_recorder *recorder);

/* spe_info.c */
int pk_write_trace_info(struct pmu_recorder *recorder, struct pmu_error *error);

/* writer.c. A write that fails is kept for pk_check_file. */
int pk_start_file(struct pmu_recorder *recorder, const char *path, struct pmu_error *error);
void pk_write(struct pmu_recorder *recorder, const void *bytes, size_t size);
void pk_write_zeros(struct pmu_recorder *recorder, size_t count);
void pk_write_at(struct pmu_recorder *recorder, uint64_t offset, const void *bytes, size_t size);
void pk_write_attr(struct pmu_recorder *recorder, const struct pk_sampler *sampler);
uint32_t pk_written_attr_size(const struct pmu_recorder *recorder);
int pk_check_file(struct pmu_recorder *recorder, struct pmu_error *error);
int pk_finish_file(struct pmu_recorder *recorder, struct pmu_error *error);

/* Writes a record as the tracker would have before all others: `body`, then `name` unless it is NULL. */
void pk_write_record(struct pmu_recorder *recorder, uint32_t type, uint16_t misc, const void *body,
                     size_t size, const char *name);

/* features.c */
void pk_write_features(struct pmu_recorder *recorder);

#endif
