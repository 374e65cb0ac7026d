# REQUIRES: mounts
# RUN: unshare -m %python %s
"""The output keeps its owner, group and mode, and is written in place if it must be."""

import itertools
import os
import resource
import signal
import struct
import subprocess
import unittest

from counters import single, to_text
from mounts import GROUP, OTHER_USER, USER, Mounts
from tool_test import ToolTest

ACCESS_LIST, DEFAULT_LIST = "system.posix_acl_access", "system.posix_acl_default"


def access_list(user):
    """Encode a list that lets one more user write, and the group do nothing."""
    anyone = 2**32 - 1
    entries = [(1, 6, anyone), (2, 6, user), (4, 0, anyone), (16, 6, anyone)]
    packed = (struct.pack("<HHI", *entry) for entry in [*entries, (32, 0, anyone)])
    return struct.pack("<I", 2) + b"".join(packed)


class OutputFile(Mounts, ToolTest):
    def setUp(self):
        super().setUp()
        self.input = self.save(to_text(single(*range(2000))))
        self.expected = self.merge(self.input).read_bytes()
        self.old = self.merge(self.save(to_text(single(*[7] * 2000)))).read_bytes()
        self.output = self.save(self.old, "out/total")
        self.command = ["pgokit", "merge", "-o", self.output, self.input]

    def give_away(self, folder_mode):
        os.chown(self.output, OTHER_USER, GROUP)
        self.output.chmod(0o664)
        self.output.parent.chmod(folder_mode)
        return self.as_user(*self.command)

    def test_root_replaces_it_and_keeps_the_owner(self):
        os.chown(self.output, USER, GROUP)
        self.output.chmod(0o2670)
        os.link(self.output, other_name := self.path())
        self.check_rewrite(self.command, in_place=False)
        self.assertTrue(other_name.read_bytes() == self.old)

    def test_another_users_file_is_written_in_place(self):
        os.link(self.output, other_name := self.path())
        for folder_mode in 0o777, 0o1777, 0o555:
            self.output.write_bytes(self.old * 2)
            self.check_rewrite(self.give_away(folder_mode), in_place=True)
            self.assertTrue(other_name.read_bytes() == self.expected)

    def test_a_file_that_may_not_be_written_is_refused(self):
        self.output.parent.chmod(0o777)
        self.run_tool(*self.as_user(*self.command), status=1)
        self.assertIn("Permission denied", self.stderr)
        self.assertTrue(self.output.read_bytes() == self.old)

    def test_a_bind_mounted_file(self):
        source = self.save(self.old)
        for options in "size=4k", "size=4k,ro":
            self.mount_disk("out", "size=4k")
            self.output.touch()
            self.run_tool("mount", "-o", f"remount,{options}", "out")
            self.mount("out/total", "--bind", source)
            source.write_text("old")
            self.check_rewrite(self.command, in_place=True)

    def test_the_access_control_list(self):
        self.mount_disk("out", "size=1m")
        self.output.write_text("old")
        os.setxattr(self.output.parent, DEFAULT_LIST, access_list(OTHER_USER))
        self.check_rewrite(self.command, in_place=False)
        self.assertNotIn(ACCESS_LIST, os.listxattr(self.output))
        os.setxattr(self.output, ACCESS_LIST, access_list(USER))
        self.check_rewrite(self.command, in_place=False)
        self.assertEqual(os.getxattr(self.output, ACCESS_LIST), access_list(USER))

    def test_no_room_leaves_a_file_that_would_be_written_in_place(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

        self.run_tool(*self.give_away(0o555), status=1, preexec_fn=limit)
        self.assertTrue(self.output.read_bytes() == self.old)
        self.mount_disk("out", "size=8k")
        self.output.write_text("old")
        self.run_tool(*self.give_away(0o555), status=1)
        self.assertIn("No space left", self.stderr)
        self.assertEqual(self.output.read_text(), "old")

    def test_a_kill_in_place_leaves_no_plausible_mixture(self):
        command, unfinished = self.give_away(0o555), 0
        for step in itertools.count(1):
            self.output.write_bytes(self.old)
            env = self.preloading("kill-at-step", KILL_AT_STEP=step)
            status = subprocess.run(command, env=env).returncode
            if status != -signal.SIGKILL:
                break
            if self.output.read_bytes() not in (self.old, self.expected):
                self.fails("was stopped while it wrote", "show", self.output)
                unfinished += 1
        self.assertEqual(status, 0)
        self.assertGreater(unfinished, 3)


unittest.main()
