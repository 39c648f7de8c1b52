/* Metrics: formulas over counts, and the tree that says where a CPU's cycles went. */
#ifndef PMUKIT_METRIC_H
#define PMUKIT_METRIC_H

#include <pmukit/machine.h>

PMU_BEGIN_DECLS

#define PMU_EXPR_MAX_LENGTH 1048576   /* bytes in one expression */
#define PMU_EXPR_MAX_DEPTH 200        /* nested brackets, calls and signs */
#define PMU_METRIC_MAX_DEPTH 100      /* metrics that refer to metrics */
#define PMU_METRICS_MAX_STEPS 8000000 /* operations in one set, with references written out */

/* ---- Expressions ---- */

struct pmu_expr;

enum pmu_expr_name_kind {
    PMU_EXPR_VALUE,   /* an event or another metric */
    PMU_EXPR_LATENCY, /* EVENT in EVENT:R */
    PMU_EXPR_LITERAL, /* NAME in #NAME */
    PMU_EXPR_PROBE,   /* EVENT in has_event(EVENT): it may be absent */
    PMU_EXPR_SOURCE,  /* EVENT in source_count(EVENT) or aggr_nr(EVENT) */
    PMU_EXPR_CPUID,   /* ID in strcmp_cpuid_str(ID) */
};

struct pmu_expr_name {
    enum pmu_expr_name_kind kind;
    const char *text; /* in event syntax: escapes removed, "msr@tsc@" as "msr/tsc/" */
    size_t offset;    /* where it starts in the expression */
};

/* Parses `length` bytes, which need no final NUL. Free *expr with pmu_expr_free(). */
PMU_API int pmu_expr_parse(const char *text, size_t length, struct pmu_expr **expr, struct pmu_error *error);
PMU_API void pmu_expr_free(struct pmu_expr *expr);

/* Each use of a name, in order, from every branch. NULL past the last. Owned by `expr`. */
PMU_API const struct pmu_expr_name *pmu_expr_name(const struct pmu_expr *expr, size_t index);

/* ---- Choosing metrics ---- */

/* A set of metrics, compiled for one machine. It never changes, so threads may share it. */
struct pmu_metrics;

#define PMU_METRIC_NONE ((size_t)-1)
#define PMU_TOPDOWN_ALL 99

/* The value of a #literal. The name has no '#', and its case does not matter. */
struct pmu_metric_setting {
    const char *name;
    double value;
};

enum pmu_metric_target {
    PMU_METRIC_TASK,   /* the counts follow a process */
    PMU_METRIC_CPUS,   /* they cover some CPUs, but not whole cores */
    PMU_METRIC_SYSTEM, /* they cover whole cores */
    PMU_METRIC_SAVED,  /* not known: the events that were counted decide */
};

struct pmu_metrics_options {
    size_t size;
    /* Metrics and groups, in any case. Each string may be a list with commas; "all" is every metric. */
    const char *const *names;
    size_t name_count;
    unsigned topdown; /* levels of the top-down tree to add; 0 for none */
    enum pmu_metric_target target;
    const struct pmu_metric_setting *settings; /* these beat what the machine says */
    size_t setting_count;
    const char *const *counted; /* events for which has_event() holds, whatever the machine says */
    size_t counted_count;
};

/* When a metric's events should not be forced into one group. */
enum pmu_metric_grouping {
    PMU_METRIC_GROUP,
    PMU_METRIC_NO_GROUP,
    PMU_METRIC_NO_GROUP_NMI,           /* while the NMI watchdog holds a counter */
    PMU_METRIC_NO_GROUP_SMT,           /* while SMT is on */
    PMU_METRIC_NO_GROUP_THRESHOLD_NMI, /* with both the watchdog and the threshold's events */
};

enum pmu_metric_kind {
    PMU_METRIC_PLAIN,     /* chosen by name or group */
    PMU_METRIC_ROOT,      /* the whole that a tree divides */
    PMU_METRIC_NODE,      /* a part of its parent */
    PMU_METRIC_REMAINDER, /* its parent less that parent's other children; it needs no events */
};

/* Trees come first, each parent before its children. Text that is absent is "", unless said otherwise. */
struct pmu_metric {
    const char *name;
    const char *label; /* the name as a tree shows it */
    const char *pmu;   /* the core PMU that it is about, where the machine has several */
    const char *unit;
    const char *description;
    const char *long_description;
    const char *expression;
    const char *threshold;
    const char *unavailable; /* why this machine cannot count it; NULL if it can */
    enum pmu_metric_grouping grouping;
    enum pmu_metric_kind kind;
    unsigned level; /* 0 for a root or a plain metric */
    size_t parent;  /* index of a metric, or PMU_METRIC_NONE */
    /* Indexes for pmu_metrics_event(), through all references, less the branches not taken. */
    const size_t *events;
    size_t event_count;
    /* Further events that only the threshold reads. Without them it may stay undecided. */
    const size_t *threshold_events;
    size_t threshold_event_count;
    bool is_useful; /* a node of work done, as against a stall */
};

/* Spellings that encode alike are one event. */
struct pmu_metric_event {
    const char *spec;        /* one event in event syntax; it may expand to several boxes of a PMU */
    const char *unavailable; /* why it does not encode here; NULL if it does */
    bool is_time;            /* duration_time, user_time or system_time: it takes no counter */
    bool in_every_group; /* count it in each core group, whichever metrics name it: it ties them together */
};

/*
 * Fails for an unknown name, for a CPU with no tree if one is asked for, and for a malformed expression or
 * a cycle of references (which under "all" only make that metric unavailable). A metric whose events are
 * missing is no failure: see its `unavailable`. The machine must outlive the set.
 */
PMU_API int pmu_metrics_select(struct pmu_machine *machine, const struct pmu_metrics_options *options,
                               struct pmu_metrics **metrics, struct pmu_error *error);
PMU_API void pmu_metrics_free(struct pmu_metrics *metrics);

/* The results are owned by the set, and NULL past the last. */
PMU_API size_t pmu_metrics_count(const struct pmu_metrics *metrics);
PMU_API const struct pmu_metric *pmu_metrics_get(const struct pmu_metrics *metrics, size_t index);

/* These include the events of unavailable metrics and of thresholds: go by each metric's own list. */
PMU_API size_t pmu_metrics_event_count(const struct pmu_metrics *metrics);
PMU_API const struct pmu_metric_event *pmu_metrics_event(const struct pmu_metrics *metrics, size_t index);

/* ---- Evaluating ---- */

enum pmu_metric_flag {
    PMU_METRIC_USER_ONLY = 1 << 0,    /* a count was narrowed to user space */
    PMU_METRIC_KERNEL_ONLY = 1 << 1,  /* or to the kernel */
    PMU_METRIC_ESTIMATE = 1 << 2,     /* the vendor's mean stands in for a retire latency */
    PMU_METRIC_MIXED_GROUPS = 1 << 3, /* its events were not all counted at the same time */
    PMU_METRIC_OVER = 1 << 4,         /* the threshold holds */
    PMU_METRIC_UNDER = 1 << 5,        /* it does not; neither flag means no threshold, or undecided */
    PMU_METRIC_EXPLAINED = 1 << 6,    /* a remainder that is zero, and so not worth a row */
};

/*
 * One event as counted in one group. An event may be in several groups, and each metric reads the group
 * that has most of its events. Counts with the same event and group are added: give the boxes of an uncore
 * PMU one group number.
 */
struct pmu_metric_count {
    size_t event;        /* index for pmu_metrics_event() */
    unsigned group;      /* the same number for events that were on the counters together */
    unsigned flags;      /* PMU_METRIC_USER_ONLY or PMU_METRIC_KERNEL_ONLY */
    unsigned counters;   /* how many CPUs or boxes `value` adds up, for aggr_nr(); 0 if unknown */
    double value;        /* scaled up for multiplexing, but without the event's own scale; times in ns */
    double running;      /* the fraction of the time that it was counted, from 0 to 1 */
    const char *missing; /* NULL, or why there is no value: "not counted", "not supported" */
};

struct pmu_metric_value {
    double value;       /* in the metric's unit; NaN if there is none */
    double share;       /* in a tree, the fraction of the root; otherwise NaN */
    double running;     /* the least `running` among its counts */
    unsigned flags;     /* enum pmu_metric_flag */
    const char *reason; /* why there is no value; NULL if there is one */
};

/* Working memory and the latest values, for one thread. The set must outlive it. */
struct pmu_evaluator;

PMU_API int pmu_evaluator_new(const struct pmu_metrics *metrics, struct pmu_evaluator **evaluator,
                              struct pmu_error *error);
PMU_API void pmu_evaluator_free(struct pmu_evaluator *evaluator);

/*
 * Computes every metric from the counts of one run or interval. Where a CPU's tables name a clock event
 * (POWER's run cycles), counts are first normalised by their own group's clock.
 */
PMU_API int pmu_evaluator_run(struct pmu_evaluator *evaluator, const struct pmu_metric_count *counts,
                              size_t count, struct pmu_error *error);

/* The value of pmu_metrics_get(index), valid until the next run. NULL past the last. */
PMU_API const struct pmu_metric_value *pmu_evaluator_value(const struct pmu_evaluator *evaluator,
                                                           size_t index);

/* ---- Counts that come by name, as in a file ---- */

struct pmu_counted_event {
    const char *name; /* in event syntax, or as perf prints a box: "NAME [PMU]" */
    const char *unit; /* "" for a raw count */
};

struct pmu_metric_match {
    size_t counted; /* the index of the counted event */
    size_t event;   /* index for pmu_metrics_event() */
    size_t parts;   /* how many counted events, each on other boxes, add up to `event`; mostly 1 */
    unsigned flags; /* for pmu_metric_count */
    double factor;  /* turns a count in its unit into pmu_metric_count.value */
};

typedef int pmu_match_visitor(const struct pmu_metric_match *match, void *context);

/*
 * Visits each pair of a counted event and an event of the set that it stands for, by what the two encode to
 * or else by their spelling. Fails for a count that is needed but whose unit cannot be undone.
 */
PMU_API int pmu_metrics_match(const struct pmu_metrics *metrics, const struct pmu_counted_event *counted,
                              size_t count, pmu_match_visitor *visit, void *context, struct pmu_error *error);

PMU_END_DECLS

#endif
