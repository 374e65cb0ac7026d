"""A test case that builds programs with coverage, and runs pgokit cov and llvm-cov."""

import difflib
import os
import shutil
import subprocess
import unittest
from itertools import islice

from clang_releases import CXX
from tool_test import ToolTest

COV_PEER = "llvm-cov-22"
COVERAGE = ["-fprofile-instr-generate", "-fcoverage-mapping"]
MCDC = "-fcoverage-mcdc"
needs_cov_peer = unittest.skipUnless(
    shutil.which(COV_PEER), f"{COV_PEER} is not installed"
)


def difference(ours, theirs):
    """The start of a diff of two outputs. JSON is one line, so it is split up first."""
    texts = (data.decode(errors="backslashreplace") for data in (theirs, ours))
    lines = [text.replace("],", "],\n").splitlines(keepends=True) for text in texts]
    diff = difflib.unified_diff(*lines, "llvm-cov", "pgokit")
    return "\n".join(repr(line)[1:-1][:200] for line in islice(diff, 40))


class CoverageTest(ToolTest):
    """All paths are relative to the scratch folder, in which every tool runs."""

    def compile(self, output, *arguments, clang="clang-22"):
        """Run clang with coverage, as C++ if a .cpp file is among the arguments."""
        is_cxx = any(str(argument).endswith(".cpp") for argument in arguments)
        # Releases before 16 lack some of the flags that conda-forge's builds need.
        driver = CXX[: None if clang >= "clang-16" else 1] if is_cxx else []
        self.run_tool(clang, *driver, *COVERAGE, "-w", "-o", output, *arguments)
        return self.folder / output

    def train(self, program, *arguments, status=0):
        """Run a program, and return its raw profile."""
        raw = self.path().with_suffix(".profraw")
        env = os.environ | {"LLVM_PROFILE_FILE": str(raw)}
        self.run_tool(self.folder / program, *arguments, env=env, status=status)
        return raw

    def indexed(self, *profiles):
        """Merge profiles into a file that llvm-cov can read, and return the option."""
        return f"-instr-profile={self.merge('--for-llvm=22', *profiles)}"

    def covered(self, sources, *flags, program="program", clang="clang-22"):
        """Save {name: text}, build all but the headers, and run the program once.

        Returns the arguments that name the program and its profile.
        """
        for name, text in sources.items():
            self.save(text, name)
        units = [name for name in sources if not name.endswith(".h")]
        self.compile(program, *flags, *units, clang=clang)
        return [program, self.indexed(self.train(program))]

    def cov(self, *arguments, **options):
        """Return what pgokit cov prints. Its messages are left in self.stderr."""
        return self.run_tool("pgokit", "cov", *arguments, **options)

    def peer_cov(self, *arguments, **options):
        return self.run_tool(COV_PEER, *arguments, **options)

    def output_bytes(self, *command):
        """Unlike run_tool(), this leaves the ends of lines and bad UTF-8 alone."""
        words = list(map(str, command))
        done = subprocess.run(words, capture_output=True, cwd=self.folder)
        self.stderr = done.stderr.decode(errors="backslashreplace")
        self.assertEqual(done.returncode, 0, f"{words}\n{self.stderr}")
        return done.stdout

    def cov_agrees(self, *arguments):
        """Check that pgokit cov prints the bytes that llvm-cov does, and return them.

        Our messages are left in self.stderr.
        """
        theirs = self.output_bytes(COV_PEER, *arguments)
        ours = self.output_bytes("pgokit", "cov", *arguments)
        if ours != theirs:
            self.fail(f"{' '.join(map(str, arguments))}\n{difference(ours, theirs)}")
        return ours.decode(errors="backslashreplace")
