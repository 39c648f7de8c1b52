"""Input past each limit of docs/limits.md for events, machines and their files is refused in little time and memory."""
import os
import shutil
import unittest

from processes import CAPPED_ENV, cap
from sources import HASWELL, Case, event

os.environ.update(CAPPED_ENV)
MODEL = ("--catalog", "none", "--cpu", "power7")
DEVICES = "m/sys/bus/event_source/devices"


class Limits(Case):
    def past(self, limit, *args, **options):
        done = self.pmu(*args, status=1, preexec_fn=cap, **options)
        self.assertIn(limit, done.stdout[-2000:] + done.stderr)

    def source_past(self, limit, source, *options):
        self.past(limit, "compile", "--catalog", "none", "-o", "out.cat", "-j2", source, *options)
        self.assertFalse((self.top / "out.cat").exists())

    def events_past(self, limit, content):
        self.write({"a.json": content})
        self.source_past(limit, "a.json", "--cpuid", HASWELL)

    def test_event_lists(self):
        self.past("1048576", "encode", *MODEL, "-", input="cycles," * 200_000 + "cycles")
        self.past("48", "encode", *MODEL, "cpu/" + "event=1," * 1000 + "event=1/")
        self.past("do not nest", "encode", *MODEL, "-", input="{" * 500_000)
        self.write({"m/cpuid": HASWELL} | {f"{DEVICES}/uncore_box_{n}/{name}": text for n in range(400)
                                           for name, text in (("type", str(20 + n)), ("cpumask", "0"))})
        self.past("262144", "encode", "--machine", "m", "-", input="box/config=1/," * 1000 + "cs")

    def test_a_line_with_no_end(self):
        with open("/dev/zero") as zeros:
            self.past("1048576", "encode", *MODEL, "-", stdin=zeros)

    def test_search_words(self):
        self.past("64", "list", *MODEL, *map(str, range(1000)))

    def test_machines(self):
        self.write({"m/cpuid": HASWELL, f"{DEVICES}/cpu/type": "4", f"{DEVICES}/cpu/cpus": "0-4000000000"})
        self.past("8191", "encode", "--machine", "m", "cycles")
        shutil.rmtree(self.top / DEVICES)
        self.write({f"{DEVICES}/core{n}/{name}": "4" for n in range(65) for name in ("type", "cpus")})
        self.past("64 core PMUs", "encode", "--machine", "m", "cycles")
        for number in range(4097):
            (self.top / DEVICES / f"box_{number}").mkdir()
        self.past("4096 PMUs", "list", "--machine", "m")

    def test_event_files(self):
        self.events_past("32", "[" * 5_000_000)
        self.events_past("4194304", [event("A", "1", BriefDescription="x" * (20 << 20))])
        self.events_past("255", [event("A" * 256, "1")])
        self.events_past("24", [event("A", "1", Filter=",".join(f"t{n}=1" for n in range(10_000)))])
        self.events_past("4096", [event("A", "1", Unit=f"u{n}") for n in range(5000)])
        self.events_past("too complex", [event("A", "1", Unit="u", Compat="((a{60}){60}){60}")])
        os.truncate(self.top / "a.json", 2 << 30)
        self.source_past("1073741824", "a.json", "--cpuid", HASWELL)

    def test_trees(self):
        self.write({"x86/one/a.json": [event("A", "1")]})
        for limit, rows in {"10000": [HASWELL] * 1_000_000, "4096": [f"Vendor{n}-6-1" for n in range(5000)],
                            "too complex": ["GenuineIntel-6-((1*)*){200}"]}.items():
            self.write({"x86/mapfile.csv": "".join(f"{row},v1,one,core\n" for row in rows)})
            self.source_past(limit, "x86")
        self.write({"x86/mapfile.csv": f"{HASWELL},v1,one,core\n"})
        for number in range(20_001):
            (self.top / f"x86/{number}").mkdir()
        self.source_past("20000", "x86")


if __name__ == "__main__":
    unittest.main()
