/*
 * The rows of perf stat -x:
 *
 *     [TIME] [PLACE [COUNTERS]] VALUE UNIT EVENT [CGROUP] [SPREAD%] RUNTIME PERCENT [METRIC UNIT]
 *
 * They have no header, and perf quotes nothing: an event's terms, a thread's name and a decimal comma may
 * each hold the separator. So the fields are told by their shapes.
 */
#include "saved.h"

enum {
    MOST_CELLS = 96,
    LONGEST_HEAD = 12, /* cells before the value, with a thread's name that the separator has cut up */
    MOST_GUESSES = 8,  /* places in a line at which a separator is looked for */
};

struct row {
    struct pk_span separator;
    struct pk_span cells[MOST_CELLS];
    double numbers[MOST_CELLS]; /* NaN for text */
    size_t count;
    bool has_quotes;
    /* Indexes of cells. */
    size_t value, unit, event_end, runtime;
    bool is_whole;         /* it has RUNTIME and PERCENT */
    bool has_cut_decimals; /* the decimal mark is the separator */
    struct pk_record record;
};

/* ---- Cells ---- */

static bool starts_with(const char *text, const char *end, struct pk_span prefix)
{
    return (size_t)(end - text) >= prefix.length && text[0] == prefix.text[0] &&
           (prefix.length == 1 || memcmp(text, prefix.text, prefix.length) == 0);
}

/* Past the part of a cell in which a separator is only text. */
static const char *skip_enclosed(const char *start, const char *end)
{
    if (starts_with(start, end, pk_span_of("<not ")))
        return start + strlen("<not ");
    for (const char *c = start + 1; start < end && *start == '"' && c < end; c++)
        if (*c == '"' && (++c == end || *c != '"'))
            return c;
    return start;
}

static void split(struct row *row, struct pk_span line)
{
    const char *start = line.text, *end = line.text + line.length;

    row->has_quotes = false;
    for (row->count = 0; row->count < MOST_CELLS;) {
        while (start < end && *start == ' ' && row->separator.text[0] != ' ')
            start++;
        const char *stop = skip_enclosed(start, end);
        while (stop < end && !starts_with(stop, end, row->separator))
            stop++;
        struct pk_span cell = pk_span_trim((struct pk_span){start, (size_t)(stop - start)});
        if (cell.length >= 2 && cell.text[0] == '"' && cell.text[cell.length - 1] == '"') {
            cell = pk_span_trim((struct pk_span){cell.text + 1, cell.length - 2});
            row->has_quotes = true;
        }
        row->numbers[row->count] = pk_saved_value(cell);
        row->cells[row->count++] = cell;
        if (stop == end)
            return;
        start = stop + row->separator.length;
    }
}

static bool is_number(const struct row *row, size_t i)
{
    return i < row->count && !isnan(row->numbers[i]);
}

static bool is_digits(const struct row *row, size_t i)
{
    for (size_t c = 0; i < row->count && c < row->cells[i].length; c++)
        if (!pk_is_digit(row->cells[i].text[c]))
            return false;
    return is_number(row, i);
}

static bool is_hundredths(const struct row *row, size_t i)
{
    return is_digits(row, i) && row->cells[i].length == 2;
}

/* Cells `first` up to `end` as they stand in the line, separators and all. */
static struct pk_span join(const struct row *row, size_t first, size_t end)
{
    if (first >= end)
        return (struct pk_span){"", 0};
    const struct pk_span *last = &row->cells[end - 1];
    return (struct pk_span){row->cells[first].text,
                            (size_t)(last->text + last->length - row->cells[first].text)};
}

/* ---- Places ---- */

/* '#' in the shape is a number, which is -1 where the kernel does not know it. */
static bool has_shape(struct pk_span text, const char *shape)
{
    const char *c = text.text, *end = text.text + text.length;

    for (; *shape; shape++) {
        c += *shape == '#' && c < end && *c == '-';
        if (c == end || (*shape == '#' ? !pk_is_digit(*c) : pk_lower(*c) != *shape))
            return false;
        for (c++; *shape == '#' && c < end && pk_is_digit(*c);)
            c++;
    }
    return c == end;
}

static const char *topology_kind(struct pk_span text)
{
    static const struct {
        const char *shape, *kind;
    } known[] = {
        {"cpu#", "cpu"},           {"s#-d#-c#", "core"}, {"s#-c#", "core"}, {"s#-d#-l#-id#", "cache"},
        {"s#-d#-cls#", "cluster"}, {"s#-d#", "die"},     {"s#", "socket"},  {"n#", "node"}};

    for (size_t i = 0; i < PK_COUNT(known); i++)
        if (has_shape(text, known[i].shape))
            return known[i].kind;
    return NULL;
}

static bool ends_in_thread_id(struct pk_span text)
{
    size_t length = text.length;

    while (length && pk_is_digit(text.text[length - 1]))
        length--;
    return length && length < text.length && text.text[length - 1] == '-';
}

/* Returns the index after the place that starts at `first`, which is `first` if there is none. */
static size_t take_place(struct row *row, size_t first)
{
    if (first >= row->count || is_number(row, first) || !row->cells[first].length)
        return first;
    row->record.place = row->cells[first];
    row->record.place_kind = topology_kind(row->cells[first]);
    if (row->record.place_kind) {
        size_t prefix = strcmp(row->record.place_kind, "cpu") == 0 ? strlen("CPU") : 0;
        row->record.place =
            (struct pk_span){row->cells[first].text + prefix, row->cells[first].length - prefix};
        return first + 1;
    }
    for (size_t last = first; last < first + LONGEST_HEAD && last < row->count; last++) {
        if (ends_in_thread_id(row->cells[last]) && is_number(row, last + 1)) {
            row->record.place_kind = "thread";
            row->record.place = join(row, first, last + 1);
            return last + 1;
        }
    }
    row->record.place.length = 0;
    return first;
}

/* ---- Fields ---- */

/* Finds the numbers before the unit, and any time and place before those. */
static bool find_head(struct row *row)
{
    size_t start = pk_span_is(row->cells[0], "summary") || is_number(row, 0);
    size_t after = take_place(row, start);

    if (after > start && is_number(row, 0) && is_number(row, after)) {
        row->record.is_interval = true;
        row->record.time = row->numbers[0];
    } else if (is_number(row, 0)) {
        after = 0;
        row->record.place_kind = NULL;
        row->record.place.length = 0;
    }
    row->value = row->unit = after;
    while (is_number(row, row->unit))
        row->unit++;
    return row->unit > row->value && row->unit + 1 < row->count && row->cells[row->unit + 1].length &&
           !is_number(row, row->unit + 1);
}

static bool is_runtime(const struct row *row, size_t i)
{
    if (!is_number(row, i) || !is_number(row, i + 1) || row->numbers[i] < 0 || row->numbers[i + 1] < 0)
        return false;
    /* A cgroup with a number for its name, before a count that did not run. */
    bool is_cgroup = is_digits(row, i + 1) && row->numbers[i + 1] < 10 && is_number(row, i + 2) &&
                     (pk_span_is(row->cells[i + 2], "100.00") || pk_span_is(row->cells[i + 2], "0.00"));
    return !is_cgroup && row->numbers[i + 1] <= 101; /* rounding can take it past 100 */
}

static void find_tail(struct row *row)
{
    size_t event = row->unit + 1, i = event + 1;

    while (i < row->count && !is_runtime(row, i))
        i++;
    row->runtime = i;
    row->is_whole = i < row->count;
    row->has_cut_decimals = pk_span_is(row->separator, ",") && is_digits(row, i + 1) &&
                            is_hundredths(row, i + 2) &&
                            (row->numbers[i + 1] < 100 || row->numbers[i + 2] == 0);
    if (row->is_whole) {
        row->record.runtime = row->numbers[i];
        row->record.percent = row->numbers[i + 1] + (row->has_cut_decimals ? row->numbers[i + 2] / 100 : 0);
    }
    const struct pk_span *spread = &row->cells[i - 1];
    if (i > event + 1 && spread->length && spread->text[spread->length - 1] == '%')
        i -= 1 + (row->has_cut_decimals && i > event + 2 && is_digits(row, i - 2));
    while (i > event + 1 && !row->cells[i - 1].length)
        i--;
    row->event_end = i;
}

static size_t count_slashes(struct pk_span text)
{
    size_t count = 0;

    for (size_t i = 0; i < text.length; i++)
        count += text.text[i] == '/';
    return count;
}

/* Between the unit and the tail stand the event, which the separator may have cut up, and any cgroup. */
static void take_event(struct row *row)
{
    size_t first = row->unit + 1, end = first + 1, slashes = count_slashes(row->cells[first]);
    bool cuts_modifiers = pk_span_is(row->separator, ":");

    for (; end < row->event_end; end++) {
        char lead = (char)(row->cells[end].length ? row->cells[end].text[0] : '/');
        bool is_in_terms =
            slashes % 2 && !starts_with(row->cells[first].text, row->cells[end].text, pk_span_of("mem:"));
        if (!is_in_terms && lead != '[' && !(cuts_modifiers && lead != '/'))
            break;
        slashes += count_slashes(row->cells[end]);
    }
    row->record.event = join(row, first, end);
    row->record.cgroup = join(row, end, row->event_end);
    row->record.unit = row->cells[row->unit];
}

/* The numbers before the value are the time, or after a place the number of counters. */
static bool take_numbers(struct row *row)
{
    const char *kind = row->record.place_kind;
    bool has_counters = kind && strcmp(kind, "cpu") != 0 && strcmp(kind, "thread") != 0;

    if (row->unit - row->value > 1 && has_counters) {
        double counters = row->numbers[row->value++];
        row->record.counters = counters >= 0 && counters < UINT32_MAX ? (unsigned)counters : 0;
    }
    size_t cells = row->has_cut_decimals && row->unit - row->value > 1 && is_digits(row, row->unit - 2) &&
                           is_hundredths(row, row->unit - 1)
                       ? 2
                       : 1;
    if (row->unit - row->value > cells && row->value == 0 && row->numbers[0] >= 0) {
        row->record.is_interval = true;
        row->record.time = row->numbers[row->value++];
    }
    return row->unit - row->value == cells;
}

static bool parse(struct row *row, struct pk_span line, struct pk_span separator)
{
    row->separator = separator;
    row->record = (struct pk_record){.percent = 100};
    split(row, line);
    if (!find_head(row))
        return false;
    find_tail(row);
    take_event(row);
    return take_numbers(row);
}

/* ---- The separator ---- */

/* Part of the separator, or the wrong one, leaves signs at the start of the unit or of the event. */
static bool looks_right(const struct row *row)
{
    for (size_t i = row->unit; i <= row->unit + 1; i++) {
        char first = pk_lower((char)(row->cells[i].length ? row->cells[i].text[0] : 'a'));
        if (!pk_is_digit(first) && (first < 'a' || first > 'z') && first != '_' && first != '%')
            return false;
    }
    return true;
}

/* The separator follows a number, and is the one with which the line is a whole row. */
static bool find_separator(struct pk_csv_reader *reader, struct row *row, struct pk_span line)
{
    size_t guesses = 0;

    for (size_t at = 1; at < line.length && guesses < MOST_GUESSES; at++) {
        char before = line.text[at - 1];
        if (pk_is_digit(line.text[at]) || strchr(".\"", line.text[at]) ||
            !(pk_is_digit(before) || before == '>' || before == '"'))
            continue;
        guesses++;
        for (size_t length = 1; length < sizeof reader->separator && at + length < line.length; length++) {
            if (parse(row, line, (struct pk_span){line.text + at, length}) && row->is_whole &&
                looks_right(row)) {
                memcpy(reader->separator, line.text + at, length);
                return true;
            }
        }
    }
    return false;
}

/* A row for a metric alone has empty cells where a count would be. */
static bool is_metric_row(const struct row *row)
{
    size_t empty = 0;

    for (size_t i = 0; i < row->count && i < LONGEST_HEAD && empty < 3; i++)
        empty = row->cells[i].length ? 0 : empty + 1;
    return empty == 3;
}

/* Whether the line has a count's tail, so that what is wrong with its head must not be passed over. */
static bool is_damaged(const struct row *row)
{
    for (size_t i = 3; i + 1 < row->count; i++)
        if (is_digits(row, i) && has_shape(row->cells[i + 1], "#.#") &&
            row->cells[i + 1].length >= strlen("0.00") && row->numbers[i + 1] <= 100)
            return true;
    return false;
}

/* Before any whole row. One that someone has typed may end with the event. */
static int parse_first(struct pk_csv_reader *reader, struct row *row, struct pk_span line)
{
    if (find_separator(reader, row, line))
        return PK_LINE_COUNT;
    for (const char *separator = ",;\t|"; *separator; separator++) {
        if (parse(row, line, (struct pk_span){separator, 1}) && !row->record.cgroup.length &&
            looks_right(row))
            return PK_LINE_COUNT;
        if (is_damaged(row))
            return PMU_ERR_FORMAT;
    }
    return PK_LINE_FOREIGN;
}

static int parse_later(const struct pk_csv_reader *reader, struct row *row, struct pk_span line)
{
    if (parse(row, line, pk_span_of(reader->separator)) && row->is_whole)
        return PK_LINE_COUNT;
    return is_metric_row(row) ? PK_LINE_OWN : is_damaged(row) ? PMU_ERR_FORMAT : PK_LINE_FOREIGN;
}

/* Undoes what made a cell safe: doubled quotes, and the ' that keeps a spreadsheet from running it. */
static int unquote(struct pk_csv_reader *reader, const struct row *row, struct pk_span *text,
                   struct pmu_error *error)
{
    if (text->length > 1 && text->text[0] == '\'' && strchr("=+-@", text->text[1]))
        *text = (struct pk_span){text->text + 1, text->length - 1};
    if (!row->has_quotes || !text->length)
        return 0;
    char *copy = pk_arena_copy(&reader->unquoted, text->text, text->length), *to = copy;
    if (!copy)
        return pk_fail_memory(error);
    for (const char *from = copy; *from; from += from[0] == '"' && from[1] == '"' ? 2 : 1)
        *to++ = *from;
    *text = (struct pk_span){copy, (size_t)(to - copy)};
    return 0;
}

int pk_read_csv_line(struct pk_csv_reader *reader, struct pk_span line, struct pk_record *record,
                     struct pmu_error *error)
{
    struct row row;
    int kind = reader->separator[0] ? parse_later(reader, &row, line) : parse_first(reader, &row, line);

    if (kind == PMU_ERR_FORMAT)
        return pk_fail(error, kind, "expected a count, its unit and its event in '%.*s'", PK_SPAN_ARGS(line));
    if (kind != PK_LINE_COUNT)
        return kind;
    *record = row.record;
    pk_arena_reset(&reader->unquoted);
    PK_TRY(unquote(reader, &row, &record->place, error));
    PK_TRY(unquote(reader, &row, &record->cgroup, error));
    PK_TRY(pk_set_value(record, join(&row, row.value, row.unit), error));
    return PK_LINE_COUNT;
}
