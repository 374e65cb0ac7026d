"""Real MemProf profiles from many releases."""

# REQUIRES: corpus, llvm-22
# RUN: %python %s

import csv
import os
import re
import unittest
from pathlib import Path

from heap_profiles import items
from tool_test import PEER, ToolTest

CORPUS = Path(os.environ["PGOKIT_CORPUS"])


def files(pattern):
    with open(CORPUS / "MANIFEST.tsv", encoding="utf-8") as manifest:
        rows = [
            row for row in csv.reader(manifest, delimiter="\t") if row[1] == "memprof"
        ]
    return [(CORPUS / row[0], row[3]) for row in rows if re.search(pattern, row[2])]


class Corpus(ToolTest):
    def records(self, path, tool="pgokit"):
        return items(self.show("--memory", path, tool=tool))

    def test_no_file_is_passed_over(self):
        self.assertGreaterEqual(len(files("")), 10)
        self.assertEqual(files(""), files("^(yaml|indexed|memprof-raw)"))

    def test_indexed(self):
        for path, reference in files("^indexed"):
            with self.subTest(path.name):
                current = path
                if reference == "22":
                    self.assertEqual(
                        self.show(path), self.show("--memory", path, tool=PEER)
                    )
                else:
                    self.assert_same_program(path)
                    current = self.merge(path)
                self.assertEqual(self.records(path), self.records(current, PEER))
                self.assertEqual(
                    self.records(self.merge(path), PEER), self.records(path)
                )

    def assert_same_program(self, path):
        """No LLVM prints versions 0 and 1, but 22's files profile the same program."""
        recent = CORPUS / "memprof/llvm22-memprof-v4-full-schema.profdata"
        timeless = (
            r"(?m)^ +(?:- GUID|- \{ Function|AllocCount|TotalSize|MinSize|MaxSize):.*"
        )
        self.assertCountEqual(
            re.findall(timeless, self.show(path)),
            re.findall(timeless, self.show("--memory", recent, tool=PEER)),
        )

    def test_yaml(self):
        for path, reference in files("^yaml"):
            with self.subTest(path.name):
                if reference == "22":
                    options = ["--memprof-version=4"]
                    options += ["--memprof-full-schema"] * ("full-schema" in path.name)
                    theirs = self.merge(path, *options, tool=PEER)
                else:
                    theirs = CORPUS / "memprof/llvm22-memprof-v3.profdata"
                self.assertEqual(
                    self.records(self.merge(path), PEER), self.records(theirs, PEER)
                )
                self.assertEqual(self.records(path), self.records(theirs, PEER))

    def test_raw_without_its_executable(self):
        for path, _ in files("^memprof-raw"):
            with self.subTest(path.name):
                version = path.read_bytes()[8]
                message = f"version {version} is not supported"
                self.refused(message if version < 3 else "--profiled-binary", path)
                self.assertIn(
                    f"version {version}", self.run_tool("pgokit", "info", path)
                )


unittest.main()
