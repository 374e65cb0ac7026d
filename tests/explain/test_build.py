# REQUIRES: apply, llvm-22
# UNSUPPORTED: quick
# RUN: %python %s
"""Whether the build really uses the profile, with what clang does as the oracle."""

import json
import shutil
import unittest

from clang_releases import each_clang
from project import CLANG, CLANGXX, MAIN, Project, causes, needs, problems
from reports import data_of

BOTH = ["main.c", "work.c"]
MOVED = ("main.c", "./work.c")
VERSION_OPTION = MAIN.replace("  return", "  if (argc > 1)\n    return 0;\n  return")
SAMPLES = "work:9000:10\n 2: 1000\n 3: 500 odd:500\n 5: 500 even:500\n"
CMAKE_LISTS = """\
cmake_minimum_required(VERSION 3.20)
project(app C)
add_library(work work.c)
add_executable(app main.c)
target_link_libraries(app work)
"""
IN_NAMESPACE = """\
namespace OLD {
volatile int sink;
__attribute__((noinline)) static void odd(int x) { if (x % 3) sink = x; }
__attribute__((noinline)) void all(int n) { for (int i = 0; i < n; i++) odd(i); }
}
int main(int argc, char **) { OLD::all(1000 * argc); }
"""


class Build(Project):
    def check(self, *words, status=0):
        """Return the problems, having seen that only --check-build fails on them."""
        command = ["pgokit", "explain", "--json", *words]
        lenient = self.run_tool(*command)
        strict = self.run_tool(*command, "--check-build", status=status)
        self.assertEqual(lenient, strict)
        self.found = json.loads(strict)
        self.assertEqual(bool(self.found["problems"]), status == 2)
        return problems(self.found)

    def test_a_sound_build_passes_however_it_names_the_profile(self):
        profile = self.train()
        self.save(profile.read_bytes(), "folder/default.profdata")
        self.save(profile.read_bytes(), "default.profdata")
        self.save(f"-fprofile-use={profile}", "flags")
        for flags in (
            [f"-fprofile-use={profile}"],
            [f"-fprofile-instr-use={profile.name}"],
            ["-fprofile-use=folder"],
            ["-fprofile-use"],
            ["-fno-profile-use", "-fprofile-use=absent", "@flags"],
            ["--config=./flags"],
        ):
            with self.subTest(flags):
                self.check("-p", profile, self.commands(*flags))
                self.check(self.commands(*flags))
                self.assertEqual(self.found["percent"], 100)

    @each_clang(13)
    def test_an_option_that_is_missing_or_cancelled(self, clang, release):
        profile = self.train(compiler=clang)
        use = f"-fprofile-use={profile}"
        self.check(self.commands(use, compiler=clang))
        for flags, words in [
            ([], "without -fprofile-use"),
            ([use, "-fno-profile-instr-use"], "-fno-profile-instr-use, which cancels"),
            (["-fprofile-generate"], "instrumented for training"),
            ([use, "-fcs-profile-generate"], "instrumented for training"),
        ]:
            ir = self.compiled(*flags, compiler=clang)
            self.assertTrue("entry_count" not in ir or "__profc_" in ir)
            commands = self.commands(*flags, compiler=clang)
            found = self.check("-p", profile, commands, status=2)
            self.assertEqual(found, [("profile-not-used", BOTH)])
            self.assertIn(words, self.found["problems"][0]["detail"])
            self.assertEqual(self.found["percent"], 100)

    def test_samples_and_other_ways_to_cancel(self):
        profile = self.save(SAMPLES)
        use = f"-fprofile-sample-use={profile}"
        script = self.save(f'#!/bin/sh\nexec {CLANG} "$@" -fno-auto-profile\n')
        script.chmod(0o755)
        self.check(self.commands(use, files=["work.c"]))
        for commands in (
            self.commands(use, "-fno-profile-sample-use", files=["work.c"]),
            self.commands(use, "-O0", files=["work.c"]),
            self.commands(use, compiler=script, files=["work.c"]),
        ):
            found = self.check("-p", profile, commands, status=2)
            self.assertEqual(found, [("profile-not-used", ["work.c"])])

    def test_only_files_with_counts_need_the_profile(self):
        profile = self.train()
        self.save("int main(int c, char **v) { return c > 2 && *v; }", "tool.c")
        plain, using = [CLANG, "-O2", "-c"], [
            CLANG,
            "-O2",
            "-c",
            f"-fprofile-use={profile}",
        ]
        sound = [*using, "main.c"], [*using, "work.c"]
        self.check(self.database_of(*sound, [*plain, "tool.c"]))
        for commands in [sound[0], [*plain, "work.c"]], [*sound, [*plain, "work.c"]]:
            found = self.check(self.database_of(*commands), status=2)
            self.assertEqual(found, [("profile-not-used", ["work.c"])])

    def test_another_profile(self):
        profile = self.train()
        other = self.merge(profile, profile)
        for named, words in (other, other.name), ("absent", "does not exist"):
            commands = self.commands(f"-fprofile-use={named}")
            found = self.check("-p", profile, commands, status=2)
            self.assertEqual(found, [("other-profile", BOTH)])
            self.assertIn(words, self.found["problems"][0]["detail"])
        mixed = self.database_of(
            [CLANG, "-O2", f"-fprofile-use={profile}", "-c", "main.c"],
            [CLANG, "-O2", f"-fprofile-use={other}", "-c", "work.c"],
        )
        self.fails("choose a profile with -p", "explain", mixed)

    def test_without_any_profile(self):
        self.fails("the build does not use a profile", "explain", self.commands())
        words = ["--check-build", "--json", "--html=page.html"]
        text = self.run_tool("pgokit", "explain", self.commands(), *words, status=2)
        self.assertEqual(problems(json.loads(text)), [("profile-not-used", BOTH)])
        self.assertEqual(len(data_of(self.folder / "page.html")["problems"]), 1)
        absent = self.commands("-fprofile-use=absent")
        self.fails("absent", "explain", absent)
        self.run_tool("pgokit", "explain", absent, "--check-build", status=2)
        self.fails("no profile given", "explain", "main.ll")

    def test_a_namesake_with_the_profile_excuses_only_a_worse_fit(self):
        self.save("volatile int n;\nint main() {\n  n++;\n  n--;\n}\n", "app.c")
        self.save("int main() { return 0; }\n", "test.c")
        profile = self.save("main:900:1\n 0: 9\n 1: 450\n 2: 450\n")
        use = f"-fprofile-sample-use={profile}"
        plain, using = [CLANG, "-O2", "-c"], [CLANG, "-O2", "-c", use]
        self.check(self.database_of([*using, "app.c"], [*plain, "test.c"]))
        broken = self.database_of([*plain, "app.c"], [*using, "test.c"])
        self.assertEqual(
            self.check(broken, status=2), [("profile-not-used", ["app.c"])]
        )

    def test_too_little_training(self):
        self.save(VERSION_OPTION, "main.c")
        self.train()
        self.run_tool("./trainee", "--version", env={"LLVM_PROFILE_FILE": "v.profraw"})
        for flags in [], ["--sparse"]:
            commands = self.commands(f"-fprofile-use={self.merge('v.profraw', *flags)}")
            found = self.check(commands, "--html=page.html", status=2)
            self.assertEqual(found, [("too-little-training", [])])
            self.assertEqual(
                (self.found["functions_run"], self.found["functions"]), (1, 4)
            )
        text = self.run_tool("pgokit", "explain", commands)
        self.assertIn("too little training: 1 of the program's 4 functions ran", text)
        page = data_of(self.folder / "page.html")
        self.assertEqual(page["problems"][0][0], "too little training")

    def test_a_narrow_run_must_be_long(self):
        idle = "".join(f"int idle{n}(int x) {{ return x; }}\n" for n in range(200))
        self.save(idle, "idle.c")
        files = [*BOTH, "idle.c"]
        for rounds, status in ("29000", 2), ("31000", 0):
            self.save(MAIN.replace("1000", rounds), "main.c")
            use = f"-fprofile-use={self.train(files=files)}"
            self.check(self.commands(use, files=files), status=status)
            self.assertEqual(self.found["total"] < 100000, status == 2)

    def test_a_profile_that_the_compiler_refuses(self):
        profile, raw = self.train(), self.run_program("trainee")
        found = self.check(self.commands(f"-fprofile-use={raw}"), status=2)
        self.assertEqual(found, [("profile-refused", BOTH)])
        self.save(profile.read_bytes(), "folder/default.profdata")
        for flag in f"-fprofile-sample-use={profile}", "-fprofile-instr-use=folder":
            found = self.check(self.commands(flag), status=2)
            self.assertEqual(found, [("profile-refused", BOTH)])

    @needs("clang-13")
    def test_one_old_compiler_among_new_ones(self):
        use = ["-O2", f"-fprofile-use={self.train()}", "-c"]
        commands = [[CLANG, *use, file] for file in BOTH]
        database = self.database_of(*commands, ["clang-13", *use, "work.c"])
        self.assertEqual(
            self.check(database, status=2), [("profile-refused", ["work.c"])]
        )
        self.assertEqual(self.found["percent"], 100)

    def test_a_binary_cannot_vouch_for_the_build(self):
        self.explain(self.train(), "trainee", "--check-build", status=1)
        self.assertIn("do not show whether the build uses the profile", self.stderr)

    def test_caches_need_not_be_installed(self):
        use = f"-fprofile-use={self.train()}"
        for launcher in (
            ["/absent/ccache"],
            ["sccache"],
            ["ccache", "debug=true", "icecc"],
        ):
            self.check(self.commands(use, launcher=launcher))
            self.assertEqual(self.found["percent"], 100)

    def test_through_pgokit_cc(self):
        self.train()
        raw = self.run_program("trainee")
        cc = ["pgokit", "cc", "--max-value-records", "2", "-p", raw.name]
        ir = self.run_tool(*cc, CLANG, "-O2", "-S", "-emit-llvm", "./work.c", "-o-")
        self.assertRegex(ir, r"define internal .*@odd\(.*!prof")
        for launcher in cc, ["ccache", *cc[:4], f"--profile={raw}", "--", "ccache"]:
            self.check(self.commands(launcher=launcher, files=MOVED))
            self.assertEqual((self.found["percent"], self.found["notes"]), (100, []))
        found = self.check("-p", self.train(), self.commands(launcher=cc), status=2)
        self.assertEqual(found, [("other-profile", BOTH)])

        self.check(self.commands(launcher=["env", "A=1", *cc]))
        self.check("-p", raw, self.commands(launcher=[*cc, "-p", raw]), status=2)
        self.check(self.commands("-fprofile-use=absent", launcher=cc), status=2)

        clones = self.save(SAMPLES.replace("work", "work.llvm.7"))
        self.check(self.commands(launcher=[*cc[:2], "-p", clones], files=["work.c"]))
        self.assertEqual(self.found["percent"], 100)
        front_end = [*cc[:2], "-p", self.train("-fprofile-instr-generate")]
        found = self.check(self.commands(launcher=front_end), status=2)
        self.assertEqual(found, [("profile-refused", BOTH)])

    def configure(self, folder, *settings):
        self.run_tool(
            *("cmake", "-B", folder, f"-DCMAKE_C_COMPILER={CLANG}"),
            *("-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"),
            *settings,
        )
        return f"--compile-commands={folder}"

    @needs("cmake")
    def test_a_cmake_project(self):
        self.save(CMAKE_LISTS, "CMakeLists.txt")
        plain = self.configure("plain")
        self.configure("training", "-DCMAKE_C_FLAGS=-fprofile-generate")
        self.run_tool("cmake", "--build", "training")
        profile = self.merge(self.run_program("training/app"))
        self.check("-p", profile, plain, status=2)
        self.check(self.configure("sound", f"-DCMAKE_C_FLAGS=-fprofile-use={profile}"))
        launcher = f"{shutil.which('pgokit')};cc;-p;{profile}"
        setting = f"-DCMAKE_C_COMPILER_LAUNCHER={launcher}"
        for generator in "Ninja", "Unix Makefiles":
            self.save(CMAKE_LISTS, "CMakeLists.txt")
            self.check(self.configure(generator, "-G", generator, setting))
            override = "set_target_properties(work PROPERTIES C_COMPILER_LAUNCHER env)"
            self.save(CMAKE_LISTS + override, "CMakeLists.txt")
            found = self.check(self.configure(generator), status=2)
            self.assertEqual(found, [("profile-not-used", ["work.c"])])

    @each_clang(13)
    def test_a_remapping_file(self, clang, release):
        build = {"files": ["a.cpp"], "compiler": clang}
        self.save(IN_NAMESPACE, "a.cpp")
        profile = self.train(**build)
        self.edit("OLD", "NEW", "a.cpp")
        self.save("# The namespace has a new name.\r\nname  3OLD 3NEW\r\n", "map")
        flags = [f"-fprofile-use={profile}", "-fprofile-remapping-file=map"]
        self.assertLess(self.findings(profile, self.commands(**build))["percent"], 1)
        self.assert_fresh(profile, self.commands(*flags, **build))
        ir = self.compiled(*flags, file="a.cpp", compiler=clang)
        self.assertRegex(ir, r"define internal .*3NEWL3odd.*!prof")

    def test_remapping_samples_and_bad_rules(self):
        self.save(IN_NAMESPACE.replace("OLD", "NEW"), "a.cpp")
        profile = self.save("_ZN3OLD3allEi:900:9\n 0: 900\n")
        flags = [f"-fprofile-sample-use={profile}", "-fprofile-remapping-file=map"]
        commands = self.commands(*flags, files=["a.cpp"], compiler=CLANGXX)
        self.save("name 3OLD 3NEW\n", "map")
        self.assertEqual(causes(self.findings(profile, commands)), {})
        for rule, message in ("name 3OLD", "expected a kind"), ("type 9 i", "first"):
            self.save(f"\n{rule}\n", "map")
            self.explain(profile, commands, status=1)
            self.assertRegex(self.stderr, f"map:2: .*{message}")

    @each_clang(13)
    def test_options_that_depend_on_others(self, clang, release):
        profile = self.train(compiler=clang)
        use = f"-fprofile-use={profile}"
        for flags in (
            ["-ftime-trace", "-ftime-trace-granularity=10"],
            ["-g", "-gsplit-dwarf", "-fsplit-dwarf-inlining"],
            ["-fprofile-generate", "-fprofile-update=atomic"],
            [
                "-fprofile-instr-generate",
                "-fcoverage-mapping",
                "-fcoverage-prefix-map=a=b",
            ],
            [use, "-fcs-profile-generate", "-fdiagnostics-show-hotness"],
            ["-flto=thin", "-fthin-link-bitcode=index.bc", "-save-stats"],
            ["-Xclang", "-fprofile-instrument=llvm", "-fstack-usage"],
        ):
            with self.subTest(flags):
                commands = self.commands("-Werror", *flags, compiler=clang)
                before = set(self.folder.iterdir())
                self.assert_fresh(profile, commands)
                self.assertEqual(set(self.folder.iterdir()), before)

    @each_clang(19)
    def test_a_module_interface(self, clang, release):
        main = 'extern "C++" { int main(int c, char **) { return c > 1; } }'
        self.save(f"export module m;\n{main}", "m.cppm")
        build = {"files": ["m.cppm"], "compiler": clang}
        profile = self.train("-std=c++20", "-w", **build)
        (self.folder / "m.pcm").unlink(missing_ok=True)
        self.assert_fresh(
            profile, self.commands("-std=c++20", "-fmodule-output", **build)
        )
        self.assertEqual(list(self.folder.glob("*.pcm")), [])

    def test_a_warning_of_clang_that_loses_nothing(self):
        profile = self.train()
        self.save("int main(int c, char **v) { while (*v) v++; return c; }", "tool.c")
        self.compiled(f"-fprofile-use={profile}", file="tool.c")
        self.assertRegex(self.stderr, "hash mismatch. main")
        for files in [*BOTH, "tool.c"], ["tool.c", *BOTH]:
            found = self.findings(profile, self.commands(files=files))
            self.assertEqual(
                [(f["name"], f["file"]) for f in found["mismatched"]],
                [("main", "tool.c")],
            )
            self.assertEqual(found["percent"], 100)


unittest.main()
