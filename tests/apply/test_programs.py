# REQUIRES: apply, llvm-22
# RUN: %python %s
"""Profiles of real runs: equality with opt, and preparing IR as clang does."""

import re
import unittest

from workspace import CLANG, CLANGXX, FRONT_END_ONLY, INPUTS, Workspace, entry_count

SHAPES = ["-std=c++20", INPUTS / "shapes.cpp"]
VTABLES = ["-mllvm", "-enable-vtable-value-profiling"]


def inlining_ladder():
    """Callees of rising cost, so that other limits for inlining would alter a hash."""
    text, calls = "int table[99], sink;\n", ""
    for hint in ("", "inline"):
        for size in range(1, 30):
            body = "".join(f"sink += table[n + {k}];" for k in range(size // 3))
            body += "sink ^= n;" * (size % 3) + "sink += table[n ^ 1];"
            name = f"{hint}step{size}"
            text += f"extern {hint} void {name}(int n) {{ if (n) {{ {body} }} }}\n"
            text += (
                f"__attribute__((noinline)) void call_{name}(int n) {{ {name}(n); }}\n"
            )
            calls += f"call_{name}(n);"
    return text + f"int main(int n, char **words) {{ {calls} }}\n"


class Programs(Workspace):
    def prepare_shapes(self, level, *flags, instrumenting=()):
        raw = self.train(CLANGXX, f"-{level}", *flags, *instrumenting, *SHAPES)
        self.call(
            CLANGXX, f"-{level}", *flags, *FRONT_END_ONLY, *SHAPES, "-o", "front.bc"
        )
        return raw, self.prepared("front.bc", level)

    def test_exceptions_and_the_rest(self):
        for level, *flags in (["O0"], ["O2", "-g"], ["O3"], ["Os"]):
            with self.subTest(level=level):
                raw, module = self.prepare_shapes(level, *flags)
                ir, warnings = self.assert_same_as_opt(raw, module)
                self.assertNotIn("mismatch", warnings + ir)
                self.assertEqual(entry_count(ir, "_Z16copy_and_comparePcPKcj"), 4000)
                self.assertEqual(entry_count(ir, "_Z12never_calledi"), 0)
                self.assertRegex(ir, r"invoke .*\n.* unwind .*!prof")
                self.assertIn('!"VP", i32 0, i64 4000,', ir)
                self.assertIn('!"VP", i32 1, i64 4000, i64 8, i64 3600,', ir)

    def test_vtables_limits_and_raw_files(self):
        raw, module = self.prepare_shapes("O2", instrumenting=VTABLES)
        ir, _ = self.assert_same_as_opt(raw, module)
        self.assertRegex(
            ir, r'!"VP", i32 2, i64 4000, i64 \S+ i64 2500, i64 \S+ i64 1000,'
        )
        self.assertEqual(self.apply(raw, module).stdout, ir)

        limits = [
            "-icp-max-annotations=1",
            "-memop-max-annotations=1",
            "-icp-max-num-vtables=1",
        ]
        ir, _ = self.assert_same_as_opt(
            raw, module, "--max-value-records=1", peer_options=limits
        )
        self.assertIn('!"VP", i32 1, i64 4000, i64 8, i64 3600}', ir)
        self.assertNotIn(
            '"VP"', self.apply(raw, module, "--max-value-records=0").stdout
        )

    def test_promotion(self):
        raw, module = self.prepare_shapes("O2")
        direct_call = r"invoke .*@_ZNK12_GLOBAL__N_16Square4areaEi\("
        fixed_copy = (
            r"call void @llvm.memcpy.*\(ptr align 1 %\d+, ptr align 1 %\d+, i64 8,"
        )
        plain = self.apply(raw, module).stdout
        promoted = self.apply(raw, "front.bc", "--prepare=O2", "--promote").stdout
        for pattern in (direct_call, fixed_copy):
            self.assertFalse(re.search(pattern, plain), pattern)
            self.assertTrue(re.search(pattern, promoted), pattern)

    def test_early_inlining_is_clangs(self):
        source = self.write("ladder.c", inlining_ladder())
        for level, *flags in (
            ["O1"],
            ["O2"],
            ["O2", "-fno-pic", "-no-pie"],
            ["Os"],
            ["Oz"],
        ):
            with self.subTest(level=level, flags=flags):
                raw = self.train(CLANG, f"-{level}", *flags, source)
                self.call(
                    CLANG,
                    f"-{level}",
                    *flags,
                    *FRONT_END_ONLY,
                    source,
                    "-o",
                    "front.bc",
                )
                done = self.apply(raw, "front.bc", f"--prepare={level}")
                self.assertEqual(done.stderr, "")
                self.assertEqual(entry_count(done.stdout, "call_step29"), 1)
        self.assertIn("add --prepare", self.apply(raw, "front.bc").stderr)


unittest.main()
