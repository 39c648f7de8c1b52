/* The counter API on this machine's kernel, with software events. */
#include "../fixture.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Sanitizers and first calls fault a few pages of their own. */
#define assert_faults(count, expected)                                     \
    do {                                                                   \
        assert_int_equal((count).state, PMU_COUNTED);                      \
        assert_in_range((count).value, (expected), (expected)*5 / 4 + 40); \
    } while (0)

static void fault(size_t pages)
{
    size_t page = (size_t)getpagesize();
    volatile char *memory =
        mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        memory[i * page] = 1;
    munmap((void *)memory, pages * page);
}

static struct pmu_counters *open_or_skip(const char *spec, const struct pmu_counters_options *options)
{
    struct pmu_counters *counters;
    struct pmu_error error;
    int status = pmu_counters_open(NULL, spec, options, &counters, &error);

    if (status == PMU_ERR_PERMISSION || (status && error.system_error == ENOSYS))
        skip();
    if (status != 0)
        fail_msg("%s", error.message);
    return counters;
}

static struct pmu_count read_first(struct pmu_counters *counters)
{
    struct pmu_count counts[4];

    assert_int_equal(pmu_counters_read(counters, counts, 4, NULL), 0);
    return counts[0];
}

static void starts_stops_and_resets(void **state)
{
    static const char *const specs[] = {"faults", "faults,task-clock", "{faults,task-clock}",
                                        "faults,duration_time"};

    (void)state;
    for (size_t i = 0; i < sizeof specs / sizeof *specs; i++) {
        struct pmu_counters *counters = open_or_skip(specs[i], NULL);
        struct pmu_count counts[2];

        fault(1000);
        assert_int_equal(read_first(counters).state, PMU_NOT_COUNTED);
        assert_int_equal(pmu_counters_start(counters, NULL), 0);
        fault(1000);
        assert_faults(read_first(counters), 1000);
        assert_int_equal(pmu_counters_stop(counters, NULL), 0);
        fault(1000);
        assert_faults(read_first(counters), 1000);
        assert_int_equal(pmu_counters_start(counters, NULL), 0);
        fault(1000);
        assert_int_equal(pmu_counters_lap(counters, counts, 2, NULL), 0);
        assert_faults(counts[0], 2000);
        fault(500);
        assert_faults(read_first(counters), 500);
        assert_int_equal(pmu_counters_stop(counters, NULL), 0);
        assert_int_equal(pmu_counters_reset(counters, NULL), 0);
        assert_int_equal(read_first(counters).state, PMU_NOT_COUNTED);
        pmu_counters_close(counters);
    }
}

static void inherits_only_when_asked(void **state)
{
    const struct pmu_counters_options inherit = {.size = sizeof inherit, .flags = PMU_COUNTERS_INHERIT};
    struct pmu_counters *family = open_or_skip("faults", &inherit), *alone = open_or_skip("faults", NULL);

    (void)state;
    assert_int_equal(pmu_counters_start(family, NULL) | pmu_counters_start(alone, NULL), 0);
    if (fork() == 0) {
        fault(5000);
        _exit(0);
    }
    wait(NULL);
    assert_faults(read_first(family), 5000);
    assert_in_range(read_first(alone).value, 0, 500);
    assert_int_equal(pmu_counters_reset(family, NULL), 0); /* an ended child's share too */
    assert_in_range(read_first(family).value, 0, 500);
    pmu_counters_close(family);
    pmu_counters_close(alone);
}

struct job {
    struct pmu_machine *machine;
    pthread_t thread;
    size_t pages;
    struct pmu_count count;
};

static void *count_own_faults(void *argument)
{
    struct job *job = argument;
    struct pmu_counters *counters;

    job->count.state = PMU_NOT_COUNTED;
    if (pmu_counters_open(job->machine, "page-faults", NULL, &counters, NULL) == 0 &&
        pmu_counters_start(counters, NULL) == 0) {
        fault(job->pages);
        pmu_counters_read(counters, &job->count, 1, NULL);
    }
    pmu_counters_close(counters);
    return NULL;
}

static void threads_have_handles_of_their_own(void **state)
{
    struct pmu_machine *machine;
    struct job jobs[4];

    (void)state;
    pmu_counters_close(open_or_skip("faults", NULL));
    assert_int_equal(pmu_machine_open(NULL, &machine, NULL), 0);
    for (size_t i = 0; i < 4; i++) {
        jobs[i] = (struct job){.machine = machine, .pages = 500U << i};
        assert_int_equal(pthread_create(&jobs[i].thread, NULL, count_own_faults, &jobs[i]), 0);
    }
    for (size_t i = 0; i < 4; i++) {
        pthread_join(jobs[i].thread, NULL);
        assert_faults(jobs[i].count, jobs[i].pages);
    }
    pmu_machine_close(machine);
}

static void an_unsupported_event_fails_unless_told_to_keep_going(void **state)
{
    const struct pmu_counters_options options = {.size = sizeof options, .flags = PMU_COUNTERS_KEEP_GOING};
    const char *spec = "software/config=999/,faults";
    struct pmu_counters *counters = open_or_skip(spec, &options);
    struct pmu_error error;

    (void)state;
    assert_int_equal(read_first(counters).state, PMU_NOT_SUPPORTED);
    assert_true(pmu_counters_explain(counters, 0, &error));
    assert_int_equal(error.status, PMU_ERR_UNSUPPORTED);
    assert_int_equal(pmu_counters_read(counters, &(struct pmu_count){0}, 1, NULL), PMU_ERR_ARGUMENT);
    pmu_counters_close(counters);
    assert_int_equal(pmu_counters_open(NULL, spec, NULL, &counters, &error), PMU_ERR_UNSUPPORTED);
    assert_null(counters);
    assert_contains(error.message, "software/config=999/");
}

static void refuses_wrong_targets(void **state)
{
    const pid_t nobody = INT32_MAX;
    struct pmu_counters_options options = {.size = sizeof options, .pids = &nobody, .pid_count = 1};
    struct pmu_counters *counters;
    struct pmu_error error;

    (void)state;
    assert_int_equal(pmu_counters_open(fixture_machine("power7", "none"), "faults", NULL, &counters, NULL),
                     PMU_ERR_ARGUMENT);
    pmu_counters_close(open_or_skip("faults", NULL));
    assert_int_equal(pmu_counters_open(NULL, "faults", &options, &counters, &error), PMU_ERR_SYSTEM);
    assert_int_equal(error.system_error, ESRCH);
    options.flags = PMU_COUNTERS_ALL_CPUS;
    assert_int_equal(pmu_counters_open(NULL, "faults", &options, &counters, NULL), PMU_ERR_ARGUMENT);
}

static void names_the_file_limit_and_leaks_nothing(void **state)
{
    struct pmu_counters *counters;
    struct pmu_error error;
    struct rlimit limit;

    (void)state;
    pmu_counters_close(open_or_skip("faults", NULL));

    int lowest = dup(STDERR_FILENO);
    close(lowest);
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)lowest + 6, limit.rlim_max});
    int status =
        pmu_counters_open(NULL, "faults,faults,faults,faults,faults,faults,faults", NULL, &counters, &error);
    setrlimit(RLIMIT_NOFILE, &limit);
    assert_int_equal(status, PMU_ERR_SYSTEM);
    assert_contains(error.hint, "ulimit -n");
    assert_int_equal(dup(STDERR_FILENO), lowest);
    close(lowest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(starts_stops_and_resets),
        cmocka_unit_test(inherits_only_when_asked),
        cmocka_unit_test(threads_have_handles_of_their_own),
        cmocka_unit_test(an_unsupported_event_fails_unless_told_to_keep_going),
        FIXTURE_TEST(refuses_wrong_targets),
        cmocka_unit_test(names_the_file_limit_and_leaks_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
