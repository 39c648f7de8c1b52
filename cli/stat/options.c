/* perf stat's flags. */
#include "internal.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: pmu stat [OPTIONS] [--] [COMMAND [ARGUMENTS]]\n"
    "\n"
    "Counts events for a command and its children, for running tasks, or for CPUs.\n"
    "The flags are perf stat's. Counts go to standard error.\n"
    "\n"
    "Events:\n"
    "  -e, --event EVENTS   in perf's syntax; may be repeated\n"
    "  -d, --detailed       add cache events; -dd and -ddd add more\n"
    "  -n, --null           count nothing, only time the command\n"
    "      --all-user, --all-kernel\n"
    "                       count every event in user space, or in the kernel, only\n" CLI_CATALOG_HELP "\n"
    "Metrics (`pmu plan` shows their groups):\n"
    "  -M, --metrics NAMES  metrics, or groups of them\n"
    "      --topdown[=LEVEL], --td-level LEVEL\n"
    "                       where the cycles went, as a tree; LEVEL may be `all`\n"
    "      --replay         run COMMAND once for each group, for exact counts\n"
    "      --html FILE      also write the metrics as a page\n"
    "      --metric-only    leave out the counts\n"
    "      --set NAME=VALUE give a metric's #NAME a value\n"
    "\n"
    "Target (with one of these, COMMAND only sets how long to count):\n"
    "  -p, --pid PIDS       running processes, with all their threads\n"
    "  -t, --tid TIDS       running threads\n"
    "  -a, --all-cpus       every CPU; the default without a command\n"
    "  -C, --cpu LIST       these CPUs, such as 0-3,8\n"
    "  -G, --cgroup NAMES   with -a or -C: one cgroup for all events, or one for each\n"
    "  -i, --no-inherit     leave out threads and processes that start later\n"
    "\n"
    "Rows:\n"
    "  -A, --no-aggr        one for each CPU and PMU\n"
    "      --no-merge       one for each PMU, and with -a for each CPU\n"
    "      --per-core, --per-cluster, --per-cache[=Ln], --per-die, --per-socket,\n"
    "      --per-node, --per-thread\n"
    "\n"
    "Time:\n"
    "  -r, --repeat N       run N times, and show the mean and its error; 0 for ever\n"
    "  -I, --interval-print MS\n"
    "                       show the counts of every MS milliseconds\n"
    "      --interval-count N\n"
    "                       stop after N intervals\n"
    "      --summary        add the intervals up at the end\n"
    "  -D, --delay MS       start counting late; -1 waits for --control\n"
    "      --timeout MS     stop, and end the command, after this long\n"
    "      --control fd:CTL[,ACK] | fifo:CTL[,ACK]\n"
    "                       take `enable`, `disable`, `stop` and `ping` from there\n"
    "      --pre CMD, --post CMD\n"
    "                       shell commands to run before and after each run\n"
    "  -S, --sync           call sync() before each run\n"
    "\n"
    "Output:\n"
    "  -x, --field-separator SEP\n"
    "                       perf's CSV columns\n"
    "  -j, --json-output, --json\n"
    "                       perf's JSON keys, one object a line\n"
    "  -o, --output FILE    write there; --append adds to it\n"
    "      --log-fd N       write to this descriptor\n"
    "      --no-scale       don't scale up events that ran for part of the time\n"
    "      --no-csv-summary leave `summary` out of the first column\n"
    "      --hide-zero-events\n"
    "  -B, --big-num, --no-big-num\n"
    "                       group digits, as on a terminal, or don't\n"
    "  -v, --verbose        also show default events that are not supported\n";

enum {
    OPTION_REFUSED = CLI_OPTION_OWN,
    OPTION_DEFAULT, /* asks for what we do anyway */
    OPTION_ALL_KERNEL,
    OPTION_ALL_USER,
    OPTION_APPEND,
    OPTION_CONTROL,
    OPTION_HIDE_ZERO,
    OPTION_HTML,
    OPTION_INHERIT,
    OPTION_INTERVAL_COUNT,
    OPTION_LOG_FD,
    OPTION_METRICS_ONLY,
    OPTION_NO_BIG_NUMBERS,
    OPTION_NO_MERGE,
    OPTION_NO_SCALE,
    OPTION_NO_SUMMARY_COLUMN,
    OPTION_POST,
    OPTION_PRE,
    OPTION_REPLAY,
    OPTION_SCALE,
    OPTION_SET,
    OPTION_SUMMARY,
    OPTION_TIMEOUT,
    OPTION_TOPDOWN,
    OPTION_SPLIT, /* plus an enum stat_split; keep it last */
};

static const char short_options[] = "+:aABC:dD:e:G:hiI:jM:no:p:r:St:vx:bT";

static const struct option long_options[] = {
    CLI_CATALOG_OPTION,
    {"all-cpus", no_argument, NULL, 'a'},
    {"all-kernel", no_argument, NULL, OPTION_ALL_KERNEL},
    {"all-user", no_argument, NULL, OPTION_ALL_USER},
    {"append", no_argument, NULL, OPTION_APPEND},
    {"big-num", no_argument, NULL, 'B'},
    {"cgroup", required_argument, NULL, 'G'},
    {"control", required_argument, NULL, OPTION_CONTROL},
    {"cpu", required_argument, NULL, 'C'},
    {"delay", required_argument, NULL, 'D'},
    {"detailed", no_argument, NULL, 'd'},
    {"event", required_argument, NULL, 'e'},
    {"field-separator", required_argument, NULL, 'x'},
    {"help", no_argument, NULL, 'h'},
    {"hide-zero-events", no_argument, NULL, OPTION_HIDE_ZERO},
    {"html", required_argument, NULL, OPTION_HTML},
    {"hybrid-merge", no_argument, NULL, OPTION_DEFAULT},
    {"inherit", no_argument, NULL, OPTION_INHERIT},
    {"interval-count", required_argument, NULL, OPTION_INTERVAL_COUNT},
    {"interval-print", required_argument, NULL, 'I'},
    {"json", no_argument, NULL, 'j'},
    {"json-output", no_argument, NULL, 'j'},
    {"log-fd", required_argument, NULL, OPTION_LOG_FD},
    {"machine", required_argument, NULL, CLI_OPTION_MACHINE},
    {"metric-only", no_argument, NULL, OPTION_METRICS_ONLY},
    {"metrics", required_argument, NULL, 'M'},
    {"no-affinity", no_argument, NULL, OPTION_DEFAULT},
    {"no-aggr", no_argument, NULL, 'A'},
    {"no-big-num", no_argument, NULL, OPTION_NO_BIG_NUMBERS},
    {"no-csv-summary", no_argument, NULL, OPTION_NO_SUMMARY_COLUMN},
    {"no-inherit", no_argument, NULL, 'i'},
    {"no-merge", no_argument, NULL, OPTION_NO_MERGE},
    {"no-scale", no_argument, NULL, OPTION_NO_SCALE},
    {"null", no_argument, NULL, 'n'},
    {"output", required_argument, NULL, 'o'},
    {"per-cache", optional_argument, NULL, OPTION_SPLIT + STAT_BY_CACHE},
    {"per-cluster", no_argument, NULL, OPTION_SPLIT + STAT_BY_CLUSTER},
    {"per-core", no_argument, NULL, OPTION_SPLIT + STAT_BY_CORE},
    {"per-die", no_argument, NULL, OPTION_SPLIT + STAT_BY_DIE},
    {"per-node", no_argument, NULL, OPTION_SPLIT + STAT_BY_NODE},
    {"per-socket", no_argument, NULL, OPTION_SPLIT + STAT_BY_SOCKET},
    {"per-thread", no_argument, NULL, OPTION_SPLIT + STAT_BY_THREAD},
    {"pid", required_argument, NULL, 'p'},
    {"post", required_argument, NULL, OPTION_POST},
    {"pre", required_argument, NULL, OPTION_PRE},
    {"repeat", required_argument, NULL, 'r'},
    {"replay", no_argument, NULL, OPTION_REPLAY},
    {"scale", no_argument, NULL, OPTION_SCALE},
    {"set", required_argument, NULL, OPTION_SET},
    {"summary", no_argument, NULL, OPTION_SUMMARY},
    {"sync", no_argument, NULL, 'S'},
    {"td-level", required_argument, NULL, OPTION_TOPDOWN},
    {"tid", required_argument, NULL, 't'},
    {"timeout", required_argument, NULL, OPTION_TIMEOUT},
    {"topdown", optional_argument, NULL, OPTION_TOPDOWN},
    {"verbose", no_argument, NULL, 'v'},

    {"affinity", optional_argument, NULL, OPTION_REFUSED},
    {"bpf-attr-map", optional_argument, NULL, OPTION_REFUSED},
    {"bpf-counters", optional_argument, NULL, OPTION_REFUSED},
    {"bpf-prog", optional_argument, NULL, OPTION_REFUSED},
    {"cputype", optional_argument, NULL, OPTION_REFUSED},
    {"filter", optional_argument, NULL, OPTION_REFUSED},
    {"for-each-cgroup", optional_argument, NULL, OPTION_REFUSED},
    {"interval-clear", optional_argument, NULL, OPTION_REFUSED},
    {"iostat", optional_argument, NULL, OPTION_REFUSED},
    {"metric-no-group", optional_argument, NULL, OPTION_REFUSED},
    {"metric-no-merge", optional_argument, NULL, OPTION_REFUSED},
    {"metric-no-threshold", optional_argument, NULL, OPTION_REFUSED},
    {"percore-show-thread", optional_argument, NULL, OPTION_REFUSED},
    {"pfm-events", optional_argument, NULL, OPTION_REFUSED},
    {"pmu-filter", optional_argument, NULL, OPTION_REFUSED},
    {"quiet", optional_argument, NULL, OPTION_REFUSED},
    {"record-tpebs", optional_argument, NULL, OPTION_REFUSED},
    {"smi-cost", optional_argument, NULL, OPTION_REFUSED},
    {"table", optional_argument, NULL, OPTION_REFUSED},
    {"tpebs-mode", optional_argument, NULL, OPTION_REFUSED},
    {"transaction", optional_argument, NULL, OPTION_REFUSED},
    {0},
};

#define usage_error(...) cli_usage_error("stat", __VA_ARGS__)
#define parse_number(...) cli_parse_number("stat", __VA_ARGS__)

static void add_name(struct stat_names *names, char *name)
{
    names->items = cli_allocated(reallocarray(names->items, names->count + 1, sizeof *names->items));
    names->items[names->count++] = name;
}

static int parse_cpus(struct stat_options *options, const char *list)
{
    if (pmu_cpus_parse(&options->cpus, list, NULL) != 0 || pmu_cpus_count(&options->cpus) == 0)
        return usage_error("for stat, -C and --cpu take CPU numbers such as 0-3,8, not '%s'", list);
    options->cpu_list = list;
    return 0;
}

static int set_split(struct stat_options *options, enum stat_split split, const char *level)
{
    if (options->split != STAT_EVERYWHERE && options->split != split)
        return usage_error("give only one of -A and the --per-… options");
    options->split = split;
    if (!level)
        return 0;
    return parse_number("--per-cache=L", level + (level[0] == 'L' || level[0] == 'l'), 1,
                        &options->cache_level);
}

/* The options that only set something. Returns false for any other. */
static bool take_simple_option(struct stat_options *options, int option, char *argument)
{
    const struct {
        int option;
        bool value;
        bool *field;
    } switches[] = {
        {'a', true, &options->all_cpus},
        {'i', true, &options->no_inherit},
        {'j', true, &options->json},
        {'n', true, &options->no_events},
        {'S', true, &options->sync},
        {'v', true, &options->verbose},
        {OPTION_ALL_KERNEL, true, &options->kernel_only},
        {OPTION_ALL_USER, true, &options->user_only},
        {OPTION_APPEND, true, &options->append},
        {OPTION_HIDE_ZERO, true, &options->hide_zero},
        {OPTION_INHERIT, false, &options->no_inherit},
        {OPTION_METRICS_ONLY, true, &options->metrics_only},
        {OPTION_NO_MERGE, true, &options->per_pmu},
        {OPTION_NO_SCALE, true, &options->no_scale},
        {OPTION_NO_SUMMARY_COLUMN, true, &options->no_summary_column},
        {OPTION_REPLAY, true, &options->replay},
        {OPTION_SCALE, false, &options->no_scale},
        {OPTION_SUMMARY, true, &options->summary},
    };

    for (size_t i = 0; i < sizeof switches / sizeof *switches; i++) {
        if (switches[i].option == option) {
            *switches[i].field = switches[i].value;
            return true;
        }
    }
    switch (option) {
    case 'B':
    case OPTION_NO_BIG_NUMBERS:
        options->big_numbers = option == 'B' ? 1 : -1;
        return true;
    case 'd':
        options->detail++;
        return true;
    case 'e':
        add_name(&options->specs, argument);
        return true;
    case 'G':
        options->specs_before_cgroup = options->specs.count;
        while (argument)
            add_name(&options->cgroups, strsep(&argument, ","));
        return true;
    case 'M':
        plan_request_metrics(&options->metrics, argument);
        return true;
    case OPTION_HTML:
        options->html = argument;
        return true;
    case 'o':
        options->output = strcmp(argument, "-") == 0 ? NULL : argument;
        return true;
    case 'x':
        options->separator = strcmp(argument, "\\t") == 0 ? "\t" : argument;
        return true;
    case OPTION_CONTROL:
        options->control = argument;
        return true;
    case OPTION_PRE:
        options->before = argument;
        return true;
    case OPTION_POST:
        options->after = argument;
        return true;
    default:
        return option == OPTION_DEFAULT || cli_machine_option(&options->machine, option, argument);
    }
}

static int take_option(struct stat_options *options, int option, int long_index, char **argv)
{
    if (take_simple_option(options, option, optarg))
        return 0;
    if (option >= OPTION_SPLIT)
        return set_split(options, (enum stat_split)(option - OPTION_SPLIT), optarg);
    switch (option) {
    case 'A':
        return set_split(options, STAT_BY_CPU, NULL);
    case 'C':
        return parse_cpus(options, optarg);
    case 'D':
        return parse_number("-D", optarg, -1, &options->delay);
    case 'I':
        return parse_number("-I", optarg, 0, &options->interval);
    case 'p':
        return cli_parse_ids("stat", "-p", optarg, &options->pids);
    case 'r':
        return parse_number("-r", optarg, 0, &options->repeat);
    case 't':
        return cli_parse_ids("stat", "-t", optarg, &options->tids);
    case OPTION_INTERVAL_COUNT:
        return parse_number("--interval-count", optarg, 0, &options->interval_count);
    case OPTION_LOG_FD:
        return parse_number("--log-fd", optarg, 1, &options->log_fd);
    case OPTION_TIMEOUT:
        return parse_number("--timeout", optarg, 0, &options->timeout);
    case OPTION_SET:
        return plan_request_setting(&options->metrics, "stat", optarg);
    case OPTION_TOPDOWN:
        return plan_request_topdown(&options->metrics, "stat", optarg);
    case 'h':
        fputs(help, stdout);
        return STAT_HELP_SHOWN;
    case 'b':
    case 'T':
        return usage_error("perf stat's -%c is not supported", option);
    case OPTION_REFUSED:
        return usage_error("perf stat's --%s is not supported", long_options[long_index].name);
    default:
        return cli_bad_option("stat", option, argv);
    }
}

static int check_options(const struct stat_options *options)
{
    bool has_tasks = options->pids.count || options->tids.count;
    bool by_cpu = options->split != STAT_EVERYWHERE && options->split != STAT_BY_THREAD;
    bool has_metrics = plan_request_has_metrics(&options->metrics);
    const struct {
        bool is_wrong;
        const char *message;
    } rules[] = {
        {options->machine.snapshot, "stat counts on this machine, so it takes no --machine"},
        {has_tasks && stat_counts_cpus(options),
         "-p and -t choose tasks, -a and -C choose CPUs; give one kind"},
        {by_cpu && !stat_counts_cpus(options), "-A and --per-… divide CPUs, so they need -a or -C"},
        {options->cgroups.count && !stat_counts_cpus(options), "-G needs -a or -C"},
        {options->split == STAT_BY_THREAD && (options->cpu_list || options->cgroups.count),
         "--per-thread does not go with -C or -G"},
        {options->split == STAT_BY_THREAD && !has_tasks && !options->all_cpus,
         "--per-thread needs -p, -t or -a"},
        {options->json && options->separator, "give only one of -x and -j"},
        {options->separator && !options->separator[0], "-x needs a separator"},
        {options->output && options->log_fd, "give only one of -o and --log-fd"},
        {options->user_only && options->kernel_only, "give only one of --all-user and --all-kernel"},
        {options->no_events && (options->specs.count || options->detail),
         "-n counts nothing, so it takes no -e or -d"},
        {options->interval_count && !options->interval, "--interval-count needs -I"},
        {options->interval && options->repeat != 1, "give only one of -I and -r"},
        {options->repeat != 1 && !options->command && !options->timeout, "-r needs a command or --timeout"},
        {!has_metrics && (options->html || options->metrics_only || options->metrics.setting_count),
         "--html, --metric-only and --set need -M or --topdown"},
        {has_metrics && options->no_scale, "metrics need scaled counts; use --replay rather than --no-scale"},
        {(has_metrics || options->replay) && options->no_events,
         "-n counts nothing, so it takes no metrics or --replay"},
        {(has_metrics || options->replay) && options->cgroups.count > 1,
         "with metrics or --replay, -G takes one cgroup"},
        {options->replay && (!options->command || has_tasks),
         "--replay needs a command to run again, not -p or -t"},
        {options->replay && (options->interval || options->repeat == 0),
         "--replay does not go with -I or -r 0"},
    };

    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (rules[i].is_wrong)
            return usage_error("%s", rules[i].message);
    return 0;
}

int stat_parse_options(struct stat_options *options, int argc, char **argv)
{
    int option, long_index = 0;

    *options = (struct stat_options){.repeat = 1};
    if (argc < 2)
        return usage_error("stat needs a command, or one of -a, -C, -p and -t");
    while ((option = getopt_long(argc, argv, short_options, long_options, &long_index)) != -1) {
        int status = take_option(options, option, long_index, argv);

        if (status != 0)
            return status;
    }
    options->command = optind < argc ? argv + optind : NULL;
    if (options->command && strcmp(argv[optind - 1], "--") != 0 &&
        (strcmp(argv[optind], "record") == 0 || strcmp(argv[optind], "report") == 0))
        return usage_error("perf stat %s is not supported; save counts with -j -o FILE", argv[optind]);

    if (!options->command && !options->pids.count && !options->tids.count && !options->cpu_list)
        options->all_cpus = true;
    if (options->per_pmu && options->split == STAT_EVERYWHERE && stat_counts_cpus(options))
        options->split = STAT_BY_CPU;
    options->per_pmu |= options->split == STAT_BY_CPU;
    return check_options(options);
}

void stat_free_options(struct stat_options *options)
{
    plan_request_free(&options->metrics);
    free(options->specs.items);
    free(options->cgroups.items);
    free(options->pids.items);
    free(options->tids.items);
}
