/* Finding events and metrics, and learning what is known of one. */
#ifndef PMUKIT_SEARCH_H
#define PMUKIT_SEARCH_H

#include <pmukit/event.h>

PMU_BEGIN_DECLS

/* The most words in one search. */
#define PMU_MAX_SEARCH_WORDS 64

enum pmu_search_flag {
    PMU_SEARCH_EVENTS = 1 << 0, /* with neither this nor the next, both kinds are searched */
    PMU_SEARCH_METRICS = 1 << 1,
    PMU_SEARCH_DEPRECATED = 1 << 2, /* deprecated entries too */
    PMU_SEARCH_ABSENT = 1 << 3,     /* events whose PMU the machine lacks too */
    PMU_SEARCH_ALL_CPUS = 1 << 4,   /* every CPU that the catalogs know, not just the machine's */
};

/* Zero it and set `size`. All zeros list everything. Letter case never matters. */
struct pmu_search_options {
    size_t size; /* sizeof(struct pmu_search_options) */
    const char
        *words; /* separated by spaces; each must be in the name or a description, or a glob of the name */
    const char *topic; /* a topic or a metric group, or a glob of them */
    const char *pmu;   /* as for pmu_device_matches */
    unsigned flags;    /* enum pmu_search_flag */
};

/* One event or metric on one kind of PMU: the boxes of an uncore unit share a match. */
struct pmu_match {
    struct pmu_entry entry;
    struct pmu_device *device; /* the first that has it; NULL where the PMU is absent, and for most metrics */
    const char *name;
    const char *pmu; /* "cpu_core", "uncore_imc"; "" for a metric of the whole machine */
    const char *topic;
    const char *brief; /* may be "" */
    const char *cpu;   /* with PMU_SEARCH_ALL_CPUS; NULL without, and for what every CPU has */
    int score;         /* higher is better; 0 without words */
};

/* Free it before closing its machine. */
struct pmu_matches {
    const struct pmu_match *const *items; /* best first; without words, by kind, topic and name */
    size_t count;
    size_t hidden_deprecated, hidden_absent; /* matches that only those flags would show */
};

/* `options` may be NULL. No match is not an error. */
PMU_API int pmu_search(struct pmu_machine *machine, const struct pmu_search_options *options,
                       struct pmu_matches **matches, struct pmu_error *error);

/* Accepts NULL. */
PMU_API void pmu_matches_free(struct pmu_matches *matches);

/* One meaning of a name: a hybrid machine has one for each kind of core. */
struct pmu_definition {
    struct pmu_match match;
    struct pmu_device *const *devices; /* all that have it */
    size_t device_count;
    const struct pmu_event *event; /* on the first of them; NULL for a metric, and with `problem` */
    const char *problem;           /* why the event cannot be encoded, or NULL */
    const char *perf_spec;  /* "cpu/event=0xc4,umask=0x1/", which needs no tables; NULL without `event` */
    const char *correction; /* why the vendor's encoding was replaced, or NULL */
};

/* Free it before closing its machine. */
struct pmu_description {
    const struct pmu_definition *const *definitions;
    size_t count;                  /* at least 1 */
    const char *const *other_cpus; /* that have this name too, for pmu_machine_options.cpu */
    size_t other_cpu_count;
};

/* `name` is an event's or a metric's, or one named event in perf's syntax. Fails as pmu_events_add does. */
PMU_API int pmu_describe(struct pmu_machine *machine, const char *name, struct pmu_description **description,
                         struct pmu_error *error);

/* Accepts NULL. */
PMU_API void pmu_description_free(struct pmu_description *description);

/*
 * Finds up to `*count` of the machine's names that `name` may be a misspelling of, nearest first, and sets
 * `*count` to how many there are. `kinds` has PMU_SEARCH_EVENTS, PMU_SEARCH_METRICS or both.
 */
PMU_API int pmu_suggest(struct pmu_machine *machine, const char *name, unsigned kinds, const char **names,
                        size_t *count, struct pmu_error *error);

PMU_END_DECLS

#endif
