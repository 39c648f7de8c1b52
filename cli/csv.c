#include "output.h"

#include <string.h>

void out_csv_text(FILE *stream, const char *text, const char *separator)
{
    if (!text || !*text)
        return;
    bool quoted = strchr(text, '"') || (*separator && strstr(text, separator));
    if (quoted)
        putc_unlocked('"', stream);
    if (strchr("=+-@", text[strspn(text, " \t\r\n")]))
        putc_unlocked('\'', stream);
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        out_span(stream, text, quote + 1);
        putc_unlocked('"', stream);
    }
    out_text(stream, text);
    if (quoted)
        putc_unlocked('"', stream);
}

static inline void write_digits(FILE *stream, uint64_t value, unsigned base)
{
    char digits[20];
    size_t count = 0;
    do {
        digits[count++] = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    while (count)
        putc_unlocked(digits[--count], stream);
}

void out_csv_unsigned(FILE *stream, uint64_t value)
{
    write_digits(stream, value, 10);
}

void out_csv_signed(FILE *stream, int64_t value)
{
    if (value < 0)
        putc_unlocked('-', stream);
    out_csv_unsigned(stream, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void out_csv_hex(FILE *stream, uint64_t value)
{
    putc_unlocked('0', stream);
    putc_unlocked('x', stream);
    write_digits(stream, value, 16);
}
