# REQUIRES: llvm-22
# RUN: %python %s
"""Regular expressions and allowlists, which LLVM reads in its own way."""

import re
import unittest

from covered import CoverageTest

NAMES = ["parse", "parse_all", "reparse", "w1", "d", "aa", "ab"]
SOURCE = "".join(f"void {name}(void) {{}}\n" for name in NAMES) + "int main() {}\n"
FILES = ["a{", "a{,2}", "a)", "a-b", "a<", "aa", "a b", "w", "ab"]
INVALID, PLAIN = "matches nothing", "is a plain letter"
# Each with the files that it matches, and the warning that it earns.
EXPRESSIONS = [
    (r"/\w$", ["w"], PLAIN),
    (r"/a\b", ["ab"], PLAIN),
    (r"/a\<$", ["a<"], None),
    (r"/a\-b$", ["a-b"], None),
    (r"/a[[:>:]].[[:<:]]b$", ["a-b", "a b"], None),
    (r"/a[^\w[:alpha:]]b$", ["a-b", "a b"], None),
    (r"/(a)\1$", ["aa"], None),
    (r"/a{2}$", ["aa"], None),
    (r"/a{,2}$", ["a{,2}"], None),
    (r"/a{$", ["a{"], None),
    (r"/a\)$", ["a)"], None),
    (r"/a)$", [], INVALID),
    (r"/(?:aa)$", [], INVALID),
    (r"/a.*?b$", [], INVALID),
    (r"/aa$|", [], INVALID),
    (r"/a(|a)$", [], INVALID),
    (r"*a$", [], INVALID),
    (r"/a[b$", [], INVALID),
    ("", [], INVALID),
]


class Patterns(CoverageTest):
    def test_regular_expressions(self):
        for name in FILES:
            self.save("", f"src/{name}")
        command = [
            "report",
            "-empty-profile",
            "-dump-collected-paths",
            "program",
            "src",
        ]
        self.save("", "program")
        for pattern, matched, warning in EXPRESSIONS:
            with self.subTest(pattern):
                left = self.cov_agrees(*command, f"-ignore-filename-regex={pattern}")
                names = re.findall(r"(?m)/src/(.*)$", left)
                self.assertEqual([n for n in FILES if n not in names], matched)
                self.assertRegex(self.stderr, warning or r"\A\Z")

    def test_names_of_functions(self):
        inputs = self.covered({"a.c": SOURCE})

        def shown(*options, run=self.cov_agrees):
            return re.findall(r"(?m)^(\w+):$", run("show", *inputs, *options))

        def allowed(text, **options):
            return shown(f"-name-allowlist={self.save(text)}", **options)

        self.assertEqual(shown(r"-name-regex=^\w[0-9]|^\d$"), ["w1", "d"])
        self.assertEqual(shown("-name=_", "-name-regex=^re"), ["parse_all", "reparse"])
        for text, names in [
            ("# comment\n\nallowlist_fun:parse\n", ["parse"]),
            (
                "allowlist_fun:*parse\r\n  allowlist_fun:?  \r\n",
                ["parse", "reparse", "d"],
            ),
            (
                "allowlist_fun:{re,}parse\nallowlist_fun:a[^a]",
                ["parse", "reparse", "ab"],
            ),
            ("allowlist_fun:parse.*\nallowlist_fun:(d|aa)\nallowlist_fun:a\\b", ["ab"]),
            ("#!special-case-list-v1\nallowlist_fun:(d|w*)\n", ["w1", "d"]),
            ("[other]\nallowlist_fun:d\n[llvm*]\nallowlist_fun:aa\n", ["aa"]),
        ]:
            with self.subTest(text):
                self.assertEqual(allowed(text), names)
                self.assertEqual(self.stderr, "")

        self.assertEqual(allowed("allowlist_fun:d\nfun:aa\n"), ["d"])
        self.assertIn(":2: this line chooses no function", self.stderr)
        self.assertEqual(allowed("[coverage]\nallowlist_fun:d\n"), [])
        self.assertIn("the list chooses no function", self.stderr)
        self.assertEqual(allowed("\ufeffallowlist_fun:d", run=self.cov), ["d"])
        for text, message in [
            ("allowlist_fun:d\nparse\n", ":2: expected allowlist_fun:NAME"),
            ("allowlist_fun:d\n".encode("utf-16"), "UTF-16"),
            ("allowlist_fun:d\nallowlist_fun:[ab\n", ":2: '[' is not closed"),
            ("allowlist_fun:{a,b\n", ":1: '{' is not closed"),
        ]:
            option = f"-name-allowlist={self.save(text)}"
            self.fails(message, "cov", "show", *inputs, option)


unittest.main()
