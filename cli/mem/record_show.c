/* `pmu mem record -e list` and `--dry-run`. */
#include "attr.h"
#include "record.h"

enum {
    LONGEST_CPU_LIST = 4 * PMU_MAX_CPUS
};

/* A NULL table means JSON. */
static int list_event(const struct pmu_memory_event *event, void *table)
{
    static const char *const types[] = {"fault", "load", "store", "ldst"};
    const char *name = pmu_entry_text(&event->entry, PMU_TEXT_NAME), *pmu = pmu_device_name(event->device);
    const char *description = pmu_entry_text(&event->entry, PMU_TEXT_BRIEF);
    if (table) {
        out_table_cell(table, "%s", name);
        out_table_cell(table, "%s", pmu);
        out_table_cell(table, "%s", types[event->accesses]);
        out_table_cell(table, "%s", description ? description : "");
        return 0;
    }
    char terms[512];
    pmu_entry_format_terms(&event->entry, terms, sizeof terms);
    struct out_json json = out_json_begin(stdout);
    out_json_string(&json, "name", name);
    out_json_string(&json, "pmu", pmu);
    out_json_string(&json, "type", types[event->accesses]);
    out_json_string(&json, "terms", terms);
    out_json_string(&json, "description", description);
    out_json_end(&json);
    return 0;
}

int record_list_events(struct pmu_machine *machine, bool json)
{
    static const char *const headings[] = {"Event", "PMU", "Type", "Description"};
    struct out_table *table = json ? NULL : out_table_new("llll");
    for (size_t i = 0; table && i < sizeof headings / sizeof *headings; i++)
        out_table_cell(table, "%s", headings[i]);

    struct pmu_error absence, error;
    struct pmu_events *faults = NULL;
    int status = pmu_machine_each_memory_event(machine, list_event, table, &absence);
    int exit_status = status == 0 || status == PMU_ERR_NO_PMU ? 0 : CLI_FAILURE;
    if (pmu_events_new(machine, &faults, &error) == 0 && pmu_events_add(faults, "page-faults", &error) == 0) {
        const struct pmu_event *event = pmu_events_get(faults, 0);
        list_event(&(struct pmu_memory_event){event->entry, event->device, 0}, table);
    } else {
        exit_status = cli_report(&error, NULL);
    }
    pmu_events_free(faults);
    if (table)
        out_table_print(table, stdout);
    fflush(stdout);
    if (status != 0)
        cli_report(&absence, NULL);
    return exit_status;
}

void record_print_attrs(const struct pmu_recorder *recorder, bool as_json)
{
    const struct pmu_event *event;
    char cpus[LONGEST_CPU_LIST];
    if (!as_json) {
        for (size_t i = 0; (event = pmu_recorder_event(recorder, i)); i++) {
            pmu_cpus_format(event->cpus, cpus, sizeof cpus);
            out_text(stdout, event->label);
            fputs("  ", stdout);
            cli_attr_text(stdout, event);
            printf(" cpus=%s\n", cpus);
        }
        return;
    }
    struct out_json json = out_json_begin(stdout);
    out_json_open(&json, "events", '[');
    for (size_t i = 0; (event = pmu_recorder_event(recorder, i)); i++) {
        pmu_cpus_format(event->cpus, cpus, sizeof cpus);
        out_json_open(&json, NULL, '{');
        out_json_string(&json, "name", event->label);
        cli_attr_json(&json, event);
        out_json_string(&json, "cpus", cpus);
        out_json_close(&json, '}');
    }
    out_json_close(&json, ']');
    out_json_end(&json);
}
