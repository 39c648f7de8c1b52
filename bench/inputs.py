"""Made-up machines and event files of any size."""
import json
from collections import Counter
from itertools import cycle, islice
from pathlib import Path
from typing import Mapping

CPUID = "GenuineIntel-6-8F-8"

# Bit layouts and aliases as Linux's drivers give them on Sapphire Rapids.
COMMON_FORMAT = {"event": "config:0-7", "umask": "config:8-15", "edge": "config:18", "inv": "config:23"}
CORE_FORMAT = COMMON_FORMAT | {
    "pc": "config:19", "cmask": "config:24-31", "in_tx": "config:32", "in_tx_cp": "config:33",
    "frontend": "config1:0-23", "offcore_rsp": "config1:0-63", "ldlat": "config1:0-15",
}
TOPDOWN = ["retiring", "bad-spec", "fe-bound", "be-bound", "heavy-ops", "br-mispredict", "fetch-lat", "mem-bound"]
CORE_ALIASES = {
    "cpu-cycles": "event=0x3c", "instructions": "event=0xc0", "ref-cycles": "event=0x3c,umask=0x01",
    "bus-cycles": "event=0x3c,umask=0x01", "branch-instructions": "event=0xc4", "branch-misses": "event=0xc5",
    "cache-references": "event=0x2e,umask=0x4f", "cache-misses": "event=0x2e,umask=0x41",
    "mem-loads": "event=0xcd,umask=0x1,ldlat=3", "mem-stores": "event=0xcd,umask=0x2",
    "mem-loads-aux": "event=0x03,umask=0x82", "slots": "event=0x00,umask=0x4",
    "cycles-t": "event=0x3c,in_tx=1", "cycles-ct": "event=0x3c,in_tx=1,in_tx_cp=1",
    "tx-start": "event=0xc9,umask=0x1", "tx-commit": "event=0xc9,umask=0x2", "tx-abort": "event=0xc9,umask=0x4",
} | {f"topdown-{name}": f"event=0x00,umask={0x80 + n:#x}" for n, name in enumerate(TOPDOWN)}
BOX_FORMAT = COMMON_FORMAT | {"umask": "config:8-15,32-55", "thresh": "config:24-31"}
BOXES = {
    "cha": BOX_FORMAT | {"umask": "config:8-15,32-63", "tid_en": "config:16", "filter_tid": "config1:0-9"},
    "iio": COMMON_FORMAT | {"thresh": "config:24-35", "ch_mask": "config:36-47", "fc_mask": "config:48-50"},
    "pcu": COMMON_FORMAT | {"thresh": "config:24-31"},
} | dict.fromkeys(["imc", "irp", "m2pcie", "m2m", "upi", "m3upi", "mdf", "cxlcm", "cxldp", "hbm"], BOX_FORMAT)
BOX_ALIASES = {"imc": {"cas_count_read": "event=0x05,umask=0xcf", "cas_count_write": "event=0x05,umask=0xf0"}}
# PMUs whose events are plain numbers.
SIMPLE_PMUS = {
    "msr": {"tsc": 0, "aperf": 1, "mperf": 2, "pperf": 3, "smi": 4},
    "power": {"energy-pkg": 2, "energy-ram": 3},
    "cstate_core": {"c1-residency": 0, "c6-residency": 2},
    "cstate_pkg": {"c2-residency": 0, "c6-residency": 2},
}


def cpuid(snapshot: Path) -> str:
    return (snapshot / "cpuid").read_text().strip()


def write_files(folder: Path, files: Mapping[str, object]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{content}\n")


def write_topology(system: Path, cpus: int, package_cores: int) -> None:
    """Two threads a core, numbered as on x86: first every core's first thread."""
    cores = cpus // 2
    write_files(system / "cpu", {name: f"0-{cpus - 1}" for name in ("online", "present", "possible")})
    write_files(system, {"cpu/smt/active": 1, "node/online": f"0-{cores // package_cores - 1}"})
    for cpu in range(cpus):
        core = cpu % cores
        package = core // package_cores
        starts = (package * package_cores, package * package_cores + cores)
        threads = f"{core},{core + cores}"
        neighbours = ",".join(f"{start}-{start + package_cores - 1}" for start in starts)
        write_files(system, {f"node/node{package}/cpulist": neighbours})
        write_files(system / f"cpu/cpu{cpu}/topology", {
            "core_id": core % package_cores, "die_id": 0, "physical_package_id": package,
            "thread_siblings_list": threads, "core_cpus_list": threads,
            "core_siblings_list": neighbours, "package_cpus_list": neighbours, "die_cpus_list": neighbours,
        })


def write_snapshot(folder: Path, cpus: int, uncore_pmus: int) -> None:
    """A machine as `pmu snapshot` would save it."""
    package_cores = min(cpus // 2, 64)
    write_files(folder, {"cpuid": CPUID})
    write_topology(folder / "sys/devices/system", cpus, package_cores)

    devices = folder / "sys/bus/event_source/devices"
    write_files(devices, {"software/type": 1, "tracepoint/type": 2, "cpu/type": 4, "breakpoint/type": 5,
                          "cpu/caps/max_precise": 3, "cpu/caps/pmu_name": "sapphire_rapids"})
    write_files(devices / "cpu/format", CORE_FORMAT)
    write_files(devices / "cpu/events", CORE_ALIASES)

    pmus = {name: ({"event": "config:0-63"}, {event: f"event={code:#04x}" for event, code in events.items()})
            for name, events in SIMPLE_PMUS.items()}
    boxes: Counter[str] = Counter()
    for box in islice(cycle(BOXES), uncore_pmus):
        pmus[f"uncore_{box}_{boxes[box]}"] = (BOXES[box], BOX_ALIASES.get(box, {}))
        boxes[box] += 1
    for number, (name, (formats, aliases)) in enumerate(pmus.items(), 8):
        write_files(devices / name, {"type": number})
        write_files(devices / name / "format", formats)
        write_files(devices / name / "events", aliases)
        if name != "msr":
            first_cpus = range(0, cpus // 2, 1 if name == "cstate_core" else package_cores)
            write_files(devices / name, {"cpumask": ",".join(map(str, first_cpus))})


UNITS = ["L1D", "L2", "L3", "DTLB", "ITLB", "BRANCH", "UOPS", "FP", "DECODER", "OFFCORE", "STORE_BUFFER"]
ACTIONS = ["HIT", "MISS", "STALL", "RETIRED", "ISSUED", "FLUSH", "PREFETCH"]


def event_name(number: int) -> str:
    """The name of one event of write_event_source()."""
    return f"{UNITS[number % len(UNITS)]}_{number // 100}.{ACTIONS[number % len(ACTIONS)]}_{number % 100}"


def write_event_source(folder: Path, events: int) -> None:
    """A tree like Linux's, with one CPU. Each event has its own name, description and encoding."""
    write_files(folder / "x86", {"mapfile.csv": f"Family-model,Version,Filename,EventType\n"
                                                f"{CPUID.rpartition('-')[0]},v1,large,core"})
    for first, unit in enumerate(UNITS):
        entries = [{
            "EventName": event_name(number),
            "EventCode": hex(1 + number % 255),
            "UMask": hex(number // 255 % 256),
            "CounterMask": str(number // (255 * 256)),
            "Counter": "0,1,2,3",
            "SampleAfterValue": "100003",
            "BriefDescription": f"Counts each {ACTIONS[number % len(ACTIONS)].lower()} in slice {number} of {unit}.",
        } for number in range(first, events, len(UNITS))]
        write_files(folder / "x86/large", {f"{unit.lower()}.json": json.dumps(entries, indent=4)})
