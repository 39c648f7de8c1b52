#include "record.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COMMAND "mem record"
#define usage_error(...) cli_usage_error(COMMAND, __VA_ARGS__)

static const char help[] =
    "Usage: pmu mem record [OPTIONS] [--] COMMAND [ARGS...]\n"
    "       pmu mem record [OPTIONS] -p PID | -a [COMMAND...]\n"
    "Sample loads and stores into a perf.data file, for `pmu mem report`, `c2c` and `dump`.\n\n"
    "  -t, --type KIND      load, store or ldst (the default), with this machine's events\n"
    "  -e, --event SPEC     these events; page-faults works anywhere; `list` shows the memory events\n"
    "      --ldlat CYCLES   leave out faster loads; 30 on SPE and Intel, and 0 for no filter\n"
    "  -c, --count N        take a sample every N events,\n"
    "  -F, --freq N         or N samples a second\n"
    "      --phys-data      physical addresses too, where they are permitted\n"
    "  -U, --all-user       only user space\n"
    "  -K, --all-kernel     only the kernel\n\n"
    "  -p, --pid LIST       running processes\n"
    "  -a, --all-cpus       everything on every CPU\n"
    "  -C, --cpu LIST       everything on these CPUs; with -p, those processes there\n"
    "  -i, --no-inherit     not the threads and processes that start later\n\n"
    "  -o, --output FILE    perf.data by default; an earlier file becomes FILE.old\n"
    "  -m, --mmap-pages SIZE[,SIZE]\n"
    "                       each CPU's ring, and its ring for SPE: pages, or a size such as 16M\n"
    "  -q, --quiet          no closing summary\n"
    "      --dry-run        print the attrs and record nothing\n"
    "      --json           with --dry-run or -e list, print JSON\n"
    "      --machine DIR    with those, a snapshot; or --cpu NAME for a model\n" CLI_CATALOG_HELP;

enum {
    OPTION_DRY_RUN = CLI_OPTION_OWN,
    OPTION_JSON,
    OPTION_LATENCY,
    OPTION_PHYSICAL,
    BOTH = PMU_ACCESS_LOADS | PMU_ACCESS_STORES,
};

static const char short_options[] = "+:ac:C:de:F:hiKm:o:p:qt:UW";

static const struct option long_options[] = {
    CLI_MACHINE_OPTIONS,
    {"all-cpus", no_argument, NULL, 'a'},
    {"all-kernel", no_argument, NULL, 'K'},
    {"all-user", no_argument, NULL, 'U'},
    {"count", required_argument, NULL, 'c'},
    {"data", no_argument, NULL, 'd'},
    {"dry-run", no_argument, NULL, OPTION_DRY_RUN},
    {"event", required_argument, NULL, 'e'},
    {"freq", required_argument, NULL, 'F'},
    {"help", no_argument, NULL, 'h'},
    {"json", no_argument, NULL, OPTION_JSON},
    {"ldlat", required_argument, NULL, OPTION_LATENCY},
    {"mmap-pages", required_argument, NULL, 'm'},
    {"no-inherit", no_argument, NULL, 'i'},
    {"output", required_argument, NULL, 'o'},
    {"phys-data", no_argument, NULL, OPTION_PHYSICAL},
    {"pid", required_argument, NULL, 'p'},
    {"quiet", no_argument, NULL, 'q'},
    {"type", required_argument, NULL, 't'},
    {"weight", no_argument, NULL, 'W'},
    {0},
};

/* 0 unless every word of the list is a kind of access. */
static unsigned accesses_named(const char *list)
{
    static const struct {
        const char *name;
        unsigned accesses;
    } kinds[] = {
        {"load", PMU_ACCESS_LOADS},        {"store", PMU_ACCESS_STORES},        {"ldst", BOTH},
        {"ldlat-loads", PMU_ACCESS_LOADS}, {"ldlat-stores", PMU_ACCESS_STORES},
    };
    for (unsigned all = 0;; list++) {
        size_t length = strcspn(list, ",");
        unsigned found = 0;
        for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
            if (strlen(kinds[i].name) == length && strncasecmp(list, kinds[i].name, length) == 0)
                found = kinds[i].accesses;
        all |= found;
        list += length;
        if (!found || !*list)
            return found ? all : 0;
    }
}

static void add_events(struct record_request *request, const char *spec)
{
    char *joined = NULL;
    if (strcmp(spec, "list") == 0) {
        request->lists = true;
    } else if (accesses_named(spec)) { /* as perf's ldlat-loads and ldlat-stores are */
        request->recorder.accesses |= accesses_named(spec);
    } else {
        if (asprintf(&joined, "%s%s%s", request->events ? request->events : "", request->events ? "," : "",
                     spec) < 0)
            joined = NULL;
        free(request->events);
        request->recorder.events = request->events = cli_allocated(joined);
    }
}

static int parse_count(const char *flag, int least, uint64_t *count)
{
    int number = 0;
    int status = cli_parse_number(COMMAND, flag, optarg, least, &number);
    *count = (uint64_t)number;
    return status;
}

/* Returns what follows the size. An absent one stays as it is. */
static const char *take_size(const char *text, size_t *size)
{
    static const char units[] = "BKMG";
    if (!isdigit((unsigned char)*text))
        return text;
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    size_t factor = unit ? (size_t)1 << 10 * (unit - units) : (size_t)sysconf(_SC_PAGESIZE);
    if (__builtin_mul_overflow(number, factor, size))
        *size = SIZE_MAX;
    return number ? end + (unit != NULL) : text;
}

static int parse_ring_sizes(struct pmu_recorder_options *options)
{
    const char *rest = take_size(optarg, &options->ring_size);
    if (*rest == ',')
        rest = take_size(rest + 1, &options->trace_ring_size);
    return *rest || !*optarg ? usage_error("-m takes pages or sizes such as 128 or 1M,16M, not '%s'", optarg)
                             : 0;
}

/* As in perf, --cpu takes CPU numbers. Anything else names a model, as it does for our other commands. */
static int parse_cpus(struct record_request *request, bool may_be_model)
{
    if (may_be_model && optarg[strspn(optarg, "0123456789,- ")]) {
        request->machine.cpu = optarg;
        return 0;
    }
    if (pmu_cpus_parse(&request->cpus, optarg, NULL) != 0 || pmu_cpus_count(&request->cpus) == 0)
        return usage_error("-C takes CPU numbers such as 0-3,8, not '%s'", optarg);
    request->recorder.cpus = &request->cpus;
    return 0;
}

static int take_option(struct record_request *request, int option, char **argv)
{
    struct pmu_recorder_options *options = &request->recorder;
    switch (option) {
    case 'a':
        options->flags |= PMU_RECORD_ALL_TASKS;
        return 0;
    case 'c':
        return parse_count("-c", 1, &options->period);
    case 'C':
    case CLI_OPTION_CPU:
        return parse_cpus(request, option == CLI_OPTION_CPU);
    case 'd':
    case 'W': /* perf's flags for addresses and latencies, which are always recorded */
        return 0;
    case 'e':
        add_events(request, optarg);
        return 0;
    case 'F':
        return parse_count("-F", 1, &options->frequency);
    case 'i':
        options->flags &= ~(unsigned)PMU_RECORD_INHERIT;
        return 0;
    case 'K':
    case 'U':
        options->flags |= option == 'U' ? PMU_RECORD_USER_ONLY : PMU_RECORD_KERNEL_ONLY;
        return 0;
    case 'm':
        return parse_ring_sizes(options);
    case 'o':
        request->output = optarg;
        return 0;
    case 'p':
        return cli_parse_ids(COMMAND, "-p", optarg, &request->pids);
    case 'q':
        request->is_quiet = true;
        return 0;
    case 't':
        options->accesses |= accesses_named(optarg);
        return accesses_named(optarg) ? 0 : usage_error("-t takes load, store or ldst, not '%s'", optarg);
    case OPTION_DRY_RUN:
        request->is_dry_run = true;
        return 0;
    case OPTION_JSON:
        request->json = true;
        return 0;
    case OPTION_LATENCY:
        options->flags |= PMU_RECORD_MIN_LATENCY;
        return parse_count("--ldlat", 0, &options->min_latency);
    case OPTION_PHYSICAL:
        options->flags |= PMU_RECORD_PHYSICAL;
        return 0;
    default:
        return cli_machine_option(&request->machine, option, optarg) ? 0
                                                                     : cli_bad_option(COMMAND, option, argv);
    }
}

static int choose_target(struct record_request *request)
{
    struct pmu_recorder_options *options = &request->recorder;
    if (options->cpus && !request->pids.count)
        options->flags |= PMU_RECORD_ALL_TASKS;
    bool is_wide = options->flags & PMU_RECORD_ALL_TASKS;
    if (is_wide && request->pids.count)
        return usage_error("-a and -p each choose what to record; give one");
    if (!is_wide && !request->pids.count)
        options->flags |= PMU_RECORD_FROM_EXEC;
    if (request->lists || request->is_dry_run)
        return 0;
    if (request->machine.snapshot || request->machine.cpu)
        return usage_error("only this machine can record; a snapshot or model needs --dry-run");
    if (request->json)
        return usage_error("--json is for --dry-run and -e list");
    if (!*request->output || strcmp(request->output, "-") == 0 || strcmp(request->output, "/dev/stdout") == 0)
        return usage_error("-o takes the name of a file; a recording cannot go to standard output");
    if (options->flags & PMU_RECORD_FROM_EXEC && !request->command)
        return usage_error("give a command to record, or -p or -a");
    return 0;
}

bool record_parse(int argc, char **argv, struct record_request *request, int *status)
{
    *request = (struct record_request){
        .recorder = {.size = sizeof request->recorder, .flags = PMU_RECORD_INHERIT},
        .output = "perf.data",
    };
    for (int option; (option = getopt_long(argc, argv, short_options, long_options, NULL)) != -1;) {
        *status = option == 'h' ? fputs(help, stdout) < 0 : take_option(request, option, argv);
        if (*status != 0 || option == 'h')
            return false;
    }
    request->command = optind < argc ? argv + optind : NULL;
    *status = choose_target(request);
    return *status == 0;
}

void record_free_request(struct record_request *request)
{
    free(request->events);
    free(request->pids.items);
}
