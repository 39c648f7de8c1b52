/* Fractions as text, for output that is too long for printf. The last digit may round the other way. */
#include "output.h"

#include <math.h>

static const double powers[] = {1,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};

char *out_decimal(char *text, double value, int decimals)
{
    uint64_t unit = (uint64_t)powers[decimals], scaled = (uint64_t)(fabs(value) * powers[decimals] + 0.5);

    if (value < 0)
        *text++ = '-';
    text = out_digits(text, scaled / unit);
    if (decimals) {
        char *point = text;
        text = out_digits(text, unit + scaled % unit); /* the leading 1 keeps the zeros after it */
        *point = '.';
    }
    *text = '\0';
    return text;
}

void out_significant(FILE *stream, double value, int digits)
{
    char text[OUT_DECIMAL_SIZE];
    double size = fabs(value);
    int decimals = digits + 3;

    if (size != 0 && (size < 1e-4 || size >= powers[digits])) {
        fprintf(stream, "%.*g", digits, value);
        return;
    }
    while (decimals && size * powers[decimals] >= powers[digits])
        decimals--;
    char *end = out_decimal(text, value, decimals);
    while (decimals && end[-1] == '0')
        end--;
    fwrite_unlocked(text, 1, (size_t)(end - text) - (end[-1] == '.'), stream);
}
