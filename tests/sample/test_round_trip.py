# RUN: %python %s
"""Properties of merging and writing that need no LLVM to check."""

import hashlib
import random
import unittest
from collections import Counter

from profiles import FLAVOURS, SampleTest, counts, generate

MAX = 2**64 - 1


def md5(name):
    return int.from_bytes(hashlib.md5(name.encode()).digest()[:8], "little")


class RoundTrip(SampleTest):
    def test_every_writer_reads_back(self):
        for seed in range(15):
            flavour = FLAVOURS[seed % len(FLAVOURS)]
            source = generate(random.Random(seed), flavour)
            text = self.text(self.save(source))
            self.assertEqual(counts(text), counts(source))
            path = self.save(text)
            writers = [
                "--text",
                "--extbinary",
                "--compress-all-sections",
                "--split-layout",
            ]
            for writer in writers + ["--binary"] * (flavour == "plain"):
                with self.subTest(seed=seed, writer=writer):
                    written = self.merge(writer, path)
                    self.assertEqual(self.stderr, "")
                    self.assertEqual(self.text(written), text)

    def test_hashes_survive_text_and_find_their_names(self):
        for seed, flavour in enumerate(FLAVOURS):
            plain = self.save(generate(random.Random(seed), flavour))
            hashed = self.merge("--use-md5", plain)
            self.assertNotIn(b"_Z3foo", hashed.read_bytes())
            twice = self.text(plain, plain)
            self.assertEqual(self.text(hashed, plain), twice)
            self.assertEqual(self.text(plain, self.merge("--text", hashed)), twice)

    def test_weighted_sum_in_any_order(self):
        for seed, flavour in enumerate(FLAVOURS):
            rng = random.Random(seed)
            expected, inputs = Counter(), []
            for _ in range(6):
                source, weight = generate(rng, flavour), rng.randint(1, 9)
                expected.update({k: v * weight for k, v in counts(source).items()})
                inputs.append(f"--weighted-input={weight},{self.save(source)}")
            merged = self.merge("-j", 1, *inputs)
            self.assertEqual(counts(self.text(merged)), expected)
            for threads in (2, 5):
                rng.shuffle(inputs)
                again = self.merge("-j", threads, *inputs)
                self.assertEqual(again.read_bytes(), merged.read_bytes())

    def test_saturation(self):
        path = self.save(f"f:{MAX - 1}:1\n 1: {2**63} g:{2**63}\nsmall:1:1\n")
        expected = f"f:{MAX}:2\n 1: {MAX} g:{MAX}\nsmall:2:2\n"
        for inputs in ([path, path], [f"--weighted-input=2,{path}"]):
            self.assertEqual(self.text(*inputs), expected)
            self.assertIn("f: counter overflow", self.stderr)
            self.assertNotIn("small", self.stderr)

    def test_the_version_with_most_samples_wins(self):
        def version(total, checksum, inner):
            return (
                f"f:{total}:0\n 1: g:{total}\n  1: {total}\n  !CFGChecksum: {inner}\n"
                f" !CFGChecksum: {checksum}\n"
            )

        paths = [self.save(version(*v)) for v in [(6, 1, 8), (9, 2, 8), (5, 1, 9)]]
        for order in (paths, paths[::-1]):
            self.assertEqual(self.text(*order), version(6, 1, 8).replace("f:6", "f:11"))
            self.assertIn("kept 11 samples with checksum 1, dropped 9", self.stderr)
            self.assertIn("g, inlined in f: function hash mismatch", self.stderr)

    def test_kinds_that_do_not_mix(self):
        plain = self.save("f:1:1\n")
        for source, message in [
            ("[f]:1:1\n", "cannot merge CS profile with non-CS profile"),
            ("f:1:1\n !CFGChecksum: 1\n", "cannot merge probe-based profile with non-"),
        ]:
            other = self.save(source)
            self.refused(message, plain, other)
            self.assertIn(str(plain), self.stderr)
            self.assertIn(str(other), self.stderr)

    def test_a_skipped_input_adds_nothing(self):
        good, bad = self.save("f:1:1\n"), self.save("f:5:5\ng:1:1\n 1: BAD\n")
        self.assertEqual(self.text("--failure-mode=all", bad, good, bad), "f:1:1\n")

    def test_large_files_add_up_whether_or_not_they_are_held_back(self):
        def source(weight, form="f{}"):
            return "".join(
                f"{form.format(n % 5000)}:{weight}:0\n 1: {weight} g:{weight}\n"
                for n in range(15000)
            )

        path = self.save(source(1))
        for mode in ("any", "all"):
            text = self.text(
                f"--failure-mode={mode}", path, f"--weighted-input=4,{path}"
            )
            self.assertTrue(counts(text) == counts(source(5)), mode)
        for writer in ("--binary", "--extbinary", "--split-layout"):
            written = self.merge(writer, path)
            text = self.text(written, f"--weighted-input=4,{written}")
            self.assertTrue(counts(text) == counts(source(5)), writer)
        for whole in [
            source(1, "[main:1 @ f{}]"),
            source(1).replace("g:1\n", "g:1\n !CFGChecksum: 7\n"),
        ]:
            text = self.text(self.save(whole))
            for release in (13, 22):
                written = self.merge(f"--for-llvm={release}", self.save(whole))
                self.assertTrue(self.text(written) == text, whole[:40])
        renamed = self.text("-r", self.save("g h\n"), path)
        self.assertEqual(renamed.count(" h:3\n"), 5000)
        wide = self.save(source(1).replace(" 1:", " 1.257:"))
        masked = self.text("--profile-isfs", "--fs-discriminator-pass=Base", wide)
        self.assertEqual(masked.count(" 1.1: 3 "), 5000)

        bad, good = self.save(source(1) + " 1: BAD\n"), self.save("f1:1:1\n")
        self.assertEqual(self.text("--failure-mode=all", bad, good), "f1:1:1\n")
        self.refused(f"{bad}:30001: ", bad, good)
        self.refused("with and without", self.save(source(1, "[f{}]") + source(1)))
        probes = "p:1:0\n !CFGChecksum: 7\n"
        for text in (probes + source(1), source(1) + probes):
            self.merge(self.save(text), self.save(probes))
            self.refused("cannot merge probe-based", self.save(text), good)

    def test_options_without_effect_are_reported(self):
        path = self.save("f:1:0\n 1: 1\n")
        binary, merge = self.merge(path), ["merge", "--text", path]
        for option, command in [
            ("--fs-discriminator-pass=Base", merge),
            ("--sparse", merge),
            ("--generate-merged-base-profiles", merge),
            ("--sample-frame-depth-for-cold-context=2", merge),
            ("--profile-summary-cutoff-cold=9", merge),
            ("--profile-summary-cold-count=9", merge),
            ("--zero-counter-threshold=0.5", merge),
            ("--use-md5", ["merge", "--text", self.save("f\n1\n1\n1\n")]),
            ("--counts", ["show", path]),
            ("--profile-summary-cutoff-hot=9", ["show", path]),
            ("--topn=1", ["show", "--show-sec-info-only", binary]),
            ("--json", ["show", "--show-sec-info-only", binary]),
            ("--cs", ["overlap", path, path]),
            ("--profile-isfs", ["show", path]),
            ("--profile-isfs", ["overlap", path, path]),
            ("--profile-summary-cutoff-hot=9", merge),
            ("--profile-summary-cutoff-cold=9", ["overlap", path, path]),
            ("--extbinary-write-vtable-type-prof", ["show", path]),
        ]:
            self.run_tool("pgokit", *command, option)
            self.assertIn(f"{option.split('=')[0]} has no effect", self.stderr)
        self.fails("YAML output is not supported", "show", "--show-format=yaml", path)

    def test_some_names_known_only_by_hash(self):
        hashed = self.merge("--use-md5", self.save("f:2:0\n"))
        mixed = self.merge(hashed, self.save("g:1:0\n"))
        self.assertIn("1 of 2 names are known only by their MD5", self.stderr)
        self.assertEqual(self.text(mixed), f"{md5('f')}:2:0\n{md5('g')}:1:0\n")
        self.assertEqual(self.text("--function=g", mixed), f"{md5('g')}:1:0\n")
        self.assertIn(": 2, 0, 0 sampled", self.show("--function=f", mixed))

    def test_remapping_keeps_contexts_and_checksums(self):
        path = self.save(
            "[a:1 @ b]:1:0\n 1: 1 a:1 b:2\n !CFGChecksum: 7\n"
            "[b:1 @ b]:2:0\n !CFGChecksum: 7\n"
        )
        self.assertEqual(
            self.text("--remapping-file", self.save("a b\n"), path),
            "[b:1 @ b]:3:0\n 1: 1 b:3\n !CFGChecksum: 7\n",
        )

    def test_losses_are_reported(self):
        contexts = self.save("[a:1 @ b]:1:1\n 1: 1\n[b]:2:0\n 1: 2\n")
        vtables = self.save("f:1:0\n 1: 1\n 1: vtables t:1\n")
        symbols = self.merge("--prof-sym-list", self.save("x\n"), vtables)
        for arguments, warning, left in [
            (["--binary", contexts], "cannot hold calling contexts", "b:3:1\n 1: 3\n"),
            (["--for-llvm=11", contexts], "11 cannot read calling", "b:3:1\n 1: 3\n"),
            (["--binary", symbols], "cannot hold a symbol list", "f:1:0\n 1: 1\n"),
            (["--binary", vtables], "cannot hold vtable counts", "f:1:0\n 1: 1\n"),
            (["--for-llvm=21", vtables], "21 cannot read vtable", "f:1:0\n 1: 1\n"),
        ]:
            written = self.merge(*arguments)
            self.assertIn(warning, self.stderr)
            self.assertEqual(self.text(written), left)
        self.refused("can be read but not written", "--gcc", vtables)
        self.refused("contexts with MD5 names", "--for-llvm=13", "--use-md5", contexts)

    def test_names_that_text_cannot_hold(self):
        binary = self.merge("--binary", self.save("wxyz:1:0\n")).read_bytes()
        for name in (b"w\nyz", b"#xyz", b"w:1 ", b" xyz"):
            path = self.save(binary.replace(b"wxyz", name))
            self.refused("the text format cannot hold the name", "--text", path)


unittest.main()
