"""Recording programs whose files go away, or whose code leaves its file."""

# REQUIRES: pgokit-perf, x86-64-linux, llvm-22, perf_event_open
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import subprocess
import unittest
from pathlib import Path

from programs import INPUTS, functions, parse, probe_flags, run

RECORD = ["pgokit", "record", "--text", "-o", "out.prof"]
# The function runs for a fixed processor time, and so gets as many samples anywhere.
SPIN = """#include <time.h>
__attribute__((noinline)) void NAME(void) {
  for (clock_t end = clock() + CLOCKS_PER_SEC / 16; clock() < end;)
    for (volatile int i = 0; i < 300000; i++);
}
"""
# The second word says to move "once", to move once and "stay", or to move "often".
MOVER = """#include <stdio.h>
#include <dlfcn.h>
void move_code(const void *, int);
int main(int count, char **words) {
  void (*other)(void) = dlsym(dlopen("./lib.so", RTLD_NOW), "in_library");
  for (int round = 0; !round || words[2][1] != 'n'; round++) {
    if (!round || words[2][1] == 'f') {
      move_code(in_program, *words[1] == 'f');
      move_code(other, *words[1] == 'f');
    }
    if (!round)
      puts("moved"), fflush(stdout);
    other(), in_program();
  }
}
"""
# Each program stays until pgokit has opened it, however busy the machine is.
SUITE = """
try() {
  cp $1 t; ./t
  for wait in $(seq 500); do
    [ $(ls -l /proc/$PPID/fd | grep -c "$PWD/t") -ge $2 ] && break
    sleep 0.02
  done
}
try deleted 1; rm t; try replaced 2; try overwritten 3; sleep 0.05; : > t
"""


def build(name, function, *flags, rest=None):
    rest = f"int main(void) {{ {function}(); }}" if rest is None else rest
    Path("source.c").write_text(SPIN.replace("NAME", function) + rest)
    run("clang-22", "-O1", "-Wl,--build-id", "source.c", *flags, "-o", name)


def record(*arguments):
    Path("out.prof").unlink(missing_ok=True)
    report = run(*RECORD, *arguments).stderr
    return functions(parse(Path("out.prof").read_text())), report


class TestSuites(unittest.TestCase):
    def test_programs_that_are_deleted_or_rebuilt_are_profiled(self):
        names = "deleted", "replaced", "overwritten"
        for flags in [], ["-Wl,--build-id=none"]:
            for name in names:
                build(name, name, *probe_flags(), *flags)
            found, report = record("sh", "-c", SUITE)
            self.assertLessEqual(set(names), found, report)
            self.assertEqual(report.count("/t\n"), 3, report)


class SavedRecordings(unittest.TestCase):
    def test_a_binary_needs_no_debug_information(self):
        build("bare", "spin")
        report = run("pgokit", "record", "--perf-data=alone", "./bare").stderr
        self.assertRegex(report, r"Saved: +[1-9]\d+ samples")
        for options in [], ["--binary=bare"]:
            Path("both").unlink(missing_ok=True)
            done = run(*RECORD, "--perf-data=both", *options, "./bare", status=1)
            self.assertIn("error: the recording is saved in both, but", done.stderr)
            self.assertIn("no debug information", done.stderr)
            done = run("pgokit", "convert", "both", "-o", "p", status=1)
            self.assertRegex(done.stderr, r"\d\d\.\d% in .*bare: it has no debug")


class MovedCode(unittest.TestCase):
    BOTH = {"in_program", "in_library"}
    NAMED = "--binary=mover", "--binary=lib.so"

    @classmethod
    def setUpClass(cls):
        run("clang-22", "-shared", "-fPIC", INPUTS / "move_code.c", "-o", "move.so")
        build("lib.so", "in_library", "-shared", "-fPIC", *probe_flags(), rest="")
        build("mover", "in_program", "./move.so", "-ldl", *probe_flags(), rest=MOVER)

    def test_a_program_that_moves_during_the_recording(self):
        for kind in "anonymous", "file":
            self.assertIn("in_program", record("./mover", kind, "once")[0])

    def test_a_process_that_has_moved_before_or_moves_again(self):
        for words in ("anonymous", "stay"), ("file", "stay"), ("anonymous", "often"):
            command = ["./mover", *words]
            with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
                try:
                    process.stdout.readline()
                    options = f"--pid={process.pid}", "--duration=0.8"
                    found, report = record(*self.NAMED, *options)
                finally:
                    process.kill()
            self.assertLessEqual(self.BOTH, found, report)
            self.assertNotIn("remapped", report)


unittest.main()
