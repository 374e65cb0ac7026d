# RUN: %python %s
"""The text format as people type it, and its errors."""

import re
import unittest

from profiles import SampleTest

CLEAN = """\
main:900:1
 1: 100
 3.1: 7 baz:7 foo:3
 4: inner:50
  1: 20
  2: leaf:30
   0: 30
 5: other:9
  1: 9
f:5:5
 0: 5
"""
HEADING = "Expected 'mangled_name:NUM:NUM', found "
LINE = "Expected 'NUM[.NUM]: NUM[ mangled_name:NUM]*', found "


def indented(unit):
    return re.sub(r"(?m)^ +", lambda blanks: unit * len(blanks[0]), CLEAN)


def nested(depth):
    calls = "".join(f"{' ' * level}1: f:1\n" for level in range(1, depth + 1))
    return f"main:1:0\n{calls}{' ' * (depth + 1)}2: 1\n"


class Text(SampleTest):
    def test_blanks_that_would_become_part_of_a_name(self):
        for text, message in [
            ("f:9:1\n 1: 5 g:3\xa0h:2\n", ":2: the line has a no-break space"),
            ("# a #\nf:9:1\n 1: 5 a:5 # was b:3\n", ":3: a comment needs a line of"),
            ("f:9:1\t# was f:20:2\n 1: 5\n", ":1: a comment needs a line of"),
        ]:
            self.refused(message, self.save(text))
        lambdas = "f()::{lambda()#1}:9:1\n 1: 9\n"
        self.assertEqual(self.text(self.save(lambdas)), lambdas)

    def test_spellings(self):
        for source in [
            "\ufeff" + CLEAN,
            CLEAN.replace("\n", "\r\n"),
            CLEAN.replace("\n", " \t\n\n"),
            CLEAN.rstrip(),
            indented("\t"),
            CLEAN.replace(" baz:7 ", "\tbaz:7 \t"),
            CLEAN.replace(": ", ":"),
            CLEAN.replace(": ", ":\t "),
            "  # first\n" + CLEAN.replace("  1: 20", "# note\n  1: 20"),
            CLEAN.replace("f:5:5\n 0", "\ufefff:5:5\n0"),
        ]:
            with self.subTest(source=source):
                path = self.save(source)
                found = self.run_tool("pgokit", "merge", "--text", "-o", "-", path)
                self.assertEqual(found, CLEAN)

    def test_unindented_form(self):
        path = self.save(
            "a:9:2\n0: 2\n# why\n130: 7  foo:3  bar:2  baz:7\nb:1:0\n3.1:1\n"
        )
        self.assertEqual(
            self.text(path), "a:9:2\n 0: 2\n 130: 7 baz:7 foo:3 bar:2\nb:1:0\n 3.1: 1\n"
        )

    def test_errors(self):
        for source, message in [
            ("empty:100:BAD\n0: 0\n", f"1: {HEADING}empty:100:BAD"),
            ("empty:100:0\n0: 0\n1: BAD\n", f"3: {LINE}1: BAD"),
            ("f:1:0\n 65536: 1\n", f"2: {LINE} 65536: 1"),
            ("f:1:0\n 1.4294967296: 1\n", f"2: {LINE}"),
            (f"f:1:0\n 1: {2**64}\n", f"2: {LINE}"),
            ("f:1:0\n 1: 1,000 g:1\n", f"2: {LINE}"),
            ("f:1:0\n 1: 1 g\n", f"2: {LINE}"),
            ("f:1:0\n 1:\n", f"2: {LINE}"),
            ("f:1:0\n !Colour: 1\n", f"2: {LINE}"),
            ("f:1:0\n1: g:1\n1: 1\n", "2: an inlined call must be indented"),
            ("f:1:0\n[g]:1:0\n", "2: functions with and without a [context]"),
            ("[a @ b]:1:0\n", "1: Expected '[mangled_name:NUM[.NUM] @"),
            (indented("    "), "8: the indentation leaves unclear"),
            (CLEAN.replace("   0: 30", "\t0: 30"), "7: the indentation leaves unclear"),
        ]:
            with self.subTest(source=source):
                path = self.save(source)
                self.refused(f"{path}:{message}", path)
        self.refused(
            "Could not open file missing.prof: No such file or directory",
            "--sample",
            "missing.prof",
        )
        self.refused("UTF-16", "--sample", self.save(CLEAN.encode("utf-16")))

    def test_files_that_are_read_in_pieces(self):
        small = [
            f"f{n}:{9000 - n}:0\n 1: 5 g:5\n 2: h:4\n  1: 4\n" for n in range(9000)
        ]
        hashed = [f"{n + 1}:{9000 - n}:0\n 1: 5\n" for n in range(9000)]
        large = ["f:1:0\n", *(f" {n}: {n} target:1\n" for n in range(30000)), "g:0:0\n"]
        for source in map("".join, (small, hashed, large)):
            for spelling in [
                source,
                "\ufeff" + source.replace("\n", "\r\n\r\n# note\r\n").rstrip(),
                "# a long preface\n" * 9000 + source.replace("\n 1:", "\n1:"),
            ]:
                self.assertTrue(self.text(self.save(spelling)) == source, spelling[:60])
            lines = source.count("\n")
            self.refused(f":{lines + 1}: {LINE}", self.save(source + " 1: BAD\n"))
            self.refused(f"NUL byte at offset {len(source)};", self.save(source + "\0"))

    def test_nesting_limit(self):
        deepest = self.save(nested(1024))
        for writer in ("--binary", "--extbinary"):
            self.assertEqual(self.text(self.merge(writer, deepest)), nested(1024))
        self.assertIn("main:2:0", self.text("-j", 2, deepest, deepest))
        self.assertEqual(self.show("--hot-func-list", deepest).count("callee"), 1024)
        self.assertEqual(self.show("--json", deepest).count('"name"'), 1025)
        self.refused("more than 1024 levels deep", self.save(nested(1025)))

    def test_nesting_limit_in_binary_files(self):
        leaf = self.merge("--binary", self.save("f:1:0\n")).read_bytes()
        level = bytes(
            [1, 1, 0, 0, 1, 0]
        )  # one inlinee: location, name, total, no lines
        binary = leaf[:-1] + level * 100000 + b"\0"
        self.refused("more than 1024 levels deep", self.save(binary))

        def words(*values):
            return b"".join(value.to_bytes(4, "little") for value in values)

        gcov = b"adcg*704" + words(
            0, 0xAA000000, 0, 1, 1, ord("f"), 0xAC000000, 0, 1, 0, 0
        )
        self.refused("more than 1024", self.save(gcov + words(0, 0, 1, 0) * 100000))


unittest.main()
