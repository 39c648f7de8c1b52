/* pmu cpus: the CPUs that the catalogs know. */
#include "commands.h"
#include "output.h"
#include "page.h"

#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: pmu cpus [OPTIONS] [WORDS...]\n"
    "Lists the CPUs that --cpu takes, and marks this machine's. With words, lists those\n"
    "that have them all in their name, architecture or id.\n"
    "\n"
    "  -j, --json           one JSON object a line\n" CLI_MACHINE_HELP
    "  -h, --help           show this help\n";

struct listing {
    struct pmu_machine *machine;
    struct pmu_error error;
    char **words;            /* ends with NULL */
    struct out_table *table; /* NULL for JSON */
    struct page_list own_names;
};

static bool has_words(const struct pmu_known_cpu *cpu, char **words)
{
    for (; *words; words++)
        if (!strcasestr(cpu->name, *words) && !strcasestr(cpu->architecture, *words) &&
            !strcasestr(cpu->id, *words))
            return false;
    return true;
}

static int count_own_metric(const struct pmu_entry *entry, struct pmu_device *device, void *count)
{
    (void)device;
    *(size_t *)count += strcmp(pmu_entry_table(entry), "common") != 0;
    return 0;
}

/* Over all catalogs, as the built-in one adds metrics to CPUs whose events are the vendor's. */
static int count_metrics(struct listing *listing, const char *cpu, size_t *count)
{
    struct pmu_machine *model;
    *count = 0;
    int status = pmu_machine_open_model(listing->machine, cpu, &model, &listing->error);
    if (status == 0)
        status = pmu_machine_each_metric(model, count_own_metric, count, &listing->error);
    pmu_machine_close(model);
    return status;
}

static void print_json(const struct pmu_known_cpu *cpu, size_t metrics)
{
    struct out_json json = out_json_begin(stdout);
    out_json_string(&json, "name", cpu->name);
    out_json_string(&json, "architecture", cpu->architecture);
    out_json_string(&json, "id", cpu->id);
    out_json_unsigned(&json, "events", cpu->events);
    out_json_unsigned(&json, "metrics", metrics);
    out_json_string(&json, "catalog", cpu->source);
    out_json_bool(&json, "this_machine", cpu->is_this_machine);
    if (cpu->events_of)
        out_json_string(&json, "events_of", cpu->events_of);
    out_json_end(&json);
}

static int add_cpu(const struct pmu_known_cpu *cpu, void *context)
{
    struct listing *listing = context;
    if (cpu->is_this_machine)
        page_list_add(&listing->own_names, cpu->name);
    if (!has_words(cpu, listing->words))
        return 0;
    size_t metrics;
    int status = count_metrics(listing, cpu->name, &metrics);
    if (status != 0)
        return status;
    if (!listing->table) {
        print_json(cpu, metrics);
        return 0;
    }
    out_table_cell(listing->table, "%c %s", cpu->is_this_machine ? '*' : ' ', cpu->name);
    out_table_cell(listing->table, "%s", cpu->architecture);
    out_table_cell(listing->table, "%zu", cpu->events);
    out_table_cell(listing->table, "%zu", metrics);
    out_table_cell(listing->table, "%s", cpu->id);
    out_table_cell(listing->table, "%s", cpu->events_of ? cpu->events_of : "");
    return 0;
}

static void print_own_cpu(struct pmu_machine *machine, const char *names)
{
    const char *id = pmu_machine_cpu_id(machine);
    fputs(pmu_machine_kind(machine) == PMU_MACHINE_LIVE ? "\nThis machine: " : "\nThe chosen machine: ",
          stdout);
    out_text(stdout, names ? names : "no catalog has events for its CPU");
    fputs(" (", stdout);
    out_text(stdout, *id ? id : "id unknown");
    puts(")");
}

static int list_cpus(struct pmu_machine *machine, char **words, bool json)
{
    static const char *const headings[] = {"  NAME", "ARCH", "EVENTS", "METRICS", "ID", "TABLES OF"};
    struct listing listing = {
        .machine = machine, .words = words, .table = json ? NULL : out_table_new("llrrll")};
    for (size_t i = 0; !json && i < sizeof headings / sizeof headings[0]; i++)
        out_table_cell(listing.table, "%s", headings[i]);
    int status = pmu_machine_each_known_cpu(machine, add_cpu, &listing, &listing.error);
    if (!json)
        out_table_print(listing.table, stdout);
    if (!json && status == 0 && !*words)
        print_own_cpu(machine, listing.own_names.text);
    free(listing.own_names.text);
    return status == 0 ? 0 : cli_report(&listing.error, NULL);
}

int cli_cpus(int argc, char **argv)
{
    struct cli_plain_options options;
    int status;
    if (!cli_parse_plain_options(argc, argv, help, NULL, &options, &status))
        return status;
    struct pmu_machine *machine;
    if ((status = cli_open_machine(&options.machine, &machine)) != 0)
        return status;
    status = list_cpus(machine, argv + optind, options.json);
    pmu_machine_close(machine);
    return status;
}
