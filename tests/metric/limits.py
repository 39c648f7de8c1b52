"""Input past each limit of docs/limits.md for metrics is refused, and large input below it is read, in little time and memory."""
import json
import os
import unittest

from common import HASWELL, Case, counts, metric
from processes import CAPPED_ENV, cap

os.environ.update(CAPPED_ENV)


class Limits(Case):
    def past(self, limit, saved, *args):
        self.refused(saved, args, limit, preexec_fn=cap)

    def test_expressions(self):
        for limit, text in [("1048576", "A + " * 300_000 + "A"), ("200", "(" * 100_000), ("200", "-" * 100_000 + "A")]:
            (self.top / "cpu.json").write_text(json.dumps([metric("m", text)]))
            done = self.pmu("compile", "--catalog", "none", "cpu.json", "--cpuid", HASWELL, "--check", status=1, preexec_fn=cap)
            self.assertIn(limit, done.stdout + done.stderr)

    def test_references(self):
        self.define(metric("m0", "A"), *(metric(f"m{i + 1}", f"m{i} + m{i}") for i in range(150)))
        self.past("100 deep", counts(A=1), "m150")
        self.assertEqual(self.values(counts(A=1), "m40"), [2 ** 40])

    def test_operations(self):
        self.define(metric("long", "A + " * 50_000 + "A"), *(metric(f"m{i}", "long + 1") for i in range(100)))
        self.past("8000000", counts(A=1), "all")

    def test_lines(self):
        self.past("65536", "1," * 1_000_000, "run_cpi")
        self.assertIn("zero bytes", self.pmu("metrics", *self.machine, "--counts", "/dev/zero", status=1, preexec_fn=cap).stderr)

    def test_events(self):
        self.past("16384", "".join(f"1,,r{i:x},9,100.00\n" for i in range(20_000)), "run_cpi")
        self.past("16384", counts(cs=1) + counts(cycles=1) * 20_000, "run_cpi")

    def test_awkward_lines(self):
        for line in '"' * 60_000, "1," * 30_000, '{"a": "' + '\\"' * 30_000, '{"a": "' + '" ' * 30_000, "{" * 60_000:
            self.past("no counts", (line + "\n") * 20, "run_cpi")

    def test_many_places_on_a_page(self):
        self.define(metric("m", "A"))
        saved = "".join(f"{1 + i // 100}.0,t-{i},1,,A,9,100.00\n" for i in range(50_000))
        done = self.run_metrics(saved, "m", "--total", "--html", "page.html", preexec_fn=cap)
        self.assertEqual(done.stdout.split(), ["m", "50000.000"])


if __name__ == "__main__":
    unittest.main()
