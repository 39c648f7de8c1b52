/* Values from counts: each formula reads the group that suits it, then the trees are added up. */
#include "metric/set.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A remainder below this share of the root is rounding. */
static const double negligible_share = 1e-9;

/* An event's count in one group. Groups are renumbered from 0. */
struct slot {
    struct pmu_metric_count count;
    uint32_t next; /* of the same event */
};

struct group {
    size_t votes;       /* how many of a formula's events it has */
    size_t vote_serial; /* which formula they are for */
    double clock;
};

struct pmu_evaluator {
    const struct pmu_metrics *set;
    struct pk_arena fixed, reasons;
    PK_VECTOR(struct slot) slots;
    PK_VECTOR(struct group) groups;
    uint32_t *first_slot;                   /* by input */
    const struct pmu_metric_count **chosen; /* by input, for the formula in hand; NULL if it has no count */
    double *registers;                      /* by step */
    struct pmu_metric_value *results;       /* by formula */
    struct pmu_metric_value *values;        /* by row */
    double *explained;                      /* by row: its children's shares, or NaN if none has one */
};

int pmu_evaluator_new(const struct pmu_metrics *metrics, struct pmu_evaluator **evaluator,
                      struct pmu_error *error)
{
    struct pmu_evaluator *made = calloc(1, sizeof(*made));

    *evaluator = NULL;
    if (!made)
        return pk_fail_memory(error);
    made->set = metrics;
    made->first_slot = pk_arena_new(&made->fixed, uint32_t, metrics->inputs.count + 1);
    made->chosen = pk_arena_new(&made->fixed, const struct pmu_metric_count *, metrics->inputs.count + 1);
    made->registers = pk_arena_new(&made->fixed, double, metrics->steps.count + 1);
    made->results = pk_arena_new(&made->fixed, struct pmu_metric_value, metrics->formulas.count + 1);
    made->values = pk_arena_new(&made->fixed, struct pmu_metric_value, metrics->rows.count);
    made->explained = pk_arena_new(&made->fixed, double, metrics->rows.count);
    if (!made->first_slot || !made->chosen || !made->registers || !made->results || !made->values ||
        !made->explained) {
        pmu_evaluator_free(made);
        return pk_fail_memory(error);
    }
    for (size_t i = 0; i < metrics->rows.count; i++)
        made->values[i] = (struct pmu_metric_value){.value = NAN, .share = NAN, .reason = "not evaluated"};
    *evaluator = made;
    return 0;
}

void pmu_evaluator_free(struct pmu_evaluator *evaluator)
{
    if (!evaluator)
        return;
    free(evaluator->slots.items);
    free(evaluator->groups.items);
    pk_arena_free(&evaluator->fixed);
    pk_arena_free(&evaluator->reasons);
    free(evaluator);
}

const struct pmu_metric_value *pmu_evaluator_value(const struct pmu_evaluator *evaluator, size_t index)
{
    return index < evaluator->set->rows.count ? &evaluator->values[index] : NULL;
}

/* ---- Taking the counts in ---- */

#define FOR_EACH_SLOT(name, evaluator, input)                                              \
    for (struct slot *name = slot_at((evaluator), (evaluator)->first_slot[input]); (name); \
         (name) = slot_at((evaluator), (name)->next))

static struct slot *slot_at(const struct pmu_evaluator *evaluator, uint32_t index)
{
    return index == PK_NONE ? NULL : &evaluator->slots.items[index];
}

static int compare_groups(const void *left, const void *right)
{
    const struct slot *a = left, *b = right;

    return a->count.group != b->count.group ? (a->count.group > b->count.group ? 1 : -1)
                                            : (a->next > b->next) - (a->next < b->next);
}

static void add_count(struct pmu_metric_count *sum, const struct pmu_metric_count *more)
{
    sum->value += more->value;
    sum->counters += more->counters;
    sum->flags |= more->flags;
    sum->running = more->running < sum->running ? more->running : sum->running;
    sum->missing = sum->missing ? sum->missing : more->missing;
}

static int copy_counts(struct pmu_evaluator *evaluator, const struct pmu_metric_count *counts, size_t count,
                       struct pmu_error *error)
{
    bool is_sorted = true;

    evaluator->slots.count = evaluator->groups.count = 0;
    if (count >= PK_NONE || !pk_reserve(&evaluator->slots, count) || !pk_reserve(&evaluator->groups, count))
        return pk_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        struct slot *slot = &evaluator->slots.items[i];
        if (counts[i].event >= evaluator->set->inputs.count)
            return pk_fail(error, PMU_ERR_ARGUMENT, "count %zu is for no event of the set", i);
        *slot = (struct slot){counts[i], (uint32_t)i};
        if (!slot->count.missing && !isfinite(slot->count.value))
            slot->count.missing = "not a number";
        is_sorted &= i == 0 || counts[i - 1].group <= counts[i].group;
    }
    if (!is_sorted)
        pk_sort(evaluator->slots.items, count, sizeof(struct slot), compare_groups);
    return 0;
}

/* Adds up the copies that share event and group, and links each event's slots. */
static void link_slots(struct pmu_evaluator *evaluator, size_t count)
{
    unsigned callers_group = 0;

    memset(evaluator->first_slot, 0xff, evaluator->set->inputs.count * sizeof(uint32_t));
    for (size_t i = 0; i < count; i++) {
        struct pmu_metric_count next = evaluator->slots.items[i].count;
        uint32_t *first = &evaluator->first_slot[next.event];
        if (i == 0 || next.group != callers_group)
            evaluator->groups.items[evaluator->groups.count++] = (struct group){0};
        callers_group = next.group;
        next.group = (unsigned)evaluator->groups.count - 1;
        if (*first != PK_NONE && slot_at(evaluator, *first)->count.group == next.group) {
            add_count(&slot_at(evaluator, *first)->count, &next);
        } else {
            evaluator->slots.items[evaluator->slots.count] = (struct slot){next, *first};
            *first = (uint32_t)evaluator->slots.count++;
        }
    }
}

/* Gives an event the same value in every group: the mean, which it returns. */
static double pool(struct pmu_evaluator *evaluator, size_t input)
{
    double sum = 0, groups = 0;

    FOR_EACH_SLOT(slot, evaluator, input) {
        if (!slot->count.missing && evaluator->groups.items[slot->count.group].clock > 0) {
            sum += slot->count.value;
            groups++;
        }
    }
    FOR_EACH_SLOT(slot, evaluator, input)
        if (groups > 0)
            slot->count.value = sum / groups;
    return groups > 0 ? sum / groups : 0;
}

/* Scales each group as if it had seen as many clock events as the others. */
static void normalise(struct pmu_evaluator *evaluator)
{
    const struct pmu_metrics *set = evaluator->set;

    FOR_EACH_SLOT(slot, evaluator, set->clock)
        if (!slot->count.missing)
            evaluator->groups.items[slot->count.group].clock = slot->count.value;
    double mean = pool(evaluator, set->clock);
    for (size_t i = 0; i < evaluator->slots.count; i++) {
        struct pmu_metric_count *count = &evaluator->slots.items[i].count;
        double clock = evaluator->groups.items[count->group].clock;
        if (clock > 0 && count->event != set->clock && set->inputs.items[count->event].identity.on_core)
            count->value *= mean / clock;
    }
    for (size_t input = 0; input < set->inputs.count; input++)
        if (set->inputs.items[input].event.in_every_group)
            (void)pool(evaluator, input);
}

/* ---- Formulas ---- */

static bool is_better(const struct pmu_evaluator *evaluator, const struct pmu_metric_count *count,
                      const struct pmu_metric_count *best)
{
    if (!best || best->missing || count->missing)
        return !best || !count->missing;
    size_t votes = evaluator->groups.items[count->group].votes;
    size_t best_votes = evaluator->groups.items[best->group].votes;
    return votes != best_votes ? votes > best_votes : count->running >= best->running;
}

static void choose_counts(struct pmu_evaluator *evaluator, const struct pk_formula *formula, size_t serial)
{
    for (size_t i = 0; i < formula->input_count; i++) {
        FOR_EACH_SLOT(slot, evaluator, formula->inputs[i]) {
            struct group *group = &evaluator->groups.items[slot->count.group];
            group->votes = (group->vote_serial == serial ? group->votes : 0) + !slot->count.missing;
            group->vote_serial = serial;
        }
    }
    for (size_t i = 0; i < formula->input_count; i++) {
        const struct pmu_metric_count *best = NULL;
        FOR_EACH_SLOT(slot, evaluator, formula->inputs[i])
            if (is_better(evaluator, &slot->count, best))
                best = &slot->count;
        evaluator->chosen[formula->inputs[i]] = best;
    }
}

static size_t input_of(const struct pmu_evaluator *evaluator, const struct pk_step *step)
{
    return evaluator->set->references.items[step->index].input;
}

static double read_count(const struct pmu_evaluator *evaluator, const struct pk_step *step)
{
    size_t input = input_of(evaluator, step);
    const struct pmu_metric_count *count = evaluator->chosen[input];

    if (!count || count->missing)
        return NAN;
    if (step->op == PK_OP_COUNTERS)
        return count->counters ? (double)count->counters : NAN;
    return evaluator->set->inputs.items[input].event.is_time ? count->value * 1e-9 : count->value;
}

static double run_step(const struct pmu_evaluator *evaluator, const struct pk_step *step)
{
    const double *registers = evaluator->registers;

    switch (step->op) {
    case PK_OP_NUMBER:
        return step->number;
    case PK_OP_COUNT:
    case PK_OP_COUNTERS:
        return read_count(evaluator, step);
    case PK_OP_FORMULA:
        return evaluator->results[step->index].value;
    case PK_OP_UNKNOWN:
        return NAN;
    default:
        return pk_apply(step->op, registers[step->operands[0]], registers[step->operands[1]],
                        registers[step->operands[2]]);
    }
}

/* The operand that left a step without a value, or NULL if the step itself is the cause. */
static const struct pk_step *failed_operand(const struct pmu_evaluator *evaluator, const struct pk_step *step)
{
    const struct pk_step *steps = evaluator->set->steps.items;
    const double *registers = evaluator->registers;

    if (step->op == PK_OP_IF && !isnan(registers[step->operands[0]]))
        return &steps[step->operands[registers[step->operands[0]] != 0 ? 1 : 2]];
    if (step->op == PK_OP_EITHER && isnan(registers[step->operands[1]])) {
        /* Neither branch has a value. What is unknown about the machine is the likelier cause. */
        return &steps[step->operands[steps[step->operands[2]].op == PK_OP_IF ? 2 : 1]];
    }
    for (unsigned i = 0; i < pk_operand_count(step->op); i++)
        if (isnan(registers[step->operands[i]]))
            return &steps[step->operands[i]];
    return NULL;
}

static const char *explain_count(struct pmu_evaluator *evaluator, const struct pk_step *step)
{
    const struct pmu_metric_count *count = evaluator->chosen[input_of(evaluator, step)];
    const struct pmu_metric_event *event = &evaluator->set->inputs.items[input_of(evaluator, step)].event;
    char reason[512];

    if (!count && event->unavailable)
        return event->unavailable;
    (void)snprintf(reason, sizeof(reason), "%s: %s", event->spec,
                   !count           ? "not among the counts"
                   : count->missing ? count->missing
                                    : "the number of counters is not known");
    const char *kept = pk_arena_strdup(&evaluator->reasons, reason);
    return kept ? kept : "a count is missing";
}

static const char *explain(struct pmu_evaluator *evaluator, const struct pk_formula *formula)
{
    const struct pk_step *steps = evaluator->set->steps.items, *step = &steps[formula->steps[0]];

    /* What no count could make up for comes first, as it is why the events were not counted. Else the last.
     */
    for (size_t i = 1; i < formula->step_count && !(step->traits & PK_TRAIT_UNCOUNTABLE); i++)
        step = &steps[formula->steps[i]];
    for (const struct pk_step *cause; (cause = failed_operand(evaluator, step));)
        step = cause;
    switch (step->op) {
    case PK_OP_COUNT:
    case PK_OP_COUNTERS:
        return explain_count(evaluator, step);
    case PK_OP_UNKNOWN:
        return evaluator->set->reasons.items[step->index];
    case PK_OP_DIVIDE:
    case PK_OP_MODULO:
        if (evaluator->registers[step->operands[1]] == 0)
            return "division by zero";
        /* fall through */
    default:
        return "the result is not a finite number";
    }
}

/* How far the counts that a formula read can be trusted. */
static void describe_counts(const struct pmu_evaluator *evaluator, const struct pk_formula *formula,
                            struct pmu_metric_value *result)
{
    const struct pmu_metric_count *on_core = NULL;
    bool is_mixed = false;

    for (size_t i = 0; i < formula->input_count; i++) {
        const struct pmu_metric_count *count = evaluator->chosen[formula->inputs[i]];
        if (!count || count->missing)
            continue;
        result->flags |= count->flags & (PMU_METRIC_USER_ONLY | PMU_METRIC_KERNEL_ONLY);
        result->running = count->running < result->running ? count->running : result->running;
        if (evaluator->set->inputs.items[count->event].identity.on_core) {
            is_mixed |= on_core && on_core->group != count->group;
            on_core = count;
        }
    }
    if (is_mixed && result->running < 1)
        result->flags |= PMU_METRIC_MIXED_GROUPS;
}

static void run_formula(struct pmu_evaluator *evaluator, size_t index)
{
    const struct pk_formula *formula = &evaluator->set->formulas.items[index];
    const struct pk_step *steps = evaluator->set->steps.items;
    struct pmu_metric_value *result = &evaluator->results[index];
    uint32_t last = formula->steps[formula->step_count - 1];

    choose_counts(evaluator, formula, index + 1);
    for (size_t i = 0; i < formula->step_count; i++)
        evaluator->registers[formula->steps[i]] = run_step(evaluator, &steps[formula->steps[i]]);
    *result = (struct pmu_metric_value){.value = evaluator->registers[last], .share = NAN, .running = 1};
    if (isfinite(result->value)) {
        result->flags = formula->is_estimate ? PMU_METRIC_ESTIMATE : 0;
        describe_counts(evaluator, formula, result);
    } else {
        result->value = NAN;
        result->reason = explain(evaluator, formula);
    }
}

/* ---- Rows ---- */

static size_t root_of(const struct pmu_metrics *set, size_t row)
{
    while (set->rows.items[row].metric.parent != PMU_METRIC_NONE)
        row = set->rows.items[row].metric.parent;
    return row;
}

static struct pmu_metric_value remainder_of(const struct pmu_evaluator *evaluator, size_t parent)
{
    struct pmu_metric_value rest = evaluator->values[parent];

    rest.flags &= ~(unsigned)(PMU_METRIC_OVER | PMU_METRIC_UNDER);
    rest.share -= evaluator->explained[parent];
    if (fabs(rest.share) < negligible_share)
        rest.share = 0;
    rest.value = rest.share * evaluator->values[root_of(evaluator->set, parent)].value;
    if (isnan(rest.value))
        rest.reason = "the parent or all of its children have no value";
    if (isnan(rest.value) || rest.share == 0)
        rest.flags |= PMU_METRIC_EXPLAINED;
    return rest;
}

static void place_in_tree(struct pmu_evaluator *evaluator, size_t index)
{
    const struct pk_row *row = &evaluator->set->rows.items[index];
    const struct pmu_metric_value *parent = &evaluator->values[row->metric.parent];
    struct pmu_metric_value *value = &evaluator->values[index];
    double *explained = &evaluator->explained[row->metric.parent];

    if (row->to_share > 0)
        value->share = value->value * row->to_share * (row->is_of_parent ? parent->share : 1);
    else
        value->share =
            pk_apply(PK_OP_DIVIDE, value->value, evaluator->values[root_of(evaluator->set, index)].value, 0);
    if (isnan(value->share))
        return;
    *explained = (isnan(*explained) ? 0 : *explained) + value->share;
    if (row->share_limit > 0) {
        bool is_over = value->share > row->share_limit && !(parent->flags & PMU_METRIC_UNDER);
        value->flags |= is_over ? PMU_METRIC_OVER : PMU_METRIC_UNDER;
    }
}

static void fill_row(struct pmu_evaluator *evaluator, size_t index)
{
    const struct pk_row *row = &evaluator->set->rows.items[index];
    struct pmu_metric_value *value = &evaluator->values[index];

    evaluator->explained[index] = NAN;
    if (row->metric.kind == PMU_METRIC_REMAINDER)
        *value = remainder_of(evaluator, row->metric.parent);
    else if (row->formula != PK_NONE)
        *value = evaluator->results[row->formula];
    else if (row->metric.kind == PMU_METRIC_ROOT)
        *value = (struct pmu_metric_value){.value = 100, .running = 1};
    else
        *value = (struct pmu_metric_value){.value = NAN, .share = NAN, .reason = row->metric.unavailable};
    value->value *= row->scale;

    if (row->threshold != PK_NONE && !value->reason && !evaluator->results[row->threshold].reason)
        value->flags |= evaluator->results[row->threshold].value != 0 ? PMU_METRIC_OVER : PMU_METRIC_UNDER;
    if (row->metric.kind == PMU_METRIC_ROOT && !value->reason)
        value->share = 1;
    if (row->metric.kind == PMU_METRIC_NODE)
        place_in_tree(evaluator, index);
}

int pmu_evaluator_run(struct pmu_evaluator *evaluator, const struct pmu_metric_count *counts, size_t count,
                      struct pmu_error *error)
{
    const struct pmu_metrics *set = evaluator->set;

    PK_TRY(copy_counts(evaluator, counts, count, error));
    pk_arena_reset(&evaluator->reasons);
    link_slots(evaluator, count);
    if (set->clock != PK_NONE)
        normalise(evaluator);
    for (size_t i = 0; i < set->formulas.count; i++)
        run_formula(evaluator, i);
    for (size_t i = 0; i < set->rows.count; i++)
        fill_row(evaluator, i);
    for (size_t i = 0; i < set->rows.count; i++)
        if (set->rows.items[i].metric.kind == PMU_METRIC_ROOT && set->rows.items[i].formula == PK_NONE &&
            isnan(evaluator->explained[i]))
            evaluator->values[i] = (struct pmu_metric_value){
                .value = NAN, .share = NAN, .reason = "none of its parts has a value"};
    return 0;
}
