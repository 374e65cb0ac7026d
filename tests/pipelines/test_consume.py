# RUN: %python %s
"""merge --consume counts each file exactly once, whatever happens to it."""

import errno
import itertools
import mmap
import os
import shutil
import signal
import unittest

from consuming import COMMAND, RUNS, WRITER, ConsumeTest
from counters import CALLS, from_text, single, total


class Consuming(ConsumeTest):
    def test_the_total_is_not_replaced_before_the_batch_is_on_disk(self):
        self.add(0)
        self.consume()
        self.add(1)
        env = self.preloading("inject-faults", SYNC_ERROR=errno.EIO)
        self.consume(env=env, status=1)
        self.assert_total(0)
        self.consume()
        self.assert_total(0, 1)

    def test_creates_and_then_adds_to_the_total(self):
        self.add(0), self.add(1, "raw/deep/er/1")
        self.consume()
        self.assertEqual(self.stderr, "")
        self.add(2)
        self.consume()
        self.consume()
        self.assertEqual(sorted(os.listdir(self.folder)), ["raw", "total"])
        self.assertEqual(self.left(), [])
        self.assert_total(0, 1, 2)

    def test_the_total_is_what_one_merge_gives(self):
        files = [self.add(index, f"all/{index}") for index in range(3)]
        for file in files:
            shutil.copy(file, self.raw)
            self.consume()
        expected = self.merge(*files).read_bytes()
        self.assertEqual((self.folder / "total").read_bytes(), expected)

    def test_nothing_to_add_makes_no_total(self):
        self.consume()
        self.assertIn("nothing to add, so total was not created", self.stderr)
        self.assertEqual(os.listdir(self.folder), ["raw"])

    def test_files_that_change_no_count_are_deleted_too(self):
        for _ in range(2):
            self.save(WRITER.dump(single(0, 0)), "raw/zeros")
            self.consume()
            self.assertEqual(self.left(), [])

    def test_the_total_may_be_in_the_folder(self):
        for index in range(2):
            self.add(index)
            self.run_tool(*COMMAND[:-1], "raw/total")
        self.assertEqual(self.left(), ["total"])
        self.assertEqual(from_text(self.text("raw/total")), total(RUNS[:2]))

    def test_samples(self):
        for _ in range(2):
            self.save("f:10:1\n 1: 10\n", "raw/samples")
            self.consume()
        self.assertEqual(self.text("total"), "f:20:2\n 1: 20\n")

    def test_leaves_damaged_empty_and_linked_files(self):
        self.add(0)
        cut = WRITER.cut_in("counters", RUNS[1])
        self.save(cut, "raw/cut"), self.save("", "raw/empty")
        (self.raw / "link").symlink_to(self.add(2, "elsewhere"))
        self.consume()
        self.assertRegex(self.stderr, "raw/cut: truncated counters.*; left alone")
        self.assertIn("raw/empty: left alone: empty", self.stderr)
        self.assertIn("raw/link: left alone: not a regular file", self.stderr)
        self.assertEqual(self.left(), ["cut", "empty", "link"])
        self.assertEqual((self.raw / "cut").read_bytes(), cut)
        self.assert_total(0)

    def test_leaves_a_file_with_an_impossible_count(self):
        self.add(0)
        bad = WRITER.dump(single(2**60, 1))
        self.save(bad, "raw/bad")
        self.consume("--salvage")
        self.assertRegex(self.stderr, "raw/bad: excessively.* of f .*; left alone")
        self.assertEqual((self.raw / "bad").read_bytes(), bad)
        self.assert_total(0)

    def test_takes_files_without_value_data(self):
        run = single(3, 4, sites={CALLS: [{}]})
        self.save(WRITER.dump_without_values(run), "raw/continuous")
        self.consume()
        self.assertEqual(self.left(), [])
        self.assertEqual(from_text(self.text("total")), run)

    def test_leaves_text_that_only_passes_for_a_profile(self):
        self.save("# Notes\n", "raw/notes"), self.save("started 12:30:05\n", "raw/log")
        self.consume()
        self.assertFalse((self.folder / "total").exists())
        self.add(0), self.save("f:10:1\n 1: 10\n", "raw/samples")
        self.consume()
        self.assertEqual(self.left(), ["log", "notes", "samples"])
        self.assert_total(0)

    def test_leaves_files_that_are_open_or_mapped_for_writing(self):
        self.add(0)
        with open(self.add(2), "r+b") as file:
            mapping = mmap.mmap(file.fileno(), 0)
        with mapping, open(self.add(1), "ab"):
            self.consume()
        self.assertIn("raw/1.profraw: left alone: still being written", self.stderr)
        self.assertEqual(self.left(), ["1.profraw", "2.profraw"])
        self.consume()
        self.assert_total(0, 1, 2)

    def test_a_failure_loses_nothing(self):
        self.add(0)
        self.save("not a profile", "total")
        self.consume(status=1)
        self.assertIn("total", self.stderr)
        self.assertEqual((self.folder / "total").read_text(), "not a profile")
        self.save("f:10:1\n 1: 10\n", "total")
        self.consume(status=1)
        (self.folder / "total").unlink()
        self.run_tool("prlimit", "--fsize=200", *COMMAND, status=1)
        self.assertIn("Could not write total", self.stderr)
        self.assertEqual(self.left(), ["0.profraw"])

    def test_wrong_command_lines(self):
        file = self.add(0)
        for message, command in [
            ("--watch needs --consume", ["pgokit", "merge", "--watch", file]),
            ("finished needs --consume", ["pgokit", "merge", "--assume-finished"]),
            ("needs -o FILE", COMMAND[:-2]),
            ("takes no other inputs", [*COMMAND, file]),
            ("in a merge of its own", [*COMMAND, "-r", "names"]),
            ("in a merge of its own", [*COMMAND, "--function=main"]),
            ("Could not open directory no", [*COMMAND[:3], "no", "-o", "total"]),
        ]:
            self.run_tool(*command, status=1)
            self.assertIn(message, self.stderr)
        self.assertEqual(self.left(), ["0.profraw"])


class Concurrency(ConsumeTest):
    def test_watching_keeps_others_out_and_ends_with_a_last_round(self):
        first = self.add(0)
        self.save("nonsense", "raw/deep/bad")
        watcher = self.start(*COMMAND, "--watch")
        self.wait_until_gone(first)
        for folder in ("raw", "raw/deep", "."):
            self.run_tool(*COMMAND[:3], folder, "-o", "other", status=1)
            self.assertIn("another pgokit is consuming", self.stderr)
        self.wait_until_gone(self.add(1))
        self.add(2)
        watcher.send_signal(signal.SIGINT)
        self.assertEqual(watcher.wait(), 0)
        self.assertEqual(watcher.stderr.read().count("left alone"), 1)
        self.assertEqual(self.left(), ["bad"])
        self.assert_total(0, 1, 2)

    def test_watching_outlives_an_outage(self):
        first = self.add(0)
        (out := self.folder / "out").mkdir()
        watcher = self.start(*COMMAND[:-1], "out/total", "--watch")
        self.wait_until_gone(first)
        # A round that overlapped the rename would fail too, so wait for a whole one.
        self.wait_until_gone(self.add(1))
        self.wait_until_gone(out / ".pgokit-lock-total")
        out.rename(self.folder / "away")
        self.assertRegex(watcher.stderr.readline(), "No such file.*; trying again")
        last = self.add(2)
        (self.folder / "away").rename(out)
        self.wait_until_gone(last)
        watcher.terminate()
        self.assertEqual(watcher.wait(), 0)
        self.assertIn("consuming works again", watcher.stderr.read())
        self.assertEqual(from_text(self.text("out/total")), total(RUNS[:3]))

    def test_watching_ends_at_once_on_a_wrong_path(self):
        self.run_tool(*COMMAND[:-1], "no/total", "--watch", status=1, timeout=60)
        self.assertIn("Could not lock no/total", self.stderr)

    def test_a_file_that_could_not_be_read_is_tried_again(self):
        file = self.add(0)
        env = self.preloading("inject-faults", READ_ERROR=errno.EIO, READ_FAILURES=1)
        watcher = self.start(*COMMAND, "--watch", env=env)
        self.assertIn("Input/output error", watcher.stderr.readline())
        self.wait_until_gone(file)
        # The file loses its name before the total is written.
        watcher.terminate()
        self.assertEqual(watcher.wait(), 0)
        self.assert_total(0)

    def test_consumers_of_several_folders_share_a_total(self):
        for index in range(5):
            self.add(index, f"raw/{index}/run")
        consumers = [
            self.start(*COMMAND[:3], f"raw/{i}", "-o", "total") for i in range(5)
        ]
        self.assertEqual([consumer.wait() for consumer in consumers], [0] * 5)
        self.assert_total(*range(5))


class Killing(ConsumeTest):
    def kill_at_every_step(self, old_total, second_kill):
        for step in itertools.count(1):
            (self.folder / "total").unlink(missing_ok=True)
            self.add(0)
            if old_total:
                self.consume()
            self.add(1), self.add(2, "raw/deep/2")
            if self.survives(step):
                return self.assertGreater(step, 15)
            self.add(3)
            if second_kill:
                self.survives(second_kill(step))
            self.consume()
            self.assertEqual(self.left(), [], step)
            self.assert_total(0, 1, 2, 3)

    def test_while_creating_the_total(self):
        self.kill_at_every_step(old_total=False, second_kill=None)

    def test_while_adding_to_the_total(self):
        self.kill_at_every_step(old_total=True, second_kill=None)

    def test_again_while_recovering(self):
        self.kill_at_every_step(old_total=True, second_kill=lambda step: 2 + step % 6)

    def test_when_another_consumer_adds_the_same_counts_first(self):
        for step in itertools.count(1):
            (self.folder / "total").unlink(missing_ok=True)
            self.add(0), self.add(0, "other/0")
            if self.survives(step):
                return self.assertGreater(step, 10)
            self.run_tool(*COMMAND[:3], "other", "-o", "total")
            self.consume()
            self.assert_total(0, 0)

    def test_a_file_that_changes_and_loses_its_name_is_kept(self):
        self.add(0), self.add(1), self.add(2, "new")
        race = {"RACED_FILE": "raw/1.profraw", "RACING_FILE": "new"}
        self.consume(env=self.preloading("kill-at-step", **race))
        self.assert_total(0)
        self.consume()
        self.assert_total(0, 1, 2)

    def test_a_total_that_changes_meanwhile_is_not_overwritten(self):
        self.add(0)
        race = {"RACED_FILE": "raw/0.profraw", "CHANGED_FILE": "total"}
        self.merge(self.add(1, "1")).rename(self.folder / "total")
        self.consume(env=self.preloading("kill-at-step", **race), status=1)
        self.assertIn("total: another program changed it", self.stderr)
        self.assertEqual(self.left(), ["0.profraw"])

    def leave_state(self):
        self.add(0)
        for step in itertools.count(1):
            self.assertFalse(self.survives(step))
            if (self.folder / "total").exists():
                return self.raw / ".pgokit-consume"

    def test_another_total_is_refused_until_the_run_is_finished(self):
        self.leave_state()
        self.merge(self.add(4, "4")).rename(self.folder / "other")
        self.run_tool(*COMMAND[:-1], "other", status=1)
        self.assertIn("an interrupted run was adding to a total", self.stderr)
        self.consume()
        self.assert_total(0)

    def test_starting_afresh_after_a_kill(self):
        self.leave_state()
        shutil.rmtree(self.raw)
        self.merge(self.add(4, "4")).rename(self.folder / "total")
        self.add(1, "new/1")
        self.run_tool(*COMMAND[:3], "new", "-o", "total")
        self.assert_total(1, 4)

    def test_newer_state_is_refused(self):
        state = self.leave_state()
        state.write_text(state.read_text().replace("consume 1", "consume 2"))
        self.consume(status=1)
        self.assertIn(".pgokit-consume:1: a newer pgokit left this state", self.stderr)


class StoredState(ConsumeTest):
    def test_version_1(self):
        self.save("f\n1\n2\n1\n1\n", "total")
        self.add(0, "raw/pgokit-taken-00000000000000ab-0"), self.add(1)
        state = "pgokit-consume 1\nbatch 00000000000000ab\nold 0000000000000000\n"
        self.save(state + "new c054d7000befea02\n", "raw/.pgokit-consume")
        self.consume()
        self.assert_total(0, 1)

    def test_version_1_in_a_name(self):
        self.save("f\n1\n2\n1\n1\n", "total")
        counted = "ab-0.state-1-0000000000000000-c054d7000befea02"
        uncounted = "cd-0.state-1-c054d7000befea02-0123456789abcdef"
        for index, name in [(0, counted), (0, "ab-1"), (1, uncounted), (2, "cd-1")]:
            self.add(index, f"raw/pgokit-taken-00000000000000{name}")
        self.consume()
        self.assertEqual(self.left(), [])
        self.assert_total(0, 1, 2)

    def test_a_newer_version_in_a_name_is_refused(self):
        self.add(0, "raw/pgokit-taken-00000000000000ab-0.state-2-0-1")
        self.consume(status=1)
        self.assertIn("a newer pgokit left this state", self.stderr)

    def test_version_1_of_a_spilled_sum(self):
        spilled = self.add(0, "spare/pgokit-spilled-1-00000000000000ab")
        (self.raw / "pgokit-sum-00000000000000ab").symlink_to(spilled)
        self.add(0, "raw/pgokit-taken-00000000000000ab-0"), self.add(1)
        spilled.parent.rename(self.folder / "away")
        self.consume(status=1)
        self.assertIn("their sum cannot be found", self.stderr)
        self.assertEqual(len(self.left()), 3)
        (self.folder / "away").rename(spilled.parent)
        self.consume()
        self.assertEqual((self.left(), os.listdir(spilled.parent)), ([], []))
        self.assert_total(0, 1)

    def test_version_1_of_the_lock(self):
        self.save("f\n1\n2\n1\n1\n", "total")
        taken = self.add(0, "other/pgokit-taken-00000000000000ab-0")
        head = "pgokit-consume 1\nbatch 00000000000000ab\n"
        self.save(head + "old 0\nnew c054d7000befea02\n", "other/.pgokit-consume")
        self.save(f"{head}{taken.parent}", ".pgokit-lock-total")
        self.consume()
        self.assertEqual(os.listdir(taken.parent), [])
        self.assert_total(0)

    def test_version_2_of_the_lock_and_its_verdict(self):
        self.save("f\n1\n2\n1\n1\n", "total")
        hashes = "batch 00000000000000ab\nold 0\nnew c054d7000befea02\n"
        self.save(f"pgokit-consume 2\n{hashes}folder 1\n/gone", ".pgokit-lock-total")
        self.add(1)
        self.consume()
        verdict = self.folder / ".pgokit-counted-1-00000000000000ab"
        self.assertTrue(verdict.exists())
        self.add(0, "raw/pgokit-taken-00000000000000ab-0")
        self.save(f"pgokit-consume 1\n{hashes}", "raw/.pgokit-consume")
        self.consume()
        self.assertEqual((self.left(), verdict.exists()), ([], False))
        self.assert_total(0, 1)


unittest.main()
