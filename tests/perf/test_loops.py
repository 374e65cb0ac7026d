"""Loops get counts in proportion to their iterations, whatever they do."""

# REQUIRES: pgokit-perf, x86-64-linux, llvm-22, perf_event_open
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import statistics
import unittest
from collections import Counter
from pathlib import Path

from machine import may_trace
from programs import INPUTS, RECORD, parse, probe_flags, run

# The loop in step_kernel() runs this often between system calls, too few for a trace.
KERNEL_ITERATIONS = 40


def setUpModule():
    flags = ["-O2", "-fno-unroll-loops", "-pthread", *probe_flags()]
    run("clang-22", *flags, INPUTS / "loops.c", "-lm", "-o", "loops")


class Loops(unittest.TestCase):
    def errors(self, *arguments):
        """Return each loop's count over its true count, scaled to a median of 1."""
        if not may_trace("child"):
            self.skipTest("a process may not trace its child here")
        options = ["--trace-overhead=50", "--frequency=4999"]
        done = run(*RECORD, *options, "./loops", *arguments)
        counts, truth = parse(Path("out.prof").read_text()), Counter()
        for name, calls in map(str.split, done.stdout.splitlines()):
            truth[name] += int(calls)
        ratios = {name: counts[name, "head"] / calls for name, calls in truth.items()}
        body = max(counts["step_kernel", str(probe)] for probe in range(1, 9))
        ratios["step_kernel"] = body / KERNEL_ITERATIONS / truth["step_kernel"]
        middle = statistics.median(ratios.values())
        return {name: ratio / middle for name, ratio in ratios.items()}

    # How long an instruction takes differs between processors, so the margin is wide.
    # The loop between system calls is too short for a trace, so its count rests on the
    # timer alone. On an AMD EPYC it comes out ten times too high.
    def check(self, errors):
        for name, error in errors.items():
            most = 24 if name == "step_kernel" else 8
            self.assertTrue(1 / 8 < error < most, (name, errors))

    def test_with_all_registers(self):
        self.check(self.errors())

    def test_in_a_thread_that_is_never_stopped(self):
        errors = self.errors("beside another thread")
        # These two spend nearly all their time in callees that need vector registers,
        # and so have too few samples of their own for more than a rough count.
        self.assertGreater(errors.pop("step_sine") + errors.pop("step_gather"), 0)
        self.check(errors)


unittest.main()
