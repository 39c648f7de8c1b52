#include "event/suggest.h"

int pk_explain_unknown_name(struct pmu_machine *machine, struct pmu_device *device, struct pk_span name,
                            struct pmu_error *error)
{
    return pk_fail(error, PMU_ERR_UNKNOWN_NAME, "%s has no event called '%.*s'",
                   device ? pmu_device_name(device) : pmu_machine_cpu_id(machine), PK_SPAN_ARGS(name));
}
