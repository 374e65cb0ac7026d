"""Raw files from real programs, against llvm-profdata."""

# REQUIRES: llvm-19, llvm-22, elf
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import os
import re
import struct
import subprocess
import unittest
from pathlib import Path

from heap_profiles import PEER, merged, run, shown

SOURCE = Path(__file__).parent.parent / "Inputs" / "memprof" / "allocate.cpp"
FLAGS = "-O1 -g -fno-omit-frame-pointer -fno-optimize-sibling-calls"
FLAGS += " -fdebug-info-for-profiling"


def record(program, output):
    environment = {**os.environ, "MEMPROF_OPTIONS": "log_path=stdout"}
    with open(output, "wb") as file:
        subprocess.run([f"./{program}"], stdout=file, env=environment, check=True)
    return Path(output)


def build(name, release, *flags):
    run(
        f"clang++-{release}",
        *FLAGS.split(),
        "-fmemory-profile",
        *flags,
        SOURCE,
        "-o",
        name,
    )
    return record(name, f"{name}.raw")


def as_version_3(raw):
    """Version 3 differs from 4 in having no histogram fields at the end of a block."""
    _, _, _, segments, blocks, stacks = struct.unpack_from("<6Q", raw)
    (count,) = struct.unpack_from("<Q", raw, blocks)
    starts = (blocks + 8 + index * 152 for index in range(count))
    body = raw[48 : blocks + 8] + b"".join(raw[start : start + 140] for start in starts)
    body += bytes(-len(body) % 8)
    stacks, body = 48 + len(body), body + raw[stacks:]
    return (
        raw[:8] + struct.pack("<5Q", 3, 48 + len(body), segments, blocks, stacks) + body
    )


def without_pointers(text):
    return re.sub(r"AccessHistogram: +\d+", "AccessHistogram: 0", text)


def counts(text):
    return sorted(int(count) for count in re.findall(r"AllocCount: +(\d+)", text))


class Raw(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.raw = build("plain", 22)

    def assert_agrees(self, raw, program):
        binary = f"--profiled-binary={program}"
        listing = shown("pgokit", raw, binary)
        self.assertEqual(listing, without_pointers(shown(PEER, raw, binary)))
        self.assertIn("SymbolName: _ZL6obtaini", listing)
        for options in ([], ["--memprof-version=4", "--memprof-full-schema"]):
            ours = merged("pgokit", "ours.profdata", raw, binary, *options)
            theirs = merged(PEER, "theirs.profdata", raw, binary, *options)
            self.assertEqual(
                without_pointers(shown(PEER, ours)),
                without_pointers(shown(PEER, theirs)),
            )

    def test_version_5(self):
        self.assert_agrees(self.raw, "plain")

    def test_versions_4_and_3_with_dwarf_4_at_a_fixed_address(self):
        raw = build("old", 19, "-gdwarf-4", "-no-pie")
        self.assert_agrees(raw, "old")
        Path("3.raw").write_bytes(as_version_3(raw.read_bytes()))
        self.assert_agrees("3.raw", "old")

    def test_histograms(self):
        for release in (19, 22):
            raw = build("histogram", release, "-mllvm", "-memprof-histogram", "-gz")
            self.assert_agrees(raw, "histogram")

    def test_split_dwarf(self):
        raw = build("split", 22, "-gsplit-dwarf")
        self.assert_agrees(raw, "split")
        for unit in Path().glob("*.dwo"):
            unit.unlink()
        self.assertRegex(self.refusal(raw, "split"), r"split: .*\.dwo, is missing")

    def test_the_listing_reads_back(self):
        binary = "--profiled-binary=plain"
        Path("listing.yaml").write_text(shown("pgokit", self.raw, binary))
        direct = merged(
            "pgokit", "a.profdata", self.raw, binary, "--memprof-full-schema"
        )
        listed = merged("pgokit", "b.profdata", "listing.yaml")
        self.assertCountEqual(
            shown("pgokit", listed).splitlines(), shown("pgokit", direct).splitlines()
        )

    def test_dumps_of_one_process_add_up_and_other_runs_stay_apart(self):
        binary = "--profiled-binary=plain"
        once = counts(shown("pgokit", self.raw, binary))
        self.assertEqual(once, [1, 1, 1, 1, 5, 5])
        dump = self.raw.read_bytes()
        Path("twice.raw").write_bytes(dump * 2)
        self.assertEqual(
            counts(shown("pgokit", "twice.raw", binary)), [2 * n for n in once]
        )

        # Another process has a library elsewhere, even without address randomisation.
        moved = bytearray(dump)
        moved[48 + 8 + 64 + 2] ^= 1
        Path("moved.raw").write_bytes(moved)
        Path("joined.raw").write_bytes(dump + moved)
        for inputs in (["joined.raw"], [self.raw, "moved.raw", "-j", 2]):
            both = merged("pgokit", "both.profdata", *inputs, binary)
            self.assertEqual(counts(shown("pgokit", both)), sorted(once * 2))

    def test_the_compiler_uses_the_result(self):
        # With this seed one context of pool::grow() is cold and the other is not.
        options = ["--memprof-random-hotness", "--memprof-random-hotness-seed=3"]
        options += [self.raw, "--profiled-binary=plain"]
        for version in (2, 3, 4):
            code = []
            for tool in ("pgokit", PEER):
                merged(tool, "use.profdata", *options, f"--memprof-version={version}")
                command = [
                    "clang++-22",
                    *FLAGS.split(),
                    "-fmemory-profile-use=use.profdata",
                ]
                code.append(run(*command, "-S", "-emit-llvm", SOURCE, "-o", "-")[0])
            self.assertIn('"cold"', code[0])
            self.assertEqual(code[0], code[1])

    def refusal(self, raw, program=None):
        binary = [f"--profiled-binary={program}"] if program else []
        message = run("pgokit", "merge", raw, *binary, "-o", "refused", status=1)[1]
        self.assertFalse(Path("refused").exists())
        return message

    def test_the_wrong_executable_is_named(self):
        build_id = re.search(
            r"BuildId: (\w+)", shown(PEER, self.raw, "--profiled-binary=plain")
        )[1]
        self.assertRegex(self.refusal(self.raw), f"--profiled-binary.*{build_id}")
        run("clang++-22", "-g", "-Wl,--build-id", SOURCE, "-o", "other")
        self.assertRegex(
            self.refusal(self.raw, "other"), f"not made by other.*{build_id}"
        )
        self.assertIn("not an ELF file", self.refusal(self.raw, SOURCE))
        self.assertIn("No such file", self.refusal(self.raw, "missing"))
        run("llvm-objcopy-22", "--strip-debug", "plain", "stripped")
        self.assertIn(
            "stripped: no debug information", self.refusal(self.raw, "stripped")
        )
        Path("cut").write_bytes(Path("plain").read_bytes()[:9000])
        self.assertRegex(self.refusal(self.raw, "cut"), "cut: (truncated|damaged)")

    def test_a_separate_debug_file_will_do(self):
        run("llvm-objcopy-22", "--only-keep-debug", "plain", "plain.debug")
        self.assertEqual(
            shown("pgokit", self.raw, "--profiled-binary=plain.debug"),
            shown("pgokit", self.raw, "--profiled-binary=plain"),
        )

    def test_damaged_files(self):
        dump = self.raw.read_bytes()
        for size in range(8, len(dump), 61):
            Path("cut.raw").write_bytes(dump[:size])
            self.assertRegex(
                self.refusal("cut.raw", "plain"), "cut.raw: .*truncated", size
            )
        Path("new.raw").write_bytes(dump[:8] + b"\6" + dump[9:])
        self.assertIn(
            "raw MemProf version 6 is not supported", self.refusal("new.raw", "plain")
        )
        Path("tail.raw").write_bytes(dump + b"trailing text")
        self.assertIn("expected another dump", self.refusal("tail.raw", "plain"))


unittest.main()
