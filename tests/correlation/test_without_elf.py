"""A build that cannot read executables says what it needs."""

# REQUIRES: llvm-22
# UNSUPPORTED: elf
# RUN: %python %s

import re
import unittest

from tool_test import INPUTS, ToolTest

NEEDS = "build it with elfutils and -DPGOKIT_ELF=ON"


class WithoutElf(ToolTest):
    def test_each_option(self):
        profile = INPUTS / "memprof" / "small.yaml"
        for option in (
            "--profiled-binary=app",
            "--debug-info=app",
            "--binary-file=app",
        ):
            self.refused(NEEDS, option, profile)
            self.run_tool("pgokit", "show", option, profile, status=1)
            self.assertIn(NEEDS, self.stderr)

    def test_a_search_by_build_id(self):
        program = self.folder / "app"
        flags = ["-g", "-Wl,--build-id", "-fprofile-generate"]
        flags += ["-mllvm", "-profile-correlate=debug-info"]
        self.run_tool("clang-22", *flags, INPUTS / "correlated.c", "-o", program)
        self.run_tool(program)
        (raw,) = self.folder.glob("default_*.proflite")
        search = ["--correlate=debug-info", "--debug-file-directory=.", raw]
        self.refused("it is in no debug file directory", *search)

        notes = self.run_tool("readelf", "--notes", program)
        folder, name = re.search(r"Build ID: (..)(\w+)", notes).groups()
        self.save(program.read_bytes(), f".build-id/{folder}/{name}.debug")
        self.refused(NEEDS, *search)


unittest.main()
