/* pmu-import: the helper program for the commands that need json-c. */
#include "commands.h"

static const struct cli_command commands[] = {
    {"compile", "Turn vendors' event files into a catalog", cli_compile, NULL},
    {"metrics", "Work out metrics from saved counts", cli_metrics, NULL},
    {0},
};

int main(int argc, char **argv)
{
    return cli_dispatch("pmu", commands, argc, argv);
}
