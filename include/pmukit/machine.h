/*
 * Machines and their PMUs. A machine is this one, a snapshot of another, or a model of a CPU.
 *
 * A machine loads what it needs on first use and never changes it after, so threads can share it.
 * Every pointer that it returns lasts until it is closed.
 */
#ifndef PMUKIT_MACHINE_H
#define PMUKIT_MACHINE_H

#include <pmukit/cpus.h>
#include <pmukit/entry.h>

PMU_BEGIN_DECLS

struct pmu_machine;
struct pmu_device; /* one PMU of a machine */

/* Zero it and set `size`. All zeros mean this machine with the installed catalogs. */
struct pmu_machine_options {
    size_t size;                /* sizeof(struct pmu_machine_options) */
    const char *snapshot;       /* a folder that `pmu snapshot` wrote */
    const char *cpu;            /* a CPU's name or id, for a model */
    const char *catalog;        /* a file to use in place of the installed ones, or "none" */
    const char *catalog_folder; /* more added catalogs, beside those of the system folder */
    const char *vendor_catalog; /* where the vendor catalog is, if not where it was installed */
    const void *embedded;       /* from `pmu compile --emit c`; it ranks first and must outlive the machine */
    size_t embedded_size;
};

enum pmu_machine_kind {
    PMU_MACHINE_LIVE,
    PMU_MACHINE_SNAPSHOT,
    PMU_MACHINE_MODEL
};

/* `options` may be NULL. */
PMU_API int pmu_machine_open(const struct pmu_machine_options *options, struct pmu_machine **machine,
                             struct pmu_error *error);

/* A model of `cpu` that shares the catalogs of `parent`. Close it before the parent. */
PMU_API int pmu_machine_open_model(struct pmu_machine *parent, const char *cpu, struct pmu_machine **machine,
                                   struct pmu_error *error);

/* Accepts NULL. */
PMU_API void pmu_machine_close(struct pmu_machine *machine);

PMU_API enum pmu_machine_kind pmu_machine_kind(const struct pmu_machine *machine);

/* The CPU id as perf spells it, of the first CPU where cores differ. "" if it cannot be told. */
PMU_API const char *pmu_machine_cpu_id(struct pmu_machine *machine);

/* The name of the CPU's table of events, of the first where cores differ. NULL if no catalog has one. */
PMU_API const char *pmu_machine_cpu_name(struct pmu_machine *machine);

/* Whether the id of one of the machine's cores matches `pattern` as a mapfile row would. */
PMU_API int pmu_machine_cpu_matches(struct pmu_machine *machine, const char *pattern, bool *matches,
                                    struct pmu_error *error);

/* ---- CPUs that the catalogs know ---- */

struct pmu_known_cpu {
    const char *name;         /* for pmu_machine_options.cpu */
    const char *architecture; /* "x86", "arm64", "arm", "powerpc", "s390", "riscv" */
    const char *id;           /* one id that it goes by */
    const char *source;       /* the first catalog that has it */
    size_t events;            /* in that catalog */
    bool is_this_machine;
    const char *events_of; /* for a further name ("neoverse-v2"), the CPU whose tables it uses; or NULL */
};

/* Returning non-zero from a visitor stops the walk, which then returns that value. */
typedef int pmu_cpu_visitor(const struct pmu_known_cpu *cpu, void *context);

/* Visits each CPU that has events or metrics once, by architecture and name. */
PMU_API int pmu_machine_each_known_cpu(struct pmu_machine *machine, pmu_cpu_visitor *visit, void *context,
                                       struct pmu_error *error);

/* ---- Topology. A model has one core of each kind. ---- */

struct pmu_cpu_place {
    int package, die, core, node; /* 0 where the kernel does not say, and core is then the CPU's number */
};

struct pmu_topology {
    struct pmu_cpus online;
    int cpus_present, cpus_online, cores, dies, packages;
    bool smt_on;
    const struct pmu_cpu_place *places; /* by CPU number, up to the highest online */
};

PMU_API int pmu_machine_topology(struct pmu_machine *machine, const struct pmu_topology **topology,
                                 struct pmu_error *error);

/* The online CPUs alone, which costs one file rather than several for each CPU. */
PMU_API int pmu_machine_online_cpus(struct pmu_machine *machine, struct pmu_cpus *cpus,
                                    struct pmu_error *error);

/*
 * Reads a small file such as "proc/sys/kernel/nmi_watchdog" below the machine's root, less its last newline.
 * Returns false if it is missing or does not fit, and always on a model.
 */
PMU_API bool pmu_machine_read(const struct pmu_machine *machine, const char *path, char *buffer, size_t size);

/* ---- PMUs ---- */

enum pmu_device_flag {
    PMU_DEVICE_CORE = 1 << 0,
    PMU_DEVICE_UNCORE = 1 << 1,    /* has a cpumask: it counts for whole CPUs, not for tasks */
    PMU_DEVICE_MODELLED = 1 << 2,  /* from a model, not from a kernel, so it cannot count */
    PMU_DEVICE_NO_TYPE = 1 << 3,   /* only a kernel would know its type */
    PMU_DEVICE_NO_LAYOUT = 1 << 4, /* only a kernel would know where its terms go */
};

/* The type of the events that the program, not the kernel, measures, such as duration_time. */
#define PMU_TYPE_TOOL 0xfffffffeU

/* Where a term's value goes: its bits fill the set bits of `mask`, lowest first. */
struct pmu_format {
    const char *name;
    unsigned word; /* 0 for config, 1 for config1… */
    uint64_t mask;
};

struct pmu_device_info {
    const char *name;
    const char *alias;      /* a second name, or NULL */
    const char *identifier; /* or NULL */
    const char *cpu_id;     /* of a core PMU's own CPUs, or NULL */
    uint32_t type;
    unsigned flags;              /* enum pmu_device_flag */
    const struct pmu_cpus *cpus; /* from `cpus` or `cpumask`; NULL for every CPU */
};

/* All PMUs: core ones first, then by name. */
PMU_API int pmu_machine_devices(struct pmu_machine *machine, struct pmu_device *const **devices,
                                size_t *count, struct pmu_error *error);

/* The core PMUs, which are the first of all. */
PMU_API int pmu_machine_core_devices(struct pmu_machine *machine, struct pmu_device *const **devices,
                                     size_t *count, struct pmu_error *error);

PMU_API const char *pmu_device_name(const struct pmu_device *device);

/* Cannot fail for the PMU of an encoded event. */
PMU_API int pmu_device_info(struct pmu_device *device, const struct pmu_device_info **info,
                            struct pmu_error *error);

/* All of the PMU's terms, by word and lowest bit. */
PMU_API int pmu_device_formats(struct pmu_device *device, const struct pmu_format **formats, size_t *count,
                               struct pmu_error *error);

/* Whether `pattern` names this PMU as it would in `pattern/terms/`: by name, alias, family or glob. */
PMU_API bool pmu_device_matches(struct pmu_device *device, const char *pattern);

/* Reads one of the PMU's sysfs files, such as "caps/slots", as pmu_machine_read does; on a model too. */
PMU_API bool pmu_device_read(struct pmu_device *device, const char *path, char *buffer, size_t size);

/* ---- Entries and facts ---- */

/* `device` is NULL for a metric, and for an event whose PMU is absent. */
typedef int pmu_entry_visitor(const struct pmu_entry *entry, struct pmu_device *device, void *context);

/*
 * Visits every event once for each PMU that has it, with the entry that wins there: the CPU's tables, then
 * sysfs, then the names common to all CPUs. Visits of one entry are consecutive.
 */
PMU_API int pmu_machine_each_event(struct pmu_machine *machine, pmu_entry_visitor *visit, void *context,
                                   struct pmu_error *error);

/* The same for one name, in any letter case. */
PMU_API int pmu_machine_find_event(struct pmu_machine *machine, const char *name, pmu_entry_visitor *visit,
                                   void *context, struct pmu_error *error);

/* The events of one PMU. */
PMU_API int pmu_device_each_event(struct pmu_device *device, pmu_entry_visitor *visit, void *context,
                                  struct pmu_error *error);

/*
 * Visits every metric once for each PMU name that it is defined for. On a machine whose kinds of core have
 * tables of their own, `device` is the core PMU that the metric belongs to.
 */
PMU_API int pmu_machine_each_metric(struct pmu_machine *machine, pmu_entry_visitor *visit, void *context,
                                    struct pmu_error *error);

/* The same for one name, in any letter case. */
PMU_API int pmu_machine_find_metric(struct pmu_machine *machine, const char *name, pmu_entry_visitor *visit,
                                    void *context, struct pmu_error *error);

/* A fact that the catalogs state for the CPU and no particular PMU, such as "group/TopdownL1"; or NULL. */
PMU_API const char *pmu_machine_fact(struct pmu_machine *machine, const char *key);

/* A fact about a PMU, such as "counters/generic"; or NULL. A core PMU also has its CPU's facts. */
PMU_API const char *pmu_device_fact(struct pmu_device *device, const char *key);

PMU_END_DECLS

#endif
