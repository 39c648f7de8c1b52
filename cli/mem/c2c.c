/* pmu mem c2c: the cache lines that threads fight over. */
#include "commands.h"
#include "input.h"
#include "output.h"

#include <inttypes.h>

static const char help[] =
    "Usage: pmu mem c2c [OPTIONS] [FILE]\n"
    "Finds the cache lines that are written and then loaded from another core's cache, worst first.\n"
    "Sharing is true where threads use the same bytes of a line, and false where each has its own.\n"
    "\n"
    "  -a, --all            also lines from another core with no sampled write, or one sampled thread\n"
    "  -n, --limit N        show N lines; by default 10 on a terminal, and elsewhere all\n"
    "      --line-size N    bytes; by default the recorded machine's\n"
    "  -j, --json           print one JSON object a line, with every thread's part in it\n" MEM_INPUT_HELP;

enum {
    OPTION_LINE_SIZE = MEM_OPTION_OWN,
    LINES_ON_TERMINAL = 10,
    THREADS_NAMED = 3
};

static const char *sharing_name(const struct pmu_mem_line *line)
{
    return line->is_true_sharing ? "true" : "false";
}

static const char *or_unknown(const char *name)
{
    return name ? name : MEM_UNKNOWN;
}

/* The use that stands for the line: the one with the most peer loads. */
static const struct pmu_mem_use *worst_use(const struct pmu_mem_line *line)
{
    const struct pmu_mem_use *worst = line->uses[0];
    for (size_t i = 1; i < line->use_count; i++)
        if (line->uses[i]->traffic.peer_loads > worst->traffic.peer_loads)
            worst = line->uses[i];
    return worst;
}

/* ---- JSON ---- */

static void write_traffic(struct out_json *json, const struct pmu_mem_traffic *traffic)
{
    out_json_unsigned(json, "loads", traffic->loads);
    out_json_unsigned(json, "stores", traffic->stores);
    out_json_unsigned(json, "writes", traffic->writes);
    out_json_unsigned(json, "peer_loads", traffic->peer_loads);
    out_json_unsigned(json, "hitm_loads", traffic->hitm_loads);
    out_json_unsigned(json, "remote_loads", traffic->remote_loads);
    out_json_unsigned(json, "peer_latency", traffic->peer_latency);
}

static void write_use(struct out_json *json, const struct pmu_mem_use *use)
{
    out_json_open(json, NULL, '{');
    out_json_unsigned(json, "offset", use->offset);
    out_json_signed(json, "pid", use->pid);
    out_json_signed(json, "tid", use->tid);
    if (use->cpu >= 0)
        out_json_signed(json, "cpu", use->cpu);
    out_json_string(json, "thread", use->names.thread);
    out_json_hex(json, "pc", use->pc);
    out_json_string(json, "symbol", use->names.symbol);
    out_json_string(json, "dso", use->names.dso);
    out_json_string(json, "srcline", use->names.srcline);
    out_json_string(json, "data", use->names.data);
    if (use->is_variable)
        out_json_unsigned(json, "data_offset", use->data_offset);
    write_traffic(json, &use->traffic);
    out_json_close(json, '}');
}

static void write_line(const struct pmu_mem_line *line)
{
    struct out_json json = out_json_begin(stdout);
    out_json_hex(&json, "line", line->address);
    out_json_string(&json, "sharing", sharing_name(line));
    out_json_string(&json, "data", or_unknown(worst_use(line)->names.data));
    out_json_unsigned(&json, "threads", line->threads);
    write_traffic(&json, &line->traffic);
    out_json_open(&json, "offsets", '[');
    for (size_t i = 0; i < line->use_count; i++)
        if (i == 0 || line->uses[i]->offset != line->uses[i - 1]->offset)
            out_json_unsigned(&json, NULL, line->uses[i]->offset);
    out_json_close(&json, ']');
    out_json_open(&json, "uses", '[');
    for (size_t i = 0; i < line->use_count; i++)
        write_use(&json, line->uses[i]);
    out_json_close(&json, ']');
    out_json_end(&json);
}

/* ---- Text ---- */

static void add_threads(struct out_table *table, const struct pmu_mem_use *const *uses, size_t count)
{
    char text[128];
    int length = 0;
    if (count == 1 && uses[0]->names.thread) {
        out_table_cell(table, "%" PRId32 ":%s", uses[0]->tid, uses[0]->names.thread);
        return;
    }
    for (size_t i = 0; i < count && i < THREADS_NAMED; i++) {
        bool has_tid = uses[i]->cpu < 0;
        length += snprintf(text + length, sizeof text - (size_t)length, "%s%s%" PRId32, i ? "," : "",
                           has_tid ? "" : "cpu", has_tid ? uses[i]->tid : uses[i]->cpu);
    }
    if (count > THREADS_NAMED)
        snprintf(text + length, sizeof text - (size_t)length, " and %zu more", count - THREADS_NAMED);
    out_table_cell(table, "%s", text);
}

/* One instruction at one offset, in any number of threads. */
static void add_row(struct out_table *table, const struct pmu_mem_use *const *uses, size_t count)
{
    uint64_t peer_loads = 0;
    uint64_t loads = 0;
    uint64_t writes = 0;
    for (size_t i = 0; i < count; i++) {
        peer_loads += uses[i]->traffic.peer_loads;
        loads += uses[i]->traffic.loads;
        writes += uses[i]->traffic.writes;
    }
    const struct pmu_mem_use *use = uses[0];
    out_table_cell(table, "%u", use->offset);
    out_table_cell(table, "%" PRIu64, peer_loads);
    out_table_cell(table, "%" PRIu64, loads);
    out_table_cell(table, "%" PRIu64, writes);
    add_threads(table, uses, count);
    if (use->is_variable && use->data_offset)
        out_table_cell(table, "%s+%" PRIu64, use->names.data, use->data_offset);
    else
        out_table_cell(table, "%s", or_unknown(use->names.data));
    out_table_cell(table, "0x%" PRIx64, use->pc);
    const char *place = use->names.srcline ? use->names.srcline : use->names.dso;
    out_table_cell(table, "%s%s%s%s", or_unknown(use->names.symbol), place ? " (" : "", place ? place : "",
                   place ? ")" : "");
}

static void print_line(const struct pmu_mem_line *line, bool colour)
{
    const struct pmu_mem_traffic *traffic = &line->traffic;
    printf("\n%s0x%" PRIx64 ": %s sharing%s of ",
           out_style(colour, line->is_true_sharing ? OUT_YELLOW : OUT_RED), line->address, sharing_name(line),
           out_style(colour, OUT_PLAIN));
    out_text(stdout, or_unknown(worst_use(line)->names.data));
    printf(" by %zu threads\n%" PRIu64 " of %" PRIu64 " loads came from another core (%" PRIu64 " remote",
           line->threads, traffic->peer_loads, traffic->loads, traffic->remote_loads);
    if (traffic->hitm_loads)
        printf(", %" PRIu64 " HITM", traffic->hitm_loads);
    printf(") and took %" PRIu64 " cycles\n", traffic->peer_latency);

    static const char *const headings[] = {"offset",  "peer", "loads", "writes",
                                           "threads", "data", "pc",    "code"};
    struct out_table *table = out_table_new("rrrrlnll");
    for (size_t i = 0; i < sizeof headings / sizeof *headings; i++)
        out_table_cell(table, "%s", headings[i]);
    const struct pmu_mem_use *const *uses = line->uses;
    for (size_t first = 0, end = 0; first < line->use_count; first = end) {
        while (end < line->use_count && uses[end]->offset == uses[first]->offset &&
               uses[end]->pc == uses[first]->pc)
            end++;
        add_row(table, uses + first, end - first);
    }
    out_table_print(table, stdout);
}

static void print_lines(const struct mem_input *input, const struct pmu_mem_c2c *c2c, size_t limit, bool json)
{
    size_t count = 0;
    while (pmu_mem_c2c_line(c2c, count))
        count++;
    if (!json) {
        mem_input_print_heading(input);
        printf("%zu contended cache line%s\n", count, count == 1 ? "" : "s");
    }
    bool colour = out_has_colour(stdout);
    for (size_t i = 0; i < count && i < limit; i++) {
        if (json)
            write_line(pmu_mem_c2c_line(c2c, i));
        else
            print_line(pmu_mem_c2c_line(c2c, i), colour);
    }
    if (!json && count > limit)
        printf("\nand %zu more; --limit %zu shows all lines\n", count - limit, count);
}

static int choose_line_size(const struct mem_input *input, unsigned *size)
{
    int status = mem_input_number(input, "--line-size", size);
    if (status == 0 && (*size & (*size - 1) || *size < 16 || *size > 4096))
        return cli_usage_error(input->command, "--line-size takes a power of two from 16 to 4096");
    return status;
}

int cli_mem_c2c(int argc, char **argv)
{
    static const struct option options[] = {
        {"all", no_argument, NULL, 'a'},
        {"limit", required_argument, NULL, 'n'},
        {"line-size", required_argument, NULL, OPTION_LINE_SIZE},
        {"json", no_argument, NULL, 'j'},
        MEM_INPUT_OPTIONS,
        {0},
    };
    struct mem_input input = {.command = "mem c2c", .help = help};
    struct pmu_mem_c2c_options choice = {.size = sizeof choice};
    unsigned limit = 0;
    bool json = false;
    int status = 0;
    for (int option; (option = getopt_long(argc, argv, MEM_INPUT_LETTERS "an:j", options, NULL)) != -1;) {
        if (option == 'j')
            json = true;
        else if (option == 'a')
            choice.all = true;
        else if (option == 'n')
            status = mem_input_number(&input, "--limit", &limit);
        else if (option == OPTION_LINE_SIZE)
            status = choose_line_size(&input, &choice.line_size);
        else
            status = mem_input_option(&input, option, argv);
        if (status != 0 || input.has_shown_help)
            return status;
    }
    status = mem_input_open(&input, argc, argv);
    if (status != 0)
        return status;

    struct pmu_mem_c2c *c2c = NULL;
    struct pmu_error error;
    status = mem_input_done(&input, pmu_mem_c2c(input.recording, &choice, &c2c, &error), &error);
    if (status == 0)
        print_lines(&input, c2c, mem_row_limit(limit, LINES_ON_TERMINAL, json), json);
    pmu_mem_c2c_free(c2c);
    return mem_input_close(&input, status);
}
