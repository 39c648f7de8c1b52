/* What a reader needs to decode an SPE trace: the clock, and each CPU's kind of core. */
#include "base/text.h"
#include "count/diagnose.h"
#include "mem/record/recorder.h"

static uint64_t number_in(bool is_read, const char *text)
{
    uint64_t value;
    return is_read && pk_parse_number(pk_span_of(text), 0, &value) == 0 ? value : 0;
}

static uint64_t capability(struct pmu_device *device, const char *path)
{
    char text[32];
    return number_in(pmu_device_read(device, path, text, sizeof text), text);
}

static uint64_t midr_of(const struct pmu_machine *machine, int cpu)
{
    char path[96], text[32];
    snprintf(path, sizeof path, "sys/devices/system/cpu/cpu%d/regs/identification/midr_el1", cpu);
    return number_in(pmu_machine_read(machine, path, text, sizeof text), text);
}

/* The kernel changes the numbers under a sequence lock. */
static struct pk_perf_time_conv read_clock(const volatile struct perf_event_mmap_page *page)
{
    for (;;) {
        uint32_t sequence = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
        const struct pk_perf_time_conv clock = {
            .header = {.type = PK_RECORD_TIME_CONV, .size = sizeof clock},
            .shift = page->time_shift,
            .mult = page->time_mult,
            .zero = page->time_zero,
            .cycles = page->time_cycles,
            .mask = page->time_mask,
            .has_zero = page->cap_user_time_zero,
            .is_short = page->cap_user_time_short,
        };
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (sequence % 2 == 0 && page->lock == sequence)
            return clock;
    }
}

static void write_cpu(struct pmu_recorder *recorder, const struct pk_ring *ring)
{
    const struct pmu_event *event = &ring->tracer->event;
    const struct pk_spe_cpu_info info = {
        .magic = PK_SPE_CPU_MAGIC,
        .cpu = (uint64_t)ring->cpu,
        .parameter_count = (sizeof info - offsetof(struct pk_spe_cpu_info, midr)) / sizeof(uint64_t),
        .midr = midr_of(recorder->machine, ring->cpu),
        .pmu_type = event->attr.perf.type,
        .min_interval = capability(event->device, "caps/min_interval"),
        .event_filter = capability(event->device, "caps/event_filter"),
    };
    pk_write(recorder, &info, sizeof info);
}

int pk_write_trace_info(struct pmu_recorder *recorder, struct pmu_error *error)
{
    const struct pk_ring *first = NULL;
    struct pk_spe_info info = {.version = PK_SPE_INFO_VERSION, .words = sizeof info / sizeof(uint64_t)};
    PK_FOR_EACH_RING(ring, recorder) {
        first = first || !ring->tracer ? first : ring;
        info.cpu_count += ring->tracer != NULL;
    }
    if (!first)
        return 0;
    info.pmu_type = first->tracer->event.attr.perf.type;

    struct pk_perf_auxtrace_info record = {.header.type = PK_RECORD_AUXTRACE_INFO,
                                           .type = PK_AUXTRACE_ARM_SPE};
    size_t most_cpus = (UINT16_MAX - sizeof record - sizeof info) / sizeof(struct pk_spe_cpu_info);
    if (info.cpu_count > most_cpus)
        return pk_fail(error, PMU_ERR_LIMIT, "perf.data can hold the SPE traces of at most %zu CPUs",
                       most_cpus);
    record.header.size =
        (uint16_t)(sizeof record + sizeof info + info.cpu_count * sizeof(struct pk_spe_cpu_info));

    const struct pk_perf_time_conv clock = read_clock(first->control);
    if (clock.has_zero)
        pk_write(recorder, &clock, sizeof clock);
    else
        pk_recorder_note(recorder, "the kernel does not relate SPE's clock to its own, so samples may be put "
                                   "down to the wrong thread or mapping");
    pk_write(recorder, &record, sizeof record);
    pk_write(recorder, &info, sizeof info);
    PK_FOR_EACH_RING(ring, recorder)
        if (ring->tracer)
            write_cpu(recorder, ring);
    return 0;
}
