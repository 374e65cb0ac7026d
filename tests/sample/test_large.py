# RUN: %python %s
"""Merges of profiles of one program, in files larger than a reader's window."""

import random
import unittest
from collections import Counter

from profiles import SampleTest, counts

NAMES = [f"_Z{n}{'x' * (n % 200)}" for n in range(1500)]


def body(shape, rng, depth):
    """Yield most of the lines of a function. `shape` decides which it has at all."""
    indent = " " * depth
    for line in range(shape.choice([1, 3, 8])):
        targets = shape.sample(NAMES, shape.choice([0, 0, 0, 0, 1, 3] * 9 + [20]))
        calls = "".join(f" {name}:{rng.randrange(9)}" for name in targets)
        if rng.random() < 0.8:
            yield f"{indent}{line}: {rng.randrange(2 ** rng.randrange(50))}{calls}"
    callees = shape.sample(NAMES, shape.choice([0, 0, 2]) if depth < 3 else 0)
    for callee in sorted(callees):
        lines = [f"{indent}9.1: {callee}:7", *body(shape, rng, depth + 1)]
        yield from lines if rng.random() < 0.8 else []


def profile(seed):
    rng, lines = random.Random(seed), []
    for name in rng.sample(NAMES[:700], 600):
        lines += [f"{name}:{rng.randrange(99)}:1", *body(random.Random(name), rng, 1)]
    return "\n".join(lines) + "\n"


class Large(SampleTest):
    def test_sum_for_any_threads(self):
        texts = [profile(seed) for seed in range(4)]
        expected = Counter()
        for text in texts * 2:
            expected.update(counts(text))
        paths = [self.save(text) for text in texts]
        writers = "--extbinary --binary --split-layout --compress-all-sections".split()
        paths += [self.merge(*pair) for pair in zip(writers, paths)]
        whole = self.text("--failure-mode=all", *paths)
        self.assertTrue(counts(whole) == expected)
        for threads in (1, 2, 8):
            self.assertTrue(self.text(f"-j{threads}", *paths) == whole, threads)
        hashed = self.merge("--use-md5", paths[0])
        self.assertTrue(self.text(hashed, *paths) == self.text(paths[0], *paths))

    def test_items_that_exceed_the_window(self):
        long_function = "".join(f" {line}: 1000\n" for line in range(60000))
        text = f"f:9:1\n{long_function}{'g' * 300000}:5:1\n 1: 5\n" + profile(0)
        short = self.save("f:9:1\n 7: 1\n 7.1: 1\n" + profile(1))
        path = self.save(text)
        written = self.merge(path)
        expected = self.text("--failure-mode=all", path, path, short)
        self.assertTrue(self.text("-j1", path, written, short) == expected)
        self.assertIn("f:27:3\n 0: 2000\n", expected)

    def test_symbols(self):
        symbols = self.save("".join(f"{name}\n" for name in NAMES))
        written = self.merge(f"--prof-sym-list={symbols}", self.save(profile(0)))
        shown = self.show("--show-prof-sym-list", self.merge(written, written))
        self.assertEqual(shown.split("========\n")[1].split(), sorted(NAMES))

    def test_damage_beyond_the_first_window(self):
        data = self.merge(self.save(profile(0))).read_bytes()
        sections = self.show("--show-sec-info-only", self.save(data)).splitlines()
        for title, message in [
            ("NameTable", "truncated name table at offset"),
            ("LBRProfile", "functions at offset"),
        ]:
            words = next(s for s in sections if s.startswith(title)).split()
            end = int(words[3][:-1]) + int(words[5][:-1])
            damaged = data[: end - 1] + b"\xff" + data[end:]
            self.refused(message, self.save(damaged))
            shown = self.show("--show-sec-info-only", self.save(damaged))
            self.assertEqual(shown.splitlines(), sections)
        self.fails("truncated", "show", "--show-sec-info-only", self.save(data[:-1]))

    def test_large_compressed_sections(self):
        rng = random.Random(1)
        text = "".join(
            f"f{rng.getrandbits(800):x}:1:1\n"
            + "".join(f" {line}: {rng.getrandbits(56)}\n" for line in range(14))
            for _ in range(12000)
        )
        plain = self.merge(self.save(text))
        path = self.merge("--compress-all-sections", plain)
        self.assertTrue(self.merge(path).read_bytes() == plain.read_bytes())
        data = bytearray(path.read_bytes())
        self.assertGreater(len(data), 2.5 * 2**20)
        data[len(data) * 3 // 4] ^= 0x10
        self.refused("functions at offset", self.save(bytes(data)))
        self.assertNotIn("once inflated", self.stderr)

    def test_skipped_files_leave_room_for_others(self):
        good = self.save(profile(0))
        cut = self.save(self.merge("--binary", good).read_bytes()[:-1])
        bad = self.save(profile(1) + " 1: BAD\n")
        merged = self.text("-j9", "--failure-mode=all", *[cut, bad, good] * 4)
        self.assertTrue(merged == self.text(f"--weighted-input=4,{good}"))

    def test_more_files_with_checksums_than_may_be_held(self):
        text = "".join(f"{name}:1:1\n 1: 1\n !CFGChecksum: 7\n" for name in NAMES)
        path = self.merge(self.save(text))
        expected = self.text(f"--weighted-input=12,{path}")
        self.assertTrue(self.text("-j12", *[path] * 12) == expected)
        self.assertEqual(expected.count(" 1: 12\n !CFGChecksum: 7\n"), len(NAMES))
        cut = self.save(path.read_bytes()[:-1])
        self.refused("truncated function metadata", "-j12", *[cut, path] * 6)


unittest.main()
