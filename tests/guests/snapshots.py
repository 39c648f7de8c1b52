"""A snapshot answers as the live machine did: in the guest that took it, and on this host."""
import base64
import subprocess
import tempfile

from guest import TOP, Guest

SPECS = "cycles:u\nL1-dcache-load-misses\n{instructions,branches}\nr11\npage-faults\n"


def answers(pmu, machine=""):
    return (f"{pmu} list {machine} --deprecated --long --json >listed && {pmu} list {machine} --format names >names && "
            f"cat specs names | {pmu} encode {machine} --json - >encoded; grep -c '\"events\"' encoded; md5sum listed encoded")


class Snapshot:
    files = {"specs": SPECS}
    commands = {
        "live": answers("./pmu"),
        "take": "hostname secret-name && ./pmu snapshot s && ! grep -ri -e secret-name -e serial s",
        "saved": answers("./pmu", "--machine s"),
        "archive": "tar c s | gzip | base64",
    }

    def test_in_the_guest(self):
        self.text("take")
        self.assertGreater(int(self.text("live").splitlines()[-3]), 50)
        self.assertEqual(self.text("saved"), self.text("live"))

    def test_on_this_host(self):
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["tar", "xz"], input=base64.b64decode(self.text("archive")), cwd=folder, check=True)
            script = f"printf '{SPECS}' >specs; XDG_DATA_HOME=$PWD; export XDG_DATA_HOME; {answers('$0', '--machine s')}"
            done = subprocess.run(["sh", "-c", script, TOP / "build/pmu"], cwd=folder, text=True,
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.stdout, self.text("live"))


class Emag(Snapshot, Guest):
    machine, arch = "emag", "arm64"


class TwoPmus(Snapshot, Guest):
    machine, arch = "two-pmus", "arm64"


class CortexA15(Snapshot, Guest):
    machine, arch = "cortex-a15", "armhf"


class Power9(Snapshot, Guest):
    machine, arch = "power9", "ppc64el"
