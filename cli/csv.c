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
