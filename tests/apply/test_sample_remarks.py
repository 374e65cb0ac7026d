# REQUIRES: apply, llvm-22
# RUN: %python %s
"""The remarks on a sample profile, as text and as YAML."""

import re
import unittest

from sampled import Sampled, caller, two_arms, with_lines

CODE = """
define i32 @noise() alwaysinline {
  ret i32 4
}
define i32 @total(i32 %n) {
entry:
  br label %head at 1
head:
  %i = phi i32 [ 0, %entry ], [ %next, %step ]
  %more = icmp ult i32 %i, %n at 2
  br i1 %more, label %test, label %done at 2
test:
  %first = icmp eq i32 %i, 0 at 3
  br i1 %first, label %rare, label %usual at 3
rare:
  call void @log(i32 0) at 4
  br label %step at 4
usual:
  %wide = zext i32 %i to i64 at 6.1
  %x = call i32 @noise() at 6.1
  call void @log(i32 %x) at 6.1
  br label %step at 6.1
step:
  %next = add i32 %i, 1 at 2
  br label %head at 2
done:
  ret i32 %i at 7
}
define i32 @start(i32 %n) {
  %sum = call i32 @total(i32 %n) at 0
  ret i32 %sum at 0
}
declare void @log(i32)
"""
PROFILE = (
    "start:9000:0\n 0: 0\n 0: total:9000\n  2: 3001\n  3: 3000\n  4: 0\n  6.1: 3000\n"
)

INLINED = """\
--- !Passed
Pass:            sample-profile-inline
Name:            Inlined
DebugLoc:        { File: prog.c, Line: 300, Column: 5 }
Function:        start
Args:
  - Callee:          total
    DebugLoc:        { File: prog.c, Line: 200, Column: 0 }
  - String:          ' inlined into '
  - Caller:          start
    DebugLoc:        { File: prog.c, Line: 300, Column: 0 }
  - String:          ' to match profiling context'
  - String:          ' with '
  - String:          '(cost='
  - Cost:            'COST'
  - String:          ', threshold='
  - Threshold:       '225'
  - String:          ')'
  - String:          ' at callsite '
  - String:          start
  - String:          ':'
  - Line:            '0'
...
"""


class Remarks(Sampled):
    def cost(self):
        """What LLVM's own inliner says of the call in start()."""
        done = self.call(
            "opt-22",
            "-passes=sample-profile",
            "-sample-profile-file=in.prof",
            "-pass-remarks=sample-profile-inline",
            "-disable-output",
            input=re.sub(
                r"(?m)^(define .*\))( .*{)$",
                r'\1 "use-sample-profile"\2',
                self.read("in.ll"),
            ),
        )
        return re.search(r"'total' inlined .*cost=(-?\d+)", done.stderr)[1]

    def test_text(self):
        inlined = "inlined into start to match profiling context with"
        popular = "most popular destination for conditional branches at"
        done = self.run_on(CODE, PROFILE, "--print-remarks", "--inline-threshold=225")
        self.assertEqual(
            done.stderr.splitlines(),
            [
                f"remark: prog.c:300:5: total {inlined} (cost={self.cost()}, "
                "threshold=225) at callsite start:0",
                f"remark: prog.c:206:5: noise {inlined} (cost=always): always inline "
                "attribute at callsite total:6.1 @ start:0",
                f"remark: prog.c:203:5: {popular} prog.c:202:5",
                f"remark: prog.c:206:5: {popular} prog.c:203:5",
            ],
        )

    def test_yaml(self):
        self.annotate(CODE, PROFILE, "--remarks=out.yaml", "--inline-threshold=225")
        yaml = self.read("out.yaml")
        self.assertTrue(yaml.startswith(INLINED.replace("COST", self.cost())), yaml)
        names = [
            "Inlined",
            "AlwaysInline",
            *["AppliedSamples"] * 5,
            "PopularDest",
            "PopularDest",
        ]
        self.assertEqual(re.findall(r"(?m)^Name: +(\w+)", yaml), names)
        self.assertRegex(
            yaml,
            r"NumSamples: +'3000'\n.*\n.*LineOffset: +'6'\n.*\n.*Discriminator: +'1'",
        )

    def test_a_missed_inline(self):
        done = self.run_on(
            CODE,
            PROFILE,
            "--print-remarks",
            "--remarks=out.yaml",
            "--inline-threshold=1",
        )
        self.assertIn(
            "total not inlined into start because too costly to inline "
            f"(cost={self.cost()}, threshold=1) at callsite start:0",
            done.stderr,
        )
        self.assertRegex(self.read("out.yaml"), r"^--- !Missed\n.*\nName: +TooCostly")

    def test_llvm_reads_any_file_name(self):
        self.write("in.prof", PROFILE)
        for file in (
            "prog.c",
            "a, b.c",
            "odd: {x} #1.c",
            "[é].c",
            "a{1}.c",
            "dir/x[0].c",
            "null",
        ):
            self.write("in.ll", with_lines(CODE, file))
            self.apply("in.prof", "in.ll", "--remarks=out.yaml")
            self.call(
                "llvm-remarkutil-22", "yaml2bitstream", "out.yaml", "-o", "out.bits"
            )
            count = self.call(
                "llvm-remarkutil-22",
                "count",
                "--parser=bitstream",
                "--group-by=source",
                "out.bits",
            )
            # It leaves double quotes on, in LLVM's own files too.
            self.assertEqual(
                count.stdout.replace('"', "").splitlines()[1:], [f"{file},9"]
            )

    def test_no_remarks_make_an_empty_file(self):
        self.write("out.yaml", "stale")
        self.run_on(
            two_arms("f") + caller("g", "f"), "other:1:1\n 1: 1\n", "--remarks=out.yaml"
        )
        self.assertEqual(self.read("out.yaml"), "")

    def test_a_bad_place_for_remarks(self):
        done = self.run_on(CODE, PROFILE, "--remarks=nowhere/out.yaml", status=1)
        self.assertIn("Could not write nowhere/out.yaml", done.stderr)
        done = self.run_on(CODE, PROFILE, "--remarks=-", status=1)
        self.assertIn("--remarks and -o both name -", done.stderr)


unittest.main()
