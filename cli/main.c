#include "commands.h"

static const struct cli_command commands[] = {
    {"list", "List or search events and metrics", cli_list, NULL},
    {"show", "Show all that is known of an event or metric", cli_show, NULL},
    {"cpus", "List the CPUs that the catalogs know", cli_cpus, NULL},
    {"encode", "Turn event names into perf_event_attr", cli_encode, NULL},
    {"decode", "Turn raw codes back into names", cli_decode, NULL},
    {"plan", "Say which events can be counted together", cli_plan, NULL},
    {"stat", "Count events, with perf stat's flags", cli_stat, NULL},
    {"metrics", "Work out metrics from saved counts", NULL, "pmu-import"},
    {"mem", "Profile memory accesses", NULL, "pmu-mem"},
    {"compile", "Turn vendors' event files into a catalog", NULL, "pmu-import"},
    {"snapshot", "Save this machine as files", cli_snapshot, NULL},
    {"doctor", "Say what can be counted here, and why not", cli_doctor, NULL},
    {0},
};

int main(int argc, char **argv)
{
    return cli_dispatch("pmu", commands, argc, argv);
}
