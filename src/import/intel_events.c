/* Intel's files describe the hardware's registers. This rewrites their entries for Linux's drivers. */
#include "import/event_file.h"
#include "import/formats.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdarg.h>

/* The first pattern that matches a core event's name gives its topic. */
static const struct {
    const char *name, *topic;
} topics[] = {
    {"*TLB*", "virtual memory"},  {"PAGE_WALK*", "virtual memory"},
    {"EPT*", "virtual memory"},   {"FP_*", "floating point"},
    {"*SIMD*", "floating point"}, {"*AVX*", "floating point"},
    {"X87*", "floating point"},   {"FRONTEND*", "frontend"},
    {"ICACHE*", "frontend"},      {"IDQ*", "frontend"},
    {"DSB*", "frontend"},         {"DECODE*", "frontend"},
    {"BACLEARS*", "frontend"},    {"*L3_MISS*", "memory"},
    {"*DRAM*", "memory"},         {"MEM_TRANS*", "memory"},
    {"MEMORY*", "memory"},        {"MISALIGN*", "memory"},
    {"RTM*", "memory"},           {"HLE*", "memory"},
    {"TX_*", "memory"},           {"*CACHE*", "cache"},
    {"L[123]*", "cache"},         {"MEM_*", "cache"},
    {"OFFCORE*", "cache"},        {"OCR*", "cache"},
    {"*PREFETCH*", "cache"},      {"*", "pipeline"},
};

/* The kernel numbers a free-running counter by its type in the umask's high half, and its part in the low. */
static const struct {
    const char *name;
    unsigned type;
} free_running_types[] = {
    {"*CLOCKTICKS*", 1}, {"*_TOTAL_*", 1},      {"*_RDCAS_*", 2},
    {"*_WRCAS_*", 3},    {"*BANDWIDTH_IN*", 2}, {"*BANDWIDTH_OUT*", 3},
};

/* Which PMU has the socket's clock, which Intel files under NCU. */
static const struct {
    const char *file, *unit;
} clock_units[] = {
    {"sandybridge_*", "cbox_0"}, {"ivybridge_*", "cbox_0"},
    {"haswell_*", "cbox_0"},     {"broadwell_*", "cbox_0"},
    {"skylake_*", "cbox_0"},     {"meteorlake_*", "cncu"},
    {"arrowlake_*", "cncu"},     {"*", "clock"},
};

/* The power unit's driver for these has no umask, and calls that field's top two bits occ_sel. */
static const char *const files_with_occ_sel[] = {"jaketown_*", "ivytown_*", "haswellx_*", "broadwellx_*",
                                                 "broadwellde_*"};

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_CASEFOLD) == 0;
}

static bool has_value(const struct pk_fields *fields, enum pk_json_key key, const char *value)
{
    return fields->value[key].text && pk_span_is(fields->value[key], value);
}

static PK_PRINTF(4, 5) int set_value(struct pk_fields *fields, enum pk_json_key key, struct pmu_error *error,
                                     const char *format, ...)
{
    char text[2 * PK_MAX_NAME];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fields->value[key] = (struct pk_span){pk_arena_strdup(&fields->input->arena, text), strlen(text)};
    return fields->value[key].text ? 0 : pk_fail_memory(error);
}

static int adjust_free_running(struct pk_fields *fields, const char *name, struct pmu_error *error)
{
    size_t i = 0;
    while (i < PK_COUNT(free_running_types) && !matches(free_running_types[i].name, name))
        i++;
    if (i == PK_COUNT(free_running_types)) {
        PK_TRY(pk_input_report(
            fields->input, PMU_FINDING_NOTE, fields->line, error,
            "%s is left out: the kernel's number for this free-running counter is not known", name));
        return PK_LEAVE_OUT;
    }
    const char *part = strcasestr(name, ".PART"), *controller = strcasestr(name, "_MC");
    char digit = (char)(part && pk_is_digit(part[strlen(".PART")]) ? part[strlen(".PART")] : '0');
    fields->value[PK_KEY_EVENT_CODE] = pk_span_of("0xff");
    PK_TRY(set_value(fields, PK_KEY_UMASK, error, "0x%u%c", free_running_types[i].type, digit));
    struct pk_span unit = fields->value[PK_KEY_UNIT];
    if (controller && pk_is_digit(controller[strlen("_MC")]))
        return set_value(fields, PK_KEY_UNIT, error, "%.*s_free_running_%c", PK_SPAN_ARGS(unit),
                         controller[strlen("_MC")]);
    return set_value(fields, PK_KEY_UNIT, error, "%.*s_free_running", PK_SPAN_ARGS(unit));
}

static void adjust_fixed(struct pk_fields *fields)
{
    fields->value[PK_KEY_EVENT_CODE] = pk_span_of("0xff");
    fields->value[PK_KEY_UMASK] = (struct pk_span){0};
    for (size_t i = 0; has_value(fields, PK_KEY_UNIT, "NCU"); i++)
        if (matches(clock_units[i].file, basename(fields->input->path)))
            fields->value[PK_KEY_UNIT] = pk_span_of(clock_units[i].unit);
}

static int adjust_occupancy(struct pk_fields *fields, struct pmu_error *error)
{
    uint64_t umask;
    PK_TRY(pk_field_number(fields, PK_KEY_UMASK, &umask, error));
    for (size_t i = 0; i < PK_COUNT(files_with_occ_sel) && umask && umask % 64 == 0; i++) {
        if (matches(files_with_occ_sel[i], basename(fields->input->path))) {
            fields->value[PK_KEY_UMASK] = (struct pk_span){0};
            return set_value(fields, PK_KEY_FILTER, error, "occ_sel=%" PRIu64, umask / 64);
        }
    }
    return 0;
}

/* UMaskExt is the control register from bit 32 up. An I/O stack has its port and class masks there. */
static int adjust_io_masks(struct pk_fields *fields, struct pmu_error *error)
{
    uint64_t high, ports, classes;
    PK_TRY(pk_field_number(fields, PK_KEY_UMASK_EXT, &high, error));
    PK_TRY(pk_field_number(fields, PK_KEY_PORT_MASK, &ports, error));
    PK_TRY(pk_field_number(fields, PK_KEY_FC_MASK, &classes, error));
    PK_TRY(set_value(fields, PK_KEY_UMASK_EXT, error, "%" PRIu64, high & 0xf));
    PK_TRY(set_value(fields, PK_KEY_PORT_MASK, error, "%" PRIu64, ports | (high >> 4 & 0xfff)));
    return set_value(fields, PK_KEY_FC_MASK, error, "%" PRIu64, classes | high >> 16);
}

static int adjust_uncore(struct pk_fields *fields, const char *name, struct pmu_error *error)
{
    fields->topic = "uncore";
    fields->value[PK_KEY_PER_PKG] = pk_span_of("1");
    if (has_value(fields, PK_KEY_COUNTER_TYPE, "FREERUN") || matches("*_FREERUN", name))
        return adjust_free_running(fields, name, error);
    if (has_value(fields, PK_KEY_COUNTER, "FIXED"))
        adjust_fixed(fields);
    if (has_value(fields, PK_KEY_UNIT, "IIO"))
        return adjust_io_masks(fields, error);
    if (has_value(fields, PK_KEY_UNIT, "PCU"))
        return adjust_occupancy(fields, error);
    if (has_value(fields, PK_KEY_FILTER, "Filter1") && fields->value[PK_KEY_FILTER_VALUE].text)
        return set_value(fields, PK_KEY_FILTER, error, "config1=%.*s",
                         PK_SPAN_ARGS(fields->value[PK_KEY_FILTER_VALUE]));
    return 0;
}

static int adjust(struct pk_fields *fields, struct pmu_error *error)
{
    static const char first_register[] = "OFFCORE_RESPONSE_0.";
    if (!fields->value[PK_KEY_EVENT_NAME].text) {
        fields->topic = "metrics";
        return 0;
    }
    char name[PK_MAX_NAME];
    snprintf(name, sizeof name, "%.*s", PK_SPAN_ARGS(fields->value[PK_KEY_EVENT_NAME]));
    if (fields->value[PK_KEY_UNIT].text && !matches("cpu*", fields->value[PK_KEY_UNIT].text))
        return adjust_uncore(fields, name, error);
    size_t i = 0;
    while (!matches(topics[i].name, name) && i + 1 < PK_COUNT(topics))
        i++;
    fields->topic = topics[i].topic;
    if (pk_starts_with(name, first_register))
        return set_value(fields, PK_KEY_EVENT_NAME, error, "OFFCORE_RESPONSE.%s",
                         name + strlen(first_register));
    return 0;
}

int pk_read_intel_events(struct pk_input *input, struct pmu_error *error)
{
    if (pk_is_other_intel_file(input->path))
        return pk_fail(error, PMU_ERR_FORMAT,
                       "%s: this file of Intel's has no events; the core file has them all", input->path);
    return pk_read_adjusted_events(input, adjust, error);
}
