"""One tab of a headless browser. chromium.py and firefox.py drive the two kinds."""

import json

NEXT_FRAME = "new Promise(r => requestAnimationFrame(() => setTimeout(r)))"


class Browser:
    """`requests` and `problems` are those since the page was last loaded."""

    def open(self, path, address=""):
        """Load the page afresh, even if only the address after its "#" is new."""
        self.visit("about:blank")
        self.visit(path.as_uri() + address)

    def go(self, steps):
        """Press Back, or Forward."""
        self.evaluate(
            "new Promise(done => {"
            " addEventListener('popstate', () => done(0), { once: true });"
            f" history.go({steps}); }})"
        )
        self.settle()

    def type(self, text):
        """Replace what the focused box holds."""
        self.evaluate("document.activeElement.select()")
        self.insert(text)
        self.settle()

    def click(self, selector, text=""):
        """Click the first element that has this in its text."""
        box = self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})]"
            f".find(node => node.textContent.includes({json.dumps(text)}))"
            ".getClientRects()[0].toJSON()"
        )
        self.click_at(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        self.settle()

    def settle(self):
        self.evaluate(NEXT_FRAME)

    def wait_for(self, selector):
        """For what follows from an event that may come some frames later."""
        for _ in range(600):
            if self.each(selector, "0"):
                return
            self.settle()
        raise RuntimeError(f"nothing matches {selector}")

    def each(self, selector, expression="node.textContent"):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})]"
            f".map(node => {expression})"
        )
