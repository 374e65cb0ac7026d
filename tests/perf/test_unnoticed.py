"""A recorded program sees what it would see without pgokit."""

# REQUIRES: pgokit-perf, x86-64-linux, llvm-22, perf_event_open
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import os
import random
import re
import resource
import signal
import subprocess
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from machine import may_trace
from programs import INPUTS, probe_flags, run

INHERITABLE = "XFSZ", "PIPE", "HUP", "INT", "QUIT", "TERM", "CHLD", "ALRM", "FPE"
TRACE_OFTEN = ["--trace-overhead=50", "--frequency=4999"]

# It counts a signal, and prints the count when the next real-time signal comes.
COUNTER = """
import os, signal, sys
number, count = int(sys.argv[1]), 0
signal.pthread_sigmask(signal.SIG_BLOCK, {number, signal.SIGRTMIN})
signal.alarm(60)  # A signal that never comes must not hang the test.
print(os.getpid(), flush=True)
while signal.sigwait({number, signal.SIGRTMIN}) == number:
    count += 1
    print("got it", flush=True)
print(count)
"""


def setUpModule():
    flags = ["-O2", "-pthread", *probe_flags()]
    run("clang-22", *flags, INPUTS / "observer.c", "-o", "observer")


def launcher(seed):
    """Return a command that hands seeded signal settings and limits to the next."""
    choose = random.Random(seed)
    ignored, blocked = (",".join(choose.sample(INHERITABLE, 3)) for _ in range(2))
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    return [
        *("prlimit", f"--nofile={choose.randrange(300, 900)}:{hard_limit}", "env"),
        *(f"--ignore-signal={ignored}", f"--block-signal={blocked}"),
    ]


class Observers(unittest.TestCase):
    def compare(self, seed):
        before, command = launcher(seed), ["./observer", seed]
        record = ["pgokit", "record", *TRACE_OFTEN, "-o", f"{seed}.prof", "--"]
        alone = run(*before, *command).stdout
        self.assertIn("\n0 short writes", alone)
        self.assertNotIn("error", alone)
        recorded = run(*before, *record, *command)
        self.assertEqual(recorded.stdout, alone, seed)
        traces = re.search(r"from (\d+) branch traces", recorded.stderr)
        return int(traces[1]) if traces else 0

    def test_signals_errors_and_masks_are_those_of_an_unrecorded_run(self):
        seeds = [seed for seed in range(16) if seed & 2 or not seed & 4]
        with ThreadPoolExecutor(2) as pool:
            traces = dict(zip(seeds, pool.map(self.compare, seeds)))
        if not may_trace("child"):
            self.skipTest("a process may not trace its child here")
        for seed, count in traces.items():
            # The first of several threads is never stopped for its vector registers.
            if seed & 7 != 7:
                self.assertGreater(count, 10, (seed, traces))


def children_of(pid):
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


class Signals(unittest.TestCase):
    def deliveries(self, number, send):
        """Return how often the command gets the signal that send() sends."""
        options = ["--binary=observer", "-o", "none", "--"]
        command = [sys.executable, "-c", COUNTER, str(int(number))]
        with subprocess.Popen(
            ["env", "--default-signal", "pgokit", "record", *options, *command],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as recorder:
            pid = int(recorder.stdout.readline())
            send(recorder, pid, number)
            self.assertEqual(recorder.stdout.readline(), b"got it\n")
            recorder.send_signal(signal.SIGCONT)
            time.sleep(0.2)  # for a second one to come
            self.assertIsNone(recorder.poll())
            os.kill(pid, signal.SIGRTMIN)
            return int(recorder.stdout.read().split()[-1])

    def check(self, send):
        names = "TERM", "INT", "HUP", "QUIT", "USR1"
        numbers = [signal.Signals[f"SIG{name}"] for name in names]
        with ThreadPoolExecutor(len(numbers)) as pool:
            counts = pool.map(lambda number: self.deliveries(number, send), numbers)
        self.assertEqual(dict(zip(names, counts)), dict.fromkeys(names, 1))

    def test_one_for_pgokit_is_passed_on(self):
        self.check(lambda recorder, _, number: recorder.send_signal(number))

    # pgokit is held until the command has taken the signal, so that two could not merge.
    def test_one_for_the_group_comes_once(self):
        def send(recorder, _, number):
            recorder.send_signal(signal.SIGSTOP)
            os.killpg(recorder.pid, number)

        self.check(send)

    def test_one_for_each_process_of_a_service_comes_once(self):
        def send(recorder, _, number):
            recorder.send_signal(signal.SIGSTOP)
            for pid in recorder.pid, *children_of(recorder.pid):
                os.kill(int(pid), number)

        self.check(send)

    def test_one_for_everything_named_pgokit_is_passed_on(self):
        def send(recorder, command, number):
            for pid in recorder.pid, *map(int, children_of(recorder.pid)):
                names = [Path(f"/proc/{pid}/{name}") for name in ("comm", "cmdline")]
                if pid != command and any("pgokit" in n.read_text() for n in names):
                    os.kill(pid, number)

        self.check(send)


unittest.main()
