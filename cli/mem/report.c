/* pmu mem report: memory accesses summed by any keys. */
#include "commands.h"
#include "input.h"
#include "output.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

static const char help[] =
    "Usage: pmu mem report [OPTIONS] [FILE]\n"
    "Sums a recording's memory accesses, those with the most latency first. Latencies are in cycles.\n"
    "\n"
    "  -s, --sort KEYS      a row for each combination of these; by default op,level,symbol,data\n"
    "                       op, level, tlb, symbol, dso, srcline, pc, data, page, cpu, thread, process, "
    "event\n"
    "  -t, --type TYPE      only `load` or `store` samples, or with `ldst` both\n"
    "  -a, --all            also branches and other samples that are no memory access\n"
    "  -n, --limit N        show N rows; by default 30 on a terminal, and elsewhere all\n"
    "      --page-size N    bytes, for the key `page`; by default 4096\n"
    "  -j, --json           print one JSON object a row\n" MEM_INPUT_HELP;

enum {
    OPTION_PAGE_SIZE = MEM_OPTION_OWN,
    ROWS_ON_TERMINAL = 30,
    BAR_WIDTH = 40,
    MOST_KEYS = 32,
    VALUE_SIZE = 96
};

struct request {
    struct mem_input input;
    struct pmu_mem_report_options options;
    enum pmu_mem_key keys[MOST_KEYS];
    unsigned limit;
    bool json;
};

/* ---- Options ---- */

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

/* Returns -1 for none. */
static int find_key(const char *text, size_t length)
{
    static const struct {
        const char *name;
        enum pmu_mem_key key;
    } perf_names[] = {
        {"mem", PMU_MEM_KEY_LEVEL},  {"sym", PMU_MEM_KEY_SYMBOL},  {"symbol_daddr", PMU_MEM_KEY_DATA},
        {"tid", PMU_MEM_KEY_THREAD}, {"pid", PMU_MEM_KEY_PROCESS},
    };
    for (int key = 0; pmu_mem_key_name(key); key++)
        if (is_word(text, length, pmu_mem_key_name(key)))
            return key;
    for (size_t i = 0; i < sizeof perf_names / sizeof *perf_names; i++)
        if (is_word(text, length, perf_names[i].name))
            return (int)perf_names[i].key;
    return -1;
}

static int add_keys(struct request *request, const char *list)
{
    static const char separators[] = ", ";
    list += strspn(list, separators);
    do {
        size_t length = strcspn(list, separators);
        int key = find_key(list, length);
        if (key < 0)
            return cli_usage_error(request->input.command,
                                   "no key is called '%.*s'; there are op, level, tlb, symbol, dso, srcline, "
                                   "pc, data, page, cpu, thread, process and event",
                                   (int)length, list);
        size_t place = 0;
        while (place < request->options.key_count && request->keys[place] != (enum pmu_mem_key)key)
            place++;
        if (place == request->options.key_count)
            request->keys[request->options.key_count++] = (enum pmu_mem_key)key;
        list += length + strspn(list + length, separators);
    } while (*list);
    return 0;
}

static int choose_type(struct request *request)
{
    bool both = strcasecmp(optarg, "ldst") == 0;
    request->options.ops = (both || strcasecmp(optarg, "load") == 0 ? 1U << PMU_MEM_OP_LOAD : 0) |
                           (both || strcasecmp(optarg, "store") == 0 ? 1U << PMU_MEM_OP_STORE : 0);
    if (request->options.ops)
        return 0;
    return cli_usage_error(request->input.command, "--type takes load, store or ldst, not '%s'", optarg);
}

static int choose_page_size(struct request *request)
{
    unsigned size = 0;
    int status = mem_input_number(&request->input, "--page-size", &size);
    request->options.page_size = size;
    if (status == 0 && (size & (size - 1)))
        return cli_usage_error(request->input.command, "--page-size takes a power of two, not %u", size);
    return status;
}

static int take_option(struct request *request, int option, char **argv)
{
    switch (option) {
    case 's':
        return add_keys(request, optarg);
    case 't':
        return choose_type(request);
    case 'a':
        request->options.all = true;
        return 0;
    case 'j':
        request->json = true;
        return 0;
    case 'n':
        return mem_input_number(&request->input, "--limit", &request->limit);
    case OPTION_PAGE_SIZE:
        return choose_page_size(request);
    default:
        return mem_input_option(&request->input, option, argv);
    }
}

/* ---- Output ---- */

static double ratio(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : NAN;
}

static double mean(struct pmu_mem_cycles cycles)
{
    return ratio(cycles.sum, cycles.samples);
}

static bool is_task(enum pmu_mem_key key)
{
    return key == PMU_MEM_KEY_THREAD || key == PMU_MEM_KEY_PROCESS;
}

static const char *value_text(enum pmu_mem_key key, const struct pmu_mem_value *value,
                              char buffer[VALUE_SIZE])
{
    if (!value->is_known)
        return MEM_UNKNOWN;
    if (is_task(key))
        snprintf(buffer, VALUE_SIZE, "%" PRId32 "%s%s", (int32_t)value->number, value->text ? ":" : "",
                 value->text ? value->text : "");
    else if (value->text)
        return value->text;
    else
        snprintf(buffer, VALUE_SIZE, key == PMU_MEM_KEY_CPU ? "%" PRIu64 : "0x%" PRIx64, value->number);
    return buffer;
}

static void write_json_value(struct out_json *json, enum pmu_mem_key key, const struct pmu_mem_value *value)
{
    const char *name = pmu_mem_key_name(key);
    char buffer[VALUE_SIZE];
    if (!value->is_known && (key == PMU_MEM_KEY_CPU || key == PMU_MEM_KEY_PAGE || key == PMU_MEM_KEY_PC))
        out_json_string(json, name, NULL);
    else if (key == PMU_MEM_KEY_CPU)
        out_json_unsigned(json, name, value->number);
    else
        out_json_string(json, name, value_text(key, value, buffer));
    if (is_task(key) && value->is_known)
        out_json_signed(json, key == PMU_MEM_KEY_THREAD ? "tid" : "pid", (int32_t)value->number);
}

static size_t used_buckets(const struct pmu_mem_row *row)
{
    size_t count = PMU_MEM_BUCKETS;
    while (count && !row->histogram[count - 1])
        count--;
    return count;
}

static void write_json_row(const struct request *request, const struct pmu_mem_row *row,
                           const struct pmu_mem_row *total)
{
    struct out_json json = out_json_begin(stdout);
    for (size_t i = 0; i < request->options.key_count; i++)
        write_json_value(&json, request->keys[i], &row->values[i]);
    out_json_unsigned(&json, "samples", row->samples);
    if (row->latency.samples) {
        out_json_unsigned(&json, "latency", row->latency.sum);
        out_json_fixed(&json, "share", 100 * ratio(row->latency.sum, total->latency.sum), 4);
        out_json_fixed(&json, "mean", mean(row->latency), 2);
        out_json_unsigned(&json, "p50", row->p50);
        out_json_unsigned(&json, "p90", row->p90);
        out_json_unsigned(&json, "p99", row->p99);
        out_json_unsigned(&json, "max", row->max);
        out_json_open(&json, "histogram", '[');
        for (size_t i = 0; i < used_buckets(row); i++)
            out_json_unsigned(&json, NULL, row->histogram[i]);
        out_json_close(&json, ']');
    } else {
        out_json_unsigned(&json, "latency", 0);
    }
    if (row->issue_latency.samples)
        out_json_unsigned(&json, "issue_latency", row->issue_latency.sum);
    if (row->translation_latency.samples)
        out_json_unsigned(&json, "translation_latency", row->translation_latency.sum);
    out_json_end(&json);
}

struct figure {
    const char *heading, *unit;
    double value; /* NAN if the row has none */
    unsigned decimals;
    bool is_shown;
};

enum {
    FIGURES = 9
};

/* A figure that no sample has gets no column. Without latencies, the share is of the samples. */
static void list_figures(const struct pmu_mem_row *row, const struct pmu_mem_row *total,
                         struct figure figures[FIGURES])
{
    bool is_timed = total->latency.sum != 0;
    double if_timed = row->latency.samples ? 1 : NAN;
    double share =
        is_timed ? ratio(row->latency.sum, total->latency.sum) : ratio(row->samples, total->samples);
    const struct figure all[FIGURES] = {
        {is_timed ? "latency" : "share", "%", 100 * share, 2, true},
        {"samples", "", (double)row->samples, 0, true},
        {"mean", "", mean(row->latency), 1, is_timed},
        {"p50", "", if_timed * (double)row->p50, 0, is_timed},
        {"p90", "", if_timed * (double)row->p90, 0, is_timed},
        {"p99", "", if_timed * (double)row->p99, 0, is_timed},
        {"max", "", if_timed * (double)row->max, 0, is_timed},
        {"issue", "", mean(row->issue_latency), 1, total->issue_latency.samples != 0},
        {"translation", "", mean(row->translation_latency), 1, total->translation_latency.samples != 0},
    };
    memcpy(figures, all, sizeof all);
}

static struct out_table *start_table(const struct request *request, const struct pmu_mem_row *total)
{
    struct figure figures[FIGURES];
    list_figures(total, total, figures);
    char alignment[FIGURES + MOST_KEYS + 1] = "";
    size_t count = 0;
    for (size_t i = 0; i < FIGURES; i++)
        if (figures[i].is_shown)
            alignment[count++] = 'r';
    memset(alignment + count, 'n', request->options.key_count);
    struct out_table *table = out_table_new(alignment);
    for (size_t i = 0; i < FIGURES; i++)
        if (figures[i].is_shown)
            out_table_cell(table, "%s", figures[i].heading);
    for (size_t i = 0; i < request->options.key_count; i++)
        out_table_cell(table, "%s", pmu_mem_key_name(request->keys[i]));
    return table;
}

static void add_row(struct out_table *table, const struct request *request, const struct pmu_mem_row *row,
                    const struct pmu_mem_row *total)
{
    struct figure figures[FIGURES];
    list_figures(row, total, figures);
    for (const struct figure *figure = figures; figure < figures + FIGURES; figure++) {
        if (!figure->is_shown)
            continue;
        if (isnan(figure->value))
            out_table_text(table, "-");
        else
            out_table_number(table, figure->value, figure->decimals, figure->unit);
    }
    char buffer[VALUE_SIZE];
    for (size_t i = 0; i < request->options.key_count; i++)
        out_table_text(table, value_text(request->keys[i], &row->values[i], buffer));
}

static void print_histogram(const struct pmu_mem_row *total)
{
    static const char bar[BAR_WIDTH + 1] = "########################################";
    uint64_t largest = 0;
    for (size_t i = 0; i < PMU_MEM_BUCKETS; i++)
        largest = total->histogram[i] > largest ? total->histogram[i] : largest;
    if (!largest)
        return;
    printf("\nLatency histogram: mean %.1f, p50 %" PRIu64 ", p90 %" PRIu64 ", p99 %" PRIu64 ", max %" PRIu64
           "\n",
           mean(total->latency), total->p50, total->p90, total->p99, total->max);
    int width = out_terminal_width(stdout) ? BAR_WIDTH : 0;
    struct out_table *table = out_table_new("rrrl");
    const char *const headings[] = {"cycles", "samples", "share", ""};
    for (size_t i = 0; i < sizeof headings / sizeof *headings; i++)
        out_table_cell(table, "%s", headings[i]);
    size_t first = 0;
    while (!total->histogram[first])
        first++;
    for (size_t i = first; i < used_buckets(total); i++) {
        if (i < 2)
            out_table_cell(table, "%zu", i);
        else if (i < PMU_MEM_BUCKETS - 1)
            out_table_cell(table, "%u-%u", 1U << (i - 1), (1U << i) - 1);
        else
            out_table_cell(table, "%u+", 1U << (i - 1));
        out_table_cell(table, "%" PRIu64, total->histogram[i]);
        out_table_cell(table, "%.2f%%", 100 * ratio(total->histogram[i], total->latency.samples));
        out_table_cell(table, "%.*s", (int)(width * ratio(total->histogram[i], largest)), bar);
    }
    out_table_print(table, stdout);
}

static void print_report(const struct request *request, struct pmu_mem_report *report)
{
    const struct pmu_mem_row *total = pmu_mem_report_total(report);
    size_t size = pmu_mem_report_size(report);
    size_t limit = mem_row_limit(request->limit, ROWS_ON_TERMINAL, request->json);
    size_t shown = size < limit ? size : limit;
    if (request->json) {
        for (size_t i = 0; i < shown; i++)
            write_json_row(request, pmu_mem_report_row(report, i), total);
        return;
    }
    mem_input_print_heading(&request->input);
    if (size == 0)
        return;
    struct out_table *table = start_table(request, total);
    for (size_t i = 0; i < shown; i++)
        add_row(table, request, pmu_mem_report_row(report, i), total);
    putchar('\n');
    out_table_print(table, stdout);
    if (shown < size)
        printf("and %zu more; --limit %zu shows all rows\n", size - shown, size);
    print_histogram(total);
}

int cli_mem_report(int argc, char **argv)
{
    static const struct option options[] = {
        {"sort", required_argument, NULL, 's'},
        {"type", required_argument, NULL, 't'},
        {"all", no_argument, NULL, 'a'},
        {"limit", required_argument, NULL, 'n'},
        {"page-size", required_argument, NULL, OPTION_PAGE_SIZE},
        {"json", no_argument, NULL, 'j'},
        MEM_INPUT_OPTIONS,
        {0},
    };
    struct request request = {
        .input = {.command = "mem report", .help = help},
        .options = {.size = sizeof request.options, .keys = request.keys},
    };
    for (int option; (option = getopt_long(argc, argv, MEM_INPUT_LETTERS "s:t:an:j", options, NULL)) != -1;) {
        int status = take_option(&request, option, argv);
        if (status != 0 || request.input.has_shown_help)
            return status;
    }
    if (request.options.key_count == 0)
        add_keys(&request, "op,level,symbol,data");
    int status = mem_input_open(&request.input, argc, argv);
    if (status != 0)
        return status;

    struct pmu_mem_report *report = NULL;
    struct pmu_error error;
    status = pmu_mem_report(request.input.recording, &request.options, &report, &error);
    status = mem_input_done(&request.input, status, &error);
    if (status == 0)
        print_report(&request, report);
    const struct pmu_mem_summary *summary = pmu_mem_summary(request.input.recording);
    if (status == 0 && summary->samples && !summary->accesses && !request.options.all) {
        fflush(stdout);
        cli_note("no sample is a memory access; --all reports the others");
    }
    pmu_mem_report_free(report);
    return mem_input_close(&request.input, status);
}
