# RUN: %python %s
"""`order`: functions arranged by temporal traces."""

import os
import random
import unittest
from functools import partial

from counter_text import record, traced
from tool_test import ToolTest, needs_peer


def generate(rng, functions, traces):
    """Each run starts some of the program's modules, in roughly a fixed order."""
    names = [f"a.c;s{n}" if n % 7 == 0 else f"f{n}" for n in range(functions)]
    modules = [names[first::9] for first in range(9)]
    runs = []
    for _ in range(traces):
        run = [
            name for module in rng.sample(modules, rng.randint(2, 6)) for name in module
        ]
        places = {name: at + rng.gauss(0, 4) for at, name in enumerate(run)}
        runs.append(sorted(run, key=places.get) + rng.choices(names, k=2))
    return traced(runs, names)


def symbols(order):
    return [line for line in order.splitlines() if not line.startswith("#")]


class Order(ToolTest):
    def order(self, source, *options):
        return self.run_tool("pgokit", "order", *options, self.save(source))

    @needs_peer
    def test_agrees_with_the_peer(self):
        sizes = [(1, 2), (5, 2), (20, 3), (33, 30), (100, 8), (500, 20), (2000, 12)]
        for seed, (functions, traces) in enumerate(sizes):
            with self.subTest(seed=seed):
                path = self.save(generate(random.Random(seed), functions, traces))
                indexed = self.path()
                self.run_tool("pgokit", "merge", "-o", indexed, path)
                self.agrees("order", path)
                self.agrees("order", f"--num-test-traces={traces // 2}", indexed)

    @needs_peer
    def test_enough_functions_for_threads(self):
        path = self.save(generate(random.Random(0), 9000, 5))
        order = self.agrees("order", path)
        self.assertGreater(len(symbols(order)), 4096)
        processor = min(os.sched_getaffinity(0))
        alone = partial(os.sched_setaffinity, 0, [processor])
        on_one_thread = self.run_tool("pgokit", "order", path, preexec_fn=alone)
        self.assertEqual(on_one_thread, order)

    def test_functions_that_run_together_share_pages(self):
        first, second = ([f"{letter}{n}" for n in range(32)] for letter in "ab")
        rng = random.Random(0)
        runs = [rng.sample(names, 32) for names in [first, second] * 8]
        order = self.order(traced(runs, first + second), "--num-test-traces=2")
        self.assertCountEqual(symbols(order), first + second)
        self.assertEqual(len({name[0] for name in symbols(order)[:32]}), 1)
        self.assertIn("page fault curve: 6.400000e+01\n", order)

    def test_static_and_unnamed_functions(self):
        order = self.order(traced([["main", "a.c;f", "gone"]], ["main", "a.c;f"]))
        self.assertTrue(order.endswith("\nmain\n# a.c\nf\n\n"), order)
        self.assertIn("1 of the traced functions have no record", self.stderr)

    def test_only_traced_records_of_an_indexed_file_are_read(self):
        names = ["main", *(f"unused{n:02}" for n in range(50))]
        indexed = self.merge(self.save(traced([["main", "gone"]], names))).read_bytes()
        order = self.order(indexed)
        self.assertEqual(symbols(order), ["main", ""])
        self.assertIn("1 of the traced functions have no record", self.stderr)
        damaged = self.save(indexed.replace(b"unused07", b"unused7!"))
        self.fails("does not match its hash", "show", damaged)
        self.assertEqual(self.run_tool("pgokit", "order", damaged), order)
        damaged = self.save(indexed.replace(b"main", b"mein"))
        self.fails("does not match its hash", "order", damaged)

    def test_a_file_is_read_whole_if_most_functions_are_traced(self):
        names = [f"f{n}" for n in range(1100)]
        text = traced([names], [*names, "unused"])
        indexed = self.merge(self.save(text)).read_bytes()
        self.assertEqual(self.order(indexed), self.order(text))
        damaged = self.save(indexed.replace(b"unused", b"unuse!"))
        self.fails("does not match its hash", "order", damaged)

    def test_no_traces(self):
        self.assertIn("# Ordered 0 functions\n", self.order(record("f", [1])))
        self.assertIn("no temporal traces", self.stderr)

    def test_errors(self):
        path = self.save(traced([["f"]], ["f"]))
        self.fails("expected: < 1, actual: 1", "order", "--num-test-traces=1", path)
        self.fails("is a sample profile", "order", self.save("f:1:1\n 1: 1\n"))
        self.fails("one profile", "order", path, path)


unittest.main()
