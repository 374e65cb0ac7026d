# REQUIRES: clang-23, llvm-22, elf
# RUN: %python %s
"""MC/DC bitmaps that the debug information describes."""

import os
import unittest

from counters import from_text
from tool_test import ToolTest

COVERAGE = ["-g", "-fprofile-instr-generate", "-fcoverage-mapping", "-fcoverage-mcdc"]
DESCRIBED = ["-mllvm", "-profile-correlate=debug-info"]
SHARED = """
inline bool both(int a, int b) { return a && b; }
template <int N> bool above(int a, int b) { return a > N || b > N; }
static bool wide(int x) {
    return (x & 1 || x & 2) && (x & 4 || x & 8) && (x & 16 || x & 32);
}
"""
SOURCES = {
    "a.cpp": """int other(int);
        bool unused(int a, int b) { return a || b; }
        int main() { return both(0, 1) + above<1>(0, 0) + wide(5) + other(42) > 9; }""",
    "b.cpp": "int other(int x) { return both(x, x) + above<2>(x, 0) + wide(x); }",
}


class Bitmaps(ToolTest):
    def train(self, release, name, *flags):
        for file, text in SOURCES.items():
            self.save(SHARED + text, file)
        self.run_tool(f"clang-{release}", *COVERAGE, *flags, *SOURCES, "-o", name)
        self.run_tool(f"./{name}", env=os.environ | {"LLVM_PROFILE_FILE": "raw"})
        return "raw"

    def test_the_result_is_that_of_an_ordinary_build(self):
        for flags in [], ["-O2"], ["-gdwarf-4"], ["-gsplit-dwarf"]:
            with self.subTest(flags):
                expected = from_text(self.text(self.train(23, "plain", *flags)))
                sizes = sorted(len(record.bitmap) for record in expected.values())
                self.assertEqual(sizes, [0, 0, 1, 1, 1, 1, 2, 2])
                raw = self.train(23, "lite", *DESCRIBED, *flags)
                found = from_text(self.text("--debug-info=lite", raw))
                self.assertEqual((found, self.stderr), (expected, ""))

    def test_an_older_clang_does_not_describe_them(self):
        self.text("--debug-info=lite", self.train(22, "lite", *DESCRIBED))
        self.assertRegex(self.stderr, "MC/DC bitmaps are left out.* 0 of their")


unittest.main()
