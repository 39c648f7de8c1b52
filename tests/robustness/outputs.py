"""A full disk, a closed pipe and a kill in mid-write."""
import os
import resource
import signal
import subprocess
import unittest

from sources import HASWELL, PMU, Case, event

MODEL = ("--catalog", "none", "--cpu", "power7")
PRINTERS = [("list", *MODEL), ("list", "--json", *MODEL), ("list", "--format", "platform", *MODEL), ("cpus",),
            ("show", "pm_run_cyc", *MODEL), ("encode", "pm_run_cyc", *MODEL), ("decode", "r20016", *MODEL),
            ("plan", "-e", "pm_run_cyc", *MODEL), ("--help",)]


def file_size_limit(size, on_excess):
    def apply():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGXFSZ, on_excess)
    return apply


class StandardOutput(unittest.TestCase):
    def run_into(self, output, args, **options):
        return subprocess.run([PMU, *args], stdout=output, stderr=subprocess.PIPE, text=True, timeout=60, **options)

    def test_a_full_disk_is_a_failure(self):
        for args in PRINTERS:
            with self.subTest(args), open("/dev/full", "w") as full:
                done = self.run_into(full, args)
                self.assertEqual(done.returncode, 1)
                self.assertIn("No space left", done.stderr)

    def test_a_closed_pipe_ends_it_quietly(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for args in PRINTERS:
            with self.subTest(args):
                done = self.run_into(writer, args)
                self.assertEqual((done.returncode, done.stderr), (-signal.SIGPIPE, ""))

    def test_endless_input_stops_when_nothing_can_be_written(self):
        for command, spec in (("encode", "pm_run_cyc"), ("decode", "r20016")):
            with open("/dev/full", "w") as full, subprocess.Popen(["yes", spec], stdout=subprocess.PIPE) as specs:
                self.assertEqual(self.run_into(full, (command, *MODEL, "-"), stdin=specs.stdout).returncode, 1)


class Files(Case):
    def setUp(self):
        super().setUp()
        self.write({"old.json": [event("MINE", "1")],
                    "new.json": [event(f"E{number}", "2") for number in range(2000)]})

    def test_a_full_disk_keeps_the_old_file(self):
        for options in ([], ["--emit", "c"]):
            self.write({"out.cat": "old"})
            message = self.compile("new.json", "--cpuid", HASWELL, *options, status=1,
                                   preexec_fn=file_size_limit(10000, signal.SIG_IGN), restore_signals=False).stderr
            self.assertIn("cannot write out.cat: File too large", message)
            self.assertEqual((self.top / "out.cat").read_text(), "old")
            self.assertEqual(sorted(os.listdir(self.top)), ["new.json", "old.json", "out.cat"])

    def test_a_kill_in_mid_write_leaves_the_installed_catalog_working(self):
        install = ("compile", "--install", "-o", "mine", "--cpuid", HASWELL)
        self.pmu(*install, "old.json")
        self.pmu(*install, "new.json", status=-signal.SIGXFSZ, preexec_fn=file_size_limit(10000, signal.SIG_DFL))
        self.assertIn('"0x1"', self.pmu("encode", "--json", "--cpu", HASWELL, "mine").stdout)

    def test_a_snapshot_is_whole_or_absent(self):
        self.pmu("snapshot", "saved", status=1, preexec_fn=file_size_limit(1, signal.SIG_IGN), restore_signals=False)
        self.assertEqual(sorted(os.listdir(self.top)), ["new.json", "old.json"])
        self.pmu("snapshot", "saved", status=-signal.SIGXFSZ, preexec_fn=file_size_limit(1, signal.SIG_DFL))
        self.assertFalse((self.top / "saved").exists())


if __name__ == "__main__":
    unittest.main()
