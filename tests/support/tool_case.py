"""A test case that runs tools on files in a scratch folder."""

import subprocess
import tempfile
import unittest
from pathlib import Path

PEER = "llvm-profdata-22"


class ToolCase(unittest.TestCase):
    maxDiff = 3000

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.files = 0

    def path(self):
        self.files += 1
        return self.folder / f"{self.files}.prof"

    def save(self, contents):
        path = self.path()
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def run_tool(self, *command, status=0):
        done = subprocess.run(
            list(map(str, command)), capture_output=True, encoding="utf-8", check=False
        )
        self.assertEqual(done.returncode, status, f"{command}\n{done.stderr}")
        self.stderr = done.stderr
        return done.stdout

    def fails(self, message, *arguments):
        self.run_tool("pgokit", *arguments, status=1)
        self.assertIn(message, self.stderr)

    def agrees(self, *arguments):
        """Check that pgokit prints what the peer does, and return that."""
        ours = self.run_tool("pgokit", *arguments)
        self.assertEqual(ours, self.run_tool(PEER, *arguments), arguments)
        return ours
