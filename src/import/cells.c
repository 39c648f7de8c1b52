#include "import/cells.h"

bool pk_next_line(struct pk_lines *lines, struct pk_span *line)
{
    struct pk_span *rest = &lines->rest;
    while (rest->length) {
        size_t length = 0;
        while (length < rest->length && rest->text[length] != '\n' && rest->text[length] != '\r')
            length++;
        *line = (struct pk_span){rest->text, length};
        length += length < rest->length && rest->text[length] == '\r';
        length += length < rest->length && rest->text[length] == '\n';
        *rest = (struct pk_span){rest->text + length, rest->length - length};
        lines->number++;
        size_t start = 0;
        while (start < line->length && strchr(" \t,;\"", line->text[start]))
            start++;
        if (start < line->length && line->text[start] != '#')
            return true;
    }
    return false;
}

static bool separates(char c, char separator)
{
    return c == separator || (separator == ' ' && c == '\t');
}

static const char *skip_padding(const char *c, const char *end, char separator)
{
    while (c < end && pk_is_space(*c) && (*c != separator || separator == ' '))
        c++;
    return c;
}

/* The closing quote, if the cell at `start` is wholly in quotes. */
static const char *closing_quote(const char *start, const char *end, char separator)
{
    if (start == end || *start != '"')
        return NULL;
    for (const char *c = start + 1; c < end; c++) {
        if (*c != '"' || (c + 1 < end && c[1] == '"' && c++))
            continue;
        const char *after = skip_padding(c + 1, end, separator);
        return after == end || *after == separator || (separator == ' ' && after > c + 1) ? c : NULL;
    }
    return NULL;
}

char *pk_take_cell(struct pk_span *rest, char separator, struct pk_arena *arena)
{
    const char *end = rest->text + rest->length, *start = skip_padding(rest->text, end, separator);
    const char *quote = closing_quote(start, end, separator), *stop = quote ? quote : start;
    /* A pattern's "{1,2}" is not two cells. */
    for (bool in_braces = false; stop < end && (!separates(*stop, separator) || (in_braces && *stop == ','));
         stop++)
        in_braces = *stop == '{' || (in_braces && *stop != '}');
    *rest = stop < end ? (struct pk_span){stop + 1, (size_t)(end - stop - 1)} : (struct pk_span){end, 0};

    start += quote != NULL;
    struct pk_span text = pk_span_trim((struct pk_span){start, (size_t)((quote ? quote : stop) - start)});
    char *cell = pk_arena_copy(arena, text.text, text.length), *to = cell;
    if (!cell || !quote)
        return cell;
    for (const char *from = cell; *from; from++) {
        *to++ = *from;
        from += from[0] == '"' && from[1] == '"';
    }
    *to = '\0';
    return cell;
}
