# RUN: %python %s
"""Layouts, cold contexts and the size limit."""

import random
import unittest

from profiles import SampleTest, generate
from tool_test import PEER, needs_peer

NEST, FLAT = (f"--convert-sample-profile-layout={name}" for name in ("nest", "flat"))
MERGE, TRIM = (f"--sample-{name}-cold-context" for name in ("merge", "trim"))
DEPTH = "--sample-frame-depth-for-cold-context"
CONTEXTS = """\
[main]:100:1
 1: 100 f:30
[main:1 @ f]:50:30
 1: 50
[x:1 @ f]:7:2
 2: 7
[x:2 @ g]:6:1
 1: 6
"""
NESTED = "main:120:1\n 1: 70\n 1: f:50\n  1: 50\nf:7:2\n 2: 7\ng:6:1\n 1: 6\n"


def call_tree(rng, probes):
    """Contexts that mostly have their callers' too, with totals that add up."""
    found = []

    def visit(callers, name):
        calls = {
            (rng.choice("123"), rng.choice("fghi")) for _ in range(4 - len(callers))
        }
        lines, total = "", 0
        for line in "1234":
            count = rng.randrange(10 ** rng.randrange(5))
            targets = [callee for place, callee in sorted(calls) if place == line]
            total += count
            lines += f" {line}: {count}"
            lines += "".join(f" {t}:{rng.randrange(count + 3)}" for t in targets) + "\n"
        if probes:
            lines += f" !CFGChecksum: {ord(name[0])}\n"
        if name == "g":
            lines += " !Attributes: 2\n"
        if rng.random() < 0.8:
            found.append(f"[{' @ '.join([*callers, name])}]:{total}:{count}\n{lines}")
        for line, callee in sorted(calls):
            visit([*callers, f"{name}:{line}"], callee)

    for root in ("main", "f"):
        visit([], root)
    return "".join(found)


class Reshape(SampleTest):
    def same(self, *arguments):
        self.assertEqual(
            self.text(*arguments), self.text(*arguments, tool=PEER), arguments
        )

    @needs_peer
    def test_contexts_agree_with_the_peer(self):
        for seed in range(3):
            path = self.save(call_tree(random.Random(seed), probes=seed % 2))
            cutoff = "--profile-summary-cutoff-cold=900000"
            for options in [
                [FLAT],
                [NEST],
                [NEST, "--generate-merged-base-profiles"],
                [NEST, "--function=^f$"],
                [MERGE],
                [TRIM, cutoff],
                [MERGE, cutoff, f"{DEPTH}=2"],
                [MERGE, TRIM, f"{DEPTH}=3", "--profile-summary-cold-count=5000"],
            ]:
                with self.subTest(seed=seed, options=options):
                    self.same(*options, path)
            # Of contexts that become one function, the peer keeps one's attributes.
            plain = self.save(path.read_text().replace(" !Attributes: 2\n", ""))
            self.same(MERGE, TRIM, cutoff, NEST, plain)
            options = [NEST, "--generate-merged-base-profiles", path]
            self.assertEqual(
                self.show("--detailed-summary", self.merge(*options), tool=PEER),
                self.show(
                    "--detailed-summary", self.merge(*options, tool=PEER), tool=PEER
                ),
            )

    @needs_peer
    def test_flattening_agrees_with_the_peer(self):
        for seed in range(8):
            with self.subTest(seed=seed):
                flavour = ["plain", "probes"][seed % 2]
                self.same(FLAT, self.save(generate(random.Random(seed), flavour)))

    def test_layouts(self):
        contexts = self.save(CONTEXTS)
        self.assertEqual(self.text(NEST, contexts), NESTED)
        self.assertEqual(
            self.text(FLAT, contexts),
            "main:100:1\n 1: 100 f:30\nf:57:32\n 1: 50\n 2: 7\ng:6:1\n 1: 6\n",
        )
        self.assertEqual(
            self.text(FLAT, self.save(NESTED)),
            "main:120:120\n 1: 120 f:50\nf:57:50\n 1: 50\n 2: 7\ng:6:6\n 1: 6\n",
        )
        copied = self.text(NEST, "--generate-merged-base-profiles", contexts)
        self.assertIn("  1: 50\n  !Attributes: 4\nf:57:32\n", copied)

    def test_flattening_keeps_the_vtables_of_every_copy(self):
        source = "f:9:0\n 1: 4\n 1: vtables t:4\n 2: f:5\n  1: 5\n  1: vtables t:5\n"
        self.assertIn(" 1: vtables t:9 \n", self.text(FLAT, self.save(source)))

    def test_nesting_limit(self):
        def chain(depth):
            return self.save(
                "".join(f"[{'f:1 @ ' * n}f]:1:1\n" for n in range(depth + 1))
            )

        self.assertIn(f"\n{' ' * 1024}1: f:1\n", self.text(NEST, chain(1024)))
        self.refused("more than 1024 levels deep", NEST, chain(1025))

    def test_cold_contexts(self):
        def headings(*options):
            text = self.text(
                "--profile-summary-cold-count=10", *options, self.save(CONTEXTS)
            )
            return [line for line in text.splitlines() if line[0] == "["][2:]

        self.assertEqual(headings(MERGE), ["[f]:7:2", "[g]:6:1"])
        self.assertEqual(
            headings(MERGE, f"{DEPTH}=2"), ["[x:1 @ f]:7:2", "[x:2 @ g]:6:1"]
        )
        self.assertEqual(headings(TRIM), [])
        self.assertEqual(
            headings(TRIM, MERGE, self.save("[y:1 @ g]:4:0\n")), ["[g]:10:1"]
        )

    def test_options_that_cannot_apply(self):
        contexts, nested = self.save(CONTEXTS), self.save(NESTED)
        for option in (NEST, MERGE, TRIM):
            self.assertEqual(self.text(option, nested), NESTED)
            self.assertIn("no calling contexts", self.stderr)
        self.refused(DEPTH, MERGE, f"{DEPTH}=0", contexts)
        self.refused("999999", TRIM, "--profile-summary-cutoff-cold=1000000", contexts)

    def test_size_limit_keeps_as_many_hot_functions_as_fit(self):
        functions = [f"f{n}:{900 - n}:0\n 1: {900 - n}\n" for n in range(40)]
        path = self.save("".join(functions))
        for form in ("--text", "--binary", "--extbinary"):
            for kept in (1, 17, 40):
                expected = self.merge(
                    form, self.save("".join(functions[:kept]))
                ).read_bytes()
                for limit in (len(expected), len(expected) + 3):
                    written = self.merge(form, f"--output-size-limit={limit}", path)
                    self.assertEqual(written.read_bytes(), expected)
                    self.assertEqual(
                        f"the {40 - kept} coldest of 40" in self.stderr, kept < 40
                    )
        self.refused("Too much profile data", "--text", "--output-size-limit=5", path)


unittest.main()
