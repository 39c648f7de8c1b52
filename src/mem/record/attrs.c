/* From the events that were asked for to the attrs that sample memory accesses with them. */
#include "base/text.h"
#include "count/diagnose.h"
#include "event/encode.h"
#include "machine/machine.h"
#include "mem/record/recorder.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    USUAL_FREQUENCY = 4000,
    MOST_PRECISE = 3
};

/* ---- Terms, which the PMU's facts name ---- */

static const char *fact_of(const struct pmu_event *event, const char *key)
{
    return event->device ? pmu_device_fact(event->device, key) : NULL;
}

static uint64_t number_fact(const struct pmu_event *event, const char *key, uint64_t otherwise)
{
    const char *text = fact_of(event, key);
    uint64_t value;
    return text && pk_parse_number(pk_span_of(text), 0, &value) == 0 ? value : otherwise;
}

static const struct pmu_format *term_of(const struct pmu_event *event, const char *key)
{
    const char *name = fact_of(event, key);
    const struct pmu_format *formats;
    size_t count;
    if (!name || pmu_device_formats(event->device, &formats, &count, NULL) != 0)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    return NULL;
}

static bool is_typed(const struct pmu_event *event, const char *term)
{
    for (const char *mark = event->spec; (mark = strpbrk(mark, "/,"));) {
        mark++;
        if (pk_span_is(pk_span_trim((struct pk_span){mark, strcspn(mark, "=,/")}), term))
            return true;
    }
    return false;
}

/* Accepts the NULL of a term that the PMU lacks. */
static void set_term(struct pmu_event *event, const struct pmu_format *term, uint64_t value)
{
    if (!term)
        return;
    uint64_t *word = &event->attr.words[pk_config_index(term->word)];
    *word = (*word & ~term->mask) | pk_deposit(value, term->mask);
}

static bool has_role(const struct pmu_event *event, const char *role)
{
    const char *name = fact_of(event, role);
    return name && event->entry.private_record &&
           pk_compare_names(name, pmu_entry_text(&event->entry, PMU_TEXT_NAME)) == 0;
}

static bool is_memory_event(const struct pmu_event *event)
{
    return has_role(event, "mem_load") || has_role(event, "mem_store") || has_role(event, "mem_ldst");
}

/* By its code, as the kernel tells it: vendors have more names for the same event. */
static bool is_coded_as(const struct pmu_event *event, const char *role)
{
    struct pmu_event model;
    return pk_event_for_role(event->device, role, &model) && model.attr.perf.type == event->attr.perf.type &&
           model.attr.perf.config == event->attr.perf.config;
}

static bool is_on_core(const struct pmu_event *event)
{
    const struct pmu_device_info *info = pk_info_of(event->device);
    return !info || info->flags & PMU_DEVICE_CORE;
}

/* SPE and IBS, all of whose events are for this. */
static bool is_on_memory_pmu(const struct pmu_event *event)
{
    return !is_on_core(event) && fact_of(event, "mem_ldst");
}

static bool is_software(const struct pmu_event *event)
{
    return !(event->flags & PMU_EVENT_NO_TYPE) && event->attr.perf.type == PERF_TYPE_SOFTWARE;
}

static bool is_fault(const struct pmu_event *event)
{
    uint64_t code = event->attr.perf.config;
    return is_software(event) &&
           (code == PERF_COUNT_SW_PAGE_FAULTS || code == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
            code == PERF_COUNT_SW_PAGE_FAULTS_MAJ || code == PERF_COUNT_SW_ALIGNMENT_FAULTS);
}

static bool is_breakpoint(const struct pmu_event *event)
{
    return event->attr.perf.type == PERF_TYPE_BREAKPOINT;
}

/* ---- One setting each ---- */

void pk_limit_privilege(struct pmu_recorder *recorder, struct pk_sampler *sampler, bool is_user)
{
    struct pmu_event *event = &sampler->event;
    event->attr.perf.exclude_user = !is_user;
    event->attr.perf.exclude_kernel = is_user;
    event->attr.perf.exclude_hv = 1;
    event->flags |= PMU_EVENT_PRIVILEGE_SET;
    set_term(event, term_of(event, "mem_privilege_term"), 1);
    const char *slash = strrchr(event->label, '/');
    bool has_modifiers = strchr(event->label, ':') && !is_breakpoint(event);
    event->label =
        pk_recorder_text(recorder, "%s%s%c", event->label,
                         has_modifiers || (slash && !is_breakpoint(event)) ? "" : ":", is_user ? 'u' : 'k');
}

void pk_set_physical(struct pk_sampler *sampler, bool is_on)
{
    struct perf_event_attr *attr = &sampler->event.attr.perf;
    attr->sample_type =
        (attr->sample_type & ~(uint64_t)PERF_SAMPLE_PHYS_ADDR) | (is_on ? PERF_SAMPLE_PHYS_ADDR : 0);
    set_term(&sampler->event, term_of(&sampler->event, "mem_physical_term"), is_on);
}

static int set_latency(const struct pmu_recorder *recorder, struct pmu_event *event, bool *is_set,
                       struct pmu_error *error)
{
    const struct pmu_format *term = term_of(event, "mem_latency_term");
    bool is_given = recorder->options.flags & PMU_RECORD_MIN_LATENCY;
    bool is_for_loads =
        has_role(event, "mem_load") || (is_on_memory_pmu(event) && !has_role(event, "mem_store"));
    if (!term || !is_for_loads || is_typed(event, term->name))
        return 0;
    uint64_t cycles = is_given ? recorder->options.min_latency : number_fact(event, "mem_latency_default", 0);
    uint64_t least = number_fact(event, "mem_latency_min", 1),
             step = number_fact(event, "mem_latency_step", 1);
    uint64_t most =
        number_fact(event, "mem_latency_max", UINT64_MAX >> (64 - __builtin_popcountll(term->mask)));
    if (cycles && (cycles < least || cycles > most || (step && cycles % step))) {
        pk_error_set(error, PMU_ERR_RANGE, "%s cannot filter at a latency of %" PRIu64 " cycles",
                     pmu_device_name(event->device), cycles);
        pk_error_hint(error,
                      "it takes %" PRIu64 " to %" PRIu64 " in steps of %" PRIu64 ", or 0 for no filter",
                      least, most, step);
        return PMU_ERR_RANGE;
    }
    if (is_given || cycles)
        set_term(event, term, cycles ? cycles : number_fact(event, "mem_latency_off", 0));
    *is_set = true;
    return 0;
}

static int set_rate(const struct pmu_recorder *recorder, struct pk_sampler *sampler, struct pmu_error *error)
{
    const struct pmu_recorder_options *options = &recorder->options;
    struct pmu_event *event = &sampler->event;
    struct perf_event_attr *attr = &event->attr.perf;
    if ((options->period || options->frequency) && !is_typed(event, "period") && !is_typed(event, "freq")) {
        attr->freq = options->frequency != 0;
        attr->sample_period = attr->freq ? options->frequency : options->period;
    }
    if (!attr->sample_period) {
        attr->sample_period = is_fault(event) ? 1 : number_fact(event, "mem_period", 0);
        attr->freq = !attr->sample_period;
    }
    if (!attr->sample_period) {
        int most = pk_kernel_setting(recorder->machine, "perf_event_max_sample_rate", USUAL_FREQUENCY);
        attr->sample_freq = (uint64_t)MAX(1, MIN(most, USUAL_FREQUENCY));
    }
    if (sampler->is_trace && attr->freq) {
        pk_error_set(error, PMU_ERR_UNSUPPORTED, "%s cannot sample at a frequency", event->label);
        pk_error_hint(error, "give a period: the operations from one sample to the next");
        return PMU_ERR_UNSUPPORTED;
    }
    /* With this bit and a fixed period, the kernel would sample every software event. */
    attr->sample_type |= attr->freq ? PERF_SAMPLE_PERIOD : 0;
    return 0;
}

static void set_contents(struct pmu_recorder *recorder, struct pk_sampler *sampler)
{
    struct pmu_event *event = &sampler->event;
    struct perf_event_attr *attr = &event->attr.perf;
    unsigned entry_flags = event->entry.private_record ? pmu_entry_flags(&event->entry) : 0;
    bool is_sourced = is_on_memory_pmu(event) || is_memory_event(event) || is_coded_as(event, "mem_load") ||
                      is_coded_as(event, "mem_store") || entry_flags & PMU_ENTRY_DATA_ADDRESS;

    attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
    attr->sample_type |= is_sourced && !sampler->is_trace ? PERF_SAMPLE_WEIGHT_STRUCT : 0;
    if (!is_sourced && !is_fault(event) && !is_breakpoint(event))
        pk_recorder_note(recorder, "%s is not known to give data addresses", event->label);

    char precision[16];
    sampler->needs_precise =
        is_sourced && is_on_core(event) &&
        (term_of(event, "mem_latency_term") ||
         pmu_device_read(event->device, "caps/max_precise", precision, sizeof precision));
    if (sampler->needs_precise && !attr->precise_ip) {
        attr->precise_ip = MOST_PRECISE;
        event->flags |= PMU_EVENT_MAX_PRECISE;
    }

    const struct pmu_format *time = term_of(event, "mem_time_term");
    const struct pmu_format *physical = term_of(event, "mem_physical_term");
    if (time && !is_typed(event, time->name))
        set_term(event, time, 1);
    pk_set_physical(sampler, physical && is_typed(event, physical->name)
                                 ? pmu_attr_config(&event->attr, physical->word) & physical->mask
                                 : recorder->options.flags & PMU_RECORD_PHYSICAL);
}

static void set_privilege(struct pmu_recorder *recorder, struct pk_sampler *sampler)
{
    struct pmu_event *event = &sampler->event;
    unsigned only = recorder->options.flags & (PMU_RECORD_USER_ONLY | PMU_RECORD_KERNEL_ONLY);
    if (event->flags & PMU_EVENT_PRIVILEGE_SET)
        set_term(event, term_of(event, "mem_privilege_term"), 1);
    else if (only)
        pk_limit_privilege(recorder, sampler, only == PMU_RECORD_USER_ONLY);
}

/* ---- The list of samplers ---- */

/* So that a fact or term that is then not found is truly absent. */
static int load_device(struct pmu_device *device, struct pmu_error *error)
{
    const struct pmu_format *formats;
    size_t count;
    if (!device)
        return 0;
    PK_TRY(pk_device_find_facts(device, error));
    return pmu_device_formats(device, &formats, &count, error);
}

static int check_recordable(const struct pmu_event *event, struct pmu_error *error)
{
    const struct perf_event_attr *attr = &event->attr.perf;
    if (!is_on_core(event) && !is_on_memory_pmu(event) && !is_software(event) && !is_breakpoint(event))
        return pk_fail(error, PMU_ERR_UNSUPPORTED, "%s cannot sample memory accesses", event->label);
    if (attr->write_backward || attr->aux_output || event->sample_limit || event->flags & PMU_EVENT_BPF ||
        attr->sample_type & (PERF_SAMPLE_AUX | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_READ))
        return pk_fail(error, PMU_ERR_UNSUPPORTED,
                       "%s: a memory recording takes none of overwrite, nr, aux-output, aux-sample-size, "
                       "call-graph=dwarf, :S and :b",
                       event->label);
    return 0;
}

static struct pk_sampler *add_sampler(struct pmu_recorder *recorder, const struct pmu_event *event,
                                      int leader)
{
    if (!pk_push(&recorder->samplers, (struct pk_sampler){.event = *event, .cpus = recorder->cpus}))
        return NULL;
    struct pk_sampler *sampler = &recorder->samplers.items[recorder->samplers.count - 1];
    struct perf_event_attr *attr = &sampler->event.attr.perf;
    unsigned flags = recorder->options.flags;
    const struct pmu_device_info *info = pk_info_of(event->device);

    if (info && info->cpus)
        pmu_cpus_intersect(&sampler->cpus, info->cpus);
    if (event->cpus)
        pmu_cpus_intersect(&sampler->cpus, event->cpus);
    if (leader >= 0)
        pmu_cpus_intersect(&sampler->cpus, &recorder->samplers.items[leader].cpus);
    sampler->event.leader = leader;
    sampler->is_trace = fact_of(event, "mem_trace") != NULL;
    attr->sample_type |= PK_RECORD_STAMP;
    attr->read_format = PERF_FORMAT_ID | PK_FORMAT_LOST;
    attr->sample_id_all = 1;
    attr->disabled = leader < 0;
    attr->enable_on_exec = leader < 0 && flags & PMU_RECORD_FROM_EXEC;
    attr->inherit |= flags & PMU_RECORD_INHERIT && !(flags & PMU_RECORD_ALL_TASKS) &&
                     !(event->flags & PMU_EVENT_NO_INHERIT);

    /* One name can stand for an event on each of several PMUs. */
    if (info && !(event->flags & PMU_EVENT_NAMED) && !strchr(event->label, '/') &&
        (is_memory_event(event) || has_role(event, "mem_load_leader"))) {
        const char *colon = strchr(event->label, ':');
        sampler->event.label =
            pk_recorder_text(recorder, "%s/%s/%s", info->name, pmu_entry_text(&event->entry, PMU_TEXT_NAME),
                             colon ? colon + 1 : "");
    }
    return sampler;
}

/* It only has to run. As a sampling event it would compete for the counters that can sample precisely. */
static int add_load_leader(struct pmu_recorder *recorder, const struct pmu_event *event, int leader,
                           struct pmu_error *error)
{
    struct pk_sampler *sampler = add_sampler(recorder, event, leader);
    if (!sampler)
        return pk_fail_memory(error);
    struct perf_event_attr *attr = &sampler->event.attr.perf;
    attr->sample_period = attr->freq = attr->precise_ip = 0;
    set_privilege(recorder, sampler);
    return 0;
}

static int add_event(struct pmu_recorder *recorder, const struct pmu_event *event, int leader,
                     bool *has_filter, struct pmu_error *error)
{
    PK_TRY(load_device(event->device, error));
    PK_TRY(check_recordable(event, error));
    if (is_memory_event(event))
        PK_TRY(pk_require_memory_events(recorder->machine, error));
    if (is_coded_as(event, "mem_load_leader"))
        return add_load_leader(recorder, event, leader, error);

    struct pmu_event needed;
    if (leader < 0 && is_coded_as(event, "mem_load") &&
        pk_event_for_role(event->device, "mem_load_leader", &needed)) {
        needed.attr.perf.exclude_user = event->attr.perf.exclude_user;
        needed.attr.perf.exclude_kernel = event->attr.perf.exclude_kernel;
        needed.attr.perf.exclude_hv = event->attr.perf.exclude_hv;
        needed.flags |= PMU_EVENT_IMPLIED | (event->flags & (PMU_EVENT_PRIVILEGE_SET | PMU_EVENT_NO_INHERIT));
        leader = (int)recorder->samplers.count;
        PK_TRY(add_load_leader(recorder, &needed, -1, error));
    }
    struct pk_sampler *sampler = add_sampler(recorder, event, leader);
    if (!sampler)
        return pk_fail_memory(error);
    set_contents(recorder, sampler);
    set_privilege(recorder, sampler);
    PK_TRY(set_rate(recorder, sampler, error));
    return set_latency(recorder, &sampler->event, has_filter, error);
}

static int add_tracker(struct pmu_recorder *recorder, struct pmu_error *error)
{
    bool has_trace = false;
    PK_FOR_EACH_SAMPLER(sampler, recorder)
        has_trace |= sampler->is_trace;
    PK_TRY(pmu_events_add(recorder->typed, "dummy:u", error));
    struct pk_sampler *tracker =
        add_sampler(recorder, pmu_events_get(recorder->typed, pmu_events_count(recorder->typed) - 1), -1);
    if (!tracker)
        return pk_fail_memory(error);
    struct perf_event_attr *attr = &tracker->event.attr.perf;
    attr->sample_period = 1;
    attr->sample_type |= PERF_SAMPLE_IP;
    attr->mmap = attr->mmap2 = attr->mmap_data = attr->build_id = 1;
    attr->comm = attr->comm_exec = attr->task = 1;
    /* SPE names the thread only for the privileged, and only in some kernels. */
    attr->context_switch = has_trace;
    return 0;
}

static int check_coverage(struct pmu_recorder *recorder, struct pmu_error *error)
{
    struct pmu_cpus covered = {0}, missed = {0};
    PK_FOR_EACH_SAMPLER(sampler, recorder) {
        PMU_FOR_EACH_CPU(cpu, &sampler->cpus)
            pmu_cpus_add(&covered, cpu);
        for (const struct pk_sampler *other = recorder->samplers.items; other < sampler; other++) {
            if (!sampler->is_trace || other->event.device != sampler->event.device)
                continue;
            pk_error_set(error, PMU_ERR_UNSUPPORTED, "%s takes one event at a time, not both %s and %s",
                         pmu_device_name(sampler->event.device), other->event.spec, sampler->event.spec);
            pk_error_hint(error, "%s samples loads and stores", fact_of(&sampler->event, "mem_ldst"));
            return PMU_ERR_UNSUPPORTED;
        }
    }
    PMU_FOR_EACH_CPU(cpu, &recorder->cpus)
        if (!pmu_cpus_has(&covered, cpu))
            pmu_cpus_add(&missed, cpu);
    char list[256];
    if (pmu_cpus_format(&missed, list, sizeof list) == 0)
        return 0;
    if (pmu_cpus_count(&covered) == 0)
        return pk_fail(error, PMU_ERR_UNSUPPORTED, "%s cannot sample on CPUs %s",
                       recorder->samplers.items[0].event.label, list);
    pk_recorder_note(recorder, "what runs on CPUs %s is left out: none of the events can sample there", list);
    return 0;
}

static int encode(struct pmu_recorder *recorder, const char *spec, struct pmu_error *error)
{
    struct pmu_error absence;
    int status = pmu_events_add(recorder->typed, spec, error);
    if (status != 0 && spec != recorder->options.events)
        pk_error_place(error, 0, 0);
    if ((status == PMU_ERR_NO_PMU || status == PMU_ERR_OTHER_CPU || status == PMU_ERR_UNKNOWN_CPU) &&
        pk_require_memory_events(recorder->machine, &absence) == PMU_ERR_NO_PMU)
        pk_error_hint(error, "%s; %s", absence.message, absence.hint);
    return status;
}

int pk_choose_samplers(struct pmu_recorder *recorder, struct pmu_error *error)
{
    const struct pmu_recorder_options *options = &recorder->options;
    const char *spec = options->events;
    if (!spec)
        PK_TRY(pk_spec_for_accesses(recorder, &spec, error));
    PK_TRY(pmu_events_new(recorder->machine, &recorder->typed, error));
    PK_TRY(encode(recorder, spec, error));

    bool has_filter = false;
    int leader = -1;
    for (size_t i = 0; i < pmu_events_count(recorder->typed); i++) {
        const struct pmu_event *event = pmu_events_get(recorder->typed, i);
        int first = (int)recorder->samplers.count;
        PK_TRY(add_event(recorder, event, event->leader < 0 ? -1 : leader, &has_filter, error));
        leader = event->leader < 0 ? first : leader;
    }
    if (options->flags & PMU_RECORD_MIN_LATENCY && options->min_latency && !has_filter)
        return pk_fail(error, PMU_ERR_UNSUPPORTED, "%s has no latency filter left to set", spec);
    PK_TRY(check_coverage(recorder, error));
    PK_TRY(add_tracker(recorder, error));
    PK_FOR_EACH_SAMPLER(sampler, recorder)
        sampler->event.cpus = &sampler->cpus;
    return 0;
}
