# REQUIRES: llvm-22
# UNSUPPORTED: sanitizers
# RUN: %python %s
"""Raw profiles, globs and folders, in place of a merged profile and named programs."""

import os
import shutil
import unittest

from tracefiles import TracefileTest

SOURCES = {
    "lib.c": "int half(int n) {\n  return n % 2 ? n : n / 2;\n}\n",
    "one.c": "int half(int);\nint main(int n, char **v) { return !half(n); }\n",
    "two.c": "int main(void) { return 0; }\n",
}


class RawInputs(TracefileTest):
    def setUp(self):
        super().setUp()
        for name, text in SOURCES.items():
            self.save(text, name)
        (self.folder / "build/deep").mkdir(parents=True)
        self.compile("build/one", "one.c", "lib.c")
        for name, arguments in ("a", []), ("b", ["x"]), ("more/c", ["x", "y"]):
            raw = self.train("build/one", *arguments)
            self.save(raw.read_bytes(), f"runs/{name}.profraw")

    def calls(self, *arguments):
        return self.traced(*arguments)["lib.c"].functions["half"]

    def test_each_way_to_name_profiles_equals_merging_first(self):
        raw = ["runs/a.profraw", "runs/b.profraw", "runs/more/c.profraw"]
        expected = self.peer_cov("export", "build/one", self.indexed("runs"))
        self.merge(*raw[:2]).rename(self.folder / "ab.profdata")
        self.merge(raw[2]).rename(self.folder / "c.profdata")
        for words in (
            ["build/one", "-instr-profile=runs"],
            ["build/one", *(f"-instr-profile={path}" for path in raw)],
            ["build/one", "-instr-profile", *raw],
            ["-instr-profile", *raw, "build/one"],
            ["-instr-profile", "ab.profdata", "c.profdata", "build/one"],
            ["build/one", "-instr-profile=ab.profdata", "-instr-profile=runs/more/"],
            ["build/one", "-instr-profile=*.profdata"],
            ["build/one", f"-instr-profile={self.folder}/r?ns//*"],
            [
                "build/one",
                "-instr-profile=./runs/[ab].*",
                "-instr-profile=*/*/c.profraw",
            ],
        ):
            with self.subTest(words):
                self.assertEqual(self.cov("export", *words), expected)
                self.assertEqual(self.stderr, "")

        self.assertEqual(self.calls("build/one", "-instr-profile=runs/*.profraw"), 2)
        shutil.copy(self.folder / raw[0], self.folder / "runs/[ab].profraw")
        self.assertEqual(self.calls("build/one", "-instr-profile=runs/[ab].profraw"), 1)

    def test_profiles_that_are_missing_or_damaged(self):
        report = ["cov", "report", "build/one"]
        self.fails("runs/*.raw: No such file", *report, "-instr-profile=runs/*.raw")
        self.fails(
            "build: the directory holds no profiles", *report, "-instr-profile=build"
        )
        whole = (self.folder / "runs/a.profraw").read_bytes()
        for damaged in whole[:-20], b"not a profile":
            self.save(damaged, "runs/cut.profraw")
            printed = self.run_tool("pgokit", *report, "-instr-profile=runs", status=1)
            self.assertEqual(printed, "")
            self.assertIn("runs/cut.profraw", self.stderr)

    def test_one_folder_with_programs_and_profiles(self):
        self.compile("build/deep/two", "two.c")
        self.train("build/deep/two").rename(self.folder / "build/deep/no-suffix")
        (self.folder / "runs").rename(self.folder / "build/runs")
        named = [
            "build/deep/two",
            "-object=build/one",
            self.indexed("build/runs", "build/deep/no-suffix"),
        ]

        # None of these is a program with coverage, or else it is one a second time.
        self.compile("build/stale.o", "-c", self.save("void stale(void) {}", "stale.c"))
        shutil.copy(self.folder / "build/stale.o", self.folder / "build/stale.obj")
        shutil.copy(shutil.which("true"), self.folder / "build/plain")
        self.save("#!/bin/sh\n", "build/script").chmod(0o755)
        self.save("", "build/empty")
        os.link(self.folder / "build/one", self.folder / "build/one-again")
        (self.folder / "build/deep/up").symlink_to("..")

        found = ["-object=build", "-instr-profile=build"]
        self.assertEqual(self.cov("export", *found), self.peer_cov("export", *named))
        files = self.traced("build", "-instr-profile=build")
        self.assertEqual(self.stderr, "")
        self.assertEqual(list(files), ["lib.c", "one.c", "two.c"])
        self.assertEqual(files["lib.c"].branches, {2: [2, 1]})
        self.assertEqual(files["two.c"].lines, {1: 1})

        self.merge("build/runs").rename(self.folder / "build/all.profdata")
        self.assertEqual(self.calls(*found), 6)
        self.assertRegex(self.stderr, "warning: build/all.profdata .* count twice")

        self.save((self.folder / "build/one").read_bytes()[:3000], "build/cut")
        self.cov("report", *found)
        self.assertRegex(self.stderr, "warning: build/cut: .* left out")
        self.fails("no coverage data found", "cov", "report", "build/runs", found[1])


unittest.main()
