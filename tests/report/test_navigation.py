# REQUIRES: chromium
# UNSUPPORTED: sanitizers, quick
# RUN: %python %s %build/tests/judged-report
"""Addresses, Back, searching and sorting in the report."""

import sys
import unittest
from urllib.parse import urlencode

from pages import CELLS, PageTest
from reports import COUNTERS, SAMPLES, record

MANY = ":ir\n" + "".join(record(f"f{n}", n * 37 % 500 + 1) for n in range(500))
DATA = """\
---
DataAccessProfiles:
  SampledRecords:
    - { Symbol: table, AccessCount: 5 }
    - { Symbol: cold_start, AccessCount: 9 }
  KnownColdSymbols: [snapshot, hot]
"""


class Navigation(PageTest):
    def test_an_address_names_its_row_search_and_order(self):
        self.open(self.page(MANY))
        self.press("2")
        self.search("F1")
        self.browser.click(".head button", "Function")
        self.press("Escape", "Home", "j", "j")
        parts = {
            "row": "f100",
            "search": "F1",
            "sort": "Function",
            "order": "ascending",
        }
        self.assertEqual(self.address(), f"#functions?{urlencode(parts)}")
        before = self.names()

        # The report is made again, and the ranks are different.
        address = self.address()
        self.open(self.page(MANY + record("new", 9999) + record("f100", 77)), address)
        self.assertEqual((self.selected()[0], self.names()), ("f100", before))
        self.assertEqual(self.each("input", "node.value"), ["F1"])

    def test_every_view_has_addresses(self):
        odd = "a b&c=d#e%f+g?ü"
        for page in self.page(SAMPLES.replace("inner", "in#&%+ü")), self.judged_page(
            odd
        ):
            self.open(page)
            for number in range(2, len(self.each("nav a")) + 1):
                self.press(str(number), "End")
                place = self.view(), self.selected(), self.address()
                self.open(page, place[2])
                self.assertEqual((self.view(), self.selected(), self.address()), place)

    def test_the_address_of_a_very_deep_context(self):
        names = (f"f{depth}{'x' * 3000}" for depth in range(500))
        lines = (f"{' ' * (n + 1)}1: {name}:9\n" for n, name in enumerate(names))
        page = self.page("main:9:1\n" + "".join(lines))
        self.open(page, "#inlining")
        self.press("End", "k")
        self.assertLess(len(self.address()), 300)
        self.open(page, self.address())
        self.assertTrue(self.selected()[0].startswith("f498x"))

    def test_unknown_names_get_a_message(self):
        page = self.judged_page("other")
        for address, message in [
            ("#nowhere", "no view named “nowhere”"),
            ("#source?file=a.h", "no source file named “a.h”"),
            ("#functions?sort=Size", "no column named “Size”"),
            ("#functions?row=<b>", "no function named “<b>”"),
        ]:
            self.open(page, address)
            self.assertIn(message, self.each("#message:not([hidden])")[0])
        self.assertEqual(self.each("[aria-selected=true]"), [])
        self.browser.reload()
        self.assertEqual(len(self.each("#message:not([hidden])")), 1)
        self.press("j")
        self.assertEqual(self.each("#message:not([hidden])"), [])
        self.assertEqual(self.address(), "#functions?row=fresh")

    def test_back_and_reload_restore_the_view(self):
        callers = (record(f"f{n}", n + 1, targets={"g": n + 1}) for n in range(500))
        self.open(self.page(":ir\n" + "".join(callers) + record("g", 1)))
        self.press("2")
        self.search("f")
        self.browser.click(".head button", "Total")
        self.press("Escape", "Home", "PageDown", "PageDown")
        self.scroll_to(4321)
        place = self.place()
        self.browser.click("aside a", "call #0")
        self.assertEqual(self.view(), "Call targets")
        self.browser.click("aside a", "g")
        self.assertEqual(self.selected()[0], "g")
        self.browser.go(-2)
        self.assertEqual(self.place(), place)
        self.browser.reload()
        self.assertEqual(self.place(), place)
        self.press("1", "2")
        self.assertEqual(self.place(), place)

    def test_a_held_key_does_not_lose_the_place(self):
        self.open(self.page(MANY))
        self.press("2")
        self.browser.evaluate(
            "Array.from({ length: 400 }, () => document.activeElement.dispatchEvent("
            "new KeyboardEvent('keydown', { key: 'j' }))).length"
        )
        place = self.selected()
        self.press("1")
        self.browser.go(-1)
        self.assertEqual((self.selected(), place[2]), (place, "100"))

    def test_words_from_several_cells(self):
        self.open(self.page(COUNTERS))
        self.press("3")
        for words, count in ("main rate", 1), ("PAY call #0 rate", 1), ("main none", 0):
            self.search(words)
            self.assertEqual(len(self.rows()), count, words)
        self.press("2")
        self.search("600 pay")
        self.assertEqual(self.names(), ["shop::pay(int)"])

    def test_hot_and_cold_are_not_just_text(self):
        self.open(self.page(DATA))
        self.press("2")
        for words, names in [
            ("hot", ["cold_start", "table"]),
            ("cold", ["hot", "snapshot"]),
            ("not cold tab", ["table"]),
            ('"hot"', ["hot", "snapshot"]),
        ]:
            self.search(words)
            self.assertEqual(sorted(self.names()), names, words)

    def test_every_column_sorts_and_keeps_the_selection(self):
        self.open(self.page(DATA.replace("table", "Table")))
        self.press("2", "j")
        for column, first in (
            ("Object", "cold_start"),
            ("Use", "hot"),
            ("Share", "64.2%"),
        ):
            self.browser.click(".head button", column)
            self.assertIn(first, self.rows()[0], column)
            self.assertEqual(self.selected()[0], "Table")
        self.browser.click(".head button", "Share")
        self.assertEqual([row[-1] for row in self.rows()], ["0", "0", "5", "9"])
        self.browser.click(".head button", "Object")
        self.assertEqual(self.names(), ["cold_start", "hot", "snapshot", "Table"])

    def test_a_function_that_is_only_inlined(self):
        self.open(self.page(SAMPLES))
        self.press("2")
        self.search("inner")
        self.assertEqual(self.selected()[:3], ["inlinedinner", "40.0%", "500"])
        self.browser.click("aside a", "into other")
        self.assertEqual(self.selected()[:2], ["inner", "line +5"])

    def test_a_search_of_the_tree_selects_its_match_and_leaves_no_trace(self):
        self.open(self.page(SAMPLES))
        self.press("3", "ArrowLeft")
        self.search("inner")
        self.assertEqual(self.selected()[:2], ["inner", "line +7"])
        self.press("End", "/", "Escape", "Escape")
        self.assertEqual(self.names(), ["main", "other", "inner"])
        self.browser.reload()
        self.assertEqual(self.names(), ["main", "other", "inner"])
        self.browser.click(".head button", "Total")
        self.assertEqual(self.names(), ["other", "inner", "main"])

    def test_the_next_lower_line_is_lower_than_the_selected_one(self):
        self.open(self.judged_page("other"))
        self.press("5", "Home")
        self.assertEqual(self.selected()[:2], ["1", "40"])
        for key, line in ("n", "900"), ("n", "900"), ("p", "1"), ("p", "3"), ("p", "3"):
            self.press(key)
            self.assertEqual(self.selected()[0], line)

    def test_each_fix_of_a_cause_has_its_share(self):
        self.open(self.judged_page("control flow changed"))
        [[cause, share, _, _]] = self.each(".causes tr", CELLS)
        self.assertEqual((cause, share), ("control flow changed", "30.0%"))
        fixes = ["20.0% Train again.", "10.0% control flow changed"]
        self.assertEqual(self.each(".causes li"), fixes)

    def test_a_narrow_window(self):
        self.addCleanup(self.browser.resize, 1280, 800)
        self.browser.resize(400, 700)
        self.open(self.judged_page("folder/" * 30 + "app.profdata"))
        for selector in "h1 > :last-child", ".causes td:last-child", ".problems li":
            for box in self.each(selector, "node.getBoundingClientRect().toJSON()"):
                self.assertTrue(0 <= box["left"] < box["right"] - 50 <= 350, selector)
        self.assertEqual(self.each("h1 > :last-child"), ["app.profdata"])
        self.assertEqual(self.each("html", "node.scrollWidth"), [400])
        self.press("5", "Shift+Tab", "Shift+Tab", "ArrowDown", "Escape")
        self.browser.evaluate("document.querySelector('.grid').scrollLeft = 1500")
        self.browser.settle()
        hidden = "node.parentNode.scrollWidth - node.parentNode.clientWidth"
        self.assertEqual(self.each(".body code", hidden), [0])
        self.browser.reload()
        self.assertEqual(self.each(".grid", "node.scrollLeft"), [1500])

    def test_what_is_left_out_is_said_and_still_counted(self):
        records = (record(f"f{n}", n) for n in range(100010))
        self.open(self.page(":ir\n" + "".join(records)))
        self.assertIn("leaves out 10 of the functions", self.each(".notes")[0])
        self.assertEqual(self.each(".tiles strong")[1:3], ["100,010", "100,009"])
        self.press("2", "End")
        self.assertEqual(self.selected()[0], "f10")
        self.assertEqual(
            self.each(".status"), ["100,000 functions; 10 more are left out"]
        )


unittest.main(argv=sys.argv[:1], verbosity=2)
