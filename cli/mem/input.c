#include "input.h"

#include "output.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#define SECONDS_BEFORE_PROGRESS 0.3
#define SECONDS_BETWEEN_PROGRESS 0.1

static bool parse_unsigned(const char *text, int base, unsigned *number)
{
    char *end = NULL;
    errno = 0;
    unsigned long long value = strtoull(text, &end, base);
    *number = (unsigned)value;
    return text[0] >= '0' && text[0] <= '9' && !*end && errno == 0 && value && value <= UINT_MAX;
}

int mem_input_number(const struct mem_input *input, const char *option, unsigned *number)
{
    if (parse_unsigned(optarg, 10, number))
        return 0;
    return cli_usage_error(input->command, "%s takes a whole number above 0, not '%s'", option, optarg);
}

int mem_input_option(struct mem_input *input, int option, char **argv)
{
    switch (option) {
    case 'h':
        fputs(input->help, stdout);
        input->has_shown_help = true;
        return 0;
    case 'i':
        input->path = optarg;
        return 0;
    case CLI_OPTION_CPU:
        input->cpu = optarg;
        return 0;
    case MEM_OPTION_RAW:
        input->options.raw_spe = true;
        return 0;
    case MEM_OPTION_SYMFS:
        input->options.symfs = optarg;
        return 0;
    case MEM_OPTION_KALLSYMS:
        input->options.kallsyms = optarg;
        return 0;
    case MEM_OPTION_JOBS:
        return mem_input_number(input, "--jobs", &input->options.threads);
    default:
        return cli_bad_option(input->command, option, argv);
    }
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void show_progress(uint64_t done, uint64_t total, void *context)
{
    struct mem_input *input = context;
    double time = now();
    if (time < input->next_progress)
        return;
    input->next_progress = time + SECONDS_BETWEEN_PROGRESS;
    input->has_shown_progress = true;
    fprintf(stderr, "\rreading: %" PRIu64 " MB", done / 1000000);
    if (total)
        fprintf(stderr, " of %" PRIu64 " (%.0f%%)", total / 1000000, 100.0 * (double)done / (double)total);
    fputs("\033[K", stderr);
}

static bool parse_midr(const char *text, uint32_t *midr)
{
    return strncasecmp(text, "0x", 2) == 0 && parse_unsigned(text, 16, midr);
}

static int find_midr(struct mem_input *input)
{
    if (parse_midr(input->cpu, &input->options.midr))
        return 0;
    struct pmu_machine *model = NULL;
    int status = cli_open_machine(&(struct pmu_machine_options){.cpu = input->cpu}, &model);
    /* POWER's ids are hex numbers too, but half as long. */
    const char *id = status == 0 ? pmu_machine_cpu_id(model) : NULL;
    if (id && (strlen(id) != strlen("0x00000000410fd0c0") || !parse_midr(id, &input->options.midr)))
        status =
            cli_usage_error(input->command, "--cpu is for SPE traces, and %s is no Arm core", input->cpu);
    pmu_machine_close(model);
    return status;
}

int mem_input_open(struct mem_input *input, int argc, char **argv)
{
    if (argc - optind > (input->path ? 0 : 1))
        return cli_usage_error(input->command, "give one recording");
    if (!input->path)
        input->path = optind < argc ? argv[optind] : "perf.data";
    int status = input->cpu ? find_midr(input) : 0;
    if (status != 0)
        return status;

    struct pmu_mem_options options = input->options;
    options.size = sizeof options;
    char cache[PATH_MAX];
    const char *home = getenv("HOME");
    if (home && (size_t)snprintf(cache, sizeof cache, "%s/.debug", home) < sizeof cache)
        options.build_id_cache = cache;
    if (isatty(STDERR_FILENO) && !input->hides_progress) {
        options.progress = show_progress;
        options.progress_context = input;
        input->next_progress = now() + SECONDS_BEFORE_PROGRESS;
    }
    struct pmu_error error;
    if (strcmp(input->path, "-") == 0) {
        input->path = "standard input";
        status = pmu_mem_open_fd(STDIN_FILENO, input->path, &options, &input->recording, &error);
    } else {
        status = pmu_mem_open(input->path, &options, &input->recording, &error);
    }
    return status == 0 ? 0 : cli_report(&error, NULL);
}

int mem_input_done(struct mem_input *input, int status, const struct pmu_error *error)
{
    if (input->has_shown_progress)
        fputs("\r\033[K", stderr);
    if (status == 0)
        return 0;
    /* A visitor stops when the output fails, which is reported on the way out. */
    return status > 0 ? CLI_FAILURE : cli_report(error, NULL);
}

void mem_input_print_heading(const struct mem_input *input)
{
    const struct pmu_mem_summary *summary = pmu_mem_summary(input->recording);
    out_text(stdout, input->path);
    printf(": %" PRIu64 " memory accesses in %" PRIu64 " samples", summary->accesses, summary->samples);
    if (summary->min_latency)
        printf(", with a filter on: latency of at least %" PRIu64 " cycles", summary->min_latency);
    if (summary->is_incomplete)
        fputs(", from an incomplete recording", stdout);
    putchar('\n');
}

int mem_input_close(struct mem_input *input, int status)
{
    fflush(stdout);
    const char *note = NULL;
    for (size_t i = 0; status == 0 && (note = pmu_mem_note(input->recording, i)); i++)
        cli_note("%s", note);
    pmu_mem_close(input->recording);
    return status;
}

size_t mem_row_limit(unsigned chosen, size_t on_terminal, bool json)
{
    if (chosen)
        return chosen;
    return !json && out_terminal_width(stdout) ? on_terminal : SIZE_MAX;
}
