"""What the benchmarks against LLVM's tools share: options, inputs, turns and cells."""

from __future__ import annotations

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from agreement import Agreement
from harness import BENCH, MB, ROOT, BenchError, Cost
from harness import compile_program, print_table, run, say, verdict
from tools import PROFDATA, usable_cpus


class Row(NamedTuple):
    name: str
    cells: Mapping[str, str]
    agreement: Agreement


class Bench:
    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        self.args = args
        self.scratch = scratch
        self.pgokit: Path = (args.pgokit or ROOT / "build/bin/pgokit").absolute()
        self.measurer = compile_program("measure", scratch)
        self.reader = compile_program("read-bytes", scratch)

    def workload(self, name: str, times: int = 1) -> Path:
        """Return a workload's folder, which is made if it is missing."""
        root: Path = self.args.workloads.absolute()
        scale = self.args.scale * times
        run(sys.executable, BENCH / "make-workloads", f"--scale={scale}", root, name)
        return root / (name if scale == 1 else f"{name}-x{scale}")

    def warm(self, folder: Path) -> None:
        run(self.reader, folder)

    def cost(self, *command: str | Path) -> Cost:
        return Cost.measure(self.measurer, *command)

    def cost_of_writing(self, output: Path, *command: str | Path) -> Cost:
        # An earlier result must not stand in for one that was never written.
        output.unlink(missing_ok=True)
        cost = self.cost(*command, "-o", output)
        if not output.is_file() or not output.stat().st_size:
            raise BenchError(f"{' '.join(map(str, command))} wrote nothing")
        return cost

    def in_turn(self, *contenders: Callable[[], Cost]) -> list[Cost]:
        """Return the typical cost of each. One that uses up its time drops out."""
        runs: list[list[Cost]] = [[] for _ in contenders]
        for _ in range(self.args.repeats):
            for contender, costs in zip(contenders, runs):
                if not costs or sum(cost.wall for cost in costs) < self.args.patience:
                    costs.append(contender())
        return [Cost.typical(costs) for costs in runs]


def ratio_cell(ratio: float, target: float | None) -> str:
    figure = f"{ratio:.1f}x" if ratio >= 2 else f"{ratio:.2f}x"
    if target is None:
        return figure
    return f"{figure} ({target:.3g}x {verdict(ratio >= target)})"


def comparison_cells(
    ours: Cost,
    peer: Cost,
    less_cpu: float | None = None,
    less_wall: float | None = None,
    most_memory: float | None = None,
) -> dict[str, str]:
    """Set the two costs side by side, with whichever targets are given."""
    peak = f"{ours.memory / MB:.1f} MB"
    if most_memory is not None:
        peak += f" ({most_memory / MB:.0f} {verdict(ours.memory <= most_memory)})"
    faults = {
        "**slower**": ours.cpu > peer.cpu or ours.wall > peer.wall,
        "**larger**": ours.memory > peer.memory,
    }
    return {
        "peer CPU / wall": f"{peer.cpu:.2f} / {peer.wall:.2f} s",
        "pgokit CPU / wall": f"{ours.cpu:.3f} / {ours.wall:.3f} s",
        "less CPU": ratio_cell(peer.cpu / ours.cpu, less_cpu),
        "less wall": ratio_cell(peer.wall / ours.wall, less_wall),
        "peer peak": f"{peer.memory / MB:.0f} MB",
        "pgokit peak": peak,
        "behind the peer": ", ".join(word for word in faults if faults[word]) or "no",
    }


def argument_parser(description: str, names: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )

    def matching(pattern: str) -> list[str]:
        if found := [name for name in names if fnmatchcase(name, pattern)]:
            return found
        choices = ", ".join(names)
        raise argparse.ArgumentTypeError(f"no row is {pattern}; there are {choices}")

    def positive(text: str) -> int:
        if int(text) < 1:
            raise argparse.ArgumentTypeError("must be at least 1")
        return int(text)

    option = parser.add_argument
    option(
        "rows",
        metavar="ROW",
        nargs="*",
        type=matching,
        default=[names],
        help=f"a name or a shell pattern (default: {' '.join(names)})",
    )
    option("--scale", metavar="N", type=positive, default=1, help="multiply the input")
    option("--repeats", metavar="N", type=positive, default=5, help="runs (default: 5)")
    option(
        "--patience",
        metavar="SECONDS",
        type=float,
        default=5,
        help="stop repeating a command that has taken this long in all (default: 5)",
    )
    option("--pgokit", metavar="FILE", type=Path, help="default: run scripts/build")
    option(
        "--workloads",
        metavar="DIR",
        type=Path,
        default=ROOT / "build" / "workloads",
        help="where inputs are kept, and made if missing (default: build/workloads)",
    )
    return parser


def report(rows: Sequence[Row], args: argparse.Namespace, peer: str) -> None:
    print(
        f"Peer: {peer}. Scale {args.scale}, {usable_cpus()} CPUs, median of "
        f"{args.repeats} runs or of those begun in {args.patience:g} s. "
        "Targets are in parentheses.\n"
    )
    print_table(
        [{"row": row.name, **row.cells, "results": row.agreement.how} for row in rows]
    )


def run_benchmark(
    parser: argparse.ArgumentParser,
    measure: Callable[[Bench, str], Iterable[Row]],
    peer: str = PROFDATA,
) -> int:
    """Measure each chosen name, print the table, and return the exit status."""
    args = parser.parse_intermixed_args()
    # Only the rows that say so may trust build IDs.
    os.environ.pop("PGOKIT_TRUST_BUILD_ID", None)
    rows: list[Row] = []
    problems = []
    try:
        if not shutil.which(PROFDATA):
            raise BenchError(f"missing {PROFDATA}: install it, or set LLVM_PROFDATA")
        if not args.pgokit:
            run(ROOT / "scripts" / "build")
        args.workloads.mkdir(parents=True, exist_ok=True)
        # Hard links to the inputs need the same file system.
        with tempfile.TemporaryDirectory(prefix=".bench-", dir=args.workloads) as path:
            bench = Bench(args, Path(path).absolute())
            for name in dict.fromkeys(name for names in args.rows for name in names):
                say(f"measuring {name}")
                try:
                    rows += measure(bench, name)
                except BenchError as error:
                    problems.append(f"{name}: {error}")
    except (BenchError, OSError) as error:
        problems.append(str(error))
    if rows:
        report(rows, args, peer)
    for row in rows:
        if row.agreement.difference:
            problems.append(f"{row.name} differs: {row.agreement.difference}")
    for problem in problems:
        say(f"bench/{parser.prog}: {problem}")
    return 1 if problems else 0
