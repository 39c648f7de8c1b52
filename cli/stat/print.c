/* Writes reports: as text, or with perf stat's CSV columns or JSON keys. */
#include "output.h"
#include "stat.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    VALUE_SIZE = 400, /* any double, in full */
    VALUE_WIDTH = 18,
    UNIT_WIDTH = 4,
    LABEL_WIDTH = 24,
    RATIO_WIDTH = 34,
    MOST_LABELS_IN_NOTE = 8,
};

struct printer {
    FILE *stream;
    const struct stat_options *options;
    const struct stat_report *report;
    size_t place_width, unit_width, label_width, cgroup_width, name_width;
};

static bool is_text(const struct stat_options *options)
{
    return !options->json && !options->separator;
}

static bool shows_part_count(const struct stat_options *options)
{
    return options->split != STAT_EVERYWHERE && options->split != STAT_BY_CPU &&
           options->split != STAT_BY_THREAD;
}

static size_t part_count(const struct stat_row *row)
{
    return row->count.state == PMU_NOT_SUPPORTED ? 0 : row->part_count;
}

static double percent_running(const struct pmu_count *count)
{
    const double highest_scaled = 99.99; /* an estimate must not round to a whole count's mark */

    if (count->running >= count->enabled)
        return 100;

    double percent = 100 * (double)count->running / (double)count->enabled;
    return percent < highest_scaled ? percent : highest_scaled;
}

static void format_value(const struct printer *printer, const struct stat_row *row, char text[VALUE_SIZE])
{
    double scale = printer->report->counters[row->counter].scale, value = row->value * scale;
    bool json = printer->options->json;
    /* Metrics worked out from saved counts must come to the same. */
    bool in_full =
        json || (printer->options->separator && plan_request_has_metrics(&printer->options->metrics));

    if (row->count.state != PMU_COUNTED)
        snprintf(text, VALUE_SIZE, "<not %s>",
                 row->count.state == PMU_NOT_SUPPORTED ? "supported" : "counted");
    else if (scale == 1 && (!in_full || printer->report->runs == 1)) /* a double would lose digits */
        snprintf(text, VALUE_SIZE, "%" PRIu64 "%s", row->count.value, json ? ".000000" : "");
    else
        snprintf(text, VALUE_SIZE, "%.*f",
                 in_full                                                           ? 6
                 : scale >= 1 && scale < 0x1p63 && scale == (double)(int64_t)scale ? 0
                                                                                   : 2,
                 value);
}

/* perf gives ratios to scripts only with the events that it chose itself. */
static bool find_script_ratio(const struct printer *printer, const struct stat_row *row,
                              struct stat_ratio *ratio)
{
    return printer->report->counters[row->counter].is_optional &&
           stat_find_ratio(printer->report, row, ratio);
}

static void print_json_row(const struct printer *printer, const struct stat_row *row, const char *value)
{
    const struct stat_counter *counter = &printer->report->counters[row->counter];
    struct out_json json = out_json_begin(printer->stream);
    struct stat_ratio ratio;

    json.spaces_colons = true; /* as perf does, for scripts that use grep or awk */
    if (printer->report->is_interval)
        out_json_fixed(&json, "interval", printer->report->time, 9);
    if (row->place.kind != STAT_EVERYWHERE)
        out_json_string(&json, stat_split_key(row->place.kind), row->place.name);
    if (shows_part_count(printer->options))
        out_json_unsigned(&json, "counters", part_count(row));
    out_json_string(&json, "counter-value", value);
    out_json_string(&json, "unit", counter->unit);
    out_json_string(&json, "event", counter->label);
    if (counter->name)
        out_json_string(&json, "name", counter->name);
    if (counter->group)
        out_json_unsigned(&json, "group", counter->group);
    if (printer->options->cgroups.count)
        out_json_string(&json, "cgroup", counter->cgroup ? counter->cgroup : "");
    if (printer->options->repeat > 1)
        out_json_fixed(&json, "variance", row->spread, 2);
    out_json_unsigned(&json, "event-runtime", row->count.running);
    out_json_fixed(&json, "pcnt-running", percent_running(&row->count), 2);
    if (find_script_ratio(printer, row, &ratio)) {
        char text[VALUE_SIZE];

        snprintf(text, sizeof text, "%f", ratio.value);
        out_json_string(&json, "metric-value", text);
        out_json_string(&json, "metric-unit", ratio.unit);
    }
    if (counter->note)
        out_json_string(&json, "note", counter->note);
    out_json_end(&json);
}

static void print_cell(const struct printer *printer, const char *text)
{
    out_csv_text(printer->stream, text, printer->options->separator);
    fputs(printer->options->separator, printer->stream);
}

static void print_csv_row(const struct printer *printer, const struct stat_row *row, const char *value)
{
    const struct stat_counter *counter = &printer->report->counters[row->counter];
    const struct stat_options *options = printer->options;
    const char *separator = options->separator;
    FILE *stream = printer->stream;
    struct stat_ratio ratio;

    if (printer->report->is_interval)
        fprintf(stream, "%.9f%s", printer->report->time, separator);
    else if (options->summary && !options->no_summary_column)
        print_cell(printer, "summary");
    if (row->place.kind == STAT_BY_CPU)
        fputs("CPU", stream);
    if (row->place.kind != STAT_EVERYWHERE)
        print_cell(printer, row->place.name);
    if (shows_part_count(options))
        fprintf(stream, "%zu%s", part_count(row), separator);
    print_cell(printer, value);
    print_cell(printer, counter->unit);
    print_cell(printer, counter->label);
    if (options->cgroups.count)
        print_cell(printer, counter->cgroup);
    if (options->repeat > 1)
        fprintf(stream, "%.2f%%%s", row->spread, separator);
    fprintf(stream, "%" PRIu64 "%s%.2f%s", row->count.running, separator, percent_running(&row->count),
            separator);

    bool has_ratio = find_script_ratio(printer, row, &ratio);
    if (has_ratio)
        fprintf(stream, "%.*f", ratio.decimals, ratio.value);
    fputs(separator, stream);
    out_csv_text(stream, has_ratio ? ratio.unit : NULL, separator);
    putc('\n', stream);
}

/* Writes a column after `*gap` spaces, and leaves its own padding in `*gap`, so that no line ends in spaces.
 */
static void print_column(FILE *stream, const char *text, size_t width, size_t *gap)
{
    size_t used = text ? out_text_width(text) : 0;

    if (used) {
        out_spaces(stream, *gap);
        out_text(stream, text);
        *gap = 0;
    }
    *gap += (width > used ? width - used : 0) + 1;
}

static void group_digits(char text[VALUE_SIZE])
{
    for (size_t digits = strspn(text, "0123456789"); digits > 3 && strlen(text) + 1 < VALUE_SIZE;) {
        digits -= 3;
        memmove(text + digits + 1, text + digits, strlen(text + digits) + 1);
        text[digits] = ',';
    }
}

static void print_text_row(const struct printer *printer, const struct stat_row *row, const char *value)
{
    const struct stat_counter *counter = &printer->report->counters[row->counter];
    FILE *stream = printer->stream;
    char text[2 * VALUE_SIZE];
    struct stat_ratio ratio;
    size_t gap = 0;

    if (printer->report->is_interval)
        fprintf(stream, "%16.9f ", printer->report->time);
    if (row->place.kind != STAT_EVERYWHERE) {
        snprintf(text, sizeof text, "%s%s", row->place.kind == STAT_BY_CPU ? "CPU" : "", row->place.name);
        print_column(stream, text, printer->place_width, &gap);
    }
    out_spaces(stream, gap);
    if (shows_part_count(printer->options))
        fprintf(stream, "%4zu ", part_count(row));
    fprintf(stream, "%*s", VALUE_WIDTH, value);
    gap = 1;
    print_column(stream, counter->unit, printer->unit_width, &gap);
    print_column(stream, counter->label, printer->label_width, &gap);
    if (printer->name_width)
        print_column(stream, counter->name, printer->name_width, &gap);
    if (printer->options->cgroups.count)
        print_column(stream, counter->cgroup, printer->cgroup_width, &gap);

    text[0] = '\0';
    if (stat_find_ratio(printer->report, row, &ratio))
        snprintf(text, sizeof text, "# %9.*f %s", ratio.decimals, ratio.value, ratio.unit);
    print_column(stream, text, RATIO_WIDTH, &gap);
    if (printer->report->runs > 1 && row->count.state == PMU_COUNTED) {
        snprintf(text, sizeof text, "( +- %5.2f%% )", row->spread);
        print_column(stream, text, 0, &gap);
    }
    if (row->count.flags & PMU_COUNT_SCALED) {
        snprintf(text, sizeof text, "(%sran %.2f%%)", printer->options->no_scale ? "" : "scaled, ",
                 percent_running(&row->count));
        print_column(stream, text, 0, &gap);
    }
    putc('\n', stream);
}

static void widen(size_t *width, const char *text, size_t more)
{
    size_t needed = text ? out_text_width(text) + more : 0;

    *width = needed > *width ? needed : *width;
}

static struct printer make_printer(const struct stat_destination *destination,
                                   const struct stat_report *report)
{
    struct printer printer = {destination->stream, destination->options, report, 0,
                              UNIT_WIDTH,          LABEL_WIDTH,          0,      0};

    if (!is_text(printer.options))
        return printer;
    for (size_t i = 0; i < report->counter_count; i++) {
        widen(&printer.unit_width, report->counters[i].unit, 0);
        widen(&printer.label_width, report->counters[i].label, 0);
        widen(&printer.name_width, report->counters[i].name, 0);
        widen(&printer.cgroup_width, report->counters[i].cgroup, 0);
    }
    widen(&printer.place_width, stat_split_key(printer.options->split), 0);
    for (const struct stat_row *row = report->rows; row < report->rows + report->row_count; row++)
        widen(&printer.place_width, row->place.name, row->place.kind == STAT_BY_CPU ? strlen("CPU") : 0);
    return printer;
}

static bool is_hidden(const struct printer *printer, const struct stat_row *row)
{
    const struct stat_options *options = printer->options;

    if (row->count.state == PMU_NOT_SUPPORTED) /* JSON has no other place for the reason */
        return printer->report->counters[row->counter].is_optional && !options->verbose && !options->json;
    if (options->split == STAT_BY_THREAD && options->all_cpus && row->part_count)
        return row->value == 0;
    return options->hide_zero && row->count.state == PMU_COUNTED && row->value == 0;
}

static int compare_by_counter(const void *left_pointer, const void *right_pointer)
{
    const struct stat_row *left = *(const struct stat_row *const *)left_pointer;
    const struct stat_row *right = *(const struct stat_row *const *)right_pointer;

    if (left->counter != right->counter)
        return left->counter < right->counter ? -1 : 1;
    return (left > right) - (left < right);
}

void stat_print_rows(struct stat_destination *destination, const struct stat_report *report)
{
    const struct printer printer = make_printer(destination, report);
    const struct stat_options *options = destination->options;
    const struct stat_row **rows = cli_allocated(calloc(report->row_count + 1, sizeof(void *)));
    bool groups_digits =
        is_text(options) && (options->big_numbers ? options->big_numbers > 0 : destination->is_terminal);
    size_t count = 0;

    for (size_t i = 0; i < report->row_count; i++)
        if (!is_hidden(&printer, &report->rows[i]))
            rows[count++] = &report->rows[i];
    if (options->split == STAT_BY_CPU || options->split == STAT_BY_THREAD)
        qsort(rows, count, sizeof(void *), compare_by_counter);
    for (size_t i = 0; i < count; i++) {
        char value[VALUE_SIZE];

        format_value(&printer, rows[i], value);
        if (groups_digits)
            group_digits(value);
        if (options->json)
            print_json_row(&printer, rows[i], value);
        else if (options->separator)
            print_csv_row(&printer, rows[i], value);
        else
            print_text_row(&printer, rows[i], value);
    }
    free(rows);
}

static void print_ids(FILE *stream, const char *kind, const struct cli_ids *ids)
{
    for (size_t i = 0; i < ids->count; i++)
        fprintf(stream, "%s%d%s", i ? "," : kind, (int)ids->items[i], i + 1 == ids->count ? "'" : "");
}

static void print_target(FILE *stream, const struct stat_options *options, const struct stat_report *report)
{
    if (options->pids.count || options->tids.count) {
        print_ids(stream, " process id '", &options->pids);
        print_ids(stream, " thread id '", &options->tids);
        return;
    }
    fputs(" '", stream);
    if (options->cpu_list) {
        fputs("CPU(s) ", stream);
        out_text(stream, options->cpu_list);
    } else if (options->all_cpus || report->counts_cpus) {
        fputs("system wide", stream);
    } else {
        for (char **word = options->command; *word; word++) {
            out_spaces(stream, word > options->command);
            out_text(stream, *word);
        }
    }
    putc('\'', stream);
}

void stat_print_heading(struct stat_destination *destination, const struct stat_report *report)
{
    const struct stat_options *options = destination->options;
    FILE *stream = destination->stream;

    if (!is_text(options) || (report->is_interval && destination->has_heading))
        return;
    destination->has_heading = true;
    if (report->is_interval) {
        const struct printer printer = make_printer(destination, report);

        fprintf(stream, "#%15s ", "time");
        if (options->split != STAT_EVERYWHERE)
            fprintf(stream, "%-*s %s", (int)printer.place_width, stat_split_key(options->split),
                    shows_part_count(options) ? "ctrs " : "");
        fprintf(stream, "%*s %-*s events\n", VALUE_WIDTH, "counts", (int)printer.unit_width, "unit");
        return;
    }
    fputs("\n Performance counter stats for", stream);
    print_target(stream, options, report);
    if (report->runs > 1)
        fprintf(stream, " (%d runs)", report->runs);
    fputs(":\n\n", stream);
}

static void print_times(FILE *stream, const struct stat_report *report)
{
    if (report->runs > 1)
        fprintf(stream, "\n%*.9f +- %.9f seconds time elapsed  ( +- %5.2f%% )\n", VALUE_WIDTH,
                report->elapsed, report->elapsed_error,
                report->elapsed > 0 ? 100 * report->elapsed_error / report->elapsed : 0);
    else
        fprintf(stream, "\n%*.9f seconds time elapsed\n", VALUE_WIDTH, report->elapsed);
    if (report->has_usage)
        fprintf(stream, "%*.9f seconds user\n%*.9f seconds sys\n", VALUE_WIDTH, report->user, VALUE_WIDTH,
                report->system);
    putc('\n', stream);
}

/* One line for all the counters that share the note of number `first`. */
static void print_note(FILE *stream, const char *lead, const struct stat_report *report, size_t first,
                       bool *is_told)
{
    const char *note = report->counters[first].note;
    size_t count = 0;

    for (size_t i = first; i < report->counter_count; i++) {
        if (!report->counters[i].note_is_new || strcmp(report->counters[i].note, note) != 0)
            continue;
        is_told[i] = true;
        if (count < MOST_LABELS_IN_NOTE) {
            fputs(count ? ", " : lead, stream);
            out_text(stream, report->counters[i].label);
        }
        count++;
    }
    if (count > MOST_LABELS_IN_NOTE)
        fprintf(stream, " and %zu more", count - MOST_LABELS_IN_NOTE);
    fputs(": ", stream);
    out_wrapped(stream, note, 0, 0);
}

void stat_print_footer(struct stat_destination *destination, const struct stat_report *report)
{
    const struct stat_options *options = destination->options;
    bool is_diverted = options->output || options->log_fd;
    bool is_final_text = is_text(options) && !report->is_interval;
    /* A file for scripts gets counts alone. Where they share standard error, a note is a comment. */
    bool is_aside = !is_text(options) && is_diverted;

    if (is_final_text)
        print_times(destination->stream, report);
    if (options->json && !is_diverted)
        return;

    bool *is_told = cli_allocated(calloc(report->counter_count + 1, sizeof *is_told));
    for (size_t i = 0; i < report->counter_count; i++)
        if (report->counters[i].note_is_new && !is_told[i])
            print_note(is_aside ? stderr : destination->stream,
                       is_aside        ? "pmu: "
                       : is_final_text ? " "
                                       : "# ",
                       report, i, is_told);
    free(is_told);
}

int stat_print(const struct stat_report *report, void *context)
{
    struct stat_destination *destination = context;

    stat_begin_report(destination);
    stat_print_heading(destination, report);
    stat_print_rows(destination, report);
    stat_print_footer(destination, report);
    return stat_flush_report(destination);
}
