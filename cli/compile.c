/* pmu compile: vendors' event files to a catalog. */
#include "commands.h"
#include "output.h"

#include <errno.h>
#include <limits.h>
#include <pmukit/import.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char help[] =
    "usage: pmu compile [OPTIONS] SOURCE... (-o FILE | --install | --check)\n"
    "\n"
    "Turn vendors' event files into a catalog. Where sources differ, the earlier one wins.\n"
    "A SOURCE is Linux's tools/perf/pmu-events/arch, Intel's perfmon repository, Arm's data\n"
    "repository, a folder or file of one of those, or a platform event list.\n"
    "\n"
    "  -o, --output FILE    write the catalog to FILE\n"
    "      --install        add it to your catalogs, in $XDG_DATA_HOME/pmukit; -o may name it there\n"
    "      --check          report mistakes in the files, and fail if there are any\n"
    "      --cpuid ID       the CPU, by id, pattern or name, of a source with no mapfile\n"
    "      --pmu NAME       with --cpuid of a hybrid CPU: the core PMU that the source describes\n"
    "      --only CPU,...   keep only these CPUs, by name or id\n"
    "      --emit FORMAT    `catalog`, or `c` for source that links the catalog into a program\n"
    "      --symbol NAME    what that source calls the catalog (pmu_embedded_catalog)\n"
    "  -j, --jobs N         read at most N files at once (one on each CPU)\n"
    "  -q, --quiet          print only errors and mistakes\n" CLI_CATALOG_HELP;

enum {
    OPTION_INSTALL = CLI_OPTION_OWN,
    OPTION_CHECK,
    OPTION_CPUID,
    OPTION_PMU,
    OPTION_ONLY,
    OPTION_EMIT,
    OPTION_SYMBOL
};

struct request {
    struct pmu_compile_options options;
    struct pmu_machine_options installed;
    const char **only;
    const char *output, *symbol;
    bool install, emit_c, quiet, help;
};

static void add_only(struct request *request, char *list)
{
    for (char *cpu; (cpu = strsep(&list, ", "));) {
        if (!*cpu)
            continue;
        size_t count = ++request->options.only_count;
        request->only = cli_allocated(reallocarray(request->only, count, sizeof *request->only));
        request->only[count - 1] = cpu;
    }
    request->options.only = request->only;
}

static int take_option(struct request *request, int option, char **argv)
{
    char *end;
    switch (option) {
    case 'o':
        request->output = optarg;
        return 0;
    case 'q':
        request->quiet = true;
        return 0;
    case 'h':
        request->help = true;
        return 0;
    case 'j':
        request->options.threads = (unsigned)strtoul(optarg, &end, 10);
        return *end || *optarg < '1' ? cli_usage_error("compile", "--jobs takes a number from 1 up") : 0;
    case OPTION_INSTALL:
        request->install = true;
        return 0;
    case OPTION_CHECK:
        request->options.check = true;
        return 0;
    case OPTION_CPUID:
        if (request->options.cpu_id || !*optarg)
            return cli_usage_error("compile", "--cpuid takes one id; a pattern can match several");
        request->options.cpu_id = optarg;
        return 0;
    case OPTION_PMU:
        request->options.pmu = optarg;
        return 0;
    case OPTION_ONLY:
        add_only(request, optarg);
        return request->only ? 0 : cli_usage_error("compile", "--only takes the names or ids of CPUs");
    case OPTION_EMIT:
        request->emit_c = strcasecmp(optarg, "c") == 0;
        if (request->emit_c || strcasecmp(optarg, "catalog") == 0)
            return 0;
        return cli_usage_error("compile", "--emit takes `catalog` or `c`, not '%s'", optarg);
    case OPTION_SYMBOL:
        request->symbol = optarg;
        return 0;
    default:
        return cli_machine_option(&request->installed, option, optarg)
                   ? 0
                   : cli_bad_option("compile", option, argv);
    }
}

static int parse_arguments(struct request *request, int argc, char **argv)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"install", no_argument, NULL, OPTION_INSTALL},
        {"check", no_argument, NULL, OPTION_CHECK},
        {"cpuid", required_argument, NULL, OPTION_CPUID},
        {"pmu", required_argument, NULL, OPTION_PMU},
        {"only", required_argument, NULL, OPTION_ONLY},
        {"emit", required_argument, NULL, OPTION_EMIT},
        {"symbol", required_argument, NULL, OPTION_SYMBOL},
        {"jobs", required_argument, NULL, 'j'},
        {"quiet", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},
        CLI_CATALOG_OPTION,
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, ":o:j:qh", options, NULL)) != -1;) {
        int status = take_option(request, option, argv);
        if (status != 0 || request->help)
            return status;
    }
    if (optind == argc)
        return cli_usage_error("compile", "name a source to compile");
    if (!request->output && !request->install && !request->options.check)
        return cli_usage_error("compile", "give -o FILE, --install or --check");
    if (request->install && request->emit_c)
        return cli_usage_error("compile", "C source cannot be installed");
    if (request->install && request->output && strchr(request->output, '/'))
        return cli_usage_error("compile", "with --install, -o takes a name and not a path");
    if (request->symbol && !request->emit_c)
        return cli_usage_error("compile", "--symbol goes with --emit c");
    if (request->emit_c && !request->symbol)
        request->symbol = "pmu_embedded_catalog";
    return 0;
}

/* Mistakes are what --check was asked for, so they go to standard output. */
static void print_finding(const struct pmu_finding *finding, void *context)
{
    const struct request *request = context;
    char line[16] = "";
    if (finding->line)
        snprintf(line, sizeof line, ":%u", finding->line);
    if (finding->kind != PMU_FINDING_NOTE) {
        out_text(stdout, finding->file);
        printf("%s: ", line);
        out_text(stdout, finding->message);
        putchar('\n');
    } else if (!request->quiet) {
        cli_note("%s%s: %s", finding->file, line, finding->message);
    }
}

static int make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return cli_fail("%s: %s", path, strerror(errno));
        *slash = '/';
    }
    return 0;
}

/* Installing a source again replaces its catalog. Sources of one name for other CPUs stay apart. */
static int choose_installed_path(const struct request *request, const char *source, char *path)
{
    char folder[PATH_MAX], resolved[PATH_MAX], name[NAME_MAX / 2];
    if (!cli_user_catalog_folder(folder, sizeof folder))
        return cli_fail("neither XDG_DATA_HOME nor HOME is set, so there is nowhere to install to");
    const char *base =
        request->output ? request->output : basename(realpath(source, resolved) ? resolved : source);
    base += strspn(base, ".");
    const char *dot = strrchr(base, '.'), *cpu = request->output ? NULL : request->options.cpu_id;
    bool has_extension = dot && strlen(dot) <= strlen(".json") && !strpbrk(dot, "0123456789");
    snprintf(name, sizeof name, "%.*s%s%s", (int)(has_extension ? (size_t)(dot - base) : strlen(base)), base,
             cpu ? "-" : "", cpu ? cpu : "");
    for (char *c = name; (c = strpbrk(c, "/\\[](){}|*?^$:, "));)
        *c = '_';
    if (snprintf(path, PATH_MAX, "%s/%s.cat", folder, *name ? name : "added") >= PATH_MAX)
        return cli_fail("%s: %s", folder, strerror(ENAMETOOLONG));
    return make_folders(path);
}

static int finish(const struct request *request, const struct pmu_compiled *compiled, const char *source)
{
    if (compiled->faults) {
        fflush(stdout);
        return cli_fail("%zu mistake%s found%s", compiled->faults, compiled->faults == 1 ? "" : "s",
                        request->output || request->install ? ", so nothing was written" : "");
    }
    char installed[PATH_MAX];
    const char *path = request->install ? installed : request->output;
    if (request->install && choose_installed_path(request, source, installed) != 0)
        return CLI_FAILURE;
    struct pmu_error error;
    if (path &&
        pmu_compiled_save(compiled, strcmp(path, "-") == 0 ? "/dev/stdout" : path, request->symbol, &error))
        return cli_report(&error, NULL);
    if (!request->quiet)
        cli_note("%s: %zu CPU%s, %zu event%s, %zu metric%s", path ? path : "no mistakes", compiled->cpus,
                 compiled->cpus == 1 ? "" : "s", compiled->events, compiled->events == 1 ? "" : "s",
                 compiled->metrics, compiled->metrics == 1 ? "" : "s");
    return 0;
}

static int run(struct request *request, char **sources, int count)
{
    struct cli_catalog_paths paths;
    cli_add_catalogs(&request->installed, &paths);
    request->options.size = sizeof request->options;
    request->options.installed = &request->installed;
    request->options.report = print_finding;
    request->options.context = request;
    const struct pmu_compiled *compiled;
    struct pmu_error error;
    if (pmu_compile((const char *const *)sources, (size_t)count, &request->options, &compiled, &error) != 0)
        return cli_report(&error, NULL);
    int status = finish(request, compiled, sources[0]);
    pmu_compiled_free(compiled);
    return status;
}

int cli_compile(int argc, char **argv)
{
    struct request request = {0};
    int status = parse_arguments(&request, argc, argv);
    if (request.help)
        fputs(help, stdout);
    else if (status == 0)
        status = run(&request, argv + optind, argc - optind);
    free(request.only);
    return status;
}
