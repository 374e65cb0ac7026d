"""A test case that runs pgokit with little memory and time, and an output to keep."""

import os
import resource
import subprocess

from tool_test import ToolTest

MIB = 1 << 20
# The sanitizers reserve terabytes of addresses, so they limit memory themselves.
SANITIZED = "SANITIZED" in os.environ


def limits(memory=128 * MIB, seconds=20 if SANITIZED else 5):
    """Return options for subprocess.run(). Processor time does not depend on load."""

    def apply():
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))

    asan = f"{os.getenv('ASAN_OPTIONS', '')}:max_allocation_size_mb={memory // MIB}"
    return {"preexec_fn": apply, "env": os.environ | {"ASAN_OPTIONS": asan}}


class LimitedTest(ToolTest):
    def setUp(self):
        super().setUp()
        self.output = self.save("old", "out/total")

    def try_merge(self, *arguments, **options):
        """Return the exit status. A failure must leave just the old output."""
        self.output.write_text("old")
        done = subprocess.run(
            ["pgokit", "merge", "-o", self.output, *arguments],
            **{"cwd": self.folder, "stderr": subprocess.PIPE, **options},
        )
        self.stderr = (done.stderr or b"").decode(errors="backslashreplace")
        self.assertEqual(os.listdir(self.output.parent), ["total"])
        if done.returncode:
            self.assertEqual(self.output.read_bytes(), b"old")
        return done.returncode

    def refused_at_once(self, message, *arguments):
        self.assertEqual(self.try_merge(*arguments, **limits()), 1, self.stderr)
        self.assertIn(message, self.stderr)
