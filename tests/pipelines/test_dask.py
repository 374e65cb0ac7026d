# REQUIRES: dask
# UNSUPPORTED: sanitizers, quick
# RUN: %python %s
"""A tree of merges on real worker processes gives what one merge does."""

import random
import sys
import unittest

from counters import random_program, random_run
from distributed import LocalCluster
from raw_writer import RawWriter
from tool_test import ToolTest
from trees import ROOT

# Stands in for pgokit. It notes the worker of each task, and kills one midway.
KILLER = """#!/bin/sh
cd "$(dirname "$0")" || exit
case $* in *-j1*)
  echo $PPID >>workers
  if [ "$(wc -l <workers)" -ge 12 ] && mkdir killed 2>/dev/null; then kill -9 $PPID; fi
esac
exec pgokit "$@"
"""


class Dask(ToolTest):
    @classmethod
    def setUpClass(cls):
        cls.cluster = LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        )
        cls.addClassCleanup(cls.cluster.close)
        cls.scheduler = f"--scheduler={cls.cluster.scheduler_address}"

    def setUp(self):
        super().setUp()
        rng = random.Random(1)
        programs = [random_program(rng, bitmaps=True) for _ in range(3)]
        for n in range(70):
            run = random_run(rng, programs[n % 3])
            self.save(RawWriter().dump(run), f"many runs/{n},é.profraw")

    def drive(self, *arguments, **options):
        driver = ROOT / "contrib/merge-on-dask"
        self.run_tool(sys.executable, driver, "-o", "total", *arguments, **options)

    def assert_one_merge(self, *arguments):
        expected = self.merge(*arguments).read_bytes()
        self.assertTrue((self.folder / "total").read_bytes() == expected)

    def test_a_cluster_of_its_own(self):
        arguments = "--sparse", "--for-llvm=22", "--weighted-input=3,many runs"
        self.drive("--batch=9", *arguments)
        self.assert_one_merge(*arguments)

    def test_a_worker_is_killed(self):
        killer = self.save(KILLER, "killer")
        killer.chmod(0o755)
        self.drive(self.scheduler, f"--pgokit={killer}", "--batch=2", "many runs")
        self.assertTrue((self.folder / "killed").exists())
        tasks = (self.folder / "workers").read_text().split()
        self.assertGreater(len(set(tasks)), 1)
        # 35 batches, then 3 sums and 1. What was lost was done again.
        self.assertGreater(len(tasks), 39)
        self.assert_one_merge("many runs")

    def test_an_old_total_among_the_inputs(self):
        self.drive(self.scheduler, "many runs")
        self.drive(self.scheduler, ".")
        self.assertRegex(self.stderr, "warning: .*total")

    def test_bad_inputs(self):
        self.save("old", "total")
        for name, text in enumerate(
            ["f:3:1\n 1: 3\n", "", "\xff" * 9, "f:4:0\n 1: 4\n"]
        ):
            self.save(text, f"samples/{name}")
        self.drive(self.scheduler, "--batch=1", "samples", status=1)
        self.assertRegex(self.stderr, "^error: .*samples/2")
        self.assertEqual((self.folder / "total").read_text(), "old")

        self.drive(self.scheduler, "--batch=1", "--failure-mode=warn", "samples")
        self.assertRegex(self.stderr, "(?s)warning: .*samples/1.*warning: .*samples/2")
        self.assertEqual(self.text("total"), "f:7:1\n 1: 7\n")


if __name__ == "__main__":
    unittest.main()
