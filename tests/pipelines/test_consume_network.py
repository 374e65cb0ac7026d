# UNSUPPORTED: quick
# RUN: %python %s
"""merge --consume where leases and folder locks are of no use, as on NFS."""

import errno
import fcntl
import mmap
import os
import unittest

from consuming import COMMAND, WRITER, ConsumeTest
from counters import CALLS, from_text, single, total

NFS = {"FILE_SYSTEM_TYPE": 0x6969, "LEASE_ERROR": errno.EAGAIN, "FOLDER_LOCK_ERROR": 0}
# Continuous mode cannot have written this one.
WITH_VALUES = single(1, name="g", sites={CALLS: [{"g": 1}]})


class Network(ConsumeTest):
    def on(self, faults):
        return self.preloading("inject-faults", **faults)

    def add_finished(self, name):
        """An old file need not rest before it is taken."""
        path = self.save(WRITER.dump(WITH_VALUES))
        os.utime(path, (0, 0))
        return path.rename(self.raw / name)

    def test_takes_only_what_continuous_mode_cannot_have_written(self):
        self.add_finished("finished")
        os.utime(self.add(0), (0, 0))
        self.consume(env=self.on(NFS))
        self.assertRegex(
            self.stderr,
            r"\Awarning: raw/0.profraw: left alone: .*continuous.*other hosts"
            r".*--assume-finished.*\n\Z",
        )
        self.assertEqual(self.left(), ["0.profraw"])
        self.assertEqual(from_text(self.text("total")), WITH_VALUES)

    def test_a_writer_that_can_be_seen_overrules_the_assumption(self):
        os.utime(self.add(0), (0, 0))
        with open(self.add_finished("mapped"), "r+b") as file:
            mapping = mmap.mmap(file.fileno(), 0)
        locked = open(self.add_finished("locked"), "r+b")
        fcntl.lockf(locked, fcntl.LOCK_EX)
        with mapping, locked, open(self.add_finished("open"), "ab"):
            self.consume("--assume-finished", env=self.on(NFS))
        self.assertEqual(self.left(), ["locked", "mapped", "open"])
        self.assertEqual(self.stderr.count("still being written"), 3)
        self.assert_total(0)

    def test_an_unknown_file_system_that_refuses_every_lease(self):
        self.add_finished("finished")
        self.consume(env=self.on(NFS | {"FILE_SYSTEM_TYPE": 0x12345}))
        self.assertEqual((self.stderr, self.left()), ("", []))
        self.assertEqual(from_text(self.text("total")), WITH_VALUES)

    def test_watching_tells_of_a_doubt_at_once_and_only_once(self):
        self.add(0), self.add(1)
        watcher = self.start(*COMMAND, "--watch", env=self.on(NFS))
        self.assertIn("--assume-finished", watcher.stderr.readline())
        self.wait_until_gone(self.add_finished("finished"))
        watcher.kill()
        self.assertEqual(watcher.stderr.read(), "")

    def test_consumers_on_other_hosts_are_kept_out(self):
        (self.raw / "deep").mkdir()
        for faults in NFS, {"FOLDER_LOCK_ERROR": errno.ENOLCK}:
            env, first = self.on(faults), self.add_finished("first")
            watcher = self.start(*COMMAND, "--watch", env=env)
            self.wait_until_gone(first)
            for folder in "raw", "raw/deep", ".":
                self.run_tool(*COMMAND[:3], folder, "-o", "other", status=1, env=env)
                self.assertIn("another pgokit is consuming", self.stderr)
            watcher.kill()
            watcher.wait()
            self.consume(env=env)
            self.assertEqual([name for name in self.left() if "tmp" not in name], [])
        self.assertEqual(from_text(self.text("total")), total([WITH_VALUES] * 2))

    def test_a_plain_merge_passes_over_the_lock_file(self):
        self.save("", "raw/.pgokit-consumer"), self.add(0)
        self.merge("raw")
        self.assertEqual(self.stderr, "")

    def test_locks_that_do_not_work_are_reported(self):
        faults = NFS | {"RECORD_LOCK_ERROR": errno.ENOLCK}
        self.consume(env=self.on(faults))
        self.assertIn("raw: cannot keep out consumers on other hosts", self.stderr)
        faults["FOLDER_LOCK_ERROR"] = errno.ENOLCK
        self.consume(env=self.on(faults), status=1)
        self.assertIn("Could not lock directory raw", self.stderr)


unittest.main()
