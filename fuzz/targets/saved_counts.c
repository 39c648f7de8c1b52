/* Counts that perf stat saved: read, matched to a CPU's metrics, and evaluated. */
#include "fuzz.h"

#include <pmukit/saved.h>

static int use_sample(const struct pmu_saved_sample *sample, void *evaluator)
{
    FUZZ_REQUIRE(!sample->place_kind == !sample->place);
    FUZZ_REQUIRE(sample->time >= 0 && sample->enabled >= 0);
    fuzz_see(sample->place);
    fuzz_see(sample->cgroup);
    for (size_t i = 0; i < sample->count; i++) {
        const struct pmu_metric_count *count = &sample->counts[i];
        FUZZ_REQUIRE(count->missing || count->value >= 0);
        FUZZ_REQUIRE(count->running >= 0 && count->running <= 1);
        fuzz_see_number(count->group);
    }
    return pmu_evaluator_run(evaluator, sample->counts, sample->count, &fuzz_error);
}

static void use_saved(const struct pmu_saved *saved, struct pmu_machine *machine)
{
    const struct pmu_metrics_options options = {.size = sizeof options,
                                                .names = (const char *const[]){"all"},
                                                .name_count = 1,
                                                .target = PMU_METRIC_SAVED,
                                                .counted = pmu_saved_info(saved)->counted,
                                                .counted_count = pmu_saved_info(saved)->counted_count};
    struct pmu_metrics *metrics;
    struct pmu_evaluator *evaluator;

    if (!fuzz_ok(pmu_metrics_select(machine, &options, &metrics, &fuzz_error)))
        return;
    if (fuzz_ok(pmu_evaluator_new(metrics, &evaluator, &fuzz_error))) {
        fuzz_ok(pmu_saved_each_sample(saved, metrics, use_sample, evaluator, &fuzz_error));
        pmu_evaluator_free(evaluator);
    }
    pmu_metrics_free(metrics);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *stream = size ? fmemopen((void *)data, size, "r") : NULL;
    struct pmu_saved *saved;

    if (!stream)
        return 0;
    if (fuzz_ok(pmu_saved_read(stream, "counts", &saved, &fuzz_error))) {
        struct pmu_machine *machine = fuzz_open_model("one", fuzz_catalog, fuzz_catalog_size);
        if (machine)
            use_saved(saved, machine);
        pmu_machine_close(machine);
        pmu_saved_free(saved);
    }
    fclose(stream);
    return 0;
}
