#include "fuzz.h"

#include <pmukit/metric.h>

enum {
    MOST_CPUS = 3,
    MOST_SPECS = 12
};

struct visit {
    struct pmu_machine *machine;
    struct pmu_events *events;
    unsigned count;
};

struct pmu_machine *fuzz_open(struct pmu_machine_options options)
{
    struct pmu_machine *machine;
    options.size = sizeof options;
    options.catalog = "none";
    return fuzz_ok(pmu_machine_open(&options, &machine, &fuzz_error)) ? machine : NULL;
}

struct pmu_machine *fuzz_open_model(const char *cpu, const void *catalog, size_t size)
{
    struct pmu_machine *machine =
        fuzz_open((struct pmu_machine_options){.cpu = cpu, .embedded = catalog, .embedded_size = size});
    FUZZ_REQUIRE(machine);
    return machine;
}

void fuzz_use_metrics(struct pmu_machine *machine, const char *names)
{
    const struct pmu_metrics_options options = {.size = sizeof options, .names = &names, .name_count = 1};
    struct pmu_metrics *metrics;
    if (!fuzz_ok(pmu_metrics_select(machine, &options, &metrics, &fuzz_error)))
        return;
    struct pmu_metric_count counts[MOST_SPECS];
    size_t count = 0;
    for (; count < MOST_SPECS && count < pmu_metrics_event_count(metrics); count++) {
        fuzz_see(pmu_metrics_event(metrics, count)->spec);
        counts[count] = (struct pmu_metric_count){.event = count, .value = 1e9 * (double)count, .running = 1};
    }
    struct pmu_evaluator *evaluator;
    if (fuzz_ok(pmu_evaluator_new(metrics, &evaluator, &fuzz_error))) {
        bool ran = fuzz_ok(pmu_evaluator_run(evaluator, counts, count, &fuzz_error));
        for (size_t i = 0; ran && i < pmu_metrics_count(metrics); i++)
            fuzz_see(pmu_evaluator_value(evaluator, i)->reason);
        pmu_evaluator_free(evaluator);
    }
    pmu_metrics_free(metrics);
}

static void use_spec(struct visit *visit, const char *spec)
{
    pmu_events_clear(visit->events);
    if (fuzz_ok(pmu_events_add(visit->events, spec, &fuzz_error)))
        fuzz_see_events(visit->events);
}

static int use_entry(const struct pmu_entry *entry, struct pmu_device *device, void *context)
{
    struct visit *visit = context;
    if (pmu_entry_layer(entry) == PMU_LAYER_BUILT_IN)
        return 0;
    for (enum pmu_text which = PMU_TEXT_NAME; which <= PMU_TEXT_COUNTERS_NO_SMT; which++)
        fuzz_see(pmu_entry_text(entry, which));
    fuzz_see(pmu_entry_table(entry));
    const char *unit;
    pmu_entry_scale(entry, &unit);
    fuzz_see(unit);
    char terms[64];
    fuzz_see_number(pmu_entry_format_terms(entry, terms, sizeof terms));
    if (pmu_entry_flags(entry) & PMU_ENTRY_METRIC)
        return 0;
    struct pmu_event event;
    if (device && fuzz_ok(pmu_entry_encode(entry, device, &event, &fuzz_error)))
        fuzz_see_number(event.attr.perf.config);
    if (visit->count++ < MOST_SPECS)
        use_spec(visit, pmu_entry_text(entry, PMU_TEXT_NAME));
    return 0;
}

static void use_devices(struct visit *visit)
{
    struct pmu_device *const *devices;
    size_t count;
    if (!fuzz_ok(pmu_machine_devices(visit->machine, &devices, &count, &fuzz_error)))
        return;
    for (size_t i = 0; i < count; i++) {
        const struct pmu_device_info *info;
        const struct pmu_format *formats;
        size_t format_count;
        if (!fuzz_ok(pmu_device_info(devices[i], &info, &fuzz_error)) ||
            !fuzz_ok(pmu_device_formats(devices[i], &formats, &format_count, &fuzz_error)))
            continue;
        fuzz_see(info->alias);
        fuzz_see(info->identifier);
        fuzz_see(info->cpu_id);
        char text[256];
        if (info->cpus)
            fuzz_see_number(pmu_cpus_format(info->cpus, text, sizeof text));
        for (size_t term = 0; term < format_count && term < 2; term++) {
            snprintf(text, sizeof text, "%s/%s=1/", info->name, formats[term].name);
            use_spec(visit, text);
        }
    }
}

void fuzz_use_machine(struct pmu_machine *machine)
{
    struct visit visit = {.machine = machine};
    if (!fuzz_ok(pmu_events_new(machine, &visit.events, &fuzz_error)))
        return;
    use_devices(&visit);
    fuzz_see(pmu_machine_cpu_id(machine));
    const struct pmu_topology *topology;
    if (fuzz_ok(pmu_machine_topology(machine, &topology, &fuzz_error)))
        PMU_FOR_EACH_CPU(cpu, &topology->online)
            fuzz_see_number((unsigned)topology->places[cpu].core);
    fuzz_ok(pmu_machine_each_event(machine, use_entry, &visit, &fuzz_error));
    fuzz_ok(pmu_machine_each_metric(machine, use_entry, &visit, &fuzz_error));
    use_spec(&visit, "{cycles,r1a8}:u,L1-dcache-load-misses");
    pmu_events_free(visit.events);
}

static int use_cpu(const struct pmu_known_cpu *cpu, void *context)
{
    struct visit *visit = context;
    struct pmu_machine *model;
    fuzz_see(cpu->architecture);
    fuzz_see(cpu->id);
    if (strcmp(cpu->source, "built-in") != 0 && visit->count++ < MOST_CPUS &&
        fuzz_ok(pmu_machine_open_model(visit->machine, cpu->name, &model, &fuzz_error))) {
        fuzz_use_machine(model);
        fuzz_use_metrics(model, "all");
        pmu_machine_close(model);
    }
    return 0;
}

bool fuzz_use_catalog(const void *bytes, size_t size)
{
    struct visit visit = {
        .machine = fuzz_open(
            (struct pmu_machine_options){.cpu = "arm1176", .embedded = bytes, .embedded_size = size}),
    };
    bool opened =
        visit.machine && fuzz_ok(pmu_machine_each_known_cpu(visit.machine, use_cpu, &visit, &fuzz_error));
    pmu_machine_close(visit.machine);
    return opened;
}
