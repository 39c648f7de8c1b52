/* The letters after an event or a group. */
#ifndef PK_EVENT_MODIFIERS_H
#define PK_EVENT_MODIFIERS_H

#include "event/syntax.h"

#include <pmukit/event.h>

struct pk_modifiers {
    unsigned letters; /* a bit for each */
    unsigned precision;
    struct pk_span place;
};

bool pk_looks_like_modifiers(struct pk_span text);

/* Adds the letters of `text` to a struct that started zeroed. */
int pk_read_modifiers(const struct pk_scanner *scanner, struct pk_span text, bool of_group,
                      struct pk_modifiers *modifiers);

/* Apply an event's own modifiers first, and then its group's. */
int pk_apply_modifiers(const struct pk_scanner *scanner, const struct pk_modifiers *modifiers,
                       struct pmu_event *event);

/* Applies :D and :e, which are for leaders alone. */
void pk_apply_leader_modifiers(const struct pk_modifiers *modifiers, struct pmu_event *event);

#endif
