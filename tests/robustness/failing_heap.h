/* Makes one chosen allocation of the library fail. The program is linked with --wrap for each allocator. */
#ifndef TESTS_ROBUSTNESS_FAILING_HEAP_H
#define TESTS_ROBUSTNESS_FAILING_HEAP_H

#include <pmukit/error.h>

/* The allocation after `spared` others fails. */
void heap_fail_after(long spared);

/* Ends that, and says whether the failure came. */
bool heap_has_failed(void);

void assert_out_of_memory(int status, const struct pmu_error *error);

#endif
