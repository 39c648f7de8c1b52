"""The HTML page, in Chromium. With `--picture FILE` it writes the picture for the README instead."""
import base64
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import made_up
from common import PMU, POWER7, SKIP, Case, counts, metric

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


class Browser:
    """One tab, driven by the DevTools protocol over a pipe."""

    def __init__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                 "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
                 "--hide-scrollbars", "--disable-lcd-text", "--remote-debugging-pipe", f"--user-data-dir={self.profile.name}"]
        flags += ["--no-sandbox"] * (os.geteuid() == 0)
        self.process = subprocess.Popen(["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", CHROMIUM, *flags],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.held, self.events, self.serial, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Network", "Log":
            self.call(domain + ".enable")
        self.call("Emulation.setDeviceMetricsOverride", width=960, height=1400, deviceScaleFactor=1, mobile=False)

    def close(self):
        self.process.communicate(b'{"id": 0, "method": "Browser.close"}\0')
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.held:
            more = self.process.stdout.read(1 << 16)
            if not more:
                raise RuntimeError("Chromium has exited")
            self.held += more
        message, self.held = self.held.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        self.serial += 1
        self.process.stdin.write(json.dumps({"id": self.serial, "method": method, "params": params, **self.session}).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.serial:
            pass
        return answer["result"]

    def seen(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def run(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, script):
        return self.run(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {script})")

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def box(self, selector, text=""):
        boxes = self.each(selector, "e.getBoundingClientRect().toJSON()")
        return next(box for box, found in zip(boxes, self.texts(selector)) if found.lstrip("▾▸").startswith(text))

    def click(self, selector, text="", across=0.5):
        box = self.box(selector, text)
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, x=box["x"] + across * box["width"],
                      y=box["y"] + box["height"] / 2, button="left", clickCount=1)


class Page(Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def show(self, saved, *args):
        self.run_metrics(saved, *args, "--html", "page.html")
        self.browser.open(self.top / "page.html")
        return self.browser

    def tearDown(self):
        self.browser.run("0")
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown", "Log.entryAdded"), [])
        self.assertEqual([sent["request"]["url"] for sent in self.browser.seen("Network.requestWillBeSent")],
                         [(self.top / "page.html").as_uri()])

    def names(self):
        return [name.lstrip("▾▸") for name in self.browser.texts(".row .name")]

    def test_the_stack_is_to_scale(self):
        saved = "".join(made_up.rows(made_up.counts(0.6)))
        page, rows = self.show(saved, "--topdown=all"), self.named(saved, "--topdown=all")
        for name in "completion_cpi", "stall_cpi", "lsu_stall_dcache_miss_cpi":
            self.assertAlmostEqual(page.box(".block", name)["width"] / page.box(".stack")["width"], rows[name]["share"], 2)
        self.assertEqual(page.texts(".timeline"), [])

    def test_the_tree_folds_and_describes(self):
        page = self.show("".join(made_up.rows(made_up.counts(0.6))), "--topdown=all")
        self.assertEqual(page.texts("aside h3"), ["lsu_stall_dcache_miss_cpi"])
        self.assertNotIn("base_completion_cpi", self.names())
        page.click("#fold-1")
        self.assertIn("base_completion_cpi", self.names())
        page.click(".row", "base_completion_cpi")
        self.assertIn("at least one whole instruction", page.texts("aside p")[0])
        page.click("#fold-0")
        self.assertEqual(self.names(), ["run_cpi"])
        page.click(".block", "vsu_stall_cpi")
        self.assertIn("vsu_stall_cpi", page.texts(".row.chosen")[0])

    def test_the_time_line_chooses_an_interval(self):
        saved = "".join(made_up.intervals(10))
        page = self.show(saved, "--topdown=1")
        cpis = [row["value"] for row in self.rows(saved, "run_cpi") + self.rows(saved, "run_cpi", "--total")]
        self.assertEqual(page.texts(".legend span"), ["completion_cpi", "gct_empty_cpi", "stall_cpi"])
        page.click("svg", across=0.75)
        self.assertEqual((page.texts("#about"), page.texts(".root .value")), (["power7 · 3.5 s to 4 s"], [f"{cpis[7]:.3f}"]))
        page.call("Input.dispatchKeyEvent", type="keyDown", key="ArrowRight")
        self.assertEqual(page.texts(".root .value"), [f"{cpis[8]:.3f}"])
        page.click("#whole")
        self.assertEqual(page.texts(".root .value"), [f"{cpis[-1]:.3f}"])

    def test_a_long_run_has_wider_steps(self):
        self.define(metric("m", "A / duration_time"))
        page = self.show("".join(f"{i}.0,{7 if i <= 1500 else 9},,A,9,100.00\n" for i in range(1, 3001)), "m")
        self.assertEqual(page.texts(".value"), ["8"])
        page.click("svg", across=0.9)
        self.assertEqual((page.texts(".value"), page.run("series.steps.length")), (["9"], 750))

    def test_places(self):
        self.define(metric("m", "A / B"))
        page = self.show("CPU0,9,,A\nCPU1,3,,A\nCPU0,1,,B\nCPU1,3,,B\n", "m")
        self.assertEqual((page.texts("option"), page.texts(".value")), (["Everywhere", "CPU0", "CPU1"], ["3"]))
        page.run("place.selectedIndex = 1; place.dispatchEvent(new Event('change'))")
        self.assertEqual(page.texts(".value"), ["9"])

    def test_negative_remainders_and_text_from_files(self):
        markup = "</script><img src=x onerror=alert(1)><!-- <script> & é"
        self.define(metric("x", "A / 10", MetricGroup="TopdownL1", BriefDescription=markup))
        page = self.show(counts(A=12), "--topdown")
        self.assertEqual(page.texts(".remainder .share"), ["-20.0%"])
        self.assertEqual((page.texts("aside p"), page.texts("img")), ([markup], []))


def write_picture(path):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "solver.csv").write_text("".join(made_up.intervals(80)))
        subprocess.run([PMU, "metrics", *POWER7, "--counts", "solver.csv", "--topdown=all", "--html", "page.html"],
                       cwd=folder, stdout=subprocess.DEVNULL, check=True)
        browser = Browser()
        browser.open(Path(folder, "page.html"))
        clip = {"x": 0, "y": 0, "width": 960, "height": browser.box(".row", "lsu_stall_store")["bottom"] + 1, "scale": 1}
        path.write_bytes(base64.b64decode(browser.call("Page.captureScreenshot", clip=clip)["data"]))
        browser.close()


if __name__ == "__main__":
    if not CHROMIUM:
        print("no chromium: `./dev test browser` installs it")
        sys.exit(SKIP)
    if sys.argv[1:2] == ["--picture"]:
        write_picture(Path(sys.argv[2]))
    else:
        unittest.main()
