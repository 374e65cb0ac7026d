# REQUIRES: chromium, apply, pgokit-perf, x86-64-linux, llvm-22, perf_event_open
# UNSUPPORTED: sanitizers, quick
# RUN: %python %s
"""The report in a browser, on profiles of programs that really ran."""

import json
import os
import unittest

from pages import PageTest
from tool_test import INPUTS

DEPTH = 30
DEEP = (
    "volatile unsigned sink;\n"
    "#define INLINE static inline __attribute__((always_inline))\n"
    "INLINE void level0(unsigned n) {\n"
    "  sink = 1;\n"
    "  for (unsigned i = 0; i < n; i++)\n"
    "    sink = sink * 3 + i;\n"
    "}\n"
    + "".join(
        f"INLINE void level{n + 1}(unsigned n) {{ sink++; level{n}(n); }}\n"
        for n in range(DEPTH)
    )
    + "__attribute__((noinline)) void shallow(unsigned n) {\n"
    "  sink = 2;\n"
    "  while (n--)\n"
    "    sink = sink * 5 + n;\n"
    "}\n"
    "int main(int argc, char **argv) {\n"
    "  for (int i = 0; i < 300000; i++) {\n"
    f"    level{DEPTH}(600 * argc);\n"
    "    level3(300 * argc);\n"
    "    shallow(200 * argc);\n"
    "  }\n"
    "}\n"
)
FLAGS = ["-O1", "-gline-tables-only", "-fdebug-info-for-profiling"]


class Recorded(PageTest):
    def test_deep_inline_contexts(self):
        self.save(DEEP, "deep.c")
        self.run_tool("clang-22", *FLAGS, "deep.c", "-o", "deep")
        self.run_tool("pgokit", "record", "-o", "deep.prof", "--", "./deep")
        entry = {"directory": ".", "file": "deep.c"}
        entry["arguments"] = ["clang-22", *FLAGS, "-c", "deep.c"]
        self.save(json.dumps([entry]), "compile_commands.json")
        words = ["-p", "deep.prof", "--compile-commands=.", "--html=page.html"]
        self.run_tool("pgokit", "explain", *words)
        page = self.folder / "page.html"

        self.open(page)
        self.assertIn("without -fprofile-sample-use", self.each(".problems")[0])
        ran = f"{DEPTH + 3} of the program's {DEPTH + 3} functions were seen to run."
        self.assertEqual(self.each(".reach"), [ran])
        self.browser.click("nav a", "Inline tree")
        self.search("level0")
        self.assertEqual(len(self.each("aside li")), DEPTH + 1)
        self.press("End")
        self.assertEqual(len(self.each("aside li")), 4)
        self.assertIn("level3%3A0+%40+level2", self.address())
        place, address = self.place(), self.address()
        self.browser.click("aside a", "in Functions")
        self.assertEqual(self.selected()[:2], ["inlinedlevel0", "deep.c:3"])
        self.browser.go(-1)
        self.assertEqual(self.place(), place)
        self.open(page, address)
        self.assertEqual(self.each("aside"), place[4])

        # The file's hottest line is in another function.
        own_loop = [str(DEPTH + 10), str(DEPTH + 11)]
        self.open(page, "#functions?row=shallow")
        self.browser.click("aside a", "line ")
        self.assertIn(self.selected()[0], own_loop)
        self.browser.go(-1)
        self.browser.click("aside a", "deep.c")
        self.assertEqual(self.selected()[0], str(DEPTH + 8))
        self.press("h")
        self.assertIn(self.selected()[0], own_loop)

    def test_several_allocation_sites(self):
        flags = [*FLAGS, "-fmemory-profile", "-fno-omit-frame-pointer", "-no-pie"]
        flags += [
            "-fno-optimize-sibling-calls",
            "-Wl,--build-id",
            "-Wl,-z,noseparate-code",
        ]
        self.run_tool(
            "clang++-22", *flags, INPUTS / "memprof" / "allocate.cpp", "-o", "app"
        )
        self.run_tool("./app", env=os.environ | {"MEMPROF_OPTIONS": "log_path=heap"})
        page = self.page(
            self.merge("--profiled-binary=app", *self.folder.glob("heap.*"))
        )

        self.open(page, "#heap?sort=Bytes&order=ascending")
        self.assertEqual([row[3] for row in self.rows()], ["8", "24", "40", "320"])
        addresses = set()
        for steps in range(4):
            self.press("Home", *"j" * steps)
            row, address = self.selected(), self.address()
            addresses.add(address)
            self.open(page, address)
            self.assertEqual(self.selected(), row)
        self.assertEqual(len(addresses), 4)
        inner, *_, outer = self.each("aside li code")
        self.search(f"{inner} {outer} inlined")
        self.assertEqual([row[3] for row in self.rows()], ["8", "320"])


unittest.main(verbosity=2)
