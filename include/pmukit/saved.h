/* Counts that perf stat or pmu stat saved with -j or -x. Link with libpmukit-import. */
#ifndef PMUKIT_SAVED_H
#define PMUKIT_SAVED_H

#include <pmukit/metric.h>
#include <stdio.h>

PMU_BEGIN_DECLS

#define PMU_SAVED_MAX_LINE 65536       /* bytes */
#define PMU_SAVED_MAX_EVENTS 16384     /* in one place and interval, repeats included; and different names */
#define PMU_SAVED_MAX_COUNTS 100000000 /* in a file; each takes 32 bytes of memory */

/* A file's counts. They never change, so threads may share them. */
struct pmu_saved;

struct pmu_saved_info {
    const char *const *counted; /* the events that were not refused, for pmu_metrics_options */
    size_t counted_count;
    /* Lines that are neither counts nor comments, such as the workload's own messages or a cut last line. */
    size_t skipped_lines, first_skipped_line;
};

/*
 * Reads the stream to its end. The format, separator and decimal mark are told from the lines. `name` is for
 * messages. Fails for a damaged count, and for text in another format. An empty file is one empty sample.
 */
PMU_API int pmu_saved_read(FILE *stream, const char *name, struct pmu_saved **saved, struct pmu_error *error);
PMU_API void pmu_saved_free(struct pmu_saved *saved);

/* Owned by `saved`. */
PMU_API const struct pmu_saved_info *pmu_saved_info(const struct pmu_saved *saved);

/* One run or interval in one place. It is valid during the visit. */
struct pmu_saved_sample {
    bool is_interval;
    double time;            /* seconds from the start to the interval's end */
    const char *place_kind; /* perf's JSON key: "cpu", "core", "socket", "thread"...; NULL for everywhere */
    const char *place;      /* "3", "S0-D0-C1" */
    const char *cgroup;     /* NULL for none */
    double enabled;         /* nanoseconds for which the counters were enabled; 0 if unknown */
    /* For pmu_evaluator_run(). A group has the same number in every sample. */
    const struct pmu_metric_count *counts;
    size_t count;
};

typedef int pmu_saved_visitor(const struct pmu_saved_sample *sample, void *context);

/*
 * Visits the samples in the file's order, with the counts that `metrics` reads, leaving out places that have
 * none of them. Stops at a visitor's nonzero result, and returns it.
 */
PMU_API int pmu_saved_each_sample(const struct pmu_saved *saved, const struct pmu_metrics *metrics,
                                  pmu_saved_visitor *visit, void *context, struct pmu_error *error);

PMU_END_DECLS

#endif
