# RUN: %python %s
"""The example that subtracts profiles, which reads and builds every kind of record."""

import os
import random
import sys
import unittest
from pathlib import Path

from counters import from_text, random_program, random_run, single, to_text, total
from tool_test import INPUTS, ToolTest
from trees import BUILD, ROOT

sys.path.append(str(ROOT / "tests/sample"))
from profiles import counts, generate  # noqa: E402

EXAMPLE = BUILD / "examples/example-subtract"
CORPUS = os.environ.get("PGOKIT_CORPUS")
VTABLES = "--keep-vtable-symbols"


@unittest.skipUnless(EXAMPLE.exists(), "the examples are built only with PGOKIT_TESTS")
class Subtract(ToolTest):
    def subtract(self, whole, part, **options):
        output = self.path()
        self.run_tool(EXAMPLE, whole, part, output, **options)
        return output

    def check_twice_less_once(self, path):
        """Whatever the file has must come through, in the same version and bytes."""
        once = self.merge(VTABLES, path)
        less = self.subtract(self.merge(VTABLES, f"--weighted-input=2,{path}"), path)
        same = self.subtract(path, self.merge(self.save(":ir\n")))
        self.assertEqual(same.read_bytes(), once.read_bytes())
        if "temporal" not in self.run_tool("pgokit", "info", path):
            self.assertEqual(self.text(less), self.text(once))

    def test_real_profiles(self):
        paths = [*INPUTS.glob("instr/*.profraw"), *INPUTS.glob("instr/*.profdata")]
        self.assertGreater(len(paths), 20)
        for path in paths:
            with self.subTest(path.name):
                if "bytecov" in path.name:
                    self.subtract(path, path, status=1)
                else:
                    self.check_twice_less_once(path)

    def test_random_counters(self):
        for seed in range(15):
            rng = random.Random(seed)
            program = random_program(rng, bitmaps=True)
            first, second = random_run(rng, program), random_run(rng, program)
            both = total([first, second])
            rest = self.subtract(self.save(to_text(both)), self.save(to_text(first)))
            expected = total([second])
            for key, record in expected.items():
                record.bitmap = both[key].bitmap
            self.assertEqual(from_text(self.text(rest)), expected, seed)

    def test_random_samples(self):
        for flavour in "plain", "vtables", "probes", "contexts", "contexts probes":
            for seed in range(8):
                rng = random.Random(seed)
                first, second = (self.save(generate(rng, flavour)) for _ in range(2))
                rest = self.subtract(self.merge(first, second), first)
                expected = +counts(self.text(second))
                self.assertEqual(+counts(self.text(rest)), expected, (flavour, seed))
                self.check_twice_less_once(second)
                self.check_twice_less_once(self.merge("--use-md5", second))

    @unittest.skipUnless(CORPUS, "the corpus is not here")
    def test_real_sample_profiles(self):
        paths = sorted(Path(CORPUS).glob("sample-binary/llvm*"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                self.check_twice_less_once(path)

    def test_targets_outside_the_program_stay_apart(self):
        def profile(*numbers):
            values = "".join(f"** External Symbol **:{n}\n" for n in numbers)
            return self.save(f":ir\nf\n1\n1\n0\n1\n0\n1\n2\n{values}")

        rest = self.subtract(profile(90, 20), profile(30, 5))
        self.assertEqual(self.text(rest), self.text(profile(60, 15)))

    def test_what_cannot_be_subtracted(self):
        small = self.save(to_text(single(5, 1)))
        large = self.save(to_text(single(2, 9) | single(1, name="g")))
        rest = self.subtract(small, large)
        self.assertIn("the first profile lacks 1 of the second's records", self.stderr)
        self.assertEqual(from_text(self.text(rest)), single(3, 0))
        for other in to_text(single(1, 1), ":fe"), "f:1:0\n 1: 1\n":
            self.assertFalse(self.subtract(small, self.save(other), status=1).exists())
            self.assertIn("different kinds", self.stderr)
        self.subtract(self.merge(small, INPUTS / "memprof/small.yaml"), small)
        self.assertIn("cannot hold MemProf data", self.stderr)


unittest.main()
