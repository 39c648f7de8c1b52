"""perf decodes the SPE trace that the recorder took from scripted rings, which wrapped and were truncated."""
import os
import re
import unittest

from support import SCRIPTED, Case, require_perf

PERF = require_perf()
PID, ARRAY = 4242, 0x10000000


class Peer(Case):
    def test_every_load_comes_out(self):
        counts = re.search(r"loads: (.*)", self.check(SCRIPTED, os.path.abspath("perf.data")).stdout)[1].split()
        script = self.check(*PERF, "script", "--itrace=M", "-F", "tid,cpu,addr,data_src,weight,ip,dso")
        loads = {}
        for line in script.stdout.splitlines():
            tid, cpu, address, *_, latency, pc, dso = line.split()
            cpu = int(cpu.strip("[]"))
            self.assertEqual((int(tid), latency, pc, dso), (PID + cpu, "40", "400010", "(/scripted/subject)"))
            self.assertIn("L2 hit" if cpu < 2 else "L1 hit", line)
            loads.setdefault(cpu, []).append(int(address, 16))
        self.assertEqual(loads, {cpu: [(cpu + 1) * ARRAY + 8 * index for index in range(int(count))]
                                 for cpu, count in enumerate(counts)})
        self.assertIn("AUX data lost 2 times", script.stderr)


unittest.main()
