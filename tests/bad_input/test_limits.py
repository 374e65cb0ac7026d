# RUN: %if sanitizers %{ env SANITIZED=1 %} %python %s
"""A small file cannot take much memory or time. See docs/limits.md."""

import re
import struct
import unittest
import zlib

from counters import CALLS, single
from limited import MIB, LimitedTest, limits
from raw_writer import IR, RawWriter, leb
from tool_test import INPUTS

RUN = single(5, 6, sites={CALLS: [{"f": 4}]})
SAMPLES = "main:9:1\n 1: 4 f:4\n 2: g:5\n  1: 5\n  !Attributes: 2\n !Attributes: 1\n"
BYTE_COVERAGE = 1 << 60
BOMB = "the limit is 4 MiB, or 200 times their size"


def deflated(piece, count=1):
    """Return the piece, repeated, as profiles store compressed data."""
    packer = zlib.compressobj(6, strategy=zlib.Z_RLE)
    packed = b"".join(packer.compress(piece) for _ in range(count)) + packer.flush()
    return leb(len(piece) * count) + leb(len(packed)) + packed


def raw_with_names(names):
    writer = RawWriter()
    plain = writer.names(RUN)
    writer.names = lambda profile: plain + names
    return writer.dump(RUN)


class HugeCounts(LimitedTest):
    def assert_all_handled(self, variants):
        for number, data in enumerate(variants):
            self.save(data, f"claims/{number}")
        options = "-j1", "--failure-mode=warn", "--allow-mixed-kinds", "--salvage"
        self.assertEqual(self.try_merge(*options, "claims", **limits()), 0, self.stderr)
        self.assertNotIn("out of memory", self.stderr)
        self.assertRegex(self.stderr, r"skipped \d\d+ of")

    def test_in_every_word(self):
        raw = self.save(RawWriter().dump(RUN))
        heap = INPUTS / "memprof" / "small.yaml"
        sources = [raw, self.merge(raw), INPUTS / "memprof/llvm19-memprof-v1.profdata"]
        sources += [self.merge(f"--memprof-version={n}", heap) for n in (2, 4)]
        self.assert_all_handled(
            data[:at] + b"\xf0\xff\xff\x1f" + data[at + 4 :]
            for data in (source.read_bytes() for source in sources)
            for at in range(8, min(len(data), 1600), 4)
        )

    def test_in_every_number_of_a_sample_profile(self):
        text = self.save(SAMPLES)
        formats = "--binary", "--extbinary", "--compress-all-sections"
        huge = leb(1 << 29)
        self.assert_all_handled(
            data[:at] + huge + data[at + len(huge) :]
            for data in [self.merge(option, text).read_bytes() for option in formats]
            for at in range(10, len(data))
        )

    def test_in_text(self):
        for start, what in [
            ("f\n1\n", "counters"),
            ("f\n1\n1\n1\n1\n0\n", "sites"),
            ("f\n1\n1\n1\n1\n0\n1\n", "values"),
            (":temporal_prof_traces\n", "traces"),
        ]:
            file = self.save(f":ir\n{start}4000000000\n1\n")
            self.refused_at_once(f"{what} is 4000000000, but only 2 bytes", file)

    def test_records_that_all_claim_the_same_counters(self):
        for flags, size in (IR, 8), (IR | BYTE_COVERAGE, 1):
            writer, count = RawWriter(flags=flags), 1 << 16
            parts = writer.sections(single(*[0] * (count * size // 8)))
            record, header = parts["records"], bytearray(parts["header"])
            struct.pack_into("<Q8xQ", header, 24, 1000, count)
            struct.pack_into("<Q", header, 32, 0)
            (place,) = struct.unpack_from("<q", record, 16)
            parts["header"] = header
            parts["records"] = b"".join(
                record[:8]
                + struct.pack("<Qq", i, place - i * len(record))
                + record[24:48]
                + struct.pack("<I", count)
                + record[52:]
                for i in range(1000)
            )
            file = self.save(b"".join(parts.values()))
            self.refused_at_once("the records claim 524288000 bytes", file)


class Bombs(LimitedTest):
    @classmethod
    def setUpClass(cls):
        cls.bomb = deflated(b"a" * MIB, 130)

    def test_names(self):
        self.refused_at_once(BOMB, self.save(raw_with_names(self.bomb)))

    def test_names_in_many_small_pieces(self):
        pieces = deflated(b"a" * MIB) * 1000
        self.refused_at_once(BOMB, self.save(raw_with_names(pieces)))

    def test_a_size_that_no_stream_could_have(self):
        lie = leb(1 << 31) + leb(9) + zlib.compress(b"f")
        self.refused_at_once(BOMB, self.save(raw_with_names(lie)))

    def test_each_section_of_a_sample_profile(self):
        data = self.merge("--compress-all-sections", self.save(SAMPLES)).read_bytes()
        table = len(leb(0x5350524F46343204)) + 1
        for section in range(data[table]):
            changed = bytearray(data + self.bomb)
            place = table + 8 + 32 * section + 16
            struct.pack_into("<QQ", changed, place, len(data), len(self.bomb))
            self.refused_at_once(BOMB, self.save(changed))

    def test_what_compresses_too_well_is_written_so_that_it_reads_back(self):
        text = f"{'a' * 5 * MIB}:1:0\n 1: 1\n"
        packed = self.merge("--compress-all-sections", self.save(text))
        self.assertTrue(self.text(packed) == text)

    def test_response_files(self):
        self.save("x " * 50000, "words")
        self.save("@words " * 9000, "many")
        self.refused_at_once("words: response files repeat more than 4 MiB", "@many")
        for level in range(30):
            self.save(f"@{level + 1} @{level + 1}", str(level))
        self.refused_at_once("32 levels and 10000 files", "@0")

    def test_yaml_aliases(self):
        text = "HeapProfileRecords:\n  - &a { GUID: f }\n  - *a\n"
        self.refused_at_once(":3: YAML aliases are not supported", self.save(text))


class Nesting(LimitedTest):
    def test_yaml(self):
        for opening in "[", "- ", "{ GUID: ", "? ":
            text = "---\nHeapProfileRecords:\n " + opening * 300000
            self.refused_at_once("error: deep:3: ", self.save(text, "deep").name)

    def test_inlining(self):
        leaf = self.merge("--binary", self.save("f:1:0\n")).read_bytes()
        # Each level also claims far more inlined calls than it has.
        level = leb(100000) + bytes([1, 0, 0, 1, 0])
        file = self.save(leaf[:-1] + level * 100000)
        self.refused_at_once("more than 1024 levels deep", file)

    def test_a_context(self):
        file = self.save("[" + "f:1 @ " * 100000 + "g]:1:1\n 1: 1\n")
        self.assertEqual(self.try_merge(file, **limits()), 0, self.stderr)

    def test_response_files(self):
        self.refused_at_once("32 levels", f"@{self.save('@loop', 'loop')}")


class Repetition(LimitedTest):
    """Each of these would run out of time if its cost grew with the square."""

    NUMBERS = range(150000, 0, -1)

    def merged(self, text):
        self.assertEqual(
            self.try_merge("--text", self.save(text), **limits(512 * MIB)), 0
        )
        return self.output.read_text()

    def test_one_line_with_ever_new_targets(self):
        text = self.merged("f:1:0\n" + "".join(f" 1: 2 g{n}:1\n" for n in self.NUMBERS))
        self.assertTrue(text.startswith("f:1:0\n 1: 300000 g1:1 g10:1 "))
        self.assertEqual(text.count(" g"), len(self.NUMBERS))

    def test_one_inlined_call_with_ever_new_lines(self):
        calls = "".join(f" 1: g:2\n  1.{n}: 1\n" for n in self.NUMBERS)
        lines = "".join(f"  1.{n}: 1\n" for n in reversed(self.NUMBERS))
        self.assertTrue(
            self.merged("f:1:0\n" + calls) == "f:1:0\n 1: g:300000\n" + lines
        )

    def test_one_function_with_ever_new_checksums(self):
        versions = [f"f:{n}:0\n !CFGChecksum: {n}\n" for n in self.NUMBERS]
        found = self.merged("".join(versions + versions[9:10]))
        self.assertEqual(found, "f:299982:0\n !CFGChecksum: 149991\n")
        self.assertEqual(
            len(re.findall("hash mismatch", self.stderr)), len(versions) - 1
        )


if __name__ == "__main__":
    unittest.main()
