# RUN: %python %s
# REQUIRES: optimize, llvm-22
# UNSUPPORTED: quick, sanitizers
"""What `optimize` says when something goes wrong, and what it leaves behind."""

import os
import signal
import subprocess
import time
import unittest
from pathlib import Path

from projects import (
    CLANG,
    MAKE,
    QUICK_TIMING,
    OptimizeTest,
    needs,
    script,
    snapshot,
)


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@needs("make")
class Failures(OptimizeTest):
    def setUp(self):
        super().setUp()
        self.write(MAKE)
        self.environment["CC"] = "gcc"

    def results(self):
        kept = snapshot(self.out, self.out / "work")
        files = {path: kept[path] for path in kept if "logs" not in path.parts}
        return files, snapshot((self.out / "optimized").resolve())

    def test_a_build_that_fails_and_is_then_put_right(self):
        self.edit("work.c", "return n * 3;", "return nonsense;")
        self.optimize_fails(
            "the baseline build failed", "command: make -j", "nonsense", "fix: "
        )
        self.edit("work.c", "nonsense", "n")
        self.optimize_fully()

    def test_a_missing_profile_runtime(self):
        resources = self.run_tool(CLANG, "-print-resource-dir").strip()
        (self.folder / "include").symlink_to(f"{resources}/include")
        compiler = script(f'exec {CLANG} -resource-dir={self.folder} "$@"')
        self.write({"../cc": compiler})
        self.environment["CC"] = str(self.folder / "cc")
        self.optimize_fails("the instrumented build failed", "libclang-rt-22-dev")

    def test_a_compiler_that_is_run_by_its_full_path(self):
        self.edit("Makefile", "CC = cc", "CC = /usr/bin/gcc")
        del self.environment["CC"]
        self.optimize_fails("not seen to compile", "name the compiler in CC")

    def test_a_build_that_would_write_beside_the_project(self):
        self.write({"../lib/more.c": "int more;"})
        self.edit("Makefile", "\t$(CC)", "\tcd ../lib && $(CC) -c more.c\n\t$(CC)")
        self.optimize_fails("would write in", "give --source the folder")
        self.assertEqual(os.listdir(self.folder / "lib"), ["more.c"])

    def test_failed_trainings_leave_the_earlier_result(self):
        self.optimize_fully()
        before = self.results()
        for training, parts in (
            (["sh", "-c", "echo last words; exit 4"], ["status 4", "  last words\n"]),
            (["{}/absent"], ["status 127", "cannot run", "has made {}/app."]),
            (["{}/app 2"], ["as separate words"]),
            (["sh", "-c", "kill -SEGV $$"], ["Segmentation fault"]),
            (["true"], ["it wrote no profile", "command: true", "calls exit()"]),
        ):
            self.optimize_fails("the training stage failed", *parts, train=training)
        self.assertEqual(self.results(), before)

    def test_commands_as_people_mistype_them(self):
        self.write({"crlf.sh": "#!/bin/sh\r\nmake\r\n", "build.sh": script("make")})
        for command, advice in (
            ("./crlf.sh", "end in CRLF"),
            ("build.sh", "write ./build.sh"),
            ("$CC main.c work.c -o app", "sh -c"),
            ("gcc *.c -o app", "sh -c"),
        ):
            self.optimize_fails(advice, arguments=[f"--build={command}"])
        late_gate = ["{}/app", "--fail-under-speedup=9"]
        self.optimize_fails("comes after the training command", train=late_gate)

    def test_files_of_the_users_in_the_output_folder(self):
        self.write({"pgo/report.html": "mine", "pgo/gcc-profile/notes": "mine"})
        self.optimize_fails("pgo/report.html is in the way")
        (self.out / "report.html").unlink()
        self.optimize()
        self.assertEqual((self.out / "gcc-profile.old/notes").read_text(), "mine")

    def test_gcc_cannot_be_silenced_about_a_foreign_profile(self):
        self.write({"../foreign/other.gcda": "counts"})
        self.environment["CFLAGS"] = "-w -fdiagnostics-color=always"
        arguments = ["--profile=../foreign"]
        self.optimize_fails("nothing-applies", arguments=arguments, status=2, train=())

    def test_too_little_training(self):
        self.write({"input": "1"})
        self.environment["CC"] = CLANG
        self.optimize_fails("fails its check", status=2, train=["{}/app", "input"])
        self.assertFalse((self.out / "optimized").exists())

    def test_benchmarks_that_go_wrong(self):
        def bench(text):
            self.write({"../bench": script(f'case "$1" in {text} esac')})
            return ["--bench=../bench {}", QUICK_TIMING]

        self.optimize_fails("has made {}/app", arguments=["--bench={}/absent"])
        gated = [*bench("*) exit 1;;"), "--fail-under-speedup=1"]
        self.optimize_fails("make the benchmark exit with 0", arguments=gated)
        self.optimize_fails(
            "the optimized program exited with status 5, but the baseline",
            arguments=bench("*/optimized*) exit 5;;"),
        )
        self.assertFalse((self.out / "optimized").exists())

        self.optimize(*bench("*/optimized*) echo other;;"))
        self.assertIn("prints different output", self.stderr)
        self.optimize(*bench('*) echo "$1"; echo $$;;'))
        self.assertNotIn("prints different", self.stderr)
        self.assertIn("only the lines that stay the same", self.stderr)
        self.optimize(*bench("*/optimized*) echo $$; echo b;; *) echo $$; echo a;;"))
        self.assertIn("prints different output", self.stderr)
        self.optimize(*bench("*/optimized*) echo $$;; *) echo $$; echo;;"))
        self.assertIn("prints different output", self.stderr)

    def test_a_signal_in_each_stage_ends_stubborn_children(self):
        # This hangs in the stage that the file `where` names, and ignores signals.
        gate = f"""
            case "$1" in $(cat {self.folder}/where))
                trap '' INT TERM HUP
                setsid sleep 200 &
                echo $$ $! >{self.folder}/new && mv {self.folder}/new {self.folder}/ids
                exec sleep 200
            esac
        """
        self.write({"../gate": script(gate), "../where": "none"})
        self.edit("Makefile", "\t$(CC)", f"\t{self.folder}/gate build$(PWD)\n\t$(CC)")
        self.optimize_fully()
        before = self.results()
        self.edit("work.h", "EDITION 1", "EDITION 2")
        command = ["pgokit", "optimize", "--bench=../gate bench{}", "--"]
        command += ["sh", "-c", "../gate training && {}/app"]
        ids = self.folder / "ids"
        for where, number in (
            ("build*/baseline/*", signal.SIGINT),
            ("training", signal.SIGTERM),
            ("build*/optimized*", signal.SIGHUP),
            ("bench*/optimized*", signal.SIGINT),
        ):
            self.write({"../where": where})
            ids.unlink(missing_ok=True)
            with subprocess.Popen(
                command,
                cwd=self.source,
                env=self.environment,
                stderr=subprocess.DEVNULL,
                preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
            ) as run:
                while not ids.exists():
                    self.assertIsNone(run.poll(), where)
                    time.sleep(0.02)
                try:
                    self.optimize_fails("another 'pgokit optimize' is at work")
                finally:
                    run.send_signal(number)
            self.assertEqual(run.returncode, -number, where)
            self.assertFalse(any(map(is_running, ids.read_text().split())), where)
            self.assertEqual(self.results(), before, where)
            self.assertEqual(self.run_here("pgo/optimized/app"), "edition 1\n")
        self.optimize_fully()
        self.assert_edition(2)


unittest.main()
