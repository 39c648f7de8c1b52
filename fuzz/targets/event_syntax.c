/* An event spec, on a hybrid machine and on one with Arm SPE. */
#include "fuzz.h"

static void encode_on(const char *cpu, const char *spec)
{
    struct pmu_machine *machine = fuzz_open_model(cpu, fuzz_catalog, fuzz_catalog_size);
    struct pmu_events *events;
    if (machine && fuzz_ok(pmu_events_new(machine, &events, &fuzz_error))) {
        if (fuzz_ok(pmu_events_add(events, spec, &fuzz_error))) {
            FUZZ_REQUIRE(pmu_events_count(events) > 0);
            fuzz_see_events(events);
        } else {
            FUZZ_REQUIRE(pmu_events_count(events) == 0);
            FUZZ_REQUIRE(fuzz_error.offset <= strlen(spec));
        }
        pmu_events_free(events);
    }
    pmu_machine_close(machine);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *spec = fuzz_string(data, size);
    if (spec) {
        encode_on("GenuineIntel-6-97-2", spec);
        encode_on("0x00000000410fd0c0", spec);
    }
    free(spec);
    return 0;
}
