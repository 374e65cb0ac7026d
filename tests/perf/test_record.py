"""Sampling processes that the tests start."""

# REQUIRES: pgokit-perf, x86-64-linux, llvm-13, llvm-22, perf_event_open
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import os
import re
import signal
import subprocess
import unittest
from pathlib import Path

from machine import has_branch_records, max_sample_rate, may_trace
from programs import INPUTS, build, calls, convert, functions, probe_flags
from programs import RECORD, record, refusal, run, single_step, start
from recordings import read_traces

RAN = {"work", "often", "seldom", "choose"}
TRACE_OFTEN = "--trace-overhead=50"
# seldom() gets about 4% of the timer's samples. Half a second at this rate gives it
# about 100, so chance alone cannot leave it out.
SAMPLE_OFTEN = "--frequency=4999"


def setUpModule():
    build("app", *probe_flags())
    run("clang-22", INPUTS / "refuse.c", "-o", "refuse")


class Commands(unittest.TestCase):
    def test_threads_forks_and_execs_are_followed(self):
        for command in (
            ["./app", "thread", 500],
            ["./app", "fork", 500],
            ["--binary=app", "sh", "-c", "./app spin 250 & ./app spin 250; wait"],
        ):
            counts, report = record(SAMPLE_OFTEN, *command)
            self.assertEqual(functions(counts), RAN, command)
            self.assertRegex(report, r"Samples: +[1-9]\d+ used of .* 0 lost")

    def test_the_command_keeps_standard_output(self):
        done = run("pgokit", "record", "-o", "-", "./app", status=1)
        self.assertIn("name a file", done.stderr)

    def test_for_an_old_compiler(self):
        run("pgokit", "record", "--for-llvm=13", "-o", "old", "./app", "spin", 200)
        run("pgokit", "record", "-o", "new", "./app", "spin", 200)
        compile = ["clang-13", "-O2", *probe_flags(), "-c", INPUTS / "work.c"]
        run(*compile, "-fprofile-sample-use=old")
        run(*compile, "-fprofile-sample-use=new", status=1)

    def test_the_command_gets_its_words_unchanged(self):
        Path("words").write_text("expanded")
        script = ["sh", "-c", './app spin 200; printf "%s\\n" "$@"', "sh"]
        for count in 4, 20:
            words = ["--", "@words", "-o", "a b"] * (count // 4)
            done = run(*RECORD, "--binary=app", "--", *script, *words)
            self.assertEqual(done.stdout.splitlines(), words)

    def test_the_kept_recording_gives_the_same_profile(self):
        counts, _ = record("--perf-data=kept", "./app", "spin", 150)
        self.assertEqual(convert("kept", "app"), counts)

    def test_the_exit_status_is_passed_on(self):
        for ending, status in ("exit 7", 7), ("kill -KILL $$", 137):
            script = f"./app spin 200; {ending}"
            command = [SAMPLE_OFTEN, "--binary=app", "sh", "-c", script]
            counts, _ = record(*command, status=status)
            self.assertIn("work", functions(counts))
        self.assertIn("cannot run", run(*RECORD, "./absent", status=127).stderr)
        run(*RECORD, "--binary=app", INPUTS / "work.c", status=126)

    def test_a_request_to_stop_reaches_the_command(self):
        command = [*RECORD, "./app", "thread", "20000"]
        process = start(self, *command, stderr=subprocess.DEVNULL)
        process.terminate()
        self.assertEqual(process.wait(), 128 + signal.SIGTERM)

    def test_mistakes_are_refused_before_the_command_runs(self):
        touch = ["--", "touch", "ran"]
        self.assertIn("gone", run(*RECORD, "--binary=gone", *touch, status=1).stderr)
        message = run(
            "pgokit", "record", "--binary=app", "-o", "no/p", *touch, status=1
        ).stderr
        self.assertIn("no/p", message)
        self.assertIn("--pid", run(*RECORD, "--duration=1", *touch, status=1).stderr)
        twice = run(*RECORD, "--perf-data=app", "./app", "spin", 1, status=1)
        self.assertIn("named twice", twice.stderr)
        self.assertFalse(Path("ran").exists())

    def test_lost_samples_are_reported(self):
        if int(os.uname().release.split(".")[0]) < 6:
            self.skipTest("needs Linux 6.0")
        # While pgokit is stopped its buffer fills.
        script = "kill -STOP $PPID; ./app spin 900; kill -CONT $PPID"
        pinned = ["taskset", "-c", min(os.sched_getaffinity(0))]
        options = ["--frequency=25000", "--binary=app"]
        _, report = record(*options, "sh", "-c", script, before=pinned)
        # The kernel lowers its limit when sampling is slow, so this is asked last.
        if max_sample_rate() < 25000:
            self.skipTest("kernel.perf_event_max_sample_rate is below 25000")
        self.assertNotIn("max_sample_rate", report)
        self.assertRegex(report, r"; [1-9]\d+ lost")

    def test_no_samples_is_an_error(self):
        command = ["record", "--binary=app", "-o", "empty", "true"]
        self.assertIn("no samples in app", run("pgokit", *command, status=1).stderr)
        self.assertFalse(Path("empty").exists())

    def test_a_refusal_by_the_kernel_says_what_to_change(self):
        done = run("./refuse", "perf", *RECORD, "./app", "thread", 1, status=1)
        self.assertRegex(
            done.stderr, "perf_event_open.*(CAP_PERFMON|perf_event_paranoid)"
        )
        self.assertEqual(done.stdout, "")


class RunningProcesses(unittest.TestCase):
    def test_for_a_while(self):
        service = start(self, "./app", "thread", "20000")
        counts, _ = record(SAMPLE_OFTEN, f"--pid={service.pid}", "--duration=1")
        self.assertIn("work", functions(counts))
        self.assertIsNone(service.poll())

    def test_one_that_has_gone(self):
        gone = subprocess.Popen(["true"])
        gone.wait()
        self.assertIn("no process", refusal("record", f"--pid={gone.pid}"))


class Traces(unittest.TestCase):
    def traced(self, *arguments, relation="child", **options):
        if not may_trace(relation):
            self.skipTest(f"a process may not trace its {relation} here")
        counts, report = record(TRACE_OFTEN, "--perf-data=kept", *arguments, **options)
        self.assertNotIn("no branch traces", report)
        return counts, report

    def test_each_trace_is_a_way_that_the_program_takes(self):
        for level in "-O0", "-O2", "-march=native":
            steps = single_step(build("static", "-g", "-static", level))
            known = set(steps.addresses)
            truth = " ".join(map(str, steps.branches))
            self.traced("./static", "spin", 200)
            symbols = run("llvm-nm-22", "static").stdout
            entry = int(re.search(r"(\w+) T work\n", symbols)[1], 16)
            longest = 0
            for trace in read_traces("kept"):
                # Each call of work() is checked by itself, as its caller differs.
                pieces = [[]]
                for source, target in trace:
                    if target == entry or not {source, target} <= known:
                        pieces.append([])
                    elif target != steps.following[source]:
                        pieces[-1].append((source, target))
                for piece in pieces:
                    self.assertTrue(" ".join(map(str, piece)) in truth, (level, piece))
                    longest = max(longest, len(piece))
            self.assertGreater(longest, 150, level)

    def test_indirect_calls_get_their_true_shares(self):
        targets = calls(self.traced("./app", "spin", 200)[0], "work")
        self.assertAlmostEqual(targets["often"] / targets["seldom"], 3, delta=0.2)
        self.assertAlmostEqual(targets["choose"] / targets["seldom"], 4, delta=0.2)

    def test_a_thread_that_exits_is_not_called_a_refusal(self):
        if not may_trace("child"):
            self.skipTest("a process may not trace its child here")
        script = "for i in $(seq 100); do ./app thread 1 & ./app fork 1; done"
        _, report = record(TRACE_OFTEN, "--binary=app", "sh", "-c", script)
        self.assertNotRegex(report, "ptrace|PTRACE")

    def test_a_running_process_is_traced(self):
        service = start(self, "./app", "thread", "20000")
        options = [f"--pid={service.pid}", "--duration=0.5"]
        _, report = self.traced(*options, relation="sibling")
        self.assertRegex(report, r"from [1-9]\d* branch traces")
        self.assertIsNone(service.poll())

    def test_traces_need_no_ptrace(self):
        # LeakSanitizer does need it.
        before = ["env", "LSAN_OPTIONS=detect_leaks=0", "./refuse", "ptrace"]
        _, report = self.traced("./app", "spin", 200, before=before)
        self.assertRegex(report, r"from [1-9]\d+ branch traces")

    def test_without_access_to_memory_the_timer_serves(self):
        before = ["./refuse", "memory"]
        options = [TRACE_OFTEN, SAMPLE_OFTEN]
        counts, report = record(*options, "./app", "spin", 500, before=before)
        self.assertEqual(functions(counts), RAN)
        if has_branch_records():
            self.skipTest("this machine has branch records")
        self.assertIn("estimated from time", report)
        self.assertIn("took no branch traces", report)
        _, report = record("--trace-overhead=0", "./app", "spin", 200, before=before)
        self.assertNotIn("branch traces", report)


unittest.main()
