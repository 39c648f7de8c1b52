/* Making one event on one PMU from an entry's terms and the terms typed beside it. */
#ifndef PK_EVENT_ENCODE_H
#define PK_EVENT_ENCODE_H

#include "event/syntax.h"
#include "machine/machine.h"

#include <pmukit/event.h>

struct pk_encoding {
    const struct pk_scanner *scanner;
    struct pmu_machine *machine;
    struct pk_arena *arena; /* for the event's texts */
    struct pmu_event *event;
    const struct pk_typed_term *terms;
    size_t term_count;
};

/* ---- encode.c ---- */

/* Where config to config4 lie among the attr's words. */
static inline unsigned pk_config_index(unsigned word)
{
    static const unsigned char indexes[PMU_CONFIG_WORDS] = {1, 7, 8, 16, 17};
    return indexes[word];
}

/* Spreads the value's bits over the mask's, a run of bits at a time. */
static inline uint64_t pk_deposit(uint64_t value, uint64_t mask)
{
    uint64_t bits = 0;
    while (mask) {
        int start = __builtin_ctzll(mask);
        uint64_t run = mask & ~(mask + (mask & -mask));
        bits |= (value << start) & run;
        mask &= ~run;
        value = mask ? value >> (64 - __builtin_clzll(run) - start) : 0;
    }
    return bits;
}

static inline bool pk_lacks_layout(const struct pmu_event *event)
{
    return event->device && (event->device->info.flags & PMU_DEVICE_NO_LAYOUT);
}

/* Zeroes the event and gives it its PMU, which may be NULL, and its entry, which may be NULL too. */
int pk_start_event(struct pmu_event *event, struct pmu_device *device, const struct pmu_entry *entry,
                   struct pmu_error *error);

/* Puts terms of the event's entry into its attr. */
int pk_apply_entry_terms(struct pmu_event *event, const struct pmu_term *terms, size_t count,
                         struct pmu_error *error);

int pk_set_legacy_code(struct pmu_event *event, uint32_t type, uint64_t code, struct pmu_error *error);

/* Encodes a bare name that just one PMU has. Returns false for anything else, good or bad. */
bool pk_encode_plain_name(struct pmu_machine *machine, const char *name, struct pmu_event *event);

/* Whether the entry is a legacy event, which the kernel places on a core PMU itself. */
bool pk_needs_no_device(const struct pmu_entry *entry);

const char *pk_event_pmu_name(const struct pmu_event *event);
int pk_fail_too_large(const struct pmu_event *event, struct pk_span name, uint64_t value, uint64_t largest,
                      struct pmu_error *error);

/* ---- typed_terms.c ---- */

/* Fills in a started event. Where it has no entry yet, one of the terms may name an event. */
int pk_encode(const struct pk_encoding *encoding);

int pk_fail_contradiction(const struct pk_encoding *encoding, const struct pk_typed_term *first,
                          const struct pk_typed_term *second);

/* ---- generic_terms.c: period=, name= and the like, which every PMU takes ---- */

bool pk_is_generic_term(struct pk_span name);
int pk_apply_generic_term(const struct pk_encoding *encoding, const struct pk_typed_term *term);

/* ---- breakpoint.c ---- */

int pk_encode_breakpoint(const struct pk_encoding *encoding, const struct pk_typed_event *typed);

#endif
