"""Checks for any installed copy of pgokit."""

import os
import shlex

from tool_test import ToolTest
from trees import first_on_path

PROGRAM = """
volatile int sink;
__attribute__((noinline)) void step(int i) { if (i % 10) sink++; }
int main(void) { for (int i = 0; i < 500; i++) step(i); }
"""
PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(user C)
find_package(pgokit 0.1 REQUIRED)
add_executable(shared "${EXAMPLE}")
target_link_libraries(shared PRIVATE pgokit::pgokit)
add_executable(static "${EXAMPLE}")
target_link_libraries(static PRIVATE pgokit::static)
"""


class InstalledTest(ToolTest):
    def check_main_job(self, prefix):
        """Train twice, merge, and let clang use the result, which is returned."""
        self.save(PROGRAM, "app.c")
        self.run_tool("clang-22", "-O1", "-fprofile-generate", "app.c", "-o", "app")
        for run in "12":
            self.run_tool("./app", env={"LLVM_PROFILE_FILE": f"runs/{run}.profraw"})
        profile = self.merge("runs", tool=prefix / "bin/pgokit", env={})
        self.check_weights("clang-22", f"-fprofile-use={profile}")

        drop_in = prefix / "libexec/pgokit/drop-in"
        self.assertEqual(os.listdir(drop_in), ["llvm-profdata"])
        self.assertEqual(os.listdir(prefix / "bin"), ["pgokit"])
        version = self.run_tool(
            "llvm-profdata", "--version", env=first_on_path(drop_in)
        )
        self.assertRegex(version, "^pgokit ")
        self.check_coverage(prefix)
        return profile

    def check_coverage(self, prefix):
        """The links in llvm-tools do the whole job, with nothing else on PATH."""
        tools = prefix / "libexec/pgokit/llvm-tools"
        self.assertEqual(sorted(os.listdir(tools)), ["llvm-cov", "llvm-profdata"])
        flags = ["-fprofile-instr-generate", "-fcoverage-mapping"]
        self.run_tool("clang-22", *flags, "app.c", "-o", "covered")
        self.run_tool("./covered", env={})
        alone = {"PATH": str(tools)}
        profile = self.merge("default.profraw", tool="llvm-profdata", env=alone)
        inputs = ["covered", f"-instr-profile={profile}"]
        lcov = self.run_tool("llvm-cov", "export", "-format=lcov", *inputs, env=alone)
        self.assertIn("DA:3,500\nDA:4,501\nBRDA:3,0,0,450\nBRDA:3,0,1,50\n", lcov)
        self.assertEqual(
            self.run_tool(prefix / "bin/pgokit", "cov", "show", *inputs, env={}),
            self.run_tool("llvm-cov-22", "show", *inputs),
        )
        self.run_tool("llvm-cov", "gcov", "app.gcda", env=alone, status=1)
        self.assertIn("gcov mode is not provided", self.stderr)

    def check_weights(self, *compiler):
        ir = self.run_tool(*compiler, "-O1", "-S", "-emit-llvm", "app.c", "-o", "-")
        self.assertIn('"function_entry_count", i64 1000}', ir)
        self.assertRegex(ir, '"branch_weights", i32 (100, i32 900|900, i32 100)}')

    def check_example(self, program, is_shared, **options):
        inputs = [self.save(f":ir\nf\n1\n1\n{n}\n\ng\n1\n1\n5\n") for n in (4, 7)]
        self.assertEqual(self.run_tool(program, *inputs, **options), "f: 11\n")
        needed = self.run_tool("readelf", "--dynamic", program)
        self.assertEqual("[libpgokit.so.0]" in needed, is_shared)

    def check_pkg_config(self, prefix):
        (library,) = prefix.glob("lib*/**/libpgokit.so")
        env = os.environ | {"PKG_CONFIG_PATH": str(library.parent / "pkgconfig")}

        def build(name, *options):
            flags = self.run_tool(
                "pkg-config", *options, "--cflags", "--libs", "pgokit", env=env
            )
            source = prefix / "share/doc/pgokit/examples/hottest.c"
            self.run_tool("cc", *options, source, *shlex.split(flags), "-o", name)
            return self.folder / name

        loader = {"LD_LIBRARY_PATH": str(library.parent)}
        self.check_example(build("shared"), True, env=loader)
        self.check_example(build("static", "--static"), False, env={})

    def check_cmake(self, prefix):
        project = self.save(PROJECT, "user/CMakeLists.txt").parent
        example = prefix / "share/doc/pgokit/examples/hottest.c"
        options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DEXAMPLE={example}"]
        self.run_tool("cmake", "-G", "Ninja", "-S", project, "-B", "out", *options)
        self.run_tool("cmake", "--build", "out")
        self.check_example(self.folder / "out/shared", True, env={})
        self.check_example(self.folder / "out/static", False, env={})
