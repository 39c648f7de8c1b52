/* Sets of CPU numbers. */
#ifndef PMUKIT_CPUS_H
#define PMUKIT_CPUS_H

#include <pmukit/error.h>

PMU_BEGIN_DECLS

/* The largest NR_CPUS that Linux allows. */
#define PMU_MAX_CPUS 8192

/* A plain value: zero it for the empty set, copy it by assignment. */
struct pmu_cpus {
    uint64_t bits[PMU_MAX_CPUS / 64];
};

/* Reads a list such as "0-3,8". An empty text is the empty set. */
PMU_API int pmu_cpus_parse(struct pmu_cpus *cpus, const char *list, struct pmu_error *error);

/* Writes the list as snprintf does, and returns its whole length. */
PMU_API size_t pmu_cpus_format(const struct pmu_cpus *cpus, char *buffer, size_t size);

/* A number out of range is ignored. */
PMU_API void pmu_cpus_add(struct pmu_cpus *cpus, int cpu);
PMU_API bool pmu_cpus_has(const struct pmu_cpus *cpus, int cpu);
PMU_API int pmu_cpus_count(const struct pmu_cpus *cpus);
PMU_API void pmu_cpus_intersect(struct pmu_cpus *cpus, const struct pmu_cpus *other);

/* The lowest member above `cpu`, or -1. Pass -1 for the first. */
PMU_API int pmu_cpus_next(const struct pmu_cpus *cpus, int cpu);

#define PMU_FOR_EACH_CPU(cpu, cpus) \
    for (int cpu = pmu_cpus_next((cpus), -1); (cpu) >= 0; (cpu) = pmu_cpus_next((cpus), (cpu)))

PMU_END_DECLS

#endif
