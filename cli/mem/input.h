/* What the commands that read a recording share: their options, opening it, progress and notes. */
#ifndef CLI_MEM_INPUT_H
#define CLI_MEM_INPUT_H

#include "cli.h"

#include <pmukit/mem.h>

/* A command's own long options start at MEM_OPTION_OWN. */
enum {
    MEM_OPTION_RAW = CLI_OPTION_OWN,
    MEM_OPTION_SYMFS,
    MEM_OPTION_KALLSYMS,
    MEM_OPTION_JOBS,
    MEM_OPTION_OWN
};

/* clang-format off */
#define MEM_INPUT_OPTIONS                                       \
    {"input", required_argument, NULL, 'i'},                    \
    {"raw", no_argument, NULL, MEM_OPTION_RAW},                 \
    {"cpu", required_argument, NULL, CLI_OPTION_CPU},           \
    {"symfs", required_argument, NULL, MEM_OPTION_SYMFS},       \
    {"kallsyms", required_argument, NULL, MEM_OPTION_KALLSYMS}, \
    {"jobs", required_argument, NULL, MEM_OPTION_JOBS},         \
    {"help", no_argument, NULL, 'h'}
/* clang-format on */

#define MEM_INPUT_LETTERS ":i:h"
#define MEM_INPUT_HELP                                                                          \
    "  -i, --input FILE     the same as FILE, which is perf.data by default, or - for a pipe\n" \
    "      --raw            FILE is a bare Arm SPE trace\n"                                     \
    "      --cpu NAME       the core that wrote the SPE trace, by name or MIDR\n"               \
    "      --symfs DIR      find the recorded machine's programs and libraries below DIR\n"     \
    "      --kallsyms FILE  a copy of the recorded machine's /proc/kallsyms\n"                  \
    "      --jobs N         decode on at most N threads; by default one for each CPU\n"         \
    "  -h, --help           show this help\n"

#define MEM_UNKNOWN "[unknown]"

/* Set `command` and `help`, and zero the rest. */
struct mem_input {
    const char *command, *help;
    const char *path, *cpu;
    struct pmu_mem_options options;
    bool has_shown_help;
    bool hides_progress;
    double next_progress; /* on the monotonic clock */
    bool has_shown_progress;
    struct pmu_mem_recording *recording;
};

/* Handles any option that is not the command's own. Returns the exit status for a wrong one, or 0. */
int mem_input_option(struct mem_input *input, int option, char **argv);

/* Takes the argument of `option` as a whole number. Returns as above. */
int mem_input_number(const struct mem_input *input, const char *option, unsigned *number);

/* Opens the file that the remaining arguments name. Reports a failure, and returns its exit status or 0. */
int mem_input_open(struct mem_input *input, int argc, char **argv);

/* Call this when the library has read the recording. Reports a failure, and returns the exit status. */
int mem_input_done(struct mem_input *input, int status, const struct pmu_error *error);

/* Writes the line that opens a report: what it is of, and what it leaves out. */
void mem_input_print_heading(const struct mem_input *input);

/* Prints the recording's notes, closes it, and returns `status`. */
int mem_input_close(struct mem_input *input, int status);

/* How many rows to show: `chosen` if it is not 0, or else `on_terminal` there and all of them elsewhere. */
size_t mem_row_limit(unsigned chosen, size_t on_terminal, bool json);

#endif
