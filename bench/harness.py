"""What a benchmark in areas/ works with: programs, peers, inputs and a way to time them."""
import os
import shlex
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import Callable

import inputs
from report import Row

TOP = Path(__file__).resolve().parent.parent
BUILD = TOP / "build"
VENDOR_CATALOG = BUILD / "pmukit-vendor.cat"
Argument = str | int | Path


class Failure(Exception):
    """A benchmark could not run."""


@dataclass(frozen=True)
class Command:
    name: str  # as the table shows it
    argv: list[Argument]
    env: dict[str, str] = field(default_factory=dict)
    stdin: Path | None = None

    def output(self, *prefix: Argument) -> str:
        """Runs the command once, and returns its standard output."""
        argv = [str(word) for word in (*prefix, *self.argv)]
        with open(self.stdin or os.devnull, "rb") as stdin:
            done = subprocess.run(argv, env=os.environ | self.env, stdin=stdin, capture_output=True,
                                  text=True, errors="replace")
        if done.returncode:
            raise Failure(f"{shlex.join(argv)} exited with {done.returncode}\n{done.stderr[-2000:]}")
        return done.stdout


@dataclass(frozen=True)
class Cost:
    wall: float  # seconds
    cpu: float  # seconds, user and system, with the children that the command waited for
    memory: float  # peak bytes


@dataclass
class Bench:
    cache: Path  # downloads
    seconds: float  # how long to repeat each measurement
    other_snapshot: Path | None

    def pmu(self, *args: Argument, stdin: Path | None = None) -> Command:
        return Command("pmu", [BUILD / "pmu", *args], stdin=stdin)

    def program(self, name: str, *args: Argument, env: dict[str, str] | None = None) -> Command:
        """An executable of bench/meson.build, which is built first."""
        Command("build", [TOP / "scripts/build", "plain", f"bench/{name}"]).output()
        return Command(name, [BUILD / "bench" / name, *args], env or {})

    def perf(self, *args: Argument, machine: Path | None = None) -> Command:
        """Debian's newest perf, on this machine or on a snapshot."""
        root = self.cache / "perf"
        if not root.exists():
            print(f"bench: downloading perf to {root}", file=sys.stderr)
            arch = Command("dpkg", ["dpkg", "--print-architecture"]).output().strip()
            Command("download", [TOP / "scripts/debian-root", root, arch, "linux-perf"]).output()
        loader = next(root.glob("usr/lib/*-linux-*/ld*.so.[0-9]"))
        env = {"SYSFS_PATH": str(machine / "sys"), "PERF_CPUID": inputs.cpuid(machine)} if machine else {}
        return Command("perf", [loader, "--library-path", loader.parent, root / "usr/bin/perf", *args], env)

    def jevents(self, source: Path, output: Path) -> Command:
        """Linux's compiler of event files, on every architecture and model in `source`."""
        script = self.linux_events.parent / "jevents.py"
        return Command("jevents.py", [sys.executable, script, "all", "all", source, output])

    @property
    def linux_events(self) -> Path:
        """tools/perf/pmu-events/arch of the newest Linux source."""
        return self.cache / "linux/tools/perf/pmu-events/arch"

    @cached_property
    def scratch(self) -> Path:
        """A folder for outputs, and for inputs that are kept between runs."""
        folder = BUILD / "bench-data"
        folder.mkdir(exist_ok=True)
        return folder

    def input(self, name: str, make: Callable[[Path], object]) -> Path:
        """A file or folder that make(path) creates on first use. Remove build/bench-data to start afresh."""
        path = self.scratch / name
        if not path.exists():
            staging = self.scratch / "unfinished"
            shutil.rmtree(staging, ignore_errors=True)
            staging.mkdir()
            make(staging / name)
            (staging / name).rename(path)
        return path

    @property
    def snapshot(self) -> Path:
        """A small Sapphire Rapids, unless --snapshot names another machine."""
        return self.other_snapshot or self.input("small-machine", lambda path: inputs.write_snapshot(path, 4, 26))

    @property
    def large_snapshot(self) -> Path:
        """A Sapphire Rapids with 512 CPUs and 400 uncore PMUs."""
        return self.input("large-machine", lambda path: inputs.write_snapshot(path, 512, 400))

    def event_source(self, events: int = 500_000) -> Path:
        """A tree like Linux's, whose one CPU has that many events and the snapshots' id."""
        return self.input(f"events-{events}", lambda path: inputs.write_event_source(path, events))

    def catalog(self, events: int = 500_000) -> Path:
        """event_source(), compiled afresh."""
        path = self.scratch / f"events-{events}.cat"
        self.pmu("compile", self.event_source(events), "-o", path).output()
        return path

    @cached_property
    def _stopwatch(self) -> Argument:
        return self.program("stopwatch").argv[0]

    def figures(self, *commands: Command, prefix: tuple[Argument, ...] = ()) -> list[list[float]]:
        """The medians of the numbers that each command prints: for programs that time themselves.

        After one round to warm up, the commands take turns, so that a drift in speed touches all alike.
        """
        def one_round() -> list[list[float]]:
            return [[float(word) for word in command.output(*prefix).split()] for command in commands]

        one_round()
        rounds: list[list[list[float]]] = []
        deadline = time.monotonic() + self.seconds
        while len(rounds) < 3 or time.monotonic() < deadline:
            rounds.append(one_round())
        return [[median(figure) for figure in zip(*runs)] for runs in zip(*rounds)]

    def measure(self, *commands: Command) -> list[Cost]:
        """What each command costs, from its start to its exit."""
        return [Cost(*figures) for figures in self.figures(*commands, prefix=(self._stopwatch,))]

    def compare(self, work: str, ours: Command, peer: Command, goal: float | None = None) -> Row:
        """Wall times side by side. Ours should be `goal` times as fast."""
        our_cost, peer_cost = self.measure(ours, peer)
        return Row(work, our_cost.wall, peer.name, peer_cost.wall, goal=goal)

    def scaling(self, work: str, large: Command, small_name: str, small: Command, limit: float) -> Row:
        """The large job should take at most `limit` times as long as the small one."""
        large_cost, small_cost = self.measure(large, small)
        return Row(work, large_cost.wall, small_name, small_cost.wall, limit=limit)
