# RUN: %if sanitizers %{ env SANITIZED=1 %} %python %s
"""A merge that cannot go on ends cleanly, and leaves the old output."""

import itertools
import errno
import os
import resource
import signal
import subprocess
import unittest

from counters import from_text, single, to_text, total
from limited import MIB, SANITIZED, LimitedTest, limits
from raw_writer import RawWriter

COUNTERS = {
    key: record
    for n in range(2000)
    for key, record in single(*range(n, n + 30), name=f"f{n}").items()
}
SAMPLES = "".join(f"f{n}:9:1\n 1: 4 g{n}:4\n 2: h:5\n  1: 5\n" for n in range(12000))
HEAP = "HeapProfileRecords:\n" + "".join(
    f"- GUID: f{n}\n  CallSites:\n  - Frames:\n"
    f"    - {{ Function: f{n}, LineOffset: 1, Column: 2, IsInlineFrame: no }}\n"
    for n in range(3000)
)


class Endings(LimitedTest):
    def large_inputs(self):
        """Each is too large to be read in one piece."""
        texts = [self.save(text) for text in (to_text(COUNTERS), SAMPLES, HEAP)]
        return [*texts, *map(self.merge, texts), self.save(RawWriter().dump(COUNTERS))]

    def least_memory(self):
        """Return what the loader needs before pgokit starts."""
        for memory in range(MIB, 64 * MIB, MIB // 2):
            done = subprocess.run(
                ["pgokit", "--version"], capture_output=True, **limits(memory)
            )
            if done.returncode == 0:
                return memory
        self.fail("pgokit does not start")

    @unittest.skipIf(SANITIZED, "the sanitizers do not start with so little memory")
    def test_running_out_of_memory_at_any_stage(self):
        least = self.least_memory()
        for file in self.large_inputs():
            # Memory is no reason to skip an input.
            arguments = "-j2", "--failure-mode=warn", file, file
            expected = self.merge(*arguments).read_bytes()
            failures = successes = 0
            for memory in range(least, 256 * MIB, MIB):
                status = self.try_merge(*arguments, **limits(memory))
                if status:
                    failures += 1
                    self.assertEqual(status, 1, (file, memory, self.stderr))
                    self.assertRegex(self.stderr, r"\Aerror: .*out of memory\n\Z")
                    continue
                self.assertTrue(self.output.read_bytes() == expected, (file, memory))
                # Threads that can start with more memory may then run out of it.
                if (successes := successes + 1) == 12:
                    break
            self.assertTrue(failures and successes, (file, failures))

    @unittest.skipIf(SANITIZED, "the sanitizers do not start with so little memory")
    def test_an_input_without_end(self):
        self.refused_at_once("out of memory", "/dev/zero")

    def test_few_descriptors_mean_fewer_threads(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_NOFILE, (6, 6))

        for file in self.large_inputs()[::3]:
            arguments = "-j64", "--failure-mode=all", *[file] * 100
            expected = self.merge(*arguments).read_bytes()
            self.assertEqual(self.try_merge(*arguments, preexec_fn=limit), 0)
            self.assertEqual(self.stderr, "")
            self.assertTrue(self.output.read_bytes() == expected)

    def test_a_shortage_is_no_reason_to_skip(self):
        files = [self.save(RawWriter().dump(single(n)), f"{n}.profraw") for n in (1, 2)]
        for cause in errno.EMFILE, errno.ENFILE, errno.ENOMEM:
            for threads, failures, status in (2, 1, 0), (1, 1, 1), (2, 100, 1):
                env = self.preloading(
                    "inject-faults", OPEN_ERROR=cause, OPEN_FAILURES=failures
                )
                arguments = f"-j{threads}", "--text", "--failure-mode=warn", *files
                self.assertEqual(self.try_merge(*arguments, env=env), status)
                if status:
                    self.assertIn(os.strerror(cause), self.stderr)
                else:
                    found = from_text(self.output.read_text())
                    self.assertEqual(found, total([single(1), single(2)]))

    def test_a_file_that_shrinks_before_any_read(self):
        for file in self.large_inputs():
            whole, expected = file.read_bytes(), self.merge(file).read_bytes()
            env = self.preloading("shrink-file", SHRINK_FILE=file)
            failures = 0
            for read in itertools.count(1):
                file.write_bytes(whole)
                status = self.try_merge(file, env=env | {"SHRINK_AT_READ": str(read)})
                if status:
                    failures += 1
                    self.assertEqual(status, 1, self.stderr)
                    self.assertIn(f"{file}: the file shrank", self.stderr)
                else:
                    self.assertTrue(self.output.read_bytes() == expected, (file, read))
                if file.stat().st_size == len(whole):
                    break
            self.assertGreater(failures, 1)

    def test_an_output_on_nfs_needs_no_room_in_the_temporary_folder(self):
        file = self.save(RawWriter().dump(COUNTERS))
        env = self.preloading(
            "inject-faults", UNNAMED_ERROR=errno.EOPNOTSUPP, TMPDIR=self.folder / "full"
        )
        found = self.merge(file, env=env).read_bytes()
        self.assertTrue(found == self.merge(file).read_bytes())

    def closed_pipe(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        return writer

    def test_nobody_reads_the_output(self):
        file = self.save(to_text(single(1)))
        for command in ["show"], ["info"], ["merge", "--text", "-o", "-"]:
            # Python ignores SIGPIPE, and passes that on unless it restores signals.
            for has_signal, status, message in [
                (True, -signal.SIGPIPE, ""),
                (False, 1, "error: Could not write to standard output: Broken pipe\n"),
            ]:
                done = subprocess.run(
                    ["pgokit", *command, file],
                    stdout=self.closed_pipe(),
                    stderr=subprocess.PIPE,
                    text=True,
                    restore_signals=has_signal,
                )
                self.assertEqual((done.returncode, done.stderr), (status, message))

    def test_nobody_reads_the_warnings(self):
        inputs = self.save(""), self.save(to_text(single(1)))
        status = self.try_merge(*inputs, stderr=self.closed_pipe())
        self.assertEqual(status, -signal.SIGPIPE)

    def test_an_input_pipe_closes_early(self):
        raw = self.save(RawWriter().dump(single(1, 2)))
        for file in raw, self.merge(raw), self.merge(self.save("f:1:0\n 1: 1\n")):
            self.assertEqual(self.try_merge("-", input=file.read_bytes()[:-30]), 1)
            self.assertIn("truncated", self.stderr)


if __name__ == "__main__":
    unittest.main()
