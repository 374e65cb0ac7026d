# RUN: %python %s
"""`compare`: its output and errors, and how it runs and ends its commands."""

import json
import os
import pty
import shlex
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from tool_test import ToolTest

SHORTEST = "--max-time=0.000001"  # This leaves a warm-up and six pairs.


class Compare(ToolTest):
    def compare(self, *arguments, **options):
        return self.run_tool("pgokit", "compare", SHORTEST, *arguments, **options)

    def script(self, text):
        return shlex.join(["sh", str(self.save(text))])

    def lines(self, name):
        return (self.folder / name).read_text().splitlines()

    def test_text(self):
        self.assertRegex(
            self.compare("echo out", "sh -c 'echo err >&2'"),
            r"^ +Wall +CPU  Command\n.*s +echo out\n.*s +sh -c .*\n\n.*\.\n"
            r"Speed-up: \S+ \(95% interval \S+x to \S+x, 6 pairs of runs.*\)\n$",
        )
        self.assertEqual(self.stderr, "")

    def test_json(self):
        found = json.loads(self.compare("--json", "true", 'echo "é"'))
        self.assertLess(found.pop("speedup_low"), found["speedup"])
        self.assertLess(found.pop("speedup"), found.pop("speedup_high"))
        self.assertIn(found.pop("verdict"), ["faster", "slower", "none"])
        self.assertIsInstance(found.pop("reached_precision"), bool)
        for key in "seconds", "cpu_seconds":
            self.assertEqual(len(found.pop(key)), 2)
        commands = ["true", 'echo "é"']
        self.assertEqual(
            found, {"version": 1, "commands": commands, "confidence": 0.95, "pairs": 6}
        )

    def test_runs_come_in_balanced_pairs_without_input(self):
        script = self.script('echo "$1$(cat)" >>order; echo ${#PGOKIT_PADDING} >>sizes')
        self.compare(f"{script} 'a|$b'", f"{script} c\\;", input="not for them")
        order = self.lines("order")
        pairs = list(zip(order[::2], order[1::2]))
        forward, backward = ("a|$b", "c;"), ("c;", "a|$b")
        self.assertEqual(sorted(pairs), 4 * [forward] + 3 * [backward])
        self.assertGreater(len(set(self.lines("sizes"))), 1)

    def test_files_that_only_one_command_uses_are_read_afresh(self):
        if self.run_tool("stat", "-f", "-c%T", ".").strip() == "tmpfs":
            self.skipTest("the temporary folder is a tmpfs")
        source = self.save(
            "#include <fcntl.h>\n#include <stdio.h>\n"
            "int posix_fadvise64(int fd, off_t start, off_t len, int advice) {\n"
            '  char link[64], path[4096]; sprintf(link, "/proc/self/fd/%d", fd);\n'
            "  if (advice == POSIX_FADV_DONTNEED) puts(realpath(link, path));\n"
            "  return fflush(stdout); }\n",
            "spy.c",
        )
        self.run_tool("gcc", "-include", "stdlib.h", "-shared", "-fPIC", source)
        shutil.copy(shutil.which("sleep"), self.folder / "hidden")
        script = self.script("[ -e $1 ] || { : >$1; $2 0.3; }")
        env = os.environ | {"LD_PRELOAD": str(self.folder / "a.out")}
        env["ASAN_OPTIONS"] = env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        dropped = self.compare(f"{script} a ./hidden", f"{script} b sleep", env=env)
        self.assertIn(f"{self.folder.resolve()}/hidden\n", dropped)
        self.assertNotIn(f"{Path(shutil.which('sh')).resolve()}\n", dropped)

    def test_gate(self):
        self.compare("--fail-under-speedup=1e-9", "true", "true")
        text = self.compare("--fail-under-speedup=1e6", "true", "true", status=2)
        self.assertIn("Speed-up: ", text)
        self.assertIn("but --fail-under-speedup is 1e+06", self.stderr)

    def test_usage(self):
        for message, *arguments in [
            ("two commands, each in quotes, found 3", "ls", "a", "b"),
            ("the first command: the command is empty", " ", "true"),
            ("the second command: a quote is left open", "true", "echo 'a"),
            ('write: sh -c "echo \\"\\$a\\" >b"', 'echo "$a" >b', "true"),
            ("'&&' needs a shell", "true", "true&&true"),
            ("write: env A_1=b true", "A_1=b true", "true"),
            ("--max-time expects a number above 0", "--max-time=0", "true", "true"),
            ("--precision must be above 0.5", "--precision=0.5", "true", "true"),
            ("the second command: cannot run ./absent", "true", "./absent"),
        ]:
            with self.subTest(message):
                self.fails(message, "compare", *arguments)

    def test_failing_commands(self):
        failing = self.script("seq 100 >&2; exit 3")
        self.fails("second command exited with status 3", "compare", "true", failing)
        self.assertRegex(self.stderr, r":\nerror: 96\n(.*\n){4}.*--allow-failure\n$")
        self.fails("status 137 (Killed)", "compare", self.script("kill -9 $$"), "true")
        self.compare("--allow-failure", failing, failing)
        self.assertEqual(self.stderr, "")
        self.compare("--allow-failure", "true", failing)
        self.assertIn("warning: the commands exit with statuses 0 and 3", self.stderr)
        self.compare("--allow-failure", "mkdir once", "true", status=1)
        self.assertIn("first command exited with status 1 on run 2", self.stderr)

    def assert_gone(self, pids):
        self.assertEqual([pid for pid in pids if Path("/proc", pid).exists()], [])

    def test_leftovers_are_ended(self):
        server = self.script("[ -e pid ] || { setsid sleep 100 & echo $! >pid; }")
        self.compare("true", server)
        self.assertIn("warning: the second command left processes", self.stderr)
        self.assert_gone(self.lines("pid"))

    def start(self, *command, **options):
        def heed_signals():
            for number in signal.SIGINT, signal.SIGHUP:
                signal.signal(number, signal.SIG_DFL)

        process = subprocess.Popen(
            command, cwd=self.folder, preexec_fn=heed_signals, **options
        )
        self.addCleanup(process.kill)
        return process

    def stop_when_ready(self, process, number):
        ready = self.folder / "ready"
        while not ready.exists():
            self.assertIsNone(process.poll())
            time.sleep(0.01)
        ready.unlink()
        process.send_signal(number)
        self.assertEqual(process.wait(), -number)

    def test_a_stop_signal_ends_every_descendant(self):
        tree = self.script(
            "$1; echo $$ >pids; (setsid sleep 100 & echo $! >>pids)\n"
            "sleep 100 & echo $! >>pids; kill -STOP $!; : >ready; sleep 100"
        )
        for number, first_step in [
            (signal.SIGINT, "eval trap '' INT TERM"),
            (signal.SIGTERM, ":"),
            (signal.SIGHUP, ":"),
        ]:
            with self.subTest(number.name):
                command = f"{tree} {shlex.quote(first_step)}"
                process = self.start("pgokit", "compare", command, "true")
                self.stop_when_ready(process, number)
                self.assert_gone(self.lines("pids"))

    def test_a_child_from_before_exec_is_left_alone(self):
        waiting = shlex.quote(self.script(": >ready; sleep 100"))
        line = f"sleep 100 & echo $! >pid; exec pgokit compare {waiting} true"
        self.stop_when_ready(self.start("sh", "-c", line), signal.SIGTERM)
        (pid,) = self.lines("pid")
        self.assertNotIn(") Z ", Path("/proc", pid, "stat").read_text())
        os.kill(int(pid), signal.SIGKILL)

    def test_progress_on_a_terminal_is_cleared(self):
        terminal, device = pty.openpty()
        slow = self.script("[ -e done ] || { : >done; sleep 0.6; }")
        command = ["pgokit", "compare", SHORTEST, slow, "true"]
        self.start(*command, stdout=subprocess.DEVNULL, stderr=device).wait()
        os.write(device, b".")
        shown = b""
        while not shown.endswith(b"."):
            shown += os.read(terminal, 1000)
        self.assertRegex(shown, rb"Timing: 0 pairs of runs.*\r\033\[K\.$")


if __name__ == "__main__":
    unittest.main()
