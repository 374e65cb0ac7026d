# RUN: %python %s
# REQUIRES: optimize, llvm-22
"""One pass through most of `optimize`, which is short enough for the sanitizers."""

import json
import unittest

from projects import MAKE, QUICK_TIMING, OptimizeTest, needs, redone, script

SLOW_BASELINE = script('case "$1" in */baseline/*) sleep 0.1;; esac')


@needs("make")
class Optimize(OptimizeTest):
    def test_a_first_run_a_gate_and_a_stale_profile(self):
        self.place(self.folder / 'my "café"')
        self.write(MAKE | {"bench": SLOW_BASELINE})
        timing = ["--bench=./bench {}", QUICK_TIMING]
        result = self.optimize_fully(*timing)
        self.assertEqual(json.loads((self.out / "report.json").read_text()), result)
        self.assertEqual(result["verdict"], "faster")
        profile = self.out / "default.profdata"
        self.assertEqual(result["flags"][0], f"-fprofile-use={profile}")
        self.assertEqual(result["report"], str(self.out / "report.html"))
        for stage in ("baseline", "instrumented", "training", "optimized", "timing"):
            self.assertIn(stage, redone(result))
            self.assertTrue((self.out / "logs" / f"{stage}.log").read_text())
        self.assert_step_is_hot()

        text = self.run_optimize(*timing, "--fail-under-speedup=1000", status=2)
        self.assertRegex(text, r"Speed-up: +\d.*\nApplied: +100.0% .*\nFlags: .*\n$")
        self.assertEqual(self.stderr.count("up to date"), 5, self.stderr)

        self.edit("work.c", "step", "step_renamed")
        self.edit("work.h", "EDITION 1", "EDITION 2")
        result = self.optimize_fully(f"--profile={self.merge(profile)}", train=None)
        self.assertIsNone(result["speedup"])
        self.assertIn("was repaired", result["notes"][0])
        self.assert_step_is_hot()
        self.assert_edition(2)

    def test_gcc_and_a_training_that_fails(self):
        self.write(MAKE)
        self.environment["CC"] = "gcc"
        self.optimize_fails("training stage failed", "status 3", train=["{}/app", "no"])
        self.write({"input": "200000"})
        result = self.optimize_fully(train=["{}/app", "{}/input"])
        self.assertEqual(redone(result), ["training", "optimized"])
        self.assert_step_is_hot()
        self.optimize_fails("cannot use LLVM's sample", arguments=["--method=samples"])

    def test_requests_that_cannot_be_served(self):
        self.source.mkdir()
        self.optimize_fails("has no CMakeLists.txt")
        self.write(MAKE | {"mine/work/notes": ""})
        self.optimize_fails("no training command", train=None)
        for argument, message in (
            ("--source=absent", "No such file"),
            ("--out=.", "holds the sources"),
            ("--out=a:b", "whose path has ':'"),
            ("--out=mine", "mine/work is in the way"),
            ("--build-system=cmake", "is no cmake project"),
            ("--configure-arg=x", "no configure step"),
            ("--cargo-profile=x", "is for Cargo"),
            ("--best", "needs --bench"),
            ("--build=absent", "install that program"),
        ):
            self.optimize_fails(message, arguments=[argument])
        self.environment["CC"] = "absent"
        self.write({"pgo/train.c": ""})
        self.optimize_fails("CC names 'absent'", "pgo/train.c is left out")


unittest.main()
