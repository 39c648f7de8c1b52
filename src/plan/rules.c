#include "plan/rules.h"

#include "base/text.h"

const char pk_no_equivalent[] = "has no equivalent on this CPU";

static const struct pk_family family_unlimited = {.name = "unlimited"};

static const struct pk_family *const families[] = {
    &pk_family_intel,  &pk_family_amd,    &pk_family_arm32,        &pk_family_armv8,
    &pk_family_power7, &pk_family_power8, &pk_family_power9,       &pk_family_power10,
    &pk_family_plain,  &family_unlimited, &pk_family_intel_uncore,
};

static const char *const map_keys[PK_MAP_COUNT] = {
    [PK_MAP_LEGACY] = "legacy",
    [PK_MAP_CACHE] = "cache",
    [PK_MAP_FIXED] = "fixed-events",
    [PK_MAP_LIMITS] = "limits",
    [PK_MAP_OFFCORE] = "offcore",
    [PK_MAP_LATENCY] = "latency",
    [PK_MAP_FRONTEND] = "frontend",
    [PK_MAP_SNOOP] = "snoop",
    [PK_MAP_SMT_ERRATUM] = "smt-erratum",
    [PK_MAP_PAIRED] = "paired",
    [PK_MAP_ALTERNATIVES] = "alternatives",
    [PK_MAP_FILTERED] = "filtered",
};

static const char *const number_keys[PK_NUMBER_TOTAL] = {
    [PK_NUMBER_COUNT] = "count",
    [PK_NUMBER_COUNT_WITHOUT_SMT] = "count-without-smt",
    [PK_NUMBER_VENDOR_COUNT] = "generic",
    [PK_NUMBER_OFFCORE_REGISTERS] = "offcore-registers",
    [PK_NUMBER_OFFCORE_FIRST_ONLY] = "offcore-first-only",
    [PK_NUMBER_TOPDOWN] = "topdown",
    [PK_NUMBER_WIDTH] = "width",
};

/* The PMU's own fact, or else that of the design which it names: several CPUs have the same core. */
static const char *find_fact(struct pmu_device *device, const char *design, const char *key)
{
    char path[128] = "counters/";
    const size_t prefix = strlen(path);

    if (!device)
        return NULL;
    memcpy(path + prefix, key, strlen(key) + 1);

    const char *fact = pmu_device_fact(device, path);

    if (fact || !design)
        return fact;

    struct pk_text text = pk_text_start(path + prefix, sizeof(path) - prefix);

    pk_text_printf(&text, "%s/%s", design, key);
    return pmu_device_fact(device, path);
}

static int fail_fact(struct pmu_device *device, const char *key, const char *fact, struct pmu_error *error)
{
    return pk_fail(error, PMU_ERR_FORMAT, "the catalog's fact counters/%s for %s is malformed: \"%s\"", key,
                   pmu_device_name(device), fact);
}

/* "0,1,2,3". Anything else, such as "Fixed counter 1", says nothing of the general counters. */
static uint64_t vendor_counters(const struct pmu_entry *entry, enum pmu_text which)
{
    const char *text = entry->private_record ? pmu_entry_text(entry, which) : NULL;
    uint64_t mask = 0;

    if (!text)
        return 0;

    struct pk_span rest = pk_span_of(text);
    struct pk_span field;

    while (pk_span_split(&rest, ',', &field)) {
        uint64_t number;

        if (pk_parse_number(pk_span_trim(field), 10, &number) == 0 && number < PK_GENERAL_MAX)
            mask |= UINT64_C(1) << number;
    }
    return mask;
}

static int gather_counters(const struct pmu_entry *entry, struct pmu_device *device, void *context)
{
    uint64_t *mask = context;

    (void)device;
    *mask |= vendor_counters(entry, PMU_TEXT_COUNTERS);
    return 0;
}

/* Our own count, or the vendor's, or as many as the vendor's events name. */
static int count_general(struct pk_rules *rules, struct pmu_device *device, struct pmu_error *error)
{
    uint64_t count = rules->smt_on ? 0 : rules->numbers[PK_NUMBER_COUNT_WITHOUT_SMT];

    if (!count)
        count = rules->numbers[PK_NUMBER_COUNT];
    if (!count)
        count = rules->numbers[PK_NUMBER_VENDOR_COUNT];
    if (!count && device) {
        uint64_t named = 0;

        PK_TRY(pmu_device_each_event(device, gather_counters, &named, error));
        count = (uint64_t)__builtin_ctzll(~named);
    }
    rules->general = count < PK_GENERAL_MAX ? (unsigned)count : PK_GENERAL_MAX;
    return 0;
}

static const struct pk_family *find_family(const char *name)
{
    for (size_t i = 0; name && i < PK_COUNT(families); i++) {
        if (strcmp(families[i]->name, name) == 0)
            return families[i];
    }
    return NULL;
}

int pk_rules_load(struct pk_rules *rules, struct pmu_machine *machine, struct pmu_device *device,
                  struct pk_arena *arena, struct pmu_error *error)
{
    const char *design = find_fact(device, NULL, "design");
    const char *family = find_fact(device, design, "rules");

    if (!family && device && pk_starts_with(pmu_device_name(device), "uncore_"))
        family = pmu_machine_fact(machine, "counters/uncore-rules");
    rules->family = find_family(family);
    rules->is_guess = !rules->family || find_fact(device, design, "guess");
    if (!rules->family)
        rules->family = &pk_family_plain;
    if (!rules->family->judge)
        return 0;
    for (size_t i = 0; i < PK_MAP_COUNT; i++) {
        const char *fact = find_fact(device, design, map_keys[i]);
        int status = fact ? pk_code_map_parse(fact, arena, &rules->maps[i]) : 0;

        if (status != 0)
            return status == PMU_ERR_MEMORY ? pk_fail_memory(error)
                                            : fail_fact(device, map_keys[i], fact, error);
    }
    for (size_t i = 0; i < PK_NUMBER_TOTAL; i++) {
        const char *fact = find_fact(device, design, number_keys[i]);

        if (fact && pk_parse_number(pk_span_of(fact), 0, &rules->numbers[i]) != 0)
            return fail_fact(device, number_keys[i], fact, error);
    }
    return count_general(rules, device, error);
}

bool pk_rules_alike(struct pmu_device *a, struct pmu_device *b)
{
    static const char *const keys[] = {"design", "rules", "count", "generic", "limits"};

    for (size_t i = 0; i < PK_COUNT(keys); i++) {
        if (find_fact(a, NULL, keys[i]) != find_fact(b, NULL, keys[i]))
            return false;
    }
    return true;
}

const struct pk_code_row *pk_rules_find(const struct pk_rules *rules, enum pk_map map, uint64_t code)
{
    return code == PK_UNKNOWN_CODE ? NULL : pk_code_map_find(&rules->maps[map], code);
}

uint64_t pk_rules_code(const struct pk_rules *rules, const struct pmu_event *event)
{
    const struct perf_event_attr *attr = &event->attr.perf;

    if (event->flags & PMU_EVENT_NO_LAYOUT)
        return PK_UNKNOWN_CODE;
    if (!(event->flags & PMU_EVENT_LEGACY))
        return attr->config;

    enum pk_map map = attr->type == PERF_TYPE_HW_CACHE ? PK_MAP_CACHE : PK_MAP_LEGACY;
    const struct pk_code_row *row = pk_rules_find(rules, map, attr->config & UINT32_MAX);

    return row ? row->value : PK_UNKNOWN_CODE;
}

bool pk_rules_lack(const struct pk_rules *rules, const struct pmu_event *event)
{
    return (event->flags & PMU_EVENT_LEGACY) && pk_rules_code(rules, event) == PK_UNKNOWN_CODE;
}

uint64_t pk_rules_general(const struct pk_rules *rules, const struct pmu_event *event, uint64_t code)
{
    const struct pk_code_row *limit = pk_rules_find(rules, PK_MAP_LIMITS, code);
    uint64_t kernel = pk_low_bits(rules->general) & (limit ? limit->value : PK_GENERAL);
    uint64_t vendor = rules->smt_on ? 0 : vendor_counters(&event->entry, PMU_TEXT_COUNTERS_NO_SMT);

    if (event->attr.perf.precise_ip && vendor_counters(&event->entry, PMU_TEXT_PRECISE_COUNTERS))
        vendor = vendor_counters(&event->entry, PMU_TEXT_PRECISE_COUNTERS);
    if (!vendor) {
        vendor = vendor_counters(&event->entry, PMU_TEXT_COUNTERS);
        /* Linux's files list the counters with SMT on. There, "all of them" is no limit. */
        if (rules->numbers[PK_NUMBER_COUNT_WITHOUT_SMT] &&
            pk_bit_count(vendor) == rules->numbers[PK_NUMBER_COUNT])
            vendor = 0;
    }
    return (kernel & vendor) ? kernel & vendor : kernel;
}

uint64_t pk_rules_fixed(const struct pk_rules *rules, uint64_t code)
{
    const struct pk_code_row *row = pk_rules_find(rules, PK_MAP_FIXED, code);

    return row && row->value < 64 - PK_GENERAL_MAX ? PK_FIXED(row->value) : 0;
}

struct pk_way *pk_add_way(struct pk_demand *demand, uint64_t counters)
{
    struct pk_way *way = &demand->ways[demand->way_count++];

    way->counters = counters;
    return way;
}

void pk_add_claim(struct pk_way *way, const char *what, unsigned index, uint64_t value)
{
    way->claims[way->claim_count++] = (struct pk_claim){what, index, value};
}

uint64_t pk_pair_starts(uint64_t counters)
{
    return counters & (counters >> 1) & UINT64_C(0x55555555);
}
