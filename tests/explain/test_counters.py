# REQUIRES: apply, llvm-22
# RUN: %python %s
"""Each way to lose an instrumentation profile, with clang's behaviour as the oracle."""

import re
import unittest

from project import CLANG, CLANGXX, WORK, Project, causes, needs

ALL = {"odd", "even", "work"}
MOVED = ("main.c", "./work.c")

SHAPES = """\
struct Shape { virtual int area() const = 0; };
template <class T> T larger(T a, T b) { if (a < b) return b; return a; }
static inline int clamp(int x) { return x > 99 ? 99 : x; }
int total(const Shape &shape, int n);
"""
TOTAL = """\
#include "shapes.h"
int total(const Shape &shape, int n) {
  int sum = 0;
  while (n--)
    try { sum = larger(sum, clamp(shape.area())); } catch (int) { sum = 1; }
  return sum;
}
"""
SQUARE = """\
#include "shapes.h"
namespace { struct Square : Shape { int area() const override { return 4; } }; }
int main(int argc, char **) { return total(Square(), larger(clamp(argc), 50)) != 4; }
"""
RUST = """\
#[inline(never)]
fn collatz(mut n: u64) -> u64 {
    let mut steps = 0;
    while n != 1 { n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 }; steps += 1; }
    steps
}
fn main() { std::hint::black_box(collatz(std::hint::black_box(27))); }
"""


class Counters(Project):
    def test_a_fresh_profile_at_each_level(self):
        for flags in (
            ["-O0"],
            ["-O1"],
            ["-O3", "-flto=thin", "-fuse-ld=lld-22"],
            ["-Os"],
        ):
            self.assert_fresh(self.train(*flags), self.commands(*flags))

    def test_options_that_move_the_counters(self):
        flags = ["-mllvm", "-disable-preinline"]
        profile = self.train(*flags)
        self.assert_fresh(profile, self.commands(*flags))
        self.assertIn("work.c;tiny", causes(self.findings(profile, self.commands())))

    def test_cxx(self):
        self.save(SHAPES, "shapes.h")
        self.save(TOTAL, "total.cpp")
        self.save(SQUARE, "square.cpp")
        build = {"files": ["total.cpp", "square.cpp"], "compiler": CLANGXX}
        profile = self.train(**build)
        self.assert_fresh(profile, self.commands(**build))
        self.edit("while (n--)", "while (n-- && shape.area())", "total.cpp")
        self.assertRegex(
            self.explain(profile, self.commands(**build)),
            r"%  total\(Shape const&, int\)  total.cpp:2\n +control flow changed: .*\n"
            r" +fix: profile the program again",
        )

    def test_control_flow_changed(self):
        profile = self.train()
        self.edit("sink += i;", "if (sink) sink += i;")
        found = self.findings(profile, self.commands())
        self.assertEqual(self.counted(profile), ALL - {"even"})
        (loss,) = found["losses"]
        self.assertEqual(
            [loss[key] for key in ("name", "file", "line", "cause")],
            ["even", "work.c", 6, "control-flow-changed"],
        )
        # 500 calls, with two rounds of the loop on average.
        self.assertEqual(loss["count"], 1500)
        total = re.search(
            r"Total count: (\d+)", self.show(profile, "--detailed-summary")
        )
        self.assertEqual(found["total"], int(total[1]))

    def test_source_path_changed(self):
        profile = self.train()
        found = self.findings(profile, self.commands(files=MOVED), "--repair=new")
        self.assertEqual(causes(found), {"work.c;odd": "source-path-changed"})
        self.assertEqual(found["unprofiled"], [])
        self.assertEqual(
            found["repair"]["changes"],
            [{"action": "renamed", "name": "work.c;odd", "new_name": "./work.c;odd"}],
        )
        self.assertEqual(found["repair"]["percent"], 100)
        self.assertEqual(self.counted(profile, file="./work.c"), ALL - {"odd"})
        self.assertEqual(self.counted("new", file="./work.c"), ALL)
        self.assertEqual(self.text("new"), self.text(self.train(files=MOVED)))

    def test_a_renamed_file(self):
        profile = self.train()
        self.save(WORK, "labour.c")
        self.explain(
            profile, self.commands(files=["main.c", "labour.c"]), "--repair=new"
        )
        self.assertEqual(self.counted("new", file="labour.c"), ALL)

    def test_call_targets_are_renamed_too(self):
        self.edit("odd(i);", "{ void (*volatile f)(int) = odd; f(i); }")
        self.explain(self.train(), self.commands(files=MOVED), "--repair=new")
        self.assertIn("./work.c;odd:500\n", self.text("new"))

    def test_two_files_of_one_name(self):
        for folder in "a", "b":
            text = WORK.replace("even", f"even_{folder}").replace(
                "volatile", "static volatile"
            )
            self.save(text.replace("work", f"work_{folder}"), f"{folder}/util.c")
        self.edit("work(int rounds)", "work_a(int), work_b(int)", "main.c")
        self.edit("work(1000 * argc)", "work_a(10) + work_b(1000)", "main.c")
        profile = self.train(files=["main.c", "a/util.c", "b/util.c"])

        self.run_tool("mkdir", "src")
        self.run_tool("mv", "a", "b", "src")
        moved = self.commands(files=["main.c", "src/a/util.c", "src/b/util.c"])
        self.explain(profile, moved, "--repair=new")
        self.assert_fresh("new", moved)
        self.assertRegex(
            self.show("new", "--function=src/b/util.c;odd", "--counts"), r"\b333\b"
        )

        self.run_tool("mv", "src/a", "x")
        self.run_tool("mv", "src/b", "y")
        renamed = self.commands(files=["main.c", "x/util.c", "y/util.c"])
        self.explain(profile, renamed, "--repair=new")
        fresh = self.train(files=["main.c", "x/util.c", "y/util.c"])
        self.assertEqual(self.text("new"), self.text(fresh))

        # With as many calls of each, nothing shows which is which.
        self.edit("work_a(10)", "work_a(1000)", "main.c")
        profile = self.train(files=["main.c", "x/util.c", "y/util.c"])
        self.run_tool("mv", "x", "v")
        self.run_tool("mv", "y", "w")
        renamed = self.commands(files=["main.c", "v/util.c", "w/util.c"])
        repair = self.findings(profile, renamed, "--repair=new")["repair"]
        self.assertEqual([c["action"] for c in repair["changes"]], ["declined"] * 2)
        self.assertEqual(self.text("new"), self.text(profile))

    def test_a_namesake_in_another_file_is_not_taken(self):
        profile = self.train()
        self.edit("odd", "uneven")
        self.edit("sink = x;", "while (sink) sink = x;")
        namesake = "static void odd(int x) { if (x) work(x); } void (*idle)(int) = odd;"
        self.edit("int main", f"{namesake}\nint main", "main.c")
        found = self.findings(profile, self.commands(), "--repair=new")
        self.assertEqual(causes(found), {"work.c;odd": "function-gone"})
        self.assertEqual(found["repair"]["changes"], [])

    def test_precompiled_headers_need_not_exist(self):
        profile = self.train()
        self.save("enum { THREE = 3 };\n", "all.h")
        self.edit("x % 3", "x % THREE")
        as_cmake = [
            "-Xclang",
            "-include-pch",
            "-Xclang",
            "all.h.pch",
            "-include",
            "all.h",
        ]
        self.assert_fresh(profile, self.commands(*as_cmake))
        self.run_tool(CLANG, "-O2", "all.h", "-o", "all.h.pch")
        self.save("enum { THREE = 1 + 2 };\n", "all.h")
        self.assert_fresh(profile, self.commands("-include", "all.h"))

    def test_the_commands_of_the_instrumented_build(self):
        flags = "-fprofile-generate", "-ftemporal-profile"
        self.assert_fresh(self.train(*flags), self.commands(*flags))

    def test_what_is_not_judged_as_it_is_gets_a_word(self):
        profile = self.train()
        self.assertEqual(self.findings(profile, self.commands())["notes"], [])
        (note,) = self.findings(self.run_program("trainee"), self.commands())["notes"]
        self.assertIn("merge first", note)

    def test_context_sensitive_counts(self):
        early = self.train()
        late = self.train(f"-fprofile-use={early}", "-fcs-profile-generate")
        for code in self.commands(), "trainee":
            self.assert_fresh(self.merge(early, late), code)

    def test_unique_suffixes(self):
        unique = "-funique-internal-linkage-names"
        profile = self.train(unique)
        for flags, files in ([], ("main.c", "work.c")), ([unique], MOVED):
            commands = self.commands(*flags, files=files)
            (loss,) = self.findings(profile, commands, "--repair=new")["losses"]
            self.assertEqual(loss["cause"], "symbol-renamed")
            self.assertIn(unique, loss["fix"])
            self.assertEqual(
                self.text("new"), self.text(self.train(*flags, files=files))
            )

    @needs("clang-16")
    def test_across_releases(self):
        old = {"compiler": "clang-16"}
        profile = self.train(**old)
        self.assert_fresh(profile, self.commands(**old))
        self.assertIn("work.c:odd", self.text(profile))
        self.assertIn("odd", self.counted(profile))
        self.assertNotIn("work.c:odd", causes(self.findings(profile, self.commands())))

        profile = self.train()
        found = self.findings(profile, self.commands(**old), "--repair=new")
        self.assertEqual(causes(found), {None: "wrong-version"})
        self.run_tool("clang-16", f"-fprofile-use={profile}", "-c", "work.c", status=1)
        self.assertIn("odd", self.counted("new", **old))
        self.assertEqual(found["repair"]["changes"][0]["action"], "converted")

        profile = self.merge("--for-llvm=16", self.run_program("trainee"))
        found = self.findings(profile, self.commands(**old))
        self.assertEqual(causes(found)["work.c;odd"], "symbol-renamed")
        self.assertNotIn("odd", self.counted(profile, **old))

    @needs("rustc")
    def test_rust_crate_hashes(self):
        if "LLVM version: 22" not in self.run_tool("rustc", "-vV"):
            self.skipTest("rustc does not have LLVM 22")
        self.save(RUST, "app.rs")
        for mangling in [], ["-Csymbol-mangling-version=v0"]:
            rustc = ["rustc", "-O", "-Ccodegen-units=1", *mangling, "app.rs"]
            self.run_tool(*rustc, "-Cprofile-generate", "-Cmetadata=one")
            profile = self.merge(self.run_program("app"))
            self.run_tool(*rustc, "-Cprofile-generate", "-Cmetadata=two")
            found = self.findings(profile, "app", "--repair=new")
            self.assertIn("collatz", found["losses"][0]["demangled"])
            self.assertEqual(set(causes(found).values()), {"symbol-renamed"})
            self.assertEqual(self.text("new"), self.text(self.run_program("app")))

    def test_function_gone(self):
        self.save(WORK + "void idle(void) { sink = 0; }\n", "work.c")
        profile = self.train()
        self.edit("even", "level")
        self.edit("sink += i;", "if (sink) sink += i;")
        found = self.findings(profile, self.commands())
        self.assertEqual(causes(found), {"even": "function-gone"})
        self.assertEqual(
            found["unprofiled"], [{"file": "work.c", "functions": 4, "unprofiled": 1}]
        )

    def test_a_library_that_was_not_instrumented(self):
        self.run_tool(CLANG, "-O2", "-c", "work.c")
        profile = self.train(files=["main.c", "work.o"])
        self.assertRegex(
            self.explain(profile, self.commands()),
            r"(?s)^100.0% .*\nCode without a profile .*\n  work.c: 3 of 3 functions\n$",
        )

    def test_idle_functions_of_a_sparse_profile_are_no_alarm(self):
        self.save(WORK + "void idle(void) { sink = 0; }\n", "work.c")
        self.assert_fresh(self.merge("--sparse", self.train()), self.commands())

    def test_another_program(self):
        profile = self.train()
        self.save("int f(int x) { return x; } int main() { while (f(0)); }", "other.c")
        commands = self.commands("-O0", files=["other.c"])
        self.assertEqual(
            causes(self.findings(profile, commands)), {None: "another-program"}
        )
        self.assertIn("0.0%", self.explain(profile, commands, "--repair=new", status=1))
        self.assertIn("new was not written", self.stderr)
        self.assertFalse((self.folder / "new").exists())

    def test_wrong_kind(self):
        commands = self.commands("-fprofile-sample-use=absent")
        found = self.findings(self.train(), commands)
        self.assertEqual((causes(found), found["applied"]), ({None: "wrong-kind"}, 0))
        coverage = self.train("-mllvm", "-pgo-block-coverage")
        (loss,) = self.findings(coverage, self.commands())["losses"]
        self.assertIn("only what ran", loss["detail"])

    def test_front_end_profiles(self):
        profile = self.train("-fprofile-instr-generate")
        self.assert_fresh(profile, self.commands("-fprofile-instr-use=absent"))
        self.save(self.compiled(), "work.ll")
        self.assertEqual(
            causes(self.findings(profile, "work.ll")), {None: "wrong-kind"}
        )
        self.edit("x % 3", "x % 3 && x")
        found = self.findings(profile, self.commands())
        self.assertEqual(causes(found), {"work.c:odd": "control-flow-changed"})
        self.assertEqual(self.counted(profile), ALL - {"odd"})

    @needs("clang-19")
    def test_front_end_hashes_across_releases(self):
        self.edit("sink = x;", "if (x) sink = x;" * 12)
        profile = self.train("-fprofile-instr-generate", compiler="clang-19")
        self.assert_fresh(profile, self.commands())
        self.assertEqual(self.counted(profile), ALL)
        relabelled = self.merge(self.run_program("trainee"), tool="llvm-profdata-22")
        found = self.findings(relabelled, self.commands())
        self.assertEqual(causes(found), {"work.c:odd": "wrong-version"})
        self.assertEqual(self.counted(relabelled), ALL - {"odd"})

    def test_implausible_counts(self):
        text = self.text(self.train())
        damaged = re.sub(
            r"(?s)(even\n.*?Values:\n)\d+", rf"\g<1>{2**60}", text, count=1
        )
        found = self.findings(self.save(damaged), self.commands())
        (item,) = found["implausible"]
        self.assertEqual((item["name"], item["count"]), ("even", 2**60))
        self.assertLess(found["total"], 10000)

    def test_ir_files(self):
        profile = self.train()
        for name, flags in ("front", ["-Xclang", "-disable-llvm-passes"]), (
            "counting",
            ["-fprofile-generate"],
        ):
            for file in "main", "work":
                self.save(self.compiled(*flags, file=f"{file}.c"), f"{name}-{file}.ll")
        self.assert_fresh(profile, "--prepare=O2", "front-main.ll", "front-work.ll")
        self.assert_fresh(profile, "counting-main.ll", "counting-work.ll")
        self.save(self.compiled(f"-fprofile-use={profile}"), "used.ll")
        self.explain(profile, "used.ll", status=1)
        self.assertIn("used.ll: a profile has been applied", self.stderr)


unittest.main()
