#include "mem/metadata.h"

#include "mem/recording.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#define MOST_KINDS_OF_CORE 64
#define SAMPLE_ID_ALL_BIT 18
#define UPDATE_NAME 2

struct event_id {
    uint64_t key[1];
    size_t event;
};

struct path_build_id {
    uint64_t key[1];
    struct pk_build_id id;
};

struct spe_cpu {
    uint64_t key[1];
    uint64_t midr, pmu_type;
};

struct spe_core {
    uint64_t key[1]; /* the MIDR, or 0 */
    struct pk_spe_core *core;
};

void pk_metadata_init(struct pk_metadata *metadata)
{
    *metadata = (struct pk_metadata){
        .event_ids = PK_MAP_OF(struct event_id),
        .build_ids = PK_MAP_OF(struct path_build_id),
        .spe_cpus = PK_MAP_OF(struct spe_cpu),
        .spe_cores = PK_MAP_OF(struct spe_core),
    };
}

void pk_metadata_forget_events(struct pk_metadata *metadata)
{
    metadata->events.count = 0;
    pk_map_free(&metadata->event_ids);
}

void pk_metadata_free(struct pk_metadata *metadata)
{
    for (size_t i = 0; i < metadata->spe_cores.count; i++)
        free(((struct spe_core *)pk_map_item(&metadata->spe_cores, i))->core);
    free(metadata->events.items);
    pk_map_free(&metadata->event_ids);
    pk_map_free(&metadata->build_ids);
    pk_map_free(&metadata->spe_cpus);
    pk_map_free(&metadata->spe_cores);
}

/* ---- Events ---- */

/* Fields that an older kernel's attr lacks are zero. */
static uint64_t word_at(struct pk_bytes bytes, size_t offset)
{
    pk_take(&bytes, offset, 1);
    return pk_take64(&bytes);
}

#define ATTR_WORD(attr, member) word_at((attr), offsetof(struct perf_event_attr, member))

/* A big-endian machine lays out bit fields from the top. */
static bool attr_flag(struct pk_bytes attr, unsigned bit)
{
    uint64_t flags = word_at(attr, offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t));
    return flags >> (attr.is_big_endian ? 63 - bit : bit) & 1;
}

int pk_add_recorded_event(struct pmu_mem_recording *recording, struct pk_bytes attr, struct pk_bytes ids,
                          struct pmu_error *error)
{
    struct pk_metadata *metadata = &recording->metadata;
    if (metadata->events.count == PK_MOST_RECORDED_EVENTS)
        return pk_fail(error, PMU_ERR_LIMIT, "%s has more than %d events", recording->inputs.items[0].name,
                       PK_MOST_RECORDED_EVENTS);
    struct pk_recorded_event event = {
        .config = ATTR_WORD(attr, config),
        .config1 = ATTR_WORD(attr, config1),
        .config2 = ATTR_WORD(attr, config2),
        .config3 = word_at(attr, 128),
        .sample_type = ATTR_WORD(attr, sample_type),
        .read_format = ATTR_WORD(attr, read_format),
        .branch_sample_type = ATTR_WORD(attr, branch_sample_type),
        .user_registers = ATTR_WORD(attr, sample_regs_user),
        .interrupt_registers = ATTR_WORD(attr, sample_regs_intr),
        .has_sample_id_all = attr_flag(attr, SAMPLE_ID_ALL_BIT),
    };
    event.type = pk_take32(&attr);
    event.name = pk_intern_format(recording, "type=%" PRIu32 ",config=%#" PRIx64, event.type, event.config);
    if (!event.name || !pk_push(&metadata->events, event))
        return pk_fail_memory(error);
    while (ids.left >= sizeof(uint64_t)) {
        struct event_id *id = pk_map_find_or_add(&metadata->event_ids, &(uint64_t){pk_take64(&ids)});
        if (!id)
            return pk_fail_memory(error);
        id->event = metadata->events.count - 1;
    }
    return 0;
}

static struct pk_recorded_event *event_with_id(const struct pk_metadata *metadata, uint64_t id)
{
    const struct event_id *found = pk_map_find(&metadata->event_ids, &id);
    return found ? &metadata->events.items[found->event] : NULL;
}

/* perf makes sure that the id is at the same place for all events. */
const struct pk_recorded_event *pk_event_of_record(const struct pk_metadata *metadata,
                                                   const struct pk_record *record)
{
    if (metadata->events.count == 0)
        return NULL;
    const struct pk_recorded_event *first = &metadata->events.items[0];
    uint64_t type = first->sample_type;
    if (metadata->events.count == 1 || !(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
        return first;
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    uint64_t between = is_sample ? PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR
                                 : PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    size_t distance = type & PERF_SAMPLE_IDENTIFIER ? 0 : 8 * (size_t)__builtin_popcountll(type & between);
    uint64_t id = word_at(record->body, is_sample ? distance : record->body.left - 8 - distance);
    const struct pk_recorded_event *event = event_with_id(metadata, id);
    /* Records that perf makes up have id 0 and the layout of the first event. */
    return event || (id && is_sample && metadata->event_ids.count) ? event : first;
}

static void name_event(struct pmu_mem_recording *recording, struct pk_recorded_event *event,
                       struct pk_span name)
{
    const char *interned = event && name.length ? pk_intern(recording, name) : NULL;
    if (interned)
        event->name = interned;
}

/* ---- Features ---- */

static struct pk_span take_string(struct pk_bytes *bytes)
{
    return pk_bytes_text(pk_take_part(bytes, pk_take32(bytes)));
}

static void take_event_names(struct pmu_mem_recording *recording, struct pk_bytes bytes)
{
    struct pk_metadata *metadata = &recording->metadata;
    uint32_t count = pk_take32(&bytes);
    uint32_t attr_size = pk_take32(&bytes);
    for (uint32_t i = 0; i < count && !bytes.is_short; i++) {
        pk_take(&bytes, attr_size, 1);
        uint64_t id_count = pk_take32(&bytes);
        struct pk_span name = take_string(&bytes);
        struct pk_bytes ids = pk_take_part(&bytes, id_count * sizeof(uint64_t));
        struct pk_recorded_event *event = event_with_id(metadata, pk_take64(&ids));
        name_event(recording, event || i >= metadata->events.count ? event : &metadata->events.items[i],
                   name);
    }
}

static int take_build_id(struct pmu_mem_recording *recording, const struct pk_record *record,
                         struct pmu_error *error)
{
    struct pk_bytes body = record->body;
    struct pk_build_id id = {0};
    pk_take32(&body);
    pk_take_copy(&body, id.bytes, sizeof id.bytes);
    const uint8_t *size = pk_take(&body, 4, 1);
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (!size || mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
        return 0;
    id.size = record->misc & PK_MISC_BUILD_ID_SIZE ? MIN(*size, PK_BUILD_ID_MAX) : PK_BUILD_ID_MAX;
    const char *path = pk_intern(recording, pk_bytes_text(body));
    struct path_build_id *entry =
        pk_map_find_or_add(&recording->metadata.build_ids, &(uint64_t){(uintptr_t)path});
    if (!entry)
        return pk_fail_memory(error);
    entry->id = id;
    return 0;
}

const struct pk_build_id *pk_recorded_build_id(const struct pk_metadata *metadata, const char *path)
{
    const struct path_build_id *entry = pk_map_find(&metadata->build_ids, &(uint64_t){(uintptr_t)path});
    return entry ? &entry->id : NULL;
}

bool pk_is_useful_feature(uint64_t feature)
{
    return feature == PK_FEATURE_BUILD_ID || feature == PK_FEATURE_OSRELEASE || feature == PK_FEATURE_ARCH ||
           feature == PK_FEATURE_CPUID || feature == PK_FEATURE_EVENT_DESC || feature == PK_FEATURE_LINE_SIZE;
}

int pk_take_feature(struct pmu_mem_recording *recording, uint64_t feature, struct pk_bytes bytes,
                    struct pmu_error *error)
{
    struct pk_metadata *metadata = &recording->metadata;
    switch (feature) {
    case PK_FEATURE_BUILD_ID:
        for (struct pk_record record; pk_take_record(&bytes, &record);)
            PK_TRY(take_build_id(recording, &record, error));
        break;
    case PK_FEATURE_OSRELEASE:
        metadata->release = pk_intern(recording, take_string(&bytes));
        break;
    case PK_FEATURE_ARCH:
        metadata->architecture = pk_intern(recording, take_string(&bytes));
        break;
    case PK_FEATURE_CPUID:
        metadata->cpu_id = pk_intern(recording, take_string(&bytes));
        break;
    case PK_FEATURE_EVENT_DESC:
        take_event_names(recording, bytes);
        break;
    case PK_FEATURE_LINE_SIZE:
        metadata->line_size = pk_take32(&bytes);
        break;
    default:
        break;
    }
    return 0;
}

/* ---- Arm SPE ---- */

static int take_trace_info(struct pk_metadata *metadata, struct pk_bytes body, struct pmu_error *error)
{
    if (pk_take32(&body) != PK_AUXTRACE_ARM_SPE)
        return 0;
    pk_take32(&body);
    metadata->has_spe = true;
    if (body.left == PK_SPE_INFO_V1_SIZE) {
        metadata->spe_type = pk_take64(&body);
        return 0;
    }
    metadata->spe_type = word_at(body, offsetof(struct pk_spe_info, pmu_type));
    uint64_t count = word_at(body, offsetof(struct pk_spe_info, cpu_count));
    pk_take(&body, word_at(body, offsetof(struct pk_spe_info, words)), sizeof(uint64_t));
    uint64_t size = count ? body.left / count : 0;
    for (uint64_t i = 0; i < count && size > offsetof(struct pk_spe_cpu_info, midr); i++) {
        struct pk_bytes info = pk_take_part(&body, size);
        uint64_t number = word_at(info, offsetof(struct pk_spe_cpu_info, cpu));
        struct spe_cpu *cpu = pk_map_find_or_add(&metadata->spe_cpus, &number);
        if (!cpu)
            return pk_fail_memory(error);
        cpu->midr = (uint32_t)word_at(info, offsetof(struct pk_spe_cpu_info, midr));
        cpu->pmu_type = word_at(info, offsetof(struct pk_spe_cpu_info, pmu_type));
        metadata->common_midr = i == 0 || metadata->common_midr == cpu->midr ? cpu->midr : 0;
    }
    return 0;
}

static int core_with_midr(struct pk_metadata *metadata, uint64_t midr, const struct pk_spe_core **core,
                          struct pmu_error *error)
{
    struct spe_core *known = pk_map_find_or_add(&metadata->spe_cores, &midr);
    if (!known)
        return pk_fail_memory(error);
    if (!known->core) {
        if (metadata->spe_cores.count > MOST_KINDS_OF_CORE)
            return pk_fail(error, PMU_ERR_LIMIT, "the trace is from more than %d kinds of core",
                           MOST_KINDS_OF_CORE);
        PK_TRY(pk_spe_core_new((uint32_t)midr, &known->core, error));
    }
    *core = known->core;
    return 0;
}

int pk_spe_core_of_cpu(struct pk_metadata *metadata, int32_t cpu, const struct pk_spe_core **core,
                       uint16_t *event, struct pmu_error *error)
{
    const struct spe_cpu *info = pk_map_find(&metadata->spe_cpus, &(uint64_t){(uint32_t)cpu});
    uint64_t midr = info ? info->midr : metadata->common_midr;
    if (metadata->spe_cpus.count == 0 && metadata->cpu_id &&
        pk_parse_number(pk_span_of(metadata->cpu_id), 0, &midr) != 0)
        midr = 0;
    PK_TRY(core_with_midr(metadata, metadata->chosen_midr ? metadata->chosen_midr : midr, core, error));
    metadata->used_events_for_levels |= !(*core)->has_sources;

    uint64_t type = info ? info->pmu_type : metadata->spe_type;
    size_t index = 0;
    while (index < metadata->events.count && metadata->events.items[index].type != type)
        index++;
    *event = index < metadata->events.count ? (uint16_t)index : 0;
    return 0;
}

static struct pk_clock read_clock(struct pk_bytes body)
{
    struct pk_clock clock = {.shift = pk_take64(&body), .mask = UINT64_MAX};
    clock.mult = pk_take64(&body);
    clock.zero = pk_take64(&body);
    uint64_t cycles = pk_take64(&body);
    uint64_t mask = pk_take64(&body);
    const uint8_t *has_zero_and_is_short = pk_take(&body, 2, 1);
    if (has_zero_and_is_short && has_zero_and_is_short[1]) {
        clock.cycles = cycles;
        clock.mask = mask;
    }
    return clock.shift < 64 ? clock : (struct pk_clock){0};
}

int pk_take_metadata(struct pmu_mem_recording *recording, const struct pk_record *record,
                     struct pmu_error *error)
{
    struct pk_metadata *metadata = &recording->metadata;
    struct pk_bytes body = record->body;
    switch (record->type) {
    case PK_RECORD_ATTR: {
        struct pk_bytes start = body;
        pk_take32(&start);
        uint32_t size = pk_take32(&start);
        struct pk_bytes attr = pk_take_part(&body, size ? size : PERF_ATTR_SIZE_VER0);
        return recording->is_pipe_format && !attr.is_short
                   ? pk_add_recorded_event(recording, attr, body, error)
                   : 0;
    }
    case PK_RECORD_EVENT_UPDATE:
        if (pk_take64(&body) == UPDATE_NAME) {
            struct pk_recorded_event *event = event_with_id(metadata, pk_take64(&body));
            name_event(recording, event, pk_bytes_text(body));
        }
        return 0;
    case PK_RECORD_FEATURE: {
        uint64_t feature = pk_take64(&body);
        return pk_take_feature(recording, feature, body, error);
    }
    case PK_RECORD_BUILD_ID:
        return take_build_id(recording, record, error);
    case PK_RECORD_AUXTRACE_INFO:
        return take_trace_info(metadata, body, error);
    case PK_RECORD_TIME_CONV:
        metadata->clock = read_clock(body);
        return 0;
    default:
        return 0;
    }
}
