/* What a recording says about its events and its machine, whether in a file's header or in a pipe's records.
 */
#ifndef PK_MEM_METADATA_H
#define PK_MEM_METADATA_H

#include "base/memory.h"
#include "mem/bytes.h"
#include "mem/format.h"
#include "mem/map.h"
#include "mem/origin.h"

#define PK_MOST_RECORDED_EVENTS UINT16_MAX

/* The parts of a perf_event_attr that reading needs. */
struct pk_recorded_event {
    const char *name;
    uint32_t type;
    uint64_t config, config1, config2, config3;
    uint64_t sample_type, read_format, branch_sample_type, user_registers, interrupt_registers;
    bool has_sample_id_all;
};

struct pk_build_id {
    uint8_t bytes[PK_BUILD_ID_MAX];
    uint8_t size; /* 0 if there is none. An old perf pads shorter ones with zeros. */
};

struct pk_clock {
    uint64_t shift, mult, zero, cycles, mask; /* mult is 0 if the ticks cannot be converted */
};

static inline uint64_t pk_clock_time(const struct pk_clock *clock, uint64_t ticks)
{
    ticks = clock->cycles + ((ticks - clock->cycles) & clock->mask);
    uint64_t rest = ticks & ((UINT64_C(1) << clock->shift) - 1);
    return clock->zero + (ticks >> clock->shift) * clock->mult + (rest * clock->mult >> clock->shift);
}

struct pk_metadata {
    bool is_big_endian;
    PK_VECTOR(struct pk_recorded_event) events;
    struct pk_map event_ids, build_ids;
    const char *architecture, *release, *cpu_id; /* or NULL */
    uint32_t line_size;                          /* or 0 */
    struct pk_clock clock;

    bool has_spe;
    uint64_t spe_type;    /* of the first SPE PMU */
    uint64_t common_midr; /* if every CPU has the same; else 0 */
    struct pk_map spe_cpus, spe_cores;
    uint32_t chosen_midr; /* by the user, for all CPUs */
    bool used_events_for_levels;
};

void pk_metadata_init(struct pk_metadata *metadata);
void pk_metadata_free(struct pk_metadata *metadata);

/* For reading a pipe's records again. */
void pk_metadata_forget_events(struct pk_metadata *metadata);

/* `ids` holds the 64-bit ids that the event's samples carry. */
int pk_add_recorded_event(struct pmu_mem_recording *recording, struct pk_bytes attr, struct pk_bytes ids,
                          struct pmu_error *error);

/* What is damaged or of no use is passed over. */
int pk_take_feature(struct pmu_mem_recording *recording, uint64_t feature, struct pk_bytes bytes,
                    struct pmu_error *error);
bool pk_is_useful_feature(uint64_t feature);

/* Takes any of perf's own records that is metadata. */
int pk_take_metadata(struct pmu_mem_recording *recording, const struct pk_record *record,
                     struct pmu_error *error);

/* The event that a sample, or the ids at the end of another record, belong to. NULL if there is none. */
const struct pk_recorded_event *pk_event_of_record(const struct pk_metadata *metadata,
                                                   const struct pk_record *record);

/* `path` is interned. NULL if the recording has none for it. */
const struct pk_build_id *pk_recorded_build_id(const struct pk_metadata *metadata, const char *path);

/* How to read the trace of a CPU, or with -1 of a thread, and which event it belongs to. */
int pk_spe_core_of_cpu(struct pk_metadata *metadata, int32_t cpu, const struct pk_spe_core **core,
                       uint16_t *event, struct pmu_error *error);

#endif
