/* From a stream's lines to rows. */
#include "saved.h"

#include <stdlib.h>

enum {
    BUFFER_SIZE = 2 * PMU_SAVED_MAX_LINE,
    TIME_WIDTH = 6 /* before the point */
};

struct reading {
    struct pmu_saved *saved;
    struct pmu_error *error;
    struct pk_csv_reader csv;
    struct pk_json_reader json;
    struct pk_index event_index, place_index;
    size_t line;
    bool starts_run, has_content, has_text_heading;
};

static bool is_text(struct pk_span span, const char *text)
{
    return !text ? !span.length
                 : strnlen(text, span.length + 1) == span.length &&
                       (!span.length || memcmp(span.text, text, span.length) == 0);
}

static const char *keep(struct pmu_saved *saved, struct pk_span text)
{
    return text.length ? pk_arena_copy(&saved->arena, text.text, text.length) : "";
}

static uint32_t hash_both(struct pk_span first, struct pk_span second)
{
    return (first.length ? pk_hash_bytes(first.text, first.length) : 0) * 31 +
           (second.length ? pk_hash_bytes(second.text, second.length) : 0);
}

static int find_event(struct reading *reading, const struct pk_record *record, uint32_t *event)
{
    struct pmu_saved *saved = reading->saved;
    uint32_t hash = hash_both(record->event, record->unit);

    PK_FOR_EACH_MATCH(i, &reading->event_index, hash) {
        *event = (uint32_t)i;
        if (is_text(record->event, saved->events.items[i].name) &&
            is_text(record->unit, saved->events.items[i].unit))
            return 0;
    }
    *event = (uint32_t)saved->events.count;
    if (*event == PMU_SAVED_MAX_EVENTS)
        return pk_fail(reading->error, PMU_ERR_LIMIT, "more than %d different events", PMU_SAVED_MAX_EVENTS);
    struct pmu_counted_event added = {keep(saved, record->event), keep(saved, record->unit)};
    if (!added.name || !added.unit || !pk_push(&saved->events, added) ||
        !pk_index_add(&reading->event_index, hash, *event))
        return pk_fail_memory(reading->error);
    return 0;
}

static int find_place(struct reading *reading, const struct pk_record *record, uint32_t *place)
{
    struct pmu_saved *saved = reading->saved;
    uint32_t hash = hash_both(record->place, record->cgroup);

    PK_FOR_EACH_MATCH(i, &reading->place_index, hash) {
        *place = (uint32_t)i;
        if (is_text(record->place, saved->places.items[i].name) &&
            is_text(record->cgroup, saved->places.items[i].cgroup))
            return 0;
    }
    *place = (uint32_t)saved->places.count;
    struct pk_saved_place added = {record->place_kind, keep(saved, record->place),
                                   keep(saved, record->cgroup)};
    if (!added.name || !added.cgroup || !pk_push(&saved->places, added) ||
        !pk_index_add(&reading->place_index, hash, *place))
        return pk_fail_memory(reading->error);
    return 0;
}

static int find_moment(struct reading *reading, const struct pk_record *record)
{
    struct pmu_saved *saved = reading->saved;
    const struct pk_moment last =
        saved->moments.count ? saved->moments.items[saved->moments.count - 1] : (struct pk_moment){0};
    bool starts_run =
        reading->starts_run || (record->is_interval && (!last.is_interval || record->time < last.time));

    reading->starts_run = false;
    if (!starts_run && last.is_interval == record->is_interval && last.time == record->time)
        return 0;
    return pk_push(&saved->moments,
                   (struct pk_moment){saved->rows.count, record->time, record->is_interval, starts_run})
               ? 0
               : pk_fail_memory(reading->error);
}

static int add_row(struct reading *reading, const struct pk_record *record)
{
    const double longest = 1e30; /* which a float holds */
    struct pk_saved_row row = {
        .value = record->value,
        .runtime = (float)(record->runtime < longest ? record->runtime : longest),
        .running = (float)(record->percent < 100 ? record->percent / 100 : 1),
        .counters = record->counters,
        .group = record->group > 0 && record->group < UINT32_MAX ? (uint32_t)record->group : 0};

    if (reading->saved->rows.count == PMU_SAVED_MAX_COUNTS)
        return pk_fail(reading->error, PMU_ERR_LIMIT, "more than %d counts", PMU_SAVED_MAX_COUNTS);
    PK_TRY(find_event(reading, record, &row.event));
    PK_TRY(find_place(reading, record, &row.place));
    PK_TRY(find_moment(reading, record));
    return pk_push(&reading->saved->rows, row) ? 0 : pk_fail_memory(reading->error);
}

static void note_skipped(struct reading *reading)
{
    if (!reading->saved->info.skipped_lines++)
        reading->saved->info.first_skipped_line = reading->line;
}

static int take_result(struct reading *reading, int kind, const struct pk_record *record)
{
    if (kind == PK_LINE_FOREIGN)
        note_skipped(reading);
    return kind == PK_LINE_COUNT ? add_row(reading, record) : kind < 0 ? kind : 0;
}

static bool has_prefix(struct pk_span line, const char *prefix)
{
    return line.length >= strlen(prefix) && pk_span_is((struct pk_span){line.text, strlen(prefix)}, prefix);
}

static bool is_json(const struct reading *reading, struct pk_span line)
{
    return reading->json.is_open || line.text[0] == '{' || line.text[0] == '[' || line.text[0] == ']';
}

static int read_line(struct reading *reading, struct pk_span whole)
{
    struct pk_record record;

    /* Files that have been joined have a byte order mark in the middle too. */
    whole = pk_skip_byte_order_mark(whole);
    struct pk_span line = pk_span_trim(whole);
    if (!line.length)
        return 0;
    if (line.text[0] == '#' || has_prefix(line, "\"#")) {
        reading->starts_run |= has_prefix(line, "# started on") || has_prefix(line, "\"# started on");
        return 0;
    }
    reading->has_content = true;
    reading->has_text_heading |= has_prefix(line, "Performance counter stats");
    if (!is_json(reading, line) || (reading->csv.separator[0] && !has_prefix(line, "{\""))) {
        /* Blanks may be the separators of empty cells, but spaces before a time are padding. */
        bool is_padded =
            whole.text[0] == ' ' &&
            (has_prefix(line, "summary") || memchr(line.text, '.', line.length) == whole.text + TIME_WIDTH);
        return take_result(reading,
                           pk_read_csv_line(&reading->csv, is_padded ? line : whole, &record, reading->error),
                           &record);
    }
    while (line.length)
        PK_TRY(take_result(reading, pk_read_json(&reading->json, &line, &record, reading->error), &record));
    return 0;
}

/* Reads the lines that are complete, and leaves `*text` at the rest. */
static int read_lines(struct reading *reading, const char **text, const char *end, bool is_last)
{
    while (*text < end) {
        size_t length = strcspn(*text, "\r\n");
        const char *stop = *text + length;
        if (stop < end && !*stop) {
            pk_error_set(reading->error, PMU_ERR_FORMAT, "not UTF-8 text: it has zero bytes");
            pk_error_hint(reading->error, "save UTF-16 text as UTF-8, and unpack a compressed file first");
            return PMU_ERR_FORMAT;
        }
        if (length > PMU_SAVED_MAX_LINE)
            return pk_fail(reading->error, PMU_ERR_LIMIT, "the line is longer than %d bytes",
                           PMU_SAVED_MAX_LINE);
        if (stop + 1 >= end && !is_last)
            return 0;
        PK_TRY(read_line(reading, (struct pk_span){*text, length}));
        *text = stop == end ? end : stop + 1 + (stop[0] == '\r' && stop[1] == '\n');
        reading->line++;
    }
    return 0;
}

static int read_stream(struct reading *reading, FILE *stream, char *buffer)
{
    for (size_t held = 0; !feof(stream);) {
        const char *text = buffer;
        held += fread(buffer + held, 1, BUFFER_SIZE - held, stream);
        if (ferror(stream))
            return pk_fail_errno(reading->error, "cannot read %s", reading->saved->name);
        buffer[held] = '\0';
        int status = read_lines(reading, &text, buffer + held, feof(stream));
        if (status) {
            pk_error_prefix(reading->error, "%s:%zu", reading->saved->name, reading->line);
            return status;
        }
        held -= (size_t)(text - buffer);
        memmove(buffer, text, held);
    }
    reading->line--;
    if (reading->json.is_open)
        note_skipped(reading);
    return 0;
}

static int fail_empty(const struct reading *reading)
{
    pk_error_set(reading->error, PMU_ERR_FORMAT, "%s has no counts%s", reading->saved->name,
                 reading->has_text_heading ? " in JSON or CSV: it is the text that stat prints for people"
                                           : "");
    pk_error_hint(reading->error, "save them with `pmu stat -j -o FILE` or `perf stat -j -o FILE`, or with "
                                  "-x, and without --metric-only");
    return PMU_ERR_FORMAT;
}

static int list_counted(struct pmu_saved *saved, struct pmu_error *error)
{
    const char **names = pk_arena_new(&saved->arena, const char *, saved->events.count);

    if (!names)
        return pk_fail_memory(error);
    for (const struct pk_saved_row *row = saved->rows.items; row < saved->rows.items + saved->rows.count;
         row++)
        if (row->value != PK_NOT_SUPPORTED)
            names[row->event] = saved->events.items[row->event].name;
    for (size_t i = 0; i < saved->events.count; i++)
        if (names[i])
            names[saved->info.counted_count++] = names[i];
    saved->info.counted = names;
    return 0;
}

static int read_all(struct reading *reading, FILE *stream, const char *name, char *buffer)
{
    if (!buffer || !reading->saved || !(reading->saved->name = pk_arena_strdup(&reading->saved->arena, name)))
        return pk_fail_memory(reading->error);
    PK_TRY(read_stream(reading, stream, buffer));
    if (!reading->saved->rows.count)
        return reading->has_content ? fail_empty(reading) : 0;
    PK_TRY(pk_arrange_rows(reading->saved, reading->error));
    return list_counted(reading->saved, reading->error);
}

int pmu_saved_read(FILE *stream, const char *name, struct pmu_saved **saved, struct pmu_error *error)
{
    struct reading reading = {
        .saved = calloc(1, sizeof(struct pmu_saved)), .error = error, .line = 1, .starts_run = true};
    char *buffer = malloc(BUFFER_SIZE + 1);
    int status = read_all(&reading, stream, name, buffer);

    free(buffer);
    pk_arena_free(&reading.csv.unquoted);
    pk_arena_free(&reading.json.texts);
    pk_index_free(&reading.event_index);
    pk_index_free(&reading.place_index);
    if (status)
        pmu_saved_free(reading.saved);
    *saved = status ? NULL : reading.saved;
    return status;
}

void pmu_saved_free(struct pmu_saved *saved)
{
    if (!saved)
        return;
    free(saved->events.items);
    free(saved->places.items);
    free(saved->rows.items);
    free(saved->moments.items);
    free(saved->columns.items);
    pk_arena_free(&saved->arena);
    free(saved);
}

const struct pmu_saved_info *pmu_saved_info(const struct pmu_saved *saved)
{
    return &saved->info;
}
