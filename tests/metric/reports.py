"""Text, CSV, the terminal and the page's file."""
import csv
import fcntl
import io
import os
import pty
import re
import struct
import subprocess
import termios
import unittest

import made_up
from common import PMU, POWER7, Case, counts, metric

STACK = "".join(made_up.rows(made_up.counts(0.6)))


class Reports(Case):
    def on_terminal(self, columns, **environment):
        (self.top / "counts").write_text(STACK)
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        with subprocess.Popen([PMU, "metrics", *POWER7, "--counts", self.top / "counts", "--topdown=all"], stdout=theirs,
                              env=os.environ | {"TERM": "xterm", "NO_COLOR": ""} | environment), open(ours, "rb", 0) as screen:
            os.close(theirs)
            shown = b""
            try:
                while more := screen.read(4096):
                    shown += more
            except OSError:  # how a terminal ends
                pass
        return shown.decode()

    def test_a_terminal_gets_bars_that_fit(self):
        for columns in 80, 160:
            lines = self.on_terminal(columns, NO_COLOR="1").splitlines()
            self.assertLessEqual(max(map(len, lines)), columns)
            stalled = next(line for line in lines if line.startswith("└─ stall_cpi"))
            self.assertAlmostEqual(stalled.count("█"), 0.694 * lines[0].count("█"), delta=1)
            self.assertGreater(lines[0].count("█"), 7)

    def test_colour_and_bars_are_for_terminals(self):
        self.assertIn("\033[31m", self.on_terminal(100))
        self.assertNotIn("\033", self.on_terminal(100, NO_COLOR="1"))
        piped = self.run_metrics(STACK, "--topdown=all").stdout
        self.assertRegex(piped, r"\A[ -~\n]*\Z")
        self.assertNotIn(" \n", piped)
        self.assertIn("scaled up from 10% of the time", piped)
        self.assertRegex(piped, r"other_stall_cpi .*%\*")

    def test_table(self):
        self.define(metric("ratio", "A / B", ScaleUnit="100%"), metric("tiny", "A / 1e9"), metric("lacking", "C"))
        saved = "1.5,CPU2,12,,A:u,9,25.00\n1.5,CPU2,4,,B:u,9,25.00\n"
        self.assertEqual([re.split(" {2,}", line.strip()) for line in self.run_metrics(saved, "ratio,tiny,lacking").stdout.splitlines()], [
            ["1.500 s", "CPU2", "ratio", "300.000 %", "ran 25% of the time, user space only"],
            ["1.500 s", "CPU2", "tiny", "1.20e-08", "ran 25% of the time, user space only"],
            ["1.500 s", "CPU2", "lacking", "n/a", "C: not among the counts"]])

    def test_numbers_of_every_size(self):
        numbers = [sign * digits * 10.0 ** power for sign in (1, -1) for digits in (0, 1, 9.999999999999999, 1.0234567890123)
                   for power in (-300, *range(-6, 18), 300)]
        self.define(*(metric(f"m{i}", repr(number)) for i, number in enumerate(numbers)))
        rows = self.named("", "all")
        for i, number in enumerate(numbers):
            self.assertAlmostEqual(rows[f"m{i}"]["value"], number, delta=abs(number) * 1e-14)

    def test_csv(self):
        rows = {row["metric"]: row for row in csv.DictReader(io.StringIO(self.run_metrics(STACK, "--topdown", "-x;").stdout), delimiter=";")}
        for name, row in self.named(STACK, "--topdown").items():
            self.assertEqual((float(rows[name]["value"]), rows[name]["parent"] or None), (row["value"], row["parent"]))

    def test_text_from_files_stays_text(self):
        self.define(metric("m", "A", BriefDescription="\033[2J</script><!--", MetricThreshold="m > 0"))
        saved = '{"thread": "=1+\\"2\\",\\u001b-7", "counter-value": "1", "event": "A"}'
        self.assertNotIn("\033", self.run_metrics(saved, "m", "--html", "page.html").stdout)
        self.assertEqual((self.top / "page.html").read_text().count("</script>"), 2)
        self.assertEqual(next(csv.DictReader(io.StringIO(self.run_metrics(saved, "m", "-x,").stdout)))["place"], "'=1+\"2\",\\x1b-7")

    def test_a_failure_leaves_the_old_page(self):
        (self.top / "page.html").write_text("old")
        for saved in counts(cs=1), "nothing":
            self.run_metrics(saved, "--topdown", "--html", "page.html", status=1)
        self.assertEqual((self.top / "page.html").read_text(), "old")
        self.assertEqual(sorted(os.listdir(self.top)), ["counts", "page.html"])
        self.refused(STACK, ["--topdown", "--html", "nowhere/page.html"], "nowhere/page.html")
        self.refused(STACK, ["--topdown", "--html", "./counts"], "would replace", status=2)

    def test_usage(self):
        self.assertIn("--counts", self.pmu("metrics", "ipc", status=2).stderr)
        for wrong in ["--set", "smt_on"], ["--set", "smt_on=yes"], ["-j", "-x,"], ["--counts", "second"]:
            self.run_metrics(STACK, *wrong, status=2)
        self.assertIn("run_cpi", self.pmu("metrics", *POWER7, "--counts", "-", input=STACK).stdout)


if __name__ == "__main__":
    unittest.main()
