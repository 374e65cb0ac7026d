"""Small projects for `pgokit optimize`, and a test case that runs it on them."""

import json
import os
import re
import shutil
import unittest
from pathlib import Path

from tool_test import ToolTest

CLANG = "clang-22"

MAIN = r"""
#include <stdio.h>
#include <stdlib.h>
#include "work.h"
int main(int argc, char **argv)
{
    unsigned rounds = 200000, sum = 0;
    FILE *input = argc > 1 ? fopen(argv[1], "r") : NULL;
    if (argc > 1 && (!input || fscanf(input, "%u", &rounds) != 1))
        return 3;
    for (unsigned i = 0; i < rounds; i++)
        sum += work(i);
    printf("edition %d\n", edition());
    return sum == 1;
}
"""

HEADER = """
#ifndef EDITION
#define EDITION 1
#endif
unsigned work(unsigned n);
int edition(void);
"""

# A profile knows the static function by the path of its file.
WORK = """
#include "work.h"
static volatile unsigned rare;
__attribute__((noinline)) static unsigned step(unsigned n)
{
    if (n % 1000 == 0)
        rare += n;
    return n * 3;
}
unsigned work(unsigned n) { return n & 1 ? step(n + 1) : step(n) / 7; }
int edition(void) { return EDITION; }
"""

SOURCES = {"main.c": MAIN, "work.c": WORK, "work.h": HEADER}

# This has its own compiler and flags, and does not say what depends on the header.
MAKEFILE = """
CC = cc
CFLAGS = -O2 -Wall -Werror
app: main.o work.o
\t$(CC) -o $@ main.o work.o
"""
MAKE = SOURCES | {"Makefile": MAKEFILE}

# The second line spares each build a trial of the compiler.
CMAKE_START = """cmake_minimum_required(VERSION 3.16)
set(CMAKE_C_COMPILER_FORCED ON)
project(app C)
"""
CMAKE_TARGETS = """
add_library(work SHARED work.c)
add_executable(app main.c)
target_link_libraries(app work)
"""
CMAKE = SOURCES | {"CMakeLists.txt": CMAKE_START + CMAKE_TARGETS}

MESON = SOURCES | {
    "meson.build": """
project('app', 'c')
executable('app', 'main.c', link_with: shared_library('work', 'work.c'))
"""
}

MANIFEST = '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n'
RUST_MAIN = """
#[inline(never)]
fn step(n: u64) -> u64 {
    if n % 1000 == 0 { std::hint::black_box(n / 7) } else { n * 3 }
}
fn main() {
    let rounds = std::env::args().nth(1).map_or(200000, |n| n.parse().unwrap());
    for n in 0..rounds {
        std::hint::black_box(step(std::hint::black_box(n)));
    }
    println!("edition {}", if cfg!(second) { 2 } else { 1 });
}
"""
CARGO = {"Cargo.toml": MANIFEST, "src/main.rs": RUST_MAIN}

QUICK_TIMING = "--max-time=0.2"


def needs(*tools):
    missing = [tool for tool in tools if not shutil.which(tool)]
    return unittest.skipIf(missing, f"{', '.join(missing)} is not installed")


needs_sampling = unittest.skipUnless(
    os.environ.get("PGOKIT_MAY_SAMPLE") and shutil.which("pgokit-perf"),
    "programs cannot be sampled here",
)


def script(text):
    return f"#!/bin/sh\n{text}\n"


def snapshot(folder, without=None):
    """Return the time, mode and contents of everything below the folder."""
    return {
        path: (
            path.lstat().st_mtime_ns,
            path.lstat().st_mode,
            path.is_file() and path.read_bytes(),
        )
        for path in folder.rglob("*")
        if without not in (path, *path.parents)
    }


def redone(result):
    return [stage["name"] for stage in result["stages"] if not stage["reused"]]


class OptimizeTest(ToolTest):
    """Runs from the project's folder, and checks that each run leaves that alone."""

    def setUp(self):
        super().setUp()
        self.folder = self.folder.resolve()
        self.place(self.folder / "project")
        self.environment = os.environ | {
            "CC": CLANG,
            "CCACHE_DIR": str(self.folder / "ccache"),
        }

    def place(self, source, out=None):
        self.source = source
        self.out = out or source / "pgo"

    def write(self, files, folder=None):
        for name, text in files.items():
            path = self.save(text, os.path.normpath((folder or self.source) / name))
            if text.startswith("#!"):
                path.chmod(0o755)

    def edit(self, name, old, new):
        text = (self.source / name).read_text()
        self.assertIn(old, text)
        self.write({name: text.replace(old, new)})

    def run_here(self, *command, **options):
        defaults = {"cwd": self.source, "env": self.environment}
        return self.run_tool(*command, **defaults | options)

    def run_optimize(self, *arguments, train=("{}/app",), **options):
        before = snapshot(self.source, self.out)
        training = ["--", *train] if train else []
        text = self.run_here("pgokit", "optimize", *arguments, *training, **options)
        self.assertEqual(snapshot(self.source, self.out), before)
        return text

    def optimize(self, *arguments, **options):
        return json.loads(self.run_optimize("--json", *arguments, **options))

    def optimize_fully(self, *arguments, **options):
        """Expect all of the profile to apply, with nothing to warn of."""
        result = self.optimize(*arguments, **options)
        is_gcc = result["compiler"].startswith("gcc")
        self.assertEqual(result["percent"], None if is_gcc else 100, self.stderr)
        self.assertEqual(result["problems"] + result["warnings"], [])
        return result

    def optimize_fails(self, *parts, arguments=(), status=1, **options):
        self.run_optimize(*arguments, status=status, **options)
        for part in parts:
            self.assertIn(part, self.stderr)

    def assert_edition(self, number, program="app"):
        for build in ("baseline", "optimized"):
            printed = self.run_here(self.out / build / program)
            self.assertEqual(printed, f"edition {number}\n", build)

    def assert_hot_in(self, path):
        """Ask the object file, since compilers give trained code a section."""
        self.assertRegex(self.run_tool("objdump", "-t", path), r"F \.text\.hot.*step")

    def assert_step_is_hot(self, folder=None):
        folder = folder or (self.out / "optimized").resolve()
        objects = list(folder.rglob("*work*.o"))
        self.assertTrue(objects)
        for path in objects:
            self.assert_hot_in(path)

    def assert_own_library(self, program="app"):
        for build in ("baseline", "optimized"):
            listed = self.run_tool("ldd", (self.out / build / program).resolve())
            found = re.search(r"libwork\S* => (.*) \(0x", listed)
            self.assertTrue(found, listed)
            library = Path(found[1]).resolve().relative_to(self.out)
            self.assertRegex(str(library), f"^(work/)?{build}")
