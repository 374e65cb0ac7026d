"""What the benchmarks share: running tools, measuring them and printing tables."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parent
MB = 10**6


class BenchError(Exception):
    """The benchmark cannot go on."""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run(*command: str | Path) -> str:
    """Return what a command prints; its diagnostics go straight to the user."""
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        words = " ".join(map(str, command))
        raise BenchError(f"{done.stdout}{words} exited with {done.returncode}")
    return done.stdout


def compile_program(name: str, folder: Path) -> Path:
    run(os.environ.get("CC", "cc"), "-O2", "-o", folder / name, BENCH / f"{name}.c")
    return folder / name


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    memory: int
    from_disk: int

    @staticmethod
    def measure(measurer: Path, *command: str | Path) -> Cost:
        """Run a command under `measurer`, the program made from measure.c."""
        cpu, wall, memory, from_disk = run(measurer, *command).split()
        return Cost(float(cpu), float(wall), int(memory), int(from_disk))

    @staticmethod
    def typical(runs: Sequence[Cost]) -> Cost:
        return Cost(
            cpu=statistics.median(cost.cpu for cost in runs),
            wall=statistics.median(cost.wall for cost in runs),
            memory=max(cost.memory for cost in runs),
            from_disk=min(cost.from_disk for cost in runs),
        )


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def print_table(rows: Sequence[Mapping[str, str]]) -> None:
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("|", " | ".join(map(str.ljust, line, widths)), "|")
