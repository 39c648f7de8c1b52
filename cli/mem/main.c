/* pmu-mem: the helper program for the commands that need libdw and libzstd. */
#include "commands.h"

static int run_mem(int argc, char **argv)
{
    static const struct cli_command commands[] = {
        {"record", "Sample loads and stores into a perf.data file", cli_mem_record, NULL},
        {"report", "Sum memory accesses by level, code, data and more", cli_mem_report, NULL},
        {"c2c", "Find the cache lines that threads fight over", cli_mem_c2c, NULL},
        {"dump", "Write every sample as CSV", cli_mem_dump, NULL},
        {0},
    };
    return cli_dispatch("pmu mem", commands, argc, argv);
}

int main(int argc, char **argv)
{
    static const struct cli_command commands[] = {
        {"mem", "Profile memory accesses", run_mem, NULL},
        {0},
    };
    return cli_dispatch("pmu", commands, argc, argv);
}
