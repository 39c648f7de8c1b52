#include "kernel.h"

#include <assert.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ROOM = 32 << 20,
    RECORD_SIZE = 37,
    FIRST_ID = 500
};

struct kernel kernel;
static uint64_t now = 1000;

static bool is_spe(const struct perf_event_attr *attr)
{
    return attr->type == KERNEL_SPE_TYPE || attr->type == KERNEL_SPE_TYPE + 1;
}

static struct kernel_event *event_with_fd(int fd)
{
    for (size_t i = kernel.event_count; i--;)
        if (kernel.events[i].fd == fd)
            return &kernel.events[i];
    return NULL;
}

const struct kernel_event *kernel_find(int cpu, uint32_t type, uint64_t config)
{
    for (const struct kernel_event *event = kernel.events; event < kernel.events + kernel.event_count;
         event++)
        if (event->cpu == cpu && event->attr.type == type &&
            (config == UINT64_MAX || event->attr.config == config))
            return event;
    return NULL;
}

/* ---- System calls ---- */

static int refusal(const struct perf_event_attr *attr, int cpu, int group_fd)
{
    const struct kernel_event *leader = event_with_fd(group_fd);
    if (kernel.is_old &&
        (attr->read_format >> 4 || attr->build_id || attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT))
        return EINVAL;
    if (kernel.is_unprivileged && (!attr->exclude_kernel || attr->sample_type & PERF_SAMPLE_PHYS_ADDR ||
                                   (is_spe(attr) && attr->config & 2)))
        return EACCES;
    if (is_spe(attr) && attr->type != KERNEL_SPE_TYPE + (unsigned)(cpu >= 2))
        return ENOENT;
    if (is_spe(attr) && attr->freq)
        return EINVAL;
    if (attr->type == KERNEL_IBS_TYPE &&
        (attr->exclude_guest || (attr->exclude_kernel && !(attr->config2 & 1))))
        return EINVAL;
    if (attr->precise_ip > kernel.max_precise)
        return EOPNOTSUPP;
    if (attr->type == PERF_TYPE_RAW && attr->config == 0x1cd && !(leader && leader->attr.config == 0x8203))
        return ENODATA;
    return 0;
}

int __wrap_pmu_event_open(struct pmu_machine *machine, const struct pmu_event *event, pid_t pid, int cpu,
                          int group_fd, unsigned long flags, struct pmu_error *error);
int __wrap_ioctl(int fd, unsigned long request, ...);
int __wrap_epoll_ctl(int set, int operation, int fd, struct epoll_event *event);

int __wrap_pmu_event_open(struct pmu_machine *machine, const struct pmu_event *event, pid_t pid, int cpu,
                          int group_fd, unsigned long flags, struct pmu_error *error)
{
    (void)machine, (void)pid, (void)flags;
    int number = refusal(&event->attr.perf, cpu, group_fd);
    if (number && error)
        snprintf(error->message, sizeof error->message, "%s: %s", event->label, strerror(number));
    errno = number;
    if (number)
        return PMU_ERR_SYSTEM;

    int fd = memfd_create("ring", MFD_CLOEXEC);
    struct perf_event_mmap_page page = {.cap_user_time_zero = 1, .time_mult = 2, .time_shift = 0};
    if (pwrite(fd, &page, sizeof page, 0) != sizeof page || ftruncate(fd, ROOM) != 0)
        return PMU_ERR_SYSTEM;
    assert(kernel.event_count < sizeof kernel.events / sizeof *kernel.events);
    kernel.events[kernel.event_count++] = (struct kernel_event){
        event->attr.perf, fd, cpu,
        group_fd,         fd, !event->attr.perf.disabled || event->attr.perf.enable_on_exec};
    return fd;
}

int __wrap_ioctl(int fd, unsigned long request, ...)
{
    struct kernel_event *event = event_with_fd(fd);
    va_list arguments;
    va_start(arguments, request);
    if (request == PERF_EVENT_IOC_ID)
        *va_arg(arguments, uint64_t *) = FIRST_ID + (uint64_t)(event - kernel.events);
    else if (request == PERF_EVENT_IOC_SET_OUTPUT)
        event->output = va_arg(arguments, int);
    else
        event->is_enabled = request == PERF_EVENT_IOC_ENABLE;
    va_end(arguments);
    errno = EINVAL;
    return event_with_fd(event->output)->cpu == event->cpu ? 0 : -1;
}

int __wrap_epoll_ctl(int set, int operation, int fd, struct epoll_event *event)
{
    (void)set, (void)operation, (void)fd, (void)event;
    return 0;
}

/* ---- Rings ---- */

static struct perf_event_mmap_page *map(const struct kernel_event *event)
{
    return mmap(NULL, ROOM, PROT_READ | PROT_WRITE, MAP_SHARED, event->output, 0);
}

static struct kernel_event *tracer(int cpu)
{
    return (struct kernel_event *)kernel_find(cpu, KERNEL_SPE_TYPE + (cpu >= 2), UINT64_MAX);
}

static void put(char *ring, uint64_t ring_size, __u64 *head, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        memcpy(ring + (*head)++ % ring_size, (const char *)bytes + i, 1);
}

static void report(const struct kernel_event *event, int tid, uint32_t type, uint16_t misc, const void *body,
                   size_t size)
{
    struct perf_event_mmap_page *page = map(event);
    size_t page_size = (size_t)getpagesize(), ring_size = page->aux_offset - page_size;
    const struct {
        int32_t pid, tid;
        uint64_t time;
        uint32_t cpu, reserved;
        uint64_t id;
    } stamp = {KERNEL_PID,           tid, 2 * now++,
               (uint32_t)event->cpu, 0,   FIRST_ID + (uint64_t)(event - kernel.events)};
    const struct perf_event_header header = {type, misc, (uint16_t)(sizeof header + size + sizeof stamp)};
    assert(page->data_head + header.size - page->data_tail <= ring_size);
    put((char *)page + page_size, ring_size, &page->data_head, &header, sizeof header);
    put((char *)page + page_size, ring_size, &page->data_head, body, size);
    put((char *)page + page_size, ring_size, &page->data_head, &stamp, sizeof stamp);
    munmap(page, ROOM);
}

void kernel_exec(int cpu, const char *name)
{
    const struct kernel_event *tracker = kernel_find(cpu, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    struct {
        int32_t pid, tid;
        char name[16];
    } comm = {KERNEL_PID, KERNEL_PID, ""};
    struct {
        int32_t pid, tid;
        uint64_t start, size, offset;
        char path[24];
    } mapping = {KERNEL_PID, KERNEL_PID, KERNEL_TEXT, 0x1000, 0, ""};
    snprintf(comm.name, sizeof comm.name, "%s", name);
    snprintf(mapping.path, sizeof mapping.path, "/scripted/%s", name);
    assert(tracker->attr.comm && tracker->attr.mmap);
    report(tracker, KERNEL_PID, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, &comm, sizeof comm);
    report(tracker, KERNEL_PID, PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, &mapping, sizeof mapping);
}

void kernel_resume(int cpu, int tid)
{
    const struct kernel_event *tracker = kernel_find(cpu, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    assert(tracker->attr.context_switch);
    report(tracker, tid, PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, NULL, 0);
    report(tracker, tid, PERF_RECORD_SWITCH, 0, NULL, 0);
}

static uint8_t *packet(uint8_t *at, uint8_t header, uint64_t value)
{
    *at++ = header;
    for (int i = 0; i < 1 << (header >> 4 & 3); i++)
        *at++ = (uint8_t)(value >> 8 * i);
    return at;
}

static void make_load(uint8_t *at, uint64_t address)
{
    at = packet(at, 0xb0, UINT64_C(1) << 63 | (KERNEL_TEXT + 0x10));
    at = packet(at, 0x49, 0);    /* a load */
    at = packet(at, 0x52, 0x1e); /* retired, and missed in L1 */
    at = packet(at, 0x98, 40);
    at = packet(at, 0xb2, address);
    at = packet(at, 0x43, 8);
    packet(at, 0x71, now++);
}

/* As the driver does, it pads to the ring's end and so never wraps inside a record. */
static bool put_trace(struct perf_event_mmap_page *page, const uint8_t *bytes, size_t size)
{
    static const uint8_t padding[RECORD_SIZE];
    size_t to_end = page->aux_size - page->aux_head % page->aux_size, skipped = to_end < size ? to_end : 0;
    if (page->aux_head + skipped + size - page->aux_tail >= page->aux_size)
        return false;
    put((char *)page + page->aux_offset, page->aux_size, &page->aux_head, padding, skipped);
    put((char *)page + page->aux_offset, page->aux_size, &page->aux_head, bytes, size);
    return true;
}

static size_t trace(int cpu, uint64_t address, size_t count, uint64_t flags)
{
    struct kernel_event *event = tracer(cpu);
    if (!event->is_enabled)
        return 0;
    struct perf_event_mmap_page *page = map(event);
    uint64_t start = page->aux_head;
    uint8_t record[RECORD_SIZE];
    size_t done = 0;
    for (; done < count; done++) {
        make_load(record, address + 8 * done);
        if (!put_trace(page, record, flags & PERF_AUX_FLAG_PARTIAL ? 21 : sizeof record))
            break;
    }
    flags |= done < count ? PERF_AUX_FLAG_TRUNCATED : 0;
    event->is_enabled = !(flags & PERF_AUX_FLAG_TRUNCATED);
    const uint64_t notice[] = {start, page->aux_head - start, flags};
    munmap(page, ROOM);
    report(event, KERNEL_PID, PERF_RECORD_AUX, 0, notice, sizeof notice);
    return done;
}

size_t kernel_trace_loads(int cpu, uint64_t address, size_t count)
{
    return trace(cpu, address, count, 0);
}

void kernel_cut_trace(int cpu)
{
    trace(cpu, 0xdead, 1, PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL);
}

void kernel_collide(int cpu)
{
    trace(cpu, 0, 0, PERF_AUX_FLAG_COLLISION);
}

void kernel_enable_trace(int cpu)
{
    tracer(cpu)->is_enabled = true;
}
