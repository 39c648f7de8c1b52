"""pmu mem report and dump: figures, keys and output."""
import math
import random
import unittest

import recordings as r
from recordings import Case, Recording


class Report(Case):
    def test_percentiles_and_histogram_are_exact(self):
        rng = random.Random(1)
        latencies = sorted([int(rng.expovariate(0.002)) for _ in range(20000)] + [0, 1 << 33])
        data = Recording().event()
        for latency in rng.sample(latencies, len(latencies)):
            data.sample(latency=latency)
        row, = self.objects("report", data, "--sort", "level", "--jobs", "3")
        self.assertEqual((row["samples"], row["latency"], row["max"]), (20002, sum(latencies), 1 << 33))
        for percent in (50, 90, 99):
            self.assertEqual(row[f"p{percent}"], latencies[math.ceil(len(latencies) * percent / 100) - 1])
        self.assertEqual(row["histogram"], [sum(min(x.bit_length(), 17) == i for x in latencies) for i in range(18)])

    def test_keys_combine_and_rows_go_by_latency(self):
        data = Recording().event().comm("a").comm("b", 1, 2)
        data.sample(latency=10, addr=0x2010).sample(latency=20, addr=0x2FFF).sample(latency=70, cpu=1, tid=2, addr=0x3000)
        rows = self.objects("report", data, "-s", "CPU, thread,", "-s", "page,pid,event,cpu")
        self.assertEqual([[row[key] for key in ("cpu", "thread", "page", "process", "event", "samples", "share")] for row in rows],
                         [[1, "2:b", "0x3000", "1:a", "loads", 1, 70], [0, "1:a", "0x2000", "1:a", "loads", 2, 30]])
        self.assertEqual(len(self.objects("report", data, "-s", "page", "--page-size", "65536")), 1)
        self.assertEqual(self.objects("report", data, "--type", "store"), [])
        self.assertIn("and 1 more", self.pmu("report", data, "-s", "cpu", "-n", "1"))

    def test_spe_latencies_and_filters_are_shown(self):
        data = Recording().spe_event(config=1 << 33, config2=30)
        data.trace(r.spe(latency=40, extra=b"\x99\x04\0\x9a\x02\0") + r.spe(latency=60, extra=b"\x99\x08\0"))
        row, = self.objects("report", data, "-s", "op")
        self.assertEqual((row["issue_latency"], row["translation_latency"]), (12, 2))
        self.assertIn("min_latency=30", self.notes)
        self.assertIn("stores were not sampled", self.notes)
        text = self.pmu("report", data, "-s", "op")
        self.assertIn("filter on: latency of at least 30", text)
        self.assertRegex(text, r"100.00% +2 +50.0 +40 +60 +60 +60 +6.0 +2.0 +load")
        self.assertRegex(text, r"32-63 +2 +100.00%")

    def test_untimed_stores_do_not_lower_the_percentiles(self):
        data = Recording().event().sample(latency=50).sample(latency=0, source=r.STORE).sample(latency=0, source=r.STORE)
        row, = self.objects("report", data, "-s", "cpu")
        self.assertEqual((row["samples"], row["mean"], row["p50"]), (3, 50, 50))

    def test_intels_threshold_is_shown(self):
        self.pmu("report", Recording().event(config=0x1CD, config1=64).sample())
        self.assertIn("ldlat=64", self.notes)

    def test_samples_without_latency_go_by_count(self):
        data = Recording().event()
        for pc in (1, 2, 2, 2):
            data.sample(pc=pc, latency=0, source=0)
        self.assertRegex(self.pmu("report", data, "-s", "pc"), r"share +samples +pc\n75.00% +3 +0x2\n25.00% +1 +0x1\n$")

    def test_names_stay_text(self):
        data = Recording().event().comm('=a,"b"\n\x1b\udcff').sample()
        self.assertEqual(self.dump(data, "thread level"), ["'=a,\"b\" \\x1b\\xff l1"])
        self.assertNotIn("\x1b", self.pmu("report", data, "-s", "thread"))
        self.assertEqual(self.objects("report", data, "-s", "thread")[0]["thread"], '1:=a,"b"\n\x1b\ufffd')

    def test_a_long_name_does_not_widen_every_row(self):
        data = Recording().event().comm("x" * 80).comm("y", 2).sample(latency=7).sample(pid=2, latency=1)
        self.assertRegex(self.pmu("report", data, "-s", "thread,cpu"), r"\n 87.50% .* 1:x{80}  0\n 12.50% .* 2:y     0\n")
        self.assertEqual(self.dump(Recording().event().comm("x" * 3000).sample(), "thread data"), ["x" * 3000 + " -"])

    def test_rows_of_all_sizes_are_in_order(self):
        rng = random.Random(2)
        data = Recording().event()
        for _ in range(3000):
            data.sample(pc=int(rng.expovariate(0.01)), latency=rng.getrandbits(rng.randrange(64)) * (rng.random() < 0.1))
        rows = [(-row["latency"], -row["samples"], int(row["pc"], 16)) for row in self.objects("report", data, "-s", "pc")]
        self.assertEqual(rows, sorted(rows))
        self.assertEqual(sum(samples for _, samples, _ in rows), -3000)

    def test_numbers_of_every_length_in_csv(self):
        numbers = [base**power + step for base in (10, 16) for power in range(20) for step in (-1, 0) if base**power < 1 << 64]
        data = Recording().event()
        for number in numbers + [0x0123456789ABCDEF, (1 << 64) - 1]:
            data.sample(addr=number, latency=number)
        self.assertEqual(self.dump(data, "addr latency"), [f"{n:#x} {n}" for n in numbers + [0x0123456789ABCDEF, (1 << 64) - 1]])

    def test_the_first_rows_of_csv_show_a_loader_what_is_to_come(self):
        data = Recording().event().sample(pc=1, addr=1)
        data.records *= 30000
        data.sample(pc=2, addr=1 << 63).sample(pc=3, addr=1 << 63).sample(pc=1 << 63, addr=4)
        rows = self.dump(data, "pc addr")
        self.assertEqual(rows, ["0x2 0x8000000000000000", "0x8000000000000000 0x4", *["0x1 0x1"] * 30000, "0x3 0x8000000000000000"])
        self.assertIn(',"loads",', self.pmu("dump", None).splitlines()[1])

    def test_wrong_usage(self):
        for words in (["-s", "levle"], ["-s", ""], ["-t", "x"], ["-n", "-1"], ["--page-size", "3"], ["a", "b"], ["--nope"]):
            self.pmu("report", None, *words, status=2)
        for command in ("report", "c2c", "dump"):
            self.assertIn("--symfs", self.pmu(command, None, "--help"))


unittest.main()
