# REQUIRES: apply, llvm-22
# RUN: %python %s
"""Which records of a sample profile reach which instructions, and what is written."""

import re
import unittest

from sampled import (
    Sampled,
    arms,
    caller,
    entries,
    guid,
    numbers,
    two_arms,
    weights,
    with_lines,
)
from workspace import OPT

# while (more()) if (odd()) work(); else *p = 0;   with the whole `if` on one line
ONE_LINE = """
declare i1 @more()
declare i1 @odd()
declare void @work()
define void @spin(ptr %p) {
  br label %head at 1
head:
  %more = call i1 @more() at 2
  br i1 %more, label %test, label %done at 2
test:
  %odd = call i1 @odd() at 3
  br i1 %odd, label %then, label %else at 3
then:
  call void @work() at 3.1
  br label %head at 3.1
else:
  store i32 0, ptr %p at 3.2
  br label %head at 3.2
done:
  ret void at 4
}
"""
ONE_LINE_PROFILE = (
    "spin:16696:0\n2: 5553\n3: 5391\n# The first arm.\n3.1: 5752  work:5860\n"
)

INDIRECT = """
source_filename = "dir/prog.c"
define void @dispatch(ptr %f) {
  call void %f() at 1
  ret void at 2
}
define internal void @near() {
  ret void at 1
}
"""
INDIRECT_PROFILE = "dispatch:2000:1000\n 1: 1000 a:30 near:900 b:50 c:20\n 2: 1000\n"


class Lines(Sampled):
    def test_weights_entry_count_and_call_counts(self):
        profile = f"f:200:100\n{arms(70, 30)}g:80:40\n 1: 40 f:40\n 9: 40\n"
        ir = self.annotate(
            two_arms("f") + caller("g", "f") + two_arms("unsampled"), profile
        )
        self.assertEqual(weights(ir, "f"), [[70, 30]])
        self.assertEqual(weights(ir, "g", "call"), [[40]])
        self.assertEqual(
            [entries(ir, name) for name in ("f", "g", "unsampled")], [100, 40, None]
        )
        self.assertEqual(weights(ir, "unsampled"), [None])

    def test_a_block_without_a_record_gets_the_rest(self):
        ir = self.annotate(two_arms("f"), "f:170:100\n 1: 100\n 2: 70\n")
        self.assertEqual(weights(ir, "f"), [[70, 30]])

    def test_discriminators_tell_arms_apart(self):
        loop, choice = weights(self.annotate(ONE_LINE, ONE_LINE_PROFILE), "spin")
        self.assertEqual(choice[1], 0)
        self.assertTrue(5391 <= choice[0] <= 5752, choice)
        self.assertEqual(loop, [choice[0], 1])

    def test_ignoring_discriminators_adds_up_a_line(self):
        options = ["--ignore-discriminators", "--remarks=out.yaml"]
        _, choice = weights(self.annotate(ONE_LINE, ONE_LINE_PROFILE, *options), "spin")
        self.assertRegex(
            self.read("out.yaml"), r"NumSamples: +'11143'\n.*\n.*LineOffset: +'3'"
        )
        self.assertEqual(choice, [5572, 5571])

    def test_counts_as_sampled(self):
        options = ["--ignore-discriminators", "--no-inference"]
        ir = self.annotate(ONE_LINE, ONE_LINE_PROFILE, *options)
        self.assertEqual(weights(ir, "spin"), [[11143, 5553], [11143, 11143]])

    def test_code_without_discriminators_needs_preparing(self):
        code = re.sub(r"(at 3)\.\d", r"\1", ONE_LINE)
        warning = self.run_on(code, ONE_LINE_PROFILE).stderr
        self.assertRegex(warning, "5752 samples are not used.* add --prepare")
        profile = "spin:300:0\n 2: 101\n 3: 100\n 3.1: 75\n 3.2: 25\n"
        ir = self.annotate(code, profile, "--prepare=O0")
        self.assertEqual(weights(ir, "spin"), [[100, 1], [75, 25]])

    def test_flow_sensitive_bits_are_dropped(self):
        # Here the discriminators are not encoded, so those of the arms are 2 and 4.
        profile = (
            f"spin:300:0\n 2: 101\n 3: 100\n 3.2: 40\n 3.{2 + 256}: 35\n 3.4: 25\n"
        )
        ir = self.annotate(ONE_LINE, profile, "--profile-isfs")
        self.assertEqual(weights(ir, "spin")[1], [75, 25])

    def test_code_that_was_inlined_earlier(self):
        self.write(
            "a.ll",
            with_lines(
                two_arms("f", attributes="alwaysinline") + caller("g", "f", "f")
            ),
        )
        self.call(OPT, "-passes=always-inline", "a.ll", "-o", "inlined.bc")
        profile = f"g:400:100\n 1: f:200\n{arms(90, 10, 2)} 2: f:200\n{arms(20, 80, 2)}"
        for options in [], ["--no-inline"]:
            ir = self.apply(self.write("p", profile), "inlined.bc", *options).stdout
            self.assertEqual(weights(ir, "g"), [[90, 10], [20, 80]])
            self.assertIsNone(entries(ir, "f"))

    def test_counts_beyond_32_bits_keep_their_ratio(self):
        ir = self.annotate(
            two_arms("f"), f"f:{2**53}:{2**52}\n{arms(3 * 2**50, 2**50)}"
        )
        yes, no = (n % 2**32 for n in weights(ir, "f")[0])
        self.assertAlmostEqual(yes / no, 3)
        self.assertEqual(entries(ir, "f"), 2**52)

    def test_profiles_are_added_up(self):
        self.write("more.prof", f"f:20:10\n{arms(1, 9)}")
        ir = self.annotate(
            two_arms("f"), f"f:200:100\n{arms(70, 30)}", "-p", "more.prof"
        )
        self.assertEqual(weights(ir, "f"), [[71, 39]])


class Names(Sampled):
    def test_suffixes(self):
        for in_code, in_profile in [
            ("f.llvm.123", "f"),
            ("f", "f.llvm.456"),
            ("f.part.0.llvm.7", "f"),
            ("f.__uniq.99", "f"),
            ("f.__uniq.99.llvm.3", "f.__uniq.99"),
        ]:
            with self.subTest(in_code):
                ir = self.annotate(
                    two_arms(in_code), f"{in_profile}:20:10\n{arms(7, 3)}"
                )
                self.assertEqual(weights(ir, in_code), [[7, 3]])

    def test_unique_suffixes_keep_static_functions_apart(self):
        profile = f"f.__uniq.1:20:10\n{arms(7, 3)}f.__uniq.2:20:10\n{arms(1, 9)}"
        ir = self.annotate(two_arms("f.__uniq.2"), profile)
        self.assertEqual(weights(ir, "f.__uniq.2"), [[1, 9]])

    def test_every_format_gives_the_same(self):
        code = INDIRECT + two_arms("f") + caller("g", "f")
        profile = f"g:2000:1000\n 1: f:2000\n{arms(900, 100, 2)}{INDIRECT_PROFILE}"
        expected = self.annotate(code, profile)
        self.assertEqual(weights(expected, "g"), [[900, 100]])
        for options in ["--binary"], ["--extbinary"], ["--extbinary", "--use-md5"]:
            self.call(
                "llvm-profdata-22",
                "merge",
                "--sample",
                *options,
                "in.prof",
                "-o",
                "binary",
            )
            self.assertEqual(self.apply("binary", "in.ll").stdout, expected, options)

    def test_a_listed_symbol_without_samples_never_ran(self):
        self.run_on(
            two_arms("f") + two_arms("idle") + two_arms("new"), f"f:20:10\n{arms(7, 3)}"
        )
        symbols = self.write("symbols", "f\nidle\n")
        self.call(
            "llvm-profdata-22",
            "merge",
            "--sample",
            "--extbinary",
            f"--prof-sym-list={symbols}",
            "in.prof",
            "-o",
            "listed",
        )
        ir = self.apply("listed", "in.ll").stdout
        self.assertEqual(
            [entries(ir, name) for name in ("f", "idle", "new")], [10, 0, None]
        )

    def test_a_symbol_may_be_listed_by_its_hash(self):
        self.run_on(two_arms("f") + two_arms("idle"), f"f:20:10\n{arms(7, 3)}")
        # The peer copies the number, which pgokit then reads as a hash.
        symbols = self.write("symbols", f"{guid('idle') % 2**64}\n")
        options = "--sample", "--extbinary", f"--prof-sym-list={symbols}"
        self.call("llvm-profdata-22", "merge", *options, "in.prof", "-o", "listed")
        self.assertEqual(entries(self.apply("listed", "in.ll").stdout, "idle"), 0)


class Records(Sampled):
    def test_call_targets(self):
        targets = [
            guid("dir/prog.c;near"),
            900,
            guid("b"),
            50,
            guid("a"),
            30,
            guid("c"),
            20,
        ]
        for options, kept in (
            ([], 3),
            (["--max-value-records=1"], 1),
            (["--max-value-records=9"], 4),
        ):
            ir = self.annotate(INDIRECT, INDIRECT_PROFILE, *options)
            self.assertEqual(
                weights(ir, "dispatch", "call"), [[0, 1000] + targets[: 2 * kept]]
            )

    def test_promotion_finds_a_static_target(self):
        ir = self.annotate(INDIRECT, INDIRECT_PROFILE, "--promote")
        self.assertEqual(weights(ir, "dispatch"), [[900, 100]])
        self.assertEqual(weights(ir, "dispatch", "call void @near"), [[900]])

    def test_a_context_at_an_indirect_call_becomes_a_target(self):
        ir = self.annotate(
            INDIRECT, "dispatch:900:500\n 1: 100 a:100\n 1: near:400\n  1: 400\n"
        )
        record = [0, 500, guid("dir/prog.c;near"), 400, guid("a"), 100]
        self.assertEqual(weights(ir, "dispatch", "call"), [record])
        self.assertEqual(entries(ir, "near"), 400)

    def test_the_summary_is_llvms(self):
        code = two_arms("f") + caller("g", "f")
        profile = f"f:20:10\n{arms(7, 3)}"
        profile += f"g:2000:1000\n 9: 990\n 1: f:2000\n{arms(900, 100, 2)}"
        ours = self.annotate(code, profile)
        theirs = self.call(
            OPT, "-passes=sample-profile", "-sample-profile-file=in.prof", "-S", "in.ll"
        )

        def summary(ir):
            nodes = re.findall(
                r'(?m)^!\d+ = !{(!"(?:Total|Max|Num|Is).*|i32 \d+, i64.*)}', ir
            )
            return [numbers(node) for node in nodes]

        self.assertIn('!"ProfileFormat", !"SampleProfile"', ours)
        self.assertGreater(len(summary(ours)), 20)
        self.assertEqual(summary(ours), summary(theirs.stdout))


class Complaints(Sampled):
    BARE = "define void @bare() {\n  ret void\n}\n"
    NO_LINES = "No debug information found in function bare.*-gline-tables-only"

    def test_no_debug_information_at_all(self):
        done = self.run_on(self.BARE, "bare:100:0\n0: 0\n1: 100\n", status=1)
        self.assertRegex(done.stderr, "error: .*" + self.NO_LINES)
        self.assertEqual(done.stdout, "")

    def test_no_debug_information_in_one_function(self):
        done = self.run_on(
            self.BARE + two_arms("f"), f"bare:9:0\n 1: 9\nf:20:10\n{arms(7, 3)}"
        )
        self.assertRegex(done.stderr, "warning: .*" + self.NO_LINES)
        self.assertEqual(weights(done.stdout, "f"), [[7, 3]])

    def test_another_program(self):
        done = self.run_on(two_arms("f"), "g:9:0\n 1: 9\n")
        self.assertIn("the profile has none of this module's functions", done.stderr)

    def test_other_source(self):
        done = self.run_on(two_arms("f"), "f:900:0\n 50: 900\n")
        self.assertIn(
            "none of the 900 samples of f is on a line that it has", done.stderr
        )
        self.assertIsNone(entries(done.stdout, "f"))
        done = self.run_on(two_arms("f"), "f:1000:0\n 1: 100\n 50: 900\n")
        self.assertIn("only 100 of 1000 samples found an instruction", done.stderr)

    def test_bad_profiles(self):
        for profile, message in [
            (
                "f:100:BAD\n0: 0\n",
                "in.prof:1: Expected 'mangled_name:NUM:NUM', found f:100:BAD",
            ),
            (
                "f:100:0\n0: 0\n1: BAD\n",
                "in.prof:3: Expected 'NUM[.NUM]: NUM[ mangled_name:NUM]*'",
            ),
        ]:
            self.assertIn(message, self.run_on(two_arms("f"), profile, status=1).stderr)
        missing = self.apply("missing.prof", "in.ll", status=1).stderr
        self.assertIn(
            "Could not open file missing.prof: No such file or directory", missing
        )


unittest.main()
