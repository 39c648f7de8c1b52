#include "event/codebook.h"

#include "catalog/terms.h"

#include <stdlib.h>

struct filling {
    struct pk_codebook *book;
    struct pmu_error *error;
};

static uint64_t selector_of_terms(const struct pmu_term *terms, size_t count)
{
    return pk_term_value(terms, count, "event") | pk_term_value(terms, count, "eventid") |
           pk_term_value(terms, count, "config");
}

static int add_entry(const struct pmu_entry *entry, struct pmu_device *device, void *context)
{
    const struct filling *filling = context;
    struct pk_codebook *book = filling->book;
    struct pmu_event event;
    int status = pmu_entry_encode(entry, device, &event, NULL);
    if (status != 0) /* an event that has no encoding here has no code either */
        return status == PMU_ERR_MEMORY ? pk_fail_memory(filling->error) : 0;
    uint64_t selector = pmu_attr_config(&event.attr, 0) & book->layout.selector;
    if (event.flags & PMU_EVENT_NO_LAYOUT) {
        struct pmu_term terms[PK_MAX_TERMS];
        selector = selector_of_terms(terms, pk_entry_terms(entry, terms));
    }
    return pk_push(&book->selectors, selector) && pk_push(&book->entries, *entry)
               ? 0
               : pk_fail_memory(filling->error);
}

int pk_codebook_open(struct pk_codebook *book, struct pmu_device *device, struct pmu_error *error)
{
    *book = (struct pk_codebook){.device = device};
    PK_TRY(pk_layout_of(device, &book->layout, error));
    return pmu_device_each_event(device, add_entry, &(struct filling){book, error}, error);
}

void pk_codebook_close(struct pk_codebook *book)
{
    free(book->selectors.items);
    free(book->entries.items);
}

static void take_control_bits(const struct pk_codebook *book, struct pk_code *code)
{
    static const struct {
        const char *fact;
        enum pmu_control_bit bit;
    } controls[] = {
        {"register/user", PMU_CONTROL_USER},           {"register/kernel", PMU_CONTROL_KERNEL},
        {"register/interrupt", PMU_CONTROL_INTERRUPT}, {"register/enable", PMU_CONTROL_ENABLE},
        {"register/guest", PMU_CONTROL_GUEST},         {"register/host", PMU_CONTROL_HOST},
    };
    uint64_t spare = code->words[0], position;
    for (size_t i = 0; i < book->layout.count; i++)
        if (book->layout.formats[i].word == 0)
            spare &= ~book->layout.formats[i].mask;
    for (size_t i = 0; spare && i < PK_COUNT(controls); i++) {
        const char *fact = pmu_device_fact(book->device, controls[i].fact);
        if (fact && pk_parse_number(pk_span_of(fact), 10, &position) == 0 && position < 64 &&
            (spare >> position & 1)) {
            code->words[0] &= ~((uint64_t)1 << position);
            code->control_bits |= controls[i].bit;
        }
    }
}

int pk_code_of(const struct pk_codebook *book, const struct pmu_event *event, struct pk_arena *arena,
               struct pk_code *code, struct pmu_error *error)
{
    *code = (struct pk_code){.event = event};
    if (event->flags & PMU_EVENT_NO_LAYOUT) {
        PK_TRY(pk_parse_terms(event->terms, arena, code->terms, &code->term_count, error));
        code->selector = selector_of_terms(code->terms, code->term_count);
        return 0;
    }
    pk_event_words(event, code->words);
    if (!(event->flags & PMU_EVENT_LEGACY))
        take_control_bits(book, code);
    code->selector = code->words[0] & book->layout.selector;
    return 0;
}

/* Returns false for an entry that is no relative of the code. */
static bool compare(const struct pk_codebook *book, const struct pmu_entry *entry, const struct pk_code *code,
                    struct pk_fields *difference)
{
    if (code->event->flags & PMU_EVENT_NO_LAYOUT) {
        pk_fields_between_terms(entry, code->terms, code->term_count, difference);
        return true;
    }
    struct pmu_event event;
    uint64_t words[PMU_CONFIG_WORDS];
    if (pmu_entry_encode(entry, book->device, &event, NULL) != 0 ||
        ((event.flags ^ code->event->flags) & PMU_EVENT_LEGACY))
        return false;
    pk_event_words(&event, words);
    pk_fields_between_words(&book->layout, entry, words, code->words, difference);
    /* A legacy code has no fields to be near in. */
    return !(event.flags & PMU_EVENT_LEGACY) ||
           (event.attr.perf.type == code->event->attr.perf.type && !difference->count);
}

const struct pmu_entry *pk_codebook_next(const struct pk_codebook *book, const struct pk_code *code,
                                         size_t *cursor, struct pk_fields *difference)
{
    for (size_t i = *cursor; i < book->entries.count; i++) {
        if (book->selectors.items[i] == code->selector &&
            compare(book, &book->entries.items[i], code, difference)) {
            *cursor = i + 1;
            return &book->entries.items[i];
        }
    }
    return NULL;
}
