"""A release's clang and llvm-cov get from pgokit what its llvm-profdata gives them.

Usage: toolchain.py RELEASE
"""

import os
import sys
import unittest

from tool_test import INPUTS, ToolTest

RELEASE = int(sys.argv[1])
PROFDATA = f"llvm-profdata-{RELEASE}"
CLANG = [f"clang++-{RELEASE}", "-O2", "-std=c++14", INPUTS / "instr" / "program.cpp"]


class Toolchain(ToolTest):
    def train(self, *flags):
        """Return the runs as merged by pgokit, and by the release itself."""
        self.run_tool(*CLANG, *flags, "-o", "program")
        for size in (300, 1000, 7):
            environment = os.environ | {"LLVM_PROFILE_FILE": f"runs/{size}.profraw"}
            self.run_tool("./program", size, env=environment)
        ours = self.merge("runs")
        self.assertEqual(self.stderr, "")
        self.assertEqual(
            self.text(ours, tool=PROFDATA), self.text("runs", tool=PROFDATA)
        )
        return ours, self.merge("runs", tool=PROFDATA)

    def assert_same_code(self, flag, ours, theirs):
        def code(profile):
            strict = ["-Werror", "-Wprofile-instr-unprofiled"]
            return self.run_tool(
                *CLANG, *strict, f"{flag}={profile}", "-S", "-emit-llvm", "-o-"
            )

        expected = code(theirs)
        self.assertIn('"branch_weights"', expected)
        self.assertEqual(code(ours), expected)
        self.assertEqual(code(self.merge(f"--for-llvm={RELEASE}", "runs")), expected)

    def test_ir_profile(self):
        self.assert_same_code("-fprofile-use", *self.train("-fprofile-generate"))

    def test_front_end_profile_and_coverage(self):
        flags = ["-fprofile-instr-generate", "-fcoverage-mapping"]
        ours, theirs = self.train(*flags, *["-fcoverage-mcdc"] * (RELEASE >= 18))
        self.assert_same_code("-fprofile-instr-use", ours, theirs)
        export = [f"llvm-cov-{RELEASE}", "export", "program", "-instr-profile"]
        expected = self.run_tool(*export, theirs)
        self.assertEqual(self.run_tool(*export, ours), expected)
        self.assertEqual(self.stderr, "")


unittest.main(argv=sys.argv[:1])
