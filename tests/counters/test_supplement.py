# RUN: %python %s
"""`merge --supplement-instr-with-sample`."""

import hashlib
import random
import unittest

from counter_text import counters_of, record
from tool_test import PEER, ToolTest, needs_peer

HOT, WARM = 2**64 - 1, 2**64 - 2
TRAINED = ":ir\n" + record("main", [10**7] * 10) + record("setup", [100] * 10)


def unique(symbol, file):
    return f"{symbol}.__uniq.{int(hashlib.md5(file.encode()).hexdigest(), 16)}"


def generate(rng, counters_are_unique, samples_are_unique):
    counters, symbols = TRAINED, ["unknown"]
    for number in range(16):
        name = symbol = f"f{number}"
        if number % 2:
            file, symbol = f"dir/{number}.cpp", f"s{number % 12}"
            suffixed = unique(symbol, file)
            name = f"{file};{suffixed if counters_are_unique else symbol}"
            symbol = suffixed if samples_are_unique else symbol
        symbols.append(symbol)
        zeros, top = rng.choice([0.2, 0.7, 1]), rng.choice([5, 90, 10**4])
        values = [
            rng.randrange(top) * (rng.random() > zeros) for _ in range(9 + number % 4)
        ]
        counters += record(name, values, sites={1: [{8: rng.randrange(top)}]})
        if number == 4:
            counters += record(name, values, flow_hash=2)

    def body(depth):
        for line in rng.sample(range(9), rng.randint(1, 3)):
            start = f"{' ' * depth}{line}: "
            if depth < 3 and rng.random() < 0.3:
                yield f"{start}{rng.choice(symbols)}:9\n"
                yield from body(depth + 1)
            else:
                yield f"{start}{rng.randrange(10 ** rng.randrange(8))}\n"

    samples = "".join(f"{s}:9:1\n" + "".join(body(1)) for s in rng.sample(symbols, 12))
    return counters, samples


class Supplement(ToolTest):
    def supplement(self, counters, samples, *options, tool="pgokit"):
        output = self.path()
        samples = self.save(samples) if isinstance(samples, str) else samples
        option = f"--supplement-instr-with-sample={samples}"
        self.run_tool(
            tool, "merge", "--text", "-o", output, option, *options, self.save(counters)
        )
        return output.read_text()

    @needs_peer
    def test_agrees_with_the_peer(self):
        for seed in range(8):
            inputs = generate(random.Random(seed), seed & 1, seed & 2)
            for options in [
                [],
                ["--zero-counter-threshold=0.3", "--suppl-min-size-threshold=0"],
                ["--instr-prof-cold-threshold=20000"],
            ]:
                with self.subTest(seed=seed, options=options):
                    self.assertEqual(
                        self.supplement(*inputs, *options),
                        self.supplement(*inputs, *options, tool=PEER),
                    )

    def test_cold_functions_are_scaled_or_marked(self):
        counters = TRAINED + "".join(
            record(name, values)
            for name, values in [
                ("scaled", [1, 2] * 5),
                ("hot", [0] * 10),
                ("warm", [0] * 9 + [1]),
                ("small", [0] * 9),
                ("unsampled", [0] * 10),
                ("a.rs;new", [0] * 10),
                ("b.c:old", [0] * 10),
            ]
        )
        hot = ["scaled", "hot", "small", "new", "old"]
        samples = (
            "".join(f"{name}:1:1\n 1: 10000\n" for name in hot) + "warm:1:1\n 1: 50\n"
        )
        hashed = self.path()
        self.run_tool("pgokit", "merge", "--use-md5", "-o", hashed, self.save(samples))
        for source in (samples, hashed):
            found = counters_of(self.supplement(counters, source))
            self.assertEqual(found["scaled"], [15 * 10**6, 30 * 10**6] * 5)
            for name in ("hot", "a.rs;new", "b.c:old"):
                self.assertEqual(found[name], [HOT] + [0] * 9)
            self.assertEqual(found["warm"], [WARM] + [0] * 8 + [1])
            self.assertEqual(found["small"] + found["unsampled"], [0] * 19)
        found = counters_of(self.supplement(counters, samples, "--for-llvm=15"))
        self.assertEqual((found["hot"], found["warm"]), ([HOT] * 10, [0] * 9 + [1]))

    def test_ambiguous_static_functions_are_left_alone(self):
        counters = TRAINED + record("a.c;f", [0] * 10) + record("b.c;f", [0] * 10)
        found = counters_of(self.supplement(counters, "f:9:1\n 1: 9\n"))
        self.assertEqual(found["a.c;f"] + found["b.c;f"], [0] * 20)
        self.assertIn("Static function f has multiple promoted names", self.stderr)

    def test_errors(self):
        counters, samples = self.save(TRAINED), self.save("f:1:1\n 1: 1\n")
        merge, option = ["merge", "-o", self.path()], "--supplement-instr-with-sample"
        self.fails("expects a sample profile", *merge, option, counters, counters)
        self.fails("missing.afdo", *merge, option, "missing.afdo", counters)
        self.fails(option, *merge, option, samples, samples)
        self.fails(
            "from 0 to 1",
            *merge,
            option,
            samples,
            "--zero-counter-threshold=70",
            counters,
        )


unittest.main()
