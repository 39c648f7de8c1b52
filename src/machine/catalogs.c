/* The layers of catalogs. */
#include "catalog/built_in.h"
#include "machine/machine.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int pk_open_built_in(struct pmu_machine *machine, struct pmu_error *error)
{
    struct pk_catalog *catalog = &machine->built_in;
    PK_TRY(pk_catalog_use(catalog, pk_built_in_catalog, pk_built_in_catalog_size, "built-in",
                          PMU_LAYER_BUILT_IN, error));
    const struct pk_key probe = pk_key_of(pk_span_of("task-clock"));
    for (uint32_t i = 0; i < pk_catalog_count(catalog, PK_SECTION_TABLES); i++) {
        if (pk_catalog_table_kind(catalog, i) != PK_TABLE_COMMON)
            continue;
        PK_TRY(pk_catalog_table(catalog, i, &machine->software_table, error));
        if (pk_table_find(&machine->software_table, &probe, &(uint32_t){0}))
            return 0;
    }
    return pk_fail(error, PMU_ERR_FORMAT, "the built-in catalog has no software events");
}

static int add_catalog(struct pmu_machine *machine, struct pk_catalog **catalog, struct pmu_error *error)
{
    *catalog = pk_arena_new(&machine->arena, struct pk_catalog, 1);
    return *catalog && pk_push(&machine->catalogs, *catalog) ? 0 : pk_fail_memory(error);
}

static int add_file(struct pmu_machine *machine, const char *path, enum pmu_layer layer,
                    struct pmu_error *error)
{
    struct pk_catalog *catalog;
    PK_TRY(add_catalog(machine, &catalog, error));
    path = pk_arena_strdup(&machine->arena, path);
    return path ? pk_catalog_map(catalog, path, layer, error) : pk_fail_memory(error);
}

static int list_added(struct pmu_machine *machine, const char *folder, struct pk_names *names,
                      struct pmu_error *error)
{
    /* A folder that cannot even be reached, such as another user's home after su, holds nothing of ours. */
    *names = (struct pk_names){0};
    if (!folder || access(folder, F_OK) != 0)
        return 0;
    return pk_list_optional_folder(AT_FDCWD, folder, &machine->arena, names, error);
}

/* In file-name order over both folders. Of two files with one name, the caller's comes first. */
static int add_added(struct pmu_machine *machine, struct pmu_error *error)
{
    const char *folders[] = {machine->options.catalog_folder, PK_ADDED_CATALOGS};
    struct pk_names names[PK_COUNT(folders)];
    for (size_t i = 0; i < PK_COUNT(folders); i++)
        PK_TRY(list_added(machine, folders[i], &names[i], error));
    while (names[0].count || names[1].count) {
        size_t next = !names[0].count || (names[1].count && strcmp(names[1].items[0], names[0].items[0]) < 0);
        const char *name = *names[next].items++;
        names[next].count--;
        char path[PATH_MAX + NAME_MAX + 1];
        snprintf(path, sizeof path, "%s/%s", folders[next], name);
        if (pk_ends_with(name, ".cat"))
            PK_TRY(add_file(machine, path, PMU_LAYER_ADDED, error));
    }
    return 0;
}

static int add_installed(struct pmu_machine *machine, struct pmu_error *error)
{
    PK_TRY(add_added(machine, error));
    const char *vendor = machine->options.vendor_catalog;
    if (!vendor && access(PK_VENDOR_CATALOG, F_OK) == 0)
        vendor = PK_VENDOR_CATALOG;
    return vendor ? add_file(machine, vendor, PMU_LAYER_VENDOR, error) : 0;
}

static int add_own(struct pmu_machine *machine, struct pmu_error *error)
{
    const struct pmu_machine_options *options = &machine->options;
    if (options->embedded) {
        struct pk_catalog *catalog;
        PK_TRY(add_catalog(machine, &catalog, error));
        PK_TRY(pk_catalog_use(catalog, options->embedded, options->embedded_size, "embedded", PMU_LAYER_ADDED,
                              error));
    }
    if (!options->catalog)
        PK_TRY(add_installed(machine, error));
    else if (strcmp(options->catalog, "none") != 0)
        PK_TRY(add_file(machine, options->catalog, PMU_LAYER_ADDED, error));
    return pk_push(&machine->catalogs, &machine->built_in) ? 0 : pk_fail_memory(error);
}

static int add_parents(struct pmu_machine *machine, struct pmu_error *error)
{
    PK_TRY(pk_open_catalogs(machine->parent, error));
    for (size_t i = 0; i < machine->parent->catalogs.count; i++)
        if (!pk_push(&machine->catalogs, machine->parent->catalogs.items[i]))
            return pk_fail_memory(error);
    return 0;
}

static int load_catalogs(void *object, struct pmu_error *error)
{
    struct pmu_machine *machine = object;
    int status = machine->parent ? add_parents(machine, error) : add_own(machine, error);
    if (status != 0)
        pk_close_catalogs(machine);
    return status;
}

int pk_open_catalogs(struct pmu_machine *machine, struct pmu_error *error)
{
    return pk_once(machine, &machine->catalogs_opened, load_catalogs, machine, error);
}

void pk_hint_at_missing_catalog(const struct pmu_machine *machine, struct pmu_error *error)
{
    while (machine->parent)
        machine = machine->parent;
    if (!machine->options.catalog && machine->catalogs.count == 1)
        pk_error_hint(error, "there is no vendor catalog at " PK_VENDOR_CATALOG "; install pmukit's data, or "
                             "name the file with --catalog or pmu_machine_options.vendor_catalog");
}

void pk_close_catalogs(struct pmu_machine *machine)
{
    for (size_t i = 0; !machine->parent && i < machine->catalogs.count; i++)
        if (machine->catalogs.items[i]->mapping)
            pk_catalog_close(machine->catalogs.items[i]);
    free(machine->catalogs.items);
    memset(&machine->catalogs, 0, sizeof machine->catalogs);
}
