"""pmu list, show, cpus, decode and snapshot, as a user runs them."""
import fcntl
import json
import os
import pty
import struct
import subprocess
import termios
import unittest
from pathlib import Path

from processes import InFolder

PMU = os.environ["PMU"]
CPU_ID = "GenuineIntel-6-5E-3"
ODD_TEXT = 'A "quoted" word, a \\ and \x1b[31m an escape\x7f in caf\u00e9 text, and more of it'
EVENTS = [
    {"EventName": "LOADS.MISS", "EventCode": "0xd3", "UMask": "0x1", "Counter": "0,1", "PEBS": "1",
     "Errata": "SKL1", "BriefDescription": "Loads that miss every cache " * 6, "PublicDescription": "In full."},
    {"EventName": "LOADS.OLD", "EventCode": "0xd3", "UMask": "0x2", "Deprecated": "1"},
    {"EventName": "LOADS.SLOW", "EventCode": "0xcd", "UMask": "0x1", "MSRIndex": "0x3F6", "MSRValue": "0x4"},
    {"EventName": "ODD", "EventCode": "0x1", "BriefDescription": ODD_TEXT},
    {"MetricName": "miss_rate", "MetricExpr": "LOADS.MISS / duration_time", "MetricGroup": "Summary;Memory"},
]


class Commands(InFolder):
    def setUp(self):
        super().setUp()
        Path("tiny").mkdir()
        Path("tiny/cache.json").write_text(json.dumps(EVENTS))
        self.compile("tiny")

    def compile(self, source):
        subprocess.run([PMU, "compile", source, "--cpuid", CPU_ID, "-o", "c"], check=True, capture_output=True)

    def command(self, command, *words):
        return [PMU, command, "--catalog", "c", "--cpu", CPU_ID, *words]

    def pmu(self, *words, stdin=None, status=0):
        done = subprocess.run(self.command(*words), input=stdin, capture_output=True, encoding="utf-8")
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def objects(self, *words, **options):
        return [json.loads(line) for line in self.pmu(*words, "--json", **options).stdout.splitlines()]

    def names(self, *words):
        return self.pmu("list", "--format", "names", *words).stdout.split()

    def test_list_groups_by_topic(self):
        self.assertIn("cache:\n  loads.miss  [cpu]\n      Loads that", self.pmu("list").stdout)
        self.assertIn("      In full.\n      terms: event=0xd3,umask=0x1\n", self.pmu("list", "--long").stdout)
        self.assertEqual(self.objects("list", "odd"), [
            {"name": "odd", "kind": "event", "pmu": "cpu", "topic": "cache", "description": ODD_TEXT}])

    def test_filters(self):
        self.assertEqual(self.names("loads.*"), ["loads.miss", "loads.slow"])
        self.assertEqual(self.names("loads.*", "--deprecated", "-n", "2"), ["loads.miss", "loads.slow"])
        self.assertEqual(self.names("loads.old", "--deprecated"), ["loads.old"])
        self.assertIn("--deprecated", self.pmu("list", "loads.old").stderr)
        self.assertEqual(self.names("--topic", "summary"), ["miss_rate"])
        self.assertIn("no PMU called 'gpu'", self.pmu("list", "--pmu", "gpu").stderr)
        self.pmu("list", "--format", "xml", status=2)
        self.pmu("list", "--limit", "-1", status=2)

    def test_a_cpu_without_a_table_is_pointed_out(self):
        for words in (["list"], ["decode", "r8"]):
            self.assertIn("no catalog has this CPU's own events", self.pmu(*words, "--cpu", "cortex-a15").stderr)
            self.assertEqual(self.pmu(*words).stderr, "")

    def test_text_stays_text(self):
        self.assertIn("a \\ and \\x1b[31m an escape\\x7f in caf\u00e9 text, and", self.pmu("list", "odd").stdout)

    def test_a_terminal_gets_wrapped_lines(self):
        reader, writer = pty.openpty()
        fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("4H", 24, 40, 0, 0))
        subprocess.run(self.command("list", "loads.miss"), stdout=writer, env=os.environ | {"NO_COLOR": "1"})
        os.close(writer)
        text = b""
        while text.count(b"cache") < 6:
            text += os.read(reader, 4096)
        os.close(reader)
        self.assertLessEqual(max(map(len, text.splitlines())), 40)

    def test_show(self):
        event, metric = self.objects("show", "LOADS.MISS", "miss_rate")
        self.assertEqual((event["perf"], event["counters"], event["errata"], event["precise"], event["catalog"]),
                         ("cpu/event=0xd3,umask=0x1/", "0,1", "SKL1", True, "c"))
        self.assertEqual(metric["formula"], EVENTS[-1]["MetricExpr"])
        self.assertEqual(self.objects("show", "summary"), [metric])
        self.assertIn("did you mean miss_rate?", self.pmu("show", "mis_rate", status=1).stderr)

    def test_cpus_marks_this_one(self):
        self.assertEqual([cpu["name"] for cpu in self.objects("cpus") if cpu["this_machine"]], ["tiny"])
        self.assertEqual([(cpu["name"], cpu["events_of"]) for cpu in self.objects("cpus", "arm1156")],
                         [("arm1156", "arm11")])

    def test_decode_answers_every_line(self):
        exact, broken, near = self.objects("decode", "-", stdin="0x5101d3\r\ncpu/\nr140001d3\n", status=1)
        self.assertEqual((exact["exact"], exact["near"], exact["modifiers"]), (["loads.miss"], [], "u"))
        self.assertIn("error", broken)
        self.assertEqual(near["near"], [{"name": "loads.miss", "differs": "cmask=20", "pmu": "cpu"}])
        self.assertIn("add :u", self.pmu("decode", "0x5101d3").stdout)

    def test_a_platform_list_survives_compiling(self):
        first = self.pmu("list", "--format", "platform").stdout
        self.assertEqual([line.split("\t")[:3] for line in first.splitlines()],
                         [["0x1", "ODD", "0-0"], ["0x1d3", "LOADS.MISS", "0-0"]])
        first = first.replace("0-0", "10-2000", 1)
        Path("list.txt").write_text(first, encoding="utf-8")
        self.compile("list.txt")
        self.assertEqual(self.pmu("list", "--format", "platform").stdout, first)
        self.assertIn("allowed periods: 10-2000", self.pmu("show", "odd").stdout)

    def test_stat_names_a_raw_code(self):
        done = subprocess.run([PMU, "stat", "-j", "-e", "software/config=1/,page-faults", "true"],
                              capture_output=True, text=True)
        rows = [json.loads(line) for line in done.stderr.splitlines() if line.startswith("{")]
        if not rows:
            self.skipTest("this user may not count: " + done.stderr)
        self.assertEqual([row.get("name") for row in rows], ["task-clock", None])

    def test_a_snapshot_lists_as_this_machine_does(self):
        subprocess.run([PMU, "snapshot", "s"], check=True)
        live, saved = (subprocess.check_output([PMU, "list", "--json", "--long", *where])
                       for where in ([], ["--machine", "s"]))
        self.assertEqual(live, saved)


unittest.main()
