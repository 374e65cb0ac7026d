# REQUIRES: llvm-22
# RUN: %if sanitizers %{ env SANITIZED=1 %} %python %s
"""Mappings that compilers seldom write, and where pgokit cov differs from llvm-cov.

SEEDS=100:200 in the environment tries those mappings instead of the usual few.
"""

import itertools
import json
import os
import random
import unittest

import mapping_writer as w
import random_commands as commands
from clang_releases import each_clang
from covered import MCDC
from mapped import MappingTest
from mapping_writer import END, ZERO, Function, code, counter, mapping

USUAL_SEEDS = "0:2" if "SANITIZED" in os.environ else "0:8"
SEEDS = range(*map(int, os.getenv("SEEDS", USUAL_SEEDS).split(":")))
COUNTS = 0, 0, 1, 2, 1999
PLAIN = mapping([code(counter(0), 1, 1, 3, 2)])
# llvm-cov misses a mismatch between hashes that differ here, and shows zeros.
CONTEXT_BIT = 1 << 60
FORKED = mapping([code(counter(0), 1, 1, 3, 2), code(counter(1), 2, 1, 2, 9)])


class RandomMapping:
    """Regions on a small grid, so that many overlap, touch, repeat or are empty."""

    COUNTERS = 4

    def __init__(self, chance, files):
        self.chance, self.files = chance, files
        self.expressions = []
        for _ in range(chance.randrange(3)):
            self.expressions.append((self.count(), self.count()))

    def count(self):
        sums = map(w.sum_of, range(len(self.expressions)))
        return self.chance.choice([ZERO, *map(counter, range(self.COUNTERS)), *sums])

    def span(self):
        places = list(itertools.product([1, 2, 3, 5, 7], [1, 4, 13]))
        start, end = sorted(self.chance.choices(places, k=2))
        return *start, *end

    def region(self):
        span = self.span()
        return self.chance.choice(
            [code(self.count(), *span)] * 5
            + [w.gap(self.count(), *span), w.skipped(*span)]
            + [w.skipped(span[0], 0, span[2], 0)]
            + [w.branch(self.count(), self.count(), *span)] * 2
        )

    def encode(self):
        chance = self.chance
        parts = [
            [self.region() for _ in range(chance.randrange(7))]
            for _ in range(chance.choice([1, 1, 2, 4]))
        ]
        for part in range(1, len(parts)):
            parts[chance.randrange(part)].append(w.expansion(part, *self.span()))
        for regions in parts:
            regions.sort(key=lambda region: region[1][:2])
            line = regions[0][1][0] if regions else 1
            last_line = line + chance.randrange(3)
            regions.insert(0, code(self.count(), line, 1, last_line, 4))
        files = [chance.choice(self.files) for _ in parts]
        return mapping(*parts, files=files, expressions=self.expressions)


class AgainstThePeer(MappingTest):
    def random_functions(self, chance):
        """Each pair of files is a trial of its own, with a few functions."""
        self.paths = [self.folder]
        for trial in range(30):
            files = [len(self.paths), len(self.paths) + 1]
            for name in f"{trial}.c", f"{trial}.h":
                self.paths.append(self.folder / name)
                if not self.paths[-1].exists():
                    self.paths[-1].symlink_to("a.c")
            # Instantiations repeat a mapping, and often its counts too.
            for number in range(chance.randint(1, 6)):
                if not number or chance.random() < 0.6:
                    counts = chance.choices(COUNTS, k=RandomMapping.COUNTERS)
                if not number or chance.random() < 0.5:
                    encoded = RandomMapping(chance, files).encode()
                yield Function(f"f{trial}_{number}", encoded, counts)

    def test_random_regions(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                chance = random.Random(seed)
                inputs = self.inputs(*self.random_functions(chance))
                self.cov_agrees("export", *inputs)
                # Unless it adds them up, llvm-cov sorts tied branches in no set order.
                self.cov_agrees("export", "-format=lcov", *inputs)
                self.cov_agrees("show", *commands.EVERYTHING, *inputs)
                by_function = commands.some(chance, ["-name=_1", "-name=_2"])
                self.cov_agrees(*commands.show(chance), *by_function, *inputs)

    def test_instantiations_that_differ_in_little(self):
        regions = [code(counter(0), 1, 1, 3, 2), w.decision(3, 2, 1, 1, 1, 9)]
        regions += [w.condition(0, 1, END, 1, 1, 1, 2)]
        regions += [w.condition(1, END, END, 1, 8, 1, 9)]
        traits = itertools.product([1, 2], [(0,), (4,)], [7, 8], [b"\5", b"\6"])
        functions = [
            Function(f"f{number}", mapping(regions, files=[file]), *rest)
            for number, (file, *rest) in enumerate(traits)
        ]
        inputs = self.inputs(*functions)
        for command in ["export"], ["export", "-format=lcov"], ["show", "-show-mcdc"]:
            self.cov_agrees(*command, *inputs)

    def test_threads_on_more_functions_than_one_task_takes(self):
        functions = [
            Function(f"f{n}", FORKED, (n % 5, n % 3) if n % 700 else (1,))
            for n in range(4500)
        ]
        arguments = ["export", *self.inputs(*functions)]
        expected = self.cov_agrees(*arguments, "-j=1"), self.stderr
        self.assertIn("7 functions have mismatched data", self.stderr)
        self.assertTrue((self.cov(*arguments, "-j=5"), self.stderr) == expected)

    def test_versions(self):
        """Before version 6 there is no folder to join a relative path to."""
        self.paths[1] = "sub/../a.c"
        for version in 4, 5, 6, 7:
            function = Function("f", PLAIN)
            inputs = self.inputs(function, version=version, is_packed=version % 2)
            path = self.folder / "a.c" if version >= 6 else "sub/../a.c"
            self.assertIn(
                f"SF:{path}\n", self.cov_agrees("export", "-format=lcov", *inputs)
            )

    def test_large_counts(self):
        counts = [999, 1000, 99999, 10**6 + 1, 2**32, 10**15, 2**63 - 1, 2**63 + 5]
        regions = [code(counter(i), i + 1, 1, i + 1, 9) for i in range(len(counts))]
        inputs = self.inputs(Function("f", mapping(regions), counts))
        for command in ["show"], ["export"], ["export", "-format=lcov"]:
            self.cov_agrees(*command, *inputs)

    def test_shares_of_branches_round_alike(self):
        """These lie halfway between two hundredths of a percent."""
        counts = [1477, 2523, 2691, 1309, 601, 3399]
        forks = [w.branch(counter(n), counter(n + 1), 1, 1, 1, 5) for n in (0, 2, 4)]
        body = code(counter(0), 1, 1, 1, 9)
        function = Function("f", mapping([body, *forks]), counts)
        self.cov_agrees("show", "-show-branches=percent", *self.inputs(function))

    def test_first_record_of_a_name_wins(self):
        first, second = Function("f", FORKED, (3, 1)), Function("f", PLAIN, (5,), 8)
        profile = self.profile(first, second)
        objects = self.object(second, name="b.o"), self.object(first, second)
        for a, b in itertools.permutations(objects):
            self.cov_agrees("export", a, "-object", b, profile)

    def test_names_that_need_escapes(self):
        self.paths[1] = self.folder / '"é\\\t\x7f<&.c'
        self.cov_agrees("export", *self.inputs(Function('a"\\<é\x02\u2028>', PLAIN)))


class Differences(MappingTest):
    def test_branch_counts_have_64_bits(self):
        span = 1, 1, 1, 5
        regions = [code(counter(0), *span), w.branch(counter(0), counter(1), *span)]
        inputs = self.inputs(Function("f", mapping(regions), (2**32, 2**40 + 1)))
        expected = [f"1,0,0,{2**32}", f"1,0,1,{2**40 + 1}"]
        self.assertEqual(self.lcov("BRDA", *inputs), expected)

    def test_negative_counts_are_zero(self):
        """A negative term of a sum is no negative count."""
        counts = counter(0), w.difference_of(0), w.sum_of(1)
        regions = [code(n, line, 1, line, 9) for line, n in enumerate(counts, 1)]
        terms = [(counter(0), counter(1)), (w.difference_of(0), counter(1))]
        inputs = self.inputs(Function("f", mapping(regions, expressions=terms), (3, 5)))
        self.assertEqual(self.lcov("DA", *inputs), ["1,3", "2,0", "3,3"])
        self.assertRegex(self.stderr, "1 function has negative counts.*\n  f at ")

    def test_placeholders_hide_nothing(self):
        """Clang's has one region, and rustc's several."""
        for regions, real_hash in (1, 7), (2, 7), (1, CONTEXT_BIT):
            real = Function("f", FORKED, (3, 1), real_hash)
            zeros = [code(ZERO, line, 1, line, 9) for line in range(1, regions + 1)]
            unused = Function("f", mapping(zeros), (0,), hash=0)
            objects = self.object(real), self.object(unused, name="unused.o")
            orders = [[a, "-object", b] for a, b in itertools.permutations(objects)]
            orders += [[self.object(unused, real, name="both.o")]]
            profiles = self.profile(real), self.profile(real, unused)
            for order, profile in itertools.product(orders, profiles):
                with self.subTest(regions=regions, order=order):
                    found = self.lcov("DA", *order, profile), self.stderr
                    self.assertEqual(found, (["1,3", "2,3", "3,3"], ""))

    def test_a_placeholder_alone_shows_as_never_run(self):
        unused = Function("f", mapping([code(ZERO, 1, 1, 2, 9)]), hash=0)
        inputs = self.object(unused), self.profile(Function("g", PLAIN))
        self.assertIn("FNDA:0,f", self.cov_agrees("export", "-format=lcov", *inputs))

    def test_mismatches_are_named_and_counted_once(self):
        stale = [Function(f"f{n:02}", PLAIN) for n in range(12)]
        good = Function("good", PLAIN)
        newer = [Function(f.name, PLAIN, hash=8) for f in stale]
        newer[0].hash |= CONTEXT_BIT
        inputs = [self.object(good, *stale), self.profile(good, *newer)]
        inputs += ["-object", self.object(*stale, name="again.o")]
        self.assertEqual(self.lcov("FNDA", *inputs), ["1,good"])
        self.assertIn("12 functions have mismatched data", self.stderr)
        self.assertIn(f"\n  f09 at {self.paths[1]}:1 in a.o\n  and 2 more", self.stderr)
        self.cov("report", "-dump", *inputs)
        self.assertIn("\n  f11 at ", self.stderr)

    def test_a_missing_counter_is_a_mismatch(self):
        inputs = self.inputs(Function("short", FORKED, (3,)), Function("good", PLAIN))
        self.assertEqual(self.lcov("FNDA", *inputs), ["1,good"])
        self.assertRegex(self.stderr, "1 function has mismatched data.*\n  short at ")

    def vectors(self, *inputs):
        file = json.loads(self.cov("export", *inputs))["data"][0]["files"][0]
        return [
            [vector["conditions"] for vector in record[10]]
            for record in file["mcdc_records"]
        ]

    def test_bitmaps_of_clang_18(self):
        """Each `a && b` has a byte, with a bit for the mask of its true conditions."""
        regions = [code(counter(0), 1, 1, 3, 2)]
        for line in 1, 2:
            regions += [w.decision(line - 1, 2, line, 1, line, 9)]
            regions += [w.condition(0, 1, END, line, 1, line, 2)]
            regions += [w.condition(1, END, END, line, 8, line, 9)]
        function = Function("f", mapping(regions), bitmap=bytes([0b1001, 0b0010]))
        text, program = self.save(w.text_profile(function)), self.object(function)
        as_18 = f"-instr-profile={self.merge('--for-llvm=18', text)}"
        self.cov_agrees("show", "-show-mcdc", program, as_18)
        expected = [[[False, None], [True, True]], [[True, False]]]
        for profile in as_18, self.indexed(text), f"-instr-profile={text}":
            self.assertEqual(self.vectors(program, profile), expected)

    @each_clang(19, 19)
    def test_newer_bitmaps_in_version_11(self, clang, _):
        source = "int f(int a, int b) { return a && b; }\n"
        source += "int main() { return f(0, 0) + f(1, 0) + !f(1, 1); }\n"
        program, profile = self.covered({"m.c": source}, MCDC, clang=clang)
        as_18 = self.merge("--for-llvm=18", profile.partition("=")[2])
        self.assertEqual(as_18.read_bytes()[8], 11)
        expected = [[[False, None], [True, False], [True, True]]]
        self.assertEqual(self.vectors(program, f"-instr-profile={as_18}"), expected)


unittest.main()
