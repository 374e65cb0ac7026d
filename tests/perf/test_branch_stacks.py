"""Branch stacks, cut from single steps, must give what llvm-profgen makes of them."""

# REQUIRES: pgokit-perf, x86-64-linux, llvm-22
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import re
import unittest
from pathlib import Path

from programs import LINES, build, build_id, calls, convert, parse, probe_flags, run
from programs import single_step
from recordings import Recording

DEPTH = 32


def both_profiles(*flags):
    program = build("app", "-no-pie", *flags)
    steps = single_step(program)
    recording = Recording(branches=True)
    recording.map(1, steps.mappings, {str(program): build_id(program)})
    script = ""
    for start in range(len(steps.branches) - DEPTH + 1):
        stack = steps.branches[start : start + DEPTH]
        recording.trace(1, stack)
        entries = (f"{source:#x}/{target:#x}/P/-/-/0" for source, target in stack[::-1])
        script += f" {stack[-1][1]:x} {' '.join(entries)}\n"
    Path("script").write_text(script)
    options = "--perfscript=script --binary=app --format=text -o peer".split()
    run("llvm-profgen-22", *options)
    return convert(recording.save(), program), parse(Path("peer").read_text())


class BranchStacks(unittest.TestCase):
    maxDiff = None

    def check(self, *flags):
        ours, theirs = both_profiles(*flags)
        # The peer gives code without a line a negative offset, which matches nothing.
        theirs = {
            at: n for at, n in theirs.items() if not re.match(r"65\d{3}$", at[-1])
        }
        self.assertEqual(dict(+ours), {at: n for at, n in theirs.items() if n})
        targets = calls(ours, "work")
        self.assertAlmostEqual(targets["often"] / targets["seldom"], 3, delta=0.1)

    def test_by_probe(self):
        self.check(*probe_flags())

    def test_by_line(self):
        self.check(*LINES)

    def test_by_line_with_flow_sensitive_discriminators(self):
        self.check(*LINES, "-mllvm", "-enable-fs-discriminator")

    def test_a_look_ahead_trace_has_a_weight_and_a_first_run(self):
        program = build("app", "-no-pie", *probe_flags())
        steps = single_step(program)
        plain, weighted = Recording(True), Recording(True, weighted=True)
        for recording in plain, weighted:
            recording.map(1, steps.mappings, {str(program): build_id(program)})
        # Each piece starts where the one before it ended, so no run lies between them.
        plain.trace(1, steps.branches[:901])
        weighted.look_ahead(1, steps.branches[0][0], 7, steps.branches[:1])
        for at in range(1, 901, 9):
            start = steps.branches[at - 1][1]
            weighted.look_ahead(1, start, 7, steps.branches[at : at + 9])
        once = +convert(plain.save(), program)
        expected = {at: n * (1 if "checksum" in at else 7) for at, n in once.items()}
        self.assertEqual(dict(+convert(weighted.save(), program)), expected)


unittest.main()
