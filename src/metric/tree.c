/*
 * Top-down trees. A metric's children are the group NAME_group, as in Intel's and AMD's files, or those that
 * the facts topdown/parts/NAME and topdown/shares/NAME list.
 */
#include "metric/set.h"

/* Where a vendor gives no threshold, a node is marked above this share of the root. */
static const struct {
    double share;
    const char *text;
} default_limits[] = {{0.2, "more than 20% of the whole"},
                      {0.1, "more than 10% of the whole, under a marked parent"}};

struct tree {
    struct pk_builder *builder;
    struct pmu_device *core;
    size_t root;
};

/* Where a node is added. */
struct place {
    size_t parent;
    bool is_of_parent; /* its value is a fraction of the parent's */
    bool is_useful;    /* it is work done, of which there cannot be too much */
};

static int add_children(const struct tree *tree, struct place place);

const char *pk_core_fact(const struct pk_builder *builder, struct pmu_device *core, const char *key)
{
    return core ? pmu_device_fact(core, key) : pmu_machine_fact(builder->set->machine, key);
}

static struct pk_row *row_at(const struct tree *tree, size_t index)
{
    return &tree->builder->set->rows.items[index];
}

static bool is_useful(const struct tree *tree, const char *name)
{
    const char *useful = pk_core_fact(tree->builder, tree->core, "topdown/useful");
    struct pk_span word;

    while (pk_next_word(&useful, &word))
        if (pk_span_is(word, name))
            return true;
    return false;
}

/* Leaves the rows as they are if the metric is for another kind of core, or in the tree already. */
static int add_metric(const struct tree *tree, uint32_t definition)
{
    struct pk_builder *builder = tree->builder;
    uint32_t instance;

    if (definition == PK_NONE ||
        pk_find_definition(builder, pk_span_of(builder->definitions.items[definition].name), tree->core) !=
            definition)
        return 0;
    PK_TRY(pk_find_instance(builder, definition, (struct pk_scope){tree->core, 0}, &instance));
    if (builder->instances.items[instance].is_in_tree)
        return 0;
    builder->instances.items[instance].is_in_tree = true;
    return pk_add_row(builder, instance);
}

static void attach(const struct tree *tree, size_t index, size_t parent, enum pmu_metric_kind kind)
{
    struct pmu_metric *metric = &row_at(tree, index)->metric;

    metric->kind = kind;
    metric->parent = parent;
    metric->level = row_at(tree, parent)->metric.level + 1;
    metric->pmu = row_at(tree, parent)->metric.pmu;
}

static int add_node(const struct tree *tree, uint32_t definition, struct place place)
{
    size_t index = tree->builder->set->rows.count;

    PK_TRY(add_metric(tree, definition));
    if (tree->builder->set->rows.count == index)
        return 0;
    attach(tree, index, place.parent, PMU_METRIC_NODE);
    struct pk_row *row = row_at(tree, index);
    row->is_of_parent = place.is_of_parent;
    if (row->is_of_parent || row_at(tree, tree->root)->formula == PK_NONE)
        row->to_share = row->metric.unit[0] == '%' || pk_starts_with(row->metric.unit, "percent") ? 0.01 : 1;
    place.is_useful |= is_useful(tree, row->metric.name);
    row->metric.is_useful = place.is_useful;
    if (row->threshold == PK_NONE && !place.is_useful) {
        row->share_limit = default_limits[row->metric.level > 1].share;
        row->metric.threshold = default_limits[row->metric.level > 1].text;
    }
    return add_children(tree, (struct place){.parent = index, .is_useful = place.is_useful});
}

static int add_group(const struct tree *tree, struct pk_span group, struct place place)
{
    struct pk_builder *builder = tree->builder;
    uint32_t first;

    PK_TRY(pk_find_group(builder, group, &first));
    /* A group is in the order of its names, but "other" belongs at the end. */
    for (int wants_others = 0; wants_others <= 1; wants_others++) {
        for (uint32_t member = first; member != PK_NONE; member = builder->members.items[member].next) {
            uint32_t definition = builder->members.items[member].definition;
            if ((strstr(builder->definitions.items[definition].name, "other_") != NULL) == wants_others)
                PK_TRY(add_node(tree, definition, place));
        }
    }
    return 0;
}

static int add_listed(const struct tree *tree, const char *kind, struct place place)
{
    char key[256];
    struct pk_text text = pk_text_start(key, sizeof(key));
    struct pk_span name;

    pk_text_printf(&text, "topdown/%s/%s", kind, row_at(tree, place.parent)->metric.name);
    for (char *c = key; *c; c++)
        *c = pk_lower(*c);
    for (const char *names = pk_core_fact(tree->builder, tree->core, key); pk_next_word(&names, &name);)
        PK_TRY(add_node(tree, pk_find_definition(tree->builder, name, tree->core), place));
    return 0;
}

static int add_remainder(const struct tree *tree, size_t parent)
{
    struct pmu_metrics *set = tree->builder->set;
    struct pk_row row = pk_blank_row();

    if (set->rows.count == parent + 1)
        return 0;
    row.metric.name = pk_set_text(set, "%s.unexplained", row_at(tree, parent)->metric.name);
    row.metric.label = "(unexplained)";
    row.metric.unit = row_at(tree, tree->root)->metric.unit;
    row.metric.description = "The parent less its other children. It is negative where they overlap, or "
                             "were counted at different times";
    if (!row.metric.name || !pk_push(&set->rows, row))
        return pk_fail_memory(tree->builder->error);
    attach(tree, set->rows.count - 1, parent, PMU_METRIC_REMAINDER);
    return 0;
}

static int add_children(const struct tree *tree, struct place place)
{
    const struct pmu_metric *parent = &row_at(tree, place.parent)->metric;

    if (parent->level >= tree->builder->options.topdown || parent->level >= PMU_TOPDOWN_ALL)
        return 0;
    const char *group = pk_set_text(tree->builder->set, "%s_group", parent->name);
    if (!group)
        return pk_fail_memory(tree->builder->error);
    PK_TRY(add_group(tree, pk_span_of(group), place));
    PK_TRY(add_listed(tree, "parts", place));
    place.is_of_parent = true;
    PK_TRY(add_listed(tree, "shares", place));
    return add_remainder(tree, place.parent);
}

/* A tree whose nodes are fractions of all cycles or slots. Its top level is the first group that exists. */
static int add_tree_of_fractions(const struct tree *tree)
{
    struct pmu_metrics *set = tree->builder->set;
    const char *groups = pk_core_fact(tree->builder, tree->core, "topdown/groups");
    struct pk_row whole = pk_blank_row();
    struct pk_span group;

    whole.metric.name = whole.metric.label = "total";
    whole.metric.unit = "%";
    whole.metric.description = "All that the pipeline could have done while it ran";
    whole.metric.kind = PMU_METRIC_ROOT;
    whole.metric.pmu = tree->core ? pmu_device_name(tree->core) : "";
    if (!pk_push(&set->rows, whole))
        return pk_fail_memory(tree->builder->error);
    while (set->rows.count == tree->root + 1 && pk_next_word(&groups, &group))
        PK_TRY(add_group(tree, group, (struct place){.parent = tree->root}));
    PK_TRY(add_remainder(tree, tree->root));
    if (set->rows.count == tree->root + 1)
        set->rows.count--;
    return 0;
}

int pk_add_tree(struct pk_builder *builder, struct pmu_device *core)
{
    const struct tree tree = {builder, core, builder->set->rows.count};
    const char *root = pk_core_fact(builder, core, "topdown/root");

    if (root)
        PK_TRY(add_metric(&tree, pk_find_definition(builder, pk_span_of(root), core)));
    if (builder->set->rows.count == tree.root)
        return add_tree_of_fractions(&tree);
    row_at(&tree, tree.root)->metric.kind = PMU_METRIC_ROOT;
    return add_children(&tree, (struct place){.parent = tree.root});
}
