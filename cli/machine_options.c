#include "cli.h"

#include <limits.h>
#include <stdlib.h>

bool cli_machine_option(struct pmu_machine_options *options, int option, const char *argument)
{
    switch (option) {
    case CLI_OPTION_MACHINE:
        options->snapshot = argument;
        return true;
    case CLI_OPTION_CPU:
        options->cpu = argument;
        return true;
    case CLI_OPTION_CATALOG:
        options->catalog = argument;
        return true;
    default:
        return false;
    }
}

bool cli_parse_plain_options(int argc, char **argv, const char *help, const char *flag,
                             struct cli_plain_options *options, int *status)
{
    const struct option known[] = {
        CLI_MACHINE_OPTIONS,
        {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},
        {flag, no_argument, NULL, CLI_OPTION_OWN},
        {0},
    };
    *options = (struct cli_plain_options){0};
    for (int option; (option = getopt_long(argc, argv, ":jh", known, NULL)) != -1;) {
        if (option == 'j') {
            options->json = true;
        } else if (option == CLI_OPTION_OWN) {
            options->has_flag = true;
        } else if (!cli_machine_option(&options->machine, option, optarg)) {
            *status = option == 'h' ? fputs(help, stdout) < 0 : cli_bad_option(argv[0], option, argv);
            return false;
        }
    }
    return true;
}

bool cli_user_catalog_folder(char *path, size_t size)
{
    const char *data = secure_getenv("XDG_DATA_HOME"), *home = secure_getenv("HOME");
    if (data && data[0] == '/')
        return (size_t)snprintf(path, size, "%s/pmukit", data) < size;
    return home && home[0] && (size_t)snprintf(path, size, "%s/.local/share/pmukit", home) < size;
}

void cli_add_catalogs(struct pmu_machine_options *options, struct cli_catalog_paths *paths)
{
    options->size = sizeof *options;
    if (!options->catalog && cli_user_catalog_folder(paths->folder, sizeof paths->folder))
        options->catalog_folder = paths->folder;
    if (!options->catalog && cli_beside_program("pmukit-vendor.cat", paths->vendor, sizeof paths->vendor))
        options->vendor_catalog = paths->vendor;
}

int cli_open_machine(const struct pmu_machine_options *options, struct pmu_machine **machine)
{
    if (options->snapshot && options->cpu) {
        cli_fail("--machine and --cpu each choose a machine; give one");
        return CLI_USAGE;
    }
    struct pmu_machine_options completed = *options;
    struct cli_catalog_paths paths;
    cli_add_catalogs(&completed, &paths);
    struct pmu_error error;
    return pmu_machine_open(&completed, machine, &error) == 0 ? 0 : cli_report(&error, NULL);
}

void cli_note_if_modelled(struct pmu_machine *machine)
{
    struct pmu_device *const *cores;
    const struct pmu_device_info *info;
    size_t count;
    if (pmu_machine_kind(machine) != PMU_MACHINE_MODEL &&
        pmu_machine_core_devices(machine, &cores, &count, NULL) == 0 && count &&
        pmu_device_info(cores[0], &info, NULL) == 0 && (info->flags & PMU_DEVICE_MODELLED))
        cli_note(
            "this machine has no core PMU: its CPU's events come from a model, and can't be counted here");
}
