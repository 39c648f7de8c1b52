#include "../fixture.h"

#include "machine/machine.h"

#include <stdio.h>

#define CPUS "m/sys/devices/system/cpu/"

static void ids_come_from_cpuinfo(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 143\nmodel name\t: X\nstepping\t: 10\n",
         "GenuineIntel-6-8F-A"},
        {"processor\t: 0\r\nCPU implementer\t: 0x41\r\nCPU variant\t: 0x2\r\nCPU part\t: 0xc09\r\nCPU "
         "revision\t: 10\r\n",
         "0x00000000412fc09a"},
        {"cpu\t\t: POWER9\nrevision\t: 2.2 (pvr 004e 1202)\n", "0x004e1202"},
        {"mvendorid\t: 0x489\nmarchid\t\t: 0x8000000000000007\nmimpid\t\t: 0x0\n",
         "0x489-0x8000000000000007-0x0"},
        {"processor 0: version = FF,  identification = 0133E8,  machine = 3931\n",
         "IBM,3931,704,A01,3.7,002f"},
        {"nothing known\n", ""},
    };
    fixture_pmu("software", "type=1");
    fixture_write("m/proc/sysinfo", "Type:   3931\nModel:     704        A01\n");
    fixture_write("m/proc/service_levels", "CPU-MF: Counter facility: version=3.7 authorization=002f\n");
    for (size_t i = 0; i < PK_COUNT(cases); i++) {
        fixture_write("m/cpuinfo", cases[i][0]);
        assert_string_equal(pmu_machine_cpu_id(fixture_machine(NULL, "none")), cases[i][1]);
    }
    fixture_write("m/cpuid", "\xef\xbb\xbf GenuineIntel-6-3C-3\r\n");
    assert_string_equal(pmu_machine_cpu_id(fixture_machine(NULL, "none")), "GenuineIntel-6-3C-3");
}

static int describe(const struct pmu_entry *entry, struct pmu_device *device, void *text)
{
    char terms[100];
    pmu_entry_format_terms(entry, terms, sizeof terms);
    pk_text_printf(text, "%s/%s/ ", device ? pmu_device_name(device) : "absent", terms);
    return 0;
}

struct named {
    const char *name;
    struct pk_text text;
};

static int describe_if_named(const struct pmu_entry *entry, struct pmu_device *device, void *context)
{
    struct named *named = context;
    return strcmp(pmu_entry_text(entry, PMU_TEXT_NAME), named->name) == 0
               ? describe(entry, device, &named->text)
               : 0;
}

/* Looking a name up and walking all events must agree. */
static void assert_means(struct pmu_machine *machine, const char *name, const char *expected)
{
    char buffer[500];
    struct named named = {name, pk_text_start(buffer, sizeof buffer)};
    assert_int_equal(pmu_machine_find_event(machine, name, describe, &named.text, NULL), 0);
    assert_string_equal(buffer, expected);
    named.text = pk_text_start(buffer, sizeof buffer);
    assert_int_equal(pmu_machine_each_event(machine, describe_if_named, &named, NULL), 0);
    assert_string_equal(buffer, expected);
}

static void layers_merge_by_name(void **state)
{
    (void)state;
    fixture_write("m/cpuid", "0x003f0201");
    fixture_pmu("cpu", "type=4 events/shared=event=9 events/instructions=event=2 events/pm_run_cyc=event=9");
    fixture_catalog("added/a.cat", "cpu powerpc p 0x003f.*\nevent - shared event=1");
    fixture_catalog("added/b.cat", "cpu powerpc p 0x003f.*\nevent - shared event=2\nevent - second event=2");
    fixture_write("added/notes.txt", "no catalog");
    fixture_catalog("vendor",
                    "cpu powerpc p 0x003f.*\nevent - second event=3\nevent - pm_cmplu_stall event=3");
    struct pmu_machine_options options = {sizeof options, "m", .catalog_folder = "added",
                                          .vendor_catalog = "vendor"};
    struct pmu_machine *machine;
    assert_int_equal(pmu_machine_open(&options, &machine, NULL), 0);
    assert_means(machine, "shared", "cpu/event=0x1/ ");
    assert_means(machine, "second", "cpu/event=0x2/ ");
    assert_means(machine, "pm_cmplu_stall", "cpu/event=0x3/ ");
    assert_means(machine, "pm_run_cyc", "cpu/event=0x200f4/ ");
    assert_means(machine, "instructions", "cpu/event=0x2/ ");
    assert_means(machine, "branches", "cpu/legacy-hardware-config=0x4/ ");
    pmu_machine_close(machine);
}

static void each_kind_of_core_has_its_own_table(void **state)
{
    (void)state;
    fixture_pmu("little", "type=8 cpus=0-1");
    fixture_pmu("big", "type=9 cpus=2-3");
    fixture_write(CPUS "cpu0/regs/identification/midr_el1", "0x00000000410fd050\n");
    fixture_write(CPUS "cpu3/regs/identification/midr_el1", "0x00000000410fd0b0\n");
    fixture_catalog("c", "cpu arm64 a55 0x410fd050\nevent - both event=1\nevent - small event=2\n"
                         "cpu arm64 a76 0x410fd0b0\nevent - both event=3");
    struct pmu_machine *machine = fixture_machine(NULL, "c");
    assert_means(machine, "both", "little/event=0x1/ big/event=0x3/ ");
    assert_means(machine, "small", "little/event=0x2/ ");
    bool matches;
    assert_int_equal(pmu_machine_cpu_matches(machine, "0x410fd0b0", &matches, NULL), 0);
    assert_true(matches);
    assert_int_equal(pmu_machine_cpu_matches(machine, "0x410fd0c0", &matches, NULL), 0);
    assert_false(matches);
}

static void units_find_their_boxes(void **state)
{
    (void)state;
    fixture_write("m/cpuid", "0x00000000481fd010");
    fixture_pmu("core", "type=8 cpus=0");
    fixture_pmu("uncore_imc_1", "type=9 cpumask=0");
    fixture_pmu("uncore_imc_10", "type=10 cpumask=0");
    fixture_pmu("uncore_imc_2", "type=11");
    fixture_pmu("uncore_imc_free_running_0", "type=12 cpumask=0");
    fixture_pmu("uncore_type_3_0", "type=13 cpumask=0 alias=uncore_cha_0");
    fixture_pmu("hisi_sccl1_l3c0", "type=14 cpumask=0 identifier=0x30");
    fixture_pmu("hisi_sccl3_l3c1", "type=15 cpumask=0 identifier=0x300");
    fixture_catalog("c",
                    "cpu arm64 one 0x480fd010\nevent uncore_imc all event=1\nevent uncore_imc_1 one event=2\n"
                    "event uncore_cha aliased event=3\nevent uncore_upi gone event=4\n"
                    "system arm64\nevent hisi_sccl,l3c versioned event=5 0x3[0-9]");
    struct pmu_machine *machine = fixture_machine(NULL, "c");
    assert_means(machine, "all", "uncore_imc_1/event=0x1/ uncore_imc_10/event=0x1/ ");
    assert_means(machine, "one", "uncore_imc_1/event=0x2/ ");
    assert_means(machine, "aliased", "uncore_type_3_0/event=0x3/ ");
    assert_means(machine, "gone", "absent/event=0x4/ ");
    assert_means(machine, "versioned", "hisi_sccl1_l3c0/event=0x5/ ");
}

static int keep_entry(const struct pmu_entry *entry, struct pmu_device *device, void *kept)
{
    (void)device;
    *(struct pmu_entry *)kept = *entry;
    return 0;
}

static void aliases_carry_their_companions(void **state)
{
    (void)state;
    fixture_pmu("power",
                "type=9 cpumask=0 events/energy=event=2 events/energy.scale=2.5e-1 events/energy.unit=64B "
                "events/energy.per-pkg=1 events/energy.snapshot=1");
    struct pmu_machine *machine = fixture_machine(NULL, "none");
    struct pmu_entry entry = {0};
    const char *unit;
    assert_int_equal(pmu_machine_find_event(machine, "ENERGY", keep_entry, &entry, NULL), 0);
    assert_true(pmu_entry_scale(&entry, &unit) == 0.25);
    assert_string_equal(unit, "64B");
    assert_int_equal(pmu_entry_flags(&entry), PMU_ENTRY_PER_PACKAGE | PMU_ENTRY_SNAPSHOT);
    assert_int_equal(pmu_entry_layer(&entry), PMU_LAYER_KERNEL);
    assert_means(machine, "energy.scale", "");
}

static void corrections_replace_only_the_wrong_terms(void **state)
{
    (void)state;
    const char *name = "br_inst_retired.cond_taken_fwd";
    fixture_catalog(
        "wrong",
        "cpu x86 a GenuineIntel-6-C5\nevent cpu_core br_inst_retired.cond_taken_fwd event=0xc4,period=7");
    fixture_catalog(
        "newer",
        "cpu x86 a GenuineIntel-6-C5\nevent cpu_core br_inst_retired.cond_taken_fwd event=0xc4,umask=2");
    assert_means(fixture_machine("a", "wrong"), name, "cpu_core/event=0xc4,umask=0x100,period=7/ ");
    assert_means(fixture_machine("a", "newer"), name, "cpu_core/event=0xc4,umask=0x2/ ");
}

static void a_machine_without_a_core_pmu_uses_the_model(void **state)
{
    (void)state;
    fixture_write("m/cpuid", "0x003f0201");
    fixture_pmu("software", "type=1");
    struct pmu_machine *machine = fixture_machine(NULL, "none");
    struct pmu_device *const *cores;
    const struct pmu_device_info *info;
    size_t count;
    assert_int_equal(pmu_machine_core_devices(machine, &cores, &count, NULL), 0);
    assert_int_equal(count, 1);
    assert_int_equal(pmu_device_info(cores[0], &info, NULL), 0);
    assert_int_equal(info->flags, PMU_DEVICE_CORE | PMU_DEVICE_MODELLED);
    assert_means(machine, "pm_run_cyc", "cpu/event=0x200f4/ ");
}

static void cpus_go_by_name_or_id(void **state)
{
    (void)state;
    fixture_catalog("c", "cpu x86 sapphirerapids GenuineIntel-6-8F\nevent - a event=1");
    assert_string_equal(pmu_machine_cpu_id(fixture_machine("Sapphire Rapids", "c")), "GenuineIntel-6-8F");
    assert_means(fixture_machine("GenuineIntel-6-8F-8", "c"), "a", "cpu/event=0x1/ ");
    struct pmu_machine *model;
    assert_int_equal(pmu_machine_open_model(fixture_machine("power7", "c"), "GenuineIntel-6-1", &model, NULL),
                     PMU_ERR_UNKNOWN_CPU);
    assert_null(model);
}

static void topology_counts_online_parts(void **state)
{
    (void)state;
    fixture_pmu("cpu", "type=4");
    fixture_write(CPUS "online", "0-2,5\n");
    fixture_write(CPUS "present", "0-7\n");
    fixture_write("m/sys/devices/system/node/online", "0,2\n");
    fixture_write("m/sys/devices/system/node/node2/cpulist", "4-7\n");
    const char *siblings[] = {"0-1", "0-1", "2", NULL, NULL, "5"};
    for (int cpu = 0; cpu < 6; cpu++) {
        char path[200];
        snprintf(path, sizeof path, CPUS "cpu%d/topology/thread_siblings_list", cpu);
        if (siblings[cpu])
            fixture_write(path, siblings[cpu]);
    }
    fixture_write(CPUS "cpu5/topology/physical_package_id", "1\n");
    const struct pmu_topology *topology;
    assert_int_equal(pmu_machine_topology(fixture_machine(NULL, "none"), &topology, NULL), 0);
    assert_int_equal(topology->cpus_online, 4);
    assert_int_equal(topology->cpus_present, 8);
    assert_int_equal(topology->cores, 3);
    assert_int_equal(topology->packages, 2);
    assert_true(topology->smt_on);
    assert_int_equal(topology->places[5].node, 2);
}

static void bad_sysfs_files_are_named(void **state)
{
    (void)state;
    fixture_pmu(
        "cpu",
        "type=4 format/event=config:0-7 format/wide=config:0-64 events/odd=event=x events/good=event=1");
    struct pmu_machine *machine = fixture_machine(NULL, "none");
    union pmu_attr attr;
    struct pmu_error error;
    assert_int_equal(pmu_encode(machine, "odd", &attr, &error), PMU_ERR_FORMAT);
    assert_contains(error.message, "m/sys/bus/event_source/devices/cpu/events/odd");
    assert_int_equal(pmu_encode(machine, "cpu/wide=1/", &attr, &error), PMU_ERR_FORMAT);
    assert_contains(error.message, "cpu/format/wide");
    assert_means(machine, "good", "cpu/event=0x1/ ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(ids_come_from_cpuinfo),
        FIXTURE_TEST(layers_merge_by_name),
        FIXTURE_TEST(each_kind_of_core_has_its_own_table),
        FIXTURE_TEST(units_find_their_boxes),
        FIXTURE_TEST(aliases_carry_their_companions),
        FIXTURE_TEST(corrections_replace_only_the_wrong_terms),
        FIXTURE_TEST(a_machine_without_a_core_pmu_uses_the_model),
        FIXTURE_TEST(cpus_go_by_name_or_id),
        FIXTURE_TEST(topology_counts_online_parts),
        FIXTURE_TEST(bad_sysfs_files_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
