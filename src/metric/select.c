/* Choosing the metrics of a set by name, group or tree. */
#include "base/nearest.h"
#include "metric/set.h"

#include <stdlib.h>

/* Lists a metric whose expression is at fault as unavailable. */
static int add_broken_row(struct pk_builder *builder, const struct pk_definition *definition)
{
    struct pk_row row = pk_blank_row();

    row.metric.name = row.metric.label = definition->name;
    row.metric.unavailable = pk_arena_strdup(&builder->set->arena, builder->error->message);
    return row.metric.unavailable && pk_push(&builder->set->rows, row) ? 0 : pk_fail_memory(builder->error);
}

/* `*is_per_core` says whether the metric would mean something else on another kind of core. */
static int add_in_scope(struct pk_builder *builder, uint32_t definition, struct pk_scope scope,
                        bool *is_per_core)
{
    uint32_t instance, formula;

    PK_TRY(pk_find_instance(builder, definition, scope, &instance));
    PK_TRY(pk_instance_formula(builder, instance, &formula));
    *is_per_core = builder->set->formulas.items[formula].depends_on_core;
    struct pk_instance *found = &builder->instances.items[instance];
    if (found->is_listed || found->is_in_tree)
        return 0;
    found->is_listed = true;
    return pk_add_row(builder, instance);
}

/* Once for each kind of core that it applies to, and each value of its parameter. */
static int add_definition(struct pk_builder *builder, uint32_t index)
{
    const struct pk_definition *definition = &builder->definitions.items[index];
    unsigned parameters = pk_parameter_count(builder, definition);
    bool is_per_core = true;

    for (size_t i = 0; i < builder->core_count && is_per_core; i++) {
        struct pk_scope scope = {builder->cores[i], 0};
        if (pk_find_definition(builder, pk_span_of(definition->name), scope.core) != index)
            continue;
        do
            PK_TRY(add_in_scope(builder, index, scope, &is_per_core));
        while (++scope.parameter < parameters);
    }
    return 0;
}

static int add_all(struct pk_builder *builder)
{
    for (uint32_t i = 0; i < builder->definitions.count; i++) {
        int status = add_definition(builder, i);
        if (status == PMU_ERR_SYNTAX)
            status = add_broken_row(builder, &builder->definitions.items[i]);
        PK_TRY(status);
    }
    return 0;
}

static int add_group(struct pk_builder *builder, struct pk_span name, bool *found)
{
    uint32_t member;

    PK_TRY(pk_find_group(builder, name, &member));
    *found |= member != PK_NONE;
    for (; member != PK_NONE; member = builder->members.items[member].next)
        PK_TRY(add_definition(builder, builder->members.items[member].definition));
    return 0;
}

static int fail_unknown_name(struct pk_builder *builder, struct pk_span name)
{
    struct pk_nearest nearest;
    char question[400];
    struct pk_text text = pk_text_start(question, sizeof(question));

    pk_nearest_start(&nearest, name);
    for (size_t i = 0; i < builder->definitions.count; i++)
        pk_nearest_offer(&nearest, builder->definitions.items[i].name);
    for (size_t i = 0; i < builder->groups.count; i++) {
        const char *group = pk_set_text(builder->set, "%.*s", PK_SPAN_ARGS(builder->groups.items[i].name));
        if (group)
            pk_nearest_offer(&nearest, group);
    }
    pk_nearest_ask(&nearest, &text);
    pk_error_set(builder->error, PMU_ERR_UNKNOWN_NAME, "this CPU (%s) has no metric or group '%.*s'",
                 pmu_machine_cpu_id(builder->set->machine), PK_SPAN_ARGS(name));
    pk_error_hint(builder->error, "%s", text.length ? question : "`pmu list --metrics` shows those it has");
    return PMU_ERR_UNKNOWN_NAME;
}

static int add_named(struct pk_builder *builder, struct pk_span name)
{
    bool found = false;

    if (pk_span_is(name, "all"))
        return add_all(builder);
    for (size_t i = 0; i < builder->core_count; i++) {
        uint32_t definition = pk_find_definition(builder, name, builder->cores[i]);
        if (definition != PK_NONE)
            PK_TRY(add_definition(builder, definition));
        found |= definition != PK_NONE;
    }
    PK_TRY(add_group(builder, name, &found));
    return found ? 0 : fail_unknown_name(builder, name);
}

/* A CPU with no tree may have a group of plain ratios in its place. */
static int add_topdown(struct pk_builder *builder)
{
    const char *instead = pmu_machine_fact(builder->set->machine, "topdown/instead");

    for (size_t i = 0; i < builder->core_count; i++)
        PK_TRY(pk_add_tree(builder, builder->cores[i]));
    bool found = builder->set->rows.count > 0;
    if (!found && instead)
        PK_TRY(add_group(builder, pk_span_of(instead), &found));
    if (found)
        return 0;
    pk_error_set(builder->error, PMU_ERR_UNSUPPORTED, "the catalogs have no top-down tree for this CPU (%s)",
                 pmu_machine_cpu_id(builder->set->machine));
    pk_error_hint(builder->error, "`pmu list --metrics` shows the metrics that it has");
    return PMU_ERR_UNSUPPORTED;
}

static int build(struct pk_builder *builder, const struct pmu_metrics_options *options)
{
    PK_TRY(pk_copy_options(&builder->options, sizeof(builder->options), options, builder->error));
    PK_TRY(pmu_events_new(builder->set->machine, &builder->scratch, builder->error));
    PK_TRY(pk_load_definitions(builder));
    PK_TRY(pk_check_settings(builder));
    if (builder->options.topdown)
        PK_TRY(add_topdown(builder));
    for (size_t i = 0; i < builder->options.name_count; i++) {
        struct pk_span rest = pk_span_of(builder->options.names[i]), name;
        while (pk_span_split(&rest, ',', &name))
            if (pk_span_trim(name).length)
                PK_TRY(add_named(builder, pk_span_trim(name)));
    }
    if (!builder->set->rows.count)
        return pk_fail(builder->error, PMU_ERR_ARGUMENT, "no metric was named");
    return pk_add_clock(builder);
}

static void free_builder(struct pk_builder *builder)
{
    pmu_events_free(builder->scratch);
    free(builder->definitions.items);
    free(builder->instances.items);
    free(builder->groups.items);
    free(builder->members.items);
    free(builder->marks.items);
    free(builder->walk.items);
    free(builder->found.items);
    pk_index_free(&builder->definition_index);
    pk_index_free(&builder->group_index);
    pk_index_free(&builder->reference_index);
    pk_index_free(&builder->input_index);
}

int pmu_metrics_select(struct pmu_machine *machine, const struct pmu_metrics_options *options,
                       struct pmu_metrics **metrics, struct pmu_error *error)
{
    struct pmu_error own_error; /* events that do not encode write to it, on success too */
    struct pk_builder builder = {.set = calloc(1, sizeof(*builder.set)), .error = &own_error};

    *metrics = NULL;
    if (!builder.set)
        return pk_fail_memory(error);
    builder.set->machine = machine;
    builder.set->clock = PK_NONE;
    int status = build(&builder, options);
    free_builder(&builder);
    if (!status) {
        *metrics = builder.set;
        return 0;
    }
    pmu_metrics_free(builder.set);
    if (error)
        *error = own_error;
    return status;
}

void pmu_metrics_free(struct pmu_metrics *metrics)
{
    if (!metrics)
        return;
    free(metrics->steps.items);
    free((void *)metrics->reasons.items);
    free(metrics->references.items);
    free(metrics->inputs.items);
    free(metrics->formulas.items);
    free(metrics->rows.items);
    pk_arena_free(&metrics->arena);
    free(metrics);
}

size_t pmu_metrics_count(const struct pmu_metrics *metrics)
{
    return metrics->rows.count;
}

const struct pmu_metric *pmu_metrics_get(const struct pmu_metrics *metrics, size_t index)
{
    return index < metrics->rows.count ? &metrics->rows.items[index].metric : NULL;
}

size_t pmu_metrics_event_count(const struct pmu_metrics *metrics)
{
    return metrics->inputs.count;
}

const struct pmu_metric_event *pmu_metrics_event(const struct pmu_metrics *metrics, size_t index)
{
    return index < metrics->inputs.count ? &metrics->inputs.items[index].event : NULL;
}
