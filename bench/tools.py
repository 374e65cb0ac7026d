"""Running the compilers and other tools that make the benchmarks' inputs."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

CLANG = os.environ.get("CLANG", "clang-22")
PROFDATA = os.environ.get("LLVM_PROFDATA", "llvm-profdata-22")


class ToolError(Exception):
    """A compiler, a generated program or llvm-profdata failed."""


def run(
    command: Sequence[str | Path],
    cwd: Path | None = None,
    env: dict[str, str] | None = None,
) -> str:
    """Return what a command prints; raise ToolError with its messages if it fails."""
    try:
        done = subprocess.run(
            command, cwd=cwd, env=env, capture_output=True, errors="replace"
        )
    except OSError as error:
        raise ToolError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise ToolError(f"{command[0]} exited with {done.returncode}\n{done.stderr}")
    return done.stdout


def usable_cpus() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_parallel(action: Callable[[T], R], items: Iterable[T]) -> list[R]:
    with ThreadPoolExecutor(usable_cpus()) as pool:
        return list(pool.map(action, items))
