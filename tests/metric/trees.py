"""Top-down trees: POWER7's, and the rules that all share."""
import unittest

import made_up
from common import Case, counts, metric

MADE = made_up.counts(0.6)
TREE = [
    metric("retiring", "A / 100", MetricGroup="TopdownL1", ScaleUnit="100%"),
    metric("stalled", "B / 100", MetricGroup="TopdownL1", ScaleUnit="100%", BriefDescription="Nothing moved"),
    metric("memory", "C / 100", MetricGroup="stalled_group", ScaleUnit="100%", MetricThreshold="memory > 0.5"),
]


class Power7(Case):
    def stack(self, saved):
        return self.named("".join(saved), "--topdown=all")

    def test_the_leaves_sum_to_the_cpi(self):
        rows = self.stack(made_up.rows(MADE))
        parents = {row["parent"] for row in rows.values()}
        leaves = [row["value"] for name, row in rows.items() if name not in parents and "unexplained" not in name]
        self.assertEqual(len(leaves), len(made_up.LEAVES))
        self.assertAlmostEqual(rows["run_cpi"]["value"], MADE["RUN_CYC"] / MADE["RUN_INST_CMPL"], 12)
        self.assertAlmostEqual(sum(leaves), rows["run_cpi"]["value"], 12)
        for got, name in zip(sorted(leaves), sorted(made_up.LEAVES, key=MADE.get)):
            self.assertAlmostEqual(got, MADE[name] / MADE["RUN_INST_CMPL"], 12)
        self.assertEqual({row["value"] for name, row in rows.items() if "unexplained" in name}, {0})

    def test_each_group_goes_by_its_own_cycles(self):
        even, uneven = self.stack(made_up.rows(MADE)), self.stack(made_up.rows(MADE, stretch=lambda group: 1 + group))
        for name, row in even.items():
            self.assertAlmostEqual(uneven[name]["value"], row["value"], 12, name)

    def test_levels(self):
        for option, deepest in [("--topdown=1", 1), ("--topdown", 2), ("--topdown=3", 3), ("--topdown=500", 4)]:
            self.assertEqual(max(row["level"] for row in self.rows("".join(made_up.rows(MADE)), option)), deepest)
        for wrong in "0", "-1", "two", "":
            self.refused("", [f"--topdown={wrong}"], "a level", status=2)


class Rules(Case):
    def setUp(self):
        super().setUp()
        self.define(*TREE)

    def test_remainders_may_be_negative(self):
        self.assertEqual(self.run_metrics(counts(A=30, B=60, C=70), "--topdown").stdout.splitlines(), [
            "total                100.0%",
            "   retiring           30.0%",
            "   stalled            60.0%  !",
            "      memory          70.0%  !",
            "      (unexplained)  -10.0%",
            "   (unexplained)      10.0%",
            "",
            "! stalled  (more than 20% of the whole)",
            "      Nothing moved",
            "! memory  (memory > 0.5)"])

    def test_a_remainder_of_nothing_has_no_row(self):
        self.assertNotIn("unexplained", self.run_metrics(counts(A=40, B=60, C=60), "--topdown").stdout)

    def test_a_node_without_counts_says_why(self):
        self.assertRegex(self.run_metrics(counts(A=40, B=60), "--topdown").stdout, r"memory +n/a +C: not among the counts")

    def test_a_tree_without_counts_fails(self):
        self.refused(counts(SLOW=1), ["--topdown"], "no metric a value")

    def test_children_that_are_shares_of_their_parent(self):
        self.define(*TREE[:2], metric("inner", "C / B", ScaleUnit="100%"), {"Facts": {"topdown/shares/stalled": "inner"}})
        inner = self.named(counts(A=40, B=60, C=15), "--topdown")["inner"]
        self.assertEqual((inner["value"], inner["share"], inner["parent"]), (25, 0.15, "stalled"))

    def test_groups_that_hold_each_other(self):
        self.define(metric("x", "A", MetricGroup="TopdownL1;y_group"), metric("y", "B", MetricGroup="x_group"))
        self.assertEqual([row["level"] for row in self.rows(counts(A=1, B=1), "--topdown=all")], [0, 1, 2, 2, 1])

    def test_a_cpu_without_a_tree(self):
        self.define(metric("plain", "A"))
        self.refused(counts(A=1), ["--topdown"], "no top-down tree")

    def test_basic_ratios_stand_in(self):
        for cpu in "emag", "arm1176", "cortex-a8", "cortex-a9", "cortex-a15":
            self.machine = ("--catalog", "none", "--cpu", cpu)
            self.assertEqual(self.named(counts(instructions=30, cycles=20), "--topdown")["ipc"]["value"], 1.5, cpu)


if __name__ == "__main__":
    unittest.main()
