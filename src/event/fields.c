#include "event/fields.h"

#include "base/memory.h"

#include <inttypes.h>

/* Adding a qualifier keeps an event's meaning best, and another unit mask changes it most. */
enum {
    ADDED_COST = PK_FIELD_DISTANCE,
    CHANGED_COST = 150,
    UNIT_MASK_COST = 200,
    UNNAMED_COST = 400
};

static int bit_count(uint64_t bits)
{
    return __builtin_popcountll(bits);
}

static uint64_t gather_bits(uint64_t word, uint64_t mask)
{
    uint64_t value = 0;
    for (uint64_t bit = 1; mask; mask &= mask - 1, bit <<= 1)
        if (word & mask & -mask)
            value |= bit;
    return value;
}

int pk_layout_of(struct pmu_device *device, struct pk_layout *layout, struct pmu_error *error)
{
    PK_TRY(pmu_device_formats(device, &layout->formats, &layout->count, error));
    layout->selector = UINT64_MAX;
    for (size_t i = 0; i < layout->count; i++) {
        const struct pmu_format *format = &layout->formats[i];
        if (format->word == 0 && (format->mask & 1) && bit_count(format->mask) < bit_count(layout->selector))
            layout->selector = format->mask;
    }
    return 0;
}

void pk_event_words(const struct pmu_event *event, uint64_t words[static PMU_CONFIG_WORDS])
{
    for (unsigned word = 0; word < PMU_CONFIG_WORDS; word++)
        words[word] = pmu_attr_config(&event->attr, word);
}

static const struct pmu_term *find_term(const struct pmu_term *terms, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(terms[i].name, name) == 0)
            return &terms[i];
    return NULL;
}

uint64_t pk_term_value(const struct pmu_term *terms, size_t count, const char *name)
{
    const struct pmu_term *term = find_term(terms, count, name);
    return term ? term->value : 0;
}

static void add_field(struct pk_fields *fields, struct pk_field field, uint64_t old_value)
{
    fields->items[fields->count++] = field;
    fields->distance += (old_value ? CHANGED_COST : ADDED_COST) +
                        (unsigned)bit_count(old_value ^ field.value) +
                        (strcmp(field.name, "umask") == 0 ? UNIT_MASK_COST : 0);
}

/*
 * Fields overlap: Intel has three in config1, and POWER's `event` spans all its others. The best one for the
 * lowest of `bits` keeps off a selector that stays, is the entry's own, covers the most, and is narrowest.
 */
static const struct pmu_format *best_format(const struct pk_layout *layout, const struct pmu_term *own,
                                            size_t own_count, unsigned word, uint64_t bits)
{
    const struct pmu_format *best = NULL;
    int best_rank = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const struct pmu_format *format = &layout->formats[i];
        if (format->word != word || !(format->mask & bits & -bits))
            continue;
        bool disturbs = word == 0 && (format->mask & layout->selector) && !(bits & layout->selector);
        bool is_own = find_term(own, own_count, format->name);
        int rank = (!disturbs << 15) + (is_own << 14) + (bit_count(format->mask & bits) << 7) + 64 -
                   bit_count(format->mask);
        if (rank > best_rank) {
            best = format;
            best_rank = rank;
        }
    }
    return best;
}

void pk_fields_between_words(const struct pk_layout *layout, const struct pmu_entry *entry,
                             const uint64_t *from, const uint64_t *to, struct pk_fields *fields)
{
    static const char *const word_names[PMU_CONFIG_WORDS] = {"config", "config1", "config2", "config3",
                                                             "config4"};
    struct pmu_term own[PK_MAX_TERMS];
    size_t own_count = pk_entry_terms(entry, own);
    fields->count = fields->distance = 0;
    for (unsigned word = 0; word < PMU_CONFIG_WORDS; word++) {
        size_t first = fields->count;
        uint64_t bits = from[word] ^ to[word];
        const struct pmu_format *format;
        while (bits && fields->count < PK_MAX_TERMS &&
               (format = best_format(layout, own, own_count, word, bits))) {
            struct pk_field field = {format->name, gather_bits(to[word], format->mask),
                                     bit_count(format->mask) == 1};
            add_field(fields, field, gather_bits(from[word], format->mask));
            bits &= ~format->mask;
        }
        if (bits) { /* no field has them, so only the whole word can say it */
            fields->count = first;
            add_field(fields, (struct pk_field){word_names[word], to[word], false}, from[word]);
            fields->distance += UNNAMED_COST;
        }
    }
}

void pk_fields_between_terms(const struct pmu_entry *entry, const struct pmu_term *to, size_t count,
                             struct pk_fields *fields)
{
    struct pmu_term from[PK_MAX_TERMS];
    size_t from_count = pk_entry_terms(entry, from);
    fields->count = fields->distance = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t old_value = pk_term_value(from, from_count, to[i].name);
        if (old_value != to[i].value && strcmp(to[i].name, "period") != 0)
            add_field(fields, (struct pk_field){to[i].name, to[i].value, false}, old_value);
    }
    for (size_t i = 0; i < from_count; i++)
        if (from[i].value && !find_term(to, count, from[i].name) && strcmp(from[i].name, "period") != 0)
            add_field(fields, (struct pk_field){from[i].name, 0, false}, from[i].value);
}

/* Codes and masks read best in hex, and quantities in decimal. */
static bool is_quantity(const char *name)
{
    static const char *const quantities[] = {"cmask", "ldlat", "thresh", "threshold", "min_latency"};
    for (size_t i = 0; i < PK_COUNT(quantities); i++)
        if (strcmp(name, quantities[i]) == 0)
            return true;
    return false;
}

void pk_fields_format(const struct pk_fields *fields, struct pk_text *text)
{
    for (size_t i = 0; i < fields->count; i++) {
        const struct pk_field *field = &fields->items[i];
        pk_text_printf(text, field->is_flag || is_quantity(field->name) ? "%s%s=%" PRIu64 : "%s%s=%#" PRIx64,
                       i ? "," : "", field->name, field->value);
    }
}
