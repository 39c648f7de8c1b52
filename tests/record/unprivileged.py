"""Recording as a user whom perf_event_paranoid=2 confines to the user space of their own processes."""
import os
import resource
import shutil
import unittest
from pathlib import Path

from support import CONFINE, FAULTS, PAGES, PMU, Case, require_recording, run, skip

USER = [CONFINE, "user"] if os.geteuid() == 0 else []
RECORD = [*USER, "./pmu-mem", "mem", "record", "-e", "page-faults"]

require_recording()
if Path("/proc/sys/kernel/perf_event_paranoid").read_text() != "2\n" or run(*USER, "true").returncode:
    skip("there is no user under perf_event_paranoid=2 here")


def lock_nothing():
    resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0))


class Unprivileged(Case):
    def setUp(self):
        super().setUp()
        os.chmod(".", 0o777)
        for program in FAULTS, Path(PMU).with_name("pmu-mem"):  # the build may be where that user cannot go
            shutil.copy(program, ".")

    def test_what_is_left_out_is_said(self):
        notes = self.check(*RECORD, "--phys-data", "./faults").stderr
        self.assertIn("physical addresses are left out", notes)
        self.assertIn("kernel's accesses are left out", notes)
        self.assertEqual(self.samples("fill_table", "fault_table"), PAGES)
        self.assertEqual({row["event"] for row in self.dump()}, {"page-faults:u"})
        self.assertEqual(self.check(*RECORD, "-U", "-q", "./faults").stderr, "")

    def test_ones_own_process(self):
        subject = self.start_ready(*USER, "./faults", "early", "wait", "late")
        recorder = self.start_ready(*RECORD, "-p", subject.pid, "./faults", "wait")
        subject.communicate("\n")
        recorder.communicate("\n")
        self.assertEqual(self.samples("fill_share", "shared_table"), PAGES)

    def test_refusals_name_the_remedy(self):
        self.assertIn("perf_event_paranoid=0", self.check(*RECORD, "-a", "true", status=1).stderr)
        self.assertIn("perf_event_paranoid=1", self.check(*RECORD, "-K", "true", status=1).stderr)
        if USER:
            self.assertIn("another user", self.check(*RECORD, "-p", os.getpid(), status=1).stderr)
        self.assertEqual(sorted(os.listdir()), ["faults", "pmu-mem"])

    def test_rings_shrink_to_what_may_be_locked(self):
        self.check(*RECORD, "./faults", preexec_fn=lock_nothing)
        self.assertEqual(self.samples("fill_table", "fault_table"), PAGES)
        self.assertIn("ulimit -l", self.check(*RECORD, "-m", "1G", "true", status=1, preexec_fn=lock_nothing).stderr)


unittest.main()
