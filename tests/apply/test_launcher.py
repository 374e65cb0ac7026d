# REQUIRES: apply, llvm-22
# RUN: %python %s
"""pgokit cc: a build sees what it would see of clang, but for the profile."""

import os
import shutil
import signal
import subprocess
import time
import unittest

from workspace import CLANG, Workspace, entry_count

SOURCES = {
    "steps.h": "extern int (*volatile step)(int);\nint walk(int);\n",
    "steps.c": """\
#include "steps.h"
int triple(int n) { return 3 * n + 1; }
int (*volatile step)(int) = triple;
int never(int n) { return n / 7; }
""",
    "main.c": """\
#include <stdio.h>
#include "steps.h"
__attribute__((noinline)) int walk(int n) {
  int length = 0;
  for (; n != 1; length++)
    n = n % 2 ? step(n) : n / 2;
  return length;
}
int main(void) {
  int total = 0;
  for (int n = 1; n <= 500; n++)
    total += walk(n);
  printf("%d\\n", total);
}
""",
}
ANSWER = "26143\n"
PROJECT = """\
cmake_minimum_required(VERSION 3.20)
project(walk C)
add_executable(walk main.c steps.c)
"""


class Launcher(Workspace):
    profile = None

    def setUp(self):
        super().setUp()
        for name, text in SOURCES.items():
            self.write(name, text)
        if not Launcher.profile:
            raw = self.train(CLANG, "-O2", "main.c", "steps.c")
            Launcher.profile = (raw / "0.profraw").read_bytes()
        (self.folder / "run.profraw").write_bytes(Launcher.profile)
        self.launcher = ["pgokit", "cc", "-p", str(self.folder / "run.profraw")]
        self.temporary = self.folder / "temporary"
        self.temporary.mkdir()

    def tearDown(self):
        self.assertEqual(list(self.temporary.iterdir()), [])

    def cc(self, *words, compiler=CLANG, **options):
        env = {"TMPDIR": str(self.temporary)}
        return self.call(*self.launcher, compiler, *words, env=env, **options)

    def sections(self, name):
        return self.call("llvm-readelf-22", "-SW", name).stdout

    def test_same_code_as_clangs_own_profile_use(self):
        self.call("pgokit", "merge", "run.profraw", "-o", "p.profdata")
        for source in ("main.c", "steps.c"):
            words = [
                "-O2",
                "-ffunction-sections",
                "-fno-verbose-asm",
                "-S",
                source,
                "-o",
                "-",
            ]
            ours = self.cc(*words)
            theirs = self.call(CLANG, "-fprofile-use=p.profdata", *words)
            self.assertEqual((ours.stdout, ours.stderr), (theirs.stdout, ""))
        self.assertIn(".text.unlikely.never", ours.stdout)

    def test_ways_to_compile(self):
        self.write("flags.rsp", "-O2 '-DTEXT=\"a $b \\\\\\\\ c\"'")
        shutil.copy(self.folder / "steps.c", self.folder / 'odd "$name".c')
        for words in (
            ["-O2", "steps.c"],
            ["@flags.rsp", 'odd "$name".c'],
            ["-O2", "-x", "c", "-"],
            ["-O2", "-g", "-gsplit-dwarf", "steps.c"],
            ["-O2", "-fno-integrated-as", "steps.c"],
            ["-O2", "-save-temps", "steps.c"],
            ["-O2", "-pipe", "-Wall", "-Werror", "steps.c"],
        ):
            with self.subTest(words=words):
                self.cc("-c", *words, "-o", "out.o", input=SOURCES["steps.c"])
                self.assertIn(".text.unlikely", self.sections("out.o"))
                (self.folder / "out.o").unlink()
        self.assertIn(".debug_info.dwo", self.sections("out.dwo"))
        self.cc("-O2", "main.c", "steps.c")
        self.assertEqual(self.call("./a.out").stdout, ANSWER)

    def test_thin_lto_promotes_across_files(self):
        self.cc("-O2", "-flto=thin", "-c", "main.c", "steps.c")
        ir = self.call("llvm-dis-22", "main.o", "-o", "-").stdout
        self.assertEqual(entry_count(ir, "walk"), 500)
        self.assertIn("hotness: hot", ir)
        link = ["-flto=thin", "-fuse-ld=lld", "-Wl,-mllvm,-pass-remarks=pgo-icall-prom"]
        done = self.cc("-O2", *link, "main.o", "steps.o")
        self.assertIn("Promote indirect call to triple", done.stdout + done.stderr)
        self.assertEqual(self.call("./a.out").stdout, ANSWER)

    def test_dependency_files_and_compilation_database(self):
        for words, name in (
            (["-MD"], "main.d"),
            (["-MMD", "-MP", "-MT", "a b", "-MF", "deps", "-o", "x.o"], "deps"),
            (["-Wp,-MMD,kernel.d"], "kernel.d"),
        ):
            self.cc("-O2", "-c", "main.c", *words)
            ours = self.read(name)
            self.call(CLANG, "-O2", "-c", "main.c", *words)
            self.assertEqual(ours, self.read(name))
            self.assertIn("steps.h", ours)
        self.write("flags.rsp", "-MJentry.json")
        for words in (["-MJ", "entry.json"], ["@flags.rsp"]):
            self.call(CLANG, "-O2", "-c", "main.c", *words)
            theirs = self.read("entry.json")
            self.write("entry.json", "")
            self.cc("-O2", "-c", "main.c", *words)
            self.assertEqual(self.read("entry.json"), theirs)

    def test_diagnostics_and_exit_codes(self):
        self.write("warns.c", "int f(void) { int unused; return 1; }\n")
        self.write("broken.c", "int f(void) { return missing; }\n")
        self.write("plain.s", "nop\n")
        for status, *words in (
            (0, "-Wall", "-c", "warns.c", "-lunused", "-Wno-such-warning", "-Wsuch"),
            (0, "-Wall", "-fcolor-diagnostics", "-c", "warns.c"),
            (1, "-Wall", "-Werror", "-c", "warns.c"),
            (1, "-c", "warns.c", "-lunused", "-Werror"),
            (1, "-c", "broken.c", "warns.c", "-Wall"),
            (1, "broken.c", "warns.c"),
            (1, "-c", "absent.c"),
            (1, "--no-such-option", "-c", "warns.c"),
            (1,),
            (0, "-E", "steps.c"),
            (0, "-M", "steps.c"),
            (0, "-fsyntax-only", "-Wall", "warns.c"),
            (0, "-c", "plain.s"),
            (0, "-x", "c-header", "steps.h", "-o", "steps.pch"),
            (0, "--version"),
            (0, "-v"),
            (0, "-print-resource-dir"),
        ):
            with self.subTest(words=words):
                ours = self.cc(*words, status=status)
                theirs = self.call(CLANG, *words, status=status)
                self.assertEqual(
                    (ours.stdout, ours.stderr), (theirs.stdout, theirs.stderr)
                )

    def test_diagnostics_of_the_code_generator(self):
        start = """#include <stdio.h>
            void bad(void) __attribute__((error("no way")));
            void poor(void) __attribute__((warning("think again")));
            #define STEP(x) x;
        """
        self.write("late.c", start + "void f(int n) { STEP(poor()) }")
        done = self.cc("-O2", "-c", "late.c")
        self.assertRegex(done.stderr, "^warning: call to 'poor' .*: think again.*\n$")
        for code in ("bad()", '__asm__("" :: "i"(n))', '__asm__("no_such_op")'):
            self.write("late.c", start + f"void f(int n) {{ STEP({code}) }}")
            ours = self.cc("-O2", "-c", "late.c", status=1).stderr
            self.assertRegex(ours, r"^late.c:5:\d+: error")
            theirs = self.call(CLANG, "-O2", "-c", "late.c", status=1).stderr
            self.assertEqual(ours, theirs)

        # Standard input cannot be compiled again.
        done = self.cc("-xc", "-c", "-", input=self.read("late.c"), status=1)
        self.assertRegex(done.stderr, "(?s)no_such_op.*-: clang could not generate")
        self.write("late.c", start + "void f(int n) { STEP(poor()) }")
        done = self.cc("-c", "late.c", "-Werror", status=1)
        self.assertRegex(done.stderr, r"^late.c:5:\d+: error: call to 'poor'")
        self.assertFalse((self.folder / "late.o").exists())
        pragma = '#pragma clang diagnostic ignored "-Wattribute-warning"\n'
        self.write("late.c", pragma + self.read("late.c"))
        self.cc("-c", "late.c", "-Werror")
        self.assertTrue((self.folder / "late.o").exists())

    def test_stale_profile_warnings_follow_clangs_options(self):
        self.write("main.c", "int walk(int n) { return n; }")
        strict = "-Werror=backend-plugin"
        for flags, kind in (
            (["-Werror"], "warning"),
            (["-w", strict], None),
            (["-Wno-backend-plugin"], None),
            ([strict, "-Wno-error=backend-plugin"], "warning"),
            (["-Wno-backend-plugin", strict], "error"),
        ):
            failed = kind == "error"
            done = self.cc("-O2", "-c", "main.c", *flags, status=int(failed))
            expected = f"^{kind}: main.c: walk: .*hash mismatch" if kind else "^$"
            self.assertRegex(done.stderr, expected)
            self.assertNotEqual((self.folder / "main.o").exists(), failed)

    def test_failure_leaves_no_stale_output(self):
        self.write("broken.c", "}")
        self.write("broken.o", "stale")
        self.cc("-c", "broken.c", "steps.c", "-O2", status=1)
        self.assertFalse((self.folder / "broken.o").exists())
        self.assertTrue((self.folder / "steps.o").exists())
        self.assertIn("undefined reference", self.cc("-O2", "main.c", status=1).stderr)

    def test_refusals(self):
        for compiler, flags, message in (
            ("gcc", [], "gcc is not clang; 'pgokit cc' needs clang 19 to 23"),
            ("./absent", [], "cannot run ./absent"),
            (CLANG, ["-fprofile-generate"], "leave out -fprofile-generate"),
            (CLANG, ["-fprofile-remapping-file=steps.h"], "does not remap names"),
        ):
            done = self.cc(*flags, "-c", "main.c", compiler=compiler, status=1)
            self.assertIn(message, done.stderr)

    @unittest.skipUnless(shutil.which("clang-16"), "needs clang-16")
    def test_too_old_a_release(self):
        done = self.cc("-c", "main.c", compiler="clang-16", status=1)
        self.assertIn("is clang 16, but 'pgokit cc' needs clang 19 to 23", done.stderr)

    def test_interruption(self):
        with subprocess.Popen(
            [*self.launcher, CLANG, "-c", "-x", "c", "-"],
            cwd=self.folder,
            env={**os.environ, "TMPDIR": str(self.temporary)},
            stdin=subprocess.PIPE,
        ) as process:
            while not any(self.temporary.iterdir()) and process.poll() is None:
                time.sleep(0.01)
            process.terminate()
            self.assertEqual(process.wait(), -signal.SIGTERM)

    def test_parallel_cmake_build(self):
        self.write("CMakeLists.txt", PROJECT)
        self.call(
            "cmake",
            "-GNinja",
            "-Bout",
            f"-DCMAKE_C_COMPILER={CLANG}",
            "-DCMAKE_C_FLAGS=-O2",
            f"-DCMAKE_C_COMPILER_LAUNCHER={';'.join(self.launcher)}",
        )
        self.call("ninja", "-j2", "-Cout")
        self.assertEqual(self.call("out/walk").stdout, ANSWER)
        self.assertIn(
            ".text.unlikely", self.sections("out/CMakeFiles/walk.dir/steps.c.o")
        )
        self.assertIn("steps.h", self.call("ninja", "-Cout", "-t", "deps").stdout)


unittest.main()
