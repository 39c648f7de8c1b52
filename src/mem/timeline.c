#include "mem/timeline.h"

#include <stdlib.h>
#include <string.h>

struct moment {
    uint64_t time;
    union pk_state state;
};

/* The states of one thread, process or CPU. The first also holds for all time before it. */
struct history {
    uint64_t key[1];
    PK_VECTOR(struct moment) moments;
};

static struct history *find_history(const struct pk_map *histories, int32_t id)
{
    return pk_map_find(histories, &(uint64_t){(uint32_t)id});
}

static const struct moment *last_moment(const struct pk_map *histories, int32_t id)
{
    const struct history *history = find_history(histories, id);
    return history && history->moments.count ? &history->moments.items[history->moments.count - 1] : NULL;
}

/* A state that arrives late replaces the last one. */
static bool add_moment(struct pk_map *histories, int32_t id, uint64_t time, union pk_state state)
{
    struct history *history = pk_map_find_or_add(histories, &(uint64_t){(uint32_t)id});
    if (!history)
        return false;
    size_t count = history->moments.count;
    if (count && history->moments.items[count - 1].time >= time) {
        history->moments.items[count - 1].state = state;
        return true;
    }
    return pk_push(&history->moments, (struct moment){time, state});
}

static size_t moment_at(const struct history *history, uint64_t time)
{
    size_t first = 0;
    for (size_t count = history->moments.count; count > 1; count -= count / 2)
        first += history->moments.items[first + count / 2].time <= time ? count / 2 : 0;
    return first;
}

void pk_view_refresh(struct pk_view *view, const struct pk_map *histories, int32_t id, uint64_t time,
                     union pk_state absent)
{
    *view = (struct pk_view){id, 0, UINT64_MAX, absent};
    const struct history *history = find_history(histories, id);
    if (!history || !history->moments.count)
        return;
    size_t index = moment_at(history, time);
    view->state = history->moments.items[index].state;
    if (index > 0)
        view->from = history->moments.items[index].time;
    if (index + 1 < history->moments.count)
        view->until = history->moments.items[index + 1].time;
}

static void free_histories(struct pk_map *histories)
{
    for (size_t i = 0; i < histories->count; i++)
        free(((struct history *)pk_map_item(histories, i))->moments.items);
    pk_map_free(histories);
}

void pk_timeline_init(struct pk_timeline *timeline)
{
    *timeline = (struct pk_timeline){.editor.arena = &timeline->arena, .only_pid = -1};
    timeline->threads = timeline->spaces = timeline->cpus = PK_MAP_OF(struct history);
}

void pk_timeline_free(struct pk_timeline *timeline)
{
    free_histories(&timeline->threads);
    free_histories(&timeline->spaces);
    free_histories(&timeline->cpus);
    free(timeline->pending.items);
    pk_arena_free(&timeline->arena);
}

bool pk_timeline_add(struct pk_timeline *timeline, struct pk_change change)
{
    change.order = timeline->changes++;
    if (change.time > timeline->latest_time)
        timeline->latest_time = change.time;
    return pk_push(&timeline->pending, change);
}

static bool name_thread(struct pk_timeline *timeline, struct pk_task task, uint64_t time, const char *name)
{
    struct pk_thread *thread = pk_arena_new(&timeline->arena, struct pk_thread, 1);
    if (!thread)
        return false;
    *thread = (struct pk_thread){task.pid, name};
    return add_moment(&timeline->threads, task.tid, time, (union pk_state){.thread = thread});
}

static bool set_space(struct pk_timeline *timeline, int32_t pid, uint64_t time, struct pk_space *space)
{
    return add_moment(&timeline->spaces, pid, time, (union pk_state){.space = space});
}

static bool apply_map(struct pk_timeline *timeline, const struct pk_change *change)
{
    int32_t pid = change->task.pid;
    const struct moment *last = last_moment(&timeline->spaces, pid);
    /* A run of mappings with one time, as of a process that was already there, needs no copies. */
    if (!last || last->time < change->time || timeline->edited_pid != pid)
        timeline->editor.edition++;
    timeline->edited_pid = pid;
    timeline->has_shared_memory |= change->mapping->shared_id != 0;
    struct pk_space *space =
        pk_space_map(&timeline->editor, last ? last->state.space : NULL, change->mapping);
    return !timeline->editor.is_out_of_memory && set_space(timeline, pid, change->time, space);
}

static bool apply_fork(struct pk_timeline *timeline, const struct pk_change *change)
{
    const struct moment *parent = last_moment(&timeline->threads, change->parent.tid);
    if (!name_thread(timeline, change->task, change->time, parent ? parent->state.thread->name : NULL))
        return false;
    if (change->task.pid == change->parent.pid)
        return true;
    const struct moment *inherited = last_moment(&timeline->spaces, change->parent.pid);
    timeline->editor.edition++;
    return set_space(timeline, change->task.pid, change->time, inherited ? inherited->state.space : NULL);
}

static bool apply(struct pk_timeline *timeline, const struct pk_change *change)
{
    switch (change->kind) {
    case PK_CHANGE_EXEC:
        return set_space(timeline, change->task.pid, change->time, NULL) &&
               name_thread(timeline, change->task, change->time, change->name);
    case PK_CHANGE_NAME:
        return name_thread(timeline, change->task, change->time, change->name);
    case PK_CHANGE_FORK:
        return apply_fork(timeline, change);
    case PK_CHANGE_EXISTING:
        return last_moment(&timeline->threads, change->task.tid) ||
               name_thread(timeline, change->task, change->time, NULL);
    case PK_CHANGE_MAP:
        return apply_map(timeline, change);
    }
    return true;
}

static int compare_changes(const void *left, const void *right)
{
    const struct pk_change *a = left;
    const struct pk_change *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static int32_t find_only_pid(const struct pk_map *spaces)
{
    if (spaces->count != (find_history(spaces, PK_KERNEL_PID) ? 2 : 1))
        return -1;
    int32_t first = (int32_t)((const struct history *)pk_map_item(spaces, 0))->key[0];
    return first != PK_KERNEL_PID ? first : (int32_t)((const struct history *)pk_map_item(spaces, 1))->key[0];
}

bool pk_timeline_settle(struct pk_timeline *timeline, uint64_t up_to_time)
{
    struct pk_change *changes = timeline->pending.items;
    size_t done = 0;
    pk_sort(changes, timeline->pending.count, sizeof *changes, compare_changes);
    for (; done < timeline->pending.count && changes[done].time <= up_to_time; done++)
        if (!apply(timeline, &changes[done]))
            return false;
    timeline->pending.count -= done;
    if (done)
        memmove(changes, changes + done, timeline->pending.count * sizeof *changes);
    timeline->only_pid = find_only_pid(&timeline->spaces);
    return true;
}

bool pk_timeline_switch(struct pk_timeline *timeline, int32_t cpu, uint64_t time, struct pk_task previous,
                        struct pk_task next)
{
    const struct moment *last = last_moment(&timeline->cpus, cpu);
    if (last && last->state.task.tid == next.tid)
        return true;
    if (!last && !add_moment(&timeline->cpus, cpu, 0, (union pk_state){.task = previous}))
        return false;
    return add_moment(&timeline->cpus, cpu, time, (union pk_state){.task = next});
}

void pk_timeline_forget_switches(struct pk_timeline *timeline, int32_t cpu, uint64_t before)
{
    struct history *history = find_history(&timeline->cpus, cpu);
    size_t passed = history ? moment_at(history, before) : 0;
    /* Waiting for half of them keeps the moves linear. */
    if (!passed || passed < history->moments.count / 2)
        return;
    history->moments.count -= passed;
    memmove(history->moments.items, history->moments.items + passed,
            history->moments.count * sizeof(struct moment));
}

const char *pk_timeline_last_name(const struct pk_timeline *timeline, struct pk_task task)
{
    const struct history *history = find_history(&timeline->threads, task.tid);
    for (size_t i = history ? history->moments.count : 0; i-- > 0;)
        if (history->moments.items[i].state.thread->pid == task.pid)
            return history->moments.items[i].state.thread->name;
    return task.tid == 0 ? PK_IDLE_NAME : NULL;
}
