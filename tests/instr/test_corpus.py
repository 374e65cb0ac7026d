# REQUIRES: corpus
# RUN: %python %s
"""Every instrumentation profile of the corpus."""

import os
import unittest
from pathlib import Path

from real_files import SHOW_OPTIONS, RealFiles
from tool_test import ToolTest

CORPUS = Path(os.environ["PGOKIT_CORPUS"])


class Corpus(RealFiles, ToolTest):
    def profiles(self):
        for profile in sorted(CORPUS.glob("instr-*/*")):
            yield profile, CORPUS / "expected" / f"{profile.relative_to(CORPUS)}.txt"

    def show_options(self):
        return SHOW_OPTIONS[:3]

    def test_names_that_end_in_a_zero_byte(self):
        self.assertNotIn("\0", self.text(CORPUS / "instr-raw/swift-macho-v1.profraw"))
        self.assertIn("zero byte", self.stderr)


if __name__ == "__main__":
    unittest.main()
