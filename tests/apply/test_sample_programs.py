# REQUIRES: apply, llvm-22
# RUN: %python %s
"""Sample profiles on real compiler output, through `apply --prepare` and `cc`."""

import re
import unittest

from sampled import NOTE_SAMPLES, NOTE_SOURCE, Sampled, calls, entries, weights
from workspace import CLANG, CLANGXX, FRONT_END_ONLY, OPT

THROWER = """\
#include <stdio.h>
struct Guard { ~Guard() { puts("left"); } };
int check(int x) {
  Guard guard;
  if (x > 1)
    throw x;
  return x;
}
int main() {
  for (int i = 0; i < 3; i++)
    try { printf("%d\\n", check(i)); } catch (int e) { printf("caught %d\\n", e); }
}
"""
THROWER_PROFILE = (
    "main:9000:10\n 2: 1000\n 2: _Z5checki:3000\n  2: 1000\n  3: 10\n  5: 990\n"
)
PROBES = ["-fpseudo-probe-for-profiling", "-fno-unique-internal-linkage-names"]


class Programs(Sampled):
    def setUp(self):
        super().setUp()
        self.write("a.c", NOTE_SOURCE)
        self.write("lines.prof", NOTE_SAMPLES)

    def cc(self, profile, *words, status=0):
        return self.call("pgokit", "cc", "-p", profile, *words, status=status)

    def sections(self, file):
        return self.call("llvm-readelf-22", "-SW", file).stdout

    def probe_profile(self, change=0):
        """Blocks are numbered from 1 in order, each followed by its calls."""
        ir = self.call(
            CLANG, "-O2", *PROBES, "-S", "-emit-llvm", "a.c", "-o", "-"
        ).stdout
        sums = {
            name: int(n)
            for n, name in re.findall(r'!{i64 -?\d+, i64 (\d+), !"(\w+)"}', ir)
        }
        return self.write(
            "probes.prof",
            "main:9000:10\n 1: 10\n 2: 1010\n 3: 10\n 4: 1000\n 5: note:4000\n"
            f"  1: 1000\n  2: 750\n  3: 250\n  !CFGChecksum: {sums['note'] + change}\n"
            f" !CFGChecksum: {sums['main']}\n",
        )

    def test_prepared_like_clang(self):
        for level in "O1", "O2", "O3", "Os":
            flags = [f"-{level}", "-fprofile-sample-use=lines.prof"]
            self.call(CLANG, *flags, *FRONT_END_ONLY, "a.c", "-o", "front.bc")
            ours = self.apply("lines.prof", "front.bc", f"--prepare={level}")
            self.assertEqual(ours.stderr, "")
            self.assertEqual(weights(ours.stdout, "main"), [[1000, 10], [750, 250]])
            dump = ["-mllvm", "-print-after=sample-profile", "-c", "a.c"]
            theirs = self.call(CLANG, *flags, *dump).stderr
            # LLVM adds one entry, to keep a sampled function from looking cold.
            for our, their in zip(
                *(sum(weights(ir, "main"), []) for ir in (ours.stdout, theirs))
            ):
                self.assertAlmostEqual(our, their, delta=1)

    def test_probes(self):
        profile = self.probe_profile()
        self.call(
            CLANG, "-O2", *PROBES, "-gmlt", *FRONT_END_ONLY, "a.c", "-o", "front.bc"
        )
        self.call(OPT, "-passes=pseudo-probe", "front.bc", "-o", "probed.bc")
        for words in (
            ["front.bc", "--prepare=O2"],
            ["probed.bc"],
            ["probed.bc", "--prepare=O2"],
        ):
            done = self.apply(profile, *words)
            self.assertEqual(done.stderr, "")
            self.assertEqual(
                weights(done.stdout, "main"), [[1000, 10], [750, 250]], words
            )
        message = self.apply(profile, "front.bc", status=1).stderr
        self.assertRegex(
            message, "counts pseudo-probes, but function main has none.*--prepare"
        )

    def test_a_changed_callee_is_left_out(self):
        self.call(CLANG, "-O2", "-gmlt", *FRONT_END_ONLY, "a.c", "-o", "front.bc")
        done = self.apply(self.probe_profile(change=1), "front.bc", "--prepare=O2")
        self.assertRegex(
            done.stderr, "control flow of note has changed.* 2000 samples are not used"
        )
        self.assertEqual(calls(done.stdout, "main"), ["note"])
        self.assertEqual(weights(done.stdout, "main"), [[1000, 10]])
        self.assertIsNone(entries(done.stdout, "note"))

    def test_cc_needs_no_debug_flags_and_adds_none(self):
        done = self.cc(
            "lines.prof", "--print-remarks", CLANG, "-O2", "-MD", "-c", "a.c"
        )
        self.assertRegex(
            done.stderr,
            "remark: a.c:11:5: note inlined into main .* at callsite main:2",
        )
        self.assertNotIn("warning", done.stderr)
        self.assertNotIn(".debug", self.sections("a.o"))
        self.assertNotIn("/dev/null", self.read("a.d"))
        ir = self.cc(
            "lines.prof", CLANG, "-O2", "-S", "-emit-llvm", "a.c", "-o", "-"
        ).stdout
        self.assertEqual(entries(ir, "main"), 10)

    def test_cc_builds_programs_that_run(self):
        for profile, *flags in [
            ("lines.prof", "-O0"),
            ("lines.prof", "-O2", "-flto=thin", "-fuse-ld=lld-22"),
            (self.probe_profile(), "-O2", "-g"),
        ]:
            self.assertEqual(self.cc(profile, CLANG, *flags, "a.c").stderr, "")
            self.assertEqual(self.call("./a.out").stdout, "fourth\n")

    def test_cc_keeps_the_probes_for_the_next_profile(self):
        for profile in "lines.prof", self.probe_profile():
            self.cc(profile, CLANG, "-O2", *PROBES, "-c", "a.c")
            self.assertRegex(self.sections("a.o"), r"\.pseudo_probe ")

    def test_cc_with_unique_names(self):
        flags = [CLANG, "-O2", "-funique-internal-linkage-names", "-c", "a.c"]
        name = re.search(
            r"@(\w+\.__uniq\.\d+)",
            self.call(*flags, *FRONT_END_ONLY, "-S", "-o", "-").stdout,
        )[1]
        profile = self.write("unique.prof", NOTE_SAMPLES.replace("note", name))
        self.assertIn(
            f"{name} inlined into main",
            self.cc(profile, "--print-remarks", *flags).stderr,
        )
        warning = self.cc(profile, CLANG, "-O2", "-c", "a.c").stderr
        self.assertRegex(warning, "such as note; .* -funique-internal-linkage-names")

    def test_cc_inlines_code_that_throws(self):
        profile, source = self.write("p", THROWER_PROFILE), self.write("b.cpp", THROWER)
        done = self.cc(profile, "--print-remarks", CLANGXX, "-O2", source)
        self.assertIn("_Z5checki inlined into main", done.stderr)
        self.assertEqual(
            self.call("./a.out").stdout, "left\n0\nleft\n1\nleft\ncaught 2\n"
        )

    def test_cc_only_warns_of_a_function_without_lines(self):
        source = self.write(
            "b.c", "__attribute__((nodebug)) int main(void) { return 0; }"
        )
        done = self.cc("lines.prof", CLANG, "-O2", source)
        self.assertIn(
            "warning: b.c: No debug information found in function main", done.stderr
        )

    def test_cc_adds_to_clangs_optimisation_record(self):
        words = [CLANG, "-O2", "-c", "a.c", "-fsave-optimization-record"]
        self.cc("lines.prof", *words)
        passes = set(re.findall(r"(?m)^Pass: +(\S+)", self.read("a.opt.yaml")))
        self.assertLessEqual(
            {"sample-profile", "sample-profile-inline", "asm-printer"}, passes
        )
        self.call("llvm-remarkutil-22", "yaml2bitstream", "a.opt.yaml", "-o", "a.bits")
        self.cc("lines.prof", *words, "-foptimization-record-passes=asm-printer")
        self.assertNotIn("sample-profile", self.read("a.opt.yaml"))


unittest.main()
