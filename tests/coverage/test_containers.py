# REQUIRES: llvm-22
# UNSUPPORTED: sanitizers
# RUN: %python %s
"""The kinds of file that pgokit cov finds a mapping in, and those that it refuses."""

import shutil
import unittest

from covered import MCDC, CoverageTest

LIBRARY = """#define ODD(x) ((x) & 1)
static inline int unused(void) { return 2; }
int pick(int x) { return ODD(x) && x > 2 ? 1 : 0; }
"""
MAIN = "int pick(int);\nint main(void) { return pick(1) + pick(2) + !pick(3); }\n"
LONG_NAME = "a-member-with-a-long-name.o"


class Containers(CoverageTest):
    def setUp(self):
        super().setUp()
        self.save(LIBRARY, "library.c")
        self.save(MAIN, "main.c")

    def build(self, *flags):
        """Link a program from two objects, and return the option for its profile."""
        self.compile(LONG_NAME, "-c", "library.c", MCDC, *flags)
        self.compile("main.o", "-c", "main.c", *flags)
        self.compile("program", "main.o", LONG_NAME, "-Wl,--build-id", *flags)
        self.raw = self.train("program")
        return None if flags else self.indexed(self.raw)

    def cov_fails(self, message, *arguments):
        self.fails(message, "cov", *arguments)

    def test_programs_objects_and_archives(self):
        profile = self.build()
        expected = self.cov_agrees("export", "program", profile)
        self.assertIn('"count":3,', expected)
        self.run_tool("strip", "program", "-o", "stripped")
        self.run_tool("ld", "-r", "main.o", LONG_NAME, "-o", "joined.o")
        for name in "stripped", "joined.o":
            self.assertEqual(self.cov_agrees("export", name, profile), expected)
        both = self.cov_agrees("export", "main.o", "-object", LONG_NAME, profile)
        self.assertEqual(both, expected)

        self.run_tool("clang-22", "-c", "main.c", "-o", "plain.o")
        (self.folder / "lib").mkdir()
        for kind in "--format=gnu", "--format=bsd", "--thin":
            with self.subTest(kind):
                archive = f"lib/{kind}.a"
                self.run_tool("llvm-ar-22", "rc", kind, archive, "main.o", LONG_NAME)
                self.assertEqual(self.cov_agrees("export", archive, profile), expected)
                # llvm-cov takes an archive with such a member to have no coverage.
                self.run_tool("llvm-ar-22", "r", archive, "plain.o")
                self.assertEqual(self.cov("export", archive, profile), expected)

        self.cov_agrees("export", "plain.o", "-object=program", profile)
        message = "no coverage data found in plain.o"
        self.cov_fails(message, "report", "plain.o", profile)

    def test_compiler_probes_in_a_build_folder(self):
        probe = self.compile("probe", self.save("int main(void) {}\n", "probe.c"))
        for name in "CMakeFiles/3.25.1/CompilerIdC/a.out", "meson-private/sanitycheckc":
            self.save(probe.read_bytes(), f"build/{name}").chmod(0o755)
        self.compile("build/program", "main.c", "library.c")
        profile = self.indexed(self.train("build/program"))
        expected = self.cov("report", "build/program", profile)
        for folder in "build", "./build" + 40 * "/":
            found = self.cov("report", f"-object={folder}", profile)
            self.assertEqual((found, self.stderr), (expected, ""))

    def test_shared_libraries(self):
        library = self.compile("libpick.so", "-shared", "-fPIC", "library.c")
        self.compile("program", "main.c", library)
        profile = self.indexed(self.train("program"))
        inputs = library, "-object=program", profile
        lcov = self.cov_agrees("export", "-format=lcov", *inputs)
        self.assertIn("FNDA:3,pick\n", lcov)
        self.assertIn("FNDA:1,main\n", lcov)

    def test_more_sections_than_the_header_can_count(self):
        many = "".join(f'.section s{n},\\"a\\"\\n' for n in range(65300))
        self.save(f'__asm__("{many}.text");\n{LIBRARY}', "many.c")
        data = self.compile("many.o", "-c", "many.c").read_bytes()
        self.assertEqual(data[60:62], b"\0\0")
        self.assertIn('"pick"', self.cov_agrees("export", "many.o", "-empty-profile"))

    def test_other_architectures(self):
        outputs = set()
        for name in "x86_64", "i386", "aarch64", "arm", "powerpc", "powerpc64", "s390x":
            self.compile("a.o", "-c", "library.c", MCDC, f"--target={name}-linux")
            export = "export", "a.o", "-empty-profile"
            outputs.add(self.cov_agrees(*export, f"-arch={name}"))
            self.cov_fails("a.o: it is not built for riscv64", *export, "-arch=riscv64")
        self.assertEqual(len(outputs), 1)
        self.cov_fails("unknown architecture 'z80'", *export, "-arch=z80")
        self.cov_fails("once for each", *export, "-arch=s390x", "-arch=s390x")

    @unittest.skipUnless(shutil.which("rustc"), "rustc is not installed")
    def test_a_rust_library(self):
        """Its metadata is a member without coverage."""
        self.save("pub fn twice(x: u32) -> u32 {\n    2 * x\n}\n", "twice.rs")
        rustc = "rustc", "-Cinstrument-coverage", "--crate-type=rlib", "twice.rs"
        self.run_tool(*rustc, "--emit=link,obj")
        expected = self.cov_agrees("export", "twice.o", "-empty-profile")
        self.assertIn("twice.rs", expected)
        found = self.cov("export", "libtwice.rlib", "-empty-profile")
        self.assertEqual(found, expected)

    def test_binary_correlation(self):
        self.build("-mllvm", "-profile-correlate=binary")
        merged = self.indexed("--binary-file=program", self.raw)
        expected = self.cov_agrees("export", "program", merged)
        self.assertIn('"count":3,', expected)
        from_raw = self.cov("export", "program", f"-instr-profile={self.raw}")
        self.assertEqual(from_raw, expected)

    def test_build_ids(self):
        self.compile("program", "main.c", "library.c", "-Wl,--build-id=0xabcdef01")
        self.save("int other(void) { return 0; }\n", "other.c")
        self.compile("other.o", "-c", "other.c")
        profile = self.indexed(self.train("program"))
        self.cov_agrees("report", "program", profile, "-check-binary-ids")
        report = "report", "other.o", profile
        self.assertNotIn("main.c", self.cov_agrees(*report))
        self.cov_fails("Missing binary ID: abcdef01", *report, "-check-binary-ids")
        program = (self.folder / "program").read_bytes()
        self.save(program, "debug/.build-id/ab/cdef01.debug")
        search = "-check-binary-ids", "-debug-file-directory=debug"
        self.assertIn("main.c", self.cov_agrees(*report, *search))

    def test_other_formats(self):
        for flag, phrase in {
            "--target=arm64-apple-macos": "a Mach-O file",
            "--target=x86_64-windows-msvc": "a COFF object",
            "--target=wasm32-wasi": "a WebAssembly module",
            "-flto": "LLVM bitcode",
        }.items():
            self.compile("a.o", "-c", "library.c", flag)
            self.cov_fails(f"a.o: this is {phrase}", "report", "-empty-profile", "a.o")
        self.run_tool("llvm-ar-22", "rc", "lto.a", "a.o")
        for name, phrase in {
            "lto.a": "lto.a(a.o): this is LLVM bitcode",
            self.save("#!/bin/sh\n"): "this is a script",
            self.save(""): "this is an empty file",
            "main.c": "this is not an object file",
            self.merge(self.save("f\n1\n1\n1\n")): "this is a profile",
            "absent": "absent: No such file",
        }.items():
            self.cov_fails(phrase, "report", "-empty-profile", name)


unittest.main()
