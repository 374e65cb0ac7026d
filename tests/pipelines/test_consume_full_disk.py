# REQUIRES: mounts
# UNSUPPORTED: quick
# RUN: unshare -m %python %s
"""merge --consume frees a full disk, and still counts each file exactly once."""

import contextlib
import errno
import itertools
import os
import unittest

from consuming import COMMAND, RUNS, WRITER, ConsumeTest
from counters import from_text, single, total
from mounts import Mounts

ON_THE_SAME_DISK = [*COMMAND[:-1], "raw/total"]


class FullDisk(Mounts, ConsumeTest):
    def setUp(self):
        super().setUp()
        self.spare = self.folder / "spare"
        self.spare.mkdir()
        os.environ["TMPDIR"] = str(self.spare)
        self.addCleanup(os.environ.pop, "TMPDIR")
        self.names = itertools.count()

    def fill(self, index):
        """Add copies of one run until the disk is full, and return them."""
        for count in itertools.count():
            path = self.raw / f"{next(self.names)}.profraw"
            try:
                path.write_bytes(WRITER.dump(RUNS[index]))
            except OSError as error:
                self.assertEqual(error.errno, errno.ENOSPC)
                path.unlink(missing_ok=True)
                return [RUNS[index]] * count

    def clear(self):
        for path in [*self.raw.iterdir(), *self.spare.iterdir(), self.folder / "total"]:
            path.unlink(missing_ok=True)

    def assert_consumed(self, runs, where):
        self.assertEqual(from_text(self.text(where)), total(runs))
        self.assertEqual(self.left(), ["total"] if where == "raw/total" else [])

    def assert_survives_kills(self, command, least):
        """After each kill the programs fill the disk again before we are back."""
        runs = []

        def prepare():
            self.clear()
            self.add(0)
            self.run_tool(*command)
            runs[:] = [RUNS[0], *self.fill(1)]

        for _ in self.after_each_kill(prepare, least, command):
            runs += self.fill(2)
            self.run_tool(*command)
            self.assert_consumed(runs, command[-1])
        self.assert_consumed(runs, command[-1])
        self.assertEqual(os.listdir(self.spare), [])

    def test_out_of_blocks(self):
        self.mount_disk("raw", "size=24k")
        self.assert_survives_kills(COMMAND, 20)

    def test_out_of_inodes(self):
        self.mount_disk("raw", "nr_inodes=6")
        self.assert_survives_kills(COMMAND, 20)

    def test_with_the_total_on_the_same_disk(self):
        self.mount_disk("raw", "size=32k")
        self.assert_survives_kills(ON_THE_SAME_DISK, 40)

    def test_out_of_inodes_with_the_total_on_the_same_disk(self):
        self.mount_disk("raw", "nr_inodes=10")
        self.assert_survives_kills(ON_THE_SAME_DISK, 40)

    def test_a_state_in_a_name_keeps_another_total_out(self):
        self.mount_disk("raw", "size=24k")
        runs = self.fill(0)
        for step in itertools.count(1):
            self.assertFalse(self.survives(step))
            if (self.folder / "total").exists():
                break
        self.merge(self.add(4, "4")).rename(self.folder / "other")
        self.run_tool(*COMMAND[:-1], "other", status=1)
        self.assertRegex(self.stderr, r"\.state-1-.*: an interrupted run")
        self.consume()
        self.assert_consumed(runs, "total")

    def test_a_spilled_sum_within_the_folder_counts_once(self):
        self.mount_disk("raw", "size=32k")
        self.spare = self.mount_disk("raw/spare", "size=32k")
        os.environ["TMPDIR"] = str(self.spare)
        runs = self.fill(0)
        self.run_tool(*ON_THE_SAME_DISK)
        self.assertIn(f"waits in {self.spare}", self.stderr)
        self.assert_consumed(runs, "raw/total")

    def test_no_room_is_reported_only_when_syncing(self):
        self.mount_disk("raw", "size=24k")
        runs = self.fill(0)
        env = self.preloading("inject-faults", SYNC_ERROR=errno.ENOSPC)
        self.consume(env=env, status=1)
        self.consume()
        self.assert_consumed(runs, "total")

    def test_files_stay_if_deleting_them_would_not_make_room(self):
        self.mount_disk("raw", "size=32k")
        large = self.merge(self.save(WRITER.dump(single(*[1] * 2700, name="large"))))
        self.save(large.read_bytes(), "raw/total")
        self.assertTrue(self.fill(0))
        before = self.left()
        self.run_tool(*ON_THE_SAME_DISK, status=1)
        self.assertIn("No space left", self.stderr)
        self.assertEqual((self.left(), os.listdir(self.spare)), (before, []))

    def test_empty_raw_files_give_way_when_no_name_fits(self):
        self.add(0), self.save("", "raw/empty.profraw"), self.save("", "raw/marker")
        faults = {"RENAME_ERROR": errno.ENOSPC, "RENAME_FAILURES": 1}
        with open(self.save("", "raw/open.profraw"), "ab"):
            self.consume(env=self.preloading("inject-faults", **faults))
        self.assertIn("empty raw files deleted to make room: 1", self.stderr)
        self.assertEqual(self.left(), ["marker", "open.profraw"])
        self.assert_total(0)

    def test_watching_waits_for_room_on_the_totals_disk(self):
        disk = self.mount_disk("out", "size=16k")
        with contextlib.suppress(OSError):
            self.save(bytes(20000), "out/ballast")
        file = self.add(0)
        watcher = self.start(*COMMAND[:-1], "out/total", "--watch")
        self.assertRegex(watcher.stderr.readline(), "No space left.*; trying again")
        (disk / "ballast").unlink()
        self.wait_until_gone(self.add(1))
        watcher.terminate()
        self.assertEqual(watcher.wait(), 0)
        self.assertFalse(file.exists())
        self.assert_consumed(RUNS[:2], "out/total")

    def test_names_that_do_not_fit_wait_for_the_next_round(self):
        for failures, status in (3, 1), (2, 0):
            for index in range(3):
                self.add(index)
            faults = {"RENAME_ERROR": errno.ENOSPC, "RENAME_FAILURES": failures}
            self.consume(env=self.preloading("inject-faults", **faults), status=status)
        self.assert_consumed(RUNS[:3], "total")


unittest.main()
