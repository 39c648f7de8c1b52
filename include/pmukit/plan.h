/* Plans: which events can be counted at the same time. Planning itself makes no counter and needs no PMU. */
#ifndef PMUKIT_PLAN_H
#define PMUKIT_PLAN_H

#include <pmukit/event.h>
#include <pmukit/metric.h>

PMU_BEGIN_DECLS

/* A plan never changes, so threads may share it. Free it before its machine and its metrics. */
struct pmu_plan;

enum pmu_plan_switch {
    PMU_PLAN_AUTO, /* as the machine has it; where it cannot say, SMT is on and the watchdog off */
    PMU_PLAN_OFF,
    PMU_PLAN_ON,
};

enum pmu_plan_verdict {
    PMU_PLAN_UNTRIED, /* the kernel was not or could not be asked */
    PMU_PLAN_RUNS,
    PMU_PLAN_REFUSED,
};

/* Tries one group, leader first, on the running kernel. */
typedef enum pmu_plan_verdict pmu_plan_trial(const struct pmu_events *group, void *context);

/* Zero it and set `size`. */
struct pmu_plan_options {
    size_t size;
    const struct pmu_events *events;   /* may be NULL; events that are grouped there stay together */
    const struct pmu_metrics *metrics; /* may be NULL; unavailable ones are left out */
    enum pmu_plan_switch smt;
    enum pmu_plan_switch nmi_watchdog;
    bool per_task;         /* the plan will count tasks only, for which POWER has more equivalent codes */
    pmu_plan_trial *trial; /* may be NULL; what it refuses is left out, or planned with fewer counters */
    void *context;
};

enum pmu_plan_group_kind {
    PMU_PLAN_ROTATING,  /* takes turns with its PMU's other rotating groups */
    PMU_PLAN_PINNED,    /* stays on the counters, beside whichever group has its turn */
    PMU_PLAN_UNLIMITED, /* competes for no counter, as software events; its events have no leader */
};

struct pmu_plan_group {
    const char *pmu;
    size_t first, count; /* a range of pmu_plan_events(), leader first */
    enum pmu_plan_group_kind kind;
    unsigned number; /* from 1; the boxes of an uncore PMU have a group each, consecutive and of one number */
    unsigned turn;   /* from 0, among its PMU's rotating groups */
    enum pmu_plan_verdict verdict;
};

/* Why an event is in the plan. One that is neither typed nor a metric's is there for the kernel's sake. */
struct pmu_plan_member {
    size_t typed_event;    /* an index of pmu_plan_options.events, or PMU_METRIC_NONE */
    size_t metric_event;   /* for pmu_metric_count.event; PMU_METRIC_NONE if no metric is to read it */
    unsigned metric_group; /* for pmu_metric_count.group */
};

enum pmu_plan_note_kind {
    PMU_PLAN_NOTE_SEVERAL,     /* why a PMU needs more than one group */
    PMU_PLAN_NOTE_SPLIT,       /* why a metric's events, or a weak group's, are not together */
    PMU_PLAN_NOTE_BROKEN,      /* why a typed group had to be broken up */
    PMU_PLAN_NOTE_UNCOUNTABLE, /* why an event was left out */
    PMU_PLAN_NOTE_UNAVAILABLE, /* why a metric was: one of its events cannot be counted */
    PMU_PLAN_NOTE_ASSUMED,     /* a rule that is not known, or that the kernel contradicted */
};

struct pmu_plan_note {
    enum pmu_plan_note_kind kind;
    const char *pmu;
    const char *subject; /* the metric, the event, or a group's first event; "" if it is about the PMU */
    const char *text;
    size_t metric;                   /* the index of the one left out, for PMU_PLAN_NOTE_UNAVAILABLE */
    struct pmu_plan_member left_out; /* which event, for PMU_PLAN_NOTE_UNCOUNTABLE */
};

struct pmu_plan_summary {
    unsigned turns;       /* the most rotating groups on any one PMU */
    unsigned least_turns; /* no plan has fewer */
    bool is_minimal;      /* proven, for every PMU; large plans may only come close */
    bool smt_on;          /* what the plan allows for */
    bool nmi_watchdog;
    bool smt_matters; /* whether the rules of any of its PMUs depend on that */
    bool nmi_watchdog_matters;
};

/*
 * Finds the fewest groups that hold the events, with each metric's together where they fit. Events that do
 * not fit are no failure: see the notes. The same input always gives the same plan.
 */
PMU_API int pmu_plan_make(struct pmu_machine *machine, const struct pmu_plan_options *options,
                          struct pmu_plan **plan, struct pmu_error *error);

/* Accepts NULL. */
PMU_API void pmu_plan_free(struct pmu_plan *plan);

/* All groups' events, ready to open. One event may be in several groups. The plan owns all these results. */
PMU_API const struct pmu_events *pmu_plan_events(const struct pmu_plan *plan);
PMU_API const struct pmu_plan_summary *pmu_plan_summary(const struct pmu_plan *plan);

/* NULL past the last. A member has the index of its event in pmu_plan_events(). */
PMU_API const struct pmu_plan_group *pmu_plan_group(const struct pmu_plan *plan, size_t index);
PMU_API const struct pmu_plan_member *pmu_plan_member(const struct pmu_plan *plan, size_t index);
PMU_API const struct pmu_plan_note *pmu_plan_note(const struct pmu_plan *plan, size_t index);

PMU_END_DECLS

#endif
