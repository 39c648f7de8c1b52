/* The platform event list: a code, a name, the allowed periods and a description on each line. */
#ifndef CLI_PLATFORM_LIST_H
#define CLI_PLATFORM_LIST_H

#include <pmukit.h>

/* Prints those of the matches that are core events which a code alone describes. Returns the exit status. */
int cli_print_platform_list(const struct pmu_match *const *matches, size_t count);

#endif
