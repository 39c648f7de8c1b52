/* Printing encoded events. */
#ifndef CLI_ATTR_H
#define CLI_ATTR_H

#include "output.h"

#include <pmukit.h>

/* Adds the PMU, the attr's fields that are not zero, and the leader to an open object. */
void cli_attr_json(struct out_json *json, const struct pmu_event *event);

/* The same as "cpu: type=4 config=0xc0", with no newline. */
void cli_attr_text(FILE *stream, const struct pmu_event *event);

#endif
