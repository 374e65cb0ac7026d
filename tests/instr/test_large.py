# RUN: %python %s
# UNSUPPORTED: quick
"""Programs large enough for several threads on one file, and for reading in pieces."""

import functools
import random
import struct
import subprocess
import unittest

from counters import CALLS, SIZES, Record, from_text, single, total
from raw_writer import RawWriter, name_hash
from tool_test import PEER, ToolTest, needs_peer

FUNCTIONS = 34000
# Its counters span several batches of an indexed file, and pieces of a raw one.
GIANT = "giant", 7
GIANT_COUNTERS = 500000


@functools.cache
def names():
    rng = random.Random("names")
    classes = [f"_ZN{rng.getrandbits(600):x}" for _ in range(300)]
    return [
        f"{rng.choice(classes)}{'x' * rng.randrange(220)}{i}" for i in range(FUNCTIONS)
    ]


@functools.cache
def run(seed):
    rng = random.Random(seed)
    profile = {}
    for i, name in enumerate(names()):
        heat = rng.randrange(1000) if rng.random() < 0.3 else 0
        record = profile[name, i] = Record([heat * n for n in range(1, 2 + i % 3)])
        if i % 7 == 0:
            callee = names()[(i + rng.randrange(3)) % FUNCTIONS]
            calls = {callee: heat} if heat else {}
            record.sites = {CALLS: [calls], SIZES: [{8: i + 1}]}
        if i == FUNCTIONS // 2:
            giant = profile[GIANT] = Record([0] * GIANT_COUNTERS)
            for at in rng.sample(range(GIANT_COUNTERS), 20000):
                giant.counters[at] = at
    return profile


@functools.cache
def dump(seed, **layout):
    return RawWriter(**layout).dump(run(seed), slide=seed << 20)


class Large(ToolTest):
    def merged(self, *arguments):
        return self.merge(*arguments).read_bytes()

    def assert_same(self, found, expected):
        self.assertTrue(found == expected)  # A difference would take too long to print.

    def test_the_sum_is_right_and_the_same_for_any_threads(self):
        first, second = self.save(dump(1, chunk=200)), self.save(dump(2, chunk=200))
        inputs = first, f"--weighted-input=3,{second}", self.merge(first), first
        expected = self.merge("-j1", *inputs)
        self.assert_same(
            from_text(self.text(expected)), total([run(1), run(2)], [3, 3])
        )
        for options in (["-j2"], ["-j7"], ["-j3", "--failure-mode=all"]):
            with self.subTest(options):
                found = self.merged(*options, *inputs)
                self.assert_same(found, expected.read_bytes())

    def test_names_in_one_long_chunk_and_swapped_bytes(self):
        expected = self.merged(self.save(dump(1, chunk=200)))
        for layout in ({}, {"compress": False, "order": ">"}):
            with self.subTest(layout):
                found = self.merged("-j3", self.save(dump(1, **layout)))
                self.assert_same(found, expected)

    @needs_peer
    def test_a_pipe_gets_the_bytes_of_the_peer(self):
        raw = self.save(dump(1, chunk=200))
        theirs = self.merge(raw, tool=PEER).read_bytes()
        command = ["pgokit", "merge", "-j3", "--for-llvm=22", "-o", "-", raw]
        ours = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        self.assert_same(ours, theirs)

    def check_damage(self, data, message):
        bad = self.save(data, "bad")
        good = self.save(RawWriter().dump(single(5, name=names()[0], function_hash=0)))
        messages = set()
        for threads in ("-j1", "-j4"):
            self.refused(message, threads, good, bad)
            messages.add(self.stderr)
            found = self.merged(threads, "--failure-mode=all", good, bad)
            self.assertIn(message, self.stderr)
            self.assert_same(found, self.merged(good))
        self.assertEqual(len(messages), 1, messages)

    def test_an_impossible_count_in_the_last_piece(self):
        data = bytearray(dump(1, chunk=200))
        ids, records, _, counters = struct.unpack_from("<4Q", data, 16)
        struct.pack_into("<Q", data, 128 + ids + records * 64 + counters * 8 - 8, 2**60)
        self.check_damage(data, f"of {names()[-1]} has {2**60}")

    def test_damage_late_in_a_long_chunk(self):
        data = bytearray(dump(1))
        ids, records, _, counters = struct.unpack_from("<4Q", data, 16)
        (size,) = struct.unpack_from("<Q", data, 72)
        data[128 + ids + records * 64 + counters * 8 + size - 1] ^= 1
        self.check_damage(data, "that fail their check")

    def test_the_earliest_damage_in_an_indexed_file_is_named(self):
        data = bytearray(self.merged(self.save(dump(1, chunk=200))))
        in_file_order = sorted(names(), key=lambda name: name_hash(name) % 65536)
        for name in in_file_order[30000::1000]:
            data[data.index(name.encode())] = ord("!")
        self.check_damage(data, f"the name !{in_file_order[30000][1:]} does not match")


if __name__ == "__main__":
    unittest.main()
