#include "output.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    ESCAPE_WIDTH = 4,
    DEFAULT_WIDTH = 80
};

size_t out_utf8_length(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
        return 0;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    return code >= least[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

void out_span(FILE *stream, const char *text, const char *end)
{
    for (;; text++) {
        const char *run = text;
        text = out_skip_plain(text, end);
        for (size_t length; text < end && (length = out_printable_length(text));)
            text += length;
        fwrite_unlocked(run, 1, (size_t)(text - run), stream);
        if (text >= end)
            return;
        if (is_blank(*text))
            putc_unlocked(' ', stream);
        else
            fprintf(stream, "\\x%02x", (unsigned char)*text);
    }
}

static size_t span_width(const char *text, const char *end)
{
    size_t width = (size_t)(out_skip_plain(text, end) - text);
    for (text += width; text < end;) {
        size_t length = out_printable_length(text);
        width += length || is_blank(*text) ? 1 : ESCAPE_WIDTH;
        text += length ? length : 1;
    }
    return width;
}

void out_text(FILE *stream, const char *text)
{
    if (text)
        out_span(stream, text, text + strlen(text));
}

size_t out_text_width(const char *text)
{
    return text ? span_width(text, text + strlen(text)) : 0;
}

char *out_digits(char *text, uint64_t value)
{
    size_t count = 1;
    for (uint64_t limit = 10; count < 20 && value >= limit; limit *= 10)
        count++;
    char *at = text + count;
    for (; value >= 10; value /= 100, at -= 2) {
        unsigned pair = (unsigned)(value % 100);
        at[-2] = (char)('0' + pair / 10);
        at[-1] = (char)('0' + pair % 10);
    }
    if (at > text)
        *text = (char)('0' + value);
    return text + count;
}

void out_spaces(FILE *stream, size_t count)
{
    while (count--)
        putc_unlocked(' ', stream);
}

static void write_words(FILE *stream, const char *text, size_t indent, size_t width)
{
    static const char blanks[] = " \t\n\r";
    for (size_t column = indent; *(text += strspn(text, blanks));) {
        const char *end = text + strcspn(text, blanks);
        size_t word = span_width(text, end);
        if (column > indent && column + 1 + word > width) {
            putc_unlocked('\n', stream);
            out_spaces(stream, column = indent);
        } else if (column > indent) {
            putc_unlocked(' ', stream);
            column++;
        }
        out_span(stream, text, end);
        column += word;
        text = end;
    }
}

void out_wrapped(FILE *stream, const char *text, size_t indent, size_t width)
{
    out_spaces(stream, indent);
    if (width && text)
        write_words(stream, text, indent, width);
    else
        out_text(stream, text);
    putc_unlocked('\n', stream);
}

size_t out_terminal_width(FILE *stream)
{
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : DEFAULT_WIDTH;
}

bool out_has_colour(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0) && isatty(fileno(stream));
}

const char *out_style(bool colour, enum out_style style)
{
    static const char *const sequences[] = {
        [OUT_PLAIN] = "\033[0m",  [OUT_BOLD] = "\033[1m",    [OUT_DIM] = "\033[2m",   [OUT_RED] = "\033[31m",
        [OUT_GREEN] = "\033[32m", [OUT_YELLOW] = "\033[33m", [OUT_CYAN] = "\033[36m",
    };
    return colour ? sequences[style] : "";
}
