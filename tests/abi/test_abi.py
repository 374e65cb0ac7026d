# REQUIRES: abidiff
# UNSUPPORTED: sanitizers
# RUN: %python %s
"""The shared library keeps the interface that programs were linked against.

After adding to the interface, renew the baseline:

    abidw --headers-dir include --drop-private-types --drop-undefined-syms \
        --no-corpus-path --no-comp-dir-path --no-show-locs --no-elf-needed \
        --no-architecture --type-id-style hash build/release/lib/libpgokit.so |
        sed "s|$PWD/||" >tests/abi/libpgokit.abi
"""

import re
import unittest

from tool_test import ToolTest
from trees import BUILD, ROOT

BASELINE = (ROOT / "tests/abi/libpgokit.abi").read_text()
LIBRARY = BUILD / "lib/libpgokit.so"
CHANGED, INCOMPATIBLE = 4, 8  # bits of abidiff's exit status
# No function's type mentions the flags, so abidiff does not see them.
FLAGS = {
    "READ_SKIP_BAD_INPUTS": 1,
    "READ_SALVAGE": 2,
    "READ_ALLOW_MIXED_KINDS": 4,
    "WRITE_TEXT": 1,
    "WRITE_SPARSE": 2,
    "WRITE_VTABLE_SYMBOLS": 4,
}


class Abi(ToolTest):
    def compare(self, baseline, status):
        words = "--no-architecture", self.save(baseline), LIBRARY
        return self.run_tool("abidiff", *words, status=status)

    def test_it_equals_the_baseline(self):
        self.compare(BASELINE, 0)

    def test_a_break_would_be_seen(self):
        for old, new, status in [
            ("pgokit_merger_free", "pgokit_merger_gone", CHANGED | INCOMPATIBLE),
            (
                "'PGOKIT_KIND_SAMPLE' value='2'",
                "'PGOKIT_KIND_SAMPLE' value='9'",
                CHANGED,
            ),
            ("layout-offset-in-bits='96'", "layout-offset-in-bits='112'", CHANGED),
        ]:
            self.assertIn(old, BASELINE)
            self.compare(BASELINE.replace(old, new), status)

    def test_the_flags_keep_their_values(self):
        lines = [f'_Static_assert(PGOKIT_{k} == {v}, "");' for k, v in FLAGS.items()]
        source = self.save("\n".join(["#include <pgokit/pgokit.h>", *lines]), "flags.c")
        self.run_tool("cc", "-fsyntax-only", f"-I{ROOT}/include", source)

    def test_only_the_header_is_exported(self):
        header = (ROOT / "include/pgokit/pgokit.h").read_text()
        declared = set(re.findall(r"(?m)^PGOKIT_API [^(]*?(pgokit_\w+)\(", header))
        for words in ["-D", LIBRARY], ["-g", LIBRARY.with_suffix(".a")]:
            symbols = self.run_tool("nm", "--defined-only", *words)
            self.assertEqual(set(re.findall(r" [^A\s] (\w+)", symbols)), declared)


unittest.main()
