# REQUIRES: apply, llvm-22
# RUN: %python %s
"""Static functions, whose names in a profile hold the source path of that build."""

import unittest

from workspace import CLANG, FRONT_END_ONLY, Workspace, entry_count

LIBRARY = """
__attribute__((noinline)) static int helper(int n) { return n * n; }
int (*volatile hook_NAME)(int) = helper;
int run_NAME(int times) { while (times--) hook_NAME(times); return 0; }
"""
MAIN = """
int run_net(int), run_disk(int);
int main(void) { return run_net(700) + run_disk(30); }
"""


class SourcePaths(Workspace):
    def build(self, *flags):
        self.flags = ["-O2", *flags]
        sources = [self.library(f"src/{name}/util.c", name) for name in ("net", "disk")]
        self.raw = self.train(CLANG, *self.flags, *sources, self.write("main.c", MAIN))

    def library(self, path, name):
        return self.write(path, LIBRARY.replace("NAME", name))

    def compile(self, path):
        self.call(CLANG, *self.flags, *FRONT_END_ONLY, path, "-o", "front.bc")
        return self.apply(self.raw, "front.bc", "--prepare=O2", "--promote")

    def test_spellings(self):
        self.build()
        self.assertEqual(self.compile("src/net/util.c").stderr, "")
        for path, count, profiled in (
            ("./src/net/util.c", 700, "net"),
            ("src/net/../disk//util.c", 30, "disk"),
            (self.folder / "src/net/util.c", 700, "net"),
            (self.library("moved/disk/util.c", "disk"), 30, "disk"),
        ):
            with self.subTest(path=path):
                done = self.compile(path)
                self.assertEqual(entry_count(done.stdout, "helper"), count)
                self.assertIn(
                    "matched 1 static function by taking the profile's "
                    f"'src/{profiled}/util.c' for '{path}'",
                    done.stderr,
                )
        # Call targets are recorded under the old name too.
        self.assertRegex(self.compile("./src/net/util.c").stdout, "call .*@helper")

    def test_no_guessing(self):
        self.build()
        done = self.compile(self.library("util.c", "net"))
        self.assertIn("no counts for 1 static function", done.stderr)
        self.assertIsNone(entry_count(done.stdout, "helper"))
        self.assertEqual(entry_count(done.stdout, "run_net"), 1)
        # Neither a file that was not in the program, nor one of another name.
        for path, name in (("tools/net/util.c", "tool"), ("src/net/misc.c", "net")):
            done = self.compile(self.library(path, name))
            self.assertIsNone(entry_count(done.stdout, "helper"))

    def test_unique_names(self):
        self.build("-funique-internal-linkage-names")
        ir = self.compile("./src/net/util.c").stdout.replace("_ZL6helperi.__uniq.", "f")
        name = ir.split("define internal")[1].split("@")[1].split("(")[0]
        self.assertEqual(entry_count(ir, name), 700)


unittest.main()
