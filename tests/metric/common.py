"""Runs `pmu metrics` on a made-up CPU whose metrics each test defines."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

PMU = os.path.abspath(os.environ["PMU"])
SKIP = 77
HASWELL = "GenuineIntel-6-3C"
POWER7 = ("--catalog", "none", "--cpu", "power7")
EVENTS = [{"EventName": name, "EventCode": code} for code, name in enumerate(["A", "B", "C", "D.E"], 0x11)] + [
    {"EventName": "SLOW", "EventCode": 0x20, "RetirementLatencyMean": 7.5},
    {"EventName": "UNC_READS", "Unit": "iMC", "EventCode": 4, "ScaleUnit": "0.5MiB"},
]


def metric(name, expression, **keys):
    return {"MetricName": name, "MetricExpr": expression, **keys}


def counts(**values):
    return "".join(f"{value},,{name},1000,100.00,,\n" for name, value in values.items())


class Case(unittest.TestCase):
    machine = POWER7

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.top = Path(folder.name)

    def pmu(self, *args, status=0, **options):
        done = subprocess.run([PMU, *args], cwd=self.top, capture_output=True, text=True, errors="replace",
                              env=os.environ | {"XDG_DATA_HOME": str(self.top / "home")}, **options)
        if status is not None:
            self.assertEqual(done.returncode, status, done.stdout[-2000:] + done.stderr)
        return done

    def define(self, *metrics):
        (self.top / "cpu.json").write_text(json.dumps([*EVENTS, *metrics]))
        self.pmu("compile", "--catalog", "none", "cpu.json", "--cpuid", HASWELL, "-o", "cpu.cat")
        self.machine = ("--catalog", "cpu.cat", "--cpu", HASWELL)

    def add_boxes(self, count):
        """Makes the CPU a snapshot with that many memory controllers."""
        files = {"cpu/type": "4", "cpu/format/event": "config:0-7"}
        for box in range(count):
            files |= {f"uncore_imc_{box}/{name}": text for name, text in
                      {"type": str(20 + box), "cpumask": "0", "format/event": "config:0-7"}.items()}
        for name, text in files.items():
            path = self.top / "m/sys/bus/event_source/devices" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text + "\n")
        (self.top / "m/cpuid").write_text(HASWELL)
        self.machine = ("--catalog", "cpu.cat", "--machine", "m")

    def run_metrics(self, saved, *args, **options):
        (self.top / "counts").write_bytes(saved.encode() if isinstance(saved, str) else saved)
        return self.pmu("metrics", *self.machine, "--counts", "counts", *args, **options)

    def rows(self, saved, *args, status=0):
        return [json.loads(line) for line in self.run_metrics(saved, "-j", *args, status=status).stdout.splitlines()]

    def values(self, saved, *args):
        return [row["value"] for row in self.rows(saved, *args, status=None)]

    def named(self, saved, *args):
        return {row["metric"]: row for row in self.rows(saved, *args)}

    def refused(self, saved, args, *words, status=1, **options):
        message = self.run_metrics(saved, *args, status=status, **options).stderr
        for word in words:
            self.assertIn(word, message)
