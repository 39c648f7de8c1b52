"""Trees in Linux's layout, from 2018 on."""
import unittest

from sources import EMAG, HASWELL, Case, event

MAPFILE = f"Family-model,Version,Filename,EventType\n{HASWELL},v1,one,core\n"
STANDARD = [event("L1D_CACHE_RD", "0x40", BriefDescription="Reads")]


class LinuxFiles(Case):
    def x86(self, entries):
        self.write({"arch/x86/mapfile.csv": MAPFILE, "arch/x86/one/cache.json": entries})

    def test_keys_become_terms(self):
        self.x86([
            event("A.ALL", "0x3C", UMask="0X01", CounterMask=2, Invert="1", EdgeDetect="1", AnyThread="0",
                  SampleAfterValue="1003", Errata="null"),
            event("A.OFFCORE", "0xB7, 0xBB", UMask="0x1", MSRIndex="0x1a6,0x1a7", MSRValue="0x10001 "),
            event("OFFCORE_RESPONSE:request=X:response=Y", "0xB7", MSRIndex="0x1a6", MSRValue="0x2"),
            event("INST_RETIRED.ANY", "0x00", UMask="0x1"),
            event("UNC_C.OP", "0x35", ExtSel="1", UMask="0x3", Unit="CBO", Filter="filter_opc=0x182"),
        ])
        self.compile("arch")
        self.assertEqual(self.config(HASWELL, "a.all"), 0x284013C)
        self.assertEqual(self.encode(HASWELL, "a.all")[0]["sample_period"], 1003)
        self.assertEqual(self.config(HASWELL, "a.offcore", "config1"), 0x10001)
        self.assertEqual(self.config(HASWELL, "offcore_response.x.y", "config1"), 2)
        self.assertEqual(self.config(HASWELL, "inst_retired.any"), 0xC0)
        self.assertEqual(self.terms(HASWELL, "unc_c.op"),
                         ("uncore_cbox", {"event": 0x135, "umask": 3, "filter_opc": 0x182}))

    def test_layout_of_2018(self):
        self.write({
            "arch/powerpc/mapfile.csv": "# no header\n004[bcd][[:xdigit:]]{4},1,power8,core\n",
            "arch/powerpc/power8/other.json": '[\n {,\n "EventCode": "0x4c048",\n "EventName": "PM_X",\n },\n]',
            "arch/arm64/mapfile.csv": "0x00000000410fd03[[:xdigit:]],v1,arm/a53,core\n",
            "arch/arm64/recommended.json": STANDARD,
            "arch/arm64/arm/a53/cache.json": '[{"ArchStdEvent": "L1D_CACHE_RD",},'
                                             '{"EventName": "X", "EventCode": "1", "EventCode": "2"}]',
        })
        self.compile("arch")
        self.assertEqual(self.config("0x004d0200", "pm_x"), 0x4C048)
        self.assertEqual(self.config("0x00000000410fd034", "l1d_cache_rd"), 0x40)
        self.assertEqual(self.config("0x00000000410fd034", "x"), 2)

    def test_references_resolve_locally_then_in_the_installed_catalog(self):
        entries = [{"ArchStdEvent": "l1d_cache_rd"},
                   {"ArchStdEvent": "L1D_CACHE_RD", "EventName": "MOVED", "EventCode": "0x41"}]
        self.write({"arm64/mapfile.csv": f"{EMAG},v1,ampere/emag,core", "arm64/standard.json": STANDARD,
                    "arm64/ampere/emag/cache.json": entries, "elsewhere/new/cache.json": entries})
        self.pmu("compile", "arm64", "-o", "installed.cat")
        for args in (["arm64/ampere/emag"], ["arm64/ampere/emag", "--cpuid", EMAG],
                     ["elsewhere/new", "--cpuid", "emag", "--catalog", "installed.cat"]):
            self.compile(*args)
            self.assertEqual([self.config(EMAG, name) for name in ("l1d_cache_rd", "moved")], [0x40, 0x41])
        self.refused(["elsewhere/new", "--cpuid", EMAG], "cache.json:2", "l1d_cache_rd")
        self.refused(["elsewhere/new"], "--cpuid")

    def test_earlier_sources_win(self):
        self.write({"new.json": [event("A", "1")], "old.json": [event("A", "2"), event("B", "3")]})
        self.compile("new.json", "old.json", "--cpuid", HASWELL)
        self.assertEqual([self.config(HASWELL, name) for name in "ab"], [1, 3])

    def test_bytes_depend_on_neither_threads_nor_place(self):
        for top in ("arch", "copy"):
            self.write({f"{top}/x86/mapfile.csv": MAPFILE} | {
                f"{top}/x86/one/topic-{file}.json": [event(f"E{n * file % 97}", n) for n in range(40 - file)]
                for file in range(40)})
        self.assertEqual(self.compiled_bytes("arch", "-j1"), self.compiled_bytes("copy", "-j8"))

    def test_files_as_people_save_them(self):
        self.x86([event("A", "0x3c", UMask="0x1")])
        clean = self.compiled_bytes("arch")
        for mapfile in (f"\ufeff{MAPFILE}\n\n".replace("\n", "\r\n"), f' "{HASWELL}" , "v1" , ONE/ , core,,\n,,,',
                        MAPFILE.replace(",", ";"), MAPFILE.replace(",", "\t"),
                        f"filename,FAMILY-MODEL\n.\\one,{HASWELL}"):
            self.write({"arch/x86/mapfile.csv": mapfile})
            self.assertEqual(self.compiled_bytes("arch"), clean, mapfile)
        self.x86('\ufeff// mine\r\n[{"eventname": " a ", "EVENTCODE": 60, "UMask ": " 0X01"},]\r\n')
        self.assertEqual(self.compiled_bytes("arch"), clean)

    def test_errors_name_the_place_and_keep_the_output(self):
        self.write({"out.cat": "old"})
        good = '[\n{"EventName": "A", "EventCode": "1"}'
        for text, *words in [
            (good + '\n{"EventName": "B"}]', "cache.json:3", "broken JSON"),
            (good + ',\n{"EventName": "B",\n"EventCode" "2"}]', "cache.json:4", "broken JSON"),
            (good, "the file ends"),
            (good + "] x", "end of the file"),
            ("", "cache.json:1"),
            ("[]".encode("utf-16"), "UTF-8"),
            ([event("B", "zz")], "cache.json:2", "B", "not a number"),
            ([event("B", "0x1ffffffffffffffff")], "64 bits"),
            ([event("B", 1 << 70)], "too large"),
            ([event("B", "1", SampleAfterValue="2,000,003")], "not a number"),
            ([event("B", "1", UMsk="1")], '"UMask"'),
            ([event("B" * 300, "1")], "255"),
            ([{"ArchStdEvent": "NONE"}], "cache.json:2", "NONE"),
            ("[" * 100, "limit of 32"),
            ([event("B", "1", BriefDescription="x" * (5 << 20))], "limit"),
        ]:
            self.x86(text)
            self.refused(["arch"], *words)
        self.x86([])
        for rows, *words in [("GenuineIntel-6-3D,v1,gone,core", "mapfile.csv:3", "gone"),
                             ("GenuineIntel-6-(3D,v1,one,core", "mapfile.csv:3"),
                             ("GenuineIntel-6-3D,v1", "mapfile.csv:3", "no folder"),
                             (f"{HASWELL},v1,one,core\n" * 10001, "limit")]:
            self.write({"arch/x86/mapfile.csv": MAPFILE + rows})
            self.refused(["arch"], *words)
        self.assertEqual((self.top / "out.cat").read_text(), "old")


if __name__ == "__main__":
    unittest.main()
