# REQUIRES: apply, llvm-22
# RUN: %python %s
"""Random call graphs, with profiles made by running them in Python.

Whatever is inlined, the program must compute the same, and no count may be lost.
"""

import random
import unittest
from collections import Counter

from sampled import Sampled, weights

FUNCTIONS = 6


def define(name, callees, attributes):
    """It calls its callees while there is fuel, which inlining cannot see through."""
    calls = "".join(
        f"  %r{n + 1} = call i32 @f{callee}(i32 %r{n}, i32 %less) at {3 + n}\n"
        for n, callee in enumerate(callees)
    )
    return f"""
define i32 @f{name}(i32 %x, i32 %fuel) {attributes} {{
  store volatile i32 %fuel, ptr @cell at 1
  %left = load volatile i32, ptr @cell at 1
  %go = icmp ne i32 %left, 0 at 1
  br i1 %go, label %on, label %stop at 1
on:
  %less = sub i32 %left, 1 at 2
  %r0 = mul i32 %x, {2 * name + 3} at 2
{calls}  ret i32 %r{len(callees)} at 2
stop:
  %y = add i32 %x, %left at 8
  %z = add i32 %y, {name + 1} at 8
  ret i32 %z at 8
}}
"""


MAIN = """
@cell = global i32 0
@format = constant [3 x i8] c"%u\\00"
declare i32 @printf(ptr, ...)
define i32 @main() {
  %r = call i32 @f0(i32 1, i32 5)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r)
  ret i32 0
}
"""


class Context:
    def __init__(self):
        self.lines, self.inlined = Counter(), {}

    def total(self):
        return self.lines.total() + sum(
            inner.total() for inner in self.inlined.values()
        )

    def text(self, depth=1):
        pad = " " * depth
        rows = [
            f"{pad}{line}: {self.lines[line]}\n"
            for line in sorted({1, 2, 8, *self.lines})
        ]
        for (line, callee), inner in self.inlined.items():
            rows.append(
                f"{pad}{line}: f{callee}:{inner.total()}\n{inner.text(depth + 1)}"
            )
        return "".join(rows)


class RandomPrograms(Sampled):
    def check(self, seed):
        rng = random.Random(seed)
        graph = [
            rng.choices(range(FUNCTIONS), k=rng.randint(1, 3)) for _ in range(FUNCTIONS)
        ]
        tops = [Context() for _ in graph]
        arms, is_call = Counter(), {}

        def run(name, context, x, fuel):
            context.lines.update({1: 100, 2 if fuel else 8: 100})
            arms[bool(fuel)] += 100
            if not fuel:
                return (x + name + 1) % 2**32
            x = x * (2 * name + 3) % 2**32
            for line, callee in enumerate(graph[name], 3):
                if is_call.setdefault((name, line), rng.random() < 0.3):
                    context.lines[line] += 100
                    inner = tops[callee]
                else:
                    inner = context.inlined.setdefault((line, callee), Context())
                x = run(callee, inner, x, fuel - 1)
            return x

        result = run(0, tops[0], 1, 5)
        forced = seed % 3 == 0
        attributes = ["", "", "", "noinline"] + ["alwaysinline"] * forced
        code = MAIN + "".join(
            define(n, graph[n], rng.choice(attributes)) for n in range(FUNCTIONS)
        )
        profile = "".join(
            f"f{n}:{top.total()}:{top.lines[1]}\n{top.text()}"
            for n, top in enumerate(tops)
            if top.lines
        )
        ir = self.annotate(
            code, profile, f"--inline-threshold={rng.choice([60, 3000, 3000])}"
        )
        self.assertEqual(
            self.call("lli-22", "-force-interpreter", input=ir).stdout, str(result)
        )
        branches = [
            pair for n in range(FUNCTIONS) for pair in weights(ir, f"f{n}") if pair
        ]
        if (
            not forced
        ):  # A copy that the profile has as a call is counted in the callee too.
            self.assertEqual(
                [sum(side) for side in zip(*branches)], [arms[True], arms[False]]
            )
        return len(branches) > FUNCTIONS

    def test_results_and_counts_survive(self):
        grew = 0
        for seed in range(40):
            with self.subTest(seed):
                grew += self.check(seed)
        self.assertGreater(grew, 10)


unittest.main()
