/* Naming the code and data of samples. Each decoding thread has a namer, with caches of its own. */
#ifndef PK_MEM_NAMES_H
#define PK_MEM_NAMES_H

#include "mem/recording.h"

#define PK_CODE_CACHE_BITS 14
#define PK_REGION_CACHE_BITS 8

/* The function that an instruction is in. */
struct pk_code {
    uint64_t pc;
    const struct pk_space *space; /* NULL in an unused entry */
    const struct pk_mapping *mapping;
    const char *symbol;
};

/* A stretch of addresses that are all named in one way. */
struct pk_region {
    uint64_t first, last;
    const struct pk_space *space;
    const struct pk_mapping *mapping; /* or NULL */
    const char *label;
    struct pk_file *image; /* whose variables may be here, or NULL */
    uint64_t bias;
    bool is_kernel, has_sought_image;
};

struct pk_namer {
    struct pmu_mem_recording *recording;
    struct pk_view thread_view, space_view, kernel_view;
    const struct pk_space *code_space, *code_range; /* the last range that code was found in, or NULL */
    struct pk_map source_lines;
    bool has_code, has_regions;
    struct pk_region regions[1 << PK_REGION_CACHE_BITS];
    struct pk_code code[1 << PK_CODE_CACHE_BITS];
};

/* The namer starts as zeros. */
void pk_namer_init(struct pk_namer *namer, struct pmu_mem_recording *recording);
void pk_namer_free(struct pk_namer *namer);

/* Call this when the timeline has changed. */
void pk_namer_forget(struct pk_namer *namer);

static inline uint64_t pk_time_of(const struct pmu_mem_sample *sample)
{
    return sample->has & PMU_MEM_HAS_TIME && sample->time < PK_NO_TIME ? sample->time : PK_NO_TIME;
}

/* The region of the sample's data. It lasts until the next call. */
const struct pk_region *pk_find_region(struct pk_namer *namer, const struct pmu_mem_sample *sample);

/* Names are NULL if they are unknown. They are interned or constant, so equal ones are one pointer. */
const char *pk_name_symbol(struct pk_namer *namer, const struct pmu_mem_sample *sample);
const char *pk_name_dso(struct pk_namer *namer, const struct pmu_mem_sample *sample);
const char *pk_name_source_line(struct pk_namer *namer, const struct pmu_mem_sample *sample);

/* `offset` gets the offset into the variable, or UINT64_MAX if the name is a mapping's. */
const char *pk_name_data(struct pk_namer *namer, const struct pmu_mem_sample *sample, uint64_t *offset);

const char *pk_name_event(const struct pmu_mem_recording *recording, size_t event);

/* `keys` has a bit for each name to look up. */
struct pmu_mem_names pk_name_sample(struct pk_namer *namer, const struct pmu_mem_sample *sample,
                                    unsigned keys);

#endif
