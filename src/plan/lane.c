/* Solves a lane: by its rules, and again with fewer counters for as long as the kernel refuses a group. */
#include "base/text.h"
#include "plan/attempt.h"

struct jury {
    struct pk_planner *planner;
    struct pk_lane *lane;
    struct pmu_events *scratch;
};

int pk_plan_append(struct pmu_events *list, struct pmu_event event, size_t first, struct pmu_error *error)
{
    bool is_leader = first == pmu_events_count(list);

    /* The kernel takes these from the leader alone. */
    event.attr.perf.pinned &= is_leader;
    event.attr.perf.exclusive &= is_leader;
    event.flags &= ~(unsigned)PMU_EVENT_WEAK_GROUP;
    return pmu_events_add_copy(list, &event, is_leader ? -1 : (int)first, error);
}

/* All boxes of a lane are alike, so each event is tried as it is on the first. */
static int try_events(struct jury *jury, const uint32_t *events, uint32_t count,
                      enum pmu_plan_verdict *verdict)
{
    const struct pmu_plan_options *options = &jury->planner->options;
    const struct pmu_event *leader = jury->lane->events.items[events[0]].event;

    pmu_events_clear(jury->scratch);
    for (uint32_t i = 0; i < count; i++) {
        struct pmu_event event = *jury->lane->events.items[events[i]].event;

        if (event.device != leader->device) {
            event.device = leader->device;
            event.attr.perf.type = leader->attr.perf.type;
        }
        PK_TRY(pk_plan_append(jury->scratch, event, 0, jury->planner->error));
    }
    *verdict = options->trial(jury->scratch, options->context);
    return 0;
}

/* Marks the members that the kernel refuses even with only the leader, which may be their companion. */
static int find_outcasts(struct jury *jury, const struct pk_group *group, bool *found)
{
    for (uint32_t i = 0; i < group->count; i++) {
        struct pk_lane_event *event = &jury->lane->events.items[group->events[i]];
        const uint32_t pair[] = {group->events[0], group->events[i]};
        enum pmu_plan_verdict verdict;

        PK_TRY(try_events(jury, &pair[1], 1, &verdict));
        if (verdict == PMU_PLAN_REFUSED && i > 0)
            PK_TRY(try_events(jury, pair, 2, &verdict));
        if (verdict == PMU_PLAN_REFUSED)
            event->is_refused = *found = true;
    }
    return 0;
}

/* The most general counters that a refused group's first events can need, up to the one that is too many. */
static int measure_excess(struct jury *jury, const struct pk_rules *rules, const struct pk_group *group,
                          unsigned *needed)
{
    enum pmu_plan_verdict answer = PMU_PLAN_RUNS;

    *needed = 0;
    for (uint32_t i = 0; i < group->count && answer == PMU_PLAN_RUNS; i++) {
        struct pk_verdict verdict = {0};

        rules->family->judge(rules, jury->lane->events.items[group->events[i]].event, &verdict);
        *needed += 1 + verdict.demand.paired;
        if (i > 0 && i + 1 < group->count)
            PK_TRY(try_events(jury, group->events, i + 1, &answer));
    }
    return 0;
}

/* Sets `*changed` if the kernel shows the rules to be wrong, and corrects them. */
static int try_groups(struct jury *jury, struct pk_rules *rules, bool *changed)
{
    *changed = false;
    for (size_t i = 0; i < jury->lane->groups.count; i++) {
        struct pk_lane_group *group = &jury->lane->groups.items[i];
        bool has_outcast = false;
        unsigned needed;

        PK_TRY(try_events(jury, group->members.events, group->members.count, &group->verdict));
        if (group->verdict != PMU_PLAN_REFUSED)
            continue;
        PK_TRY(find_outcasts(jury, &group->members, &has_outcast));
        *changed |= has_outcast;
        if (*changed || rules->general == 1)
            continue;
        PK_TRY(measure_excess(jury, rules, &group->members, &needed));
        rules->general = (needed > 1 && needed < rules->general ? needed : rules->general) - 1;
        *changed = true;
        break;
    }
    return 0;
}

static int note_assumptions(struct pk_planner *planner, struct pk_lane *lane, const struct pk_rules *rules,
                            unsigned known)
{
    char note[256];
    struct pk_text text = pk_text_start(note, sizeof(note));

    if (rules->can_ask && rules->general < known)
        pk_text_printf(&text, "the kernel refused a group made for %u general counters, so this plan uses %u",
                       known, rules->general);
    else if (!rules->can_ask && !known)
        pk_text_printf(&text, "its number of counters is not known, so this plan assumes %u", rules->general);
    else if (!rules->can_ask && rules->is_guess)
        pk_text_printf(&text, "its rules are known only in part, so the kernel may refuse a group");
    /* A lone event is beyond doubt. */
    return text.length && lane->events.count > 1 ? pk_add_note(planner, PMU_PLAN_NOTE_ASSUMED, lane, "", note)
                                                 : 0;
}

/* Where the facts list a CPU's cache events they list all its legacy ones, and any other was left out. */
static int note_doubtful_events(struct pk_planner *planner, struct pk_lane *lane,
                                const struct pk_rules *rules)
{
    const char *first = NULL;
    size_t count = 0;
    char note[256];
    struct pk_text text = pk_text_start(note, sizeof(note));

    for (size_t i = 0; i < lane->events.count && !rules->can_ask && !rules->maps[PK_MAP_CACHE].count; i++) {
        if (pk_rules_lack(rules, lane->events.items[i].event) && count++ == 0)
            first = lane->events.items[i].event->label;
    }
    if (!first)
        return 0;
    pk_text_printf(&text, "only the kernel knows whether it has %s", first);
    if (count > 1)
        pk_text_printf(&text, " and %zu more of the generic events", count - 1);
    return pk_add_note(planner, PMU_PLAN_NOTE_ASSUMED, lane, "", note);
}

static int solve(struct jury *jury, struct pk_rules *rules)
{
    struct pk_planner *planner = jury->planner;
    size_t note_count = planner->plan->notes.count;
    unsigned known = rules->general;
    enum pmu_plan_verdict verdict = PMU_PLAN_UNTRIED;

    if (jury->scratch)
        PK_TRY(try_events(jury, (const uint32_t[]){0}, 1, &verdict));
    rules->can_ask = verdict != PMU_PLAN_UNTRIED;
    /* With a kernel to ask, an unknown number of counters is found from above. */
    if (!known)
        rules->general = rules->can_ask ? PK_GENERAL_MAX : rules->family->usual_count;
    for (bool changed = true; changed;) {
        changed = false;
        planner->plan->notes.count = note_count;
        PK_TRY(pk_attempt(planner, jury->lane, rules));
        if (rules->can_ask)
            PK_TRY(try_groups(jury, rules, &changed));
    }
    PK_TRY(note_assumptions(planner, jury->lane, rules, known));
    return note_doubtful_events(planner, jury->lane, rules);
}

int pk_lane_solve(struct pk_planner *planner, struct pk_lane *lane)
{
    struct pmu_plan_summary *summary = &planner->plan->summary;
    struct pk_rules rules = {.smt_on = summary->smt_on, .per_task = planner->options.per_task};
    struct jury jury = {.planner = planner, .lane = lane};

    PK_TRY(pk_rules_load(&rules, planner->machine, lane->device, &planner->arena, planner->error));
    lane->is_unlimited = !rules.family->judge;
    if (lane->is_unlimited)
        return 0;
    summary->smt_matters |= rules.numbers[PK_NUMBER_COUNT_WITHOUT_SMT] != 0;
    summary->nmi_watchdog_matters |= rules.family->has_watchdog;
    if (planner->options.trial)
        PK_TRY(pmu_events_new(planner->machine, &jury.scratch, planner->error));

    int status = solve(&jury, &rules);

    pmu_events_free(jury.scratch);
    return status;
}
