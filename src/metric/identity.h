/* What an event counts, whatever its spelling. */
#ifndef PK_METRIC_IDENTITY_H
#define PK_METRIC_IDENTITY_H

#include "base/memory.h"
#include "base/text.h"

#include <pmukit/event.h>

enum pk_exclusion {
    PK_EXCLUDE_USER = 1 << 0,
    PK_EXCLUDE_KERNEL = 1 << 1,
    PK_EXCLUDE_HOST = 1 << 2,
    PK_EXCLUDE_IDLE = 1 << 3,
    PK_EXCLUDE_GUEST = 1 << 4,
    PK_EXCLUDE_HYPERVISOR = 1 << 5,
};

/* An event on one PMU. */
struct pk_part {
    struct pmu_device *device;
    uint32_t type;
    uint64_t config[PMU_CONFIG_WORDS];
    const char *rest; /* what the numbers leave out: a model's terms and box, or the CPUs of cpu= */
};

struct pk_identity {
    struct pk_part *parts;
    size_t count;      /* 0 for an event that does not encode */
    unsigned excluded; /* enum pk_exclusion */
    bool on_core, on_uncore;
    bool boxes_unknown; /* on a model */
    struct pmu_entry entry;
};

/* Encodes `spec` in `scratch`. The identity's parts go in the arena. */
int pk_identify(struct pmu_events *scratch, const char *spec, struct pk_arena *arena,
                struct pk_identity *identity, struct pmu_error *error);

/* A copy in which a legacy code, such as that of `cycles`, is the PMU's own code for the same thing. */
int pk_identity_native(const struct pk_identity *identity, struct pk_arena *arena, struct pk_identity *native,
                       struct pmu_error *error);

uint32_t pk_part_hash(const struct pk_part *part);
bool pk_same_part(const struct pk_part *left, const struct pk_part *right);
bool pk_same_identity(const struct pk_identity *left, const struct pk_identity *right);

/* Takes the next word off a list with spaces, as facts have them. Returns false at its end. */
bool pk_next_word(const char **list, struct pk_span *word);

#endif
