# REQUIRES: apply, llvm-22
# RUN: %python %s
"""A compilation database is read as JSON, however it was written."""

import json
import unittest

from project import CLANG, Project


class Database(Project):
    def entries(self, *flags, **more):
        return [
            {"directory": ".", "file": file, "arguments": [CLANG, *flags, "-c", file]}
            | more
            for file in ("main.c", "work.c")
        ]

    def option(self, text):
        return f"--compile-commands={self.save(text, 'db.json')}"

    def test_every_spelling_gives_the_same_findings(self):
        profile = self.train()
        self.save("", "🦀 /\x7f\x85.h")
        flags = ["-O2", "-include", "🦀 /\x7f\x85.h"]
        entries = self.entries(*flags)
        plain = json.dumps(entries, ensure_ascii=False, indent=2)
        expected = self.findings(profile, self.option(plain))
        self.assertEqual(expected["percent"], 100)
        fragments = "".join(json.dumps(entry) + ",\n" for entry in entries)
        spellings = {
            "surrogate pairs": json.dumps(entries),
            "escaped slashes": plain.replace("/", "\\/"),
            "no spaces": json.dumps(entries, separators=(",", ":")),
            "tabs": json.dumps(entries, indent="\t"),
            "a line break before each colon": plain.replace('": ', '"\n: '),
            "saved on Windows": "\ufeff" + plain.replace("\n", "\r\n") + "\r\n",
            "joined from clang -MJ": f"[\n{fragments}]\n",
            "other keys": json.dumps(self.entries(*flags, command=None, tool=[{}])),
        }
        for name, text in spellings.items():
            with self.subTest(name):
                self.assertEqual(self.findings(profile, self.option(text)), expected)

    def test_what_clang_writes_for_any_path(self):
        profile = self.train()
        header = self.save("", "jos\xe9 🦀\xa0\x85\u2028\\x41.h")
        for name in ("main", "work"):
            flags = ["-O2", "-include", header, "-MJ", f"{name}.json"]
            self.run_tool(CLANG, *flags, "-c", f"{name}.c")
        parts = [(self.folder / f"{n}.json").read_text() for n in ("main", "work")]
        found = self.findings(profile, self.option(f"[{''.join(parts)}]"))
        self.assertEqual(found["percent"], 100)

    def test_an_empty_directory_and_a_huge_number(self):
        profile = self.train()
        self.option(json.dumps(self.entries("-O2", directory="", inode=2**64 - 1)))
        found = self.findings(profile, "--compile-commands=db.json")
        self.assertEqual(found["percent"], 100)

    def test_errors_give_the_line_and_speak_of_json(self):
        profile = self.save("main:0:0\n 1: 0\n")
        good = json.dumps(self.entries()[0])
        for text, message in [
            (f'[{good},\n{{\n"file": a.c}}]', "3: invalid JSON: invalid token"),
            (f'[{good},\n{{"file": "a", "file": "b"}}]', "2: invalid JSON: duplicate"),
            (b'[\n{"file": "\xe9"}]', "2: invalid JSON: unable to decode byte 0xe9"),
            (f"[\n{good[:-9]}", "2: invalid JSON: premature end"),
            (f"[{good},\n{good}", "2: the file ends before"),
            (f"[{good}\n{good}]", "2: expected ',' or ']'"),
            (f"[{good}]\n[{good}]", "2: there is text after"),
            (f"[{good},\n,]", "2: expected an entry"),
            (f"\n{good}", "2: expected a list of entries"),
            (json.dumps(self.entries(7)), "1: expected a string in 'arguments'"),
            (json.dumps(self.entries(arguments="cc")), "1: expected a list in"),
            ('[{"file":' + "[" * 100000, "1: invalid JSON: maximum parsing depth"),
        ]:
            with self.subTest(message):
                self.explain(profile, self.option(text), status=1)
                self.assertIn(f"db.json:{message}", self.stderr)
                self.assertNotIn("YAML", self.stderr)


unittest.main()
