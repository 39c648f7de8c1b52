"""Every form of perf.data gives the same samples, and a damaged one says how much was read."""
import os
import select
import subprocess
import unittest
from pathlib import Path

import recordings as r
from recordings import Case, Recording, data_src

COLUMNS = "cpu pid tid time op pc addr level latency event thread data"
EXPECTED = ["3 1 1 1000 load 0x1000 0x2008 l1 9 loads main [heap]",
            "0 -1 -1 2000 store 0xffffffff81000000 0xffff888000000000 l1 0 stores - [kernel]"]


def usual(order="<"):
    data = Recording(order).event("loads").event("stores").comm("main").mmap(0x2000, 0x1000, "[heap]")
    data.sample(addr=0x2008, cpu=3).add(68)
    return data.sample(0xFFFFFFFF81000000, 0xFFFF888000000000, -1, time=2000, latency=0, source=r.STORE, event=1, misc=1)


class Forms(Case):
    def test_files_and_pipes_in_either_byte_order(self):
        for order in "<>":
            forms = [usual(order).file(), usual(order).file(long="I"), usual(order).pipe(),
                     usual(order).compress(81).file(), usual(order).compress(83).pipe(),
                     r.ZSTD_FRAME + r.zstd_block(usual(order).file(), True)]
            for index, form in enumerate(forms):
                for piped in (False, True):
                    with self.subTest(order=order, form=index, piped=piped):
                        self.assertEqual(self.dump(form, COLUMNS, piped=piped), EXPECTED)
                        self.assertEqual(self.notes, "")

    def test_a_folder_has_mappings_and_samples_in_any_file(self):
        data = usual()
        records, data.records = data.records, data.records[:1]
        Path("perf.data").mkdir()
        Path("perf.data/data").write_bytes(data.file())
        Path("perf.data/data.0").write_bytes(b"".join(records[2:]))
        Path("perf.data/data.1").write_bytes(records[1])
        self.assertEqual(self.dump(None, COLUMNS), EXPECTED)

    def test_fields_of_any_length_are_stepped_over(self):
        for order in "<>":
            data = Recording(order).event(sample_type=(1 << 20) - 1 & ~r.WEIGHT | 1 << 24, read_format=0x1F,
                                          branch_type=1 << 17 | 1 << 19, user_regs=0b101, interrupt_regs=1)
            body = data.pack("QQiiQQQQIIQ", 100, 0x10, 5, 6, 7, 0x20, 100, 100, 2, 0, 1)
            body += data.pack("Q64xQ24xI12x", 2, 3, 12)  # a group, a call chain, raw data
            body += data.pack("Q72x", 2) + data.pack("Q16x4Q56x", 6, 2, 3, 1, 1) + data.pack("Q16xQ", 16, 8)
            body += data.pack("QQ8xQ8xQ", 77 << 32 | 55, r.L1_LOAD, 2, 0x30)
            self.assertEqual(self.dump(data.add(9, body), "cpu tid addr latency level phys_addr"), ["2 6 0x20 55 l1 0x30"])

    def test_only_samples_with_an_address_or_op_are_accesses(self):
        data = Recording().event().sample(latency=0, source=data_src("none")).sample(addr=0, latency=0, source=0)
        self.assertEqual(self.dump(data, "op addr latency level"), ["other 0x2000 - unknown"])
        self.assertEqual(self.dump(data, "op addr level", "--all"), ["other 0x2000 unknown", "other - -"])

    def test_levels_of_intel_amd_and_power(self):
        cases = [(dict(bits=0x12), "lfb -"), (dict(bits=0x22, number=2, snoop=4), "l2 -"),
                 (dict(bits=0x42, number=3, snoop=4), "l3 -"), (dict(bits=0x42, snoop=0x10), "peer hitm"),
                 (dict(bits=0x42, number=3, snoopx=1), "peer peer"), (dict(bits=0x4, number=3), "unknown -"),
                 (dict(bits=0x82, snoop=4), "dram -"), (dict(bits=0x102), "remote -"),
                 (dict(bits=2, number=0xB, remote=1, snoop=0x10), "remote hitm"),
                 (dict(bits=2, number=0xD, remote=1), "remote -"), (dict(bits=2, number=0xE), "pmem -"),
                 (dict(bits=0x1002, number=0xF), "io -"), (dict(bits=0x442, number=0xB, hops=1), "l3 -"),
                 (dict(bits=0x402, number=0xB, remote=1, hops=1), "peer peer"),
                 (dict(bits=0x22, number=2, remote=1, hops=1, snoop=0x10), "peer hitm"),
                 (dict(bits=0x802, number=0xB, remote=1, hops=3), "remote -"), (dict(op="store", bits=0xC), "unknown -")]
        data = Recording().event()
        for fields, _ in cases:
            data.sample(source=data_src(**fields))
        self.assertEqual(self.dump(data, "level snoop"), [expected for _, expected in cases])

    def test_a_pipe_gives_rows_before_it_ends(self):
        data = Recording().event()
        for _ in range(4):
            for _ in range(1000):
                data.sample()
            data.add(68)
        with subprocess.Popen([r.PMU, "mem", "dump", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
            child.stdin.write(data.pipe())
            child.stdin.flush()
            self.assertTrue(select.select([child.stdout], [], [], 60)[0])
            self.assertEqual(child.communicate()[0].count(b"\n"), 4001)

    def test_a_long_pipe_waits_for_mappings_of_the_next_round(self):
        data = Recording().event()
        for step in range(60):
            data.sample(addr=0x2000, time=10 * step + 5)
            data.records += data.records[-1:] * 2999
            data.add(68).mmap(0x2000, 0x1000, f"/file{step}", time=10 * step)
        rows = self.objects("report", data.pipe(), "--sort", "data", piped=True)
        self.assertEqual({row["data"]: row["samples"] for row in rows}, {f"[file{step}]": 3000 for step in range(60)})

    def test_progress_is_shown_on_a_terminal_alone(self):
        data = Recording().event()
        for _ in range(4):
            data.sample().add(68)
        for is_terminal in (True, False):
            ours, theirs = os.openpty() if is_terminal else os.pipe()
            with subprocess.Popen([r.PMU, "mem", "report", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                  stderr=theirs) as child:
                child.stdin.write(data.pipe())
                for _ in range(600 if is_terminal else 8):  # until progress comes, or long after it was due
                    child.stdin.write(b"".join(data.records))
                    child.stdin.flush()
                    if select.select([ours], [], [], 0.1)[0]:
                        break
                child.communicate()
            os.write(theirs, b".")
            self.assertEqual(b"reading: 0 MB" in os.read(ours, 4096), is_terminal)
            os.close(ours)
            os.close(theirs)


class Damage(Case):
    def test_a_cut_file_gives_its_whole_records_and_says_how_much(self):
        data = usual()
        start, size = 104 + 2 * 152, len(b"".join(data.records))
        self.assertEqual(self.dump(data.file()[:start + size - 1], "pc"), ["0x1000"])
        self.assertIn(f"read {size - len(data.records[-1])} of its {size} bytes", self.notes)
        self.assertEqual(len(self.dump(data.file()[:start + size + 20], "pc")), 2)
        self.assertIn("cut after its last record", self.notes)
        self.assertEqual(len(self.dump(data.file(is_finished=False), "pc")), 2)
        self.assertIn("never finished", self.notes)
        for form in (data.pipe()[:-1], usual().compress(81).pipe()[:-1]):
            self.assertEqual(self.dump(form, "pc", piped=True), ["0x1000"])
            self.assertIn("is cut or damaged at byte", self.notes)

    def test_a_cut_zstd_stream_is_not_taken_for_a_whole_one(self):
        data = r.ZSTD_FRAME + r.zstd_block(usual().pipe())
        self.assertIn("2 samples, from an incomplete recording", self.pmu("report", data))
        self.assertIn("is cut: it unpacks to only", self.notes)
        for broken in (data + b"\xff" * 9, r.ZSTD_FRAME):
            self.pmu("report", broken, status=1)
            self.assertIn("does not unpack", self.notes)

    def test_a_record_without_a_size_ends_the_reading(self):
        data = usual()
        data.records.insert(3, bytes(8))
        self.assertIn("incomplete", self.pmu("report", data))
        self.assertIn("a record has no size", self.notes)

    def test_losses_are_counted(self):
        data = usual()
        data.timed(2, data.pack("QQ", 100, 7)).timed(13, data.pack("Q", 5)).timed(11, data.pack("3Q", 0, 0, 9))
        data.add(9, data.pack("QQ", 100, 0)).sample(event=9)
        self.assertEqual(self.dump(data, COLUMNS), EXPECTED)
        for note in ("records lost while recording: 7", "samples lost while recording: 5", "truncated while recording: 1",
                     "collided and were dropped: 1", "undecodable records left out: 2"):
            self.assertIn(note, self.notes)

    def test_other_files_are_refused(self):
        for data, message in ((b"", "is empty"), (b"text\n" * 9, "--raw"), (usual().file()[:60], "header is cut"),
                              (usual().file()[:200], "before the end of its header")):
            self.assertEqual(self.pmu("report", data, status=1), "")
            self.assertIn(message, self.notes)
        self.pmu("dump", usual(), "--raw", status=1)
        self.pmu("c2c", None, "absent.data", status=1)
        self.assertIn("absent.data", self.notes)


unittest.main()
