#include <err.h>
#include <pmukit.h>
#include <stdlib.h>

#include "encoder.h"

static struct pmu_machine *machine;
static struct pmu_events *events;
static bool use_list;

void encoder_open(const char *snapshot, const char *catalog)
{
    struct pmu_machine_options options = {
        .size = sizeof options, .snapshot = snapshot, .vendor_catalog = catalog};
    use_list = getenv("ENCODE_WITH_LIST") != NULL;
    struct pmu_error error;
    if (pmu_machine_open(&options, &machine, &error) || pmu_events_new(machine, &events, &error))
        errx(1, "%s", error.message);
}

bool encoder_encode(const char *name)
{
    static union pmu_attr attr;
    if (!use_list)
        return pmu_encode(machine, name, &attr, NULL) == 0;
    pmu_events_clear(events);
    return pmu_events_add(events, name, NULL) == 0 && pmu_events_get(events, 0);
}
