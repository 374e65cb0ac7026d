# RUN: %python %s
"""`show`, `overlap` and `info` on profiles that they read in many batches."""

import random
import unittest

from counter_text import CS, record
from counters import CALLS, Record
from raw_writer import RawWriter
from tool_test import ToolTest, needs_peer

COUNT = 2500
NAMES = [f"f{i}_" + "x" * (i % 400) for i in range(COUNT)]


def generate(seed):
    """No two functions that ran have the same largest count."""
    rng, profile = random.Random(seed), {}
    for i, largest in enumerate(rng.sample(range(100, 10**6), COUNT)):
        counters = [rng.randrange(100) for _ in range(1 + i % 19)]
        counters[rng.randrange(len(counters))] = largest
        targets = rng.sample(NAMES, 30 if i % 500 == 0 else rng.randrange(4))
        site = {name: 1000 - rank for rank, name in enumerate(targets)}
        profile[NAMES[i], 1] = Record(
            counters=counters if rng.random() < 0.4 else [0] * len(counters),
            bitmap=[],
            sites={CALLS: [{}, site]} if i % 5 == 0 else {},
        )
    return profile


def as_text(counters, extra=""):
    records = (record(name, [counters(i)]) for i, name in enumerate(NAMES))
    return ":ir\n" + "".join(records) + extra


class ManyRecords(ToolTest):
    def formats(self, profile):
        raw = self.save(RawWriter(chunk=100).dump(profile))
        return raw, self.merge(raw)

    @needs_peer
    def test_show_agrees_with_the_peer(self):
        for path in self.formats(generate(1)):
            for options in (
                "",
                "--topn=3",
                "--topn=700",
                "--all-functions --counts --ic-targets",
                "--function=f10 --ic-targets --topn=2",
                "--all-functions --text",
                "--detailed-summary --hot-func-list",
                "--covered",
                "--value-cutoff=5000 --list-below-cutoff",
            ):
                with self.subTest(path=path.name, options=options):
                    self.agrees("show", *options.split(), path)

    @needs_peer
    def test_overlap_agrees_with_the_peer(self):
        records = list(generate(2).items())
        random.Random(2).shuffle(records)
        changed = dict(records[100:])
        changed |= {(name, 2): counts for (name, _), counts in records[:50]}
        changed |= {("new" + name, 1): counts for (name, _), counts in records[50:60]}
        bases = self.formats(generate(1))
        for profile in generate(2), changed:
            for base, test in zip(bases, self.formats(profile)):
                with self.subTest(base=base.name, test=test.name):
                    self.agrees("overlap", "--value-cutoff=900000", base, test)

    def test_overlap_adds_up_dumps(self):
        dumps = self.save(b"".join(RawWriter().dump(generate(n)) for n in (1, 2, 3)))
        other, merged = self.save(RawWriter().dump(generate(4))), self.merge(dumps)
        reports = [
            self.run_tool("pgokit", "overlap", "--value-cutoff=1500000", other, test)
            for test in (dumps, merged)
        ]
        self.assertIn("Function level:", reports[0])
        self.assertCountEqual(
            reports[0].replace(str(dumps), str(merged)).splitlines(),
            reports[1].splitlines(),
        )

    def test_ties_go_to_the_earlier_function(self):
        text = self.save(as_text(lambda i: i // 1000))
        for path in text, self.merge(text):
            listing = self.show("--all-functions", "--text", path).split("\n\n")
            blocks = [block.removeprefix(":ir\n").split("\n") for block in listing[:-1]]
            expected = [f"  {b[0]}, max count = 2" for b in blocks if b[-1] == "2"][:9]
            self.assertEqual(self.show("--topn=9", path).splitlines()[-9:], expected)

    def test_one_unusual_record_among_many(self):
        for extra, functions, total in (
            (record("pseudo", [2**64 - 1, 7]), COUNT, COUNT),
            (record("sensitive", [7], CS), COUNT, COUNT),
            (record("huge", [2**63, 2**63]), COUNT + 1, 2**64 - 1),
        ):
            with self.subTest(extra):
                shown = self.show(self.merge(self.save(as_text(lambda i: 1, extra))))
                self.assertIn(f"Total functions: {functions}\n", shown)
                self.assertIn(f"Total count: {total}\n", shown)
                self.assertEqual("huge: counter overflow" in self.stderr, total > COUNT)

    def test_late_damage_leaves_only_an_error(self):
        good = self.formats(generate(1))[1]
        data = bytearray(good.read_bytes())
        data[data.rindex(b"xxxx")] ^= 1
        bad = self.save(data)
        for command in (
            ["show", "--counts"],
            ["show", "--topn=1"],
            ["show", "--all-functions", "--counts"],
            ["info"],
            ["overlap", "--value-cutoff=0", good],
        ):
            with self.subTest(command):
                self.assertEqual(self.run_tool("pgokit", *command, bad, status=1), "")
                self.assertRegex(self.stderr, r"\Aerror: .* match its hash\n\Z")

    def test_large_counter_sections(self):
        """The counters of early batches fit a window, and later ones do not."""
        sizes = [2] * 600 + [2000] * 300
        profile = {
            (NAMES[i], 1): Record(counters=[i] * size, bitmap=[], sites={})
            for i, size in enumerate(sizes)
        }
        for order in "<>":
            path = self.save(RawWriter(order=order).dump(profile))
            shown = self.show("--value-cutoff=900", "--list-below-cutoff", path)
            self.assertEqual(
                shown.splitlines()[1:901],
                [
                    f"  {NAMES[i]}: (Max = {i} Sum = {i * size})"
                    for i, size in enumerate(sizes)
                ],
            )
        described = self.run_tool("pgokit", "info", path)
        self.assertIn(f"900 functions, {sum(sizes)} counters", described)


unittest.main()
