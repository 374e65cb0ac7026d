# REQUIRES: llvm-22
# RUN: %python %s
"""Each fuzz target takes its seeds, and survives what the fuzzer once found."""

import sys
import unittest

from tool_test import INPUTS, ToolTest
from trees import BUILD, ROOT


class Replay(ToolTest):
    def test_each_target(self):
        for target in sorted(source.stem for source in ROOT.glob("fuzz/*.c")):
            with self.subTest(target):
                if not (program := BUILD / "fuzz" / target).exists():
                    self.skipTest(f"{target} was not built")
                maker = ROOT / "fuzz/make-seeds"
                self.run_tool(sys.executable, maker, "pgokit", target, target)
                seeds = list(self.folder.glob(f"{target}/*"))
                files = [*seeds, *INPUTS.glob(f"fuzz/{target}/*")]
                self.assertGreater(len(seeds), 2)
                report = self.run_tool(program, *files)
                self.assertIn(f"replayed {len(files)} of {len(files)}", report)


unittest.main()
