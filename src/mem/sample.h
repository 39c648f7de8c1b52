/* Turns perf's records into samples. */
#ifndef PK_MEM_SAMPLE_H
#define PK_MEM_SAMPLE_H

#include "mem/metadata.h"

#define PK_SAMPLE_BATCH 128
#define PK_MEANING_CACHE_BITS 7

/* Hardware writes only a few values of perf_mem_data_src, so their meanings are kept. Zero it to start. */
struct pk_sample_parser {
    struct pk_meaning meanings[1 << PK_MEANING_CACHE_BITS];
};

struct pk_sample_job {
    struct pk_bytes records;
    const struct pk_metadata *metadata;
    bool all;
    struct pmu_mem_summary *counts;
};

/* Parses up to a batch of samples and takes their records. Fewer means that no whole record is left. */
size_t pk_parse_samples(struct pk_sample_parser *parser, struct pk_sample_job *job,
                        struct pmu_mem_sample *samples);

#endif
