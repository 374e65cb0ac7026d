# RUN: %python %s
# REQUIRES: optimize, llvm-22
# UNSUPPORTED: quick, sanitizers
"""`optimize` with make, autotools and --build, which build in a copy."""

import os
import shlex
import shutil
import unittest

from projects import (
    CLANG,
    HEADER,
    MAIN,
    MAKE,
    SOURCES,
    WORK,
    OptimizeTest,
    needs,
    script,
)
from tool_test import has_tool

RECURSIVE = {
    "Makefile": """
app: main.c
\t$(MAKE) -C lib
\t$(CC) -Ilib -o $@ main.c -Llib -lwork -Wl,-rpath,$(CURDIR)/lib
""",
    "lib/Makefile": """
CFLAGS = -O2 -fPIC -Werror
libwork.so: work.o
\t$(CC) -shared -o $@ work.o
work.o: work.c
\t$(CC) $(CFLAGS) -c $(CURDIR)/work.c -o $(CURDIR)/work.o
""",
    "main.c": MAIN,
    "lib/work.c": WORK,
    "lib/work.h": HEADER,
}

ARCHIVE = """
CXXFLAGS = -O2
app: main.o libwork.a
\t$(CXX) -o $@ main.o libwork.a
libwork.a: work.o
\t$(AR) rc $@ work.o
\tranlib $@
"""


@needs("make")
class Make(OptimizeTest):
    def test_the_result_outlasts_the_work_folder(self):
        self.write(MAKE | {"../input": "200000"})
        self.environment |= {"CC": "", "HOME": str(self.folder)}
        self.place(self.source, self.folder / "out")
        with open(self.folder / "input") as redirected:
            self.optimize_fully(
                "--out=~/out", train=["{}/app", "/dev/stdin"], stdin=redirected
            )
        shutil.rmtree(self.out / "work")
        self.assertEqual(self.run_here(self.out / "optimized/app"), "edition 1\n")

    @needs("git")
    def test_a_build_that_updates_submodules_leaves_the_repository_alone(self):
        def git(*words, cwd=self.source):
            settings = "user.name=t", "user.email=t@t", "protocol.file.allow=always"
            options = [word for setting in settings for word in ("-c", setting)]
            return self.run_tool("git", *options, *words, cwd=cwd)

        version = "\tgit submodule update --init\n\tgit describe --dirty >version\n"
        self.write(MAKE | {"Makefile": MAKE["Makefile"] + version, "../part/file": ""})
        for folder in self.folder / "part", self.source:
            git("init", cwd=folder)
            git("add", ".", cwd=folder)
            git("commit", "-m", "First", cwd=folder)
        git("submodule", "add", self.folder / "part")
        git("commit", "-m", "Second")
        git("tag", "-m", "", "v2")
        self.environment["CC"] = "gcc"
        self.optimize_fully()
        self.assertEqual((self.out / "optimized/version").read_text(), "v2\n")
        untracked = git("status", "--porcelain", "--untracked-files=all")
        self.assertRegex(untracked, r"\A(\?\? pgo/gcc-profile/.*\n)+\Z")

    def test_a_generated_source_that_make_deletes_is_checked(self):
        makefile = MAKE["Makefile"] + "%.c: %.template\n\tcp $< $@\n"
        sources = {"main.c": MAIN, "work.template": WORK, "work.h": HEADER}
        self.write(sources | {"Makefile": makefile})
        self.assertEqual(self.optimize_fully()["unchecked"], [])
        self.assertIn("rm work.c", (self.out / "logs/optimized.log").read_text())

    def test_recursion_full_paths_and_a_library(self):
        for compiler in ("gcc", CLANG):
            with self.subTest(compiler):
                self.place(self.folder / compiler)
                self.write(RECURSIVE)
                self.environment["CC"] = compiler
                result = self.optimize_fully()
                self.assertIn("other paths for 1 of the sources", result["notes"][0])
                is_noted = any("full paths" in note for note in result["notes"])
                self.assertEqual(is_noted, compiler == "gcc")
                self.assert_own_library()
                self.assert_step_is_hot()

    def test_a_built_tree_and_flags_for_the_own_build(self):
        for compiler in ("gcc", "clang-14"):
            with self.subTest(compiler):
                if not has_tool(self, compiler):
                    continue
                self.place(self.folder / compiler)
                self.write(MAKE)
                self.run_here("make")
                self.environment |= {"CC": compiler, "CFLAGS": "-DEDITION=2"}
                result = self.optimize_fully()
                self.assert_edition(2)
                self.assert_step_is_hot()

                flags = shlex.join(["-O2", *result["flags"]])
                self.run_here("make", "-B", f"CC={compiler}", f"CFLAGS={flags}")
                self.assert_hot_in(self.source / "work.o")

    def test_awkward_folders_and_a_tree_that_is_read_only(self):
        home = self.folder / 'the "home"'
        home.mkdir()
        self.place(self.folder / "it's größer", home / "one, $two's é")
        self.write(MAKE)
        self.run_tool("chmod", "-R", "a-w", self.source)
        self.environment["CC"] = "gcc"
        folders = f"--source={self.source}", f"--out={self.out.name}"
        result = self.optimize_fully(*folders, cwd=home)
        self.assertEqual(result["programs"], str(self.out / "optimized"))
        self.assert_step_is_hot()

    @needs("ld.lld-22", "g++")
    def test_lto_reaches_into_an_archive_of_cxx(self):
        sources = {"main.cpp": MAIN, "work.cpp": WORK, "work.h": HEADER}
        for compiler, flag in ((CLANG, "-flto=thin"), ("gcc", "-flto=auto")):
            with self.subTest(compiler):
                self.place(self.folder / compiler)
                self.write(sources | {"Makefile": ARCHIVE})
                self.environment["CC"] = compiler
                result = self.optimize_fully("--lto")
                self.assertIn(flag, result["flags"])
                self.assertIn(flag, result["link_flags"])
                for build, has_call in (("baseline", True), ("optimized", False)):
                    program = self.out / build / "app"
                    code = self.run_tool("objdump", "--disassemble=main", program)
                    self.assertEqual("<_Z4workj>" in code, has_call, build)

    @needs("ccache", "/usr/lib/ccache/gcc")
    def test_a_cache_never_answers_with_another_builds_object(self):
        path = os.environ["PATH"]
        forms = {
            "variable": ({"CC": f"ccache {CLANG}"}, "cc"),
            "links": ({"PATH": f"/usr/lib/ccache:{path}"}, "gcc"),
            "makefile": ({}, "ccache gcc"),
            "full-path": ({}, "/usr/bin/ccache gcc"),
        }
        del self.environment["CC"]
        plain = self.environment
        for name, (variables, compiler) in forms.items():
            with self.subTest(name):
                self.place(self.folder / name)
                self.write(MAKE)
                self.edit("Makefile", "CC = cc", f"CC = {compiler}")
                self.environment = plain | variables
                self.optimize_fully()
                self.assert_step_is_hot()
                if name == "makefile":
                    self.run_tool("rm", "-rf", self.out)
                    self.optimize_fully()
                    self.assert_step_is_hot()
                    counts = self.run_here("ccache", "--print-stats")
                    self.assertRegex(counts, r"direct_cache_hit\s+[1-9]")

    def test_a_program_that_make_takes_for_finished(self):
        rules = "all: app tool\ntool:\n\t$(CC) -o $@ main.c work.c\n"
        self.write(MAKE | {"Makefile": rules + MAKE["Makefile"]})
        self.environment["CC"] = "gcc"
        self.run_here("make")
        self.assertIn("such as tool", self.optimize()["notes"][0])
        self.optimize_fails("clean the source tree", arguments=["--build-arg=tool"])

    def test_a_compiler_that_compiles_fewer_files_is_named(self):
        self.write(MAKE | {"more.c": "int more;"})
        self.environment["CC"] = "gcc"
        self.edit("Makefile", "\t$(CC)", f"\t{CLANG} -c more.c\n\t$(CC)")
        (warning,) = self.optimize()["warnings"]
        self.assertIn("clang 22 compiles 1 of the files", warning)


class OwnCommand(OptimizeTest):
    def test_a_script_that_goes_to_its_own_folder(self):
        build = script('cd "$(dirname "$0")" && $CC main.c work.c -o "$1/app"')
        self.write(SOURCES | {"build.sh": build})
        result = self.optimize_fully(f"--build={self.source}/build.sh {{}}")
        self.assertEqual(result["build_system"], "command")
        self.assertIn("-O2", result["flags"])


@needs("autoreconf", "automake", "libtoolize", "make")
class Autotools(OptimizeTest):
    def test_a_tree_that_is_configured_and_built_with_libtool(self):
        configure = """
AC_INIT([app], [1])
AM_INIT_AUTOMAKE([foreign no-dependencies])
AC_PROG_CC
LT_INIT([disable-static])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
"""
        makefile = """
bin_PROGRAMS = app
app_SOURCES = main.c
app_LDADD = libwork.la
lib_LTLIBRARIES = libwork.la
libwork_la_SOURCES = work.c
"""
        self.write(SOURCES | {"configure.ac": configure, "Makefile.am": makefile})
        # A shared cache spares three of the four runs of configure their trials.
        site = self.save(f"cache_file={self.folder}/config.cache")
        self.environment |= {"CONFIG_SITE": str(site), "CONFIG_SHELL": "/bin/sh"}
        self.environment["CC"] = "gcc"
        self.run_here("autoreconf", "--install")
        self.run_here("./configure", "CPPFLAGS=-DEDITION=2 -DOTHER")
        self.run_here("make")
        result = self.optimize_fully()
        self.assertEqual(result["build_system"], "autotools")
        self.assertEqual(len(result["notes"]), 1, result["notes"])
        self.assert_edition(2)
        self.assert_step_is_hot()


unittest.main()
