#include "base/nearest.h"

#include "base/distance.h"

enum {
    EDIT_COST = 2,
    PREFIX_COST = 3, /* "l2_rqsts" is nearer to "l2_rqsts.miss" than to a name two edits away */
    PART_COST = 5,
    FAR_COST = 100,
    SHORTEST_PART = 3,
    MOST_ASKED = 4,
};

/* Tools disagree on punctuation: EVENT.UMASK, EVENT:UMASK, EVENT_UMASK. Returns 0 for too long a name. */
static size_t squeeze(struct pk_span name, char *letters)
{
    size_t length = 0;
    for (size_t i = 0; i < name.length; i++) {
        char c = name.text[i];
        if (c == '.' || c == '_' || c == '-' || c == ':' || c == ' ')
            continue;
        if (length == PK_MAX_COMPARED)
            return 0;
        letters[length++] = pk_lower(c);
    }
    letters[length] = '\0';
    return length;
}

void pk_nearest_start(struct pk_nearest *nearest, struct pk_span typed)
{
    nearest->count = 0;
    nearest->length = squeeze(typed, nearest->typed);
    nearest->most_edits = nearest->length < 3 ? 0 : nearest->length < 6 ? 1 : nearest->length < 12 ? 2 : 3;
}

static unsigned cost_of(const struct pk_nearest *nearest, const char *letters, size_t length)
{
    unsigned edits = pk_edit_distance(nearest->typed, nearest->length, letters, length, nearest->most_edits);
    unsigned cost = edits <= nearest->most_edits ? edits * EDIT_COST : FAR_COST;
    const char *part = nearest->length >= SHORTEST_PART ? strstr(letters, nearest->typed) : NULL;
    unsigned part_cost = !part ? FAR_COST : part == letters ? PREFIX_COST : PART_COST;
    return part_cost < cost ? part_cost : cost;
}

static bool is_nearer(const struct pk_near_name *one, const struct pk_near_name *other)
{
    return one->cost != other->cost ? one->cost < other->cost : one->length < other->length;
}

void pk_nearest_offer(struct pk_nearest *nearest, const char *name)
{
    char letters[PK_MAX_COMPARED + 1];
    struct pk_near_name offered = {name, FAR_COST, squeeze(pk_span_of(name), letters)};
    if (nearest->length && offered.length)
        offered.cost = cost_of(nearest, letters, offered.length);
    if (offered.cost == FAR_COST)
        return;
    size_t place = 0;
    for (; place < nearest->count && !is_nearer(&offered, &nearest->items[place]); place++)
        if (pk_compare_names(nearest->items[place].name, name) == 0)
            return;
    if (place == PK_MAX_NEAREST)
        return;
    nearest->count += nearest->count < PK_MAX_NEAREST;
    memmove(&nearest->items[place + 1], &nearest->items[place],
            (nearest->count - 1 - place) * sizeof offered);
    nearest->items[place] = offered;
    /* A name much farther than the best is noise. */
    while (nearest->items[nearest->count - 1].cost > nearest->items[0].cost + 1)
        nearest->count--;
}

void pk_nearest_ask(const struct pk_nearest *nearest, struct pk_text *text)
{
    size_t count = nearest->count < MOST_ASKED ? nearest->count : MOST_ASKED;
    for (size_t i = 0; i < count; i++)
        pk_text_printf(text, "%s%s%s",
                       i == 0          ? "did you mean "
                       : i + 1 < count ? ", "
                                       : " or ",
                       nearest->items[i].name, i + 1 == count ? "?" : "");
}
