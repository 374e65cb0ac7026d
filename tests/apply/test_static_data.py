# REQUIRES: apply, llvm-22
# RUN: %python %s
"""Section prefixes from a data access profile, and their effect on a linked program."""

import unittest

from workspace import CLANG, OPT, ROOT, Workspace, attached

PROFILE = """\
DataAccessProfiles:
  SampledRecords:
    - { Symbol: busy, AccessCount: 900 }
    - { Symbol: promoted, AccessCount: 1 }
    - { Symbol: both, AccessCount: 2 }
    - { Symbol: untouched, AccessCount: 0 }
    - { Symbol: declared, AccessCount: 7 }
    - { Symbol: placed, AccessCount: 7 }
    - { Symbol: .str, AccessCount: 7 }
    - { Hash: 4242, AccessCount: 7 }
  KnownColdSymbols: [ idle, both ]
  KnownColdStrHashes: [ 17 ]
"""
VARIABLES = [
    (".str", 'private unnamed_addr constant [2 x i8] c"hi"', None),
    ("busy", "global i32 1", "hot"),
    ("promoted.llvm.125", "hidden global i64 0", "hot"),
    ("both", "constant i8 1", "hot"),
    ("idle", "internal global i8 2", "unlikely"),
    ("untouched", "global i8 2", None),
    ("unknown", "global i16 3", None),
    ("declared", "external global i8", None),
    ("placed", 'global i8 0, section "mine"', None),
]
FUNCTION = "define i32 @get() {\n  %v = load i32, ptr @busy\n  ret i32 %v\n}\n"

SCRIPT = ["-Xlinker", "-T", "-Xlinker", ROOT / "contrib/hot-cold-data.ld"]
KINDS = {"data": "int {}[8] = {{1}};", "bss": "int {}[8];"}
KINDS["rodata"] = "const int {}[8] = {{2}};"
# Interleaved, so that nothing is grouped unless the prefixes and the script work.
NAMES = [f"{heat}{n}" for n in range(3) for heat in ("hot", "plain", "cold")]


class StaticData(Workspace):
    def test_prefixes_and_log(self):
        self.write("p.yaml", PROFILE)
        self.call("pgokit", "merge", "p.yaml", "-o", "p.profdata")
        variables = "".join(f"@{name} = {rest}\n" for name, rest, _ in VARIABLES)
        log = [
            f"Global variable {name} has "
            + (f"section prefix: {prefix}" if prefix else "no section prefix")
            for name, _, prefix in VARIABLES
        ]
        for profile, functions in (("p.yaml", ""), ("p.profdata", FUNCTION)):
            module = self.write("in.ll", variables + functions)
            done = self.apply(profile, module, "--print-static-data-prefix")
            self.assertEqual(done.stderr.splitlines(), log)
            self.assertEqual(self.apply(profile, module).stderr, "")
            peer = self.call(
                OPT,
                "-passes=memprof-use<profile-filename=p.profdata>",
                "-memprof-annotate-static-data-prefix",
                "-S",
                module,
            )
            for name, _, prefix in VARIABLES:
                for ir in (done.stdout, peer.stdout):
                    self.assertEqual(
                        attached(ir, f"^@{name} =", "section_prefix"),
                        prefix and f'!"section_prefix", !"{prefix}"',
                        name,
                    )

    def write_program(self):
        names = [f"{kind}_{name}" for kind in KINDS for name in NAMES]
        text = "#include <stdio.h>\n"
        text += "".join(KINDS[n.split("_")[0]].format(n) + "\n" for n in names)
        text += 'const char *const hot_pointers[] = { "relocated" };\n'
        text += (
            "int main(int one, char **words) {\n  bss_hot0[0] = data_cold1[0] + 4;\n"
        )
        text += "  data_hot0[1] = data_cold0[1] = bss_cold0[1] = one;\n"
        for name in names:
            text += f'  printf("{name} %lu %d\\n", (long){name}, {name}[one - 1]);\n'
        self.write("main.c", text + "  return hot_pointers[one - 1][0] != 'r';\n}\n")
        hot = [name for name in names if "hot" in name] + ["hot_pointers"]
        self.write(
            "p.yaml",
            "DataAccessProfiles:\n  SampledRecords:\n"
            + "".join(f"    - {{ Symbol: {name}, AccessCount: 5 }}\n" for name in hot)
            + f"  KnownColdSymbols: [{', '.join(n for n in names if 'cold' in n)}]\n",
        )

    def test_linked_program(self):
        self.write_program()
        for flags in (
            ["-O2", "-Wl,-z,relro,-z,now"],
            ["-O0", "-fdata-sections", "-Wl,--gc-sections", "-no-pie"],
        ):
            for linker in ("lld", "bfd"):
                with self.subTest(linker=linker, flags=flags):
                    self.call(
                        "pgokit",
                        "cc",
                        "-p",
                        "p.yaml",
                        CLANG,
                        *flags,
                        f"-fuse-ld={linker}",
                        *SCRIPT,
                        "main.c",
                        "-o",
                        "main",
                    )
                    self.check_layout(self.call("./main").stdout)
                    segments = self.call("llvm-readelf-22", "-lW", "main").stdout
                    self.assertIn(".rodata.hot", segments)
                    self.assertNotRegex(segments, r"\.text .*\.rodata")

    def test_a_library_without_unmarked_data(self):
        self.write("p.yaml", "DataAccessProfiles:\n  KnownColdSymbols: [ a, b, c ]\n")
        self.write("lib.c", "const int a = 1; int b = 2, c;")
        for linker in ("lld", "bfd"):
            flags = ["-shared", "-nostdlib", f"-fuse-ld={linker}", *SCRIPT]
            self.call("pgokit", "cc", "-p", "p.yaml", CLANG, *flags, "lib.c")
            sections = self.call("llvm-readelf-22", "-SW", "a.out").stdout
            for kind in KINDS:
                self.assertIn(f" .{kind}.unlikely ", sections)

    def check_layout(self, output):
        rows = sorted(map(str.split, output.splitlines()), key=lambda row: int(row[1]))
        for kind, value in (("data", "1"), ("bss", "0"), ("rodata", "2")):
            found = [row for row in rows if row[0].startswith(kind)]
            order = [name[len(kind) + 1 : -1] for name, _, _ in found]
            self.assertEqual(order, ["plain"] * 3 + ["hot"] * 3 + ["cold"] * 3)
            for name, _, first in found:
                self.assertEqual(first, "5" if name == "bss_hot0" else value)


unittest.main()
