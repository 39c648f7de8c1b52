/* The kernel's records other than samples: threads, mappings, context switches and losses. */
#include "mem/file.h"
#include "mem/recording.h"

#include <sys/mman.h>

#define MISC_LOST_TO_FILTER (1U << 15) /* a BPF filter dropped the samples on purpose */

/* When and where a record was written, from the ids at its end. */
struct stamp {
    uint64_t time;
    struct pk_task task;
    int32_t cpu;
};

static struct stamp read_stamp(const struct pk_metadata *metadata, const struct pk_record *record)
{
    struct stamp stamp = {0, {-1, -1}, -1};
    const struct pk_recorded_event *event = pk_event_of_record(metadata, record);
    if (!event || !event->has_sample_id_all)
        return stamp;
    uint64_t type = event->sample_type & (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                                          PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
    struct pk_bytes ids = record->body;
    if (!pk_take(&ids, ids.left - 8 * (size_t)__builtin_popcountll(type), 1))
        return stamp;
    if (type & PERF_SAMPLE_TID) {
        stamp.task.pid = (int32_t)pk_take32(&ids);
        stamp.task.tid = (int32_t)pk_take32(&ids);
    }
    if (type & PERF_SAMPLE_TIME)
        stamp.time = pk_take64(&ids);
    if (stamp.time >= PK_NO_TIME)
        stamp.time = 0;
    pk_take(&ids, (uint64_t)__builtin_popcountll(type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)), 8);
    if (type & PERF_SAMPLE_CPU)
        stamp.cpu = (int32_t)pk_take32(&ids);
    return stamp;
}

static struct pk_task take_task(struct pk_bytes *body)
{
    struct pk_task task = {.pid = (int32_t)pk_take32(body)};
    task.tid = (int32_t)pk_take32(body);
    return task;
}

/* What MMAP2 has beyond MMAP. */
static void take_identity(struct pk_bytes *body, uint16_t misc, struct pk_mapping *mapping,
                          struct pk_build_id *id)
{
    struct pk_bytes identity = pk_take_part(body, 24);
    mapping->is_executable = pk_take32(body) & PROT_EXEC;
    bool is_shared = pk_take32(body) & MAP_SHARED;
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        const uint8_t *size = pk_take(&identity, 4, 1);
        pk_take_copy(&identity, id->bytes, sizeof id->bytes);
        id->size = size && *size <= sizeof id->bytes ? *size : 0;
        return;
    }
    uint64_t device = pk_take64(&identity);
    uint64_t inode = pk_take64(&identity);
    /* The top bit sets it apart from a pid. */
    if (is_shared && inode)
        mapping->shared_id = pk_mix(pk_mix(device) + inode) | UINT64_C(1) << 63;
}

static bool take_mapping(struct pmu_mem_recording *recording, const struct pk_record *record, uint64_t time)
{
    struct pk_bytes body = record->body;
    struct pk_change change = {.kind = PK_CHANGE_MAP, .time = time, .task = take_task(&body)};
    struct pk_mapping mapping = {.start = pk_take64(&body)};
    if (__builtin_add_overflow(mapping.start, pk_take64(&body), &mapping.end))
        mapping.end = UINT64_MAX;
    mapping.offset = pk_take64(&body);
    mapping.is_executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
    struct pk_build_id id = {0};
    if (record->type == PERF_RECORD_MMAP2)
        take_identity(&body, record->misc, &mapping, &id);
    recording->summary.damaged_records += body.is_short;
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (body.is_short || mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
        return true;
    bool is_kernel = mode == PERF_RECORD_MISC_KERNEL;
    if (is_kernel)
        change.task.pid = PK_KERNEL_PID;
    if (!pk_name_mapping(recording, &mapping, pk_bytes_text(body), &id, is_kernel))
        return false;
    if (mapping.start >= mapping.end)
        return true;
    struct pk_mapping *kept = pk_arena_new(&recording->timeline.arena, struct pk_mapping, 1);
    if (!kept)
        return false;
    *kept = mapping;
    change.mapping = kept;
    return pk_timeline_add(&recording->timeline, change);
}

static bool take_name(struct pmu_mem_recording *recording, const struct pk_record *record, uint64_t time)
{
    struct pk_bytes body = record->body;
    struct pk_change change = {.time = time, .task = take_task(&body)};
    change.kind = record->misc & PERF_RECORD_MISC_COMM_EXEC ? PK_CHANGE_EXEC : PK_CHANGE_NAME;
    change.name = pk_intern(recording, pk_bytes_text(body));
    return change.name && (body.is_short || pk_timeline_add(&recording->timeline, change));
}

static bool take_fork(struct pmu_mem_recording *recording, const struct pk_record *record, uint64_t time)
{
    struct pk_bytes body = record->body;
    /* perf makes up a fork for each task that was there before the recording. */
    struct pk_change change = {
        .kind = record->misc & PERF_RECORD_MISC_FORK_EXEC ? PK_CHANGE_EXISTING : PK_CHANGE_FORK,
        .time = time,
    };
    change.task.pid = (int32_t)pk_take32(&body);
    change.parent.pid = (int32_t)pk_take32(&body);
    change.task.tid = (int32_t)pk_take32(&body);
    change.parent.tid = (int32_t)pk_take32(&body);
    return body.is_short || pk_timeline_add(&recording->timeline, change);
}

/* Only an SPE record can lack its thread, so only then are switches kept. */
static bool take_switch(struct pmu_mem_recording *recording, const struct pk_record *record,
                        struct stamp stamp)
{
    struct pk_bytes body = record->body;
    struct pk_task other = record->type == PERF_RECORD_SWITCH ? stamp.task : take_task(&body);
    if (!recording->metadata.has_spe || stamp.cpu < 0 || body.is_short)
        return true;
    if (record->type == PERF_RECORD_ITRACE_START)
        return pk_timeline_switch(&recording->timeline, stamp.cpu, stamp.time, other, other);
    if (record->misc & PERF_RECORD_MISC_SWITCH_OUT)
        return pk_timeline_switch(&recording->timeline, stamp.cpu, stamp.time, stamp.task, other);
    return pk_timeline_switch(&recording->timeline, stamp.cpu, stamp.time, other, stamp.task);
}

static void count_losses(struct pmu_mem_summary *summary, const struct pk_record *record)
{
    struct pk_bytes body = record->body;
    if (record->type == PERF_RECORD_LOST) {
        pk_take64(&body);
        summary->lost_records += pk_take64(&body);
    } else if (record->type == PERF_RECORD_LOST_SAMPLES && !(record->misc & MISC_LOST_TO_FILTER)) {
        summary->lost_samples += pk_take64(&body);
    } else if (record->type == PERF_RECORD_AUX) {
        pk_take(&body, 2, sizeof(uint64_t));
        uint64_t flags = pk_take64(&body);
        summary->truncated_buffers += (flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL)) != 0;
        summary->collided_buffers += (flags & PERF_AUX_FLAG_COLLISION) != 0;
    }
}

bool pk_take_sideband(struct pmu_mem_recording *recording, const struct pk_record *record,
                      bool wants_timeline)
{
    count_losses(&recording->summary, record);
    if (!wants_timeline)
        return true;
    struct stamp stamp = read_stamp(&recording->metadata, record);
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return take_mapping(recording, record, stamp.time);
    case PERF_RECORD_COMM:
        return take_name(recording, record, stamp.time);
    case PERF_RECORD_FORK:
        return take_fork(recording, record, stamp.time);
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
    case PERF_RECORD_ITRACE_START:
        return take_switch(recording, record, stamp);
    default:
        return true;
    }
}
