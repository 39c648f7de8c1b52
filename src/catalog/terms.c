#include "catalog/terms.h"

#include "base/text.h"

int pk_parse_terms(const char *text, struct pk_arena *arena, struct pmu_term *terms, size_t *count,
                   struct pmu_error *error)
{
    struct pk_span rest = pk_span_of(text), term, name;
    while (pk_span_split(&rest, ',', &term)) {
        struct pk_span value = pk_span_trim(term);
        if (!value.length)
            continue;
        if (*count == PK_MAX_TERMS)
            return pk_fail(error, PMU_ERR_LIMIT, "an event has more than %d terms", PK_MAX_TERMS);
        pk_span_split(&value, '=', &name);
        name = pk_span_trim(name);
        value = pk_span_trim(value);
        struct pmu_term parsed = {.value = 1, .is_parameter = pk_span_is(value, "?")};
        if (!name.length || (value.text && !parsed.is_parameter && pk_parse_number(value, 0, &parsed.value)))
            return pk_fail(error, PMU_ERR_SYNTAX, "'%.*s' is not a term such as umask=0x1",
                           PK_SPAN_ARGS(term));
        parsed.name = pk_arena_copy(arena, name.text, name.length);
        if (!parsed.name)
            return pk_fail_memory(error);
        terms[(*count)++] = parsed;
    }
    return 0;
}
