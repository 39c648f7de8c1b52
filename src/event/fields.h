/* From config words back to a PMU's terms. */
#ifndef PK_EVENT_FIELDS_H
#define PK_EVENT_FIELDS_H

#include "catalog/entry.h"

#include <pmukit/event.h>

struct pk_layout {
    const struct pmu_format *formats;
    size_t count;
    uint64_t selector; /* the bits of config that choose the event, which the other fields only qualify */
};

struct pk_field {
    const char *name;
    uint64_t value;
    bool is_flag;
};

/* The least that one field adds to a distance. */
enum {
    PK_FIELD_DISTANCE = 100
};

struct pk_fields {
    struct pk_field items[2 * PK_MAX_TERMS];
    size_t count;
    unsigned distance; /* how far they take an event from what it was; 0 with no fields */
};

/* Room for the text of any fields. */
enum {
    PK_MAX_FIELDS_TEXT = 2 * PK_MAX_TERMS * (PK_MAX_NAME + 24)
};

int pk_layout_of(struct pmu_device *device, struct pk_layout *layout, struct pmu_error *error);

/* The fields that turn the words `from` into `to`, named as `entry` names them where fields overlap. */
void pk_fields_between_words(const struct pk_layout *layout, const struct pmu_entry *entry,
                             const uint64_t *from, const uint64_t *to, struct pk_fields *fields);

/* The same where there is no layout: the fields that turn the entry's terms into `to`. */
void pk_fields_between_terms(const struct pmu_entry *entry, const struct pmu_term *to, size_t count,
                             struct pk_fields *fields);

/* Writes "umask=0x4,cmask=20". */
void pk_fields_format(const struct pk_fields *fields, struct pk_text *text);

void pk_event_words(const struct pmu_event *event, uint64_t words[static PMU_CONFIG_WORDS]);

/* 0 where the term is absent. */
uint64_t pk_term_value(const struct pmu_term *terms, size_t count, const char *name);

#endif
