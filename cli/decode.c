/* pmu decode: raw codes back to names. */
#include "commands.h"
#include "page.h"

#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: pmu decode [OPTIONS] CODE...\n"
    "Names the events that have each code, or else the nearest ones and what differs. A code is rNNN, a\n"
    "hex number or pmu/terms/. With - for a code, reads one a line from standard input.\n"
    "\n"
    "      --all-cpus       say what the code means on each CPU that the catalogs know\n"
    "  -j, --json           one JSON object a line\n" CLI_MACHINE_HELP
    "  -h, --help           show this help\n";

static const struct {
    unsigned bit;
    const char *key, *meaning;
} control_bits[] = {
    {PMU_CONTROL_USER, "user", "USR counts in user space"},
    {PMU_CONTROL_KERNEL, "kernel", "OS counts in the kernel"},
    {PMU_CONTROL_INTERRUPT, "interrupt", "INT interrupts on overflow"},
    {PMU_CONTROL_ENABLE, "enable", "EN enables the counter"},
    {PMU_CONTROL_GUEST, "guest", "GuestOnly counts in guests"},
    {PMU_CONTROL_HOST, "host", "HostOnly counts in the host"},
};
enum {
    CONTROL_BITS = sizeof control_bits / sizeof control_bits[0]
};

struct request {
    struct pmu_decoder *decoder;
    bool json, all_cpus;
};

/* The modifiers that ask the kernel for the same bits, without their colon. */
static void write_modifiers(unsigned bits, char modifiers[static 3])
{
    unsigned privilege = bits & (PMU_CONTROL_USER | PMU_CONTROL_KERNEL);
    unsigned mode = bits & (PMU_CONTROL_GUEST | PMU_CONTROL_HOST);
    if (privilege == PMU_CONTROL_USER || privilege == PMU_CONTROL_KERNEL)
        *modifiers++ = privilege == PMU_CONTROL_USER ? 'u' : 'k';
    if (mode == PMU_CONTROL_GUEST || mode == PMU_CONTROL_HOST)
        *modifiers++ = mode == PMU_CONTROL_GUEST ? 'G' : 'H';
    *modifiers = '\0';
}

static void add_control_json(struct out_json *json, unsigned bits)
{
    char modifiers[3];
    if (!bits)
        return;
    out_json_open(json, "control_bits", '[');
    for (size_t i = 0; i < CONTROL_BITS; i++)
        if (bits & control_bits[i].bit)
            out_json_string(json, NULL, control_bits[i].key);
    out_json_close(json, ']');
    write_modifiers(bits, modifiers);
    out_json_string(json, "modifiers", modifiers);
}

static void add_meanings_json(struct out_json *json, const char *key, const struct pmu_decoding *decoding,
                              bool exact)
{
    out_json_open(json, key, '[');
    for (size_t i = 0; exact == decoding->is_exact && i < decoding->count; i++) {
        const struct pmu_meaning *meaning = decoding->meanings[i];
        out_json_open(json, NULL, '{');
        out_json_string(json, "name", meaning->match.name);
        if (meaning->differs)
            out_json_string(json, "differs", meaning->differs);
        out_json_string(json, "pmu", meaning->match.pmu);
        if (meaning->match.cpu)
            out_json_string(json, "cpu", meaning->match.cpu);
        out_json_close(json, '}');
    }
    out_json_close(json, ']');
}

static void print_json(const char *spec, const struct pmu_decoding *decoding)
{
    struct out_json json = out_json_begin(stdout);
    out_json_string(&json, "spec", spec);
    out_json_open(&json, "exact", '[');
    for (size_t i = 0; decoding->is_exact && i < decoding->count; i++)
        if (!decoding->meanings[i]->is_repeat)
            out_json_string(&json, NULL, decoding->meanings[i]->match.name);
    out_json_close(&json, ']');
    add_meanings_json(&json, "near", decoding, false);
    add_meanings_json(&json, "matches", decoding, true);
    add_control_json(&json, decoding->control_bits);
    out_json_end(&json);
}

static void explain_control_bits(const struct page *page, unsigned bits)
{
    struct page_list meanings = {0};
    char modifiers[3];
    for (size_t i = 0; i < CONTROL_BITS; i++)
        if (bits & control_bits[i].bit)
            page_list_add(&meanings, control_bits[i].meaning);
    puts("  The code also has x86 control bits, which Linux sets itself and ignores in a code:");
    page_paragraph(page, meanings.text);
    write_modifiers(bits, modifiers);
    if (*modifiers)
        printf("%*sFor the same effect, add :%s to the event.\n", PAGE_TEXT_INDENT, "", modifiers);
    free(meanings.text);
}

static void print_cpu_table(const struct pmu_decoding *decoding)
{
    struct out_table *table = out_table_new("llll");
    out_table_cell(table, "  CPU");
    out_table_cell(table, "PMU");
    out_table_cell(table, "EVENT");
    out_table_cell(table, decoding->is_exact ? "TOPIC" : "DIFFERS");
    for (size_t i = 0; i < decoding->count; i++) {
        const struct pmu_meaning *meaning = decoding->meanings[i];
        out_table_cell(table, "  %s", meaning->match.cpu);
        out_table_cell(table, "%s", meaning->match.pmu);
        out_table_cell(table, "%s", meaning->match.name);
        out_table_cell(table, "%s", meaning->differs ? meaning->differs : meaning->match.topic);
    }
    out_table_print(table, stdout);
}

static void print_text(const struct request *request, const char *spec, const struct pmu_decoding *decoding)
{
    struct page page = page_start();
    page_heading(&page, spec);
    if (!decoding->is_exact)
        puts(decoding->count ? "  No event has this code. The nearest:"
                             : "  No event has this code or its event number.");
    if (request->all_cpus && decoding->count)
        print_cpu_table(decoding);
    for (size_t i = 0; !request->all_cpus && i < decoding->count; i++) {
        const struct pmu_match *match = &decoding->meanings[i]->match;
        page_name(&page, match, &match, 1);
        page_detail(&page, "differs", decoding->meanings[i]->differs);
        page_paragraph(&page, match->brief);
    }
    if (decoding->control_bits)
        explain_control_bits(&page, decoding->control_bits);
}

static bool decode(const char *spec, void *context)
{
    const struct request *request = context;
    const struct pmu_decoding *decoding;
    struct pmu_error error;
    if (pmu_decode(request->decoder, spec, &decoding, &error) != 0) {
        cli_report_spec(spec, &error, request->json);
        return false;
    }
    if (request->json)
        print_json(spec, decoding);
    else
        print_text(request, spec, decoding);
    return true;
}

int cli_decode(int argc, char **argv)
{
    struct cli_plain_options options;
    int status;
    if (!cli_parse_plain_options(argc, argv, help, "all-cpus", &options, &status))
        return status;
    if (optind == argc)
        return cli_usage_error("decode", "give a code such as r1d3, or - to read codes from standard input");
    struct pmu_machine *machine;
    if ((status = cli_open_machine(&options.machine, &machine)) != 0)
        return status;
    struct request request = {.json = options.json, .all_cpus = options.has_flag};
    struct pmu_error error;
    if (pmu_decoder_new(machine, request.all_cpus ? PMU_SEARCH_ALL_CPUS : 0, &request.decoder, &error) != 0)
        status = cli_report(&error, NULL);
    else
        status = cli_each_spec(argc - optind, argv + optind, decode, &request);
    if (!request.all_cpus)
        page_note_limits(machine);
    pmu_decoder_free(request.decoder);
    pmu_machine_close(machine);
    return status;
}
