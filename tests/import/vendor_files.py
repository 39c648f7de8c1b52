"""Intel's and Arm's files, and platform lists."""
import unittest

from sources import HASWELL, Case, event

ARROW_LAKE = "GenuineIntel-6-C6"
SAPPHIRE_RAPIDS = "GenuineIntel-6-8F"
INTEL_MAPFILE = f"""Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name
{HASWELL},V1,/HSW/events/haswell_core.json,core,,,
{SAPPHIRE_RAPIDS},V1,/SPR/events/sapphirerapids_core.json,core,,,
{SAPPHIRE_RAPIDS},V1,/SPR/events/sapphirerapids_uncore.json,uncore,,,
{SAPPHIRE_RAPIDS},V1,/SPR/metrics/sapphirerapids_metrics.json,metrics,,,
{ARROW_LAKE},V1,/ARL/events/arrowlake_skymont_core.json,hybridcore,0x20,0x000003,Atom
{ARROW_LAKE},V1,/ARL/events/arrowlake_lioncove_core.json,hybridcore,0x40,0x000003,Core
"""


def intel(*events):
    return {"Header": {"Version": "1"}, "Events": events}


def arm(cpuid, *events):
    return {"cpuid": cpuid, "events": [{"code": code, "name": name} for code, name in events]}


class Intel(Case):
    def setUp(self):
        super().setUp()
        self.write({
            "perfmon/mapfile.csv": INTEL_MAPFILE,
            "perfmon/ARL/events/arrowlake_skymont_core.json": intel(event("BOTH", "0x01")),
            "perfmon/ARL/events/arrowlake_lioncove_core.json": intel(
                event("BOTH", "0x02", UMask="0x00", UMaskExt="0x01", MSRIndex="0x00", MSRValue="0x00")),
            "perfmon/SPR/events/sapphirerapids_core.json": intel(event("CORE", "0x03")),
            "perfmon/SPR/events/sapphirerapids_uncore.json": intel(
                event("WIDE", "0x35", Unit="CHA", UMask="0x01", UMaskExt="0x00c817fe", Filter="na"),
                event("PORT", "0xc2", Unit="IIO", UMask="0x04", UMaskExt="0x00070010", PortMask="0x01"),
                event("TICKS", "0x00", Unit="UBOX", UMask="0x01", Counter="FIXED"),
                event("UNC_IIO_BANDWIDTH_IN.PART3_FREERUN", "0x00", Unit="IIO", CounterType="FREERUN")),
            "perfmon/SPR/metrics/perf/sapphirerapids_metrics_perf.json": [{"MetricName": "m", "MetricExpr": "CORE"}],
        })

    def both(self):
        return {attr["pmu"]: int(attr["config"], 16) for attr in self.encode(ARROW_LAKE, "both")}

    def test_partial_checkout(self):
        self.assertIn("2 CPUs, 7 events, 1 metric", self.compile("perfmon").stderr)
        self.assertEqual(self.both(), {"cpu_atom": 1, "cpu_core": 1 << 40 | 2})

    def test_uncore(self):
        self.compile("perfmon")
        for name, expected in {
            "wide": ("uncore_cha", {"event": 0x35, "umask": 0xC817FE01}),
            "port": ("uncore_iio", {"event": 0xC2, "umask": 4, "ch_mask": 1, "fc_mask": 7}),
            "ticks": ("uncore_ubox", {"event": 0xFF}),
            "unc_iio_bandwidth_in.part3_freerun": ("uncore_iio_free_running", {"event": 0xFF, "umask": 0x23}),
        }.items():
            self.assertEqual(self.terms(SAPPHIRE_RAPIDS, name), expected)

    def test_one_file_keeps_to_its_kind_of_core(self):
        for options in ([], ["--cpuid", ARROW_LAKE]):
            self.compile("perfmon/ARL/events/arrowlake_skymont_core.json", *options)
            self.assertEqual(self.both(), {"cpu_atom": 1})

    def test_a_copied_file_goes_by_its_name(self):
        self.pmu("compile", "perfmon", "-o", "installed.cat")
        self.write({"sapphirerapids_core.json": intel(event("NEW", "0x04"))})
        self.compile("sapphirerapids_core.json", "--catalog", "installed.cat")
        self.assertEqual(self.config(SAPPHIRE_RAPIDS, "new"), 4)


class Arm(Case):
    def test_repository_and_file(self):
        self.write({"data/cpus.json": {"cpus": []}, "data/pmu/pmu-schema.json": {"title": "events"},
                    "data/pmu/common_armv8.json": {"events": [{"code": 1, "name": "ANY"}]},
                    "data/pmu/neoverse-n1.json": arm("0x41d0c", (0x4000, "SAMPLE_POP"), (5, None))})
        for source in ("data", "data/pmu", "data/pmu/neoverse-n1.json"):
            self.assertIn("1 CPU, 1 event,", self.compile(source).stderr)
            self.assertEqual(self.config("0x00000000413fd0c1", "sample_pop"), 0x4000)
        self.refused(["data/pmu/common_armv8.json"], "--cpuid")

    def test_names_that_contradict_the_built_in_table_are_dropped(self):
        self.write({"a8.json": arm("0x41c08", (3, "L1D_CACHE_REFILL"), (0x40, "L1D_CACHE_RD"), (0x11, "CPU_CYCLES")),
                    "a9.json": arm("0x41c09", (8, "INST_RETIRED"))})
        self.assertIn("2 CPUs, 1 event,", self.compile("a8.json", "a9.json").stderr)
        names = ("l1d_cache_refill", "l1d_cache_rd", "cpu_cycles")
        self.assertEqual([self.config("cortex-a8", name) for name in names], [3, None, 0xFF])


class PlatformList(Case):
    CLEAN = "0x1b\tLOADS\t100-5000\tLoads, \"all\" of them\n0x20\tSTORES\t0-0\t\n"

    def compiled(self, text):
        self.write({"list": text})
        return self.compiled_bytes("list", "--cpuid", HASWELL)

    def test_period_keeps_to_the_range(self):
        self.compiled(self.CLEAN)
        self.assertEqual(self.config(HASWELL, "cpu/loads,period=100/"), 0x1B)
        self.assertIsNone(self.config(HASWELL, "cpu/loads,period=5001/"))
        self.assertEqual(self.config(HASWELL, "cpu/stores,period=5001/"), 0x20)

    def test_as_people_save_it(self):
        clean = self.compiled(self.CLEAN)
        for text in ("\ufeff" + self.CLEAN.replace("\n", "\r\n\r\n"),
                     "Code\tName\tRange\tText\n# comment\n" + self.CLEAN.replace("\t", " \t "),
                     self.CLEAN.replace("\t", "    "),
                     "0X1B\t100-5000\tloads\tLoads, \"all\" of them\n0x20\t0-0\tStores",
                     '"0x1b","LOADS","100 - 5000","Loads, ""all"" of them"\n0x20,STORES,0-0,,\n,,,'):
            self.assertEqual(self.compiled(text), clean, text)

    def test_from_a_pipe(self):
        self.compile("/dev/stdin", "--cpuid", HASWELL, input=self.CLEAN)
        self.assertEqual(self.config(HASWELL, "loads"), 0x1B)

    def test_errors(self):
        for line, word in [("10\tA\t0-0\t", "'10'"), ("0x1\tA\t9-1\t", "above"), ("0x1\tA\tJan-12\t", "Jan-12"),
                           ("0x1\t0-0", "name")]:
            self.write({"list": self.CLEAN + line})
            self.refused(["list", "--cpuid", HASWELL], "list:3", word)

    def test_write_compile_write(self):
        def written(catalog):
            return self.pmu("list", "--format", "platform", "--cpu", "cortex-a9", "--catalog", catalog).stdout

        self.write({"list": written("none").replace("\t0-0\t", "\t10-2000\tNew: ")})
        self.compile("list", "--cpuid", "cortex-a9")
        self.assertIn("\t10-2000\t", written("out.cat"))
        self.assertEqual(written("out.cat"), (self.top / "list").read_text())


if __name__ == "__main__":
    unittest.main()
