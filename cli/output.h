/* The one place that writes text, tables, JSON and CSV. Text from files stays text in each. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* ---- Terminal (terminal.c) ---- */

/* Writes control characters and broken UTF-8 as \xNN, and tabs and newlines as spaces. NULL is "". */
void out_text(FILE *stream, const char *text);
void out_span(FILE *stream, const char *text, const char *end);

/* The columns that out_text would fill. */
size_t out_text_width(const char *text);

/* Writes indented lines of at most `width` columns, or one line if `width` is 0. */
void out_wrapped(FILE *stream, const char *text, size_t indent, size_t width);

void out_spaces(FILE *stream, size_t count);

/* The terminal's columns, or 0 if the stream is no terminal. */
size_t out_terminal_width(FILE *stream);

/* Whether the stream is a terminal on which NO_COLOR does not forbid colour. Ask once. */
bool out_has_colour(FILE *stream);

enum out_style {
    OUT_PLAIN,
    OUT_BOLD,
    OUT_DIM,
    OUT_RED,
    OUT_GREEN,
    OUT_YELLOW,
    OUT_CYAN
};

/* The escape sequence that switches to a style, or "" without colour. */
const char *out_style(bool colour, enum out_style style);

/* The length of the valid UTF-8 character at `text`, or 0. */
size_t out_utf8_length(const char *text);

/* The same, and 0 for a control character too. */
static inline size_t out_printable_length(const char *text)
{
    unsigned char first = (unsigned char)text[0];
    if (first < 0x80)
        return first >= ' ' && first != 0x7f;
    bool is_c1_control = first == 0xc2 && (unsigned char)text[1] < 0xa0;
    return is_c1_control ? 0 : out_utf8_length(text);
}

/* Skips, eight bytes at a time, printable ASCII that has no quote or backslash. It may stop short. */
static inline const char *out_skip_plain(const char *text, const char *end)
{
    const uint64_t ones = 0x0101010101010101;
    for (uint64_t bytes; end - text >= (ptrdiff_t)sizeof bytes; text += sizeof bytes) {
        memcpy(&bytes, text, sizeof bytes);
        uint64_t outside = bytes | (bytes - ones * ' ') | (bytes + ones);
        uint64_t special = ((bytes ^ ones * '"') - ones) | ((bytes ^ ones * '\\') - ones);
        if ((outside | special) & ones * 0x80)
            break;
    }
    return text;
}

/* Writes a number's digits, at most 20 and with no terminator. Returns their end. */
char *out_digits(char *text, uint64_t value);

/* ---- Tables (table.c) ---- */

struct out_table;

/*
 * `alignment` has an 'l' or an 'r' for each column, or an 'n' for names: to the left, but a very long one
 * juts out instead of widening all rows. Rows are kept until they are printed.
 */
struct out_table *out_table_new(const char *alignment);

/* Adds the next cell; a row ends after its last column. */
void out_table_cell(struct out_table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The same for a text or a number with an optional unit, without printf's cost. */
void out_table_text(struct out_table *table, const char *text);
void out_table_number(struct out_table *table, double value, unsigned decimals, const char *unit);

/* Prints the first row as a heading, and frees the table. */
void out_table_print(struct out_table *table, FILE *stream);

/* ---- JSON, one object a line (json.c) ---- */

struct out_json {
    FILE *stream;
    bool needs_comma;
    bool spaces_colons; /* "key" : 1 */
};

struct out_json out_json_begin(FILE *stream);
void out_json_end(struct out_json *json);

/* `key` is NULL inside an array. A NULL string and a number that is not finite are null. */
void out_json_string(struct out_json *json, const char *key, const char *value);
void out_json_hex(struct out_json *json, const char *key, uint64_t value);
void out_json_unsigned(struct out_json *json, const char *key, uint64_t value);
void out_json_signed(struct out_json *json, const char *key, int64_t value);
void out_json_number(struct out_json *json, const char *key, double value);
void out_json_rounded(struct out_json *json, const char *key, double value, int digits);
void out_json_fixed(struct out_json *json, const char *key, double value, int decimals);
void out_json_bool(struct out_json *json, const char *key, bool value);

/* `bracket` is one of "[{" to open and one of "]}" to close. */
void out_json_open(struct out_json *json, const char *key, char bracket);
void out_json_close(struct out_json *json, char bracket);

/* ---- CSV (csv.c) ---- */

/*
 * Writes one cell of text, without the separator. It is quoted where it must be, and gets a leading ' where a
 * spreadsheet would run it as a formula.
 */
void out_csv_text(FILE *stream, const char *text, const char *separator);

/* A row for output that is too long for printf. Set `stream` and `length` 0 to start. */
struct out_csv_row {
    FILE *stream;
    size_t length;
    char text[2048]; /* holds 40 cells of any kind */
};

/* Each adds a cell and a comma. A word is one of the program's own, and needs no escaping. */
void out_csv_unsigned(struct out_csv_row *row, uint64_t value);
void out_csv_signed(struct out_csv_row *row, int64_t value);
void out_csv_hex(struct out_csv_row *row, uint64_t value);
void out_csv_word(struct out_csv_row *row, const char *word);

/* As out_csv_text, but always in quotes: a loader that sees none in the first rows expects none later. */
void out_csv_name(struct out_csv_row *row, const char *name);

static inline void out_csv_empty(struct out_csv_row *row)
{
    row->text[row->length++] = ',';
}

/* Writes the row and empties it. */
void out_csv_end(struct out_csv_row *row);

#endif
