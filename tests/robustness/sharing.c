/* One machine, while other threads use it and while its catalog changes. */
#include "../fixture.h"
#include "tour.h"

#include <pthread.h>
#include <stdio.h>

enum {
    THREADS = 8,
    ROUNDS = 20
};

static struct tour_log expected;

static struct visitor {
    pthread_t thread;
    pthread_barrier_t *start;
    struct pmu_machine *machine;
    unsigned first;
    int status;
    struct tour_log log;
} visitors[THREADS];

static void *visit(void *context)
{
    struct visitor *visitor = context;
    struct pmu_error error;
    pthread_barrier_wait(visitor->start);
    visitor->status = tour_run(visitor->machine, visitor->first, &visitor->log, &error);
    return NULL;
}

static void prepare(void)
{
    struct pmu_error error;
    tour_prepare();
    assert_int_equal(tour_run(fixture_machine(NULL, "c"), 0, &expected, &error), 0);
}

static void eight_threads_load_and_use_one_machine(void **state)
{
    (void)state;
    prepare();
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, THREADS);
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct pmu_machine *machine;
        assert_int_equal(tour_open(&machine, NULL), 0);
        for (unsigned i = 0; i < THREADS; i++) {
            /* In odd rounds all race for the same part, and in even ones for different parts. */
            unsigned first = round % 2 ? round / 2 : i;
            visitors[i] = (struct visitor){.start = &start, .machine = machine, .first = first};
            assert_int_equal(pthread_create(&visitors[i].thread, NULL, visit, &visitors[i]), 0);
        }
        for (unsigned i = 0; i < THREADS; i++)
            pthread_join(visitors[i].thread, NULL);
        for (unsigned i = 0; i < THREADS; i++) {
            assert_int_equal(visitors[i].status, 0);
            assert_same_tour(&expected, &visitors[i].log);
        }
        pmu_machine_close(machine);
    }
    pthread_barrier_destroy(&start);
}

static uint64_t config_of(struct pmu_machine *machine, const char *name)
{
    union pmu_attr attr;
    assert_int_equal(pmu_encode(machine, name, &attr, NULL), 0);
    return attr.perf.config;
}

static void a_replaced_catalog_stays_with_those_who_have_it_open(void **state)
{
    (void)state;
    prepare();
    struct pmu_machine *before = fixture_machine(NULL, "c");
    assert_int_equal(config_of(before, "l2_rqsts.hit"), 0xc024);
    fixture_catalog("next", "cpu x86 server GenuineIntel-6-55\nevent - l2_rqsts.hit event=1\n");
    assert_int_equal(rename("next", "c"), 0);

    assert_int_equal(config_of(fixture_machine(NULL, "c"), "l2_rqsts.hit"), 1);
    struct pmu_error error;
    assert_int_equal(tour_run(before, 0, &visitors[0].log, &error), 0);
    assert_same_tour(&expected, &visitors[0].log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(eight_threads_load_and_use_one_machine),
                                       FIXTURE_TEST(a_replaced_catalog_stays_with_those_who_have_it_open)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
