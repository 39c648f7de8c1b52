/* Turns a name into the attr for your own perf_event_open: encode_an_event EVENT [CPU] */
#include <err.h>
#include <pmukit.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc < 2)
        errx(2, "usage: encode_an_event EVENT [CPU]");

    const struct pmu_machine_options options = {.size = sizeof options, .cpu = argv[2]};
    struct pmu_machine *machine;
    struct pmu_error error;
    union pmu_attr attr;

    if (pmu_machine_open(&options, &machine, &error) || pmu_encode(machine, argv[1], &attr, &error))
        errx(1, "%s\n%s", error.message, error.hint);
    printf("type %u, config %#llx\n", attr.perf.type, (unsigned long long)attr.perf.config);
    pmu_machine_close(machine);
    return 0;
}
