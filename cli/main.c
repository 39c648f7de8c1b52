#include "commands.h"

static const struct cli_command commands[] = {
    {"encode", "Turn event names into perf_event_attr", cli_encode, NULL},
    {"metrics", "Work out metrics from saved counts", NULL, "pmu-import"},
    {"mem", "Profile memory accesses", NULL, "pmu-mem"},
    {"compile", "Turn vendors' event files into a catalog", NULL, "pmu-import"},
    {0},
};

int main(int argc, char **argv)
{
    return cli_dispatch("pmu", commands, argc, argv);
}
