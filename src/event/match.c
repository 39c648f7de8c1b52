#include "event/match.h"

/* The kernel describes none of its aliases, but many have a legacy event's name or are well known. */
static void describe_alias(struct pmu_machine *machine, struct pmu_match *match)
{
    struct pk_key key = pk_key_of(pk_span_of(match->name));
    for (size_t i = 0; i < machine->common.count; i++) {
        const struct pk_table *table = &machine->common.items[i]->table;
        const struct pk_file_record *record = pk_table_find(table, &key, &(uint32_t){0});
        struct pmu_entry namesake = pk_entry_of_record(table, record);
        if (record && pk_device_is_core(match->device) && !pmu_entry_text(&namesake, PMU_TEXT_PMU) &&
            !(pmu_entry_flags(&namesake) & PMU_ENTRY_METRIC)) {
            match->topic = pmu_entry_text(&namesake, PMU_TEXT_TOPIC);
            match->brief = pmu_entry_text(&namesake, PMU_TEXT_BRIEF);
            return;
        }
    }
    char fact[PK_MAX_NAME];
    match->topic = "kernel";
    if (key.name.length < sizeof fact - sizeof "alias/") {
        stpcpy(stpcpy(fact, "alias/"), match->name);
        match->brief = pmu_machine_fact(machine, fact);
    }
}

struct pmu_match pk_match_of(struct pmu_machine *machine, const struct pmu_entry *entry,
                             struct pmu_device *device)
{
    struct pmu_match match = {
        .entry = *entry,
        .device = device,
        .name = pmu_entry_text(entry, PMU_TEXT_NAME),
        .topic = pmu_entry_text(entry, PMU_TEXT_TOPIC),
        .brief = pmu_entry_text(entry, PMU_TEXT_BRIEF),
    };
    if (pmu_entry_layer(entry) == PMU_LAYER_KERNEL)
        describe_alias(machine, &match);
    if (!match.topic)
        match.topic = pmu_entry_flags(entry) & PMU_ENTRY_METRIC ? "metrics" : "other";
    if (!match.brief)
        match.brief = pmu_entry_text(entry, PMU_TEXT_LONG);
    if (!match.brief)
        match.brief = "";
    return match;
}

/* "uncore_imc" for "uncore_imc_2". NULL when memory runs out. */
static const char *family_of(const char *name, struct pk_arena *arena)
{
    size_t whole = strlen(name), length = whole;
    while (length && pk_is_digit(name[length - 1]))
        length--;
    length -= length && length < whole && name[length - 1] == '_';
    const char *family = length == whole ? name : pk_arena_copy(arena, name, length);
    return !family || pk_is_in_family(name, family) ? family : name;
}

/* A table's "hisi_sccl,l3c" cannot be typed, but "hisi_sccl*l3c*" can. NULL when memory runs out. */
static const char *glob_of(const char *family, struct pk_arena *arena)
{
    char *glob = pk_arena_new(arena, char, strlen(family) + sizeof "*");
    if (glob)
        stpcpy(stpcpy(glob, family), "*");
    for (char *comma = glob; comma && (comma = strchr(comma, ','));)
        *comma = '*';
    return glob;
}

int pk_match_name_pmu(struct pmu_match *match, struct pk_arena *arena, struct pmu_error *error)
{
    const char *own = pmu_entry_text(&match->entry, PMU_TEXT_PMU);
    if (pk_device_is_core(match->device))
        match->pmu = match->device->name;
    else if (match->device && pmu_entry_layer(&match->entry) == PMU_LAYER_KERNEL)
        match->pmu = family_of(match->device->name, arena);
    else if (own && strchr(own, ','))
        match->pmu = glob_of(own, arena);
    else
        match->pmu = own ? own : "";
    return match->pmu ? 0 : pk_fail_memory(error);
}

bool pk_entry_is_common(const struct pmu_entry *entry)
{
    const struct pk_table *table = entry->private_table;
    return table && table->kind == PK_TABLE_COMMON;
}

unsigned pk_search_kinds(unsigned flags)
{
    const unsigned both = PMU_SEARCH_EVENTS | PMU_SEARCH_METRICS;
    return flags & both ? flags & both : both;
}

int pk_each_entry(struct pmu_machine *machine, unsigned flags, const char *name, pmu_entry_visitor *visit,
                  void *context, struct pmu_error *error)
{
    if (pk_search_kinds(flags) & PMU_SEARCH_EVENTS)
        PK_TRY(name ? pmu_machine_find_event(machine, name, visit, context, error)
                    : pmu_machine_each_event(machine, visit, context, error));
    if (pk_search_kinds(flags) & PMU_SEARCH_METRICS)
        PK_TRY(name ? pmu_machine_find_metric(machine, name, visit, context, error)
                    : pmu_machine_each_metric(machine, visit, context, error));
    return 0;
}
