# REQUIRES: apply, llvm-22, elf
# RUN: %python %s
"""Instrumented binaries against profiles, with llvm-cov as the oracle."""

import unittest

from clang_releases import CXX, each_clang
from project import CLANG, CLANGXX, Project, causes, needs

COVERAGE = ["-fprofile-instr-generate", "-fcoverage-mapping"]
HEADER = "inline int twice(int x) { if (x > 9) return 0; return 2 * x; }\n"
CLASSES = """\
#include <map>
#include <string>
struct A { std::string name; virtual ~A() {} virtual int a() { return 1; } };
struct B { virtual int b(); };
struct C : A, B { C(); int b() override; };
namespace { struct Hidden { std::map<int, std::string> names; } hidden; }
thread_local std::string text = "text";
int B::b() { return 2; }
C::C() {}
int C::b() { hidden = Hidden(); return text.size() + hidden.names[1].size(); }
int main() { C c; B *volatile b = &c; return b->b() != 4; }
"""


class Binaries(Project):
    def test_fresh(self):
        for flags in COVERAGE, ["-fprofile-generate", "-s"]:
            self.assert_fresh(self.train(*flags), "trainee")

    @needs("clang-13")
    def test_an_old_record_layout(self):
        self.assert_fresh(self.train(*COVERAGE, compiler="clang-13"), "trainee")

    def test_records_in_the_debug_information(self):
        profile = self.train()
        flags = [
            "-O2",
            "-g",
            "-fprofile-generate",
            "-mllvm",
            "-profile-correlate=debug-info",
        ]
        self.run_tool(CLANG, *flags, "main.c", "work.c")
        self.assert_fresh(profile, "a.out")

    def test_mismatched_data_and_placeholders(self):
        self.save(HEADER, "twice.h")
        body = '#include "twice.h"\nint check(int x) { return %s; }\n'
        main = "int main() { return check(0); }\n"
        self.save(body % "twice(x)" + main, "user.cpp")
        profile = self.train(*COVERAGE, files=["user.cpp"], compiler=CLANGXX)
        self.save(body % "x ? 1 : 0" + main, "user.cpp")
        self.run_tool(CLANGXX, *COVERAGE, "user.cpp")

        self.run_tool("llvm-cov-22", "report", "a.out", f"-instr-profile={profile}")
        self.assertIn("2 functions have mismatched data", self.stderr)
        found = self.findings(profile, "a.out")
        self.assertEqual(
            [
                (f["name"], f["file"], f["line"], f["placeholder"])
                for f in found["mismatched"]
            ],
            [("_Z5checki", "user.cpp", 2, False), ("_Z5twicei", "twice.h", 1, True)],
        )
        self.assertEqual(causes(found), {"_Z5checki": "control-flow-changed"})
        self.assertRegex(
            self.explain(profile, "a.out"),
            r"mismatched data \(1\):\n  check\(int\)  user.cpp:2\n\n"
            r"Harmless .* \(1\):\n  twice\(int\)  twice.h:1\n",
        )

    def test_code_that_was_never_instrumented(self):
        text = "".join(f"int lib{n}(int x) {{ return x > {n}; }}\n" for n in range(9))
        self.save(text + "static int rest(void) { return 1; } void *p = rest;", "l.c")
        for debug, gap in (["-g"], ["l.c", 10, 10]), ([], ["trainee", 13, 10]):
            self.run_tool(CLANG, *debug, "-O2", "-c", "l.c")
            for files in ["main.c", "l.o", "work.c"], ["main.c", "work.c", "l.o"]:
                found = self.findings(self.train(files=files), "trainee")
                self.assertEqual([list(g.values()) for g in found["unprofiled"]], [gap])
                self.assertEqual((found["uninstrumented"], found["functions"]), (10, 4))
        self.run_tool("strip", "trainee")
        text = self.explain(self.merge(self.run_program("trainee")), "trainee")
        self.assertIn("trainee is stripped, so code that is not instrumented", text)

    @each_clang(13)
    def test_what_the_toolchain_adds_is_not_listed(self, clang, release):
        self.save(CLASSES, "classes.cpp")
        build = {"files": ["classes.cpp"], "compiler": clang}
        for flags in ["-fprofile-generate"], ["-O0", "-fprofile-instr-generate"]:
            profile = self.train(*(CXX if release > 15 else CXX[:1]), *flags, **build)
            self.assertEqual(self.findings(profile, "trainee")["uninstrumented"], 0)

    def test_lld_puts_the_runtime_elsewhere(self):
        self.assert_fresh(self.train("-fuse-ld=lld-22"), "trainee")

    def test_advice_is_for_the_compiler_of_the_program(self):
        profile = self.train()
        self.run_tool("gcc", "-fprofile-generate", "main.c", "work.c")
        self.explain(profile, "a.out", status=1)
        self.assertIn("built by gcc", self.stderr)
        self.assertNotIn("-fprofile-instr-generate", self.stderr)

    def test_wrong_kind(self):
        profile = self.train()
        self.train(*COVERAGE)
        self.assertEqual(
            causes(self.findings(profile, "trainee")), {None: "wrong-kind"}
        )

    def test_files_that_tell_nothing(self):
        profile = self.train()
        self.run_tool(CLANG, "main.c", "work.c")
        self.run_tool(CLANG, "-fprofile-generate", "-c", "work.c")
        for words, message in [
            ([profile, "a.out"], "a.out: it is not instrumented"),
            ([profile, "work.o"], "work.o: not a linked program"),
            (
                [self.save("main:1:1\n 1: 1\n"), "trainee"],
                "only with an instrumentation",
            ),
        ]:
            self.explain(*words, status=1)
            self.assertIn(message, self.stderr)


unittest.main()
