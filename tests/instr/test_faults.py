# RUN: %python %s
"""Damaged inputs and failing outputs."""

import os
import random
import re
import resource
import subprocess
import unittest

from counters import CALLS, from_text, single, to_text, total
from raw_writer import RawWriter
from tool_test import INPUTS, ToolTest

RUN = single(5, 6, 7, 8, sites={CALLS: [{"g": 4}]}) | single(1, 2, name="g")
COUNTERS_ONLY = single(5, 6, 7, 8, sites={CALLS: [{}]}) | single(1, 2, name="g")
WRITER = RawWriter()


class Inputs(ToolTest):
    def setUp(self):
        super().setUp()
        self.whole = self.save(WRITER.dump(RUN))

    def cut_in(self, section):
        return self.save(WRITER.cut_in(section, RUN), f"cut-in-{section}")

    def test_truncation_names_file_section_and_sizes(self):
        for section, pattern in [
            ("header", "header"),
            ("records", "records.*expected 128 bytes, found 64"),
            ("counters", "counters.*expected 48 bytes, found 24"),
            ("names", r"names.*expected \d+ bytes, found \d+"),
            ("values", r"value data.*expected 40 bytes, found 20"),
        ]:
            self.refused(f"cut-in-{section}: ", self.whole, self.cut_in(section))
            self.assertRegex(self.stderr, pattern)

    def test_a_skipped_file_adds_nothing(self):
        bad = [
            self.cut_in("values"),
            self.save(WRITER.dump(RUN) + WRITER.cut_in("counters", RUN)),
            self.save(to_text(RUN) + "h\n1\n2\n3\n"),
            self.save(self.merge(self.whole).read_bytes()[:-40]),
        ]
        for mode in ("all", "warn"):
            found = self.text(f"--failure-mode={mode}", *bad, self.whole)
            self.assertEqual(from_text(found), RUN)
            summary = self.stderr[self.stderr.index("skipped 4 of 5") :]
            for path in bad:
                self.assertIn(str(path), summary)
        self.refused("cut-in-values", "--failure-mode=all", *bad)
        self.assertEqual(from_text(self.text("--failure-mode=warn", *bad)), {})

    def test_a_log_that_passes_for_samples_can_be_skipped(self):
        inputs = self.save("started 12:30:05\n", "log"), self.save(":ir\nf\n1\n1\n5\n")
        self.refused("log is a sample profile", *inputs)
        expected = self.text(inputs[1])
        self.assertEqual(self.text("--failure-mode=all", *inputs), expected)
        self.assertRegex(self.stderr, "(?s)log: this is a sample profile.*skipped 1 of")

    def test_salvage(self):
        found = self.text("--salvage", self.cut_in("values"))
        self.assertEqual(from_text(found), COUNTERS_ONLY)
        self.assertRegex(
            self.stderr, "kept the counters of 2 .*lost the value profiles of 1"
        )

        found = self.text("--salvage", "-j1", self.cut_in("names"), self.whole)
        self.assertEqual(from_text(found), total([COUNTERS_ONLY, RUN]))
        self.assertIn("names from other inputs", self.stderr)

        self.refused("needs an intact profile", "--salvage", self.cut_in("names"))
        self.refused("counters", "--salvage", self.cut_in("counters"), self.whole)

    def test_salvage_keeps_the_whole_dumps_of_a_file(self):
        file = self.save(WRITER.dump(RUN) + WRITER.cut_in("counters", RUN))
        self.assertEqual(from_text(self.text("--salvage", file)), RUN)
        self.assertIn("lost all of dump 2", self.stderr)

    def test_errors_mention_salvage_only_where_it_helps(self):
        whole = WRITER.dump(RUN)
        helped = 0
        for size in range(8, 2 * len(whole), 4):
            cut = self.save((whole * 2)[:size], "cut")
            plain, salvaging = (
                subprocess.run(
                    ["pgokit", "merge", "--text", *options, cut, self.whole],
                    capture_output=True,
                    text=True,
                )
                for options in ([], ["--salvage"])
            )
            if plain.returncode:
                helps = salvaging.returncode == 0
                self.assertEqual("--salvage" in plain.stderr, helps, plain.stderr)
                helped += helps
        self.assertGreater(helped, 50)

    def test_dumps_without_value_data(self):
        bare, whole = WRITER.dump_without_values(RUN), WRITER.dump(RUN)
        for contents, runs in [
            (bare, [COUNTERS_ONLY]),
            (bare + bytes(4096) + bare, [COUNTERS_ONLY] * 2),
            (bare + whole, [COUNTERS_ONLY, RUN]),
        ]:
            file = self.save(contents, "bare")
            self.assertEqual(from_text(self.text(file, file)), total(runs * 2))
            once = r"\Awarning: .*bare: no value data.*continuous.*killed.*\n\Z"
            self.assertRegex(self.stderr, once)
        self.assertIn("Total functions: 2\n", self.show(self.save(bare)))
        self.assertIn("no value data", self.stderr)
        for cut in whole + bare, bare + bytes(40):
            self.refused("value data", self.save(cut))

    def test_impossible_counts_are_damage(self):
        most = 2**56
        for writer in WRITER, RawWriter(8, ">", 4):
            for place, make in [
                ("counter 9 of g", lambda n: single(*[0] * 9, n, name="g")),
                ("counter 0 of g", lambda n: single(n, *[0] * 40, name="g")),
                (
                    "value site 1 of g",
                    lambda n: single(1, name="g", sites={CALLS: [{}, {"f": n}]}),
                ),
            ]:
                first = single(1, sites={CALLS: [{"g": 1}]})
                largest = first | make(most)
                good = self.save(writer.dump(largest))
                self.assertEqual(from_text(self.text(good)), largest)
                for count in most + 1, 2**63, 2**64 - 1:
                    bad = self.save(writer.dump(first | make(count)), "bad")
                    self.refused(f"{place} has {count}", "--salvage", good, bad)
                    self.assertIn("bad: excessively large", self.stderr)
                found = self.text("--failure-mode=all", "-j1", bad, good)
                self.assertEqual(from_text(found), largest)

    def test_an_impossible_count_can_be_inspected(self):
        bad = self.save(WRITER.dump(single(2**60, 7)))
        self.fails("counter 0 of f", "info", bad)
        self.fails("counter 0 of f", "overlap", self.whole, bad)
        self.assertIn(f"Maximum function count: {2**60}\n", self.show(bad))
        self.assertRegex(self.stderr, "warning: .*counter 0 of f")
        self.show(f"--html={self.path()}", bad)
        self.assertRegex(self.stderr, "warning: .*counter 0 of f")

    def test_an_impossible_count_between_two_words(self):
        # On Windows, counters need not start at a multiple of 8.
        parts = WRITER.sections(single(0, 0))
        record = bytearray(parts["records"])
        record[16] += 3
        record[48] = 1
        counters = bytes(3) + WRITER.pack("Q", 2**60) + bytes(5)
        parts |= {"records": bytes(record), "counters": counters}
        self.refused(f"of f has {2**60}", self.save(b"".join(parts.values())))

    def test_empty_inputs_are_reported(self):
        empty = self.save("", "empty.profraw")
        self.assertEqual(from_text(self.text(empty, self.whole)), RUN)
        self.assertIn("empty.profraw: the file is empty", self.stderr)
        self.assertIn("Total functions: 0\n", self.show(self.merge(empty)))
        self.run_tool("pgokit", "show", empty, status=1)

    def test_unknown_versions(self):
        for source, version, known in [
            (self.whole, 6, "1, 4, 5 and 7 to 11"),
            (self.whole, 12, "1, 4, 5 and 7 to 11"),
            (self.merge(self.whole), 15, "1 to 14"),
        ]:
            data = bytearray(source.read_bytes())
            data[8] = version
            self.refused(f"version {version}", self.save(data))
            self.assertIn(known, self.stderr)

    def test_no_damage_crashes(self):
        rng = random.Random(1)
        for source in sorted((INPUTS / "instr").glob("*.prof*[wa]")):
            for i in range(40):
                data = bytearray(source.read_bytes())
                at = rng.randrange(8, rng.choice([160, len(data)]))
                if i % 4:
                    data[at : at + 1] = [
                        rng.choice([0, 1, 127, 255, rng.randrange(256)])
                    ]
                else:
                    del data[at:]
                self.save(data, f"damaged/{source.name}.{i}")
        self.merge("--failure-mode=warn", "--salvage", "--allow-mixed-kinds", "damaged")
        skipped, count = map(
            int, re.search(r"skipped (\d+) of (\d+)", self.stderr).groups()
        )
        self.assertTrue(count / 4 < skipped < count)


class Output(ToolTest):
    def setUp(self):
        super().setUp()
        self.input = self.save(to_text(RUN))
        self.output = self.save("old", "out/total")

    def assert_untouched(self):
        self.assertEqual(os.listdir(self.output.parent), ["total"])
        self.assertEqual(self.output.read_text(), "old")

    def test_a_full_disk_leaves_the_old_output(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        command = ["pgokit", "merge", "-o", self.output, self.input]
        self.run_tool(*command, status=1, preexec_fn=limit)
        self.assertIn(f"Could not write {self.output}", self.stderr)
        self.assert_untouched()
        self.run_tool("pgokit", "merge", "-o", "/dev/full", self.input, status=1)
        self.assertIn("No space left", self.stderr)

    def test_a_kill_leaves_the_old_output(self):
        os.mkfifo(pipe := self.path())
        merge = subprocess.Popen(
            ["pgokit", "merge", "-o", self.output, self.input, pipe]
        )
        with open(pipe, "w"):  # Returns once the merge is under way.
            merge.kill()
            merge.wait()
        self.assert_untouched()

    def test_the_output_is_replaced_not_rewritten(self):
        self.output.chmod(0o640)
        (link := self.path()).symlink_to(self.output)
        with self.output.open() as reader:
            self.run_tool("pgokit", "merge", "-o", link, self.input)
            self.assertEqual(reader.read(), "old")
        self.assertTrue(link.is_symlink())
        self.assertEqual(self.output.stat().st_mode & 0o777, 0o640)
        self.assertEqual(from_text(self.text(self.output)), RUN)

    def test_the_output_may_be_an_input(self):
        self.output.write_text(to_text(RUN))
        self.run_tool("pgokit", "merge", "-o", self.output, self.output, self.input)
        self.assertEqual(self.stderr, "")
        self.run_tool("pgokit", "merge", "-o", "out/total", "./out", self.input)
        self.assertIn("the output is in an input directory", self.stderr)
        self.assertEqual(from_text(self.text(self.output)), total([RUN] * 3))


if __name__ == "__main__":
    unittest.main()
