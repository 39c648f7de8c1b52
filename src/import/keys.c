#include "import/keys.h"

#include "base/distance.h"
#include "base/text.h"

#include <stdlib.h>

#define KEY_NAME(id, name) name,
static const char *const names[PK_KEY_COUNT] = {PK_KEYS(KEY_NAME)};

static int compare_key(const void *name, const void *known)
{
    return pk_compare_names(name, *(const char *const *)known);
}

enum pk_json_key pk_key_find(const char *name)
{
    const char *const *found = bsearch(name, names, PK_KEY_COUNT, sizeof *names, compare_key);
    return found ? (enum pk_json_key)(found - names) : PK_KEY_COUNT;
}

enum pk_json_key pk_key_nearest(const char *name)
{
    size_t length = strlen(name);
    unsigned allowed = length < 4 ? 0 : length < 8 ? 1 : length < 14 ? 2 : 3;
    enum pk_json_key nearest = PK_KEY_COUNT;
    for (int key = 0; key < PK_KEY_COUNT; key++) {
        unsigned distance = pk_edit_distance(name, length, names[key], strlen(names[key]), allowed);
        if (distance < allowed || (distance == allowed && nearest == PK_KEY_COUNT)) {
            nearest = (enum pk_json_key)key;
            allowed = distance;
        }
    }
    return nearest;
}

const char *pk_key_name(enum pk_json_key key)
{
    return names[key];
}
