"""Recordings of page faults on this machine's kernel."""
import os
import pty
import re
import resource
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from support import FAULTS, PAGE_FAULTS, PAGES, PMU, STORM, Case, may_record_all_cpus, require_recording

require_recording()
needs_all_cpus = unittest.skipUnless(may_record_all_cpus(), "whole CPUs may not be recorded")
READY = ["sh", "-c", "echo ready; read line"]


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


class Commands(Case):
    def test_the_function_and_the_array_are_named(self):
        summary = self.check(*PAGE_FAULTS, FAULTS).stderr
        self.assertEqual(self.samples("fill_table", "fault_table"), PAGES)
        self.assertIn(f"wrote {len(self.dump())} samples to perf.data", summary)

    def test_threads_and_children_are_followed(self):
        self.check(*PAGE_FAULTS, FAULTS, "threads", "fork")
        self.assertEqual(self.samples("fill_table", "fault_table"), PAGES)
        self.assertEqual(len({row["tid"] for row in self.dump() if row["data"] == "shared_table"}), 4)
        self.check(*PAGE_FAULTS, "-i", FAULTS, "threads", "fork", "touch")
        self.assertEqual((self.samples("fill_share"), self.samples("fill_table")), (0, PAGES))

    def test_a_period(self):
        self.check(*PAGE_FAULTS, "-c", 100, FAULTS, "storm")
        self.assertAlmostEqual(self.samples("stir_pages"), STORM / 100, delta=os.cpu_count() + 1)

    def test_a_rebuilt_program_is_not_mistaken_for_the_recorded_one(self):
        shutil.copy(FAULTS, "program")
        self.check(*PAGE_FAULTS, "./program")
        shutil.copy(PMU, "program")
        self.assertRegex(self.check(PMU, "mem", "report", "--sort", "symbol").stderr, "build id|changed")

    def test_the_status_is_the_commands(self):
        self.check(*PAGE_FAULTS, "sh", "-c", "exit 7", status=7)
        self.check(*PAGE_FAULTS, "sh", "-c", "kill -SEGV $$", status=-signal.SIGSEGV,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)))
        self.assertTrue(self.dump())

    def test_the_command_gets_no_descriptor_of_ours(self):
        listing = ["sh", "-c", "ls /proc/$$/fd"]
        self.assertEqual(self.check(*PAGE_FAULTS, *listing).stdout, self.check(*listing).stdout)

    def test_every_fault_is_recorded_or_counted_as_lost(self):
        for steps in ["storm", "wait"], ["storm", "wait", "storm"]:
            recorder = self.start_ready(*PAGE_FAULTS, "-m", 1, FAULTS, "wait", *steps)
            recorder.send_signal(signal.SIGSTOP)
            self.go_on(recorder)
            recorder.stdout.readline()
            recorder.send_signal(signal.SIGCONT)
            lost = int(re.search(r"lost to a full ring: (\d+)", recorder.communicate("\n")[1])[1])
            self.assertIn(f"lost while recording: {lost}", self.check(PMU, "mem", "report").stderr)
            self.assertGreater(lost, STORM / 2)
            self.assertAlmostEqual(self.samples("stir_pages") + lost, STORM * steps.count("storm") + 100, delta=100)

    def test_ctrl_c_finishes_the_file(self):
        pid, terminal = pty.fork()
        if pid == 0:
            os.execv(PMU, [*PAGE_FAULTS, FAULTS, "touch", "wait"])
        said = b""
        while b"ready" not in said:
            said += os.read(terminal, 4096)
        os.write(terminal, b"\x03")
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), -signal.SIGINT)
        os.close(terminal)
        self.assertEqual(self.samples("fill_table", "fault_table"), PAGES)


class RunningTasks(Case):
    def record(self, *steps, target=None):
        subject = self.start_ready(FAULTS, *steps)
        recorder = self.start_ready(*PAGE_FAULTS, *(target or ["-p", subject.pid]), *READY)
        subject.communicate("\n")
        recorder.communicate("\n")
        self.assertEqual(recorder.returncode, 0)
        return [row for row in self.dump() if row["pid"] == str(subject.pid)]

    def wait_for_draft(self):
        while not any(path.stat().st_size for path in Path().glob(".pmukit-*")):
            time.sleep(0.01)

    def test_threads_that_were_there_and_children_that_come(self):
        rows = self.record("early", "wait", "late", "fork")
        self.assertEqual(self.samples("fill_share", "shared_table"), PAGES)
        self.assertEqual(self.samples("fill_table", "fault_table"), PAGES)
        self.assertEqual({row["thread"] for row in rows}, {"faults"})

    def test_a_process_whose_main_thread_has_ended(self):
        self.record("leave", "wait", "touch")
        self.assertEqual(self.samples("fill_table", "fault_table"), PAGES)

    @needs_all_cpus
    def test_all_cpus(self):
        rows = self.record("early", "wait", "late", target=["-a"])
        self.assertEqual(sum(row["symbol"] == "fill_share" and row["data"] == "shared_table" for row in rows), PAGES)

    @needs_all_cpus
    def test_one_cpu(self):
        cpu = max(os.sched_getaffinity(0))
        self.check(*PAGE_FAULTS, "-C", cpu, FAULTS, preexec_fn=lambda: os.sched_setaffinity(0, {cpu}))
        self.assertEqual({row["cpu"] for row in self.dump()}, {str(cpu)})

    def test_it_ends_with_the_process_or_on_a_signal(self):
        for number in None, signal.SIGINT, signal.SIGTERM:
            subject = self.start_ready(FAULTS, "wait")
            recorder = self.start(*PAGE_FAULTS, "-p", subject.pid)
            self.wait_for_draft()
            recorder.send_signal(number) if number else self.go_on(subject)
            self.assertEqual(recorder.wait(30), 0)
            self.assertNotIn("unfinished", self.check(PMU, "mem", "dump").stderr)

    def test_an_absent_process(self):
        self.assertIn("no process", self.check(*PAGE_FAULTS, "-p", 2**31 - 1, status=1).stderr)


class Files(Case):
    def setUp(self):
        super().setUp()
        Path("perf.data").write_text("earlier")
        Path("perf.data.old").write_text("earliest")
        self.before = files()

    def test_the_file_is_private_and_the_earlier_one_is_kept(self):
        os.chmod("perf.data", 0o666)
        self.check(*PAGE_FAULTS, "true", umask=0)
        self.check(*PAGE_FAULTS, "-o", "new", "true", umask=0)
        self.assertEqual([os.stat(name).st_mode & 0o777 for name in ("perf.data", "new")], [0o600, 0o600])
        self.assertEqual((files().keys(), files()["perf.data.old"]), ({*self.before, "new"}, b"earlier"))

    def test_a_failure_to_start_loses_nothing(self):
        self.check(*PAGE_FAULTS, "./absent", status=127)
        self.check(*PAGE_FAULTS, "./perf.data", status=126)
        self.check(*PAGE_FAULTS, "-e", "no-such-event", "touch", "ran", status=1)
        self.assertIn("1024 MiB", self.check(*PAGE_FAULTS, "-m", "99999999999999999999G", "true", status=1).stderr)
        for path in "absent/perf.data", ".", "/dev/full":
            self.assertIn(f"cannot write {path}", self.check(*PAGE_FAULTS, "-o", path, "touch", "ran", status=1).stderr)
        os.mkfifo("pipe")
        self.assertIn("not a pipe", self.check(*PAGE_FAULTS, "-o", "pipe", "touch", "ran", status=1).stderr)
        self.assertEqual(files(), self.before)

    def test_running_out_of_room_loses_nothing_and_lets_the_command_finish(self):
        for steps in ["storm", "storm", "storm"], ["touch"]:
            done = self.check(*PAGE_FAULTS, FAULTS, *steps, "wait", status=1, stdin=subprocess.DEVNULL,
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192)))
            self.assertIn("cannot write perf.data: File too large", done.stderr)
            self.assertEqual((done.stdout, files()), ("ready\n", self.before))

    def test_both_files_survive_if_the_earlier_one_cannot_be_renamed(self):
        os.remove("perf.data.old")
        os.mkdir("perf.data.old")
        draft = re.search(r"the new file is (\S+)", self.check(*PAGE_FAULTS, FAULTS, status=1).stderr)[1]
        self.assertEqual((files()["perf.data"], self.samples("fill_table", file=draft)), (b"earlier", PAGES))

    def test_a_killed_recorder_leaves_what_it_had(self):
        recorder = self.start_ready(*PAGE_FAULTS, "-m", 16, FAULTS, "storm", "storm", "wait")
        while not any(path.stat().st_size > 16384 for path in Path().glob(".pmukit-*")):
            time.sleep(0.01)
        recorder.kill()
        recorder.wait()
        draft, = files().keys() - self.before.keys()
        self.assertGreater(self.samples("stir_pages", file=draft), 0)
        self.assertEqual(files()["perf.data"], b"earlier")


unittest.main()
