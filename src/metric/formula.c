/* Formulas, which list the steps and events that one value needs, and the rows that show them. */
#include "metric/set.h"

#include <stdlib.h>

static int compare_steps(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

    return (a > b) - (a < b);
}

/* Leaves in `builder->walk` the steps that `last` depends on, operands first. */
static int reach(struct pk_builder *builder, uint32_t last)
{
    const struct pmu_metrics *set = builder->set;

    while (builder->marks.count < set->steps.count)
        if (!pk_push(&builder->marks, 0))
            return pk_fail_memory(builder->error);
    builder->mark++;
    builder->walk.count = 0;
    if (!pk_push(&builder->walk, last))
        return pk_fail_memory(builder->error);
    for (size_t i = 0; i < builder->walk.count; i++) {
        const struct pk_step *step = &set->steps.items[builder->walk.items[i]];
        for (unsigned operand = 0; operand < pk_operand_count(step->op); operand++) {
            uint32_t *mark = &builder->marks.items[step->operands[operand]];
            if (*mark != builder->mark && !pk_push(&builder->walk, step->operands[operand]))
                return pk_fail_memory(builder->error);
            *mark = builder->mark;
        }
    }
    builder->total_steps += builder->walk.count;
    if (builder->total_steps > PMU_METRICS_MAX_STEPS)
        return pk_fail(builder->error, PMU_ERR_LIMIT,
                       "the metrics have more than %d operations, with their references written out",
                       PMU_METRICS_MAX_STEPS);
    pk_sort(builder->walk.items, builder->walk.count, sizeof(uint32_t), compare_steps);
    return 0;
}

/* Adds an input to `builder->found`, unless it has the current mark. */
static int note_input(struct pk_builder *builder, size_t input)
{
    uint32_t *mark = &builder->set->inputs.items[input].mark;

    if (*mark != builder->mark && !pk_push(&builder->found, input))
        return pk_fail_memory(builder->error);
    *mark = builder->mark;
    return 0;
}

static void *keep(struct pk_builder *builder, const void *items, size_t count, size_t size)
{
    void *copy = pk_arena_array(&builder->set->arena, count + 1, size);

    return copy && count ? memcpy(copy, items, count * size) : copy;
}

static int note_step(struct pk_builder *builder, const struct pk_step *step, struct pk_formula *formula)
{
    const struct pmu_metrics *set = builder->set;

    formula->is_estimate |= (step->traits & PK_TRAIT_ESTIMATE) != 0;
    if ((step->traits & PK_TRAIT_UNCOUNTABLE) && !formula->unavailable)
        formula->unavailable = set->reasons.items[step->index];
    if (step->op != PK_OP_COUNT && step->op != PK_OP_COUNTERS)
        return 0;
    PK_TRY(pk_resolve_reference(builder, step->index));
    const struct pk_reference *reference = &set->references.items[step->index];
    formula->depends_on_core |= reference->depends_on_core;
    if (!formula->unavailable)
        formula->unavailable = set->inputs.items[reference->input].event.unavailable;
    return note_input(builder, reference->input);
}

static int add_formula(struct pk_builder *builder, uint32_t last_step, uint32_t *index)
{
    struct pmu_metrics *set = builder->set;
    struct pk_formula formula = {0};

    PK_TRY(reach(builder, last_step));
    builder->found.count = 0;
    for (size_t i = 0; i < builder->walk.count; i++)
        PK_TRY(note_step(builder, &set->steps.items[builder->walk.items[i]], &formula));
    formula.step_count = builder->walk.count;
    formula.steps = keep(builder, builder->walk.items, formula.step_count, sizeof(uint32_t));
    formula.input_count = builder->found.count;
    formula.inputs = keep(builder, builder->found.items, formula.input_count, sizeof(size_t));
    if (!formula.steps || !formula.inputs || !pk_push(&set->formulas, formula))
        return pk_fail_memory(builder->error);
    *index = (uint32_t)set->formulas.count - 1;
    return 0;
}

int pk_instance_formula(struct pk_builder *builder, uint32_t instance, uint32_t *formula)
{
    uint32_t step;

    *formula = builder->instances.items[instance].formula;
    if (*formula != PK_NONE)
        return 0;
    PK_TRY(pk_compile_value(builder, instance, &step));
    PK_TRY(add_formula(builder, step, formula));
    builder->instances.items[instance].formula = *formula;
    return 0;
}

static int note_countable_inputs(struct pk_builder *builder, uint32_t index)
{
    const struct pk_formula *formula = &builder->set->formulas.items[index];

    for (size_t i = 0; i < formula->input_count && !formula->unavailable; i++)
        PK_TRY(note_input(builder, formula->inputs[i]));
    return 0;
}

static int add_threshold(struct pk_builder *builder, uint32_t instance, struct pk_row *row)
{
    struct pmu_metrics *set = builder->set;
    uint32_t last_step;

    PK_TRY(pk_compile_threshold(builder, instance, &last_step));
    PK_TRY(add_formula(builder, last_step, &row->threshold));
    builder->mark++;
    PK_TRY(note_countable_inputs(builder, row->formula));
    builder->found.count = 0;
    PK_TRY(note_countable_inputs(builder, row->threshold));
    const struct pk_formula *threshold = &set->formulas.items[row->threshold];
    for (size_t i = 0; i < threshold->step_count; i++) {
        const struct pk_step *step = &set->steps.items[threshold->steps[i]];
        if (step->op == PK_OP_FORMULA)
            PK_TRY(note_countable_inputs(builder, step->index));
    }
    row->metric.threshold_event_count = builder->found.count;
    row->metric.threshold_events = keep(builder, builder->found.items, builder->found.count, sizeof(size_t));
    return row->metric.threshold_events ? 0 : pk_fail_memory(builder->error);
}

static const char *text_or_empty(const struct pmu_entry *entry, enum pmu_text which)
{
    const char *text = pmu_entry_text(entry, which);

    return text ? text : "";
}

static enum pmu_metric_grouping parse_grouping(const char *constraint)
{
    static const struct {
        const char *name;
        enum pmu_metric_grouping grouping;
    } known[] = {
        {"NO_GROUP_EVENTS", PMU_METRIC_NO_GROUP},
        {"NO_GROUP_EVENTS_NMI", PMU_METRIC_NO_GROUP_NMI},
        {"NO_NMI_WATCHDOG", PMU_METRIC_NO_GROUP_NMI}, /* its name before Linux 6.3 */
        {"NO_GROUP_EVENTS_SMT", PMU_METRIC_NO_GROUP_SMT},
        {"NO_THRESHOLD_AND_NMI", PMU_METRIC_NO_GROUP_THRESHOLD_NMI},
    };

    for (size_t i = 0; i < PK_COUNT(known); i++)
        if (pk_compare_names(constraint, known[i].name) == 0)
            return known[i].grouping;
    return PMU_METRIC_GROUP;
}

struct pk_row pk_blank_row(void)
{
    const struct pmu_metric metric = {.name = "",
                                      .label = "",
                                      .pmu = "",
                                      .unit = "",
                                      .description = "",
                                      .long_description = "",
                                      .expression = "",
                                      .threshold = "",
                                      .parent = PMU_METRIC_NONE};

    return (struct pk_row){.metric = metric, .formula = PK_NONE, .threshold = PK_NONE, .scale = 1};
}

int pk_add_row(struct pk_builder *builder, uint32_t instance)
{
    struct pmu_metrics *set = builder->set;
    const struct pk_scope scope = builder->instances.items[instance].scope;
    const struct pk_definition *definition =
        &builder->definitions.items[builder->instances.items[instance].definition];
    const struct pmu_entry *entry = &definition->entry;
    struct pk_row row = pk_blank_row();
    struct pmu_metric *metric = &row.metric;

    metric->description = text_or_empty(entry, PMU_TEXT_BRIEF);
    metric->long_description = text_or_empty(entry, PMU_TEXT_LONG);
    metric->expression = text_or_empty(entry, PMU_TEXT_EXPRESSION);
    metric->threshold = text_or_empty(entry, PMU_TEXT_THRESHOLD);
    metric->grouping = parse_grouping(text_or_empty(entry, PMU_TEXT_CONSTRAINT));
    row.scale = pmu_entry_scale(entry, &metric->unit);
    metric->name = metric->label = strchr(metric->expression, '?')
                                       ? pk_set_text(set, "%s_%u", definition->name, scope.parameter)
                                       : definition->name;
    PK_TRY(pk_instance_formula(builder, instance, &row.formula));
    const struct pk_formula *formula = &set->formulas.items[row.formula];
    metric->events = formula->inputs;
    metric->event_count = formula->input_count;
    metric->unavailable = formula->unavailable;
    if (scope.core && (definition->core || formula->depends_on_core))
        metric->pmu = pmu_device_name(scope.core);
    if (metric->threshold[0])
        PK_TRY(add_threshold(builder, instance, &row));
    return metric->name && pk_push(&set->rows, row) ? 0 : pk_fail_memory(builder->error);
}
