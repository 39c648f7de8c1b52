#include "output.h"

#include <endian.h>
#include <string.h>

enum {
    LONGEST_NUMBER = 24,
    MOST_CELLS = 40
};

static void write_text(FILE *stream, const char *text, bool quoted)
{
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

void out_csv_text(FILE *stream, const char *text, const char *separator)
{
    if (text && *text)
        write_text(stream, text, strchr(text, '"') || (*separator && strstr(text, separator)));
}

static void end_cell(struct out_csv_row *row, char *end)
{
    *end = ',';
    row->length = (size_t)(end + 1 - row->text);
}

void out_csv_unsigned(struct out_csv_row *row, uint64_t value)
{
    end_cell(row, out_digits(row->text + row->length, value));
}

void out_csv_signed(struct out_csv_row *row, int64_t value)
{
    if (value < 0)
        row->text[row->length++] = '-';
    out_csv_unsigned(row, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* Spreads the nibbles to bytes, and makes all eight digits at once. */
static void put_hex_digits(char *text, uint32_t value)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t bytes = value;
    bytes = (bytes | bytes << 16) & 0x0000ffff0000ffff;
    bytes = (bytes | bytes << 8) & 0x00ff00ff00ff00ff;
    bytes = (bytes | bytes << 4) & ones * 0xf;
    bytes = htobe64(bytes + ones * '0' + ((bytes + ones * 6) >> 4 & ones) * ('a' - '0' - 10));
    memcpy(text, &bytes, sizeof bytes);
}

void out_csv_hex(struct out_csv_row *row, uint64_t value)
{
    char *cell = row->text + row->length;
    int zeros = __builtin_clzll(value | 1) / 4;
    value <<= 4 * zeros;
    cell[0] = '0';
    cell[1] = 'x';
    put_hex_digits(cell + 2, (uint32_t)(value >> 32));
    put_hex_digits(cell + 10, (uint32_t)value);
    end_cell(row, cell + 18 - zeros);
}

void out_csv_word(struct out_csv_row *row, const char *word)
{
    end_cell(row, stpcpy(row->text + row->length, word));
}

static bool is_plain(const char *text, const char *end)
{
    if (*text < 'A') /* as all the signs of a formula are */
        return false;
    for (text = out_skip_plain(text, end); text < end; text++)
        if (*text < ' ' || *text > '~' || *text == '"')
            return false;
    return true;
}

void out_csv_name(struct out_csv_row *row, const char *name)
{
    size_t length = name ? strlen(name) : 0;
    char *cell = row->text + row->length;
    bool has_room = row->length + length < sizeof row->text - (size_t)MOST_CELLS * LONGEST_NUMBER;
    if (length && has_room && is_plain(name, name + length)) {
        *cell = '"';
        cell = mempcpy(cell + 1, name, length);
        *cell++ = '"';
    } else if (length) {
        fwrite_unlocked(row->text, 1, row->length, row->stream);
        write_text(row->stream, name, true);
        cell = row->text;
    }
    end_cell(row, cell);
}

void out_csv_end(struct out_csv_row *row)
{
    row->text[row->length - 1] = '\n';
    fwrite_unlocked(row->text, 1, row->length, row->stream);
    row->length = 0;
}
