# REQUIRES: llvm-22
# UNSUPPORTED: sanitizers
# RUN: %python %s
"""--fail-under-lines, --fail-under-branches and --fail-under-functions."""

import os
import unittest

from tracefiles import TracefileTest

GATE_FAILED = 2
# One of two outcomes of a branch occurs, and two of three functions run. So do 57 of
# 100 lines, which is a trap: in floating point, 0.57 * 100 is less than 57.
SOURCES = {
    "a.c": "int used(int);\nint main(int n, char **v) { return n > 1 ? 1 : used(n); }",
    "b.c": "int used(int n) {\n" + "n++;\n" * 53 + "return 0;\n}\n"
    "void idle(int n) {\n" + "n++;\n" * 41 + "}\n",
}


class Thresholds(TracefileTest):
    def setUp(self):
        super().setUp()
        self.inputs = self.covered(SOURCES)

    def gate(self, *options, status=0, command="report", **more):
        return self.cov(command, *self.inputs, *options, status=status, **more)

    def test_boundaries_and_outputs(self):
        for metric, passes, fails, message in [
            ("lines", 57, 57.001, "57 of 100 lines are covered (57.00%)"),
            ("branches", 50, 50.001, "1 of 2 branches are covered (50.00%)"),
            ("functions", 66.66, 66.67, "2 of 3 functions are covered (66.66%)"),
        ]:
            self.gate(f"--fail-under-{metric}={passes}")
            self.assertEqual(self.stderr, "")
            self.gate(f"--fail-under-{metric}={fails}", status=GATE_FAILED)
            self.assertIn(f"{message}, which is under {fails}%", self.stderr)

        both = ["--fail-under-lines=58", "--fail-under-functions=67"]
        for command, *options in ["report"], ["show"], ["export", "-format=lcov"]:
            failed = self.gate(*options, *both, command=command, status=GATE_FAILED)
            self.assertRegex(self.stderr, "3 functions .* 100 lines")
            self.assertEqual(failed, self.gate(*options, command=command))
        for format, index in ("text", "index.txt"), ("html", "index.html"):
            options = [f"-format={format}", f"-output-dir={format}", *both]
            self.gate(*options, command="show", status=GATE_FAILED)
            self.assertTrue((self.folder / format / index).is_file())

        strict = os.environ | {"PGOKIT_COV_FLAGS": "--fail-under-lines=58"}
        self.gate(env=strict, status=GATE_FAILED)
        self.gate("--fail-under-lines=57", env=strict)
        self.assertIn("overridden", self.stderr)
        for value in "-1", "100.1", "nan", "80%", "":
            self.assertEqual(self.gate(f"--fail-under-lines={value}", status=1), "")
            self.assertIn("--fail-under", self.stderr)

    def test_only_the_chosen_code_counts_and_it_must_be_known(self):
        self.gate("--fail-under-lines=100", "a.c")
        self.gate("--fail-under-branches=0", "b.c")
        self.gate("--fail-under-branches=1", "b.c", status=GATE_FAILED)
        self.assertIn("there are no branches", self.stderr)
        self.gate(
            "--fail-under-lines=1", "-ignore-filename-regex=.", status=GATE_FAILED
        )
        self.assertIn("there are no lines", self.stderr)

        self.save(SOURCES["b.c"].replace("n++;", "if (n) n++;", 1), "b.c")
        self.compile("program", *SOURCES)
        self.gate()
        self.gate("--fail-under-lines=1")
        self.gate("--fail-under-lines=2", status=GATE_FAILED)
        self.assertIn("1 of 100 lines are covered", self.stderr)
        self.assertIn("counting 56 that the output leaves out as missed", self.stderr)
        self.gate("--fail-under-lines=100", "a.c")
        self.gate("--fail-under-lines=100", r"-ignore-filename-regex=b\.c$")


unittest.main()
