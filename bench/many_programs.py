"""Make test programs that share a library and each have code of their own."""

from __future__ import annotations

from pathlib import Path

from tools import CLANG, in_parallel, run

SHARED_FUNCTIONS, OWN_FUNCTIONS = 2000, 1000
COMPILER = [CLANG, "-fprofile-instr-generate", "-fcoverage-mapping"]
HEADER = "#define CHECK(x) do { if (!(x)) return -1; } while (0)\n"
FUNCTION = """\
int {name}(int x)
{{
    CHECK(x >= 0);
    for (int i = 0; i < x; i++)
        if (i % {divisor} == 1 && x > 2)
            x--;
    return x;
}}
"""


def write_unit(path: Path, count: int, entry: str, first_call: str) -> None:
    names = [f"{path.stem}_function_{index}" for index in range(count)]
    with open(path, "w") as file:
        file.write('#include "check.h"\nint run_library(void);\n')
        for index, name in enumerate(names):
            file.write(FUNCTION.format(name=name, divisor=2 + index % 7))
        calls = "".join(f"    {name}(5);\n" for name in names[::2])
        file.write(f"int {entry}(void)\n{{\n{first_call}{calls}    return 0;\n}}\n")


def build_and_run(count: int, out: Path, scratch: Path) -> None:
    """Fill `out` with the programs and a raw profile of each."""
    (scratch / "check.h").write_text(HEADER)
    write_unit(scratch / "library.c", SHARED_FUNCTIONS, "run_library", "")
    run([*COMPILER, "-c", "library.c"], cwd=scratch)

    def make(index: int) -> None:
        name = f"test_{index:04}"
        write_unit(scratch / f"{name}.c", OWN_FUNCTIONS, "main", "    run_library();\n")
        run([*COMPILER, f"{name}.c", "library.o", "-o", out / name], cwd=scratch)
        run([out / name], cwd=out, env={"LLVM_PROFILE_FILE": f"{name}.profraw"})

    in_parallel(make, range(count))
