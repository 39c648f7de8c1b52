"""pmu stat, pmu doctor and the examples on this machine's kernel. Nothing here changes a kernel setting."""
import csv
import json
import os
import pty
import resource
import signal
import sys
import time
import unittest
from pathlib import Path

from processes import InFolder, run

PMU = os.environ["PMU"]
KNOWN, CONFINE, EXAMPLES = (os.path.abspath(sys.argv.pop(1)) for _ in range(3))
SKIP = 77
KEYS = ["counter-value", "unit", "event", "event-runtime", "pcnt-running"]
START_UP_FAULTS = 200


def can_count(*words):
    return run(PMU, "stat", *words, "true").returncode == 0


needs_cpus = unittest.skipUnless(can_count("-a", "-e", "cs"), "whole CPUs may not be counted")


class Case(InFolder):
    def stat(self, *words, status=0, **options):
        done = run(PMU, "stat", *words, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def rows(self, *words, **options):
        return [json.loads(line) for line in self.stat("-j", *words, **options).splitlines()]

    def count(self, *words):
        return sum(float(row["counter-value"]) for row in self.rows(*words))

    def attach(self, *words):
        """Starts stat, and returns once it is counting."""
        commands, answers = os.pipe(), os.pipe()
        process = self.start(PMU, "stat", "-j", "--control", f"fd:{commands[0]},{answers[1]}", *words,
                             pass_fds=(commands[0], answers[1]))
        os.close(answers[1])
        os.write(commands[1], b"ping\n")
        self.assertEqual(os.read(answers[0], 5), b"ack\n\0")
        for fd in (*commands, answers[0]):
            os.close(fd)
        return process

    def finish(self, process, status=0):
        errors = process.stderr.read()
        self.assertEqual(process.wait(), status, errors)
        return [json.loads(line) for line in errors.splitlines()]

    def release(self, process):
        process.stdin.write("\n")
        process.stdin.flush()

    def assert_faults(self, count, expected):
        self.assertTrue(expected <= float(count) <= expected + START_UP_FAULTS, f"{count} is not near {expected}")


class Totals(Case):
    def test_page_faults(self):
        self.assert_faults(self.count("-e", "faults", KNOWN, "faults", 5000), 5000)

    def test_children_and_threads(self):
        self.assert_faults(self.count("-e", "faults", KNOWN, "fork", 0, "workers", 2, "faults", 2000), 6000)
        self.assert_faults(self.count("-i", "-e", "faults", KNOWN, "fork", 0, "faults", 2000), 0)

    @unittest.skipUnless(can_count("-e", "mem:0x10000000:w:u"), "no breakpoints")
    def test_a_breakpoint(self):
        self.assertEqual(self.count("-e", "mem:0x10000000:w:u", KNOWN, "writes", 1234), 1234)

    def test_a_tracepoint(self):
        words = [PMU, "stat", "-x,", "-e", "syscalls:sys_enter_getppid"]
        if not can_count(*words[2:]):  # tracefs may just not be mounted, which a namespace of our own can mend
            words = ["unshare", "-m", "sh", "-c", 'mount -t tracefs none /sys/kernel/tracing && exec "$@"', "-", *words]
        if run(*words, "true").returncode:
            self.skipTest("no tracepoints")
        self.assertEqual(run(*words, KNOWN, "getppid", 777).stderr.split(",")[0], "777")

    def test_a_running_process_until_it_ends(self):
        target = self.start_ready(KNOWN, "workers", 3, "ready", 0, "fork", 0, "faults", 2000)
        stat = self.attach("-e", "{faults,task-clock}", "-p", f"{target.pid},{target.pid}")
        self.release(target)
        self.assertAlmostEqual(float(self.finish(stat)[0]["counter-value"]), 8000 + 250, delta=250)

    def test_task_clock_is_the_same_alone_and_beside_other_events(self):
        for flags in ((), ("-i",)):
            target = self.start_ready(KNOWN, "workers", 2, "ready", 0, "loop", 10**8, "fork", 0, "loop", 10**8)
            runs = [self.attach("-e", events, *flags, "-p", target.pid)
                    for events in ("task-clock", "task-clock,faults", "task-clock,software/config=999/")]
            self.release(target)
            alone, *others = (float(self.finish(stat)[0]["counter-value"]) for stat in runs)
            for value in others:
                self.assertAlmostEqual(value, alone, delta=alone / 10 + 5)

    def test_each_thread_and_one_thread(self):
        target = self.start_ready(KNOWN, "workers", 2, "ready", 0, "faults", 2000)
        tids = sorted(int(name) for name in os.listdir(f"/proc/{target.pid}/task"))
        each, one = self.attach("-e", "faults", "--per-thread", "-p", target.pid), self.attach("-e", "faults", "-t", tids[1])
        self.release(target)
        rows = self.finish(each)
        self.assertEqual([row["thread"] for row in rows], [f"known-{tid}" for tid in tids])
        for row in rows + self.finish(one):
            self.assert_faults(row["counter-value"], 2000)

    def test_threads_that_come_and_go_while_attaching(self):
        target = self.start_ready(KNOWN, "threads", 20, "churn", 4, "ready", 0)
        for _ in range(10):
            for row in self.rows("-e", "{task-clock,faults},faults", "-p", target.pid, "-I", 20, "--interval-count", 2):
                self.assertNotIn("supported", row["counter-value"])
                self.assertNotIn("too large", row.get("note", ""))

    def test_the_open_file_limit(self):
        target = self.start_ready(KNOWN, "threads", 100, "ready", 0)
        words = ("-e", "faults", "-p", target.pid, "sh", "-c", "ulimit -n >&2")
        self.assertTrue(self.stat(*words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (50, 500)))
                        .startswith("50\n"))
        self.assertRegex(self.stat(*words, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (50, 50))),
                         r"(?s)limit of 50 open files.*ulimit -n")

    def test_intervals_lose_nothing(self):
        *intervals, summary = self.rows("-e", "faults", "-I", 5, "--summary", KNOWN, *["faults", 1000, "sleep", 10] * 3)
        self.assertGreater(len(intervals), 1)
        self.assert_faults(summary["counter-value"], 3000)
        self.assertEqual(sum(float(row["counter-value"]) for row in intervals if row["event-runtime"]),
                         float(summary["counter-value"]))

    def test_repeats_give_the_mean_and_its_error(self):
        Path("pages").write_text("")
        script = f'echo >>pages; exec {KNOWN} faults $(wc -l <pages)0000'
        row, = self.rows("-r", 3, "-e", "faults", "sh", "-c", script)
        self.assertAlmostEqual(float(row["counter-value"]), 20000, delta=1000)
        self.assertAlmostEqual(row["variance"], 100 / 2 / 3**0.5, delta=1.5)

    def test_control_counts_a_region(self):
        for fifo in ("in", "out"):
            os.mkfifo(fifo)
        script = f"""say() {{ echo $1 >in; head -c 5 out >/dev/null; }}
            {KNOWN} faults 9000; say enable; {KNOWN} faults 3000; say disable; {KNOWN} faults 9000"""
        self.assertAlmostEqual(self.count("-D", -1, "--control", "fifo:in,out", "-e", "faults", "sh", "-c", script),
                               3500, delta=500)

    def test_a_delay_longer_than_the_command_counts_nothing(self):
        self.assertEqual(self.rows("-D", 50000, "-e", "faults", "true")[0]["counter-value"], "<not counted>")

    def test_tool_events(self):
        for flags in ((), ("-I", 50000)):
            duration, user, clock = (float(row["counter-value"]) for row in self.rows(
                *flags, "-e", "duration_time,user_time,task-clock", KNOWN, "loop", 10**9, "sleep", 20))
            self.assertGreater(duration, clock * 1e6)
            self.assertTrue(0 < user < duration)

    @needs_cpus
    def test_whole_cpus_and_a_cgroup(self):
        self.assertGreaterEqual(self.count("-a", "-e", "faults", KNOWN, "faults", 5000), 5000)
        cpu = min(os.sched_getaffinity(0))
        self.assertGreaterEqual(self.count("-C", cpu, "-e", "faults", KNOWN, "cpu", cpu, "faults", 5000), 5000)
        if not can_count("-a", "-e", "cs", "-G", "/"):
            self.skipTest("no cgroups")
        rows = self.rows("-a", "-e", "faults,faults", "-G", "/,", KNOWN, "faults", 5000)
        self.assertEqual([row["cgroup"] for row in rows], ["/", ""])
        for _ in range(3):  # the time between two runs must not show up in the second
            time.sleep(0.1)
            row, wall = self.rows("-C", cpu, "-e", "faults,cpu-clock", "-G", "/,", "true")
            self.assertLess(row["event-runtime"], wall["event-runtime"] + 90e6)
        self.assertIn("no-such", self.stat("-a", "-e", "cs", "-G", "no-such", "true", status=1))


class Workload(Case):
    def test_its_status_and_streams_are_untouched(self):
        done = run(PMU, "stat", "-o", "counts", "sh", "-c", "cat; echo err >&2; ls /proc/$$/fd; exit 7", input="in\n")
        self.assertEqual((done.returncode, done.stdout.split(), done.stderr), (7, ["in", "0", "1", "2"], "err\n"))

    def test_its_signal_is_passed_on(self):
        self.assertIn("page-faults", self.stat("sh", "-c", "kill -USR1 $$", status=-signal.SIGUSR1))

    def test_it_gets_the_signal_state_that_we_got(self):
        def ignore_children():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)

        words = ("grep", "-E", "SigBlk|SigIgn", "/proc/self/status")
        self.assertEqual(run(PMU, "stat", "-r", 2, *words, preexec_fn=ignore_children).stdout,
                         2 * run(*words, preexec_fn=ignore_children).stdout)

    def test_one_that_cannot_run_leaves_no_counts(self):
        Path("counts").write_text("old")
        self.assertEqual(self.stat("-o", "counts", "./none", status=127), "pmu: cannot run ./none: No such file or directory\n")
        self.stat("-I", 50000, "-o", "counts", "./counts", status=126)
        self.assertEqual((os.listdir(), Path("counts").read_text()), (["counts"], "old"))

    def test_it_does_not_run_if_nothing_can_be_counted(self):
        self.stat("-e", "software/config=999/", "touch", "ran", status=1)
        self.assertEqual(os.listdir(), [])

    def test_a_signal_prints_what_was_counted(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            stat = self.start_ready(PMU, "stat", "-j", "-r", 5, "-e", "faults", KNOWN, "faults", 3000, "ready", 0,
                                    preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
            stat.send_signal(number)
            self.assert_faults(self.finish(stat, -number)[0]["counter-value"], 3000)

    def test_a_run_that_is_cut_short_stays_out_of_the_mean(self):
        script = f"[ -e once ] && exec {KNOWN} ready 0; : >once; exec {KNOWN} faults 9000"
        stat = self.start_ready(PMU, "stat", "-j", "-r", 5, "-e", "faults", "sh", "-c", script)
        stat.terminate()
        self.assertGreater(float(self.finish(stat, -signal.SIGTERM)[0]["counter-value"]), 9000)

    def test_it_finds_no_file_of_ours(self):
        self.assertEqual(run(PMU, "stat", "-o", "counts", "ls", "-A").stdout, "")
        os.mkdir("gone")
        self.assertRegex(self.stat("-o", "gone/counts", "rmdir", "gone", status=1), r"(?s)cannot write.*page-faults")

    def test_it_shares_a_redirected_standard_output(self):
        run("sh", "-c", '{ "$0" stat -x, -e faults -o /dev/stdout echo first; echo last; } >both', PMU)
        self.assertRegex(Path("both").read_text(), r"(?s)^first\n.*,faults.*\nlast\n$")

    def test_ctrl_c_on_a_terminal(self):
        pid, terminal = pty.fork()
        if pid == 0:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.execv(PMU, [PMU, "stat", "-o", "counts", KNOWN, "ready", "0"])
        self.assertIn(b"ready", os.read(terminal, 100))
        os.write(terminal, b"\x03")
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), -signal.SIGINT)
        os.close(terminal)
        self.assertIn("page-faults", Path("counts").read_text())

    def test_an_interrupt_leaves_a_watched_process_alone(self):
        target = self.start_ready(KNOWN, "ready", 0)
        stat = self.attach("-e", "faults", "-p", target.pid)
        stat.send_signal(signal.SIGINT)
        self.assertEqual(len(self.finish(stat)), 1)
        self.assertIsNone(target.poll())

    def test_time_limits_end_it(self):
        self.assertEqual(len(self.rows("-e", "faults", "--timeout", 20, "sleep", 100, status=-signal.SIGTERM)), 1)
        self.assertEqual(len(self.rows("-e", "faults", "-I", 10, "--interval-count", 2, "sleep", 100)), 2)

    def test_the_first_failure_of_several_runs_is_passed_on(self):
        self.stat("-r", 2, "--pre", "echo a >>log", "--post", "echo b >>log", "sh", "-c",
                  "[ -e once ] || { touch once; exit 3; }", status=3)
        self.assertEqual(Path("log").read_text().split(), list("abab"))


class Output(Case):
    def assert_fields(self, flags, before, after=()):
        """The keys are perf 7.3's, in its order, and so are the columns, with two more for a metric."""
        words = ("-e", "faults:u", *flags, "sleep", 0.02)
        keys = [*before, *KEYS[:3], *after, *KEYS[3:]]
        self.assertEqual(list(self.rows(*words)[0]), keys)
        self.assertEqual(len(self.stat("-x;", *words).splitlines()[0].split(";")), len(keys) + 2)

    def test_fields_for_tasks(self):
        self.assert_fields((), [])
        self.assert_fields(("-r", 2), [], ["variance"])
        self.assert_fields(("-I", 10), ["interval"])
        self.assert_fields(("--per-thread", "-p", os.getpid()), ["thread"])

    @needs_cpus
    def test_fields_for_cpus(self):
        self.assert_fields(("-a", "-A"), ["cpu"])
        for kind in ("core", "die", "socket", "node"):
            self.assert_fields(("-a", f"--per-{kind}", "-I", 10), ["interval", kind, "counters"])

    def test_json_is_spaced_as_perfs(self):
        self.assertRegex(self.stat("-j", "-e", "faults:u", "true"), r'^{"counter-value" : "\d+\.000000", "unit" : "", ')

    def test_text_stays_text(self):
        label = "software/config=2,period=9/u"
        self.assertEqual(next(csv.reader([self.stat("-x,", "-e", label, "true")]))[2], label)
        self.assertNotIn("\x1b", self.stat("true", "\x1b[31m"))

    def test_the_default_set_explains_what_is_missing_in_one_line(self):
        text = self.stat("true")
        self.assertRegex(text, r"msec task-clock .* CPUs utilized")
        if not can_count("-e", "cycles"):
            self.assertEqual(len([line for line in text.splitlines() if "cycles" in line]), 1)
            self.assertRegex(text, r"cycles, instructions, branches, branch-misses: .*PMU")

    def test_detail_adds_events(self):
        self.assertEqual([len(self.rows(*flags, "true")) for flags in ((), ("-d",), ("-dd",), ("-ddd",))], [8, 12, 18, 20])

    def test_files(self):
        for flags, lines in (((), 1), (("--append",), 2), ((), 1), (("-I", 1, "--interval-count", 3), 3)):
            self.assertEqual(self.stat("-j", "-e", "faults:u", "-o", "counts", *flags, "sleep", 0.2 * (lines == 3)), "")
            self.assertEqual(len(Path("counts").read_text().splitlines()), lines)
        self.assertIn("No space left", self.stat("-o", "/dev/full", "true", status=1))

    def test_a_closed_pipe_ends_the_run(self):
        stat = self.start(PMU, "stat", "-I", 5, "--log-fd", 1, "sleep", 100)
        stat.stdout.close()
        self.assertEqual(stat.wait(timeout=30), 1)

    def test_wrong_usage(self):
        for words, message in ((["--smi-cost"], "--smi-cost is not supported"), (["-T"], "-T is not supported"),
                               (["record"], "record is not supported"), (["-A"], "need -a"), (["-G", "x"], "needs -a"),
                               (["-r", "1x"], "whole number"), (["-I", "-5"], "whole number"), (["-p", ""], "list of ids"),
                               (["--cpu", "power7"], "CPU numbers"), (["-j", "-x,"], "only one"),
                               (["--control", "x"], "fd:CTL"), (["-a", "-p", os.getpid()], "one kind")):
            self.assertIn(message, self.stat(*words, "true", status=2))
        self.assertIn("no process", self.stat("-p", 2**31 - 1, status=1))


class Diagnosis(Case):
    def test_seccomp(self):
        for how in ("eperm", "enosys", "kill"):
            for words in (("stat", "true"), ("doctor",)):
                done = run(CONFINE, how, PMU, *words)
                if done.returncode == SKIP:
                    self.skipTest("no seccomp")
                self.assertEqual(done.returncode, 1)
                self.assertIn("a seccomp policy", done.stdout + done.stderr)

    def test_doctor_agrees_with_stat(self):
        checks = {row["check"]: row["result"] != "no" for row in map(json.loads, run(PMU, "doctor", "-j").stdout.splitlines())}
        self.assertEqual((checks["software events"], checks["whole CPUs"]), (True, can_count("-a", "-e", "cs")))
        self.assertEqual([run(PMU, "doctor", spec).returncode for spec in ("faults", "software/config=999/")], [0, 1])


class Examples(Case):
    def output(self, name, *words):
        done = run(Path(EXAMPLES, name), *words)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_those_for_tasks(self):
        self.assertRegex(self.output("count_a_region"), r"msec task-clock\n +[1-9][\d.]* +page-faults")
        self.assertEqual(self.output("count_in_threads").count("page faults"), 4)
        self.assertEqual(self.output("encode_an_event", "PM_CMPLU_STALL_DCACHE_MISS", "power7"), "type 4, config 0x20016\n")
        target = self.start_ready(KNOWN, "churn", 1, "ready", 0)
        self.assertGreater(int(self.output("watch_a_process", target.pid, "task-clock", 1)), 0)

    @needs_cpus
    def test_the_one_for_cpus(self):
        total, *each = (int(line.split()[-1]) for line in self.output("watch_each_cpu").splitlines())
        self.assertEqual(total, sum(each))


probe = run(PMU, "stat", "-e", "task-clock", "true")
if probe.returncode == 1 and any(cause in probe.stderr for cause in ("paranoid", "seccomp", "perf_event_open")):
    print(probe.stderr)
    sys.exit(SKIP)
unittest.main()
