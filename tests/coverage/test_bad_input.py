# RUN: %if sanitizers %{ env SANITIZED=1 %} %python %s
"""Damaged programs get a clear error, and odd sources a warning. See docs/limits.md."""

import json
import os
import struct
import subprocess
import unittest

import mapping_writer as w
from covered import needs_cov_peer
from mapped import SOURCE, MappingTest
from mapping_writer import END, Function, code, counter, mapping
from raw_writer import leb

SPAN = 1, 1, 1, 9
BODY = code(counter(0), 1, 1, 3, 2)
PLAIN = Function("f", mapping([BODY]))
MAX_LINE, MAX_DEPTH, MAX_CONDITIONS, MAX_VECTORS = 1 << 24, 4096, 4096, 16384
# Starting a sanitized program is slow.
STEP = 13 if "SANITIZED" in os.environ else 1


def nested_macros(depth):
    parts = [[w.expansion(part + 1, *SPAN)] for part in range(depth)]
    return mapping(*parts, [BODY, w.branch(counter(0), counter(0), *SPAN)])


def conjunction(count):
    """`a && b && ...` has one path more than it has conditions."""
    links = [*range(1, count), END]
    conditions = [w.condition(n, links[n], END, *SPAN) for n in range(count)]
    return mapping([BODY, w.decision(count + 1, count, *SPAN), *conditions])


def with_decision(*links):
    conditions = [w.condition(*link, *SPAN) for link in links]
    return mapping([BODY, w.decision(8, len(links), *SPAN), *conditions])


class BadInputTest(MappingTest):
    def file_refused(self, message, data):
        self.save(data, "bad.o")
        self.assertEqual(self.cov("export", "-empty-profile", "bad.o", status=1), "")
        self.assertIn(message, self.stderr)
        self.assertIn("bad.o", self.stderr)

    def mapping_refused(self, message, encoded):
        self.file_refused(message, w.elf_file(self.sections(Function("f", encoded))))
        self.assertRegex(self.stderr, r"__llvm_covfun.* offset \d+|offset \d+.*covfun")

    def each_command(self, *inputs):
        listing = ["show", "-show-expansions", "-show-branches=count", "-show-mcdc"]
        exports = [["export", f"-format={f}"] for f in ("text", "lcov", "cobertura")]
        for command in listing, ["report", "--merge-instantiations"], *exports:
            self.cov(*command, *inputs, stdin=subprocess.DEVNULL)


class Mappings(BadInputTest):
    def test_versions(self):
        for version in 1, 2, 3, 8, 2**32:
            data = w.elf_file(self.sections(PLAIN, version=version))
            self.file_refused(f"has version {version}, and pgokit reads", data)

    def test_cycles_among_expressions(self):
        body = [code(w.sum_of(0), *SPAN)]
        for expressions in (
            [(w.sum_of(0), counter(0))],
            [(counter(0), w.difference_of(1)), (w.sum_of(0), counter(0))],
        ):
            encoded = mapping(body, expressions=expressions)
            self.mapping_refused("counter expressions form a cycle, in f", encoded)

    def test_cycles_among_expansions(self):
        def to(part):
            return [w.expansion(part, *SPAN)]

        for parts in [to(0)], [to(1), to(0)], [[BODY], to(2), to(1)], [to(1), to(1)]:
            self.mapping_refused("cycle", mapping(*parts))

    def test_wrong_numbers(self):
        for message, encoded in {
            "in a file that is not listed": mapping([BODY], files=[3]),
            "an expression that is missing": mapping([code(w.sum_of(0), *SPAN)]),
            "a macro that is missing": mapping([w.expansion(1, *SPAN)]),
            "unknown kind": mapping([([7 << 3], SPAN)]),
            "more than 32 bits": mapping([code(1 << 32 | 1, *SPAN)]),
            "ends before it starts": mapping([code(counter(0), 1, 5, 1, 4)]),
            "outside lines 1 to": mapping([code(counter(0), 0, 1, 1, 4)]),
            "a decision has 0 conditions": with_decision(),
            "numbered wrongly": with_decision((0, 1, END), (0, END, END)),
            "leads to one that is missing": with_decision((0, 2, END), (1, END, END)),
            "decision form a cycle": with_decision((0, 1, END), (1, 0, END)),
            "are not connected": with_decision((0, END, END), (1, END, END)),
            "condition is too large": with_decision((0, 1 << 15, END)),
        }.items():
            with self.subTest(message):
                self.mapping_refused(message, encoded)

    def test_counts_beyond_the_bytes(self):
        for start in b"", b"\1\1", b"\1\1\0":
            self.mapping_refused("", start + leb(2**32 - 1))

    def test_missing_parts(self):
        good = self.sections(PLAIN)
        other_names = self.sections(Function("g", b""))["__llvm_prf_names"]
        other_files = w.coverage_sections([], ["/", "b.c"])["__llvm_covmap"]
        with_nul = w.coverage_sections([PLAIN], ["/", "a\0.c"])
        for message, changes in {
            "lacks the function whose name": {"__llvm_prf_names": other_names},
            "without the functions' names": {"__llvm_prf_names": b""},
            "a list of files that is missing": {"__llvm_covmap": other_files},
            "has a NUL byte": with_nul,
        }.items():
            self.file_refused(message, w.elf_file(good | changes))

    def test_functions_without_regions(self):
        empty = Function("none", mapping()), Function("empty", mapping([]))
        self.assertEqual(self.lcov("FN", *self.inputs(*empty, PLAIN)), ["1,f"])
        self.assertIn("2 functions have no regions", self.stderr)
        self.assertIn("\n  none in a.o\n  empty in a.o\n", self.stderr)

    def test_incomplete_decisions(self):
        lone = [BODY, w.decision(3, 2, *SPAN), w.condition(0, 1, END, *SPAN)]
        without_bitmap = Function("f", conjunction(2))
        for function in Function("f", mapping(lone), bitmap=b"\7"), without_bitmap:
            self.cov("report", *self.inputs(function))
            self.assertIn("1 function has incomplete MC/DC data", self.stderr)


class Limits(BadInputTest):
    def summary(self, function):
        output = self.cov("export", "-summary-only", *self.inputs(function))
        return json.loads(output)["data"][0]["totals"]

    def test_lines(self):
        longest = Function("f", mapping([code(counter(0), 1, 1, MAX_LINE, 2)]))
        self.assertEqual(self.summary(longest)["lines"]["covered"], MAX_LINE)
        too_long = mapping([code(counter(0), 1, 1, MAX_LINE + 1, 2)])
        self.mapping_refused(f"outside lines 1 to {MAX_LINE}", too_long)

    def test_depth_of_macros(self):
        deepest = Function("f", nested_macros(MAX_DEPTH))
        self.assertEqual(self.summary(deepest)["branches"]["covered"], 2)
        inputs = self.inputs(deepest)
        self.assertEqual(len(self.lcov("BRDA", *inputs)), 4)
        self.cov("export", *inputs)
        # The listing takes the most stack. Its indentation makes it large.
        listing = "pgokit cov show -show-expansions -j=2 $0 $1 >/dev/null"
        self.run_tool("sh", "-c", listing, *inputs)
        too_deep = nested_macros(MAX_DEPTH + 1)
        self.mapping_refused(f"more than {MAX_DEPTH} deep", too_deep)

    def test_conditions(self):
        bitmap = b"\xff" + bytes(MAX_CONDITIONS // 8)
        widest = Function("f", conjunction(MAX_CONDITIONS), bitmap=bitmap)
        self.assertEqual(self.summary(widest)["mcdc"]["count"], MAX_CONDITIONS)
        too_wide = conjunction(MAX_CONDITIONS + 1)
        self.mapping_refused(f"the limits are 1 and {MAX_CONDITIONS}", too_wide)

    def test_vectors(self):
        """Both outcomes of each condition lead to the next, which doubles the paths."""
        count = MAX_VECTORS.bit_length()
        links = [(n, n + 1, n + 1) for n in range(count - 1)] + [(count - 1, END, END)]
        regions = [BODY, w.decision(2 * MAX_VECTORS, count, *SPAN)]
        encoded = mapping(regions + [w.condition(*link, *SPAN) for link in links])
        half = MAX_VECTORS // 8
        most = Function("f", encoded, bitmap=b"\xff" * half + bytes(half))
        self.assertEqual(self.summary(most)["mcdc"]["count"], count)
        more = Function("f", encoded, bitmap=b"\xff" * half + b"\1" + bytes(half - 1))
        self.cov("report", *self.inputs(more), status=1)
        self.assertIn(f"more than {MAX_VECTORS} test vectors", self.stderr)

    def test_a_decision_with_too_many_paths_for_any_bitmap(self):
        links = [(n, n + 1, n + 1) for n in range(99)] + [(99, END, END)]
        self.summary(Function("f", with_decision(*links), bitmap=b"\xff"))
        self.assertIn("incomplete MC/DC data", self.stderr)

    def test_a_long_chain_of_expressions(self):
        chain = [(w.sum_of(n + 1), counter(0)) for n in range(50_000)]
        chain += [(counter(0), counter(0))]
        encoded = mapping([code(w.sum_of(0), *SPAN)], expressions=chain)
        inputs = self.inputs(Function("f", encoded))
        self.assertEqual(self.lcov("DA", *inputs), ["1,50002"])

    def test_sums_saturate(self):
        doubling = [(w.sum_of(n + 1),) * 2 for n in range(200)] + [(counter(0),) * 2]
        encoded = mapping([code(w.sum_of(0), *SPAN)], expressions=doubling)
        inputs = self.inputs(Function("f", encoded))
        self.assertEqual(self.lcov("DA", *inputs), [f"1,{2**64 - 1}"])


class Truncation(BadInputTest):
    def setUp(self):
        super().setUp()
        self.paths = ["/", "a.c"]

    def test_a_mapping(self):
        macro = [w.decision(3, 1, *SPAN), w.condition(0, END, END, *SPAN)]
        body = [code(w.sum_of(0), 1, 1, 300, 2), w.expansion(1, *SPAN)]
        encoded = mapping(body, macro, expressions=[(counter(0), counter(200))])
        for length in range(0, len(encoded), STEP):
            self.mapping_refused("", encoded[:length])

    def test_each_section(self):
        for is_packed in False, True:
            sections = self.sections(PLAIN, is_packed=is_packed)
            for name, data in sections.items():
                for length in range(1, len(data.rstrip(b"\0")), STEP):
                    self.file_refused("", w.elf_file(sections | {name: data[:length]}))

    def test_an_object(self):
        data = w.elf_file(self.sections(PLAIN))
        for length in range(0, len(data), STEP * STEP):
            self.file_refused("", data[:length])

    def test_an_archive(self):
        data = b"!<arch>\n" + w.archive_member("a.o/", w.elf_file(self.sections(PLAIN)))
        for length in [*range(9, 80, STEP), len(data) - 1]:
            self.file_refused("damaged or cut short at offset 8", data[:length])


class Containers(BadInputTest):
    def test_damaged_archives(self):
        good = w.elf_file(self.sections(PLAIN))
        for members in (
            w.archive_member("a.o/", good).replace(b"`\n", b"??", 1),
            w.archive_member("a.o/", good, size="-1"),
            w.archive_member("a.o/", good, size=9999999999),
            w.archive_member("/0", good),
            w.archive_member("//", b"a.o/\n") + w.archive_member("/5", good),
            w.archive_member("#1/9999", good),
            w.archive_member("a.o/", good) + b"more",
        ):
            self.file_refused("the archive is damaged", b"!<arch>\n" + members)
        cut = b"!<arch>\n" + w.archive_member("cut.o/", good[:-8])
        self.file_refused("bad.o(cut.o)", cut)
        self.file_refused("gone.o", b"!<thin>\n" + w.archive_member("gone.o/", b"", 9))

    def test_damaged_section_tables(self):
        good = w.elf_file(self.sections(PLAIN))
        first = len(good) - 4 * 64
        for message, offset, layout, *values in (
            ("section table", 40, "<Q", 2**64 - 1),
            ("section table", 60, "<H", 60000),
            ("it has no section of names", 62, "<H", 5),
            ("name is out of range", first, "<I", 2**31),
            ("__llvm_covmap", first + 24, "<Q", 2**63),
            ("__llvm_covmap", first + 32, "<Q", 2**64 - 1),
            ("sections overlap", first + 24, "<QQ", 0, len(good)),
        ):
            data = bytearray(good)
            struct.pack_into(layout, data, offset, *values)
            self.file_refused(message, data)


class Sources(BadInputTest):
    def setUp(self):
        super().setUp()
        self.source = self.paths[1]
        body = [BODY, w.expansion(1, 2, 1, 2, 4), code(counter(1), 2, 5, 2, 12)]
        encoded = mapping(body, [code(counter(0), *SPAN)], files=[1, 2])
        self.arguments = self.inputs(Function("f", encoded, (3, 0)))

    def show(self, text=None):
        if text is not None:
            self.save(text, "a.c")
            os.utime(self.source, (1, 1))
        return self.cov("show", "-show-expansions", *self.arguments, timeout=60)

    def test_missing(self):
        """A pipe or a folder in its place must not make the command wait."""
        exported = self.cov("export", *self.arguments)
        self.source.unlink()
        for make, remove in (str, str), (os.mkfifo, os.unlink), (os.mkdir, os.rmdir):
            make(self.source)
            self.assertRegex(self.show(), r"^/.*/b\.h:\n")
            self.assertIn(f"cannot read the source file {self.source}", self.stderr)
            self.assertEqual(self.cov("export", *self.arguments), exported)
            remove(self.source)

    def test_a_missing_header_is_named_once(self):
        self.paths[2].unlink()
        self.assertIn("    3|      3|abcdefghijkl\n", self.show())
        self.assertEqual(self.stderr.count("b.h"), 1)

    def test_changed(self):
        for text, place in ("", "3:2"), ("one line\n", "3:2"), ("a\nb\nc\n", "2:5"):
            self.show(text)
            self.assertIn(f"a.c:{place}: the source has changed", self.stderr)
            self.each_command(*self.arguments)

    def test_newer(self):
        self.show(SOURCE)
        self.assertEqual(self.stderr, "")
        later = (self.folder / "a.o").stat().st_mtime + 10
        os.utime(self.source, (later, later))
        self.show()
        self.assertRegex(self.stderr, r"is newer than the program.*\n  .*a\.c\n")

    @needs_cov_peer
    def test_odd_bytes(self):
        for text in (
            SOURCE.replace("\n", "\r\n"),
            "\ufeff" + SOURCE,
            SOURCE.rstrip(),
            SOURCE.encode().replace(b"f", b"\xff").replace(b"b", b"\t"),
        ):
            self.show(text)
            self.cov_agrees("show", "-use-color", "-show-regions", *self.arguments)
            self.assertEqual(self.stderr, "")

    def test_nul_bytes_and_lone_returns(self):
        """Clang reads on after a NUL, and starts a line after a carriage return."""
        expected = self.show(SOURCE)
        self.assertEqual(self.show(SOURCE.replace("\n", "\r")), expected)
        with_nul = self.show(SOURCE.replace("ghi", "g\0i"))
        self.assertEqual(with_nul.replace("\0", "h"), expected)


unittest.main()
