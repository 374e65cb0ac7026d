# REQUIRES: chromium
# The page is the same in every build, and test_writer.py covers the writer.
# UNSUPPORTED: sanitizers, quick
# RUN: %python %s %build/tests/judged-report
"""The report in a browser, worked by real key presses and clicks."""

import json
import re
import sys
import unittest

from pages import CELLS, PageTest
from reports import COUNTERS, HOSTILE, HOSTILE_SHOWN, SAMPLES, guid, record
from tool_test import INPUTS


def luminance(colour):
    parts = [float(part) / 255 for part in re.findall(r"[\d.]+", colour)]
    linear = [c / 12.92 if c < 0.04 else ((c + 0.055) / 1.055) ** 2.4 for c in parts]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


class Page(PageTest):
    def test_counters_by_keyboard(self):
        self.open(self.page(COUNTERS))
        tabs = ["Overview", "Functions4", "Call targets1"]
        self.assertEqual(self.each("nav a"), tabs)
        self.assertEqual(self.each(".tiles strong"), ["1,000", "4", "3", "3"])
        self.press("2")
        pay = ["shop::pay(int)", "67.5%", "675", "600", "75"]
        main = ["main", "30.0%", "300", "299", "1"]
        rate = ["ratetax.c", "2.5%", "25", "25", "25"]
        unused = ["unused", "0%", "0", "0", "0"]
        self.assertEqual(self.rows(), [pay, main, rate, unused])

        self.tab_to("Entries")
        self.press("Enter")
        self.assertEqual(self.rows(), [pay, rate, main, unused])
        self.press("Enter")
        self.assertEqual(self.rows(), [unused, main, rate, pay])
        self.assertEqual(self.selected(), pay)
        self.assertEqual(self.each("[aria-sort=ascending]"), ["Entries"])

        for text, found in (
            ("PAY( shop", [pay]),
            ("_ZN4", [pay]),
            ("lib/", [rate]),
            (".*", []),
        ):
            self.search(text)
            self.assertEqual(self.rows(), found)
            self.assertEqual(self.each(".status"), [f"{len(found)} of 4 functions"])
        self.press("/", "Escape", "Escape", "ArrowDown")
        self.assertEqual(self.selected(), main)

        self.press("Enter", "Enter")
        self.assertEqual(self.view(), "Call targets")
        self.assertEqual(self.rows(), [["main", "call #0", "100", "2", "", pay[0]]])
        self.assertEqual(self.each(".measure"), ["75.0%75", "25.0%25"])
        self.tab_to(rate[0])
        self.press("Enter")
        self.assertEqual((self.view(), self.selected()), ("Functions", rate))
        self.browser.go(-1)
        self.assertEqual(self.view(), "Call targets")

    def test_the_inline_tree(self):
        self.open(self.page(SAMPLES))
        self.press("3")
        self.assertEqual(
            self.rows(),
            [
                ["main", "", "80.0%", "1,000", "200"],
                ["outer", "line +4.1", "48.0%", "600", "150"],
                ["inner", "line +7", "36.0%", "450", "450"],
                ["small", "line +3", "16.0%", "200", "200"],
                ["other", "", "20.0%", "250", "200"],
            ],
        )
        self.press("ArrowRight", "ArrowRight")
        self.assertEqual(self.each("aside li"), ["outerline +7", "mainline +4.1"])
        self.press("ArrowLeft", "ArrowLeft")
        self.assertEqual(self.names(), ["main", "outer", "small", "other"])
        self.browser.click(".twisty")
        self.assertEqual(self.names(), ["main", "other"])
        self.search("inner")
        self.assertEqual(self.names(), ["main", "outer", "inner", "other", "inner"])
        self.press("4")
        self.assertEqual(self.rows(), [["main", "line +2", "40", "2", "", "left"]])

    def test_data_and_heap(self):
        self.open(self.page(INPUTS / "memprof" / "small.yaml"))
        self.press("2")
        self.assertEqual(
            self.rows()[:3],
            [
                ["string literal 0x000000000000004d", "", "hot", "92.7%", "900"],
                ["größe", "größe.c:12", "hot", "7.2%", "70"],
                ["idle_table", "", "cold", "0%", "0"],
            ],
        )
        self.press("3")
        self.search(f"{guid('main'):x}")
        self.assertEqual(self.selected()[1:], ["cold", "100%", "4,096", "2", "450,000"])

    def test_losses_lead_to_source(self):
        self.open(self.judged_page("other"))
        self.assertEqual(self.each(".verdict h2 *"), ["70.0%", "700 of 1,000 counts"])
        self.assertEqual(
            self.each(".causes tr", CELLS)[0],
            ["control flow changed", "20.0%", "1 loss", "Train again."],
        )
        self.press("5")
        self.assertEqual(self.selected()[:3], ["3", "700", "\treturn step(n);"])
        self.assertEqual(
            self.each("aside li"), ["passedstep inlined", "missednot vectorised"]
        )
        self.assertEqual(self.names(), ["1", "2", "3", "4", "5", "6", "900"])
        self.press("n")
        self.assertEqual(self.selected()[:2], ["1", "40"])
        self.search("missed")
        self.assertEqual(self.names(), ["3"])
        self.press("Shift+Tab", "Shift+Tab", "ArrowDown", "ArrowDown")
        self.assertEqual(self.rows(), [["12", "1", ""]])
        self.assertEqual(self.each("aside p"), ["The file could not be read."])

        self.press("Escape", "2")
        self.assertEqual(
            self.selected(), ["stale", "control flow changed", "a.c:6", "20.0%", "200"]
        )
        self.press("Enter", "Enter")
        self.assertEqual(self.selected()[2], "int stale(void) { return 0; }")
        self.press("3")
        self.assertEqual(self.rows(), [["other", "25.0%", "2", "8"]])
        self.press("4")
        self.assertEqual([row[-1] for row in self.rows()], ["100%", "0%", "0%"])

    def test_hostile_text_stays_text(self):
        samples = SAMPLES.encode()
        for name in (b"main", b"left"):
            samples = samples.replace(name, HOSTILE)
        symbol = HOSTILE.replace(b"\xff", rb"\xFF").decode()
        data = "---\nDataAccessProfiles:\n  SampledRecords:\n"
        data += f"    - {{ Symbol: {json.dumps(symbol)}, AccessCount: 1 }}\n"
        for page in (self.judged_page(HOSTILE), self.page(samples), self.page(data)):
            self.open(page)
            for number in range(len(self.each("nav a"))):
                self.press(str(number + 1))
                if self.view() == "Source":
                    self.press("Shift+Tab", "Shift+Tab", "ArrowDown", "Escape")
                self.assertIn(HOSTILE_SHOWN, self.each("main code, h2"), self.view())
                self.assertEqual(len(self.each("script, img")), 2)
            self.assertIsNone(self.browser.evaluate("window.ran"))

    def test_light_and_dark_are_readable(self):
        def page_luminance():
            [page] = self.each("body", "getComputedStyle(node).backgroundColor")
            for text in self.each("a, span, td, h2", "getComputedStyle(node).color"):
                darker, lighter = sorted(map(luminance, (text, page)))
                self.assertGreater((lighter + 0.05) / (darker + 0.05), 4.5, text)
            return luminance(page)

        self.browser.prefer("dark")
        self.open(self.judged_page("other"))
        self.assertLess(page_luminance(), 0.05)
        self.browser.prefer("light")
        self.browser.wait_for(":root.light")
        self.assertGreater(page_luminance(), 0.8)
        self.press("t", "5")
        self.assertLess(page_luminance(), 0.05)

    def test_large_counts_are_exact(self):
        counts = [2**63 + 1, 2**53 + 1, 2**53]
        records = [record(f"f{count}", count) for count in reversed(counts)]
        self.open(self.page(":ir\n" + "".join(records)))
        self.assertEqual(self.each(".tiles strong")[0], f"{sum(counts):,}")
        self.press("2")
        self.assertEqual([row[2] for row in self.rows()], [f"{n:,}" for n in counts])

    def test_an_empty_profile(self):
        self.open(self.page(":ir\n"))
        self.assertEqual(self.each("main"), ["The profile has no counts."])

    def test_100000_functions(self):
        records = (record(f"f{n}", n * 7919 % 100000 + 1) for n in range(100000))
        self.open(self.page(":ir\n" + "".join(records)))
        self.press("2")
        self.assertEqual(self.selected()[2], "100,000")
        self.press("End")
        self.assertEqual(self.selected(), ["f0", "<0.1%", "1", "1"])
        self.browser.click(".head button")
        self.assertEqual(self.names()[:3], ["f0", "f1", "f10"])
        self.search("f9999")
        self.assertEqual(self.each(".status"), ["11 of 100,000 functions"])
        self.search("f")
        self.browser.evaluate("document.querySelector('.grid').scrollTop = 1e9")
        self.browser.settle()
        self.assertEqual(self.names()[-1], "f99999")
        self.assertLess(len(self.each("*", "0")), 1000)

    def test_more_rows_than_an_element_can_be_tall(self):
        self.open(self.judged_page("\n" * 399999 + "last"))
        self.press("5", "Shift+Tab", "Shift+Tab", "ArrowDown", "Escape", "End")
        self.assertEqual(self.selected()[:3], ["400000", "", "last"])
        self.press("Home")
        self.browser.evaluate("document.querySelector('.grid').scrollTop = 1e9")
        self.browser.settle()
        self.assertEqual(self.names()[-1], "400000")


unittest.main(argv=sys.argv[:1], verbosity=2)
