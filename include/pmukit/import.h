/*
 * Compiling vendors' event files into a catalog. This is the library libpmukit-import.
 *
 * A source is a path to one of these, and its kind is told from what is there:
 *  - Linux's pmu-events/arch tree, one architecture's folder, one CPU's folder, or one file;
 *  - Intel's perfmon repository, or a folder or file of it;
 *  - Arm's data repository, or a file of it;
 *  - a platform event list.
 */
#ifndef PMUKIT_IMPORT_H
#define PMUKIT_IMPORT_H

#include <pmukit/machine.h>

PMU_BEGIN_DECLS

enum pmu_finding_kind {
    PMU_FINDING_NOTE,          /* no fault, such as a part that is left out; reported without `check` too */
    PMU_FINDING_UNKNOWN_KEY,   /* with the nearest known one */
    PMU_FINDING_DUPLICATE,     /* a second entry of one name, which is ignored */
    PMU_FINDING_BAD_ENTRY,     /* one with no name, or a name that cannot be typed */
    PMU_FINDING_BAD_TERM,      /* a value too wide for the CPU, or a term that it lacks */
    PMU_FINDING_BAD_METRIC,    /* an expression that does not parse */
    PMU_FINDING_MISSING_EVENT, /* a metric names an event that the CPU lacks */
    PMU_FINDING_UNUSED_FOLDER, /* no mapfile row leads to it */
};

/* It and its texts, which may quote the input, last only for the call that it is passed to. */
struct pmu_finding {
    enum pmu_finding_kind kind;
    const char *file;
    unsigned line; /* where the entry starts; 0 for the file as a whole */
    const char *message;
};

/* Zero it and set `size`. */
struct pmu_compile_options {
    size_t size;        /* sizeof(struct pmu_compile_options) */
    const char *cpu_id; /* for sources with no mapfile: an id, a mapfile pattern, or a known CPU's name */
    const char *pmu;    /* for those too: the core PMU of a hybrid CPU that they describe */
    const char *const *only; /* the names or ids of the CPUs to keep */
    size_t only_count;       /* 0 keeps all */
    bool check;              /* also look for the mistakes that still compile */
    unsigned threads;        /* 0 for one on each CPU. The result is the same with any number. */
    /* Where the installed catalogs are, for CPU names and references that a source lacks. May be NULL. */
    const struct pmu_machine_options *installed;
    /* Called on the caller's thread, in an order that depends on the sources alone. May be NULL. */
    void (*report)(const struct pmu_finding *finding, void *context);
    void *context;
};

struct pmu_compiled {
    const void *bytes; /* the catalog: save it, or pass it as pmu_machine_options.embedded */
    size_t size;
    size_t cpus, events, metrics;
    size_t faults; /* findings other than PMU_FINDING_NOTE */
};

/* Where sources describe the same event of a CPU, the earlier one wins. `options` may be NULL. */
PMU_API int pmu_compile(const char *const *sources, size_t source_count,
                        const struct pmu_compile_options *options, const struct pmu_compiled **compiled,
                        struct pmu_error *error);

/* Accepts NULL. */
PMU_API void pmu_compiled_free(const struct pmu_compiled *compiled);

/*
 * Writes the catalog to a file, which is replaced only once it is complete. With a `symbol`, the file is C
 * source that defines `const unsigned char SYMBOL[]` and `const size_t SYMBOL_size`.
 */
PMU_API int pmu_compiled_save(const struct pmu_compiled *compiled, const char *path, const char *symbol,
                              struct pmu_error *error);

PMU_END_DECLS

#endif
