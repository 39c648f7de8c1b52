#include "machine/machine.h"

#include <stdlib.h>
#include <unistd.h>

int pk_load_locked(struct pmu_machine *machine, atomic_bool *done, pk_loader *load, void *object,
                   struct pmu_error *error)
{
    pthread_mutex_lock(&machine->lock);
    int status = atomic_load_explicit(done, memory_order_relaxed) ? 0 : load(object, error);
    if (status == 0)
        atomic_store_explicit(done, true, memory_order_release);
    pthread_mutex_unlock(&machine->lock);
    return status;
}

int pk_load_machine(void *object, struct pmu_error *error)
{
    struct pmu_machine *machine = object;
    PK_TRY(pk_open_catalogs(machine, error));
    PK_TRY(pk_discover_devices(machine, error));
    PK_TRY(pk_bind_tables(machine, error));
    return pk_add_modelled_devices(machine, error);
}

static struct pmu_machine *new_machine(void)
{
    struct pmu_machine *machine = calloc(1, sizeof *machine);
    if (!machine)
        return NULL;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&machine->lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
    machine->root = -1;
    machine->root_name = "";
    pk_init_fixed_devices(machine);
    return machine;
}

/* The catalogs are opened later, when the caller's strings may be gone. */
static int keep_options(struct pmu_machine *machine, const struct pmu_machine_options *options,
                        struct pmu_error *error)
{
    struct pmu_machine_options *kept = &machine->options;
    PK_TRY(pk_copy_options(kept, sizeof *kept, options, error));
    const char **texts[] = {&kept->snapshot, &kept->cpu, &kept->catalog, &kept->catalog_folder,
                            &kept->vendor_catalog};
    for (size_t i = 0; i < PK_COUNT(texts); i++)
        if (*texts[i] && !(*texts[i] = pk_arena_strdup(&machine->arena, *texts[i])))
            return pk_fail_memory(error);
    return 0;
}

static int open_root(struct pmu_machine *machine, struct pmu_error *error)
{
    const char *snapshot = machine->options.snapshot, *path = snapshot ? snapshot : "/";
    machine->kind = snapshot ? PMU_MACHINE_SNAPSHOT : PMU_MACHINE_LIVE;
    machine->root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (machine->root < 0)
        return pk_fail_errno(error, "%s", path);
    size_t length = strlen(path);
    char *name = pk_arena_new(&machine->arena, char, length + 2);
    if (!name)
        return pk_fail_memory(error);
    machine->root_name = memcpy(name, path, length + 1);
    if (!pk_ends_with(name, "/"))
        name[length] = '/';
    if (snapshot && faccessat(machine->root, PK_DEVICES_FOLDER, F_OK, 0) != 0) {
        pk_error_set(error, PMU_ERR_FORMAT, "%s is not a snapshot: it has no %s", path, PK_DEVICES_FOLDER);
        pk_error_hint(error, "`pmu snapshot DIR` makes one");
        return PMU_ERR_FORMAT;
    }
    return 0;
}

static int start(struct pmu_machine *machine, const struct pmu_machine_options *options,
                 struct pmu_error *error)
{
    PK_TRY(keep_options(machine, options, error));
    options = &machine->options;
    if (options->snapshot && options->cpu)
        return pk_fail(error, PMU_ERR_ARGUMENT, "a machine is a snapshot or a model, not both");
    PK_TRY(pk_open_built_in(machine, error));
    if (options->catalog || options->embedded || options->cpu)
        PK_TRY(pk_open_catalogs(machine, error));
    if (!options->cpu)
        return open_root(machine, error);
    machine->kind = PMU_MACHINE_MODEL;
    machine->id_found = true;
    return pk_resolve_cpu(machine, options->cpu, machine->cpu_id, error);
}

static int open_machine(struct pmu_machine *parent, const struct pmu_machine_options *options,
                        struct pmu_machine **machine, struct pmu_error *error)
{
    *machine = new_machine();
    if (!*machine)
        return pk_fail_memory(error);
    (*machine)->parent = parent;
    int status = start(*machine, options, error);
    if (status != 0) {
        pmu_machine_close(*machine);
        *machine = NULL;
    }
    return status;
}

int pmu_machine_open(const struct pmu_machine_options *options, struct pmu_machine **machine,
                     struct pmu_error *error)
{
    return open_machine(NULL, options, machine, error);
}

int pmu_machine_open_model(struct pmu_machine *parent, const char *cpu, struct pmu_machine **machine,
                           struct pmu_error *error)
{
    const struct pmu_machine_options options = {.size = sizeof options, .cpu = cpu ? cpu : ""};
    return open_machine(parent, &options, machine, error);
}

void pmu_machine_close(struct pmu_machine *machine)
{
    if (!machine)
        return;
    if (machine->root >= 0)
        close(machine->root);
    pk_close_models(machine);
    pk_close_catalogs(machine);
    pk_index_free(&machine->alias_index);
    free(machine->aliases.items);
    pk_arena_free(&machine->arena);
    pthread_mutex_destroy(&machine->lock);
    free(machine);
}

enum pmu_machine_kind pmu_machine_kind(const struct pmu_machine *machine)
{
    return machine->kind;
}

bool pmu_machine_read(const struct pmu_machine *machine, const char *path, char *buffer, size_t size)
{
    errno = ENOENT;
    return machine->root >= 0 && pk_read_small_file(machine->root, path + strspn(path, "/"), buffer, size);
}

int pk_machine_list(struct pmu_machine *machine, const char *path, struct pk_names *names,
                    struct pmu_error *error)
{
    *names = (struct pk_names){0};
    int status =
        machine->root < 0 ? 0 : pk_list_optional_folder(machine->root, path, &machine->arena, names, error);
    if (status == PMU_ERR_SYSTEM)
        pk_error_prefix(error, "in %s", machine->root_name);
    return status;
}

int pk_machine_read_cpus(const struct pmu_machine *machine, const char *path, struct pmu_cpus *cpus,
                         bool *found, struct pmu_error *error)
{
    char list[PMU_MAX_CPUS / 2 * sizeof "8191"];
    *found = pmu_machine_read(machine, path, list, sizeof list);
    if (!*found)
        return errno == ENOENT || errno == ENOTDIR ? 0
                                                   : pk_fail_errno(error, "%s%s", machine->root_name, path);
    int status = pmu_cpus_parse(cpus, list, error);
    if (status != 0)
        pk_error_prefix(error, "%s%s", machine->root_name, path);
    return status;
}
