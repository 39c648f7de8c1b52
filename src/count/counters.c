/* Opening and closing a handle. */
#include "count/counters.h"

#include "count/diagnose.h"
#include "count/user_read.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ATTACH_ATTEMPTS = 4,
};

static bool counts_only_caller(const struct pmu_counters *counters)
{
    return counters->tasks.count == 1 && counters->tasks.items[0].tid == 0 &&
           !(counters->flags & PMU_COUNTERS_INHERIT);
}

/* Arm's cores allow user-space reads only of events that ask for them with the term `rdpmc`. */
static void ask_for_user_reads(struct pmu_counters *counters)
{
    for (size_t i = 0; i < counters->source_count; i++) {
        struct pk_source *source = &counters->sources[i];
        const struct pmu_format *formats;
        size_t count;

        if (!(source->device_flags & PMU_DEVICE_CORE) ||
            pmu_device_formats(source->device, &formats, &count, NULL) != 0)
            continue;
        /* A term there may be `long`, whose chained counters can't be read that way. */
        for (size_t j = 0; j < count && !source->attr.perf.config1; j++)
            if (formats[j].word == 1 && strcmp(formats[j].name, "rdpmc") == 0 &&
                pk_kernel_setting(counters->machine, "perf_user_access", 0) > 0)
                source->attr.perf.config1 = formats[j].mask;
    }
}

static void unmap_pages(struct perf_event_mmap_page **pages, size_t count)
{
    while (pages && count > 0)
        pk_user_unmap(pages[--count]);
}

/* A forked child has no control pages, and finds that it is not the reader. */
static bool note_reader(struct pmu_counters *counters)
{
    if (counters->reader)
        return true;

    pthread_t *reader =
        mmap(NULL, sizeof *reader, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (reader == MAP_FAILED)
        return false;
    if (madvise(reader, sizeof *reader, MADV_WIPEONFORK) != 0) {
        munmap(reader, sizeof *reader);
        return false;
    }
    *reader = pthread_self();
    counters->reader = reader;
    return true;
}

/* Any failure leaves the group to read(). */
static void map_group(struct pmu_counters *counters, struct pk_group *group)
{
    const struct pk_part *parts = &counters->parts.items[group->first_part];
    size_t mapped = 0;

    for (size_t i = 0; i < group->part_count; i++)
        if (group->kind != PK_GROUP_EVENTS ||
            !(counters->sources[parts[i].place.event].device_flags & PMU_DEVICE_CORE))
            return;

    struct perf_event_mmap_page **pages = pk_arena_array(&counters->arena, group->part_count, sizeof(void *));
    while (pages && mapped < group->part_count && (pages[mapped] = pk_user_map(parts[mapped].fd)))
        mapped++;
    if (mapped == group->part_count && note_reader(counters))
        group->pages = pages;
    else
        unmap_pages(pages, mapped);
}

/*
 * A thread that starts while we attach inherits the counters only if its parent has them already, and nothing
 * tells whether it did. Attaching to it could count it twice, so we start again until no thread is new.
 */
static int attach(struct pmu_counters *counters, const struct pmu_counters_options *options,
                  struct pmu_error *error)
{
    bool must_check =
        options->pid_count && (counters->flags & PMU_COUNTERS_INHERIT) && !counters->awaits_exec;

    for (int attempt = 1;; attempt++) {
        PK_TRY(pk_open_groups(counters, error));
        PK_TRY(pk_open_clocks(counters, error));
        PK_TRY(pk_open_task_clocks(counters, error));
        if (must_check)
            PK_TRY(pk_list_tasks(&counters->tasks, options, &counters->may_miss_threads, error));
        if (!counters->may_miss_threads || attempt == ATTACH_ATTEMPTS)
            return 0;
        pk_close_groups(counters, 0);
        for (size_t i = 0; i < counters->source_count; i++)
            counters->sources[i].failure = NULL;
        counters->tasks.count = 0;
        PK_TRY(pk_choose_target(counters, options, error));
    }
}

static int check_tasks(const struct pmu_counters *counters, const struct pmu_counters_options *options,
                       struct pmu_error *error)
{
    for (size_t i = 0; i < options->pid_count + options->tid_count; i++) {
        bool is_process = i < options->pid_count;
        pid_t id = is_process ? options->pids[i] : options->tids[i - options->pid_count];
        bool is_found = id == 0;

        for (size_t j = 0; !is_found && j < counters->groups.count; j++) {
            const struct pk_target_task *task = &counters->tasks.items[counters->groups.items[j].task];

            is_found = task->tid == id || task->process == id;
        }
        if (!is_found) {
            pk_error_set(error, PMU_ERR_SYSTEM, "there is no %s %d", is_process ? "process" : "thread",
                         (int)id);
            error->system_error = ESRCH;
            return PMU_ERR_SYSTEM;
        }
    }
    return 0;
}

static int check_outcome(const struct pmu_counters *counters, const struct pmu_counters_options *options,
                         struct pmu_error *error)
{
    const struct pk_counter *failed = NULL;
    bool is_any_open = false;

    for (size_t i = 0; i < counters->counter_count; i++) {
        const struct pk_counter *counter = &counters->counters[i];

        is_any_open |= counter->info.is_open;
        /* Missing privilege is what to mend first. */
        if (!counter->info.is_open && counter->failure &&
            (!failed || (counter->failure->status == PMU_ERR_PERMISSION &&
                         failed->failure->status != PMU_ERR_PERMISSION)))
            failed = counter;
    }
    if (is_any_open && (counters->flags & PMU_COUNTERS_KEEP_GOING))
        return 0;
    if (!failed)
        return check_tasks(counters, options, error);
    *error = *failed->failure;
    pk_error_prefix(error, "%s", failed->info.label);
    return error->status;
}

static void prepare_reading(struct pmu_counters *counters)
{
    counters->is_one_group = counters->groups.count == 1 &&
                             counters->parts.count == counters->counter_count && !counters->has_tools &&
                             !pk_counts_cpus(counters);
    for (size_t i = 0; i < counters->counter_count; i++) {
        const struct pk_counter *counter = &counters->counters[i];

        counters->has_levels |= counter->info.is_level;
        counters->is_one_group &= counter->info.is_open && counter->parts[0] == i && !counter->doubts_zero &&
                                  !counter->info.is_level;
    }
    for (size_t i = 0; PK_HAS_USER_READ && counts_only_caller(counters) && i < counters->groups.count; i++)
        map_group(counters, &counters->groups.items[i]);
}

static int fill(struct pmu_counters *counters, const struct pmu_event *const *events, size_t count,
                const struct pmu_counters_options *given, struct pmu_error *error)
{
    struct pmu_counters_options options;

    PK_TRY(pk_copy_options(&options, sizeof options, given, error));
    PK_TRY(pk_require_live(counters->machine, error));
    if (options.flags >= PMU_COUNTERS_PER_PMU << 1)
        return pk_fail(error, PMU_ERR_UNSUPPORTED, "a flag is newer than pmukit %s", pmu_version());
    if (count == 0)
        return pk_fail(error, PMU_ERR_ARGUMENT, "there are no events to count");
    counters->flags = options.flags;
    counters->awaits_exec = options.flags & PMU_COUNTERS_FROM_EXEC;
    counters->buffer = pk_arena_new(&counters->arena, uint64_t, PK_HEADER_WORDS + count);
    if (!counters->buffer)
        return pk_fail_memory(error);

    PK_TRY(pk_choose_target(counters, &options, error));
    PK_TRY(pk_take_events(counters, events, count, &options, error));
    if (PK_HAS_USER_READ && counts_only_caller(counters))
        ask_for_user_reads(counters);
    PK_TRY(attach(counters, &options, error));
    PK_TRY(pk_finish_counters(counters, error));
    PK_TRY(check_outcome(counters, &options, error));
    prepare_reading(counters);
    return 0;
}

int pmu_counters_open_events(struct pmu_machine *machine, const struct pmu_event *const *events, size_t count,
                             const struct pmu_counters_options *options, struct pmu_counters **counters,
                             struct pmu_error *error)
{
    struct pmu_counters *opened = calloc(1, sizeof *opened);
    struct pmu_error cause; /* also holds the failures that are not fatal */

    *counters = NULL;
    if (!opened)
        return pk_fail_memory(error);
    opened->machine = machine;

    int status = fill(opened, events, count, options, &cause);
    if (status == 0) {
        *counters = opened;
        return 0;
    }
    if (error)
        *error = cause;
    pmu_counters_close(opened);
    return status;
}

static int open_list(const struct pmu_events *list, const struct pmu_counters_options *options,
                     struct pmu_counters **counters, struct pmu_error *error)
{
    size_t count = pmu_events_count(list);
    const struct pmu_event **events = calloc(count + 1, sizeof(void *));

    if (!events)
        return pk_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        events[i] = pmu_events_get(list, i);

    int status = pmu_counters_open_events(pmu_events_machine(list), events, count, options, counters, error);
    free(events);
    return status;
}

int pmu_counters_open(struct pmu_machine *machine, const char *spec,
                      const struct pmu_counters_options *options, struct pmu_counters **counters,
                      struct pmu_error *error)
{
    struct pmu_machine *own = NULL;
    struct pmu_events *list = NULL;

    *counters = NULL;
    if (!machine)
        PK_TRY(pmu_machine_open(NULL, &own, error));

    int status = pmu_events_new(machine ? machine : own, &list, error);
    if (status == 0)
        status = pmu_events_add(list, spec, error);
    if (status == 0)
        status = open_list(list, options, counters, error);
    pmu_events_free(list);
    if (*counters)
        (*counters)->owns_machine = own != NULL;
    else
        pmu_machine_close(own);
    return status;
}

void pmu_counters_close(struct pmu_counters *counters)
{
    if (!counters)
        return;
    if (counters->reader) {
        for (size_t i = 0; *counters->reader && i < counters->groups.count; i++)
            unmap_pages(counters->groups.items[i].pages, counters->groups.items[i].part_count);
        munmap(counters->reader, sizeof *counters->reader);
    }
    pk_close_groups(counters, 0);
    free(counters->parts.items);
    free(counters->groups.items);
    free(counters->tasks.items);
    free(counters->zones.items);
    pk_arena_free(&counters->arena);
    if (counters->owns_machine)
        pmu_machine_close(counters->machine);
    free(counters);
}

size_t pmu_counters_count(const struct pmu_counters *counters)
{
    return counters->counter_count;
}

const struct pmu_counter_info *pmu_counters_info(const struct pmu_counters *counters, size_t index)
{
    return index < counters->counter_count ? &counters->counters[index].info : NULL;
}

const struct pmu_count_part *pmu_counters_part(const struct pmu_counters *counters, size_t index)
{
    const struct pmu_count_part *part =
        index < counters->parts.count ? &counters->parts.items[index].place : NULL;

    return part && part->counter != PK_NONE ? part : NULL; /* the clocks come last, and are ours */
}
