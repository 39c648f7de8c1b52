#include "import/keys.h"

#include "base/distance.h"

#define KEY_NAME(id, name) name,
static const char *const names[PK_KEY_COUNT] = {PK_KEYS(KEY_NAME)};

enum pk_json_key pk_key_find(struct pk_span name)
{
    int key = 0;
    while (key < PK_KEY_COUNT && !pk_span_is(name, names[key]))
        key++;
    return (enum pk_json_key)key;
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
