/* What a reader of any result has to know: what the hardware left out, and what was lost. */
#include "mem/recording.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    SPE_BRANCHES = 1,
    SPE_LOADS = 2,
    SPE_STORES = 4,
    SPE_TYPE_SHIFT = 32,
    SPE_MIN_LATENCY = 0xfff
};

static bool is_spe(const struct pk_metadata *metadata, const struct pk_recorded_event *event)
{
    return metadata->has_spe && (event->type == metadata->spe_type || pk_starts_with(event->name, "arm_spe"));
}

/* Intel's load-latency events and AMD's IBS have their threshold in config1. */
static uint64_t load_threshold(const struct pk_recorded_event *event)
{
    static const uint16_t intel_events[] = {0x01cd, 0x05d0, 0x100b};
    if (!(event->sample_type & PERF_SAMPLE_DATA_SRC) || event->type < PERF_TYPE_RAW)
        return 0;
    for (size_t i = 0; i < PK_COUNT(intel_events); i++)
        if ((uint16_t)event->config == intel_events[i])
            return (uint16_t)event->config1;
    return pk_starts_with(event->name, "ibs_op") ? event->config1 & 0xfff : 0;
}

/* Returns the types of operation that the event samples. */
static uint64_t note_spe_filters(struct pmu_mem_recording *recording, const struct pk_recorded_event *event)
{
    uint64_t types = event->config >> SPE_TYPE_SHIFT & (SPE_BRANCHES | SPE_LOADS | SPE_STORES);
    if (event->config1 || event->config3)
        pk_note(recording, "a filter was on: event_filter=%#" PRIx64 ", inv_event_filter=%#" PRIx64,
                event->config1, event->config3);
    return types ? types : SPE_BRANCHES | SPE_LOADS | SPE_STORES;
}

static void note_filters(struct pmu_mem_recording *recording)
{
    const struct pk_metadata *metadata = &recording->metadata;
    uint64_t *highest = &recording->summary.min_latency;
    uint64_t types = 0;
    for (size_t i = 0; i < metadata->events.count; i++) {
        const struct pk_recorded_event *event = &metadata->events.items[i];
        if (is_spe(metadata, event))
            types |= note_spe_filters(recording, event);
        uint64_t threshold =
            is_spe(metadata, event) ? event->config2 & SPE_MIN_LATENCY : load_threshold(event);
        *highest = MAX(*highest, threshold);
    }
    if (types && !(types & SPE_LOADS))
        pk_note(recording, "a filter was on: loads were not sampled");
    recording->summary.has_no_stores = types && !(types & SPE_STORES);
    if (recording->summary.has_no_stores)
        pk_note(recording, "a filter was on: stores were not sampled");
    if (*highest)
        pk_note(recording, "a latency filter was on (%s=%" PRIu64 "): faster accesses were not sampled",
                metadata->has_spe ? "min_latency" : "ldlat", *highest);
}

void pk_note_findings(struct pmu_mem_recording *recording)
{
    const struct pmu_mem_summary *summary = &recording->summary;
    const struct {
        uint64_t count;
        const char *what;
    } losses[] = {
        {summary->lost_records, "records lost while recording"},
        {summary->lost_samples, "samples lost while recording"},
        {summary->truncated_buffers, "trace buffers truncated while recording"},
        {summary->collided_buffers, "trace buffers in which samples collided and were dropped"},
        {summary->cut_records, "cut SPE records left out"},
        {summary->damaged_records, "undecodable records left out"},
        {summary->unknown_packets, "unknown SPE packets skipped"},
        {recording->foreign_trace_bytes, "bytes of a trace that is not Arm SPE left out"},
    };
    note_filters(recording);
    for (size_t i = 0; i < PK_COUNT(losses); i++)
        if (losses[i].count)
            pk_note(recording, "%s: %" PRIu64, losses[i].what, losses[i].count);
    if (recording->metadata.used_events_for_levels && summary->accesses)
        pk_note(recording, "this core's data sources are not known, so levels go by SPE's events: "
                           "dram is any miss in the last-level cache");
}
