/* Entries: what a catalog or the kernel says of one named event or metric. */
#ifndef PMUKIT_ENTRY_H
#define PMUKIT_ENTRY_H

#include <pmukit/error.h>

PMU_BEGIN_DECLS

/* A reference to copy freely. It and its texts last as long as the machine that it came from. */
struct pmu_entry {
    const void *private_table;
    const void *private_record; /* NULL for no entry */
    const void *private_correction_table;
    const void *private_correction;
};

/* The numbers are stored in catalogs, so new ones go at the end. */
enum pmu_text {
    PMU_TEXT_NAME,           /* events of tables in lower case; metrics and sysfs aliases as spelt */
    PMU_TEXT_BRIEF,          /* one line */
    PMU_TEXT_LONG,           /* absent where it would repeat the brief one */
    PMU_TEXT_PMU,            /* "uncore_cha", "cpu_atom"; absent for every core PMU */
    PMU_TEXT_COMPAT,         /* a regular expression for the PMU's identifier */
    PMU_TEXT_TOPIC,          /* "cache", "floating point" */
    PMU_TEXT_COUNTERS,       /* as the vendor has it: "0,1,2,3", "Fixed counter 1" */
    PMU_TEXT_ERRATA,         /* "BDM69, BDM98" */
    PMU_TEXT_SCALE_UNIT,     /* a factor and then a unit: "100%", "6.103515625e-5MiB" */
    PMU_TEXT_EXTRA_REGISTER, /* Intel's MSRIndex: "0x1a6,0x1a7" */
    PMU_TEXT_PERIOD_RANGE,   /* the allowed sampling periods in decimal: "MIN-MAX" */
    PMU_TEXT_RETIRE_LATENCY, /* the mean, in cycles */
    PMU_TEXT_AGGREGATION,    /* "PerChip", "PerCore" */
    PMU_TEXT_REPLACES,       /* of a correction: the known-wrong terms */
    PMU_TEXT_EXPRESSION,     /* of a metric, like those below */
    PMU_TEXT_GROUPS,         /* joined by ';' */
    PMU_TEXT_THRESHOLD,
    PMU_TEXT_CONSTRAINT,       /* "NO_GROUP_EVENTS_NMI" */
    PMU_TEXT_NO_GROUP,         /* MetricgroupNoGroup */
    PMU_TEXT_DEFAULT_GROUP,    /* DefaultMetricgroupName */
    PMU_TEXT_PRECISE_COUNTERS, /* Intel's PEBScounters */
    PMU_TEXT_COUNTERS_NO_SMT,  /* Intel's CounterHTOff */
};

/* Stored in catalogs, in 16 bits. */
enum pmu_entry_flag {
    PMU_ENTRY_METRIC = 1 << 0,
    PMU_ENTRY_DEPRECATED = 1 << 1,
    PMU_ENTRY_EXPERIMENTAL = 1 << 2,
    PMU_ENTRY_PER_PACKAGE = 1 << 3,  /* count it once a package */
    PMU_ENTRY_SNAPSHOT = 1 << 4,     /* a level, not a running total */
    PMU_ENTRY_PRECISE = 1 << 5,      /* can be sampled precisely */
    PMU_ENTRY_PRECISE_ONLY = 1 << 6, /* can be sampled in no other way */
    PMU_ENTRY_DATA_ADDRESS = 1 << 7, /* precise samples carry the data address */
    PMU_ENTRY_TAKEN_ALONE = 1 << 8,  /* shares the general counters with no other event */
    PMU_ENTRY_MEMORY = 1 << 9,       /* samples memory accesses */
    PMU_ENTRY_CORRECTION = 1 << 10,  /* its terms replace known-wrong ones */
};

enum pmu_layer {
    PMU_LAYER_ADDED,    /* installed, embedded or named by the caller */
    PMU_LAYER_VENDOR,   /* compiled from Linux's files during the build */
    PMU_LAYER_BUILT_IN, /* linked into the library */
    PMU_LAYER_KERNEL,   /* a sysfs alias */
};

struct pmu_term {
    const char *name;
    uint64_t value;
    bool is_parameter; /* "?" in sysfs: the user must give the value */
};

/* NULL where the entry has no such text. */
PMU_API const char *pmu_entry_text(const struct pmu_entry *entry, enum pmu_text which);

/* A set of enum pmu_entry_flag. */
PMU_API unsigned pmu_entry_flags(const struct pmu_entry *entry);

PMU_API enum pmu_layer pmu_entry_layer(const struct pmu_entry *entry);

/* The catalog's path, "built-in" or "sysfs". */
PMU_API const char *pmu_entry_source(const struct pmu_entry *entry);

/* The CPU folder that it is from, such as "haswell"; NULL for sysfs. */
PMU_API const char *pmu_entry_table(const struct pmu_entry *entry);

/* Gets the event's term number `index`, corrections applied. Returns false past the last. */
PMU_API bool pmu_entry_term(const struct pmu_entry *entry, size_t index, struct pmu_term *term);

/* Writes the terms as "event=0xc4,umask=0x1" as snprintf does, and returns their whole length. */
PMU_API size_t pmu_entry_format_terms(const struct pmu_entry *entry, char *buffer, size_t size);

/* Splits PMU_TEXT_SCALE_UNIT, in any locale. Without one, the factor is 1 and the unit "". */
PMU_API double pmu_entry_scale(const struct pmu_entry *entry, const char **unit);

PMU_END_DECLS

#endif
