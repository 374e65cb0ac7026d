# RUN: %python %s
"""merge --trust-build-id, which leaves most of a known program's files unread."""

import os
import random
import unittest

from counters import CALLS, from_text, random_program, random_run, single, total
from raw_writer import VERSIONS, RawWriter
from tool_test import ToolTest

TRUST = "--trust-build-id"
WRITER = RawWriter(compress=False)


class Trust(ToolTest):
    def test_runs_of_one_program_give_the_same_bytes(self):
        for version in VERSIONS:
            rng = random.Random(version)
            writer = RawWriter(version, rng.choice("<>"), rng.choice([4, 8]))
            program = random_program(rng, bitmaps=version >= 9)
            runs = [random_run(rng, program) for _ in range(5)]
            files = [
                self.save(writer.dump(run, slide=rng.randrange(99) << 12))
                for run in runs
            ]
            with self.subTest(version):
                found = self.merge(TRUST, *files).read_bytes()
                self.assertEqual(found, self.merge(*files).read_bytes())
                self.assertEqual(from_text(self.text(TRUST, *files)), total(runs))

    def merge_namesakes(self, *options, ids=(b"one", b"one"), setting=None):
        """Merge two programs that differ only in the name of their function."""
        files = [
            self.save(WRITER.dump(single(count, name=name), build_id=build_id))
            for count, name, build_id in zip((1, 2), "fg", ids)
        ]
        env = os.environ | {"PGOKIT_TRUST_BUILD_ID": setting or ""}
        return from_text(self.text("-j1", *options, *files, env=env))

    def test_only_the_build_id_and_the_header_are_compared(self):
        apart, together = single(1) | single(2, name="g"), single(3)
        self.assertEqual(self.merge_namesakes(), apart)
        self.assertEqual(self.merge_namesakes(TRUST), together)
        self.assertEqual(self.merge_namesakes(setting="1"), together)
        self.assertEqual(self.merge_namesakes(setting="0"), apart)
        self.assertEqual(self.merge_namesakes(f"{TRUST}=false", setting="1"), apart)
        self.assertEqual(self.merge_namesakes(TRUST, ids=(b"one", b"two")), apart)
        self.assertEqual(self.merge_namesakes(TRUST, ids=(b"", b"")), apart)
        runs = single(1), single(2, 3, name="g")
        files = [self.save(WRITER.dump(run)) for run in runs]
        self.assertEqual(from_text(self.text(TRUST, *files)), total(runs))

    def test_a_setting_that_is_neither_1_nor_0(self):
        env = os.environ | {"PGOKIT_TRUST_BUILD_ID": "yes"}
        file = self.save(WRITER.dump(single(1)))
        self.run_tool("pgokit", "merge", "-o", self.path(), file, env=env, status=1)
        self.assertIn("PGOKIT_TRUST_BUILD_ID is 'yes'; expected 1 or 0", self.stderr)

    def test_a_library_whose_function_another_has_replaced(self):
        run = single(1, sites={CALLS: [{"f": 3, "g": 2}]}) | single(1, name="g")
        for replaced in "fg":
            dumps = [
                WRITER.dump(run),
                WRITER.dump(run, slide=4096, addresses={replaced: 1 << 40}),
                WRITER.dump(run, slide=8192, addresses={replaced: 1 << 41}),
            ]
            for order in (dumps, dumps[::-1]):
                found = self.text(TRUST, "-j1", *map(self.save, order))
                self.assertEqual(from_text(found), total([run] * 3))

    def test_functions_that_moved_onto_the_places_of_others(self):
        run = single(1, sites={CALLS: [{"g": 9}]})
        run |= single(1, name="g") | single(1, name="h")
        far = 1 << 40
        dumps = [
            WRITER.dump(run, addresses={"g": far, "h": far + 4096}),
            WRITER.dump(run, slide=4096, addresses={"g": far + 8192, "h": far + 12288}),
        ]
        found = self.text(TRUST, "-j1", *map(self.save, dumps))
        self.assertEqual(from_text(found), total([run] * 2))

    def test_a_main_program_resolves_calls_without_its_records(self):
        run = single(1, name="main", sites={CALLS: [{"g": 9}]}) | single(1, name="g")
        parts = WRITER.sections(run, slide=4096)
        parts["records"] = parts["records"][:64] + bytes(64)
        files = self.save(WRITER.dump(run)), self.save(b"".join(parts.values()))
        self.assertEqual(from_text(self.text(TRUST, "-j1", *files)), total([run] * 2))

    def test_damage_in_what_is_read_is_still_refused(self):
        run = single(5, 6, sites={CALLS: [{"f": 4}]})
        whole = self.save(WRITER.dump(run))
        for section in ("counters", "names", "values"):
            cut = self.save(WRITER.cut_in(section, run), "cut")
            self.refused("cut: ", TRUST, "-j1", whole, cut)
        huge = single(2**60, 6, sites={CALLS: [{}]})
        self.refused("2^56", TRUST, "-j1", whole, self.save(WRITER.dump(huge)))


if __name__ == "__main__":
    unittest.main()
