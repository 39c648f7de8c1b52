/*
 * Inside a set of metrics. Definitions are compiled to one graph of steps, in which constants are folded and
 * a metric that others refer to stands once. A formula lists the steps that one value needs.
 */
#ifndef PK_METRIC_SET_H
#define PK_METRIC_SET_H

#include "base/index.h"
#include "metric/expr.h"
#include "metric/identity.h"

#define PK_NONE UINT32_MAX

/* An event that formulas read. */
struct pk_input {
    struct pmu_metric_event event;
    struct pk_identity identity;
    uint32_t mark; /* for walks while the set is built */
};

/* One spelling of an event, which is encoded only once a branch that is taken reads it. */
struct pk_reference {
    const char *name;
    struct pmu_device *core;
    uint32_t input;       /* or PK_NONE */
    bool depends_on_core; /* it means another event on each kind of core */
};

struct pk_formula {
    uint32_t *steps; /* in the order of evaluation; the last gives the value */
    size_t step_count;
    size_t *inputs;
    size_t input_count;
    const char *unavailable;
    bool is_estimate, depends_on_core;
};

struct pk_row {
    struct pmu_metric metric;
    uint32_t formula, threshold; /* formulas, or PK_NONE */
    double scale;
    double to_share;    /* turns the scaled value into a fraction; 0 where the root's value does */
    double share_limit; /* stands in for a threshold, if not 0 */
    bool is_of_parent;  /* a fraction of its parent, not of the root */
};

struct pmu_metrics {
    struct pmu_machine *machine;
    struct pk_arena arena;
    PK_VECTOR(struct pk_step) steps;
    PK_VECTOR(const char *) reasons;
    PK_VECTOR(struct pk_reference) references;
    PK_VECTOR(struct pk_input) inputs;
    PK_VECTOR(struct pk_formula) formulas; /* each after those that it reads */
    PK_VECTOR(struct pk_row) rows;
    uint32_t clock; /* the input that counts are normalised by, or PK_NONE */
};

/* ---- While a set is built ---- */

struct pk_definition {
    struct pmu_entry entry;
    const char *name;
    struct pmu_device *core; /* its kind of core, on a machine with several; NULL for any */
    uint32_t first_instance;
};

/* What a definition's names mean in one use of it. */
struct pk_scope {
    struct pmu_device *core;
    unsigned parameter; /* what "?" stands for */
};

/* A definition in a scope. */
struct pk_instance {
    struct pk_scope scope;
    uint32_t definition, next;
    uint32_t step, formula; /* PK_NONE until they are made */
    bool is_compiling, is_listed, is_in_tree;
};

/* A group of metrics, as a list of members. */
struct pk_group {
    struct pk_span name;
    uint32_t first, last;
};

struct pk_member {
    uint32_t definition, next;
};

struct pk_builder {
    struct pmu_metrics *set;
    struct pmu_metrics_options options;
    struct pmu_error *error; /* never NULL */
    struct pmu_events *scratch;
    struct pmu_device *const *cores; /* a single NULL unless the machine has several kinds */
    size_t core_count;

    PK_VECTOR(struct pk_definition) definitions;
    PK_VECTOR(struct pk_instance) instances;
    PK_VECTOR(struct pk_group) groups;
    PK_VECTOR(struct pk_member) members;
    struct pk_index definition_index, group_index, reference_index, input_index;
    bool has_indexed_groups;

    uint32_t chain[PMU_METRIC_MAX_DEPTH + 1]; /* the definitions that are being compiled */
    size_t depth;

    PK_VECTOR(uint32_t) marks; /* by step */
    PK_VECTOR(uint32_t) walk;
    PK_VECTOR(size_t) found;
    uint32_t mark;
    size_t total_steps;
};

/* ---- definitions.c ---- */

int pk_load_definitions(struct pk_builder *builder);

/* The definition that a name means on a kind of core, or PK_NONE. */
uint32_t pk_find_definition(const struct pk_builder *builder, struct pk_span name,
                            const struct pmu_device *core);

/* The first member of a group, as an index into `members`, or PK_NONE. */
int pk_find_group(struct pk_builder *builder, struct pk_span name, uint32_t *member);

int pk_find_instance(struct pk_builder *builder, uint32_t definition, struct pk_scope scope,
                     uint32_t *instance);

/* ---- literals.c ---- */

/* The caller's setting of that name, or NaN. */
double pk_setting(const struct pk_builder *builder, const char *name);

/* Fails for a setting that nothing can read: a misspelt one would leave the default in force unseen. */
int pk_check_settings(const struct pk_builder *builder);

/* NaN where it is not known. */
int pk_literal(const struct pk_builder *builder, const char *name, struct pmu_device *core, double *value);

/* Whether it tells how the counts were taken, and not what the machine is like. */
bool pk_is_target_literal(const char *name);

/* Whether a name without '#' is a literal too, as perf's tool events are. */
bool pk_is_bare_literal(const char *name);

/* How many values "?" takes in a definition: 0 if it has none. */
unsigned pk_parameter_count(const struct pk_builder *builder, const struct pk_definition *definition);

/* ---- inputs.c ---- */

/* printf into the set's arena. NULL when memory runs out. */
const char *pk_set_text(struct pmu_metrics *set, const char *format, ...) PK_PRINTF(2, 3);

int pk_find_reference(struct pk_builder *builder, const char *name, struct pmu_device *core,
                      uint32_t *reference);

/* Gives the reference its input. */
int pk_resolve_reference(struct pk_builder *builder, uint32_t index);

/* What the reference would be as an input, without making it one. */
int pk_probe_reference(struct pk_builder *builder, uint32_t index, struct pk_input *input);

/* Marks the events that belong in every group, and adds the clock. */
int pk_add_clock(struct pk_builder *builder);

/* ---- compile.c ---- */

enum pk_trait {
    PK_TRAIT_ESTIMATE = 1 << 0,
    PK_TRAIT_OF_TARGET = 1 << 1,   /* unknown, but only for want of a literal such as #core_wide */
    PK_TRAIT_UNCOUNTABLE = 1 << 2, /* unknown, so that there is no point in counting for it */
};

/* The instance's step, which is then also in `instances`. */
int pk_compile_value(struct pk_builder *builder, uint32_t instance, uint32_t *step);
int pk_compile_threshold(struct pk_builder *builder, uint32_t instance, uint32_t *step);

/* ---- formula.c ---- */

int pk_instance_formula(struct pk_builder *builder, uint32_t instance, uint32_t *formula);

/* Appends the instance as a row, a plain one until the caller changes it. */
int pk_add_row(struct pk_builder *builder, uint32_t instance);

/* A row with no formula and every text empty. */
struct pk_row pk_blank_row(void);

/* ---- tree.c ---- */

/* Appends the top-down tree of one kind of core, if it has one. */
int pk_add_tree(struct pk_builder *builder, struct pmu_device *core);

/* A fact of that kind of core, or of the machine if `core` is NULL. */
const char *pk_core_fact(const struct pk_builder *builder, struct pmu_device *core, const char *key);

#endif
