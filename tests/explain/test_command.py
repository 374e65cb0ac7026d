# REQUIRES: apply, llvm-22
# RUN: %python %s
"""The options of `explain`, compilation databases, and bad input."""

import json
import os
import signal
import subprocess
import unittest

from project import CLANG, Project
from reports import data_of

NO_COUNTS = "main:0:0\n 1: 0\n"


class Command(Project):
    def database(self, *entries):
        self.save(json.dumps(entries, indent="\t"), "build/compile_commands.json")
        return "--compile-commands=build"

    def refuses(self, message, *words):
        self.assertEqual(self.explain(self.save(NO_COUNTS), *words, status=1), "")
        self.assertIn(message, self.stderr)

    def test_fail_under(self):
        profile = self.train()
        self.explain(profile, self.commands(), "--fail-under=100")
        moved = self.commands(files=["main.c", "./work.c"])
        percent = self.findings(profile, moved)["percent"]
        self.explain(profile, moved, f"--fail-under={percent}")
        text = self.explain(profile, moved, f"--fail-under={percent + 0.1}", status=2)
        self.assertTrue(text.startswith(f"{percent}% of the profile applies"), text)
        self.explain(profile, moved, "--fail-under=100", "--repair=new", status=2)
        self.assertIn("before the repair", self.stderr)
        self.explain("new", moved, "--fail-under=100")
        text = self.explain(self.save(NO_COUNTS), moved, "--fail-under=1", status=2)
        self.assertIn("no counts", text)

    def test_the_schema(self):
        found = self.findings(
            self.train(), self.commands(files=["./work.c"]), "--repair=new"
        )
        self.assertEqual((found["version"], found["kind"]), (1, "instrumentation"))
        self.assertEqual(
            " ".join(found),
            "version kind percent total applied unplaced losses unprofiled "
            "implausible mismatched notes repair problems recovered recoveries "
            "functions functions_run uninstrumented foreign unsampled",
        )
        self.assertEqual(
            " ".join(found["losses"][0]),
            "name demangled file line count cause detail fix",
        )
        self.assertEqual(
            " ".join(found["repair"]), "file percent total applied dropped changes"
        )

    def test_losses_are_ranked_and_cut_whatever_the_jobs(self):
        gone = "".join(f"f{n}:{n}:0\n 1: {n}\n" for n in range(1, 13))
        profile = self.save(gone + "work:22:0\n 1: 22\n")
        text = self.explain(profile, self.commands(), "-j1")
        self.assertEqual(text, self.explain(profile, self.commands(), "-j8"))
        self.assertRegex(
            text, r"78.0%  function gone, in 12 functions\n\nLosses:\n +12.0%  f12\n"
        )
        self.assertRegex(text, r"%  f3\n.*\n.*\n  and 2 more")
        self.assertIn("1.0%  f1\n", self.explain(profile, self.commands(), "--top=0"))

    def test_names_stay_text(self):
        name = 'a"\\\x1b[2J'
        profile = self.save(f"{name}:5:0\n 1: 5\nwork:5:0\n 1: 5\n")
        self.assertEqual(
            self.findings(profile, self.commands())["losses"][0]["name"], name
        )
        self.assertIn('a"\\\\x1b[2J\n', self.explain(profile, self.commands()))

    def lines_in_report(self, profile):
        self.explain(profile, self.commands(), "--html=report.html")
        data = data_of(self.folder / "report.html")
        texts = data["texts"]
        ((_, text, counts, remarks),) = (
            source for source in data["sources"] if texts[source[0]] == "work.c"
        )
        self.assertEqual(text, (self.folder / "work.c").read_text())
        return dict(counts), {line: texts[words] for line, _, words in remarks}

    def test_the_report_has_counts_and_losses_beside_the_source(self):
        profile = self.train()
        self.edit("sink += i;", "if (sink) sink += i;")
        counts, remarks = self.lines_in_report(profile)
        self.assertEqual(
            [counts.get(n) for n in (4, 8, 16, 17)], [333, None, 1000, 500]
        )
        self.assertRegex(remarks[6], "^control flow changed")

    def test_the_report_has_samples_and_remarks_beside_the_source(self):
        profile = self.save("work:9000:1\n 3: 400 odd:400\n 6: tiny:8000\n  1: 8000\n")
        counts, remarks = self.lines_in_report(profile)
        self.assertEqual((counts[11], counts[17]), (8000, 400))
        self.assertRegex(remarks[20], "^tiny inlined into work")

    def test_the_report_has_true_line_counts_or_says_so(self):
        profile = self.train("-fprofile-instr-generate")
        self.assertEqual(self.lines_in_report(profile), ({}, {}))
        (note,) = data_of(self.folder / "report.html")["notes"]
        self.assertIn("without line counts", note)
        self.lines_in_report(self.train())
        data = data_of(self.folder / "report.html")
        hottest = {data["names"][row[0]][0]: row[7] for row in data["functions"]}
        self.assertEqual(hottest, {"main": 3, "work": 15, "even": 7, "work.c;odd": 3})
        self.assertEqual(data["notes"], [])

    def test_the_count_of_a_line_is_the_sum_over_its_copies(self):
        self.edit("      odd(i);", "      odd(i), tiny(i), tiny(i);")
        counts, _ = self.lines_in_report(self.train())
        self.assertEqual((counts[11], counts[17]), (2000, 500))
        data = data_of(self.folder / "report.html")
        ((name, _, line, total, *_),) = data["inlined"]
        self.assertEqual(data["names"][name], ["work.c:10;tiny"])
        self.assertEqual((line, total), (10, 2000))

    def test_no_result_replaces_an_input(self):
        profile, code = self.train(), self.save(self.compiled(), "work.ll")
        before = profile.read_bytes(), code.read_bytes()
        commands = self.commands()
        for name in profile.name, "./work.ll", "main.c", commands.split("=")[1]:
            for option in "--html", "--repair":
                self.explain(profile, code, commands, f"{option}={name}", status=1)
                self.assertIn("would replace the input", self.stderr)
        for words in ["-o", profile], ["-o", "out", f"--remarks={code}"]:
            self.fails("would replace the input", "apply", "-p", profile, code, *words)
        self.assertEqual((profile.read_bytes(), code.read_bytes()), before)

    def test_a_database_is_followed_but_nothing_is_written(self):
        profile = self.train()
        self.edit("x % 3", "x % sizeof(TEXT) * WHOLE")
        self.save("-O2 -fprofile-use=absent.profdata", "flags")
        side = (
            "-MD -MF a.d -MJ a.json -save-temps -ftime-trace -fsave-optimization-record"
        )
        side += (
            " --coverage -g -gsplit-dwarf -fstack-usage --serialize-diagnostics a.dia"
        )
        defines = r"""-DTEXT="\"a b\"" '-DWHOLE=(1 + 0)'"""
        self.save("nop\n", "start.s")
        commands = self.database(
            *(
                {
                    "directory": "..",
                    "file": file,
                    "output": "a.o",
                    "command": f"{words} -c {file}",
                }
                for file, words in [
                    ("main.c", f"{CLANG} @flags {side}"),
                    ("work.c", f"{CLANG} @flags {defines} -o a.o"),
                    ("start.s", CLANG),
                    ("fast.asm", "absent-assembler"),
                    ("x.c", "gcc"),
                    ("y.c", "gcc"),
                ]
            )
        )
        before = set(self.folder.rglob("*"))
        text = self.explain(profile, commands, env={**os.environ, "TMPDIR": "build"})
        self.assertRegex(text, r"^100.0% ")
        self.assertRegex(self.stderr, r"^warning: gcc is not clang.*\n$")
        self.assertEqual(set(self.folder.rglob("*")), before)

    def test_a_signal_stops_the_compilers_and_tidies_up(self):
        os.mkfifo(self.folder / "slow.h")
        (self.folder / "scratch").mkdir()
        self.edit("volatile", '#include "slow.h"\nvolatile')
        with subprocess.Popen(
            ["pgokit", "explain", "-p", self.save(NO_COUNTS), self.commands()],
            cwd=self.folder,
            env={**os.environ, "TMPDIR": "scratch"},
        ) as child, open(self.folder / "slow.h", "wb", buffering=0) as header:
            child.terminate()
            self.assertEqual(child.wait(), -signal.SIGTERM)
            self.assertRaises(BrokenPipeError, header.write, b"\n")
        self.assertEqual(list((self.folder / "scratch").iterdir()), [])

    def test_bad_databases(self):
        entry = {"directory": "..", "file": "main.c"}
        for entries, message in [
            ([], "lists no compilations"),
            ([entry], "compile_commands.json:2: the entry has neither"),
            ([{"file": "a.c", "command": "cc"}], "missing required key 'directory'"),
            ([{**entry, "command": "cc 'a"}], "a quote in the command is not closed"),
            ([{**entry, "command": "cc", "directory": "no"}], "main.c: cannot enter"),
            ([{**entry, "command": "./no-compiler"}], "cannot run ./no-compiler"),
            ([{**entry, "command": f"{CLANG} -c absent.c"}], "absent.c"),
            ([{**entry, "command": "gcc -c main.c"}], "none of the commands"),
        ]:
            self.refuses(message, self.database(*entries))
        self.refuses("1.json:1: ", f"--compile-commands={self.save('[{]', '1.json')}")

    def test_bad_requests(self):
        self.refuses("no code given")
        self.refuses("absent.ll", "absent.ll")
        self.refuses("main.c:1:1", "main.c")
        self.refuses("from 0 to 100", self.commands(), "--fail-under=101")
        self.refuses("name a file", self.commands(), "--repair=-")
        self.edit("return rounds;", "return rounds")
        self.refuses("work.c:22:16: error: expected ';'", self.commands())
        self.explain(self.save(""), self.commands(), status=1)
        self.assertIn("nothing to explain", self.stderr)


unittest.main()
