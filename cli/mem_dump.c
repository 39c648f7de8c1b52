/* pmu mem dump: every sample as a row of CSV. */
#include "commands.h"
#include "mem_input.h"
#include "output.h"

#include <unistd.h>

static const char help[] =
    "Usage: pmu mem dump [OPTIONS] [FILE]\n"
    "Writes a row of CSV for each memory access, in the order of the file. What is absent is an empty cell.\n"
    "\n"
    "  -a, --all            a row for each sample or SPE record of any kind\n"
    "      --srcline        add a column with the source line\n" MEM_INPUT_HELP;

enum {
    OPTION_SRCLINE = MEM_OPTION_OWN
};

static const char heading[] = "cpu,pid,tid,time,op,pc,addr,phys_addr,level,latency,issue_latency,"
                              "translation_latency,tlb,snoop,atomic,source,spe_events,spe_ticks,target,"
                              "event,thread,dso,symbol,data";

static void write_number(bool is_there, uint64_t value)
{
    if (is_there)
        out_csv_unsigned(stdout, value);
    putchar_unlocked(',');
}

static void write_id(bool is_there, int32_t value)
{
    if (is_there)
        out_csv_signed(stdout, value);
    putchar_unlocked(',');
}

static void write_hex(bool is_there, uint64_t value)
{
    if (is_there)
        out_csv_hex(stdout, value);
    putchar_unlocked(',');
}

/* One of the library's own words, which need no escaping. */
static void write_word(bool is_there, const char *word)
{
    for (; is_there && *word; word++)
        putchar_unlocked(*word);
    putchar_unlocked(',');
}

static int write_row(const struct pmu_mem_sample *sample, const struct pmu_mem_names *names, void *context)
{
    const bool *has_srcline = context;
    unsigned has = sample->has;
    bool is_access = sample->flags & PMU_MEM_ACCESS;
    write_id(has & PMU_MEM_HAS_CPU, sample->cpu);
    write_id(has & PMU_MEM_HAS_PID, sample->pid);
    write_id(has & PMU_MEM_HAS_TID, sample->tid);
    write_number(has & PMU_MEM_HAS_TIME, sample->time);
    write_word(true, pmu_mem_op_name(sample->op));
    write_hex(has & PMU_MEM_HAS_PC, sample->pc);
    write_hex(has & PMU_MEM_HAS_ADDR, sample->addr);
    write_hex(has & PMU_MEM_HAS_PHYS_ADDR, sample->phys_addr);
    write_word(is_access, pmu_mem_level_name(sample->level));
    write_number(has & PMU_MEM_HAS_LATENCY, sample->latency);
    write_number(has & PMU_MEM_HAS_ISSUE_LATENCY, sample->issue_latency);
    write_number(has & PMU_MEM_HAS_TRANSLATION_LATENCY, sample->translation_latency);
    write_word(is_access, pmu_mem_tlb_name(sample->tlb));
    write_word(sample->flags & PMU_MEM_PEER, sample->flags & PMU_MEM_MODIFIED ? "hitm" : "peer");
    write_number(is_access, (sample->flags & PMU_MEM_ATOMIC) != 0);
    write_hex(has & PMU_MEM_HAS_SOURCE, sample->source);
    write_hex(has & PMU_MEM_HAS_SPE_EVENTS, sample->spe_events);
    write_number(has & PMU_MEM_HAS_TICKS, sample->ticks);
    write_hex(has & PMU_MEM_HAS_TARGET, sample->target);
    const char *texts[] = {names->event,  names->thread, names->dso,
                           names->symbol, names->data,   names->srcline};
    size_t count = sizeof texts / sizeof *texts - !*has_srcline;
    for (size_t i = 0; i < count; i++) {
        out_csv_text(stdout, texts[i], ",");
        putchar_unlocked(i + 1 < count ? ',' : '\n');
    }
    return ferror_unlocked(stdout) != 0;
}

int cli_mem_dump(int argc, char **argv)
{
    static const struct option options[] = {
        {"all", no_argument, NULL, 'a'},
        {"srcline", no_argument, NULL, OPTION_SRCLINE},
        MEM_INPUT_OPTIONS,
        {0},
    };
    struct mem_input input = {.command = "mem dump", .help = help, .hides_progress = isatty(STDOUT_FILENO)};
    struct pmu_mem_read_options choice = {.size = sizeof choice};
    bool has_srcline = false;
    int status = 0;
    for (int option; (option = getopt_long(argc, argv, MEM_INPUT_LETTERS "a", options, NULL)) != -1;) {
        if (option == 'a')
            choice.all = true;
        else if (option == OPTION_SRCLINE)
            has_srcline = true;
        else
            status = mem_input_option(&input, option, argv);
        if (status != 0 || input.has_shown_help)
            return status;
    }
    status = mem_input_open(&input, argc, argv);
    if (status != 0)
        return status;

    static char buffer[1 << 16];
    if (!isatty(STDOUT_FILENO))
        setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    printf("%s%s\n", heading, has_srcline ? ",srcline" : "");
    choice.names = has_srcline ? ~0U : ~(1U << PMU_MEM_KEY_SRCLINE);
    struct pmu_error error;
    status = pmu_mem_read(input.recording, &choice, write_row, &has_srcline, &error);
    return mem_input_close(&input, mem_input_done(&input, status, &error));
}
