# RUN: %python %s
"""Which indexed version is written, and what `info` says about a file."""

import os
import unittest

from tool_test import INPUTS, ToolTest

FIXTURES = INPUTS / "instr"


class Versions(ToolTest):
    def version(self, *arguments, **options):
        return self.merge(*arguments, cwd=FIXTURES, **options).read_bytes()[8]

    def test_the_default_suits_the_oldest_toolchain(self):
        for inputs, version in [
            (["clang9-ir.profraw"], 5),
            (["clang13-ir-i386.profraw"], 7),
            (["clang18-mcdc.profraw"], 11),
            (["clang19-fe.profraw"], 12),
            (["clang22-fe.profraw"], 13),
            (["clang22-ir.profraw"], 12),
            (["clang23-ir.profraw"], 14),
            (["clang23-ir.profraw", "clang14-ir.profraw"], 7),
            (["clang22-ir.profraw", "llvm11-ir.profdata"], 6),
            (["clang22-ir.profraw.txt"], 7),
            (["clang22-mcdc.profraw.txt"], 13),
        ]:
            with self.subTest(inputs=inputs):
                self.assertEqual(self.version(*inputs), version)

    def test_choosing_a_release(self):
        versions = [6, 7, 7, 7, 8, 9, 10, 11, 12, 12, 12, 13, 14]
        raw = "clang14-ir.profraw"
        for release, version in enumerate(versions, 11):
            self.assertEqual(self.version(f"--for-llvm={release}", raw), version)
        environment = os.environ | {"PGOKIT_FOR_LLVM": "16.0.6"}
        self.assertEqual(self.version(raw, env=environment), 9)
        self.assertEqual(self.version("--for-llvm=18", raw, env=environment), 11)
        self.assertEqual(self.version("--write-prev-version", raw), 11)
        self.refused("from 11 to 23, found '10'", "--for-llvm=10", FIXTURES / raw)

    def test_what_a_release_cannot_hold_is_reported(self):
        for release, raw, message in [
            (17, "clang22-mcdc.profraw", "MC/DC bitmaps"),
            (18, "clang22-vtable.profraw", "vtable profiles"),
            (16, "clang22-temporal.profraw", "temporal traces"),
            (15, "clang22-ir.profraw", "binary IDs"),
            (19, "clang22-loop-entries.profraw", "loop entries"),
            (19, "clang22-fe.profraw", "front-end hashes"),
        ]:
            self.version(f"--for-llvm={release}", raw)
            self.assertIn(message, self.stderr)

    def test_front_end_hashes_are_not_relabelled(self):
        self.assertEqual(self.version("--for-llvm=22", "clang19-fe.profraw"), 12)
        self.assertIn("would not match these front-end hashes", self.stderr)

    def test_a_stage_that_could_not_tell_the_release_leaves_it_open(self):
        short = self.merge("--for-llvm=19", self.save(":fe\nshort\n24\n1\n1\n"))
        self.assertEqual(self.version(short), 12)
        self.assertEqual(self.version(short, "clang19-fe.profraw"), 12)
        self.assertEqual(self.version(short, "clang22-fe.profraw"), 13)

    def test_info(self):
        for file, phrases in [
            (
                "clang14-ir.profraw",
                ["raw", "version 8", "LLVM 14 to 17", "-fprofile-use"],
            ),
            (
                "clang22-fe.profraw",
                ["front-end", "LLVM 22 or later", "-fprofile-instr-use"],
            ),
            ("clang22-ir-i386-byteswapped.profraw", ["32-bit", "big-endian"]),
            ("llvm19-vtable.profdata", ["indexed", "LLVM 19 to 21", "2 vtable sites"]),
        ]:
            found = self.run_tool("pgokit", "info", FIXTURES / file)
            for phrase in phrases:
                self.assertIn(phrase, found)

    def test_info_names_a_maker_only_of_raw_files(self):
        raw = FIXTURES / "clang22-ir.profraw"
        self.assertIn("Made by:  LLVM 19 to 22", self.run_tool("pgokit", "info", raw))
        samples = self.save("main:3:1\n 1: 3\n")
        for merged in self.merge(raw), self.merge("--text", raw), self.merge(samples):
            found = self.run_tool("pgokit", "info", merged)
            self.assertNotIn("Made by", found)
            self.assertIn("Format:   that of ", found)

    def test_info_goes_on_after_a_bad_file(self):
        files = ["missing", FIXTURES / "clang14-ir.profraw"]
        self.assertIn("version 8", self.run_tool("pgokit", "info", *files, status=1))
        self.assertIn("missing", self.stderr)


if __name__ == "__main__":
    unittest.main()
