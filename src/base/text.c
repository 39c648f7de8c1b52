#include "base/text.h"

#include <endian.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool pk_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

struct pk_span pk_skip_byte_order_mark(struct pk_span span)
{
    static const char mark[] = "\xef\xbb\xbf";
    const size_t length = sizeof mark - 1;
    if (span.length < length || memcmp(span.text, mark, length) != 0)
        return span;
    return (struct pk_span){span.text + length, span.length - length};
}

struct pk_span pk_span_trim(struct pk_span span)
{
    while (span.length && pk_is_space(span.text[0]))
        span = (struct pk_span){span.text + 1, span.length - 1};
    while (span.length && pk_is_space(span.text[span.length - 1]))
        span.length--;
    return span;
}

bool pk_span_split(struct pk_span *rest, char separator, struct pk_span *field)
{
    if (!rest->text)
        return false;
    const char *end = memchr(rest->text, separator, rest->length);
    *field = (struct pk_span){rest->text, end ? (size_t)(end - rest->text) : rest->length};
    *rest = end ? (struct pk_span){end + 1, rest->length - field->length - 1} : (struct pk_span){0};
    return true;
}

int pk_compare_names(const char *left, const char *right)
{
    for (; *left && (*left == *right || pk_lower(*left) == pk_lower(*right)); left++, right++)
        ;
    return (unsigned char)pk_lower(*left) - (unsigned char)pk_lower(*right);
}

static uint64_t mix(uint64_t hash, uint64_t bytes)
{
    const uint64_t case_bits = 0x2020202020202020;
    hash = (hash ^ (bytes | case_bits)) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

uint32_t pk_hash_name(struct pk_span name)
{
    uint64_t hash = name.length, bytes = 0;
    if (name.length < sizeof bytes) {
        for (size_t i = 0; i < name.length; i++)
            bytes |= (uint64_t)(unsigned char)name.text[i] << 8 * i;
        return (uint32_t)(mix(mix(hash, bytes), 0) >> 32);
    }
    size_t last = name.length - sizeof bytes; /* the last word may overlap the one before */
    for (size_t i = 0; i < last; i += sizeof bytes) {
        memcpy(&bytes, name.text + i, sizeof bytes);
        hash = mix(hash, le64toh(bytes));
    }
    memcpy(&bytes, name.text + last, sizeof bytes);
    return (uint32_t)(mix(mix(hash, le64toh(bytes)), 0) >> 32);
}

/* strtoull would need a terminator, and accepts a sign. */
int pk_parse_number(struct pk_span span, unsigned base, uint64_t *value)
{
    size_t at = 0;
    if (base != 10 && span.length > 2 && span.text[0] == '0' && pk_lower(span.text[1]) == 'x') {
        at = 2;
        base = 16;
    }
    base = base ? base : 10;
    bool overflow = false;
    for (*value = 0; at < span.length; at++) {
        char c = pk_lower(span.text[at]);
        unsigned digit = pk_is_digit(c) ? (unsigned)(c - '0') : c >= 'a' ? (unsigned)(c - 'a') + 10 : base;
        if (digit >= base)
            return PMU_ERR_SYNTAX;
        overflow |= __builtin_mul_overflow(*value, base, value);
        overflow |= __builtin_add_overflow(*value, digit, value);
    }
    if (!span.length)
        return PMU_ERR_SYNTAX;
    return overflow ? PMU_ERR_RANGE : 0;
}

int pk_parse_range(struct pk_span span, uint64_t *first, uint64_t *last)
{
    struct pk_span start;
    if (!pk_span_split(&span, '-', &start))
        return PMU_ERR_SYNTAX;
    PK_TRY(pk_parse_number(pk_span_trim(start), 10, first));
    PK_TRY(pk_parse_number(pk_span_trim(span.text ? span : start), 10, last));
    return *first <= *last ? 0 : PMU_ERR_SYNTAX;
}

double pk_strtod(const char *text, const char **end)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* a constant in libc: no allocation */
    char *stop;
    double value = strtod_l(text, &stop, plain);
    freelocale(plain);
    if (end)
        *end = stop;
    return value;
}

struct pk_text pk_text_start(char *buffer, size_t size)
{
    if (size)
        buffer[0] = '\0';
    return (struct pk_text){buffer, size, 0};
}

void pk_text_printf(struct pk_text *text, const char *format, ...)
{
    size_t room = text->length < text->size ? text->size - text->length : 0;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(room ? text->buffer + text->length : NULL, room, format, arguments);
    va_end(arguments);
    if (length > 0)
        text->length += (size_t)length;
}
