/* Names, numbers and bounded text, the same in every locale. */
#ifndef PK_BASE_TEXT_H
#define PK_BASE_TEXT_H

#include "base/error.h"

#include <string.h>

/* Part of a string, with no terminator of its own. */
struct pk_span {
    const char *text;
    size_t length;
};

/* For "%.*s". */
#define PK_SPAN_ARGS(span) (int)(span).length, (span).text

static inline struct pk_span pk_span_of(const char *text)
{
    return (struct pk_span){text, strlen(text)};
}

static inline char pk_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static inline bool pk_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool pk_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool pk_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Whether the span is `name`, in any letter case. */
static inline bool pk_span_is(struct pk_span span, const char *name)
{
    for (size_t i = 0; i < span.length; i++)
        if (!name[i] || (span.text[i] != name[i] && pk_lower(span.text[i]) != pk_lower(name[i])))
            return false;
    return name[span.length] == '\0';
}

/* Eight ASCII letters at a time. */
static inline uint64_t pk_lower_word(const char *text)
{
    const uint64_t ones = 0x0101010101010101, tops = ones * 0x80;
    uint64_t word;
    memcpy(&word, text, sizeof word);
    uint64_t low = word & ~tops;
    uint64_t capitals = (low + ones * (0x80 - 'A')) & ~(low + ones * (0x7f - 'Z')) & ~word & tops;
    return word | capitals >> 2;
}

/* Whether two spans are the same, in any letter case. */
static inline bool pk_spans_match(struct pk_span one, struct pk_span other)
{
    if (one.length != other.length)
        return false;
    if (one.length < sizeof(uint64_t)) {
        for (size_t i = 0; i < one.length; i++)
            if (pk_lower(one.text[i]) != pk_lower(other.text[i]))
                return false;
        return true;
    }
    if (memcmp(one.text, other.text, one.length) == 0)
        return true;
    size_t last = one.length - sizeof(uint64_t);
    uint64_t differences = pk_lower_word(one.text + last) ^ pk_lower_word(other.text + last);
    for (size_t i = 0; i < last; i += sizeof(uint64_t))
        differences |= pk_lower_word(one.text + i) ^ pk_lower_word(other.text + i);
    return !differences;
}

bool pk_ends_with(const char *text, const char *suffix);
struct pk_span pk_span_trim(struct pk_span span);
struct pk_span pk_skip_byte_order_mark(struct pk_span span);

/* Takes the text up to the next separator off `rest`. Returns false once the last field has been taken. */
bool pk_span_split(struct pk_span *rest, char separator, struct pk_span *field);

/* Orders names as strcmp would in lower case. */
int pk_compare_names(const char *left, const char *right);

/* The same for any letter case and on any host. Catalogs store it, so it must not change. */
uint32_t pk_hash_name(struct pk_span name);

/*
 * The whole span as a number with no sign: in `base` 10 or 16, or with base 0 decimal unless it starts with
 * 0x. Returns 0, PMU_ERR_SYNTAX or PMU_ERR_RANGE.
 */
int pk_parse_number(struct pk_span span, unsigned base, uint64_t *value);

/* "N" or "FIRST-LAST", in decimal and in order. Returns as pk_parse_number does. */
int pk_parse_range(struct pk_span span, uint64_t *first, uint64_t *last);

/* strtod with a point for the decimal mark. */
double pk_strtod(const char *text, const char **end);

/* Text in a caller's buffer, cut off as snprintf does; `length` goes on counting. */
struct pk_text {
    char *buffer;
    size_t size, length;
};

struct pk_text pk_text_start(char *buffer, size_t size);
void pk_text_printf(struct pk_text *text, const char *format, ...) PK_PRINTF(2, 3);

#endif
