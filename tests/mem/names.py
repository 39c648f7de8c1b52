"""Symbols, variables, source lines and mappings."""
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from recordings import Case, Recording, padded

SUBJECT = os.environ["SUBJECT"]
BASE = 0x55550000
KERNEL = 0xFFFFFFFF81000000


def readelf(option):
    return subprocess.check_output(["readelf", "-W", option, SUBJECT], text=True)


SYMBOLS = {name: BASE + int(value, 16) for value, name in re.findall(r"(?m)^ *\d+: (\w+) .* (\S+)$", readelf("-s"))}
SEGMENTS = [(*(int(field, 16) for field in fields), "E" in flags) for *fields, flags in
            re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) (\w+) (...)", readelf("-l"))]
BUILD_ID = bytes.fromhex(re.search(r"Build ID: (\w+)", readelf("-n"))[1])
METHOD = SYMBOLS["_ZN5cache4findEl"]
METHOD_LINE = Path(__file__).with_name("subject.c").read_text().splitlines().index("long method(long index)") + 2


def loaded(path=SUBJECT, build_id=None, with_data=True, architecture=os.uname().machine):
    """A recording in which the program is mapped as the kernel would map it."""
    data = Recording(architecture=architecture).event()
    for offset, address, file_size, size, is_code in SEGMENTS:
        start, file_end, end = address & -4096, address + file_size + 4095 & -4096, address + size + 4095 & -4096
        if is_code or with_data:
            data.mmap(BASE + start, file_end - start, path, offset & -4096, 5 if is_code else 3, build_id=build_id)
        if with_data and end > file_end:
            data.mmap(BASE + file_end, end - file_end, "//anon")
    return data


def place(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(SUBJECT, path)


class Programs(Case):
    def test_functions_lines_and_variables(self):
        for with_data in (True, False):
            data = loaded(with_data=with_data).sample(METHOD, SYMBOLS["counters"] + 8)
            data.sample(SYMBOLS["_ZN4core3ptr4read17h0123456789abcdefE"] + 4, SYMBOLS["constants"])
            data.sample(SYMBOLS["main"], SYMBOLS["large_table"] + 200000).sample(8, BASE + (1 << 28))
            self.assertEqual(self.dump(data, "symbol data dso"), [
                "cache::find(long) counters mem-subject", "core::ptr::read constants mem-subject",
                "main large_table mem-subject", "- - -"])
        self.assertEqual(self.dump(data, "srcline", "--srcline")[0], f"subject.c:{METHOD_LINE}")
        self.assertIn(f"subject.c:{METHOD_LINE}", [row["srcline"] for row in self.objects("report", data, "-s", "srcline")])

    def test_build_ids_are_checked(self):
        self.assertEqual(self.dump(loaded(build_id=BUILD_ID).sample(METHOD), "symbol"), ["cache::find(long)"])
        in_header = loaded().sample(METHOD)
        in_header.features[2] = in_header.record(67, in_header.pack("i24s", -1, b"x" * 20) + padded(SUBJECT), 2)
        for data in (loaded(build_id=b"x" * 20).sample(METHOD), in_header):
            self.assertEqual(self.dump(data, "symbol dso"), ["- mem-subject"])
            self.assertIn("another build id", self.notes)

    def test_symfs_and_the_build_id_cache(self):
        data = loaded("/opt/absent/app", BUILD_ID).sample(METHOD)
        self.assertEqual(self.dump(data, "symbol"), ["-"])
        self.assertIn("no symbols for /opt/absent/app", self.notes)
        place("tree/opt/absent/app")
        place("flat/app")
        for root in ("tree", "flat"):
            self.assertEqual(self.dump(data, "symbol", "--symfs", root), ["cache::find(long)"])
        self.pmu("dump", data, "--symfs", "absent", status=1)
        place(f".debug/.build-id/{BUILD_ID[:1].hex()}/{BUILD_ID[1:].hex()}/elf")
        self.assertEqual(self.dump(data, "symbol"), ["cache::find(long)"])

    def test_a_separate_debug_file(self):
        subprocess.run(["strip", place("root/app")], check=True)
        data = loaded("/app").sample(METHOD)
        self.assertEqual(self.dump(data, "symbol", "--symfs", "root"), ["-"])
        debug = place(f"root/usr/lib/debug/.build-id/{BUILD_ID[:1].hex()}/{BUILD_ID[1:].hex()}.debug")
        subprocess.run(["strip", "--only-keep-debug", debug], check=True)
        self.assertEqual(self.dump(data, "symbol srcline", "--symfs", "root", "--srcline"),
                         [f"cache::find(long) subject.c:{METHOD_LINE}"])

    def test_this_machines_file_does_not_stand_for_another_architectures(self):
        data = Recording(architecture="s390x" if os.uname().machine != "s390x" else "aarch64").event()
        self.assertEqual(self.dump(data.mmap(BASE, 1 << 20, SUBJECT, prot=5).sample(METHOD), "symbol"), ["-"])
        self.assertIn("another architecture", self.notes)

    def test_a_fifo_is_not_opened(self):
        os.mkfifo("fifo")
        self.assertEqual(self.dump(loaded(os.path.abspath("fifo")).sample(METHOD), "symbol"), ["-"])

    def test_kernel_symbols_from_another_boot(self):
        Path("kallsyms").write_bytes(b"\xef\xbb\xbfffffffff90000000 T _text\r\n\r\nffffffff90000100 t schedule\r\n"
                                     b"ffffffff90000200 T _etext\r\nffffffff90001000 D jiffies\r\nffffffff90001008 B _end\r\n")
        data = Recording().event().mmap(KERNEL, 0x1000, "[kernel.kallsyms]_text", KERNEL, 5, -1, misc=1)
        data.sample(KERNEL + 0x108, KERNEL + 0x1004, misc=1).sample(KERNEL + 0x300, KERNEL + 0x1008, misc=1)
        self.assertEqual(self.dump(data, "symbol data dso", "--kallsyms", "kallsyms"),
                         ["schedule jiffies [kernel.kallsyms]", "- [kernel] [kernel.kallsyms]"])


class Mappings(Case):
    def test_each_sample_sees_the_mappings_of_its_time(self):
        data = Recording().event()
        for pid, time in ((1, 15), (1, 35), (2, 35), (2, 45), (2, 55)):
            data.sample(pid=pid, time=time, addr=0x2800)
        data.sample(time=35, addr=0x3800)
        data.mmap(0x2000, 0x1000, "[stack]", pid=2, time=50).comm("child", 2, time=40, is_exec=True)
        data.mmap(0x2000, 0x1000, "/lib/table", time=30).fork(2, 2, time=20)
        data.mmap(0x1000, 0x3000, "//anon", time=10).comm("parent", time=5)
        self.assertEqual(self.dump(data, "thread data"), [
            "parent [anon]", "parent [table]", "parent [anon]", "child -", "child [stack]", "parent [anon]"])

    def test_the_fault_that_grows_a_stack_is_in_the_stack(self):
        data = Recording().event().mmap(0x7F000000, 0x1000, "[stack]")
        for addr in (0x7E7FFFF8, 0x7E800000, 0x7E7FFFF8, 0x7EFFFFF8, 0x7F001000):
            data.sample(addr=addr)
        self.assertEqual(self.dump(data, "data"), ["-", "[stack]", "-", "[stack]", "-"])


unittest.main()
