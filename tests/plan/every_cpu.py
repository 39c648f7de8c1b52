#!/usr/bin/env python3
"""On every CPU of the vendor catalog, each metric is planned or says why not."""
import json
import os
import subprocess
import sys

EXIT_SKIP = 77
HAS_SLOTS = ("icelakex", "sapphirerapids", "alderlake", "arrowlake")


def pmu(*args):
    return subprocess.run([os.environ["PMU"], *args], capture_output=True, text=True)


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


cpus = [cpu["name"] for cpu in lines(pmu("cpus", "--json")) if cpu["metrics"]]
if "sapphirerapids" not in cpus:
    print("no vendor catalog")
    sys.exit(EXIT_SKIP)

for cpu in cpus:
    done = pmu("plan", "--cpu", cpu, "-M", "all", "--json", "--nmi-watchdog", "on")
    assert done.returncode == 0 and lines(done), f"{cpu}: {done.stderr[-2000:]}"
    for group in lines(done):
        assert group["events"] and len(set(group["events"])) == len(group["events"]), (cpu, group)
        if group["pmu"] in ("cpu", "cpu_core") and cpu in HAS_SLOTS and any("topdown-" in e for e in group["events"]):
            assert "slots" in group["events"][0].lower(), (cpu, group)
    for reason in done.stderr.splitlines():
        assert " is left out: " not in reason or reason.split(" is left out: ")[1], (cpu, reason)
print(f"{len(cpus)} CPUs")
