#include "output.h"

#include <inttypes.h>
#include <math.h>

/* The length of the character at `text` if JSON and terminals take it as it is, or 0. */
static size_t plain_length(const char *text)
{
    return *text == '"' || *text == '\\' ? 0 : out_printable_length(text);
}

static void write_string(FILE *stream, const char *text)
{
    putc_unlocked('"', stream);
    for (const char *end = text + strlen(text);; text++) {
        const char *run = text;
        text = out_skip_plain(text, end);
        for (size_t length; (length = plain_length(text));)
            text += length;
        fwrite_unlocked(run, 1, (size_t)(text - run), stream);
        if (!*text)
            break;
        if (*text == '"' || *text == '\\') {
            putc_unlocked('\\', stream);
            putc_unlocked(*text, stream);
        } else if (out_utf8_length(text)) {
            text += out_utf8_length(text) - 1; /* a C1 control's second byte is its code */
            fprintf(stream, "\\u%04x", (unsigned char)*text);
        } else {
            fputs_unlocked("\\ufffd", stream);
        }
    }
    putc_unlocked('"', stream);
}

static FILE *start_value(struct out_json *json, const char *key)
{
    if (json->needs_comma)
        fwrite_unlocked(", ", 1, 2, json->stream);
    json->needs_comma = true;
    if (key) {
        write_string(json->stream, key);
        if (json->spaces_colons)
            putc_unlocked(' ', json->stream);
        fwrite_unlocked(": ", 1, 2, json->stream);
    }
    return json->stream;
}

struct out_json out_json_begin(FILE *stream)
{
    putc_unlocked('{', stream);
    return (struct out_json){.stream = stream};
}

void out_json_end(struct out_json *json)
{
    fwrite_unlocked("}\n", 1, 2, json->stream);
}

void out_json_string(struct out_json *json, const char *key, const char *value)
{
    if (value)
        write_string(start_value(json, key), value);
    else
        fputs_unlocked("null", start_value(json, key));
}

void out_json_hex(struct out_json *json, const char *key, uint64_t value)
{
    fprintf(start_value(json, key), "\"0x%" PRIx64 "\"", value);
}

void out_json_unsigned(struct out_json *json, const char *key, uint64_t value)
{
    char digits[20];
    size_t count = (size_t)(out_digits(digits, value) - digits);
    fwrite_unlocked(digits, 1, count, start_value(json, key));
}

void out_json_signed(struct out_json *json, const char *key, int64_t value)
{
    fprintf(start_value(json, key), "%" PRId64, value);
}

void out_json_number(struct out_json *json, const char *key, double value)
{
    out_json_rounded(json, key, value, 15);
}

void out_json_rounded(struct out_json *json, const char *key, double value, int digits)
{
    if (isfinite(value))
        fprintf(start_value(json, key), "%.*g", digits, value);
    else
        out_json_string(json, key, NULL);
}

void out_json_fixed(struct out_json *json, const char *key, double value, int decimals)
{
    if (isfinite(value))
        fprintf(start_value(json, key), "%.*f", decimals, value);
    else
        out_json_string(json, key, NULL);
}

void out_json_bool(struct out_json *json, const char *key, bool value)
{
    fputs_unlocked(value ? "true" : "false", start_value(json, key));
}

void out_json_open(struct out_json *json, const char *key, char bracket)
{
    putc_unlocked(bracket, start_value(json, key));
    json->needs_comma = false;
}

void out_json_close(struct out_json *json, char bracket)
{
    putc_unlocked(bracket, json->stream);
    json->needs_comma = true;
}
