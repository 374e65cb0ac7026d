# RUN: %python %s %build/tests/judged-report
"""`show --html` as a command, and the data in the page that it writes."""

import json
import os
import sys
import unittest
from pathlib import Path

from reports import COUNTERS, HOSTILE, SAMPLES, ReportTest, data_of, guid, record
from tool_test import INPUTS


def totals(data):
    return {data["names"][row[0]][0]: int(row[3]) for row in data["functions"]}


class Writer(ReportTest):
    def test_every_format_gives_the_same_counts(self):
        expected = {"main": 300, "_ZN4shop3payEi": 675, "lib/tax.c;rate": 25}
        for profile in (COUNTERS, self.merge(self.save(COUNTERS))):
            data = data_of(self.page(profile))
            self.assertEqual(totals(data), {**expected, "unused": 0})
        binary = self.merge("--sample", "--extbinary", self.save(SAMPLES))
        for profile in (SAMPLES, binary):
            data = data_of(self.page(profile))
            self.assertEqual(totals(data), {"main": 1000, "other": 250})

    def test_raw_files_add_up_to_what_show_says(self):
        for name in ("clang22-ir", "clang22-fe", "clang22-vtable", "clang9-ir"):
            path = INPUTS / "instr" / f"{name}.profraw"
            total = sum(totals(data_of(self.page(path))).values())
            listing = self.show("--detailed-summary", path)
            self.assertIn(f"Total count: {total}\n", listing)

    def test_contexts_become_a_tree(self):
        data = data_of(self.page("[a:3 @ b:2.1 @ c]:50:1\n 1: 50\n[a]:7:1\n 1: 7\n"))
        self.assertEqual(
            [[data["names"][name][0], *rest] for name, *rest in data["frames"]],
            [["a", 0, 0, 0, 57, 7], ["b", 1, 3, 0, 50, 0], ["c", 2, 2, 1, 50, 50]],
        )

    def test_a_function_is_hot_by_the_sum_of_its_contexts(self):
        contexts = "".join(f"[a:{n} @ b]:999:1\n 1: 999\n" for n in range(1, 9))
        data = data_of(self.page(contexts + "[a]:8:1\n 1: 8\n"))
        found = {
            data["names"][row[0]][0]: (row[4], row[8]) for row in data["functions"]
        }
        self.assertEqual(found, {"b": (7992, True), "a": (8, False)})

    def test_inlined_copies_count_for_their_function(self):
        data = data_of(self.page("f:999:1\n 1: g:999\n  1: 999\ng:1:1\n 1: 1\n"))
        (g,) = (row for row in data["functions"] if data["names"][row[0]] == ["g"])
        self.assertEqual((g[3], g[8], g[9]), (1, True, 999))
        self.assertEqual(data_of(self.page("[a:1 @ b]:9:1\n 1: 9\n"))["inlined"], [])

    def test_long_names_are_bounded_by_their_bytes(self):
        names = [f"{n:04}" * 1000 for n in range(7000)]
        page = self.page(
            ":ir\n" + "".join(record(f"f{s}", n) for n, s in enumerate(names))
        )
        data = data_of(page)
        kept = sorted(totals(data).values())
        left_out = 7000 - len(kept)
        self.assertEqual(kept, list(range(left_out, 7000)))
        self.assertEqual(data["omitted"][0][:2], [left_out, sum(range(left_out))])
        self.assertIn(f"leaves out {left_out} of the functions", self.stderr)
        self.assertTrue(23 << 20 < page.stat().st_size < 25 << 20)

    def test_a_trimmed_tree_keeps_the_callers_of_what_it_keeps(self):
        wide = "".join(
            f" {n % 60000}.{n // 60000}: g:5\n  1: 5\n" for n in range(199999)
        )
        odd = "cold:1:0\n 1: larger:9\n  1: 9\n"
        data = data_of(self.page(f"{odd}f:999995:0\n{wide}"))
        names = {data["names"][row[0]][0] for row in data["frames"]}
        self.assertEqual((names, data["omitted"][4][0]), ({"f", "g"}, 3))

    def test_counters_name_the_functions_of_a_heap_profile(self):
        heap = INPUTS / "memprof" / "small.yaml"
        data = data_of(self.page(self.merge(heap, self.save(COUNTERS))))
        self.assertEqual(
            {data["names"][row[0]][0] for row in data["stacks"]},
            {"main", f"{guid('make_table'):#018x}"},
        )

    def test_text_adds_no_markup(self):
        plain, hostile = self.judged_page(b"x"), self.judged_page(HOSTILE + b"\0\xe2")
        self.assertEqual(*(page.read_bytes().count(b"<") for page in (plain, hostile)))
        expected = HOSTILE.replace(b"\xff", rb"\xFF").decode() + "\0\\xE2"
        self.assertEqual(data_of(hostile)["notes"], [expected])

    def test_what_is_left_out_is_noted(self):
        data = data_of(self.page(INPUTS / "instr" / "llvm22-ir-and-cs.profdata"))
        self.assertRegex("".join(data["notes"]), "context-sensitive .* not shown")

    def test_standard_output(self):
        path = self.save(":ir\n" + record("f", 1))
        written = self.page(path).read_text(encoding="utf-8")
        self.assertEqual(self.show("--html=-", path), written)

    def test_other_options_are_reported(self):
        self.page(COUNTERS, "--topn=3", "-o", "listing")
        self.assertIn("--topn has no effect with --html", self.stderr)
        self.assertIn("--output has no effect with --html", self.stderr)
        self.assertFalse((self.folder / "listing").exists())

    def test_errors_lose_nothing(self):
        good, old = self.save(COUNTERS, "good"), self.save("old", "old.html")
        self.save(":ir\nf\n1\n2\n3\n", "short")
        for message, *arguments in (
            ("short:", "--html=old.html", "short"),
            ("absent", "--html=old.html", "absent"),
            ("expected one profile, found 0", "--html=old.html"),
            ("expected one profile, found 2", "--html=old.html", good, good),
            ("would replace the input", "--html=./good", good),
            ("nowhere/a.html", "--html=nowhere/a.html", good),
        ):
            self.run_tool("pgokit", "show", *arguments, status=1)
            self.assertIn(message, self.stderr)
        self.assertEqual((good.read_text(), old.read_text()), (COUNTERS, "old"))

    @unittest.skipUnless("PGOKIT_CORPUS" in os.environ, "there is no corpus")
    def test_the_corpus_of_samples(self):
        paths = sorted(Path(os.environ["PGOKIT_CORPUS"], "sample-text").iterdir())
        self.assertTrue(paths)
        for path in paths:
            expected = {}
            for function in json.loads(self.show("--json", path)):
                name = function["name"]
                expected[name] = expected.get(name, 0) + function["total"]
            self.assertEqual(totals(data_of(self.page(path))), expected, path)


unittest.main(argv=sys.argv[:1], verbosity=2)
