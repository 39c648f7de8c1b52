"""Files that a release wrote must open in every later one. Never rewrite them: a new format gets a new folder."""
import json
import os
import subprocess
import unittest
from pathlib import Path

FOLDER = Path(__file__).parent / "1"
SNAPSHOT = ("--machine", FOLDER / "machine")


def pmu(command, *args):
    output = subprocess.check_output([os.environ["PMU"], command, "--json", "--catalog", FOLDER / "events.cat", *args])
    return [json.loads(line) for line in output.splitlines()]


class FirstFormats(unittest.TestCase):
    def assert_has(self, found, **expected):
        self.assertEqual({key: found.get(key) for key in expected}, expected)

    def test_an_event_keeps_all_that_is_known_of_it(self):
        shown, = pmu("show", *SNAPSHOT, "fill.remote")
        self.assert_has(shown, topic="cache", description="Remote fills", counters="0,1", errata="X1", precise=True,
                        long_description="Lines that came from another socket", extra_register="0x1a6,0x1a7")
        self.assert_has(shown["encoding"], type=4, config="0x1b7", config1="0x3fffc00001", sample_period=100003)

    def test_each_kind_of_row_finds_its_table(self):
        for machine, name, config in [(SNAPSHOT, "unc_reads", "0x4"), (SNAPSHOT, "instructions", "0xc0"),
                                      (("--cpu", "0x00000000413fd0c1"), "stalls", "0x1f0"),
                                      (("--cpu", "0x004e1202"), "pm_stores", "0x20016")]:
            self.assertEqual(pmu("encode", *machine, name)[0]["events"][0]["config"], config)
        self.assert_has(pmu("list", "--all-cpus", "ddr_cycles")[0], name="ddr_cycles", pmu="imx8_ddr")

    def test_saved_counts(self):
        for name in ("counts.json", "counts.csv"):
            metric, = pmu("metrics", *SNAPSHOT, "--counts", FOLDER / name, "remote_share")
            self.assertAlmostEqual(metric["value"], 100 / 75, places=5)


if __name__ == "__main__":
    unittest.main()
