"""Instrumentation profiles as Python values: random ones, their text, and their sum.

A profile maps (name, hash) to a Record.
"""

from collections import Counter
from dataclasses import dataclass, field

CALLS, SIZES, VTABLES = range(3)
MAX_COUNT = 2**64 - 3
EXTERNAL = "** External Symbol **"
NAMES = ["main", "f", "a.c;g", "b.c:g", "_Z3fooi", "naïve", "-[Cell draw:in:]"]


@dataclass
class Record:
    counters: list
    bitmap: list = field(default_factory=list)
    # Kind -> sites, each a dict from a name or size to its count.
    sites: dict = field(default_factory=dict)


def single(*counters, name="f", function_hash=1, **rest):
    return {(name, function_hash): Record(list(counters), **rest)}


def random_program(rng, bitmaps=False, values=True):
    """Return a profile of zeros, which fixes the shape of each function."""
    names = NAMES + [f"fn{i}" for i in range(rng.choice([0, 3, 60]))]
    program = {}
    for name in rng.sample(names, rng.randint(2, len(names))):
        record = Record([0] * rng.choice([1, 2, 3, 9, 40]))
        record.bitmap = [0] * rng.choice([0, 0, 1, 9]) * bitmaps
        for kind in (CALLS, SIZES):
            if values and rng.random() < 0.3:
                record.sites[kind] = [{} for _ in range(rng.choice([1, 2, 9]))]
        program[name, rng.getrandbits(59)] = record
    return program


def random_run(rng, program):
    choices = {CALLS: sorted({name for name, _ in program}), SIZES: [0, 1, 8, 17, 513]}

    def count():
        return rng.choice([1, 7, rng.randrange(1, 1000), rng.randrange(1, 2**40)])

    def site(kind):
        values = choices[kind]
        size = min(len(values), rng.choice([0, 1, 2, 5, 40]))
        return {value: count() for value in rng.sample(values, size)}

    def record(shape):
        density = rng.choice([0, 0.1, 1])
        return Record(
            [count() if rng.random() < density else 0 for _ in shape.counters],
            [rng.getrandbits(8) for _ in shape.bitmap],
            {kind: [site(kind) for _ in sites] for kind, sites in shape.sites.items()},
        )

    return {key: record(shape) for key, shape in program.items()}


def total(profiles, weights=None):
    result = {}
    for profile, weight in zip(profiles, weights or [1] * len(profiles)):
        for key, record in profile.items():
            empty = Record(
                [0] * len(record.counters),
                [0] * len(record.bitmap),
                {kind: [Counter() for _ in s] for kind, s in record.sites.items()},
            )
            sums = result.setdefault(key, empty)
            for i, count in enumerate(record.counters):
                sums.counters[i] = min(sums.counters[i] + count * weight, MAX_COUNT)
            sums.bitmap = [a | b for a, b in zip(sums.bitmap, record.bitmap)]
            for kind, sites in record.sites.items():
                for into, site in zip(sums.sites[kind], sites):
                    into.update({value: n * weight for value, n in site.items()})
    return result


def to_text(profile, header=":ir"):
    lines = [header] if header else []
    for (name, function_hash), record in profile.items():
        lines += [name, function_hash, len(record.counters), *record.counters]
        if record.bitmap:
            lines += [f"${len(record.bitmap)}", *map(hex, record.bitmap)]
        if record.sites:
            lines.append(len(record.sites))
        for kind, sites in sorted(record.sites.items()):
            lines += [kind, len(sites)]
            for site in sites:
                lines += [len(site), *(f"{value}:{n}" for value, n in site.items())]
        lines.append("")
    return "".join(f"{line}\n" for line in lines)


def from_text(text):
    """Read the output of `merge --text`, which must hold no traces."""
    lines = [line for line in text.splitlines()[::-1] if line and line[0] not in "#:"]
    profile = {}

    def numbers(length):
        return [int(lines.pop(), 0) for _ in range(length)]

    def site(kind):
        found = Counter()
        for _ in range(int(lines.pop())):
            value, count = lines.pop().rsplit(":", 1)
            found[int(value) if kind == SIZES else value] += int(count)
        return found

    while lines:
        key = lines.pop(), int(lines.pop())
        record = profile[key] = Record(numbers(int(lines.pop())))
        if lines and lines[-1].startswith("$"):
            record.bitmap = numbers(int(lines.pop()[1:]))
        for _ in range(int(lines.pop()) if lines and lines[-1].isdigit() else 0):
            kind, length = numbers(2)
            record.sites[kind] = [site(kind) for _ in range(length)]
    return profile
