"""What the tests in guests share. An emulated cycle is one instruction."""
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
WORKLOADS = [f"tests/workloads/{name}" for name in ("known", "confine", "read_self")]
PATIENCE = "900"  # seconds, for a host that is busy with other work
LOOP = 400_000_000
RUN_LOOP = f"./known loop {LOOP}"
STAT = "./pmu stat -j"


def times(count, event):
    return ",".join([event] * count)


def sysctl(name, value):
    return f"echo {value} >/proc/sys/kernel/{name}"


class Guest(unittest.TestCase):
    """Boots `machine` once, and runs `commands` there in order, beside `files`. The tests look at the results."""
    machine = arch = ""
    commands = {}
    files = {}

    @classmethod
    def setUpClass(cls):
        subprocess.run([TOP / "scripts/build", cls.arch, "product", *WORKLOADS], check=True)
        script = "".join(f"echo '@@ {name}'; {command}\necho \"@@= $?\"\n" for name, command in cls.commands.items())
        with tempfile.TemporaryDirectory() as folder:
            Path(folder).chmod(0o755)
            for name in ("pmu", "pmukit-vendor.cat", *WORKLOADS):
                shutil.copy(TOP / f"build-{cls.arch}" / name, folder)
            for name, text in cls.files.items():
                Path(folder, name).write_text(text)
            done = subprocess.run([TOP / "scripts/run-guest", cls.machine, folder, script], text=True,
                                  env={"GUEST_TIMEOUT": PATIENCE} | os.environ, stdout=subprocess.PIPE, check=True)
        cls.results = {name: (text, int(status))
                       for name, text, status in re.findall(r"^@@ (\S+)\n(.*?)^@@= (\d+)$", done.stdout, re.M | re.S)}

    def text(self, name, status=0):
        text, actual = self.results[name]
        self.assertEqual(actual, status, text)
        return text

    def rows(self, name):
        return [json.loads(line) for line in self.text(name).splitlines() if line.startswith("{")]

    def assert_near(self, row, expected, percent):
        self.assertNotIn("<", row["counter-value"], row)
        self.assertAlmostEqual(float(row["counter-value"]), expected, delta=expected * percent / 100, msg=row)

    def assert_whole(self, name, expected, percent):
        rows = self.rows(name)
        self.assertTrue(rows)
        for row in rows:
            self.assert_near(row, expected, percent)
            self.assertEqual(row["pcnt-running"], 100, row)
