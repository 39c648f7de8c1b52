"""Runs `pmu compile` on files in a fresh folder, with no installed catalog unless a test names one."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

PMU = os.path.abspath(os.environ["PMU"])
HASWELL = "GenuineIntel-6-3C"
EMAG = "0x00000000500f0000"


def event(name, code, **keys):
    return {"EventName": name, "EventCode": code, **keys}


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        # Deep enough that no search for parents leaves the temporary folder.
        self.top = Path(folder.name, "a/b/c/d/e")
        self.top.mkdir(parents=True)

    def write(self, files):
        for name, content in files.items():
            path = self.top / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if not isinstance(content, (str, bytes)):
                content = json.dumps(content, indent=1)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def pmu(self, *args, status=0, **options):
        done = subprocess.run([PMU, *args], cwd=self.top, capture_output=True, text=True, errors="replace",
                              env=os.environ | {"XDG_DATA_HOME": str(self.top / "home")}, **options)
        if status is not None:
            self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def compile(self, *args, status=0, **options):
        return self.pmu("compile", "--catalog", "none", "-o", "out.cat", *args, status=status, **options)

    def compiled_bytes(self, *args):
        self.compile(*args)
        return (self.top / "out.cat").read_bytes()

    def refused(self, args, *words):
        message = self.compile(*args, status=1).stderr
        for word in words:
            self.assertIn(word, message)

    def encode(self, cpu, spec):
        """The attrs, or None if the name means nothing there."""
        done = self.pmu("encode", "--json", "--catalog", "out.cat", "--cpu", cpu, spec, status=None)
        self.assertIn(done.returncode, (0, 1))
        return json.loads(done.stdout).get("events") if done.stdout else None

    def config(self, cpu, spec, word="config"):
        attrs = self.encode(cpu, spec)
        return int(attrs[0].get(word, "0"), 16) if attrs else None

    def terms(self, cpu, spec):
        """The PMU and terms of an event whose layout only a kernel knows."""
        attr, = self.encode(cpu, spec)
        pairs = (term.split("=") for term in attr["terms"].split(","))
        return attr["pmu"], {name: int(value, 0) for name, value in pairs}
