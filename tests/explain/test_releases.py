# REQUIRES: apply, llvm-22
# UNSUPPORTED: quick
# RUN: %python %s
"""explain judges a build by each release of clang, with that release's library."""

import os
import re
import shutil
import unittest
from pathlib import Path

from clang_releases import each_clang
from project import WORK, Project, causes
from reports import data_of

SAMPLES = """\
work:9000:10
 1.1: 1010
 2: 1000
 3: 500 odd:500
 5: 500 even:500
 6: tiny:2000
  1: 1000
  2: 1000
"""
DECLARED_APART = """\
volatile int sink;
void count(void) {
  sink = 1;
  int later;
  later = sink;
  sink = later + 1;
}
"""


def inlining_ladder():
    """Callees of rising cost, of which gcov's counters make some too big to inline."""
    text, calls = "int sink;\n", ""
    for size in range(1, 8):
        body = "".join(f"if (n & {1 << k}) sink = sink * 3 + n;" for k in range(size))
        text += f"void step{size}(int n) {{ {body} }}\n"
        calls += f"step{size}(rounds);"
    return text + f"int work(int rounds) {{ {calls} return 1; }}\n"


class Releases(Project):
    def use_only_library_of(self, clang):
        """Hide every other release, which could otherwise stand in for this one."""
        program = Path(shutil.which(clang)).resolve()
        found = re.search(r"libLLVM\S+ => (\S+)", self.run_tool("ldd", program))
        library = Path(found[1])
        folder = self.path()
        folder.mkdir()
        (folder / library.name).symlink_to(library)
        self.addCleanup(os.environ.pop, "PGOKIT_LLVM_PATH", None)
        os.environ["PGOKIT_LLVM_PATH"] = str(folder)

    @each_clang(13)
    def test_counters(self, clang, release):
        self.use_only_library_of(clang)
        self.save(WORK, "work.c")
        commands = self.commands("-g", compiler=clang)
        kinds = ["-fprofile-instr-generate", "-fprofile-generate"]
        profiles = [self.train(kind, compiler=clang) for kind in kinds]
        for profile in profiles:
            self.assert_fresh(profile, commands)
        self.explain(profiles[1], commands, "--html=page.html")
        self.edit("sink += i;", "if (sink) sink += i;")
        for profile in profiles:
            found = self.findings(profile, commands)
            self.assertEqual(causes(found), {"even": "control-flow-changed"})
        counted = self.counted(profiles[1], compiler=clang)
        self.assertEqual(counted & {"even", "work"}, {"work"})

    @each_clang(13)
    def test_gcov_changes_the_control_flow(self, clang, release):
        self.save(inlining_ladder(), "work.c")
        flags = ["--coverage", "-fprofile-exclude-files=nothing"]
        plain, covered = self.train(compiler=clang), self.train(*flags, compiler=clang)
        for file in self.folder.glob("*.gc??"):
            file.unlink()
        commands = self.commands(*flags, compiler=clang)
        self.assert_fresh(covered, commands)
        lost = causes(self.findings(plain, commands))
        self.assertEqual(lost["work"], "control-flow-changed")
        self.assertEqual(list(self.folder.glob("*.gc??")), [])
        self.compiled(*flags, f"-fprofile-use={plain}", compiler=clang)
        self.assertRegex(self.stderr, "hash mismatch. work")

    @each_clang(13)
    def test_ir_files(self, clang, release):
        self.use_only_library_of(clang)
        profile = self.train("-O0", compiler=clang)
        words = [clang, "-O0", "-emit-llvm", "-c", "main.c", "work.c"]
        self.run_tool(*words, "-fprofile-generate")
        self.assert_fresh(profile, "main.bc", "work.bc")

    @each_clang(13)
    def test_samples_and_their_remarks(self, clang, release):
        self.use_only_library_of(clang)
        commands = self.commands("-g", files=["work.c"], compiler=clang)
        profile = self.save(SAMPLES)
        self.assertEqual(self.findings(profile, commands)["percent"], 100)
        self.explain(profile, commands, "--html=page.html")
        self.assertEqual(self.stderr, "")
        page = str(data_of(self.folder / "page.html"))
        self.assertEqual("tiny inlined into work" in page, release >= 14)

    @each_clang(13)
    def test_a_declaration_is_no_code(self, clang, release):
        self.use_only_library_of(clang)
        self.save(DECLARED_APART, "count.c")
        commands = self.commands("-g", "-O0", files=["count.c"], compiler=clang)
        profile = self.save("count:400:0\n 1: 100\n 2: 100\n 3: 100\n 4: 100\n")
        self.assertLess(self.findings(profile, commands)["percent"], 100)

    @each_clang(13, 19)
    def test_a_later_library_stands_in(self, clang, release):
        self.use_only_library_of("clang-22")
        self.assert_fresh(self.train(compiler=clang), self.commands(compiler=clang))


unittest.main()
