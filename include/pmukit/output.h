/* Output files that replace their predecessor only once they are complete. */
#ifndef PMUKIT_OUTPUT_H
#define PMUKIT_OUTPUT_H

#include <pmukit/error.h>
#include <stdio.h>

PMU_BEGIN_DECLS

struct pmu_output;

/*
 * Starts a file that will take the place of `path`, or of the file that `path` links to. A new file gets
 * `mode` less the umask; a replaced one keeps the permissions that `mode` allows. A device, a pipe or an
 * open descriptor, such as /dev/stdout, is written directly.
 */
PMU_API int pmu_output_open(const char *path, unsigned mode, struct pmu_output **output,
                            struct pmu_error *error);

/* The stream to write to. It belongs to the handle, and pmu_output_commit reports its errors. */
PMU_API FILE *pmu_output_stream(const struct pmu_output *output);

/* Puts the file in place. Frees the handle, on failure too. */
PMU_API int pmu_output_commit(struct pmu_output *output, struct pmu_error *error);

/*
 * The same, but an earlier file stays, with `suffix` added to its name. If the files cannot be renamed, both
 * are kept, and the hint says where the new one is.
 */
PMU_API int pmu_output_commit_keeping(struct pmu_output *output, const char *suffix, struct pmu_error *error);

/* Frees the handle and leaves `path` as it was. Accepts NULL. */
PMU_API void pmu_output_abandon(struct pmu_output *output);

PMU_END_DECLS

#endif
