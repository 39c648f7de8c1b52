"""Arm SPE: packets, levels, threads, and traces that are cut or damaged."""
import struct
import unittest
from pathlib import Path

from recordings import N1, Case, Recording, spe

AMPERE1A, HIP12, N3 = 0xC00FAC40, 0x480FD060, 0x410FD8E0
REFILL = 0x1E


def recording(**options):
    return Recording(architecture="aarch64").spe_event(**options)


class Packets(Case):
    def raw(self, data, columns, *words):
        return self.dump(data, columns, "--raw", "--all", *words)

    def test_addresses_lose_their_tag_and_gain_their_sign(self):
        data = spe(pc=0x40FF800000001000, addr=0x0BFF000040000040) + spe(addr=0x0B00FFFF70000040)
        self.assertEqual(self.raw(data, "pc addr"), ["0xffff800000001000 0xffff000040000040", "0x1000 0xffff70000040"])

    def test_operations(self):
        ops = [(0x49, 0), (0x49, 1), (0x49, 0x16), (0x49, 0x0C), (0x4A, 1), (0x48, 0x08)]
        data = b"".join(spe(op=op, addr=0x20 if op[0] == 0x49 else None) for op in ops)
        self.assertEqual(self.raw(data, "op atomic"), ["load 0", "store 0", "load 1", "load 0", "branch -", "other -"])
        self.assertEqual(len(self.dump(data, "op", "--raw")), 4)

    def test_extended_and_unassigned_packets(self):
        extra = b"\x20\x99\x07\x00" + b"\x9a\x03\x00" + b"\x22\x98\x01\x01" + b"\xb4" + b"\x71" * 8 + b"\x9e\x01\x71"
        data = spe(extra=extra, time=None) + b"\x23\x00".ljust(16 - len(spe(extra=extra, time=None)) % 16, b"\xff") + spe()
        self.assertEqual(self.raw(data, "latency issue_latency translation_latency spe_ticks"), ["9 7 3 -", "9 - - 1"])
        self.assertNotIn("left out", self.notes)

    def test_an_unknown_packet_does_not_split_its_record(self):
        for extra in (b"\xff", b"\x05", b"\xd8\x01\x71", b"\xf8" + b"\x01" * 8):
            data = spe(addr=1) + spe(addr=2, extra=extra) + spe(addr=3)
            self.assertEqual(self.raw(data, "pc addr"), ["0x1000 0x1", "0x1000 0x2", "0x1000 0x3"], extra)
            self.assertIn("unknown SPE packets skipped: 1", self.notes)

    def test_a_damaged_record_is_left_out_and_counted(self):
        data = spe(addr=1) + spe(addr=2)[:11] + b"\x05\x01\x05\xb2\xb2" + spe(addr=2)[11:] + spe(addr=3)
        self.assertEqual(self.raw(data, "addr"), ["0x1", "0x3"])
        self.assertIn("undecodable records left out: 1", self.notes)

    def test_a_cut_record_is_left_out_and_counted(self):
        for size in range(1, len(spe())):
            self.assertEqual(self.raw(spe(addr=1) + spe()[:size], "addr"), ["0x1"])
            self.assertIn("cut SPE records left out: 1", self.notes)
        self.assertEqual(self.raw(spe(addr=1)[:-9] + spe(addr=2), "addr"), ["0x2"])

    def test_a_record_may_reach_into_the_next_buffer(self):
        whole = spe(addr=1) + spe(addr=2, source=8) + spe(addr=3)
        for edge in range(len(spe()) + 1, len(whole) - len(spe())):
            data = recording().trace(whole[:edge]).trace(spe(addr=9), cpu=1).trace(whole[edge:])
            self.assertEqual(sorted(self.dump(data, "addr pc spe_ticks")), [f"0x{n} 0x1000 1" for n in "1239"], edge)
            self.assertEqual(self.notes.count("left out"), 0, edge)

    def test_a_truncated_buffer_does_not_spoil_the_next(self):
        for gap in (0, 64):
            data = recording().trace((spe(addr=1) + spe(addr=2))[:56]).trace(spe(addr=3), gap=gap)
            self.assertEqual(self.dump(data, "addr"), ["0x1", "0x3"])
            self.assertIn("cut SPE records left out: 1", self.notes)

    def test_a_file_that_is_cut_inside_a_trace(self):
        data = recording().trace(spe() * 10000)
        for form, piped in ((data.file(), False), (data.pipe(), True)):
            size = form.index(spe()) + 9000 * len(spe()) + 5
            self.assertEqual(len(self.dump(form[:size], "addr", piped=piped)), 9000)
            self.assertIn("is cut", self.notes)


class Levels(Case):
    def test_each_cpu_has_its_own_data_sources(self):
        data = recording(midrs=(N1, AMPERE1A, HIP12, N3))
        for cpu in range(4):
            data.trace(b"".join(spe(events=REFILL, source=source) for source in (None, 0, 3, 8, 9, 13, 14)), cpu)
        levels = self.dump(data, "level")
        self.assertEqual([" ".join(levels[at:at + 7]) for at in range(0, 28, 7)], [
            "unknown l1 unknown l2 peer remote dram", "unknown peer l3 l1 l2 unknown unknown",
            "unknown peer peer dram remote io unknown", " ".join(["unknown"] * 7)])

    def test_other_cores_go_by_the_events(self):
        cases = {0x16: "l1 hit", 0x3E: "unknown miss", REFILL | 1 << 22: "lfb hit", REFILL | 1 << 19: "l2 hit",
                 0x11E: "l3 hit", 0x31E: "dram hit", 0x71E: "remote hit", 0x31E | 1 << 23: "peer hit", 2: "unknown unknown"}
        data = recording(midrs=[N3]).trace(b"".join(spe(events=events) for events in cases))
        self.assertEqual(self.dump(data, "level tlb"), list(cases.values()))
        self.assertIn("levels go by SPE's events", self.notes)

    def test_a_bare_trace_takes_its_core_from_the_option(self):
        self.assertEqual(self.dump(spe(events=REFILL, source=8), "level", "--raw"), ["unknown"])
        self.assertEqual(self.dump(None, "level cpu tid time", "--raw", "--cpu", hex(N1)), ["l2 - - -"])
        self.pmu("dump", None, "--raw", "--cpu", "power7", status=2)

    def test_the_generators_counts(self):
        for words in ([], ["--metadata", 1, "--ldst", "--no-context", "--seed", 5]):
            counts = self.generate("-n", 30000, *words)
            rows = self.objects("report", None, "--all", "--sort", "op,level")
            expected = {(op, "unknown"): counts[op] for op in ("store", "branch", "other") if op in counts}
            expected |= {("load", level): counts["load-" + level] for level in ("l1", "l2", "dram", "remote")}
            expected["load", "l3"] = counts["load-system-cache"]
            expected["load", "peer"] = counts["load-peer-core"] + counts["load-peer-cluster"]
            self.assertEqual({(row["op"], row["level"]): row["samples"] for row in rows}, expected)


class Threads(Case):
    def test_context_packets_then_switches_then_the_buffer(self):
        data = recording().comm("one", 10).comm("two", 20, 21)
        data.timed(15, data.pack("ii", 20, 21), 100, 0x2000, pid=10, tid=10).timed(14, b"", 200, pid=10, tid=10)
        data.trace(spe(time=50) + spe(time=150) + spe(time=160, tid=10) + spe(time=250) + spe(time=None))
        data.trace(spe(time=None), cpu=-1, tid=21)
        self.assertEqual(self.dump(data, "cpu time pid tid thread"), [
            "0 50 10 10 one", "0 150 20 21 two", "0 160 10 10 one", "0 250 10 10 one", "0 - - - -", "- - 20 21 two"])

    def test_ten_thousand_threads_by_context_and_by_switch(self):
        reports = []
        for words in ([], ["--no-context"]):
            self.generate("-n", 660000, "--cpus", 2, "--threads", 10000, *words)
            reports.append(self.objects("report", None, "--all", "--sort", "thread"))
        self.assertEqual(len(reports[0]), 10000)
        self.assertTrue(reports[0] == reports[1])
        self.assertTrue(all(row["thread"] == f"{row['tid']}:task-{row['tid'] - 4100}" for row in reports[0]))
        data = Path("perf.data").read_bytes()
        start, size = struct.unpack_from("<QQ", data, 40)
        as_pipe = Recording()
        as_pipe.events = [(data[at:at + 128], "spe", data[ids:ids + 16]) for at, ids in ((136, 104), (280, 120))]
        as_pipe.records = [data[start:start + size]]
        self.assertTrue(self.objects("report", as_pipe.pipe(), "--all", "--sort", "thread", piped=True) == reports[0])


unittest.main()
