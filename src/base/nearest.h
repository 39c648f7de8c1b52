/* Choosing, among many names, the few that a mistyped one may stand for. */
#ifndef PK_BASE_NEAREST_H
#define PK_BASE_NEAREST_H

#include "base/text.h"

enum {
    PK_MAX_NEAREST = 8,
    PK_MAX_COMPARED = 255, /* letters; a longer name is near nothing */
};

struct pk_nearest {
    char typed[PK_MAX_COMPARED + 1]; /* in lower case, less punctuation */
    size_t length;
    unsigned most_edits;
    struct pk_near_name {
        const char *name;
        unsigned cost; /* 0 where only letter case and punctuation differ */
        size_t length;
    } items[PK_MAX_NEAREST]; /* nearest first */
    size_t count;
};

void pk_nearest_start(struct pk_nearest *nearest, struct pk_span typed);

/* Keeps the pointer if the name is among the nearest so far. */
void pk_nearest_offer(struct pk_nearest *nearest, const char *name);

/* Writes "did you mean A, B or C?", or nothing if no name is near. */
void pk_nearest_ask(const struct pk_nearest *nearest, struct pk_text *text);

#endif
