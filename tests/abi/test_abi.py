# REQUIRES: abidiff
# UNSUPPORTED: sanitizers
# RUN: %python %s
"""The shared library keeps the interface that programs were linked against.

libpgokit-0.1.abi is the first release, and never changes. After adding to the
interface, renew the other baseline:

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
    "PROFILE_FRONT_END": 1 << 0,
    "PROFILE_IR": 1 << 1,
    "PROFILE_SAMPLES": 1 << 2,
    "PROFILE_MEMPROF": 1 << 3,
    "PROFILE_CONTEXT_SENSITIVE": 1 << 8,
    "PROFILE_ENTRY_FIRST": 1 << 9,
    "PROFILE_LOOP_ENTRIES": 1 << 10,
    "PROFILE_BYTE_COVERAGE": 1 << 11,
    "PROFILE_ENTRY_ONLY": 1 << 12,
    "PROFILE_CALLING_CONTEXTS": 1 << 16,
    "PROFILE_PSEUDO_PROBES": 1 << 17,
    "PROFILE_PREINLINED": 1 << 18,
    "PROFILE_FS_DISCRIMINATORS": 1 << 19,
    "PROFILE_PARTIAL": 1 << 20,
    "PROFILE_UNIQUE_SUFFIXES": 1 << 21,
    "ATTRIBUTE_WAS_INLINED": 1,
    "ATTRIBUTE_SHOULD_INLINE": 2,
    "ATTRIBUTE_COPIED_INTO_BASE": 4,
}


class Abi(ToolTest):
    def compare(self, baseline, status, *options):
        words = "--no-architecture", *options, self.save(baseline), LIBRARY
        return self.run_tool("abidiff", *words, status=status)

    def test_it_equals_the_baseline(self):
        self.compare(BASELINE, 0)

    def test_it_only_adds_to_the_first_release(self):
        first = (ROOT / "tests/abi/libpgokit-0.1.abi").read_text()
        self.compare(first, 0, "--no-added-syms")
        symbols = self.run_tool("nm", "-D", "--defined-only", LIBRARY)
        self.assertEqual(
            set(re.findall(r"(\w+)@@PGOKIT_0\.1\n", symbols)),
            set(re.findall(r"<elf-symbol name='(\w+)'", first)),
        )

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
