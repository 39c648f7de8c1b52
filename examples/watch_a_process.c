/* Prints a running process's count once a second: watch_a_process PID EVENT SECONDS */
#include <err.h>
#include <inttypes.h>
#include <pmukit.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: watch_a_process PID EVENT SECONDS");

    const pid_t pid = (pid_t)strtol(argv[1], NULL, 10);
    const struct pmu_counters_options options = {
        .size = sizeof options, .flags = PMU_COUNTERS_INHERIT, .pids = &pid, .pid_count = 1};
    struct pmu_counters *counters;
    struct pmu_count count;
    struct pmu_error error;

    if (pmu_counters_open(NULL, argv[2], &options, &counters, &error) || pmu_counters_start(counters, &error))
        errx(1, "%s\n%s", error.message, error.hint);
    for (long left = strtol(argv[3], NULL, 10); left > 0; left--) {
        sleep(1);
        if (pmu_counters_lap(counters, &count, 1, &error))
            errx(1, "%s", error.message);
        if (count.state == PMU_COUNTED)
            printf("%" PRIu64 "\n", count.value);
        else if (pmu_counters_explain(counters, 0, &error))
            printf("not counted: %s\n", error.message);
    }
    pmu_counters_close(counters);
    return 0;
}
