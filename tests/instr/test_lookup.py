# RUN: %python %s
"""`show --function` decodes only the matches of a file, but all of standard input."""

import random
import unittest

from indexed_writer import indexed_file
from tool_test import INPUTS, ToolTest

DETAILS = "--counts", "--ic-targets", "--show-vtables", "--memop-sizes"
ENDING = "--detailed-summary", "--binary-ids", "--profile-version"


class Show(ToolTest):
    def same(self, path, *options):
        with open(path, "rb") as file:
            whole = self.run_tool("pgokit", "show", *options, "-", stdin=file)
        warnings = self.stderr
        self.assertEqual(self.show(*options, path), whole)
        self.assertEqual(self.stderr, warnings)
        return whole

    def test_each_version(self):
        rng = random.Random(1)
        for version in range(1, 15):
            functions = {
                f"f{i}": [rng.randrange(1000) for _ in range(rng.randint(1, 4))]
                for i in range(30)
            }
            buckets = rng.choice([1, 8, 64, 256])
            with self.subTest(version=version):
                path = self.save(indexed_file(functions, version, buckets))
                shown = self.same(path, "--function=f1", *DETAILS, *ENDING)
                self.assertIn("Functions shown: 11\nTotal functions: 30\n", shown)

    def test_fixtures(self):
        for path in sorted(INPUTS.glob("instr/*.profdata")):
            for options in [*DETAILS, *ENDING], ["--text"], ["--showcs"], ["--topn=2"]:
                with self.subTest(path=path.name, options=options):
                    self.same(path, "--function=a", *options)

    def test_only_matches_are_decoded(self):
        data = bytearray(indexed_file({"good": [3], "broken": [4]}, 12, 4))
        data[data.index(b"broken") + 14] = 99  # its number of counters
        path = self.save(data)
        self.assertIn("Total count: 7\n", self.show("--function=good", path))
        self.fails(f"{path}: truncated", "show", "--function=broken", path)


unittest.main()
