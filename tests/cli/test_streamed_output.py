# REQUIRES: mounts
# RUN: unshare -m %python %s
"""A long report is streamed, and its file still changes whole or not at all."""

import itertools
import os
import resource
import signal
import subprocess
import unittest

from mounts import GROUP, OTHER_USER, USER, Mounts
from tool_test import ToolTest

FUNCTIONS = 20000


class StreamedOutput(Mounts, ToolTest):
    def setUp(self):
        super().setUp()
        text = "".join(f"f{i:05}\n1\n2\n{i}\n7\n\n" for i in range(FUNCTIONS))
        self.command = ["pgokit", "show", "--all-functions", self.save(text)]
        self.expected = self.run_tool(*self.command).encode()
        self.output = self.save("old", "out/report")
        self.to_file = [*self.command, "-o", self.output]

    def check_untouched(self):
        self.assertEqual(self.output.read_text(), "old")
        self.assertEqual(os.listdir(self.output.parent), ["report"])

    def test_standard_output_has_every_function_once_and_in_order(self):
        self.assertGreater(len(self.expected), 1 << 20)
        lines = self.expected.decode().splitlines()
        names = [line for line in lines if line.startswith("  f")]
        self.assertTrue(names == [f"  f{i:05}:" for i in range(FUNCTIONS)])

    def test_a_new_file_follows_the_umask(self):
        self.output.unlink()
        self.run_tool(*self.to_file, umask=0o027)
        self.assertTrue(self.output.read_bytes() == self.expected)
        self.assertEqual(self.output.stat().st_mode & 0o777, 0o640)

    def test_an_old_file_is_replaced_and_keeps_its_owner(self):
        os.chown(self.output, USER, GROUP)
        self.output.chmod(0o604)
        self.check_rewrite(self.to_file, in_place=False)

    def test_it_is_copied_where_there_is_no_proc_to_link_through(self):
        # The sanitizers read /proc, so only the folder of descriptors is hidden.
        script = 'mount -t tmpfs none /proc/$$/fd && exec "$@"'
        hiding = ["unshare", "-m", "sh", "-c", script, "sh"]
        self.check_rewrite([*hiding, *self.to_file], in_place=False)

    def test_a_file_that_cannot_be_replaced_is_written_in_place(self):
        os.chown(self.output, OTHER_USER, GROUP)
        self.output.chmod(0o664)
        for folder_mode in 0o777, 0o1777, 0o555:
            self.output.write_text("old")
            self.output.parent.chmod(folder_mode)
            self.check_rewrite(self.as_user(*self.to_file), in_place=True)

    def test_a_failed_write_leaves_the_old_file(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (600000, 600000))

        self.run_tool(*self.to_file, status=1, preexec_fn=limit)
        self.assertIn(f"Could not write {self.output}: File too large", self.stderr)
        self.check_untouched()
        self.run_tool(*self.command, "-o", "/dev/full", status=1)
        self.assertIn("Could not write /dev/full: No space left", self.stderr)

    def test_a_kill_leaves_the_old_file_or_the_new_one(self):
        for step in itertools.count(1):
            self.output.write_text("old")
            env = self.preloading("kill-at-step", KILL_AT_STEP=step)
            status = subprocess.run(self.to_file, env=env).returncode
            if status != -signal.SIGKILL:
                break
            self.assertTrue(self.output.read_bytes() in (b"old", self.expected))
        self.assertEqual(status, 0)
        self.assertGreater(step, 1)

    def test_a_bad_option_is_refused_before_anything_is_printed(self):
        options = ["--hot-func-list", "--detailed-summary-cutoffs=10"]
        self.assertEqual(self.run_tool(*self.command, *options, status=1), "")


unittest.main()
