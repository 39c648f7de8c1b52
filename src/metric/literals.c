/* The #literals: what expressions may know of the machine and of how it was measured. */
#include "base/nearest.h"
#include "machine/machine.h"
#include "metric/set.h"

#include <ctype.h>
#include <math.h>
#include <unistd.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

enum literal {
    NUM_CORES,
    NUM_CPUS,
    NUM_CPUS_ONLINE,
    NUM_DIES,
    NUM_PACKAGES,
    SMT_ON,
    HAS_PMEM,
    SYSTEM_TSC_FREQ,
    CORE_WIDE,
    TARGET_CPU,
    SLOTS,
    NO_LITERAL
};

enum {
    MOST_PARAMETERS = 1024
};

static const char *const names[NO_LITERAL] = {
    "num_cores", "num_cpus",        "num_cpus_online", "num_dies",   "num_packages", "smt_on",
    "has_pmem",  "system_tsc_freq", "core_wide",       "target_cpu", "slots"};

static enum literal find_literal(const char *name)
{
    struct pk_span wanted = pk_span_of(name);
    size_t i = 0;

    while (i < PK_COUNT(names) && !pk_span_is(wanted, names[i]))
        i++;
    return (enum literal)i;
}

bool pk_is_target_literal(const char *name)
{
    return find_literal(name) == CORE_WIDE || find_literal(name) == TARGET_CPU;
}

bool pk_is_bare_literal(const char *name)
{
    return find_literal(name) < SLOTS; /* `slots` is also one of Intel's events */
}

double pk_setting(const struct pk_builder *builder, const char *name)
{
    for (size_t i = builder->options.setting_count; i-- > 0;)
        if (pk_compare_names(builder->options.settings[i].name, name) == 0)
            return builder->options.settings[i].value;
    return NAN;
}

static bool mentions_literal(const char *formula, const char *name)
{
    for (const char *at = formula; at && (at = strchr(at, '#'));) {
        struct pk_span word = {++at, 0};
        while (isalnum((unsigned char)at[word.length]) || at[word.length] == '_')
            word.length++;
        if (pk_span_is(word, name))
            return true;
    }
    return false;
}

static int check_setting(const struct pk_builder *builder, const char *name)
{
    struct pk_span whole = pk_span_of(name), event = {name, whole.length - strlen(":R")};

    if (find_literal(name) != NO_LITERAL || pk_span_is(whole, "source_count"))
        return 0;
    if (whole.length > strlen(":R") && pk_compare_names(name + event.length, ":R") == 0) {
        const char *spec = pk_set_text(builder->set, "%.*s", PK_SPAN_ARGS(event));
        pmu_events_clear(builder->scratch);
        return spec ? pmu_events_add(builder->scratch, spec, builder->error) : pk_fail_memory(builder->error);
    }
    for (size_t i = 0; i < builder->definitions.count; i++) {
        const struct pmu_entry *entry = &builder->definitions.items[i].entry;
        if (mentions_literal(pmu_entry_text(entry, PMU_TEXT_EXPRESSION), name) ||
            mentions_literal(pmu_entry_text(entry, PMU_TEXT_THRESHOLD), name))
            return 0;
    }
    struct pk_nearest nearest;
    char question[sizeof builder->error->hint];
    struct pk_text text = pk_text_start(question, sizeof question);
    pk_nearest_start(&nearest, whole);
    for (size_t i = 0; i < PK_COUNT(names); i++)
        pk_nearest_offer(&nearest, names[i]);
    pk_nearest_ask(&nearest, &text);
    pk_error_set(builder->error, PMU_ERR_UNKNOWN_NAME, "no metric of this CPU reads #%.200s", name);
    pk_error_hint(builder->error, "%s", question);
    return PMU_ERR_UNKNOWN_NAME;
}

int pk_check_settings(const struct pk_builder *builder)
{
    for (size_t i = 0; i < builder->options.setting_count; i++)
        PK_TRY(check_setting(builder, builder->options.settings[i].name));
    return 0;
}

static double positive_number(const char *text)
{
    uint64_t number;

    return pk_parse_number(pk_span_of(text), 0, &number) == 0 && number ? (double)number : NAN;
}

static double live_tsc_frequency(void)
{
#if defined(__x86_64__) || defined(__i386__)
    unsigned denominator, numerator, crystal, unused, brand[13] = {0};

    if (__get_cpuid(0x15, &denominator, &numerator, &crystal, &unused) && denominator && numerator && crystal)
        return (double)crystal * numerator / denominator;
    /* Older CPUs state it in their name: "… @ 2.60GHz". */
    for (size_t i = 0; i < 3; i++)
        (void)__get_cpuid(0x80000002 + (unsigned)i, &brand[4 * i], &brand[4 * i + 1], &brand[4 * i + 2],
                          &brand[4 * i + 3]);
    const char *at = strchr((const char *)brand, '@');
    double gigahertz = at ? pk_strtod(at + 1, &at) : 0;
    if (at && gigahertz > 0 && pk_starts_with(at, "GHz"))
        return gigahertz * 1e9;
#endif
    return NAN;
}

static int read_slots(const struct pk_builder *builder, struct pmu_device *core, double *value)
{
    struct pmu_device *const *cores = &core;
    size_t count = 1;
    char text[32];

    if (!core)
        PK_TRY(pmu_machine_core_devices(builder->set->machine, &cores, &count, builder->error));
    if (count && pmu_device_read(cores[0], "caps/slots", text, sizeof(text)))
        *value = positive_number(text);
    return 0;
}

static int read_topology(const struct pk_builder *builder, enum literal literal, double *value)
{
    const struct pmu_topology *topology;

    PK_TRY(pmu_machine_topology(builder->set->machine, &topology, builder->error));
    const int values[] = {
        [NUM_CORES] = topology->cores,
        [NUM_CPUS] = topology->cpus_present,
        [NUM_CPUS_ONLINE] = topology->cpus_online,
        [NUM_DIES] = topology->dies,
        [NUM_PACKAGES] = topology->packages,
        [SMT_ON] = topology->smt_on,
    };
    *value = values[literal];
    return 0;
}

/* Without SMT a thread has its core to itself, however it was counted. */
static int read_core_wide(const struct pk_builder *builder, double *value)
{
    double smt_on;

    PK_TRY(pk_literal(builder, "smt_on", NULL, &smt_on));
    if (builder->options.target == PMU_METRIC_SYSTEM || smt_on == 0)
        *value = 1;
    else if (builder->options.target != PMU_METRIC_SAVED)
        *value = 0;
    return 0;
}

int pk_literal(const struct pk_builder *builder, const char *name, struct pmu_device *core, double *value)
{
    const struct pmu_machine *machine = builder->set->machine;
    enum literal literal = find_literal(name);

    *value = pk_setting(builder, name);
    if (!isnan(*value) || literal == NO_LITERAL)
        return 0;
    if (literal == SLOTS)
        return read_slots(builder, core, value);
    if (literal == CORE_WIDE)
        return read_core_wide(builder, value);
    if (literal == TARGET_CPU && builder->options.target != PMU_METRIC_SAVED)
        *value = builder->options.target != PMU_METRIC_TASK;
    if (literal == SYSTEM_TSC_FREQ && machine->kind == PMU_MACHINE_LIVE)
        *value = live_tsc_frequency();
    if (literal == HAS_PMEM && machine->kind != PMU_MACHINE_MODEL)
        *value = faccessat(machine->root, "sys/firmware/acpi/tables/NFIT", F_OK, 0) == 0;
    if (literal <= SMT_ON && machine->kind != PMU_MACHINE_MODEL)
        return read_topology(builder, literal, value);
    return 0;
}

unsigned pk_parameter_count(const struct pk_builder *builder, const struct pk_definition *definition)
{
    const char *expression = pmu_entry_text(&definition->entry, PMU_TEXT_EXPRESSION);
    const char *aggregation = pmu_entry_text(&definition->entry, PMU_TEXT_AGGREGATION);
    char text[32];

    if (!expression || !strchr(expression, '?'))
        return 0;
    const char *path = aggregation && strcmp(aggregation, "PerCore") == 0
                           ? "sys/devices/hv_24x7/interface/coresperchip"
                           : "sys/devices/hv_24x7/interface/sockets";
    double count =
        pmu_machine_read(builder->set->machine, path, text, sizeof(text)) ? positive_number(text) : 1;
    return count <= MOST_PARAMETERS ? (unsigned)count : 1;
}
