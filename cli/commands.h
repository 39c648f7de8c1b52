/* Each command's entry point. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli.h"

cli_run cli_compile;
cli_run cli_encode;

#endif
