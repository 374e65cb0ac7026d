# REQUIRES: apply
# UNSUPPORTED: quick
# RUN: %python %s
"""apply and cc with each release of clang, against that clang's own profile use.

The last cases are one for each difference in src/ir/llvm/releases.h.
"""

import re
import unittest

from clang_releases import CXX, each_clang
from sampled import NOTE_SAMPLES, NOTE_SOURCE, weights
from workspace import FRONT_END_ONLY, INPUTS, Workspace, comparable, entry_count

SHAPES = [*CXX, "-std=c++20", INPUTS / "shapes.cpp"]
USE_LISTS = ["-Xclang", "-emit-llvm-uselists"]

FILL = """\
__attribute__((noinline)) void fill(char *bytes, int n) {
  __builtin_memset(bytes, n, n);
}
int main(int one, char **words) {
  char bytes[16];
  for (int i = 0; i < 20000; i++) {
    fill(bytes, 8 * one);
    __asm__("" :: "r"(bytes) : "memory");
  }
}
"""
LOOP = """\
volatile int sink;
__attribute__((noinline)) void spin(int n) {
  for (int i = 0; i < n; i++)
    if (i % 3)
      sink = i;
}
int main(int one, char **words) {
  spin(300 * one);
}
"""
OUTSIDE = """\
int toupper(int), tolower(int);
int (*volatile targets[])(int) = {toupper, toupper, tolower};
int main(void) {
  for (int i = 0; i < 300; i++)
    targets[i % 3](65);
}
"""


def functions(ir):
    """The definitions, without the names and numbers of values and metadata."""
    return [
        re.sub(r"[!#]\d+|%[\w.]+|^[\w.]+:\n", "", part, flags=re.M).strip()
        for part in comparable(ir)
        if part.startswith("define ")
    ]


class Releases(Workspace):
    def profile(self, clang, *words):
        self.call("pgokit", "merge", self.train(clang, *words), "-o", "p.profdata")
        return "p.profdata"

    def cc(self, profile, *words, **options):
        return self.call("pgokit", "cc", "-p", profile, *words, **options)

    def assert_same_as_clang(self, clang, level, *words):
        """Compare the IR with clang's at the point where it has read the profile."""
        profile = self.profile(clang, f"-{level}", *words)
        dump = ["-mllvm", "-print-after=pgo-instr-use", "-c", "-o", "theirs.o"]
        use = f"-fprofile-use={profile}"
        theirs = self.call(clang, f"-{level}", use, *dump, *words)
        self.call(clang, f"-{level}", *FRONT_END_ONLY, *USE_LISTS, *words, "-ofront.bc")
        ours = self.apply(profile, "front.bc", f"--prepare={level}")
        self.assertEqual(ours.stderr, "")
        self.assertEqual(functions(ours.stdout), functions(theirs.stderr))
        return ours.stdout

    @each_clang()
    def test_same_counts_and_weights(self, clang, release):
        for level in "O0", "O2", "O3", "Os":
            ir = self.assert_same_as_clang(clang, level, *SHAPES)
            self.assertEqual(entry_count(ir, "_Z16copy_and_comparePcPKcj"), 4000)
            self.assertIn('!"VP", i32 0, i64 4000,', ir)

    @each_clang()
    def test_same_code_through_cc(self, clang, release):
        source = self.write("loop.c", LOOP)
        profile = self.profile(clang, "-O2", source)
        words = ["-O2", "-fno-verbose-asm", "-S", source, "-o", "-"]
        ours = self.cc(profile, clang, *words)
        theirs = self.call(clang, f"-fprofile-use={profile}", *words)
        self.assertEqual((ours.stdout, ours.stderr), (theirs.stdout, ""))
        self.assertNotEqual(ours.stdout, self.call(clang, *words).stdout)

    @each_clang()
    def test_a_program_through_cc(self, clang, release):
        profile = self.profile(clang, "-O2", *SHAPES)
        self.assertEqual(self.cc(profile, clang, "-O2", "-g", *SHAPES).stderr, "")
        self.assertEqual(self.call("./a.out").stdout, self.call("./trainee").stdout)

    @each_clang()
    def test_samples(self, clang, release):
        source = self.write("a.c", NOTE_SOURCE)
        profile = self.write("a.prof", NOTE_SAMPLES)
        flags = ["-O2", f"-fprofile-sample-use={profile}", source]
        self.call(clang, *flags, *FRONT_END_ONLY)
        ours = weights(self.apply(profile, "a.bc", "--prepare=O2").stdout, "main")
        self.assertEqual(ours, [[1000, 10], [750, 250]])
        dump = ["-mllvm", "-print-after=sample-profile", "-fsample-profile-use-profi"]
        theirs = weights(self.call(clang, *flags, *dump, "-c").stderr, "main")
        for our, their in zip(sum(ours, []), sum(theirs, []), strict=True):
            self.assertAlmostEqual(our, their, delta=1)  # LLVM adds one entry.

    @each_clang()
    def test_pseudo_probes(self, clang, release):
        words = [clang, "-O2", "-fpseudo-probe-for-profiling", self.write("l.c", LOOP)]
        ir = self.call(*words, "-S", "-emit-llvm", "-o", "-").stdout
        checksum = re.search(r'i64 (\d+), !"spin"}', ir)[1]
        text = f"spin:900:7\n 1: 7\n 2: 307\n 4: 300\n !CFGChecksum: {checksum}\n"
        done = self.cc(self.write("p", text), *words, "-S", "-emit-llvm", "-o", "-")
        self.assertEqual((entry_count(done.stdout, "spin"), done.stderr), (7, ""))

    @each_clang()
    def test_the_result_is_for_the_release_that_wrote_the_input(self, clang, release):
        source = self.write("loop.c", LOOP)
        profile = self.profile(clang, "-O2", source)
        for form in [], ["-S"]:
            self.call(clang, "-O2", *FRONT_END_ONLY, *form, source, "-o", "in")
            words = ["-p", profile, "--prepare=O2", *form, "in", "-o", "out"]
            self.assertEqual(self.call("pgokit", "apply", *words).stderr, "")
            ir = self.call(clang, "-xir", "out", "-S", "-emit-llvm", "-o", "-").stdout
            self.assertEqual(weights(ir, "spin")[-1], [100, 200])

    @each_clang()
    def test_loop_entries(self, clang, release):
        source = self.write("loop.c", LOOP)
        option = ["-mllvm", "-pgo-instrument-loop-entries"]
        if release >= 20:
            self.assert_same_as_clang(clang, "O2", *option, source)
            return
        profile = self.write("p", ":ir\n:instrument_loop_entries\nspin\n1\n1\n1\n")
        done = self.cc(profile, clang, "-O2", "-c", source, status=1)
        self.assertIn("entries of loops, which LLVM 19 cannot follow", done.stderr)

    @each_clang()
    def test_data_is_placed_or_there_is_a_warning(self, clang, release):
        accesses = "DataAccessProfiles:\n  KnownColdSymbols: [ sink ]\n"
        words = [clang, "-O2", "-S", self.write("loop.c", LOOP), "-o", "-"]
        done = self.cc(self.write("p.yaml", accesses), *words)
        self.assertEqual(".bss.unlikely" in done.stdout, release >= 21)
        self.assertEqual("ignores the section prefixes" in done.stderr, release < 21)

    @each_clang()
    def test_heap_attributes_are_removed_as_clang_does(self, clang, release):
        module = self.write(
            "heap.ll",
            'declare ptr @malloc(i64)\ndefine ptr @f() {\n'
            '%p = call ptr @malloc(i64 8) "memprof"="cold"\nret ptr %p\n}\n',
        )
        profile = self.write("p", ":ir\nf\n742261418966908927\n1\n1\n")
        ours = self.apply(profile, module, "--prepare=O2", f"--for-llvm={release}")
        theirs = self.call(clang, "-O2", "-S", "-emit-llvm", module, "-o", "-")
        self.assertEqual('"memprof"' in theirs.stdout, release < 22)
        self.assertEqual('"memprof"' in ours.stdout, release < 22)

    @each_clang()
    def test_a_promoted_size_survives_the_optimiser(self, clang, release):
        profile = self.profile(clang, "-O2", self.write("fill.c", FILL))
        ir = self.cc(profile, clang, "-O2", "-S", "-emit-llvm", "fill.c", "-o-").stdout
        self.assertRegex(ir, r"call void @llvm.memset.*, i64 8, i1 false")

    @each_clang()
    def test_no_size_is_promoted_at_the_first_level(self, clang, release):
        profile = self.profile(clang, "-O1", self.write("fill.c", FILL))
        words = ["-O1", "-fno-verbose-asm", "-S", "fill.c", "-o-"]
        theirs = self.call(clang, f"-fprofile-use={profile}", *words)
        self.assertEqual(self.cc(profile, clang, *words).stdout, theirs.stdout)

    @each_clang()
    def test_the_place_of_size_zero(self, clang, release):
        source = self.write("fill.c", FILL.replace("8 * one", "i % 4 ? 0 : 8 * one"))
        ir = self.assert_same_as_clang(clang, "O2", source)
        zero, eight = "i64 0, i64 15000", "i64 8, i64 5000"
        self.assertIn(f"{eight}, {zero}" if release >= 23 else f"{zero}, {eight}", ir)

    @each_clang()
    def test_several_targets_outside_the_program(self, clang, release):
        ir = self.assert_same_as_clang(clang, "O2", self.write("outside.c", OUTSIDE))
        values = "i64 0, i64 300" if release >= 23 else "i64 0, i64 200, i64 0, i64 100"
        self.assertIn(f'!"VP", i32 0, i64 300, {values}}}', ir)


unittest.main()
