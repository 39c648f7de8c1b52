"""perf reads the same samples from a live recording as we do."""
import unittest

from support import FAULTS, PAGE_FAULTS, PAGES, Case, may_record_all_cpus, require_perf, require_recording

require_recording()
PERF = require_perf()


class Peer(Case):
    def compare(self):
        theirs = []
        for line in self.check(*PERF, "script", "--ns", "-F", "tid,cpu,time,addr,ip").stdout.splitlines():
            tid, cpu, time, address, pc = line.split()
            theirs.append((int(tid), int(cpu.strip("[]")), int(time.strip(":").replace(".", "")), int(address, 16),
                           int(pc, 16)))
        ours = [(int(row["tid"]), int(row["cpu"]), int(row["time"]), int(row["addr"] or "0", 16), int(row["pc"], 16))
                for row in self.dump()]
        self.assertEqual(sorted(theirs), sorted(ours))
        return self.check(*PERF, "script", "-F", "comm,ip,sym").stdout

    def test_a_command(self):
        self.check(*PAGE_FAULTS, FAULTS, "threads", "fork")
        names = self.compare()
        self.assertEqual((names.count("fill_table"), names.count("fill_share")), (PAGES, PAGES))
        self.assertIn("faults", self.check(*PERF, "buildid-list").stdout)
        for words in ["report", "--stdio"], ["mem", "report", "--stdio"]:
            self.assertIn("fill_table", self.check(*PERF, *words).stdout)
        self.assertIn("Total records", self.check(*PERF, "c2c", "report", "--stats").stdout)

    def test_running_tasks(self):
        for is_wide in False, *[True] * may_record_all_cpus():
            subject = self.start_ready(FAULTS, "early", "wait", "late")
            recorder = self.start_ready(*PAGE_FAULTS, *(["-a"] if is_wide else ["-p", subject.pid]), FAULTS, "wait")
            subject.communicate("\n")
            recorder.communicate("\n")
            self.assertGreaterEqual(sum(line.split()[::2] == ["faults", "fill_share"]
                                        for line in self.compare().splitlines()), PAGES)


unittest.main()
