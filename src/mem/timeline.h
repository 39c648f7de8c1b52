/*
 * Who ran where, under which name and with which mappings, at any time of a recording. One thread builds it
 * while nothing is being decoded; then any number read it, in any order of time.
 */
#ifndef PK_MEM_TIMELINE_H
#define PK_MEM_TIMELINE_H

#include "mem/map.h"
#include "mem/space.h"

/* The time of a sample that has none: it sees the latest state. */
#define PK_NO_TIME (UINT64_MAX - 1)

#define PK_IDLE_NAME "swapper" /* of thread 0, which no record names */

struct pk_task {
    int32_t pid, tid;
};

struct pk_thread {
    int32_t pid;
    const char *name; /* or NULL */
};

union pk_state {
    const struct pk_thread *thread;
    struct pk_space *space;
    struct pk_task task;
};

/* The last answer to a question about the timeline, and the times that it holds for. Zero it to start. */
struct pk_view {
    int32_t id;
    uint64_t from, until;
    union pk_state state;
};

enum pk_change_kind {
    PK_CHANGE_NAME,
    PK_CHANGE_EXEC,
    PK_CHANGE_FORK,
    PK_CHANGE_EXISTING,
    PK_CHANGE_MAP
};

struct pk_change {
    uint64_t time, order;
    enum pk_change_kind kind;
    struct pk_task task, parent;
    const char *name;
    const struct pk_mapping *mapping;
};

/* The kernel's mappings are kept as those of this process. */
#define PK_KERNEL_PID (-2)

struct pk_timeline {
    struct pk_map threads, spaces, cpus; /* histories by tid, pid and CPU */
    PK_VECTOR(struct pk_change) pending; /* CPUs' records are not in order of time, so they wait here */
    uint64_t changes, latest_time;
    struct pk_arena arena;
    struct pk_space_editor editor;
    int32_t edited_pid;
    int32_t only_pid; /* of the one process that has mappings; else -1 */
    bool has_shared_memory;
};

void pk_timeline_init(struct pk_timeline *timeline);
void pk_timeline_free(struct pk_timeline *timeline);

/* These return false when memory runs out. */
bool pk_timeline_add(struct pk_timeline *timeline, struct pk_change change);
bool pk_timeline_settle(struct pk_timeline *timeline, uint64_t up_to_time);
bool pk_timeline_switch(struct pk_timeline *timeline, int32_t cpu, uint64_t time, struct pk_task previous,
                        struct pk_task next);

/* Drops the context switches that a CPU's trace has passed. */
void pk_timeline_forget_switches(struct pk_timeline *timeline, int32_t cpu, uint64_t before);

void pk_view_refresh(struct pk_view *view, const struct pk_map *histories, int32_t id, uint64_t time,
                     union pk_state absent);

static inline union pk_state pk_view_state(struct pk_view *view, const struct pk_map *histories, int32_t id,
                                           uint64_t time, union pk_state absent)
{
    if (view->id != id || time < view->from || time >= view->until)
        pk_view_refresh(view, histories, id, time, absent);
    return view->state;
}

/* NULL if the thread is unknown. */
static inline const struct pk_thread *pk_thread_at(const struct pk_timeline *timeline, struct pk_view *view,
                                                   int32_t tid, uint64_t time)
{
    return pk_view_state(view, &timeline->threads, tid, time, (union pk_state){.thread = NULL}).thread;
}

static inline struct pk_space *pk_space_at(const struct pk_timeline *timeline, struct pk_view *view,
                                           int32_t pid, uint64_t time)
{
    return pk_view_state(view, &timeline->spaces, pid, time, (union pk_state){.space = NULL}).space;
}

/* -1 and -1 if it is unknown. */
static inline struct pk_task pk_task_on_cpu(const struct pk_timeline *timeline, struct pk_view *view,
                                            int32_t cpu, uint64_t time)
{
    return pk_view_state(view, &timeline->cpus, cpu, time, (union pk_state){.task = {-1, -1}}).task;
}

/* The name that a thread had last, or NULL. */
const char *pk_timeline_last_name(const struct pk_timeline *timeline, struct pk_task task);

#endif
