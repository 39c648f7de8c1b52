/* Runs: opens the counters, lets the command go, and waits for intervals, commands and the end. */
#include "internal.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SECOND INT64_C(1000000000)
#define MILLISECOND INT64_C(1000000)
#define NEVER INT64_MAX
#define LOOK_PERIOD (50 * MILLISECOND)

struct run {
    struct stat_session *session;
    const struct stat_options *options;
    const struct stat_events *events;
    stat_sink *sink;
    void *context;
    struct stat_tally *tally; /* or NULL */

    struct workload workload;
    struct pmu_counters *counters; /* NULL without events */
    struct stat_table table;
    bool counts_cpus, counts_command;

    int64_t origin;                       /* when the delay ended */
    int64_t start_at, tick_at, finish_at; /* or NEVER */
    int64_t counting_since;               /* NEVER while stopped */
    int64_t counted;                      /* since the last report */
    int intervals;
    bool is_done, is_timed_out, has_reported_all;
};

static int64_t now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static int64_t earlier(int64_t left, int64_t right)
{
    return left < right ? left : right;
}

/* As in perf, a command is then just the time for which the whole machine is counted. */
static bool has_only_uncore_events(const struct stat_events *events)
{
    bool has_any = false;

    for (size_t i = 0; i < events->count; i++) {
        const struct pmu_event *event = &events->items[i];
        const struct pmu_device_info *info;

        if (event->attr.perf.type == PMU_TYPE_TOOL)
            continue;
        if (!event->device || pmu_device_info(event->device, &info, NULL) != 0 ||
            !(info->flags & PMU_DEVICE_UNCORE))
            return false;
        has_any = true;
    }
    return has_any;
}

static void choose_target(struct run *run, struct pmu_counters_options *target, struct cli_ids *everyone)
{
    const struct stat_options *options = run->options;

    target->flags = PMU_COUNTERS_KEEP_GOING | (options->per_pmu ? PMU_COUNTERS_PER_PMU : 0) |
                    (options->no_inherit ? 0 : PMU_COUNTERS_INHERIT);
    if (options->pids.count || options->tids.count) {
        target->pids = options->pids.items;
        target->pid_count = options->pids.count;
        target->tids = options->tids.items;
        target->tid_count = options->tids.count;
    } else if (options->split == STAT_BY_THREAD) {
        cli_list_processes(everyone);
        target->pids = everyone->items;
        target->pid_count = everyone->count;
        target->flags &= ~(unsigned)PMU_COUNTERS_INHERIT; /* a row is for that thread alone */
    } else if (stat_counts_cpus(options) || has_only_uncore_events(run->events)) {
        run->counts_cpus = true;
        target->flags |= PMU_COUNTERS_ALL_CPUS;
        target->cpus = options->cpu_list ? &options->cpus : NULL;
        target->cgroups = run->events->cgroups;
        target->cgroup_count = run->events->cgroups ? run->events->count : 0;
    } else {
        run->counts_command = true;
        target->flags |= options->delay ? 0 : PMU_COUNTERS_FROM_EXEC;
        target->pids = &run->workload.pid;
        target->pid_count = 1;
    }
}

static int open_counters(struct run *run)
{
    const struct stat_events *events = run->events;
    const struct pmu_event **pointers = cli_allocated(calloc(events->count + 1, sizeof(void *)));
    struct pmu_counters_options target = {.size = sizeof target};
    struct cli_ids everyone = {0};
    struct pmu_error error;
    int status = 0;

    choose_target(run, &target, &everyone);
    for (size_t i = 0; i < events->count; i++)
        pointers[i] = &events->items[i];
    if (events->count && pmu_counters_open_events(run->session->machine, pointers, events->count, &target,
                                                  &run->counters, &error) != 0)
        status = cli_report(&error, NULL);
    free(pointers);
    free(everyone.items);
    return status ? status : stat_build_table(&run->table, run->session, events, run->counters);
}

static int set_counting(struct run *run, bool on)
{
    struct pmu_error error;

    if (on == (run->counting_since != NEVER))
        return 0;
    if (run->counters && (on ? pmu_counters_start : pmu_counters_stop)(run->counters, &error) != 0)
        return cli_report(&error, NULL);
    run->counted += on ? 0 : now() - run->counting_since;
    run->counting_since = on ? now() : NEVER;
    return 0;
}

/* Reads what was counted since the last report. */
static int take_reading(struct run *run, struct stat_report *report)
{
    struct pmu_error error;
    int64_t time = now();

    if (run->counters && pmu_counters_lap(run->counters, NULL, 0, &error) != 0)
        return cli_report(&error, NULL);
    stat_fill_table(&run->table, run->options, run->counters);
    if (run->counting_since != NEVER) {
        run->counted += time - run->counting_since;
        run->counting_since = time;
    }
    *report = (struct stat_report){
        .counters = run->table.counters,
        .counter_count = run->table.counter_count,
        .rows = run->table.rows,
        .row_count = run->table.row_count,
        .is_interval = run->options->interval > 0,
        .counts_cpus = run->counts_cpus,
        .time = time > run->origin ? (double)(time - run->origin) / SECOND : 0,
        .elapsed = (double)run->counted / SECOND,
        .runs = 1,
    };
    run->counted = 0;
    return 0;
}

static int deliver(struct run *run, const struct stat_report *report)
{
    bool is_cut_short = !report->is_interval && (run->workload.interrupt || run->session->is_interrupted);

    /* Part of a run would drag down the mean of the whole ones. */
    if (run->tally && !(is_cut_short && run->tally->elapsed.count > 0))
        stat_tally_add(run->tally, report);
    return report->is_interval || !run->tally ? run->sink(report, run->context) : 0;
}

static int end_interval(struct run *run)
{
    int64_t period = run->options->interval * MILLISECOND;
    struct stat_report report = {0};
    int status = take_reading(run, &report);

    if (status == 0)
        status = deliver(run, &report);
    /* On the original beat, past any that were missed. */
    run->tick_at += ((now() - run->tick_at) / period + 1) * period;
    if (run->options->interval_count && ++run->intervals == run->options->interval_count)
        run->is_done = run->has_reported_all = true;
    return status;
}

static int obey_command(struct run *run)
{
    enum stat_command command = stat_next_command(run->session->control);
    int status = 0;

    if (command == STAT_ENABLE || command == STAT_DISABLE) {
        run->start_at = NEVER;
        status = set_counting(run, command == STAT_ENABLE);
    }
    if (command == STAT_STOP)
        run->is_done = run->session->is_interrupted = true;
    if (command != STAT_NO_COMMAND && status == 0)
        stat_acknowledge(run->session->control);
    return status;
}

static int keep_time(struct run *run)
{
    int64_t time = now();

    if (time >= run->finish_at) {
        run->is_done = run->is_timed_out = true;
        return 0;
    }
    if (time >= run->start_at) {
        run->start_at = NEVER;
        return set_counting(run, true);
    }
    return time >= run->tick_at ? end_interval(run) : 0;
}

static int wait_once(struct run *run, struct cli_watch *watch)
{
    int64_t time = now(), until = earlier(run->start_at, earlier(run->tick_at, run->finish_at));

    if (watch->must_look)
        until = earlier(until, time + LOOK_PERIOD);

    int64_t span = until > time ? until - time : 0;
    const struct timespec timeout = {(time_t)(span / SECOND), (long)(span % SECOND)};
    watch->fds[0].fd = run->workload.fd;
    watch->fds[1].fd = stat_control_fd(run->session->control);
    if (ppoll(watch->fds, watch->count, until == NEVER ? NULL : &timeout, NULL) < 0)
        return errno == EINTR ? 0 : cli_fail("cannot wait: %m");

    if ((watch->fds[0].revents && workload_check(&run->workload)) || cli_have_tasks_ended(watch)) {
        run->is_done = true;
        return 0;
    }

    int status = watch->fds[1].revents ? obey_command(run) : 0;
    return status || run->is_done ? status : keep_time(run);
}

static int count_until_done(struct run *run)
{
    const struct stat_options *options = run->options;
    struct cli_watch watch;

    /* With a command, its end is what counts. */
    const struct cli_ids none = {0};
    cli_start_watch(&watch, options->command ? &none : &options->pids,
                    options->command ? &none : &options->tids);

    int status = set_counting(run, options->delay == 0);
    run->origin = now() + (options->delay > 0 ? options->delay * MILLISECOND : 0);
    run->start_at = options->delay > 0 ? run->origin : NEVER;
    run->tick_at = options->interval ? run->origin + options->interval * MILLISECOND : NEVER;
    run->finish_at = options->timeout ? run->origin + options->timeout * MILLISECOND : NEVER;
    if (status == 0)
        workload_release(&run->workload);
    while (status == 0 && !run->is_done)
        status = wait_once(run, &watch);
    cli_end_watch(&watch);
    return status;
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void note_new_cpus(struct run *run, const struct pmu_cpus *before)
{
    struct pmu_cpus after;
    char text[64];

    if (pmu_machine_online_cpus(run->session->machine, &after, NULL) != 0)
        return;
    PMU_FOR_EACH_CPU(cpu, &after) {
        if (pmu_cpus_has(before, cpu))
            continue;
        snprintf(text, sizeof text, "CPU %d came online, and was not counted", cpu);
        for (size_t i = 0; i < run->table.counter_count; i++)
            stat_add_note(&run->table.counters[i], text);
    }
}

static int finish(struct run *run, const struct pmu_cpus *online)
{
    const struct stat_options *options = run->options;
    struct stat_report report = {0};

    if (run->workload.never_ran || run->has_reported_all)
        return 0;

    int status = take_reading(run, &report);
    if (status != 0)
        return status;
    if (online)
        note_new_cpus(run, online);

    bool is_privileged = run->counts_command && stat_has_changed_owner(run->workload.pid);
    if (run->is_timed_out)
        workload_time_out(&run->workload);
    else
        workload_end(&run->workload);
    if (run->counts_command) {
        report.has_usage = true;
        report.user = seconds(run->workload.usage.ru_utime);
        report.system = seconds(run->workload.usage.ru_stime);
        if (!options->interval && !options->delay && !options->control && !options->no_inherit &&
            !run->is_timed_out) {
            stat_refine_cpu_times(&run->table, run->events, &report);
            is_privileged |= stat_missed_most_time(&run->table, run->events, &report);
        }
        if (is_privileged)
            stat_withdraw_counts(&run->table, run->events);
    }
    return deliver(run, &report);
}

/* A closed pipe must not end us while the command runs on. The command gets the original mask. */
static void block_broken_pipes(void)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

static int run_once(struct run *run)
{
    struct stat_session *session = run->session;
    struct pmu_cpus online;

    if (workload_prepare(&run->workload, run->options->command) != 0)
        return CLI_FAILURE;
    block_broken_pipes();
    workload_raise_file_limit();

    bool wants_all_cpus = run->options->all_cpus && !run->options->cpu_list &&
                          pmu_machine_online_cpus(session->machine, &online, NULL) == 0;
    int status = open_counters(run);
    if (status == 0)
        status = count_until_done(run);
    if (status == 0)
        status = finish(run, wants_all_cpus && run->counts_cpus ? &online : NULL);
    workload_end(&run->workload);
    stat_free_table(&run->table);
    pmu_counters_close(run->counters);

    if (workload_status(&session->outcome) == 0 || run->workload.interrupt)
        session->outcome = run->workload;
    session->is_interrupted |= run->workload.interrupt || run->workload.never_ran;
    return status;
}

static int run_hook(struct stat_session *session, const char *flag, char *script)
{
    static char shell[] = "/bin/sh", option[] = "-c";
    struct workload hook;

    if (!script)
        return 0;
    if (workload_prepare(&hook, (char *[]){shell, option, script, NULL}) != 0)
        return CLI_FAILURE;
    workload_release(&hook);
    while (!workload_check(&hook))
        poll(&(struct pollfd){.fd = hook.fd, .events = POLLIN}, 1, -1);
    workload_end(&hook);
    session->is_interrupted |= hook.interrupt != 0;
    return workload_status(&hook)
               ? cli_fail("the %s command failed with status %d", flag, workload_status(&hook))
               : 0;
}

int stat_measure(struct stat_session *session, const struct stat_events *events, stat_sink *sink,
                 void *context)
{
    const struct stat_options *options = session->options;
    bool needs_tally = options->repeat > 1 || (options->interval && options->summary);
    struct stat_tally tally = {0};
    int status = 0;

    for (int left = options->repeat; status == 0 && !session->is_interrupted;) {
        struct run run = {
            session, options, events, sink, context, needs_tally ? &tally : NULL, .counting_since = NEVER};

        status = run_hook(session, "--pre", options->before);
        if (status == 0 && options->sync)
            sync();
        if (status == 0)
            status = run_once(&run);
        if (status == 0)
            status = run_hook(session, "--post", options->after);
        if (options->repeat && --left == 0)
            break;
    }
    if (status == 0 && tally.elapsed.count > 0) {
        const struct stat_report report = stat_tally_report(&tally, options);

        status = sink(&report, context);
    }
    stat_tally_free(&tally);
    return status;
}
