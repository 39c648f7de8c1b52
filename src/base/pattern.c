#include "base/pattern.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_PATTERN = 512,
    MAX_TEXT = 256,
    MAX_COPIES = 64,
    MAX_REPEATS = 12,
    MAX_ANCHORS = 8
};

/* libc copies what a count repeats, and its time is exponential in back-references and stacked repeats. */
static bool is_cheap(const char *pattern)
{
    unsigned long copies = 1;
    int repeats = 0, anchors = 0;
    for (const char *c = pattern; *c; c++) {
        if (*c == '\\') {
            if (!c[1] || !strchr("\\.[](){}*+?|^$-,/", *++c))
                return false;
            continue;
        }
        anchors += *c == '^' || *c == '$';
        repeats += strchr("*+?{", *c) != NULL;
        if (strchr("*+?}", *c) && c[1] && strchr("*+?{", c[1]))
            return false;
        if (*c == ')' && c[1] == '+')
            copies *= 2;
        if (*c == '{') {
            char *end;
            unsigned long count = strtoul(c + 1, &end, 10);
            unsigned long most = *end == ',' ? strtoul(end + 1, NULL, 10) : 0;
            count = most > count ? most : count;
            copies = count > MAX_COPIES ? MAX_COPIES + 1
                                        : (c > pattern && c[-1] == ')' ? copies * (count + 1) : copies);
        }
        if (copies > MAX_COPIES || repeats > MAX_REPEATS || anchors > MAX_ANCHORS)
            return false;
    }
    return strlen(pattern) <= MAX_PATTERN;
}

int pk_regex_compile(regex_t *regex, const char *pattern, struct pmu_error *error)
{
    if (!is_cheap(pattern))
        return pk_fail(error, PMU_ERR_LIMIT, "the pattern '%.100s' is too long or too complex", pattern);
    int code = regcomp(regex, pattern, REG_EXTENDED | REG_ICASE);
    if (code == 0)
        return 0;
    if (code == REG_ESPACE)
        return pk_fail_memory(error);
    char cause[100];
    regerror(code, regex, cause, sizeof cause);
    return pk_fail(error, PMU_ERR_SYNTAX, "'%s' is not a regular expression: %s", pattern, cause);
}

bool pk_regex_matches_whole(const regex_t *regex, const char *text, bool *out_of_memory)
{
    regmatch_t match;
    errno = 0;
    if (regexec(regex, text, 1, &match, 0) == 0)
        return match.rm_so == 0 && text[match.rm_eo] == '\0';
    /* glibc returns REG_NOMATCH for any failure. */
    *out_of_memory |= errno == ENOMEM;
    return false;
}

bool pk_regex_matches(const char *pattern, struct pk_span text, bool *out_of_memory)
{
    if (pk_span_is(text, pattern) || strcmp(pattern, ".*") == 0)
        return true;
    char terminated[MAX_TEXT];
    regex_t regex;
    int status = text.length < sizeof terminated ? pk_regex_compile(&regex, pattern, NULL) : PMU_ERR_LIMIT;
    *out_of_memory |= status == PMU_ERR_MEMORY;
    if (status != 0)
        return false;
    snprintf(terminated, sizeof terminated, "%.*s", PK_SPAN_ARGS(text));
    bool matches = pk_regex_matches_whole(&regex, terminated, out_of_memory);
    regfree(&regex);
    return matches;
}
