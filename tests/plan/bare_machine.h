#ifndef TESTS_PLAN_BARE_MACHINE_H
#define TESTS_PLAN_BARE_MACHINE_H

#include "../fixture.h"

/* A snapshot with a CPU id and no core PMU, so that the built-in model and rules are all there is. */
static inline struct pmu_machine *open_bare(const char *cpu_id)
{
    fixture_write("m/cpuid", cpu_id);
    fixture_pmu("software", "type=1");
    return fixture_machine(NULL, "none");
}

#endif
