# REQUIRES: apply
# UNSUPPORTED: quick, sanitizers
# RUN: %python %s
"""The code blocks of docs/recipes.md, run as they stand on tiny projects."""

import os
import re
import shutil
import unittest
from pathlib import Path

from tool_test import ToolTest

PAGE = Path(__file__).resolve().parents[2] / "docs" / "recipes.md"
GATE_FAILED = 2

# A pause dwarfs the work of these programs, so the shortest race settles the matter.
PRELUDE = """\
pgokit() {
  [ "$1" != compare ] || set -- "$@" --max-time=0.1
  command pgokit "$@"
}
"""

CMAKE_PROJECT = {
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.5)
project(app C)
add_library(steps STATIC steps.c)
add_executable(app main.c)
target_link_libraries(app steps)
enable_testing()
add_test(NAME app COMMAND app)
""",
    "steps.c": """\
__attribute__((noinline)) static unsigned next(unsigned n)
{
    return n % 2 ? 3 * n + 1 : n / 2;
}
unsigned count_steps(unsigned n)
{
    unsigned steps = 0;
    for (; n != 1; n = next(n))
        steps++;
    return steps;
}
""",
    "main.c": """\
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
unsigned count_steps(unsigned n);
int main(int argc, char **argv)
{
    unsigned total = 0;
    if (strstr(argv[0], getenv("SLOW")))
        usleep(50000);
    for (unsigned n = 1; n < 1000; n++)
        total += count_steps(n);
    printf("%u\\n", total);
}
""",
}

# With the standard library, ThinLTO would take several seconds for each build.
CARGO_PROJECT = {
    "Cargo.toml": """\
[package]
name = "app"
version = "1.0.0"
edition = "2021"
[profile.release]
panic = "abort"
""",
    "src/main.rs": """\
#![no_std]
#![no_main]
#[link(name = "c")]
extern "C" {
    fn getenv(name: *const u8) -> *const u8;
    fn strstr(text: *const u8, part: *const u8) -> *const u8;
    fn usleep(microseconds: u32) -> i32;
}
#[no_mangle]
extern "C" fn rust_eh_personality() {}
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
#[inline(never)]
fn count_steps(mut n: u64) -> u64 {
    let mut steps = 0;
    while n != 1 {
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        steps += 1;
    }
    steps
}
#[no_mangle]
unsafe extern "C" fn main(_: i32, argv: *const *const u8) -> i32 {
    if !strstr(*argv, getenv("SLOW\\0".as_ptr())).is_null() {
        usleep(50000);
    }
    core::hint::black_box((1..1000).map(count_steps).sum::<u64>());
    0
}
""",
}


def read_recipes():
    """Map each heading to the code block below it."""
    recipes = {}
    for heading, code in re.findall(
        r"(?ms)^#+ ([^\n]+)$|^```sh\n(.*?)^```$", PAGE.read_text()
    ):
        if heading:
            section = heading
        else:
            recipes[section] = recipes.get(section, "") + code
    return recipes


RECIPES = read_recipes()


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return unittest.skipIf(missing, f"not installed: {', '.join(missing)}")


class Recipes(ToolTest):
    def create(self, name, files):
        self.project = self.folder / name
        for path, text in files.items():
            self.save(text, f"{name}/{path}")

    def edit(self, path, old, new):
        text = (self.project / path).read_text()
        self.assertIn(old, text)
        (self.project / path).write_text(text.replace(old, new))

    def follow(self, *headings, status=0, **variables):
        """Run sections of the page. Programs with SLOW in their path pause."""
        script = PRELUDE + "".join(RECIPES[heading] for heading in headings)
        env = os.environ | self.variables | variables
        return self.run_tool(
            "sh", "-ec", script, cwd=self.project, env=env, status=status
        )

    def commit_profile(self):
        (self.project / "profiles").mkdir()
        shutil.copy(self.project / "app.profdata", self.project / "profiles")


@needs("cmake", "ninja", "clang-22", "ld.lld-22", "llvm-ar-22")
class CMake(Recipes):
    variables = {"CC": "clang-22", "CMAKE_GENERATOR": "Ninja", "SLOW": "plain"}

    def setUp(self):
        super().setUp()
        self.create("my project", CMAKE_PROJECT)
        self.follow("CMake", "Train")

    def gate(self, *headings, **options):
        return self.follow("CMake", *headings, "A gate for CI", **options)

    def test_the_gate_passes_only_a_faster_program_with_a_fitting_profile(self):
        self.assertIn("100.0% of the profile applies", self.gate("Rebuild"))

        self.gate(SLOW="optimized", status=GATE_FAILED)
        self.assertIn("--fail-under-speedup is 1.05", self.stderr)

        self.edit("steps.c", "steps++;", "if (++steps == n) break;")
        self.assertIn("control flow changed", self.gate(status=GATE_FAILED))

    def test_a_committed_profile_with_thinlto_in_another_checkout(self):
        self.commit_profile()
        shutil.rmtree(self.project / "build")
        self.project = self.project.rename(self.folder / "elsewhere")
        unrepaired = self.gate("Rebuild", status=GATE_FAILED)
        self.assertIn("source path changed", unrepaired)

        repaired = self.gate("A committed profile", "Rebuild with ThinLTO")
        self.assertRegex(repaired, r"(?m)^100.0% of the profile applies")
        (steps,) = self.project.glob("build/optimized/**/steps.c.o")
        module = self.run_tool("clang-22", "-S", "-emit-llvm", "-o-", "-xir", steps)
        self.assertIn("function_entry_count", module)
        self.assertNotIn('"ThinLTO", i32 0', module)


@needs("cmake", "ninja", "clang-22")
class Coverage(Recipes):
    variables = CMake.variables

    def test_the_gate_fails_once_untested_code_is_added(self):
        self.create("my project", CMAKE_PROJECT)
        self.follow("CMake", "A coverage gate")
        lcov = self.project / "lcov.info"
        self.assertRegex(lcov.read_text(), r"(?s)^SF:main.c\n.*\nSF:steps.c\n")

        idle = "void idle(int n)\n{\n" + "n++;\n" * 5 + "}\n"
        self.edit("steps.c", "unsigned count_steps", f"{idle}unsigned count_steps")
        self.follow("CMake", "A coverage gate", status=GATE_FAILED)
        self.assertIn("which is under 80%", self.stderr)
        self.assertIn("FNDA:0,idle\n", lcov.read_text())


@needs("cargo")
class Cargo(Recipes):
    variables = {"CARGO_NET_OFFLINE": "true", "SLOW": "target/release"}

    def test_training_and_then_a_committed_profile(self):
        llvm = re.search(r"LLVM version: (\d+)", self.run_tool("rustc", "-vV"))
        if int(llvm[1]) < 19:
            self.skipTest("rustc is older than 1.82")
        gate = "The gate for Cargo"
        self.create("app", CARGO_PROJECT)
        self.assertIn("100.0% of the profile applies", self.follow("Cargo", gate))

        self.commit_profile()
        self.edit("Cargo.toml", "1.0.0", "1.1.0")
        repaired = self.follow("A committed profile for Cargo", gate)
        self.assertIn("symbol renamed", repaired)

        self.edit("src/main.rs", "steps += 1;", "steps += 1; if n == steps { break; }")
        use = f"-Cprofile-use={self.project}/app.profdata"
        self.follow(gate, use=use, CARGO_PROFILE_RELEASE_LTO="thin", status=GATE_FAILED)
        self.assertIn("less than 95% of the profile applies", self.stderr)


class Page(unittest.TestCase):
    def test_every_recipe_is_run(self):
        source = Path(__file__).read_text()
        self.assertEqual([name for name in RECIPES if f'"{name}"' not in source], [])


if __name__ == "__main__":
    unittest.main()
