#include "attr.h"
#include "commands.h"

static const char help[] = "Usage: pmu encode [OPTIONS] SPEC...\n"
                           "Print the perf_event_attr of each event, written in perf's syntax.\n"
                           "A SPEC of - reads one a line from standard input.\n\n"
                           "      --json           one object a line\n" CLI_MACHINE_HELP;

struct encoding {
    struct pmu_events *events;
    bool json, used_model, lacked_numbers;
};

static void print_json(const char *spec, const struct pmu_events *events)
{
    struct out_json json = out_json_begin(stdout);
    out_json_string(&json, "spec", spec);
    out_json_open(&json, "events", '[');
    for (size_t i = 0; i < pmu_events_count(events); i++) {
        out_json_open(&json, NULL, '{');
        out_json_string(&json, "name", pmu_events_get(events, i)->label);
        cli_attr_json(&json, pmu_events_get(events, i));
        out_json_close(&json, '}');
    }
    out_json_close(&json, ']');
    out_json_end(&json);
}

static void print_text(const struct pmu_events *events)
{
    for (size_t i = 0; i < pmu_events_count(events); i++) {
        out_text(stdout, pmu_events_get(events, i)->label);
        fputs("  ", stdout);
        cli_attr_text(stdout, pmu_events_get(events, i));
        putchar('\n');
    }
}

static void note_limits(struct encoding *encoding, const struct pmu_event *event)
{
    const struct pmu_device_info *info;
    if (event->device && pmu_device_info(event->device, &info, NULL) == 0)
        encoding->used_model |= (info->flags & PMU_DEVICE_MODELLED) != 0;
    encoding->lacked_numbers |= (event->flags & (PMU_EVENT_NO_TYPE | PMU_EVENT_NO_LAYOUT)) != 0;
}

static bool encode(const char *spec, void *context)
{
    struct encoding *encoding = context;
    struct pmu_error error;
    pmu_events_clear(encoding->events);
    if (pmu_events_add(encoding->events, spec, &error) != 0) {
        cli_report_spec(spec, &error, encoding->json);
        return false;
    }
    if (encoding->json)
        print_json(spec, encoding->events);
    else
        print_text(encoding->events);
    for (size_t i = 0; i < pmu_events_count(encoding->events); i++)
        note_limits(encoding, pmu_events_get(encoding->events, i));
    return true;
}

static int encode_all(struct pmu_machine *machine, bool json, int count, char **specs)
{
    struct encoding encoding = {.json = json};
    struct pmu_error error;
    if (pmu_events_new(machine, &encoding.events, &error) != 0)
        return cli_report(&error, NULL);
    int status = cli_each_spec(count, specs, encode, &encoding);
    if (encoding.used_model)
        cli_note_if_modelled(machine);
    if (encoding.lacked_numbers && !json)
        cli_note("? stands for a number that only the kernel on such a machine knows");
    pmu_events_free(encoding.events);
    return status;
}

int cli_encode(int argc, char **argv)
{
    enum {
        OPTION_JSON = CLI_OPTION_OWN
    };
    static const struct option options[] = {
        {"json", no_argument, NULL, OPTION_JSON},
        {"help", no_argument, NULL, 'h'},
        CLI_MACHINE_OPTIONS,
        {0},
    };
    struct pmu_machine_options where = {0};
    bool json = false;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(help, stdout) < 0;
        if (option == OPTION_JSON)
            json = true;
        else if (!cli_machine_option(&where, option, optarg))
            return cli_bad_option("encode", option, argv);
    }
    if (optind == argc)
        return cli_usage_error("encode", "name an event to encode");
    struct pmu_machine *machine;
    int status = cli_open_machine(&where, &machine);
    if (status != 0)
        return status;
    status = encode_all(machine, json, argc - optind, argv + optind);
    pmu_machine_close(machine);
    return status;
}
