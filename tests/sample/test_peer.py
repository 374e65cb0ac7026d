# REQUIRES: llvm-22
# RUN: %python %s
"""Agreement with llvm-profdata on generated profiles."""

import random
import unittest

from profiles import FLAVOURS, SampleTest, counts, generate
from tool_test import PEER, has_tool

VTABLES = "--extbinary-write-vtable-type-prof"
PROGRAM = "int f(int n) {\n  return n + 1;\n}\n"


class Peer(SampleTest):
    def same(self, method, *arguments):
        self.assertEqual(method(*arguments), method(*arguments, tool=PEER), arguments)

    def same_bytes(self, *arguments):
        self.same(lambda *a, **tool: self.merge(*a, **tool).read_bytes(), *arguments)

    def test_merge_and_show(self):
        for seed in range(10):
            rng, flavour = random.Random(seed), FLAVOURS[seed % len(FLAVOURS)]
            with self.subTest(seed=seed, flavour=flavour):
                first, second = (self.save(generate(rng, flavour)) for _ in "12")
                inputs = [first, f"--weighted-input=3,{second}"]
                self.same(self.text, *inputs)
                ours = self.merge(*inputs)
                theirs = self.merge(VTABLES, *inputs, tool=PEER)
                self.assertEqual(self.text(ours, tool=PEER), self.text(theirs))
                self.same(self.show, "--detailed-summary", first)
                self.same(self.show, ["--json", "--show-format=json"][seed % 2], ours)
                self.same(self.show, "--show-sec-info-only", ours)
                self.assertEqual(
                    self.show("--detailed-summary", ours),
                    self.show("--detailed-summary", theirs, tool=PEER),
                )
                # The peer lists functions with equal totals in no fixed order.
                self.same(
                    lambda *a, **tool: sorted(self.show(*a, **tool).splitlines()),
                    "--hot-func-list",
                    ours,
                )

    def test_contexts_that_the_peer_loses(self):
        path = self.save("[main]:9:1\n 1: 9\n[main:1 @ f]:5:2\n 1: 5\n")
        split = self.merge("--extbinary", "--split-layout", path, tool=PEER)
        self.refused("the table of calling contexts is missing", split)

    def test_bytes(self):
        source = generate(random.Random(1)).replace(".__uniq.", ".")
        path, symbols = self.save(source), self.save("b\n a \n\nb\n")
        for options in [
            ["--binary"],
            ["--extbinary"],
            ["--use-md5", "--compress-all-sections"],
            ["--split-layout", "--gen-partial-profile"],
            ["--split-layout", "--text"],
            [f"--prof-sym-list={symbols}"],
            [VTABLES],
            [f"{VTABLES}=false", self.save("f:1:0\n 1: 1\n 1: vtables f:1\n")],
            ["--function=^_Z|^main$", "--no-function=v$"],
            ["--profile-isfs"],
            *(
                ["--profile-isfs", f"--fs-discriminator-pass={name}"]
                for name in ("Base", "Pass1", "Pass2", "Pass3", "PassLast")
            ),
        ]:
            self.same_bytes(*options, path)
        listed = self.merge(f"--prof-sym-list={symbols}", path)
        self.same_bytes(listed, f"--prof-sym-list={self.save('c')}")
        self.same_bytes(listed, "--drop-profile-symbol-list")
        self.same_bytes(self.save("f.__uniq.1:1:0\n"))
        self.same(self.show, "--show-prof-sym-list", listed)

    def test_remapping_and_choosing(self):
        path = self.save(generate(random.Random(2)))
        self.same(self.text, path, "-r", self.save("f g\n# note\nmain Z\n"))
        path = self.save("a:9:1\n 1: 9\nb:8:0\n 2: 8\nc:7:0\n 1: 7\n")
        for options in (
            ["--topn=2"],
            ["--function=b"],
            ["--function=b", "--all-functions"],
        ):
            self.same(self.show, *options, path)

    def test_hot_cutoff(self):
        base = self.save("a:90:1\n 1: 90\nb:8:0\n 2: 8\nc:2:0\n 1: 2\n")
        test = self.save("a:5:1\n 1: 5\nb:80:0\n 2: 80\nc:15:0\n 1: 15\n")
        reports = set()
        for hot, cutoff in enumerate((500000, 950000, 999999), 1):
            option = f"--profile-summary-cutoff-hot={cutoff}"
            reports.add(self.agrees("overlap", "--sample", option, base, test))
            # The peer's list pays no heed to the option.
            listed = self.show("--hot-func-list", option, base)
            self.assertIn(f"{hot} out of 3 functions", listed)
        self.assertEqual(len(reports), 3)

    def test_older_releases_read_what_is_written_for_them(self):
        for release in (13, 14, 15, 16, 19, 22):
            tool, target = f"llvm-profdata-{release}", f"--for-llvm={release}"
            if not has_tool(self, tool):
                continue
            for seed, flavour in enumerate(FLAVOURS):
                source = generate(random.Random(seed), flavour)
                expected = {
                    path: value
                    for path, value in counts(source).items()
                    if release >= 22 or not any(part is True for part in path)
                }
                for option in ("--text", "--extbinary", "--split-layout"):
                    with self.subTest(release=release, flavour=flavour, option=option):
                        written = self.merge(target, option, self.save(source))
                        theirs = self.text(written, tool=tool)
                        self.assertEqual(dict(counts(theirs)), expected)
                        self.assertEqual(
                            self.text(self.save(theirs)), self.text(written)
                        )

    def test_compilers_use_what_is_written_for_them(self):
        program = self.folder / "f.c"
        program.write_text(PROGRAM)
        path = self.save("f:5000:1233\n 1: 1233\n 1: vtables t:1\n")
        for release in (13, 16, 19, 22):
            if not has_tool(self, clang := f"clang-{release}"):
                continue
            for options in (["--binary"], ["--use-md5", "--compress-all-sections"]):
                written = self.merge(f"--for-llvm={release}", *options, path)
                flags = ["-O1", "-g", "-S", "-emit-llvm", "-o", "-"]
                code = self.run_tool(
                    clang, *flags, f"-fprofile-sample-use={written}", program
                )
                # Releases that do not infer counts add one.
                self.assertRegex(code, '"function_entry_count", i64 123[34]}')


unittest.main()
