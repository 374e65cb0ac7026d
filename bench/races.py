"""Compare programs by running them at once on one core.

A busy machine then slows them alike, so their processor times repeat to 0.5%.
"""

from __future__ import annotations

import os
import random
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import BenchError

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Finish:
    user: float
    system: float
    output: bytes


def run_together(commands: Sequence[Command]) -> list[Finish]:
    """Each command may print no more than a pipe holds."""
    core = {max(os.sched_getaffinity(0))}
    children = [
        subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            preexec_fn=lambda: os.sched_setaffinity(0, core),
        )
        for command in commands
    ]
    finishes = []
    for child in children:
        assert child.stdout
        output = child.stdout.read()
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode:
            raise BenchError(f"{child.args!r} exited with {child.returncode}")
        finishes.append(Finish(usage.ru_utime, usage.ru_stime, output))
    return finishes


def race(programs: Sequence[str], argument: str | Path) -> dict[str, float]:
    """Return the user time of each program, after checking that they print the same."""
    # A file's pages and a program's turn each sway its speed by a few percent, so
    # every race has new copies in a new order.
    order = random.sample(programs, len(programs))
    with tempfile.TemporaryDirectory(dir=".") as folder:
        copies = [shutil.copy(name, f"{folder}/{n}") for n, name in enumerate(order)]
        finishes = run_together([[copy, argument] for copy in copies])
    if len({finish.output for finish in finishes}) != 1:
        raise BenchError(f"the builds disagree on {argument}")
    return {name: finish.user for name, finish in zip(order, finishes)}
