# RUN: %python %s
"""The version of the output when the inputs come from several releases."""

import itertools
import unittest

from counters import from_text, single, to_text
from raw_writer import RawWriter
from tool_test import INPUTS, ToolTest

FIXTURES = INPUTS / "instr"
# Front-end hashes: of a short function, and digests from before and after LLVM 22.
PLAIN, LONG, SHORT = 24, 0xFEDC_BA98_7654_3200, 0x0EDC_BA98_7654_3200
RAW_VERSIONS = {14: 8, 18: 9, 19: 10, 22: 10, 23: 11}


def program(prefix, function_hash, functions=1, **rest):
    return {
        key: record
        for n in range(functions)
        for key, record in single(
            1, name=f"{prefix}{n}", function_hash=function_hash + 64 * n, **rest
        ).items()
    }


class Mixing(ToolTest):
    def raw(self, release, *shape, **rest):
        dump = RawWriter(RAW_VERSIONS[release], flags=0).dump(
            program(f"f{self.files}_", *shape, **rest)
        )
        self.files += 1
        return self.save(dump, f"{self.files}-clang{release}")

    def check(self, inputs, version, warning, *options):
        """The result must not depend on the order. Binary IDs are no counts."""
        outputs = set()
        for order in itertools.permutations(inputs):
            output = self.merge(*options, *order, cwd=FIXTURES)
            outputs.add(output.read_bytes())
            said = [line for line in self.stderr.splitlines() if "IDs" not in line]
            self.assertRegex("\n".join(said), warning or r"\A\Z")
        self.assertEqual([data[8] for data in outputs], [version])
        return output

    def test_an_indexed_file_is_not_said_to_come_from_a_release(self):
        old = self.merge("--for-llvm=14", FIXTURES / "clang22-ir.profraw")
        self.merge(old, FIXTURES / "clang22-temporal.profraw")
        self.assertIn(f"{old} is in the format of LLVM 12 to 14", self.stderr)

    def test_no_counts_are_lost(self):
        for new, version, what, reader in [
            ("clang22-vtable.profraw", 12, "vtable profiles", 19),
            ("clang22-temporal.profraw", 10, "temporal traces", 17),
            ("clang22-loop-entries.profraw", 12, "counters at loop entries", 19),
            ("clang22-vtable.profraw.txt", 12, "vtable profiles", 19),
        ]:
            with self.subTest(new):
                inputs = [self.save(RawWriter(8).dump(single(1)), "old"), new]
                warning = f"keep {what}; .* LLVM {reader} .*old comes from LLVM 14 to"
                output = self.check(inputs, version, warning)
                self.assertEqual(self.text(output), self.text(*inputs, cwd=FIXTURES))

    def test_bitmaps_get_the_version_of_their_layout(self):
        old = self.raw(14, PLAIN)
        for release, version in (18, 11), (19, 12), (23, 12):
            new = self.raw(release, PLAIN, bitmap=[5])
            output = self.check([old, new], version, "to keep MC/DC bitmaps")
            found = from_text(self.text(output)).values()
            self.assertEqual(sorted(record.bitmap for record in found), [[], [5]])

    def test_the_newest_front_end_hashes_stay_valid(self):
        raised = "hashes of .*clang2[23]; no release before LLVM 22 .*from LLVM "
        for old, new, version, warning in [
            ((14, LONG), (22, PLAIN), 7, None),
            ((14, LONG), (23, PLAIN), 7, None),
            ((14, LONG), (19, LONG), 7, None),
            ((14, LONG), (22, SHORT), 13, raised + "14 to 17"),
            ((18, LONG), (23, SHORT), 13, raised + "18;"),
            ((19, LONG), (23, SHORT), 13, raised + "19 to 21"),
            ((19, LONG), (22, SHORT, 5), 13, raised + "19 to 21"),
            ((19, LONG), (22, SHORT, 4), 12, "clang22 may come from clang 22.*hashes"),
        ]:
            with self.subTest(old=old, new=new):
                self.check([self.raw(*old), self.raw(*new)], version, warning)
        self.check(["clang9-fe.profraw", self.raw(14, PLAIN)], 7, "before LLVM 12")

    def test_a_later_stage_keeps_the_raised_version(self):
        stage = self.merge(self.raw(14, LONG), self.raw(22, SHORT))
        self.check([stage, self.raw(14, LONG)], 13, "front-end hashes")

    def test_chance_does_not_raise_the_version_of_one_release(self):
        programs = [self.raw(19, LONG + 4096 * n) for n in range(16)]
        self.assertEqual(self.merge(*programs, self.raw(19, SHORT)).read_bytes()[8], 12)
        self.assertEqual(self.stderr, "")
        guessed = self.merge(self.raw(19, SHORT))
        self.assertEqual(guessed.read_bytes()[8], 13)
        self.check([guessed, self.raw(19, LONG)], 12, "may come from clang 22")
        text = self.save(to_text(program("f", SHORT), ":fe"))
        self.check([self.raw(14, PLAIN), text], 7, "may come from clang 22")

    def test_rust_hashes_need_no_version(self):
        text = self.save(to_text(program("_Rf", LONG) | program("_Rg", SHORT, 9), ""))
        indexed = bytearray(self.merge("--for-llvm=19", text).read_bytes())
        indexed[8] = 13  # As llvm-profdata 22 labels it.
        self.check([self.save(indexed), self.raw(22, LONG)], 12, None)

    def test_a_chosen_release_gets_its_own_hashes(self):
        for old, new in ((14, LONG), (22, SHORT)), ((19, LONG), (22, SHORT)):
            inputs = [self.raw(*old), self.raw(*new)]
            self.check(inputs, 13, "functions of the older ones", "--for-llvm=22")
        self.check(inputs, 12, None, "--for-llvm=19")
        inputs = [self.raw(14, LONG), self.raw(22, SHORT)]
        self.check(inputs, 7, "made for indexed version 13", "--for-llvm=14")

    def test_bitmaps_under_the_version_of_another_layout(self):
        old, new = (self.raw(release, PLAIN, bitmap=[5]) for release in (18, 19))
        misread = "misread the MC/DC bitmaps of .*clang"
        for inputs in [new], [self.merge(new).rename(self.folder / "clang19")]:
            self.check(inputs, 11, f"{misread}19", "--for-llvm=18")
            self.check(inputs, 11, f"{misread}19", "--write-prev-version")
            self.check(inputs, 13, None, "--for-llvm=22")
        self.check([old], 11, None, "--for-llvm=18")
        self.check([old], 11, f"also reads.*{misread}18", "--for-llvm=19")
        self.check([old, new], 12, f"(?s)hold both.*{misread}18")
        self.text(old, new)
        self.assertIn("no profile can hold both", self.stderr)

    def test_old_bitmaps_and_new_hashes_cannot_both_be_served(self):
        inputs = [self.raw(18, PLAIN, bitmap=[5]), self.raw(22, SHORT)]
        self.check(inputs, 11, "clang18 need indexed version 11.*hashes of .*clang22")
        self.check(inputs, 13, "will misread the MC/DC", "--for-llvm=22")

    def test_text_does_not_tell_the_layout_of_its_bitmaps(self):
        text = self.save(to_text(program("f", PLAIN, bitmap=[5]), ":fe"))
        self.check([text], 11, "does not say which release made its MC/DC")
        self.check([text], 12, None, "--for-llvm=19")

    def test_records_of_the_other_layout_in_one_dump(self):
        for version, pointer in itertools.product((9, 10), (4, 8)):
            run = program("f", PLAIN, bitmap=[5])
            parts, foreign = (
                RawWriter(v, pointer=pointer, flags=0).sections(run)
                for v in (version, 19 - version)
            )
            dump = b"".join((parts | {"records": foreign["records"]}).values())
            self.refused("bitmap of f0 is misplaced", self.save(dump))
            self.assertIn("different LLVM releases", self.stderr)


unittest.main()
