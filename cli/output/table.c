#include "cli.h"
#include "output.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    GAP = 2,
    WIDEST_NAME = 56
};

struct out_table {
    char *alignment;
    size_t columns, *widths;
    char *cells; /* one after another, each with its terminator */
    size_t count, size, capacity;
};

struct out_table *out_table_new(const char *alignment)
{
    struct out_table *table = cli_allocated(calloc(1, sizeof *table));
    table->alignment = cli_allocated(strdup(alignment));
    table->columns = strlen(alignment);
    table->widths = cli_allocated(calloc(table->columns, sizeof *table->widths));
    return table;
}

void out_table_text(struct out_table *table, const char *text)
{
    size_t size = strlen(text) + 1;
    if (size > table->capacity - table->size) {
        table->capacity = table->capacity * 2 + size;
        table->cells = cli_allocated(realloc(table->cells, table->capacity));
    }
    memcpy(table->cells + table->size, text, size);
    table->size += size;
    size_t column = table->count++ % table->columns;
    size_t width = out_text_width(text);
    if (width > table->widths[column] && (width <= WIDEST_NAME || table->alignment[column] != 'n'))
        table->widths[column] = width;
}

void out_table_cell(struct out_table *table, const char *format, ...)
{
    char *cell;
    va_list arguments;
    va_start(arguments, format);
    cell = cli_allocated(vasprintf(&cell, format, arguments) < 0 ? NULL : cell);
    va_end(arguments);
    out_table_text(table, cell);
    free(cell);
}

void out_table_number(struct out_table *table, double value, unsigned decimals, const char *unit)
{
    char text[64];
    uint64_t scale = 1;
    for (unsigned i = 0; i < decimals; i++)
        scale *= 10;
    double scaled = value * (double)scale + 0.5;
    if (!(value >= 0 && scaled < 0x1p52) || strlen(unit) > 16) {
        out_table_cell(table, "%.*f%s", (int)decimals, value, unit);
        return;
    }
    char *end = out_digits(text, (uint64_t)scaled / scale);
    if (decimals) {
        char *point = end;
        end = out_digits(point, scale + (uint64_t)scaled % scale); /* a leading 1 keeps the zeros */
        *point = '.';
    }
    memcpy(end, unit, strlen(unit) + 1);
    out_table_text(table, text);
}

/* Returns the next row. */
static const char *print_row(const struct out_table *table, const char *cell, FILE *stream)
{
    size_t owed = 0; /* spaces are held back, so that no line ends with them */
    for (size_t column = 0; column < table->columns; column++, cell += strlen(cell) + 1) {
        size_t width = out_text_width(cell);
        size_t padding = width < table->widths[column] ? table->widths[column] - width : 0;
        size_t before = table->alignment[column] == 'r' ? padding : 0;
        owed += before;
        if (*cell) {
            out_spaces(stream, owed);
            out_text(stream, cell);
            owed = 0;
        }
        owed += padding - before + GAP;
    }
    return cell;
}

void out_table_print(struct out_table *table, FILE *stream)
{
    bool colour = out_has_colour(stream);
    const char *row = table->cells;
    for (size_t first = 0; first + table->columns <= table->count; first += table->columns) {
        fputs(out_style(colour && first == 0, OUT_BOLD), stream);
        row = print_row(table, row, stream);
        fputs(out_style(colour && first == 0, OUT_PLAIN), stream);
        putc('\n', stream);
    }
    free(table->cells);
    free(table->widths);
    free(table->alignment);
    free(table);
}
