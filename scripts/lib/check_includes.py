"""Check that each folder of src includes only from the rows above its own.

The rows are those of the layout table in CONTRIBUTING.md, so the table cannot go
out of date. Run this from the top of the tree, with the C files to check.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROW = re.compile(r"^\| `src/([^`]+)` \|", re.MULTILINE)
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
SOURCES = Path("src")


def problems(path: Path, rank: dict[Path, int]) -> Iterator[str]:
    folder = path.parent.relative_to(SOURCES)
    if folder not in rank:
        yield f"{path}: CONTRIBUTING.md has no row for src/{folder}"
        return
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if not (match := INCLUDE.match(line)):
            continue
        header = Path(match[1])
        if ".." in header.parts:
            yield f"{path}:{number}: name {header} by its path from src"
        elif rank.get(header.parent, 0) > rank[folder]:
            yield (
                f"{path}:{number}: src/{folder} may not include {header}, "
                "whose row in CONTRIBUTING.md comes later"
            )


def main(files: list[str]) -> int:
    rows = ROW.findall(Path("CONTRIBUTING.md").read_text())
    rank = {Path(row): index for index, row in enumerate(rows)}
    found = [
        f"CONTRIBUTING.md: there is no folder src/{folder}"
        for folder in rank
        if not (SOURCES / folder).is_dir()
    ]
    for path in map(Path, files):
        if path.is_relative_to(SOURCES):
            found += problems(path, rank)
    for problem in found:
        print(problem)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
