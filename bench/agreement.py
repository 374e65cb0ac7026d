"""Check that pgokit's results agree with the peer's, at any size."""

from __future__ import annotations

import filecmp
import re
import subprocess
from collections.abc import Generator, Iterable
from contextlib import closing
from itertools import groupby, zip_longest
from pathlib import Path
from typing import NamedTuple

from harness import BenchError
from tools import PROFDATA

FULL_SITE = 255
VALUE_ENTRY = re.compile(r"\S.*:\d+")
END = "(end)"


class Agreement(NamedTuple):
    """Either `difference` is the first one, or `how` says how closely they agree."""

    how: str = "**differ**"
    difference: str | None = None


SAME_BYTES = Agreement("same bytes")


def differing(ours: object, theirs: object) -> Agreement:
    return Agreement(difference=f"pgokit {ours!r:.300}, the peer {theirs!r:.300}")


def same_bytes(first: Path, second: Path) -> bool:
    filecmp.clear_cache()
    return filecmp.cmp(first, second, shallow=False)


def compare_lines(ours: Path, theirs: Path) -> Agreement:
    if same_bytes(ours, theirs):
        return SAME_BYTES
    with open(ours, "rb") as our_lines, open(theirs, "rb") as their_lines:
        pairs = zip_longest(our_lines, their_lines, fillvalue=END)
        return next(differing(got, want) for got, want in pairs if got != want)


def paragraphs(*command: str | Path) -> Generator[str, None, None]:
    """Yield what a command prints as it comes, split at the empty lines."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        rest = ""
        while block := process.stdout.read(1 << 22):
            *whole, rest = (rest + block).split("\n\n")
            yield from whole
    if process.returncode != 0:
        raise BenchError(f"{' '.join(map(str, command))} failed")
    yield rest


def canonical(text: str) -> Iterable[list[str]]:
    """Yield a list for each line, or for each sorted value site.

    The peer orders entries of equal count by how its threads happened to run.
    """
    lines = text.splitlines()
    for is_site, group in groupby(lines, lambda x: bool(VALUE_ENTRY.fullmatch(x))):
        yield from [sorted(group)] if is_site else ([line] for line in group)


def peer_only_lost_counts(ours: list[str], theirs: list[str], kind: str) -> bool:
    """Tell whether a full site differs only as trimming it too early explains.

    The peer trims after each input, and so undercounts values that return later.
    """
    if kind != "--instr" or not len(ours) == len(theirs) == FULL_SITE:
        return False
    counts = {name: int(n) for name, n in (entry.rsplit(":", 1) for entry in ours)}
    least = min(counts.values())
    return all(
        int(n) <= counts.get(name, least)
        for name, n in (entry.rsplit(":", 1) for entry in theirs)
    )


def compare_profiles(ours: Path, theirs: Path, kind: str) -> Agreement:
    """Compare the bytes, and only if those differ the text forms and the summaries."""
    if same_bytes(ours, theirs):
        return SAME_BYTES
    undercounted = 0
    as_text = [PROFDATA, "merge", kind, "--text", "-o", "-"]
    for view in (as_text, [PROFDATA, "show", kind, "--detailed-summary"]):
        with closing(paragraphs(*view, ours)) as our_records:
            with closing(paragraphs(*view, theirs)) as their_records:
                for pair in zip_longest(our_records, their_records, fillvalue=END):
                    if pair[0] == pair[1]:
                        continue
                    parts = zip_longest(*map(canonical, pair), fillvalue=[END])
                    for got, want in parts:
                        if got != want and not peer_only_lost_counts(got, want, kind):
                            return differing(got, want)
                        undercounted += got != want
    if undercounted:
        return Agreement(f"agree; the peer undercounts {undercounted} full sites")
    return Agreement("same text")
