"""Planning beside the time that perf takes to start, and on ten times the input."""
from typing import Iterator

from harness import Bench, Command
from report import Row


def run(bench: Bench) -> Iterator[Row]:
    def offcore_events(count: int) -> Command:
        specs = [f"cpu/config=0x12a,config1={i + 1}/,r{i // 256 + 1:x}00{i % 256:02x}c4" for i in range(count // 2)]
        options = [word for i in range(0, len(specs), 500) for word in ("-e", ",".join(specs[i:i + 500]))]
        return bench.pmu("plan", "--machine", bench.snapshot, "--json", *options)

    start = bench.perf("stat", "-e", "task-clock", "true")
    everything = ("plan", "-M", "all", "--json")
    yield bench.compare("`plan -M all` on Sapphire Rapids, beside `perf stat -e task-clock true`",
                        bench.pmu(*everything, "--machine", bench.snapshot), start, goal=1)
    yield bench.compare("The same beside `perf --version`", bench.pmu(*everything, "--machine", bench.snapshot),
                        bench.perf("--version"), goal=1)
    yield bench.compare("The same with 512 CPUs and 400 uncore PMUs",
                        bench.pmu(*everything, "--machine", bench.large_snapshot), start)
    yield bench.scaling("`plan` of 20,000 events", offcore_events(20_000), "2,000 events", offcore_events(2_000), 12)
