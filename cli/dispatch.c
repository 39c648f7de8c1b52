#include "cli.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

bool cli_beside_program(const char *name, char *path, size_t size)
{
    ssize_t length = readlink("/proc/self/exe", path, size);
    char *slash = length > 0 && (size_t)length < size ? memrchr(path, '/', (size_t)length) : NULL;
    if (!slash)
        return false;
    size_t room = size - (size_t)(slash - path);
    return (size_t)snprintf(slash, room, "/%s", name) < room && access(path, F_OK) == 0;
}

static int run_helper(const struct cli_command *command, char **argv)
{
    char path[PATH_MAX], relative[PATH_MAX];
    snprintf(relative, sizeof relative, "%s/%s", CLI_HELPER_FOLDER, command->helper);
    if (!cli_beside_program(command->helper, path, sizeof path) &&
        !cli_beside_program(relative, path, sizeof path))
        return cli_fail("`pmu %s` needs the program %s, which is not installed with this pmu", command->name,
                        command->helper);
    execv(path, argv);
    return cli_fail("cannot run %s: %m", path);
}

static void print_help(FILE *stream, const char *prefix, const struct cli_command *commands)
{
    fprintf(stream, "Usage: %s COMMAND [OPTIONS] [ARGUMENTS]\n\n", prefix);
    for (; commands->name; commands++)
        fprintf(stream, "  %-10s %s\n", commands->name, commands->summary);
    fprintf(stream, "\n`%s COMMAND --help` has each command's options.\n", prefix);
}

static int run(const char *prefix, const struct cli_command *commands, int argc, char **argv)
{
    static char help_option[] = "--help";
    if (argc < 2) {
        print_help(stderr, prefix, commands);
        return CLI_USAGE;
    }
    if (strcmp(argv[1], "help") == 0 && argc > 2) {
        argv[1] = argv[2];
        argv[2] = help_option;
    }
    if (strcmp(argv[1], "help") == 0 || strcmp(argv[1], help_option) == 0 || strcmp(argv[1], "-h") == 0) {
        print_help(stdout, prefix, commands);
        return 0;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("pmukit %s\n", pmu_version());
        return 0;
    }
    for (const struct cli_command *command = commands; command->name; command++)
        if (strcmp(argv[1], command->name) == 0)
            return command->run ? command->run(argc - 1, argv + 1) : run_helper(command, argv);
    cli_fail(argv[1][0] == '-' ? "options such as '%s' follow the command" : "no command is called '%s'",
             argv[1]);
    print_help(stderr, prefix, commands);
    return CLI_USAGE;
}

int cli_dispatch(const char *prefix, const struct cli_command *commands, int argc, char **argv)
{
    int status = run(prefix, commands, argc, argv);
    errno = errno ? errno : EIO;
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    cli_fail("cannot write the output: %m");
    clearerr(stdout);
    return status ? status : CLI_FAILURE;
}
