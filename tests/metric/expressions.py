"""The language of metrics."""
import json
import unittest

from common import HASWELL, Case, counts, metric

COUNTS = counts(A=12, B=4, C=0, SLOW=2) + "5,,d.e,1000,100.00,,\n2000000000,ns,duration_time,1,100.00,,\n"


class Expressions(Case):
    def check(self, cases, *args):
        self.define(*(metric(f"m{i}", text) for i, text in enumerate(cases)))
        rows = self.rows(COUNTS, *args, *(f"m{i}" for i in range(len(cases))), status=None)
        self.assertEqual(dict(zip(cases, (row.get("reason", row["value"]) for row in rows))), cases)

    def test_arithmetic(self):
        self.check({"A - B - 1": 7, "A / B / 2": 1.5, "1 + A * B": 49, "(1 + A) * B": 52, "-A + -(-B)": -8,
                    "A % 5": 2, "7.9 % B": 3, "1e2 + .5": 100.5, "min(A, B)": 4, "MAX(a, b)": 12, "d_ratio(A, B)": 3,
                    "d_ratio(A, C)": 0, "D.E * 2": 10, "A / duration_time": 6, r"cpu@event\=0x11@": 12, "cpu@A@": 12})

    def test_logic(self):
        self.check({"A > B": 1, "A < B": 0, "B >= 4": 1, "A > 1 & B > 9": 0, "A > 1 | B > 9": 1, "A ^ B": 0,
                    "1 | 1 ^ 1": 1, "A if C else B": 4, "1 if C else 2 if C else 3": 3, "A + 1 if B else 0": 13,
                    "A / C if C > 0 else 9": 9})

    def test_no_number_is_made_up(self):
        self.check({"A / C": "division by zero", "A % C": "division by zero", "min(A / C, 1)": "division by zero",
                    "A * 1e308 * 10": "the result is not a finite number", "0 * cycles": "cycles: not among the counts",
                    "A * #smt_on": "#smt_on is not known: --set smt_on=VALUE", "A": 12})

    def test_what_the_machine_knows(self):
        self.check({"has_event(A)": 1, "has_event(NONE)": 0, f"strcmp_cpuid_str({HASWELL})": 1,
                    "strcmp_cpuid_str(GenuineIntel-6-8F)": 0, "A if #SMT_on else B": 12, "#num_packages * B": 8},
                   "--set", "smt_on=1", "--set", "#NUM_PACKAGES=2")

    def test_a_misspelt_setting_is_refused(self):
        self.define(metric("own", "A * #lanes"))
        self.assertEqual(self.values(COUNTS, "own", "--set", "Lanes=2"), [24])
        self.refused(COUNTS, ["own", "--set", "smt_onn=1"], "did you mean smt_on?")
        self.refused(COUNTS, ["own", "--set", "lane=1"], "#lane")
        self.refused(COUNTS, ["own", "--set", "nowhere:R=1"], "nowhere")

    def test_the_counted_events_tell_how_they_were_counted(self):
        self.check({"cycles if #target_cpu else A": 12, "B if #core_wide else cycles": 4,
                    "A if #core_wide else B": "#core_wide is not known: --set core_wide=VALUE"})

    def test_source_count(self):
        self.define(metric("each", "UNC_READS / source_count(UNC_READS)"))
        self.assertIn("source_count=", self.rows(counts(UNC_READS=30), "each", status=1)[0]["reason"])
        self.assertEqual(self.values(counts(UNC_READS=30), "each", "--set", "source_count=5"), [6])
        self.add_boxes(3)
        self.assertEqual(self.values(counts(UNC_READS=30), "each"), [10])

    def test_a_reference_is_unscaled(self):
        self.define(metric("part", "B / A", ScaleUnit="100%"), metric("thrice", "3 * PART", ScaleUnit="1e3per_k"))
        rows = self.named(COUNTS, "part,thrice")
        self.assertAlmostEqual(rows["part"]["value"], 100 / 3)
        self.assertEqual((rows["part"]["unit"], rows["thrice"]["value"], rows["thrice"]["unit"]), ("%", 1000, "per_k"))

    def test_thresholds(self):
        self.define(metric("over", "B / A", ScaleUnit="100%", MetricThreshold="over > 0.3 & under > 1"),
                    metric("under", "A / B", MetricThreshold="under > 3"),
                    metric("open", "A", MetricThreshold="cycles > 1"))
        rows = self.rows(COUNTS, "over", "under", "open")
        self.assertEqual([row.get("over-threshold") for row in rows], [True, False, None])

    def test_retire_latency(self):
        self.define(metric("cost", "SLOW * SLOW:R"), metric("twice", "2 * cost"), metric("lacking", "cycles * cpu@A@R"))
        rows = self.named(COUNTS, "cost", "twice", "lacking")
        self.assertEqual([(rows[name]["value"], rows[name]["estimate"]) for name in ("cost", "twice")],
                         [(15, True), (30, True)])
        self.assertIn("--set a:R=", rows["lacking"]["reason"])
        self.assertEqual(self.values(COUNTS, "cost", "--set", "slow:R=10"), [20])

    def test_a_cycle_is_an_error(self):
        self.define(metric("x", "y + 1"), metric("y", "z"), metric("z", "x"), metric("fine", "A"), metric("B", "2 * B"))
        self.refused(COUNTS, ["x"], "x -> y -> z -> x")
        rows = self.named(COUNTS, "all")
        self.assertIn("cycle", rows["y"]["reason"])
        self.assertEqual((rows["fine"]["value"], rows["B"]["value"]), (12, 8))

    def test_choosing(self):
        self.define(metric("one", "A", MetricGroup="Pair;Other"), metric("two", "B", MetricGroup="Pair"),
                    metric("three", "cycles"))
        self.assertEqual(list(self.named(COUNTS, "pair")), ["one", "two"])
        self.assertEqual(self.values(COUNTS, "TWO", "Pair"), [4, 12])
        self.assertEqual(list(self.named(COUNTS)), ["one", "two"])
        self.refused(COUNTS, ["thre"], "no metric or group 'thre'", "three")

    def test_an_installed_metric_joins_the_others(self):
        (self.top / "mine.json").write_text(json.dumps([metric("stalled", "stall_cpi / run_cpi", ScaleUnit="100%")]))
        self.pmu("compile", "--install", "mine.json", "--cpuid", "0x003f0000")
        self.machine = ("--cpu", "power7")
        self.assertEqual(self.values(counts(PM_RUN_CYC=80, PM_RUN_INST_CMPL=40, PM_CMPLU_STALL=20), "stalled"), [25])


if __name__ == "__main__":
    unittest.main()
