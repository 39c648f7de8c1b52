/* JSON files of events and metrics, in the keys that Linux, Intel and pmukit share. */
#ifndef PK_IMPORT_EVENT_FILE_H
#define PK_IMPORT_EVENT_FILE_H

#include "import/job.h"
#include "import/keys.h"

/* One entry, as trimmed text. */
struct pk_fields {
    struct pk_input *input;
    unsigned line;
    const char *topic;
    struct pk_span value[PK_KEY_COUNT]; /* the text is NULL where the key is absent or empty */
};

/* Rewrites a vendor's entry as Linux would have it. Returns PK_LEAVE_OUT to drop it. */
enum {
    PK_LEAVE_OUT = 1
};
typedef int pk_adjuster(struct pk_fields *fields, struct pmu_error *error);

/* `adjust` may be NULL. */
int pk_read_adjusted_events(struct pk_input *input, pk_adjuster *adjust, struct pmu_error *error);

pk_reader pk_read_linux_events;

/* The key's number, or the first of its list; 0 if it is absent. */
int pk_field_number(const struct pk_fields *fields, enum pk_json_key key, uint64_t *number,
                    struct pmu_error *error);

/* Whether the event's encoding would change if this key were overlooked. */
bool pk_key_is_encoded(enum pk_json_key key);

/* Gets an event's terms into an array of PK_MAX_TERMS. May return PK_LEAVE_OUT. */
int pk_field_terms(const struct pk_fields *fields, const char *name, struct pmu_term *terms, size_t *count,
                   struct pmu_error *error);

/* NULL if none of the terms has that name. */
struct pmu_term *pk_find_term(struct pmu_term *terms, size_t count, const char *name);

#endif
