"""Make raw profiles from GoogleTest's own tests, built for source coverage."""

from __future__ import annotations

import os
from pathlib import Path

from tools import CLANG, ToolError, in_parallel, run

SOURCES = Path(os.environ.get("GOOGLETEST", "/usr/src/googletest"))
LIBRARY = [
    "googletest/src/gtest-all.cc",
    "googlemock/src/gmock-all.cc",
    "googlemock/src/gmock_main.cc",
]
TESTS = [
    "googletest/test/gtest_unittest.cc",
    "googletest/test/gtest_pred_impl_unittest.cc",
    "googletest/test/googletest-printers-test.cc",
    "googlemock/test/gmock-actions_test.cc",
    "googlemock/test/gmock-cardinalities_test.cc",
    "googlemock/test/gmock-function-mocker_test.cc",
    "googlemock/test/gmock-internal-utils_test.cc",
    "googlemock/test/gmock-matchers-arithmetic_test.cc",
    "googlemock/test/gmock-matchers-comparisons_test.cc",
    "googlemock/test/gmock-matchers-containers_test.cc",
    "googlemock/test/gmock-matchers-misc_test.cc",
    "googlemock/test/gmock-more-actions_test.cc",
]
COMPILER = [CLANG, "--driver-mode=g++", "-fprofile-instr-generate"]


def build(programs: Path, scratch: Path) -> None:
    """Link a program in `programs` for each of TESTS."""
    if not (SOURCES / LIBRARY[0]).is_file():
        raise ToolError(f"no GoogleTest in {SOURCES}: install it, or set GOOGLETEST")
    flags = ["-std=c++17", "-O0", "-w", "-fcoverage-mapping"]
    for part in ("googletest", "googlemock"):
        flags += [f"-I{SOURCES / part}", f"-I{SOURCES / part / 'include'}"]

    def compile_source(source: str) -> Path:
        output = scratch / f"{Path(source).stem}.o"
        run([*COMPILER, *flags, "-c", SOURCES / source, "-o", output])
        return output

    library = in_parallel(compile_source, LIBRARY)
    for test in in_parallel(compile_source, TESTS):
        run([*COMPILER, "-Wl,--build-id", test, *library, "-o", programs / test.stem])


def record_suites(program: Path, out: Path, scratch: Path) -> None:
    """Run each suite in a process of its own, as a parallel test runner does."""
    unused = {"LLVM_PROFILE_FILE": "unused.profraw"}
    listing = run([program, "--gtest_list_tests"], cwd=scratch, env=unused)
    firsts = (line.partition(" ")[0] for line in listing.splitlines())
    suites = [word for word in firsts if word.endswith(".")]
    for index, suite in enumerate(suites):
        # The children of death tests would write to the same file as their parent.
        if "DeathTest" not in suite and not suite.startswith("DISABLED_"):
            env = {"LLVM_PROFILE_FILE": f"{program.name}-{index:03}.profraw"}
            run([program, f"--gtest_filter={suite}*"], cwd=out, env=env)
