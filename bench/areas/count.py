"""Counting beside `perf stat`, and the library's read beside a bare one. Software events, so any machine will do."""
from typing import Iterator

from harness import Argument, Bench
from report import Row
from workloads import idle_threads

EVENTS = ("-e", "task-clock,page-faults")
FAULTS = ("page-faults", "minor-faults", "major-faults", "alignment-faults")


def run(bench: Bench) -> Iterator[Row]:
    def wall(work: str, *words: Argument, goal: float | None = None) -> Row:
        return bench.compare(work, bench.pmu("stat", *words), bench.perf("stat", *words), goal=goal)

    def cpu(work: str, *words: Argument, goal: float | None = None) -> Row:
        ours, perf = bench.measure(bench.pmu("stat", *words), bench.perf("stat", *words))
        return Row(f"{work}, CPU time", ours.cpu, "perf", perf.cpu, goal=goal)

    yield wall("`stat -e task-clock,page-faults true`", *EVENTS, "true", goal=7)
    yield wall("`stat true`", "true")
    yield wall("`stat true` with 400 events", "-e", ",".join(FAULTS * 100), "true")

    for size in (2, 8):
        group = "{" + ",".join(("task-clock", *FAULTS * 2)[:size]) + "}:u"
        (ratio, bare), = bench.figures(bench.program("count-read", group))
        yield Row(f"Library: read a group of {size} counters", ratio * bare, "`read()`", bare, limit=1.1)

    for threads, goal in ((1_000, 2), (5_000, None)):
        with idle_threads(threads) as pid:
            yield cpu(f"`stat -p` on {threads:,} threads", *EVENTS, "-p", pid, "true", goal=goal)
            if goal:
                yield cpu("The same with the default events", "-p", pid, "true")
                yield cpu("The same with `-I 10` for a second", *EVENTS, "-p", pid, "-I", 10, "--interval-count", 100)

    yield cpu("`stat -a -I 10` for a second", "-a", "-I", 10, "--interval-count", 100, goal=2)
    yield cpu("The same with `-A -x,`", "-a", "-A", "-x,", "-I", 10, "--interval-count", 100)
