# RUN: %python %s
"""Random profiles in every format, against a merge written in Python and the peer."""

import random
import unittest

from counters import from_text, random_program, random_run, to_text, total
from raw_writer import VERSIONS, RawWriter
from tool_test import PEER, ToolTest, needs_peer

RELEASES = range(11, 24)


class Properties(ToolTest):
    def raw(self, rng, writer, profile):
        return self.save(writer.dump(profile, slide=rng.randrange(1000) << 12))

    def any_format(self, rng, profile):
        if rng.random() < 0.6:
            order, pointer = rng.choice("<>"), rng.choice([4, 8])
            return self.raw(
                rng, RawWriter(rng.choice(VERSIONS), order, pointer), profile
            )
        text = self.save(to_text(profile))
        if rng.random() < 0.5:
            return text
        return self.merge(f"--for-llvm={rng.choice(RELEASES)}", text)

    def test_every_raw_layout(self):
        rng = random.Random(1)
        layouts = [(v, o, p) for v in VERSIONS for o in "<>" for p in (4, 8)]
        for version, order, pointer in layouts:
            with self.subTest(version=version, order=order, pointer=pointer):
                writer = RawWriter(version, order, pointer, compress=rng.random() < 0.5)
                program = random_program(rng, bitmaps=version >= 9)
                runs = [random_run(rng, program) for _ in range(4)]
                files = [self.raw(rng, writer, run) for run in runs]
                self.assertEqual(from_text(self.text(*files)), total(runs))
                self.assertEqual(self.stderr, "")

    def test_mixed_formats_in_any_order_on_any_threads(self):
        for seed in range(8):
            with self.subTest(seed=seed):
                rng = random.Random(seed)
                programs = [random_program(rng) for _ in range(3)]
                # A program that shares some functions with the first.
                programs.append(programs[0] | {("own", 5): programs[1].popitem()[1]})
                runs = [random_run(rng, rng.choice(programs)) for _ in range(10)]
                weights = [rng.choice([1, 1, 3, 1000]) for _ in runs]
                inputs = [
                    f"--weighted-input={weight},{self.any_format(rng, run)}"
                    for weight, run in zip(weights, runs)
                ]
                first = self.merge("-j1", *inputs)
                self.assertEqual(from_text(self.text(first)), total(runs, weights))
                for threads in (2, 3, 8):
                    rng.shuffle(inputs)
                    again = self.merge(f"-j{threads}", *inputs)
                    self.assertEqual(again.read_bytes(), first.read_bytes())

    def test_concatenated_dumps(self):
        rng = random.Random(2)
        programs = [random_program(rng, bitmaps=True) for _ in range(3)]
        runs = [random_run(rng, rng.choice(programs)) for _ in range(12)]
        dumps = [
            RawWriter().dump(run) + bytes(rng.choice([0, 8, 4096])) for run in runs
        ]
        files = [self.save(b"".join(dumps[i:][:4])) for i in range(0, 12, 4)]
        self.assertEqual(from_text(self.text("-j1", *files)), total(runs))

    def test_files_larger_than_the_read_buffers(self):
        rng = random.Random(3)
        program = {}
        while len(program) < 4000:
            for (name, function_hash), record in random_program(rng).items():
                program[f"{name}.{len(program)}", function_hash] = record
        runs = [random_run(rng, program) for _ in range(3)]
        files = [self.raw(rng, RawWriter(), run) for run in runs]
        self.assertEqual(from_text(self.text("-j1", *files)), total(runs))

    def test_round_trip_through_each_release(self):
        rng = random.Random(4)
        for release in RELEASES:
            with self.subTest(release=release):
                run = random_run(rng, random_program(rng, bitmaps=release >= 18))
                indexed = self.merge(f"--for-llvm={release}", self.save(to_text(run)))
                self.assertEqual(self.stderr, "")
                self.assertEqual(from_text(self.text(indexed)), run)

    @needs_peer
    def test_same_bytes_as_the_peer(self):
        for seed in range(8):
            with self.subTest(seed=seed):
                rng = random.Random(seed)
                program = random_program(rng, bitmaps=True)
                runs = [random_run(rng, program) for _ in range(rng.choice([1, 4]))]
                arguments = [self.raw(rng, RawWriter(), run) for run in runs]
                arguments += ["-j=1", f"--sparse={seed % 2}"]
                self.assertEqual(
                    self.merge("--for-llvm=22", *arguments).read_bytes(),
                    self.merge(*arguments, tool=PEER).read_bytes(),
                )
                self.assertEqual(
                    self.text(*arguments), self.text(*arguments, tool=PEER)
                )


if __name__ == "__main__":
    unittest.main()
