/* Saving a machine as files. */
#ifndef PMUKIT_SNAPSHOT_H
#define PMUKIT_SNAPSHOT_H

#include <pmukit/machine.h>

PMU_BEGIN_DECLS

/*
 * Writes a folder for pmu_machine_options.snapshot: the CPU id, the PMUs and the topology, and no host name
 * or serial number. `folder` must be missing or empty, and appears only once it is complete. A model has no
 * files to save: PMU_ERR_UNSUPPORTED.
 */
PMU_API int pmu_machine_save(struct pmu_machine *machine, const char *folder, struct pmu_error *error);

PMU_END_DECLS

#endif
