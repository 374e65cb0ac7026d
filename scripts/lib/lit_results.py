"""Print lit's JSON report as "pass|fail|skip<TAB>test<TAB>reason" lines.

Each test file gets a line, and so does each case that was skipped inside a file.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# tests/support/run_cases.py prints these.
SKIPPED_CASE = re.compile(r"(?m)^CASES\tskipped\t(.*)\t(.*)$")
PASSED_CASES = re.compile(r"(?m)^CASES\tpassed\t(\d+)$")


def verdicts(name: str, code: str, output: str) -> Iterator[tuple[str, str, str]]:
    skips = SKIPPED_CASE.findall(output)
    passes = [int(count) for count in PASSED_CASES.findall(output)]
    for case, reason in skips:
        yield "skip", f"{name}: {case}", reason
    if code == "UNSUPPORTED" and re.search(r"does not support .*\bquick\b", output):
        yield "skip", name, "left out by --quick"
    elif code == "UNSUPPORTED":
        yield "skip", name, " ".join(output.split())
    elif code == "XFAIL":
        yield "skip", name, code
    elif code != "PASS":
        # A timeout and an unexpected pass, for instance, are failures too.
        yield "fail", name, code
    elif any(passes) or not passes:
        yield "pass", name, code
    elif not skips:
        yield "fail", name, "it ran no case"


def main(report: Path) -> None:
    for test in json.loads(report.read_text())["tests"]:
        name = test["name"].partition(" :: ")[2]
        for verdict in verdicts(name, test["code"], test["output"]):
            print(*verdict, sep="\t")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
