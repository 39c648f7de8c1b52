/* `pmu mem record`: its options, and the answers that need no recording. */
#ifndef CLI_MEM_RECORD_H
#define CLI_MEM_RECORD_H

#include "cli.h"
#include "tasks.h"

#include <pmukit/record.h>

struct record_request {
    struct pmu_machine_options machine;
    struct pmu_recorder_options recorder; /* all but the target's pids */
    struct pmu_cpus cpus;
    struct cli_ids pids;
    char *events;
    const char *output;
    char **command; /* or NULL */
    bool lists, is_dry_run, json, is_quiet;
};

/* Returns false, with the exit status, if there is nothing more to do. Free the request either way. */
bool record_parse(int argc, char **argv, struct record_request *request, int *status);
void record_free_request(struct record_request *request);

/* -e list. Returns an exit status. */
int record_list_events(struct pmu_machine *machine, bool json);

/* --dry-run */
void record_print_attrs(const struct pmu_recorder *recorder, bool json);

#endif
