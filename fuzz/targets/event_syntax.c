/* An event spec, on a hybrid machine and on one with Arm SPE. */
#include "fuzz.h"

static void encode_on(struct pmu_machine *machine, const char *spec)
{
    struct pmu_events *events;
    if (fuzz_ok(pmu_events_new(machine, &events, &fuzz_error))) {
        if (fuzz_ok(pmu_events_add(events, spec, &fuzz_error))) {
            FUZZ_REQUIRE(pmu_events_count(events) > 0);
            fuzz_see_events(events);
        } else {
            FUZZ_REQUIRE(pmu_events_count(events) == 0);
            FUZZ_REQUIRE(fuzz_error.offset <= strlen(spec));
        }
        pmu_events_free(events);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* They stay open, as an unknown name makes a machine load a model of every CPU. */
    static struct pmu_machine *hybrid, *arm;
    if (!hybrid) {
        hybrid = fuzz_open_model("GenuineIntel-6-97-2", fuzz_catalog, fuzz_catalog_size);
        arm = fuzz_open_model("0x00000000410fd0c0", fuzz_catalog, fuzz_catalog_size);
    }
    char *spec = fuzz_string(data, size);
    encode_on(hybrid, spec);
    encode_on(arm, spec);
    free(spec);
    return 0;
}
