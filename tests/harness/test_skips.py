# RUN: %python %s
"""What scripts/test counts and prints when cases inside a file are skipped."""

import unittest

from tool_test import ToolTest
from trees import BUILD, ROOT

TALLY = """
source "$1/scripts/lib/common.sh"
source "$1/scripts/lib/tally.sh"
source "$1/scripts/lib/runners.sh"
start_tally
LIT_OPTIONS=(--param "quick=$QUICK")
"${@:2}"
exit 0
"""
# The real configuration, turned to a folder of made-up tests.
CONFIG = f"""
lit_config.params["build"] = {str(BUILD)!r}
lit_config.load_config(config, {str(ROOT / "tests/lit.cfg.py")!r})
config.test_source_root = config.test_exec_root = __file__.rpartition("/")[0]
"""
# These are in pieces so that lit does not take them for lines of this file.
SLOW = "# UNSUPPORTED" + ": quick\n"
HEAD = "# RUN" + ": %python %s\nimport unittest\n"

SOME_SKIP = """
class Cases(unittest.TestCase):
    def test_passes(self):
        print("no newline", end="")
    def test_calls(self):
        self.skipTest("two\\nlines\\tand a tab")
    @unittest.skipIf(True, "if")
    def test_if(self): ...
    @unittest.skipUnless(False, "unless")
    def test_unless(self): ...
    @unittest.expectedFailure
    def test_known_fault(self):
        self.fail()
"""
SOME_PARTS_SKIP = """
class Cases(unittest.TestCase):
    def test_parts(self):
        for number in range(2):
            with self.subTest(number=number):
                if number:
                    self.skipTest("odd")
"""
ALL_SKIP = """
class Each(unittest.TestCase):
    def setUp(self):
        self.skipTest("in setUp")
    def test_one(self): ...
class Once(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise unittest.SkipTest("in setUpClass")
    def test_one(self): ...
class Parts(unittest.TestCase):
    def test_one(self):
        with self.subTest("part"):
            self.skipTest("in a subtest")
"""
MODULE_SKIPS = """
def setUpModule():
    raise unittest.SkipTest("in setUpModule")
class Cases(unittest.TestCase):
    def test_one(self): ...
"""
ONE_FAILS = """
class Cases(unittest.TestCase):
    def test_fails(self):
        self.fail()
    def test_skips(self):
        self.skipTest("why")
"""
UNIT_PROGRAM = """
#include "unit.h"
static void explains(void **state) { skip_because("this is why"); }
static void is_silent(void **state) { skip(); }
static void passes(void **state) {}
int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(explains),
        cmocka_unit_test(is_silent),
        cmocka_unit_test(passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
"""


class Skips(ToolTest):
    quick = ""

    def summary(self, *command, status=0):
        script = ["env", f"QUICK={self.quick}", "bash", "-c", TALLY, "test", ROOT]
        output = self.run_tool(*script, *command, status=status)
        return f"\n{output}".rpartition("\n\n")[2].splitlines()

    def lit(self, status=0, **files):
        self.save(CONFIG, "tree/lit.cfg.py")
        paths = [
            self.save(f"{HEAD}{body}\nunittest.main()\n", f"tree/{name}.py")
            for name, body in files.items()
        ]
        return self.summary("run_lit", self.folder / "tree", *paths, status=status)

    def test_each_skip_is_named_with_its_reason(self):
        self.assertEqual(
            self.lit(some=SOME_SKIP),
            [
                "SKIPPED tree: some.py: Cases.test_calls: two lines and a tab",
                "SKIPPED tree: some.py: Cases.test_if: if",
                "SKIPPED tree: some.py: Cases.test_known_fault: it is expected to fail",
                "SKIPPED tree: some.py: Cases.test_unless: unless",
                "4 skipped",
                "1 passed, 0 failed",
            ],
        )

    def test_a_file_passes_only_if_something_in_it_does(self):
        lines = self.lit(parts=SOME_PARTS_SKIP, all=ALL_SKIP, module=MODULE_SKIPS)
        self.assertEqual(
            sorted(lines[:-2]),
            [
                "SKIPPED tree: all.py: Each.test_one: in setUp",
                "SKIPPED tree: all.py: Parts.test_one [part]: in a subtest",
                "SKIPPED tree: all.py: setUpClass (Once): in setUpClass",
                "SKIPPED tree: module.py: setUpModule: in setUpModule",
                "SKIPPED tree: parts.py: Cases.test_parts (number=1): odd",
            ],
        )
        self.assertEqual(lines[-2:], ["5 skipped", "1 passed, 0 failed"])

    def test_a_skip_does_not_hide_a_failure(self):
        self.assertEqual(
            self.lit(status=1, bad=ONE_FAILS),
            [
                "SKIPPED tree: bad.py: Cases.test_skips: why",
                "FAILED tree: bad.py (FAIL)",
                "1 skipped",
                "0 passed, 1 failed",
            ],
        )

    def test_quick_leaves_out_only_what_is_marked(self):
        passes = "class Cases(unittest.TestCase):\n    def test_one(self): ..."
        files = {"plain": passes, "slow": SLOW + passes}
        self.assertEqual(self.lit(**files), ["0 skipped", "2 passed, 0 failed"])
        self.quick = "1"
        self.assertEqual(
            self.lit(**files),
            [
                "SKIPPED tree: slow.py: left out by --quick",
                "1 skipped",
                "1 passed, 0 failed",
            ],
        )

    def test_a_file_without_cases_fails(self):
        lines = self.lit(status=1, empty="")
        self.assertRegex(lines[0], "^FAILED tree: empty.py")
        self.assertEqual(lines[1:], ["0 skipped", "0 passed, 1 failed"])

    def test_a_unit_program_that_was_left_out_is_skipped(self):
        self.save("other one\nabsent it needs this\n", "tree/tests/unit/left-out.txt")
        tree = self.folder / "tree"
        lines = self.summary("run_unit_program", tree, "absent", status=1)
        self.assertEqual(lines[0], "SKIPPED tree: unit/absent: it needs this")
        self.assertEqual(lines[1:3], ["FAILED nothing ran", "1 skipped"])

    def test_a_unit_test_gives_its_reason(self):
        self.save("", "tree/tests/unit/left-out.txt")
        source = self.save(UNIT_PROGRAM, "program.c")
        folders = [f"-I{ROOT / folder}" for folder in ("include", "src", "tests/unit")]
        program = "tree/tests/unit/program"
        self.run_tool("cc", "-O1", *folders, source, "-lcmocka", "-o", program)
        self.assertEqual(
            self.summary("run_unit_program", self.folder / "tree", "program"),
            [
                "SKIPPED tree: unit/program: explains: this is why",
                "SKIPPED tree: unit/program: is_silent: the test called skip()",
                "2 skipped",
                "1 passed, 0 failed",
            ],
        )


unittest.main()
