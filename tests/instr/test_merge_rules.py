# RUN: %python %s
"""What a merge decides: identity, shapes, saturation, value sites, kinds and traces."""

import itertools
import unittest

from counters import (
    CALLS,
    EXTERNAL,
    MAX_COUNT,
    SIZES,
    from_text,
    single,
    to_text,
    total,
)
from raw_writer import IR, RawWriter
from tool_test import INPUTS, ToolTest

HOT, WARM = 2**64 - 1, 2**64 - 2
FIXTURES = INPUTS / "instr"


class MergeRules(ToolTest):
    def merged(self, *profiles, options=()):
        files = [self.save(to_text(profile)) for profile in profiles]
        return from_text(self.text(*options, *files))

    def merged_raw(self, *dumps):
        return from_text(self.text("-j1", *map(self.save, dumps)))

    def test_binaries_that_share_a_build_id_and_all_sizes(self):
        first = single(1, 2, name="f") | single(3, name="g")
        others = [
            single(10, 20, name="h") | single(30, name="g"),
            single(10, 20, name="f", function_hash=2) | single(30, name="g"),
            single(30, name="g") | single(10, 20, name="f"),
        ]
        writer = RawWriter(compress=False)
        for other in others:
            runs = [first, other, first, other]
            self.assertEqual(self.merged_raw(*map(writer.dump, runs)), total(runs))

    def test_functions_that_move_apart_between_runs(self):
        run = single(1, sites={CALLS: [{"g": 5, "h": 1}]})
        run |= single(1, name="g") | single(1, name="h")
        places = [{"g": 4096, "h": 8192}, {"g": 8192, "h": 4096}, {"g": 64, "h": 8192}]
        dumps = [RawWriter().dump(run, addresses=place) for place in places]
        self.assertEqual(self.merged_raw(*dumps), total([run] * 3))

    def test_targets_outside_the_program_stay_apart(self):
        dump = RawWriter().dump(single(1, sites={CALLS: [{"puts": 5, "exit": 2}]}))
        text = self.text(self.save(dump), self.save(dump))
        self.assertIn(f"2\n{EXTERNAL}:10\n{EXTERNAL}:4\n", text)

    def test_the_shape_with_the_larger_total_wins(self):
        for runs in itertools.permutations(
            [single(4, 4), single(3, 3), single(9, 1, 1)]
        ):
            self.assertEqual(self.merged(*runs), single(7, 7))
            self.assertRegex(self.stderr, r"warning: f: .*\(counter mismatch\)")

    def test_counts_saturate(self):
        run = single(2**63, 1, 2, 3, 2**63 + 5)
        expected = single(MAX_COUNT, 3, 6, 9, MAX_COUNT)
        self.assertEqual(self.merged(run, run, run), expected)
        self.assertIn("warning: f: counter overflow", self.stderr)

    def test_raw_counts_saturate(self):
        dump = RawWriter().dump(single(2**56, 1, 2, 3, 2**56 - 5))
        expected = single(MAX_COUNT, 300, 600, 900, MAX_COUNT)
        self.assertEqual(self.merged_raw(*[dump] * 300), expected)
        self.assertIn("warning: f: counter overflow", self.stderr)
        weighted = f"--weighted-input=300,{self.save(dump)}"
        self.assertEqual(from_text(self.text(weighted)), expected)

    def test_the_summary_saturates(self):
        indexed = self.merge(self.save(to_text(single(2**63, 2**63, 5))))
        self.assertRegex(self.stderr, "warning: f: .*overflow")
        self.assertIn(
            f"Total count: {2**64 - 1}\n", self.show("--detailed-summary", indexed)
        )

    def test_pseudo_counts(self):
        self.assertEqual(self.merged(single(WARM, 0), single(HOT, 0)), single(HOT, 0))
        self.assertEqual(self.merged(single(HOT, 0), single(3, 1)), single(3, 1))
        self.assertIn("pseudo count", self.stderr)

    def test_value_sites_are_trimmed_once(self):
        # Trimming after each input would lose the value that is largest in the end.
        runs = [
            single(1, sites={SIZES: [{start + i: 2 for i in range(254)} | {0: 1}]})
            for start in (1000, 2000, 3000)
        ]
        (site,) = self.merged(*runs)["f", 1].sites[SIZES]
        self.assertEqual((len(site), site[0]), (255, 3))

    def test_sparse_keeps_a_name_with_any_count(self):
        kept = single(0) | single(4, function_hash=2)
        found = self.merged(kept | single(0, 0, name="idle"), options=["-sparse=true"])
        self.assertEqual(found, kept)

    def test_filters(self):
        run = single(1, name="foo") | single(2, name="food") | single(3, name="bar")
        options = ["--function=^foo", "--no-function=d$"]
        self.assertEqual(self.merged(run, options=options), single(1, name="foo"))

    def test_remapping(self):
        run = single(1, name="old") | single(2, name="new")
        run |= single(1, sites={CALLS: [{"old": 4}]})
        option = ["-r", self.save("\ufeff# why\r\nold new\r\n")]
        expected = single(3, name="new") | single(1, sites={CALLS: [{"new": 4}]})
        self.assertEqual(self.merged(run, options=option), expected)

    def test_mixed_kinds(self):
        counts = FIXTURES / "clang22-ir.profraw"
        for other in ["clang22-fe.profraw", "clang22-bytecov-block.profraw"]:
            self.refused("different kinds", counts, FIXTURES / other)
            self.assertIn(other, self.stderr)
            self.assertIn(counts.name, self.stderr)
            self.assertIn(
                ":ir", self.text("--allow-mixed-kinds", counts, FIXTURES / other)
            )

    def test_context_sensitive_records_join_plain_ones(self):
        text = self.text(
            FIXTURES / "clang22-ir.profraw", FIXTURES / "clang22-cs.profraw"
        )
        self.assertIn(":csir\n", text)
        self.assertEqual({key[1] >> 60 for key in from_text(text)}, {0, 1})

    def test_temporal_traces(self):
        def run(first, second):
            profile = single(first, 1, name="f") | single(second, 1, name="g")
            return self.save(RawWriter(flags=IR | 1 << 63).dump(profile))

        files = [run(1, 2), run(2, 1)] * 10
        text = self.text(*files[:2])
        self.assertIn("# Weight:\n1\nf,g,\n# Weight:\n1\ng,f,\n", text)
        self.assertIn("# Num Counters:\n1\n# Counter Values:\n2\n", text)
        limits = ["--temporal-profile-trace-reservoir-size=3"]
        limits += ["--temporal-profile-max-trace-length=1"]
        sample = self.text("-j1", *limits, *files)
        self.assertRegex(
            sample, r"Traces:\n3\n.*Size:\n20\n(# Weight:\n1\n[fg],\n){3}\n"
        )
        self.assertEqual(self.text("-j7", *limits, *files), sample)

    def test_vtable_names_are_kept_on_request(self):
        raw = FIXTURES / "clang22-vtable.profraw"
        self.assertNotIn("_ZTV6Square", self.text(raw))
        self.assertIn("--keep-vtable-symbols", self.stderr)
        for compress in ("true", "false"):
            keep = "--keep-vtable-symbols"
            indexed = self.merge(keep, f"--enable-name-compression={compress}", raw)
            self.assertIn("_ZTV6Square:501\n", self.text(keep, indexed))
            self.assertEqual(
                b"_ZTV6Square" in indexed.read_bytes(), compress == "false"
            )


if __name__ == "__main__":
    unittest.main()
