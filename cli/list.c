/* pmu list: events and metrics by topic, or those that match some words. */
#include "commands.h"
#include "output.h"
#include "page.h"
#include "platform_list.h"

#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: pmu list [OPTIONS] [WORDS...]\n"
    "Lists events and metrics by topic. With words, lists those that have them all in their name or\n"
    "description, best first. A word with *, ? or [ is a glob for the whole name.\n"
    "\n"
    "  -t, --topic TOPIC    only this topic or metric group; takes globs\n"
    "  -p, --pmu PMU        only this PMU or family of PMUs; takes globs\n"
    "      --events         only events\n"
    "      --metrics        only metrics\n"
    "      --deprecated     deprecated names too\n"
    "      --absent         events whose PMU this machine lacks too\n"
    "      --all-cpus       search every CPU that the catalogs know\n"
    "  -n, --limit N        stop after N names\n"
    "  -l, --long           add long descriptions, terms and formulas\n"
    "  -j, --json           one JSON object a line\n"
    "      --format FORMAT  text, json, names, or platform: code, name, periods and "
    "description\n" CLI_MACHINE_HELP "  -h, --help           show this help\n";

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_NAMES,
    FORMAT_PLATFORM,
    FORMATS
};
static const char *const format_names[FORMATS] = {"text", "json", "names", "platform"};

struct request {
    struct pmu_machine_options machine;
    struct pmu_search_options search;
    enum format format;
    size_t limit;
    bool is_long, is_ranked;
};

static bool is_metric(const struct pmu_match *match)
{
    return pmu_entry_flags(&match->entry) & PMU_ENTRY_METRIC;
}

static bool is_same_name(const struct pmu_match *left, const struct pmu_match *right)
{
    return is_metric(left) == is_metric(right) && strcasecmp(left->name, right->name) == 0;
}

/* Matches that differ only in where they apply are printed as one. */
static size_t row_length(const struct request *request, const struct pmu_match *const *items, size_t count)
{
    size_t length = 1;
    while (length < count && is_same_name(items[0], items[length]) &&
           (request->is_ranked || strcmp(items[0]->topic, items[length]->topic) == 0) &&
           (items[0]->cpu || (!request->is_long && strcmp(items[0]->brief, items[length]->brief) == 0)))
        length++;
    return length;
}

static void print_cpus(const struct page *page, const struct pmu_match *const *items, size_t count)
{
    struct page_list cpus = {0};
    for (size_t i = 0; i < count; i++)
        if (items[i]->cpu && (i == 0 || items[i]->cpu != items[i - 1]->cpu))
            page_list_add(&cpus, items[i]->cpu);
    page_detail(page, "CPUs", cpus.text);
    free(cpus.text);
}

static void print_row(const struct request *request, const struct page *page,
                      const struct pmu_match *const *items, size_t count)
{
    const struct pmu_match *match = items[0];
    page_name(page, match, items, match->cpu ? 0 : count);
    (request->is_long ? page_details : page_summary)(page, match);
    if (match->cpu)
        print_cpus(page, items, count);
}

static void print_text(const struct request *request, const struct pmu_match *const *items, size_t count)
{
    struct page page = page_start();
    for (size_t i = 0, length; i < count; i += length) {
        if (!request->is_ranked && (i == 0 || strcmp(items[i]->topic, items[i - 1]->topic) != 0)) {
            if (i)
                putchar('\n');
            page_heading(&page, items[i]->topic);
        }
        length = row_length(request, items + i, count - i);
        print_row(request, &page, items + i, length);
    }
}

static void print_json(const struct request *request, const struct pmu_match *match)
{
    struct out_json json = out_json_begin(stdout);
    page_match_json(&json, match);
    if (request->is_long)
        page_details_json(&json, &match->entry);
    out_json_end(&json);
}

static size_t count_within_limit(const struct pmu_matches *matches, size_t limit)
{
    if (limit >= matches->count)
        return matches->count;
    for (size_t i = 0, names = 0; i < matches->count; i++)
        if ((i == 0 || !is_same_name(matches->items[i - 1], matches->items[i])) && names++ == limit)
            return i;
    return matches->count;
}

static bool has_pmu(struct pmu_machine *machine, const char *pattern)
{
    struct pmu_device *const *devices;
    size_t count = 0;
    pmu_machine_devices(machine, &devices, &count, NULL);
    while (count && !pmu_device_matches(devices[count - 1], pattern))
        count--;
    return count;
}

static void explain_no_match(const struct request *request, struct pmu_machine *machine,
                             const struct pmu_matches *matches)
{
    const char *nearest;
    size_t count = 1;
    if (matches->hidden_deprecated)
        cli_note("only deprecated names match; --deprecated shows them");
    else if (matches->hidden_absent)
        cli_note("only events whose PMU is absent here match; --absent shows them");
    else if (request->search.flags & PMU_SEARCH_ALL_CPUS)
        cli_note("nothing matches");
    else if (request->search.pmu && !has_pmu(machine, request->search.pmu))
        cli_note("this machine has no PMU called '%s'", request->search.pmu);
    else if (request->search.pmu || request->search.topic)
        cli_note("nothing matches; `pmu list` alone shows the topics, and each event's PMU");
    else if (request->is_ranked &&
             pmu_suggest(machine, request->search.words, request->search.flags, &nearest, &count, NULL) ==
                 0 &&
             count)
        cli_note("nothing matches; the nearest name is %s", nearest);
    else
        cli_note("nothing matches; --all-cpus searches the other CPUs too");
}

static int print_matches(const struct request *request, const struct pmu_matches *matches)
{
    size_t count = count_within_limit(matches, request->limit);
    if (request->format == FORMAT_PLATFORM)
        return cli_print_platform_list(matches->items, count);
    if (request->format == FORMAT_TEXT)
        print_text(request, matches->items, count);
    for (size_t i = 0; request->format != FORMAT_TEXT && i < count; i++) {
        if (request->format == FORMAT_JSON) {
            print_json(request, matches->items[i]);
        } else if (i == 0 || !is_same_name(matches->items[i - 1], matches->items[i])) {
            out_text(stdout, matches->items[i]->name);
            putchar('\n');
        }
    }
    return 0;
}

static int list(const struct request *request)
{
    static char buffer[1 << 16]; /* a listing is long, and comes all at once */
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    struct pmu_machine *machine;
    int status = cli_open_machine(&request->machine, &machine);
    if (status != 0)
        return status;
    struct pmu_error error;
    struct pmu_matches *matches;
    if (pmu_search(machine, &request->search, &matches, &error) != 0) {
        status = cli_report(&error, NULL);
    } else {
        status = print_matches(request, matches);
        fflush(stdout);
        if (!matches->count)
            explain_no_match(request, machine, matches);
        if (request->format != FORMAT_NAMES && !(request->search.flags & PMU_SEARCH_ALL_CPUS))
            page_note_limits(machine);
        pmu_matches_free(matches);
    }
    pmu_machine_close(machine);
    return status;
}

static bool parse_format(const char *name, enum format *format)
{
    for (*format = 0; *format < FORMATS; ++*format)
        if (strcasecmp(name, format_names[*format]) == 0)
            return true;
    return false;
}

static bool parse_limit(const char *text, size_t *limit)
{
    char *end;
    *limit = strtoul(text, &end, 10);
    return *text >= '1' && *text <= '9' && !*end;
}

int cli_list(int argc, char **argv)
{
    enum {
        FORMAT = CLI_OPTION_OWN
    };
    int flag = 0;
    const struct option options[] = {
        {"topic", required_argument, NULL, 't'},
        {"pmu", required_argument, NULL, 'p'},
        {"events", no_argument, &flag, PMU_SEARCH_EVENTS},
        {"metrics", no_argument, &flag, PMU_SEARCH_METRICS},
        {"deprecated", no_argument, &flag, PMU_SEARCH_DEPRECATED},
        {"absent", no_argument, &flag, PMU_SEARCH_ABSENT},
        {"all-cpus", no_argument, &flag, PMU_SEARCH_ALL_CPUS},
        {"limit", required_argument, NULL, 'n'},
        {"long", no_argument, NULL, 'l'},
        {"json", no_argument, NULL, 'j'},
        {"format", required_argument, NULL, FORMAT},
        {"help", no_argument, NULL, 'h'},
        CLI_MACHINE_OPTIONS,
        {0},
    };
    struct request request = {.search.size = sizeof request.search, .limit = SIZE_MAX};
    for (int option; (option = getopt_long(argc, argv, ":t:p:n:ljh", options, NULL)) != -1;) {
        switch (option) {
        case 0:
            request.search.flags |= (unsigned)flag;
            break;
        case 't':
            request.search.topic = optarg;
            break;
        case 'p':
            request.search.pmu = optarg;
            break;
        case 'n':
            if (!parse_limit(optarg, &request.limit))
                return cli_usage_error("list", "--limit takes a number above 0, not '%s'", optarg);
            break;
        case 'l':
            request.is_long = true;
            break;
        case 'j':
            request.format = FORMAT_JSON;
            break;
        case FORMAT:
            if (!parse_format(optarg, &request.format))
                return cli_usage_error("list", "--format takes text, json, names or platform, not '%s'",
                                       optarg);
            break;
        case 'h':
            fputs(help, stdout);
            return 0;
        default:
            if (!cli_machine_option(&request.machine, option, optarg))
                return cli_bad_option("list", option, argv);
        }
    }
    if (request.format == FORMAT_PLATFORM && (request.search.flags & PMU_SEARCH_ALL_CPUS))
        return cli_usage_error("list", "a platform list describes one CPU, so it cannot take --all-cpus");

    struct page_list words = {.separator = " "};
    for (int i = optind; i < argc; i++)
        page_list_add(&words, argv[i]);
    request.search.words = words.text;
    request.is_ranked = words.text && words.text[strspn(words.text, " \t\r\n")];
    int status = list(&request);
    free(words.text);
    return status;
}
