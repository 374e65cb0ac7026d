"""Block frequencies from the block address map."""

# REQUIRES: pgokit-perf, x86-64-linux, llvm-15, llvm-16, llvm-19, llvm-22
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import csv
import json
import unittest
from pathlib import Path

from programs import INPUTS, build, build_id, refusal, run, single_step
from recordings import Recording

MAP = ["-fbasic-block-address-map"]
ANALYSIS = [*MAP, "-mllvm", "-pgo-analysis-map=func-entry-count,bb-freq,br-prob"]

# The unlikely block comes second here, and last in the machine code.
IR = """
target triple = "x86_64-unknown-linux-gnu"
declare void @report()
define void @"check, twice"(i1 %bad) {
  br i1 %bad, label %complain, label %done, !prof !0
complain:
  call void @report()
  br label %done
done:
  call void @report()
  ret void
}
!0 = !{!"branch_weights", i32 1, i32 15}
"""


def blocks(*arguments, **options):
    return run("pgokit", "blocks", *arguments, **options).stdout


def as_json(*arguments):
    return json.loads(blocks("--format=json", *arguments))


def peer_rows(path):
    options = ["--bb-addr-map", "--elf-output-style=JSON"]
    # Each section repeats the same key, so join their lists.
    text = run("llvm-readobj-22", *options, path).stdout.replace('],"BBAddrMap":[', ",")
    for function in (entry["Function"] for entry in json.loads(text)[0]["BBAddrMap"]):
        analyses = function["PGO analyses"]["PGO BB entries"]
        places = [
            (block, part["Base Address"] + block["Offset"])
            for part in function["BB Ranges"]
            for block in part["BB Entries"]
        ]
        for (block, address), analysis in zip(places, analyses, strict=True):
            yield {
                "function": function["Name"],
                "id": block["ID"],
                "frequency": float(
                    f"{analysis['Frequency'] / analyses[0]['Frequency']:e}"
                ),
                "address": address,
                "size": block["Size"],
                "successors": [
                    {
                        "id": to["ID"],
                        "probability": float(f"{to['Probability'] / 2**31:e}"),
                    }
                    for to in analysis["Successors"]
                ],
            }


def from_yaml(version, features=0x6, extra=""):
    Path("map.yaml").write_text(
        f"""--- !ELF
FileHeader: {{ Class: ELFCLASS64, Data: ELFDATA2LSB, Type: ET_EXEC,
  Machine: EM_X86_64 }}
ProgramHeaders:
  - {{ Type: PT_LOAD, Flags: [PF_R, PF_X], VAddr: 0x1000,
      FirstSec: .text, LastSec: .text }}
Sections:
  - {{ Name: .text, Type: SHT_PROGBITS, Flags: [SHF_ALLOC, SHF_EXECINSTR],
      Address: 0x1000, Size: 16 }}
  - Name: .llvm_bb_addr_map
    Type: SHT_LLVM_BB_ADDR_MAP
    Entries:
      - Version: {version}
        Feature: {features}
        BBRanges:
          - BaseAddress: 0x1000
            BBEntries:
              - {{ ID: 0, AddressOffset: 0, Size: 4, Metadata: 0 {extra} }}
              - {{ ID: 7, AddressOffset: 2, Size: 3, Metadata: 0 {extra} }}
    PGOAnalyses:
      - PGOBBEntries:
          - {{ BBFreq: 8, Successors: [{{ ID: 7, BrProb: 0x80000000 }}] }}
          - {{ BBFreq: 2, Successors: [] }}
Symbols:
  - {{ Name: f, Type: STT_FUNC, Section: .text, Value: 0x1000, Size: 16 }}
"""
    )
    run("yaml2obj-22", "map.yaml", "-o", "map")
    return "map"


class FromIr(unittest.TestCase):
    def test_ids_are_not_positions(self):
        expected = (
            '"check, twice",0,1.000000e+00\n'
            '"check, twice",2,1.000000e+00\n'
            '"check, twice",1,6.250000e-02\n'
        )
        Path("f.ll").write_text(IR)
        Path("saved.ll").write_text(IR, encoding="utf-8-sig", newline="\r\n")
        run("llvm-as-22", "f.ll")
        for arguments in ["f.ll"], ["saved.ll"], ["f.bc"], ["--llc=llc-19", "f.ll"]:
            self.assertEqual(blocks(*arguments), expected, arguments)
        self.assertEqual(blocks("-", input=IR.encode()), expected)

    def test_the_long_form(self):
        lines = blocks("--long", "-", input=IR.encode()).splitlines()
        self.assertEqual(lines[0], "function,id,frequency,address,size,successors")
        entry = next(csv.DictReader(lines))
        self.assertEqual((entry["function"], entry["address"]), ("check, twice", "0x0"))
        self.assertEqual(entry["successors"], "1:6.250000e-02 2:9.375000e-01")

    def test_bad_input(self):
        self.assertIn("valid IR", refusal("blocks", "-", input=b"int main() {}"))
        self.assertIn("empty", refusal("blocks", "-", input=b""))
        self.assertIn(
            "cannot run", refusal("blocks", "--llc=absent", "-", input=IR.encode())
        )


class FromElf(unittest.TestCase):
    maxDiff = None

    def test_agreement_with_llvm_readobj(self):
        for release, flags in (
            (22, "-c"),
            (22, "-c -ffunction-sections"),
            (22, "-fuse-ld=bfd"),
            (22, "-fuse-ld=lld-22 -shared -fPIC"),
            (22, "-fbasic-block-sections=all"),
            (19, "-c"),
            (19, "-no-pie"),
        ):
            with self.subTest(release=release, flags=flags):
                build("file", *ANALYSIS, *flags.split(), compiler=f"clang-{release}")
                ours = as_json("file")
                self.assertGreater(len(ours), 15)
                self.assertEqual(ours, list(peer_rows("file")))

    def test_other_targets(self):
        for target in "aarch64", "aarch64_be", "i686", "riscv64":
            source = IR.replace("x86_64", target).encode()
            rows = json.loads(blocks("--format=json", "-", input=source))
            self.assertEqual(
                {row["id"]: row["frequency"] for row in rows}[1], 1 / 16, target
            )

    def test_every_version_with_frequencies(self):
        calls, hashes = ", CallsiteEndOffsets: []", ", Hash: 5"
        for form in (
            (2,),
            (3, 0x26, calls),
            (4, 0x46, hashes),
            (5, 0x66, calls + hashes),
        ):
            self.assertEqual(
                blocks("--long", from_yaml(*form)).splitlines()[1:],
                [
                    "f,0,1.000000e+00,0x1000,4,7:1.000000e+00",
                    "f,7,2.500000e-01,0x1006,3,",
                ],
            )
        self.assertIn("version 9", refusal("blocks", from_yaml(9)))

    def test_what_is_missing_is_named(self):
        for release, flags, lack in (
            (22, [], "no block address map"),
            (22, MAP, "no frequencies"),
            (15, ["-fbasic-block-sections=labels"], "no frequencies"),
            (16, ["-fbasic-block-sections=labels"], "no frequencies"),
        ):
            run(f"clang-{release}", "-O2", "-c", *flags, INPUTS / "work.c")
            message = refusal("blocks", "work.o")
            self.assertIn(lack, message)
            self.assertIn(" ".join(ANALYSIS), message)


class Measured(unittest.TestCase):
    def measured(self, *flags, **options):
        program = build("app", "-no-pie", *flags, **options)
        steps = single_step(program)
        recording = Recording(branches=True)
        recording.map(1, steps.mappings, {str(program): build_id(program)})
        recording.trace(1, steps.branches)
        rows = as_json(f"--samples={recording.save()}", "app")
        entries = {row["function"]: row["address"] for row in rows if row["id"] == 0}
        for row in rows:
            count = steps.addresses.count(entries[row["function"]])
            if not count:
                self.assertIsNone(row["measured"])
            elif row["size"]:
                true = steps.addresses.count(row["address"]) / count
                self.assertAlmostEqual(row["measured"], true, 5, row)
        return rows

    def test_beside_the_compilers_guess(self):
        rows = [row for row in self.measured(*ANALYSIS) if row["function"] == "work"]
        loop = max(rows, key=lambda row: row["frequency"])
        self.assertEqual(loop["measured"], 120)
        self.assertEqual(loop["count"], 120 * rows[0]["count"])
        self.assertGreater(loop["count"], 0)
        self.assertLess(loop["frequency"], 40)
        line = f"work,{loop['id']},{loop['frequency']:e},1.200000e+02\n"
        self.assertIn(line, blocks("--samples=perf.data", "app"))

    def test_the_output_replaces_no_input(self):
        self.measured(*ANALYSIS)
        for name in "app", "perf.data":
            before = Path(name).read_bytes()
            words = "blocks", "--samples=perf.data", "app", "-o", name
            self.assertIn("would replace", run("pgokit", *words, status=1).stderr)
            self.assertEqual(Path(name).read_bytes(), before)

    def test_a_map_without_frequencies_is_enough(self):
        rows = self.measured("-fbasic-block-sections=labels", compiler="clang-15")
        self.assertEqual({row["frequency"] for row in rows}, {None})


unittest.main()
