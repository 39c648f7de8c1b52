"""The planner's groups, and pmu stat -M, on emulated PMUs."""
from guest import LOOP, RUN_LOOP, STAT, Guest

THIRTEEN = ",".join(f"r{code:x}" for code in range(1, 15) if code != 8)
POWER_LOOP = "./known loop 400000000"


class Planned(Guest):
    def groups(self, name):
        """The groups that take turns, each of which the kernel ran as it was first planned."""
        groups = [row for row in self.rows(name) if row["kind"] == "rotating"]
        self.assertTrue(groups)
        self.assertEqual([row for row in groups if row.get("runs") is not True], [])
        self.assertNotIn("refused a group", self.text(name))
        return [row["events"] for row in groups]

    def metric(self, name, metric):
        return next(row for row in self.rows(name) if row.get("metric") == metric)

    def counts(self, name):
        counts = [row for row in self.rows(name) if "counter-value" in row]
        self.assertTrue(counts)
        self.assertEqual([row for row in counts if "<" in row["counter-value"]], [])
        return counts


class NeoverseN1(Planned):
    machine, arch = "neoverse-n1", "arm64"
    commands = {
        "all": "./pmu plan --json -M all",
        "ipc": f"{STAT} -M ipc {RUN_LOOP}",
        "multiplexed": f"{STAT} -M all {RUN_LOOP}",
        "replayed": f"{STAT} -M all --replay ./known loop {LOOP // 10}",
        "events": f"{STAT} --all-user --replay -e {THIRTEEN},inst_retired,node-loads ./known loop {LOOP // 10}",
        "runs": f"{STAT} --replay -e {THIRTEEN} sh -c 'read line; echo got $line' <input",
        "pipe": f"cat input | {STAT} --replay -e {THIRTEEN} cat",
        "tree": f"./pmu stat --topdown --html page.html ./known loop {LOOP // 10} && grep -c '<html' page.html",
        "absent": "./pmu stat -M llc_miss_rate,l1_prefetch_miss_rate echo ran",
    }
    files = {"input": "first\nsecond\n"}

    def test_the_kernel_runs_every_group(self):
        self.assertGreater(len(self.groups("all")), 5)

    def test_ipc_of_the_loop(self):
        self.assertAlmostEqual(self.metric("ipc", "ipc")["value"], 1, delta=0.002)

    def test_multiplexed_groups_all_count(self):
        self.assertLess(min(row["pcnt-running"] for row in self.counts("multiplexed")), 20)
        self.assertAlmostEqual(self.metric("multiplexed", "ipc")["value"], 1, delta=0.002)

    def test_replayed_counts_are_whole(self):
        self.assertEqual({row["pcnt-running"] for row in self.counts("replayed")}, {100})
        self.assertAlmostEqual(self.metric("replayed", "ipc")["value"], 1, delta=0.002)

    def test_replay_of_events_has_a_row_for_each(self):
        rows = {row["event"]: row for row in self.rows("events")}
        self.assertEqual(len(rows), 15)
        self.assert_near(rows["inst_retired"], LOOP // 10, 0.5)
        self.assertEqual(rows["node-loads"]["counter-value"], "<not supported>")

    def test_each_run_gets_the_same_input(self):
        self.assertEqual(self.text("runs").count("got first"), 3)
        self.assertIn("same input from a pipe", self.text("pipe", 1))

    def test_tree_and_page(self):
        self.assertRegex(self.text("tree"), r"(?i)frontend")

    def test_command_is_not_run_for_metrics_that_the_kernel_refuses(self):
        self.assertIn("is refused by the kernel", self.text("absent", 1))
        self.assertNotIn("ran\n", self.text("absent", 1))


class Emag(Planned):
    """The facts do not say how many counters it has, and the emulated core chains them for 64 bits."""
    machine, arch = "emag", "arm64"
    chained = ",".join(f"armv8_pmuv3/event={code},long/" for code in (3, 4, 8, 0x10))
    commands = {
        "thirteen": f"./pmu plan --json -e {THIRTEEN}",
        "chained": f"./pmu plan --json -e r1,r2,r5,{chained},r6,cycles",
        "ipc": f"{STAT} -M ipc {RUN_LOOP}",
    }

    def test_the_number_of_counters_is_found(self):
        self.assertEqual(sorted(map(len, self.groups("thirteen"))), [1, 6, 6])

    def test_chained_events_take_two_counters(self):
        self.assertEqual(len(self.groups("chained")), 2)

    def test_ipc_of_the_loop(self):
        self.assertAlmostEqual(self.metric("ipc", "ipc")["value"], 1, delta=0.002)


class FewerCountersThanTheFactsSay(Planned):
    machine, arch = "midr=0x480fd010", "arm64"
    commands = {"thirteen": f"./pmu plan --json -e {THIRTEEN}"}

    def test_the_plan_is_corrected(self):
        self.assertIn("made for 12 general counters, so this plan uses 6", self.text("thirteen"))
        self.assertEqual([row["runs"] for row in self.rows("thirteen")], [True] * 3)


class TwoPmus(Planned):
    machine, arch = "two-pmus", "arm64"
    events = ",".join(f"armv8_cortex_{core}/event={code}/" for core in ("a53", "a72") for code in range(1, 14))
    commands = {"thirteen": f"./pmu plan --json -e {events}"}

    def test_each_pmu_is_tried_on_its_own_cpu(self):
        self.assertEqual(len(self.groups("thirteen")), 6)


class CortexA7(Planned):
    machine, arch = "cortex-a7", "armhf"
    commands = {"thirteen": f"./pmu plan --json -e {THIRTEEN},cycles", "ipc": f"{STAT} -M insn_per_cycle {RUN_LOOP}"}

    def test_four_counters_and_the_cycle_counter(self):
        self.assertEqual(len(self.groups("thirteen")), 4)

    def test_ipc_of_the_loop(self):
        self.assertAlmostEqual(self.metric("ipc", "insn_per_cycle")["value"], 1, delta=0.002)


class Power10(Planned):
    machine, arch = "power10", "ppc64el"
    commands = {
        "all": "./pmu plan --json -M all",
        "per-task": "./pmu plan --json --per-task -M all",
        "stack": f"{STAT} --topdown=all {POWER_LOOP}",
        "replayed": f"{STAT} --topdown=all --replay ./known loop 4000000",
    }

    def test_the_kernel_runs_every_group(self):
        self.assertGreater(len(self.groups("all")), 20)
        self.assertGreater(len(self.groups("per-task")), 20)

    def test_every_group_of_the_stack_counts(self):
        self.assertGreater(len({row.get("group") for row in self.counts("stack")}), 10)
        self.assertEqual({row["pcnt-running"] for row in self.counts("replayed")}, {100})


class Power9(Power10):
    machine = "power9"


class Power8(Power10):
    machine = "power8"
