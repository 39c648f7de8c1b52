/* Each command's entry point. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli.h"

cli_run cli_compile;
cli_run cli_cpus;
cli_run cli_decode;
cli_run cli_doctor;
cli_run cli_encode;
cli_run cli_list;
cli_run cli_mem_c2c;
cli_run cli_mem_dump;
cli_run cli_mem_record;
cli_run cli_mem_report;
cli_run cli_plan;
cli_run cli_metrics;
cli_run cli_show;
cli_run cli_snapshot;
cli_run cli_stat;

#endif
