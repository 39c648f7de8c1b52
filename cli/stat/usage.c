/* What an ended command's resource usage adds to its counts. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECOND 1e9
/* Seconds, for what comes before the exec and after the counters' end. */
#define UNWATCHED_ALLOWANCE 0.02

static const struct pmu_event *event_of(const struct stat_table *table, const struct stat_events *events,
                                        const struct stat_row *row)
{
    return &events->items[table->counters[row->counter].event];
}

void stat_refine_cpu_times(struct stat_table *table, const struct stat_events *events,
                           const struct stat_report *report)
{
    for (struct stat_row *row = table->rows; row < table->rows + table->row_count; row++) {
        const struct pmu_event *event = event_of(table, events, row);
        const char *name =
            event->attr.perf.type == PMU_TYPE_TOOL ? pmu_entry_text(&event->entry, PMU_TEXT_NAME) : NULL;

        if (!name || (strcmp(name, "user_time") != 0 && strcmp(name, "system_time") != 0))
            continue;
        row->count.value = row->count.raw =
            (uint64_t)((strcmp(name, "user_time") == 0 ? report->user : report->system) * SECOND + 0.5);
        row->value = (double)row->count.value;
    }
}

bool stat_has_changed_owner(pid_t pid)
{
    char path[32];
    struct stat status;

    snprintf(path, sizeof path, "/proc/%d", (int)pid);
    return geteuid() != 0 && stat(path, &status) == 0 &&
           (status.st_uid != geteuid() || status.st_gid != getegid());
}

bool stat_missed_most_time(const struct stat_table *table, const struct stat_events *events,
                           const struct stat_report *report)
{
    uint64_t watched = 0;

    for (const struct stat_row *row = table->rows; row < table->rows + table->row_count; row++) {
        const struct pmu_event *event = event_of(table, events, row);

        if (event->attr.perf.type != PMU_TYPE_TOOL && !(event->flags & PMU_EVENT_NO_INHERIT) &&
            row->count.state == PMU_COUNTED && !(row->count.flags & PMU_COUNT_SOME_CPUS) &&
            row->count.enabled > watched)
            watched = row->count.enabled;
    }
    return watched && report->user > 2 * (double)watched / SECOND + UNWATCHED_ALLOWANCE;
}

void stat_withdraw_counts(struct stat_table *table, const struct stat_events *events)
{
    for (struct stat_row *row = table->rows; row < table->rows + table->row_count; row++) {
        struct stat_counter *counter = &table->counters[row->counter];

        if (event_of(table, events, row)->attr.perf.type == PMU_TYPE_TOOL || row->part_count == 0)
            continue;
        row->count = (struct pmu_count){.state = PMU_NOT_COUNTED};
        row->value = 0;
        free(counter->note);
        counter->note = NULL;
        stat_add_note(counter,
                      "the kernel stopped counting where the command ran a set-user-ID program, such as "
                      "sudo; run pmu as that program's user");
    }
}
