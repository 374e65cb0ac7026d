"""Make a program that allocates from very many calling contexts, for MemProf."""

from __future__ import annotations

import random
from pathlib import Path

from cpp_names import mangled_names
from tools import CLANG, run

LAYERS, WIDTH = 24, 200
WALKS = 100_000

PRELUDE = """\
#include <stdlib.h>
#include <string.h>

static unsigned long long state;
char *volatile block;

static unsigned next(void) {
  state = state * 6364136223846793005ULL + 1442695040888963407ULL;
  return state >> 32;
}

static inline __attribute__((always_inline)) void allocate(unsigned size) {
  block = memset(malloc(size), 1, size);
  free(block);
}
"""


def source(rng: random.Random) -> str:
    """Write layers of functions. Each allocates, or calls into the layer below."""
    names = mangled_names(rng, LAYERS * WIDTH)
    lines = [PRELUDE]
    for index, name in enumerate(names):
        below = names[: index - index % WIDTH][-WIDTH:]
        lines.append(f"void {name}(void) {{\n  unsigned choice = next() % 100;")
        # Most calls go the same way, so that stacks share their outer frames.
        for callee, limit in zip(rng.sample(below, min(3, len(below))), (70, 88, 97)):
            lines.append(f"  if (choice < {limit})\n    return {callee}();")
        lines.append(f"  allocate({rng.randint(1, 64)} + choice);\n}}")
    lines.append(f"int main(void) {{\n  for (int i = 0; i < {WALKS}; i++) {{")
    lines += (f"    if (i % 4 == {n})\n      {names[-1 - n]}();" for n in range(4))
    return "\n".join([*lines, "  }\n}\n"])


def build(program: Path, scratch: Path) -> None:
    (scratch / "heap.c").write_text(source(random.Random("heap")))
    flags = "-O0 -g -fmemory-profile -fdebug-info-for-profiling -no-pie".split()
    flags += ["-Wl,--build-id,-z,noseparate-code"]
    run([CLANG, *flags, "heap.c", "-o", program], cwd=scratch)


def record(program: Path, output: Path, scratch: Path) -> None:
    run([program], cwd=scratch, env={"MEMPROF_OPTIONS": "log_path=recorded"})
    next(scratch.glob("recorded.*")).rename(output)
