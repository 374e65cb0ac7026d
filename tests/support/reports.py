"""Profiles whose reports the tests know by heart, and a case that makes pages."""

import hashlib
import json
import re
import sys

from tool_test import ToolTest


def guid(name):
    return int.from_bytes(hashlib.md5(name.encode()).digest()[:8], "little")


def data_of(page):
    text = page.read_text(encoding="utf-8")
    return json.loads(re.search(r'application/json">([^<]*)</script>', text)[1])


def record(name, *counters, targets=None):
    lines = [name, 1, len(counters), *counters]
    if targets:
        lines += [1, 0, 1, len(targets), *(f"{to}:{n}" for to, n in targets.items())]
    return "".join(f"{line}\n" for line in lines) + "\n"


COUNTERS = (
    ":ir\n:entry_first\n"
    + record("main", 1, 299, targets={"_ZN4shop3payEi": 75, "lib/tax.c;rate": 25})
    + record("_ZN4shop3payEi", 75, 600)
    + record("lib/tax.c;rate", 25)
    + record("unused", 0)
)

SAMPLES = """\
main:1000:2
 1: 100
 2: 100 left:30 right:10
 3: small:200
  1: 200
 4.1: outer:600
  1: 150
  7: inner:450
   2: 450
other:250:9
 1: 200
 5: inner:50
  2: 50
"""

# Markup, ways out of a script element or a string, and characters that mislead.
HOSTILE = (
    b"</script><script>ran=1</script><!--<script><img/src=x/onerror=ran=1>"
    b"&lt\"'\\${ran=1}REPORT_DATA\x02\xff\xe2\x80\xae\xc3\xa9"
)
HOSTILE_SHOWN = (
    "</script><script>ran=1</script><!--<script><img/src=x/onerror=ran=1>"
    "&lt\"'\\${ran=1}REPORT_DATA\\x02\\xFF\\u202Eé"
)


class ReportTest(ToolTest):
    def page(self, profile, *options):
        page = self.path().with_suffix(".html")
        path = self.save(profile) if isinstance(profile, (str, bytes)) else profile
        self.assertEqual(self.show(f"--html={page}", path, *options), "")
        return page

    def judged_page(self, text):
        """The report of judged_report.c, whose program is the test's argument."""
        page = self.path().with_suffix(".html")
        self.run_tool(sys.argv[1], self.save(text), page)
        return page
