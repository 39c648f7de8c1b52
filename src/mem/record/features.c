/* The sections after a file's records, which describe the machine and the events. */
#include "base/text.h"
#include "count/diagnose.h"
#include "mem/record/recorder.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/utsname.h>

enum {
    USUAL_LINE_SIZE = 64
};

static void write32(struct pmu_recorder *recorder, size_t value)
{
    pk_write(recorder, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

static void write64(struct pmu_recorder *recorder, uint64_t value)
{
    pk_write(recorder, &value, sizeof value);
}

static void write_string(struct pmu_recorder *recorder, const char *text)
{
    size_t length = strlen(text), padded = roundup(length + 1, PK_PERF_STRING_ALIGN);
    write32(recorder, padded);
    pk_write(recorder, text, length);
    pk_write_zeros(recorder, padded - length);
}

static int last_cpu(const struct pmu_cpus *cpus)
{
    int last = 0;
    PMU_FOR_EACH_CPU(cpu, cpus)
        last = cpu;
    return last;
}

/* perf has the family, model and stepping of an x86 in decimal here, unlike in its mapfiles. */
static void write_cpu_id(struct pmu_recorder *recorder)
{
    const char *id = pmu_machine_cpu_id(recorder->machine);
    struct pk_span rest = pk_span_of(id), parts[4] = {0};
    uint64_t model, stepping;
    for (size_t i = 0; i < PK_COUNT(parts); i++)
        pk_span_split(&rest, '-', &parts[i]);
    if (pk_parse_number(parts[2], 16, &model) == 0 && pk_parse_number(parts[3], 16, &stepping) == 0)
        id = pk_recorder_text(recorder, "%.*s,%.*s,%u,%u", PK_SPAN_ARGS(parts[0]), PK_SPAN_ARGS(parts[1]),
                              (unsigned)model, (unsigned)stepping);
    write_string(recorder, id);
}

static void write_command_line(struct pmu_recorder *recorder)
{
    const char *const *words = recorder->options.command_line;
    size_t count = 0;
    while (words && words[count])
        count++;
    if (count)
        write32(recorder, count);
    for (size_t i = 0; i < count; i++)
        write_string(recorder, words[i]);
}

static void write_events(struct pmu_recorder *recorder)
{
    write32(recorder, recorder->samplers.count);
    write32(recorder, pk_written_attr_size(recorder));
    PK_FOR_EACH_SAMPLER(sampler, recorder) {
        pk_write_attr(recorder, sampler);
        write32(recorder, sampler->ids.count);
        write_string(recorder, sampler->event.label);
        pk_write(recorder, sampler->ids.items, sampler->ids.count * sizeof(uint64_t));
    }
}

static uint64_t kibibytes(const char *meminfo, const char *key)
{
    const char *found = strstr(meminfo, key);
    return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

static void write_node(struct pmu_recorder *recorder, int node, const struct pmu_cpus *cpus)
{
    char path[64], text[8 * PMU_MAX_CPUS / 2];
    snprintf(path, sizeof path, "sys/devices/system/node/node%d/meminfo", node);
    if (!pmu_machine_read(recorder->machine, path, text, sizeof text))
        text[0] = '\0';
    write32(recorder, (size_t)node);
    write64(recorder, kibibytes(text, "MemTotal:"));
    write64(recorder, kibibytes(text, "MemFree:"));
    pmu_cpus_format(cpus, text, sizeof text);
    write_string(recorder, text);
}

/* `perf c2c` does not start without it, and takes a node's place in the list for its number. */
static void write_nodes(struct pmu_recorder *recorder, const struct pmu_topology *topology)
{
    int count = 0;
    PMU_FOR_EACH_CPU(cpu, &topology->online)
        count = MAX(count, topology->places[cpu].node + 1);
    write32(recorder, (size_t)count);
    for (int node = 0; node < count; node++) {
        struct pmu_cpus cpus = {0};
        PMU_FOR_EACH_CPU(cpu, &topology->online)
            if (topology->places[cpu].node == node)
                pmu_cpus_add(&cpus, cpu);
        write_node(recorder, node, &cpus);
    }
}

/* NULL unless the sampler is the first on its PMU. */
static const struct pmu_device_info *new_pmu(const struct pmu_recorder *recorder,
                                             const struct pk_sampler *sampler)
{
    const struct pk_sampler *first = recorder->samplers.items;
    while (first->event.device != sampler->event.device)
        first++;
    return first == sampler ? pk_info_of(sampler->event.device) : NULL;
}

static void write_pmus(struct pmu_recorder *recorder)
{
    size_t count = 0;
    PK_FOR_EACH_SAMPLER(sampler, recorder)
        count += new_pmu(recorder, sampler) != NULL;
    write32(recorder, count);
    PK_FOR_EACH_SAMPLER(sampler, recorder) {
        const struct pmu_device_info *info = new_pmu(recorder, sampler);
        if (info) {
            write32(recorder, info->type);
            write_string(recorder, info->name);
        }
    }
}

static void write_trace_index(struct pmu_recorder *recorder)
{
    const struct pk_writer *writer = &recorder->writer;
    if (writer->traces.count)
        write64(recorder, writer->traces.count);
    pk_write(recorder, writer->traces.items, writer->traces.count * sizeof *writer->traces.items);
}

static size_t line_size(const struct pmu_machine *machine)
{
    char text[16];
    uint64_t size;
    bool is_known = pmu_machine_read(machine, "sys/devices/system/cpu/cpu0/cache/index0/coherency_line_size",
                                     text, sizeof text) &&
                    pk_parse_number(pk_span_of(text), 10, &size) == 0 && size;
    return is_known ? (size_t)size : USUAL_LINE_SIZE;
}

/* Writes nothing for a feature that has nothing to say. */
static void write_feature(struct pmu_recorder *recorder, const struct utsname *system,
                          enum pk_perf_feature feature)
{
    const struct pmu_topology *topology = recorder->topology;
    switch (feature) {
    case PK_FEATURE_HOSTNAME:
        write_string(recorder, system->nodename);
        break;
    case PK_FEATURE_OSRELEASE:
        write_string(recorder, system->release);
        break;
    case PK_FEATURE_VERSION:
        write_string(recorder, "pmukit " PK_VERSION);
        break;
    case PK_FEATURE_ARCH:
        write_string(recorder, system->machine);
        break;
    case PK_FEATURE_NRCPUS:
        write32(recorder, (size_t)MAX(topology->cpus_present, last_cpu(&topology->online) + 1));
        write32(recorder, (size_t)topology->cpus_online);
        break;
    case PK_FEATURE_CPUID:
        write_cpu_id(recorder);
        break;
    case PK_FEATURE_CMDLINE:
        write_command_line(recorder);
        break;
    case PK_FEATURE_EVENT_DESC:
        write_events(recorder);
        break;
    case PK_FEATURE_NUMA_TOPOLOGY:
        write_nodes(recorder, topology);
        break;
    case PK_FEATURE_PMU_MAPPINGS:
        write_pmus(recorder);
        break;
    case PK_FEATURE_AUXTRACE:
        write_trace_index(recorder);
        break;
    case PK_FEATURE_LINE_SIZE:
        write32(recorder, line_size(recorder->machine));
        break;
    default:
        break;
    }
}

void pk_write_features(struct pmu_recorder *recorder)
{
    struct pk_writer *writer = &recorder->writer;
    struct utsname system = {0};
    uname(&system);

    /* The table has room for all, and readers take as many entries as there are bits. */
    struct pk_perf_section table[PK_FEATURE_LINE_SIZE + 1];
    uint64_t table_offset = writer->position;
    size_t count = 0;
    pk_write_zeros(recorder, sizeof table);
    for (unsigned feature = 0; feature < PK_COUNT(table); feature++) {
        uint64_t start = writer->position;
        write_feature(recorder, &system, feature);
        if (writer->position == start)
            continue;
        table[count++] = (struct pk_perf_section){start, writer->position - start};
        writer->header.features[0] |= UINT64_C(1) << feature;
    }
    pk_write_at(recorder, table_offset, table, count * sizeof *table);
}
