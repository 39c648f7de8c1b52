/* A PMU's events/ folder: the names that its driver offers. */
#include "catalog/terms.h"
#include "machine/machine.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum companion {
    SCALE,
    UNIT,
    PER_PACKAGE,
    SNAPSHOT,
    COMPANIONS
};

static const char suffixes[COMPANIONS][10] = {".scale", ".unit", ".per-pkg", ".snapshot"};

static enum companion companion_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    for (int companion = 0; dot && companion < COMPANIONS; companion++)
        if (strcmp(dot, suffixes[companion]) == 0)
            return (enum companion)companion;
    return COMPANIONS;
}

static int compare_names(const void *left, const void *right)
{
    return pk_compare_names(*(const char *const *)left, *(const char *const *)right);
}

static int compare_key(const void *key, const void *file)
{
    return pk_compare_names(key, ((const struct pk_alias_file *)file)->alias.name);
}

struct pk_alias_file *pk_device_alias(const struct pmu_device *device, struct pk_span name)
{
    char key[NAME_MAX + 1];
    if (name.length > NAME_MAX || !device->alias_count)
        return NULL;
    memcpy(key, name.text, name.length);
    key[name.length] = '\0';
    return bsearch(key, device->aliases, device->alias_count, sizeof *device->aliases, compare_key);
}

static int list_aliases(void *object, struct pmu_error *error)
{
    struct pmu_device *device = object;
    struct pk_names names;
    PK_TRY(pk_device_list_folder(device, "events", &names, error));
    pk_sort(names.items, names.count, sizeof *names.items, compare_names);
    device->aliases = pk_arena_new(&device->machine->arena, struct pk_alias_file, names.count);
    if (!device->aliases)
        return pk_fail_memory(error);
    for (size_t i = 0; i < names.count; i++) {
        if (companion_of(names.items[i]) != COMPANIONS ||
            (i && compare_names(&names.items[i - 1], &names.items[i]) == 0))
            continue;
        struct pk_alias_file *file = &device->aliases[device->alias_count++];
        file->device = device;
        file->alias = (struct pk_alias){
            .name = names.items[i], .pmu = device->name, .is_modelled = device->is_modelled};
    }
    for (size_t i = 0; i < names.count; i++) {
        enum companion companion = companion_of(names.items[i]);
        if (companion == COMPANIONS)
            continue;
        struct pk_span stem = {names.items[i], strlen(names.items[i]) - strlen(suffixes[companion])};
        struct pk_alias_file *file = pk_device_alias(device, stem);
        if (file)
            file->companions |= 1U << companion;
    }
    return 0;
}

int pk_device_list_aliases(struct pmu_device *device, struct pmu_error *error)
{
    return pk_once(device->machine, &device->aliases_listed, list_aliases, device, error);
}

/* Reads "" where the file is missing. */
static int read_part(const struct pk_alias_file *file, const char *suffix, char *text, size_t size,
                     struct pmu_error *error)
{
    char path[sizeof "events/" + NAME_MAX + sizeof *suffixes];
    bool found;
    snprintf(path, sizeof path, "events/%s%s", file->alias.name, suffix);
    PK_TRY(pk_device_read_optional(file->device, path, text, size, &found, error));
    if (!found)
        text[0] = '\0';
    return 0;
}

static int load_companions(struct pk_alias_file *file, struct pmu_error *error)
{
    char texts[COMPANIONS][128] = {{0}}, joined[2 * sizeof *texts + 1];
    for (int companion = 0; companion < COMPANIONS; companion++)
        if (file->companions >> companion & 1)
            PK_TRY(read_part(file, suffixes[companion], texts[companion], sizeof *texts, error));
    file->alias.flags |=
        file->companions >> PER_PACKAGE & 1 && texts[PER_PACKAGE][0] != '0' ? PMU_ENTRY_PER_PACKAGE : 0;
    file->alias.flags |=
        file->companions >> SNAPSHOT & 1 && texts[SNAPSHOT][0] != '0' ? PMU_ENTRY_SNAPSHOT : 0;
    if (!texts[SCALE][0] && !texts[UNIT][0])
        return 0;
    const char *scale = texts[SCALE][0] ? texts[SCALE] : "1", *end;
    pk_strtod(scale, &end);
    if (*end || !(pk_is_digit(*scale) || *scale == '.'))
        return pk_fail(error, PMU_ERR_FORMAT, "its scale '%s' is not a number", scale);
    /* The space keeps a unit such as "64B" or "e" out of the factor. */
    snprintf(joined, sizeof joined, "%s%s%s", scale, texts[UNIT][0] ? " " : "", texts[UNIT]);
    file->alias.scale_unit = pk_arena_strdup(&file->device->machine->arena, joined);
    return file->alias.scale_unit ? 0 : pk_fail_memory(error);
}

static int load_terms(struct pk_alias_file *file, struct pmu_error *error)
{
    struct pk_arena *arena = &file->device->machine->arena;
    char text[PK_SYSFS_TEXT];
    struct pmu_term terms[PK_MAX_TERMS];
    size_t count = 0;
    PK_TRY(read_part(file, "", text, sizeof text, error));
    PK_TRY(pk_parse_terms(text, arena, terms, &count, error));
    if (!count)
        return pk_fail(error, PMU_ERR_FORMAT, "it has no terms");
    struct pmu_term *kept = pk_arena_new(arena, struct pmu_term, count);
    if (!kept)
        return pk_fail_memory(error);
    file->alias.terms = memcpy(kept, terms, count * sizeof *terms);
    file->alias.term_count = count;
    return 0;
}

/* One bad alias must not hide the others, so its fault is kept for whoever encodes it. */
static int load_alias(void *object, struct pmu_error *error)
{
    struct pk_alias_file *file = object;
    struct pmu_machine *machine = file->device->machine;
    struct pmu_error fault;
    int status = load_terms(file, &fault);
    if (status == 0)
        status = load_companions(file, &fault);
    if (status == 0)
        return 0;
    if (status == PMU_ERR_MEMORY ||
        (status == PMU_ERR_SYSTEM && fault.system_error != EFBIG && fault.system_error != EISDIR)) {
        if (error)
            *error = fault;
        return status;
    }
    if (status != PMU_ERR_SYSTEM)
        pk_error_prefix(&fault, "%s" PK_DEVICES_FOLDER "/%s/events/%s", machine->root_name,
                        file->device->name, file->alias.name);
    file->alias.problem = pk_arena_strdup(&machine->arena, fault.message);
    return file->alias.problem ? 0 : pk_fail_memory(error);
}

int pk_alias_entry(struct pk_alias_file *file, struct pmu_entry *entry, struct pmu_error *error)
{
    *entry = pk_entry_of_alias(&file->alias);
    return pk_once(file->device->machine, &file->loaded, load_alias, file, error);
}

static int index_aliases(void *object, struct pmu_error *error)
{
    struct pmu_machine *machine = object;
    pk_index_free(&machine->alias_index);
    machine->aliases.count = 0;
    for (size_t i = 0; i < machine->devices.count; i++) {
        struct pmu_device *device = machine->devices.items[i];
        PK_TRY(pk_device_list_aliases(device, error));
        for (size_t alias = 0; alias < device->alias_count; alias++) {
            struct pk_alias_file *file = &device->aliases[alias];
            if (!pk_index_add(&machine->alias_index, pk_hash_name(pk_span_of(file->alias.name)),
                              machine->aliases.count) ||
                !pk_push(&machine->aliases, file))
                return pk_fail_memory(error);
        }
    }
    return 0;
}

int pk_index_aliases(struct pmu_machine *machine, struct pmu_error *error)
{
    return pk_once(machine, &machine->aliases_indexed, index_aliases, machine, error);
}
