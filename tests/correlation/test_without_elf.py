"""A build that cannot read executables says what it needs."""

# UNSUPPORTED: elf
# RUN: %python %s

import unittest

from tool_test import INPUTS, ToolTest

NEEDS = "build it with elfutils and -DPGOKIT_ELF=ON"


class WithoutElf(ToolTest):
    def test_each_option(self):
        profile = INPUTS / "memprof" / "small.yaml"
        for option in ("--profiled-binary=app", "--debug-info=app", "--binary-file=app"):
            self.refused(NEEDS, option, profile)
            self.run_tool("pgokit", "show", option, profile, status=1)
            self.assertIn(NEEDS, self.stderr)


unittest.main()
