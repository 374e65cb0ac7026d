# REQUIRES: llvm-22
# RUN: %python %s
"""Code never leaves the totals unnoticed: namesakes, placeholders and variants."""

import unittest

from tracefiles import TracefileTest

GATE_FAILED = 2
HELPER = "static int helper(int n) {\nif (n)\nn++;\nreturn n;\n}\n"
USES = HELPER + "int main(void) { return helper(1) - 2; }\n"
LEAVES = HELPER + "int main(void) { return 0; }\n"
FULL = "--fail-under-lines=100"


class LeftOut(TracefileTest):
    def run_once(self, name, *arguments):
        self.compile(name, *arguments)
        return self.train(name)

    def test_an_unused_static_function_stays_beside_a_namesake_that_ran(self):
        other = HELPER + "int other(void) { return helper(1); }\n"
        sources = {"a.c": LEAVES.replace("return 0", "int other(); other()")}
        inputs = self.covered(sources | {"b.c": other}, "-fcoverage-compilation-dir=.")
        self.assertIn(
            "FNDA:0,helper", self.cov_agrees("export", "-format=lcov", *inputs)
        )
        self.cov("report", *inputs, FULL, status=GATE_FAILED)

    def test_a_placeholder_with_no_real_function_of_its_own(self):
        self.save(LEAVES, "x/main.c")
        self.save(USES, "y/main.c")
        profile = self.indexed(
            self.run_once("X", "x/main.c"), self.run_once("Y", "y/main.c")
        )
        self.cov_agrees("report", "X", "-object=Y", profile)
        self.assertRegex(
            self.stderr, "mismatched data.*\n  main.c:helper at .*x/main.c"
        )
        self.cov("report", "X", "-object=Y", profile, FULL, status=GATE_FAILED)

        self.cov_agrees("report", "X", profile)
        self.assertEqual(self.stderr, "")
        self.cov("report", "X", profile, "--dump", FULL, status=GATE_FAILED)
        self.assertRegex(self.stderr, "was not given.*\n  main.c:helper")
        self.assertIn("1 of 6 lines are covered", self.stderr)

    def test_ignored_files_are_not_added_to_those_of_the_same_new_path(self):
        self.save(LEAVES, "x/main.c")
        self.save("\n" * 9 + "int start(void) { return 0; }\n", "y/main.c")
        self.compile("X", "-c", "x/main.c")
        self.compile("Y", "-c", "y/main.c")
        rules = [f"--rewrite-path={self.folder}/{name},s" for name in "xy"]
        for first, second in ("XY", "YX"):
            inputs = first, "-object", second, "-empty-profile", *rules
            files = self.traced(*inputs, "-ignore-filename-regex=/y/")
            self.assertEqual(list(files["s/main.c"].lines), [1, 2, 3, 4, 5, 6])

    def test_a_variant_from_a_later_program(self):
        self.save(
            "int main(int n, char **v) {\n#if B\nif (n > 5)\nn++;\n#endif\n}", "v.c"
        )
        raw = self.run_once("A", "v.c"), self.run_once("B", "-DB", "v.c")
        for first, second in ("AB", "BA"):
            inputs = first, "-object", second, self.indexed(*raw)
            self.cov_agrees("export", *inputs)
            self.assertRegex(
                self.stderr, f"earlier program.*\n  main at .* in {second}"
            )
            merged = self.traced(*inputs, "--merge-instantiations")["v.c"]
            self.assertEqual((merged.lines[1], merged.lines[4]), (2, 0))
            self.assertEqual(self.stderr, "")

    def test_a_gate_is_about_all_of_the_files_that_were_named(self):
        stale = "// LCOV_EXCL_START\nint f(int n) {\nreturn n;\n}\n// LCOV_EXCL_STOP\n"
        main = "int f(int);\nint main(void) { return f(0); }\n"
        inputs = self.covered({"m.c": main, "f.c": stale})
        self.save(stale.replace("return n", "return n ? 1 : 0"), "f.c")
        self.compile("program", "m.c", "f.c")
        self.cov("report", *inputs, "m.c", FULL)
        self.cov("report", *inputs, "--exclude-marked", FULL)
        for sources in ([], ["f.c"], ["typo.c"]):
            self.cov("report", *inputs, *sources, FULL, status=GATE_FAILED)

    def test_choosing_functions_does_not_open_a_gate(self):
        inputs = self.covered({"a.c": LEAVES})
        shown = self.cov("show", *inputs, "-name=main", FULL, status=GATE_FAILED)
        self.assertNotIn("helper", shown)
        self.assertIn("1 of 6 lines are covered", self.stderr)

    def test_a_macro_used_only_on_an_excluded_line_of_another_file(self):
        header = "#define TWICE(n) ((n) * 2)\n#define NONE 0\n"
        main = '#include "h.h"\nint main(int n, char **v) {\n'
        main += "n = TWICE(n); // LCOV_EXCL_LINE\nreturn NONE;\n}\n"
        inputs = *self.covered({"h.h": header, "a.c": main}), "--exclude-marked"
        self.assertEqual(self.traced(*inputs, "h.h")["h.h"].lines, {2: 1})

    def test_a_profile_given_twice_counts_once(self):
        inputs = self.covered({"a.c": USES})
        self.cov_agrees("show", *inputs, inputs[-1])

    def test_a_source_saved_as_utf16_since_the_build(self):
        inputs = self.covered({"a.c": USES})
        self.save(USES.encode("utf-16"), "a.c")
        self.cov("export", *inputs, "--exclude-marked")
        self.assertIn(
            "a.c: the source has changed since the build: it is in UTF-16", self.stderr
        )


unittest.main()
