"""`pmu metrics` on long files of intervals."""
import json
from pathlib import Path
from typing import Iterator

from harness import Bench
from report import Row

FEW, MANY = 1_000, 10_000


def write_counts(path: Path, groups: list[list[str]], intervals: int) -> None:
    """As perf stat -I 100 would save the groups, with -j if the path ends in .json and else with -x,."""
    events = [(number, event) for number, group in enumerate(groups) for event in group]
    with path.open("w") as file:
        for interval in range(1, intervals + 1):
            for i, (group, event) in enumerate(events):
                value, runtime = 100_000_000 + (7919 * interval + 104_729 * i) ** 2 % 900_000_000, 9_000_000 + 50_000 * group
                file.write(f'{{"interval" : {interval / 10:.9f}, "counter-value" : "{value}.000000", "unit" : "", '
                           f'"event" : "{event}", "event-runtime" : {runtime}, "pcnt-running" : 10.00}}\n'
                           if path.suffix == ".json" else f"{interval / 10:.9f},{value},,{event},{runtime},10.00,,\n")


def run(bench: Bench) -> Iterator[Row]:
    page = ("--total", "--html", str(bench.scratch / "metrics.html"))
    for work, cpu, level, suffix, output in (
        ("POWER7 stack, CSV to text", "power7", "all", "csv", ()),
        ("POWER7 stack, CSV to a page", "power7", "all", "csv", page),
        ("Sapphire Rapids to level 3, JSON to JSON", "sapphirerapids", "3", "json", ("--json",)),
    ):
        choice = ("--cpu", cpu, f"--topdown={level}", "--set", "smt_on=1", "--set", "has_pmem=0")
        groups = [json.loads(line)["events"] for line in bench.pmu("plan", "--json", *choice).output().splitlines()]
        few, many = (bench.pmu("metrics", *choice, *output, "--counts",
                               bench.input(f"counts-{cpu}-{count}.{suffix}", lambda path: write_counts(path, groups, count)))
                     for count in (FEW, MANY))
        yield bench.scaling(f"`metrics`, {MANY:,} intervals: {work}", many, f"{FEW:,} intervals", few, limit=12)
