#include "cli.h"
#include "output.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char byte_order_mark[] = "\xef\xbb\xbf";

/* Gives the length of the next line less its end, or -1 after the last. It stops a byte past the limit. */
static ssize_t read_line(char line[static PMU_MAX_SPEC_LENGTH + 2])
{
    ssize_t length = 0;
    int byte = 0;
    while (length <= PMU_MAX_SPEC_LENGTH && (byte = getchar_unlocked()) != EOF && byte != '\n')
        line[length++] = (char)byte;
    if (byte == EOF && !length)
        return -1;
    while (length && length <= PMU_MAX_SPEC_LENGTH && line[length - 1] == '\r')
        length--;
    line[length] = '\0';
    return length;
}

static bool handle_lines(cli_spec_handler *handle, void *context)
{
    /* A program at the other end of a pipe may wait for each answer. */
    struct stat input;
    bool is_dialogue = fstat(STDIN_FILENO, &input) == 0 && !S_ISREG(input.st_mode), answered = true;
    static char line[PMU_MAX_SPEC_LENGTH + 2];
    ssize_t length;
    for (size_t number = 1; !ferror(stdout) && (length = read_line(line)) >= 0; number++) {
        if (length > PMU_MAX_SPEC_LENGTH)
            return !cli_fail("standard input:%zu: the line is longer than %d bytes", number,
                             PMU_MAX_SPEC_LENGTH);
        if (strlen(line) != (size_t)length)
            return !cli_fail("standard input has zero bytes: it is not text, or is UTF-16 and not UTF-8");
        const char *spec = line + (strncmp(line, byte_order_mark, 3) == 0 ? 3 : 0);
        if (spec[strspn(spec, " \t")])
            answered &= handle(spec, context);
        if (is_dialogue)
            fflush(stdout);
    }
    return ferror(stdin) ? !cli_fail("cannot read standard input: %m") : answered;
}

int cli_each_spec(int count, char **arguments, cli_spec_handler *handle, void *context)
{
    bool answered = true;
    for (int i = 0; i < count; i++)
        answered &=
            strcmp(arguments[i], "-") == 0 ? handle_lines(handle, context) : handle(arguments[i], context);
    return answered ? 0 : CLI_FAILURE;
}

void cli_report_spec(const char *spec, const struct pmu_error *error, bool json)
{
    if (!json) {
        cli_report(error, spec);
        return;
    }
    struct out_json line = out_json_begin(stdout);
    out_json_string(&line, "spec", spec);
    out_json_string(&line, "error", error->message);
    if (error->hint[0])
        out_json_string(&line, "hint", error->hint);
    if (error->length)
        out_json_unsigned(&line, "offset", error->offset);
    out_json_end(&line);
}
