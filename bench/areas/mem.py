"""Memory reports on synthetic Arm SPE recordings, beside perf's."""
import sys
from pathlib import Path
from typing import Iterator

from harness import TOP, Bench, Command
from report import Row

MILLION = 1_000_000


def recording(bench: Bench, records: int, threads: int = 0) -> Path:
    def make(path: Path) -> None:
        Command("make-spe-data", [sys.executable, TOP / "tests/mem/make-spe-data", path, "-n", records, "--threads",
                                  threads, "--stub-elf", bench.scratch / "spe.elf"]).output()
        for older in bench.scratch.glob("spe-*.data"):
            older.touch()  # or they would predate the program that was just written again

    return bench.input(f"spe-{records}-{threads}.data", make)


def run(bench: Bench) -> Iterator[Row]:
    usual, large, crowded = recording(bench, MILLION), recording(bench, 10 * MILLION), recording(bench, MILLION, 10_000)

    def report(keys: str, path: Path = usual) -> Command:
        return bench.pmu("mem", "report", "--sort", keys, path)

    def perf_report(keys: str, path: Path = usual) -> Command:
        return bench.perf("mem", "report", "--stdio", "--itrace=M", "-s", keys, "-i", path)

    def c2c(path: Path = usual) -> Command:
        return bench.pmu("mem", "c2c", path)

    yield bench.compare("`mem report --sort level`, 1 M SPE records", report("level"), perf_report("mem,snoop"), goal=20)
    yield bench.compare("`mem report --sort symbol`", report("symbol"), perf_report("sym"), goal=20)
    ours, perf = bench.measure(c2c(), bench.perf("c2c", "report", "--stdio", "-i", usual))
    yield Row("`mem c2c`", ours.wall, "perf", perf.wall, goal=20)
    yield Row("`mem c2c`, peak memory", ours.memory, "perf", perf.memory, goal=10, unit="B")
    yield bench.compare("`mem dump --all`", bench.pmu("mem", "dump", "--all", usual),
                        bench.perf("script", "--itrace=i1i", "-i", usual))

    for keys in ("level", "symbol"):
        yield bench.scaling(f"`mem report --sort {keys}`, 10 M records", report(keys, large), "1 M", report(keys), limit=11)
    yield bench.scaling("`mem c2c`, 10 M records", c2c(large), "1 M", c2c(), limit=11)

    yield bench.compare("`mem report --sort thread,symbol`, 10,000 threads", report("thread,symbol", crowded),
                        perf_report("pid,sym", crowded))
    yield bench.compare("`mem c2c`, 10,000 threads", c2c(crowded), bench.perf("c2c", "report", "--stdio", "-i", crowded))

    # The same accesses as perf's own sample records, which is how Intel, AMD and POWER deliver them.
    samples = bench.input("spe-as-samples.data", lambda path: bench.perf(
        "inject", "--itrace=M", "--strip", "-i", usual, "-o", path).output())
    yield bench.compare("`mem report --sort level`, 425,000 ordinary samples", report("level", samples),
                        perf_report("mem,snoop", samples))
    yield bench.compare("`mem report --sort page`, 54,000 rows", report("page"), perf_report("dcacheline"))
