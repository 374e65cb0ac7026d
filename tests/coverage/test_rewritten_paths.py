# REQUIRES: llvm-22
# UNSUPPORTED: sanitizers
# RUN: %python %s
"""--rewrite-path."""

import os
import unittest

from covered import COVERAGE
from tracefiles import TracefileTest

SOURCE = """\
static int odd(int n) { return n % 2; }
int main(int n, char **v) {
  if (odd(n))
    return 0;
  return 0; // LCOV_EXCL_LINE
}
"""


class RewrittenPaths(TracefileTest):
    def build(self, name, *arguments):
        """Build and run a checkout in a folder of its own."""
        checkout = self.save(SOURCE, f"{name}/src/a.c").parents[1]
        self.run_tool("clang-22", *COVERAGE, "src/a.c", "-o", "app", cwd=checkout)
        raw = self.train(f"{name}/app", *arguments)
        return [f"-object={name}/app", f"-instr-profile={raw}"]

    def test_one_checkout(self):
        inputs, top = self.build("one"), f"{self.folder}/one"
        for rules, path in [
            ([f"{top},"], "src/a.c"),
            ([f"{top}/,/new/"], "/new/src/a.c"),
            ([f"{top}/x/../src,lib"], "lib/a.c"),
            ([f"{top},."], "src/a.c"),
            (["/,/mnt"], f"/mnt{top}/src/a.c"),
            ([f"{top}/src,first", f"{top},second"], "first/a.c"),
            ([f"{top}/sr,part", f"{top},whole"], "whole/src/a.c"),
        ]:
            with self.subTest(rules):
                options = [f"--rewrite-path={rule}" for rule in rules]
                self.assertEqual(list(self.traced(*inputs, *options)), [path])
                self.assertEqual(self.stderr, "")
        self.assertEqual(
            list(self.traced(*inputs, "--rewrite-path=one,")), ["one/src/a.c"]
        )
        self.assertRegex(self.stderr, f"changes no path; .* {top}/src/a.c")
        for rule in top, ",to":
            self.fails(
                "expected FROM,TO", "cov", "export", *inputs, f"--rewrite-path={rule}"
            )

        # The text is still read, and patterns still match, where the program says.
        inputs.append(f"--rewrite-path={top},/new")
        data = self.exported(*inputs)
        self.assertEqual(data["files"][0]["filename"], "/new/src/a.c")
        self.assertEqual(data["functions"][0]["filenames"], ["/new/src/a.c"])
        self.assertIn("    3|      1|  if (odd(n))\n", self.cov("show", *inputs))
        self.assertEqual(
            self.traced(*inputs, "--exclude-marked")["/new/src/a.c"].missed, []
        )
        self.assertEqual(self.traced(*inputs, "-ignore-filename-regex=/one/src/"), {})

    def test_two_checkouts_become_one(self):
        inputs = self.build("one") + self.build("two", "argument")
        self.assertEqual(list(self.traced(*inputs)), ["one/src/a.c", "two/src/a.c"])
        rules = " ".join(f"--rewrite-path='{self.folder}/{n}'," for n in ("one", "two"))
        env = os.environ | {"PGOKIT_COV_FLAGS": rules}
        files = self.traced(*inputs, env=env)
        self.assertEqual(self.stderr, "")
        self.assertEqual(list(files), ["src/a.c"])
        file = files["src/a.c"]
        self.assertEqual(file.lines, {1: 2, 2: 2, 3: 2, 4: 1, 5: 1, 6: 2})
        self.assertEqual(file.branches, {3: [1, 1]})
        self.assertEqual((file.totals["FNF"], file.totals["LF"]), (2, 6))

        self.save(SOURCE, "src/a.c")
        self.assertEqual(self.traced(*inputs, "--sources", "src", env=env), files)
        self.assertEqual(self.stderr, "")


unittest.main()
