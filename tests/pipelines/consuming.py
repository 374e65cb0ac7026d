"""A folder of raw files to consume, and ways to disturb the consumer."""

import itertools
import signal
import subprocess
import time

from counters import from_text, single, total
from raw_writer import RawWriter
from tool_test import ToolTest

WRITER = RawWriter()
# Each has a digit of its own in the sum.
RUNS = [single(10**digit, 1) for digit in range(5)]
COMMAND = ["pgokit", "merge", "--consume", "raw", "-o", "total"]


class ConsumeTest(ToolTest):
    def setUp(self):
        super().setUp()
        self.raw = self.folder / "raw"
        self.raw.mkdir()

    def add(self, index, name=None):
        return self.save(WRITER.dump(RUNS[index]), name or f"raw/{index}.profraw")

    def consume(self, *options, **how):
        self.run_tool(*COMMAND, *options, **how)

    def assert_total(self, *indexes):
        expected = total([RUNS[index] for index in indexes])
        self.assertEqual(from_text(self.text("total")), expected)

    def left(self):
        return sorted(path.name for path in self.raw.rglob("*") if not path.is_dir())

    def wait_until_gone(self, path):
        for _ in range(2000):
            if not path.exists():
                return
            time.sleep(0.05)
        self.fail(f"{path} was not consumed")

    def start(self, *command, **options):
        process = subprocess.Popen(
            command, cwd=self.folder, stderr=subprocess.PIPE, text=True, **options
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def survives(self, step, command=COMMAND, **options):
        """Run the command, and kill it before that step if it gets so far."""
        env = self.preloading("kill-at-step", KILL_AT_STEP=step)
        done = subprocess.run(
            command, cwd=self.folder, env=env, capture_output=True, **options
        )
        self.assertIn(done.returncode, (0, -signal.SIGKILL), done.stderr)
        return done.returncode == 0

    def after_each_kill(self, prepare, least, command=COMMAND, **options):
        """Yield after a kill at each step in turn, of which there must be `least`."""
        for step in itertools.count(1):
            prepare()
            if self.survives(step, command, **options):
                return self.assertGreater(step, least)
            yield
