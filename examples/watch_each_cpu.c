/* Counts the context switches of each CPU for a tenth of a second. */
#include <err.h>
#include <inttypes.h>
#include <pmukit.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    const struct pmu_counters_options options = {.size = sizeof options, .flags = PMU_COUNTERS_ALL_CPUS};
    const struct pmu_count_part *part;
    struct pmu_counters *counters;
    struct pmu_count count;
    struct pmu_error error;

    if (pmu_counters_open(NULL, "context-switches", &options, &counters, &error) ||
        pmu_counters_start(counters, &error))
        errx(1, "%s\n%s", error.message, error.hint);
    usleep(100000);
    if (pmu_counters_read(counters, &count, 1, &error))
        errx(1, "%s", error.message);

    printf("all:   %" PRIu64 "\n", count.value);
    for (size_t i = 0; (part = pmu_counters_part(counters, i)); i++) {
        pmu_counters_sum(counters, part->counter, &i, 1, &count);
        printf("CPU %d: %" PRIu64 "\n", part->cpu, count.value);
    }
    pmu_counters_close(counters);
    return 0;
}
