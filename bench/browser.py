"""Make profiles of a program as large as a browser."""

from __future__ import annotations

import random
from array import array
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from cpp_names import long_names, skewed
from raw_profiles import Function, Program, Site, address, value_data
from tools import CLANG, PROFDATA, run

FUNCTIONS = 1_000_000
SOURCE = Path(__file__).resolve().parent / "twenty-lines.c"
# Samples for the lines of SOURCE, which are counted from the start of each function.
SOURCE_SAMPLES = """\
collatz_steps:170000:100
 2: 100
 4: 85000
 5: 84700
 6: 100
"""
MEMOP_SIZES = (8, 16, 0, 1, 4, 17, 32, 33, 64, 65, 129, 513)


def load_address(rng: random.Random) -> int:
    return 0x550000000000 + (rng.getrandbits(28) << 12)


def real_functions(scratch: Path) -> dict[Function, list[int]]:
    """Run SOURCE, to learn the hashes that clang expects and some true counts."""
    run([CLANG, "-O2", "-fprofile-generate", SOURCE, "-o", "real"], cwd=scratch)
    run(["./real"], cwd=scratch, env={"LLVM_PROFILE_FILE": "real.profraw"})
    run([PROFDATA, "merge", "--text", "-o", "real.txt", "real.profraw"], cwd=scratch)
    functions = {}
    for record in (scratch / "real.txt").read_text().strip().split("\n\n"):
        name, *numbers = (line for line in record.split("\n") if line[0] not in "#:")
        hash, size, *counts = map(int, numbers)
        functions[Function(name, hash, size)] = counts
    return functions


def object_files(rng: random.Random, count: int) -> Iterator[list[Function]]:
    """Yield `count` functions in all, a few hundred at a time."""
    # Functions of one shape have one hash, and small shapes are common.
    shapes = []
    for _ in range(20000):
        counters = 1 + min(int(rng.lognormvariate(1.0, 1.1)), 400)
        sites = (0, 0)
        if rng.random() < 0.1:
            sites = rng.choice(((1, 0), (2, 0), (4, 0), (9, 0), (0, 1), (0, 3), (6, 2)))
        hash = rng.getrandbits(60) if counters > 2 or any(sites) else counters << 56
        shapes.append((hash, counters, *sites))
    names = islice(long_names(rng), count)
    while own := list(islice(names, rng.randint(100, 600))):
        yield [Function(name, *rng.choice(shapes)) for name in own]


def site(rng: random.Random, values: Sequence[int], heat: int) -> Site:
    """Count the first of a site's possible values, and some of the others."""
    return [
        (value, 1 + (heat >> rank))
        for rank, value in enumerate(values)
        if rank == 0 or rng.random() < 0.7
    ]


def function_values(
    rng: random.Random, program: Program, index: int, base: int, heat: int
) -> bytes:
    function = program.functions[index]
    if not heat:
        return value_data([()] * function.call_sites, [()] * function.memop_sites)
    # A site has the same possible values in every run.
    own = random.Random(index)
    calls, memops = [], []
    for _ in range(function.call_sites):
        callees = own.sample(range(len(program.functions)), skewed(own, range(1, 9)))
        calls.append(site(rng, [address(base, callee) for callee in callees], heat))
    for _ in range(function.memop_sites):
        memops.append(site(rng, own.sample(MEMOP_SIZES, own.randint(1, 4)), heat))
    return value_data(calls, memops)


def one_run(
    rng: random.Random, program: Program, real: dict[Function, list[int]]
) -> bytes:
    """Run about a quarter of the functions, most of which other runs reach too."""
    counters = array("Q", bytes(8 * program.counter_count))
    heats = {}
    every_run = random.Random("warm")
    for index, function in enumerate(program.functions):
        warmth = every_run.random() * (0.3 if function.call_sites else 1)
        if rng.random() < (0.9 if warmth < 0.25 else 0.03):
            heat = int((0.5 + rng.random()) * 2 / (warmth + 1e-5) ** 2) + 1
            first = program.first_counter[index]
            counters[first] = heats[index] = heat
            for at in range(first + 1, first + function.counters):
                if (at * 7) % 10 < 7:
                    counters[at] = int(heat * rng.random())
    counts = array("Q", (count for each in real.values() for count in each))
    counters[: len(counts)] = counts
    base = load_address(rng)
    values = b"".join(
        function_values(rng, program, index, base, heats.get(index, 0))
        for index in program.with_sites
    )
    return program.dump(base, counters, values)


def write_runs(out: Path, scratch: Path, runs: int, functions: int = FUNCTIONS) -> None:
    real = real_functions(scratch)
    made_up = object_files(random.Random("browser"), functions - len(real))
    program = Program([list(real), *made_up])
    for index in range(runs):
        dump = one_run(random.Random(f"browser-{index}"), program, real)
        (out / f"browser-{index:04}.profraw").write_bytes(dump)


def sampled_functions(functions: int = FUNCTIONS) -> Iterator[str]:
    """Yield a text sample profile. Every function has a call; a quarter inline one."""
    rng = random.Random("browser-samples")
    names = list(islice(long_names(rng), functions - 1))
    yield SOURCE_SAMPLES
    for index, name in enumerate(names):
        count = int(rng.paretovariate(0.7)) % 100_000
        inlined = 0 if index % 4 else count
        yield f"{name}:{2 * count + inlined}:{count}\n 1: {count}\n"
        yield f" 2.1: {count} {rng.choice(names)}:{count}\n"
        if inlined:
            yield f" 4: {rng.choice(names)}:{inlined}\n  1: {inlined}\n"
