/* One PMU's events, looked up by their encoding. */
#ifndef PK_EVENT_CODEBOOK_H
#define PK_EVENT_CODEBOOK_H

#include "base/memory.h"
#include "event/fields.h"

#include <pmukit/decode.h>

struct pk_codebook {
    struct pmu_device *device;
    struct pk_layout layout;
    PK_VECTOR(uint64_t) selectors; /* apart from the entries, so that a scan touches little memory */
    PK_VECTOR(struct pmu_entry) entries;
};

/* A code to look up. */
struct pk_code {
    const struct pmu_event *event;
    uint64_t selector;
    uint64_t words[PMU_CONFIG_WORDS]; /* less the control bits */
    unsigned control_bits;
    struct pmu_term terms[PK_MAX_TERMS]; /* in place of the words, where the PMU has no layout */
    size_t term_count;
};

/* Close the book after a failure too. */
int pk_codebook_open(struct pk_codebook *book, struct pmu_device *device, struct pmu_error *error);
void pk_codebook_close(struct pk_codebook *book);

/* The code points to the event, which must be on the book's PMU, and into the arena. */
int pk_code_of(const struct pk_codebook *book, const struct pmu_event *event, struct pk_arena *arena,
               struct pk_code *code, struct pmu_error *error);

/* Gets the next entry with the code's selector, and how the code differs from it. Start with `*cursor` 0. */
const struct pmu_entry *pk_codebook_next(const struct pk_codebook *book, const struct pk_code *code,
                                         size_t *cursor, struct pk_fields *difference);

#endif
