"""The benchmarks' own inputs are valid, and their checks notice wrong results."""

# RUN: env PYTHONPATH=%root/bench:%root/tests/support %python %s

import shutil
import unittest
from pathlib import Path
from unittest import mock

import agreement
import browser
import many_programs
import unusual_runs
from tool_test import PEER, ToolTest, needs_peer

BENCH = Path(browser.__file__).parent


def profile(count=5, values=("8:3", "16:3")):
    lines = [":ir", "f", "1", "1", count, "1", "1", "1", len(values), *values]
    return "".join(f"{line}\n" for line in lines)


@needs_peer
class Inputs(ToolTest):
    @unittest.skipUnless(shutil.which("clang-22"), "clang-22 is not installed")
    def test_a_small_browser_has_resolved_targets_and_fits_its_source(self):
        runs = self.folder / "runs"
        runs.mkdir()
        browser.write_runs(runs, self.folder, runs=2, functions=1500)
        merged = self.merge(runs, tool=PEER)
        listing = self.show("--all-functions", "--ic-targets", merged, tool=PEER)
        self.assertIn("Total functions: 1500\n", listing)
        self.assertRegex(listing, r"\[ +0, _Z\w+, +[1-9]")
        self.assertNotRegex(listing, r"\[ +\d+, , ")
        words = ["-O2", "-Werror", "-S", "-emit-llvm", "-o", "-", browser.SOURCE]
        code = self.run_tool("clang-22", f"-fprofile-use={merged}", *words)
        self.assertIn("branch_weights", code)

    def test_a_small_sampled_browser(self):
        text = self.save("".join(browser.sampled_functions(200)))
        listing = self.show("--sample", text, tool=PEER)
        self.assertEqual(listing.count("Function: "), 200)

    def test_appended_dumps(self):
        dumps = self.save(b"".join(unusual_runs.appended_dumps(5)))
        self.assertIn("Total functions: 20\n", self.agrees("show", dumps))

    def test_traced_runs(self):
        merged = self.merge(*map(self.save, unusual_runs.traced_runs(3, 2000)))
        self.assertRegex(self.agrees("order", merged), r"# Ordered \d{3,} functions")


@needs_peer
class Checks(ToolTest):
    def compare(self, ours, theirs):
        files = (self.merge(self.save(text), tool=PEER) for text in (ours, theirs))
        return agreement.compare_profiles(*files, "--instr")

    def test_the_order_of_equal_counts_is_no_difference(self):
        self.assertEqual(self.compare(profile(), profile()), agreement.SAME_BYTES)
        swapped = self.compare(profile(), profile(values=("16:3", "8:3")))
        self.assertEqual(swapped, ("same text", None))

    def test_other_counts_values_and_functions_are(self):
        more = profile() + "\ng\n1\n1\n0\n"
        for other in (profile(count=6), profile(values=("8:3", "16:2")), more):
            self.assertTrue(self.compare(profile(), other).difference)
            self.assertTrue(self.compare(other, profile()).difference)

    def test_an_output_that_stops_early_differs(self):
        lines = agreement.compare_lines(self.save("a\n"), self.save("a\nb\n"))
        self.assertIn("(end)", lines.difference)

    @unittest.skipUnless(shutil.which("cc"), "cc is not installed")
    def test_each_benchmark_passes_pgokit_and_fails_a_wrong_tool(self):
        for index, dump in enumerate(unusual_runs.appended_dumps(3)):
            self.save(dump, f"small/{index}.profraw")
        # Its counts depend on its process ID, so no two of its outputs agree.
        wrong = self.save(
            '#!/bin/sh\nif [ "$1" = show ]; then exec pgokit "$@" --all-functions; fi\n'
            f'exec pgokit "$@" --weighted-input=$$,{self.folder}/small/0.profraw\n'
        )
        wrong.chmod(0o755)
        rows = {"merge": "small", "threads": "small", "commands": "show:small"}
        for name, row in rows.items():
            command = [BENCH / name, row, "--repeats=1", "--workloads=.", "--pgokit"]
            table = self.run_tool(*command, shutil.which("pgokit"))
            self.assertNotIn("differ", table)
            self.assertIn("**differ**", self.run_tool(*command, wrong, status=1))

    @unittest.skipUnless(shutil.which("llvm-cov-22"), "llvm-cov-22 is not installed")
    @mock.patch.multiple(many_programs, SHARED_FUNCTIONS=4, OWN_FUNCTIONS=3)
    def test_the_coverage_benchmark_passes_pgokit_and_fails_a_wrong_tool(self):
        folders = [Path(self.folder, name) for name in ("many-programs", "sources")]
        for folder in folders:
            folder.mkdir()
        many_programs.build_and_run(2, *folders)
        wrong = self.save('#!/bin/sh\nexec pgokit "$@" --skip-branches\n')
        wrong.chmod(0o755)
        command = [BENCH / "cov", "lcov:many-programs", "--repeats=1", "--workloads=."]
        table = self.run_tool(*command, "--pgokit", shutil.which("pgokit"))
        self.assertIn("same bytes", table)
        table = self.run_tool(*command, "--pgokit", wrong, status=1)
        self.assertIn("**differ**", table)


if __name__ == "__main__":
    unittest.main()
