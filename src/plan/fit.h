/* What events ask of one PMU's counters, and whether a set of them can have it all at once. */
#ifndef PK_PLAN_FIT_H
#define PK_PLAN_FIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In a mask of counters the low half are general; the high half each serve one event, as fixed counters do.
 */
#define PK_GENERAL_MAX 32
#define PK_GENERAL UINT64_C(0xffffffff)
#define PK_FIXED(index) (UINT64_C(1) << (PK_GENERAL_MAX + (index)))

#define PK_GROUP_MAX 64
#define PK_WAY_MAX 4
#define PK_CLAIM_MAX 6
#define PK_NO_EVENT UINT32_MAX

/* A register that a group's events share, and the value that one of them needs in it. */
struct pk_claim {
    const char *what; /* names the kind of register, and is compared by address */
    unsigned index;   /* which register of that kind */
    uint64_t value;
};

/* One way to count an event. */
struct pk_way {
    uint64_t counters; /* it needs any one of these */
    unsigned freedom;  /* how many they are; set by pk_demand_finish() */
    unsigned claim_count;
    struct pk_claim claims[PK_CLAIM_MAX];
};

struct pk_demand {
    unsigned way_count;
    struct pk_way ways[PK_WAY_MAX];
    bool paired;            /* on a general counter it also takes the next one */
    bool first_way_only;    /* beside it, every event must go its first way */
    unsigned general_limit; /* most general counters in use beside it, its own included; 0 for no limit */
    const char *limit_why;  /* completes "EVENT ..." */

    /* Set by pk_demand_finish(). */
    uint64_t reach; /* every counter that it might occupy */
    unsigned load;  /* general counters that it is sure to occupy */
};

struct pk_group {
    uint32_t count;
    uint32_t events[PK_GROUP_MAX]; /* ascending, which is also the order to open them in */
};

/* One PMU, and the events to count on it. */
struct pk_problem {
    unsigned general;  /* how many general counters */
    bool no_backtrack; /* the kernel gives each event the first way whose registers are free */
    const struct pk_demand *demands;
    uint32_t event_count;
    struct pk_group
        residents; /* always on the counters, beside whichever group is: watchdog, pinned events */
};

enum pk_rule {
    PK_RULE_CLAIMS = 1 << 0,
    PK_RULE_LIMITS = 1 << 1,
    PK_RULE_ALL = PK_RULE_CLAIMS | PK_RULE_LIMITS,
};

static inline unsigned pk_bit_count(uint64_t mask)
{
    return (unsigned)__builtin_popcountll(mask);
}

static inline uint64_t pk_low_bits(unsigned count)
{
    return (UINT64_C(1) << count) - 1;
}

void pk_demand_finish(struct pk_demand *demand);

/* Whether the way needs another value in the claim's register. */
bool pk_claim_differs(const struct pk_claim *claim, const struct pk_way *way);

/* Whether the kernel can schedule the group. `rules` says which to apply besides the counters themselves. */
bool pk_fits(const struct pk_problem *problem, const struct pk_group *group, unsigned rules);

/* Sets `result` to the group with these ascending events added; false if that could never fit. */
bool pk_group_merge(const struct pk_problem *problem, const struct pk_group *group, const uint32_t *events,
                    uint32_t count, struct pk_group *result);

#endif
