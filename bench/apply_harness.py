"""What the benchmarks of `apply`, `cc` and `explain` share."""

from __future__ import annotations

import argparse
import os
import random
import shutil
import statistics
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from harness import MB, ROOT, BenchError, Cost
from harness import compile_program, print_table, run, say, verdict
from races import race

# Only the part "program" works with another release of clang.
CLANG, OPT = os.environ.get("CLANG", "clang-22"), "opt-22"
DUKTAPE = Path(os.environ.get("DUKTAPE_DIR", "/usr/share/duktape")).absolute()
SOURCES = [ROOT / "demo/run-script.c", DUKTAPE / "duktape.c"]
SIZES = (10_000, 100_000)
RACES = 4  # for each repeat
MOST_SLOWDOWN, MOST_COST = 1.02, 1.5
MOST_GROWTH = 15  # for ten times the blocks

Row = dict[str, str]


def against(ratio: float, limit: float, digits: int = 2) -> str:
    return f"{ratio:.{digits}f}x ({limit:g}x {verdict(ratio <= limit)})"


# Shapes of control flow. Each yields the successors of nodes 0 to last - 1.

Successors = Iterator[list[int]]


def branches(last: int) -> Successors:
    for n in range(last):
        yield [n + 1, min(n + 2 + n % 5, last)]


def loops(last: int) -> Successors:
    """Nests five deep, one after another."""
    for n in range(last):
        depth = (n - 1) % 10 - 5
        yield [n + 1, n - 2 * depth - 1 if n and depth >= 0 else n + 1]


def switch(last: int) -> Successors:
    """An interpreter: one switch in a loop."""
    for n in range(last):
        yield list(range(2, last + 1)) if n == 1 else [1]


def tangle(last: int) -> Successors:
    """Short random jumps both ways, which make irreducible loops."""
    rng = random.Random(1)
    for n in range(last):
        yield [n + 1, min(n - n % 50 + rng.randint(1, 50), last)]


SHAPES = (branches, loops, switch, tangle)


class Bench(ABC):
    """It works in the current directory."""

    use_flag: str  # with which clang takes the profile
    use_pass: str  # that applies it

    def __init__(self, pgokit: Path, repeats: int) -> None:
        self.pgokit = pgokit
        self.repeats = repeats
        self.measurer = compile_program("measure", Path.cwd())

    def build(self, name: str, *compiler: str | Path) -> Cost:
        say(f"building Duktape: {name}")
        flags = ["-O2", f"-I{DUKTAPE}", "-lm", "-o", name]
        return Cost.measure(self.measurer, *compiler, *SOURCES, *flags)

    @cached_property
    @abstractmethod
    def profile(self) -> str:
        """Make the profile of Duktape, and return its path."""

    @abstractmethod
    def compare(self, profile: str, module: str, repeats: int) -> tuple[Cost, Cost]:
        """Measure pgokit and opt, in that order, and check what they wrote."""

    @abstractmethod
    def scaling(self) -> Iterator[Row]:
        """Measure each shape at each size."""

    def program(self) -> Iterator[Row]:
        builds = {
            "plain": self.build("plain", CLANG),
            "clang": self.build("clang", CLANG, f"{self.use_flag}={self.profile}"),
            "pgokit": self.build(
                "pgokit", self.pgokit, "cc", "-p", self.profile, CLANG
            ),
        }
        shutil.copy("clang", "control")
        names = [*builds, "control"]
        script = ROOT / "demo/routes.js"
        races = [race(names, script) for _ in range(RACES * self.repeats)]
        for name in names:
            ratios = [times[name] / times["clang"] for times in races]
            ratio = statistics.median(ratios)
            yield {
                "build": name,
                "run time over clang's": against(ratio, MOST_SLOWDOWN, 3)
                if name == "pgokit"
                else f"{ratio:.3f}x",
                "range": f"{min(ratios):.3f} to {max(ratios):.3f}",
                "CPU to build": f"{builds[name].cpu:.1f} s" if name in builds else "",
            }

    def ours(self, profile: str, module: str) -> Cost:
        words = ["apply", "-p", profile, module, "-o", "ours.bc"]
        return Cost.measure(self.measurer, self.pgokit, *words)

    def cost(self) -> Iterator[Row]:
        # The IR as it is when clang applies the profile.
        dump = [f"-print-before={self.use_pass}", "-ir-dump-directory=dump"]
        run(
            CLANG,
            "-O2",
            f"{self.use_flag}={self.profile}",
            "-emit-llvm",
            "-c",
            SOURCES[1],
            *(word for option in dump for word in ("-mllvm", option)),
        )
        (text,) = Path("dump").iterdir()
        run(OPT, text, "-o", "early.bc")
        for kind, module in (("bitcode", "early.bc"), ("text", str(text))):
            ours, theirs = self.compare(self.profile, module, self.repeats)
            yield {
                "input": kind,
                "opt": f"{theirs.cpu:.2f} s, {theirs.memory / MB:.0f} MB",
                "pgokit": f"{ours.cpu:.2f} s, {ours.memory / MB:.0f} MB",
                "CPU": against(ours.cpu / theirs.cpu, MOST_COST),
                "memory": against(ours.memory / theirs.memory, MOST_COST),
            }


# Each part is a method that yields rows, and makes this many runs for each repeat.
PARTS = {"program": RACES, "cost": 1, "scaling": 1}


def parse_arguments(
    description: str | None, parts: Mapping[str, int]
) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    option = parser.add_argument
    option("parts", metavar="PART", nargs="*", help="default: all")
    option("--repeats", metavar="N", type=int, default=5, help="runs (default: 5)")
    option("--pgokit", metavar="FILE", type=Path, help="default: run scripts/build")
    args = parser.parse_intermixed_args()
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")
    for part in args.parts:
        if part not in parts:
            parser.error(f"unknown part {part}; choose from {', '.join(parts)}")
    return args


def main(
    kind: Callable[[Path, int], object],
    description: str | None,
    parts: Mapping[str, int] = PARTS,
) -> int:
    args = parse_arguments(description, parts)
    try:
        if not args.pgokit:
            run(ROOT / "scripts" / "build")
        pgokit = (args.pgokit or ROOT / "build" / "bin" / "pgokit").absolute()
        with tempfile.TemporaryDirectory(prefix="pgokit-bench-") as scratch:
            os.chdir(scratch)
            bench = kind(pgokit, args.repeats)
            for part in args.parts or parts:
                rows = list(getattr(bench, part)())
                runs = args.repeats * parts[part]
                print(f"\n{part}: median of {runs}, targets in parentheses\n")
                print_table(rows)
    except (BenchError, OSError) as error:
        say(f"error: {error}")
        return 1
    return 0
