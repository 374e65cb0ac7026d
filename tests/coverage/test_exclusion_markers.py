# REQUIRES: llvm-22
# RUN: %python %s
"""--exclude-marked: lcov's LCOV_EXCL_* comments."""

import re
import unittest

from covered import MCDC
from tracefiles import TracefileTest, lines_with

EXCLUDE = "--exclude-marked"
# No macro or nested function is here, so that llvm-cov's totals are those of the lines.
FORMS = """\
void abort(void);
// LCOV_EXCL_START
void dump(int n) {
  if (n) abort();
}
// LCOV_EXCL_STOP
void idle(void) {} /* LCOV_EXCL_LINE */
int check(int n) {
  if (n < 0 || n > 99) abort(); // LCOV_EXCL_LINE
  if (n == 5 && n != 6) // LCOV_EXCL_BR_LINE
    n++; // never
  if (n == 6) { // LCOV_EXCL_START
    abort();
  }
  n++; // LCOV_EXCL_STOP
  // LCOV_EXCL_BR_START
  n += n > 50 ? 1 : 2;
  n += n > 0 && n < 70; // LCOV_EXCL_BR_STOP
  if (n) // LCOV_EXCL_EXCEPTION_BR_LINE
    n--;
  for (int i = 0; i < 3; i++) { // LCOV_EXCL_LINE
    n++;
  }
  return n;
}
int main(void) { return !check(1); }
"""
HEADER = """\
#define MUST(x) if (!(x)) abort() // LCOV_EXCL_LINE
#define PICK(x) ((x) ? 1 : 2)
#define OUTER(x) (PICK(x) + 1)
#define QUIET(x) ((x) ? 3 : 4) // LCOV_EXCL_BR_LINE
"""
MACROS = """\
#include "macros.h"
void abort(void);
int main(int n, char **v) {
  MUST(n);
  n += OUTER(n); // LCOV_EXCL_LINE
  n += OUTER(n); // LCOV_EXCL_BR_LINE
  n += OUTER(n);
  n += QUIET(n);
  return 0;
}
"""
# The first two instantiations have equal regions and counts, and so share them.
TEMPLATE = """\
#define ANY(a, b) ((a) || (b))
template <class T> int count(T a, T b) {
  int n = ANY(a, b); // LCOV_EXCL_LINE
  n += a && b; // LCOV_EXCL_LINE
  n += a || b;
  return n;
}
int main() { return count(0, 0) + count(0L, 0L) + !count('a', 'b'); }
"""
PLAIN = "int main(void) {\n  int n = 0;\n  n++;\n  n++;\n  return n - 2;\n}\n"


class Markers(TracefileTest):
    def test_each_form_in_each_output(self):
        inputs = self.covered({"a.c": FORMS}, MCDC)
        whole = self.traced(*inputs)["a.c"]
        file = self.check_all_outputs(*inputs, EXCLUDE)
        self.assertEqual(self.stderr, "")
        gone = [3, 4, 5, 7, 9, 12, 13, 14, 21]
        self.assertEqual([line for line in whole.lines if line not in file.lines], gone)
        self.assertLessEqual(file.lines.items(), whole.lines.items())
        self.assertEqual(file.missed, lines_with(FORMS, "never"))
        self.assertEqual(file.branches, {18: [1, 0, 1, 0], 19: [1, 0]})
        self.assertEqual(file.functions, {"check": 1, "main": 1})

        data = self.exported(*inputs, EXCLUDE)
        starts = {r[0] for function in data["functions"] for r in function["regions"]}
        self.assertEqual(starts & set(gone), set())
        self.assertEqual(
            [record[0] for record in data["files"][0]["mcdc_records"]], [18]
        )
        self.assertEqual(data["totals"]["mcdc"]["count"], 2)
        shown = self.cov("show", "--show-mcdc", *inputs, EXCLUDE)
        self.assertEqual(re.findall(r"Decision Region \((\d+):", shown), ["18"])
        self.assertIn("|       |  if (n) abort();\n", shown)

        for ending in "\r\n", "\r":
            self.save("\ufeff" + FORMS.replace("\n", ending), "a.c")
            self.assertEqual(self.traced(*inputs, EXCLUDE)["a.c"], file)

    def test_macros_at_their_uses_and_their_definitions(self):
        inputs = self.covered({"macros.h": HEADER, "a.c": MACROS})
        self.assertEqual(list(self.traced(*inputs)["a.c"].branches), [4, 5, 6, 7, 8])
        files = self.traced(*inputs, EXCLUDE)
        self.assertEqual(files["a.c"].branches, {7: [1, 0]})
        self.assertEqual(files["a.c"].totals["BRF"], 2)
        self.assertEqual(list(files["a.c"].lines), [3, 4, 6, 7, 8, 9, 10])
        self.assertEqual(files["macros.h"].lines, {2: 2, 3: 2, 4: 1})
        self.assertEqual(self.traced(*inputs, EXCLUDE, "a.c"), {"a.c": files["a.c"]})

        # The missed regions are the second values of PICK, twice, and of QUIET.
        self.assertEqual(
            self.exported(*inputs, EXCLUDE)["totals"]["regions"]["notcovered"], 3
        )
        shown = self.cov("show", "--show-expansions", *inputs, EXCLUDE, "a.c")
        self.assertEqual(shown.count("#define PICK"), 2)

    def test_instantiations(self):
        inputs = [*self.covered({"a.cpp": TEMPLATE}, MCDC), EXCLUDE]
        data = self.exported(*inputs)
        instantiations = [f for f in data["functions"] if f["name"] != "main"]
        self.assertEqual(len(instantiations), 3)
        for function in instantiations:
            self.assertEqual([record[0] for record in function["mcdc_records"]], [5])
            self.assertEqual([branch[0] for branch in function["branches"]], [5, 5])
            self.assertEqual({region[0] for region in function["regions"]}, {2, 5})
        file = self.check_all_outputs(*inputs, "--merge-instantiations")
        self.assertEqual(file.lines, {2: 3, 5: 3, 6: 3, 7: 3, 8: 1})
        self.assertEqual(file.branches, {5: [1, 2, 0, 2]})

    def test_markers_that_do_not_pair_up(self):
        inputs = [*self.covered({"a.c": PLAIN}), EXCLUDE]
        for markers, gone, warning in [
            ({2: "START"}, [], ":2: LCOV_EXCL_START has no LCOV_EXCL_STOP after it"),
            ({2: "START", 4: "END"}, [], ":2: LCOV_EXCL_START has no LCOV_EXCL_STOP"),
            (
                {2: "BR_START", 4: "STOP"},
                [],
                ":4: LCOV_EXCL_STOP has no LCOV_EXCL_START",
            ),
            ({2: "START", 3: "START", 4: "STOP"}, [2, 3], ":3: .* starts on line 2"),
            ({2: "START", 3: "STOP", 5: "STOP"}, [2], ":5: LCOV_EXCL_STOP has no"),
            ({3: "START LCOV_EXCL_STOP"}, [3], None),
            ({2: "START", 3: "STOP LCOV_EXCL_START", 5: "STOP"}, [2, 3, 4], None),
            ({1: "LINE", 6: "LINE"}, [1, 6], None),
        ]:
            with self.subTest(markers):
                lines = PLAIN.splitlines()
                for number, marker in markers.items():
                    lines[number - 1] += f" // LCOV_EXCL_{marker}"
                self.save("\n".join(lines), "a.c")
                self.run_tool("touch", "program")
                file = self.traced(*inputs)["a.c"]
                self.assertEqual([n for n in range(1, 7) if n not in file.lines], gone)
                self.assertEqual(file.functions, {"main": 1})
                self.assertRegex(
                    self.stderr, f"warning: .*a.c{warning}" if warning else r"\A\Z"
                )

        self.save(f"/* LCOV_EXCL_START */ {PLAIN}// LCOV_EXCL_STOP", "a.c")
        self.assertEqual(self.traced(*inputs), {})
        self.cov("report", *inputs, "--fail-under-lines=1", status=2)

        (self.folder / "a.c").unlink()
        self.assertEqual(len(self.traced(*inputs)["a.c"].lines), 6)
        self.assertIn("cannot read the source file", self.stderr)


unittest.main()
