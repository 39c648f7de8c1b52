/* Events: from perf's syntax to perf_event_attr. */
#ifndef PMUKIT_EVENT_H
#define PMUKIT_EVENT_H

#include <linux/perf_event.h>
#include <pmukit/machine.h>

PMU_BEGIN_DECLS

/* The most bytes in one spec. */
#define PMU_MAX_SPEC_LENGTH 1048576

/* config to config4 */
#define PMU_CONFIG_WORDS 5

/* A perf_event_attr with room for the fields that are newer than your kernel headers. */
union pmu_attr {
    struct perf_event_attr perf;
    uint64_t words[24];
};

PMU_API uint64_t pmu_attr_config(const union pmu_attr *attr, unsigned word);

/*
 * Encodes a spec that means just one event here, such as "l2_rqsts.miss" or "cycles:u". One that means
 * several, as on a hybrid CPU or for uncore boxes, fails with PMU_ERR_ARGUMENT and needs a list (below). A
 * bare name allocates nothing once its PMU is loaded.
 */
PMU_API int pmu_encode(struct pmu_machine *machine, const char *spec, union pmu_attr *attr,
                       struct pmu_error *error);

enum pmu_event_flag {
    PMU_EVENT_NO_TYPE = 1 << 0,        /* on a model: attr's type, or a legacy code's PMU half, is unknown */
    PMU_EVENT_NO_LAYOUT = 1 << 1,      /* on a model: the config words are unknown; see `terms` */
    PMU_EVENT_PRIVILEGE_SET = 1 << 2,  /* :u, :k or :h was typed */
    PMU_EVENT_MAX_PRECISE = 1 << 3,    /* :P; lower precise_ip until it opens */
    PMU_EVENT_WEAK_GROUP = 1 << 4,     /* :W; break the group up if it does not open */
    PMU_EVENT_RETIRE_LATENCY = 1 << 5, /* :R */
    PMU_EVENT_PER_CORE = 1 << 6,       /* percore=1 */
    PMU_EVENT_NAMED = 1 << 7,          /* `label` is from name= */
    PMU_EVENT_IMPLIED = 1 << 8,        /* not typed, but needed as a leader: slots */
    PMU_EVENT_LEGACY = 1 << 9,         /* a legacy hardware or cache code */
    PMU_EVENT_RAW = 1 << 10,           /* given by numbers, not by a name */
    PMU_EVENT_KEEP_GROUP = 1 << 11,    /* :X; the group stays as typed */
    PMU_EVENT_BPF = 1 << 12,           /* :b */
    PMU_EVENT_NO_INHERIT = 1 << 13,    /* no-inherit */
};

/* One event on one PMU. The list owns it. */
struct pmu_event {
    union pmu_attr attr;         /* as for sampling: clear sample_period and freq to count */
    struct pmu_device *device;   /* NULL for a legacy or raw code on a machine with no core PMU */
    struct pmu_entry entry;      /* the name's entry, if it has one: scale, unit, counters… */
    const char *spec;            /* the event as typed, with its own modifiers but not its group's */
    const char *label;           /* name=, or a tracepoint that a glob matched, or `spec` */
    const char *metric_id;       /* metric-id=, or NULL */
    const char *group_name;      /* NAME of NAME{…}, or NULL */
    const char *group_modifiers; /* as typed after the group's brace, or "" */
    const char *terms;           /* with PMU_EVENT_NO_LAYOUT: "event=0x35,umask=0x1"; otherwise NULL */
    const struct pmu_cpus *cpus; /* cpu=, or NULL */
    uint64_t sample_limit;       /* nr=, or 0 */
    int leader;                  /* the index of the group's leader; -1 for a leader and a lone event */
    unsigned item;               /* shared by the events that one typed event became, such as uncore boxes */
    unsigned flags;              /* enum pmu_event_flag */
};

/* A list of encoded events. One thread at a time may use it. Free it before closing its machine. */
struct pmu_events;

PMU_API int pmu_events_new(struct pmu_machine *machine, struct pmu_events **events, struct pmu_error *error);

/* Accepts NULL. */
PMU_API void pmu_events_free(struct pmu_events *events);

/*
 * Appends what `spec` means, such as "{cycles,inst_retired.any}:u,page-faults". A group's members follow
 * their leader. On failure the list is as it was, and the error's offset is into `spec`.
 */
PMU_API int pmu_events_add(struct pmu_events *events, const char *spec, struct pmu_error *error);

/* Appends a copy of an event of another list on the same machine, under `leader`, an index here or -1. */
PMU_API int pmu_events_add_copy(struct pmu_events *events, const struct pmu_event *event, int leader,
                                struct pmu_error *error);

/* Empties the list and keeps its memory, so that encoding in a loop allocates nothing. */
PMU_API void pmu_events_clear(struct pmu_events *events);

PMU_API size_t pmu_events_count(const struct pmu_events *events);

/* NULL past the end. The pointer lasts until the list next changes. */
PMU_API const struct pmu_event *pmu_events_get(const struct pmu_events *events, size_t index);

PMU_API struct pmu_machine *pmu_events_machine(const struct pmu_events *events);

/* Encodes an entry on a PMU that has it, with no parsing or look-up. `spec` and `label` are its name, and
 * `terms` is NULL. */
PMU_API int pmu_entry_encode(const struct pmu_entry *entry, struct pmu_device *device,
                             struct pmu_event *event, struct pmu_error *error);

PMU_END_DECLS

#endif
