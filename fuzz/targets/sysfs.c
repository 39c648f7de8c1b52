/* A snapshot: sysfs files and /proc/cpuinfo. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_write_tree("machine", data, size);
    struct pmu_machine *machine = fuzz_open((struct pmu_machine_options){.snapshot = "machine"});
    if (machine)
        fuzz_use_machine(machine);
    pmu_machine_close(machine);
    fuzz_remove_files();
    return 0;
}
