"""What the test scripts share: a scratch folder, child processes, and a cap on their time and memory."""
import os
import resource
import subprocess
import tempfile
import unittest

MEMORY_MIB, CPU_SECONDS = 512, 20
SANITIZED = os.environ.get("SANITIZERS", "none") != "none"
# A sanitizer reserves terabytes of addresses, so it has to watch the memory itself.
CAPPED_ENV = {"ASAN_OPTIONS": f"hard_rss_limit_mb={2 * MEMORY_MIB}:quarantine_size_mb=16"}


def cap():
    """For preexec_fn, in a script that has put CAPPED_ENV into its environment."""
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_MIB << 20, MEMORY_MIB << 20))


def run(*words, **options):
    return subprocess.run([str(word) for word in words], capture_output=True, text=True, timeout=60, **options)


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)

    def start(self, *words, **options):
        process = subprocess.Popen([str(word) for word in words], text=True, stdin=subprocess.PIPE,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def start_ready(self, *words, **options):
        process = self.start(*words, **options)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process
