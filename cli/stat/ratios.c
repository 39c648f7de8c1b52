/* The figure beside a generic event's count. Anything more is a metric's job. */
#include "stat.h"

#include <string.h>

/* Names are separated by spaces, with one at each end. */
#define CLOCKS " task-clock cpu-clock "
#define CYCLES " cycles cpu-cycles "
#define BRANCHES " branches branch-instructions "

/* How many rows away a base may be, so that the time stays linear in the events. */
#define REACH 100

static const struct rule {
    const char *events;
    const char *bases; /* NULL for the elapsed nanoseconds */
    double factor;
    int decimals;
    const char *unit;
} rules[] = {
    {CLOCKS, NULL, 1, 3, "CPUs utilized"},
    {" context-switches cs cpu-migrations migrations page-faults faults minor-faults major-faults ", CLOCKS,
     1e9, 1, "/sec"},
    {CYCLES, CLOCKS, 1, 3, "GHz"},
    {" instructions ", CYCLES, 1, 2, "insn per cycle"},
    {BRANCHES, " instructions ", 100, 2, "% of instructions"},
    {" branch-misses ", BRANCHES, 100, 2, "% of branches"},
    {" stalled-cycles-frontend stalled-cycles-backend ", CYCLES, 100, 2, "% of cycles"},
    {" cache-misses ", " cache-references ", 100, 2, "% of cache references"},
    {" L1-dcache-load-misses ", " L1-dcache-loads ", 100, 2, "% of L1-dcache loads"},
    {" L1-icache-load-misses ", " L1-icache-loads ", 100, 2, "% of L1-icache loads"},
    {" LLC-load-misses ", " LLC-loads ", 100, 2, "% of LLC loads"},
    {" dTLB-load-misses ", " dTLB-loads ", 100, 2, "% of dTLB loads"},
    {" iTLB-load-misses ", " iTLB-loads ", 100, 2, "% of iTLB loads"},
};

static const char *modifiers_of(const struct stat_counter *counter)
{
    return strchrnul(counter->label, ':');
}

static bool is_among(const struct stat_counter *counter, const char *names)
{
    char word[40];
    int length = (int)(modifiers_of(counter) - counter->label);

    return (size_t)snprintf(word, sizeof word, " %.*s ", length, counter->label) < sizeof word &&
           strstr(names, word);
}

/* A ratio means something only if both counts cover the same code in the same place. */
static bool is_base(const struct stat_report *report, const struct stat_row *row, const struct stat_row *base,
                    const struct rule *rule)
{
    const struct stat_counter *ours = &report->counters[row->counter],
                              *theirs = &report->counters[base->counter];

    return base->count.state == PMU_COUNTED && is_among(theirs, rule->bases) &&
           !((row->count.flags | base->count.flags) & PMU_COUNT_SOME_CPUS) &&
           ours->privilege == theirs->privilege &&
           (row->count.flags & PMU_COUNT_USER_ONLY) == (base->count.flags & PMU_COUNT_USER_ONLY) &&
           strcmp(ours->cgroup ? ours->cgroup : "", theirs->cgroup ? theirs->cgroup : "") == 0;
}

static bool is_unscaled_fraction(const struct stat_row *row)
{
    return (row->count.flags & PMU_COUNT_SCALED) && row->count.value == row->count.raw && row->count.raw;
}

static double find_base(const struct stat_report *report, const struct stat_row *row, const struct rule *rule)
{
    const struct stat_row *base = row, *end = report->rows + report->row_count;

    if (!rule->bases)
        return report->elapsed * 1e9;
    while (base > report->rows && row - base < REACH && base[-1].place.order == row->place.order)
        base--;
    for (; base < end && base - row < REACH && base->place.order == row->place.order; base++)
        if (is_base(report, row, base, rule) && !is_unscaled_fraction(base))
            return base->value;
    return 0;
}

bool stat_find_ratio(const struct stat_report *report, const struct stat_row *row, struct stat_ratio *ratio)
{
    if (row->count.state != PMU_COUNTED || is_unscaled_fraction(row))
        return false;
    for (const struct rule *rule = rules; rule < rules + sizeof rules / sizeof *rules; rule++) {
        if (is_among(&report->counters[row->counter], rule->events)) {
            double base = find_base(report, row, rule);

            *ratio = (struct stat_ratio){base > 0 ? rule->factor * row->value / base : 0, rule->decimals,
                                         rule->unit};
            return base > 0;
        }
    }
    return false;
}
