"""`pmu compile` beside Linux's jevents.py, and on a source ten times the usual size."""
from typing import Iterator

from harness import Bench, Command
from report import Row


def run(bench: Bench) -> Iterator[Row]:
    catalog = bench.scratch / "compiled.cat"

    def made_up(events: int) -> Command:
        return bench.pmu("compile", bench.event_source(events), "-o", catalog)

    yield bench.compare("`compile` all of Linux's files", bench.pmu("compile", bench.linux_events, "-o", catalog),
                        bench.jevents(bench.linux_events, bench.scratch / "pmu-events.c"), goal=30)
    yield Row("The catalog of all of Linux's files", catalog.stat().st_size, limit=8_000_000, unit="B")
    yield bench.scaling("`compile` 500,000 events", made_up(500_000), "50,000 events", made_up(50_000), limit=15)
