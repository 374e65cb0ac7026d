"""A test case with a scratch folder and ways to run pgokit and its peers."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

PEER = "llvm-profdata-22"
INPUTS = Path(__file__).resolve().parent.parent / "Inputs"
needs_peer = unittest.skipUnless(shutil.which(PEER), f"{PEER} is not installed")


def has_tool(case, tool):
    """Whether a tool is installed. If not, that part of the case counts as skipped."""
    if shutil.which(tool):
        return True
    with case.subTest(tool):
        case.skipTest(f"{tool} is not installed")
    return False


class ToolTest(unittest.TestCase):
    maxDiff = 3000

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.files = 0

    def path(self):
        self.files += 1
        return self.folder / f"{self.files}.prof"

    def save(self, contents, name=None):
        path = self.folder / name if name else self.path()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def run_tool(self, *command, status=0, **options):
        done = subprocess.run(
            list(map(str, command)),
            capture_output=True,
            encoding="utf-8",
            errors="backslashreplace",
            check=False,
            **{"cwd": self.folder, **options},
        )
        self.assertEqual(done.returncode, status, f"{command}\n{done.stderr}")
        self.stderr = done.stderr
        return done.stdout

    def preloading(self, name, **settings):
        """Return an environment that preloads the C file of that name beside this."""
        library = self.folder / f".{name}.so"
        if not library.exists():
            source = Path(__file__).parent / f"{name}.c"
            self.run_tool("gcc", "-shared", "-fPIC", "-o", library, source)
        variables = {name: str(value) for name, value in settings.items()}
        return os.environ | variables | {"LD_PRELOAD": str(library)}

    def merge(self, *arguments, tool="pgokit", **options):
        output = self.path()
        self.run_tool(tool, "merge", "-o", output, *arguments, **options)
        return output

    def text(self, *arguments, **options):
        return self.merge("--text", *arguments, **options).read_text(encoding="utf-8")

    def show(self, *arguments, tool="pgokit"):
        return self.run_tool(tool, "show", *arguments)

    def refused(self, message, *arguments):
        output = self.path()
        self.fails(message, "merge", "-o", output, *arguments)
        self.assertFalse(output.exists())

    def fails(self, message, *arguments):
        self.run_tool("pgokit", *arguments, status=1)
        self.assertIn(message, self.stderr)

    def agrees(self, *arguments):
        """Check that pgokit prints what the peer does, and return that."""
        ours = self.run_tool("pgokit", *arguments)
        self.assertEqual(ours, self.run_tool(PEER, *arguments), arguments)
        return ours
