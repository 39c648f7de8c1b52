"""pmu mem c2c."""
import unittest

from recordings import HITM_LOAD, L1_LOAD, PEER_LOAD, STORE, Case, Recording, spe

LINE = 0x10040


def accesses(*steps):
    """Each step is a thread, an offset and a kind of access."""
    data = Recording().event()
    for tid, offset, source in steps:
        data.sample(tid=tid, cpu=tid, addr=LINE + offset, source=source)
    return data


class Sharing(Case):
    def lines(self, data, *words, **options):
        return [(int(line["line"], 16), line["sharing"]) for line in self.objects("c2c", data, *words, **options)]

    def test_the_planted_lines_for_any_seed(self):
        for seed, cpus in ((1, 8), (2, 2), (3, 4), (4, 20)):
            counts = self.generate("-n", 12000, "--seed", seed, "--cpus", cpus, *["--no-context"] * (seed % 2))
            self.assertEqual(self.lines(None), [(counts["falsely-shared-line"], "false"), (counts["lock-line"], "true")])

    def test_kinds_of_sharing(self):
        own_ints = [(tid, 4 * tid, source) for tid in (1, 2) for source in (STORE, PEER_LOAD)]
        beside_a_counter = [(1, 0, STORE), (2, 8, PEER_LOAD), (3, 8, PEER_LOAD), (1, 8, L1_LOAD)]
        a_message = [(1, 0, STORE), (1, 8, STORE), (2, 0, PEER_LOAD), (2, 8, L1_LOAD)]
        whole_struct = [(tid, offset, source) for tid in (1, 2, 3) for offset in (0, 8, 16) for source in (STORE, PEER_LOAD)]
        for steps, sharing in ((own_ints, "false"), (beside_a_counter, "false"), (a_message, "true"),
                               (whole_struct, "true"), ([(1, 0, HITM_LOAD), (2, 8, HITM_LOAD)], "false"),
                               ([(1, 0, HITM_LOAD), (2, 0, HITM_LOAD)], "true")):
            self.assertEqual(self.lines(accesses(*steps)), [(LINE, sharing)], steps)
            self.assertEqual(self.lines(accesses(*steps).pipe(), piped=True), [(LINE, sharing)], steps)

    def test_what_is_not_contended(self):
        self.assertEqual(self.lines(accesses((1, 0, PEER_LOAD), (2, 8, PEER_LOAD))), [])
        self.assertIn("no sampled write: 1", self.notes)
        self.assertEqual(self.lines(accesses((1, 0, STORE), (2, 8, STORE), (2, 8, L1_LOAD))), [])
        self.assertEqual(self.lines(accesses((1, 0, STORE), (1, 0, PEER_LOAD))), [])
        self.assertIn("only one sampled thread: 1", self.notes)

    def test_a_recording_without_levels_is_no_all_clear(self):
        for source, is_blind in ((0, True), (L1_LOAD, False)):
            self.assertEqual(self.lines(accesses((1, 0, source))), [])
            self.assertEqual("cannot show contention" in self.notes, is_blind)

    def test_lines_that_cannot_be_ruled_out(self):
        for steps in ([(1, 0, PEER_LOAD), (2, 8, PEER_LOAD)], [(1, 0, STORE), (1, 0, PEER_LOAD)]):
            self.assertEqual([line for line, _ in self.lines(accesses(*steps), "--all")], [LINE])
        trace = spe(addr=LINE, source=9, tid=1) + spe(addr=LINE + 8, source=9, tid=2)
        for filters, expected in ((6, []), (2, [(LINE, "false")])):
            data = Recording().spe_event(config=filters << 32).comm("a").comm("b", 1, 2).trace(trace)
            self.assertEqual(self.lines(data), expected)
        self.assertIn("without stores, a line that is only read may look contended", self.notes)

    def test_line_size(self):
        data = accesses((1, -8, STORE), (2, 0, PEER_LOAD))
        self.assertEqual(self.lines(data), [])
        self.assertEqual(self.lines(data, "--line-size", "128"), [(0x10000, "false")])
        data.features[6] = data.string("ppc64le")
        self.assertEqual(self.lines(data), [(0x10000, "false")])

    def test_processes_share_only_shared_memory(self):
        for shared, second, expected in ((False, 0x10000, []), (True, 0x50000, [(LINE, "true")])):
            data = Recording().event().mmap(0x10000, 0x1000, "/dev/shm/queue", inode=5, shared=shared)
            data.mmap(second, 0x1000, "/dev/shm/queue", pid=2, inode=5, shared=shared)
            data.sample(addr=LINE, source=STORE).sample(pid=2, addr=second + 0x40, source=PEER_LOAD)
            self.assertEqual(self.lines(data), expected)

    def test_details(self):
        data = accesses((1, 0, STORE), (2, 8, HITM_LOAD), (2, 8, HITM_LOAD), (2, 8, L1_LOAD))
        data.comm("reader", 1, 2).mmap(0x10000, 0x1000, "[heap]")
        line, = self.objects("c2c", data)
        self.assertEqual([line[key] for key in ("data", "threads", "loads", "writes", "hitm_loads", "peer_latency", "offsets")],
                         ["[heap]", 2, 3, 1, 2, 18, [0, 8]])
        self.assertRegex(self.pmu("c2c", data), r"(?s)0x10040: false sharing of \[heap\].* 8 +2 +3 +0 +2:reader")


unittest.main()
