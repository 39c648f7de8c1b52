"""What recording costs, beside `perf record` with the same event. Page faults, so any machine will do."""
from typing import Iterator

from harness import Argument, Bench, Command
from report import Row
from workloads import idle_threads, known

FAULTS = 200_000


def run(bench: Bench) -> Iterator[Row]:
    output = ("-e", "page-faults", "-o", bench.scratch / "record.data")

    def ours(*words: Argument) -> Command:
        return bench.pmu("mem", "record", *output, *words)

    def perf(*words: Argument) -> Command:
        # Without these two, perf would also copy every binary to ~/.debug, and wait a second for its BPF thread.
        return bench.perf("record", "-d", "-c", 1, "--sample-cpu", "-N", "--no-bpf-event", *output, *words)

    def compare(work: str, *words: Argument) -> Row:
        return bench.compare(work, ours(*words), perf(*words), goal=1)

    yield compare("`mem record -e page-faults true`", "true")
    yield compare("The same with `-a`", "-a", "true")
    with idle_threads(1_000) as pid:
        yield compare("The same with `-p` on 1,000 threads", "-p", pid, "true")

    workload: list[Argument] = [known(), "faults", FAULTS]
    recorded, by_perf, alone = bench.measure(ours(*workload), perf(*workload), Command("alone", workload))
    yield Row(f"Recording {FAULTS:,} page faults", recorded.wall, "perf", by_perf.wall, goal=1)
    yield Row("The same, beside the program alone", recorded.wall, "alone", alone.wall)
