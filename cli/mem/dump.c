/* pmu mem dump: every sample as a row of CSV. */
#include "commands.h"
#include "input.h"
#include "output.h"

#include <unistd.h>

static const char help[] = "Usage: pmu mem dump [OPTIONS] [FILE]\n"
                           "Writes a row of CSV for each memory access. What is absent is an empty cell.\n"
                           "\n"
                           "  -a, --all            a row for each sample or SPE record of any kind\n"
                           "      --srcline        add a column with the source line\n" MEM_INPUT_HELP;

enum {
    OPTION_SRCLINE = MEM_OPTION_OWN
};

static const char heading[] = "cpu,pid,tid,time,op,pc,addr,phys_addr,level,latency,issue_latency,"
                              "translation_latency,tlb,snoop,atomic,source,spe_events,spe_ticks,target,"
                              "event,thread,dso,symbol,data";

/*
 * DuckDB gives each column the type that fits its first 20,480 rows. Hex numbers fit a signed integer until
 * one has its top bit set, as a kernel address does, and if that comes later the whole file is refused. So
 * the first such row of a column is written before all others.
 */
enum {
    SURELY_SEEN_ROWS = 20000,
    PERHAPS_SEEN_ROWS = 21000,
    WIDE_COLUMNS = 3,
    DONE = 2 /* for a visitor to stop with */
};

struct dump {
    struct out_csv_row row;
    bool has_srcline;
    uint64_t rows;                     /* of this reading so far */
    uint64_t early_rows[WIDE_COLUMNS]; /* to write first, counted from 1; or 0 */
    unsigned seen, seen_wide;          /* a bit for each of those columns */
};

static int find_early_rows(const struct pmu_mem_sample *sample, const struct pmu_mem_names *names,
                           void *context)
{
    (void)names;
    struct dump *dump = context;
    const struct {
        unsigned field;
        uint64_t value;
    } columns[WIDE_COLUMNS] = {
        {PMU_MEM_HAS_PC, sample->pc},
        {PMU_MEM_HAS_ADDR, sample->addr},
        {PMU_MEM_HAS_TARGET, sample->target},
    };
    if (++dump->rows < PERHAPS_SEEN_ROWS)
        dump->seen |= sample->has & (PMU_MEM_HAS_PC | PMU_MEM_HAS_ADDR | PMU_MEM_HAS_TARGET);
    for (size_t i = 0; i < WIDE_COLUMNS; i++) {
        if (columns[i].value >> 63 && dump->seen & ~dump->seen_wide & columns[i].field) {
            dump->seen_wide |= columns[i].field;
            dump->early_rows[i] = dump->rows > SURELY_SEEN_ROWS ? dump->rows : 0;
        }
    }
    return dump->rows >= PERHAPS_SEEN_ROWS && dump->seen == dump->seen_wide ? DONE : 0;
}

static void add_number(struct out_csv_row *row, bool is_there, uint64_t value)
{
    is_there ? out_csv_unsigned(row, value) : out_csv_empty(row);
}

static void add_id(struct out_csv_row *row, bool is_there, int32_t value)
{
    is_there ? out_csv_signed(row, value) : out_csv_empty(row);
}

static void add_hex(struct out_csv_row *row, bool is_there, uint64_t value)
{
    is_there ? out_csv_hex(row, value) : out_csv_empty(row);
}

static void add_word(struct out_csv_row *row, bool is_there, const char *word)
{
    is_there ? out_csv_word(row, word) : out_csv_empty(row);
}

static int write_row(struct dump *dump, const struct pmu_mem_sample *sample,
                     const struct pmu_mem_names *names)
{
    struct out_csv_row *row = &dump->row;
    unsigned has = sample->has;
    bool is_access = sample->flags & PMU_MEM_ACCESS;
    add_id(row, has & PMU_MEM_HAS_CPU, sample->cpu);
    add_id(row, has & PMU_MEM_HAS_PID, sample->pid);
    add_id(row, has & PMU_MEM_HAS_TID, sample->tid);
    add_number(row, has & PMU_MEM_HAS_TIME, sample->time);
    add_word(row, true, pmu_mem_op_name(sample->op));
    add_hex(row, has & PMU_MEM_HAS_PC, sample->pc);
    add_hex(row, has & PMU_MEM_HAS_ADDR, sample->addr);
    add_hex(row, has & PMU_MEM_HAS_PHYS_ADDR, sample->phys_addr);
    add_word(row, is_access, pmu_mem_level_name(sample->level));
    add_number(row, has & PMU_MEM_HAS_LATENCY, sample->latency);
    add_number(row, has & PMU_MEM_HAS_ISSUE_LATENCY, sample->issue_latency);
    add_number(row, has & PMU_MEM_HAS_TRANSLATION_LATENCY, sample->translation_latency);
    add_word(row, is_access, pmu_mem_tlb_name(sample->tlb));
    add_word(row, sample->flags & PMU_MEM_PEER, sample->flags & PMU_MEM_MODIFIED ? "hitm" : "peer");
    add_number(row, is_access, (sample->flags & PMU_MEM_ATOMIC) != 0);
    add_hex(row, has & PMU_MEM_HAS_SOURCE, sample->source);
    add_hex(row, has & PMU_MEM_HAS_SPE_EVENTS, sample->spe_events);
    add_number(row, has & PMU_MEM_HAS_TICKS, sample->ticks);
    add_hex(row, has & PMU_MEM_HAS_TARGET, sample->target);
    out_csv_name(row, names->event);
    out_csv_name(row, names->thread);
    out_csv_name(row, names->dso);
    out_csv_name(row, names->symbol);
    out_csv_name(row, names->data);
    if (dump->has_srcline)
        out_csv_name(row, names->srcline);
    out_csv_end(row);
    return ferror_unlocked(stdout) != 0;
}

static bool is_early(const struct dump *dump, uint64_t row)
{
    bool is_listed = false;
    for (size_t i = 0; i < WIDE_COLUMNS; i++)
        is_listed |= dump->early_rows[i] == row;
    return is_listed;
}

static int write_early_row(const struct pmu_mem_sample *sample, const struct pmu_mem_names *names,
                           void *context)
{
    struct dump *dump = context;
    return is_early(dump, ++dump->rows) ? write_row(dump, sample, names) : 0;
}

static int write_other_row(const struct pmu_mem_sample *sample, const struct pmu_mem_names *names,
                           void *context)
{
    struct dump *dump = context;
    return is_early(dump, ++dump->rows) ? 0 : write_row(dump, sample, names);
}

static int write_rows(struct pmu_mem_recording *recording, bool all, struct dump *dump,
                      struct pmu_error *error)
{
    struct pmu_mem_read_options options = {.size = sizeof options, .all = all};
    int status =
        pmu_mem_is_pipe(recording) ? 0 : pmu_mem_read(recording, &options, find_early_rows, dump, error);
    status = status == DONE ? 0 : status;
    options.names = dump->has_srcline ? ~0U : ~(1U << PMU_MEM_KEY_SRCLINE);
    dump->rows = 0;
    if (status == 0 && memcmp(dump->early_rows, (uint64_t[WIDE_COLUMNS]){0}, sizeof dump->early_rows) != 0)
        status = pmu_mem_read(recording, &options, write_early_row, dump, error);
    dump->rows = 0;
    return status == 0 ? pmu_mem_read(recording, &options, write_other_row, dump, error) : status;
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
    struct dump dump = {.row.stream = stdout};
    bool all = false;
    int status = 0;
    for (int option; (option = getopt_long(argc, argv, MEM_INPUT_LETTERS "a", options, NULL)) != -1;) {
        if (option == 'a')
            all = true;
        else if (option == OPTION_SRCLINE)
            dump.has_srcline = true;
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
    printf("%s%s\n", heading, dump.has_srcline ? ",srcline" : "");
    struct pmu_error error;
    status = write_rows(input.recording, all, &dump, &error);
    return mem_input_close(&input, mem_input_done(&input, status, &error));
}
