/* Telling which CPU a machine has, in perf's spelling. */
#include "machine/machine.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#elif defined(__powerpc__)
#include <sys/auxv.h>
#endif

enum {
    LARGEST_CPUINFO = 64 << 20
};

#if defined(__x86_64__) || defined(__i386__)
static bool ask_processor(struct pk_text *id)
{
    unsigned vendor[3], signature, unused[3];
    __cpuid(0, signature, vendor[0], vendor[2], vendor[1]);
    __cpuid(1, signature, unused[0], unused[1], unused[2]);
    unsigned family = signature >> 8 & 0xf, model = signature >> 4 & 0xf;
    if (family == 0xf)
        family += signature >> 20 & 0xff;
    if (family >= 6)
        model |= signature >> 12 & 0xf0;
    pk_text_printf(id, "%.12s-%u-%X-%X", (const char *)vendor, family, model, signature & 0xf);
    return true;
}
#elif defined(__powerpc__)
static bool ask_processor(struct pk_text *id)
{
    /* In an older CPU's compatibility mode, only the architected events can be counted. */
    const char *platform = (const char *)getauxval(AT_PLATFORM),
               *base = (const char *)getauxval(AT_BASE_PLATFORM);
    unsigned long version = 0x00ffffff;
    if (!platform || !base || strcmp(platform, base) == 0)
        __asm__ volatile("mfpvr %0" : "=r"(version)); /* the kernel emulates it */
    pk_text_printf(id, "0x%08lx", version);
    return true;
}
#else
static bool ask_processor(struct pk_text *id)
{
    (void)id;
    return false;
}
#endif

/* The value of the first "key : value" line from `text` on; empty if there is none. */
static struct pk_span field(const char *text, const char *key)
{
    struct pk_span rest = pk_span_of(text), line, name;
    while (pk_span_split(&rest, '\n', &line))
        if (pk_span_split(&line, ':', &name) && line.text && pk_span_is(pk_span_trim(name), key))
            return pk_span_trim(line);
    return pk_span_of("");
}

static bool number_field(const char *text, const char *key, uint64_t *value)
{
    return pk_parse_number(field(text, key), 0, value) == 0;
}

static bool parse_x86(const char *cpuinfo, struct pk_text *id)
{
    uint64_t family, model, stepping = 0;
    if (!number_field(cpuinfo, "cpu family", &family) || !number_field(cpuinfo, "model", &model))
        return false;
    number_field(cpuinfo, "stepping", &stepping);
    struct pk_span vendor = field(cpuinfo, "vendor_id");
    pk_text_printf(id, "%.*s-%" PRIu64 "-%" PRIX64 "-%" PRIX64, PK_SPAN_ARGS(vendor), family, model,
                   stepping);
    return true;
}

static bool parse_arm(const char *cpuinfo, struct pk_text *id)
{
    const uint64_t has_id_registers = 0xf; /* the architecture field, from ARM1136 r1 on */
    uint64_t implementer, part, variant = 0, revision = 0;
    if (!number_field(cpuinfo, "CPU implementer", &implementer) || !number_field(cpuinfo, "CPU part", &part))
        return false;
    number_field(cpuinfo, "CPU variant", &variant);
    number_field(cpuinfo, "CPU revision", &revision);
    pk_text_printf(id, "0x%016" PRIx64,
                   implementer << 24 | variant << 20 | has_id_registers << 16 | part << 4 | revision);
    return true;
}

static bool parse_power(const char *cpuinfo, struct pk_text *id)
{
    const char *found = strstr(cpuinfo, "(pvr ");
    char high[5], low[5];
    if (!found || sscanf(found, "(pvr %4s %4s", high, low) != 2)
        return false;
    pk_text_printf(id, "0x%s%s", high, low);
    return true;
}

static bool parse_riscv(const char *cpuinfo, struct pk_text *id)
{
    uint64_t vendor, architecture, implementation;
    if (!number_field(cpuinfo, "mvendorid", &vendor) || !number_field(cpuinfo, "marchid", &architecture) ||
        !number_field(cpuinfo, "mimpid", &implementation))
        return false;
    pk_text_printf(id, "0x%" PRIx64 "-0x%" PRIx64 "-0x%" PRIx64, vendor, architecture, implementation);
    return true;
}

static char *read_text(const struct pmu_machine *machine, const char *path)
{
    char *text;
    size_t size;
    return pk_read_file(machine->root, path, LARGEST_CPUINFO, &text, &size, NULL) == 0 ? text : NULL;
}

/* "IBM,3931,704,A01,3.7,002f": the type, the model's words, and the counter facility's version and rights. */
static bool parse_s390(const struct pmu_machine *machine, const char *cpuinfo, struct pk_text *id)
{
    const char *found = strstr(cpuinfo, "machine = ");
    char type[8], version[8], authorisation[8];
    if (!found || sscanf(found, "machine = %7s", type) != 1)
        return false;
    pk_text_printf(id, "IBM,%s", type);
    char *sysinfo = read_text(machine, "proc/sysinfo"), *levels = read_text(machine, "proc/service_levels");
    struct pk_span model = field(sysinfo ? sysinfo : "", "Model"), word;
    while (pk_span_split(&model, ' ', &word))
        if (word.length)
            pk_text_printf(id, ",%.*s", PK_SPAN_ARGS(word));
    found = levels ? strstr(levels, "Counter facility:") : NULL;
    if (found &&
        sscanf(found, "Counter facility: version=%7s authorization=%7s", version, authorisation) == 2)
        pk_text_printf(id, ",%s,%s", version, authorisation);
    free(sysinfo);
    free(levels);
    return true;
}

char *pk_read_cpuinfo(const struct pmu_machine *machine)
{
    char *text = machine->kind == PMU_MACHINE_SNAPSHOT ? read_text(machine, "cpuinfo") : NULL;
    return text ? text : read_text(machine, "proc/cpuinfo");
}

static bool read_midr(const struct pmu_machine *machine, int cpu, char *id)
{
    char path[100];
    snprintf(path, sizeof path, PK_CPUS_FOLDER "/cpu%d/regs/identification/midr_el1", cpu);
    return pmu_machine_read(machine, path, id, PK_MAX_CPU_ID);
}

/* The first "processor : N" line of one of `cpus`, or NULL. */
static const char *find_processor(const char *cpuinfo, const struct pmu_cpus *cpus)
{
    for (const char *line = cpuinfo; (line = strstr(line, "processor\t")); line++) {
        uint64_t cpu;
        if (number_field(line, "processor", &cpu) && cpu < PMU_MAX_CPUS && pmu_cpus_has(cpus, (int)cpu))
            return line;
    }
    return NULL;
}

bool pk_read_core_id(const struct pmu_machine *machine, const struct pmu_cpus *cpus, char *id)
{
    PMU_FOR_EACH_CPU(cpu, cpus)
        if (read_midr(machine, cpu, id))
            return true;
    char *cpuinfo = pk_read_cpuinfo(machine);
    const char *processor = cpuinfo ? find_processor(cpuinfo, cpus) : NULL;
    struct pk_text text = pk_text_start(id, PK_MAX_CPU_ID);
    bool found = processor && parse_arm(processor, &text);
    free(cpuinfo);
    return found;
}

static bool read_id_file(const struct pmu_machine *machine, struct pk_text *id)
{
    char text[PK_MAX_CPU_ID];
    if (!pmu_machine_read(machine, "cpuid", text, sizeof text))
        return false;
    pk_text_printf(id, "%s", pk_span_trim(pk_skip_byte_order_mark(pk_span_of(text))).text);
    return id->length > 0;
}

static int find_id(void *object, struct pmu_error *error)
{
    (void)error;
    struct pmu_machine *machine = object;
    struct pk_text id = pk_text_start(machine->cpu_id, sizeof machine->cpu_id);
    if (machine->kind == PMU_MACHINE_LIVE ? ask_processor(&id) : read_id_file(machine, &id))
        return 0;
    if (read_midr(machine, 0, machine->cpu_id))
        return 0;
    id = pk_text_start(machine->cpu_id, sizeof machine->cpu_id);
    char *cpuinfo = pk_read_cpuinfo(machine);
    if (cpuinfo && !parse_x86(cpuinfo, &id) && !parse_arm(cpuinfo, &id) && !parse_power(cpuinfo, &id) &&
        !parse_riscv(cpuinfo, &id))
        parse_s390(machine, cpuinfo, &id);
    free(cpuinfo);
    return 0;
}

const char *pmu_machine_cpu_id(struct pmu_machine *machine)
{
    pk_once(machine, &machine->id_found, find_id, machine, NULL);
    return machine->cpu_id;
}

int pmu_machine_cpu_matches(struct pmu_machine *machine, const char *pattern, bool *matches,
                            struct pmu_error *error)
{
    PK_TRY(pk_machine_ready(machine, error));
    struct pk_cpu_id id = pk_cpu_id_parse(pmu_machine_cpu_id(machine));
    *matches = pk_pattern_matches(pattern, &id);
    for (size_t i = 0; !*matches && !id.out_of_memory && i < machine->core_count; i++) {
        if (strcmp(machine->devices.items[i]->cpu_id, id.text) == 0)
            continue;
        id = pk_cpu_id_parse(machine->devices.items[i]->cpu_id);
        *matches = pk_pattern_matches(pattern, &id);
    }
    return id.out_of_memory ? pk_fail_memory(error) : 0;
}
