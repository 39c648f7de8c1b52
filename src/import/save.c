/* Saving a catalog, as it is or as C source. */
#include "base/text.h"

#include <pmukit/import.h>
#include <pmukit/output.h>

enum {
    LINE = 100
};

static bool is_identifier(const char *name)
{
    for (const char *c = name; *c; c++)
        if (*c != '_' && !(pk_lower(*c) >= 'a' && pk_lower(*c) <= 'z') && !(c > name && pk_is_digit(*c)))
            return false;
    return *name != '\0';
}

/* One string compiles many times faster than a list of numbers. '?' could start a trigraph. */
static void write_string(const unsigned char *bytes, size_t size, FILE *stream)
{
    for (size_t at = 0; at < size;) {
        char line[LINE + sizeof "\\377"];
        size_t length = 0;
        for (; at < size && length < LINE; at++) {
            unsigned char byte = bytes[at];
            if (byte >= ' ' && byte <= '~' && !strchr("\"\\?", byte)) {
                line[length++] = (char)byte;
                continue;
            }
            bool digit_follows = at + 1 < size && pk_is_digit((char)bytes[at + 1]);
            line[length++] = '\\';
            for (int shift = 6; shift >= 0; shift -= 3)
                if (byte >> shift || !shift || digit_follows)
                    line[length++] = (char)('0' + (byte >> shift & 7));
        }
        fprintf(stream, "\n    \"%.*s\"", (int)length, line);
    }
}

static void write_c(const struct pmu_compiled *compiled, const char *symbol, FILE *stream)
{
    fprintf(stream,
            "/*\n"
            " * A pmukit catalog, generated from event files and under their licence. To use it:\n"
            " *\n"
            " *     struct pmu_machine_options options = {\n"
            " *         .size = sizeof options, .embedded = %1$s, .embedded_size = %1$s_size};\n"
            " *     pmu_machine_open(&options, &machine, &error);\n"
            " */\n"
            "#include <stddef.h>\n\n"
            "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n\n"
            "extern const unsigned char %1$s[];\n"
            "extern const size_t %1$s_size;\n\n"
            "const unsigned char %1$s[] =",
            symbol);
    write_string(compiled->bytes, compiled->size, stream);
    fprintf(stream, ";\nconst size_t %1$s_size = sizeof %1$s - 1;\n", symbol);
}

int pmu_compiled_save(const struct pmu_compiled *compiled, const char *path, const char *symbol,
                      struct pmu_error *error)
{
    if (symbol && !is_identifier(symbol))
        return pk_fail(error, PMU_ERR_ARGUMENT, "'%s' is not a C identifier", symbol);
    struct pmu_output *output;
    PK_TRY(pmu_output_open(path, 0666, &output, error));
    if (symbol)
        write_c(compiled, symbol, pmu_output_stream(output));
    else
        fwrite(compiled->bytes, 1, compiled->size, pmu_output_stream(output));
    return pmu_output_commit(output, error);
}
