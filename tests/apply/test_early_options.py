# REQUIRES: apply
# RUN: %python %s
"""Through cc, the options that concern clang's early passes act as under clang."""

import re
import unittest

from clang_releases import CXX, each_clang
from workspace import INPUTS, Workspace

HEADER = "static inline int twice(int x) { return x > 9 ? x : 2 * x; }\n"
SOURCE = """\
#include "twice.h"
volatile int sink;
static void note(int x) {
  if (x % 4)
    sink = x;
  else
    sink += twice(x);
}
int main(int argc, char **argv) {
  for (int i = 1; i <= 400 * argc; i++)
    note(i);
  return 0;
}
"""
SAMPLES = "main:9000:10\n 1.1: 1010\n 2: note:4000\n  1: 1000\n  2: 750\n  4: 250\n"
COVERAGE = (
    ["--coverage"],
    ["--coverage", "-O0"],
    ["-ftest-coverage"],
    ["-fprofile-arcs"],
    ["--coverage", "-fprofile-exclude-files=nothing;twice[.]h$"],
    ["--coverage", "-fprofile-filter-files=twice", "-fprofile-update=atomic"],
    ["--coverage", "-Xclang", "-coverage-version=B21*"],
)


def remarks(text):
    """The code generator's remarks have the position after the word, under cc."""
    text = re.sub(r"(?m)^remark: (\S+:\d+:\d+): ", r"\1: remark: ", text)
    return [line for line in text.splitlines() if "remark: " in line]


class EarlyOptions(Workspace):
    def setUp(self):
        super().setUp()
        self.write("twice.h", HEADER)
        self.write("a.c", SOURCE)
        self.write("a.prof", SAMPLES)

    def profile(self, clang, *words):
        self.call("pgokit", "merge", self.train(clang, "-O2", *words), "-o", "a.counts")
        return "a.counts"

    def coverage_files(self, *build):
        """Build and run. Returns what gcov would read, and whether it is atomic."""
        files = [self.folder / name for name in ("a.gcno", "a.gcda")]
        for file in files:
            file.unlink(missing_ok=True)
        self.call(*build, "-c", "a.c")
        self.call(self.linker, "--coverage", "a.o")
        self.call("./a.out")
        found = [file.exists() and file.read_bytes() for file in files]
        return *found, "lock" in self.call(*build, "-S", "a.c", "-o", "-").stdout

    def check_coverage(self, clang, profile, use, flags):
        self.linker = clang
        theirs = self.coverage_files(clang, "-O2", f"{use}={profile}", *flags)
        ours = self.coverage_files("pgokit", "cc", "-p", profile, clang, "-O2", *flags)
        self.assertEqual(ours, theirs, flags)
        return ours

    @each_clang(22, 22)
    def test_each_option_of_gcov(self, clang, release):
        profile = self.profile(clang, "a.c")
        for flags in COVERAGE:
            self.check_coverage(clang, profile, "-fprofile-use", flags)

    @each_clang()
    def test_gcov_keeps_functions_that_are_inlined_early(self, clang, release):
        for profile, use in (
            (self.profile(clang, "a.c"), "-fprofile-use"),
            ("a.prof", "-fprofile-sample-use"),
        ):
            notes, data, _ = self.check_coverage(clang, profile, use, ["--coverage"])
            self.assertIn(b"twice\0", notes)
            self.assertTrue(data)

    @each_clang(22, 22)
    def test_a_bad_pattern_of_files(self, clang, release):
        words = [clang, "-O2", "--coverage", "-c", "a.c"]
        words.append("-fprofile-filter-files=(")
        done = self.call("pgokit", "cc", "-p", "a.prof", *words, status=1)
        self.assertIn("'(' is not a valid regular expression", done.stderr)

    def sample_remarks(self, *words):
        done = self.call("pgokit", "cc", "-p", "a.prof", *words, "-O2", "-c", "a.c")
        return remarks(done.stderr)

    @each_clang()
    def test_remarks_on_samples(self, clang, release):
        flags = ["-Rpass=sample-profile", "-Rpass-analysis=sample-profile-impl"]
        ours = self.sample_remarks(clang, *flags)
        use = ["-fprofile-sample-use=a.prof", "-fsample-profile-use-profi"]
        theirs = remarks(self.call(clang, *use, *flags, "-O2", "-c", "a.c").stderr)
        self.assertEqual(sorted(ours), sorted(theirs))
        self.assertRegex(ours[0], "^a.c:11:5: remark: 'note' inlined into 'main' to")

    @each_clang(22, 22)
    def test_which_remarks_are_asked_for(self, clang, release):
        for flags, expected in (
            ([], set()),
            (["-Rpass=sample.*inline"], {"-inline"}),
            (["-Rpass=^sample-profile$", "-w"], {""}),
            (["-Rpass"], {"", "-inline"}),
            (["-Rpass=sample", "-Rno-pass"], set()),
            (["-Rpass=sample", "-Rpass=licm"], set()),
            (["-Rpass-missed=sample"], set()),
            (["-Reverything"], {"", "-inline", "-impl"}),
        ):
            text = "\n".join(self.sample_remarks(clang, *flags))
            found = set(re.findall(r"=sample-profile(\S*)]", text))
            self.assertEqual(found, expected, flags)

    @each_clang(22, 22)
    def test_remarks_name_a_source_outside_the_build_folder(self, clang, release):
        source, build = self.folder / "a.c", self.folder / "build"
        build.mkdir()
        for profile in "a.prof", self.profile(clang, source):
            words = ["-p", f"../{profile}", clang, "-O2", "-Rpass=inline", "-c", source]
            done = self.call("pgokit", "cc", *words, cwd=build)
            self.assertRegex(done.stderr, rf"^{source}:\d+:\d+: remark: .* inlined")

    @each_clang(22)
    def test_remarks_on_early_inlining_and_promotion(self, clang, release):
        source = self.write("shapes.cpp", (INPUTS / "shapes.cpp").read_text())
        shapes = [*CXX, "-std=c++20", source]
        profile = self.profile(clang, *shapes)
        words = ["-O2", "-Rpass=^inline|pgo", "-Rpass-missed=^inline$|pgo"]
        words += ["-c", *shapes]
        ours = self.call("pgokit", "cc", "-p", profile, clang, *words).stderr
        theirs = self.call(clang, f"-fprofile-use={profile}", *words).stderr
        self.assertEqual(sorted(remarks(ours)), sorted(remarks(theirs)))
        for name in "inline", "pgo-icall-prom", "pgo-memop-opt":
            self.assertIn(f"[-Rpass={name}]", ours)


unittest.main()
