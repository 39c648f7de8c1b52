/* Each allocation fails in turn. A call must then say so or give its usual result, and must leak nothing. */
#include "../fixture.h"
#include "failing_heap.h"
#include "tour.h"

#include <string.h>

static struct tour_log expected, found;

static void a_machine_survives_any_failure(void **state)
{
    (void)state;
    tour_prepare();
    struct pmu_error error;
    assert_int_equal(tour_run(fixture_machine(NULL, "c"), 0, &expected, &error), 0);
    for (unsigned stop = 0; stop < TOUR_STOPS; stop++) {
        long spared = 0;
        for (bool failed = true; failed; spared++) {
            struct pmu_machine *machine = NULL;
            heap_fail_after(spared);
            int status = tour_open(&machine, &error);
            if (status == 0)
                status = tour_visit(machine, stop, &found, &error);
            failed = heap_has_failed();
            if (status != 0)
                assert_out_of_memory(status, &error);
            if (status != 0 && machine)
                assert_int_equal(tour_visit(machine, stop, &found, &error), 0);
            if (machine)
                assert_string_equal(found.stops[stop], expected.stops[stop]);
            pmu_machine_close(machine);
        }
        assert_true(spared > 5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(a_machine_survives_any_failure)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
