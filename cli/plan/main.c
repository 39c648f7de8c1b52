#include "commands.h"
#include "output.h"
#include "plan/request.h"

#include <stdlib.h>
#include <string.h>

static const char help[] = "Usage: pmu plan [OPTIONS] -e EVENTS | -M METRICS | --topdown[=LEVEL]\n"
                           "Say whether events fit the counters, and in which groups.\n\n"
                           "  -e, --event EVENTS   events; those in {braces} are to share a group\n"
                           "  -M, --metrics NAMES  metrics or groups of them, or `all`\n"
                           "      --topdown[=LEVEL]  the top-down tree or CPI stack\n"
                           "      --format FORMAT  text, json, or perf for an argument to `perf stat -e`\n"
                           "      --json           the same as --format json: one group a line\n"
                           "      --smt on|off     plan for this instead of the machine's setting\n"
                           "      --nmi-watchdog on|off  the same for the watchdog, which holds a counter\n"
                           "      --per-task       the plan will count tasks only, not whole CPUs\n"
                           "      --set NAME=VALUE give a metric's #NAME a value\n" CLI_MACHINE_HELP
                           "\nThe exit status is 1 if an event or a named metric cannot be counted, or if a\n"
                           "group in braces does not fit.\n";

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_PERF
};

struct planning {
    struct pmu_machine_options where;
    struct plan_request request;
    struct pmu_plan_options options;
    struct plan_result result;
    const char **specs;
    size_t spec_count;
    enum format format;
};

static void print_json(const struct pmu_plan *plan)
{
    static const char *const kinds[] = {"rotating", "pinned", "unlimited"};
    const struct pmu_plan_group *group;

    for (size_t i = 0; (group = pmu_plan_group(plan, i)); i++) {
        struct out_json json = out_json_begin(stdout);

        out_json_string(&json, "pmu", group->pmu);
        out_json_open(&json, "events", '[');
        for (size_t j = group->first; j < group->first + group->count; j++)
            out_json_string(&json, NULL, pmu_events_get(pmu_plan_events(plan), j)->label);
        out_json_close(&json, ']');
        out_json_unsigned(&json, "group", group->number);
        out_json_string(&json, "kind", kinds[group->kind]);
        if (group->verdict != PMU_PLAN_UNTRIED)
            out_json_bool(&json, "runs", group->verdict == PMU_PLAN_RUNS);
        out_json_end(&json);
    }
}

static bool have_same_events(const struct pmu_plan *plan, const struct pmu_plan_group *a,
                             const struct pmu_plan_group *b)
{
    const struct pmu_events *events = pmu_plan_events(plan);
    bool same = b && a->number == b->number && a->count == b->count;

    for (size_t i = 0; same && i < a->count; i++)
        same = pmu_events_get(events, a->first + i)->item == pmu_events_get(events, b->first + i)->item;
    return same;
}

static void print_members(const struct pmu_plan *plan, const struct pmu_plan_group *group, size_t width)
{
    const size_t indent = 4;
    size_t column = 0;

    for (size_t i = group->first; i < group->first + group->count; i++) {
        const char *label = pmu_events_get(pmu_plan_events(plan), i)->label;
        size_t length = width ? out_text_width(label) : 0;

        if (i == group->first || (width && column + 1 + length > width)) {
            putchar('\n');
            out_spaces(stdout, indent);
            column = indent;
        } else {
            putchar(' ');
            column++;
        }
        out_text(stdout, label);
        column += length;
    }
    putchar('\n');
}

/* Boxes with the same group share a heading. */
static void print_text(const struct pmu_plan *plan)
{
    size_t width = out_terminal_width(stdout);
    bool colour = out_has_colour(stdout);
    const struct pmu_plan_group *group;

    for (size_t i = 0; (group = pmu_plan_group(plan, i));) {
        size_t boxes = 1;

        while (have_same_events(plan, group, pmu_plan_group(plan, i + boxes)))
            boxes++;
        fputs(out_style(colour, OUT_BOLD), stdout);
        out_text(stdout, group->pmu);
        if (boxes > 1)
            printf(" and %zu more %s", boxes - 1, boxes == 2 ? "box" : "boxes");
        if (group->kind == PMU_PLAN_ROTATING)
            printf(", group %u", group->turn + 1);
        else
            fputs(group->kind == PMU_PLAN_PINNED ? ", pinned" : ", no counter needed", stdout);
        fputs(out_style(colour, OUT_PLAIN), stdout);
        if (group->verdict != PMU_PLAN_UNTRIED)
            fputs(group->verdict == PMU_PLAN_RUNS ? " (the kernel runs it)" : " (the kernel refuses it)",
                  stdout);
        print_members(plan, group, width);
        i += boxes;
    }
}

static void print_summary(const struct pmu_plan_summary *summary)
{
    if (summary->turns < 2)
        printf("\nThe events above can be counted at the same time");
    else if (summary->turns == summary->least_turns)
        printf("\n%u groups take turns, the fewest possible", summary->turns);
    else
        printf("\n%u groups take turns; no plan has fewer than %u", summary->turns, summary->least_turns);
    if (summary->nmi_watchdog_matters)
        printf(", with the NMI watchdog %s", summary->nmi_watchdog ? "on" : "off");
    if (summary->smt_matters)
        printf(" and SMT %s", summary->smt_on ? "on" : "off");
    puts(".");
}

/* In text the reasons are part of the answer. Other formats keep standard output to themselves. */
static void say(const struct planning *planning, const char *text, bool is_failure)
{
    if (planning->format == FORMAT_TEXT && !is_failure) {
        out_wrapped(stdout, text, 0, out_terminal_width(stdout));
    } else {
        fflush(stdout);
        cli_note("%s", text);
    }
}

static bool is_named(const struct plan_request *request, const char *name)
{
    size_t length = strlen(name);

    for (size_t i = 0; i < request->name_count; i++) {
        for (const char *at = request->names[i]; *at; at += strcspn(at, ","), at += *at == ',') {
            if (strncasecmp(at, name, length) == 0 && (at[length] == ',' || !at[length]))
                return true;
        }
    }
    return false;
}

static bool lacks_named_metric(const struct planning *planning)
{
    const struct pmu_metric *metric;

    for (size_t i = 0; (metric = pmu_metrics_get(planning->result.metrics, i)); i++) {
        if (metric->unavailable && is_named(&planning->request, metric->name))
            return true;
    }
    return false;
}

static int explain(const struct planning *planning)
{
    const struct pmu_plan *plan = planning->result.plan;
    const struct pmu_plan_note *note;
    const struct pmu_plan_group *group;
    bool failed = false;

    for (size_t i = 0; (note = pmu_plan_note(plan, i)); i++) {
        char text[PLAN_NOTE_SIZE];
        bool is_failure = plan_note_is_failure(note);

        if (plan_note_is_repeat(note))
            continue;
        plan_describe_note(note, text);
        say(planning, text, is_failure);
        if (is_failure && !failed)
            failed = note->kind != PMU_PLAN_NOTE_UNAVAILABLE || is_named(&planning->request, note->subject);
    }
    for (size_t i = 0; (group = pmu_plan_group(plan, i)); i++)
        failed |= group->verdict == PMU_PLAN_REFUSED;
    fflush(stdout);
    if (planning->result.metrics) {
        plan_report_unavailable(planning->result.metrics);
        failed |= lacks_named_metric(planning) || !plan_has_available(&planning->result);
    }
    return failed ? CLI_FAILURE : 0;
}

static bool uses_model(const struct pmu_events *events)
{
    for (size_t i = 0; i < pmu_events_count(events); i++) {
        struct pmu_device *device = pmu_events_get(events, i)->device;
        const struct pmu_device_info *info;

        if (device && pmu_device_info(device, &info, NULL) == 0 && (info->flags & PMU_DEVICE_MODELLED))
            return true;
    }
    return false;
}

static int make_and_print(struct planning *planning, struct pmu_machine *machine, struct pmu_events *events)
{
    enum pmu_metric_target target = planning->options.per_task ? PMU_METRIC_TASK : PMU_METRIC_SYSTEM;
    struct pmu_error error;

    for (size_t i = 0; i < planning->spec_count; i++) {
        if (pmu_events_add(events, planning->specs[i], &error) != 0)
            return cli_report(&error, planning->specs[i]);
    }
    planning->options.events = events;
    if (planning->options.smt != PMU_PLAN_AUTO)
        plan_request_literal(&planning->request,
                             (struct pmu_metric_setting){"smt_on", planning->options.smt == PMU_PLAN_ON});
    if (plan_make(&planning->result, machine, &planning->request, target, planning->options) != 0)
        return CLI_FAILURE;
    if (planning->format == FORMAT_JSON) {
        print_json(planning->result.plan);
    } else if (planning->format == FORMAT_PERF) {
        plan_print_for_perf(&planning->result);
    } else if (pmu_plan_group(planning->result.plan, 0)) {
        print_text(planning->result.plan);
        print_summary(pmu_plan_summary(planning->result.plan));
    } else {
        puts("There is nothing to count.");
    }

    int status = explain(planning);

    if (uses_model(pmu_plan_events(planning->result.plan)))
        cli_note_if_modelled(machine);
    return status;
}

static int plan_on_machine(struct planning *planning, struct pmu_machine *machine)
{
    struct pmu_events *events;
    struct pmu_error error;

    if (pmu_events_new(machine, &events, &error) != 0)
        return cli_report(&error, NULL);

    int status = make_and_print(planning, machine, events);

    plan_result_free(&planning->result);
    pmu_events_free(events);
    return status;
}

/* Sets `*choice` to the word's place in a list that ends with NULL. */
static int choose(const char *option, const char *word, const char *const *words, const char *allowed,
                  int *choice)
{
    for (*choice = 0; words[*choice]; ++*choice) {
        if (strcasecmp(word, words[*choice]) == 0)
            return 0;
    }
    return cli_usage_error("plan", "%s takes %s, not '%s'", option, allowed, word);
}

static int choose_switch(const char *option, const char *word, enum pmu_plan_switch *setting)
{
    static const char *const words[] = {"off", "on", "0", "1", NULL};
    int choice;
    int status = choose(option, word, words, "on or off", &choice);

    *setting = choice % 2 ? PMU_PLAN_ON : PMU_PLAN_OFF;
    return status;
}

enum {
    OPTION_TOPDOWN = CLI_OPTION_OWN,
    OPTION_FORMAT,
    OPTION_JSON,
    OPTION_SMT,
    OPTION_WATCHDOG,
    OPTION_PER_TASK,
    OPTION_SET,
};

static int take_option(struct planning *planning, int option, char **argv)
{
    static const char *const formats[] = {"text", "json", "perf", NULL};
    struct plan_request *request = &planning->request;
    int status = 0;
    int choice;

    switch (option) {
    case 'e':
        planning->specs[planning->spec_count++] = optarg;
        break;
    case 'M':
        plan_request_metrics(request, optarg);
        break;
    case OPTION_TOPDOWN:
        return plan_request_topdown(request, "plan", optarg);
    case OPTION_FORMAT:
        status = choose("--format", optarg, formats, "text, json or perf", &choice);
        planning->format = (enum format)choice;
        break;
    case OPTION_JSON:
        planning->format = FORMAT_JSON;
        break;
    case OPTION_SMT:
        return choose_switch("--smt", optarg, &planning->options.smt);
    case OPTION_WATCHDOG:
        return choose_switch("--nmi-watchdog", optarg, &planning->options.nmi_watchdog);
    case OPTION_PER_TASK:
        planning->options.per_task = true;
        break;
    case OPTION_SET:
        return plan_request_setting(request, "plan", optarg);
    default:
        if (!cli_machine_option(&planning->where, option, optarg))
            return cli_bad_option("plan", option, argv);
    }
    return status;
}

static int run(struct planning *planning, int argc, char **argv, struct pmu_machine **machine)
{
    static const struct option options[] = {
        {"event", required_argument, NULL, 'e'},
        {"metrics", required_argument, NULL, 'M'},
        {"topdown", optional_argument, NULL, OPTION_TOPDOWN},
        {"format", required_argument, NULL, OPTION_FORMAT},
        {"json", no_argument, NULL, OPTION_JSON},
        {"smt", required_argument, NULL, OPTION_SMT},
        {"nmi-watchdog", required_argument, NULL, OPTION_WATCHDOG},
        {"per-task", no_argument, NULL, OPTION_PER_TASK},
        {"set", required_argument, NULL, OPTION_SET},
        {"help", no_argument, NULL, 'h'},
        CLI_MACHINE_OPTIONS,
        {0},
    };
    int status = 0;

    for (int option; status == 0 && (option = getopt_long(argc, argv, ":e:M:h", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(help, stdout) < 0;
        status = take_option(planning, option, argv);
    }
    if (status != 0)
        return status;
    if (optind < argc)
        return cli_usage_error("plan", "put -e or -M before '%s'", argv[optind]);
    if (!planning->spec_count && !plan_request_has_metrics(&planning->request))
        return cli_usage_error("plan", "name events with -e, or metrics with -M or --topdown");
    status = cli_open_machine(&planning->where, machine);
    return status != 0 ? status : plan_on_machine(planning, *machine);
}

int cli_plan(int argc, char **argv)
{
    struct planning planning = {.specs = cli_allocated(calloc((size_t)argc, sizeof(char *)))};
    struct pmu_machine *machine = NULL;
    int status = run(&planning, argc, argv, &machine);

    plan_request_free(&planning.request);
    pmu_machine_close(machine);
    free(planning.specs);
    return status;
}
