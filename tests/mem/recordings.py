"""Writing small recordings, and running `pmu mem` on them."""
import csv
import io
import json
import os
import struct
import subprocess
import sys
from pathlib import Path

from processes import InFolder

PMU = os.environ["PMU"]
GENERATOR = Path(__file__).resolve().with_name("make-spe-data")
IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCHES, USER_REGS, STACK, WEIGHT, \
    DATA_SRC, IDENTIFIER, TRANSACTION, INTERRUPT_REGS, PHYS_ADDR = (1 << bit for bit in range(20))
USUAL = IDENTIFIER | IP | TID | TIME | ADDR | CPU | WEIGHT | DATA_SRC
N1 = 0x413FD0C1
SPE_TYPE = 9


def data_src(op="load", bits=0, number=0, snoop=0, snoopx=0, remote=0, hops=0, lock=0, tlb=0):
    return ({"none": 1, "load": 2, "store": 4}[op] | bits << 5 | snoop << 19 | lock << 24 | tlb << 26 |
            number << 33 | remote << 37 | snoopx << 38 | hops << 43)


L1_LOAD, STORE = data_src(bits=0xA, number=1), data_src("store", bits=0xA)
HITM_LOAD, PEER_LOAD = data_src(bits=0x42, number=3, snoop=0x10), data_src(bits=0x42, number=3, snoopx=2)


def padded(text, align=8):
    raw = text.encode(errors="surrogateescape") + b"\0"
    return raw + bytes(-len(raw) % align)


def zstd_block(data, is_last=False):
    """A block that is stored as it is."""
    return (len(data) << 3 | is_last).to_bytes(3, "little") + data


ZSTD_FRAME = b"\x28\xb5\x2f\xfd\x00\x58"


def spe(pc=0x1000, op=(0x49, 0), events=0x16, addr=0x2000, latency=9, source=None, tid=None, time=1, extra=b""):
    """One SPE record. A field of None is left out."""
    out = struct.pack("<BQ", 0xB0, pc | 1 << 63) + (struct.pack("<BI", 0x65, tid) if tid is not None else b"")
    out += bytes(op) + struct.pack("<BIBH", 0x62, events, 0x98, latency) + extra
    out += struct.pack("<BQ", 0xB2, addr) if addr is not None else b""
    out += bytes([0x43, source]) if source is not None else b""
    return out + (struct.pack("<BQ", 0x71, time) if time is not None else b"\1")


class Recording:
    def __init__(self, order="<", architecture="x86_64"):
        self.order, self.events, self.records = order, [], []
        self.features = {3: self.string("host"), 6: self.string(architecture)}
        self.offsets = {}

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def string(self, text):
        return self.pack("I", len(padded(text, 64))) + padded(text, 64)

    def event(self, name="loads", kind=4, config=0, config1=0, config2=0, sample_type=USUAL, read_format=0,
              branch_type=0, user_regs=0, interrupt_regs=0):
        sample_id_all = 1 << (18 if self.order == "<" else 63 - 18)
        attr = self.pack("II5Q8x4Q8xQ", kind, 128, config, 1, sample_type, read_format, sample_id_all, config1,
                         config2, branch_type, user_regs, interrupt_regs).ljust(128, b"\0")
        self.events.append((attr, name, self.pack("Q", 100 + len(self.events))))
        return self

    def spe_event(self, midrs=(N1,) * 4, **attr):
        """With a clock whose ticks are nanoseconds."""
        self.event("arm_spe_0//", SPE_TYPE, **attr)
        self.add(79, self.pack("5QBB6x", 0, 1, 0, 0, 0, 1, 0))
        cpus = b"".join(self.pack("7Q", 0x1010101010101010, cpu, 4, midr, SPE_TYPE, 1024, 0)
                        for cpu, midr in enumerate(midrs))
        return self.add(70, self.pack("II4Q", 4, 0, 2, 4, SPE_TYPE, len(midrs)) + cpus)

    def record(self, kind, body, misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body=b"", misc=0):
        self.records.append(self.record(kind, body, misc))
        return self

    def timed(self, kind, body, time=0, misc=0, cpu=0, pid=1, tid=1):
        return self.add(kind, body + self.pack("iiQIIQ", pid, tid, time, cpu, 0, 100), misc)

    def sample(self, pc=0x1000, addr=0x2000, pid=1, tid=None, time=1000, cpu=0, latency=9, source=L1_LOAD, event=0,
               misc=2):
        tid = pid if tid is None else tid
        return self.add(9, self.pack("QQiiQQIIQQ", 100 + event, pc, pid, tid, time, addr, cpu, 0, latency, source), misc)

    def comm(self, name, pid=1, tid=None, time=0, is_exec=False):
        return self.timed(3, self.pack("ii", pid, tid or pid) + padded(name), time, 0x2000 * is_exec)

    def fork(self, pid, tid, parent=1, time=0):
        return self.timed(7, self.pack("4iQ", pid, parent, tid, parent, time), time)

    def mmap(self, start, size, path, offset=0, prot=3, pid=1, time=0, inode=0, shared=False, build_id=None, misc=2):
        identity = self.pack("B3x20s", len(build_id), build_id) if build_id else self.pack("8xQ8x", inode)
        body = self.pack("ii3Q", pid, pid, start, size, offset) + identity + self.pack("II", prot, 2 - shared)
        return self.timed(10, body + padded(path), time, misc | 0x4000 * bool(build_id))

    def trace(self, data, cpu=0, tid=-1, gap=0):
        offset = self.offsets.get(cpu, 0) + gap
        self.offsets[cpu] = offset + len(data)
        data += bytes(-len(data) % 8)
        self.records.append(self.record(71, self.pack("3QIiiI", len(data), offset, 0, cpu + 1, tid, cpu, 0)) + data)
        return self

    def compress(self, kind, step=50):
        """Packs all records, into compressed ones that start and end anywhere."""
        data, self.records = b"".join(self.records), []
        for at in range(0, len(data), step):
            body = ZSTD_FRAME * (at == 0) + zstd_block(data[at:at + step])
            self.add(kind, body if kind == 81 else self.pack("Q", len(body)) + body + bytes(-len(body) % 8))
        return self

    def all_features(self):
        names = b"".join(attr + self.pack("I", 1) + self.string(name) + ids for attr, name, ids in self.events)
        return dict(sorted({**self.features, 12: self.pack("II", len(self.events), 128) + names}.items()))

    def pipe(self):
        start = [self.record(64, attr + ids) for attr, _, ids in self.events]
        start += [self.record(80, self.pack("Q", bit) + body) for bit, body in self.all_features().items()]
        return self.pack("QQ", 0x32454C4946524550, 16) + b"".join(start + self.records)

    def file(self, long="Q", is_finished=True):
        ids = b"".join(event[2] for event in self.events)
        attrs = b"".join(event[0] + self.pack("QQ", 104 + 8 * i, 8) for i, event in enumerate(self.events))
        data, features = b"".join(self.records), self.all_features()
        data_at = 104 + len(ids) + len(attrs)
        sections, at = b"", data_at + len(data) + 16 * len(features)
        for body in features.values():
            sections += self.pack("QQ", at, len(body))
            at += len(body)
        bits, width = sum(1 << bit for bit in features), 8 * struct.calcsize("<" + long)
        header = self.pack("9Q", 0x32454C4946524550, 104, 144, 104 + len(ids), len(attrs), data_at,
                           len(data) * is_finished, 0, 0)
        header += b"".join(self.pack(long, bits >> i & (1 << width) - 1) for i in range(0, 256, width))
        return header + ids + attrs + data + (sections + b"".join(features.values())) * is_finished


class Case(InFolder):
    def setUp(self):
        super().setUp()
        os.environ["HOME"] = os.getcwd()

    def pmu(self, command, data, *words, piped=False, status=0, **options):
        """`data` is a Recording, bytes, or None for the perf.data that is there. Keeps stderr as self.notes."""
        data = data.file() if isinstance(data, Recording) else data
        if data is not None and not piped:
            Path("perf.data").write_bytes(data)
        done = subprocess.run([PMU, "mem", command, *words, *["-"] * piped], input=data if piped else b"",
                              capture_output=True, **options)
        self.notes = done.stderr.decode()
        self.assertEqual(done.returncode, status, self.notes)
        return done.stdout.decode()

    def dump(self, data, columns, *words, **options):
        rows = csv.DictReader(io.StringIO(self.pmu("dump", data, *words, **options)))
        return [" ".join(row[column] or "-" for column in columns.split()) for row in rows]

    def objects(self, command, data, *words, **options):
        return [json.loads(line) for line in self.pmu(command, data, "--json", *words, **options).splitlines()]

    def generate(self, *words):
        """Writes perf.data, and returns the generator's own counts."""
        text = subprocess.check_output([sys.executable, GENERATOR, "perf.data", *map(str, words)], text=True)
        return {key: int(value, 0) for key, value in (line.split("\t") for line in text.splitlines())}
