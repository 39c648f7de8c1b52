#include "commands.h"
#include "internal.h"

static int count_events(struct stat_session *session, struct stat_destination *destination)
{
    struct stat_events events = {0};
    int status = stat_choose_events(session->options, session->machine, true, &events);

    if (status == 0)
        status = stat_measure(session, &events, stat_print, destination);
    stat_free_events(&events);
    return status;
}

static int run_session(struct stat_session *session)
{
    const struct stat_options *options = session->options;
    struct stat_destination destination;
    int status = stat_open_destination(&destination, options);

    if (status != 0)
        return status;
    if (options->replay || plan_request_has_metrics(&options->metrics))
        status = stat_count_planned(session, &destination);
    else
        status = count_events(session, &destination);

    int closed = stat_close_destination(&destination);
    return status ? status : closed;
}

int cli_stat(int argc, char **argv)
{
    struct stat_options options;
    struct stat_session session = {.options = &options};
    int status = stat_parse_options(&options, argc, argv);

    if (status == 0 && !options.no_events)
        status = cli_check_seccomp();
    if (status == 0)
        status = cli_check_ids(&options.pids, "process");
    if (status == 0)
        status = cli_check_ids(&options.tids, "thread");
    if (status == 0 && options.control)
        status = stat_open_control(options.control, &session.control);
    if (status == 0)
        status = cli_open_machine(&options.machine, &session.machine);
    if (status == 0)
        status = run_session(&session);
    pmu_machine_close(session.machine);
    stat_close_control(session.control);
    stat_free_options(&options);
    if (status != 0)
        return status == STAT_HELP_SHOWN ? 0 : status;
    return workload_pass_on(&session.outcome);
}
