"""Make raw profiles of unusual shapes: very many dumps, and temporal traces."""

from __future__ import annotations

import random
from array import array
from collections.abc import Iterator
from itertools import islice

from browser import load_address
from cpp_names import long_names, mangled_names, skewed
from raw_profiles import TEMPORAL, VERSION, Function, Program, address, value_data


def appended_dumps(count: int) -> Iterator[bytes]:
    """Yield the dumps of a tiny program, whose runs all append to one file."""
    rng = random.Random("dumps")
    functions = [
        Function(name, rng.getrandbits(60), rng.randint(1, 6), call_sites=index == 0)
        for index, name in enumerate(mangled_names(rng, 4))
    ]
    program = Program([functions])
    for _ in range(count):
        base = load_address(rng)
        counters = array("Q", rng.choices(range(100), k=program.counter_count))
        call = (address(base, rng.randrange(len(functions))), 1 + counters[0])
        yield program.dump(base, counters, value_data([[call]], []))


def traced_runs(count: int, size: int) -> Iterator[bytes]:
    """Yield runs of a program of `size` functions, with temporal instrumentation.

    Every run starts alike, and then uses some of the program's features. The
    functions of a feature are scattered, and run in nearly the same order each time.
    """
    rng = random.Random("temporal")
    names = islice(long_names(rng), size)
    objects = []
    while own := list(islice(names, 300)):
        # The first counter is the time of the first call.
        objects.append([Function(name, rng.getrandbits(60), 2) for name in own])
    program = Program(objects, VERSION | TEMPORAL)
    scattered = rng.sample(range(size), size)
    features = [scattered[first::400] for first in range(400)]
    for _ in range(count):
        used = features[:6] + [skewed(rng, features) for _ in range(50)]
        calls = (each for feature in used for each in feature if rng.random() < 0.9)
        counters = array("Q", bytes(8 * program.counter_count))
        for time, index in enumerate(dict.fromkeys(calls), 1):
            counters[2 * index], counters[2 * index + 1] = time, rng.randint(1, 99)
        yield program.dump(load_address(rng), counters)
