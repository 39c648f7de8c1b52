"""The library beside libpfm4: from a name to an attr, and from nothing to the first attr."""
import json
from pathlib import Path
from typing import Iterator

import inputs
from harness import VENDOR_CATALOG, Bench, Command, Failure
from report import Row


def run(bench: Bench) -> Iterator[Row]:
    def ours(program: str, *names: str, snapshot: Path = bench.snapshot, catalog: Path = VENDOR_CATALOG,
             as_list: bool = False) -> Command:
        return bench.program(f"encode-{program}-pmukit", snapshot, catalog, *names,
                             env={"ENCODE_WITH_LIST": "1"} if as_list else {})

    def peer(program: str, *names: str) -> Command:
        return bench.program(f"encode-{program}-libpfm", "-", "-", *names, env={"LIBPFM_FORCE_PMU": "spr"})

    listing = bench.pmu("list", "--json", "--machine", bench.snapshot).output()
    listed = {entry["name"] for entry in map(json.loads, listing.splitlines()) if entry["kind"] == "event"}
    known = sorted(listed - set(ours("once", *listed, as_list=True).output().split()))
    shared = sorted(set(known) - set(peer("once", *known).output().split()))
    if not shared:
        raise Failure("libpfm4 knows none of this machine's names")

    (each, _), (each_in_list, _), (each_of_all, allocations), (peer_each, _) = bench.figures(
        ours("loop", *shared), ours("loop", *shared, as_list=True), ours("loop", *known, as_list=True),
        peer("loop", *shared))
    yield Row(f"Library: a name to an attr (`pmu_encode`), over the {len(shared)} names that both know", each,
              "libpfm4", peer_each, goal=30)
    yield Row("The same through a list (`pmu_events_add`)", each_in_list, "libpfm4", peer_each)
    yield Row(f"The same over all {len(known):,} names, uncore too", each_of_all)
    yield Row("Library: allocations a name, once warm", allocations, limit=0, unit="")

    name = shared[len(shared) // 2]
    catalog = bench.catalog()
    empty, usual, libpfm, large_machine, large_catalog = (cost.wall for cost in bench.measure(
        bench.program("empty"), ours("once", name), peer("once", name),
        ours("once", name, snapshot=bench.large_snapshot), ours("once", inputs.event_name(7), catalog=catalog, as_list=True)))
    yield Row("Library: open and encode one name, less an empty process", usual - empty,
              "libpfm4", libpfm - empty, goal=3)
    yield Row("The same with 512 CPUs and 400 uncore PMUs", large_machine - empty, "libpfm4", libpfm - empty)
    yield Row("The same with 500,000 events", large_catalog - empty, "libpfm4", libpfm - empty)

    (each_of_many, _), = bench.figures(ours("loop", *map(inputs.event_name, range(0, 500_000, 97)), catalog=catalog,
                                            as_list=True))
    yield Row("Library: a name to an attr, among 500,000 events", each_of_many)
