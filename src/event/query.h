/* The words of a search, and how well an entry answers them. */
#ifndef PK_EVENT_QUERY_H
#define PK_EVENT_QUERY_H

#include "base/memory.h"
#include "base/text.h"

#include <pmukit/search.h>

struct pk_word {
    const char *text; /* lower case */
    bool is_glob;
    size_t stem_length; /* less a plural's ending */
    size_t rare_offset; /* of the stem's least common character, which is the one to scan for */
    char rare_cases[3];
};

struct pk_query {
    struct pk_word words[PMU_MAX_SEARCH_WORDS];
    size_t count;
};

/* `words` may be NULL. */
int pk_query_parse(struct pk_query *query, const char *words, struct pk_arena *arena,
                   struct pmu_error *error);

/* Higher is better, and 0 means that a word is missing. The query must have a word. */
int pk_query_score(const struct pk_query *query, const struct pmu_match *match);

#endif
