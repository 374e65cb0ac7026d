# RUN: %python %s
"""`show --function` looks into an extbinary file, but reads all of standard input."""

import random
import re
import struct
import unittest
import zlib

import extbinary as ext
from extbinary import Section, assemble, numbers
from profiles import SampleTest, generate
from raw_writer import name_hash

VARIANTS = [
    [],
    ["--use-md5", "--split-layout"],
    ["--compress-all-sections", "--split-layout"],
    ["--use-md5", "--for-llvm=11"],
    ["--for-llvm=13"],
]


def three_functions(flags=0, offsets=(0, 0, 1, 9, 2, 18), target=0):
    """Each function is nine bytes long, but h has a call, which makes it eleven."""
    bodies = [numbers(1, name, 5, 1, 1, 0, 5, 0, 0) for name in (0, 1)]
    bodies.append(numbers(1, 2, 5, 1, 1, 0, 5, 1, target, 5, 0))
    return [
        Section(ext.SUMMARY, flags, numbers(15, 5, 1, 3, 3, 1, 999999, 5, 3)),
        Section(ext.NAMES, flags, numbers(3) + b"f\0g\0h\0"),
        Section(ext.OFFSETS, flags, numbers(len(offsets) // 2, *offsets)),
        Section(ext.FUNCTIONS, flags, b"".join(bodies)),
    ]


class Show(SampleTest):
    def same(self, path, name):
        options = f"--function={name}", "--detailed-summary"
        with open(path, "rb") as file:
            whole = self.run_tool("pgokit", "show", *options, "-", stdin=file)
        self.assertEqual(self.show(*options, path), whole)
        return whole

    def test_random_profiles(self):
        rng = random.Random(1)
        for flavour in "vtables", "probes", "contexts probes":
            # Small counts keep the total from saturating, which rules look-ups out.
            text = re.sub(r"(?<=[: ]\d{4})\d+", "", generate(rng, flavour))
            heading = r"(?m)^(?:\[(?:.* @ )?)?([^\s\]]+?)\]?:\d+:\d+$"
            names = set(re.findall(heading, text))
            source = self.save(text)
            for options in VARIANTS:
                if "--for-llvm=11" in options and flavour != "vtables":
                    continue
                path = self.merge(source, *options)
                for name in sorted(names):
                    with self.subTest(flavour=flavour, options=options, name=name):
                        self.assertIn("Function: ", self.same(path, name))

    def test_sections_larger_than_a_window(self):
        def name(i):
            return f"f{i}_" + "x" * (150000 if i == 7 else 40)

        text = "".join(
            f"{name(i)}:{i}:1\n 1: {i} {name(i * 7 % 9000)}:3\n !CFGChecksum: {i + 1}\n"
            for i in range(9000)
        )
        source = self.save(text)
        for options in [], ["--compress-all-sections"]:
            path = self.merge(source, *options)
            for i in 1, 8999:
                self.assertIn(name(i * 7 % 9000), self.same(path, name(i)))

    def test_by_hash(self):
        path = self.save(assemble(three_functions()))
        self.assertIn("Function: g: ", self.same(path, name_hash("g")))

    def test_other_functions_are_not_read(self):
        for flags in 0, ext.COMPRESSED:
            path = self.save(assemble(three_functions(flags, target=9)))
            self.assertIn("Function: g: ", self.show("--function=g", path))
            self.fails("name 9 is not in the table of 3", "show", "--function=h", path)
            self.assertRegex(self.stderr, f"{path}: functions.* at offset")

    def test_wrong_offsets(self):
        for offsets, message in [
            ((0, 0, 1, 99, 2, 18), "an offset of 99 is outside the section"),
            ((0, 0, 1, 0, 2, 18), "has function 1 here, but this is function 0"),
            ((0, 0, 7, 9, 2, 18), "name 7 is not in the table of 3"),
            ((1, 9, 1, 9, 2, 18), "within another function"),
        ]:
            path = self.save(assemble(three_functions(offsets=offsets)))
            self.fails(message, "show", "--function=g", path)
            self.assertRegex(self.stderr, f"{path}: .* at offset")

    def test_a_function_without_an_offset_is_found(self):
        path = self.save(assemble(three_functions(offsets=(0, 0, 2, 18))))
        self.assertIn("Function: g: ", self.same(path, "g"))

    def test_damage_at_the_end(self):
        data = assemble(three_functions(ext.COMPRESSED))
        for damaged, message in [
            (data[:-1], "truncated"),
            (data[:-1] + bytes([data[-1] ^ 1]), "damaged compressed data"),
        ]:
            self.fails(message, "show", "--function=f", self.save(damaged))

    def test_a_checksum_in_a_later_piece_than_the_data(self):
        """Compressed bytes are read 64 KiB at a time. Level 0 adds 11 of them."""
        *others, functions = three_functions()
        for size in range(65536 - 11, 65536 - 5):
            names = numbers(3) + b"f\0g\0".ljust(size - 2, b"h") + b"\0"
            packed = b"x\1\1" + struct.pack("<2H", size, size ^ 0xFFFF) + names
            for flip in 0, 1:
                whole = packed + struct.pack(">I", zlib.adler32(names) ^ flip)
                others[1] = Section(ext.NAMES, ext.COMPRESSED, names)
                path = self.save(assemble([*others, functions], pack=lambda _: whole))
                if flip:
                    self.fails("fail their check", "show", "--function=g", path)
                else:
                    self.assertIn("Function: g: ", self.same(path, "g"))


unittest.main()
