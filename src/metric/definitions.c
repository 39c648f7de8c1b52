/* The machine's metrics, by name and by group. */
#include "metric/set.h"

/* The kind of core that a metric is for. Returns false if it is for one that the machine lacks. */
static bool find_core(const struct pk_builder *builder, const struct pmu_entry *entry,
                      struct pmu_device **core)
{
    const char *pmu = pmu_entry_text(entry, PMU_TEXT_PMU);

    if (!builder->cores[0])
        *core = NULL;
    if (!builder->cores[0] || !pmu)
        return true;
    for (size_t i = 0; i < builder->core_count; i++)
        if (strcmp(pmu_device_name(builder->cores[i]), pmu) == 0)
            *core = builder->cores[i];
    return *core || !pk_starts_with(pmu, "cpu_");
}

static int add_definition(const struct pmu_entry *entry, struct pmu_device *core, void *context)
{
    struct pk_builder *builder = context;
    const char *name = pmu_entry_text(entry, PMU_TEXT_NAME);

    if (!find_core(builder, entry, &core))
        return 0;
    uint32_t earlier = pk_find_definition(builder, pk_span_of(name), core);
    if (earlier != PK_NONE && builder->definitions.items[earlier].core == core)
        return 0;
    if (!pk_index_add(&builder->definition_index, pk_hash_name(pk_span_of(name)),
                      builder->definitions.count) ||
        !pk_push(&builder->definitions, (struct pk_definition){*entry, name, core, PK_NONE}))
        return pk_fail_memory(builder->error);
    return 0;
}

int pk_load_definitions(struct pk_builder *builder)
{
    static struct pmu_device *const any_core[] = {NULL};
    struct pmu_machine *machine = builder->set->machine;

    PK_TRY(pmu_machine_core_devices(machine, &builder->cores, &builder->core_count, builder->error));
    /* A hybrid CPU's metrics name their kind of core, even if the other kind is switched off. */
    bool is_hybrid = builder->core_count > 1 ||
                     (builder->core_count == 1 && pk_starts_with(pmu_device_name(builder->cores[0]), "cpu_"));
    if (!is_hybrid) {
        builder->cores = any_core;
        builder->core_count = 1;
    }
    return pmu_machine_each_metric(machine, add_definition, builder, builder->error);
}

uint32_t pk_find_definition(const struct pk_builder *builder, struct pk_span name,
                            const struct pmu_device *core)
{
    uint32_t found = PK_NONE;

    PK_FOR_EACH_MATCH(i, &builder->definition_index, pk_hash_name(name)) {
        const struct pk_definition *definition = &builder->definitions.items[i];
        /* The earliest is from the catalog that ranks first. */
        if ((!definition->core || definition->core == core) && i < found &&
            pk_span_is(name, definition->name))
            found = (uint32_t)i;
    }
    return found;
}

static struct pk_group *indexed_group(const struct pk_builder *builder, struct pk_span name)
{
    PK_FOR_EACH_MATCH(i, &builder->group_index, pk_hash_name(name))
        if (pk_spans_match(builder->groups.items[i].name, name))
            return &builder->groups.items[i];
    return NULL;
}

static bool add_member(struct pk_builder *builder, struct pk_span name, uint32_t definition)
{
    struct pk_group *group = indexed_group(builder, name);
    uint32_t member = (uint32_t)builder->members.count;

    if (!pk_push(&builder->members, (struct pk_member){definition, PK_NONE}))
        return false;
    if (!group)
        return pk_push(&builder->groups, (struct pk_group){name, member, member}) &&
               pk_index_add(&builder->group_index, pk_hash_name(name), builder->groups.count - 1);
    builder->members.items[group->last].next = member;
    group->last = member;
    return true;
}

static int index_groups(struct pk_builder *builder)
{
    for (uint32_t i = 0; i < builder->definitions.count; i++) {
        const char *groups = pmu_entry_text(&builder->definitions.items[i].entry, PMU_TEXT_GROUPS);
        struct pk_span rest = pk_span_of(groups ? groups : ""), name;
        while (pk_span_split(&rest, ';', &name))
            if (pk_span_trim(name).length && !add_member(builder, pk_span_trim(name), i))
                return pk_fail_memory(builder->error);
    }
    return 0;
}

int pk_find_group(struct pk_builder *builder, struct pk_span name, uint32_t *member)
{
    if (!builder->has_indexed_groups)
        PK_TRY(index_groups(builder));
    builder->has_indexed_groups = true;
    const struct pk_group *group = indexed_group(builder, name);
    *member = group ? group->first : PK_NONE;
    return 0;
}

int pk_find_instance(struct pk_builder *builder, uint32_t definition, struct pk_scope scope,
                     uint32_t *instance)
{
    uint32_t *first = &builder->definitions.items[definition].first_instance;

    for (*instance = *first; *instance != PK_NONE; *instance = builder->instances.items[*instance].next) {
        const struct pk_scope *known = &builder->instances.items[*instance].scope;
        if (known->core == scope.core && known->parameter == scope.parameter)
            return 0;
    }
    struct pk_instance added = {
        .scope = scope, .definition = definition, .next = *first, .step = PK_NONE, .formula = PK_NONE};
    if (!pk_push(&builder->instances, added))
        return pk_fail_memory(builder->error);
    *instance = *first = (uint32_t)builder->instances.count - 1;
    return 0;
}
