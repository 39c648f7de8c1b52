/*
 * Turns a lane's requests into bundles that each fit a group, and has them packed. Events are numbered by
 * rank here, least free first: that is the order in which kernels place them, and so the one to open them in.
 */
#include "plan/attempt.h"

#include "base/index.h"
#include "plan/explain.h"
#include "plan/pack.h"

#include <inttypes.h>
#include <stdlib.h>

#define REASON_SIZE 1024

struct judged {
    struct pk_verdict verdict;
    uint32_t companion; /* an index of the lane's events, or PK_NO_EVENT */
    bool is_companion;
};

struct ranked {
    uint32_t event;     /* an index of the lane's events */
    uint32_t companion; /* a rank, or PK_NO_EVENT */
    unsigned freedom;

    const char *refusal; /* NULL, or why it cannot be counted */
    size_t seen;         /* the last request that had it, plus one */
};

struct attempt {
    struct pk_planner *planner;
    struct pk_lane *lane;
    const struct pk_rules *rules;
    struct pk_arena arena;
    PK_VECTOR(struct judged) judged;
    struct pk_index candidates; /* the first `candidate_count` events, by what a companion must match */
    uint32_t candidate_count;
    struct ranked *ranked;
    uint32_t *rank_of;
    const char **names;
    struct pk_problem problem;
    PK_VECTOR(struct pk_bundle) bundles;
};

static const struct pk_group no_events;

static struct pk_lane_event *event_of(const struct attempt *attempt, uint32_t rank)
{
    return &attempt->lane->events.items[attempt->ranked[rank].event];
}

static struct pmu_plan_note *last_note(const struct attempt *attempt)
{
    struct pmu_plan *plan = attempt->planner->plan;

    return &plan->notes.items[plan->notes.count - 1];
}

static bool can_accompany(const struct pmu_event *candidate, const struct pmu_event *event,
                          const struct pk_companion *wanted)
{
    const struct perf_event_attr *a = &candidate->attr.perf;
    const struct perf_event_attr *b = &event->attr.perf;

    return !(candidate->flags & PMU_EVENT_LEGACY) && !((a->config ^ wanted->config) & wanted->mask) &&
           a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel;
}

static struct pmu_event *make_companion(struct pk_planner *planner, const struct pmu_event *event,
                                        const struct pk_companion *wanted)
{
    struct pmu_event *made = pk_arena_new(&planner->arena, struct pmu_event, 1);
    const struct pmu_device_info *info;
    char spec[128];
    struct pk_text text = pk_text_start(spec, sizeof(spec));

    if (!made || pmu_device_info(event->device, &info, NULL) != 0)
        return NULL;
    if (wanted->name)
        pk_text_printf(&text, "%s", wanted->name);
    else
        pk_text_printf(&text, "r%" PRIx64, wanted->config);
    *made = (struct pmu_event){
        .attr = event->attr,
        .device = event->device,
        .spec = pk_arena_strdup(&planner->arena, spec),
        .group_modifiers = "",
        .cpus = event->cpus,
        .flags = PMU_EVENT_IMPLIED | (event->flags & (PMU_EVENT_NO_TYPE | PMU_EVENT_PRIVILEGE_SET)),
    };
    made->label = made->spec;
    made->attr.perf.type = info->type;
    made->attr.perf.config = wanted->config;
    return made->spec ? made : NULL;
}

static uint32_t hash_code(uint64_t code)
{
    return pk_hash_bytes(&code, sizeof(code));
}

/* One of the lane's own events if it will do, else a new one. All of a PMU's companions have one mask. */
static bool find_companion(struct attempt *attempt, const struct pmu_event *event, struct judged *judged)
{
    struct pk_lane *lane = attempt->lane;
    const struct pk_companion *wanted = &judged->verdict.companion;

    for (; attempt->candidate_count < lane->events.count; attempt->candidate_count++) {
        uint64_t code = lane->events.items[attempt->candidate_count].event->attr.perf.config;

        if (!pk_index_add(&attempt->candidates, hash_code(code & wanted->mask), attempt->candidate_count))
            return false;
    }
    judged->companion = (uint32_t)lane->events.count;
    PK_FOR_EACH_MATCH(at, &attempt->candidates, hash_code(wanted->config & wanted->mask)) {
        if (at < judged->companion && can_accompany(lane->events.items[at].event, event, wanted))
            judged->companion = (uint32_t)at;
    }
    if (judged->companion < lane->events.count)
        return true;

    const struct pmu_event *made = make_companion(attempt->planner, event, wanted);

    return made && pk_lane_add_event(lane, made, 0);
}

/* Kernels differ in their legacy events, so one that can be asked has the last word. */
static const char *find_refusal(const struct pk_rules *rules, const struct pk_lane_event *event)
{
    if (event->is_refused)
        return "is refused by the kernel, or never given a counter";
    if (!rules->can_ask && rules->maps[PK_MAP_CACHE].count && pk_rules_lack(rules, event->event))
        return pk_no_equivalent;
    return NULL;
}

static bool judge_events(struct attempt *attempt)
{
    /* The lane grows by the companions that it lacks. */
    for (size_t i = 0; i < attempt->lane->events.count; i++) {
        const struct pmu_event *event = attempt->lane->events.items[i].event;

        if (!pk_push(&attempt->judged, (struct judged){.companion = PK_NO_EVENT}))
            return false;

        struct judged *judged = &attempt->judged.items[i];

        judged->verdict.refusal = find_refusal(attempt->rules, &attempt->lane->events.items[i]);
        attempt->rules->family->judge(attempt->rules, event, &judged->verdict);
        pk_demand_finish(&judged->verdict.demand);
        if (judged->verdict.companion.config && !find_companion(attempt, event, judged))
            return false;
    }
    for (size_t i = 0; i < attempt->judged.count; i++) {
        if (attempt->judged.items[i].companion != PK_NO_EVENT)
            attempt->judged.items[attempt->judged.items[i].companion].is_companion = true;
    }
    return true;
}

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;

    if (a->freedom != b->freedom)
        return a->freedom < b->freedom ? -1 : 1;
    return (a->event > b->event) - (a->event < b->event);
}

static struct pk_demand watchdog_demand(const struct pk_rules *rules)
{
    const struct pmu_event cycles = {
        .attr.perf = {.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES},
        .flags = PMU_EVENT_LEGACY,
    };
    struct pk_verdict verdict = {0};

    rules->family->judge(rules, &cycles, &verdict);
    /* Arm's driver never moves an event, so the watchdog keeps the cycle counter that it got at boot. */
    if (rules->family == &pk_family_armv8 && (verdict.demand.ways[0].counters & ~PK_GENERAL))
        verdict.demand.ways[0].counters &= ~PK_GENERAL;
    pk_demand_finish(&verdict.demand);
    return verdict.demand;
}

static bool rank_events(struct attempt *attempt)
{
    uint32_t count = (uint32_t)attempt->judged.count;
    struct pk_demand *demands = pk_arena_new(&attempt->arena, struct pk_demand, count + 1);

    attempt->ranked = pk_arena_new(&attempt->arena, struct ranked, count);
    attempt->rank_of = pk_arena_new(&attempt->arena, uint32_t, count);
    attempt->names = pk_arena_new(&attempt->arena, const char *, count + 1);
    if (!demands || !attempt->ranked || !attempt->rank_of || !attempt->names)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const struct judged *judged = &attempt->judged.items[i];
        const struct pk_demand *demand = &judged->verdict.demand;

        attempt->ranked[i].event = i;
        if (!judged->is_companion)
            attempt->ranked[i].freedom =
                1 + (pk_bit_count(demand->reach) >> demand->paired) * 2 * PK_WAY_MAX + demand->way_count;
    }
    qsort(attempt->ranked, count, sizeof(*attempt->ranked), compare_ranked);
    for (uint32_t rank = 0; rank < count; rank++) {
        const struct judged *judged = &attempt->judged.items[attempt->ranked[rank].event];

        attempt->rank_of[attempt->ranked[rank].event] = rank;
        attempt->names[rank] = event_of(attempt, rank)->event->label;
        attempt->ranked[rank].companion =
            judged->companion == PK_NO_EVENT ? PK_NO_EVENT : attempt->rank_of[judged->companion];
        demands[rank] = judged->verdict.demand;
    }
    attempt->problem = (struct pk_problem){
        .general = attempt->rules->general,
        .no_backtrack = !attempt->rules->family->backtracks,
        .demands = demands,
        .event_count = count,
    };
    if (attempt->planner->plan->summary.nmi_watchdog && attempt->rules->family->has_watchdog) {
        demands[count] = watchdog_demand(attempt->rules);
        attempt->names[count] = "the NMI watchdog";
        attempt->problem.residents = (struct pk_group){1, {count}};
    }
    return true;
}

static bool fit_together(const struct attempt *attempt, const uint32_t *ranks, uint32_t count)
{
    struct pk_group group;

    return pk_group_extend(&attempt->problem, &no_events, ranks, count, &group);
}

/* `scarce` is 0, or counters that the events are known to be short of. */
static int note_misfit(struct attempt *attempt, enum pmu_plan_note_kind kind, const char *subject,
                       const uint32_t *ranks, uint32_t count, uint64_t scarce)
{
    char reason[REASON_SIZE];
    struct pk_text text = pk_text_start(reason, sizeof(reason));

    pk_explain(&attempt->problem, attempt->rules->family, attempt->names, ranks, count, scarce, &text);
    return pk_add_note(attempt->planner, kind, attempt->lane, subject, reason);
}

/* The event and its companion, if it has one. Returns how many that is. */
static uint32_t with_companion(const struct attempt *attempt, uint32_t rank, uint32_t ranks[2])
{
    uint32_t count = 0;

    if (attempt->ranked[rank].companion != PK_NO_EVENT)
        ranks[count++] = attempt->ranked[rank].companion;
    ranks[count++] = rank;
    return count;
}

static int leave_out_if_uncountable(struct attempt *attempt, uint32_t rank)
{
    struct ranked *ranked = &attempt->ranked[rank];
    const char *refusal = attempt->judged.items[ranked->event].verdict.refusal;
    uint32_t ranks[2];
    uint32_t count = with_companion(attempt, rank, ranks);
    char reason[REASON_SIZE];

    if (ranked->refusal ||
        (!refusal && !attempt->ranked[ranks[0]].refusal && fit_together(attempt, ranks, count)))
        return 0;

    struct pk_text text = pk_text_start(reason, sizeof(reason));

    if (refusal)
        pk_text_printf(&text, "%s %s", attempt->names[rank], refusal);
    else if (attempt->ranked[ranks[0]].refusal)
        pk_text_printf(&text, "%s", attempt->ranked[ranks[0]].refusal);
    else
        pk_explain(&attempt->problem, attempt->rules->family, attempt->names, ranks, count, 0, &text);
    PK_TRY(pk_add_note(attempt->planner, PMU_PLAN_NOTE_UNCOUNTABLE, attempt->lane, attempt->names[rank],
                       reason));

    struct pmu_plan_note *note = last_note(attempt);

    note->left_out.typed_event = event_of(attempt, rank)->typed_event;
    note->left_out.metric_event = event_of(attempt, rank)->metric_event;
    ranked->refusal = note->text;
    return 0;
}

static int add_group(struct attempt *attempt, const uint32_t *ranks, uint32_t count,
                     struct pk_lane_group group)
{
    for (group.members.count = 0; group.members.count < count; group.members.count++)
        group.members.events[group.members.count] = attempt->ranked[ranks[group.members.count]].event;
    attempt->lane->turns += group.kind == PMU_PLAN_ROTATING;
    return pk_push(&attempt->lane->groups, group) ? 0 : pk_fail_memory(attempt->planner->error);
}

/* Takes events that fit together. A pinned or exclusive group stays as it is; the others may be merged. */
static int add_bundle(struct attempt *attempt, const uint32_t *ranks, uint32_t count)
{
    struct pk_group *residents = &attempt->problem.residents;
    struct pk_lane_group group = {.kind = PMU_PLAN_ROTATING};

    for (uint32_t i = 0; i < count; i++) {
        const struct pk_lane_event *event = event_of(attempt, ranks[i]);

        if (event->event->attr.perf.pinned)
            group.kind = PMU_PLAN_PINNED;
        group.is_exclusive |= event->event->attr.perf.exclusive;
    }
    if (group.kind == PMU_PLAN_PINNED) {
        /* They fit beside the residents, and so are fewer in all than there are counters. */
        memcpy(residents->events + residents->count, ranks, count * sizeof(*ranks));
        residents->count += count;
    }
    if (group.kind == PMU_PLAN_PINNED || group.is_exclusive)
        return add_group(attempt, ranks, count, group);

    uint32_t *copy = pk_arena_new(&attempt->arena, uint32_t, count);

    if (!copy || !pk_push(&attempt->bundles, (struct pk_bundle){copy, count}))
        return pk_fail_memory(attempt->planner->error);
    memcpy(copy, ranks, count * sizeof(*ranks));
    return 0;
}

/* Each event goes by itself, but those with one companion stay together: top-down metrics are one reading. */
static int add_pieces(struct attempt *attempt, const uint32_t *ranks, uint32_t count)
{
    struct pk_group led = no_events;

    for (uint32_t i = 0; i < count; i++) {
        uint32_t piece[2];
        uint32_t size = with_companion(attempt, ranks[i], piece);
        struct pk_group grown;

        PK_TRY(leave_out_if_uncountable(attempt, ranks[i]));
        if (attempt->ranked[ranks[i]].refusal)
            continue;
        if (size == 2 && pk_group_extend(&attempt->problem, &led, piece, size, &grown))
            led = grown;
        else
            PK_TRY(add_bundle(attempt, piece, size));
    }
    return led.count && fit_together(attempt, led.events, led.count)
               ? add_bundle(attempt, led.events, led.count)
               : 0;
}

static int compare_ranks(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;

    return (a > b) - (a < b);
}

/* Writes the ranks of the request's countable events and their companions, ascending. Returns how many. */
static uint32_t gather(struct attempt *attempt, size_t index, uint32_t *ranks)
{
    const struct pk_request *request = &attempt->lane->requests.items[index];
    uint32_t count = 0;

    for (size_t i = request->first; i < request->first + request->count; i++) {
        uint32_t rank = attempt->rank_of[attempt->lane->requested.items[i]];
        uint32_t piece[2];
        uint32_t size = attempt->ranked[rank].refusal ? 0 : with_companion(attempt, rank, piece);

        for (uint32_t j = 0; j < size; j++) {
            if (attempt->ranked[piece[j]].seen != index + 1)
                ranks[count++] = piece[j];
            attempt->ranked[piece[j]].seen = index + 1;
        }
    }
    qsort(ranks, count, sizeof(*ranks), compare_ranks);
    return count;
}

static int add_request(struct attempt *attempt, size_t index, uint32_t *ranks)
{
    const struct pk_request *request = &attempt->lane->requests.items[index];

    for (size_t i = request->first; request->metric != PMU_METRIC_NONE && i < request->first + request->count;
         i++) {
        const char *refusal = attempt->ranked[attempt->rank_of[attempt->lane->requested.items[i]]].refusal;

        if (!refusal)
            continue;
        PK_TRY(pk_add_note(attempt->planner, PMU_PLAN_NOTE_UNAVAILABLE, attempt->lane, request->subject,
                           refusal));
        last_note(attempt)->metric = request->metric;
        return 0;
    }

    uint32_t count = gather(attempt, index, ranks);

    if (count == 0)
        return 0;
    if (request->count > 1 && !fit_together(attempt, ranks, count))
        PK_TRY(note_misfit(attempt, request->if_split, request->subject, ranks, count, 0));
    else if (request->count > 1 && request->vendor_split)
        PK_TRY(pk_add_note(attempt->planner, request->if_split, attempt->lane, request->subject,
                           request->vendor_split));
    else if (request->count > 1)
        return add_bundle(attempt, ranks, count);
    return add_pieces(attempt, ranks, count);
}

static bool is_pinned(const struct pk_lane *lane, const struct pk_request *request)
{
    return lane->events.items[lane->requested.items[request->first]].event->attr.perf.pinned;
}

/* Pinned requests come first, as they leave fewer counters for the rest. */
static int add_requests(struct attempt *attempt, uint32_t *ranks)
{
    const struct pk_lane *lane = attempt->lane;

    for (int pinned = 1; pinned >= 0; pinned--) {
        for (uint32_t rank = 0; rank < attempt->problem.event_count; rank++) {
            if (event_of(attempt, rank)->event->attr.perf.pinned == pinned)
                PK_TRY(leave_out_if_uncountable(attempt, rank));
        }
        for (size_t i = 0; i < lane->requests.count; i++) {
            if (is_pinned(lane, &lane->requests.items[i]) == pinned)
                PK_TRY(add_request(attempt, i, ranks));
        }
    }
    return 0;
}

/* Adds the events that tie groups together wherever there is room, and says why one group will not do. */
static int finish_groups(struct attempt *attempt, struct pk_packing *packing, uint32_t *ranks)
{
    uint32_t count = 0;

    for (uint32_t rank = 0; rank < attempt->problem.event_count; rank++) {
        const struct pk_lane_event *event = event_of(attempt, rank);

        if (attempt->ranked[rank].refusal || !attempt->ranked[rank].seen || event->event->attr.perf.pinned)
            continue;
        ranks[count++] = rank;
        for (size_t i = 0; event->in_every_group && i < packing->count; i++) {
            struct pk_group grown;

            if (pk_group_extend(&attempt->problem, &packing->groups[i], &rank, 1, &grown))
                packing->groups[i] = grown;
        }
    }
    attempt->lane->least_turns = attempt->lane->turns + (unsigned)packing->least;
    for (size_t i = 0; i < packing->count; i++) {
        const struct pk_group *group = &packing->groups[i];

        PK_TRY(add_group(attempt, group->events, group->count,
                         (struct pk_lane_group){.kind = PMU_PLAN_ROTATING}));
    }
    if (packing->count < 2 || fit_together(attempt, ranks, count))
        return 0;
    return note_misfit(attempt, PMU_PLAN_NOTE_SEVERAL, "", ranks, count, packing->scarcest);
}

static int run(struct attempt *attempt, struct pk_packing *packing)
{
    struct pmu_error *error = attempt->planner->error;

    if (!judge_events(attempt) || !rank_events(attempt))
        return pk_fail_memory(error);

    uint32_t *ranks = pk_arena_new(&attempt->arena, uint32_t, attempt->problem.event_count);

    if (!ranks)
        return pk_fail_memory(error);
    PK_TRY(add_requests(attempt, ranks));
    if (!pk_pack(&attempt->problem, attempt->bundles.items, attempt->bundles.count, packing))
        return pk_fail_memory(error);
    return finish_groups(attempt, packing, ranks);
}

int pk_attempt(struct pk_planner *planner, struct pk_lane *lane, const struct pk_rules *rules)
{
    struct attempt attempt = {.planner = planner, .lane = lane, .rules = rules};
    struct pk_packing packing = {0};

    lane->groups.count = 0;
    lane->turns = 0;

    int status = run(&attempt, &packing);

    free(packing.groups);
    free(attempt.judged.items);
    pk_index_free(&attempt.candidates);
    free(attempt.bundles.items);
    pk_arena_free(&attempt.arena);
    return status;
}
