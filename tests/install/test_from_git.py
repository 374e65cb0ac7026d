"""A build from a git URL, without LLVM, elfutils and Zydis.

It has ThreadSanitizer too, which saves a build of its own.
"""

# REQUIRES: llvm-22
# UNSUPPORTED: sanitizers, quick
# RUN: %python %s

import random
import shutil
import sys
import unittest

from counters import from_text, random_program, random_run, total
from installed import InstalledTest
from raw_writer import RawWriter
from tool_test import INPUTS
from trees import QUICK, ROOT, first_on_path

WITHOUT = [f"-DPGOKIT_{part}=OFF" for part in ("LLVM", "ELF", "PERF", "DEMANGLE")]
SANITIZED = ["-DCMAKE_C_COMPILER=clang-22", "-DCMAKE_C_FLAGS=-fsanitize=thread"]


class FromGit(InstalledTest):
    def clone(self):
        """Go through a repository of the tree as it is now, committed or not."""
        origin = self.folder / "origin.git"
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
        git += ["-c", "commit.gpgSign=false", f"--git-dir={origin}"]
        self.run_tool("git", "init", "--bare", origin)
        self.run_tool(*git, f"--work-tree={ROOT}", "add", "--all", cwd=ROOT)
        self.run_tool(*git, f"--work-tree={ROOT}", "commit", "-qnm", "All", cwd=ROOT)
        self.run_tool("git", "clone", origin.as_uri(), "clone")

    def test_clone_build_and_install(self):
        prefix = self.folder / "prefix"
        self.clone()
        self.run_tool("cmake", "-S", "clone", "-B", "out", *QUICK, *WITHOUT, *SANITIZED)
        self.run_tool("cmake", "--build", "out", "-j2")
        self.run_tool("cmake", "--install", "out", "--prefix", prefix)
        self.check_library_threads()
        shutil.rmtree(self.folder / "clone")
        shutil.rmtree(self.folder / "out")

        self.check_main_job(prefix)
        self.check_missing_commands(prefix)
        self.check_merge_threads(prefix / "bin/pgokit")

    def assert_sanitized(self, program):
        self.assertIn("__tsan_write8", self.run_tool("nm", "-u", program))

    def check_library_threads(self):
        self.run_tool("cmake", "-DPGOKIT_TESTS=ON", "out")
        self.run_tool("cmake", "--build", "out", "-j2", "--target", "unit-library")
        self.assert_sanitized("out/libpgokit-core.a")
        report = self.run_tool("out/tests/unit/library")
        self.assertIn("OK ] threads_share_a_profile_and_merge_at_once", report)

    def check_missing_commands(self, prefix):
        needs = dict.fromkeys(["apply", "cc"], "libjansson-dev")
        needs |= dict.fromkeys(["record", "convert", "blocks"], "libzydis-dev")
        for command, package in needs.items():
            self.run_tool(prefix / "bin/pgokit", command, "--help", status=1)
            self.assertRegex(self.stderr, f"'pgokit {command}' needs .*{package}")
        pages = {path.name for path in prefix.glob("share/man/man1/*")}
        self.assertEqual(pages & {"pgokit-merge.1", "pgokit-cc.1"}, {"pgokit-merge.1"})
        without_elf = ROOT / "tests/correlation/test_without_elf.py"
        self.run_tool(sys.executable, without_elf, env=first_on_path(prefix / "bin"))

    def check_merge_threads(self, pgokit):
        rng = random.Random(1)
        programs = [random_program(rng, bitmaps=True) for _ in range(3)]
        runs = [random_run(rng, programs[i % 3]) for i in range(200)]
        for index, run in enumerate(runs):
            self.save(RawWriter().dump(run), f"many/{index}.profraw")
        self.save("damaged", "many/100-damaged.profraw")
        options = ["-j4", "--failure-mode=all", "--text"]
        merged = self.merge(*options, "many", tool=pgokit)
        self.assertEqual(from_text(merged.read_text(encoding="utf-8")), total(runs))

        samples = self.save("main:30:1\n 2.1: 20 g:20\n 3: f:10\n  1: 10\n")
        for inputs in (
            [samples, self.merge(samples)],
            [
                INPUTS / "instr/clang22-temporal.profraw",
                INPUTS / "instr/clang14-ir.profraw",
            ],
            [INPUTS / "memprof/small.yaml", self.merge(INPUTS / "memprof/small.yaml")],
        ):
            threaded = self.merge("-j4", *inputs * 20, tool=pgokit)
            alone = self.merge("-j1", *inputs * 20)
            self.assertEqual(threaded.read_bytes(), alone.read_bytes())


unittest.main()
