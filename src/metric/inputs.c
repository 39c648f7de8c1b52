/* The events that a set reads: from names in expressions to distinct events that encode. */
#include "metric/set.h"

#include <stdarg.h>
#include <stdio.h>

const char *pk_set_text(struct pmu_metrics *set, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length < 0 ? NULL : pk_arena_new(&set->arena, char, (size_t)length + 1);
    if (!text)
        return NULL;
    va_start(arguments, format);
    (void)vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

int pk_find_reference(struct pk_builder *builder, const char *name, struct pmu_device *core,
                      uint32_t *reference)
{
    struct pmu_metrics *set = builder->set;
    uint32_t hash = pk_hash_name(pk_span_of(name));

    /* Not in any case: the modifiers h and H differ. */
    PK_FOR_EACH_MATCH(i, &builder->reference_index, hash) {
        *reference = (uint32_t)i;
        if (set->references.items[i].core == core && strcmp(set->references.items[i].name, name) == 0)
            return 0;
    }
    *reference = (uint32_t)set->references.count;
    struct pk_reference added = {pk_arena_strdup(&set->arena, name), core, PK_NONE, false};
    if (!added.name || !pk_push(&set->references, added) ||
        !pk_index_add(&builder->reference_index, hash, *reference))
        return pk_fail_memory(builder->error);
    return 0;
}

static const char *time_event(const char *name)
{
    static const char *const times[] = {"duration_time", "user_time", "system_time"};

    for (size_t i = 0; i < PK_COUNT(times); i++)
        if (pk_compare_names(name, times[i]) == 0)
            return times[i];
    return NULL;
}

/* An event that does not encode is an unavailable input, and no failure. */
static int encode(struct pk_builder *builder, const char *spec, struct pk_input *input)
{
    struct pmu_metrics *set = builder->set;

    *input = (struct pk_input){.event.spec = spec};
    int status = pk_identify(builder->scratch, spec, &set->arena, &input->identity, builder->error);
    if (status == 0 || status == PMU_ERR_MEMORY)
        return status;
    input->identity.count = 0;
    input->event.unavailable = strstr(builder->error->message, spec)
                                   ? pk_arena_strdup(&set->arena, builder->error->message)
                                   : pk_set_text(set, "%s: %s", spec, builder->error->message);
    return input->event.unavailable ? 0 : pk_fail_memory(builder->error);
}

/* Whether the name is PMU/…/, as against EVENT/TERMS/. */
static bool names_its_pmu(const char *name, struct pmu_device *device)
{
    char head[128];
    size_t length = strcspn(name, "/");

    if (!name[length] || length >= sizeof(head) || !device)
        return false;
    memcpy(head, name, length);
    head[length] = '\0';
    return pmu_device_matches(device, head);
}

/* NAME:MODIFIERS or NAME/TERMS/MODIFIERS, on one core PMU. */
static const char *spell_on_core(struct pmu_metrics *set, const char *name, const struct pmu_device *core)
{
    int length = (int)strcspn(name, ":/");
    const char *rest = name + length + (name[length] != '\0');
    const char *joint = name[length] != '/' ? "/" : rest[0] == '/' ? "" : ",";

    return pk_set_text(set, "%s/%.*s%s%s", pmu_device_name(core), length, name, joint, rest);
}

int pk_probe_reference(struct pk_builder *builder, uint32_t index, struct pk_input *input)
{
    struct pk_reference *reference = &builder->set->references.items[index];
    const char *time = time_event(reference->name);

    if (time) {
        *input = (struct pk_input){.event = {.spec = time, .is_time = true}};
        return 0;
    }
    PK_TRY(encode(builder, reference->name, input));
    if (!reference->core || !input->identity.on_core ||
        names_its_pmu(reference->name, input->identity.parts[0].device))
        return 0;
    reference->depends_on_core = true;
    const char *spec = spell_on_core(builder->set, reference->name, reference->core);
    return spec ? encode(builder, spec, input) : pk_fail_memory(builder->error);
}

static bool same_input(const struct pk_input *left, const struct pk_input *right)
{
    return left->identity.count ? pk_same_identity(&left->identity, &right->identity)
                                : strcmp(left->event.spec, right->event.spec) == 0;
}

int pk_resolve_reference(struct pk_builder *builder, uint32_t index)
{
    struct pmu_metrics *set = builder->set;
    struct pk_reference *reference = &set->references.items[index];
    struct pk_input input;

    if (reference->input != PK_NONE)
        return 0;
    PK_TRY(pk_probe_reference(builder, index, &input));
    uint32_t hash = input.identity.count ? pk_part_hash(input.identity.parts)
                                         : pk_hash_name(pk_span_of(input.event.spec));
    PK_FOR_EACH_MATCH(i, &builder->input_index, hash) {
        if (same_input(&set->inputs.items[i], &input)) {
            reference->input = (uint32_t)i;
            return 0;
        }
    }
    if (!pk_push(&set->inputs, input) || !pk_index_add(&builder->input_index, hash, set->inputs.count - 1))
        return pk_fail_memory(builder->error);
    reference->input = (uint32_t)set->inputs.count - 1;
    return 0;
}

static int name_reference(struct pk_builder *builder, struct pk_span name, uint32_t *reference)
{
    const char *copy = pk_arena_copy(&builder->set->arena, name.text, name.length);

    return copy ? pk_find_reference(builder, copy, NULL, reference) : pk_fail_memory(builder->error);
}

int pk_add_clock(struct pk_builder *builder)
{
    struct pmu_metrics *set = builder->set;
    const char *clock = pmu_machine_fact(set->machine, "metric/clock");
    const char *shared = pmu_machine_fact(set->machine, "metric/every_group");
    bool is_needed = false;
    struct pk_span name;
    uint32_t reference;

    while (pk_next_word(&shared, &name)) {
        PK_TRY(name_reference(builder, name, &reference));
        uint32_t input = set->references.items[reference].input;
        if (input != PK_NONE && !set->inputs.items[input].event.unavailable)
            set->inputs.items[input].event.in_every_group = is_needed = true;
    }
    if (!is_needed || !clock)
        return 0;
    PK_TRY(pk_find_reference(builder, clock, NULL, &reference));
    PK_TRY(pk_resolve_reference(builder, reference));
    set->clock = set->references.items[reference].input;
    set->inputs.items[set->clock].event.in_every_group = !set->inputs.items[set->clock].event.unavailable;
    return 0;
}
