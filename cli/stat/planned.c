/* Counting by a plan: all groups at once for the kernel to multiplex, or with --replay a run for each turn.
 */
#include "planned.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define EVERY_TURN UINT_MAX

struct planned {
    struct stat_session *session;
    const struct stat_options *options;
    struct stat_events typed;
    struct plan_result result;
    struct pmu_events *times; /* duration_time and its like, for the metrics that read them */
    size_t *time_events;      /* beside each */
    char **labels;            /* beside each of the plan's events; NULL where its own will do */
    bool *is_shown;           /* beside each typed event: a run has counted it */

    struct stat_role *roles; /* of the events of all runs so far */
    size_t role_count, role_room;
    struct stat_metrics metrics;
};

static void add_role(struct planned *planned, struct stat_role role)
{
    const struct stat_options *options = planned->options;

    if (planned->role_count == planned->role_room) {
        planned->role_room = 2 * planned->role_room + 16;
        planned->roles = cli_allocated(reallocarray(planned->roles, planned->role_room, sizeof role));
        planned->metrics.roles = planned->roles;
    }
    if (!role.is_time)
        role.flags = options->user_only     ? PMU_METRIC_USER_ONLY
                     : options->kernel_only ? PMU_METRIC_KERNEL_ONLY
                                            : 0;
    planned->roles[planned->role_count++] = role;
}

/* Each kind of core has groups, and so rows, of its own. */
static const char *label_of(struct planned *planned, size_t index, const struct pmu_event *event)
{
    const char *core = plan_kind_of_core(planned->session->machine, event);
    int length = (int)strcspn(event->label, ":");

    if (!core || strchr(event->label, '/') || (event->flags & PMU_EVENT_NAMED))
        return event->label;
    if (!planned->labels[index] && asprintf(&planned->labels[index], "%s/%.*s/%s", core, length, event->label,
                                            event->label + length + (event->label[length] == ':')) < 0)
        cli_allocated(NULL);
    return planned->labels[index];
}

static struct stat_role role_in_plan(struct planned *planned, const struct pmu_plan_group *group,
                                     size_t index, unsigned turn)
{
    const struct pmu_plan *plan = planned->result.plan;
    const struct pmu_plan_member *member = pmu_plan_member(plan, index);
    struct stat_role role = {
        .metric_event = member->metric_event,
        .metric_group = member->metric_group,
        .shown_group = group->number,
        .is_typed = member->typed_event != PMU_METRIC_NONE,
    };

    if (turn == EVERY_TURN)
        return role;
    /* All that one run counts is counted together. Group 0 is added up, so it takes each event once. */
    role.is_repeat = turn > 0 && group->kind != PMU_PLAN_ROTATING;
    role.shown_group = turn + 1;
    if (member->metric_group)
        role.metric_group = turn + 1;
    else if (role.is_repeat)
        role.metric_event = PMU_METRIC_NONE;
    if (role.is_typed) {
        size_t typed = member->typed_event;

        role.is_optional = typed >= planned->typed.first_optional;
        role.is_repeat |= planned->is_shown[typed] && member->metric_event == PMU_METRIC_NONE;
        planned->is_shown[typed] = true;
    }
    return role;
}

static unsigned next_item(const struct stat_events *events)
{
    unsigned next = 0;

    for (size_t i = 0; i < events->count; i++)
        next = events->items[i].item >= next ? events->items[i].item + 1 : next;
    return next;
}

static void add_turn(struct planned *planned, unsigned turn, struct stat_events *events)
{
    const struct pmu_plan *plan = planned->result.plan;
    const struct pmu_plan_group *group;
    unsigned first_item = next_item(events);

    for (size_t g = 0; (group = pmu_plan_group(plan, g)); g++) {
        int leader = (int)events->count;

        if (turn != EVERY_TURN && group->kind == PMU_PLAN_ROTATING && group->turn != turn)
            continue;
        for (size_t i = group->first; i < group->first + group->count; i++) {
            struct pmu_event event = *pmu_events_get(pmu_plan_events(plan), i);

            event.leader = event.leader < 0 ? -1 : leader;
            event.item += first_item;
            event.label = label_of(planned, i, &event);
            stat_add_event(events, planned->options, &event);
            add_role(planned, role_in_plan(planned, group, i, turn));
        }
    }
    first_item = next_item(events);
    for (size_t i = 0; i < pmu_events_count(planned->times); i++) {
        struct pmu_event event = *pmu_events_get(planned->times, i);
        unsigned group_number = turn == EVERY_TURN ? 0 : turn + 1;

        event.item += first_item;
        stat_add_event(events, planned->options, &event);
        add_role(planned, (struct stat_role){.metric_event = planned->time_events[i],
                                             .metric_group = group_number,
                                             .shown_group = group_number,
                                             .is_time = true,
                                             .is_repeat = group_number > 1});
    }
}

/* Events of -e stay as they were typed, beside the plan's groups. */
static int multiplex(struct planned *planned)
{
    for (size_t i = 0; i < planned->typed.count; i++)
        add_role(planned, (struct stat_role){.metric_event = PMU_METRIC_NONE, .is_typed = true});
    add_turn(planned, EVERY_TURN, &planned->typed);
    return stat_measure(planned->session, &planned->typed, stat_print_with_metrics, &planned->metrics);
}

/* The counters then say what is wrong with each, as they would without a plan. */
static void add_left_out(struct planned *planned, struct stat_events *events)
{
    const struct pmu_plan_note *note;
    unsigned item = next_item(events);

    for (size_t i = 0; (note = pmu_plan_note(planned->result.plan, i)); i++) {
        size_t typed = note->left_out.typed_event;

        if (typed == PMU_METRIC_NONE)
            continue;

        struct pmu_event event = *pmu_events_get(planned->typed.list, typed);

        event.leader = -1;
        event.item = item++;
        stat_add_event(events, planned->options, &event);
        add_role(planned, (struct stat_role){.metric_event = PMU_METRIC_NONE,
                                             .is_typed = true,
                                             .is_optional = typed >= planned->typed.first_optional});
    }
}

static int replay(struct planned *planned)
{
    unsigned turns = pmu_plan_summary(planned->result.plan)->turns;
    struct stat_replay runs = {0};
    struct stat_input input = stat_mark_input();
    int status = 0;

    for (unsigned turn = 0; status == 0 && (turn == 0 || turn < turns) && !planned->session->is_interrupted;
         turn++) {
        struct stat_events events = {0};

        runs.first_event = planned->role_count;
        add_turn(planned, turn, &events);
        if (turn == 0)
            add_left_out(planned, &events);
        if (turns > 1)
            status = stat_rewind_input(&input);
        if (status == 0)
            status = stat_measure(planned->session, &events, stat_replay_add, &runs);
        stat_free_events(&events);
    }
    if (status == 0 && runs.turns) {
        const struct stat_report report = stat_replay_report(&runs);

        planned->metrics.replays = runs.turns;
        status = stat_print_with_metrics(&report, &planned->metrics);
        if (runs.turns < turns)
            cli_note("stopped after %u of %u runs, so the other groups' events were not counted", runs.turns,
                     turns);
    }
    stat_free_table(&runs.table);
    return status;
}

static int encode_times(struct planned *planned)
{
    const struct pmu_metrics *metrics = planned->result.metrics;
    size_t count = metrics ? pmu_metrics_event_count(metrics) : 0;
    struct pmu_error error;

    planned->time_events = cli_allocated(calloc(count + 1, sizeof *planned->time_events));
    if (pmu_events_new(planned->session->machine, &planned->times, &error) != 0)
        return cli_report(&error, NULL);
    for (size_t i = 0; i < count; i++) {
        const struct pmu_metric_event *event = pmu_metrics_event(metrics, i);

        if (!event->is_time || !planned->result.is_needed[i])
            continue;
        planned->time_events[pmu_events_count(planned->times)] = i;
        if (pmu_events_add(planned->times, event->spec, &error) != 0)
            return cli_report(&error, event->spec);
    }
    return 0;
}

static int make_plan(struct planned *planned)
{
    const struct stat_options *options = planned->options;
    const struct pmu_plan_options how = {.events = options->replay ? planned->typed.list : NULL};
    const struct pmu_plan_note *note;
    enum pmu_metric_target target = PMU_METRIC_TASK;

    if (stat_counts_cpus(options) && options->split != STAT_BY_THREAD)
        target = options->cpu_list || options->split == STAT_BY_CPU ? PMU_METRIC_CPUS : PMU_METRIC_SYSTEM;
    if (plan_make(&planned->result, planned->session->machine, &options->metrics, target, how) != 0)
        return CLI_FAILURE;

    bool is_futile = planned->result.metrics && !plan_has_available(&planned->result);

    for (size_t i = 0; (note = pmu_plan_note(planned->result.plan, i)); i++) {
        char text[PLAN_NOTE_SIZE];

        plan_describe_note(note, text);
        /* What is left out has a row, with the reason. */
        if (note->kind == PMU_PLAN_NOTE_BROKEN || (note->kind == PMU_PLAN_NOTE_UNAVAILABLE && is_futile) ||
            (options->verbose && !plan_note_is_repeat(note)))
            cli_note("%s", text);
    }
    if (!is_futile)
        return encode_times(planned);
    plan_report_unavailable(planned->result.metrics);
    return CLI_FAILURE;
}

static int count(struct planned *planned, struct stat_destination *destination)
{
    size_t event_count = pmu_events_count(pmu_plan_events(planned->result.plan));
    int status = stat_open_metrics(&planned->metrics, planned->session, destination, &planned->result);

    planned->labels = cli_allocated(calloc(event_count + 1, sizeof *planned->labels));
    planned->is_shown = cli_allocated(calloc(planned->typed.count + 1, sizeof *planned->is_shown));
    if (status == 0)
        status = planned->options->replay ? replay(planned) : multiplex(planned);

    int closed = stat_close_metrics(&planned->metrics);

    for (size_t i = 0; i < event_count; i++)
        free(planned->labels[i]);
    free(planned->labels);
    free(planned->is_shown);
    free(planned->roles);
    return status ? status : closed;
}

int stat_count_planned(struct stat_session *session, struct stat_destination *destination)
{
    const struct stat_options *options = session->options;
    struct planned planned = {.session = session, .options = options};
    int status = stat_choose_events(options, session->machine, !plan_request_has_metrics(&options->metrics),
                                    &planned.typed);

    if (status == 0)
        status = make_plan(&planned);
    if (status == 0)
        status = count(&planned, destination);
    free(planned.time_events);
    pmu_events_free(planned.times);
    plan_result_free(&planned.result);
    stat_free_events(&planned.typed);
    return status;
}
