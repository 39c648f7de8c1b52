/*
 * The inside of a handle. An encoded event is a source, and sources that are added up form a counter. A
 * source opened on one thread or CPU is a part, and parts that are read together form a group.
 */
#ifndef PK_COUNT_COUNTERS_H
#define PK_COUNT_COUNTERS_H

#include "base/error.h"
#include "base/memory.h"
#include "count/target.h"

#include <pmukit/count.h>
#include <pthread.h>

#define PK_NONE SIZE_MAX

/* The words of a read: value, enabled, running; or for a group: size, enabled, running, values. */
enum {
    PK_WORD_ENABLED = 1,
    PK_WORD_RUNNING = 2,
    PK_HEADER_WORDS = 3,
};

struct pk_source {
    union pmu_attr attr; /* for counting */
    struct pmu_device *device;
    const struct pmu_cpus *cpus; /* cpu=, or NULL */
    const char *cgroup;
    struct pmu_error *failure; /* why it is not open, or NULL */
    size_t counter;
    size_t leader; /* its own index if it has none */
    unsigned event_flags, entry_flags, device_flags;
    bool is_narrowed;  /* to user space, for lack of privilege */
    bool needs_cpu;    /* this kernel finds its PMU only by the CPU that it is opened on */
    bool is_elsewhere; /* its PMU has none of the target's CPUs */
};

/* Sources to open together, leader first. */
struct pk_team {
    size_t *members;
    size_t count;
    int cgroup_fd;
    bool is_weak_and_broken;
};

struct pk_counter {
    struct pmu_counter_info info;
    size_t *parts;
    size_t part_count;
    const struct pmu_error *failure; /* of one of its sources */
    struct pmu_cpus *covered;        /* the CPUs that it counts on, if not all of the target's */
    unsigned flags;                  /* enum pmu_count_flag */
    bool doubts_zero;                /* narrowed, and may be able to fire only in the kernel */
};

struct pk_part {
    struct pmu_count_part place;
    size_t group;
    int fd;
    uint64_t total, base; /* the kernel's count now, and at the last reset */
    uint64_t count;       /* their difference at the last read */
};

struct pk_times {
    uint64_t enabled, running;
};

enum pk_group_kind {
    PK_GROUP_EVENTS,
    PK_GROUP_CLOCK, /* tells how long a task ran on one CPU, or on any */
    PK_GROUP_ECHO,  /* task-clock, as the running time of another group; it has no descriptor */
    PK_GROUP_TOOL,  /* a tool event, which has no descriptor */
};

struct pk_group {
    enum pk_group_kind kind;
    size_t first_part, part_count;
    size_t task;   /* an index into the tasks, or PK_NONE */
    size_t zone;   /* an index into the zones if it follows a task on some CPUs only, or PK_NONE */
    size_t echoed; /* that other group */
    struct pk_times total, base;
    struct pk_times span; /* their difference at the last read, less the time spent outside the zone */
    struct perf_event_mmap_page **pages; /* for user-space reads, or NULL */
    uint64_t tool_ticks;                 /* what /proc showed when last looked at */
    bool is_evicted;                     /* pinned, and there was no room for it */
};

/* A set of CPUs, such as one kind of core. */
struct pk_zone {
    struct pmu_cpus cpus;
};

struct pmu_counters {
    struct pk_arena arena;
    struct pmu_machine *machine;
    bool owns_machine;
    unsigned flags; /* enum pmu_counters_flag */

    struct pk_source *sources;
    size_t source_count;
    struct pk_counter *counters;
    size_t counter_count;
    PK_VECTOR(struct pk_part) parts;
    PK_VECTOR(struct pk_group) groups;
    uint64_t *buffer; /* holds the read of the largest group */

    struct pk_tasks tasks; /* empty when counting CPUs */
    struct pmu_cpus *cpus; /* the target's, or those that its tasks can run on; read on demand */
    bool may_miss_threads;

    PK_VECTOR(struct pk_zone) zones;
    size_t unclocked_zone; /* its time is what the clocks leave over; or PK_NONE */
    bool zones_overlap;
    double *shares;        /* by task and then zone: the fraction of the task's time spent there */
    struct pk_stay *stays; /* NULL unless the kernel may lose the time of children */

    pthread_t *reader; /* the thread that may read in user space; fork wipes this memory */

    bool is_started, awaits_exec;
    bool has_tools, has_levels, has_echoes;
    uint64_t tools_updated; /* when */
    pid_t caller;           /* the thread that a tid of 0 stands for, if a tool event needs it */
    bool is_one_group;      /* its parts are the counters, in order, and need no more than scaling */

    /* With CPUs: how long they have surely been counting, to notice one that went offline. */
    uint64_t watched, watched_since, watched_at_read;
};

static inline bool pk_counts_cpus(const struct pmu_counters *counters)
{
    return counters->tasks.count == 0;
}

/* sources.c: sorts events into counters, and sums up how opening went for each. */
int pk_take_events(struct pmu_counters *counters, const struct pmu_event *const *events, size_t count,
                   const struct pmu_counters_options *options, struct pmu_error *error);
int pk_finish_counters(struct pmu_counters *counters, struct pmu_error *error);

/* target.c */
int pk_choose_target(struct pmu_counters *counters, const struct pmu_counters_options *options,
                     struct pmu_error *error);
int pk_target_cpus(struct pmu_counters *counters, const struct pmu_cpus **cpus, struct pmu_error *error);
int pk_open_cgroup(const char *name, struct pmu_error *error);

/* teams.c */
int pk_open_groups(struct pmu_counters *counters, struct pmu_error *error);

/* groups.c */
int pk_open_team(struct pmu_counters *counters, struct pk_team *team, struct pmu_error *error);
void pk_close_groups(struct pmu_counters *counters, size_t first);
struct pk_group *pk_add_group(struct pmu_counters *counters, enum pk_group_kind kind, size_t task,
                              size_t part_count);

/* member.c: opens one source, making do with less where it may. Returns a descriptor or one of these. */
enum {
    PK_OPEN_FAILED = -1,  /* for good; see the error */
    PK_OPEN_GONE = -2,    /* the task has ended, or the CPU is offline */
    PK_OPEN_CHANGED = -3, /* the source needs a CPU now, so its group must start again */
};
struct pk_request;
int pk_open_member(struct pmu_counters *counters, struct pk_source *source, struct pk_request *request,
                   struct pmu_error *error);

/* zones.c */
int pk_find_zone(struct pmu_counters *counters, const struct pmu_cpus *cpus, size_t *zone,
                 struct pmu_error *error);
int pk_open_clock(struct pmu_counters *counters, size_t task, int cpu, struct pmu_error *error);
int pk_open_clocks(struct pmu_counters *counters, struct pmu_error *error);
bool pk_share_by_running(struct pmu_counters *counters);
void pk_share_by_clocks(struct pmu_counters *counters);
void pk_discount_other_zones(struct pmu_counters *counters);

/* lost_time.c */
int pk_open_task_clocks(struct pmu_counters *counters, struct pmu_error *error);
void pk_restore_lost_time(struct pmu_counters *counters);

/* tools.c */
int pk_open_tool(struct pmu_counters *counters, size_t source, struct pmu_error *error);
void pk_update_tools(struct pmu_counters *counters);
bool pk_is_constant_tool(const struct perf_event_attr *attr);
uint64_t pk_now(void);

/* read.c */
int pk_read_group(struct pmu_counters *counters, struct pk_group *group);

static inline bool pk_same_cgroup(const struct pk_source *left, const struct pk_source *right)
{
    return left->cgroup && right->cgroup ? __builtin_strcmp(left->cgroup, right->cgroup) == 0
                                         : left->cgroup == right->cgroup;
}

static inline bool pk_same_cpus(const struct pmu_cpus *left, const struct pmu_cpus *right)
{
    return __builtin_memcmp(left, right, sizeof *left) == 0;
}

#endif
