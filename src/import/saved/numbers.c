/* Numbers as perf writes them in any locale, and as spreadsheets save them again. */
#include "saved.h"

enum {
    LONGEST_NUMBER = 400, /* any double, in full */
    EXACT_DIGITS = 15
};

/* Nearly every number is a few digits, with zeros or a few more after a point, and then this is exact. */
static bool read_plain(struct pk_span text, double *number)
{
    uint64_t digits = 0;
    double divisor = 1;
    const char *point = memchr(text.text, '.', text.length);
    size_t length = text.length;

    while (point && text.text[length - 1] == '0')
        length--;
    if (length > EXACT_DIGITS)
        return false;
    for (const char *c = text.text; c < text.text + length; c++) {
        if (c == point)
            continue;
        if (!pk_is_digit(*c))
            return false;
        digits = digits * 10 + (uint64_t)(*c - '0');
        divisor *= point && c > point ? 10 : 1;
    }
    *number = (double)digits / divisor;
    return true;
}

static size_t count_digits(const char *text, const char *end)
{
    const char *c = text;

    while (c < end && pk_is_digit(*c))
        c++;
    return (size_t)(c - text);
}

/* The mark between thousands, or 0. One lone point or comma is taken as the decimal mark. */
static char find_grouping(struct pk_span text)
{
    const char *end = text.text + text.length, *mark = text.text + count_digits(text.text, end);

    if (mark == end || mark > text.text + 3 || !strchr(".,' ", *mark) || count_digits(mark + 1, end) != 3)
        return 0;
    return (char)(*mark == '\'' || *mark == ' ' || (mark + 4 < end && strchr(".,", mark[4])) ? *mark : 0);
}

double pk_saved_number(struct pk_span text)
{
    char plain[LONGEST_NUMBER + 1], *to = plain;
    const char *end = text.text + text.length;
    double number;

    if (!text.length || text.length > LONGEST_NUMBER || !pk_is_digit(text.text[0]))
        return NAN;
    if (read_plain(text, &number))
        return number;
    char grouping = find_grouping(text);
    for (const char *c = text.text; c < end; c++) {
        if (!pk_is_digit(*c) && *c != grouping && !strchr(".,eE+-", *c))
            return NAN;
        if (*c != grouping)
            *to++ = (char)(*c == ',' ? '.' : *c);
        else if (count_digits(c + 1, end) != 3)
            return NAN;
    }
    *to = '\0';
    number = pk_strtod(plain, &end);
    return *end || isinf(number) ? NAN : number;
}

double pk_saved_value(struct pk_span text)
{
    if (pk_span_is(text, "<not counted>"))
        return PK_NOT_COUNTED;
    return pk_span_is(text, "<not supported>") ? PK_NOT_SUPPORTED : pk_saved_number(text);
}

/* perf writes two or six decimals, so "1,234" and "1.234" have been through other hands. */
static bool may_be_thousands(struct pk_span text)
{
    const char *end = text.text + text.length;
    size_t whole = count_digits(text.text, end);

    return whole >= 1 && whole <= 3 && text.length == whole + 4 && text.text[0] != '0' &&
           strchr(".,", text.text[whole]) && count_digits(text.text + whole + 1, end) == 3;
}

int pk_set_value(struct pk_record *record, struct pk_span text, struct pmu_error *error)
{
    record->value = pk_saved_value(text);
    if (isnan(record->value))
        return pk_fail(error, PMU_ERR_FORMAT, "'%.*s' is not a count of %.*s", PK_SPAN_ARGS(text),
                       PK_SPAN_ARGS(record->event));
    if (!may_be_thousands(text))
        return 0;
    pk_error_set(error, PMU_ERR_FORMAT, "in '%.*s', the mark may stand for decimals or for thousands",
                 PK_SPAN_ARGS(text));
    pk_error_hint(error, "save the counts with no mark between thousands, and with two decimals or six");
    return PMU_ERR_FORMAT;
}
