#include "tour.h"

#include "../explore/machines.h"
#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>

typedef int tour_stop(struct pmu_machine *machine, struct pk_text *log, struct pmu_error *error);

static void log_events(const struct pmu_events *events, struct pk_text *log)
{
    const struct pmu_event *event;
    for (size_t i = 0; (event = pmu_events_get(events, i)); i++)
        pk_text_printf(log, "%s %u:%" PRIx64 ":%" PRIx64 " under %d\n", event->label, event->attr.perf.type,
                       pmu_attr_config(&event->attr, 0), pmu_attr_config(&event->attr, 1), event->leader);
}

static int encode(struct pmu_machine *machine, struct pk_text *log, struct pmu_error *error)
{
    union pmu_attr attr;
    PK_TRY(pmu_encode(machine, "ocr.remote", &attr, error));
    pk_text_printf(log, "%" PRIx64 "\n", pmu_attr_config(&attr, 1));
    struct pmu_events *events;
    PK_TRY(pmu_events_new(machine, &events, error));
    int status = pmu_events_add(
        events, "{cycles,l2_rqsts.miss}:u,cpu/instructions,cmask=2,name=x/,unc_m_reads,clockticks,r1d3",
        error);
    log_events(events, log);
    pmu_events_free(events);
    return status;
}

static int misspell(struct pmu_machine *machine, struct pk_text *log, struct pmu_error *error)
{
    union pmu_attr attr;
    int status = pmu_encode(machine, "pm_st_fin", &attr, error);
    if (status != PMU_ERR_OTHER_CPU)
        return status;
    const char *names[4];
    size_t count = PK_COUNT(names);
    PK_TRY(pmu_suggest(machine, "l2_rqst.mis", PMU_SEARCH_EVENTS, names, &count, error));
    for (size_t i = 0; i < count; i++)
        pk_text_printf(log, "%s\n", names[i]);
    return 0;
}

static int search(struct pmu_machine *machine, struct pk_text *log, struct pmu_error *error)
{
    const struct pmu_search_options searches[] = {
        {.size = sizeof searches[0]},
        {.size = sizeof searches[0], .words = "l2 miss", .flags = PMU_SEARCH_ALL_CPUS},
    };
    for (size_t i = 0; i < PK_COUNT(searches); i++) {
        struct pmu_matches *matches;
        PK_TRY(pmu_search(machine, &searches[i], &matches, error));
        for (size_t m = 0; m < matches->count; m++)
            pk_text_printf(log, "%s %s\n", matches->items[m]->name, matches->items[m]->pmu);
        pmu_matches_free(matches);
    }
    return 0;
}

static int describe(struct pmu_machine *machine, struct pk_text *log, struct pmu_error *error)
{
    struct pmu_description *description;
    PK_TRY(pmu_describe(machine, "l2_rqsts.miss", &description, error));
    const char *spec = description->definitions[0]->perf_spec;
    pk_text_printf(log, "%s on %zu more\n", spec ? spec : "none", description->other_cpu_count);
    pmu_description_free(description);
    return 0;
}

static int decode(struct pmu_machine *machine, struct pk_text *log, struct pmu_error *error)
{
    const char *const specs[] = {"r3f24", "r1003f24", "r20016"};
    for (size_t i = 0; i < PK_COUNT(specs); i++) {
        struct pmu_decoder *decoder;
        const struct pmu_decoding *decoding;
        PK_TRY(pmu_decoder_new(machine, i == 2 ? PMU_SEARCH_ALL_CPUS : 0, &decoder, error));
        int status = pmu_decode(decoder, specs[i], &decoding, error);
        for (size_t m = 0; status == 0 && m < decoding->count; m++)
            pk_text_printf(log, "%s %d\n", decoding->meanings[m]->match.name, decoding->is_exact);
        pmu_decoder_free(decoder);
        PK_TRY(status);
    }
    return 0;
}

static int log_cpu(const struct pmu_known_cpu *cpu, void *log)
{
    pk_text_printf(log, "%s\n", cpu->name);
    return 0;
}

static int survey(struct pmu_machine *machine, struct pk_text *log, struct pmu_error *error)
{
    const struct pmu_topology *topology;
    PK_TRY(pmu_machine_topology(machine, &topology, error));
    pk_text_printf(log, "%d CPUs\n", topology->cpus_online);
    struct pmu_device *const *devices;
    size_t count;
    PK_TRY(pmu_machine_devices(machine, &devices, &count, error));
    for (size_t i = 0; i < count; i++) {
        const struct pmu_format *formats;
        size_t format_count;
        PK_TRY(pmu_device_formats(devices[i], &formats, &format_count, error));
        pk_text_printf(log, "%s has %zu terms\n", pmu_device_name(devices[i]), format_count);
    }
    return pmu_machine_each_known_cpu(machine, log_cpu, log, error);
}

static int evaluate(const struct pmu_metrics *metrics, struct pk_text *log, struct pmu_error *error)
{
    const struct pmu_metric_count counts[] = {{.event = 0, .value = 1, .running = 1},
                                              {.event = 1, .value = 4, .running = 1}};
    struct pmu_evaluator *evaluator;
    PK_TRY(pmu_evaluator_new(metrics, &evaluator, error));
    int status = pmu_evaluator_run(evaluator, counts, PK_COUNT(counts), error);
    if (status == 0)
        pk_text_printf(log, "%g\n", pmu_evaluator_value(evaluator, 0)->value);
    pmu_evaluator_free(evaluator);
    return status;
}

static int measure(struct pmu_machine *machine, struct pk_text *log, struct pmu_error *error)
{
    const char *name = "l2_miss_ratio";
    struct pmu_metrics_options options = {.size = sizeof options, .names = &name, .name_count = 1};
    struct pmu_metrics *metrics;
    PK_TRY(pmu_metrics_select(machine, &options, &metrics, error));
    int status = evaluate(metrics, log, error);
    pmu_metrics_free(metrics);
    return status;
}

static int log_plan(struct pmu_machine *machine, struct pk_text *log, struct pmu_error *error)
{
    struct pmu_metrics_options chosen = {.size = sizeof chosen, .topdown = PMU_TOPDOWN_ALL};
    struct pmu_metrics *metrics;
    PK_TRY(pmu_metrics_select(machine, &chosen, &metrics, error));
    struct pmu_plan_options options = {.size = sizeof options, .metrics = metrics};
    struct pmu_plan *plan;
    int status = pmu_plan_make(machine, &options, &plan, error);
    if (status == 0) {
        log_events(pmu_plan_events(plan), log);
        pmu_plan_free(plan);
    }
    pmu_metrics_free(metrics);
    return status;
}

static int plan_on_a_model(struct pmu_machine *machine, struct pk_text *log, struct pmu_error *error)
{
    struct pmu_machine *model;
    PK_TRY(pmu_machine_open_model(machine, "power7", &model, error));
    int status = log_plan(model, log, error);
    pmu_machine_close(model);
    return status;
}

static tour_stop *const stops[TOUR_STOPS] = {encode, misspell, search,  describe,
                                             decode, survey,   measure, plan_on_a_model};

void tour_prepare(void)
{
    write_server();
    fixture_write("m/sys/devices/system/cpu/online", "0-3\n");
}

int tour_open(struct pmu_machine **machine, struct pmu_error *error)
{
    struct pmu_machine_options options = {.size = sizeof options, .snapshot = "m", .catalog = "c"};
    return pmu_machine_open(&options, machine, error);
}

int tour_visit(struct pmu_machine *machine, unsigned stop, struct tour_log *log, struct pmu_error *error)
{
    struct pk_text text = pk_text_start(log->stops[stop], TOUR_LOG_SIZE);
    return stops[stop](machine, &text, error);
}

int tour_run(struct pmu_machine *machine, unsigned first, struct tour_log *log, struct pmu_error *error)
{
    for (unsigned i = 0; i < TOUR_STOPS; i++)
        PK_TRY(tour_visit(machine, (first + i) % TOUR_STOPS, log, error));
    return 0;
}

void assert_same_tour(const struct tour_log *one, const struct tour_log *other)
{
    for (unsigned i = 0; i < TOUR_STOPS; i++) {
        assert_true(one->stops[i][0]);
        assert_string_equal(one->stops[i], other->stops[i]);
    }
}
