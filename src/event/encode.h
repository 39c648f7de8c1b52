/* Making one event on one PMU from an entry's terms and the terms typed beside it. */
#ifndef PK_EVENT_ENCODE_H
#define PK_EVENT_ENCODE_H

#include "event/syntax.h"
#include "machine/machine.h"

#include <pmukit/event.h>

struct pk_encoding {
    const struct pk_scanner *scanner;
    struct pmu_machine *machine;
    struct pk_arena *arena; /* for the event's texts; NULL if nothing was typed */
    struct pmu_event *event;
    const struct pk_typed_term *terms;
    size_t term_count;
};

/* Zeroes the event and gives it its PMU, which may be NULL, and its entry, which may be NULL too. */
int pk_start_event(struct pmu_event *event, struct pmu_device *device, const struct pmu_entry *entry,
                   struct pmu_error *error);

/* Fills in a started event. Where it has no entry and no code yet, one of the terms may name an event. */
int pk_encode(const struct pk_encoding *encoding);

/* Whether the entry is a legacy event, which the kernel places on a core PMU itself. */
bool pk_needs_no_device(const struct pmu_entry *entry);

int pk_fail_contradiction(const struct pk_encoding *encoding, const struct pk_typed_term *first,
                          const struct pk_typed_term *second);

/* ---- generic_terms.c: period=, name= and the like, which every PMU takes ---- */

bool pk_is_generic_term(struct pk_span name);
int pk_apply_generic_term(const struct pk_encoding *encoding, const struct pk_typed_term *term);

/* ---- breakpoint.c ---- */

int pk_encode_breakpoint(const struct pk_encoding *encoding, const struct pk_typed_event *typed);

#endif
