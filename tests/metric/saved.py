"""Reading what perf stat and pmu stat save."""
import json
import unittest

from common import Case, counts, metric

PLACES = {"CPU3": ("cpu", "3"), "S0-D1-C2,2": ("core", "S0-D1-C2"), "S1-C2,2": ("core", "S1-C2"),
          "S0-D0-L3-ID1,8": ("cache", "S0-D0-L3-ID1"), "S0-D0-CLS-1,4": ("cluster", "S0-D0-CLS-1"),
          "S0-D1,16": ("die", "S0-D1"), "S1,32": ("socket", "S1"), "N0,12": ("node", "N0"),
          "kworker/0:1-77": ("thread", "kworker/0:1-77")}


def lines(*objects):
    return "".join(json.dumps({"unit": "", **each}) + "\n" for each in objects)


class Saved(Case):
    def setUp(self):
        super().setUp()
        self.define(metric("ratio", "A / B"), metric("rate", "A / duration_time"), metric("reads", "UNC_READS"),
                    metric("busy", r"task\-clock / A"), metric("kernel", "A:k / A"), metric("per_cycle", "A / cycles"))

    def gives(self, saved, expected=(3,), name="ratio"):
        done = self.run_metrics(saved, "-j", name)
        self.assertEqual(([json.loads(line)["value"] for line in done.stdout.splitlines()], done.stderr),
                         (list(expected), ""), saved)

    def test_every_separator_with_every_optional_column(self):
        for separator in [",", ";", "\t", " ", ":", "|", " | ", "::", ", "]:
            for mark in ".,":
                for time, place, cgroup, spread in [("", "", "", ""), ("     1.500000000", "S0", "", ""),
                                                    ("1.500000000", "", "/a", "1.25%"), ("", "sh-12", "/", "")]:
                    rows = [([time] if time else []) + ([place] if place else []) + ["2"] * (place == "S0") +
                            [value.replace(".", mark), unit, event] + ([cgroup] if cgroup else []) +
                            ([spread.replace(".", mark)] if spread else []) + ["1000", f"50{mark}25", "", ""]
                            for value, unit, event in [("<not counted>", "", "C:u"), ("1.50", "msec", "task-clock"),
                                                       ("50", "", "cpu/event=0x11,umask=0/u")]]
                    saved = "".join(separator.join(row) + "\n" for row in rows)
                    got, = self.rows(saved, "busy")
                    self.assertEqual((got["value"], got.get("interval"), got.get("socket", got.get("thread", "")),
                                      got.get("cgroup", ""), got["pcnt-running"]),
                                     (30000, 1.5 if time else None, place, cgroup, 50.25), saved)

    def test_places(self):
        for lead, (key, name) in PLACES.items():
            got, = self.rows(f"{lead},12,,A,1000,100.00,,\n{lead},4,,B,1000,100.00,,\n{lead},,,,,,0.5,x\n", "ratio")
            self.assertEqual((got["value"], got[key]), (3, name))
        got, = self.rows("a,b c-9,12,,A,1000,100.00,,\na,b c-9,4,,B,1000,100.00,,\n", "ratio")
        self.assertEqual(got["thread"], "a,b c-9")

    def test_rows_in_the_order_of_their_events(self):
        saved = "CPU0,12,,A,9,100.00,,\nCPU1,10,,A,9,100.00,,\nCPU0,4,,B,9,100.00,,\nCPU1,5,,B,9,100.00,,\n"
        self.gives(saved, [3, 2])
        self.gives(saved + "CPU0,2000000000,ns,duration_time,1,100.00,,\n", [6, 5], "rate")

    def test_each_cpu_has_its_own_user_time(self):
        self.define(metric("user", "user_time / duration_time"))
        saved = "CPU0,1000,ns,duration_time,1,100.00\nCPU0,500,ns,user_time,1,100.00\nCPU1,250,ns,user_time,1,100.00\n"
        self.gives(saved, [0.5, 0.25], "user")
        self.assertEqual(self.values(saved, "user", "--total"), [0.75])

    def test_files_as_people_save_them(self):
        clean = counts(A=12, B=4)
        for saved in ["\ufeff" + clean, clean.replace("\n", "\r\n"), clean.replace("\n", "\r"), clean.lower(),
                      "# started on Monday\n\n" + clean.replace("\n", "\n\n"), clean.rstrip(), "12,,A\n4,,B\n",
                      '"12","","A","1000","100.00"\n"4","","B","1000","100.00"\n', " 12 , , A , 9 , 100\n 4 , , B , 9 , 100\n",
                      "1.200.000;;A;9;100\n400 000;;B;9;100\n", '"1,200,000",,A,9,100\n4E+05,,B,9,100\n']:
            self.gives(saved)

    def test_json(self):
        objects = [{"counter-value": "12.000000", "event": "A"}, {"metric-value": "1"}, {"counter-value": 4, "event": "B"}]
        for saved in [lines(*objects), json.dumps(objects), json.dumps(objects, indent=2),
                      lines(*objects).replace('"A"', '"\\u0041"'),
                      '{"counter-value" : "12,000000", "unit" : "", "event" : "A", "pcnt-running" : 100,00, \n'
                      '{"counter-value" : "4,000000", "unit" : "", "event" : "B", "pcnt-running" : 100,00}\n']:
            self.gives(saved)
        got, = self.rows('{"thread" : "say "hi"-4", "counter-value" : "1", "event" : "UNC_READS"}', "reads")
        self.assertEqual(got["thread"], 'say "hi"-4')

    def test_a_missing_count_is_not_zero(self):
        for why in "not counted", "not supported":
            got, = self.rows(counts(A=f"<{why}>", B=4), "ratio", status=1)
            self.assertEqual((got["value"], got["reason"]), (None, f"A: {why}"))

    def test_intervals(self):
        saved = "".join(f"{time},{a},,A,9,100.00,,\n{time},4,,B,9,100.00,,\n"
                        for time, a in [("0.500000000", 12), ("2.500000000", 4), ("summary", 16)])
        self.assertEqual([(row.get("interval"), row["value"]) for row in self.rows(saved, "ratio")],
                         [(0.5, 3), (2.5, 1), (None, 4)])
        self.assertEqual(self.values(saved, "rate"), [24, 2, None])
        self.assertEqual(self.values(saved, "--total", "ratio", "rate"), [2, 6.4])

    def test_a_total_adds_counts_but_not_the_time_of_each_place(self):
        saved = "".join(f"{time}.0,CPU{cpu},{a},,A,9,100.00,,\n{time}.0,CPU{cpu},{b},,B,9,100.00,,\n"
                        for time in (1, 2) for cpu, a, b in [(0, 9, 1), (1, 3, 3)])
        self.assertEqual(self.values(saved, "--total", "ratio", "rate"), [3, 12])

    def test_a_total_makes_up_for_an_interval_without_a_counter(self):
        saved = ("1.0,12,,A,500,50.00,,\n1.0,4,,B,500,50.00,,\n2.0,12,,A,1000,100.00,,\n2.0,<not counted>,,B,0,0.00,,\n"
                 "3.0,<not counted>,,A,0,100.00,,\n3.0,<not counted>,,B,0,100.00,,\n")
        got, = self.rows(saved, "--total", "ratio")
        self.assertEqual((got["value"], got["pcnt-running"]), (3, 25))

    def test_a_metric_reads_the_group_that_has_its_events(self):
        got, = self.rows("100,,A,400,40.00,,\n7,,C,400,40.00,,\n12,,A,600,60.00,,\n4,,B,600,60.00,,\n", "ratio")
        self.assertEqual((got["value"], got.get("counted-apart")), (3, None))
        got, = self.rows("12,,A,400,40.00,,\n4,,B,600,60.00,,\n", "ratio")
        self.assertEqual((got["counted-apart"], got["pcnt-running"]), (True, 40))

    def test_two_spellings_are_not_added(self):
        self.gives(counts(A=12, r11=12, B=4))

    def test_runs(self):
        first, second = counts(A=12, B=4), counts(A=8, B=4)
        self.gives(f"# started on 1\n{first}# started on 2\n{second}", [3, 2])
        self.gives(first + second, [3, 2])
        self.gives(f"# started on 1\n{counts(A=12)}# started on 2\n{counts(B=4)}")
        self.refused("1.0,1,,A,9,100.00\n2.0,1,,A,9,100.00\n1.0,1,,B,9,100.00\n", ["ratio"], "2 runs")

    def test_modifiers(self):
        self.assertTrue(self.rows("12,,A:u,9,100.00\n4,,B:u,9,100.00\n", "ratio")[0]["user-only"])
        self.assertEqual(self.values("12,,A:u,9,100.00\n4,,B,9,100.00\n", "ratio"), [None])
        self.gives("3,,A:k,9,100.00\n12,,A,9,100.00\n", [0.25], "kernel")

    def test_a_generic_event_is_the_cpus_own(self):
        self.gives(counts(A=12, r3c=4), name="per_cycle")

    def test_boxes_and_units(self):
        self.add_boxes(2)
        self.gives("5.00,MiB,UNC_READS,9,100.00\n", [10], "reads")
        self.gives("1,,UNC_READS [uncore_imc_0],9,100.00\n2,,uncore_imc_1/unc_reads/,5,100.00\n", name="reads")
        self.assertEqual(self.values("1,,uncore_imc_0/unc_reads/,9,100.00\n", "reads"), [None])
        self.refused("5.00,Joules,UNC_READS,9,100.00\n", ["reads"], "Joules")

    def test_other_lines_are_skipped_and_counted(self):
        done = self.run_metrics("make: 3 jobs, 2 left\n" + counts(A=12, B=4) + "[info] done\n7,,cyc", "ratio")
        self.assertIn("3.000", done.stdout)
        self.assertIn("counts:1: skipped this line and 2 more", done.stderr)
        cut = lines({"counter-value": "12", "event": "A"}) + '{"event": "B", "counter-value": 4'
        self.refused(cut, ["ratio"], "counts:2: skipped")

    def test_refusals(self):
        self.refused(counts(A="NaN", B=4), ["ratio"], "counts:1: expected a count")
        self.refused(counts(A=12, B=-4), ["ratio"], "counts:2:")
        self.refused(lines({"counter-value": "many", "event": "A"}), ["ratio"], "counts:1:", "'many'")
        self.refused("12;;A;9;100\n4.000;;B;9;100\n", ["ratio"], "counts:2:", "thousands")
        self.refused(counts(A=12).encode("utf-16"), ["ratio"], "UTF-16")
        self.refused(" Performance counter stats for 'x':\n\n   1,234  A\n", ["ratio"], "for people", "-j")
        self.refused("", ["ratio"], "has no counts")

    def test_what_pmu_stat_saves(self):
        for form in ["-j"], ["-x,"], ["-x", ";", "-r2"]:
            done = self.pmu("stat", *form, "-o", "own", "-e", "task-clock,page-faults", "true", status=None)
            if done.returncode:
                self.skipTest("this user may not count")
            self.define(metric("faults", r"page\-faults"))
            saved = (self.top / "own").read_text()
            row = next(line for line in saved.splitlines() if "page-faults" in line)
            faults = json.loads(row)["counter-value"] if form == ["-j"] else row.replace(";", ",").split(",")[0]
            self.assertEqual(self.values(saved, "faults"), [float(faults)])


if __name__ == "__main__":
    unittest.main()
