# RUN: %python %s
"""Versions and section flags of extbinary files, and the tables of MD5 hashes."""

import struct
import unittest

import extbinary as ext
from extbinary import Section, assemble, numbers
from profiles import SampleTest
from raw_writer import name_hash

TEXT = """\
{main}:9000:1
 2: 400
 3.1: 600 {draw}:450 {fill}:150
 7: {helper}:8000
  1: 8000
{draw}:450:450
 1: 450
{idle}:3:2
 4: 3
"""
NAMES = ["draw", "fill", "helper", "idle", "main"]
SPELLED = TEXT.format(**{name: name for name in NAMES})
HASHED = TEXT.format(**{name: name_hash(name) for name in NAMES})
SUMMARY = Section(ext.SUMMARY, 0, numbers(9453, 8000, 450, 5, 3, 1, 999999, 3, 5))


def records(table):
    """Encode the functions of TEXT, with indexes into a table of names."""
    at = table.index
    main = numbers(1, at("main"), 9000)
    main += numbers(2, 2, 0, 400, 0, 3, 1, 600, 2, at("draw"), 450, at("fill"), 150)
    main += numbers(1, 7, 0, at("helper"), 8000, 1, 1, 0, 8000, 0, 0)
    return {
        "main": main,
        "draw": numbers(450, at("draw"), 450, 1, 1, 0, 450, 0, 0),
        "idle": numbers(2, at("idle"), 3, 1, 4, 0, 3, 0, 0),
    }


def lay_out(table, names):
    """Return a section's worth of functions, and where each one starts."""
    data, starts = b"", {}
    for name, record in records(table).items():
        if name in names:
            starts[name] = len(data)
            data += record
    return data, starts


def plain():
    data, starts = lay_out(NAMES, NAMES)
    pairs = (numbers(NAMES.index(name), start) for name, start in starts.items())
    return [
        SUMMARY,
        Section(ext.NAMES, 0, numbers(5) + "\0".join(NAMES).encode() + b"\0"),
        Section(ext.CONTEXTS, 0, numbers(0)),
        Section(ext.OFFSETS, 0, numbers(3) + b"".join(pairs)),
        Section(ext.FUNCTIONS, 0, data),
    ]


def indexed(split=False, checksums=False):
    tops = (["main"], ["draw", "idle"]) if split else (["main", "draw", "idle"], [])
    nested, flat, others = map(ext.search_tree, [*tops, ["fill", "helper"]])
    table = nested + flat + others
    names = numbers(len(nested), len(flat), len(others)) + ext.hashes(table)
    flags = ext.NAMES_MD5 | ext.NAMES_FIXED | ext.NAMES_INDEXED
    sections = [SUMMARY, Section(ext.NAMES, flags, names)]
    if not split:
        sections.append(Section(ext.CONTEXTS, 0, numbers(0)))
    for run, flags in [(nested, 0), (flat, ext.FLAT)][: 1 + split]:
        data, starts = lay_out(table, run)
        offsets = b"".join(struct.pack("<I", starts[name]) for name in run)
        sections.append(Section(ext.OFFSETS, flags | ext.OFFSETS_INDEXED, offsets))
        sections.append(Section(ext.FUNCTIONS, flags, data))
    if checksums:
        at = table.index
        data = numbers(at("main"), 11, 1, 7, 0, at("helper"), 12, 0)
        data += numbers(at("draw"), 13, 0, at("idle"), 14, 0)
        sections.append(Section(ext.METADATA, ext.METADATA_CHECKSUMS, data))
    return sections


def changed(sections, kind, **fields):
    return [s._replace(**fields) if s.type == kind else s for s in sections]


def compressed(sections):
    return [s._replace(flags=s.flags | ext.COMPRESSED) for s in sections]


class LayoutTest(SampleTest):
    def file(self, sections, version=103):
        return self.save(assemble(sections, version))


class Lookups(LayoutTest):
    def test_indexed_offsets(self):
        for split in False, True:
            path = self.file(indexed(split, checksums=True))
            names = "main", "draw", "idle"
            shown = [self.show(f"--function={name}", path) for name in names]
            self.assertEqual("".join(shown), self.show(path))


class Versions(LayoutTest):
    def test_104_is_read_and_103_written(self):
        newer = self.file(plain(), 104)
        self.assertEqual(self.text(newer), SPELLED)
        self.assertEqual(self.stderr, "")
        self.assertEqual(self.merge(newer).read_bytes()[:10], numbers(ext.MAGIC, 103))

    def test_info_names_the_readers(self):
        for sections, version, readers in [
            (plain(), 103, "Use with: clang"),
            (plain(), 104, "Use with: LLVM 23 or later, or an earlier one after"),
            (indexed(), 103, "Format:   that of an LLVM after 23"),
        ]:
            file = self.file(sections, version)
            self.assertIn(readers, self.run_tool("pgokit", "info", file))

    def test_others_are_refused(self):
        known = "; pgokit reads version 103, and extbinary version 104"
        for version in (102, 105, 2**32 + 103):
            self.refused(
                f"unsupported extbinary sample profile version {version}{known}",
                self.file(plain(), version),
            )
        binary = bytearray(self.merge("--binary", self.save(SPELLED)).read_bytes())
        binary[9] = 104
        self.refused("unsupported binary sample profile version 104", self.save(binary))

    def test_every_unknown_flag_is_refused(self):
        sections = plain() + [
            Section(ext.SYMBOLS, 0, b"main\0"),
            Section(ext.METADATA, 0, numbers(0, 0)),
        ]
        self.assertEqual(self.text(self.file(sections)), SPELLED)
        for kind, name, known in [
            (ext.SUMMARY, "summary", {32, 33, 34, 36, 37}),
            (ext.NAMES, "name table", {32, 33, 34, 35}),
            (ext.SYMBOLS, "symbol list", {32}),
            (ext.OFFSETS, "function offsets", {32, 33}),
            (ext.METADATA, "function metadata", {32, 33}),
            (ext.CONTEXTS, "context table", set()),
            (ext.FUNCTIONS, "functions", set()),
        ]:
            for bit in set(range(2, 64)) - known:
                self.refused(
                    f"{name}: unknown section flags {1 << bit:#x}, which",
                    self.file(changed(sections, kind, flags=1 << bit | ext.FLAT)),
                )


class IndexedTables(LayoutTest):
    def test_functions(self):
        for sections in (indexed(), indexed(split=True)):
            for path in (
                self.file(sections),
                self.file(sections, 104),
                self.file(compressed(sections)),
            ):
                self.assertEqual(self.text(path), HASHED)
                self.assertEqual(self.stderr, "")
                self.assertEqual(self.text(self.merge(path)), HASHED)

    def test_hashes_find_their_names(self):
        text = self.save(SPELLED)
        self.assertEqual(self.text(self.file(indexed()), text), self.text(text, text))

    def test_checksums(self):
        expected = (
            HASHED.replace(
                "  1: 8000\n", "  1: 8000\n  !CFGChecksum: 12\n !CFGChecksum: 11\n"
            )
            .replace(" 1: 450\n", " 1: 450\n !CFGChecksum: 13\n")
            .replace(" 4: 3\n", " 4: 3\n !CFGChecksum: 14\n")
        )
        for split in (False, True):
            path = self.file(indexed(split, checksums=True))
            self.assertEqual(self.text(path), expected)

    def test_flags_are_shown(self):
        path = self.file(indexed(split=True) + [ext.hashed_symbols("main")])
        lines = self.show("--show-sec-info-only", path).splitlines()[:7]
        self.assertEqual(
            " ".join(line.split()[-1] for line in lines),
            "{} {eytzinger,fixlenmd5} {eytzinger} {} {flat,eytzinger} {flat} {md5}",
        )

    def test_damage(self):
        five = ext.hashes(NAMES)
        for kind, fields, message in [
            (ext.NAMES, {"flags": ext.NAMES_INDEXED}, "indexed, but not as MD5"),
            (ext.NAMES, {"data": numbers(3, 3, 3) + five}, "truncated"),
            (ext.NAMES, {"data": numbers(3, 2**64 - 1, 3) + five}, "truncated"),
            (ext.NAMES, {"data": numbers(3, 0, 1) + five}, "8 bytes are left over"),
            (ext.OFFSETS, {"data": bytes(8)}, "truncated"),
            (ext.OFFSETS, {"data": bytes(16)}, "4 bytes are left over"),
        ]:
            self.refused(message, self.file(changed(indexed(), kind, **fields)))
            self.assertIn("name table" if kind == ext.NAMES else "offsets", self.stderr)


class HashedSymbols(LayoutTest):
    LIST = ext.hashed_symbols("main", "unused", "spare")

    def listed(self, path):
        return self.show("--show-prof-sym-list", path).split("========\n")[1].split()

    def test_they_are_shown_as_numbers(self):
        expected = sorted(str(name_hash(name)) for name in ("main", "unused", "spare"))
        for sections in (plain() + [self.LIST], compressed(indexed() + [self.LIST])):
            path = self.file(sections)
            self.assertEqual(self.listed(path), expected)
            self.assertIn("3 listed symbols", self.run_tool("pgokit", "info", path))

    def test_those_without_a_name_are_left_out_with_a_warning(self):
        for sections, lost, kept in [(plain(), 2, ["main"]), (indexed(), 3, [])]:
            merged = self.merge(self.file(sections + [self.LIST]))
            self.assertIn(f"{lost} of 3 listed symbols are known only by", self.stderr)
            self.assertEqual(self.listed(merged), kept)

    def test_other_lists_give_them_names(self):
        path, names = self.file(plain() + [self.LIST]), "extra\nspare\nunused\n"
        option = f"--prof-sym-list={self.save(names)}"
        other = self.merge(option, self.save("g:1:0\n"))
        for arguments in ([option, path], [path, other], [other, path]):
            merged = self.merge(*arguments)
            self.assertEqual(self.stderr, "")
            self.assertEqual(self.listed(merged), ["extra", "main", "spare", "unused"])

    def test_dropping_them(self):
        path = self.file(plain() + [self.LIST])
        merged = self.merge("--drop-profile-symbol-list", path)
        self.assertEqual(self.stderr, "")
        self.assertEqual(self.listed(merged), [])
        self.assertEqual(self.text(path), SPELLED)
        self.assertIn("the text format cannot hold a symbol list", self.stderr)

    def test_part_of_a_hash(self):
        cut = self.LIST._replace(data=self.LIST.data[:-1])
        self.refused("symbol list", self.file(plain() + [cut]))
        self.assertIn("truncated", self.stderr)


unittest.main()
