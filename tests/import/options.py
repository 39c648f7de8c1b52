"""--only, --install, --emit c and --check."""
import shutil
import subprocess
import unittest

from sources import HASWELL, Case, event

ZEN1, ZEN2 = "AuthenticAMD-23-1", "AuthenticAMD-23-31"


class Options(Case):
    def setUp(self):
        super().setUp()
        self.write({
            "x86/mapfile.csv": f"{HASWELL},v1,one,core\nAuthenticAMD-23-[0-9A-F],v1,zen1,core\n"
                               "AuthenticAMD-23-[[:xdigit:]]+,v1,zen2,core\n",
            "x86/one/a.json": [event("MINE", "1", BriefDescription='??/ \\ " */ \x017 é')],
            "x86/zen1/a.json": [event("MINE", "2")],
            "x86/zen2/a.json": [event("MINE", "3")],
        })

    def test_only_gives_no_cpu_another_ones_events(self):
        for only, expected in {"zen2": [None, None, 3], f"ONE,{ZEN1}": [1, 2, None]}.items():
            self.compile("x86", "--only", only)
            self.assertEqual([self.config(cpu, "mine") for cpu in (HASWELL, ZEN1, ZEN2)], expected, only)
        self.refused(["x86", "--only", "zen9"], "zen9")

    def test_install_takes_effect_and_replaces_itself(self):
        for code in ("0x5", "0x6"):
            self.write({"x86/one/a.json": [event("MINE", code)]})
            self.pmu("compile", "--install", "x86")
            self.assertIn(f'"{code}"', self.pmu("encode", "--json", "--cpu", HASWELL, "mine").stdout)
        self.assertEqual([path.name for path in (self.top / "home/pmukit").iterdir()], ["x86.cat"])

    @unittest.skipUnless(shutil.which("cc"), "needs a C compiler")
    def test_emitted_c_holds_the_catalog(self):
        self.pmu("compile", "x86", "--emit", "c", "--symbol", "mine", "-o", "mine.c")
        self.write({"main.c": '#include <stdio.h>\n#include "mine.c"\n'
                              "int main(void) { return fwrite(mine, 1, mine_size, stdout) != mine_size; }\n"})
        subprocess.run(["cc", "-std=c99", "-Wall", "-Wpedantic", "-Werror", "main.c"], cwd=self.top, check=True)
        self.assertEqual(subprocess.check_output([self.top / "a.out"]), self.compiled_bytes("x86"))
        self.refused(["x86", "--emit", "c", "--symbol", "a;b"], "identifier")

    def test_check(self):
        self.assertEqual(self.compile("x86", "--check").stdout, "")
        (self.top / "out.cat").unlink()
        self.write({"x86/spare/a.json": [], "x86/one/b.json": [
            event("TYPO", "1", UMsk="1", Colour="red"),
            event("mine", "2"),
            event("WIDE", "0x100"),
            event("TWO WORDS", "1"),
            {"MetricName": "good", "MetricExpr": "MINE / cycles + (maybe + also if has_event(maybe) else 0)"},
            {"MetricName": "lost", "MetricExpr": "good / NOWHERE + NOWHERE"},
            {"MetricName": "torn", "MetricExpr": "(MINE"},
        ]})
        lines = self.compile("x86", "--check", status=1).stdout.splitlines()
        expected = ["spare", 'b.json:2: unknown key "UMsk"; did you mean "UMask"?', '"Colour"', "duplicate name mine",
                    "WIDE", "TWO WORDS", "NOWHERE", "torn"]
        self.assertEqual(len(lines), len(expected), lines)
        for line, word in zip(lines, expected):
            self.assertIn(word, line)
        self.assertFalse((self.top / "out.cat").exists())

    def test_wrong_usage(self):
        for args in (["x86"], ["-o", "out.cat"], ["x86", "-o", "a", "--emit", "d"], ["x86", "--install", "--emit", "c"]):
            self.pmu("compile", *args, status=2)
        self.refused(["x86", "--cpuid", HASWELL], "--only")


if __name__ == "__main__":
    unittest.main()
