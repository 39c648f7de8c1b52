#include "base/index.h"
#include "event/codebook.h"
#include "event/match.h"
#include "event/syntax.h"

#include <stdlib.h>

/* How many near events are offered: for one machine, and for each CPU of all. */
enum {
    NEAR_COUNT = 5,
    NEAR_COUNT_EACH_CPU = 1
};

enum {
    RANKS_PER_DISTANCE = 4
};

struct ranked {
    struct pmu_meaning meaning;
    unsigned rank; /* lower is better */
    size_t order;
};

/* A machine that is asked, and what has been learnt of it. */
struct target {
    struct pk_model model;
    struct pmu_events *events;
    PK_VECTOR(struct pk_codebook) books;
};

struct pmu_decoder {
    struct target *targets; /* the caller's machine, then the models */
    size_t target_count;

    /* The last question and answer. */
    bool is_bare_number;
    struct pmu_decoding decoding;
    PK_VECTOR(struct ranked) found;
    size_t found_so_far;
    struct pk_arena arena;
};

static int start_decoder(struct pmu_decoder *decoder, struct pmu_machine *machine, unsigned flags,
                         struct pmu_error *error)
{
    const struct pk_model *models = NULL;
    size_t model_count = 0;
    if (flags & PMU_SEARCH_ALL_CPUS)
        PK_TRY(pk_machine_models(machine, &models, &model_count, error));
    if (!(decoder->targets = calloc(model_count + 1, sizeof *decoder->targets)))
        return pk_fail_memory(error);
    decoder->target_count = model_count + 1;
    decoder->targets[0].model.machine = machine;
    for (size_t i = 0; i < model_count; i++)
        decoder->targets[i + 1].model = models[i];
    return 0;
}

int pmu_decoder_new(struct pmu_machine *machine, unsigned flags, struct pmu_decoder **decoder,
                    struct pmu_error *error)
{
    if (!(*decoder = calloc(1, sizeof **decoder)))
        return pk_fail_memory(error);
    int status = start_decoder(*decoder, machine, flags, error);
    if (status != 0) {
        pmu_decoder_free(*decoder);
        *decoder = NULL;
    }
    return status;
}

void pmu_decoder_free(struct pmu_decoder *decoder)
{
    if (!decoder)
        return;
    for (size_t i = 0; i < decoder->target_count; i++) {
        struct target *target = &decoder->targets[i];
        for (size_t book = 0; book < target->books.count; book++)
            pk_codebook_close(&target->books.items[book]);
        free(target->books.items);
        pmu_events_free(target->events);
    }
    pk_arena_free(&decoder->arena);
    free(decoder->found.items);
    free(decoder->targets);
    free(decoder);
}

static int find_book(struct target *target, struct pmu_device *device, const struct pk_codebook **book,
                     struct pmu_error *error)
{
    for (size_t i = 0; i < target->books.count; i++) {
        *book = &target->books.items[i];
        if ((*book)->device == device)
            return 0;
    }
    if (!pk_reserve(&target->books, 1))
        return pk_fail_memory(error);
    struct pk_codebook *fresh = &target->books.items[target->books.count];
    int status = pk_codebook_open(fresh, device, error);
    if (status == 0)
        target->books.count++;
    else
        pk_codebook_close(fresh);
    *book = fresh;
    return status;
}

/* Among equals, a table's name comes before the kernel's, and a deprecated one last. */
static unsigned rank_of(const struct pmu_entry *entry, const struct pk_fields *difference)
{
    bool is_deprecated = pmu_entry_flags(entry) & PMU_ENTRY_DEPRECATED;
    return difference->distance * RANKS_PER_DISTANCE + is_deprecated * 2U +
           (pmu_entry_layer(entry) == PMU_LAYER_KERNEL);
}

static int compare_ranks(const void *left_item, const void *right_item)
{
    const struct ranked *left = left_item, *right = right_item;
    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    return left->order < right->order ? -1 : 1;
}

/* Whether a near entry ranks among the best `limit` so far, which are in order from `first` on. */
static bool make_room(struct pmu_decoder *decoder, size_t first, size_t limit, unsigned rank)
{
    if (decoder->found.count - first < limit)
        return true;
    if (rank >= decoder->found.items[decoder->found.count - 1].rank)
        return false;
    decoder->found.count--;
    return true;
}

static int add_meaning(struct pmu_decoder *decoder, struct ranked ranked, const struct pk_fields *difference,
                       struct pmu_error *error)
{
    if (difference->count) {
        char buffer[PK_MAX_FIELDS_TEXT];
        struct pk_text text = pk_text_start(buffer, sizeof buffer);
        pk_fields_format(difference, &text);
        if (!(ranked.meaning.differs = pk_arena_strdup(&decoder->arena, buffer)))
            return pk_fail_memory(error);
    }
    PK_TRY(pk_match_name_pmu(&ranked.meaning.match, &decoder->arena, error));
    return pk_push(&decoder->found, ranked) ? 0 : pk_fail_memory(error);
}

/* Sorts, and drops those that differ by a whole field more than the best. */
static void sort_from(struct pmu_decoder *decoder, size_t first)
{
    if (first == decoder->found.count)
        return;
    struct ranked *found = decoder->found.items;
    pk_sort(found + first, decoder->found.count - first, sizeof *found, compare_ranks);
    while (found[decoder->found.count - 1].rank - found[first].rank >= PK_FIELD_DISTANCE * RANKS_PER_DISTANCE)
        decoder->found.count--;
}

/* Adds to the meanings on one machine, which start at `*first`. The first exact one drops all near ones. */
static int add_meanings(struct pmu_decoder *decoder, struct target *target, const struct pmu_event *event,
                        size_t *first, struct pmu_error *error)
{
    const struct pk_codebook *book;
    struct pk_code code;
    struct pk_fields difference;
    if (!event->device)
        return pk_fail(error, PMU_ERR_NO_PMU, "this machine has no core PMU, and no catalog knows its CPU");
    PK_TRY(find_book(target, event->device, &book, error));
    PK_TRY(pk_code_of(book, event, &decoder->arena, &code, error));
    if (!target->model.cpu)
        decoder->decoding.control_bits |= code.control_bits;
    size_t cursor = 0, near_count = target->model.cpu ? NEAR_COUNT_EACH_CPU : NEAR_COUNT;
    for (const struct pmu_entry *entry; (entry = pk_codebook_next(book, &code, &cursor, &difference));) {
        unsigned rank = rank_of(entry, &difference);
        if (difference.count && (decoder->decoding.is_exact || !make_room(decoder, *first, near_count, rank)))
            continue;
        if (!difference.count && !decoder->decoding.is_exact) {
            decoder->decoding.is_exact = true;
            decoder->found.count = *first = 0;
        }
        struct pmu_meaning meaning = {pk_match_of(target->model.machine, entry, event->device),
                                      .control_bits = code.control_bits};
        meaning.match.cpu = target->model.cpu;
        PK_TRY(add_meaning(decoder, (struct ranked){meaning, rank, decoder->found_so_far++}, &difference,
                           error));
        if (difference.count)
            sort_from(decoder, *first);
    }
    sort_from(decoder, *first);
    return 0;
}

/* Whether the event is on a further box of the uncore unit that `previous` is on. */
static bool is_same_unit(const struct pmu_event *previous, const struct pmu_event *event)
{
    if (!previous || !previous->device || !event->device || pk_device_is_core(event->device))
        return false;
    const char *left = pmu_device_name(previous->device), *right = pmu_device_name(event->device);
    for (;; left++, right++) {
        left += strspn(left, "0123456789");
        right += strspn(right, "0123456789");
        if (*left != *right || !*left)
            return *left == *right;
    }
}

/* The kernel gives rNNN to the PMU of the raw type. Without one, or in a bare number, it could be any core's.
 */
static bool is_for_any_core(const struct pmu_decoder *decoder, const struct target *target,
                            const struct pmu_event *event)
{
    uint64_t code;
    struct pk_span name = {event->spec, strcspn(event->spec, ":/")};
    if (!(event->flags & PMU_EVENT_RAW) || !event->device || !pk_is_raw_code(name, &code))
        return false;
    return decoder->is_bare_number || target->model.cpu || event->device->info.type != PERF_TYPE_RAW;
}

static int add_meanings_on_cores(struct pmu_decoder *decoder, struct target *target, struct pmu_event event,
                                 size_t *first, struct pmu_error *error)
{
    const struct pmu_machine *machine = target->model.machine;
    for (size_t i = 0; i < machine->core_count; i++) {
        event.device = machine->devices.items[i];
        PK_TRY(add_meanings(decoder, target, &event, first, error));
    }
    return 0;
}

static int decode_on(struct pmu_decoder *decoder, struct target *target, const char *spec,
                     struct pmu_error *error)
{
    if (!target->events)
        PK_TRY(pmu_events_new(target->model.machine, &target->events, error));
    pmu_events_clear(target->events);
    PK_TRY(pmu_events_add(target->events, spec, error));
    const struct pmu_event *previous = NULL, *event;
    size_t first = decoder->found.count;
    for (size_t i = 0; (event = pmu_events_get(target->events, i)); i++) {
        if (event->flags & PMU_EVENT_IMPLIED)
            continue;
        if (previous && event->item != previous->item)
            return pk_fail(error, PMU_ERR_SYNTAX, "decode one event at a time, not a list or a group");
        if (is_for_any_core(decoder, target, event))
            PK_TRY(add_meanings_on_cores(decoder, target, *event, &first, error));
        else if (!is_same_unit(previous, event))
            PK_TRY(add_meanings(decoder, target, event, &first, error));
        previous = event;
    }
    return 0;
}

static int decode_on_all(struct pmu_decoder *decoder, const char *spec, struct pmu_error *error)
{
    /* The core PMU has another name on hybrid CPUs and beyond x86. */
    char *hybrid_spec = NULL;
    if (pk_starts_with(spec, "cpu/")) {
        if (!(hybrid_spec = pk_arena_new(&decoder->arena, char, strlen(spec) + 2)))
            return pk_fail_memory(error);
        stpcpy(stpcpy(hybrid_spec, "cpu*"), spec + strlen("cpu"));
    }
    bool is_understood = false;
    for (size_t i = 1; i < decoder->target_count; i++) {
        int status = decode_on(decoder, &decoder->targets[i], hybrid_spec ? hybrid_spec : spec, NULL);
        if (status == PMU_ERR_MEMORY)
            return pk_fail_memory(error);
        is_understood |= status == 0;
    }
    /* The caller's own machine words the error. */
    return is_understood ? 0 : decode_on(decoder, decoder->targets, spec, error);
}

static void start_answer(struct pmu_decoder *decoder)
{
    decoder->decoding = (struct pmu_decoding){0};
    decoder->found.count = 0;
    pk_arena_reset(&decoder->arena);
}

/* Returns false when memory runs out. */
static bool mark_repeat(struct ranked *found, size_t item, struct pk_index *names)
{
    const char *name = found[item].meaning.match.name;
    uint32_t hash = pk_hash_name(pk_span_of(name));
    PK_FOR_EACH_MATCH(other, names, hash)
        found[item].meaning.is_repeat |= pk_compare_names(name, found[other].meaning.match.name) == 0;
    return found[item].meaning.is_repeat || pk_index_add(names, hash, item);
}

static int finish_answer(struct pmu_decoder *decoder, const struct pmu_decoding **decoding,
                         struct pmu_error *error)
{
    const struct pmu_meaning **meanings =
        pk_arena_new(&decoder->arena, const struct pmu_meaning *, decoder->found.count + 1);
    struct pk_index names = {0};
    bool has_memory = meanings;
    for (size_t i = 0; has_memory && i < decoder->found.count; i++) {
        meanings[i] = &decoder->found.items[i].meaning;
        decoder->decoding.control_bits |= meanings[i]->control_bits;
        has_memory = mark_repeat(decoder->found.items, i, &names);
    }
    pk_index_free(&names);
    decoder->decoding.meanings = meanings;
    decoder->decoding.count = decoder->found.count;
    *decoding = &decoder->decoding;
    return has_memory ? 0 : pk_fail_memory(error);
}

/* The digits of a number as logs and manuals write it: "1d3", "0x1D3" or "01D3H". Empty for other text. */
static struct pk_span hex_digits(const char *spec)
{
    struct pk_span text = pk_span_trim(pk_span_of(spec));
    size_t prefix = text.length > 2 && text.text[0] == '0' && pk_lower(text.text[1]) == 'x' ? 2 : 0;
    size_t digits = strspn(text.text + prefix, "0123456789abcdefABCDEF"), end = prefix + digits;
    bool has_suffix = end + 1 == text.length && !prefix && pk_lower(text.text[end]) == 'h';
    return (struct pk_span){text.text + prefix, end == text.length || has_suffix ? digits : 0};
}

int pmu_decode(struct pmu_decoder *decoder, const char *spec, const struct pmu_decoding **decoding,
               struct pmu_error *error)
{
    char raw[sizeof "r0xffffffffffffffff"];
    struct pk_span digits = hex_digits(spec);
    start_answer(decoder);
    decoder->is_bare_number = digits.length;
    if (digits.length) {
        uint64_t code;
        if (pk_parse_number(digits, 16, &code) != 0)
            return pk_fail(error, PMU_ERR_RANGE, "a code has at most 64 bits");
        struct pk_text text = pk_text_start(raw, sizeof raw);
        pk_text_printf(&text, "r0x%llx", (unsigned long long)code);
        spec = raw;
    }
    int status = decoder->target_count > 1 ? decode_on_all(decoder, spec, error)
                                           : decode_on(decoder, decoder->targets, spec, error);
    if (status != 0 && digits.length)
        pk_error_place(error, 0, 0);
    return status != 0 ? status : finish_answer(decoder, decoding, error);
}

int pmu_decode_event(struct pmu_decoder *decoder, const struct pmu_event *event,
                     const struct pmu_decoding **decoding, struct pmu_error *error)
{
    size_t first = 0;
    start_answer(decoder);
    PK_TRY(add_meanings(decoder, decoder->targets, event, &first, error));
    return finish_answer(decoder, decoding, error);
}
