# REQUIRES: chromium, llvm-22
# The page is the same in every build, and test_html_writer.py covers the writer.
# UNSUPPORTED: sanitizers, quick
# RUN: %python %s
"""The coverage report in a browser, worked by real key presses and clicks."""

import shutil
import unittest

from covered import MCDC, CoverageTest
from pages import PageTest
from reports import HOSTILE, HOSTILE_SHOWN

SOURCES = {
    "lib/pick.h": """\
#define SIGN(a) ((a) < 0 ? -1 : 1)
template <class T> T pick(T x) {
  if (x > 1)
    return x;
  return 0;
}
""",
    "main.cpp": """\
#include "lib/pick.h"
int unused() {
  return 7;
}
int main(int n, char **) {
  for (int i = 0; i < 3; i++)
    if (i > 0 && n > 0)
      n += SIGN(i);
  if (n > 9)
    return 1;
  return pick(0) + pick(2L) - 2;
}
""",
}


class Page(PageTest, CoverageTest):
    def report(self, *arguments):
        self.cov("show", "-format=html", "-output-dir=html", *arguments)
        return self.folder / "html/index.html"

    def check_quiet(self):
        """No page raises an error, or asks for anything outside its folder."""
        if hasattr(self, "opened"):
            self.assertEqual(self.browser.problems, [])
            for url in self.browser.requests:
                self.assertTrue(url.startswith(("data:", self.opened.parent.as_uri())))

    def open_file(self, page, name, line=1):
        self.open(page, f"#source?file={name}&row={line}")
        self.browser.wait_for(".listing")

    def lines_after(self, *keys):
        return [(self.press(key), self.selected()[0])[1] for key in keys]

    def test_by_keyboard(self):
        self.open(self.report(*self.covered(SOURCES, MCDC), "-show-expansions"))
        columns = ["Name", "Lines", "Functions", "Regions", "Branches", "MC/DC"]
        self.assertEqual(self.each(".head > div"), columns)
        names = [f"{self.folder}/", "lib/", "pick.h", "main.cpp"]
        self.assertEqual(self.names(), names)
        lines = ["68.7% 11/16", "80.0% 4/5", "80.0% 4/5", "63.6% 7/11"]
        self.assertEqual([row[1] for row in self.rows()], lines)
        self.assertFalse([url for url in self.browser.requests if ".js" in url])

        self.press("n", "n", "Enter")
        self.browser.wait_for(".listing")
        self.assertEqual(self.lines_after(*"nnnpb"), ["2", "10", "2", "10", "7"])
        self.assertEqual(self.selected()[:4], ["7", "3", "3/4", "1/2"])
        missed = ["{", "return 7;", "}", "return 1"]
        self.assertEqual(self.each("mark.missed"), missed)
        self.assertEqual(self.each("mark.partial"), ["n > 0", "n > 9"])
        outcomes = ["True: 2", "False: 1", "True: 2", "False: 0"]
        self.assertEqual(self.each("aside .chip"), [*outcomes, "pair 1, 2", "no pair"])
        self.assertEqual(self.each("aside tr"), ["VectorC1C2Result", "1F-F", "2TTT"])

        self.press("j")
        self.assertEqual(self.each("aside li div"), ["8:12 in SIGN"])
        self.press("ArrowRight", "r")
        macro = ["1", "2", "1/2", "", "#define SIGN(a) ((a) < 0 ? -1 : 1)"]
        self.assertEqual(self.selected(), macro)
        self.assertEqual(self.each(".nested mark.missed"), ["-1"])
        self.assertEqual(self.address(), "#source?file=main.cpp&row=8%2F1%2F1")
        place = self.place()
        self.browser.reload()
        self.browser.wait_for(".listing")
        self.assertEqual(self.place(), place)

        self.browser.go(-1)
        self.press("k", "Enter")
        self.browser.wait_for(".listing .after .chip")
        self.press("j", "ArrowRight", "j", "j", "ArrowRight", "n")
        self.assertIn("int pick<int>(int)", self.rows()[2][3])
        self.assertIn("long pick<long>(long)", self.rows()[3][3])
        self.assertEqual(self.selected(), ["5", "0", "", "  return 0;"])
        self.assertEqual(self.rows()[5], ["3", "1", "1/2", "  if (x > 1)"])

    def test_options(self):
        options = """
            -name=main -name=pick -show-regions -show-branches=percent -show-mcdc=false
            -show-instantiations=false -show-instantiation-summary -tab-size=5
            -show-region-summary=false -coverage-watermark=85,81 -project-title=Shop
            -show-created-time=false -show-directory-coverage -use-color=0"""
        self.open(self.report(*self.covered(SOURCES, MCDC), *options.split()))
        columns = ["Name", "Lines", "Functions", "Instantiations", "Branches"]
        self.assertEqual(self.each(".head > div"), columns)
        self.assertEqual(self.each("h1, #kind"), ["Shop", ""])
        self.assertEqual(self.names()[1:], ["lib/", "main.cpp"])
        grades = self.each(".row > :nth-child(2) .tally", "node.classList[1]")
        self.assertEqual(grades, ["fair", "poor", "good"])
        self.assertEqual(self.each("body", "node.className"), ["plain"])

        self.press("End", "Enter")
        self.browser.wait_for(".listing")
        self.assertEqual(self.each(".head > div"), ["Line", "Branches", "Source"])
        self.assertEqual(self.names(), [str(line) for line in range(5, 13)])
        self.press("j")
        counts = self.each("[aria-selected=true] .badge", "node.dataset.count")
        self.assertEqual(counts, ["4", "3"])
        self.assertEqual(self.each("aside .chip"), ["True: 75.0%", "False: 25.0%"])
        tabs = self.each(".row code", "getComputedStyle(node).tabSize")
        self.assertEqual(set(tabs), {"5"})
        self.assertEqual(self.each("[aria-expanded]"), [])

    def test_text_stays_text_and_counts_stay_exact(self):
        name = "<img src=x onerror=ran=1>&#é.c"
        odd = b'\t(void)"\xc3\xa9\xf0\x9f\x98\x80\xff"; if (n > 5) n++; return 0;'
        lines = [b"// " + HOSTILE, b"int main(int n, char **v) {", odd, b"}", b""]
        program, profile = self.covered({name: b"\r\n".join(lines)})
        text = self.text(profile.partition("=")[2])
        huge = self.save(text.replace("Values:\n1\n", f"Values:\n{2**63 + 1}\n"))
        arguments = ["show", "-format=html", program, f"-instr-profile={huge}"]
        page = self.cov(*arguments, "-project-title=</title><!--<script>")
        self.open(self.save(page, "whole.html"))
        self.assertEqual(self.each("h1"), ["</title><!--<script>"])
        self.browser.click(".row a", name)
        self.browser.wait_for(".listing")
        rows = self.rows()
        self.assertEqual(rows[0][-1], f"// {HOSTILE_SHOWN}")
        shown = '\t(void)"é😀\\xFF"; if (n > 5) n++; return 0;'
        self.assertEqual(rows[2], ["3", f"{2**63 + 1:,}", "1/2", shown])
        self.assertEqual(self.each("mark"), ["n > 5", "n++"])
        self.assertEqual(self.browser.evaluate("typeof ran"), "undefined")

    def test_sources_and_scripts_that_do_not_fit(self):
        program = self.covered(SOURCES)
        old = shutil.copy(self.report(*program), self.folder / "html/old.html")
        (self.folder / "lib/pick.h").unlink()
        self.save("// short\n", "main.cpp")
        page = self.report(*program, "-binary-counters")
        self.open_file(page, "lib/pick.h")
        self.assertIn("could not be read", self.each("#message")[0])
        self.assertEqual(self.rows()[2], ["3", "1", "2/2", "no source text"])
        self.press("1")
        self.assertIn("pick.hno source", self.names())
        self.press("End", "Enter")
        self.browser.wait_for(".listing")
        self.assertIn("has changed since the build", self.each("#message")[0])
        self.assertEqual(self.lines_after("n"), ["2"])

        self.open(old, "#source?file=main.cpp")
        self.browser.wait_for("[role=alert].empty")
        self.assertIn("is from another run", self.each(".empty")[0])

    def test_long_lists_are_drawn_lazily(self):
        files = {f"d{i % 9}/f{i}.h": f"void f{i}(void) {{}}\n" for i in range(300)}
        includes = "".join(f'#include "{name}"\n' for name in files)
        files["m.c"] = includes + "\n" * 100_000 + "void g(void) {}\nint main() {}\n"
        self.open(self.report(*self.covered(files)))
        self.assertLess(len(self.rows()), 60)
        self.search("m.c")
        self.assertEqual(self.each(".status"), ["1 of 301 files"])
        self.press("Enter")
        self.browser.wait_for(".listing")
        self.assertEqual(self.lines_after("n"), ["100301"])
        self.assertLess(len(self.rows()), 60)


if __name__ == "__main__":
    unittest.main()
