#include "base/memory.h"
#include "base/text.h"

#include <pmukit/cpus.h>

void pmu_cpus_add(struct pmu_cpus *cpus, int cpu)
{
    if (cpu >= 0 && cpu < PMU_MAX_CPUS)
        cpus->bits[cpu / 64] |= UINT64_C(1) << cpu % 64;
}

bool pmu_cpus_has(const struct pmu_cpus *cpus, int cpu)
{
    return cpu >= 0 && cpu < PMU_MAX_CPUS && (cpus->bits[cpu / 64] >> cpu % 64 & 1);
}

int pmu_cpus_count(const struct pmu_cpus *cpus)
{
    int count = 0;
    for (size_t i = 0; i < PK_COUNT(cpus->bits); i++)
        count += cpus->bits[i] ? __builtin_popcountll(cpus->bits[i]) : 0;
    return count;
}

void pmu_cpus_intersect(struct pmu_cpus *cpus, const struct pmu_cpus *other)
{
    for (size_t i = 0; i < PK_COUNT(cpus->bits); i++)
        cpus->bits[i] &= other->bits[i];
}

int pmu_cpus_next(const struct pmu_cpus *cpus, int cpu)
{
    if (cpu >= PMU_MAX_CPUS)
        return -1;
    for (cpu = cpu < 0 ? 0 : cpu + 1; cpu < PMU_MAX_CPUS; cpu = (cpu | 63) + 1) {
        uint64_t rest = cpus->bits[cpu / 64] >> cpu % 64;
        if (rest)
            return cpu + __builtin_ctzll(rest);
    }
    return -1;
}

int pmu_cpus_parse(struct pmu_cpus *cpus, const char *list, struct pmu_error *error)
{
    *cpus = (struct pmu_cpus){0};
    struct pk_span rest = pk_span_trim(pk_span_of(list)), range;
    while (rest.length && pk_span_split(&rest, ',', &range)) {
        uint64_t first, last;
        if (pk_parse_range(range, &first, &last) != 0)
            return pk_fail(error, PMU_ERR_SYNTAX, "'%.*s' is not a CPU number or a range such as 0-3",
                           PK_SPAN_ARGS(range));
        if (last >= PMU_MAX_CPUS)
            return pk_fail(error, PMU_ERR_LIMIT, "CPU '%.*s' is past the limit of %d", PK_SPAN_ARGS(range),
                           PMU_MAX_CPUS - 1);
        for (uint64_t cpu = first; cpu <= last; cpu++)
            pmu_cpus_add(cpus, (int)cpu);
    }
    return 0;
}

size_t pmu_cpus_format(const struct pmu_cpus *cpus, char *buffer, size_t size)
{
    struct pk_text text = pk_text_start(buffer, size);
    for (int first = pmu_cpus_next(cpus, -1), last; first >= 0; first = pmu_cpus_next(cpus, last)) {
        for (last = first; pmu_cpus_has(cpus, last + 1); last++)
            ;
        pk_text_printf(&text, "%s%d", text.length ? "," : "", first);
        if (last > first)
            pk_text_printf(&text, "-%d", last);
    }
    return text.length;
}
