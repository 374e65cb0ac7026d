"""Which version is written, what it cannot hold, and counters beside it."""

# RUN: %python %s

import re
import unittest

from heap_profiles import items
from tool_test import INPUTS, PEER, ToolTest, needs_peer

SMALL = INPUTS / "memprof" / "small.yaml"
HEAP_ONLY = INPUTS / "memprof" / "llvm20-old-callsites.yaml"
COUNTERS = ":ir\nmain\n7\n2\n30\n40\n"


class Writing(ToolTest):
    def version(self, path):
        return int(
            re.search(r"MemProf version (\d)", self.run_tool("pgokit", "info", path))[1]
        )

    def records(self, path, tool="pgokit"):
        return items(self.show("--memory", path, tool=tool))

    def test_options_for_other_kinds_are_reported(self):
        self.merge("--sparse", SMALL)
        self.assertIn("--sparse has no effect on MemProf data", self.stderr)
        self.merge("--sparse", SMALL, self.save(COUNTERS))
        self.assertNotIn("--sparse", self.stderr)
        self.show("--profile-isfs", SMALL)
        self.assertIn("--profile-isfs has no effect on MemProf data", self.stderr)

    def test_overlap_compares_only_counters(self):
        counters = self.save(COUNTERS)
        for path in (SMALL, self.merge(SMALL)):
            self.fails(f"{path} has only MemProf data", "overlap", counters, path)
        both = self.merge(SMALL, counters)
        self.fails("--memory: overlap compares only", "overlap", "--memory", both, both)
        report = self.run_tool("pgokit", "overlap", counters, both)
        self.assertIn("Edge profile overlap: 100.000%", report)
        self.assertIn(f"{both}: its MemProf data is not compared", self.stderr)

    def test_the_version_holds_the_data(self):
        callees, _, accesses = SMALL.read_text("utf-8").partition("DataAccessProfiles:")
        cases = [
            (HEAP_ONLY, 3),
            (self.save(callees), 4),
            (self.save("DataAccessProfiles:" + accesses), 4),
            (self.save("DataAccessProfiles:\n  KnownColdStrHashes: [ 1 ]\n"), 4),
        ]
        for source, version in cases:
            output = self.merge(source)
            self.assertEqual(self.stderr, "")
            self.assertEqual(self.version(output), version)
            self.assertEqual(self.records(output), self.records(source))

    def test_a_choice_that_loses_data_is_warned_of(self):
        for option, version in (
            ("--memprof-version=2", 2),
            ("--memprof-version=3", 3),
            ("--for-llvm=19", 3),
            ("--for-llvm=20", 3),
        ):
            self.merge(HEAP_ONLY, option)
            self.assertEqual(self.stderr, "")
            output = self.merge(SMALL, option)
            self.assertRegex(
                self.stderr, "data access profiles.*left out.*\n.*callee GUIDs"
            )
            self.assertEqual(self.version(output), version)
            self.assertIn("TotalSize:       4096", self.show(output))

    def test_targets_that_read_no_version_we_write(self):
        counters = self.save(COUNTERS)
        for option in ("--for-llvm=18", "--write-prev-version"):
            output = self.merge(counters, SMALL, option)
            self.assertIn("the MemProf data is left out", self.stderr)
            self.assertEqual(
                output.read_bytes(), self.merge(counters, option).read_bytes()
            )
        options = ["--for-llvm=19", "--memprof-version=4"]
        self.refused("LLVM 19 cannot read MemProf version 4", SMALL, *options)
        for version in (1, 5):
            self.refused("--memprof-version", SMALL, f"--memprof-version={version}")

    def test_an_indexed_input_keeps_both_parts(self):
        counters = self.save(COUNTERS)
        again = self.merge(self.merge(counters, SMALL))
        self.assertEqual(self.records(again), self.records(SMALL))
        self.assertIn(
            "Block counts: [30, 40]", self.show("--all-functions", "--counts", again)
        )
        self.assertEqual(self.text(again), self.text(counters))
        self.text(again)
        self.assertIn("text cannot hold MemProf data beside counters", self.stderr)

    def test_counters_for_an_older_compiler_are_warned_of(self):
        for release, source, needed in (
            (16, HEAP_ONLY, 19),
            (16, SMALL, 21),
            (19, SMALL, 21),
            (19, HEAP_ONLY, None),
            (22, SMALL, None),
        ):
            output = self.merge(
                self.merge(self.save(COUNTERS), f"--for-llvm={release}"), source
            )
            if needed:
                self.assertIn(f"the output needs LLVM {needed} or later", self.stderr)
            else:
                self.assertEqual(self.stderr, "")
            self.assertIn(
                f"LLVM {needed or release} or later: clang -fprofile-use",
                self.run_tool("pgokit", "info", output),
            )

    def test_options_with_text(self):
        self.assertNotIn("MaxLifetime:", self.text(SMALL))
        self.assertIn("MaxLifetime:     0", self.text(SMALL, "--memprof-full-schema"))
        self.text(SMALL, "--memprof-version=2")
        self.assertIn("--memprof-version has no effect on text", self.stderr)

    @needs_peer
    def test_llvm_reads_both_parts(self):
        counters = self.save(COUNTERS)
        for version in (2, 3, 4):
            both = self.merge(counters, HEAP_ONLY, f"--memprof-version={version}")
            self.assertEqual(self.records(both, PEER), self.records(HEAP_ONLY))
            self.assertEqual(self.text(both, tool=PEER), self.text(counters))

    @needs_peer
    def test_llvm_places_data_by_the_default_output(self):
        module = '@"größe.llvm.5" = global i8 1\n@idle_table = global i8 2\n'
        module += "@unknown = global i8 3\n"
        code = self.run_tool(
            "opt-22",
            f"-passes=memprof-use<profile-filename={self.merge(SMALL)}>",
            "-memprof-annotate-static-data-prefix",
            "-S",
            input=module,
        )
        prefixes = dict(re.findall(r'(!\d) = !{!"section_prefix", !"(\w+)"', code))
        marks = re.findall(r"global i8 \d(?:, !section_prefix (!\d))?", code)
        self.assertEqual(list(map(prefixes.get, marks)), ["hot", "unlikely", None])

    def test_versions_0_and_1_are_brought_up_to_date(self):
        for path in ("llvm16-memprof-v0.profdata", "llvm19-memprof-v1.profdata"):
            old = INPUTS / "memprof" / path
            new = self.merge(old)
            self.assertEqual(self.version(new), 3)
            self.assertEqual(self.records(new), self.records(old))
            self.assertEqual(
                re.findall(r"TotalSize: +(\d+)", self.show(new)), ["320", "4096"]
            )

    def test_text_reads_back(self):
        expected = self.merge(SMALL)
        self.assertEqual(
            self.records(self.merge("--text", expected)), self.records(expected)
        )

    def test_kinds_are_named(self):
        samples = self.save("main:10:1\n 1: 10\n")
        self.refused(
            f"{samples} is a sample profile, and {SMALL} is a MemProf", SMALL, samples
        )
        self.refused(
            "a MemProf profile in YAML, but --sample was given", "--sample", SMALL
        )
        self.refused("a sample profile, but --memory was given", "--memory", samples)
        counters = self.merge(self.save(COUNTERS))
        self.refused(
            "without MemProf data, but --memory was given", "--memory", counters
        )


unittest.main()
