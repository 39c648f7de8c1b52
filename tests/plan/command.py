#!/usr/bin/env python3
"""`pmu plan` as a user runs it, on built-in tables and on a small vendor folder of its own."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

PMU = os.environ["PMU"]
SAPPHIRE_RAPIDS = "GenuineIntel-6-8F-8"
ALDER_LAKE = "GenuineIntel-6-97-2"
HASWELL = "GenuineIntel-6-3C-3"
POWER8 = "0x004d0200"
POWER9 = "0x004e1202"
LOW_FIVE = "r0148,r0224,r01d1,r02d1,r81d0"
SIX = "rc4,rc5,r010e,r01a2,r0108,r0149"


class Case(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.root = Path(scratch.name)
        self.catalog = "none"

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text + "\n")

    def plan(self, cpu, *args):
        (self.root / "sys/bus/event_source/devices").mkdir(parents=True, exist_ok=True)
        self.write("cpuid", cpu)
        return subprocess.run([PMU, "plan", "--machine", self.root, "--catalog", self.catalog, *args],
                              capture_output=True, text=True)

    def groups(self, cpu, *args, status=0):
        done = self.plan(cpu, "--json", *args)
        self.assertEqual(done.returncode, status, done.stderr)
        self.reasons = done.stderr
        self.lines = [json.loads(line) for line in done.stdout.splitlines()]
        return [line["events"] for line in self.lines]


class Rules(Case):
    def test_reason_names_the_counters(self):
        done = self.plan(SAPPHIRE_RAPIDS, "-e", LOW_FIVE + ",rc4")
        self.assertEqual(done.returncode, 0)
        self.assertIn("five of these can use only counters 0-3", done.stdout)
        self.assertIn("2 groups take turns, the fewest possible", done.stdout)

    def test_typed_group_that_does_not_fit_fails_unless_weak(self):
        self.assertEqual(len(self.groups(SAPPHIRE_RAPIDS, "-e", "{%s}" % LOW_FIVE, status=1)), 2)
        self.assertIn("does not fit", self.reasons)
        self.assertEqual(len(self.groups(SAPPHIRE_RAPIDS, "-e", "{%s}:W" % LOW_FIVE)), 2)

    def test_topdown_event_gets_slots_as_leader(self):
        self.assertEqual(self.groups(SAPPHIRE_RAPIDS, "-e", "cycles,r8000"), [["slots", "r8000", "cycles"]])

    def test_smt_setting_comes_from_the_machine(self):
        for active, count in ("1", 2), ("0", 1):
            self.write("sys/devices/system/cpu/smt/active", active)
            self.assertEqual(len(self.groups(HASWELL, "-e", SIX)), count)

    def test_watchdog_setting_comes_from_the_machine(self):
        self.write("proc/sys/kernel/nmi_watchdog", "1")
        self.assertEqual(len(self.groups("AuthenticAMD-25-11-1", "-e", SIX)), 2)
        self.assertIn("the NMI watchdog", self.reasons)
        self.assertEqual(len(self.groups("AuthenticAMD-25-11-1", "-e", SIX, "--nmi-watchdog", "off")), 1)

    def test_pinned_event_leaves_fewer_counters(self):
        groups = self.groups(SAPPHIRE_RAPIDS, "-e", "r0148,r0224,r01d1,r02d1,r81d0:D")
        self.assertEqual([len(group) for group in groups], [1, 3, 1])
        self.assertEqual(self.lines[0]["kind"], "pinned")

    def test_legacy_cache_events_share_the_offcore_registers(self):
        self.assertEqual(len(self.groups(SAPPHIRE_RAPIDS, "-e", "LLC-loads,LLC-stores,LLC-load-misses")), 2)
        self.assertIn("offcore response register, and there are two", self.reasons)

    def test_each_kind_of_core_has_its_own_counters(self):
        self.groups(ALDER_LAKE, "-e", ",".join(f"cpu_{kind}/config={code:#x}/" for kind in ("core", "atom")
                                               for code in range(0xc2, 0xc9)))
        self.assertEqual([line["pmu"] for line in self.lines], ["cpu_core", "cpu_atom", "cpu_atom"])

    def test_power9_cache_event_brings_one_on_pmc4(self):
        self.assertEqual(self.groups(POWER9, "-e", "r16080"), [["r46080", "r16080"]])
        self.assertEqual(self.groups(POWER9, "-e", "r16080,r46880"), [["r46880", "r16080"]])

    def test_power_has_more_equivalents_for_tasks(self):
        events = "r100f8,r2c04e,r300f0,r4d05e,cycles,instructions"
        self.assertEqual(len(self.groups(POWER9, "-e", events)), 2)
        self.assertEqual(len(self.groups(POWER9, "-e", events, "--per-task")), 1)

    def test_power8_thresholds_must_agree(self):
        self.assertEqual(len(self.groups(POWER8, "-e", "r200100f8,r2001e")), 2)
        self.assertIn("threshold", self.reasons)

    def test_impossible_event_is_named_and_left_out(self):
        self.assertEqual(self.groups(POWER9, "-e", "r5001e,cycles", status=1), [["cycles"]])
        self.assertIn("r5001e cannot be counted", self.reasons)

    def test_unknown_rule_is_admitted(self):
        self.groups("0x00000000ee0f1230", "-e", "r1,r2")
        self.assertIn("not known", self.reasons)

    def test_boxes_get_the_same_groups(self):
        for box in 0, 1:
            for name, text in ("type", str(20 + box)), ("cpumask", "0"), ("format/event", "config:0-7"):
                self.write(f"sys/bus/event_source/devices/uncore_cha_{box}/{name}", text)
        events = "cha/event=0x36/,cha/event=0x11/,uncore_cha_1/event=1/"
        self.groups(SAPPHIRE_RAPIDS, "-e", events)
        self.assertEqual([(line["group"], line["pmu"], len(line["events"])) for line in self.lines],
                         [(1, "uncore_cha_0", 1), (1, "uncore_cha_1", 2), (2, "uncore_cha_0", 1), (2, "uncore_cha_1", 1)])
        self.assertEqual(self.plan(SAPPHIRE_RAPIDS, "-e", events, "--format", "perf").stdout,
                         "{cha/event=0x36/,uncore_cha_1/event=1/},{cha/event=0x11/}\n")

    def test_perf_format_keeps_pmus_and_modifiers(self):
        done = self.plan(ALDER_LAKE, "-e", "{cycles,branches}:u,cpu_core/event=0xc5/D,task-clock", "--format", "perf")
        self.assertEqual(sorted(done.stdout.strip().replace("},", "} ").replace(":D,", ":D ").split()),
                         ["task-clock", "{cpu_atom/branches/u,cpu_atom/cycles/u}",
                          "{cpu_core/branches/u,cpu_core/cycles/u}", "{cpu_core/event=0xc5/}:D"])

    def test_perf_is_told_not_to_merge_groups_with_slots(self):
        one, two = "{r8000,r0148,r0224,r01d1}", "{r8100,r02d1,r81d0}"
        self.assertEqual(self.plan(SAPPHIRE_RAPIDS, "-e", one, "--format", "perf").stdout.count(":X"), 0)
        self.assertEqual(self.plan(SAPPHIRE_RAPIDS, "-e", one, "-e", two, "--format", "perf").stdout.count("}:X"), 2)

    def test_generic_event_that_the_cpu_lacks_is_left_out(self):
        self.assertEqual(self.groups(SAPPHIRE_RAPIDS, "-e", "iTLB-loads,cycles", status=1), [["cycles"]])
        self.assertIn("iTLB-loads has no equivalent", self.reasons)
        self.groups("0x00000000413fd0c1", "-e", "LLC-loads,instructions")
        self.assertIn("only the kernel knows whether it has LLC-loads\n", self.reasons)

    def test_shared_registers_prove_a_plan_the_smallest(self):
        events = ",".join(f"cpu/config=0x12a,config1={value}/" for value in range(1, 200))
        text = self.plan(SAPPHIRE_RAPIDS, "-e", events).stdout
        self.assertIn("100 groups take turns, the fewest possible", text)
        self.assertIn("a different value in an offcore response register", text)

    def test_reason_is_the_rule_that_costs_most(self):
        self.assertEqual(len(self.groups(POWER8, "-e", "r100f8,r1001c,r20012,r20016,r20018")), 3)
        self.assertIn("three of these can use only PMC 2", self.reasons)

    def test_many_events_still_get_the_fewest_groups(self):
        offcore = [f"cpu/config=0x12a,config1={value}/" for value in range(1, 1001)]
        low = [f"r{umask:x}24" for umask in range(1, 251)]
        groups = self.groups(SAPPHIRE_RAPIDS, "-e", ",".join(low + offcore))
        self.assertEqual((len(groups), sum(map(len, groups))), (500, 1250))

    def test_power7_stack_takes_ten_groups_that_all_have_the_run_events(self):
        groups = self.groups("0x003f0201", "--topdown=all")
        self.assertEqual(len(groups), 10)
        self.assertEqual(len({event for group in groups for event in group}), 24)
        for group in groups:
            self.assertLessEqual({"pm_run_cyc", "pm_run_inst_cmpl"}, {event.lower() for event in group})

    def test_wrong_usage(self):
        for args in [], ["cycles"], ["-e", "cycles", "--smt", "half"], ["-e", "cycles", "--format", "xml"]:
            self.assertEqual(self.plan(HASWELL, *args).returncode, 2)


class VendorFacts(Case):
    def setUp(self):
        super().setUp()
        entries = [{"EventName": name, "EventCode": "0xc4", "UMask": hex(umask), "Counter": "0,1,2,3,4,5,6,7"}
                   for umask, name in enumerate("ABCDEFGHIJ", 1)]
        entries += [
            {"EventName": "ALONE", "EventCode": "0xc5", "Counter": "0,1,2,3", "TakenAlone": "1"},
            {"EventName": "TWO.X", "EventCode": "0xc7", "UMask": "0x1", "Counter": "2"},
            {"EventName": "TWO.Y", "EventCode": "0xc7", "UMask": "0x2", "Counter": "2"},
            {"MetricName": "first", "MetricExpr": "A + B + C + D + E"},
            {"MetricName": "second", "MetricExpr": "A + F + G + H + I"},
            {"MetricName": "wide", "MetricExpr": "first + second + J"},
            {"MetricName": "loose", "MetricExpr": "first", "MetricConstraint": "NO_GROUP_EVENTS_NMI"},
            {"MetricName": "choosy", "MetricExpr": "(A if #smt_on else B) / duration_time"},
            {"MetricName": "absent", "MetricExpr": "uncore_imc@event\\=1@"},
        ]
        self.write("vendor/events.json", json.dumps(entries))
        self.catalog = self.root / "vendor.cat"
        done = subprocess.run([PMU, "compile", self.root / "vendor", "--cpuid", "GenuineIntel-6-8F", "-o", self.catalog],
                              capture_output=True, text=True)
        if done.returncode and not Path(PMU).with_name("pmu-import").exists():
            self.skipTest("built without the importer")
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_taken_alone_shares_only_with_fixed_counters(self):
        self.assertEqual(sorted(map(sorted, self.groups(SAPPHIRE_RAPIDS, "-e", "ALONE,A,cycles"))),
                         [["A"], ["ALONE", "cycles"]])

    def test_vendor_limits_apply_where_the_kernel_has_none(self):
        self.assertEqual(len(self.groups(SAPPHIRE_RAPIDS, "-e", "TWO.X,TWO.Y")), 2)
        self.assertIn("can use only counter 2", self.reasons)

    def test_shared_event_is_counted_in_each_metrics_group(self):
        self.assertEqual(sorted("".join(sorted(group)) for group in self.groups(SAPPHIRE_RAPIDS, "-M", "first,second")),
                         ["ABCDE", "AFGHI"])

    def test_metric_too_large_for_a_group_says_why(self):
        self.assertEqual(len(self.groups(SAPPHIRE_RAPIDS, "-M", "wide")), 2)
        self.assertIn("wide may span groups: ten of these can use only counters 0-7", self.reasons)

    def test_vendor_constraint_follows_the_watchdog(self):
        for setting in "on", "off":
            self.groups(SAPPHIRE_RAPIDS, "-M", "loose", "--nmi-watchdog", setting)
            self.assertEqual("says not to group" in self.reasons, setting == "on")

    def test_branch_not_taken_is_not_counted(self):
        for setting, event in ("on", "A"), ("off", "B"):
            done = self.plan(SAPPHIRE_RAPIDS, "-M", "choosy", "--smt", setting, "--format", "perf")
            self.assertEqual(done.stdout, "{%s},duration_time\n" % event)

    def test_missing_pmu_fails_only_a_metric_that_was_named(self):
        self.groups(SAPPHIRE_RAPIDS, "-M", "first,absent", status=1)
        self.assertRegex(self.reasons, "absent is left out: .*uncore_imc")
        self.groups(SAPPHIRE_RAPIDS, "-M", "all")


if __name__ == "__main__":
    unittest.main()
