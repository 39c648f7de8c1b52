"""Linux's own metrics: all of them compile, and each family has its tree."""
import json
import sys
import unittest
from pathlib import Path

from common import PMU, SKIP, Case

INTEL = {"tma_frontend_bound", "tma_bad_speculation", "tma_backend_bound", "tma_retiring"}
FOUR = {name.removeprefix("tma_") for name in INTEL}
# The top level, the number of trees, and the least depth.
TREES = {
    **dict.fromkeys(["sandybridge", "haswell", "skylakex", "icelake", "sapphirerapids"], (INTEL, 1, 5)),
    "alderlake": (INTEL, 2, 6), "sierraforest": (INTEL, 1, 3), "pantherlake": (INTEL, 2, 2), "novalake": (INTEL, 2, 2),
    "clearwaterforest": (INTEL, 1, 2), "elkhartlake": (INTEL, 1, 1), "goldmont": (INTEL, 1, 1),
    "goldmontplus": (INTEL, 1, 1), "zen4": (FOUR | {"smt_contention"}, 1, 2), "zen5": (FOUR | {"smt_contention"}, 1, 2),
    "neoverse-v2": (FOUR, 1, 1), "neoverse-v3": (FOUR, 1, 4), "hip08": (FOUR, 1, 3),
    **dict.fromkeys(["neoverse-n1", "cortex-a76"], ({"frontend_stalled_cycles", "backend_stalled_cycles"}, 1, 1)),
    "power8": ({"completion_cpi", "gct_empty_cpi", "stall_cpi", "thread_block_stall_cpi", "ntcg_all_fin_cpi"}, 1, 5),
    "power9": ({"completion_cpi", "nothing_dispatched_cpi", "stall_cpi", "thread_block_stall_cpi"}, 1, 5),
    "power10": ({"dispatch_stall_cpi", "issue_stall_cpi", "execution_stall_cpi", "completion_stall_cpi"}, 1, 5),
}


class EveryCpu(Case):
    def listed(self, *args):
        return [json.loads(line) for line in self.pmu(*args, "--json", status=None).stdout.splitlines()]

    def test_every_metric_compiles(self):
        cpus = [cpu["name"] for cpu in self.listed("cpus") if cpu["metrics"]]
        self.assertGreater(len(cpus), 30)
        for cpu in cpus:
            self.machine = ("--cpu", cpu)
            rows = self.rows("", "all", status=None)
            self.assertTrue(rows, cpu)
            for row in rows:
                self.assertNotRegex(row.get("reason", ""), "the (expression|threshold) of|in a cycle", cpu)

    def test_trees(self):
        known = {cpu["name"] for cpu in self.listed("cpus") if cpu["events"]}
        for cpu in sorted(TREES.keys() & known):
            with self.subTest(cpu):
                self.machine = ("--cpu", cpu, "--set", "smt_on=1", "--set", "core_wide=0", "--set", "has_pmem=0")
                events = dict.fromkeys(event for group in self.listed("plan", *self.machine, "--topdown=all")
                                       for event in group.get("events", []))
                saved = "".join(json.dumps({"counter-value": 1000 + 37 * i, "event": event}) + "\n"
                                for i, event in enumerate([*events, "duration_time"]))
                rows = [row for row in self.rows(saved, "--topdown=all") if "unexplained" not in row["metric"]]
                top, trees, depth = TREES[cpu]
                self.assertEqual(sorted(row["metric"].lower() for row in rows if row["level"] == 1), sorted([*top] * trees))
                self.assertGreaterEqual(max(row["level"] for row in rows), depth)
                self.assertEqual([row for row in rows if row["value"] is None and row["level"] <= 3], [])


if __name__ == "__main__":
    if not Path(PMU).with_name("pmukit-vendor.cat").exists():
        print("the build has no vendor catalog")
        sys.exit(SKIP)
    unittest.main()
