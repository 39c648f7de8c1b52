"""Uncore boxes, hybrid cores and topology: `pmu` on made-up machines, with stand_in.c as their kernel."""
import errno
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PMU = os.path.abspath(sys.argv.pop(1))
SECOND = 10**9
WHOLE = f"{SECOND} {SECOND}"
HARDWARE, SOFTWARE, CORE, ATOM, IMC_0, IMC_1, POWER = 0, 1, 4, 10, 20, 21, 30
DUMMY = 9
CORE_CYCLES, ATOM_CYCLES = f"{HARDWARE} {CORE << 32}", f"{HARDWARE} {ATOM << 32}"


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"{text}\n")


def write_pmu(name, number, **files):
    for file, text in {"type": number, "format__event": "config:0-7", **files}.items():
        write(f"m/sys/bus/event_source/devices/{name}/{file.replace('__', '/').replace('_dot_', '.')}", text)


def write_cpus(places):
    """Each CPU's package, core id and first thread."""
    write("m/sys/devices/system/cpu/online", f"0-{len(places) - 1}")
    for cpu, (package, core, first) in enumerate(places):
        for name, value in (("physical_package_id", package), ("core_id", core), ("thread_siblings_list", first)):
            write(f"m/sys/devices/system/cpu/cpu{cpu}/topology/{name}", value)


class Scripted(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)
        write("m/cpuid", "GenuineIntel-6-FF-0")
        write_pmu("software", SOFTWARE)

    def pmu(self, script, *words, status=0):
        Path("opens").write_text("")
        env = os.environ | {"SNAPSHOT": "m", "OPEN_LOG": "opens", "SCRIPT": "\n".join(script)}
        done = subprocess.run([PMU, *words], env=env, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + done.stderr

    def stat(self, script, *words, command=("true",)):
        return [json.loads(line) for line in self.pmu(script, "stat", "-j", *words, *command).splitlines()]

    def values(self, script, *words, by="event"):
        return {row[by]: row["counter-value"].removesuffix(".000000") for row in self.stat(script, *words)}

    def opened_on(self, kind):
        return sorted({int(line.split()[2]) for line in Path("opens").read_text().splitlines()
                       if int(line.split()[0]) == kind})


class TwoSockets(Scripted):
    BOXES = [f"{IMC_0} 4 0 counts 16384 {WHOLE}", f"{IMC_0} 4 2 counts 32768 {WHOLE}",
             f"{IMC_1} 4 0 counts 65536 {WHOLE}", f"{IMC_1} 4 2 counts 65536 {SECOND} {SECOND // 2}"]
    CYCLES = [f"{HARDWARE} 0 {cpu} counts {10**cpu} {WHOLE}" for cpu in range(4)]

    def setUp(self):
        super().setUp()
        write_cpus([(0, 0, 0), (0, 0, 0), (1, 0, 2), (1, 1, 3)])
        write("m/sys/devices/system/node/online", "0-1")
        write("m/sys/devices/system/node/node0/cpulist", "0-2")
        write("m/sys/devices/system/node/node1/cpulist", "3")
        write_pmu("cpu", CORE)
        for box, number in enumerate((IMC_0, IMC_1)):
            write_pmu(f"uncore_imc_{box}", number, cpumask="0,2", events__reads="event=4",
                      events__reads_dot_scale="6.103515625e-5", events__reads_dot_unit="MiB")
        write_pmu("power", POWER, cpumask="0-3", events__energy="event=1", events__heat="event=2",
                  events__heat_dot_snapshot=1, **{"events__energy_dot_per-pkg": 1})

    def test_boxes_open_on_their_cpumask_and_add_up_with_scale_and_unit(self):
        row, = self.stat(self.BOXES, "-a", "-e", "reads")
        self.assertEqual((row["counter-value"], row["unit"], row["pcnt-running"]), ("15.000000", "MiB", 87.5))
        self.assertEqual((self.opened_on(IMC_0), self.opened_on(IMC_1)), ([0, 2], [0, 2]))

    def test_boxes_by_socket_and_apart(self):
        self.assertEqual(self.values(self.BOXES, "-a", "--per-socket", "-e", "uncore_imc/reads/", by="socket"),
                         {"S0": "5", "S1": "10"})
        self.assertEqual([(row["cpu"], row["event"], float(row["counter-value"]))
                          for row in self.stat(self.BOXES, "-a", "-A", "-e", "reads")],
                         [("0", "uncore_imc_0/reads/", 1), ("2", "uncore_imc_0/reads/", 2),
                          ("0", "uncore_imc_1/reads/", 4), ("2", "uncore_imc_1/reads/", 8)])

    def test_a_sum_with_a_box_missing_is_no_count(self):
        script = [f"{IMC_1} 4 2 fails {errno.EBUSY}", *self.BOXES, *self.CYCLES]
        self.assertEqual(self.values(script, "-a", "-e", "reads,cycles"), {"reads": "<not supported>", "cycles": "1111"})

    def test_cpus_outside_the_cpumask(self):
        self.assertEqual(self.values(self.BOXES, "-C", "2-3", "-e", "reads"), {"reads": "10"})
        self.assertIn("only on CPU 0,2", self.pmu(self.BOXES, "stat", "-C", "1", "-e", "reads", "true", status=1))

    def test_uncore_events_need_whole_cpus(self):
        script = [*self.BOXES, f"{IMC_0} 4 -1 fails {errno.EINVAL}", f"{IMC_1} 4 -1 fails {errno.EINVAL}",
                  f"{HARDWARE} 0 -1 counts 1 {WHOLE}"]
        self.assertRegex(self.stat(script, "-e", "reads,cycles")[0]["note"], "whole CPUs.*-a")
        self.assertRegex(self.pmu(script, "stat", "-e", "reads", "true"), r"(?s)'system wide'.*15\.00 MiB")

    def test_a_package_event_counts_once_a_package(self):
        self.assertEqual(self.values([f"{POWER} 1 -1 counts 7 {WHOLE}"], "-a", "-e", "energy"), {"energy": "14"})
        self.assertEqual(self.opened_on(POWER), [0, 2])

    def test_intervals_are_differences_except_for_levels(self):
        rows = self.stat([f"{POWER} 2 -1 level 40", *self.CYCLES], "-C", "1", "-e", "heat,cycles", "-I", "1",
                         "--interval-count", "3", "--summary", command=())
        self.assertEqual([float(row["counter-value"]) for row in rows], [40, 10] * 3 + [40, 30])

    def test_topology(self):
        for flag, expected in (("core", {"S0-D0-C0": "11", "S1-D0-C0": "100", "S1-D0-C1": "1000"}),
                               ("die", {"S0-D0": "11", "S1-D0": "1100"}), ("node", {"N0": "111", "N1": "1000"})):
            self.assertEqual(self.values(self.CYCLES, "-a", f"--per-{flag}", "-e", "cycles", by=flag), expected)

    def test_cores_whose_ids_repeat_stay_apart(self):
        write_cpus([(0, 0, 0), (0, 1, 1), (0, 0, 2), (0, 1, 3)])
        self.assertEqual(list(self.values(self.CYCLES, "-a", "--per-core", "-e", "cycles", by="core").values()),
                         ["1", "10", "100", "1000"])

    def test_offline_cpus_are_left_out(self):
        write("m/sys/devices/system/cpu/online", "0,3")
        self.assertEqual(self.values(self.CYCLES, "-a", "-e", "cycles"), {"cycles": "1001"})

    def test_scaling_neither_overflows_nor_loses_digits(self):
        for numbers, expected in ((f"{2**62} {4 * 10**17} {2 * 10**17}", 2**63), (f"{2**64 - 1} 5 5", 2**64 - 1),
                                  (f"{2**63} 1000 1", 2**64 - 1), ("1000 3 2", 1500)):
            self.assertEqual(self.values([f"{HARDWARE} 0 -1 counts {numbers}"], "-e", "cycles"), {"cycles": str(expected)})

    def test_each_cpu_is_scaled_by_its_own_time(self):
        script = [f"{HARDWARE} 0 0 counts 100 {SECOND} {SECOND // 10}", f"{HARDWARE} 0 1 counts 1 {WHOLE}"]
        self.assertEqual(self.values(script, "-C", "0-1", "-e", "cycles"), {"cycles": "1001"})
        self.assertEqual(self.values(script, "-C", "0-1", "--no-scale", "-e", "cycles"), {"cycles": "101"})

    def test_waits_that_the_kernel_loses_with_a_child_are_scaled_up(self):
        clock = f"{SOFTWARE} {DUMMY} -2 counts 0 {WHOLE}"
        cycles, instructions = f"{HARDWARE} 0 -1 counts 100 {SECOND // 4} {SECOND // 4}", f"{HARDWARE} 1 -1 counts 7 {WHOLE}"
        rows = self.stat([clock, cycles, instructions], "-e", "cycles,instructions")
        self.assertEqual([(float(row["counter-value"]), row["pcnt-running"]) for row in rows], [(400, 25), (7, 100)])
        nearly = f"{HARDWARE} 0 -1 counts 100 {SECOND * 97 // 100} {SECOND * 97 // 100}"
        self.assertEqual(self.values([clock, nearly], "-e", "cycles"), {"cycles": "100"})

    def test_an_estimate_never_shows_as_whole(self):
        row, = self.stat([f"{HARDWARE} 0 -1 counts 5 {SECOND} {SECOND - 1}"], "-e", "cycles")
        self.assertEqual(row["pcnt-running"], 99.99)

    def test_the_watchdog_is_named_only_when_it_is_on(self):
        for rule in (f"counts 0 {SECOND} 0", "evicted"):
            for setting in (0, 1):
                write("m/proc/sys/kernel/nmi_watchdog", setting)
                row = self.stat([f"{HARDWARE} -1 -1 {rule}"], "-e", "{cycles,instructions}")[1]
                self.assertEqual(row["counter-value"], "<not counted>")
                self.assertEqual("kernel.nmi_watchdog=0" in row["note"], bool(setting))

    def test_an_unsupported_leader_leaves_the_rest_grouped(self):
        script = [f"{HARDWARE} 0 -1 fails {errno.ENOENT}", f"{HARDWARE} -1 -1 counts 3 {WHOLE}"]
        self.assertEqual(self.values(script, "-e", "{cycles,instructions,branches}"),
                         {"cycles": "<not supported>", "instructions": "3", "branches": "3"})
        self.assertIn("member", Path("opens").read_text())

    def test_a_group_too_large(self):
        script = [f"{HARDWARE} -1 -1 fits 2", f"{HARDWARE} -1 -1 counts 3 {WHOLE}"]
        self.assertIn("the group is too large", self.pmu(script, "doctor", "{cycles,instructions,branches}", status=1))
        self.assertEqual(set(self.values(script, "-e", "{cycles,instructions,branches}:W").values()), {"3"})

    def test_doctor(self):
        write("m/proc/sys/kernel/nmi_watchdog", 1)
        script = [f"{HARDWARE} 0 -1 counts 3 {WHOLE}", f"{SOFTWARE} -1 -1 counts 3 {WHOLE}"]
        checks = {row["check"]: row for row in map(json.loads, self.pmu(script, "doctor", "-j").splitlines())}
        self.assertIn("pmu compile --install", checks["event names"]["remedy"])
        self.assertIn("nmi_watchdog=0", checks["all counters"]["remedy"])
        self.assertEqual([checks[name]["result"] for name in ("hardware events", "uncore PMUs")], ["yes", "yes"])


class Hybrid(Scripted):
    """The task spends a quarter of its second on CPU 3, the one small core."""
    CLOCK = f"{SOFTWARE} {DUMMY} 3 counts 0 {SECOND} {SECOND // 4}"
    BIG_CLOCKS = [f"{SOFTWARE} {DUMMY} -2 counts 0 {WHOLE}", f"{SOFTWARE} {DUMMY} -1 counts 0 {SECOND} {SECOND // 4}"]
    ON_BIG = f"counts 900 {SECOND} {3 * SECOND // 4}"

    def setUp(self):
        super().setUp()
        write_cpus([(0, cpu, cpu) for cpu in range(4)])
        write_pmu("cpu_core", CORE, cpus="0-2")
        write_pmu("cpu_atom", ATOM, cpus="3")

    def one(self, script, *words):
        row, = self.stat([*script, self.CLOCK, *self.BIG_CLOCKS], *words)
        return row["counter-value"].removesuffix(".000000"), row["pcnt-running"], row.get("note")

    def test_both_kinds_add_up_unscaled(self):
        script = [f"{CORE_CYCLES} -1 {self.ON_BIG}", f"{ATOM_CYCLES} -1 counts 100 {SECOND} {SECOND // 4}"]
        self.assertEqual(self.one(script, "-e", "cycles"), ("1000", 100, None))
        self.assertEqual(self.values([*script, self.CLOCK], "--no-merge", "-e", "cycles:u"),
                         {"cpu_core/cycles/u": "900", "cpu_atom/cycles/u": "100"})

    def test_each_kind_is_scaled_for_its_own_waiting(self):
        script = [f"{CORE_CYCLES} -1 {self.ON_BIG}", f"{ATOM_CYCLES} -1 counts 50 {SECOND} {SECOND // 8}"]
        self.assertEqual(self.one(script, "-e", "cycles"), ("1000", 87.5, None))

    def test_a_raw_code_says_which_cpus_it_covers(self):
        self.assertEqual(self.one([f"{CORE} 0xc0 -1 {self.ON_BIG}"], "-e", "rc0"),
                         ("900", 100, "counted only on CPU 0-2"))
        self.assertEqual(self.opened_on(SOFTWARE), [-1, 3])
        self.assertEqual(self.one([f"{CORE} 0xc0 -1 counts 300 {SECOND} {SECOND // 4}"], "-e", "rc0")[:2], ("900", 33.33))
        self.assertEqual(self.one([f"{CORE} 0xc0 -1 counts 1 {WHOLE}"], "-a", "-e", "rc0"),
                         ("3", 100, "counted only on CPU 0-2"))

    def test_an_event_that_one_kind_lacks(self):
        value, _, note = self.one([f"{CORE_CYCLES} -1 {self.ON_BIG}"], "-e", "cycles")
        self.assertEqual(value, "900")
        self.assertRegex(note, "only on CPU 0-2.*no such generic event")

    def test_each_pmu_opens_on_its_own_cpus(self):
        script = [f"{CORE_CYCLES} -1 counts 100 {WHOLE}", f"{ATOM_CYCLES} -1 counts 1 {WHOLE}"]
        self.assertEqual(self.one(script, "-a", "-e", "cycles"), ("301", 100, None))
        self.assertEqual(self.one(script, "-C", "3", "-e", "cycles"), ("1", 100, None))


unittest.main()
