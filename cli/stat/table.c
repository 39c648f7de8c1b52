/* Sorts the parts of open counters into rows, once, and adds them up after each read. */
#include "internal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    enum stat_split kind;
    int site; /* its CPU or thread */
    const struct stat_place *place;
    size_t counter, part;
};

static int compare(uint64_t left, uint64_t right)
{
    return (left > right) - (left < right);
}

static int compare_sites(const void *left_entry, const void *right_entry)
{
    const struct entry *left = left_entry, *right = right_entry;

    return left->kind != right->kind ? compare(left->kind, right->kind) : left->site - right->site;
}

static int compare_cells(const void *left_entry, const void *right_entry)
{
    const struct entry *left = left_entry, *right = right_entry;
    int order = compare(left->place->order, right->place->order);

    return order ? order : compare(left->counter, right->counter);
}

int stat_compare_rows(const void *left_row, const void *right_row)
{
    const struct stat_row *left = left_row, *right = right_row;
    int order = compare(left->place.order, right->place.order);

    return order ? order : compare(left->counter, right->counter);
}

static unsigned privilege_of(const struct perf_event_attr *attr)
{
    return attr->exclude_user | attr->exclude_kernel << 1 | attr->exclude_host << 2 | attr->exclude_idle << 3;
}

static void describe_counters(struct stat_table *table, const struct stat_events *events,
                              const struct pmu_counters *counters)
{
    table->counter_count = pmu_counters_count(counters);
    table->counters = cli_allocated(calloc(table->counter_count, sizeof *table->counters));
    table->told = cli_allocated(calloc(table->counter_count, sizeof *table->told));
    for (size_t i = 0; i < table->counter_count; i++) {
        const struct pmu_counter_info *info = pmu_counters_info(counters, i);

        table->counters[i] = (struct stat_counter){
            .label = cli_allocated(strdup(info->label)),
            .unit = info->unit,
            .cgroup = events->cgroups ? events->cgroups[info->event] : NULL,
            .scale = info->scale,
            .event = info->event,
            .privilege = privilege_of(&events->items[info->event].attr.perf),
            .is_optional = info->event >= events->first_optional &&
                           info->event < events->first_optional + events->optional_count,
            .is_level = info->is_level,
            .is_renamed = events->items[info->event].flags & PMU_EVENT_NAMED,
        };
    }
}

/* A code that goes to several kinds of core may mean something else on each, so it gets no name. */
static bool can_be_named(const struct stat_events *events, size_t index)
{
    const struct pmu_event *event = &events->items[index];
    const struct pmu_device_info *info;

    if ((event->flags & (PMU_EVENT_RAW | PMU_EVENT_NAMED)) != PMU_EVENT_RAW || !event->device ||
        pmu_device_info(event->device, &info, NULL) != 0)
        return false;
    return !(info->flags & PMU_DEVICE_CORE) || index + 1 == events->count || event[1].item != event->item;
}

static void name_raw_codes(struct stat_table *table, const struct stat_events *events,
                           struct pmu_machine *machine)
{
    struct pmu_decoder *decoder = NULL;
    const struct pmu_decoding *decoding;

    for (size_t i = 0; i < table->counter_count; i++) {
        struct stat_counter *counter = &table->counters[i];

        if (can_be_named(events, counter->event) &&
            (decoder || pmu_decoder_new(machine, 0, &decoder, NULL) == 0) &&
            pmu_decode_event(decoder, &events->items[counter->event], &decoding, NULL) == 0 &&
            decoding->is_exact)
            counter->name = decoding->meanings[0]->match.name;
    }
    pmu_decoder_free(decoder);
}

static struct entry *list_entries(const struct stat_options *options, const struct stat_events *events,
                                  const struct pmu_counters *counters, size_t count)
{
    struct entry *entries = cli_allocated(calloc(count + 1, sizeof *entries));

    for (size_t i = 0; i < count; i++) {
        const struct pmu_count_part *part = pmu_counters_part(counters, i);
        bool per_core =
            options->split == STAT_BY_CPU && (events->items[part->event].flags & PMU_EVENT_PER_CORE);

        entries[i] = (struct entry){per_core ? STAT_BY_CORE : options->split, 0, NULL, part->counter, i};
        if (options->split != STAT_EVERYWHERE)
            entries[i].site = options->split == STAT_BY_THREAD ? part->tid : part->cpu;
    }
    return entries;
}

/* Looks each CPU or thread up once. */
static int place_entries(const struct stat_session *session, const struct pmu_counters *counters,
                         struct entry *entries, size_t count, struct stat_place *places)
{
    struct stat_map map = {.session = session};

    if (session->options->split != STAT_EVERYWHERE)
        qsort(entries, count, sizeof *entries, compare_sites);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && compare_sites(&entries[i - 1], &entries[i]) == 0) {
            entries[i].place = entries[i - 1].place;
            continue;
        }

        int status =
            stat_find_place(&map, entries[i].kind, pmu_counters_part(counters, entries[i].part), places);
        if (status != 0)
            return status;
        entries[i].place = places++;
    }
    return 0;
}

/* A counter has a row in each place where it has parts, or in every place if it did not open. */
static void make_rows(struct stat_table *table, const struct pmu_counters *counters,
                      const struct entry *entries, size_t count)
{
    size_t room = 0;

    for (size_t next = 0; next < count;) {
        const struct stat_place *place = entries[next].place;

        if (room < table->row_count + table->counter_count) {
            room = 2 * table->row_count + table->counter_count;
            table->rows = cli_allocated(reallocarray(table->rows, room, sizeof *table->rows));
        }
        for (size_t counter = 0; counter < table->counter_count; counter++) {
            size_t first = next;

            for (; next < count && entries[next].place->order == place->order &&
                   entries[next].counter == counter;
                 next++)
                table->parts[next] = entries[next].part;
            if (next > first || !pmu_counters_info(counters, counter)->is_open)
                table->rows[table->row_count++] =
                    (struct stat_row){.place = *place, .counter = counter, .part_count = next - first};
        }
    }
}

int stat_build_table(struct stat_table *table, const struct stat_session *session,
                     const struct stat_events *events, const struct pmu_counters *counters)
{
    size_t count = 0;

    *table = (struct stat_table){0};
    if (!counters)
        return 0;
    describe_counters(table, events, counters);
    name_raw_codes(table, events, session->machine);
    while (pmu_counters_part(counters, count))
        count++;

    struct entry *entries = list_entries(session->options, events, counters, count);
    struct stat_place *places = cli_allocated(calloc(count + 1, sizeof *places));
    int status = place_entries(session, counters, entries, count, places);
    if (status == 0) {
        table->parts = cli_allocated(calloc(count + 1, sizeof *table->parts));
        qsort(entries, count, sizeof *entries, compare_cells);
        make_rows(table, counters, entries, count);
    }
    free(places);
    free(entries);
    return status;
}

void stat_add_note(struct stat_counter *counter, const char *text)
{
    char *old = counter->note;

    if (old && strstr(old, text))
        return;
    if (asprintf(&counter->note, "%s%s%s", old ? old : "", old ? "; " : "", text) < 0)
        cli_allocated(NULL);
    counter->note_is_new = true;
    free(old);
}

/* Scripts don't expect notes, so they get none that the row itself conveys. */
static bool is_worth_noting(const struct stat_counter *counter, const struct stat_options *options,
                            const struct pmu_counter_info *info, const struct pmu_error *note)
{
    if (note->system_error == EAGAIN) /* the target was idle */
        return !options->interval && !options->json && !options->separator;
    return !(options->separator && info->is_open && note->status == PMU_ERR_PERMISSION &&
             !counter->is_renamed);
}

static void update_note(struct stat_table *table, const struct stat_options *options,
                        const struct pmu_counters *counters, size_t index)
{
    struct stat_counter *counter = &table->counters[index];
    char **told = &table->told[index];
    struct pmu_error note;
    char text[sizeof note.message + sizeof note.hint + 2];

    if (counter->note) {
        free(*told);
        *told = counter->note;
    }
    counter->note = NULL;
    counter->note_is_new = false;
    if (!pmu_counters_explain(counters, index, &note) ||
        !is_worth_noting(counter, options, pmu_counters_info(counters, index), &note))
        return;
    stpcpy(stpcpy(stpcpy(text, note.message), note.hint[0] ? "; " : ""), note.hint);
    counter->note = cli_allocated(strdup(text));
    counter->note_is_new = !*told || strcmp(*told, text) != 0;
}

void stat_fill_table(struct stat_table *table, const struct stat_options *options,
                     const struct pmu_counters *counters)
{
    const size_t *parts = table->parts;

    for (size_t i = 0; i < table->row_count; i++) {
        struct stat_row *row = &table->rows[i];

        pmu_counters_sum(counters, row->counter, parts, row->part_count, &row->count);
        parts += row->part_count;
        if (options->no_scale)
            row->count.value = row->count.raw;
        row->value = (double)row->count.value;
    }
    for (size_t i = 0; i < table->counter_count; i++)
        update_note(table, options, counters, i);
}

void stat_free_table(struct stat_table *table)
{
    for (size_t i = 0; i < table->counter_count; i++) {
        free(table->counters[i].label);
        free(table->counters[i].note);
        free(table->told ? table->told[i] : NULL);
    }
    free(table->told);
    free(table->counters);
    free(table->rows);
    free(table->parts);
    *table = (struct stat_table){0};
}
