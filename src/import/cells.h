/* Lines and cells of tables as people and spreadsheets save them. */
#ifndef PK_IMPORT_CELLS_H
#define PK_IMPORT_CELLS_H

#include "base/memory.h"
#include "base/text.h"

struct pk_lines {
    struct pk_span rest;
    unsigned number; /* of the line that was taken last */
};

/* Takes the next line that has content: not a comment, nor only blanks, separators and quotes. */
bool pk_next_line(struct pk_lines *lines, struct pk_span *line);

/*
 * Takes one cell off `rest`, trimmed and unquoted, into the arena. Past the last it gives "". A separator of
 * ' ' is any run of blanks, and '\0' takes all the rest. Returns NULL when memory runs out.
 */
char *pk_take_cell(struct pk_span *rest, char separator, struct pk_arena *arena);

#endif
