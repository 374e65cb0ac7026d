"""A small project to build, profile, change and explain."""

import json
import re
import shutil
import unittest

from tool_test import ToolTest

CLANG, CLANGXX = "clang-22", "clang++-22"
SAMPLED = ["-gline-tables-only", "-fdebug-info-for-profiling"]

MAIN = """\
int work(int rounds);
int main(int argc, char **argv) {
  return work(1000 * argc) == 0;
}
"""
WORK = """\
volatile int sink;
__attribute__((noinline)) static void odd(int x) {
  if (x % 3)
    sink = x;
}
__attribute__((noinline)) void even(int x) {
  for (int i = 0; i < x % 5; i++)
    sink += i;
}
static void tiny(int x) {
  sink ^= x;
  sink += 2;
}
int work(int rounds) {
  for (int i = 0; i < rounds; i++) {
    if (i & 1)
      odd(i);
    else
      even(i);
    tiny(i);
  }
  return rounds;
}
"""


def needs(program):
    return unittest.skipUnless(shutil.which(program), f"{program} is not installed")


def causes(findings):
    return {loss["name"]: loss["cause"] for loss in findings["losses"]}


def problems(findings):
    return [(problem["problem"], problem["files"]) for problem in findings["problems"]]


def renames(findings):
    changes = findings["repair"]["changes"]
    return {c["name"]: c["new_name"] for c in changes if c["action"] == "renamed"}


class Project(ToolTest):
    def setUp(self):
        super().setUp()
        self.save(MAIN, "main.c")
        self.save(WORK, "work.c")

    def edit(self, old, new, name="work.c"):
        text = (self.folder / name).read_text()
        self.assertIn(old, text)
        self.save(text.replace(old, new), name)

    def database_of(self, *commands):
        """Write commands that end in their files, and return the option for them."""
        entries = [
            {
                "directory": str(self.folder),
                "file": words[-1],
                "arguments": list(map(str, words)),
            }
            for words in commands
        ]
        return f"--compile-commands={self.save(json.dumps(entries))}"

    def commands(self, *flags, files=("main.c", "work.c"), compiler=CLANG, launcher=()):
        words = [*launcher, compiler, "-O2", *flags, "-c"]
        return self.database_of(*([*words, file] for file in files))

    def run_program(self, program):
        raw = self.path()
        self.run_tool(f"./{program}", env={"LLVM_PROFILE_FILE": str(raw)})
        return raw

    def train(self, *flags, files=("main.c", "work.c"), compiler=CLANG):
        if not any("generate" in flag for flag in flags):
            flags += ("-fprofile-generate",)
        self.run_tool(compiler, "-O2", *flags, *files, "-o", "trainee")
        return self.merge(self.run_program("trainee"))

    def sample(self, *flags, files=("main.c", "work.c"), compiler=CLANG, debug=SAMPLED):
        """Have llvm-profgen describe a run in which each instruction counts 100."""
        words = ["-O2", "-no-pie", *debug, *flags, *files]
        self.run_tool(compiler, *words, "-o", "sampled")
        listing = self.run_tool(
            "llvm-objdump-22", "-d", "--no-show-raw-insn", "-j.text", "sampled"
        )
        code = re.findall(r"(?m)^ +(\w+):\s+(\w+)[ \t]*(?:0x(\w+) <[\w.]+>$)?", listing)
        ranges = [f"{at}-{at}:100" for at, _, _ in code]
        calls = [f"{at}->{to}:100" for at, _, to in code if to]
        counts = self.save(
            "\n".join([str(len(ranges)), *ranges, str(len(calls)), *calls, ""])
        )
        profile = self.path()
        self.run_tool(
            "llvm-profgen-22",
            "--binary=sampled",
            f"--unsymbolized-profile={counts}",
            "--use-offset=false",
            "--format=text",
            f"--output={profile}",
        )
        return profile

    def explain(self, profile, *words, **options):
        return self.run_tool("pgokit", "explain", "-p", profile, *words, **options)

    def findings(self, profile, *words):
        found = json.loads(self.explain(profile, "--json", *words))
        self.assertEqual(self.stderr, "")
        lost = sum(loss["count"] for loss in found["losses"])
        self.assertEqual(found["applied"] + found["unplaced"] + lost, found["total"])
        return found

    def assert_fresh(self, profile, *words):
        found = self.findings(profile, *words)
        self.assertGreaterEqual(found["percent"], 95 if found["unplaced"] else 100)
        for key in "losses", "unprofiled", "implausible", "mismatched":
            self.assertEqual(found[key], [], key)

    def compiled(self, *flags, file="work.c", compiler=CLANG):
        """Return the IR that clang makes."""
        return self.run_tool(compiler, "-O2", *flags, "-S", "-emit-llvm", file, "-o-")

    def counted(self, profile, **options):
        """Return the functions that clang gives an entry count above 0."""
        ir = self.compiled(f"-fprofile-use={profile}", **options)
        nodes = re.findall(r'(?m)^(!\d+) = !{!"function_entry_count", i64 [1-9]', ir)
        found = re.findall(r"(?m)^define .*?@([\w.]+)\(.*!prof (!\d+)", ir)
        return {name for name, node in found if node in nodes}
