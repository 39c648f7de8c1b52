#include "event/suggest.h"

#include "base/nearest.h"
#include "event/other_cpus.h"

enum {
    MOST_CPUS_NAMED = 6
};

struct inquiry {
    struct pmu_machine *machine;
    struct pmu_device *device; /* the PMU that was named, or NULL */
    unsigned kinds;
    const char *name;
    struct pk_arena arena;
    struct pmu_error *error;
};

struct offering {
    struct pk_nearest *nearest;
    const void *last_record;
};

static int offer(const struct pmu_entry *entry, struct pmu_device *device, void *context)
{
    struct offering *offering = context;
    (void)device;
    if (entry->private_record != offering->last_record)
        pk_nearest_offer(offering->nearest, pmu_entry_text(entry, PMU_TEXT_NAME));
    offering->last_record = entry->private_record;
    return 0;
}

static int find_nearest(const struct inquiry *inquiry, struct pk_nearest *nearest)
{
    struct offering offering = {.nearest = nearest};
    pk_nearest_start(nearest, pk_span_of(inquiry->name));
    return inquiry->device
               ? pmu_device_each_event(inquiry->device, offer, &offering, inquiry->error)
               : pk_each_entry(inquiry->machine, inquiry->kinds, NULL, offer, &offering, inquiry->error);
}

int pmu_suggest(struct pmu_machine *machine, const char *name, unsigned kinds, const char **names,
                size_t *count, struct pmu_error *error)
{
    struct pk_nearest nearest;
    PK_TRY(find_nearest(&(struct inquiry){.machine = machine, .kinds = kinds, .name = name, .error = error},
                        &nearest));
    *count = nearest.count < *count ? nearest.count : *count;
    for (size_t i = 0; i < *count; i++)
        names[i] = nearest.items[i].name;
    return 0;
}

struct sighting {
    struct pmu_entry entry;
    struct pmu_device *device;
};

static int note_sighting(const struct pmu_entry *entry, struct pmu_device *device, void *context)
{
    struct sighting *sighting = context;
    if (!sighting->device)
        *sighting = (struct sighting){*entry, device};
    return 0;
}

static int absent_pmu(const struct inquiry *inquiry, const struct pmu_entry *entry)
{
    const char *pmu = pmu_entry_text(entry, PMU_TEXT_PMU),
               *identifier = pmu_entry_text(entry, PMU_TEXT_COMPAT);
    pk_error_set(inquiry->error, PMU_ERR_NO_PMU, "'%.200s' needs the PMU %s%s%s, which is absent here",
                 inquiry->name, pmu ? pmu : "of a core", identifier ? " with identifier " : "",
                 identifier ? identifier : "");
    pk_error_hint(inquiry->error,
                  "the hardware may lack it, its driver may not be loaded, or a hypervisor may hide it");
    return PMU_ERR_NO_PMU;
}

/* Returns 0 if the machine does not know the name at all. */
static int explain_misuse(const struct inquiry *inquiry)
{
    struct sighting event = {0}, metric = {0};
    struct pmu_error *error = inquiry->error;
    PK_TRY(pmu_machine_find_event(inquiry->machine, inquiry->name, note_sighting, &event, error));
    if (event.device && inquiry->device) {
        pk_error_set(error, PMU_ERR_UNKNOWN_NAME, "%s has no event called '%.200s'", inquiry->device->name,
                     inquiry->name);
        pk_error_hint(error, "%s has it", event.device->name);
        return PMU_ERR_UNKNOWN_NAME;
    }
    if (event.entry.private_record && !event.device)
        return absent_pmu(inquiry, &event.entry);
    PK_TRY(pmu_machine_find_metric(inquiry->machine, inquiry->name, note_sighting, &metric, error));
    if (!metric.entry.private_record)
        return 0;
    pk_error_set(error, PMU_ERR_UNKNOWN_NAME, "'%.200s' is a metric, not an event", inquiry->name);
    pk_error_hint(error, "measure it with `pmu stat -M %.200s`", inquiry->name);
    return PMU_ERR_UNKNOWN_NAME;
}

static void write_cpus(struct pk_text *text, const struct pk_names *cpus)
{
    size_t named = cpus->count <= MOST_CPUS_NAMED + 1 ? cpus->count : MOST_CPUS_NAMED;
    for (size_t i = 0; i < named; i++)
        pk_text_printf(text, "%s%s", i == 0 ? "" : i + 1 < cpus->count ? ", " : " and ", cpus->items[i]);
    if (named < cpus->count)
        pk_text_printf(text, " and %zu more", cpus->count - named);
}

static const char *kind_name(const struct inquiry *inquiry)
{
    return inquiry->kinds & PMU_SEARCH_METRICS ? "event or metric" : "event";
}

static int unknown_cpu(const struct inquiry *inquiry)
{
    const char *id = pmu_machine_cpu_id(inquiry->machine);
    pk_error_set(inquiry->error, PMU_ERR_UNKNOWN_CPU, "no %s called '%.200s': no catalog knows this CPU (%s)",
                 kind_name(inquiry), inquiry->name, *id ? id : "its id cannot be read");
    pk_error_hint(inquiry->error, "add its vendor's files with `pmu compile --install`, or use a raw code");
    pk_hint_at_missing_catalog(inquiry->machine, inquiry->error);
    return PMU_ERR_UNKNOWN_CPU;
}

static int other_cpu(const struct inquiry *inquiry, const struct pk_names *cpus, const char *question)
{
    char names[sizeof inquiry->error->message];
    struct pk_text text = pk_text_start(names, sizeof names);
    write_cpus(&text, cpus);
    pk_error_set(inquiry->error, PMU_ERR_OTHER_CPU, "this CPU has no %s called '%.200s'; %s %s it",
                 kind_name(inquiry), inquiry->name, names, cpus->count == 1 ? "has" : "have");
    if (*question)
        pk_error_hint(inquiry->error, "%s", question);
    else
        pk_error_hint(inquiry->error, "search this CPU's names with `pmu list WORDS`, or pass --cpu %s",
                      cpus->items[0]);
    return PMU_ERR_OTHER_CPU;
}

static int misspelling(const struct inquiry *inquiry, const char *question)
{
    if (inquiry->device)
        pk_error_set(inquiry->error, PMU_ERR_UNKNOWN_NAME, "%s has no event or term called '%.200s'",
                     inquiry->device->name, inquiry->name);
    else
        pk_error_set(inquiry->error, PMU_ERR_UNKNOWN_NAME, "no %s is called '%.200s'", kind_name(inquiry),
                     inquiry->name);
    pk_error_hint(inquiry->error, "%s", *question ? question : "search with `pmu list WORDS`");
    return PMU_ERR_UNKNOWN_NAME;
}

static int explain(struct inquiry *inquiry)
{
    struct pmu_machine *machine = inquiry->machine;
    struct pmu_error *error = inquiry->error;
    struct sighting elsewhere = {0};
    struct pk_owners owners;
    PK_TRY(explain_misuse(inquiry));
    PK_TRY(pk_each_system_entry(machine, PMU_SEARCH_EVENTS, inquiry->name, &inquiry->arena, note_sighting,
                                &elsewhere, error));
    PK_TRY(pk_find_owners(machine, inquiry->kinds, inquiry->name, &inquiry->arena, &owners, error));
    if (owners.own_pmu) {
        pk_error_set(error, PMU_ERR_NO_PMU,
                     "this CPU has '%.200s' on the PMU %s, but the kernel here does not offer it",
                     inquiry->name, owners.own_pmu);
        pk_error_hint(error,
                      "the kernel may be too old, the feature turned off, or a hypervisor may hide it");
        return PMU_ERR_NO_PMU;
    }
    if (elsewhere.entry.private_record && !owners.other_cpus.count)
        return absent_pmu(inquiry, &elsewhere.entry);

    /* Comparing all names is the costly step, and for a known CPU it only shapes the message. */
    bool is_known_cpu = pmu_machine_cpu_name(machine) != NULL;
    struct pk_nearest nearest = {0};
    if (error || !is_known_cpu)
        PK_TRY(find_nearest(inquiry, &nearest));
    char question[sizeof error->hint];
    struct pk_text text = pk_text_start(question, sizeof question);
    pk_nearest_ask(&nearest, &text);
    if (!is_known_cpu && (owners.other_cpus.count || !nearest.count))
        return unknown_cpu(inquiry);
    return owners.other_cpus.count ? other_cpu(inquiry, &owners.other_cpus, question)
                                   : misspelling(inquiry, question);
}

static int inquire(struct inquiry inquiry, struct pk_span name)
{
    inquiry.name = pk_arena_copy(&inquiry.arena, name.text, name.length);
    int status = inquiry.name ? explain(&inquiry) : pk_fail_memory(inquiry.error);
    pk_arena_free(&inquiry.arena);
    return status;
}

/* libpfm4 writes "skl::INST_RETIRED:ANY_P". `event` is what follows the two colons. */
static int explain_cpu_prefix(struct pmu_machine *machine, struct pk_span prefix, const char *event,
                              struct pmu_error *error)
{
    char name[PK_MAX_NAME], question[sizeof error->hint];
    struct pk_text text = pk_text_start(name, sizeof name);
    struct pk_nearest nearest;
    pk_text_printf(&text, "%.*s", (int)strcspn(event, ",}"), event);
    PK_TRY(find_nearest(&(struct inquiry){machine, NULL, PMU_SEARCH_EVENTS, name, .error = error}, &nearest));
    text = pk_text_start(question, sizeof question);
    pk_nearest_ask(&nearest, &text);
    pk_error_set(error, PMU_ERR_UNKNOWN_NAME, "'%.*s::' is libpfm4's way to name a PMU",
                 PK_SPAN_ARGS(prefix));
    pk_error_hint(error, "%s", nearest.count ? question : "leave it out, or write pmu/event/");
    return PMU_ERR_UNKNOWN_NAME;
}

int pk_explain_unknown_name(struct pmu_machine *machine, struct pmu_device *device, struct pk_span name,
                            struct pmu_error *error)
{
    if (pk_starts_with(name.text + name.length, "::"))
        return explain_cpu_prefix(machine, name, name.text + name.length + strlen("::"), error);
    return inquire((struct inquiry){machine, device, PMU_SEARCH_EVENTS, .error = error}, name);
}

int pk_explain_unknown_entry(struct pmu_machine *machine, struct pk_span name, struct pmu_error *error)
{
    return inquire((struct inquiry){machine, NULL, PMU_SEARCH_EVENTS | PMU_SEARCH_METRICS, .error = error},
                   name);
}
