"""Which events and attrs each platform gets, on models and snapshots. The numbers are the Linux drivers'."""
import json
import os
import tempfile
import unittest
from pathlib import Path

from support import PMU, RECORD, Case, run

SPE_FORMATS = {"ts_enable": "config:0", "pa_enable": "config:1", "load_filter": "config:33",
               "store_filter": "config:34", "min_latency": "config2:0-11"}
N1 = "0x00000000410fd0c0"

MODELS = {
    "arm64": {"neoverse-n1": N1},
    "powerpc": {"power8": "0x004d0200", "power9": "0x004e1200", "power10": "0x00800200"},
    "x86": {"nehalemep": "GenuineIntel-6-1A", "haswell": "GenuineIntel-6-3C", "sapphirerapids": "GenuineIntel-6-8F",
            "graniterapids": "GenuineIntel-6-AD", "sierraforest": "GenuineIntel-6-AF", "alderlake": "GenuineIntel-6-97",
            "meteorlake": "GenuineIntel-6-AA", "amdzen4": "AuthenticAMD-25-11", "amdzen5": "AuthenticAMD-26-2"},
}


def setUpModule():
    """A model needs a catalog that knows its CPU, and the build may have no vendor catalog."""
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(folder.cleanup)
    os.environ["XDG_DATA_HOME"] = folder.name
    tree = Path(folder.name, "tree")
    for architecture, cpus in MODELS.items():
        for name in cpus:
            units = [{"Unit": "cpu_core"}, {"Unit": "cpu_atom"}] if name.endswith("lake") else [{}]
            (tree / architecture / name).mkdir(parents=True)
            (tree / architecture / name / "other.json").write_text(
                json.dumps([{"EventName": "ANY", "EventCode": "0x1"} | unit for unit in units]))
        (tree / architecture / "mapfile.csv").write_text("".join(f"{id},v1,{name},core\n" for name, id in cpus.items()))
    Path(folder.name, "pmukit").mkdir()
    run(PMU, "compile", tree, "-o", Path(folder.name, "pmukit/models.cat"), check=True)


def write_snapshot(cpu_id, pmus, **files):
    files |= {"cpuid": cpu_id, "sys/devices/system/cpu/online": "0-5"}
    for pmu, own in (pmus | {"software": {"type": 1}}).items():
        files |= {f"sys/bus/event_source/devices/{pmu}/{name}": text for name, text in own.items()}
    for name, text in files.items():
        Path("m", name).parent.mkdir(parents=True, exist_ok=True)
        Path("m", name).write_text(f"{text}\n")


def arm_pmus(*masks):
    formats = {f"format/{name}": bits for name, bits in SPE_FORMATS.items()}
    return {"armv8_pmuv3_0": {"type": 8, "cpus": "0-5", "format/event": "config:0-15"}} | {
        f"arm_spe_{number}": {"type": 20 + number, "cpumask": mask} | formats for number, mask in enumerate(masks)}


class Events(Case):
    def attrs(self, *words):
        *events, tracker = json.loads(self.check(*RECORD, "--dry-run", "--json", *words).stdout)["events"]
        self.assertEqual((tracker["name"], tracker["mmap_data"]), ("dummy:u", 1))
        return events

    def codes(self, cpu, *words, keys=("pmu", "config", "config1")):
        return [" ".join(str(event[key]) for key in keys if key in event) for event in self.attrs("--cpu", cpu, *words)]

    def refusal(self, *words, status=1):
        return self.check(*RECORD, "--dry-run", *words, status=status).stderr

    def test_spe(self):
        def spe(*words):
            return self.codes("neoverse-n1", *words, keys=("config", "config2"))
        self.assertEqual(spe(), ["0x600000001 0x1e"])
        self.assertEqual(spe("-t", "load"), ["0x200000001 0x1e"])
        self.assertEqual(spe("-t", "store"), ["0x400000001"])
        self.assertEqual(spe("-t", "Load,store", "--ldlat", "0"), ["0x600000001"])
        self.assertEqual(spe("-e", "spe-load", "--ldlat", "100", "--phys-data"), ["0x200000003 0x64"])
        self.assertEqual(spe("-e", "arm_spe/spe-load,min_latency=7/"), ["0x200000001 0x7"])
        self.assertEqual(spe("-e", "arm_spe/jitter=1/"), ["0x10001"])

    def test_spe_names_encode_as_their_terms(self):
        for name, terms in (("spe-load", "load_filter=1,store_filter=0,min_latency=30"),
                            ("spe-store", "load_filter=0,store_filter=1"),
                            ("spe-ldst", "load_filter=1,store_filter=1,min_latency=30")):
            lines = self.check(PMU, "encode", "--cpu", "neoverse-n1", name, f"arm_spe_0/ts_enable=1,{terms}/").stdout
            self.assertEqual(len({line.split(maxsplit=1)[1] for line in lines.splitlines()}), 1, lines)

    def test_what_spe_cannot_do(self):
        for words, cause in ((["--ldlat", "4096"], "1 to 4095"), (["-F", "100"], "give a period"),
                             (["-e", "spe-load,spe-store"], "spe-ldst"),
                             (["-t", "store", "--ldlat", "9"], "no latency filter")):
            self.assertIn(cause, self.refusal("--cpu", "neoverse-n1", *words))

    def test_every_spe_pmu_is_used(self):
        write_snapshot(N1, arm_pmus("0-1", "4-5"))
        for words in ([], ["-e", "spe-ldst"]):
            self.assertEqual([(event["name"], event["type"], event["cpus"], event["sample_period"])
                              for event in self.attrs("--machine", "m", *words)],
                             [("arm_spe_0/spe-ldst/", 20, "0-1", 4096), ("arm_spe_1/spe-ldst/", 21, "4-5", 4096)])
        self.assertIn("CPUs 2-3 is left out", self.refusal("--machine", "m", status=0))
        self.assertIn("cannot sample on CPUs 2", self.refusal("--machine", "m", "-C", "2"))
        self.assertEqual(self.check(*RECORD, "--machine", "m", "-e", "list").stdout.count("spe-load"), 2)

    def test_intel(self):
        self.assertEqual(self.codes("haswell"), ["cpu 0x1cd 0x1e", "cpu 0x82d0"])
        self.assertEqual(self.codes("sierraforest", "--ldlat", "50"), ["cpu 0x5d0 0x32", "cpu 0x6d0"])
        self.assertEqual(self.codes("graniterapids", "-e", "ldlat-loads", "--ldlat", "0"), ["cpu 0x1cd 0x3"])
        self.assertEqual(self.codes("haswell", "-e", "mem-stores:pp,mem-loads", keys=["precise_ip"]), ["2", "3"])
        self.assertIn("cannot sample stores", self.refusal("--cpu", "nehalemep", status=0))
        self.assertIn("cannot sample stores", self.refusal("--cpu", "nehalemep", "-t", "store"))

    def test_the_leader_comes_where_the_core_needs_it(self):
        keys = ("pmu", "config", "leader", "exclude_kernel")
        for spec in "mem-loads:u", "cpu/event=0xcd,umask=1,ldlat=9/u", "{mem-loads-aux,mem-loads}:uP":
            self.assertEqual(self.codes("sapphirerapids", "-e", spec, keys=keys), ["cpu 0x8203 1", "cpu 0x1cd 0 1"])
        self.assertEqual(self.codes("alderlake", keys=keys),
                         ["cpu_atom 0x5d0", "cpu_atom 0x6d0", "cpu_core 0x8203", "cpu_core 0x1cd 2", "cpu_core 0x2cd"])
        self.assertEqual(self.codes("meteorlake", "-t", "load", keys=keys), ["cpu_atom 0x5d0", "cpu_core 0x1cd"])

    def test_amd(self):
        keys = ("pmu", "config1", "config2", "precise_ip")
        self.assertEqual(self.codes("amdzen5", keys=keys), ["ibs_op"])
        self.assertEqual(self.codes("amdzen5", "--ldlat", "256", "-U", keys=keys), ["ibs_op 0x100 0x1"])
        self.assertIn("128 to 2048 in steps of 128", self.refusal("--cpu", "amdzen5", "--ldlat", "200"))
        self.assertIn("no latency filter", self.refusal("--cpu", "amdzen4", "--ldlat", "128"))
        self.assertIn("stores are recorded too", self.refusal("--cpu", "amdzen4", "-t", "load", status=0))

    def test_power(self):
        keys = ("config", "precise_ip")
        self.assertEqual(self.codes("power8", keys=keys), ["0x10401e0"])
        self.assertEqual(self.codes("power9", keys=keys), ["0x34340401e0", "0x343c0401e0"])
        self.assertEqual(self.codes("power10", "-t", "store", keys=keys), ["0x353c0401e0"])

    def test_an_unknown_cpu_goes_by_the_kernels_names(self):
        write_snapshot("GenuineIntel-30-1-0", {"cpu": {
            "type": 4, "format/event": "config:0-7", "format/ldlat": "config1:0-15",
            "events/mem-loads": "event=0x77,ldlat=3"}})
        loads, = self.attrs("--machine", "m")
        self.assertEqual((loads["config"], loads["config1"], loads["precise_ip"]), ("0x77", "0x1e", 3))

    def test_rates(self):
        keys = ("sample_period", "sample_freq")
        self.assertEqual(self.codes("haswell", "-e", "page-faults,mem-loads", keys=keys), ["1", "4000"])
        self.assertEqual(self.codes("haswell", "-e", "page-faults,cpu/mem-loads,period=7/", "-c", "9", keys=keys),
                         ["9", "7"])

    def test_each_absence_has_its_reason_and_an_offer(self):
        meltdown = {"sys/devices/system/cpu/vulnerabilities/meltdown": "Mitigation: PTI"}
        no_pebs = {"cpu": {"type": 4, "format/event": "config:0-7", "format/umask": "config:8-15",
                           "format/ldlat": "config1:0-15", "caps/max_precise": 0}}
        for cpu_id, pmus, files, cause in ((N1, arm_pmus(), meltdown, "kpti=off"),
                                           (N1, arm_pmus(), {}, "has Arm SPE"),
                                           ("0x00000000410fd030", arm_pmus(), {}, "no Arm SPE PMU"),
                                           ("GenuineIntel-6-55-4", {}, {}, "no PMU"),
                                           ("GenuineIntel-6-55-4", no_pebs, {}, "PEBS"),
                                           ("AuthenticAMD-25-11-1", no_pebs, {}, "no ibs_op")):
            self.setUp()
            write_snapshot(cpu_id, pmus, **files)
            for words in [], ["-e", "mem-loads"], ["-e", "spe-load"]:
                message = self.refusal("--machine", "m", *words)
                self.assertIn(cause, message)
                self.assertIn("-e page-faults", message)
            listing = self.check(*RECORD, "--machine", "m", "-e", "list", "--json")
            self.assertEqual(json.loads(listing.stdout)["name"], "page-faults")
            self.assertIn(cause, listing.stderr)

    def test_events_that_cannot_be_recorded(self):
        for spec in "duration_time", "msr/tsc/", "page-faults/overwrite/", "page-faults:S":
            self.assertIn(spec, self.refusal("--cpu", "haswell", "-e", spec))
        self.assertIn("not known to give data addresses", self.refusal("--cpu", "haswell", "-e", "cycles", status=0))

    def test_wrong_usage(self):
        for words in ("", "-t loads true", "-t load -e page-faults true", "-c 1 -F 1 true", "-U -K true", "-a -p 1",
                      "-m 0 true", "-m 1X true", "--ldlat -1 true", "-C x true", "--cpu haswell true", "-o - true",
                      "--json true"):
            self.assertIn("--help", self.check(*RECORD, *words.split(), status=2).stderr)


unittest.main()
