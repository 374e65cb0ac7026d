# RUN: %python %s
"""`overlap` of instrumentation profiles."""

import random
import unittest

from counter_text import CS, record
from tool_test import PEER, ToolTest, needs_peer


def generate(rng, level):
    def site(values):
        return {v: rng.randrange(1, 99) for v in rng.sample(values, rng.randrange(4))}

    records = []
    for number in rng.sample(range(14), 11):
        size = 1 + number % 5 + (rng.random() < 0.1)
        counters = [rng.choice([0, 0, 3, rng.randrange(10**6)]) for _ in range(size)]
        sites = {}
        if number % 3 == 0:
            sites[0] = [site(["f1", "f2", "f3"]) for _ in range(2)]
        if number % 4 == 0 and rng.random() < 0.9:
            sites[1] = [site([1, 8, 64, 513])]
        if number == 6:
            sites[2] = [site(["_ZTVa", "_ZTVb", "_ZTVc"])]
        records.append(record(f"f{number}", counters, 1 + (rng.random() < 0.1), sites))
    return level + "".join(records)


class Overlap(ToolTest):
    def overlap(self, base, test, *options):
        return self.run_tool(
            "pgokit", "overlap", *options, self.save(base), self.save(test)
        )

    @needs_peer
    def test_agrees_with_the_peer(self):
        for seed in range(8):
            rng, level = random.Random(seed), [":ir\n", ":fe\n"][seed % 2]
            base, test = (self.save(generate(rng, level)) for _ in "12")
            if seed % 3 == 0:
                text, test = test, self.path()
                self.run_tool(PEER, "merge", "--keep-vtable-symbols", "-o", test, text)
            for options in ([], ["--value-cutoff=1000"], ["--instr", "--function=f1"]):
                with self.subTest(seed=seed, options=options):
                    self.agrees("overlap", *options, base, test)

    def test_shares(self):
        report = self.overlap(
            record("f", [30, 10]) + record("g", [60]),
            record("f", [1, 4]) + record("g", [2], flow_hash=2) + record("h", [3]),
            "--function=f",
        )
        for line in [
            "Function: f (Hash=1)\n  # of edge counters overlap: 2\n"
            "  Edge profile overlap: 45.000%",
            "# of functions only in test_profile: 1\n  Edge profile overlap: 20.000%",
            "Mismatched count percentage (Edge): 20.000%",
            "Percentage of Edge profile only in test_profile: 30.000%",
        ]:
            self.assertIn(line, report)

    def test_a_profile_overlaps_itself_exactly(self):
        sites = {1: [{8: 5, 16: 2}]}
        plain = record("f", [5, 6], sites=sites)
        mixed = ":csir\n" + plain + record("f", [70, 1], CS + 1)
        for source, options, total in [
            (mixed, [], 11),
            (mixed, ["--cs"], 71),
            (":ir\n" + plain * 2, [], 22),
            (":ir\n" + plain + record("marked", [2**64 - 1, 9]), [], 11),
        ]:
            report = self.overlap(source, source, *options)
            self.assertIn(
                f"overlap: 100.000%\n  Edge profile base count sum: {total}\n", report
            )
            self.assertEqual("MemOP profile overlap: 100.000%" in report, not options)

    def test_nothing_to_compare(self):
        idle, busy = self.save(record("f", [0])), self.save(record("f", [1]))
        for pair in ([idle, busy], [busy, idle]):
            self.assertEqual(
                self.run_tool("pgokit", "overlap", *pair),
                f"Sum of edge counts for profile {idle} is 0.\n",
            )

    def test_output_file(self):
        path, output = self.save(record("f", [1])), self.path()
        self.assertEqual(
            self.run_tool("pgokit", "overlap", "-o", output, path, path), ""
        )
        self.assertEqual(
            output.read_text(), self.run_tool("pgokit", "overlap", path, path)
        )

    def test_errors(self):
        counters, samples = self.save(record("f", [1])), self.save("f:1:1\n 1: 1\n")
        self.fails("two profiles", "overlap", counters)
        self.fails("missing.profdata", "overlap", counters, "missing.profdata")
        self.fails(f"{samples} is a sample profile", "overlap", counters, samples)
        self.fails("but --sample was given", "overlap", "--sample", counters, counters)


unittest.main()
