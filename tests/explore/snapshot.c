#include "machines.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

static struct pmu_machine *open_snapshot(const char *folder)
{
    struct pmu_machine_options options = {sizeof options, .snapshot = folder, .catalog = "none"};
    struct pmu_machine *machine;
    assert_int_equal(pmu_machine_open(&options, &machine, NULL), 0);
    return machine;
}

static void assert_no_draft(void)
{
    glob_t found;
    assert_int_equal(glob("{*,*/}.unfinished*", GLOB_BRACE, NULL, &found), GLOB_NOMATCH);
    globfree(&found);
}

static void the_live_machine_lists_the_same_from_its_snapshot(void **state)
{
    (void)state;
    struct pmu_machine *live = open_snapshot(NULL);
    assert_int_equal(pmu_machine_save(live, "s/", NULL), 0);
    struct pmu_machine *machines[] = {live, open_snapshot("s")};
    struct pmu_matches *lists[2];
    const struct pmu_topology *topologies[2];
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(pmu_search(machines[i], NULL, &lists[i], NULL), 0);
        assert_int_equal(pmu_machine_topology(machines[i], &topologies[i], NULL), 0);
    }
    assert_string_equal(pmu_machine_cpu_id(machines[0]), pmu_machine_cpu_id(machines[1]));
    assert_int_equal(topologies[0]->cores, topologies[1]->cores);
    assert_int_equal(lists[0]->count, lists[1]->count);
    for (size_t i = 0; i < lists[0]->count; i++)
        assert_string_equal(lists[0]->items[i]->name, lists[1]->items[i]->name);
    for (size_t i = 0; i < 2; i++) {
        pmu_matches_free(lists[i]);
        pmu_machine_close(machines[i]);
    }
}

static void core_ids_stay_and_the_serial_number_goes(void **state)
{
    (void)state;
    fixture_pmu("armv7_cortex_a8", "type=8 cpus=0 format/event=config:0-7 uevent=secret");
    fixture_pmu("armv7_cortex_a9", "type=9 cpus=1 format/event=config:0-7");
    fixture_write("m/proc/sys/kernel/hostname", "secret\n");
    fixture_write("m/cpuinfo",
                  "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xc08\n\n"
                  "processor\t: 1\nCPU implementer\t: 0x41\nCPU part\t: 0xc09\n\nSerial\t\t: secret");
    assert_int_equal(pmu_machine_save(fixture_machine(NULL, "none"), "s", NULL), 0);
    assert_int_not_equal(access("s/proc/sys/kernel/hostname", F_OK), 0);
    assert_int_not_equal(access("s/sys/bus/event_source/devices/armv7_cortex_a8/uevent", F_OK), 0);

    struct pmu_machine *copy = open_snapshot("s");
    char cpuinfo[512];
    union pmu_attr attr;
    assert_true(pmu_machine_read(copy, "cpuinfo", cpuinfo, sizeof cpuinfo));
    assert_null(strstr(cpuinfo, "secret"));
    assert_int_equal(pmu_encode(copy, "data_eviction", &attr, NULL), 0);
    assert_int_equal(attr.perf.type, 9);
    pmu_machine_close(copy);
}

static void an_empty_folder_is_filled_and_a_full_one_left_alone(void **state)
{
    (void)state;
    struct pmu_machine *machine = open_server();
    struct stat before, after;
    assert_int_equal(mkdir("empty", 0700) | stat("empty", &before), 0);
    assert_int_equal(pmu_machine_save(machine, "empty", NULL), 0);
    assert_int_equal(stat("empty", &after), 0);
    assert_int_equal(before.st_ino, after.st_ino);
    pmu_machine_close(open_snapshot("empty"));

    fixture_write("full/notes", "mine");
    assert_int_equal(pmu_machine_save(machine, "full", NULL), PMU_ERR_ARGUMENT);
    assert_int_equal(pmu_machine_save(machine, "full/notes", NULL), PMU_ERR_SYSTEM);
    assert_int_not_equal(access("full/cpuid", F_OK), 0);
    assert_no_draft();
}

static void a_failure_leaves_nothing(void **state)
{
    (void)state;
    struct pmu_machine *machine = open_server();
    fixture_write("m/sys/devices/system/cpu/online", "many");
    assert_int_not_equal(pmu_machine_save(machine, "s", NULL), 0);
    assert_int_not_equal(access("s", F_OK), 0);
    assert_no_draft();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_live_machine_lists_the_same_from_its_snapshot),
        FIXTURE_TEST(core_ids_stay_and_the_serial_number_goes),
        FIXTURE_TEST(an_empty_folder_is_filled_and_a_full_one_left_alone),
        FIXTURE_TEST(a_failure_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
