# REQUIRES: llvm-22
# RUN: %python %s
"""pgokit under the name llvm-profdata, called as other people's tools call that."""

import re
import shutil
import unittest

from tool_test import PEER, ToolTest
from trees import BUILD

PROGRAM = """\
int leap(int year) {
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}
int idle(int x) { return x > 0 && x < 9; }
int atoi(const char *);
int main(int argc, char **argv) { return leap(atoi(argv[1])) > 1; }
"""
RUST = """\
#[no_mangle]
#[inline(never)]
fn step(n: u32) {
    if n % 10 == 0 { println!("{}", n); }
}
fn main() { for n in 0..500 { step(std::hint::black_box(n)); } }
"""
RUNS = ["2000.profraw", "2023.profraw", "2024.profraw"]
LISTED = "".join(f"{run}\n" for run in RUNS)
CALLERS = {
    "cargo-llvm-cov": ["-sparse", "-f", "list", "-o", "out", "-failure-mode=all"],
    "grcov": ["-f", "-", "-sparse", "-o", "out"],
    "CPython": ["-output=out", *RUNS],
    "Firefox": ["-o", "out", *RUNS],
    "Chromium": ["-o", "out", "-sparse=true", "-f", "list"],
    "Bazel": ["-output", "out", *RUNS],
    "oss-fuzz": ["-j=1", "-sparse", *RUNS, "--text", "-o", "out"],
}


class Callers(ToolTest):
    def setUp(self):
        super().setUp()
        self.drop_in = self.folder / "llvm-profdata"
        self.drop_in.symlink_to(BUILD / "bin/pgokit")

    def train(self, *flags):
        self.run_tool("clang-22", *flags, self.save(PROGRAM, "app.c"), "-o", "app")
        for run in RUNS:
            self.run_tool("./app", run[:4], env={"LLVM_PROFILE_FILE": run})

    def call(self, tool, arguments):
        self.run_tool(tool, "merge", *arguments, input=LISTED)
        self.assertEqual(self.stderr, "")
        return (self.folder / "out").rename(self.path())

    def test_each_command_line(self):
        self.train("-fprofile-instr-generate", "-fcoverage-mapping")
        self.save(LISTED, "list")
        for caller, arguments in CALLERS.items():
            with self.subTest(caller):
                ours, theirs = (self.call(t, arguments) for t in (self.drop_in, PEER))
                if "--text" not in arguments:
                    ours, theirs = (
                        self.merge("--text", each, tool=PEER) for each in (ours, theirs)
                    )
                self.assertEqual(ours.read_text(), theirs.read_text())
                self.assertRegex(ours.read_text(), r"(?m)^leap\n(.*\n){5}3\n")
                is_sparse = any("sparse" in word for word in arguments)
                self.assertEqual("idle" not in ours.read_text(), is_sparse)

    def test_a_coverage_report_with_mcdc(self):
        self.train("-fprofile-instr-generate", "-fcoverage-mapping", "-fcoverage-mcdc")
        profiles = [self.merge("-sparse", *RUNS, tool=t) for t in (self.drop_in, PEER)]
        for words, expected in [
            (["report", "--show-mcdc-summary"], r"TOTAL .* 5 +4 +20.00%\n"),
            (["show", "--show-mcdc"], r"MC/DC Coverage for Decision: 33.33%"),
            (["export"], r'"mcdc_records":\[\['),
        ]:
            ours, theirs = (
                self.run_tool("llvm-cov-22", *words, "app", f"-instr-profile={profile}")
                for profile in profiles
            )
            self.assertEqual(ours, theirs)
            self.assertRegex(ours, expected)

    @unittest.skipUnless(shutil.which("rustc"), "rustc is not installed")
    def test_rustc_uses_what_it_generated(self):
        rustc = ["rustc", "-O", "-Ccodegen-units=1", self.save(RUST, "app.rs")]
        self.run_tool(*rustc, f"-Cprofile-generate={self.folder}")
        for run in "12":
            self.run_tool("./app", env={"LLVM_PROFILE_FILE": f"runs/{run}.profraw"})
        profile = self.merge("runs", tool=self.drop_in)
        strict = "-Cllvm-args=-pgo-warn-missing-function"
        ir = self.run_tool(
            *rustc, f"-Cprofile-use={profile}", strict, "--emit=llvm-ir=-"
        )
        self.assertEqual(self.stderr, "")
        node = re.search(r"define .* @step\(.* !prof (!\d+)", ir)[1]
        self.assertIn(f'{node} = !{{!"function_entry_count", i64 1000}}', ir)
        self.assertRegex(ir, '"branch_weights", i32 (100, i32 900|900, i32 100)}')


unittest.main()
