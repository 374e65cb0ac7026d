"""Random sample profiles, an independent merge of them, and ways to run the tools."""

from collections import Counter

from tool_test import ToolTest

NAMES = ["main", "f", "g", "h.__uniq.12", "_Z3fooi", "_Z3foov", "naïve", "Z"]
SPELLED_OUT = ["ns::f<a, b>", "-[Cell draw:in:]"]
FLAVOURS = ["plain", "vtables", "probes", "contexts", "contexts probes"]


def location(rng):
    line = rng.choice([0, 1, 2, 3, 4, 200, 65535])
    return line, rng.choice([0, 0, 0, 1, 2, 2**32 - 1])


def count(rng):
    return rng.choice([0, 1, 7, 7, rng.randrange(1000), rng.randrange(2**40)])


def spell(place):
    return f"{place[0]}.{place[1]}" if place[1] else str(place[0])


def body(rng, flavour, name, depth):
    """Yield lines in any order and with repeats, which readers must add up."""
    names = NAMES if "contexts" in flavour else NAMES + SPELLED_OUT
    indent = " " * depth
    for _ in range(rng.randrange(6)):
        start = f"{indent}{spell(location(rng))}: "
        if depth < 4 and "contexts" not in flavour and rng.random() < 0.3:
            callee = rng.choice(names)
            yield f"{start}{callee}:{count(rng)}"
            yield from body(rng, flavour, callee, depth + 1)
            continue
        targets = rng.sample(names, rng.choice([0, 0, 1, 3]))
        yield f"{start}{count(rng)}" + "".join(f" {t}:{count(rng)}" for t in targets)
        if "vtables" in flavour and targets:
            yield f"{start}vtables _ZTVb:{count(rng)} _ZTV{rng.choice('ac')}:5"
    if "probes" in flavour:
        yield f"{indent}!CFGChecksum: {sum(name.encode()) << 32}"
    if "contexts" in flavour and len(name) % 3:
        yield f"{indent}!Attributes: {len(name) % 3}"


def generate(rng, flavour="plain"):
    lines = []
    for _ in range(rng.randint(3, 12)):
        label = name = rng.choice(NAMES)
        if "contexts" in flavour:
            callers = rng.choices(
                ["main:1", "main:1.2", "f:10", "f:9"], k=rng.randrange(3)
            )
            label = f"[{' @ '.join([*callers, name])}]"
        lines.append(f"{label}:{count(rng)}:{count(rng)}")
        lines += body(rng, flavour, name, 1)
    return "\n".join(lines) + "\n"


def counts(text):
    """Map the path of each count in a text profile to its value."""
    found, path = Counter(), []
    for line in text.splitlines():
        depth = len(line) - len(line.lstrip(" "))
        del path[depth:]
        if not depth:
            name, total, head = line.rsplit(":", 2)
            path.append(name)
            found[name, "total"] += int(total)
            found[name, "head"] += int(head)
        elif line[depth] != "!":
            place, rest = line.strip().split(": ", 1)
            first, _, targets = rest.partition(" ")
            if first.isdigit() or first == "vtables":
                if first.isdigit():
                    found[(*path, place)] += int(first)
                name = []
                for word in targets.split():
                    before, _, number = word.rpartition(":")
                    name.append(before if number.isdigit() else word)
                    if number.isdigit():
                        found[(*path, place, first == "vtables", *name)] += int(number)
                        name = []
            else:
                name, total = rest.rsplit(":", 1)
                path.append((place, name))
                found[(*path, "total")] += int(total)
    return found


def vtables_once(text):
    """The peer repeats the vtables of a location that has both a line and inlinees."""
    kept, seen = [], []
    for line in text.splitlines(keepends=True):
        depth = len(line) - len(line.lstrip(" "))
        seen = [(level, other) for level, other in seen if level <= depth]
        if (depth, line) not in seen:
            kept.append(line)
        if ": vtables " in line:
            seen.append((depth, line))
    return "".join(kept)


class SampleTest(ToolTest):
    """Passes --sample, which the peer needs."""

    def merge(self, *arguments, **options):
        return super().merge("--sample", *arguments, **options)

    def text(self, *arguments, tool="pgokit"):
        text = super().text(*arguments, tool=tool)
        return text if tool == "pgokit" else vtables_once(text)

    def show(self, *arguments, **options):
        return super().show("--sample", *arguments, **options)
