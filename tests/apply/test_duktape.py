# REQUIRES: apply, llvm-22, duktape
# UNSUPPORTED: quick
# RUN: %python %s
"""Equality with opt on every function of Duktape, after the early passes of -O2."""

import unittest
from pathlib import Path

from workspace import CLANG, FRONT_END_ONLY, OPT, ROOT, Workspace

DUKTAPE = Path("/usr/share/duktape")

# Duktape throws with longjmp(), which leaves counts that do not add up.
THROWING = """
var caught = 0;
for (var i = 0; i < 300; i++) {
  try { i % 3 ? JSON.parse("{a" + i) : i % 2 ? null.x : eval("1 +* " + i); }
  catch (e) { caught++; }
  try { new RegExp("(a" + i); } catch (e) { caught++; }
}
caught;
"""


class Duktape(Workspace):
    def test_all_of_it(self):
        self.call(
            CLANG, "-O2", *FRONT_END_ONLY, DUKTAPE / "duktape.c", "-o", "front.bc"
        )
        module = self.prepared("front.bc", "O2")
        # Optimising it would take ten times as long, and count the same.
        self.call(OPT, "-passes=pgo-instr-gen,instrprof", module, "-o", "counting.bc")
        self.call(CLANG, "-O0", "-c", "counting.bc")
        scripts = [self.write("throwing.js", THROWING), ROOT / "demo/training/text.js"]
        raw = self.train(
            CLANG,
            "-I",
            DUKTAPE,
            ROOT / "demo/run-script.c",
            "counting.o",
            "-lm",
            runs=[[script] for script in scripts],
        )
        ir, warnings = self.assert_same_as_opt(raw, module)
        self.assertEqual(warnings, "")
        definitions = [line for line in ir.splitlines() if line.startswith("define ")]
        self.assertGreater(len(definitions), 800)
        self.assertTrue(all("!prof" in line for line in definitions))


unittest.main()
