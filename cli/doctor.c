/* pmu doctor: what can be counted here, and why the rest cannot. Each answer comes from trying. */
#include "commands.h"
#include "output.h"

#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: pmu doctor [OPTIONS] [EVENTS...]\n"
    "Says what can be counted on this machine, and gives the cause and the smallest remedy for\n"
    "what cannot. With events, tries those. Exits 1 if one of them, or else everything, fails.\n"
    "\n"
    "  -j, --json           one JSON object a line\n" CLI_CATALOG_HELP
    "  -h, --help           show this help\n";

enum verdict {
    YES,
    PARTLY,
    NO
};

enum {
    SUBJECT_WIDTH = 18,
    DETAIL_COLUMN = 26
};

struct doctor {
    struct pmu_machine *machine;
    bool json, colour;
    char last_remedy[sizeof((struct pmu_error *)NULL)->hint];
};

static void tell(struct doctor *doctor, enum verdict verdict, const char *subject, const char *detail,
                 const char *remedy)
{
    static const char *const words[] = {[YES] = "yes", [PARTLY] = "partly", [NO] = "no"};
    static const enum out_style styles[] = {[YES] = OUT_GREEN, [PARTLY] = OUT_YELLOW, [NO] = OUT_RED};

    if (doctor->json) {
        struct out_json json = out_json_begin(stdout);

        out_json_string(&json, "check", subject);
        out_json_string(&json, "result", words[verdict]);
        out_json_string(&json, "detail", detail);
        out_json_string(&json, "remedy", *remedy ? remedy : NULL);
        out_json_end(&json);
        return;
    }

    size_t width = out_text_width(subject);
    printf("%s%-6s%s ", out_style(doctor->colour, styles[verdict]), words[verdict],
           out_style(doctor->colour, OUT_PLAIN));
    out_text(stdout, subject);
    out_spaces(stdout, width < SUBJECT_WIDTH ? SUBJECT_WIDTH + 1 - width : 1);
    out_wrapped(stdout, detail, 0, 0);
    if (*remedy && strcmp(remedy, doctor->last_remedy) != 0)
        out_wrapped(stdout, remedy, DETAIL_COLUMN, out_terminal_width(stdout));
    snprintf(doctor->last_remedy, sizeof doctor->last_remedy, "%s", remedy);
}

static void keep_busy(void)
{
    enum {
        TURNS = 2000000
    };

    for (volatile int turn = 0; turn < TURNS; turn++)
        continue;
}

/* A probe's own event is of no interest, so its name is cut from the message. */
static const char *cause_of(const struct pmu_error *error, const char *spec)
{
    size_t length = strlen(spec);
    bool is_named =
        strncmp(error->message, spec, length) == 0 && strncmp(error->message + length, ": ", 2) == 0;

    return error->message + (is_named ? length + 2 : 0);
}

/* The worst outcome among the counters, with its reason in `note`. */
static enum verdict judge(const struct pmu_counters *counters, const struct pmu_count *counts, bool must_fire,
                          struct pmu_error *note)
{
    enum verdict worst = YES;

    for (size_t i = 0; i < pmu_counters_count(counters) && worst != NO; i++) {
        struct pmu_error reason;

        if (must_fire && counts[i].state == PMU_COUNTED && counts[i].value == 0) {
            *note =
                (struct pmu_error){.message = "its counters open but stay at 0",
                                   .hint = "the emulator, hypervisor or firmware does not let the PMU count"};
            worst = NO;
        } else if (pmu_counters_explain(counters, i, &reason)) {
            *note = reason;
            worst = counts[i].state == PMU_COUNTED ? PARTLY : NO;
        }
    }
    return worst;
}

struct probe {
    const char *subject;
    const char *spec;
    const char *success;
    unsigned flags;
    bool must_fire;
};

static enum verdict try_probe(struct doctor *doctor, const struct probe *probe)
{
    const struct pmu_counters_options options = {.size = sizeof options, .flags = probe->flags};
    struct pmu_counters *counters;
    struct pmu_error error;
    enum verdict verdict = NO;

    if (pmu_counters_open(doctor->machine, probe->spec, &options, &counters, &error) == 0 &&
        pmu_counters_start(counters, &error) == 0) {
        size_t count = pmu_counters_count(counters);
        struct pmu_count *counts = cli_allocated(calloc(count, sizeof *counts));

        keep_busy();
        if (pmu_counters_read(counters, counts, count, &error) == 0)
            verdict = judge(counters, counts, probe->must_fire, &error);
        free(counts);
    }
    pmu_counters_close(counters);
    if (verdict == YES)
        tell(doctor, YES, probe->subject, probe->success, "");
    else
        tell(doctor, verdict, probe->subject, cause_of(&error, probe->spec), error.hint);
    return verdict;
}

static void check_catalog(struct doctor *doctor)
{
    const char *name = pmu_machine_cpu_name(doctor->machine), *id = pmu_machine_cpu_id(doctor->machine);
    char detail[512];

    if (name)
        snprintf(detail, sizeof detail, "this CPU is %s (%s)", name, id);
    else
        snprintf(detail, sizeof detail, "no catalog knows this CPU (%s), which may be newer than they are",
                 *id ? id : "its id cannot be read");
    tell(doctor, name ? YES : PARTLY, "event names", detail,
         name ? ""
              : "add its vendor's files with `pmu compile --install`; generic names and raw codes work "
                "without");
}

/* Lists the kernel's PMUs that have `flag`, and returns how many there are. */
static size_t list_pmus(struct pmu_machine *machine, unsigned flag, char *text, size_t size)
{
    enum {
        MOST_NAMES = 4
    };
    struct pmu_device *const *devices;
    size_t count, found = 0;

    text[0] = '\0';
    if (pmu_machine_devices(machine, &devices, &count, NULL) != 0)
        return 0;
    for (size_t i = 0; i < count; i++) {
        const struct pmu_device_info *info;
        size_t length = strlen(text);

        if (pmu_device_info(devices[i], &info, NULL) != 0 ||
            (info->flags & (flag | PMU_DEVICE_MODELLED)) != flag)
            continue;
        if (found <= MOST_NAMES)
            snprintf(text + length, size - length, "%s%s", found ? ", " : "",
                     found < MOST_NAMES ? info->name : "...");
        found++;
    }
    return found;
}

/* False if the kernel has no such setting. */
static bool read_switch(struct doctor *doctor, const char *path, bool *is_on)
{
    char text[16];

    if (!pmu_machine_read(doctor->machine, path, text, sizeof text))
        return false;
    *is_on = strcmp(text, "0") != 0;
    return true;
}

static void check_core_settings(struct doctor *doctor)
{
    const char *remedy = NULL;
    bool is_on;

    if (read_switch(doctor, "proc/sys/kernel/nmi_watchdog", &is_on) && is_on)
        tell(doctor, PARTLY, "all counters",
             "the NMI watchdog may hold one, so that a group of them all never runs",
             "run `sudo sysctl kernel.nmi_watchdog=0`");
    else
        tell(doctor, YES, "all counters", "no NMI watchdog holds one", "");

    if (read_switch(doctor, "proc/sys/kernel/perf_user_access", &is_on))
        remedy = "run `sudo sysctl kernel.perf_user_access=1`";
    else if (read_switch(doctor, "sys/bus/event_source/devices/cpu/rdpmc", &is_on) ||
             read_switch(doctor, "sys/bus/event_source/devices/cpu_core/rdpmc", &is_on))
        remedy = "write 1 to /sys/bus/event_source/devices/cpu*/rdpmc";
    if (remedy && is_on)
        tell(doctor, YES, "user-space reads", "a thread reads its own counters with no system call", "");
    else if (remedy)
        tell(doctor, NO, "user-space reads", "they are switched off, so each read is a system call", remedy);
}

static int check_machine(struct doctor *doctor)
{
    static const struct probe software = {"software events", "page-faults:u",
                                          "such as task-clock and page-faults", 0, false};
    static const struct probe others[] = {
        {"the kernel's share", "page-faults:k", "counts include the kernel's work", 0, false},
        {"whole CPUs", "cpu-clock", "-a, -C and -G work", PMU_COUNTERS_ALL_CPUS, false},
        {"tracepoints", "sched:sched_switch", "such as sched:sched_switch", 0, false},
        {"breakpoints", "mem:0x1000:w:u", "such as mem:ADDRESS:w", 0, false},
    };
    char names[256], detail[sizeof names + 64];

    check_catalog(doctor);
    if (try_probe(doctor, &software) == NO)
        return CLI_FAILURE;

    list_pmus(doctor->machine, PMU_DEVICE_CORE, names, sizeof names);
    snprintf(detail, sizeof detail, "on the PMU %s", names);
    if (try_probe(doctor, &(struct probe){"hardware events", "cycles", detail, 0, true}) != NO)
        check_core_settings(doctor);
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        try_probe(doctor, &others[i]);

    size_t count = list_pmus(doctor->machine, PMU_DEVICE_UNCORE, names, sizeof names);
    snprintf(detail, sizeof detail, "%zu, which count with -a: %s", count, names);
    tell(doctor, count ? YES : NO, "uncore PMUs", count ? detail : "the kernel has none", "");
    return 0;
}

int cli_doctor(int argc, char **argv)
{
    struct cli_plain_options options = {0};
    int status;

    if (!cli_parse_plain_options(argc, argv, help, NULL, &options, &status))
        return status;
    if (options.machine.cpu || options.machine.snapshot)
        return cli_usage_error("doctor", "doctor tries this machine, so it takes no --cpu or --machine");

    struct doctor doctor = {.json = options.json, .colour = out_has_colour(stdout)};
    status = cli_check_seccomp();
    if (status == 0)
        status = cli_open_machine(&options.machine, &doctor.machine);
    if (status != 0)
        return status;
    if (optind == argc)
        status = check_machine(&doctor);
    for (int i = optind; i < argc; i++)
        if (try_probe(&doctor, &(struct probe){argv[i], argv[i], "counts for a command", 0, false}) == NO)
            status = CLI_FAILURE;
    pmu_machine_close(doctor.machine);
    return status;
}
