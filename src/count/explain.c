/* Says why a count is missing, or covers less than was asked for. */
#include "base/text.h"
#include "count/counters.h"
#include "count/diagnose.h"

/* Beyond any drift between the kernel's clock and ours. */
#define OFFLINE_FRACTION 0.02
#define OFFLINE_NANOSECONDS 20e6

/* Adds a sentence to the note. The first one that has a remedy gives the hint. */
static struct pk_text next_sentence(struct pmu_error *note)
{
    struct pk_text text = {note->message, sizeof note->message, strlen(note->message)};

    if (text.length)
        pk_text_printf(&text, "; ");
    return text;
}

static void explain_no_room(const struct pmu_counters *counters, const struct pk_counter *counter,
                            uint64_t enabled, struct pmu_error *note)
{
    enum {
        ONE_TURN_NANOSECONDS = 100000000
    };
    const struct pk_source *source = &counters->sources[counter->info.event];
    const struct pk_group *group = &counters->groups.items[counters->parts.items[counter->parts[0]].group];
    struct pk_text text = next_sentence(note);
    bool has_rivals = false;

    for (size_t i = 0; i < counters->source_count; i++)
        has_rivals |=
            counters->sources[i].device == source->device && counters->sources[i].leader != source->leader;

    note->status = PMU_ERR_LIMIT;
    if (has_rivals && !group->is_evicted && enabled < ONE_TURN_NANOSECONDS) {
        pk_text_printf(&text, "the time ended before its turn on the counters came");
        pk_error_hint(note, "count for longer, or fewer events at once");
    } else if ((source->device_flags & PMU_DEVICE_CORE) &&
               pk_kernel_setting(counters->machine, "nmi_watchdog", 0) > 0) {
        pk_text_printf(&text, "it never got onto the counters, one of which the NMI watchdog holds");
        pk_error_hint(note, "run `sudo sysctl kernel.nmi_watchdog=0`, or make the group smaller");
    } else {
        pk_text_printf(&text, "it never got onto the counters, which pinned events or another program hold");
        pk_error_hint(note, "make the group smaller, or stop the other user of the counters");
    }
}

static void explain_missing(const struct pmu_counters *counters, const struct pk_counter *counter,
                            const struct pmu_count *count, struct pmu_error *note)
{
    bool ran = false, is_evicted = false;

    for (size_t i = 0; i < counter->part_count; i++) {
        const struct pk_group *group =
            &counters->groups.items[counters->parts.items[counter->parts[i]].group];

        ran |= group->span.running > 0;
        is_evicted |= group->is_evicted;
    }
    if (is_evicted || (!ran && count->enabled > 0)) {
        explain_no_room(counters, counter, count->enabled, note);
        return;
    }

    struct pk_text text = next_sentence(note);
    if (ran) {
        pk_text_printf(&text, "it did not fire in user space, and may fire in the kernel");
    } else {
        pk_text_printf(&text, "nothing that it watches ran while it was counting");
        note->system_error = EAGAIN;
    }
}

static void explain_offline(const struct pmu_counters *counters, const struct pk_counter *counter,
                            struct pmu_error *note)
{
    double expected = (double)counters->watched_at_read * (1 - OFFLINE_FRACTION) - OFFLINE_NANOSECONDS;
    struct pmu_cpus lost = {0};
    char list[128];

    if (!pk_counts_cpus(counters) || counter->info.cgroup)
        return;
    for (size_t i = 0; i < counter->part_count; i++) {
        const struct pk_part *part = &counters->parts.items[counter->parts[i]];
        const struct pk_group *group = &counters->groups.items[part->group];

        if (!group->is_evicted && (double)group->span.enabled < expected)
            pmu_cpus_add(&lost, part->place.cpu);
    }
    if (pmu_cpus_format(&lost, list, sizeof list)) {
        struct pk_text text = next_sentence(note);

        pk_text_printf(&text, "CPU %s went offline, and was not counted after that", list);
    }
}

static void explain_coverage(const struct pmu_counters *counters, const struct pk_counter *counter,
                             struct pmu_error *note)
{
    if (counter->flags & PMU_COUNT_SOME_CPUS) {
        struct pk_text text = next_sentence(note);
        char list[128];

        pmu_cpus_format(counter->covered, list, sizeof list);
        pk_text_printf(&text, "counted only on CPU %s", list);
        if (counter->failure)
            pk_text_printf(&text, " (on the rest: %s)", counter->failure->message);
    }
    if (counter->flags & PMU_COUNT_USER_ONLY) {
        struct pk_text text = next_sentence(note);

        if (text.length == 0 && !counters->may_miss_threads)
            note->status = PMU_ERR_PERMISSION;
        pk_text_printf(&text, "counted in user space only, as perf_event_paranoid is %d",
                       pk_kernel_setting(counters->machine, "perf_event_paranoid", 2));
        if (!note->hint[0])
            pk_hint_paranoid(note, 1);
    }
    if (counters->may_miss_threads) {
        struct pk_text text = next_sentence(note);

        pk_text_printf(&text, "threads kept starting while attaching, and some of those may be missing");
    }
}

bool pmu_counters_explain(const struct pmu_counters *counters, size_t index, struct pmu_error *note)
{
    struct pmu_count count;

    if (index >= counters->counter_count || !note)
        return false;

    const struct pk_counter *counter = &counters->counters[index];
    pk_error_set(note, PMU_OK, "%s", "");
    if (!counter->info.is_open) {
        if (counter->failure)
            *note = *counter->failure;
        else
            pk_error_set(note, PMU_ERR_SYSTEM, "its tasks had ended");
        return true;
    }
    pmu_counters_sum(counters, index, counter->parts, counter->part_count, &count);
    if (count.state != PMU_COUNTED)
        explain_missing(counters, counter, &count, note);
    explain_offline(counters, counter, note);
    explain_coverage(counters, counter, note);
    return note->message[0] != '\0';
}
