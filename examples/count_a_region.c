/* Counts events over one piece of code: count_a_region [EVENTS] */
#include <err.h>
#include <pmukit.h>
#include <stdio.h>

enum {
    MOST_EVENTS = 32,
    SIZE = 4 << 20
};

static void work(void)
{
    static volatile char memory[SIZE];

    for (size_t i = 0; i < SIZE; i += 64)
        memory[i] = (char)(memory[i / 2] + 1);
}

int main(int argc, char **argv)
{
    const char *events = argc > 1 ? argv[1] : "task-clock,page-faults";
    struct pmu_counters *counters;
    struct pmu_count counts[MOST_EVENTS];
    struct pmu_error error;

    if (pmu_counters_open(NULL, events, NULL, &counters, &error) || pmu_counters_start(counters, &error))
        errx(1, "%s\n%s", error.message, error.hint);
    work();
    if (pmu_counters_read(counters, counts, MOST_EVENTS, &error))
        errx(1, "%s", error.message);

    for (size_t i = 0; i < pmu_counters_count(counters); i++) {
        const struct pmu_counter_info *info = pmu_counters_info(counters, i);

        if (counts[i].state == PMU_COUNTED)
            printf("%14.2f %-4s %s%s\n", (double)counts[i].value * info->scale, info->unit, info->label,
                   counts[i].flags & PMU_COUNT_SCALED ? " (scaled)" : "");
        if (pmu_counters_explain(counters, i, &error))
            warnx("%s: %s", info->label, error.message);
    }
    pmu_counters_close(counters);
    return 0;
}
