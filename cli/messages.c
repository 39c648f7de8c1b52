#include "cli.h"
#include "output.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_MESSAGE = 2048,
    CONTEXT = 60
};

static CLI_PRINTF(2, 0) void say(const char *prefix, const char *format, va_list arguments)
{
    char text[LONGEST_MESSAGE];
    vsnprintf(text, sizeof text, format, arguments);
    fflush(stdout);
    fputs(prefix, stderr);
    out_wrapped(stderr, text, 0, 0);
}

void cli_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("pmu: ", format, arguments);
    va_end(arguments);
}

int cli_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("pmu: ", format, arguments);
    va_end(arguments);
    return CLI_FAILURE;
}

static size_t width_of(const char *text, size_t length)
{
    char *part = cli_allocated(strndup(text, length));
    size_t width = out_text_width(part);
    free(part);
    return width;
}

/* Shows the input around the place, with carets under the place. */
static void point_at(const char *input, size_t offset, size_t length)
{
    size_t skipped = offset > CONTEXT ? offset - CONTEXT : 0;
    const char *start = input + skipped, *place = input + offset;
    length = strnlen(place, length < CONTEXT ? length : CONTEXT);
    const char *end = place + strnlen(place, length + CONTEXT), *lead = skipped ? "  ..." : "  ";
    fputs(lead, stderr);
    out_span(stderr, start, end);
    fputs(*end ? "...\n" : "\n", stderr);
    out_spaces(stderr, strlen(lead) + width_of(start, offset - skipped));
    for (size_t carets = length ? width_of(place, length) : 1; carets; carets--)
        putc('^', stderr);
    putc('\n', stderr);
}

int cli_report(const struct pmu_error *error, const char *input)
{
    cli_fail("%s", error->message);
    if (input && error->length && error->offset <= strlen(input))
        point_at(input, error->offset, error->length);
    if (error->hint[0])
        out_wrapped(stderr, error->hint, 2, out_terminal_width(stderr));
    return CLI_FAILURE;
}

int cli_usage_error(const char *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("pmu: ", format, arguments);
    va_end(arguments);
    fprintf(stderr, "  see `pmu %s --help`\n", command);
    return CLI_USAGE;
}

int cli_parse_number(const char *command, const char *flag, const char *text, int least, int *number)
{
    char *end;

    errno = 0;
    long value = strtol(text, &end, 10);
    if (errno || end == text || *end || value < least || value > INT_MAX)
        return cli_usage_error(command, "%s takes a whole number from %d to %d, not '%s'", flag, least,
                               INT_MAX, text);
    *number = (int)value;
    return 0;
}

int cli_bad_option(const char *command, int option, char **argv)
{
    const char *word = argv[optind - 1];
    char letter[] = {'-', (char)optopt, '\0'};
    const char *name =
        optopt > 0 && optopt < CLI_OPTION_MACHINE && strncmp(word, "--", 2) != 0 ? letter : word;
    return cli_usage_error(command,
                           option == ':' ? "%s needs a value" : "%s is not an option of this command", name);
}

void *cli_allocated(void *memory)
{
    if (!memory)
        exit(cli_fail("out of memory"));
    return memory;
}
