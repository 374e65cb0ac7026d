# RUN: %python %s
"""LLVM's ways to spell options and name inputs; help, version and progress."""

import os
import pty
import subprocess
import time
import unittest

from counters import from_text, single, to_text
from tool_test import ToolTest


class CommandLine(ToolTest):
    def setUp(self):
        super().setUp()
        self.save(to_text(single(1) | single(0, name="idle")), "a")
        self.save(to_text(single(10)), "runs/b c")
        self.save(to_text(single(100)), "runs/deeper/d,e")

    def count(self, *arguments, **options):
        return from_text(self.text(*arguments, **options))["f", 1].counters[0]

    def test_spellings(self):
        for line in [
            "-o out --text --sparse a",
            "a -output=out -text -sparse=true -j=1",
            "--output out a -j2 --text=1 --sparse=True",
            "-o=out -num-threads 3 --instr -text -sparse -failure-mode all -- a",
        ]:
            with self.subTest(line=line):
                self.run_tool("pgokit", "merge", *line.split())
                self.assertEqual(self.stderr, "")
                self.assertEqual(
                    from_text((self.folder / "out").read_text()), single(1)
                )
                (self.folder / "out").unlink()
        self.assertIn("idle", self.text("-sparse=false", "a"))

    def test_inputs(self):
        self.assertEqual(self.count("runs", "a", "a"), 112)
        self.assertEqual(
            self.count("-weighted-input=2,runs", "--weighted-input", "3,a"), 223
        )
        listed = "\ufeff# runs\r\n3,a\r\n\r\n  runs/b c \r\nruns/deeper/d,e"
        self.assertEqual(self.count("-f", self.save(listed)), 113)
        self.assertEqual(self.count("-f", "-", input=listed), 113)
        self.assertEqual(self.count("-", input=to_text(single(7))), 7)

    def test_a_link_back_up_counts_nothing_twice(self):
        (self.folder / "runs/deeper/up").symlink_to("..")
        self.assertEqual(self.count("runs"), 110)

    def test_dumping_the_inputs(self):
        arguments = ["--dump-input-file-list", "a", "--weighted-input=2,runs"]
        found = self.run_tool("pgokit", "merge", *arguments)
        self.assertEqual(found, "1,a\n2,runs/b c\n2,runs/deeper/d,e\n")

    def test_response_files(self):
        self.save("\ufeff'runs/b c'\r\nruns/b\\ c \"a\"\r\n", "inner")
        self.save("merge --text\n@inner", "outer")
        self.assertEqual(
            from_text(self.run_tool("pgokit", "@outer"))["f", 1].counters, [21]
        )
        self.assertEqual(self.count("@inner", "a"), 22)
        self.save("@loop", "loop")
        self.refused("loop", "@loop")

    def test_mistakes(self):
        for message, arguments in [
            ("no input files", []),
            ("--spares", ["--spares", "a"]),
            ("maybe", ["--sparse=maybe", "a"]),
            ("some", ["--failure-mode=some", "a"]),
            ("two", ["-j", "two", "a"]),
            ("-j", ["a", "-j"]),
            ("positive integer", ["--weighted-input=0,a"]),
            ("Could not open file b: No such file", ["a", "b"]),
            ("list:2: ", ["-f", self.save("a\n-1,a\n", "list")]),
            ("(", ["--function=(", "a"]),
        ]:
            with self.subTest(arguments=arguments):
                self.refused(message, *arguments)
        self.run_tool("pgokit", "mrege", status=1)
        self.assertIn("unknown command 'mrege'", self.stderr)

    def test_an_option_without_effect_is_reported(self):
        self.merge("--use-md5", "a")
        self.assertRegex(self.stderr, "warning: .*--use-md5")

    def test_show_reports_the_options_that_change_nothing(self):
        front_end = self.save(":fe\nf\n1\n2\n5\n3\n")
        for others, option in [
            ("", "--counts"),
            ("", "--ic-targets"),
            ("", "--showcs"),
            ("", "--detailed-summary-cutoffs=500000"),
            ("--topn=1", "--profile-summary-cutoff-hot=9"),
            ("--all-functions --list-below-cutoff", "--memop-sizes"),
            ("--all-functions --text", "--detailed-summary"),
            ("--all-functions --text", "--value-cutoff=9"),
            ("--covered", "--topn=1"),
            ("--covered", "--function=g"),
        ]:
            report = self.show(*others.split(), front_end)
            self.assertEqual(self.stderr, "")
            self.assertEqual(self.show(*others.split(), option, front_end), report)
            self.assertIn(f"{option.split('=')[0]} has no effect", self.stderr)
        self.assertEqual(self.show("--text", front_end), "")
        self.assertIn("--text prints no function without", self.stderr)
        self.assertIn("[3]", self.show("--function=f", "--counts", front_end))
        self.assertEqual(self.stderr, "")

    def test_an_overridden_option_is_reported_and_the_last_wins(self):
        def stderr_of(*words):
            command = ["pgokit", *words]
            done = subprocess.run(command, cwd=self.folder, capture_output=True)
            self.assertEqual(done.returncode, 0, done.stderr)
            return done.stderr.decode()

        for words, earlier, later in (
            ("merge a -o x -o y", "--output=x", "--output=y"),
            ("merge a -o y -j1 -j 2", "--num-threads=1", "--num-threads=2"),
            ("merge a -o y --extbinary --text", "--extbinary", "--text"),
            ("merge a -o y --sparse --sparse=0", "--sparse", "--sparse=0"),
            ("show a --function=f --function g", "--function=f", "--function=g"),
            ("show a --json --show-format=text", "--json", "--show-format=text"),
        ):
            expected = f"warning: {earlier} is overridden by the later {later}\n"
            self.assertIn(expected, stderr_of(*words.split()))
        self.assertFalse((self.folder / "x").exists())
        self.assertIn(
            "does not undo", stderr_of("merge", "a", "--text", "--text=false")
        )
        repeated = "merge a -o y -o y -j2 -j 0x2 --text --text --extbinary=false"
        self.assertEqual(stderr_of(*repeated.split()), "")

    def test_a_report_never_replaces_its_input(self):
        before = (self.folder / "a").read_bytes()
        (self.folder / "link").symlink_to("a")
        for command in (["show"], ["order"], ["overlap", "runs/b c"]):
            for output in ("a", "./a", "runs/../a", "link"):
                self.fails("would replace the input", *command, "a", "-o", output)
        self.assertEqual((self.folder / "a").read_bytes(), before)

    def test_an_indexed_profile_goes_to_a_pipe_but_not_to_a_terminal(self):
        command = ["pgokit", "merge", self.folder / "a"]
        piped = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        self.assertEqual(piped, self.merge("a").read_bytes())
        _, device = pty.openpty()
        done = subprocess.run(command, stdout=device, stderr=subprocess.PIPE)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"cannot write an indexed profile to a terminal", done.stderr)

    def test_help_and_version(self):
        names = ["", "merge", "show", "info", "compare"]
        names += ["cov", "cov report", "cov show", "cov export"]
        for command in map(str.split, names):
            self.assertIn("Examples:\n", self.run_tool("pgokit", *command, "--help"))
            self.assertIn(
                "LLVM version 23", self.run_tool("pgokit", *command, "--version")
            )

    def slow_merge(self, stderr):
        os.mkfifo(pipe := self.path())
        command = ["pgokit", "merge", "-j1", "-o", "out", "a", pipe, "a"]
        merge = subprocess.Popen(command, cwd=self.folder, stderr=stderr)
        with open(pipe, "w") as writer:
            time.sleep(0.6)
            writer.write(to_text(single(1)))
        return merge.communicate()[1]

    def test_progress_appears_only_on_a_terminal(self):
        self.assertEqual(self.slow_merge(subprocess.PIPE), b"")
        terminal, device = pty.openpty()
        self.slow_merge(device)
        os.write(device, b".")  # So that reading cannot block.
        self.assertIn(b"Merging 2 of 3 files", os.read(terminal, 1000))


if __name__ == "__main__":
    unittest.main()
