/* What is inside a machine. Parts load on first use, under its lock, and are read freely after. */
#ifndef PK_MACHINE_MACHINE_H
#define PK_MACHINE_MACHINE_H

#include "base/file.h"
#include "base/index.h"
#include "catalog/cpu_pattern.h"
#include "catalog/entry.h"

#include <pmukit/machine.h>
#include <pthread.h>
#include <stdatomic.h>

#define PK_DEVICES_FOLDER "sys/bus/event_source/devices"
#define PK_CPUS_FOLDER "sys/devices/system/cpu"
#define PK_NODES_FOLDER "sys/devices/system/node"

enum {
    PK_MAX_DEVICES = 4096,
    PK_MAX_CORE_DEVICES = 64,
    PK_SYSFS_TEXT = 4097
};

struct pk_device_list {
    struct pmu_device **items;
    size_t count;
};

/* A table that applies to the machine. */
struct pk_binding {
    struct pk_table table;
    struct pmu_machine *machine;
    uint64_t cores; /* the core PMUs that it is for, by index */
    struct pk_bound_unit {
        atomic_bool loaded;
        struct pk_binding *binding;
        struct pk_device_list devices;
    } * units;
};

struct pk_binding_list {
    struct pk_binding **items;
    size_t count;
};

struct pk_format_file {
    atomic_bool loaded;
    struct pmu_device *device;
    struct pmu_format format;
};

/* What a term's name means on a PMU. */
struct pk_meaning {
    enum {
        PK_TERM_UNKNOWN,
        PK_TERM_FIELD,
        PK_TERM_PERIOD,
        PK_TERM_LEGACY
    } kind;
    unsigned word;          /* of a field; for a legacy code, the attr's type */
    uint64_t mask, largest; /* of a field; 0 otherwise */
};

/* A catalog stores each term's name once, so its address is a key that needs no comparing. */
enum {
    PK_KNOWN_TERM_BITS = 5,
    PK_KNOWN_TERMS = 1 << PK_KNOWN_TERM_BITS
};
struct pk_known_term {
    _Atomic(const char *) name;
    struct pk_meaning meaning;
};

struct pk_alias_file {
    atomic_bool loaded;
    struct pmu_device *device;
    unsigned companions; /* which of NAME.scale, NAME.unit… exist */
    struct pk_alias alias;
};

struct pk_fact_source {
    const struct pk_table *table;
    uint32_t unit;
};

struct pmu_device {
    struct pmu_machine *machine;
    const char *name;
    size_t index; /* among the machine's PMUs */
    bool is_core, is_modelled;
    const char *cpu_id; /* of a core PMU */

    atomic_bool info_loaded, second_name_loaded, formats_listed, formats_loaded, aliases_listed, facts_found;
    struct pmu_device_info info;
    uint64_t least_period; /* caps/min_interval */
    const char *second_name;
    struct pk_format_file *format_files;
    struct pmu_format *formats;
    size_t format_count;
    struct pk_known_term *known_terms; /* once the formats are listed; NULL where there can be none */
    struct pk_alias_file *aliases;     /* in pk_compare_names order */
    size_t alias_count;
    struct pk_fact_source *fact_sources;
    size_t fact_source_count;
};

struct pk_model {
    const char *cpu;
    struct pmu_machine *machine;
};

/* PMUs that every machine has, with types that never vary. */
enum pk_fixed_device {
    PK_SOFTWARE,
    PK_TOOL,
    PK_BREAKPOINT,
    PK_TRACEPOINT,
    PK_FIXED_DEVICES
};

struct pmu_machine {
    enum pmu_machine_kind kind;
    int root;                   /* a folder's descriptor; -1 for a model */
    const char *root_name;      /* for messages, ending with a slash */
    struct pmu_machine *parent; /* whose catalogs it shares, or NULL */
    struct pmu_machine_options options;
    pthread_mutex_t lock; /* recursive; guards the arena and whatever is still loading */
    struct pk_arena arena;

    struct pk_catalog built_in;
    struct pk_table software_table; /* software and tool events, which need nothing else loaded */
    struct pmu_device fixed[PK_FIXED_DEVICES];

    atomic_bool catalogs_opened;
    PK_VECTOR(struct pk_catalog *) catalogs; /* the first wins */

    atomic_bool id_found;
    char cpu_id[PK_MAX_CPU_ID];

    atomic_bool loaded;
    struct pk_device_list devices;
    size_t core_count;
    struct pk_binding_list bindings;                 /* the first wins */
    struct pk_binding_list own, common, corrections; /* those with events above and below sysfs, and fixes */

    atomic_bool aliases_indexed;
    struct pk_index alias_index;
    PK_VECTOR(struct pk_alias_file *) aliases;

    atomic_bool models_opened;
    PK_VECTOR(struct pk_model) models;

    atomic_bool topology_loaded;
    struct pmu_topology *topology;
};

/* ---- machine.c ---- */

typedef int pk_loader(void *object, struct pmu_error *error);
int pk_load_locked(struct pmu_machine *machine, atomic_bool *done, pk_loader *load, void *object,
                   struct pmu_error *error);

/* Calls `load` unless it has succeeded before. */
static inline int pk_once(struct pmu_machine *machine, atomic_bool *done, pk_loader *load, void *object,
                          struct pmu_error *error)
{
    return atomic_load_explicit(done, memory_order_acquire)
               ? 0
               : pk_load_locked(machine, done, load, object, error);
}

pk_loader pk_load_machine;

/* Loads the catalogs, the list of PMUs and the tables that apply. */
static inline int pk_machine_ready(struct pmu_machine *machine, struct pmu_error *error)
{
    return pk_once(machine, &machine->loaded, pk_load_machine, machine, error);
}

/* pk_list_optional_folder below the root, into the arena. Hold the lock. */
int pk_machine_list(struct pmu_machine *machine, const char *path, struct pk_names *names,
                    struct pmu_error *error);

/* Reads a file of CPU numbers. `*found` says whether it exists. */
int pk_machine_read_cpus(const struct pmu_machine *machine, const char *path, struct pmu_cpus *cpus,
                         bool *found, struct pmu_error *error);

/* ---- catalogs.c ---- */

int pk_open_built_in(struct pmu_machine *machine, struct pmu_error *error);

/* Fills `machine->catalogs`. */
int pk_open_catalogs(struct pmu_machine *machine, struct pmu_error *error);
void pk_close_catalogs(struct pmu_machine *machine);

/* For an unknown CPU or name: replaces the hint if that is because only the built-in tables were found. */
void pk_hint_at_missing_catalog(const struct pmu_machine *machine, struct pmu_error *error);

/* ---- bindings.c ---- */

int pk_bind_tables(struct pmu_machine *machine, struct pmu_error *error);

/* The PMUs that a unit's entries are for, in the machine's order. */
int pk_unit_devices(struct pk_binding *binding, uint32_t unit, const struct pk_device_list **devices,
                    struct pmu_error *error);

/* Whether the binding is for this PMU's CPU. */
bool pk_binding_covers(const struct pk_binding *binding, const struct pmu_device *device);

/* ---- cpu_id.c ---- */

/* The id of the first of `cpus` that has one, on a machine whose cores may differ. Returns false if none has.
 */
bool pk_read_core_id(const struct pmu_machine *machine, const struct pmu_cpus *cpus, char *id);

/* The whole of /proc/cpuinfo, which the caller frees; or NULL. */
char *pk_read_cpuinfo(const struct pmu_machine *machine);

/* ---- known_cpus.c ---- */

/* Writes the id that a CPU's name or id stands for. */
int pk_resolve_cpu(struct pmu_machine *machine, const char *name, char *id, struct pmu_error *error);

/* Built-in tables that only add layouts, counter rules, metrics or memory events do not make a CPU known. */
bool pk_table_names_cpu(const struct pk_table *table);

/* A model of each known CPU, which the machine keeps. */
int pk_machine_models(struct pmu_machine *machine, const struct pk_model **models, size_t *count,
                      struct pmu_error *error);
void pk_close_models(struct pmu_machine *machine);

/* ---- discovery.c ---- */

void pk_init_fixed_devices(struct pmu_machine *machine);

/* Lists the kernel's PMUs. */
int pk_discover_devices(struct pmu_machine *machine, struct pmu_error *error);

/* Where the kernel has no core PMU, adds those that the CPU's tables imply. */
int pk_add_modelled_devices(struct pmu_machine *machine, struct pmu_error *error);

/* ---- device.c ---- */

/* The names in one of the PMU's folders, in the arena. Hold the lock. */
int pk_device_list_folder(struct pmu_device *device, const char *folder, struct pk_names *names,
                          struct pmu_error *error);

/* For a PMU of the kernel. */
bool pk_device_has_file(const struct pmu_device *device, const char *path);

/* As pmu_device_read, where only a missing file is no error. */
int pk_device_read_optional(struct pmu_device *device, const char *path, char *buffer, size_t size,
                            bool *found, struct pmu_error *error);

/* Sets PMU_ERR_FORMAT for one of the PMU's files, and returns it. */
int pk_device_bad_file(const struct pmu_device *device, const char *path, const char *text,
                       const char *expected, struct pmu_error *error);

/* The PMU's `alias` file, or NULL. */
int pk_device_second_name(struct pmu_device *device, const char **name, struct pmu_error *error);

/* ---- formats.c ---- */

int pk_device_list_formats(struct pmu_device *device, struct pmu_error *error);

/* `device` may be NULL, for the terms that need none. */
int pk_term_meaning(struct pmu_device *device, struct pk_span name, struct pk_meaning *meaning,
                    struct pmu_error *error);

int pk_learn_term(struct pmu_device *device, const char *name, struct pk_meaning *meaning,
                  struct pmu_error *error);

static inline size_t pk_known_term_slot(const char *name)
{
    return (uint32_t)(uintptr_t)name * 0x9e3779b1U >> (32 - PK_KNOWN_TERM_BITS);
}

/* pk_term_meaning for a name in one of the machine's catalogs, which is remembered. */
static inline int pk_table_term_meaning(struct pmu_device *device, const char *name,
                                        struct pk_meaning *meaning, struct pmu_error *error)
{
    bool is_listed = atomic_load_explicit(&device->formats_listed, memory_order_acquire);
    for (size_t i = 0; is_listed && device->known_terms && i < PK_KNOWN_TERMS; i++) {
        const struct pk_known_term *known =
            &device->known_terms[(pk_known_term_slot(name) + i) % PK_KNOWN_TERMS];
        const char *key = atomic_load_explicit(&known->name, memory_order_acquire);
        if (!key)
            break;
        if (key == name) {
            *meaning = known->meaning;
            return 0;
        }
    }
    return pk_learn_term(device, name, meaning, error);
}

/* ---- aliases.c ---- */

int pk_device_list_aliases(struct pmu_device *device, struct pmu_error *error);
int pk_alias_entry(struct pk_alias_file *file, struct pmu_entry *entry, struct pmu_error *error);

/* NULL where the PMU has none of that name. List the aliases first. */
struct pk_alias_file *pk_device_alias(const struct pmu_device *device, struct pk_span name);

/* Fills `machine->alias_index` for all PMUs. */
int pk_index_aliases(struct pmu_machine *machine, struct pmu_error *error);

/* ---- device_names.c ---- */

/* Whether `name` is `family`, or one of its numbered boxes; `uncore_` is optional on both. */
bool pk_is_in_family(const char *name, const char *family);

/* How well a typed PMU name fits. */
enum pk_fit {
    PK_FIT_NONE,
    PK_FIT_LOOSE,
    PK_FIT_EXACT
};
enum pk_fit pk_name_fit(const char *name, const char *typed);

/* Whether a table's PMU name means this PMU. */
int pk_device_serves(struct pmu_device *device, const char *unit_name, bool *serves, struct pmu_error *error);

/* Visits the PMUs that `typed` means in `typed/terms/`: one that has that very name, or else all that fit. */
typedef int pk_device_visitor(struct pmu_device *device, void *context);
int pk_each_named_device(struct pmu_machine *machine, const char *typed, pk_device_visitor *visit,
                         void *context, struct pmu_error *error);

/* ---- facts.c ---- */

int pk_device_find_facts(struct pmu_device *device, struct pmu_error *error);

/* The keys of the PMU's facts that start with `prefix`, less the prefix, in the arena. Hold the lock. */
int pk_device_list_facts(struct pmu_device *device, const char *prefix, struct pk_names *names,
                         struct pmu_error *error);

/* pmu_machine_fact, for use while the machine is loading. */
const char *pk_bound_fact(const struct pmu_machine *machine, const char *key);

/* ---- lookup.c ---- */

int pk_unit_has_device(struct pk_binding *binding, uint32_t unit, const struct pmu_device *device, bool *has,
                       struct pmu_error *error);

/* Attaches the correction, if there is one, for a table's entry on a PMU. */
int pk_correct(struct pmu_entry *entry, const struct pk_key *key, struct pmu_device *device,
               struct pmu_error *error);

/* As pmu_machine_find_event. */
int pk_find_event(struct pmu_machine *machine, struct pk_span name, pmu_entry_visitor *visit, void *context,
                  struct pmu_error *error);

/* The entry that wins on one PMU. Its record is NULL where there is none. */
int pk_device_find_event(struct pmu_device *device, struct pk_span name, struct pmu_entry *entry,
                         struct pmu_error *error);

/* ---- legacy_cache.c ---- */

/* Writes perf's listed spelling of a legacy cache event, such as "l1d-read-miss". Returns false for other
 * names. */
enum {
    PK_CACHE_NAME = 40
};
bool pk_respell_cache_event(struct pk_span name, char *listed);

/* ---- tracepoints.c ---- */

typedef int pk_tracepoint_visitor(const char *system, const char *name, uint64_t id, void *context);

/* Visits the tracepoints that match two globs. Fails if tracefs cannot be read. */
int pk_each_tracepoint(struct pmu_machine *machine, const char *systems, const char *names,
                       pk_tracepoint_visitor *visit, void *context, struct pmu_error *error);

#endif
