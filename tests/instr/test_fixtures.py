# RUN: %python %s
"""Real profiles of one program, made by clang 9 to 23."""

import unittest

from counters import from_text
from real_files import SHOW_OPTIONS, RealFiles
from tool_test import INPUTS, ToolTest

FIXTURES = INPUTS / "instr"


class Fixtures(RealFiles, ToolTest):
    def profiles(self):
        for profile in sorted(FIXTURES.glob("*.prof*[wa]")):
            yield profile, profile.with_name(f"{profile.name}.txt")

    def show_options(self):
        return SHOW_OPTIONS

    def test_release_23_counts_what_22_counts(self):
        def records(name):
            profile = from_text(self.text("--keep-vtable-symbols", FIXTURES / name))
            return {key[0]: record for key, record in profile.items()}

        for newer, older in [
            ("clang23-ir.profraw", "clang22-ir.profraw"),
            ("clang23-vtable.profraw", "clang22-vtable.profraw"),
            ("clang23-mcdc.profraw", "clang22-mcdc.profraw"),
            ("llvm23-mcdc.profdata", "clang23-mcdc.profraw"),
        ]:
            with self.subTest(newer=newer):
                self.assertEqual(records(newer), records(older))

    def test_version_14_is_written_as_llvm_23_writes_it(self):
        for profile in FIXTURES.glob("llvm23-*.profdata"):
            self.assertEqual(self.merge(profile).read_bytes(), profile.read_bytes())


if __name__ == "__main__":
    unittest.main()
