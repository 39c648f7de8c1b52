"""Listing, searching and decoding beside `perf list`, for one CPU, for all, and on ten times the usual input."""
from pathlib import Path
from typing import Iterator

import inputs
from harness import Bench
from report import Row

CODES = 10_000


def run(bench: Bench) -> Iterator[Row]:
    machine = ("--machine", bench.snapshot)
    perf_list = bench.perf("list", machine=bench.snapshot)
    yield bench.compare("`list`", bench.pmu("list", *machine), perf_list, goal=15)
    yield bench.compare("`list --json`", bench.pmu("list", "--json", *machine),
                        bench.perf("list", "--json", machine=bench.snapshot), goal=15)
    yield bench.compare("`list l2`", bench.pmu("list", "l2", *machine),
                        bench.perf("list", "l2", machine=bench.snapshot), goal=15)
    # perf cannot do these, so the yardstick is its listing of one CPU.
    for words in ("decode r1d3", "show inst_retired.any", "list --all-cpus l2 miss", "decode --all-cpus r20016"):
        yield bench.compare(f"`{words}`, beside `perf list`", bench.pmu(*words.split(), *machine), perf_list, goal=1)

    def write_codes(path: Path) -> None:
        path.write_text("".join(f"r{code:x}\n" for code in range(0x100, 0x100 + CODES)))

    codes, = bench.measure(bench.pmu("decode", "--json", *machine, "-", stdin=bench.input("codes", write_codes)))
    yield Row(f"`decode -`: each of {CODES:,} codes", codes.wall / CODES)

    large = ("--machine", bench.large_snapshot)
    yield bench.compare("`list`, 512 CPUs and 400 uncore PMUs", bench.pmu("list", *large),
                        bench.perf("list", machine=bench.large_snapshot), goal=15)
    code = "uncore_cha/event=0x35,umask=0xc001fe01/"
    yield bench.scaling("`decode` of an uncore code, 400 PMUs", bench.pmu("decode", code, *large),
                        "26 PMUs", bench.pmu("decode", code, *machine), limit=15)

    tenth, whole = (("--catalog", bench.catalog(events), *machine) for events in (50_000, 500_000))
    for words in ("list", "list l2 miss", "decode r1d3", f"show {inputs.event_name(7)}"):
        yield bench.scaling(f"`{words}`, 500,000 events", bench.pmu(*words.split(), *whole),
                            "50,000 events", bench.pmu(*words.split(), *tenth), limit=15)
