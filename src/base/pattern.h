/* Regular expressions from users' files: extended, in any letter case, and matching whole texts. */
#ifndef PK_BASE_PATTERN_H
#define PK_BASE_PATTERN_H

#include "base/text.h"

#include <regex.h>

/* Refuses patterns that would cost libc much time or memory. The caller calls regfree. */
int pk_regex_compile(regex_t *regex, const char *pattern, struct pmu_error *error);

/* Where these cannot tell, they set `*out_of_memory` and return false. They never clear it. */
bool pk_regex_matches_whole(const regex_t *regex, const char *text, bool *out_of_memory);

/* Compiles and matches once. A bad pattern matches nothing. */
bool pk_regex_matches(const char *pattern, struct pk_span text, bool *out_of_memory);

#endif
