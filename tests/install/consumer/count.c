/* Counts page faults, then prints the code of event argv[2] on CPU argv[1]. It is also valid C++. */
#include <err.h>
#include <pmukit.h>
#include <stdio.h>
#include <string.h>

static char untouched[1 << 20];

static uint64_t count_page_faults(void)
{
    struct pmu_error error;
    struct pmu_counters *counters;
    struct pmu_count count;
    if (pmu_counters_open(NULL, "page-faults:u", NULL, &counters, &error) ||
        pmu_counters_start(counters, &error))
        errx(1, "%s", error.message);
    explicit_bzero(untouched, sizeof untouched);
    if (pmu_counters_read(counters, &count, 1, &error))
        errx(1, "%s", error.message);
    pmu_counters_close(counters);
    return count.value;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "arguments: CPU EVENT");
    if (count_page_faults() == 0)
        errx(1, "no page fault was counted");

    struct pmu_machine_options options;
    memset(&options, 0, sizeof options);
    options.size = sizeof options;
    options.cpu = argv[1];

    struct pmu_error error;
    struct pmu_machine *machine;
    struct pmu_events *events;
    if (pmu_machine_open(&options, &machine, &error) || pmu_events_new(machine, &events, &error) ||
        pmu_events_add(events, argv[2], &error))
        errx(1, "%s", error.message);
    printf("%#llx\n", (unsigned long long)pmu_events_get(events, 0)->attr.perf.config);
    pmu_events_free(events);
    pmu_machine_close(machine);
    return 0;
}
