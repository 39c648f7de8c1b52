"""What the tests of pmu mem record share."""
import csv
import io
import json
import os
import shutil
import sys
from pathlib import Path

from processes import InFolder, run

PMU = os.environ["PMU"]
FAULTS, CONFINE, SCRIPTED = (os.path.abspath(sys.argv.pop(1)) for _ in range(3))
RECORD = [PMU, "mem", "record"]
PAGE_FAULTS = [*RECORD, "-e", "page-faults"]
PAGES, STORM = 200, 50000


def skip(why):
    print(why)
    sys.exit(77)


def require_recording(*prefix):
    probe = run(*prefix, *PAGE_FAULTS, "-o", os.devnull, "true")
    if probe.returncode == 1 and any(cause in probe.stderr for cause in ("paranoid", "seccomp", "perf_event_open")):
        skip(probe.stderr)


def may_record_all_cpus():
    return run(*PAGE_FAULTS, "-o", os.devnull, "-a", "true").returncode == 0


def require_perf():
    """The perf that `./dev bench` downloads, or else one on the PATH that is new enough for SPE's metadata."""
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pmukit/perf"
    for loader in root.glob("usr/lib/*-linux-*/ld*.so.[0-9]"):
        return [loader, "--library-path", loader.parent, root / "usr/bin/perf"]
    version = run("perf", "version").stdout.split()[2:] if shutil.which("perf") else []
    if not version or [int(part) for part in version[0].split(".")[:2] if part.isdigit()] < [6, 13]:
        skip("there is no perf 6.13 or later; `./dev bench record` downloads one")
    return ["perf"]


class Case(InFolder):
    def check(self, *words, status=0, **options):
        done = run(*words, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def go_on(self, process):
        process.stdin.write("\n")
        process.stdin.flush()

    def samples(self, symbol, data=None, file="perf.data"):
        rows = map(json.loads, self.check(PMU, "mem", "report", "--json", "--sort", "symbol,data", file)
                   .stdout.splitlines())
        return sum(row["samples"] for row in rows if row["symbol"] == symbol and data in (None, row["data"]))

    def dump(self):
        return list(csv.DictReader(io.StringIO(self.check(PMU, "mem", "dump", "--all").stdout)))
