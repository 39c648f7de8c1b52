#include "plan/code_map.h"

#include "base/text.h"

/* Cuts the span at the separator, if it has one, and parses what follows that. */
static bool take_suffix(struct pk_span *span, char separator, uint64_t *value)
{
    const char *at = memchr(span->text, separator, span->length);

    if (!at)
        return true;

    struct pk_span suffix = {at + 1, span->length - (size_t)(at + 1 - span->text)};

    span->length = (size_t)(at - span->text);
    return pk_parse_number(suffix, 0, value) == 0;
}

static bool parse_row(struct pk_span text, struct pk_code_row *row)
{
    const size_t prefix = strlen("0x");

    if (!take_suffix(&text, '=', &row->value) || !take_suffix(&text, '/', &row->mask) ||
        !take_suffix(&text, '-', &row->last) || !pk_starts_with(text.text, "0x") ||
        text.length > prefix + 16 || pk_parse_number(text, 0, &row->first) != 0)
        return false;
    if (row->last < row->first)
        row->last = row->first;
    if (!row->mask)
        row->mask = UINT64_MAX >> (64 - 4 * (text.length - prefix));
    return true;
}

int pk_code_map_parse(const char *text, struct pk_arena *arena, struct pk_code_map *map)
{
    struct pk_span rest = pk_span_of(text);
    struct pk_span field;
    size_t capacity = 1;

    for (const char *at = text; *at; at++)
        capacity += *at == ' ';

    struct pk_code_row *rows = pk_arena_new(arena, struct pk_code_row, capacity);

    if (!rows)
        return PMU_ERR_MEMORY;
    *map = (struct pk_code_map){.rows = rows};
    while (pk_span_split(&rest, ' ', &field)) {
        if (field.length && !parse_row(field, &rows[map->count++]))
            return PMU_ERR_FORMAT;
    }
    return 0;
}

const struct pk_code_row *pk_code_map_find(const struct pk_code_map *map, uint64_t code)
{
    for (size_t i = 0; i < map->count; i++) {
        const struct pk_code_row *row = &map->rows[i];

        if ((code & row->mask) >= row->first && (code & row->mask) <= row->last)
            return row;
    }
    return NULL;
}
