# REQUIRES: apply, llvm-22
# RUN: %python %s
"""The apply command: streams, kinds of input, refusals, and how pgokit finds it."""

import os
import shutil
import unittest

from workspace import CLANG, FRONT_END_ONLY, OPT, Workspace
from workspace import attached, counters_of, entry_count, record

MODULE = """\
declare void @work()
define void @choose(i1 %flag) {
  br i1 %flag, label %yes, label %no
yes:
  call void @work()
  ret void
no:
  ret void
}
"""


class Command(Workspace):
    def setUp(self):
        super().setUp()
        self.write("in.ll", MODULE)
        counted = self.call(OPT, "-passes=pgo-instr-gen", "-S", "in.ll").stdout
        self.hash, _ = counters_of(counted)["choose"]
        self.profile("a.proftext", [30, 12])

    def profile(self, name, counts, header=":ir\n", hash=None):
        return self.write(name, header + record("choose", hash or self.hash, counts))

    def test_text_bitcode_and_streams(self):
        def piped(data, *options):
            command = ["pgokit", "apply", "-p", "a.proftext", *options, "-", "-o", "-"]
            return self.call(*command, input=data, text=False).stdout

        bitcode = piped(MODULE.encode())
        self.assertEqual(bitcode[:4], b"BC\xc0\xde")
        plain_bitcode = self.call(OPT, "in.ll", text=False).stdout
        from_windows = b"\xef\xbb\xbf" + MODULE.replace("\n", "\r\n").encode()
        for ir in (
            self.call(OPT, "-S", input=bitcode, text=False).stdout.decode(),
            piped(plain_bitcode, "-S").decode(),
            piped(from_windows, "-S").decode(),
            self.apply("-", "in.ll", input=self.read("a.proftext")).stdout,
        ):
            self.assertEqual(entry_count(ir, "choose"), 42)
            self.assertEqual(attached(ir, "br i1"), '!"branch_weights", i32 30, i32 12')

    def test_profiles_add_up_and_the_input_can_be_replaced(self):
        self.profile("runs/b.proftext", [100, 0])
        self.profile("runs/c.proftext", [0, 1000])
        self.call(*"pgokit apply -p a.proftext -p runs -S in.ll -o in.ll".split())
        self.assertEqual(entry_count(self.read("in.ll"), "choose"), 1142)
        self.assertIn("applied", self.apply("a.proftext", "in.ll", status=1).stderr)

    def test_stale_profiles_are_reported(self):
        for profile, message in (
            (self.profile("hash", [7, 9], hash=5), "hash mismatch); counts of up to 9"),
            (self.profile("size", [1, 2, 3]), "different number of counters"),
            (self.write("other", ":ir\n" + record("f", 1, [1])), "none of this module"),
        ):
            with self.subTest(message):
                done = self.apply(profile, "in.ll")
                self.assertIn(message, done.stderr)
                self.assertIsNone(entry_count(done.stdout, "choose"))

    def test_refusals_leave_the_output_alone(self):
        source = self.write("main.c", "int main(void) { return 0; }\n")
        self.call(CLANG, "-c", source)
        self.call(CLANG, *FRONT_END_ONLY, source)
        (self.folder / "cut.bc").write_bytes(
            (self.folder / "main.bc").read_bytes()[:96]
        )
        self.call(OPT, "-passes=pgo-instr-gen", "in.ll", "-o", "counting.bc")
        self.write("typo.ll", MODULE.replace("call void", "cal void"))
        self.write("loop.ll", "define i8 @f() {\n %a = add i8 %a, 1\n ret i8 %a\n}\n")
        self.write("empty.ll", "")
        self.profile("front-end", [1, 2], ":fe\n")
        self.profile("coverage", [1, 1], ":ir\n:single_byte_coverage\n")
        self.profile("late", [1, 2], ":csir\n", hash=self.hash | 1 << 60)
        self.write("out.ll", "precious")
        for words, message in (
            ("-p front-end in.ll", "front-end profile.* give it to clang"),
            ("-p coverage in.ll", "coverage profile"),
            ("-p late in.ll", "context-sensitive"),
            ("-p absent in.ll", "absent: No such file"),
            ("-p a.proftext absent.ll", "absent.ll: No such file"),
            ("-p a.proftext typo.ll", r"typo.ll:5:3: "),
            ("-p a.proftext loop.ll", "loop.ll: invalid IR"),
            ("-p a.proftext empty.ll", "empty.ll: the file is empty"),
            ("-p a.proftext cut.bc", "cut.bc"),
            ("-p a.proftext main.o", "machine code.*-emit-llvm"),
            ("-p a.proftext counting.bc", "is instrumented"),
            ("-p a.proftext a.proftext in.ll", "each profile needs its own -p"),
            ("-p a.proftext --prepare=O7 in.ll", "O7"),
            ("-p - -", "standard input is taken"),
            ("in.ll", "no profile given"),
        ):
            with self.subTest(words):
                done = self.call(
                    "pgokit", "apply", *words.split(), "-o", "out.ll", status=1
                )
                self.assertRegex(done.stderr, message)
                self.assertEqual(self.read("out.ll"), "precious")

    def test_the_target_is_found_among_all(self):
        """Only a known target allows inlining into a function with more features."""
        code = """
            define internal i32 @g(i32 %x) "target-features"="+m" {
              %y = mul i32 %x, %x
              ret i32 %y
            }
            define i32 @f(i32 %x) "target-features"="+m,+a" {
              %y = call i32 @g(i32 %x)
              ret i32 %y
            }
        """
        for target, is_known in ("riscv64", True), ("unknown", False):
            module = self.write("other.ll", f'target triple = "{target}"{code}')
            ir = self.apply("a.proftext", module, "--prepare=O2").stdout
            self.assertEqual("@g(" not in ir, is_known)

    def test_hand_over(self):
        pgokit = shutil.which("pgokit")
        os.symlink(pgokit, self.folder / "link")
        for command in ("apply", "cc"):
            usage = self.call("./link", command, "--help", env={"PATH": ""}).stdout
            self.assertIn(f"Usage: pgokit {command} -p PROFILE", usage)
        # This is all that a build without LLVM installs.
        alone = shutil.copy(pgokit, self.folder)
        self.call(alone, "merge", "a.proftext", "-o", "a.profdata")
        for command in ("apply", "cc"):
            done = self.call(alone, command, status=1)
            self.assertRegex(done.stderr, f"'pgokit {command}' needs .* Jansson")


unittest.main()
