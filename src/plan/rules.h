/* A PMU's rules: the facts from data/counters, and the family of CPUs whose code reads them. */
#ifndef PK_PLAN_RULES_H
#define PK_PLAN_RULES_H

#include "plan/code_map.h"
#include "plan/fit.h"

#include <pmukit/event.h>

/* docs/planning.md describes each fact. */
enum pk_map {
    PK_MAP_LEGACY,
    PK_MAP_CACHE,
    PK_MAP_FIXED,
    PK_MAP_LIMITS,
    PK_MAP_OFFCORE,
    PK_MAP_LATENCY,
    PK_MAP_FRONTEND,
    PK_MAP_SNOOP,
    PK_MAP_SMT_ERRATUM,
    PK_MAP_PAIRED,
    PK_MAP_ALTERNATIVES,
    PK_MAP_FILTERED,
    PK_MAP_COUNT,
};

enum pk_number {
    PK_NUMBER_COUNT,
    PK_NUMBER_COUNT_WITHOUT_SMT,
    PK_NUMBER_VENDOR_COUNT,
    PK_NUMBER_OFFCORE_REGISTERS,
    PK_NUMBER_OFFCORE_FIRST_ONLY,
    PK_NUMBER_TOPDOWN,
    PK_NUMBER_WIDTH,
    PK_NUMBER_TOTAL,
};

struct pk_rules {
    const struct pk_family *family;
    unsigned general; /* how many general counters; 0 if that is not known */
    bool is_guess;    /* the facts are those of the CPU's family, not its own */
    bool smt_on;
    bool per_task;
    bool can_ask; /* the running kernel will try the groups */
    struct pk_code_map maps[PK_MAP_COUNT];
    uint64_t numbers[PK_NUMBER_TOTAL]; /* 0 where absent */
};

/* An event that the kernel wants earlier in the group, such as slots. */
struct pk_companion {
    uint64_t config;  /* 0 for none */
    uint64_t mask;    /* any event with these bits of `config` will do */
    const char *name; /* or NULL */
};

/* What the rules say of one event. */
struct pk_verdict {
    struct pk_demand demand;
    struct pk_companion companion;
    const char *refusal; /* NULL, or why it can never be counted; completes "EVENT ..." */
};

struct pk_family {
    const char *name; /* the value of the fact "counters/rules" */
    /* Fills a zeroed verdict. NULL for a PMU whose events do not compete. */
    void (*judge)(const struct pk_rules *rules, const struct pmu_event *event, struct pk_verdict *verdict);
    unsigned usual_count;       /* of general counters, assumed where there is no better answer */
    bool has_watchdog;          /* the NMI watchdog counts cycles here */
    const char *counter_name;   /* "PMC"; NULL for "counter" */
    unsigned first_counter;     /* the number that the manuals start from */
    const char *fixed_names[2]; /* NULL for "fixed counter N" */
    bool backtracks;            /* the kernel searches among all events' ways */
};

extern const struct pk_family pk_family_intel, pk_family_amd, pk_family_arm32, pk_family_armv8,
    pk_family_power7, pk_family_power8, pk_family_power9, pk_family_power10, pk_family_plain,
    pk_family_intel_uncore;

/* Fills all but `smt_on`, `per_task` and `can_ask`; set `smt_on` first. `device` may be NULL. */
int pk_rules_load(struct pk_rules *rules, struct pmu_machine *machine, struct pmu_device *device,
                  struct pk_arena *arena, struct pmu_error *error);

/* Whether two PMUs are boxes of one kind as far as the facts go. */
bool pk_rules_alike(struct pmu_device *a, struct pmu_device *b);

#define PK_UNKNOWN_CODE UINT64_MAX

/* The refusal of a legacy event that the kernel has no code for. */
extern const char pk_no_equivalent[];

/* The event's config, with a legacy event translated as the kernel would; or PK_UNKNOWN_CODE. */
uint64_t pk_rules_code(const struct pk_rules *rules, const struct pmu_event *event);

/* Whether this is a legacy event that the facts have no code for. */
bool pk_rules_lack(const struct pk_rules *rules, const struct pmu_event *event);

/* The row of one of the maps for this code, or NULL. */
const struct pk_code_row *pk_rules_find(const struct pk_rules *rules, enum pk_map map, uint64_t code);

/* The general counters that both the kernel and the vendor's table allow. */
uint64_t pk_rules_general(const struct pk_rules *rules, const struct pmu_event *event, uint64_t code);

/* The fixed counter that the facts name for this code, or 0. */
uint64_t pk_rules_fixed(const struct pk_rules *rules, uint64_t code);

/* The judge for a PMU whose fixed counters' events can go nowhere else. */
void pk_judge_plain(const struct pk_rules *rules, const struct pmu_event *event, struct pk_verdict *verdict);

struct pk_way *pk_add_way(struct pk_demand *demand, uint64_t counters);
void pk_add_claim(struct pk_way *way, const char *what, unsigned index, uint64_t value);

/* A pair of counters starts at an even one. */
uint64_t pk_pair_starts(uint64_t counters);

#endif
