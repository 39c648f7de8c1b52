"""pmu stat, pmu doctor and the counter API on emulated PMUs."""
from guest import LOOP, RUN_LOOP, STAT, Guest, sysctl, times

SHORT_CHILDREN = f"for i in $(seq 40); do ./known loop {LOOP // 40}; done"


class Emag(Guest):
    machine, arch = "emag", "arm64"
    commands = {"loop": f"{STAT} -e inst_retired:u,cpu_cycles:u {RUN_LOOP}", "doctor": "./pmu doctor"}

    def test_counts_a_loop_by_name(self):
        self.assert_whole("loop", LOOP, 0.1)

    def test_doctor_knows_the_cpu_and_its_pmu(self):
        self.assertRegex(self.text("doctor"), r"yes +event names +this CPU is .*emag")
        self.assertRegex(self.text("doctor"), r"yes +hardware events +on the PMU armv8_pmuv3")


class NeoverseN1(Guest):
    machine, arch = "neoverse-n1", "arm64"
    seven = f"-e '{{{times(7, 'inst_retired')}}}',page-faults"
    commands = {
        "loop": f"{STAT} -e inst_retired:u,instructions:u,r8:u {RUN_LOOP}",
        "children": f"{STAT} -e inst_retired:u sh -c '{RUN_LOOP} & {RUN_LOOP}; wait'",
        "twelve": f"{STAT} -e {times(12, 'inst_retired:u')} {RUN_LOOP}",
        "short-children": f"{STAT} -e {times(12, 'inst_retired:u')} sh -c '{SHORT_CHILDREN}'",
        "short-children-fit": f"{STAT} -e {times(6, 'inst_retired:u')} sh -c '{SHORT_CHILDREN}'",
        "no-controller": "mkdir /cg; mount -t cgroup2 none /cg; mkdir /cg/a; ./pmu stat -a -e cs -G a true",
        "cgroup": f"echo +pids >/cg/cgroup.subtree_control; {STAT} -a -e {times(12, 'inst_retired:u')} -G a "
                  f"sh -c \"{RUN_LOOP}; sh -c 'echo 0 >/cg/a/cgroup.procs; exec {RUN_LOOP}'\"",
        "twelve-text": f"./pmu stat -e {times(12, 'inst_retired:u')} {RUN_LOOP}",
        "unscaled": f"{STAT} --no-scale -e {times(12, 'inst_retired:u')} {RUN_LOOP}",
        "six": f"{STAT} -a -e '{{{times(6, 'inst_retired:u')}}}' {RUN_LOOP}",
        "seven": f"{STAT} {seven} ./known loop 1000",
        "seven-cpus": f"{STAT} -a {seven} ./known loop 1000",
        "seven-delayed": f"{STAT} -D 1 {seven} ./known sleep 20",
        "seven-attached": f"{STAT} -p $$ {seven} ./known loop 1000",
        "seven-library": f"./read_self '{{{times(7, 'inst_retired')}}}' 1000",
        "weak": f"{STAT} -e '{{{times(7, 'inst_retired')}}}:uW' {RUN_LOOP}",
        "pinned": f"{STAT} -e {times(7, 'inst_retired:uD')} ./known loop 40000000",
        "modifier": "./pmu stat -e inst_retired:I true",
        "kernel-read": "./read_self inst_retired:u 2000000",
        "user-read": sysctl("perf_user_access", 1) + "; ./read_self '{inst_retired,cpu_cycles}:u' 2000000",
        "long-user-read": "./read_self inst_retired:u 5000000000",
        "level-3": "./confine user ./pmu stat true",
        "level-3-doctor": "./confine user ./pmu doctor",
        "level-3-perfmon": "./confine perfmon ./pmu stat true",
        "level-2": sysctl("perf_event_paranoid", 2) + f"; ./confine user ./pmu stat -j -e inst_retired,cs {RUN_LOOP}",
        "level-2-csv": "./confine user ./pmu stat -x, -e inst_retired true",
        "level-2-renamed": "./confine user ./pmu stat -x, -e inst_retired/name=work/ true",
        "set-user-id": f"cp known own; chmod 4755 own; ./confine user {STAT} -e inst_retired ./own loop 1000",
        "set-user-id-child": f"./confine user {STAT} -e inst_retired sh -c './own loop {LOOP}; true'",
        "level-2-kernel": "./confine user ./pmu stat -e inst_retired:k true",
        "level-2-cpus": "./confine user ./pmu stat -a true",
        "level-2-foreign": "./confine user ./pmu stat -p 1 true",
        "level-2-perfmon": "./confine perfmon ./pmu stat -j -a -e cs true",
        "eperm": "./confine eperm ./pmu stat true",
        "enosys": "./confine enosys ./pmu stat true",
        "kill": "./confine kill ./pmu stat true",
    }

    def test_counts_a_loop_by_name(self):
        self.assert_whole("loop", LOOP, 0.1)

    def test_counts_children(self):
        self.assert_whole("children", 2 * LOOP, 0.1)

    def test_twelve_events_on_six_counters_are_scaled_and_say_so(self):
        self.assertEqual(len(self.rows("twelve")), 12)
        for row in self.rows("twelve"):
            self.assert_near(row, LOOP, 2)
            self.assertLess(row["pcnt-running"], 60)
        self.assertEqual(self.text("twelve-text").count("(scaled, ran "), 12)

    def test_short_lived_children_are_scaled_for_all_their_time(self):
        self.assert_whole("short-children-fit", LOOP, 2)
        self.assertAlmostEqual(sum(row["pcnt-running"] for row in self.rows("short-children")), 600, delta=15)
        for row in self.rows("short-children"):
            if row["pcnt-running"] > 40:
                self.assert_near(row, LOOP, 10)

    def test_a_cgroup(self):
        self.assertIn("no perf_event controller", self.text("no-controller", 1))
        self.assertEqual(len(self.rows("cgroup")), 12)
        for row in self.rows("cgroup"):
            self.assert_near(row, LOOP, 2)

    def test_a_set_user_id_program_gives_no_count(self):
        for name in ("set-user-id", "set-user-id-child"):
            row, = self.rows(name)
            self.assertEqual(row["counter-value"], "<not counted>")
            self.assertIn("set-user-ID", row["note"])

    def test_no_scale(self):
        self.assertAlmostEqual(sum(float(row["counter-value"]) for row in self.rows("unscaled")) / LOOP, 6, delta=0.1)

    def test_the_largest_group_counts(self):
        self.assert_whole("six", LOOP, 0.1)

    def test_an_oversized_group_is_never_a_count(self):
        for name in ("seven", "seven-cpus", "seven-delayed", "seven-attached"):
            with self.subTest(name):
                rows = self.rows(name)[:7]
                self.assertEqual([row["counter-value"] for row in rows], ["<not counted>"] * 7)
                self.assertIn("the group is too large", rows[0]["note"])
        self.assertIn("the group is too large", self.text("seven-library", 1))

    def test_a_weak_group_is_broken_up(self):
        self.assertEqual(len(self.rows("weak")), 7)
        for row in self.rows("weak"):
            self.assert_near(row, LOOP, 2)

    def test_a_pinned_event_without_room_is_not_counted(self):
        rows = self.rows("pinned")
        self.assert_near(rows[0], 40_000_000, 0.1)
        self.assertEqual(rows[6]["counter-value"], "<not counted>")

    def test_a_refused_modifier_is_named(self):
        self.assertIn("refuses the modifier :I", self.text("modifier", 1))

    def readings(self, name):
        return [tuple(map(int, line.split())) for line in self.text(name).splitlines()]

    def test_a_read_is_one_system_call(self):
        count, calls = self.readings("kernel-read")[0]
        self.assertAlmostEqual(count, 2_000_000, delta=500)
        self.assertEqual(calls, 1)

    def test_a_user_space_read_gives_the_length_of_the_loop(self):
        for name, length in (("user-read", 2_000_000), ("long-user-read", 5_000_000_000)):
            count, calls = self.readings(name)[0]
            self.assertAlmostEqual(count, length, delta=500)
            self.assertEqual(calls, 0)

    def test_other_threads_and_forked_children_read_through_the_kernel(self):
        for count, calls in self.readings("user-read")[1:]:
            self.assertAlmostEqual(count, 2_000_000, delta=50_000)
            self.assertEqual(calls, 1)

    def test_paranoid_3(self):
        for name in ("level-3", "level-3-doctor", "level-3-perfmon"):
            self.assertRegex(self.text(name, 1), r"(?s)perf_event_paranoid is 3.*CAP_SYS_ADMIN.*paranoid=2")

    def test_paranoid_2_narrows_and_says_so(self):
        instructions, switches = self.rows("level-2")
        self.assertEqual(instructions["event"], "inst_retired:u")
        self.assertIn("user space only", instructions["note"])
        self.assert_near(instructions, LOOP, 0.1)
        self.assertEqual(switches["counter-value"], "<not counted>")
        self.assertIn("perf_event_paranoid is 2", switches["note"])

    def test_csv_has_a_comment_only_if_the_label_does_not_tell(self):
        self.assertRegex(self.text("level-2-csv"), r"^\d+,,inst_retired:u,.*\n$")
        self.assertIn("# work: counted in user space only", self.text("level-2-renamed"))

    def test_paranoid_2_names_the_smallest_remedy(self):
        self.assertRegex(self.text("level-2-kernel", 1), r"(?s)is 2, which forbids counting in the kernel.*paranoid=1")
        self.assertRegex(self.text("level-2-cpus", 1), r"(?s)is 2, which forbids counting on whole CPUs.*paranoid=0")
        self.assertIn("task 1 belongs to another user", self.text("level-2-foreign", 1))
        self.assertNotIn("note", self.rows("level-2-perfmon")[0])

    def test_seccomp(self):
        for name in ("eperm", "enosys", "kill"):
            self.assertIn("a seccomp policy", self.text(name, 1))
            self.assertNotIn("paranoid", self.text(name, 1))


class UnknownCpu(Guest):
    machine, arch = "midr=0x410ffff0", "arm64"
    commands = {"doctor": "./pmu doctor", "name": "./pmu stat -e some_new_event true",
                "generic": f"{STAT} -e instructions:u {RUN_LOOP}"}

    def test_a_cpu_newer_than_the_catalog_is_named_and_still_counts(self):
        for text in (self.text("doctor"), self.text("name", 1)):
            self.assertRegex(text, r"(?s)no catalog knows this CPU.*pmu compile --install")
        self.assert_whole("generic", LOOP, 0.1)


class TwoPmus(Guest):
    machine, arch = "two-pmus", "arm64"
    moving = f"taskset 1 ./known loop {LOOP // 4} cpu 1 loop {LOOP // 2} cpu 0 loop {LOOP // 4}"
    both = "-e inst_retired:u,instructions:u,'{cycles,instructions}:u'"
    commands = {
        "first": f"taskset 1 {STAT} {both} {RUN_LOOP}",
        "second": f"taskset 2 {STAT} {both} {RUN_LOOP}",
        "moving": f"taskset 1 {STAT} {both} {moving}",
        "cpus": f"taskset 1 {STAT} -a {both} {moving}",
        "apart": f"taskset 1 {STAT} --no-merge -e inst_retired:u {moving}",
        "one-pmu": f"taskset 1 {STAT} -e armv8_cortex_a72/inst_retired/u,r8:u {moving}",
        "never-there": f"taskset 1 {STAT} -e armv8_cortex_a72/inst_retired/u ./known loop 1000",
        "one-pmu-twelve": f"taskset 1 {STAT} -e {times(12, 'armv8_cortex_a72/inst_retired/u')} {moving}",
        "twelve": f"taskset 1 {STAT} -e {times(12, 'inst_retired:u')} {moving}",
        "children-twelve": f"taskset 1 {STAT} -e {times(12, 'inst_retired:u')} "
                           f"sh -c './known loop {LOOP // 2}; taskset 2 ./known loop {LOOP // 2}; true'",
        "goes-offline": f"taskset 1 {STAT} -a -e cpu-clock,cs,inst_retired "
                        "sh -c 'echo 0 >/sys/devices/system/cpu/cpu1/online; sleep 1'",
        "offline": f"{STAT} -a -e inst_retired:u {RUN_LOOP}",
        "offline-task": f"{STAT} -e instructions:u {RUN_LOOP}",
        "offline-named": "./pmu stat -C 1 true",
        "comes-online": f"{STAT} -a -e cs sh -c 'echo 1 >/sys/devices/system/cpu/cpu1/online'",
    }

    def test_a_pinned_task_gives_the_right_total(self):
        self.assert_whole("first", LOOP, 1)
        self.assert_whole("second", LOOP, 1)

    def test_a_moving_task_is_not_counted_twice(self):
        self.assert_whole("moving", LOOP, 1)
        self.assert_whole("cpus", LOOP, 1)

    def test_each_pmu_has_its_own_share(self):
        self.assert_whole("apart", LOOP / 2, 1)
        self.assertEqual([row["event"] for row in self.rows("apart")],
                         ["armv8_cortex_a53/inst_retired/u", "armv8_cortex_a72/inst_retired/u"])

    def test_an_event_of_one_pmu_is_not_scaled_up_and_names_its_cpus(self):
        self.assert_whole("one-pmu", LOOP / 2, 1)
        self.assertEqual([row["note"] for row in self.rows("one-pmu")],
                         ["counted only on CPU 1", "counted only on CPU 0"])
        self.assertEqual(self.rows("never-there")[0]["counter-value"], "<not counted>")

    def test_only_the_wait_for_a_counter_is_scaled_up(self):
        for name, expected in (("one-pmu-twelve", LOOP / 2), ("twelve", LOOP), ("children-twelve", LOOP)):
            for row in self.rows(name):
                self.assert_near(row, expected, 3)
                self.assertAlmostEqual(row["pcnt-running"], 50, delta=15)

    def test_offline_cpus(self):
        for row in self.rows("goes-offline"):
            self.assertIn("CPU 1 went offline", row["note"])
        self.assert_whole("offline", LOOP, 1)
        self.assert_whole("offline-task", LOOP, 1)
        self.assertIn("CPU 1 is not online", self.text("offline-named", 1))
        self.assertIn("CPU 1 came online", self.rows("comes-online")[0]["note"])


class CortexA15(Guest):
    machine, arch = "cortex-a15", "armhf"
    commands = {"loop": f"{STAT} -e inst_retired:u {RUN_LOOP}",
                "long": f"{STAT} -e {times(12, 'inst_retired:u')} ./known loop 2500000000 loop 2500000000"}

    def test_counts_a_loop_by_name(self):
        self.assert_whole("loop", LOOP, 0.1)

    def test_scales_past_32_bits(self):
        for row in self.rows("long"):
            self.assert_near(row, 5_000_000_000, 2)


class CortexA9(Guest):
    machine, arch = "cortex-a9", "armhf"
    commands = {
        "name": f"{STAT} -e inst_out_of_rename_stage ./known loop 1000",
        "modifier": "./pmu stat -e inst_out_of_rename_stage:u true",
        "doctor": "./pmu doctor",
        "user": sysctl("perf_event_paranoid", 2) + "; ./confine user ./pmu stat -e cycles true",
    }

    def test_a_built_in_name_opens(self):
        self.assertGreater(self.rows("name")[0]["event-runtime"], 0)

    def test_a_pmu_that_cannot_leave_the_kernel_out(self):
        self.assertIn("refuses the modifier :u", self.text("modifier", 1))
        self.assertRegex(self.text("user", 1), r"(?s)cannot leave the kernel out.*paranoid=1")

    def test_doctor_sees_counters_that_stand_still(self):
        self.assertIn("open but stay at 0", self.text("doctor"))


class Power9(Guest):
    machine, arch = "power9", "ppc64el"
    commands = {"loop": f"{STAT} -e pm_inst_cmpl {RUN_LOOP}",
                "six": f"{STAT} -e '{{{times(6, 'r2')}}}',page-faults ./known loop 1000"}

    def test_counts_a_loop_by_name(self):
        self.assert_whole("loop", LOOP, 1)

    def test_an_oversized_group_is_never_a_count(self):
        self.assertEqual([row["counter-value"] for row in self.rows("six")[:6]], ["<not counted>"] * 6)
