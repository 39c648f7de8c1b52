"""Programs to count and record."""
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from harness import BUILD, TOP, Command, Failure


def known() -> Path:
    """The tests' workload with known totals, which is built first."""
    target = "tests/workloads/known"
    Command("build", [TOP / "scripts/build", "plain", target]).output()
    return BUILD / target


@contextmanager
def idle_threads(count: int) -> Iterator[int]:
    """The id of a process with that many threads."""
    with subprocess.Popen([known(), "threads", str(count - 1), "ready", "0"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        if not process.stdout or not process.stdout.readline():
            raise Failure(f"cannot start {count} threads")
        yield process.pid
