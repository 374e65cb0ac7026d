# RUN: %python %s
"""The text format as people save it, and its errors."""

import re
import unittest

from counters import CALLS, SIZES, from_text, single, to_text
from tool_test import ToolTest

PROFILE = single(
    5, 6, name="größe", bitmap=[129], sites={CALLS: [{"a.c:g": 4}], SIZES: [{8: 2}, {}]}
) | single(1, name="a.c:g")
CLEAN = to_text(PROFILE)


class Text(ToolTest):
    def test_spellings(self):
        for source in [
            CLEAN,
            "\ufeff" + CLEAN,
            CLEAN.replace("\n", "\r\n"),
            CLEAN.replace("\n", " \t\n"),
            CLEAN.replace("\n", "\n  # a comment\n"),
            CLEAN.replace(":ir", "\t# first\n:IR"),
            CLEAN.rstrip(),
            re.sub("(?m)^", "  ", CLEAN),
        ]:
            with self.subTest(source=source):
                self.assertEqual(
                    self.text(self.save(source)), self.text(self.save(CLEAN))
                )
                self.assertEqual(from_text(self.text(self.save(source))), PROFILE)

    def test_utf_16_is_named(self):
        self.refused("UTF-16", self.save(CLEAN.encode("utf-16")))

    def test_errors_give_the_line(self):
        for source, line in [
            (":ir\n:unheard_of\n", 2),
            (":ir\nf\nhash\n1\n1\n", 3),
            (":ir\nf\n1\n0\n", 4),
            (":ir\nf\n1\n2\n5\n-1\n", 6),
            (f":ir\nf\n1\n1\n{2**64}\n", 5),
            (":ir\nf\n1\n1\n1\n$1\n0x100\n", 7),
            (":ir\nf\n1\n1\n1\n1\n7\n1\n0\n", 7),
            (":ir\nf\n1\n1\n1\n1\n0\n1\n1\nno count\n", 10),
        ]:
            with self.subTest(source=source):
                path = self.save(source)
                self.refused(f"{path}:{line}: ", path)

    def test_a_huge_claim_is_refused(self):
        path = self.save(":ir\nf\n1\n4000000000\n1\n")
        self.refused(f"{path}:", path)

    def test_text_without_a_header_takes_the_kind_of_the_rest(self):
        plain = self.save(to_text(single(1), header=None))
        self.assertNotIn(":ir", self.text(plain))
        self.assertIn(":ir", self.text(plain, self.save(CLEAN)))
        self.refused(
            "different kinds", self.save(to_text(single(1), ":fe")), self.save(CLEAN)
        )

    def test_unnamed_call_targets_are_reported(self):
        text = self.text("--function=gr", self.save(CLEAN))
        self.assertIn("** External Symbol **:4\n", text)
        self.assertIn("1 call targets have no record", self.stderr)


if __name__ == "__main__":
    unittest.main()
