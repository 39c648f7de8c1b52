/* Address spaces, against an array of pages for each edition. */
#include "mem/space.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    PAGES = 200,
    STEPS = 600
};

static void every_edition_keeps_its_mappings(void **state)
{
    (void)state;
    static struct pk_mapping mappings[STEPS];
    static const struct pk_mapping *expected[STEPS][PAGES];
    struct pk_space *editions[STEPS] = {NULL};
    struct pk_arena arena = {0};
    struct pk_space_editor editor = {.arena = &arena};
    unsigned seed = 1;
    size_t last = 0;
    for (size_t step = 0; step < STEPS; step++) {
        if (step && rand_r(&seed) % 3) {
            size_t parent = rand_r(&seed) % 8 ? last : (size_t)rand_r(&seed) % (last + 1);
            editions[++last] = editions[parent];
            memcpy(expected[last], expected[parent], sizeof expected[last]);
            editor.edition++;
        }
        uint64_t start = (uint64_t)rand_r(&seed) % (PAGES - 40);
        mappings[step] =
            (struct pk_mapping){.start = start, .end = start + 1 + rand_r(&seed) % (step % 9 ? 4 : 40)};
        editions[last] = pk_space_map(&editor, editions[last], &mappings[step]);
        for (uint64_t page = start; page < mappings[step].end; page++)
            expected[last][page] = &mappings[step];
    }
    for (size_t edition = 0; edition <= last; edition++) {
        for (uint64_t page = 0; page < PAGES; page++) {
            const struct pk_space *range = pk_space_find(editions[edition], page);
            assert_ptr_equal(range ? range->mapping : NULL, expected[edition][page]);
        }
    }
    pk_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_edition_keeps_its_mappings)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
