/* `pmu mem record`: runs the command, and drains the recorder until it is time to stop. */
#include "record.h"

#include "commands.h"
#include "workload.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LOOK_MILLISECONDS = 50
};

struct session {
    struct record_request request;
    struct pmu_machine *machine;
    struct pmu_recorder *recorder;
    struct workload workload;
    size_t notes_shown;
};

static void show_new_notes(struct session *session)
{
    for (const char *note; (note = pmu_recorder_note(session->recorder, session->notes_shown));
         session->notes_shown++)
        cli_note("%s", note);
}

static int prepare_recorder(struct session *session)
{
    struct pmu_error error;
    if (pmu_recorder_new(session->machine, &session->request.recorder, &session->recorder, &error) == 0)
        return 0;
    return error.status == PMU_ERR_ARGUMENT ? cli_usage_error("mem record", "%s", error.message)
                                            : cli_report(&error, session->request.events);
}

/* A failure drops the recording at once, which frees the disk, but is no reason to kill the user's command.
 */
static int drain_until_end(struct session *session)
{
    const struct record_request *request = &session->request;
    const struct cli_ids none = {0};
    struct cli_watch watch;
    struct pmu_error error;
    int status = 0;
    cli_start_watch(&watch, request->command ? &none : &request->pids, &none);
    watch.fds[0].fd = session->workload.fd;
    watch.fds[1].fd = pmu_recorder_fd(session->recorder);
    while (status == 0 || request->command) {
        if (poll(watch.fds, watch.count, watch.must_look ? LOOK_MILLISECONDS : -1) < 0 && errno != EINTR) {
            status = cli_fail("cannot wait for samples: %s", strerror(errno));
            break;
        }
        if (watch.fds[1].revents && pmu_recorder_drain(session->recorder, &error) != 0) {
            status = cli_report(&error, NULL);
            pmu_recorder_free(session->recorder);
            session->recorder = NULL;
            watch.fds[1] = (struct pollfd){.fd = -1};
            cli_note("the recording is dropped, and any earlier file is as it was");
        }
        if ((watch.fds[0].revents && workload_check(&session->workload)) || cli_have_tasks_ended(&watch))
            break;
    }
    cli_end_watch(&watch);
    return status;
}

static int finish(struct session *session)
{
    struct pmu_error error;
    if (pmu_recorder_finish(session->recorder, &error) != 0)
        return cli_report(&error, NULL);
    show_new_notes(session);
    const struct pmu_recorder_totals *totals = pmu_recorder_totals(session->recorder);
    const double megabyte = 1e6;
    char samples[48] = "", trace[48] = "";
    if (totals->samples || !totals->trace_bytes)
        snprintf(samples, sizeof samples, "%" PRIu64 " sample%s", totals->samples,
                 totals->samples == 1 ? "" : "s");
    if (totals->trace_bytes)
        snprintf(trace, sizeof trace, "%s%.2f MB of SPE trace", *samples ? " and " : "",
                 (double)totals->trace_bytes / megabyte);
    if (!session->request.is_quiet)
        cli_note("wrote %s%s to %s (%.2f MB)", samples, trace, session->request.output,
                 (double)totals->file_bytes / megabyte);
    return 0;
}

static int record(struct session *session)
{
    struct record_request *request = &session->request;
    bool is_command = request->recorder.flags & PMU_RECORD_FROM_EXEC;
    request->recorder.pids = is_command ? &session->workload.pid : request->pids.items;
    request->recorder.pid_count = is_command ? 1 : request->pids.count;
    int status = prepare_recorder(session);
    if (status != 0)
        return status;
    struct pmu_error error;
    if (pmu_recorder_start(session->recorder, request->output, &error) != 0)
        return cli_report(&error, NULL);
    show_new_notes(session);
    if (!request->command && !request->is_quiet && isatty(STDERR_FILENO))
        cli_note("recording; Ctrl-C ends it");
    workload_release(&session->workload);
    status = drain_until_end(session);
    return status != 0 || session->workload.never_ran ? status : finish(session);
}

static int run_with_workload(struct session *session)
{
    int status = cli_check_seccomp();
    if (status == 0)
        status = cli_check_ids(&session->request.pids, "process");
    if (status != 0)
        return status;
    if (workload_prepare(&session->workload, session->request.command) != 0)
        return CLI_FAILURE;
    workload_raise_file_limit();
    /* A size limit is then an error like a full disk, and a closed standard error no reason to lose the file.
     */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    status = record(session);
    workload_end(&session->workload);
    return status;
}

static int run(struct session *session)
{
    const struct record_request *request = &session->request;
    if (request->lists)
        return record_list_events(session->machine, request->json);
    if (!request->is_dry_run)
        return run_with_workload(session);
    int status = prepare_recorder(session);
    if (status == 0) {
        show_new_notes(session);
        record_print_attrs(session->recorder, request->json);
    }
    return status;
}

int cli_mem_record(int argc, char **argv)
{
    struct session session = {0};
    const char **command_line = cli_allocated(calloc((size_t)argc + 3, sizeof *command_line));
    command_line[0] = "pmu";
    command_line[1] = "mem";
    memcpy(command_line + 2, argv, (size_t)argc * sizeof *argv);

    int status;
    if (record_parse(argc, argv, &session.request, &status) &&
        (status = cli_open_machine(&session.request.machine, &session.machine)) == 0) {
        session.request.recorder.command_line = command_line;
        status = run(&session);
    }
    pmu_recorder_free(session.recorder);
    pmu_machine_close(session.machine);
    record_free_request(&session.request);
    free(command_line);
    return status != 0 ? status : workload_pass_on(&session.workload);
}
