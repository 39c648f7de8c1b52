/* What all commands share: options that choose a machine, messages, and exit statuses. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include <getopt.h>
#include <limits.h>
#include <pmukit.h>

enum {
    CLI_FAILURE = 1,
    CLI_USAGE = 2
};

/* ---- Commands (dispatch.c) ---- */

/* argv[0] is the command's name. Returns the exit status. */
typedef int cli_run(int argc, char **argv);

struct cli_command {
    const char *name;
    const char *summary;
    cli_run *run;       /* or NULL, and then */
    const char *helper; /* the program that has it */
};

/*
 * Runs the command that argv[1] names, from a list that ends with a NULL name. `prefix` is "pmu" or "pmu
 * mem". It handles --help, and fails if standard output could not be written.
 */
int cli_dispatch(const char *prefix, const struct cli_command *commands, int argc, char **argv);

/* Writes the path of `name` in the running program's folder. Returns false if there is no such file. */
bool cli_beside_program(const char *name, char *path, size_t size);

/* ---- Messages (messages.c). Each goes to standard error with its text escaped. ---- */

#define CLI_PRINTF(string, first) __attribute__((format(printf, string, first)))

void cli_note(const char *format, ...) CLI_PRINTF(1, 2);

/* Return CLI_FAILURE. With `input`, cli_report points at the place in it. */
int cli_fail(const char *format, ...) CLI_PRINTF(1, 2);
int cli_report(const struct pmu_error *error, const char *input);

/* Returns CLI_USAGE. `command` is "list" or "mem report". */
int cli_usage_error(const char *command, const char *format, ...) CLI_PRINTF(2, 3);

/* For getopt_long's '?' and ':'. Start the short options with ':' (after any '+'). Returns CLI_USAGE. */
int cli_bad_option(const char *command, int option, char **argv);

/* Reads the value of `flag`, from `least` up. Returns 0 or CLI_USAGE. */
int cli_parse_number(const char *command, const char *flag, const char *text, int least, int *number);

/* Returns `memory`, or exits if it is NULL. */
void *cli_allocated(void *memory) __attribute__((returns_nonnull));

/* ---- Choosing a machine (machine_options.c) ---- */

/* A command's own long options start at CLI_OPTION_OWN. */
enum {
    CLI_OPTION_MACHINE = 0x100,
    CLI_OPTION_CPU,
    CLI_OPTION_CATALOG,
    CLI_OPTION_OWN
};

/* clang-format off */
#define CLI_CATALOG_OPTION {"catalog", required_argument, NULL, CLI_OPTION_CATALOG}
#define CLI_MACHINE_OPTIONS                                   \
    {"machine", required_argument, NULL, CLI_OPTION_MACHINE}, \
    {"cpu", required_argument, NULL, CLI_OPTION_CPU},         \
    CLI_CATALOG_OPTION
/* clang-format on */

#define CLI_CATALOG_HELP "      --catalog FILE   use this catalog, or `none`, for the installed ones\n"
#define CLI_MACHINE_HELP                                                     \
    "      --cpu NAME       a model of this CPU; `pmu cpus` has the names\n" \
    "      --machine DIR    a snapshot that `pmu snapshot` wrote\n" CLI_CATALOG_HELP

/* Takes one of the options above into a zeroed struct. Returns false for any other. */
bool cli_machine_option(struct pmu_machine_options *options, int option, const char *argument);

struct cli_catalog_paths {
    char folder[PATH_MAX], vendor[PATH_MAX];
};

/* Points the options at the user's catalogs, whose paths it keeps in `paths`. */
void cli_add_catalogs(struct pmu_machine_options *options, struct cli_catalog_paths *paths);

/* The options of a command that has the machine's, --json, --help and at most one flag of its own. */
struct cli_plain_options {
    struct pmu_machine_options machine;
    bool json, has_flag;
};

/* `flag` may be NULL. Returns false, with the exit status, if the command has nothing more to do. */
bool cli_parse_plain_options(int argc, char **argv, const char *help, const char *flag,
                             struct cli_plain_options *options, int *status);

/* Opens the machine with the user's catalogs. Reports a failure, and returns its exit status or 0. */
int cli_open_machine(const struct pmu_machine_options *options, struct pmu_machine **machine);

/* Writes $XDG_DATA_HOME/pmukit. Returns false if the user has no home. */
bool cli_user_catalog_folder(char *path, size_t size);

/* Says so if the machine is a real one whose CPU's events come from a model, as in most VMs. */
void cli_note_if_modelled(struct pmu_machine *machine);

/* ---- Before opening events (seccomp.c) ---- */

/* Reports a seccomp policy that would kill us for calling perf_event_open, and returns an exit status or 0.
 */
int cli_check_seccomp(void);

/* ---- Specs from arguments or standard input (specs.c) ---- */

/* Returns whether the spec had an answer. */
typedef bool cli_spec_handler(const char *spec, void *context);

/* Handles each argument, and for "-" each line of standard input. Returns the exit status. */
int cli_each_spec(int count, char **arguments, cli_spec_handler *handle, void *context);

/* Reports a spec's failure, as a line of JSON on standard output or as text. */
void cli_report_spec(const char *spec, const struct pmu_error *error, bool json);

#endif
