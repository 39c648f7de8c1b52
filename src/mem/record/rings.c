/* The kernel's rings: for each CPU one of records, and with SPE one of trace. */
#include "mem/record/recorder.h"

#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    LEAST_USUAL_RING = 512 << 10,
    MOST_USUAL_RING = 4 << 20,
    USUAL_TOTAL = 128 << 20,
    LARGEST_RING = 1 << 30,
    TRACE_TO_RECORDS = 4, /* beside a trace there are few records */
    WAKEUPS_AT_ONCE = 256,
    TRACE_ALIGN = 8,
};

/* ---- Mapping ---- */

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t round_up_pages(size_t size, size_t least_pages)
{
    size_t rounded = least_pages * page_size();
    while (rounded < size)
        rounded *= 2;
    return rounded;
}

static size_t owner_of(const struct pmu_recorder *recorder, const struct pk_ring *ring)
{
    size_t index = 0;
    while (ring->tracer && &recorder->samplers.items[ring->descriptors.items[index].sampler] != ring->tracer)
        index++;
    return index;
}

/* The mappings are writable so that the kernel stops at our tail, and does not overwrite. */
static bool map_ring(const struct pmu_recorder *recorder, struct pk_ring *ring, size_t usual)
{
    const struct pmu_recorder_options *options = &recorder->options;
    int fd = ring->descriptors.items[owner_of(recorder, ring)].fd;
    size_t usual_data = ring->tracer ? usual / TRACE_TO_RECORDS : usual;
    ring->data_size = round_up_pages(options->ring_size ? options->ring_size : usual_data, 1);
    char *start = mmap(NULL, page_size() + ring->data_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (start == MAP_FAILED)
        return false;
    ring->control = (struct perf_event_mmap_page *)(void *)start;
    ring->data = start + page_size();
    if (!ring->tracer)
        return true;
    ring->trace_size = round_up_pages(options->trace_ring_size ? options->trace_ring_size : usual, 2);
    ring->control->aux_offset = page_size() + ring->data_size;
    ring->control->aux_size = ring->trace_size;
    start = mmap(NULL, ring->trace_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                 (off_t)ring->control->aux_offset);
    ring->trace = start == MAP_FAILED ? NULL : start;
    return ring->trace != NULL;
}

void pk_unmap_rings(struct pmu_recorder *recorder)
{
    for (size_t i = 0; i < recorder->ring_count; i++) {
        struct pk_ring *ring = &recorder->rings[i];
        if (ring->trace)
            munmap((void *)ring->trace, ring->trace_size);
        if (ring->control)
            munmap(ring->control, page_size() + ring->data_size);
        ring->control = NULL;
        ring->data = ring->trace = NULL;
    }
}

/* Returns 0 or errno. */
static int map_all(struct pmu_recorder *recorder, size_t usual)
{
    PK_FOR_EACH_RING(ring, recorder) {
        if (map_ring(recorder, ring, usual))
            continue;
        int number = errno;
        pk_unmap_rings(recorder);
        return number;
    }
    return 0;
}

/* Any of a ring's descriptors is woken with it, but only until its tasks have ended, so each task's is
 * watched. */
static int connect_ring(struct pmu_recorder *recorder, const struct pk_ring *ring, struct pmu_error *error)
{
    int owner = ring->descriptors.items[owner_of(recorder, ring)].fd;
    for (size_t i = 0; i < ring->descriptors.count; i++) {
        const struct pk_descriptor *descriptor = &ring->descriptors.items[i];
        struct epoll_event once = {.events = EPOLLIN | EPOLLET};
        if (descriptor->fd != owner && ioctl(descriptor->fd, PERF_EVENT_IOC_SET_OUTPUT, owner) != 0)
            return pk_fail_errno(error, "cannot share the ring of CPU %d", ring->cpu);
        if (&recorder->samplers.items[descriptor->sampler] == pk_tracker(recorder) &&
            epoll_ctl(recorder->wakeups, EPOLL_CTL_ADD, descriptor->fd, &once) != 0)
            return pk_fail_errno(error, "cannot watch the ring of CPU %d", ring->cpu);
    }
    return 0;
}

int pk_map_rings(struct pmu_recorder *recorder, struct pmu_error *error)
{
    if (recorder->options.ring_size > LARGEST_RING || recorder->options.trace_ring_size > LARGEST_RING)
        return pk_fail(error, PMU_ERR_LIMIT, "a ring can have at most %d MiB", LARGEST_RING >> 20);
    size_t usual = MOST_USUAL_RING;
    while (usual > LEAST_USUAL_RING && usual > USUAL_TOTAL / recorder->ring_count)
        usual /= 2;
    /* What may be locked depends on the user's other recordings too, so only trying tells. */
    int number;
    while (((number = map_all(recorder, usual)) == EPERM || number == ENOMEM) && usual > page_size())
        usual /= 2;
    if (number == EPERM) {
        pk_error_set(error, PMU_ERR_PERMISSION, "the rings need more locked memory than this user has left");
        pk_error_hint(error, "ask for smaller rings, or raise `ulimit -l` or kernel.perf_event_mlock_kb");
        return PMU_ERR_PERMISSION;
    }
    errno = number;
    if (number != 0 || (recorder->wakeups = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return pk_fail_errno(error, "cannot set up the rings");
    PK_FOR_EACH_RING(ring, recorder)
        PK_TRY(connect_ring(recorder, ring, error));
    return 0;
}

/* ---- Draining ---- */

/* A 32-bit kernel's positions wrap at 32 bits. */
static size_t distance(uint64_t from, uint64_t to)
{
    int32_t difference = (int32_t)(uint32_t)(to - from);
    return difference > 0 ? (size_t)difference : 0;
}

static void write_span(struct pmu_recorder *recorder, const char *ring, size_t ring_size, uint64_t from,
                       size_t size)
{
    size_t start = (size_t)from & (ring_size - 1), before_end = MIN(size, ring_size - start);
    pk_write(recorder, ring + start, before_end);
    pk_write(recorder, ring, size - before_end);
}

/* Records are aligned to words, so a word never wraps. */
static const void *word_at(const struct pk_ring *ring, uint64_t record, size_t index)
{
    return ring->data + ((size_t)(record + index * sizeof(uint64_t)) & (ring->data_size - 1));
}

static uint64_t field_at(const struct pk_ring *ring, uint64_t record, size_t index)
{
    return *(const uint64_t *)word_at(ring, record, 1 + index);
}

static void write_records(struct pmu_recorder *recorder, struct pk_ring *ring, uint64_t end)
{
    write_span(recorder, ring->data, ring->data_size, ring->data_tail, distance(ring->data_tail, end));
    ring->data_tail = end;
}

static void write_trace(struct pmu_recorder *recorder, struct pk_ring *ring, uint64_t end)
{
    size_t size = distance(ring->trace_tail, end);
    if (!ring->trace || size == 0)
        return;
    const struct pk_perf_auxtrace record = {
        .header = {.type = PK_RECORD_AUXTRACE, .size = sizeof record},
        .size = roundup(size, TRACE_ALIGN),
        .offset = ring->trace_tail,
        .reference = recorder->writer.traces.count,
        .ring = (uint32_t)(ring - recorder->rings),
        .tid = -1,
        .cpu = ring->cpu,
    };
    recorder->is_out_of_memory |= !pk_push(
        &recorder->writer.traces, (struct pk_perf_section){recorder->writer.position, sizeof record});
    pk_write(recorder, &record, sizeof record);
    write_span(recorder, ring->trace, ring->trace_size, ring->trace_tail, size);
    pk_write_zeros(recorder, (size_t)record.size - size);
    recorder->totals.trace_bytes += size;
    ring->trace_tail = end;
}

static void take_trace_notice(struct pmu_recorder *recorder, struct pk_ring *ring, uint64_t record)
{
    uint64_t end = field_at(ring, record, 0) + field_at(ring, record, 1), flags = field_at(ring, record, 2);
    recorder->totals.truncated_buffers += (flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL)) != 0;
    recorder->totals.collided_buffers += (flags & PERF_AUX_FLAG_COLLISION) != 0;
    /* The last SPE record is cut. Ending the piece there keeps a reader from joining it to the next. */
    if (flags & PERF_AUX_FLAG_PARTIAL) {
        write_records(recorder, ring, record);
        write_trace(recorder, ring, end);
    }
}

static void drain_records(struct pmu_recorder *recorder, struct pk_ring *ring)
{
    struct pmu_recorder_totals *totals = &recorder->totals;
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t record = ring->data_tail; distance(record, head);) {
        const struct perf_event_header *header = word_at(ring, record, 0);
        if (header->type == PERF_RECORD_SAMPLE) {
            totals->samples++;
        } else if (header->type == PERF_RECORD_AUX) {
            take_trace_notice(recorder, ring, record);
        } else if (header->type == PERF_RECORD_LOST) {
            ring->reported_lost += field_at(ring, record, 1);
            totals->lost_records += field_at(ring, record, 1);
        } else if (header->type == PERF_RECORD_LOST_SAMPLES) {
            totals->lost_samples += field_at(ring, record, 0);
        } else if (header->type == PERF_RECORD_THROTTLE) {
            totals->throttles++;
        }
        record += MAX(header->size, sizeof *header);
    }
    write_records(recorder, ring, head);
    __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
}

/* The kernel disables an event whose trace ring is full, and does not always say so. */
static void restart_tracer(const struct pmu_recorder *recorder, const struct pk_ring *ring)
{
    for (size_t i = 0; i < ring->descriptors.count; i++)
        if (recorder->samplers.items[ring->descriptors.items[i].sampler].is_trace)
            ioctl(ring->descriptors.items[i].fd, PERF_EVENT_IOC_ENABLE, 0);
}

static void drain_ring(struct pmu_recorder *recorder, struct pk_ring *ring)
{
    /* Read first, so that the records about this much of the trace are all in their ring. */
    uint64_t trace_head = ring->trace ? __atomic_load_n(&ring->control->aux_head, __ATOMIC_ACQUIRE) : 0;
    uint64_t trace_tail = ring->trace_tail;
    drain_records(recorder, ring);
    if (!ring->trace)
        return;
    write_trace(recorder, ring, trace_head);
    __atomic_store_n(&ring->control->aux_tail, ring->trace_tail, __ATOMIC_RELEASE);
    /* Disabling is deferred, so it may come only after the drain that made room. A wake-up follows it. */
    bool has_trace = ring->trace_tail != trace_tail;
    if (recorder->is_sampling && (has_trace || ring->had_trace))
        restart_tracer(recorder, ring);
    ring->had_trace = has_trace;
}

void pk_drain_rings(struct pmu_recorder *recorder)
{
    struct epoll_event wakeups[WAKEUPS_AT_ONCE];
    while (epoll_wait(recorder->wakeups, wakeups, WAKEUPS_AT_ONCE, 0) == WAKEUPS_AT_ONCE)
        continue;
    uint64_t before = recorder->writer.position;
    PK_FOR_EACH_RING(ring, recorder)
        drain_ring(recorder, ring);
    /* Readers sort by time within two such rounds. */
    const struct perf_event_header round = {.type = PK_RECORD_FINISHED_ROUND, .size = sizeof round};
    if (recorder->writer.position != before)
        pk_write(recorder, &round, sizeof round);
}

/* The kernel reports a loss only ahead of the next record that fits, and there may have been none. */
void pk_write_last_losses(struct pmu_recorder *recorder)
{
    const struct pk_sampler *tracker = pk_tracker(recorder);
    uint64_t unreported = 0;
    if (!(tracker->event.attr.perf.read_format & PK_FORMAT_LOST))
        return;
    PK_FOR_EACH_RING(ring, recorder) {
        uint64_t lost = 0;
        for (size_t i = 0; i < ring->descriptors.count; i++) {
            struct {
                uint64_t count, id, lost;
            } reading;
            if (read(ring->descriptors.items[i].fd, &reading, sizeof reading) == sizeof reading)
                lost += reading.lost;
        }
        unreported += lost - MIN(lost, ring->reported_lost);
    }
    const uint64_t id_and_count[] = {tracker->ids.items[0], unreported};
    if (unreported)
        pk_write_record(recorder, PERF_RECORD_LOST, 0, id_and_count, sizeof id_and_count, NULL);
    recorder->totals.lost_records += unreported;
}
