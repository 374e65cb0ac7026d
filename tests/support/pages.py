"""A case that works a report in a browser, by real key presses and clicks."""

import os

from chromium import Chromium
from firefox import Firefox
from reports import ReportTest

CELLS = "[...node.children].map(cell => cell.textContent)"
SELECTED = "[aria-selected=true]"


class PageTest(ReportTest):
    @classmethod
    def setUpClass(cls):
        firefox = os.environ.get("PGOKIT_FIREFOX")
        cls.browser = Firefox(firefox) if firefox else Chromium()
        cls.addClassCleanup(cls.browser.close)
        cls.press, cls.each = cls.browser.press, cls.browser.each

    def open(self, page, address=""):
        self.check_quiet()
        self.opened = page
        self.browser.open(page, address)

    def check_quiet(self):
        """No page raises an error, or asks for anything but itself."""
        if hasattr(self, "opened"):
            self.assertEqual(self.browser.problems, [])
            asked = [url for url in self.browser.requests if url != "data:,"]
            self.assertEqual(asked, [self.opened.as_uri()])

    def tearDown(self):
        self.check_quiet()

    def rows(self):
        return self.each(".body .row", CELLS)

    def names(self):
        return [row[0] for row in self.rows()]

    def selected(self):
        """The selected row, which must be wholly in view."""
        [row] = self.each(SELECTED, "node.getBoundingClientRect().toJSON()")
        [head] = self.each(".head", "node.getBoundingClientRect().bottom")
        [end] = self.each(".grid", "node.getBoundingClientRect().bottom")
        self.assertTrue(head - 1 <= row["top"] < row["bottom"] <= end + 1, row)
        return self.each(SELECTED, CELLS)[0]

    def view(self):
        return self.each("[aria-current=page]", "node.firstChild.data")[0]

    def search(self, text):
        self.press("/")
        self.browser.type(text)
        self.press("Enter")

    def tab_to(self, text, key="Tab"):
        for _ in range(12):
            self.press(key)
            if self.each(":focus") == [text]:
                return
        self.fail(f"{key} does not reach {text}")

    def address(self):
        return self.browser.evaluate("location.hash")

    def scroll_to(self, offset):
        self.browser.evaluate(f"document.querySelector('.grid').scrollTop = {offset}")
        self.browser.settle()

    def place(self):
        """All that a reader would notice if it were not restored."""
        return (
            self.view(),
            self.rows(),
            self.each("input", "node.value"),
            self.each("[aria-sort]", "[node.textContent, node.ariaSort]"),
            self.each("aside"),
            self.each(".grid", "node.scrollTop"),
        )
