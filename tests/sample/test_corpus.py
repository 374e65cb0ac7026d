# REQUIRES: corpus, llvm-22
# RUN: %python %s
"""Real sample profiles from many releases."""

import csv
import os
import unittest
from pathlib import Path

from profiles import SampleTest
from tool_test import PEER

CORPUS = Path(os.environ["PGOKIT_CORPUS"])


class Corpus(SampleTest):
    def test_every_file(self):
        with open(CORPUS / "MANIFEST.tsv", encoding="utf-8") as manifest:
            rows = [r for r in csv.reader(manifest, delimiter="\t") if r[1] == "sample"]
        self.assertGreater(len(rows), 30)
        for name, _, form, reference, *_ in rows:
            with self.subTest(name=name):
                path = CORPUS / name
                text = self.text(path)
                self.assertEqual(self.text(self.merge(path)), text)
                self.assertIn(form.split("-")[0], self.run_tool("pgokit", "info", path))
                if form == "text":
                    self.assertEqual(text, self.text(path, tool=PEER))
                elif reference == "22":
                    self.assertEqual(
                        text, (CORPUS / f"expected/{name}.txt").read_text()
                    )
                else:  # Older releases order and spell the same data differently.
                    self.assertEqual(text, self.text(CORPUS / f"expected/{name}.txt"))
                # The peer's total wraps around, and ours saturates.
                if reference == "22" and str(2**64 - 1) not in text:
                    arguments = ["--detailed-summary", path]
                    self.assertEqual(
                        self.show(*arguments), self.show(*arguments, tool=PEER)
                    )

    def test_bytes_for_llvm_11(self):
        path = CORPUS / "sample-binary/llvm11-ext-md5.afdo"
        ours = self.merge("--for-llvm=11", path)
        sections = "--show-sec-info-only"
        self.assertEqual(self.show(sections, ours), self.show(sections, path))


unittest.main()
