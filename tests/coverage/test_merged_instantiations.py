# REQUIRES: llvm-22
# UNSUPPORTED: sanitizers
# RUN: %python %s
"""--merge-instantiations: code is covered if any instantiation covered it."""

import unittest

from covered import MCDC
from tracefiles import TracefileTest, lines_with, needs_rustc

MERGE = "--merge-instantiations"
TEMPLATES = """\
#define CLAMP(x) ((x) > 9 ? 9 : (x))
template <class T> int sign(T x) {
  if (x < 0)
    return -1;
  return CLAMP(x);
}
template <class T> int width(T x) {
  if constexpr (sizeof(T) == 1) {
    return 8;
  } else {
    if (x == 7)
      return 0; // never
    return 32;
  }
}
template <class T> bool both(T a, T b) { return a && b; }
int main() {
  auto twice = [](auto x) { return x + x; };
  sign(-1); sign(2.0); sign(20L);
  width('a'); width(1);
  both(1, 1); both(0, 1); both(1L, 1L); both(1L, 0L);
  return twice(0) + twice(0L);
}
"""
GENERICS = """\
fn larger<T: PartialOrd>(a: T, b: T) -> T {
    if a > b {
        a
    } else {
        b
    }
}
fn main() {
    larger(2, 1);
    larger(1.0, 2.0);
}
"""


def share(totals, metric):
    return totals[metric]["covered"], totals[metric]["count"]


class MergedInstantiations(TracefileTest):
    def test_templates(self):
        inputs = self.covered({"a.cpp": TEMPLATES}, "-std=c++17", MCDC)
        file = self.check_all_outputs(*inputs, MERGE)
        self.assertEqual(file.missed, lines_with(TEMPLATES, "never"))
        self.assertEqual([file.lines[n] for n in (3, 4, 5, 9, 13)], [3, 1, 2, 1, 1])
        self.assertEqual(
            file.branches,
            {3: [1, 2], 5: [1, 1], 11: [0, 1], 16: [3, 1, 2, 1]},
        )

        apart, merged = (self.exported(*inputs, *on)["totals"] for on in ([], [MERGE]))
        self.assertEqual(share(apart, "mcdc"), (1, 2))
        self.assertEqual(share(merged, "mcdc"), (2, 2))
        self.assertEqual(merged["regions"]["notcovered"], 1)
        self.assertGreater(apart["regions"]["notcovered"], 1)
        self.assertEqual(share(merged, "functions"), (5, 5))
        self.assertEqual(share(merged, "instantiations"), (10, 10))

        self.assertNotIn("_Z4signIiE", self.cov("show", *inputs, MERGE))
        asked = self.cov("show", *inputs, MERGE, "--show-instantiations")
        self.assertIn("_Z4signIiE", asked)

    @needs_rustc
    def test_rust_generics(self):
        self.run_tool("rustc", "-Cinstrument-coverage", self.save(GENERICS, "a.rs"))
        inputs = ["a", f"-instr-profile={self.train('a')}"]
        self.assertEqual(self.traced(*inputs)["a.rs"].missed, [])
        self.cov("report", *inputs, "--fail-under-lines=100", status=2)

        self.cov("report", *inputs, "--fail-under-lines=100", MERGE)
        file = self.check_all_outputs(*inputs, MERGE)
        self.assertEqual([file.lines[n] for n in (2, 3, 5)], [2, 1, 1])
        totals = self.exported(*inputs, MERGE)["totals"]
        self.assertEqual(totals["regions"]["notcovered"], 0)


unittest.main()
