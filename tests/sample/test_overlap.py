# RUN: %python %s
"""`overlap` of sample profiles."""

import random
import unittest

from profiles import FLAVOURS, SampleTest, generate
from tool_test import PEER, needs_peer

BASE = "f:100:1\n 1: 60\n 2: g:20\n  1: 20\nold:20:1\n 1: 20\n"
TEST = "f:50:1\n 1: 10\n 2: g:30\n  1: 30\nnew:10:1\n 1: 10\n"


def parts(report):
    """The peer lists functions of equal base weight in no fixed order."""
    program, _, table = report.partition("Function-level details:\n")
    rows = table.splitlines()
    return program, [row.split()[0] for row in rows], sorted(rows)


class Overlap(SampleTest):
    def overlap(self, *arguments, tool="pgokit"):
        return self.run_tool(tool, "overlap", *arguments)

    @needs_peer
    def test_agrees_with_the_peer(self):
        for seed in range(10):
            rng, flavour = random.Random(seed), FLAVOURS[seed % len(FLAVOURS)]
            shared = self.save(generate(rng, flavour))
            base, test = (
                self.merge(form, self.save(generate(rng, flavour)), shared)
                for form in ("--text", "--extbinary")
            )
            for options in [
                ["--value-cutoff=8"],
                ["--function=f", "--similarity-cutoff=700000"],
            ]:
                with self.subTest(seed=seed, options=options):
                    arguments = ["--sample", *options, base, test]
                    self.assertEqual(
                        parts(self.overlap(*arguments)),
                        parts(self.overlap(*arguments, tool=PEER)),
                    )

    def test_figures(self):
        report = self.overlap("--function=f", self.save(BASE), self.save(TEST))
        self.assertIn(
            "similarity: 40.000%\n  Whole program sample overlap: 25.000%", report
        )
        self.assertIn("  Function overlap: 33.333%", report)
        self.assertEqual(
            report.splitlines()[-1].split(),
            "80.00% 80.00% 50.00% 33.33% 0.00% 0.00% 80 40 f".split(),
        )

    def test_hashes_match_their_names(self):
        plain = self.save(BASE)
        hashed = self.merge("--use-md5", plain)
        for pair in ([plain, hashed], [hashed, hashed]):
            report = self.overlap("--function=old", *pair)
            self.assertIn("Whole program profile similarity: 100.000%", report)
            self.assertEqual(
                report.splitlines()[-1].split()[:3], ["20.00%"] * 2 + ["100.00%"]
            )

    def test_nothing_to_compare(self):
        idle = self.save("f:5:5\n 1: 0\n")
        self.assertEqual(
            self.overlap(self.save(BASE), idle),
            f"Sum of sample counts for profile {idle} is 0.\n",
        )

    def test_kinds_that_do_not_compare(self):
        for source, message in [
            ("[f]:1:1\n 1: 1\n", "cannot compare CS profile with non-CS profile"),
            ("f:1:1\n 1: 1\n !CFGChecksum: 1\n", "cannot compare probe-based profile"),
        ]:
            other = self.save(source)
            self.fails(message, "overlap", self.save(BASE), other)
            self.assertIn(f"{other} has", self.stderr)


unittest.main()
