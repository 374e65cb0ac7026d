# REQUIRES: llvm-14, llvm-19, llvm-22
# RUN: %python %s
"""Programs from several real compilers, and from the runtime's other ways to write."""

import os
import unittest

from counters import from_text
from tool_test import ToolTest

FRONT_END = ["-fprofile-instr-generate", "-fcoverage-mapping"]
EMPTY = "int main(void) { return 0; }"
DECISION = """
int all(int a, int b, int c) { return a && b && c; }
int main(void) { return all(0, 0, 0) + all(1, 0, 0) + all(1, 1, 0) + all(1, 1, 1) - 1; }
"""
# It has too many branches for its hash to be a list of them.
WIDE = (
    "int wide(int x) { int s = 0;"
    + "".join(f"if (x > {n}) s += {n};" for n in range(14))
    + "return s; } int main(void) { for (int i = 0; i < 20; i++) wide(i); }"
)
INDIRECT = """
int next(int x) { return x + 1; }
int (*volatile call)(int) = next;
int main(void) { int s = 0; for (int i = 0; i < 7; i++) s = call(s); return s - 7; }
"""
BUFFER_DUMP = """
#include <stdio.h>
unsigned long __llvm_profile_get_size_for_buffer(void);
int __llvm_profile_write_buffer(char *);
__attribute__((destructor)) static void dump(void) {
    static char buffer[1 << 16];
    FILE *file = fopen("buffer", "wb");
    __llvm_profile_write_buffer(buffer);
    fwrite(buffer, 1, __llvm_profile_get_size_for_buffer(), file);
    fclose(file);
}
"""


class RealPrograms(ToolTest):
    def train(self, name, release, source, *flags, pattern=""):
        file = self.save(source, f"{name}.c")
        self.run_tool(f"clang-{release}", file, *flags, "-o", name)
        env = os.environ | {"LLVM_PROFILE_FILE": f"{name}{pattern}.profraw"}
        self.run_tool(f"./{name}", env=env)
        return f"{name}.profraw"

    def compile(self, release, source, *flags):
        file = self.save(source, "part.c")
        self.run_tool(f"clang-{release}", "-fPIC", *flags, "-c", file)
        return "part.o"

    def test_clang_22_uses_all_its_functions_beside_an_old_input(self):
        old = self.train("old", 14, EMPTY, *FRONT_END)
        new = self.train("new", 22, WIDE, *FRONT_END)
        use = f"-fprofile-instr-use={self.merge(old, new)}"
        code = self.run_tool("clang-22", use, "-S", "-emit-llvm", "new.c", "-o-")
        self.assertEqual(code.count('!"branch_weights"'), 15)

    def test_mcdc_coverage_survives_an_old_input(self):
        old = self.train("old", 14, EMPTY, *FRONT_END)
        for release in 19, 22:
            new = self.train("new", release, DECISION, *FRONT_END, "-fcoverage-mcdc")
            report = [f"llvm-cov-{release}", "report", "--show-mcdc-summary", "new"]
            found = self.run_tool(*report, "-instr-profile", self.merge(old, new))
            self.assertEqual(found.split()[-3:], ["3", "0", "100.00%"])

    def test_objects_of_two_releases(self):
        # Other mixtures make the runtime itself crash.
        part = self.compile(14, "int part(int x) { return !x; }", *FRONT_END)
        for release in 19, 22:
            raw = self.train("mixed", release, EMPTY, *FRONT_END, part)
            self.refused("objects or a profile runtime from different LLVM", raw)

    def test_continuous_mode_and_the_buffer_api(self):
        ir, dumper = "-fprofile-generate", self.compile(22, BUFFER_DUMP)
        usual = self.train("usual", 22, INDIRECT, ir, dumper)
        continuous = self.train(
            "continuous", 22, INDIRECT, ir, "-fprofile-continuous", pattern="%c"
        )
        expected = {k: r.counters for k, r in from_text(self.text(usual)).items()}
        self.assertIn([7], expected.values())
        for file in continuous, "buffer":
            found = from_text(self.text(file))
            self.assertEqual({k: r.counters for k, r in found.items()}, expected)


unittest.main()
