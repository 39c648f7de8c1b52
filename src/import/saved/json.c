/*
 * The objects of perf stat -j. They are flat, but not always JSON: perf writes the locale's decimal comma,
 * escapes nothing, and in some versions leaves out the closing brace.
 */
#include "saved.h"

#include <json-c/json_tokener.h>

static void skip(struct pk_span *line, size_t count)
{
    line->text += count;
    line->length -= count;
}

static void skip_blanks(struct pk_span *line)
{
    while (line->length && pk_is_space(line->text[0]))
        skip(line, 1);
}

/* A string ends at a quote that the next thing can follow. */
static bool take_string(struct pk_span *line, struct pk_span *text)
{
    const char *end = line->text + line->length;

    for (const char *quote = line->text; (quote = memchr(quote + 1, '"', (size_t)(end - quote - 1)));) {
        struct pk_span rest = {quote + 1, (size_t)(end - quote - 1)};
        const char *escapes = quote;
        while (escapes[-1] == '\\')
            escapes--;
        skip_blanks(&rest);
        char next = (char)(rest.length ? rest.text[0] : ',');
        if ((quote - escapes) % 2 == 0 && (next == ':' || next == ',' || next == '}')) {
            *text = (struct pk_span){line->text + 1, (size_t)(quote - line->text - 1)};
            *line = rest;
            return true;
        }
    }
    return false;
}

static bool take_value(struct pk_span *line, struct pk_span *text)
{
    const char *c = line->text, *end = c + line->length;

    if (c < end && *c == '"')
        return take_string(line, text);
    if (c == end || *c == '{' || *c == '[')
        return false;
    while (c < end && *c != '}' && (*c != ',' || (c + 1 < end && pk_is_digit(c[1]))))
        c++;
    *text = pk_span_trim((struct pk_span){line->text, (size_t)(c - line->text)});
    skip(line, (size_t)(c - line->text));
    if (pk_span_is(*text, "null"))
        text->length = 0;
    return true;
}

static bool take_member(struct pk_span *line, struct pk_span *key, struct pk_span *value)
{
    if (line->text[0] != '"' || !take_string(line, key) || !line->length || line->text[0] != ':')
        return false;
    skip(line, 1);
    skip_blanks(line);
    return take_value(line, value);
}

/* Copies a value, as an object may go on in the next line. Escapes that are not JSON's stay as they are. */
static int keep(struct pk_json_reader *reader, struct pk_span text, struct pk_span *kept,
                struct pmu_error *error)
{
    struct json_object *string = NULL;

    if (memchr(text.text, '\\', text.length)) {
        struct json_tokener *tokener = json_tokener_new();
        if (!tokener)
            return pk_fail_memory(error);
        if (text.text[-1] == '"')
            string = json_tokener_parse_ex(tokener, text.text - 1, (int)text.length + 2);
        json_tokener_free(tokener);
    }
    text = pk_span_trim(string ? pk_span_of(json_object_get_string(string)) : text);
    *kept = (struct pk_span){pk_arena_copy(&reader->texts, text.text, text.length), text.length};
    json_object_put(string);
    return kept->text ? 0 : pk_fail_memory(error);
}

static int read_number(struct pk_span key, struct pk_span text, double *number, struct pmu_error *error)
{
    if (text.length)
        *number = pk_saved_number(text);
    return isnan(*number) ? pk_fail(error, PMU_ERR_FORMAT, "\"%.*s\" is '%.*s', which is not a number",
                                    PK_SPAN_ARGS(key), PK_SPAN_ARGS(text))
                          : 0;
}

#define IS_KEY(name) (key.length == sizeof(name) - 1 && pk_spans_match(key, pk_span_of(name)))

static int read_member(struct pk_json_reader *reader, struct pk_span key, struct pk_span value,
                       struct pmu_error *error)
{
    static const char *const places[] = {"cpu", "core",   "cache", "cluster",
                                         "die", "socket", "node",  "thread"};
    struct pk_record *record = &reader->record;

    if (IS_KEY("counter-value"))
        return keep(reader, value, &reader->value, error);
    if (IS_KEY("unit"))
        return keep(reader, value, &record->unit, error);
    if (IS_KEY("event"))
        return keep(reader, value, &record->event, error);
    if (IS_KEY("cgroup"))
        return keep(reader, value, &record->cgroup, error);
    if (IS_KEY("event-runtime"))
        return read_number(key, value, &record->runtime, error);
    if (IS_KEY("group"))
        return read_number(key, value, &record->group, error);
    if (IS_KEY("pcnt-running"))
        return read_number(key, value, &record->percent, error);
    if (IS_KEY("interval")) {
        record->is_interval = value.length > 0;
        return read_number(key, value, &record->time, error);
    }
    if (IS_KEY("counters") || IS_KEY("aggregate-number")) { /* its older name */
        double counters = pk_saved_number(value);
        record->counters = counters < UINT32_MAX ? (unsigned)counters : 0;
    }
    for (size_t i = 0; i < PK_COUNT(places); i++) {
        if (value.length && pk_span_is(key, places[i])) {
            record->place_kind = places[i];
            return keep(reader, value, &record->place, error);
        }
    }
    return 0;
}

static int close_object(struct pk_json_reader *reader, struct pk_record *record, struct pmu_error *error)
{
    reader->is_open = false;
    if (!reader->record.event.length)
        return reader->value.length ? pk_fail(error, PMU_ERR_FORMAT, "a count has no \"event\"")
                                    : PK_LINE_OWN;
    *record = reader->record;
    if (!reader->value.length)
        return pk_fail(error, PMU_ERR_FORMAT, "%.*s has no \"counter-value\"", PK_SPAN_ARGS(record->event));
    PK_TRY(pk_set_value(record, reader->value, error));
    return PK_LINE_COUNT;
}

static void open_object(struct pk_json_reader *reader)
{
    pk_arena_reset(&reader->texts);
    reader->is_open = true;
    reader->record = (struct pk_record){.percent = 100};
    reader->value.length = 0;
}

int pk_read_json(struct pk_json_reader *reader, struct pk_span *line, struct pk_record *record,
                 struct pmu_error *error)
{
    bool starts_here = false;

    for (skip_blanks(line); line->length; skip_blanks(line)) {
        struct pk_span key, value;
        char next = line->text[0];
        if (next == '{' && !starts_here) {
            bool was_cut = reader->is_open;
            open_object(reader);
            starts_here = true;
            skip(line, 1);
            if (was_cut)
                return PK_LINE_FOREIGN;
        } else if (next == '}' && reader->is_open) {
            skip(line, 1);
            return close_object(reader, record, error);
        } else if (next == ',' || (!reader->is_open && (next == '[' || next == ']' || next == '}'))) {
            skip(line, 1);
        } else if (reader->is_open && take_member(line, &key, &value)) {
            PK_TRY(read_member(reader, key, value, error));
        } else {
            reader->is_open = false;
            line->length = 0;
            return PK_LINE_FOREIGN;
        }
    }
    bool lacks_brace =
        starts_here && reader->record.event.length && reader->value.length && line->text[-1] == ',';
    return lacks_brace ? close_object(reader, record, error) : PK_LINE_OWN;
}
