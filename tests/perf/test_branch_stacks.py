"""Branch stacks, cut from single steps, must give what llvm-profgen makes of them."""

# REQUIRES: pgokit-perf, x86-64-linux, llvm-22
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import re
import struct
import unittest
from pathlib import Path

from programs import LINES, build, build_id, calls, convert, parse, probe_flags, run
from programs import refusal, single_step
from recordings import ATTR, BRANCH_STACK, IP, MMAP2, SAMPLE, TID, Recording, record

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


def injected(mappings, stacks, branch_filter, index=b""):
    """Return what perf inject makes of a trace: its event stays, without samples."""
    identifier, trace_pmu, instructions = 1 << 16, 11, 1
    parts = [b"PERFILE2", struct.pack("<Q", 16)]
    for number, kind, config, stack in (1, trace_pmu, 5, 0), (2, 0, instructions, 1):
        fields = identifier | IP | TID | BRANCH_STACK * stack
        values = kind, 80, config, 1, fields, branch_filter * stack, number
        parts.append(record(ATTR, struct.pack("<IIQQQ40xQQ", *values)))
    parts += [part for part in mappings if part[0] == MMAP2]
    for stack in stacks:
        body = struct.pack("<QQIIQ", 2, stack[-1][1], 1, 1, len(stack)) + index
        body += b"".join(struct.pack("<QQ8x", *branch) for branch in stack[::-1])
        parts.append(record(SAMPLE, body, 2))
    Path("injected").write_bytes(b"".join(parts))
    return "injected"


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

    def test_the_samples_that_perf_inject_makes_are_traces(self):
        program = build("app", "-no-pie", *probe_flags())
        steps = single_step(program)
        recording = Recording(True)
        recording.map(1, steps.mappings, {str(program): build_id(program)})
        mappings = recording.records[:]
        stacks = [steps.branches[at : at + DEPTH] for at in range(0, 900, DEPTH)]
        for stack in stacks:
            recording.trace(1, stack)
        expected = convert(recording.save(), program)
        has_index, only_calls, index = 1 << 17, 1 << 4, b"\xff" * 8
        for form in (0, b""), (0, index), (has_index, index):
            found = convert(injected(mappings, stacks, *form), program)
            self.assertEqual(found, expected)
        command = ["convert", injected(mappings, stacks, only_calls), "-o", "p"]
        self.assertIn("estimated from time", run("pgokit", *command).stderr)
        recording.records = [record(70, bytes(8))]
        self.assertIn("perf inject", refusal("convert", recording.save()))


unittest.main()
