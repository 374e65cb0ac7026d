"""Print lit's JSON report as "pass|fail|skip<TAB>test<TAB>reason" lines."""

import json
import sys
from pathlib import Path

# Any other code, a timeout or an unexpected pass for instance, is a failure.
VERDICTS = {"PASS": "pass", "UNSUPPORTED": "skip", "XFAIL": "skip"}


def main(report: Path) -> None:
    for test in json.loads(report.read_text())["tests"]:
        code = test["code"]
        reason = test["output"].strip() if code == "UNSUPPORTED" else code
        name = test["name"].partition(" :: ")[2]
        print(VERDICTS.get(code, "fail"), name, " ".join(reason.split()), sep="\t")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
