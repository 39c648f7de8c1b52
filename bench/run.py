"""Time pmukit beside its peers, and print a Markdown table.

Each module in areas/ is one benchmark, with a function `run(bench: Bench) -> Iterator[Row]`.
"""
import argparse
import importlib
import os
import sys
from pathlib import Path

import report
from harness import Bench, Failure

AREAS = sorted(path.stem for path in (Path(__file__).parent / "areas").glob("*.py"))


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(AREAS)} (default: all)")
    parser.add_argument("--snapshot", type=Path, metavar="DIR",
                        help="a machine to use in place of the small made-up Sapphire Rapids")
    parser.add_argument("--seconds", type=float, default=2, help="how long to repeat each measurement (default: 2)")
    args = parser.parse_args()
    for name in set(args.names) - set(AREAS):
        parser.error(f"no benchmark is called {name}; there are: {', '.join(AREAS)}")

    bench = Bench(Path(os.environ["PMUKIT_CACHE"]), args.seconds, args.snapshot and args.snapshot.resolve())
    status = 0
    print(report.HEADER, flush=True)
    for name in args.names or AREAS:
        try:
            for row in importlib.import_module(f"areas.{name}").run(bench):
                print(report.markdown(row), flush=True)
        except Failure as failure:
            print(f"bench: {name}: {failure}", file=sys.stderr)
            status = 1
    return status


sys.exit(main())
