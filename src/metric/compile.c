/* From an expression to steps of the set's graph: names are looked up, and what is constant is folded. */
#include "metric/set.h"

#include <math.h>
#include <stdlib.h>

struct compilation {
    struct pk_builder *builder;
    uint32_t definition;
    struct pk_scope scope;
    bool is_threshold;
};

static int emit(struct pk_builder *builder, struct pk_step step, uint32_t *index)
{
    *index = (uint32_t)builder->set->steps.count;
    if (*index >= PMU_METRICS_MAX_STEPS)
        return pk_fail(builder->error, PMU_ERR_LIMIT, "the metrics have more than %d operations",
                       PMU_METRICS_MAX_STEPS);
    return pk_push(&builder->set->steps, step) ? 0 : pk_fail_memory(builder->error);
}

static int emit_number(struct pk_builder *builder, double number, unsigned traits, uint32_t *index)
{
    return emit(builder, (struct pk_step){.op = PK_OP_NUMBER, .traits = (uint8_t)traits, .number = number},
                index);
}

/* `reason` is NULL if there was no memory for it. */
static int emit_unknown(struct pk_builder *builder, const char *reason, unsigned traits, uint32_t *index)
{
    struct pk_step step = {
        .op = PK_OP_UNKNOWN, .traits = (uint8_t)traits, .index = (uint32_t)builder->set->reasons.count};

    if (!reason || !pk_push(&builder->set->reasons, reason))
        return pk_fail_memory(builder->error);
    return emit(builder, step, index);
}

static int compile_literal(const struct compilation *compilation, const char *name, uint32_t *index)
{
    struct pk_builder *builder = compilation->builder;
    double value;

    PK_TRY(pk_literal(builder, name, compilation->scope.core, &value));
    if (!isnan(value))
        return emit_number(builder, value, 0, index);
    return emit_unknown(builder, pk_set_text(builder->set, "#%s is not known: --set %s=VALUE", name, name),
                        pk_is_target_literal(name) ? PK_TRAIT_OF_TARGET : 0, index);
}

/* The reference to an event, with the scope's parameter for each '?'. */
static int refer(const struct compilation *compilation, const char *name, uint32_t *reference)
{
    struct pk_builder *builder = compilation->builder;

    if (strchr(name, '?')) {
        size_t size = 4 * strlen(name) + 1;
        struct pk_text text = {pk_arena_new(&builder->set->arena, char, size), size, 0};
        if (!text.buffer)
            return pk_fail_memory(builder->error);
        for (; *name; name++)
            if (*name == '?')
                pk_text_printf(&text, "%u", compilation->scope.parameter);
            else
                pk_text_printf(&text, "%c", *name);
        name = text.buffer;
    }
    return pk_find_reference(builder, name, compilation->scope.core, reference);
}

static int probe(const struct compilation *compilation, const char *name, struct pk_input *input)
{
    uint32_t reference;

    PK_TRY(refer(compilation, name, &reference));
    return pk_probe_reference(compilation->builder, reference, input);
}

static int compile_count(const struct compilation *compilation, enum pk_op op, const char *name,
                         uint32_t *index)
{
    uint32_t reference;

    PK_TRY(refer(compilation, name, &reference));
    return emit(compilation->builder, (struct pk_step){.op = op, .index = reference}, index);
}

/* Another metric, or else an event. A metric that is named after an event may read that event. */
static int compile_value(const struct compilation *compilation, const char *name, uint32_t *index)
{
    struct pk_builder *builder = compilation->builder;
    uint32_t definition = pk_find_definition(builder, pk_span_of(name), compilation->scope.core);
    uint32_t instance, formula;

    if (definition == compilation->definition && !compilation->is_threshold) {
        struct pk_input input;
        PK_TRY(probe(compilation, name, &input));
        if (!input.event.unavailable)
            definition = PK_NONE;
    }
    if (definition == PK_NONE)
        return pk_is_bare_literal(name) ? compile_literal(compilation, name, index)
                                        : compile_count(compilation, PK_OP_COUNT, name, index);
    PK_TRY(pk_find_instance(builder, definition, compilation->scope, &instance));
    if (!compilation->is_threshold)
        return pk_compile_value(builder, instance, index);
    /* A threshold compares the values that are shown, each from its own group. */
    PK_TRY(pk_instance_formula(builder, instance, &formula));
    return emit(builder, (struct pk_step){.op = PK_OP_FORMULA, .index = formula}, index);
}

static int compile_latency(const struct compilation *compilation, const char *name, uint32_t *index)
{
    struct pk_builder *builder = compilation->builder;
    struct pk_input input;

    PK_TRY(probe(compilation, name, &input));
    if (input.event.unavailable)
        return emit_unknown(builder, input.event.unavailable, PK_TRAIT_UNCOUNTABLE, index);
    const struct pmu_entry *entry = input.identity.entry.private_record ? &input.identity.entry : NULL;
    const char *mean = entry ? pmu_entry_text(entry, PMU_TEXT_RETIRE_LATENCY) : NULL;
    const char *key = pk_set_text(builder->set, "%s:R", entry ? pmu_entry_text(entry, PMU_TEXT_NAME) : name);
    if (!key)
        return pk_fail_memory(builder->error);
    double latency = pk_setting(builder, key);
    if (isnan(latency) && mean)
        latency = pk_strtod(mean, NULL);
    if (!isnan(latency))
        return emit_number(builder, latency, PK_TRAIT_ESTIMATE, index);
    return emit_unknown(
        builder, pk_set_text(builder->set, "the event files lack a retire latency: --set %s=CYCLES", key),
        PK_TRAIT_UNCOUNTABLE, index);
}

static int compile_has_event(const struct compilation *compilation, const char *name, uint32_t *index)
{
    const struct pmu_metrics_options *options = &compilation->builder->options;
    struct pk_input input;

    PK_TRY(probe(compilation, name, &input));
    bool has = !input.event.unavailable;
    for (size_t i = 0; i < options->counted_count && !has; i++)
        has = pk_compare_names(options->counted[i], name) == 0;
    return emit_number(compilation->builder, has, 0, index);
}

static int compile_source_count(const struct compilation *compilation, const char *name, uint32_t *index)
{
    struct pk_builder *builder = compilation->builder;
    double count = pk_setting(builder, "source_count");
    struct pk_input input;

    if (!isnan(count))
        return emit_number(builder, count, 0, index);
    PK_TRY(probe(compilation, name, &input));
    if (input.event.unavailable)
        return emit_unknown(builder, input.event.unavailable, PK_TRAIT_UNCOUNTABLE, index);
    if (!input.identity.boxes_unknown)
        return emit_number(builder, input.event.is_time ? 1 : (double)input.identity.count, 0, index);
    return emit_unknown(
        builder,
        pk_set_text(builder->set, "the number of boxes that count %s is not known: --set source_count=BOXES",
                    name),
        0, index);
}

static int compile_cpu_test(struct pk_builder *builder, const char *pattern, uint32_t *index)
{
    bool matches;

    PK_TRY(pmu_machine_cpu_matches(builder->set->machine, pattern, &matches, builder->error));
    return emit_number(builder, matches, 0, index);
}

static int compile_name(const struct compilation *compilation, enum pk_op op,
                        const struct pmu_expr_name *name, uint32_t *index)
{
    struct pk_builder *builder = compilation->builder;

    switch (name->kind) {
    case PMU_EXPR_VALUE:
        return compile_value(compilation, name->text, index);
    case PMU_EXPR_LATENCY:
        return compile_latency(compilation, name->text, index);
    case PMU_EXPR_LITERAL:
        return compile_literal(compilation, name->text, index);
    case PMU_EXPR_PROBE:
        return compile_has_event(compilation, name->text, index);
    case PMU_EXPR_CPUID:
        return compile_cpu_test(builder, name->text, index);
    default:
        return op == PK_OP_AGGR_NR ? compile_count(compilation, PK_OP_COUNTERS, name->text, index)
                                   : compile_source_count(compilation, name->text, index);
    }
}

/* `step` has operands that are already compiled. */
static int compile_operator(struct pk_builder *builder, struct pk_step step, uint32_t *index)
{
    const struct pk_step *steps = builder->set->steps.items;
    double values[3] = {0};
    unsigned traits = 0;
    bool is_of_target = true;

    for (unsigned i = 0; i < pk_operand_count(step.op); i++) {
        const struct pk_step *operand = &steps[step.operands[i]];
        values[i] = operand->op == PK_OP_NUMBER ? operand->number : NAN;
        is_of_target &= operand->op == PK_OP_NUMBER || (operand->traits & PK_TRAIT_OF_TARGET);
        traits |= operand->traits & PK_TRAIT_ESTIMATE;
    }
    if (step.op == PK_OP_IF && !isnan(values[0])) {
        *index = step.operands[values[0] != 0 ? 1 : 2];
        return 0;
    }
    double folded = pk_apply(step.op, values[0], values[1], values[2]);
    if (!isnan(folded))
        return emit_number(builder, folded, traits, index);
    if (step.op == PK_OP_IF && (steps[step.operands[0]].traits & PK_TRAIT_OF_TARGET))
        step.op = PK_OP_EITHER;
    step.traits = is_of_target ? PK_TRAIT_OF_TARGET : 0;
    return emit(builder, step, index);
}

/* `compiled` has room for the index that each of the expression's steps gets in the set. */
static int compile_steps(const struct compilation *compilation, const struct pmu_expr *expr,
                         uint32_t *compiled)
{
    for (size_t i = 0; i < expr->steps.count; i++) {
        struct pk_step step = expr->steps.items[i];
        for (unsigned operand = 0; operand < pk_operand_count(step.op); operand++)
            step.operands[operand] = compiled[step.operands[operand]];
        if (step.op == PK_OP_NUMBER)
            PK_TRY(emit(compilation->builder, step, &compiled[i]));
        else if (pk_operand_count(step.op))
            PK_TRY(compile_operator(compilation->builder, step, &compiled[i]));
        else
            PK_TRY(compile_name(compilation, step.op, &expr->names.items[step.index], &compiled[i]));
    }
    return 0;
}

static int compile(struct pk_builder *builder, uint32_t instance, enum pmu_text which, uint32_t *step)
{
    const struct compilation compilation = {builder, builder->instances.items[instance].definition,
                                            builder->instances.items[instance].scope,
                                            which == PMU_TEXT_THRESHOLD};
    const struct pk_definition *definition = &builder->definitions.items[compilation.definition];
    const char *text = pmu_entry_text(&definition->entry, which);
    struct pmu_expr *expr;

    int status = pmu_expr_parse(text, text ? strlen(text) : 0, &expr, builder->error);
    if (status) {
        pk_error_prefix(builder->error, "%s: the %s of %s", pmu_entry_source(&definition->entry),
                        compilation.is_threshold ? "threshold" : "expression", definition->name);
        pk_error_place(builder->error, 0, 0);
        return status;
    }
    uint32_t *compiled = calloc(expr->steps.count, sizeof(*compiled));
    status = compiled ? compile_steps(&compilation, expr, compiled) : pk_fail_memory(builder->error);
    if (!status)
        *step = compiled[expr->steps.count - 1];
    free(compiled);
    pmu_expr_free(expr);
    return status;
}

static int fail_cycle(struct pk_builder *builder, uint32_t definition)
{
    char buffer[400];
    struct pk_text names = pk_text_start(buffer, sizeof(buffer));
    bool is_in_cycle = false;

    for (size_t i = 0; i < builder->depth; i++) {
        is_in_cycle |= builder->chain[i] == definition;
        if (is_in_cycle)
            pk_text_printf(&names, "%s -> ", builder->definitions.items[builder->chain[i]].name);
    }
    return pk_fail(builder->error, PMU_ERR_SYNTAX, "metrics refer to each other in a cycle: %s%s", buffer,
                   builder->definitions.items[definition].name);
}

int pk_compile_value(struct pk_builder *builder, uint32_t instance, uint32_t *step)
{
    uint32_t definition = builder->instances.items[instance].definition;

    *step = builder->instances.items[instance].step;
    if (*step != PK_NONE)
        return 0;
    if (builder->instances.items[instance].is_compiling)
        return fail_cycle(builder, definition);
    if (builder->depth == PK_COUNT(builder->chain))
        return pk_fail(builder->error, PMU_ERR_LIMIT, "%s refers to metrics more than %d deep",
                       builder->definitions.items[builder->chain[0]].name, PMU_METRIC_MAX_DEPTH);
    builder->chain[builder->depth++] = definition;
    builder->instances.items[instance].is_compiling = true;
    int status = compile(builder, instance, PMU_TEXT_EXPRESSION, step);
    builder->instances.items[instance].is_compiling = false;
    builder->instances.items[instance].step = *step;
    builder->depth--;
    return status;
}

int pk_compile_threshold(struct pk_builder *builder, uint32_t instance, uint32_t *step)
{
    return compile(builder, instance, PMU_TEXT_THRESHOLD, step);
}
