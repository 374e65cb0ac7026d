"""Files that perf itself writes."""

# REQUIRES: pgokit-perf, x86-64-linux, llvm-22, perf_event_open, perf
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import subprocess
import unittest

from programs import build, probe_flags, refusal, run

PERF = "perf record -q --no-buildid-cache --no-bpf-event -F 4000 -e cpu-clock:u".split()
TWO_AT_ONCE = ["sh", "-c", "./app thread 200 >/dev/null & ./app fork 200; wait"]


class PerfRecord(unittest.TestCase):
    def check(self):
        script = run("perf", "script", "-i", "perf.data", "-G", "-F", "ip,dso").stdout
        inside, total = script.count("/app)"), script.count("\n")
        done = run(
            "pgokit", "convert", "perf.data", "--binary=app", "--text", "-o", "-"
        )
        self.assertGreater(inside, 50)
        self.assertIn(f" {inside} used of {total} ", done.stderr)
        self.assertRegex(done.stdout, r"(?m)^choose:")

    def test_the_samples_are_those_that_perf_sees(self):
        build("app", *probe_flags())
        for options in "", "-z", "-g --sample-cpu -d", "--buildid-mmap":
            with self.subTest(options):
                run(*PERF, *options.split(), "-o", "perf.data", *TWO_AT_ONCE)
                self.check()
        with self.subTest("pipe"), open("perf.data", "wb") as file:
            subprocess.run([*PERF, "-o", "-", *TWO_AT_ONCE], stdout=file, check=True)
            self.check()

    def test_a_rebuilt_program_is_refused(self):
        run(*PERF, "-o", "old.data", build("rebuilt", *probe_flags()), "spin", 200)
        build("rebuilt", *probe_flags(), "-O1")
        self.assertIn(
            "build ID mismatch", refusal("convert", "old.data", "--binary=rebuilt")
        )


unittest.main()
