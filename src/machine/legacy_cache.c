/* Legacy cache events are CACHE[-OPERATION][-RESULT], and each part has several spellings. */
#include "machine/machine.h"

#include <stdio.h>

/* The first spelling of each is the one that perf lists. */
static const char *const caches[] = {
    "L1-dcache l1-d l1d L1-data", "L1-icache l1-i l1i L1-instruction", "LLC L2", "dTLB d-tlb Data-TLB",
    "iTLB i-tlb Instruction-TLB", "branch branches bpu btb bpc",       "node",
};
static const char *const operations[] = {
    "load loads read",
    "store stores write",
    "prefetch prefetches speculative-read speculative-load",
};
static const char *const results[] = {"refs reference ops access", "misses miss"};

enum {
    LOAD,
    PREFETCH = 2,
    ACCESS = 0
};

/* Takes a spelling and its hyphen off the name. Returns its row, or -1. */
static int take_part(struct pk_span *name, const char *const *rows, size_t count)
{
    for (size_t row = 0; row < count; row++) {
        struct pk_span rest = pk_span_of(rows[row]), word;
        while (pk_span_split(&rest, ' ', &word)) {
            bool is_last = name->length == word.length;
            if (!is_last && (name->length <= word.length + 1 || name->text[word.length] != '-'))
                continue;
            if (strncasecmp(name->text, word.text, word.length) != 0)
                continue;
            size_t taken = word.length + !is_last;
            *name = (struct pk_span){name->text + taken, name->length - taken};
            return (int)row;
        }
    }
    return -1;
}

bool pk_respell_cache_event(struct pk_span name, char *listed)
{
    int cache = take_part(&name, caches, PK_COUNT(caches));
    if (cache < 0)
        return false;
    int operation = take_part(&name, operations, PK_COUNT(operations));
    int result = take_part(&name, results, PK_COUNT(results));
    const char *verb = operations[operation < 0 ? LOAD : operation];
    const char *ending = result > ACCESS ? "-misses" : operation == PREFETCH ? "es" : "s";
    snprintf(listed, PK_CACHE_NAME, "%.*s-%.*s%s", (int)strcspn(caches[cache], " "), caches[cache],
             (int)strcspn(verb, " "), verb, ending);
    return name.length == 0;
}
