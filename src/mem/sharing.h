/* Telling false sharing from true. */
#ifndef PK_MEM_SHARING_H
#define PK_MEM_SHARING_H

#include <pmukit/mem.h>

void pk_add_traffic(struct pmu_mem_traffic *sum, const struct pmu_mem_traffic *traffic);

/* Sets a line's traffic, threads and kind of sharing from its uses. Returns false when memory runs out. */
bool pk_judge_line(struct pmu_mem_line *line);

#endif
