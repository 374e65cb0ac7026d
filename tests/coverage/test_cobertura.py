# REQUIRES: llvm-22
# RUN: %python %s
"""export --format=cobertura."""

import os
import unittest
from xml.etree import ElementTree

from tracefiles import TracefileTest, tally

RATES = "line-rate branch-rate complexity"
TOTALS = "lines-covered lines-valid branches-covered branches-valid"
# For each element of Cobertura's DTD, version 4: its children, and its attributes.
RULES = {
    "coverage": ("(sources )?packages ", f"{RATES} {TOTALS} version timestamp"),
    "sources": ("(source )*", ""),
    "source": ("", ""),
    "packages": ("(package )*", ""),
    "package": ("classes ", f"name {RATES}"),
    "classes": ("(class )*", ""),
    "class": ("methods lines ", f"name filename {RATES}"),
    "methods": ("(method )*", ""),
    "method": ("lines ", f"name signature {RATES}"),
    "lines": ("(line )*", ""),
    "line": ("(conditions )*", "number hits"),
}
OPTIONAL = {"line": {"branch", "condition-coverage"}}
# By path, the files of src would not be neighbours.
PROJECT = {
    "src/a.c": """\
#define ODD(n) ((n) % 2 ? 1 : 0)
int low(int), zed(int);
int main(int n, char **v) {
  if (n > 1 && v)
    return 1;
  return ODD(n) - low(n);
}
""",
    "src/lib/low.c": "int low(int n) {\n  while (n < 3)\n    n++;\n  return 1;\n}\n",
    "src/zed.c": "int zed(int n) { return n ? 1 : 2; }\n",
}


def lines_of(element):
    """Return the counts of the lines, and 1 or 0 for each outcome of a branch."""
    counts, outcomes = [], []
    for line in element.iterfind(".//lines/line"):
        counts.append(int(line.get("hits")))
        if line.get("branch") == "true":
            percent, share = line.get("condition-coverage").split("% ")
            covered, total = map(int, share.strip("()").split("/"))
            assert int(percent) == 100 * covered // total
            outcomes += [1] * covered + [0] * (total - covered)
    return counts, outcomes


class Cobertura(TracefileTest):
    def read(self, *arguments):
        command = ["pgokit", "cov", "export", "--format=cobertura", *arguments]
        root = ElementTree.fromstring(self.output_bytes(*command))
        for element in root.iter():
            children, required = RULES[element.tag]
            self.assertRegex("".join(f"{e.tag} " for e in element), f"^{children}$")
            attributes = set(element.attrib) - OPTIONAL.get(element.tag, set())
            self.assertEqual(attributes, set(required.split()))
        return root

    def names(self, root, tag, attribute="name"):
        return [element.get(attribute) for element in root.iter(tag)]

    def test_totals_agree_with_the_lines(self):
        inputs = self.covered(PROJECT)
        root = self.read(*inputs)
        self.assertEqual(root.findtext("sources/source"), f"{self.folder}/src")
        self.assertEqual(self.names(root, "package"), [".", "lib"])
        files = self.names(root, "class", "filename")
        self.assertEqual(files, ["a.c", "zed.c", "lib/low.c"])
        self.assertEqual(self.names(root, "method"), ["main", "zed", "low"])
        rates = self.names(root, "method", "line-rate")
        self.assertEqual(rates, ["0.8", "0", "1"])
        totals = [root.get(name) for name in TOTALS.split()]
        self.assertEqual(totals, ["10", "12", "4", "10"])

        for methods in root.iter("methods"):
            methods.clear()
        self.assertEqual(
            [int(n) for n in totals], [n for c in lines_of(root) for n in tally(c)]
        )
        for element in root, *root.iter("package"), *root.iter("class"):
            for rate, counts in zip(["line-rate", "branch-rate"], lines_of(element)):
                covered, total = tally(counts)
                self.assertAlmostEqual(float(element.get(rate)), covered / total, 5)

        relative = self.read(*inputs, f"--rewrite-path={self.folder},")
        self.assertEqual(relative.findtext("sources/source"), ".")
        self.assertEqual(self.names(relative, "package"), ["src", "src/lib"])
        self.assertEqual(self.names(relative, "class", "filename")[0], "src/a.c")

        bare = self.read(*inputs, "--skip-functions", "--skip-branches")
        self.assertEqual(self.names(bare, "method"), [])
        self.assertEqual([bare.get(n) for n in TOTALS.split()], ["10", "12", "0", "0"])
        empty = self.read(*inputs, "--ignore-filename-regex=.")
        self.assertEqual([empty.get(name) for name in TOTALS.split()], ["0"] * 4)

    def test_names_and_paths_stay_text(self):
        folder, name = "<b>&amp;]]>'é", '"\t\n\x01' + os.fsdecode(b"\xff") + ".cpp"
        source = """\
template <class T> bool operator<(T, const T &) { return true; }
struct S {};
int main() { return !(S() < S()); }
"""
        sources = {
            f"{folder}/{folder}/{name}": source,
            f"{folder}/b.cpp": "void f() {}",
        }
        root = self.read(*self.covered(sources), "-Xdemangler=llvm-cxxfilt-22")
        self.assertEqual(root.findtext("sources/source"), f"{self.folder}/{folder}")
        self.assertEqual(self.names(root, "package"), [".", folder])
        self.assertEqual(
            self.names(root, "class", "filename"),
            ["b.cpp", f'{folder}/"\t\n\\x01\\xFF.cpp'],
        )
        self.assertIn("bool operator<<S>(S, S const&)", self.names(root, "method"))


unittest.main()
