/* pmu show: all that is known of an event or metric. */
#include "attr.h"
#include "commands.h"
#include "page.h"

#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: pmu show [OPTIONS] NAME...\n"
    "Shows all that is known of each event or metric: what it counts, its encoding, a string\n"
    "for plain perf, its counters and errata, its catalog, and which other CPUs have it.\n"
    "\n"
    "  -j, --json           one JSON object for each meaning of a name\n" CLI_MACHINE_HELP
    "  -h, --help           show this help\n";

/* Fields go to the JSON object if there is one, and otherwise to the page. */
struct sheet {
    struct page page;
    struct out_json *json;
};

struct showing {
    struct pmu_machine *machine;
    bool json, has_printed, used_model;
};

static void add_field(const struct sheet *sheet, const char *key, const char *label, const char *text)
{
    if (!sheet->json)
        page_detail(&sheet->page, label, text);
    else if (text && *text)
        out_json_string(sheet->json, key, text);
}

static void add_texts(const struct sheet *sheet, const struct pmu_entry *entry)
{
    static const struct {
        const char *key, *label;
        enum pmu_text text;
    } fields[] = {
        {"threshold", "worth a look when", PMU_TEXT_THRESHOLD},
        {"constraint", "constraint", PMU_TEXT_CONSTRAINT},
        {"scale_unit", "scale and unit", PMU_TEXT_SCALE_UNIT},
        {"counters", "counters", PMU_TEXT_COUNTERS},
        {"counters_without_smt", "counters without SMT", PMU_TEXT_COUNTERS_NO_SMT},
        {"precise_counters", "counters for precise sampling", PMU_TEXT_PRECISE_COUNTERS},
        {"extra_register", "extra register", PMU_TEXT_EXTRA_REGISTER},
        {"period_range", "allowed periods", PMU_TEXT_PERIOD_RANGE},
        {"retire_latency", "mean retire latency in cycles", PMU_TEXT_RETIRE_LATENCY},
        {"aggregation", "aggregation", PMU_TEXT_AGGREGATION},
        {"compatible", "for PMU identifiers", PMU_TEXT_COMPAT},
        {"errata", "errata", PMU_TEXT_ERRATA},
    };
    for (size_t i = 0; i < sizeof fields / sizeof fields[0]; i++)
        add_field(sheet, fields[i].key, fields[i].label, pmu_entry_text(entry, fields[i].text));
}

static void add_flags(const struct sheet *sheet, unsigned flags)
{
    static const struct {
        const char *key, *label, *text;
        unsigned flag;
    } fields[] = {
        {"precise", "precise sampling", "yes, with :p", PMU_ENTRY_PRECISE},
        {"precise_only", "precise sampling", "required; add :p", PMU_ENTRY_PRECISE_ONLY},
        {"data_address", "data address", "in precise samples", PMU_ENTRY_DATA_ADDRESS},
        {"taken_alone", "sharing", "no other event can use the general counters meanwhile",
         PMU_ENTRY_TAKEN_ALONE},
        {"per_package", "scope", "counted once for each package", PMU_ENTRY_PER_PACKAGE},
        {"snapshot", "value", "a level, not a running total", PMU_ENTRY_SNAPSHOT},
        {"experimental", "status", "experimental; the vendor has not validated it", PMU_ENTRY_EXPERIMENTAL},
    };
    if (!sheet->json && (flags & PMU_ENTRY_PRECISE_ONLY))
        flags &= ~(unsigned)PMU_ENTRY_PRECISE;
    for (size_t i = 0; i < sizeof fields / sizeof fields[0]; i++) {
        if (!(flags & fields[i].flag))
            continue;
        if (sheet->json)
            out_json_bool(sheet->json, fields[i].key, true);
        else
            page_detail(&sheet->page, fields[i].label, fields[i].text);
    }
}

static void add_list(const struct sheet *sheet, const char *key, const char *label, const char *const *items,
                     size_t count)
{
    struct page_list list = {0};
    if (sheet->json)
        out_json_open(sheet->json, key, '[');
    for (size_t i = 0; i < count; i++) {
        if (sheet->json)
            out_json_string(sheet->json, NULL, items[i]);
        else
            page_list_add(&list, items[i]);
    }
    if (sheet->json)
        out_json_close(sheet->json, ']');
    page_detail(&sheet->page, label, list.text);
    free(list.text);
}

static void add_devices(const struct sheet *sheet, const struct pmu_definition *definition)
{
    if (definition->device_count < (sheet->json ? 1 : 2))
        return;
    const char **names = cli_allocated(calloc(definition->device_count, sizeof *names));
    for (size_t i = 0; i < definition->device_count; i++)
        names[i] = pmu_device_name(definition->devices[i]);
    add_list(sheet, "pmus", "PMUs", names, definition->device_count);
    free(names);
}

static void add_encoding(const struct sheet *sheet, const struct pmu_event *event)
{
    if (sheet->json) {
        out_json_open(sheet->json, "encoding", '{');
        cli_attr_json(sheet->json, event);
        out_json_close(sheet->json, '}');
        return;
    }
    out_spaces(stdout, PAGE_TEXT_INDENT);
    fputs("encoding: ", stdout);
    cli_attr_text(stdout, event);
    putchar('\n');
}

static void add_definition(const struct sheet *sheet, const struct pmu_definition *definition)
{
    const struct pmu_entry *entry = &definition->match.entry;
    if (definition->event)
        add_encoding(sheet, definition->event);
    add_field(sheet, "perf", "for perf", definition->perf_spec);
    add_field(sheet, "problem", "not encoded", definition->problem);
    add_field(sheet, "correction", "corrected", definition->correction);
    add_field(sheet, "replaces", "the catalog's wrong terms", pmu_entry_text(entry, PMU_TEXT_REPLACES));
    add_devices(sheet, definition);
    add_texts(sheet, entry);
    add_flags(sheet, pmu_entry_flags(entry));
    add_field(sheet, "catalog", "catalog", pmu_entry_source(entry));
    add_field(sheet, "table", "table", pmu_entry_table(entry));
}

static void print_json(const struct pmu_description *description, const struct pmu_definition *definition)
{
    struct out_json json = out_json_begin(stdout);
    struct sheet sheet = {.json = &json};
    page_match_json(&json, &definition->match);
    page_details_json(&json, &definition->match.entry);
    add_definition(&sheet, definition);
    add_list(&sheet, "other_cpus", NULL, description->other_cpus, description->other_cpu_count);
    out_json_end(&json);
}

static void print_text(const struct pmu_description *description, const struct pmu_definition *definition)
{
    struct sheet sheet = {.page = page_start()};
    const struct pmu_match *match = &definition->match;
    page_name(&sheet.page, match, &match, 1);
    page_details(&sheet.page, match);
    page_detail(&sheet.page, "topic", match->topic);
    add_definition(&sheet, definition);
    if (definition == description->definitions[description->count - 1])
        add_list(&sheet, NULL, "other CPUs", description->other_cpus, description->other_cpu_count);
}

static bool is_modelled(struct pmu_device *device)
{
    const struct pmu_device_info *info;
    return device && pmu_device_info(device, &info, NULL) == 0 && (info->flags & PMU_DEVICE_MODELLED);
}

static bool show_entry(struct showing *showing, const char *name, struct pmu_error *error)
{
    struct pmu_description *description;
    if (pmu_describe(showing->machine, name, &description, error) != 0)
        return false;
    for (size_t i = 0; i < description->count; i++) {
        if (!showing->json && showing->has_printed)
            putchar('\n');
        (showing->json ? print_json : print_text)(description, description->definitions[i]);
        showing->has_printed = true;
        showing->used_model |= is_modelled(description->definitions[i]->match.device);
    }
    pmu_description_free(description);
    return true;
}

/* Leaves `error` as it is if there is no such group. */
static bool show_group(struct showing *showing, const char *name, struct pmu_error *error)
{
    struct pmu_search_options options = {.size = sizeof options, .topic = name, .flags = PMU_SEARCH_METRICS};
    struct pmu_matches *members;
    if (pmu_search(showing->machine, &options, &members, NULL) != 0)
        return false;
    bool shown = members->count > 0;
    for (size_t i = 0; shown && i < members->count; i++)
        if (i == 0 || strcmp(members->items[i]->name, members->items[i - 1]->name) != 0)
            shown = show_entry(showing, members->items[i]->name, error);
    pmu_matches_free(members);
    return shown;
}

static bool show(const char *name, void *context)
{
    struct showing *showing = context;
    struct pmu_error error;
    if (show_entry(showing, name, &error) || (*name && show_group(showing, name, &error)))
        return true;
    cli_report_spec(name, &error, showing->json);
    return false;
}

int cli_show(int argc, char **argv)
{
    struct cli_plain_options options;
    int status;
    if (!cli_parse_plain_options(argc, argv, help, NULL, &options, &status))
        return status;
    if (optind == argc)
        return cli_usage_error("show", "give the name of an event or metric");
    struct showing showing = {.json = options.json};
    if ((status = cli_open_machine(&options.machine, &showing.machine)) != 0)
        return status;
    status = cli_each_spec(argc - optind, argv + optind, show, &showing);
    if (showing.used_model)
        page_note_limits(showing.machine);
    pmu_machine_close(showing.machine);
    return status;
}
