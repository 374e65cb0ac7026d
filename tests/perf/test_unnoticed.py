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
from programs import INPUTS, probe_flags, run, start

INHERITABLE = "XFSZ", "PIPE", "HUP", "INT", "QUIT", "TERM", "CHLD", "ALRM", "TSTP"
TRACE_OFTEN = ["--trace-overhead=50", "--frequency=4999"]

# It counts a signal, and prints the count when the next real-time signal comes.
COUNTER = """
import os, signal, sys
number, count = int(sys.argv[1]), 0
signal.pthread_sigmask(signal.SIG_BLOCK, {number, signal.SIGRTMIN})
if sys.argv[2:]:
    os.setpgid(0, 0)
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
        if seed & 16 and not os.geteuid():
            before = ["setpriv", "--bounding-set=-sys_nice", *before]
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
        seeds += [16 + 9, 16 + 11, 16 + 14]  # without real-time priority
        with ThreadPoolExecutor(2) as pool:
            traces = dict(zip(seeds, pool.map(self.compare, seeds)))
        if not may_trace("child"):
            self.skipTest("a process may not trace its child here")
        for seed, count in traces.items():
            # pgokit may be unable to stop a thread for its vector registers.
            if not seed & 1:
                self.assertGreater(count, 10, (seed, traces))


def children_of(pid):
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


class Signals(unittest.TestCase):
    def deliveries(self, number, send, *arguments):
        """Return how often the command gets the signal that send() sends."""
        options = ["--binary=observer", "-o", "none", "--"]
        command = [sys.executable, "-c", COUNTER, str(int(number)), *arguments]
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

    def check(self, send, *arguments):
        names = "TERM", "INT", "HUP", "QUIT", "USR1", "PWR"

        def count(name):
            return self.deliveries(signal.Signals[f"SIG{name}"], send, *arguments)

        with ThreadPoolExecutor(len(names)) as pool:
            counts = pool.map(count, names)
        self.assertEqual(dict(zip(names, counts)), dict.fromkeys(names, 1))

    def test_one_for_pgokit_is_passed_on(self):
        self.check(lambda recorder, _, number: recorder.send_signal(number))

    # pgokit is held until the command has taken the signal, so that two cannot merge.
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
        self.check(send, "in its own group")

    def test_one_for_the_group_is_passed_to_a_command_that_has_left_it(self):
        def send(recorder, _, number):
            os.killpg(recorder.pid, number)

        self.check(send, "in its own group")

    def test_one_for_the_parent_goes_to_the_parent(self):
        inner = "pgokit record --binary=observer -o none"
        inner += " sh -c 'kill -USR1 $PPID; sleep .3; echo alive'"
        script = f"trap 'echo ready' USR1; {inner}; true"
        self.assertEqual(run("sh", "-c", script).stdout, "alive\nready\n")

    def test_one_for_everything_named_pgokit_is_passed_on(self):
        def send(recorder, command, number):
            for pid in recorder.pid, *map(int, children_of(recorder.pid)):
                names = [Path(f"/proc/{pid}/{name}") for name in ("comm", "cmdline")]
                if pid != command and any("pgokit" in n.read_text() for n in names):
                    os.kill(pid, number)

        self.check(send)


class Suspension(unittest.TestCase):
    def test_suspending_pgokit_leaves_the_program_running(self):
        # This loop needs its vector registers, so each trace stops it under ptrace.
        Path("floats.c").write_text(
            "#include <stdio.h>\nvolatile int sink; int main(int n, char **words) {"
            ' puts("started"); fflush(stdout);'
            " for (double x = n * .3;;) if ((x = 3.9 * x * (1 - x)) > .97) sink++; }"
        )
        run("clang-22", "-O2", *probe_flags(), "floats.c", "-o", "floats")
        pid = start(self, "./floats").pid
        command = ["env", "--default-signal", "pgokit", "record", *TRACE_OFTEN]
        command += [f"--pid={pid}", "-o", "floats.prof"]
        options = {"stderr": subprocess.DEVNULL, "process_group": 0}
        with subprocess.Popen(command, **options) as recorder:
            states = []
            for _ in range(40):
                time.sleep(0.02)
                recorder.send_signal(signal.SIGTSTP)
                os.waitpid(recorder.pid, os.WUNTRACED)
                states.append(Path(f"/proc/{pid}/stat").read_text().split()[2])
                recorder.send_signal(signal.SIGCONT)
            recorder.terminate()
        self.assertEqual((recorder.returncode, set(states)), (0, {"R"}))


unittest.main()
