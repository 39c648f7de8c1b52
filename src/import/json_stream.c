#include "import/json_stream.h"

#include <json-c/json_tokener.h>
#include <locale.h>

enum {
    MAX_VALUE_SIZE = 4 << 20,
    MAX_DEPTH = 32
};

struct stream {
    char *next;
    const char *end;
    const char *counted; /* `line` is the line of this place */
    unsigned line;
    struct json_tokener *tokener;
    pk_json_visitor *visit;
    void *context;
};

static unsigned current_line(struct stream *stream)
{
    const char *newline;
    while ((newline = memchr(stream->counted, '\n', (size_t)(stream->next - stream->counted)))) {
        stream->counted = newline + 1;
        stream->line++;
    }
    stream->counted = stream->next;
    return stream->line;
}

/* Comments too, as json-c skips them inside a value. */
static void skip_blanks(struct stream *stream)
{
    for (;;) {
        char *end;
        if (pk_is_space(*stream->next))
            stream->next++;
        else if (stream->next[0] == '/' && stream->next[1] == '/')
            stream->next += strcspn(stream->next, "\n");
        else if (stream->next[0] == '/' && stream->next[1] == '*' && (end = strstr(stream->next + 2, "*/")))
            stream->next = end + 2;
        else
            return;
    }
}

static bool take(struct stream *stream, char wanted)
{
    skip_blanks(stream);
    bool found = *stream->next == wanted;
    stream->next += found;
    return found;
}

static int expected(const struct stream *stream, const char *what, struct pmu_error *error)
{
    return pk_fail(error, PMU_ERR_SYNTAX, "broken JSON: expected %s%s", what,
                   stream->next == stream->end ? ", but the file ends" : "");
}

/*
 * json-c 0.16 drops what it cannot allocate and reports success. errno alone does not tell, as malloc may set
 * it and still succeed.
 */
static bool parses_the_same(struct stream *stream, int size, struct json_object *value)
{
    json_tokener_reset(stream->tokener);
    struct json_object *again = json_tokener_parse_ex(stream->tokener, stream->next, size);
    bool is_same = json_object_equal(value, again);
    json_object_put(again);
    return is_same;
}

static int parse_value(struct stream *stream, struct json_object **value, struct pmu_error *error)
{
    /* POWER's files began every entry with "{," until Linux 5.5. */
    if (stream->next[0] == '{' && stream->next[1] == ',')
        stream->next[1] = ' ';
    size_t left = (size_t)(stream->end - stream->next), size = left < MAX_VALUE_SIZE ? left : MAX_VALUE_SIZE;
    json_tokener_reset(stream->tokener);
    errno = 0;
    *value = json_tokener_parse_ex(stream->tokener, stream->next, (int)size);
    if (errno == ENOMEM && !parses_the_same(stream, (int)size, *value)) {
        json_object_put(*value);
        return pk_fail_memory(error);
    }
    enum json_tokener_error cause = json_tokener_get_error(stream->tokener);
    if (cause == json_tokener_continue && size < left)
        return pk_fail(error, PMU_ERR_LIMIT, "an entry is larger than the limit of %d bytes", MAX_VALUE_SIZE);
    stream->next += json_tokener_get_parse_end(stream->tokener);
    if (cause == json_tokener_continue)
        return expected(stream, "the rest of a value", error);
    if (cause == json_tokener_error_depth)
        return pk_fail(error, PMU_ERR_LIMIT, "JSON is nested deeper than the limit of %d", MAX_DEPTH);
    if (cause != json_tokener_success)
        return pk_fail(error, PMU_ERR_SYNTAX, "broken JSON: %s", json_tokener_error_desc(cause));
    return 0;
}

static int visit_value(struct stream *stream, const char *key, struct pmu_error *error)
{
    skip_blanks(stream);
    unsigned line = current_line(stream);
    char *start = stream->next;
    struct json_object *value;
    PK_TRY(parse_value(stream, &value, error));
    int status = stream->visit(stream->context, key, value, line, error);
    json_object_put(value);
    if (status != 0)
        stream->next = start;
    return status;
}

static int visit_list(struct stream *stream, struct pmu_error *error)
{
    while (!take(stream, ']')) {
        PK_TRY(visit_value(stream, NULL, error));
        if (!take(stream, ',') && *stream->next != ']')
            return expected(stream, "',' or ']' after an entry", error);
    }
    return 0;
}

static int visit_member(struct stream *stream, struct json_object *name, struct pmu_error *error)
{
    if (!json_object_is_type(name, json_type_string) || !take(stream, ':'))
        return expected(stream, "a quoted key and ':'", error);
    const char *key = json_object_get_string(name);
    if (pk_compare_names(key, "events") == 0 && take(stream, '['))
        return visit_list(stream, error);
    return visit_value(stream, key, error);
}

static int visit_object(struct stream *stream, struct pmu_error *error)
{
    while (!take(stream, '}')) {
        struct json_object *name;
        PK_TRY(parse_value(stream, &name, error));
        int status = visit_member(stream, name, error);
        json_object_put(name);
        PK_TRY(status);
        if (!take(stream, ',') && *stream->next != '}')
            return expected(stream, "',' or '}' after a value", error);
    }
    return 0;
}

static int visit_file(struct stream *stream, struct pmu_error *error)
{
    if (take(stream, '['))
        PK_TRY(visit_list(stream, error));
    else if (take(stream, '{'))
        PK_TRY(visit_object(stream, error));
    else
        return expected(stream, "'[' and a list of events", error);
    skip_blanks(stream);
    return stream->next == stream->end ? 0 : expected(stream, "the end of the file", error);
}

int pk_json_stream(struct pk_input *input, pk_json_visitor *visit, void *context, struct pmu_error *error)
{
    struct pk_span text;
    PK_TRY(pk_input_load(input, &text, error));
    struct stream stream = {.next = input->bytes + (text.text - input->bytes),
                            .end = text.text + text.length,
                            .counted = text.text,
                            .line = 1,
                            .tokener = json_tokener_new_ex(MAX_DEPTH),
                            .visit = visit,
                            .context = context};
    if (!stream.tokener)
        return pk_fail_memory(error);
    /* json-c switches to this locale for each value. From any other, that takes a process-wide lock. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), previous = uselocale(plain);
    int status = visit_file(&stream, error);
    uselocale(previous);
    if (plain)
        freelocale(plain);
    if (status != 0)
        pk_error_prefix(error, "%s:%u", input->path, current_line(&stream));
    json_tokener_free(stream.tokener);
    return status;
}

int pk_json_text(const char *key, struct json_object *value, struct pk_span *text, struct pmu_error *error)
{
    *text = (struct pk_span){0};
    enum json_type type = json_object_get_type(value);
    if (type == json_type_null)
        return 0;
    if (type == json_type_object || type == json_type_array)
        return pk_fail(error, PMU_ERR_FORMAT, "\"%s\" must be a string or a number", key);
    /* json-c gives its largest number for any that is larger. */
    if (type == json_type_int && json_object_get_uint64(value) == UINT64_MAX)
        return pk_fail(error, PMU_ERR_RANGE, "\"%s\" is too large for a JSON number; write it in quotes",
                       key);
    const char *string = json_object_get_string(value);
    if (!string)
        return pk_fail_memory(error);
    struct pk_span whole = pk_span_of(string), trimmed = pk_span_trim(whole);
    if (type == json_type_string && whole.length != (size_t)json_object_get_string_len(value))
        return pk_fail(error, PMU_ERR_FORMAT, "\"%s\" has a \\u0000 in it", key);
    if (trimmed.length)
        *text = trimmed;
    return 0;
}
