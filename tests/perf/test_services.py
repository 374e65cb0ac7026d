"""Recording several processes, short ones, and those of other users."""

# REQUIRES: pgokit-perf, x86-64-linux, llvm-22, perf_event_open
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import os
import re
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from machine import has_branch_records, setting
from programs import INPUTS, RECORD, functions, parse, probe_flags, record, refusal
from programs import run, start

BRIEFLY = "--duration=0.4"


def setUpModule():
    flags = ["-O2", "-pthread", "-Wl,--build-id", *probe_flags()]
    run("clang-22", *flags, INPUTS / "service.c", "-o", "service")


def total(counts, function):
    places = (place for place in counts if place[0] == function)
    return sum(counts[place] for place in places if place[-1].isdigit())


def workers(counts):
    return {name for name in functions(counts) if name.startswith("in_")}


def samples(report):
    return int(re.search(r"Samples: +\d+ used of (\d+)", report)[1])


class Processes(unittest.TestCase):
    def test_descendants_that_already_run_are_included(self):
        family = start(self, "./service", "family")
        counts, _ = record(f"--pid={family.pid}", BRIEFLY)
        self.assertEqual(workers(counts), {"in_child", "in_grandchild"})

    def test_several_are_named(self):
        services = [start(self, "./service", mode) for mode in ("family", "single")]
        counts, _ = record(*(f"--pid={each.pid}" for each in services), BRIEFLY)
        self.assertEqual(workers(counts), {"in_child", "in_grandchild", "in_main"})

    def test_one_that_is_named_twice_is_sampled_once(self):
        parent = start(self, "./service", "single").pid
        child = Path(f"/proc/{parent}/task/{parent}/children").read_text().strip()
        pids = [f"--pid={pid}" for pid in (parent, child, child)]
        _, report = record(*pids, "--frequency=1000", BRIEFLY)
        self.assertLess(samples(report), 500)

    def test_an_exec_by_another_thread_is_sampled_once(self):
        pid = start(self, "./service", "exec").pid
        _, report = record(f"--pid={pid}", "--frequency=1000", "--duration=1.2")
        self.assertLess(samples(report), 1200)

    def test_one_whose_first_thread_has_ended(self):
        pid = start(self, "./service", "headless").pid
        self.assertEqual(workers(record(f"--pid={pid}", BRIEFLY)[0]), {"in_task"})

    def test_many_threads_with_few_descriptors(self):
        pid = start(self, "./service", "pool", "busy").pid
        before = ["prlimit", f"--nofile={110 * os.cpu_count() + 50}"]
        counts, _ = record(f"--pid={pid}", BRIEFLY, before=before)
        self.assertEqual(workers(counts), {"in_task"})

    def test_mistakes(self):
        self.assertIn("--pid expects", refusal("record", "--pid=1,2"))
        self.assertIn("is not a cgroup", refusal("record", f"--cgroup={Path.cwd()}"))
        self.assertIn("--overhead expects", refusal("record", "--overhead=0", "true"))


class Cgroups(unittest.TestCase):
    def make_cgroup(self, *parents):
        for parent in parents:
            folder = Path(parent, f"pgokit-test-{os.getpid()}")
            if (folder.parent / "cgroup.procs").exists() and os.access(parent, os.W_OK):
                folder.mkdir()
                self.addCleanup(self.remove_cgroup, folder)
                return folder
        self.skipTest("cannot create a cgroup")

    def remove_cgroup(self, folder):
        while (folder / "cgroup.procs").read_text():
            time.sleep(0.01)
        folder.rmdir()

    def setUp(self):
        self.unit = self.make_cgroup("/sys/fs/cgroup", "/sys/fs/cgroup/unified")

    def start_in(self, folder, mode):
        script = 'echo $$ >"$0/cgroup.procs" && exec ./service "$1"'
        return start(self, "sh", "-c", script, folder, mode)

    def test_members_below_it_are_recorded_and_outsiders_are_not(self):
        self.assertIn("has no process", refusal("record", f"--cgroup={self.unit}"))
        self.start_in(self.make_cgroup(self.unit), "single")
        start(self, "./service", "family")
        for name in self.unit, f"/{self.unit.name}":
            counts, _ = record(f"--cgroup={name}", BRIEFLY)
            self.assertEqual(workers(counts), {"in_main"})

    def test_a_service_that_restarts_is_followed(self):
        first = self.start_in(self.unit, "single")
        options = [f"--cgroup={self.unit}", "--duration=2.5", "--perf-data=kept"]
        with subprocess.Popen([*RECORD, *options], stderr=subprocess.PIPE) as recorder:
            while not Path("kept").exists() and recorder.poll() is None:
                time.sleep(0.01)
            time.sleep(0.3)
            first.terminate()
            self.start_in(self.unit, "family")
            report = recorder.stderr.read()
        counts = parse(Path("out.prof").read_text())
        expected = {"in_main", "in_child", "in_grandchild"}
        self.assertEqual(workers(counts), expected, report)


class Bursts(unittest.TestCase):
    def test_short_threads_and_processes_count_as_much_as_a_long_one(self):
        options = ["--frequency=1999", "--trace-overhead=30"]
        for mode in "threads", "processes":
            counts, report = record(*options, "./service", mode)
            self.assertIn("in bursts", report)
            ratio = total(counts, "in_task") / total(counts, "in_main")
            self.assertTrue(1 / 3 < ratio < 3, (mode, ratio, report))

    def test_starting_a_pool_of_threads_brings_none(self):
        _, report = record("--frequency=997", "./service", "pool")
        self.assertNotIn("bursts", report)

    def test_a_program_that_often_sleeps_is_sampled(self):
        counts, _ = record("./service", "sleepy")
        self.assertEqual(workers(counts), {"in_task"})


class OtherUsers(unittest.TestCase):
    def setUp(self):
        if os.geteuid() or setting("perf_event_paranoid") > 2:
            self.skipTest("needs root, and sampling by ordinary users")
        # Another user may be unable to reach the build.
        self.folder = Path(tempfile.mkdtemp(dir="/tmp"))
        self.addCleanup(shutil.rmtree, self.folder)
        self.folder.chmod(0o777)
        for program in "service", shutil.which("pgokit-perf"):
            shutil.copy(program, self.folder)
        user = 20000 + os.getpid() % 40000
        self.as_user = ["setpriv", f"--reuid={user}", "--regid=77", "--clear-groups"]
        self.record = ["./pgokit-perf", "record", "-o", "/dev/null"]

    def test_traces_need_no_privilege(self):
        if setting("yama/ptrace_scope") > 1:
            self.skipTest("Yama forbids reading a child's memory")
        command = [*self.record, "--trace-overhead=50", "./service", "threads"]
        report = run(*self.as_user, *command, cwd=self.folder).stderr
        self.assertRegex(report, r"from [1-9]\d* branch traces")

    def test_recordings_share_the_allowance_of_locked_memory(self):
        before = ["prlimit", "--memlock=0", *self.as_user, *self.record]
        options = {"cwd": self.folder, "stderr": subprocess.DEVNULL}
        for _ in range(3):
            start(self, *before, "./service", "single", **options)

    def test_privilege_is_named(self):
        pid = start(self, "./service", "single").pid
        options = [*self.record, "--binary=service", f"--pid={pid}", BRIEFLY]
        report = run(*self.as_user, *options, cwd=self.folder, status=1).stderr
        self.assertIn("as the user of that process", report)
        if has_branch_records():
            self.skipTest("this machine has branch records")
        may_sample = ["--inh-caps=+perfmon", "--ambient-caps=+perfmon"]
        if subprocess.run([*self.as_user, *may_sample, "true"]).returncode:
            self.skipTest("cannot grant CAP_PERFMON")
        command = [*self.as_user, *may_sample, *options]
        report = subprocess.run(command, cwd=self.folder, capture_output=True).stderr
        self.assertIn(b"another user", report)
        self.assertNotIn(b"ptrace_scope", report)

    def test_time_without_samples_is_reported(self):
        privileged = Path(shutil.copy("service", self.folder / "privileged"))
        privileged.chmod(0o4755)
        if os.statvfs(self.folder).f_flag & os.ST_NOSUID:
            self.skipTest("set-user-ID programs have no effect in /tmp")
        options = ["--frequency=997", "--binary=service"]
        command = [*self.as_user, *self.record, *options, "sh", "-c"]
        for program, is_reported in ("./service", False), ("./privileged", True):
            script = f"./service pool; for i in 1 2 3; do {program} pool; done"
            report = run(*command, script, cwd=self.folder).stderr
            self.assertEqual("unaccounted" in report, is_reported, report)


unittest.main()
