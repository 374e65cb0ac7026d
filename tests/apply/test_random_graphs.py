# REQUIRES: apply, llvm-22
# RUN: %python %s
"""Equality with opt on random control flow, with counts that need not add up."""

import random
import unittest

from workspace import OPT, Workspace, counters_of, record

PRELUDE = """
declare i32 @choose()
declare void @stop() noreturn
declare i32 @personality(...)
"""


def ending(rng, number, size, has_pad):
    """Return the end of a block. The last returns; any other can go on towards it."""

    def anywhere():
        return f"label %b{rng.randrange(1, size)}"

    onward, value = f"label %b{number + 1}", f"%v{number}"
    kind = rng.choice(["br", "br", "br", "jump", "switch", "invoke", "leave"])
    if number == size - 1:
        return "ret void"
    if kind == "leave" and number:
        return rng.choice(
            ["ret void", "unreachable", "call void @stop()\n  unreachable"]
        )
    if kind == "switch":
        cases = " ".join(f"i32 {n}, {anywhere()}" for n in range(rng.randrange(5)))
        return f"switch i32 {value}, {onward} [ {cases} ]"
    if kind == "invoke" and has_pad:
        return f"invoke i32 @choose() to {onward} unwind label %pad"
    if kind == "jump":
        return f"br {onward}"
    return f"br i1 %c{number}, " + ", ".join(rng.sample([onward, anywhere()], 2))


def function(rng, name):
    size, has_pad = rng.randint(2, 14), rng.random() < 0.4
    lines = [f"define void @{name}() personality ptr @personality {{"]
    for n in range(size):
        lines += [
            f"b{n}:",
            f"  %v{n} = call i32 @choose()",
            f"  %c{n} = icmp ult i32 %v{n}, 9",
        ]
        if rng.random() < 0.2:
            lines.append(f"  %s{n} = select i1 %c{n}, i32 1, i32 %v{n}")
        lines.append(
            "  " + ending(rng, n, size, has_pad).replace("invoke", f"%r{n} = invoke")
        )
    if any("%pad" in line for line in lines):
        lines += [
            "pad:",
            "  %caught = landingpad i32 cleanup",
            f"  br label %b{size - 1}",
        ]
    return "\n".join([*lines, "}\n"])


def counts(rng, size):
    largest = rng.choice([1, 3, 1000, 10**6, 2**40])
    return [
        rng.choice([0, rng.randrange(largest), rng.randrange(largest)])
        for _ in range(size)
    ]


class RandomGraphs(Workspace):
    def check(self, seed, header="", *instrumenting):
        rng = random.Random(seed)
        text = PRELUDE + "".join(function(rng, f"f{n}") for n in range(300))
        module = self.write("graphs.ll", text)
        shapes = counters_of(
            self.call(OPT, "-passes=pgo-instr-gen", *instrumenting, "-S", module).stdout
        )
        records = [
            record(name, hash + (rng.random() < 0.05), counts(rng, size))
            for name, (hash, size) in shapes.items()
            if rng.random() < 0.95
        ]
        profile = self.write("graphs.proftext", f":ir\n{header}" + "".join(records))
        ir, _ = self.assert_same_as_opt(profile, module)
        for expected in (
            "loop_header_weight",
            "instr_prof_hash_mismatch",
            "inlinehint",
            "cold",
        ):
            self.assertIn(expected, ir)

    def test_usual_counters(self):
        for seed in range(4):
            with self.subTest(seed=seed):
                self.check(seed)

    def test_entry_counters(self):
        self.check(100, ":entry_first\n", "-pgo-instrument-entry")

    def test_loop_entry_counters(self):
        self.check(200, ":instrument_loop_entries\n", "-pgo-instrument-loop-entries")


unittest.main()
