"""A recording past each limit of docs/limits.md is refused in little time and memory."""
import os
import struct
import unittest

import recordings as r
from processes import CAPPED_ENV, cap
from recordings import Case, Recording

os.environ.update(CAPPED_ENV)
ATTRS_AT = 24  # the offset and size of that section


class Limits(Case):
    def past(self, limit, data):
        self.pmu("report", data, "--jobs", "2", status=1, preexec_fn=cap)
        self.assertIn(limit, self.notes)

    def test_events(self):
        data = Recording().event()
        data.events *= 65536
        self.past("more than 65535 events", data)

    def test_kinds_of_core(self):
        data = Recording().spe_event(midrs=[r.N1 + (part << 4) for part in range(65)])
        for cpu in range(65):
            data.trace(r.spe(), cpu)
        self.past("more than 64 kinds of core", data)

    def test_a_header_section(self):
        data = Recording().event().file()
        ids_size_at = sum(struct.unpack_from("<QQ", data, ATTRS_AT)) - 8
        with open("perf.data", "wb") as file:
            file.write(data[:ids_size_at] + struct.pack("<Q", 1 << 30) + data[ids_size_at + 8:])
            file.truncate(2 << 30)
        self.past("larger than 256 MiB", None)


unittest.main()
