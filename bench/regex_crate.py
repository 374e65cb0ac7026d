"""Make raw profiles from the tests of Rust's regex crate, built for source coverage."""

from __future__ import annotations

import json
import os
import shutil
from pathlib import Path

from tools import ToolError, run

CRATES = Path(os.environ.get("CRATES", "/usr/share/cargo/registry"))
PACKAGES = "librust-regex-dev and librust-quickcheck+default-dev"


def build(programs: Path, scratch: Path) -> None:
    """Put each test program in `programs`, built as cargo-llvm-cov builds it."""
    if not (versions := sorted(CRATES.glob("regex-1.*"))):
        raise ToolError(f"no regex in {CRATES}: install {PACKAGES}, or set CRATES")
    tree = shutil.copytree(versions[-1], scratch / "regex")
    command = [
        *("cargo", "test", "--no-run", "--tests", "--offline", "--message-format=json"),
        "--config=source.crates-io.replace-with='local'",
        f"--config=source.local.directory={json.dumps(str(CRATES))}",
    ]
    settings = {
        "RUSTFLAGS": "-Cinstrument-coverage --cap-lints=allow",
        "LLVM_PROFILE_FILE": str(scratch / "build-%p.profraw"),
    }
    for line in run(command, cwd=tree, env={**os.environ, **settings}).splitlines():
        message = json.loads(line)
        if message.get("executable") and message["profile"]["test"]:
            shutil.copy(message["executable"], programs / message["target"]["name"])


def record_modules(program: Path, out: Path, scratch: Path) -> None:
    """Run each module's tests in a process of its own, as for GoogleTest's suites."""
    unused = {"LLVM_PROFILE_FILE": "unused.profraw"}
    modules: dict[str, list[str]] = {}
    for line in run([program, "--list"], cwd=scratch, env=unused).splitlines():
        if line.endswith(": test"):
            name = line.removesuffix(": test")
            modules.setdefault(name.rpartition("::")[0], []).append(name)
    for index, tests in enumerate(modules.values()):
        env = {"LLVM_PROFILE_FILE": f"{program.name}-{index:03}.profraw"}
        # The counters are not atomic, so threads would lose counts.
        run([program, "--test-threads=1", "--exact", *tests], cwd=out, env=env)
