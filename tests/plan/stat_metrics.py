#!/usr/bin/env python3
"""`pmu stat -M`: on this kernel's software events, and with a script for a kernel on made-up machines."""
import errno
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PMU = os.environ["PMU"]
SCRIPTED = os.path.abspath(sys.argv.pop(1))
SECOND = 10**9
SOFTWARE, CORE = 1, 4
WORK = [sys.executable, "-c", "import time; x = bytearray(1 << 22); time.sleep(0.05)"]
METRICS = {
    "faults_per_ms": r"page\-faults / (task\-clock / 1e6)",
    "busy": r"task\-clock / 1e9 / duration_time",
    "user_share": "d_ratio(user_time, user_time + system_time)",
}
# Thousands of cycles, by PM_CMPLU_STALL_ or PM_ name. Each parent is larger than its children together.
POWER7 = {
    "RUN_CYC": 1000, "RUN_INST_CMPL": 400, "GRP_CMPL": 200, "1PLUS_PPC_CMPL": 170, "GCT_NOSLOT_CYC": 100,
    "GCT_NOSLOT_IC_MISS": 31, "GCT_NOSLOT_BR_MPRED": 29, "GCT_NOSLOT_BR_MPRED_IC_MISS": 7, "CMPLU_STALL": 700,
    "LSU": 300, "REJECT": 60, "ERAT_MISS": 23, "DCACHE_MISS": 190, "STORE": 19, "FXU": 90, "DIV": 41, "DFU": 3,
    "VECTOR": 50, "VECTOR_LONG": 13, "SCALAR": 70, "SCALAR_LONG": 17, "THRD": 53, "IFU": 80, "BRU": 43,
}


def run(*words, **options):
    return subprocess.run(words, capture_output=True, text=True, timeout=60, **options)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"{text}\n")


def objects(text):
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


def values(text):
    return {(row.get("interval"), row.get("cpu"), row["metric"]): row["value"]
            for row in objects(text) if "metric" in row}


@unittest.skipUnless(Path(PMU).with_name("pmu-import").exists(), "built without the importer")
class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)
        self.env = os.environ | {"XDG_DATA_HOME": folder.name}

    def pmu(self, *words, program=PMU, status=0, **options):
        done = run(program, *words, env=self.env, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + done.stderr

    def assert_same(self, ours, theirs):
        self.assertTrue(ours)
        self.assertEqual(ours.keys(), theirs.keys())
        for key, value in ours.items():
            if value is None or theirs[key] is None:
                self.assertEqual(value, theirs[key], key)
            else:
                self.assertAlmostEqual(value, theirs[key], delta=1e-5 * abs(value) + 1e-9, msg=key)


@unittest.skipUnless(run(PMU, "stat", "-e", "page-faults", "true").returncode == 0, "nothing may be counted")
class OwnMetrics(Case):
    def setUp(self):
        super().setUp()
        write("mine.json", json.dumps([{"MetricName": name, "MetricExpr": formula, "MetricGroup": "Mine"}
                                                  for name, formula in METRICS.items()]))
        self.pmu("compile", "--install", "mine.json", "--cpuid", ".*")

    def saved(self, *options):
        self.pmu("stat", "-M", "Mine", "-o", "counts", *options, *WORK)
        return Path("counts").read_text()

    def read_back(self):
        return values(self.pmu("metrics", "--counts", "counts", "-j", "Mine"))

    def test_metric_is_its_formula_of_the_counts(self):
        text = self.saved("-j")
        counts = {row["event"].removesuffix(":u"): float(row["counter-value"]) for row in objects(text) if "event" in row}
        self.assertAlmostEqual(values(text)[None, None, "faults_per_ms"], counts["page-faults"] / counts["task-clock"])

    def test_saved_json_gives_the_same_metrics(self):
        for options in [], ["-I", "20"], ["-r", "2"], ["--replay"], ["-e", "page-faults,cs"]:
            with self.subTest(options):
                self.assert_same(values(self.saved("-j", *options)), self.read_back())

    def test_saved_csv_gives_the_same_metrics(self):
        for options in [], ["-r", "2"], ["--replay"]:
            with self.subTest(options):
                rows = [line.split(",") for line in self.saved("-x,", *options).splitlines() if line.startswith(",")]
                self.assert_same({(None, None, row[-1].removesuffix(" (user space only)")): float(row[-2])
                                  for row in rows}, self.read_back())

    def test_each_cpu_has_its_own_times(self):
        if run(PMU, "stat", "-a", "-e", "cs", "true").returncode:
            self.skipTest("whole CPUs may not be counted")
        text = self.saved("-j", "-a", "-A")
        times = {(row["cpu"], row["event"]): float(row["counter-value"]) for row in objects(text) if "event" in row}
        for (_, cpu, metric), value in values(text).items():
            self.assertIsNotNone(value)
            if metric == "user_share":
                self.assertAlmostEqual(value * (times[cpu, "user_time"] + times[cpu, "system_time"]),
                                       times[cpu, "user_time"], delta=1)
        self.assert_same(values(text), self.read_back())

    def test_group_key_tells_apart_groups_that_ran_equally_long(self):
        rows = [(1, "task-clock", 1e6), (2, "page-faults", 6), (2, "task-clock", 2e6)]
        write("counts", "\n".join(json.dumps({"counter-value": str(value), "event": event, "group": group,
                                              "event-runtime": SECOND}) for group, event, value in rows))
        self.assertEqual(self.read_back()[None, None, "faults_per_ms"], 3)

    def test_csv_tells_apart_groups_that_ran_nearly_as_long(self):
        rows = [(1e6, "task-clock", SECOND), (6, "page-faults", SECOND + 999), (2e6, "task-clock", SECOND + 999)]
        write("counts", "\n".join(f"{value:.0f},,{event},{time},50.00,," for value, event, time in rows))
        self.assertEqual(self.read_back()[None, None, "faults_per_ms"], 3)

    def test_metric_only_page_and_exit_status(self):
        text = self.pmu("stat", "-j", "-M", "busy", "--metric-only", "--html", "page", "sh", "-c", "exit 3", status=3)
        self.assertEqual([row["metric"] for row in objects(text)], ["busy"])
        self.assertIn("busy", Path("page").read_text())

    def test_mistakes_stop_before_the_command(self):
        self.pmu("stat", "-M", "idle", "touch", "ran", status=1)
        self.pmu("stat", "-M", "busy", "--html", "no/folder", "touch", "ran", status=1)
        for options in ["--replay", "-I", "10"], ["--no-scale"], ["--topdown=0"], ["--set", "x"]:
            self.pmu("stat", "-M", "busy", *options, "touch", "ran", status=2)
        self.assertFalse(Path("ran").exists())


class Power7(Case):
    def setUp(self):
        super().setUp()
        write("m/cpuid", "0x003f0201")
        write("m/sys/devices/system/cpu/online", "0")
        for name, number in ("software", SOFTWARE), ("cpu", CORE):
            write(f"m/sys/bus/event_source/devices/{name}/type", number)
        write("m/sys/bus/event_source/devices/cpu/format/event", "config:0-19")
        names = {f"PM_{name}" if "_CMPL" in name or name[:3] in ("RUN", "GCT", "CMP") else f"PM_CMPLU_STALL_{name}": count
                 for name, count in POWER7.items()}
        self.counts = {row["events"][0]["config"]: names[row["spec"]] * 1000
                       for row in objects(self.pmu("encode", "--machine", "m", "--json", *names))}

    def stat(self, *words, running=SECOND, first=(), **options):
        rules = [f"{CORE} {code} -1 counts {count * running // SECOND} {SECOND} {running}"
                 for code, count in self.counts.items()]
        self.env |= {"SNAPSHOT": "m", "OPEN_LOG": "opens", "SCRIPT": "\n".join([*first, *rules])}
        return self.pmu("stat", *words, program=SCRIPTED, **{"stdin": subprocess.DEVNULL} | options)

    def assert_leaves_sum_to_the_cpi(self, text):
        nodes = [row for row in objects(text) if "metric" in row]
        parents = {row.get("parent") for row in nodes}
        leaves = [row["value"] for row in nodes if row["metric"] not in parents]
        self.assertEqual(nodes[0]["value"], 2.5)
        self.assertGreater(len(leaves), 20)
        self.assertGreaterEqual(min(leaves), -1e-9)
        self.assertAlmostEqual(sum(leaves), 2.5)

    def test_multiplexed_stack(self):
        text = self.stat("-j", "--topdown=all", "true", running=SECOND // 10)
        self.assertEqual({row["group"] for row in objects(text) if "event" in row}, set(range(1, 11)))
        self.assert_leaves_sum_to_the_cpi(text)

    def test_replayed_stack_takes_ten_runs_with_the_same_input(self):
        write("input", "first\nsecond")
        with open("input") as stdin:
            text = self.stat("-j", "--topdown=all", "--replay", "sh", "-c", "read line; echo $line", stdin=stdin)
        self.assertEqual(text.count("first\n"), 10)
        self.assert_leaves_sum_to_the_cpi(text)

    def test_replay_refuses_input_that_only_one_run_would_get(self):
        text = self.stat("--topdown", "--replay", "sh", "-c", "cat; sleep 0.1", stdin=None, input="once\n", status=1)
        self.assertIn("same input from a pipe", text)

    def test_saved_stack_is_read_back(self):
        ours = values(self.stat("-j", "--topdown=all", "true"))
        for options in ["-j"], ["-x,"], ["-j", "--replay"], ["-x,", "--replay"]:
            with self.subTest(options):
                self.stat("--topdown=all", "-o", "counts", *options, "true")
                self.assert_same(ours, values(self.pmu("metrics", "--machine", "m", "--counts", "counts", "-j",
                                                       "--topdown=all")))

    def test_refused_event_spoils_only_its_own_nodes(self):
        nodes = objects(self.stat("-j", "--metric-only", "--topdown=all", "true",
                                  first=[f"{CORE} 0x40014 -1 fails {errno.EINVAL}"]))
        lost = [row for row in nodes if row["value"] is None]
        self.assertTrue(0 < len(lost) <= 3, lost)
        self.assertRegex(lost[0]["reason"], "(?i)PM_CMPLU_STALL_DIV: not supported")

    def test_events_of_a_replay_keep_their_rows(self):
        rows = objects(self.stat("-j", "--replay", "-e", "r40014,r40012,r5001e,r20014", "true"))
        self.assertEqual({row["event"]: row["counter-value"] for row in rows},
                         {"r40014": "41000.000000", "r40012": "70000.000000", "r20014": "90000.000000",
                          "r5001e": "<not supported>"})


if __name__ == "__main__":
    unittest.main()
