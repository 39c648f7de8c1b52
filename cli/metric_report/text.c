/* Metrics for people: trees, a table of the others, and what the marks mean. */
#include "internal.h"

#include <math.h>
#include <stdlib.h>

enum {
    NUMBER_SIZE = 48,
    GAP = 2,
    BRANCH_WIDTH = 3,
    VALUE_WIDTH = 10,
    SHARE_WIDTH = 7,
    MARK_WIDTH = 2,
    PLACE_WIDTH = 10,
    WIDEST_LABEL = 64, /* a longer one pushes only its own row out */
    WIDEST_UNIT = 12,
    LEAST_BAR = 8,
    WIDEST_BAR = 40,
    ROOM_FOR_NOTES = 11,
    WIDEST_PARAGRAPH = 110,
    LEGEND_INDENT = 6,
};

struct row_state {
    bool is_shown, has_later_sibling;
    bool has_shown_child; /* while the rows are being chosen */
    bool was_marked;
};

struct metric_text {
    FILE *stream;
    bool colour;
    size_t columns; /* 0 unless it is a terminal */
    size_t tree_width, name_width, unit_width;
    bool has_trees, has_printed;
    size_t owed; /* spaces are held back, so that no line ends with them */
    struct row_state *rows;
};

static void widen(size_t *width, size_t needed, size_t most)
{
    if (needed > *width && needed <= most)
        *width = needed;
}

/* A plain metric and a root say which kind of core they are about. */
static size_t name_width(const struct pmu_metric *metric)
{
    size_t pmu = metric->level == 0 && metric->pmu[0] ? out_text_width(metric->pmu) + strlen(" []") : 0;

    return BRANCH_WIDTH * metric->level + out_text_width(metric->label) + pmu;
}

struct metric_text *metric_text_new(const struct metric_report *report)
{
    struct metric_text *text = cli_allocated(calloc(1, sizeof *text));

    text->stream = report->options.stream;
    text->colour = out_has_colour(text->stream);
    text->columns = out_terminal_width(text->stream);
    text->rows = cli_allocated(calloc(report->count, sizeof *text->rows));
    for (size_t i = 0; i < report->count; i++) {
        const struct pmu_metric *metric = pmu_metrics_get(report->metrics, i);
        bool is_plain = metric->kind == PMU_METRIC_PLAIN;
        widen(is_plain ? &text->name_width : &text->tree_width, name_width(metric), WIDEST_LABEL);
        widen(&text->unit_width, is_plain ? out_text_width(metric->unit) : 0, WIDEST_UNIT);
        text->has_trees |= !is_plain;
    }
    return text;
}

void metric_text_free(struct metric_text *text)
{
    if (text)
        free(text->rows);
    free(text);
}

/* ---- Pieces of a line ---- */

static void put(struct metric_text *text, enum out_style style, const char *words)
{
    bool is_styled = text->colour && style != OUT_PLAIN;

    if (!words[0])
        return;
    out_spaces(text->stream, text->owed);
    text->owed = 0;
    fputs_unlocked(out_style(is_styled, style), text->stream);
    out_text(text->stream, words);
    fputs_unlocked(out_style(is_styled, OUT_PLAIN), text->stream);
}

static void pad(struct metric_text *text, size_t used, size_t width)
{
    text->owed += width > used ? width - used : 0;
}

static void put_right(struct metric_text *text, enum out_style style, const char *words, size_t width)
{
    pad(text, strlen(words), width);
    put(text, style, words);
}

static void end_line(struct metric_text *text)
{
    putc_unlocked('\n', text->stream);
    text->owed = 0;
    text->has_printed = true;
}

static void skip_line(struct metric_text *text)
{
    if (text->has_printed)
        end_line(text);
}

static void put_name(struct metric_text *text, const struct pmu_metric *metric, enum out_style style)
{
    put(text, style, metric->label);
    if (metric->level == 0 && metric->pmu[0]) {
        put(text, OUT_PLAIN, " [");
        put(text, OUT_CYAN, metric->pmu);
        put(text, OUT_PLAIN, "]");
    }
}

static void put_value(struct metric_text *text, enum out_style style, double value, bool is_in_tree)
{
    char digits[NUMBER_SIZE] = "n/a";
    double size = fabs(value);

    if (size >= 1e15 || (size > 0 && size < 0.001 && !is_in_tree))
        snprintf(digits, sizeof digits, "%.2e", value);
    else if (!isnan(value))
        snprintf(digits, sizeof digits, "%.*f", size >= 1e5 ? 0 : 3, value);
    put_right(text, style, digits, VALUE_WIDTH);
}

static void put_mark(struct metric_text *text, const struct pmu_metric_value *value)
{
    put_right(text, OUT_RED, value->flags & PMU_METRIC_OVER ? "!" : "", MARK_WIDTH);
}

static void print_footnote(struct metric_text *text, const char *words)
{
    put(text, OUT_DIM, words);
    end_line(text);
}

/* ---- Trees ---- */

static void choose_rows(const struct metric_report *report)
{
    struct row_state *rows = report->text->rows;

    for (size_t i = report->count; i-- > 0;) {
        const struct pmu_metric *metric = pmu_metrics_get(report->metrics, i);
        const struct pmu_metric_value *value = pmu_evaluator_value(report->evaluator, i);
        size_t parent = metric->parent;
        /* Below a node with no value, more rows without one would only repeat that. */
        bool is_repeat =
            metric->level > 1 && value->reason && pmu_evaluator_value(report->evaluator, parent)->reason;
        rows[i].is_shown = !(value->flags & PMU_METRIC_EXPLAINED) && (!is_repeat || rows[i].has_shown_child);
        rows[i].has_shown_child = false;
        if (parent == PMU_METRIC_NONE || !rows[i].is_shown)
            continue;
        rows[i].has_later_sibling = rows[parent].has_shown_child;
        rows[parent].has_shown_child = true;
    }
}

static void put_branches(const struct metric_report *report, size_t index, bool is_own)
{
    size_t parent = pmu_metrics_get(report->metrics, index)->parent;
    bool goes_on = report->text->rows[index].has_later_sibling;

    if (parent == PMU_METRIC_NONE)
        return;
    put_branches(report, parent, false);
    if (report->text->columns)
        put(report->text, OUT_DIM, is_own ? (goes_on ? "├─ " : "└─ ") : goes_on ? "│  " : "   ");
    else
        report->text->owed += BRANCH_WIDTH;
}

/* A negative share is hatched. */
static void put_bar(struct metric_text *text, enum out_style style, double share, size_t used)
{
    static const char *const parts[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    char bar[(WIDEST_BAR + 1) * sizeof "█"] = "", *end = bar;
    size_t width = LEAST_BAR;

    used += ROOM_FOR_NOTES;
    if (text->columns > used + LEAST_BAR)
        width = text->columns - used < WIDEST_BAR ? text->columns - used : WIDEST_BAR;
    size_t eighths = (size_t)((fabs(share) < 1 ? fabs(share) : 1) * (double)width * 8 + 0.5);
    size_t cells = (eighths + 7) / 8;
    for (size_t i = 0; i < cells; i++)
        end = stpcpy(end, share < 0 ? "░" : i < eighths / 8 ? "█" : parts[eighths % 8]);
    text->owed++;
    put(text, style, bar);
    pad(text, cells, width);
}

static enum out_style colour_of(const struct pmu_metric *metric)
{
    return metric->kind != PMU_METRIC_NODE ? OUT_DIM : metric->is_useful ? OUT_GREEN : OUT_CYAN;
}

static void print_node(const struct metric_report *report, size_t index, bool shows_value)
{
    struct metric_text *text = report->text;
    const struct pmu_metric *metric = pmu_metrics_get(report->metrics, index);
    const struct pmu_metric_value *value = pmu_evaluator_value(report->evaluator, index);
    bool is_over = value->flags & PMU_METRIC_OVER, is_rest = metric->kind == PMU_METRIC_REMAINDER;
    enum out_style style = is_over || metric->level == 0 ? OUT_BOLD : is_rest ? OUT_DIM : OUT_PLAIN;
    char share[NUMBER_SIZE] = "n/a";

    put_branches(report, index, true);
    put_name(text, metric, style);
    pad(text, name_width(metric), text->tree_width);
    if (shows_value)
        put_value(text, style, value->value, true);
    if (fabs(value->share) < 1e4)
        snprintf(share, sizeof share, "%.1f%%", 100 * value->share);
    else if (!isnan(value->share))
        snprintf(share, sizeof share, "%.1e%%", 100 * value->share);
    text->owed++;
    put_right(text, style, shows_value && value->reason ? "" : share, SHARE_WIDTH);
    put_right(text, OUT_DIM, value->flags & PMU_METRIC_MIXED_GROUPS ? "*" : "", 1);
    put_mark(text, value);
    if (text->columns && !isnan(value->share))
        put_bar(text, is_over ? OUT_RED : colour_of(metric), value->share,
                text->tree_width + (shows_value ? VALUE_WIDTH : 0) + SHARE_WIDTH + MARK_WIDTH + 3);
    text->owed += GAP;
    put(text, OUT_DIM, value->reason ? value->reason : value->flags & PMU_METRIC_ESTIMATE ? "estimate" : "");
    end_line(text);
}

/* What holds for many rows of a tree stands once, below it. Returns the index after the tree. */
static size_t print_tree(const struct metric_report *report, size_t root)
{
    struct metric_text *text = report->text;
    struct pmu_metric_value all = {.running = 1};
    char remark[METRIC_REMARK_SIZE];
    size_t i = root;

    do {
        const struct pmu_metric_value *value = pmu_evaluator_value(report->evaluator, i);
        if (!text->rows[i].is_shown)
            continue;
        print_node(report, i, pmu_metrics_get(report->metrics, root)->expression[0]);
        all.flags |= value->flags;
        all.running = !value->reason && value->running < all.running ? value->running : all.running;
    } while (++i < report->count && pmu_metrics_get(report->metrics, i)->level);
    if (all.running < 1) {
        snprintf(remark, sizeof remark,
                 "Multiplexed: each count is scaled up from %.4g%% of the time or more.",
                 metric_percent_running(all.running));
        print_footnote(text, remark);
    }
    if (all.flags & PMU_METRIC_MIXED_GROUPS)
        print_footnote(text, "* From events that were not counted at the same time.");
    if (all.flags & (PMU_METRIC_USER_ONLY | PMU_METRIC_KERNEL_ONLY))
        print_footnote(text, all.flags & PMU_METRIC_USER_ONLY ? "Counted in user space only."
                                                              : "Counted in the kernel only.");
    return i;
}

/* ---- The whole ---- */

static void print_plain(const struct metric_report *report, size_t index)
{
    struct metric_text *text = report->text;
    const struct pmu_metric *metric = pmu_metrics_get(report->metrics, index);
    const struct pmu_metric_value *value = pmu_evaluator_value(report->evaluator, index);
    enum out_style style = value->flags & PMU_METRIC_OVER ? OUT_BOLD : OUT_PLAIN;
    char remark[METRIC_REMARK_SIZE];

    put_name(text, metric, style);
    pad(text, name_width(metric), text->name_width);
    text->owed += GAP;
    put_value(text, style, value->value, false);
    text->owed++;
    put(text, OUT_PLAIN, value->reason ? "" : metric->unit);
    pad(text, value->reason ? 0 : out_text_width(metric->unit), text->unit_width);
    put_mark(text, value);
    metric_remark(value, remark);
    text->owed += GAP;
    put(text, OUT_DIM, value->reason ? value->reason : remark);
    end_line(text);
}

/* Rows of a table each start with their time and place; above a tree those are a heading. */
static void put_lead(struct metric_text *text, const char *time, const char *place, bool is_heading)
{
    enum out_style style = is_heading ? OUT_YELLOW : OUT_PLAIN;

    if (time[0]) {
        put_right(text, style, time, is_heading ? 0 : VALUE_WIDTH + GAP);
        text->owed += GAP;
    }
    if (place[0]) {
        put(text, style, place);
        pad(text, out_text_width(place), PLACE_WIDTH);
        text->owed += GAP;
    }
}

void metric_print_text(const struct metric_report *report, const struct metric_sample *sample)
{
    struct metric_text *text = report->text;
    char time[64] = "", place[METRIC_PLACE_SIZE];

    if (sample->is_interval)
        snprintf(time, sizeof time, "%.3f s", sample->time);
    metric_place_name(sample, place);
    if (text->has_trees) {
        choose_rows(report);
        skip_line(text);
        put_lead(text, time, place, true);
        if (time[0] || place[0])
            end_line(text);
    }
    size_t index = 0;
    while (index < report->count && pmu_metrics_get(report->metrics, index)->kind == PMU_METRIC_ROOT) {
        index = print_tree(report, index);
        if (index < report->count)
            skip_line(text);
    }
    for (; index < report->count; index++) {
        if (!text->has_trees)
            put_lead(text, time, place, false);
        print_plain(report, index);
    }
    for (size_t i = 0; i < report->count; i++)
        text->rows[i].was_marked |= (pmu_evaluator_value(report->evaluator, i)->flags & PMU_METRIC_OVER) != 0;
}

void metric_print_legend(const struct metric_report *report)
{
    struct metric_text *text = report->text;
    size_t width = text->columns < WIDEST_PARAGRAPH ? text->columns : WIDEST_PARAGRAPH;
    bool is_first = true;

    for (size_t i = 0; i < report->count; i++) {
        const struct pmu_metric *metric = pmu_metrics_get(report->metrics, i);
        if (!text->rows[i].was_marked)
            continue;
        if (is_first)
            skip_line(text);
        is_first = false;
        put(text, OUT_RED, "! ");
        put(text, OUT_BOLD, metric->name);
        text->owed += GAP;
        if (metric->pmu[0]) {
            put(text, OUT_CYAN, metric->pmu);
            text->owed += GAP;
        }
        put(text, OUT_DIM, "(");
        put(text, OUT_DIM, metric->threshold);
        put(text, OUT_DIM, ")");
        end_line(text);
        if (metric->description[0])
            out_wrapped(text->stream, metric->description, LEGEND_INDENT, width);
    }
}
