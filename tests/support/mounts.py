"""For tests that run as root in a mount namespace of their own."""

import os
import shutil
import tempfile

USER, GROUP = 1234, 77
# The consumer looks for this user's processes, so two test runs must not share it.
OTHER_USER = 20000 + os.getpid() % 40000

# Those users cannot enter the temporary folder that lit provides.
tempfile.tempdir = "/tmp"


class Mounts:
    """Mix into a ToolTest."""

    def mount(self, where, *arguments):
        path = self.folder / where
        if not path.exists():
            path.mkdir(parents=True)
        self.run_tool("mount", *arguments, path)
        self.addCleanup(self.run_tool, "umount", "--lazy", path)
        return path

    def mount_disk(self, where, options):
        return self.mount(where, "-t", "tmpfs", "-o", options, "tmpfs")

    def as_user(self, *command):
        """Return the pgokit command for USER, who may be unable to reach the build."""
        self.folder.chmod(0o777)
        copy = self.folder / ".pgokit"
        if not copy.exists():
            shutil.copy(shutil.which(command[0]), copy)
        identity = f"--reuid={USER}", f"--regid={GROUP}", "--clear-groups"
        return ["setpriv", *identity, copy, *command[1:]]

    def check_rewrite(self, command, in_place):
        """Check that `output` gets the bytes `expected`, and keeps owner and mode."""
        before = self.output.stat()
        self.run_tool(*command)
        after = self.output.stat()
        self.assertTrue(self.output.read_bytes() == self.expected)
        for field in "st_uid", "st_gid", "st_mode":
            self.assertEqual(getattr(after, field), getattr(before, field), field)
        self.assertEqual(after.st_ino == before.st_ino, in_place)
        self.assertEqual(os.listdir(self.output.parent), [self.output.name])
