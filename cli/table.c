#include "cli.h"
#include "output.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    GAP = 2
};

struct out_table {
    char *alignment;
    size_t columns, *widths;
    char **cells;
    size_t count, capacity;
};

struct out_table *out_table_new(const char *alignment)
{
    struct out_table *table = cli_allocated(calloc(1, sizeof *table));
    table->alignment = cli_allocated(strdup(alignment));
    table->columns = strlen(alignment);
    table->widths = cli_allocated(calloc(table->columns, sizeof *table->widths));
    return table;
}

void out_table_cell(struct out_table *table, const char *format, ...)
{
    if (table->count == table->capacity) {
        table->capacity = table->capacity * 2 + table->columns;
        table->cells = cli_allocated(reallocarray(table->cells, table->capacity, sizeof *table->cells));
    }
    char *cell;
    va_list arguments;
    va_start(arguments, format);
    cell = cli_allocated(vasprintf(&cell, format, arguments) < 0 ? NULL : cell);
    va_end(arguments);
    size_t width = out_text_width(cell), *widest = &table->widths[table->count % table->columns];
    *widest = width > *widest ? width : *widest;
    table->cells[table->count++] = cell;
}

static void print_row(const struct out_table *table, char *const *cells, FILE *stream)
{
    size_t owed = 0; /* spaces are held back, so that no line ends with them */
    for (size_t column = 0; column < table->columns; column++) {
        size_t padding = table->widths[column] - out_text_width(cells[column]);
        size_t before = table->alignment[column] == 'r' ? padding : 0;
        owed += before;
        if (cells[column][0]) {
            out_spaces(stream, owed);
            out_text(stream, cells[column]);
            owed = 0;
        }
        owed += padding - before + GAP;
    }
}

void out_table_print(struct out_table *table, FILE *stream)
{
    bool colour = out_has_colour(stream);
    for (size_t first = 0; first + table->columns <= table->count; first += table->columns) {
        fputs(out_style(colour && first == 0, OUT_BOLD), stream);
        print_row(table, table->cells + first, stream);
        fputs(out_style(colour && first == 0, OUT_PLAIN), stream);
        putc('\n', stream);
    }
    for (size_t i = 0; i < table->count; i++)
        free(table->cells[i]);
    free(table->cells);
    free(table->widths);
    free(table->alignment);
    free(table);
}
