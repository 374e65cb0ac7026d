# RUN: %python %s %root
"""The lint check that holds includes to the order of the layout table."""

import sys
import unittest
from pathlib import Path

from tool_test import ToolTest

CHECK = Path(sys.argv.pop(1), "scripts/lib/check_includes.py")


class IncludeOrder(ToolTest):
    def check(self, name, text, status):
        rows = ["low", "low/part", "high"]
        self.save("".join(f"| `src/{row}` | x |\n" for row in rows), "CONTRIBUTING.md")
        for row in rows:
            self.save("", f"src/{row}/a.h")
        self.save(text, name)
        return self.run_tool(sys.executable, CHECK, name, status=status)

    def test_earlier_rows_and_other_libraries_may_be_included(self):
        text = '#include "low/part/a.h"\n#include "high/a.h"\n#include <sys/stat.h>\n'
        self.assertEqual(self.check("src/high/b.c", text, 0), "")

    def test_a_later_row_may_not_however_it_is_spelled(self):
        for header in '"high/a.h"', '"low/part/a.h"', "<high/a.h>", '"../high/a.h"':
            found = self.check("src/low/b.c", f"\n#include {header}\n", 1)
            self.assertRegex(found, rf"^src/low/b.c:2: .*{header[1:-1]}")

    def test_a_folder_needs_a_row(self):
        self.assertIn("no row for src/new", self.check("src/new/b.c", "", 1))


unittest.main()
