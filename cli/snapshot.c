/* pmu snapshot: this machine as files. */
#include "commands.h"

#include <stdio.h>

static const char help[] =
    "Usage: pmu snapshot [OPTIONS] DIR\n"
    "Saves this machine's CPU id, PMUs and topology in a new folder, for `--machine DIR` elsewhere.\n"
    "It saves no host name or serial number.\n"
    "\n"
    "      --machine DIR    copy another snapshot, less all that pmu does not need\n"
    "  -h, --help           show this help\n";

int cli_snapshot(int argc, char **argv)
{
    static const struct option options[] = {
        {"machine", required_argument, NULL, CLI_OPTION_MACHINE},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct pmu_machine_options choice = {.catalog = "none"};
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'h') {
            fputs(help, stdout);
            return 0;
        }
        if (!cli_machine_option(&choice, option, optarg))
            return cli_bad_option("snapshot", option, argv);
    }
    if (argc - optind != 1)
        return cli_usage_error("snapshot", "give one folder to write");
    struct pmu_machine *machine;
    int status = cli_open_machine(&choice, &machine);
    if (status != 0)
        return status;
    struct pmu_error error;
    if (pmu_machine_save(machine, argv[optind], &error) != 0)
        status = cli_report(&error, NULL);
    pmu_machine_close(machine);
    return status;
}
