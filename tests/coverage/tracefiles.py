"""Reads lcov tracefiles, and checks that the other outputs tell the same."""

import json
import re
import shutil
import unittest
from dataclasses import dataclass, field
from xml.etree import ElementTree

from covered import CoverageTest

needs_rustc = unittest.skipUnless(shutil.which("rustc"), "rustc is not installed")


@dataclass
class Traced:
    """One file of a tracefile. A branch that was never reached has the count 0."""

    lines: dict = field(default_factory=dict)
    branches: dict = field(default_factory=dict)  # the counts on each line
    functions: dict = field(default_factory=dict)
    totals: dict = field(default_factory=dict)

    @property
    def missed(self):
        return [line for line, count in self.lines.items() if not count]

    @property
    def outcomes(self):
        return [count for counts in self.branches.values() for count in counts]


def tally(counts):
    """Return how many are covered, and how many there are."""
    counts = list(counts)
    return sum(map(bool, counts)), len(counts)


def read_lcov(text):
    files = {}
    for key, value in re.findall(r"(?m)^(\w+):(.*)$", text):
        fields = value.split(",")
        if key == "SF":
            assert value not in files, f"{value} is listed twice"
            file = files[value] = Traced()
        elif key == "DA":
            file.lines[int(fields[0])] = int(fields[1])
        elif key == "BRDA":
            count = 0 if fields[3] == "-" else int(fields[3])
            file.branches.setdefault(int(fields[0]), []).append(count)
        elif key == "FNDA":
            file.functions[fields[1]] = int(fields[0])
        elif key != "FN":
            file.totals[key] = int(value)
    return files


def lines_with(source, *parts):
    """Return the numbers of the lines that have any of the parts."""
    numbered = enumerate(source.splitlines(), 1)
    return [number for number, line in numbered if any(p in line for p in parts)]


class TracefileTest(CoverageTest):
    def traced(self, *arguments, **options):
        """Export lcov, with paths relative to the scratch folder."""
        text = self.cov("export", "-format=lcov", *arguments, **options)
        return read_lcov(text.replace(f"SF:{self.folder}/", "SF:"))

    def exported(self, *arguments):
        (data,) = json.loads(self.cov("export", *arguments))["data"]
        return data

    def check_all_outputs(self, *arguments):
        """Check one source's totals and lines in every output. Return its lcov."""
        (file,) = self.traced(*arguments).values()
        lines, branches = tally(file.lines.values()), tally(file.outcomes)
        self.assertEqual((file.totals["LH"], file.totals["LF"]), lines)
        self.assertEqual((file.totals["BRH"], file.totals["BRF"]), branches)

        totals = self.exported(*arguments)["totals"]
        totals = {key: (of["covered"], of["count"]) for key, of in totals.items()}
        self.assertEqual((totals["lines"], totals["branches"]), (lines, branches))
        self.assertEqual(totals["functions"], (file.totals["FNH"], file.totals["FNF"]))

        row = self.cov("report", *arguments).splitlines()[-1].split()
        for column, key in enumerate(["regions", "functions", "lines", "branches"]):
            total, missed = map(int, row[1 + 3 * column : 3 + 3 * column])
            self.assertEqual((total - missed, total), totals[key], key)

        shown = self.cov("show", "--show-branches=count", *arguments)
        counted = re.findall(r"(?m)^ *(\d+)\| *(\d+)\|", shown)
        self.assertEqual({int(line): int(n) for line, n in counted}, file.lines)
        listed = {int(line) for line in re.findall(r"Branch \((\d+):", shown)}
        self.assertLessEqual(listed, set(file.lines))

        xml = ElementTree.fromstring(
            self.cov("export", "-format=cobertura", *arguments)
        )
        self.assertEqual(
            {
                int(line.get("number")): int(line.get("hits"))
                for line in xml.iterfind(".//class/lines/line")
            },
            file.lines,
        )
        self.assertEqual(
            (int(xml.get("branches-covered")), int(xml.get("branches-valid"))), branches
        )
        return file
